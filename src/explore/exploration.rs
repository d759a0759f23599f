//! What to ask of an exploration.

use super::{Directions, Extent, Itinerary};
use crate::check::{Criterion, DataChoice, Settings, WrittenTest};
use crate::ir::{ActionId, Model, Source};
use crate::logic::{Assignment, Condition, FeatureModel, Lit, Observer, Unobserved};

/// Which refused inputs a graph has loops for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusals {
    Omitted,
    /// Those that a node takes in other products, or with other values.
    Included,
    /// Also those that it never takes, and the timeouts where no timer runs.
    Unspecified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Suite,
    /// A suite, for which a smaller graph left goals undecided.
    Settling,
    Findings,
    /// Counting the states of the products in question.
    Census,
}

/// What a graph is wanted for. Apart from `refusals`, it does not matter to a plain machine.
#[derive(Clone, Copy)]
pub struct Exploration<'a> {
    pub features: &'a FeatureModel,
    pub purpose: Purpose,
    pub refusals: Refusals,
    pub data: DataChoice,
    /// Tests whose steps must be in the graph.
    pub scripts: &'a [WrittenTest],
    /// The same for an entity's sequences of rules.
    pub itineraries: Option<(&'a [Itinerary], Extent)>,
    /// How many nodes a graph may have. Of a model with more, it has those on some ways to every rule.
    pub most_nodes: usize,
    /// An input with at most so many lists of arguments is tried with all.
    pub most_listed: u128,
    /// The products that the ways to every rule are for; any that satisfy `within`, if there are none.
    pub products: &'a [Assignment],
    pub within: Condition,
    /// Those of the suite that it is for.
    pub settings: Option<&'a Settings>,
    /// What their `avoid` and `through` mean for a net.
    pub directions: Option<&'a Directions>,
    /// Features of a net that count as set from the start.
    pub preset: &'a [Lit],
    /// An exploration that it interrupts gives a graph that is not whole.
    pub observer: &'a dyn Observer,
}

impl<'a> Exploration<'a> {
    /// At effort 1.
    pub const MOST_NODES: usize = 20_000;
    pub const MOST_LISTED: u128 = 16;

    pub fn new(features: &'a FeatureModel, refusals: Refusals) -> Self {
        Self {
            features,
            purpose: Purpose::Suite,
            refusals,
            data: DataChoice::Count(1),
            scripts: &[],
            itineraries: None,
            most_nodes: Self::MOST_NODES,
            most_listed: Self::MOST_LISTED,
            products: &[],
            within: Condition::TRUE,
            settings: None,
            directions: None,
            preset: &[],
            observer: &Unobserved,
        }
    }

    pub(super) fn criteria(&self) -> &'a [Criterion] {
        self.settings.map_or(&[], |settings| &settings.cover)
    }

    pub(super) fn wants(&self, criterion: Criterion) -> bool {
        self.criteria().contains(&criterion)
    }

    /// The timeouts of the timers that a test may wait out once they are cancelled.
    pub(super) fn waits(&self, model: &Model) -> Vec<ActionId> {
        let is_wanted = self.refusals == Refusals::Unspecified || self.wants(Criterion::Cancellations);
        model.actions.keys().filter(|&it| is_wanted && matches!(model.sources[it], Source::Timer(_))).collect()
    }

    pub(super) fn max_steps(&self) -> Option<u32> {
        self.settings?.max_steps
    }

    pub(super) fn max_visits(&self) -> Option<u32> {
        self.settings?.max_visits
    }

    pub(super) fn effort(&self) -> usize {
        self.most_nodes.div_ceil(Self::MOST_NODES)
    }

    /// Reports that so many of at most so many states are done, and says whether to go on.
    pub(super) fn goes_on(&self, done: usize, most: usize) -> bool {
        if done.is_multiple_of(256) {
            self.observer.progress("exploring states", done.min(most) as u64, most as u64);
        }
        !self.observer.interrupted()
    }
}
