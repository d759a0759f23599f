//! The lower bound: valid interactions of which no two fit in one product, so each needs a product of its own.
//!
//! Two exclude each other when propagation refutes them together. A candidate that excludes every member joins; one
//! that excludes all but one takes that one's place. Candidates are interactions that a single product has, since in
//! a sample that meets the bound every member is one of those.

use cranelift_entity::EntityRef;
use fastrand::Rng;

use super::interaction::Interaction;
use super::ledger::Ledger;
use super::pick;
use super::table::Product;
use crate::logic::{Propagator, Var};

#[derive(Default)]
pub(super) struct Clique {
    members: Vec<Interaction>,
}

impl Clique {
    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// The candidate must be valid. Returns the work done.
    pub fn offer(&mut self, candidate: Interaction, propagator: &mut Propagator) -> usize {
        let mut work = 20;
        if propagator.assume(candidate.literals()) {
            let held = propagator.trail().len();
            let mut fitting = (0..self.members.len()).rev().filter(|&index| {
                let member = self.members[index].literals();
                work += 2;
                let fits = !member.iter().any(|&lit| propagator.is_false(lit)) && propagator.assume(member);
                if fits {
                    propagator.undo_to(held);
                }
                fits
            });
            match (fitting.next(), fitting.next()) {
                (None, _) => self.members.push(candidate),
                (Some(only), None) => self.members[only] = candidate,
                _ => {}
            }
            propagator.undo_to(0);
        }
        work + propagator.take_work()
    }

    /// Offers an interaction that some movable product alone has. Returns the work done.
    pub fn step(&mut self, ledger: &mut Ledger, propagator: &mut Propagator, rng: &mut Rng) -> usize {
        let product = Product::new(pick(ledger.movable(), rng));
        let stakes = ledger.stakes(product);
        let mut noisy = |value: u64| value.saturating_mul(rng.u64(1..256));
        let var = (0..stakes.len()).filter(|&var| stakes[var] > 0).max_by_key(|&var| noisy(stakes[var]));
        let work = 20 + stakes.len();
        let sole = var.map(|var| ledger.sole(product, Var::new(var))).unwrap_or_default();
        let hardest = sole.into_iter().max_by_key(|(interaction, _)| {
            let stakes = interaction.literals().iter().map(|lit| ledger.stake(product, lit.var()));
            noisy(stakes.min().unwrap_or(0))
        });
        work + ledger.take_work() + hardest.map_or(0, |(candidate, _)| self.offer(candidate, propagator))
    }
}
