//! Makes a sample smaller: drops the product that matters least, and changes the others until nothing is missing.
//!
//! A step picks a missing interaction and forces it into the product where that loses the least weight. Whatever stays
//! missing gains weight, so the search leaves every local optimum (as in row-weighting local search for set cover).

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use fastrand::Rng;

use super::complete::{Completer, Wishes};
use super::interaction::Interaction;
use super::ledger::Ledger;
use super::repair::Repair;
use super::table::{Product, Row};
use super::{SampleError, bits, pick};
use crate::logic::{Cnf, Lit, Var};

struct Move {
    product: Product,
    flips: Vec<Var>,
}

pub(super) struct Shrinker<'a> {
    pub ledger: Ledger,
    repair: Repair<'a>,
    /// The latest moves, which may not be taken back.
    recent: VecDeque<Move>,
    /// The movable products, when last nothing was missing.
    best: Vec<Row>,
    work: usize,
}

impl<'a> Shrinker<'a> {
    pub fn new(cnf: &'a Cnf, ledger: Ledger) -> Self {
        let best = ledger.table().rows()[ledger.movable()].to_vec();
        Self { ledger, repair: Repair::new(cnf), recent: VecDeque::new(), best, work: 0 }
    }

    /// The smallest complete sample so far.
    pub fn best(&self) -> impl Iterator<Item = &Row> {
        self.ledger.table().rows()[..self.ledger.movable().start].iter().chain(&self.best)
    }

    pub fn best_size(&self) -> usize {
        self.ledger.movable().start + self.best.len()
    }

    /// Returns the work done. The best sample must have at least two movable products.
    pub fn step(&mut self, completer: &mut Completer, rng: &mut Rng) -> Result<usize, SampleError> {
        if self.ledger.missing().is_empty() {
            self.drop_product();
        } else {
            let (target, _) = self.ledger.missing()[pick(0..self.ledger.missing().len(), rng)];
            let chosen = match self.best_move(target, completer, rng) {
                Some(chosen) => Some(chosen),
                None => self.forced_move(target, completer, rng)?,
            };
            if let Some(chosen) = chosen {
                self.ledger.flip(chosen.product, &chosen.flips);
                self.recent.truncate(2);
                self.recent.push_front(chosen);
            }
            self.ledger.raise_missing();
        }
        if self.ledger.missing().is_empty() {
            self.best = self.ledger.table().rows()[self.ledger.movable()].to_vec();
        }
        Ok(std::mem::take(&mut self.work) + self.ledger.take_work() + self.repair.take_work() + completer.take_work())
    }

    fn drop_product(&mut self) {
        let products = self.ledger.movable().map(Product::new);
        self.work += products.len() * self.ledger.table().sampled() / 2;
        if let Some(least) = products.min_by_key(|&product| self.ledger.stakes(product).iter().sum::<u64>()) {
            self.ledger.remove(least);
        }
        self.recent.clear();
    }

    fn best_move(&mut self, target: Interaction, completer: &mut Completer, rng: &mut Rng) -> Option<Move> {
        completer.propagator.assume(target.literals()).then_some(())?;
        let movable = self.ledger.movable();
        let mut best: Option<((i64, u32), Move)> = None;
        for block in movable.start / 64..bits::words_for(movable.end) {
            let (first, end) = (movable.start.saturating_sub(64 * block), (movable.end - 64 * block).min(64));
            let lanes = u64::MAX << first & u64::MAX >> (64 - end);
            self.repair.start(&self.ledger, block, lanes, completer.propagator.trail());
            let mut lanes = self.repair.mend(&self.ledger, rng);
            for recent in self.recent.iter().filter(|recent| recent.product.index() / 64 == block) {
                let undone = recent.flips.iter().fold(0, |lanes, &var| lanes | self.repair.flipped(var));
                lanes &= !(undone & 1 << (recent.product.index() % 64));
            }
            let scores = self.scores(block, lanes);
            let Some((score, lane)) = bits::ones_of(lanes).map(|lane| ((scores[lane], rng.u32(..)), lane)).max() else {
                continue;
            };
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                let flips = self.repair.flips().filter(|(_, lanes)| lanes >> lane & 1 == 1).map(|(var, _)| var);
                best = Some((score, Move { product: Product::in_block(block, lane), flips: flips.collect() }));
            }
        }
        completer.propagator.undo_to(0);
        best.map(|(_, chosen)| chosen)
    }

    /// By lane: the weight that the repair gains, less the stakes that it gives up.
    fn scores(&mut self, block: usize, lanes: u64) -> [i64; 64] {
        let mut scores = [0; 64];
        for (var, flipped) in self.repair.flips().filter(|(var, _)| var.index() < self.ledger.table().sampled()) {
            for lane in bits::ones_of(flipped & lanes) {
                scores[lane] -= self.ledger.stake(Product::in_block(block, lane), var) as i64;
                self.work += 2;
            }
        }
        for (interaction, weight) in self.ledger.missing() {
            for lane in bits::ones_of(lanes & interaction.holders(|lit| self.repair.having(&self.ledger, lit))) {
                scores[lane] += *weight as i64;
                self.work += 1;
            }
        }
        self.work += 200 + 4 * self.ledger.missing().len();
        scores
    }

    /// Where no repair works: the nearest to some product that propagation and the solver can find.
    fn forced_move(
        &mut self,
        target: Interaction,
        completer: &mut Completer,
        rng: &mut Rng,
    ) -> Result<Option<Move>, SampleError> {
        let product = Product::new(pick(self.ledger.movable(), rng));
        let mut preferred: Vec<Lit> = bits::ones(&self.ledger.table().rows()[product.index()]).map(Lit::new).collect();
        preferred.sort_by_key(|lit| std::cmp::Reverse(self.ledger.stake(product, lit.var())));
        self.work += 16 * preferred.len();
        let row = completer.complete(&Wishes { required: target.literals(), wanted: &[], preferred: &preferred })?;
        Ok(row.map(|row| {
            let lost = preferred.iter().filter(|lit| !bits::contains(&row, lit.index()));
            Move { product, flips: lost.map(|lit| lit.var()).collect() }
        }))
    }
}
