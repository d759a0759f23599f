//! The first sample. Each product starts from the hardest pending interaction and takes, hardest first, others that
//! propagation allows. An interaction is found invalid only when its turn comes to start a product, so the solver is
//! never asked about one that some product covers on the way.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use itertools::Itertools;

use super::complete::{Completer, Wishes};
use super::interaction::{Interaction, literals};
use super::packing::Packing;
use super::pending::Pending;
use super::reduce::Reduced;
use super::repair::Repair;
use super::table::{Row, flip};
use super::{SampleError, pick, shuffle};
use crate::logic::{Lit, Observer, Var};

/// So many products choose at random what is left open. Later ones copy it from an earlier product, which is cheaper.
const RANDOM_PRODUCTS: usize = 16;

/// Products times variables. The search takes about a byte for each.
const MOST_VALUES: u64 = 1 << 31;

/// However few its variables, a product takes as much room as one with this many.
const LEAST_WIDTH: usize = 1024;

pub(super) struct Draft {
    /// The given products, then the new ones.
    pub rows: Vec<Row>,
    pub given: usize,
    pub strength: usize,
    pub complete: bool,
    pub work: u64,
}

pub(super) struct Greedy<'a> {
    reduced: &'a Reduced,
    completer: &'a mut Completer,
    repair: Repair<'a>,
    rng: &'a mut Rng,
}

impl<'a> Greedy<'a> {
    pub fn new(reduced: &'a Reduced, completer: &'a mut Completer, rng: &'a mut Rng) -> Self {
        Self { reduced, completer, repair: Repair::new(&reduced.cnf), rng }
    }

    pub fn extend(mut self, given: Vec<Row>, strength: usize, observer: &dyn Observer) -> Result<Draft, SampleError> {
        let mut draft = Draft { given: given.len(), rows: given, strength, complete: false, work: 0 };
        let mut order = literals(self.reduced.sampled).collect_vec();
        shuffle(&mut order, self.rng);
        order.sort_by_key(|lit| Reverse(self.reduced.reach[lit.index()]));
        let Some(mut pending) = Pending::new(order, strength, &mut self.completer.propagator, observer) else {
            return Ok(draft);
        };
        let most_products = (MOST_VALUES / self.reduced.original_vars().max(LEAST_WIDTH) as u64) as usize;
        let total = pending.lines().len() as u64;
        draft.work = draft.rows.iter().map(|row| pending.cover(row) as u64).sum();
        while let Some(seed) = pending.pop_hardest() {
            if observer.interrupted() {
                return Ok(draft);
            }
            if let Some(row) = self.product_for(seed, &pending, &draft.rows[draft.given..])? {
                draft.work += (pending.cover(&row) + self.completer.take_work() + self.repair.take_work()) as u64;
                draft.rows.push(row);
                if draft.rows.len() - draft.given > most_products {
                    return Err(SampleError::TooManyProducts(most_products));
                }
                observer.progress("covering interactions", total - pending.lines().len() as u64, total);
            }
        }
        draft.complete = true;
        Ok(draft)
    }

    /// `None` proves that the seed is invalid.
    fn product_for(&mut self, seed: Interaction, pending: &Pending, made: &[Row]) -> Result<Option<Row>, SampleError> {
        if !self.completer.propagator.assume(seed.literals()) {
            return Ok(None);
        }
        let wanted = Packing::new(pending, &mut self.completer.propagator, self.rng).fill();
        if made.len() >= RANDOM_PRODUCTS {
            let base = &made[pick(0..made.len(), self.rng)];
            self.repair.start(base, 1, self.completer.propagator.trail());
            if self.repair.mend(base, self.rng) == 1 {
                self.completer.propagator.undo_to(0);
                let mut row = base.clone();
                self.repair.flips_in(0).for_each(|var| flip(&mut row, var));
                return Ok(Some(row));
            }
        }
        let preferred: Vec<Lit> = (0..self.reduced.cnf.vars()).map(|var| Var::new(var).is(self.rng.bool())).collect();
        self.completer.complete(&Wishes { required: seed.literals(), wanted: &wanted, preferred: &preferred })
    }
}
