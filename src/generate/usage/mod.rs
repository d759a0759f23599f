//! Testing what users do, after Devroey et al., *Coverage criteria for behavioural testing of software product lines* (2014).
//!
//! Traces of a Markov chain are selected by their probability, and those that no product can run are dropped. The rest
//! are the goals of `usage`, their transitions are the pruned model, and a product is as likely as the traces that it runs.

mod chain;
mod habits;
mod select;

use std::ops::RangeInclusive;

pub use chain::probabilities;
use cranelift_entity::SecondaryMap;
pub use habits::Habits;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Job;
use crate::check::Criterion;
use crate::explore::{EdgeId, Graph};
use crate::goals::{Listing, Shortfall};
use crate::ir::RuleId;
use crate::logic::{Assignment, Condition, Conditions};
use crate::suite::UsageSummary;

/// A test of the model that one or more selected traces stand for.
#[derive(Clone, Copy)]
struct Trace {
    probability: f64,
    /// The products that run it. `None` if no valid one does.
    condition: Option<Condition>,
}

/// The selected traces.
pub struct Usage {
    range: RangeInclusive<f64>,
    /// The likeliest first.
    traces: IndexMap<Vec<EdgeId>, Trace, FxBuildHasher>,
    /// How many traces are in the range, and the probability of each that a product runs.
    selected: usize,
    valid: Vec<f64>,
    /// Whether the model may have a selected trace that was not found.
    is_partial: bool,
    /// How likely users are to take each edge from its node.
    shares: SecondaryMap<EdgeId, f64>,
}

impl Usage {
    fn runnable(&self) -> impl Iterator<Item = (&[EdgeId], f64, Condition)> {
        self.traces.iter().filter_map(|(path, trace)| Some((&path[..], trace.probability, trace.condition?)))
    }

    /// The transitions of the pruned model.
    pub fn rules(&self, graph: &Graph) -> FxHashSet<RuleId> {
        let mut is_taken = SecondaryMap::<EdgeId, bool>::new();
        self.runnable().flat_map(|(path, ..)| path).for_each(|&edge| is_taken[edge] = true);
        graph.edges.iter().filter(|&(id, _)| is_taken[id]).flat_map(|(_, edge)| edge.rules.iter().copied()).collect()
    }

    pub fn listing(&self) -> Listing {
        let shortfall = self.is_partial.then_some(Shortfall::BeyondGraph);
        Listing { criterion: Criterion::Usage, paths: self.traces.keys().cloned().collect(), shortfall }
    }

    /// The probability of a test that is a selected trace.
    pub fn of_trace(&self, path: &[EdgeId]) -> Option<f64> {
        self.traces.get(path).map(|trace| trace.probability)
    }

    /// How likely users are to do what a test does.
    pub fn of_test(&self, path: &[EdgeId], graph: &Graph) -> f64 {
        let steps = path.iter().filter(|&&edge| !graph.edges[edge].is_refusal());
        self.of_trace(path).unwrap_or_else(|| steps.map(|&edge| self.shares[edge]).product())
    }

    /// For each product, the sum over the selected traces that it runs.
    pub fn of_products(&self, products: &[Assignment], conditions: &Conditions) -> Vec<f64> {
        let mut sums = IndexMap::<Condition, f64, FxBuildHasher>::default();
        self.runnable().for_each(|(_, probability, condition)| *sums.entry(condition).or_default() += probability);
        let word = |products: &[Assignment]| {
            let holds = conditions.evaluate(products);
            let run_by =
                |bit| sums.iter().filter(|&(&it, _)| holds(it) >> bit & 1 == 1).fold(0.0, |sum, it| sum + it.1);
            (0..products.len()).map(run_by).collect_vec()
        };
        products.chunks(64).flat_map(word).collect()
    }

    pub fn summary(&self, job: &Job, graph: &Graph) -> UsageSummary {
        let (model, rules, count) =
            (job.model, self.rules(graph).into_iter().sorted_unstable(), self.valid.len().max(1));
        let rules = rules.map(|rule| &model.rules[rule]).collect_vec();
        let places = rules.iter().flat_map(|rule| rule.take.iter().chain(&rule.give)).sorted_unstable().dedup();
        let mean_of = |values: &mut dyn Iterator<Item = f64>| values.fold(0.0, |sum, it| sum + it) / count as f64;
        let mean = mean_of(&mut self.valid.iter().copied());
        UsageSummary {
            doc: job.habits.and_then(|habits| habits.doc.clone()),
            probability: [*self.range.start(), *self.range.end()],
            traces: self.selected,
            dropped: self.selected - self.valid.len(),
            mean,
            deviation: mean_of(&mut self.valid.iter().map(|it| (it - mean) * (it - mean))).sqrt(),
            states: places.map(|&place| model.places[place].name.clone()).collect(),
            transitions: rules.iter().map(|rule| rule.name.clone()).collect(),
        }
    }
}
