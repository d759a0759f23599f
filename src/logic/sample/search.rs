//! The search for a higher bound and the search for a smaller sample, in turns that grow longer.
//!
//! It ends when the two meet, when the effort is spent, or when the sample has stayed the same size for longer than it
//! took to get there.

use fastrand::Rng;

use super::clique::Seating;
use super::complete::Completer;
use super::greedy::Draft;
use super::independent::independent_bound;
use super::interaction::Interaction;
use super::ledger::Ledger;
use super::reduce::Reduced;
use super::shrink::Shrinker;
use super::table::{Row, Table};
use crate::logic::{Budget, Observer};

/// The search changes only as many products as have this many values between them, at four bytes each.
const MOST_STAKES: usize = 1 << 25;

const WORK_PER_EFFORT: u64 = 250_000_000;

/// A costly first sample has many products to drop, so it is allowed more work, up to this much.
const MOST_EXTRA_WORK: u64 = 2_000_000_000;

/// For each unit of effort. A small sample of a small formula gets less.
const USUAL_PATIENCE: u64 = 100_000_000;

pub(super) struct Search<'a> {
    reduced: &'a Reduced,
    strength: usize,
    given: usize,
    /// The smallest complete sample so far.
    rows: Vec<Row>,
    clique: Vec<Interaction>,
    lower_bound: usize,
    shrinker: Option<Shrinker<'a>>,
    budget: Budget<'a>,
    pace: Pace,
}

/// All in units of work at shrinking.
struct Pace {
    turn: u64,
    spent: u64,
    /// What had been spent when the sample last got smaller.
    last_gain: u64,
    /// What any gain is worth waiting for.
    patience: u64,
}

impl Pace {
    fn is_stalled(&self) -> bool {
        self.spent > (2 * self.last_gain).saturating_add(self.patience)
    }
}

impl<'a> Search<'a> {
    /// The draft must be complete.
    pub fn new(reduced: &'a Reduced, draft: Draft, effort: u32, observer: &'a dyn Observer) -> Self {
        let Draft { rows, given, strength, work, .. } = draft;
        let effort = u64::from(effort);
        let total = effort * WORK_PER_EFFORT + effort.min(1) * (20 * work).min(MOST_EXTRA_WORK);
        let size = rows.len() as u64 * (reduced.cnf.size() + reduced.cnf.vars()) as u64;
        let turn = 4 * work;
        let patience = effort.saturating_mul((300 * size).min(USUAL_PATIENCE).max(turn));
        Self {
            reduced,
            strength,
            given,
            lower_bound: rows.len().min(given + 1),
            rows,
            clique: Vec::new(),
            shrinker: None,
            budget: Budget::new("shrinking the sample", total, observer),
            pace: Pace { turn, spent: 0, last_gain: 0, patience },
        }
    }

    /// Gives the smallest sample found, and a lower bound.
    pub fn run(mut self, completer: &mut Completer, rng: &mut Rng) -> (Vec<Row>, usize) {
        let mut turns = 0;
        while self.is_open() {
            let table = Table::new(self.reduced.cnf.vars(), self.reduced.sampled, self.rows.clone());
            self.raise_bound(&table, turns, completer, rng);
            if !self.is_open() || self.pace.is_stalled() || self.shrink(table, completer, rng).is_none() {
                break;
            }
            turns += 1;
            self.pace.turn += self.pace.turn / 2;
        }
        (self.rows, self.lower_bound)
    }

    fn is_open(&self) -> bool {
        self.rows.len() > self.lower_bound && !self.budget.exhausted()
    }

    fn raise_bound(&mut self, table: &Table, turns: usize, completer: &mut Completer, rng: &mut Rng) {
        let mut seating = Seating::new(table, self.strength, self.given, &mut completer.propagator);
        // Swaps seldom leave the groups of features that the clique first settled on.
        if turns.is_multiple_of(3) {
            seating.settle(&mut self.budget, rng);
        } else {
            seating.resume(&self.clique);
        }
        let clique = seating.grow(self.pace.turn / 8, &mut self.budget, rng);
        if clique.len() > self.clique.len() {
            self.lower_bound = self.lower_bound.max(self.given + clique.len());
            self.clique = clique;
            // Its weights favour the old clique.
            self.shrinker = None;
        }
        if self.strength == 2 && turns == 0 {
            self.lower_bound = self.lower_bound.max(independent_bound(table, self.lower_bound, &mut self.budget));
        }
    }

    /// `None` if no other turn could help.
    fn shrink(&mut self, table: Table, completer: &mut Completer, rng: &mut Rng) -> Option<()> {
        let Self { reduced, budget, pace, rows, .. } = self;
        let shrinker = self.shrinker.get_or_insert_with(|| {
            let frozen = self.given.max(rows.len().saturating_sub(MOST_STAKES / reduced.sampled));
            let mut ledger = Ledger::new(table, self.strength, frozen, &self.clique);
            budget.spend(ledger.take_work());
            Shrinker::new(&reduced.cnf, ledger)
        });
        let end = pace.spent + pace.turn;
        while pace.spent <= end && !pace.is_stalled() && rows.len() > self.lower_bound && !budget.exhausted() {
            let work = shrinker.step(completer, rng)?;
            budget.spend(work);
            pace.spent += work as u64;
            if shrinker.save_if_complete(rows) {
                pace.last_gain = pace.spent;
            }
        }
        Some(())
    }
}
