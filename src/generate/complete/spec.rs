//! A machine made ready for testing: reachable, with equivalent states merged, and with the tables that methods share.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;

use super::Refusal;
use super::separation::Separation;
use super::splitting::SplittingTree;
use super::table::{Mealy, State};

/// Tables over pairs of states take three bytes a pair.
pub const MOST_STATES: usize = 20_000;

/// A partial machine needs a search over pairs of states, on each input.
const MOST_PAIR_WORK: u64 = 4_000_000_000;

pub struct Spec {
    pub(super) machine: Mealy,
    origins: Vec<State>,
    /// Only a total machine's tree says how to separate states.
    pub(super) tree: Option<SplittingTree>,
    separation: OnceCell<Separation>,
}

impl Spec {
    pub fn new(machine: &Mealy) -> Result<Self, Refusal> {
        let (mut machine, mut origins) = machine.quotient(|state| state);
        let pair_work =
            if machine.is_total() { 0 } else { (origins.len() as u64).pow(2) * machine.inputs().len() as u64 };
        if origins.len() > MOST_STATES || pair_work > MOST_PAIR_WORK {
            return Err(Refusal::States(origins.len()));
        }
        let mut tree = SplittingTree::new(&machine);
        if machine.states().any(|state| tree.representative(state) != state) {
            let (minimal, kept) = machine.quotient(|state| tree.representative(state));
            origins = kept.iter().map(|state| origins[state.index()]).collect();
            tree = SplittingTree::new(&minimal);
            machine = minimal;
        }
        let tree = machine.is_total().then_some(tree);
        Ok(Self { machine, origins, tree, separation: OnceCell::new() })
    }

    /// The reduced machine. Two machines behave alike exactly when these are equal.
    pub fn machine(&self) -> &Mealy {
        &self.machine
    }

    /// A state of the original machine that `state` stands for.
    pub fn origin(&self, state: State) -> State {
        self.origins[state.index()]
    }

    pub(super) fn states(&self) -> usize {
        self.machine.states().len()
    }

    /// The most states that an implementation may have.
    pub fn bound(&self, extra_states: i32) -> usize {
        self.states().saturating_add_signed(extra_states as isize).max(1)
    }

    pub(super) fn separation(&self) -> &Separation {
        self.separation.get_or_init(|| match &self.tree {
            Some(tree) => Separation::of_total(&self.machine, tree),
            None => Separation::of_partial(&self.machine),
        })
    }

    /// Whether some word separates every two states.
    pub(super) fn is_separable(&self) -> bool {
        self.tree.is_some() || self.separation().is_full()
    }

    /// Two states that no word separates, although they are not alike.
    pub fn compatible_states(&self) -> Option<[State; 2]> {
        let pairs = self.machine.states().flat_map(|b| self.machine.states().take(b.index()).map(move |a| [a, b]));
        pairs.take_while(|_| self.tree.is_none()).find(|&[a, b]| !self.separation().separable(a, b))
    }

    /// The number of extra states, if completeness can be proved by convergence; otherwise it takes state counting.
    pub(super) fn convergence_depth(&self, extra_states: i32) -> Option<usize> {
        self.bound(extra_states).checked_sub(self.states()).filter(|_| self.is_separable())
    }
}
