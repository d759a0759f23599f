//! Makes a sample smaller: drops the product that matters least, and changes the others until nothing is missing.
//!
//! A step picks a missing interaction and forces it into the product where that loses the least weight. When that gains
//! nothing, whatever is missing gains weight, so the search leaves every local optimum, as weighting searches for set
//! cover do.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use fastrand::Rng;

use super::complete::{Completer, Wishes};
use super::interaction::Interaction;
use super::ledger::Ledger;
use super::repair::{Block, Repair};
use super::table::{Product, Row};
use super::{bits, pick};
use crate::logic::{Cnf, Lit, Var};

/// How many of the latest moves may not be taken back.
const TABU_MOVES: usize = 3;

/// A move that loses weight is made once in this many times. Each costs many steps to mend.
const LOSING_ODDS: u32 = 20;

/// In a sample of more than one block, only this many products are repaired in each step.
const SHORTLIST: usize = 16;

struct Move {
    product: Product,
    flips: Vec<Var>,
}

/// A block of the sample, by its index.
struct Staked<'a>(&'a Ledger, usize);

impl Block for Staked<'_> {
    fn having(&self, lit: Lit) -> u64 {
        self.0.table().having(lit, self.1)
    }

    fn stake(&self, lane: usize, var: Var) -> u32 {
        self.0.stake(Product::in_block(self.1, lane), var)
    }
}

pub(super) struct Shrinker<'a> {
    ledger: Ledger,
    repair: Repair<'a>,
    /// The latest first.
    recent: VecDeque<Move>,
    work: usize,
}

impl<'a> Shrinker<'a> {
    pub fn new(cnf: &'a Cnf, ledger: Ledger) -> Self {
        Self { ledger, repair: Repair::new(cnf), recent: VecDeque::new(), work: 0 }
    }

    /// If nothing is missing, brings the rows that the search began with up to date, and says so.
    pub fn save_if_complete(&self, rows: &mut Vec<Row>) -> bool {
        let complete = self.ledger.missing().is_empty();
        if complete {
            rows.truncate(self.ledger.movable().start);
            rows.extend_from_slice(&self.ledger.table().rows()[self.ledger.movable()]);
        }
        complete
    }

    /// Returns the work done. `None` if there is no product left to drop, or the solver gave up.
    pub fn step(&mut self, completer: &mut Completer, rng: &mut Rng) -> Option<usize> {
        if self.ledger.missing().is_empty() {
            self.drop_product()?;
        } else {
            let (target, _) = self.ledger.missing()[pick(0..self.ledger.missing().len(), rng)];
            let (score, chosen) = match self.best_move(target, completer, rng) {
                Some(best) => best,
                None => (0, self.forced_move(target, completer, rng)?),
            };
            if score >= 0 || rng.u32(..LOSING_ODDS) == 0 {
                self.ledger.flip(chosen.product, &chosen.flips);
                self.recent.truncate(TABU_MOVES - 1);
                self.recent.push_front(chosen);
            }
            if score <= 0 {
                self.ledger.raise_missing();
            }
        }
        Some(std::mem::take(&mut self.work) + self.ledger.take_work() + self.repair.take_work() + completer.take_work())
    }

    fn drop_product(&mut self) -> Option<()> {
        let least = self.ledger.least_needed().filter(|_| self.ledger.movable().len() > 1)?;
        self.ledger.remove(least);
        self.recent.clear();
        Some(())
    }

    fn best_move(&mut self, target: Interaction, completer: &mut Completer, rng: &mut Rng) -> Option<(i64, Move)> {
        completer.propagator.assume(target.literals()).then_some(())?;
        let mut best: Option<((i64, u32), Move)> = None;
        for (block, lanes) in self.shortlist(completer.propagator.trail(), rng) {
            self.repair.start(&Staked(&self.ledger, block), lanes, completer.propagator.trail());
            let mut lanes = self.repair.mend(&Staked(&self.ledger, block), rng);
            for recent in self.recent.iter().filter(|recent| recent.product.index() / 64 == block) {
                let undone = recent.flips.iter().fold(0, |lanes, &var| lanes | self.repair.flipped(var));
                lanes &= !(undone & 1 << (recent.product.index() % 64));
            }
            let scores = self.scores(block, lanes);
            let Some((score, lane)) = bits::ones_of(lanes).map(|lane| ((scores[lane], rng.u32(..)), lane)).max() else {
                continue;
            };
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                let flips = self.repair.flips_in(lane);
                best = Some((score, Move { product: Product::in_block(block, lane), flips: flips.collect() }));
            }
        }
        completer.propagator.undo_to(0);
        best.map(|(score, chosen)| (score.0, chosen))
    }

    /// Blocks and their lanes: the products that lose least by taking the forced literals, before any mending.
    fn shortlist(&mut self, forced: &[Lit], rng: &mut Rng) -> Vec<(usize, u64)> {
        let movable = self.ledger.movable();
        let lanes_of = |block: usize| {
            let (first, end) = (movable.start.saturating_sub(64 * block), (movable.end - 64 * block).min(64));
            (block, u64::MAX << first & u64::MAX >> (64 - end))
        };
        let mut blocks: Vec<(usize, u64)> = (movable.start / 64..bits::words_for(movable.end)).map(lanes_of).collect();
        if movable.len() > 64 {
            let mut ranked = Vec::with_capacity(movable.len());
            for (index, (block, lanes)) in blocks.iter_mut().enumerate() {
                self.repair.start(&Staked(&self.ledger, *block), *lanes, forced);
                let scores = self.scores(*block, *lanes);
                ranked
                    .extend(bits::ones_of(std::mem::take(lanes)).map(|lane| (-scores[lane], rng.u32(..), index, lane)));
            }
            self.work += 10 * ranked.len();
            let (best, ..) = ranked.select_nth_unstable(SHORTLIST);
            best.iter().for_each(|&(_, _, index, lane)| blocks[index].1 |= 1 << lane);
            blocks.retain(|&(_, lanes)| lanes != 0);
        }
        blocks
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
            for lane in
                bits::ones_of(lanes & interaction.holders(|lit| self.repair.having(&Staked(&self.ledger, block), lit)))
            {
                scores[lane] += *weight as i64;
                self.work += 1;
            }
        }
        self.work += 200 + 4 * self.ledger.missing().len();
        scores
    }

    /// Where no repair works: the nearest to some product that propagation and the solver can find.
    fn forced_move(&mut self, target: Interaction, completer: &mut Completer, rng: &mut Rng) -> Option<Move> {
        let product = Product::new(pick(self.ledger.movable(), rng));
        let mut preferred: Vec<Lit> = bits::ones(&self.ledger.table().rows()[product.index()]).map(Lit::new).collect();
        preferred.sort_by_key(|lit| std::cmp::Reverse(self.ledger.stake(product, lit.var())));
        self.work += 16 * preferred.len();
        let wishes = Wishes { required: target.literals(), wanted: &[], preferred: &preferred };
        let row = completer.complete(&wishes).ok()??;
        let lost = preferred.iter().filter(|lit| !bits::contains(&row, lit.index()));
        Some(Move { product, flips: lost.map(|lit| lit.var()).collect() })
    }
}
