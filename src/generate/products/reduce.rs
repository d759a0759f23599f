//! Dropping products by weighted local search.
//!
//! Take away the product that is missed least. While a goal is left open, regrow around it the product that loses least
//! by that: first the open goal, then the goals that only this product had, the heaviest first. Goals that stay open
//! grow heavier, which moves the search on from a local optimum.

use cranelift_entity::{EntityRef, SecondaryMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::generate::reach::{Candidate, Growth, Regions, Search, Verdict};
use crate::goals::{GoalId, LegId};
use crate::logic::Budget;

pub struct Reducer<'r, 's, 'a> {
    search: &'s mut Search<'a>,
    regions: &'r Regions,
    rng: fastrand::Rng,
    /// The goals to reach, in the order of the regions.
    wanted: Vec<GoalId>,
    weights: SecondaryMap<GoalId, u64>,
    witnesses: FxHashMap<GoalId, Option<Vec<LegId>>>,
}

impl<'r, 's, 'a> Reducer<'r, 's, 'a> {
    /// Aims at the goals that `candidates` reach.
    pub fn new(search: &'s mut Search<'a>, regions: &'r Regions, candidates: &[Candidate], seed: u64) -> Self {
        let reached = super::reached_by(candidates, search.no_goals());
        let wanted = regions.goals.iter().copied().filter(|goal| reached.contains(goal.index())).collect();
        let (rng, weights) = (fastrand::Rng::with_seed(seed), SecondaryMap::with_default(1));
        Self { search, regions, rng, wanted, weights, witnesses: FxHashMap::default() }
    }

    /// As few products as can be found that reach the same goals. Each attempt to drop one gets a copy of `budget`.
    pub fn fewest(
        &mut self,
        mut candidates: Vec<Candidate>,
        bound: usize,
        budget: impl Fn() -> Budget<'r>,
    ) -> Vec<Candidate> {
        while candidates.len() > bound {
            let fewer = self.without_least_missed(candidates.clone());
            match self.improve(fewer, Aim::Everything, &mut budget()) {
                (fewer, 0) => candidates = fewer,
                _ => break,
            }
        }
        candidates
    }

    /// `count` products that reach as many goals as can be found.
    pub fn most_goals(&mut self, mut candidates: Vec<Candidate>, count: usize, budget: &mut Budget) -> Vec<Candidate> {
        while candidates.len() > count {
            candidates = self.without_least_missed(candidates);
        }
        self.weights.clear();
        self.improve(candidates, Aim::Most, budget).0
    }

    fn reachers(&self, candidates: &[Candidate]) -> Vec<u32> {
        let mut reachers = vec![0; self.search.course.goal_count()];
        candidates.iter().flat_map(|candidate| candidate.goals.ones()).for_each(|goal| reachers[goal] += 1);
        reachers
    }

    fn without_least_missed(&self, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        let reachers = self.reachers(&candidates);
        let missed = |candidate: &Candidate| candidate.goals.ones().filter(|&goal| reachers[goal] == 1).count();
        if let Some(least) = candidates.iter().map(missed).position_min() {
            candidates.remove(least);
        }
        candidates
    }

    /// The best products seen, and how many goals they leave open.
    fn improve(&mut self, mut candidates: Vec<Candidate>, aim: Aim, budget: &mut Budget) -> (Vec<Candidate>, usize) {
        let mut first_open = None;
        let (mut best, mut last_changed) = ((Vec::new(), usize::MAX), None);
        loop {
            let reachers = self.reachers(&candidates);
            let open = self.wanted.iter().copied().filter(|goal| reachers[goal.index()] == 0).collect_vec();
            if open.len() < best.1 {
                best = (candidates.clone(), open.len());
            }
            let is_hopeless =
                aim == Aim::Everything && is_behind(*first_open.get_or_insert(open.len()), best.1, budget);
            if open.is_empty() || is_hopeless || !budget.spend(candidates.len() * reachers.len() / 2 + 1) {
                return best;
            }
            open.iter().for_each(|&goal| self.weights[goal] += 1);
            let goal = open[self.rng.u32(..open.len() as u32) as usize];
            let Some(seed) = self.witness(goal, budget) else { continue };
            let Some((index, stake)) = self.least_loser(
                &candidates,
                last_changed,
                &Gap { seed: &seed, reachers: &reachers, open: &open },
                budget,
            ) else {
                continue;
            };
            if let Some(regrown) = self.regrow(&seed, &stake, &candidates[index], budget) {
                (candidates[index], last_changed) = (regrown, Some(index));
            }
        }
    }

    /// The product that loses least by taking the gap's seed, with its stake. `None` if each would lose more than is open.
    fn least_loser(
        &mut self,
        candidates: &[Candidate],
        tabu: Option<usize>,
        gap: &Gap,
        budget: &mut Budget,
    ) -> Option<(usize, Vec<GoalId>)> {
        const MOST_TRIALS: usize = 24;
        let mut trials =
            (0..candidates.len()).filter(|&index| Some(index) != tabu || candidates.len() == 1).collect_vec();
        self.rng.shuffle(&mut trials);
        let (mut best, mut to_beat) = (None, 1 + gap.open.iter().map(|&goal| self.weights[goal]).sum::<u64>());
        for index in trials.into_iter().take(MOST_TRIALS) {
            let stake = self.stake(&candidates[index], gap.reachers, gap.open);
            let mut growth = Growth::new(self.search);
            _ = growth.commit(gap.seed);
            let mut losses = stake.iter().filter(|&&goal| !growth.take(goal)).map(|&goal| self.weights[goal]);
            let lost = losses.try_fold(0, |lost, loss| Some(lost + loss).filter(|&lost| lost < to_beat));
            if let Some(lost) = lost {
                (best, to_beat) = (Some((index, stake)), lost);
            }
            if !budget.spend(growth.abandon() + self.wanted.len() / 4) || to_beat == 0 {
                break;
            }
        }
        best
    }

    /// The goals that hang on what becomes of a product: those that it alone reaches, and the open ones.
    fn stake(&self, candidate: &Candidate, reachers: &[u32], open: &[GoalId]) -> Vec<GoalId> {
        let own =
            self.wanted.iter().filter(|goal| reachers[goal.index()] == 1 && candidate.goals.contains(goal.index()));
        let by_weight =
            |goals: Vec<GoalId>| goals.into_iter().sorted_by_key(|&goal| std::cmp::Reverse(self.weights[goal]));
        by_weight(own.copied().collect()).chain(by_weight(open.to_vec())).collect()
    }

    fn regrow(&mut self, seed: &[LegId], stake: &[GoalId], old: &Candidate, budget: &mut Budget) -> Option<Candidate> {
        let mut growth = Growth::new(self.search);
        _ = growth.commit(seed);
        // What it shares with the others comes last, and from a random place: that is what frees them to change.
        let (early, late) = self.regions.goals.split_at(self.rng.u32(..self.regions.goals.len() as u32) as usize);
        let had = self.wanted.iter().filter(|goal| old.goals.contains(goal.index()));
        stake.iter().chain(had).chain(late).chain(early).for_each(|&goal| _ = growth.take(goal));
        let (regrown, work) = growth.finish();
        budget.spend(work);
        regrown
    }

    fn witness(&mut self, goal: GoalId, budget: &mut Budget) -> Option<Vec<LegId>> {
        let decide =
            || if let Verdict::Witness(_, walk) = self.search.decide(goal, budget) { Some(walk) } else { None };
        self.witnesses.entry(goal).or_insert_with(decide).clone()
    }
}

/// What the products leave open, and a test for one of those goals.
struct Gap<'a> {
    seed: &'a [LegId],
    open: &'a [GoalId],
    /// How many of the products reach each goal.
    reachers: &'a [u32],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// Only reaching every goal is of any use.
    Everything,
    Most,
}

/// A search that gets there halves what is open at a steady rate, until only a few goals are left.
fn is_behind(first_open: usize, open: usize, budget: &Budget) -> bool {
    const FEW: usize = 8;
    const PERCENT_PER_HALVING: u64 = 6;
    open > FEW + (first_open >> (budget.percent_spent() / PERCENT_PER_HALVING))
}
