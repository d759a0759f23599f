//! The making of one suite, from its settings to its replay.

mod attempts;
mod lists;
mod plan;

pub use attempts::generate;
pub use lists::GoalLists;
use smol_str::SmolStr;

use super::Effort;
use super::usage::{Habits, Usage};
use crate::check::{Criterion, Product, Settings, WrittenTest};
use crate::explore::{Exploration, Graph, Refusals, keeps_wide_values};
use crate::goals::{Scope, Tracks};
use crate::ir::Model;
use crate::logic::{Conditions, FeatureModel, Observer};

/// Everything that a suite is made from.
pub struct Job<'a> {
    pub name: SmolStr,
    pub doc: Option<Box<str>>,
    pub model: &'a Model,
    /// Machines that are each one product of a complete suite. Empty unless several files make a family.
    pub family: &'a [&'a Model],
    pub features: &'a FeatureModel,
    /// The products that the spec declares.
    pub declared: &'a [Product],
    pub settings: &'a Settings,
    /// The tests that `extend` names.
    pub earlier: &'a [WrittenTest],
    /// What `usage` names.
    pub habits: Option<&'a Habits>,
    pub observer: &'a dyn Observer,
}

impl Job<'_> {
    pub fn effort(&self) -> Effort<'_> {
        Effort::new(self.settings.effort, self.observer)
    }

    /// What the criteria need of a graph, and some tests that must be in it.
    pub(super) fn exploration<'s>(&'s self, scripts: &'s [WrittenTest]) -> Exploration<'s> {
        let wants = |criterion| self.settings.cover.contains(&criterion);
        let refusals =
            if wants(Criterion::Unspecified) || scripts.iter().flat_map(|test| &test.steps).any(|step| step.refused) {
                Refusals::Unspecified
            } else if wants(Criterion::Refusals) {
                Refusals::Included
            } else {
                Refusals::Omitted
            };
        let (most_nodes, within) = (Exploration::MOST_NODES * self.settings.effort as usize, self.settings.within);
        Exploration {
            scripts,
            most_nodes,
            within,
            observer: self.observer,
            settings: Some(self.settings),
            ..Exploration::new(self.features, refusals)
        }
    }

    /// Where not all states can be listed, a graph for interaction paths has those on each such path.
    pub(super) fn graph(&self, exploration: &Exploration, scope: &Scope, conditions: &mut Conditions) -> Graph {
        let Self { model, features, settings, .. } = *self;
        let has_tracks = settings.cover.iter().any(|&criterion| Tracks::serve(criterion, model));
        let usual =
            (!has_tracks || !keeps_wide_values(model, exploration)).then(|| Graph::new(model, conditions, exploration));
        usual.filter(|graph| !has_tracks || graph.is_whole).unwrap_or_else(|| {
            let solved = Tracks::itineraries(model, (scope, settings), features, conditions);
            let itineraries = solved.as_ref().map(|(all, extent)| (&all[..], *extent));
            Graph::new(model, conditions, &Exploration { itineraries, ..*exploration })
        })
    }

    /// The settings' scope, within the pruned model if they ask for that.
    pub(super) fn pruned(&self, scope: Scope, usage: Option<&Usage>, graph: &Graph) -> Scope {
        let Some(used) = usage.filter(|_| self.settings.prunes_by_usage()).map(|it| it.rules(graph)) else {
            return scope;
        };
        scope.without(self.model.rules.keys().filter(|rule| !used.contains(rule)))
    }
}
