//! State counting: how far beyond the state cover a suite must look (Petrenko and Yevtushenko, 2005).
//!
//! Take the shortest failing extension of a cover word, and a clique of pairwise separable states. The clique's cover
//! nodes and the extension's visits to the clique are all different states of the implementation: two visits to one
//! specification state by minimality, the others because the suite separates them. So an extension can stop once they
//! outnumber the implementation's states. When all states are separable, that is after `extra_states + 1` inputs.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use super::cover::Cover;
use super::spec::Spec;
use super::table::{Input, Mealy, State};

pub struct Counting<'a> {
    pub machine: &'a Mealy,
    pub cover: &'a Cover,
    /// Every state is in at least one, unless one outnumbers the bound by itself.
    cliques: Vec<FixedBitSet>,
    bound: usize,
}

/// A path out of the cover, with the visits that each clique still needs.
pub struct Extension {
    pub steps: Vec<(Input, State)>,
    wanted: Vec<i64>,
}

impl<'a> Counting<'a> {
    pub fn new(spec: &'a Spec, cover: &'a Cover, bound: usize) -> Self {
        // One state more than the bound is proof enough.
        let cliques = cliques(spec).iter().map(|clique| clique.ones().take(bound + 1).collect()).collect();
        Self { machine: &spec.machine, cover, cliques, bound }
    }

    pub fn start(&self) -> Extension {
        let wanted = self.cliques.iter().map(|clique| self.bound as i64 + 1 - clique.count_ones(..) as i64).collect();
        Extension { steps: Vec::new(), wanted }
    }

    /// The clique that lets `extension` stop.
    pub fn closing(&self, extension: &Extension) -> Option<&FixedBitSet> {
        extension.wanted.iter().position(|&wanted| wanted <= 0).map(|index| &self.cliques[index])
    }

    /// The ways to continue an extension of the word to `from`.
    pub fn moves(&self, from: State, extension: &Extension) -> impl DoubleEndedIterator<Item = (Input, State)> {
        let (last, open) = (extension.steps.last().map(|step| step.1), self.closing(extension).is_none());
        let row = open.then(|| self.machine.row(last.unwrap_or(from))).into_iter().flatten();
        row.map(|(input, reply)| (input, reply.target))
            .filter(move |&(input, target)| last.is_some() || !self.cover.takes(from, input, target))
    }

    pub fn push(&self, extension: &mut Extension, step: (Input, State)) {
        self.count(extension, step.1, -1);
        extension.steps.push(step);
    }

    fn count(&self, extension: &mut Extension, state: State, change: i64) {
        for (wanted, clique) in extension.wanted.iter_mut().zip(&self.cliques) {
            *wanted += change * i64::from(clique.contains(state.index()));
        }
    }

    /// Whether `holds` for every nonempty extension of the word to `from`. Prefixes come first.
    pub fn all(&self, from: State, mut holds: impl FnMut(&Extension) -> bool) -> bool {
        let mut extension = self.start();
        let mut open: Vec<_> = self.moves(from, &extension).rev().map(|step| (0, step)).collect();
        while let Some((depth, step)) = open.pop() {
            while let Some((_, state)) = (extension.steps.len() > depth).then(|| extension.steps.pop()).flatten() {
                self.count(&mut extension, state, 1);
            }
            self.push(&mut extension, step);
            if !holds(&extension) {
                return false;
            }
            open.extend(self.moves(from, &extension).rev().map(|step| (depth + 1, step)));
        }
        true
    }
}

/// Maximal cliques, grown greedily from the states that most others are separable from.
fn cliques(spec: &Spec) -> Vec<FixedBitSet> {
    let states = spec.states();
    if spec.is_separable() {
        return vec![(0..states).collect()];
    }
    let separation = spec.separation();
    let mut order: Vec<State> = spec.machine.states().collect();
    order.sort_by_cached_key(|&state| separation.row(state).iter().filter(|&&length| length == 0).count());
    let mut cliques: Vec<FixedBitSet> = Vec::new();
    for &seed in &order {
        if cliques.iter().any(|clique| clique.contains(seed.index())) {
            continue;
        }
        let mut members = vec![seed];
        for &state in &order {
            if members.iter().all(|&member| separation.separable(state, member)) {
                members.push(state);
            }
        }
        cliques.push(members.iter().map(|state| state.index()).collect());
    }
    cliques
}
