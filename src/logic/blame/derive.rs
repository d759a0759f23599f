//! Unit propagation that goes cheapest first and keeps its reasons, so that a contradiction has a short derivation.
//!
//! A literal costs the constraints and given conditions in its derivation. The order is Dijkstra's, as Knuth extends
//! it to rules with several premises ("A generalization of Dijkstra's algorithm", 1977). What the model forces by
//! itself is derived once; a question only visits the literals that it makes known or cheaper, and is then undone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::Blamed;
use super::theory::{Question, Theory};
use crate::logic::Lit;

#[derive(Clone, Copy)]
enum Reason {
    Assumed,
    Given(usize),
    Clause(usize),
}

#[derive(Clone, Copy)]
struct Derivation {
    cost: u32,
    reason: Reason,
}

/// A clause whose literals are all false, or a literal that is derived both ways.
#[derive(Clone, Copy)]
enum Clash {
    Clause(usize),
    Literal(Lit),
}

#[derive(Default)]
pub(super) struct Derivations {
    /// The cheapest known for each literal.
    best: SecondaryMap<Lit, Option<Derivation>>,
    /// The literals that have had their turn.
    settled: SecondaryMap<Lit, bool>,
    occurrences: SecondaryMap<Lit, Vec<u32>>,
    /// By clause: how many of its literals are not settled as false.
    open: Vec<u32>,
    queue: BinaryHeap<Reverse<(u32, Lit)>>,
    clash: Option<(u32, Clash)>,
    /// What the current question has overwritten in `best`, and has settled.
    replaced: Vec<(Lit, Option<Derivation>)>,
    newly_settled: Vec<Lit>,
}

impl Derivations {
    /// Conditions and constraints that clash by propagation alone, if there are any; not always a minimal set.
    pub fn refute(&mut self, theory: &Theory, question: Question) -> Option<Blamed> {
        self.take_new_clauses(theory);
        let standing = self.clash;
        for &lit in question.assumed {
            self.offer(lit, Derivation { cost: 0, reason: Reason::Assumed });
        }
        for (place, &lit) in question.given.iter().enumerate() {
            self.offer(lit, Derivation { cost: 1, reason: Reason::Given(place) });
        }
        self.propagate(theory);
        let suspects = self.clash.map(|(_, clash)| self.trace(theory, clash));

        self.clash = standing;
        self.replaced.drain(..).rev().for_each(|(lit, derivation)| self.best[lit] = derivation);
        for lit in self.newly_settled.drain(..) {
            self.settled[lit] = false;
            self.occurrences[!lit].iter().for_each(|&clause| self.open[clause as usize] += 1);
        }
        suspects
    }

    fn take_new_clauses(&mut self, theory: &Theory) {
        for clause in self.open.len()..theory.cnf().clauses().len() {
            let literals = theory.cnf().clause(clause);
            literals.iter().for_each(|&lit| self.occurrences[lit].push(clause as u32));
            self.open.push(literals.iter().filter(|&&lit| !self.settled[!lit]).count() as u32);
            self.apply(theory, clause);
        }
        self.propagate(theory);
        self.replaced.clear();
        self.newly_settled.clear();
    }

    fn propagate(&mut self, theory: &Theory) {
        while let Some(Reverse((cost, lit))) = self.queue.pop() {
            if self.clash.is_some_and(|(cheapest, _)| cheapest <= cost) {
                return self.queue.clear();
            }
            // Everything follows from a contradicted literal, so going on from one would cross the whole model.
            if cost > self.cost(lit) || self.best[!lit].is_some() {
                continue;
            }
            let is_new = !std::mem::replace(&mut self.settled[lit], true);
            self.newly_settled.extend(is_new.then_some(lit));
            for index in 0..self.occurrences[!lit].len() {
                let clause = self.occurrences[!lit][index] as usize;
                self.open[clause] -= u32::from(is_new);
                self.apply(theory, clause);
            }
        }
    }

    /// Draws the conclusion of a clause that has at most one literal left.
    fn apply(&mut self, theory: &Theory, clause: usize) {
        if self.open[clause] > 1 {
            return;
        }
        let (mut cost, mut left) = (u32::from(theory.source_of(clause).is_some()), None);
        for &lit in theory.cnf().clause(clause) {
            if self.settled[!lit] {
                cost = cost.saturating_add(self.cost(!lit));
            } else {
                left = Some(lit);
            }
        }
        match left {
            Some(lit) => self.offer(lit, Derivation { cost, reason: Reason::Clause(clause) }),
            None => self.note_clash(cost, Clash::Clause(clause)),
        }
    }

    fn offer(&mut self, lit: Lit, derivation: Derivation) {
        if self.best[lit].is_some_and(|known| known.cost <= derivation.cost) {
            return;
        }
        self.replaced.push((lit, self.best[lit].replace(derivation)));
        self.queue.push(Reverse((derivation.cost, lit)));
        if let Some(opposite) = self.best[!lit] {
            self.note_clash(derivation.cost.saturating_add(opposite.cost), Clash::Literal(lit));
        }
    }

    fn note_clash(&mut self, cost: u32, clash: Clash) {
        if self.clash.is_none_or(|(cheapest, _)| cost < cheapest) {
            self.clash = Some((cost, clash));
        }
    }

    fn cost(&self, lit: Lit) -> u32 {
        self.best[lit].map_or(u32::MAX, |derivation| derivation.cost)
    }

    /// Everything that the clash was derived from.
    fn trace(&self, theory: &Theory, clash: Clash) -> Blamed {
        let mut suspects = Blamed::default();
        let mut pending = match clash {
            Clash::Literal(lit) => vec![lit, !lit],
            Clash::Clause(clause) => {
                suspects.constraints.extend(theory.source_of(clause));
                theory.cnf().clause(clause).iter().map(|&lit| !lit).collect()
            }
        };
        let mut seen = FxHashSet::default();
        while let Some(lit) = pending.pop() {
            match self.best[lit].filter(|_| seen.insert(lit)).map(|derivation| derivation.reason) {
                None | Some(Reason::Assumed) => {}
                Some(Reason::Given(place)) => suspects.given.push(place),
                Some(Reason::Clause(clause)) => {
                    suspects.constraints.extend(theory.source_of(clause));
                    let others = theory.cnf().clause(clause).iter().filter(|&&other| other != lit);
                    pending.extend(others.map(|&other| !other));
                }
            }
        }
        suspects.given.sort_unstable();
        suspects.constraints.sort_unstable();
        suspects.constraints.dedup();
        suspects
    }
}
