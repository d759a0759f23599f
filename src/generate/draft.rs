//! What both kinds of planning share: the tools at hand, the form of the result, and the cap on tests.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::Job;
use super::chosen::Chosen;
use super::kept::Kept;
use super::reach::{Candidate, Search};
use super::tours::{Layer, Pricing, Tally, Tours, Walk};
use crate::check::Objective;
use crate::goals::{LegId, Move};
use crate::suite::LowerBound;

pub struct Planner<'a> {
    pub job: &'a Job<'a>,
    pub search: Search<'a>,
    pub tours: Tours<'a>,
    pub kept: &'a [Kept],
}

/// Products and tests, before they have names or an order.
pub struct Plan {
    pub products: Vec<Chosen>,
    /// Each test's legs, and the indices of the products to run it on.
    pub tests: Vec<(Vec<LegId>, Vec<usize>)>,
    pub bound: LowerBound,
}

impl Candidate {
    pub fn runs(&self, walk: &Walk) -> bool {
        walk.legs.iter().all(|leg| self.legs.contains(leg.index()))
    }

    pub fn layer(&self) -> Layer<'_> {
        Layer { legs: &self.legs, goals: &self.goals }
    }
}

impl Planner<'_> {
    pub fn most_tests(&self) -> usize {
        self.job.settings.max_tests.map_or(usize::MAX, |most| most as usize)
    }

    pub fn goals_of(&self, walks: &[Walk]) -> FixedBitSet {
        let mut goals = self.search.no_goals();
        goals.extend(walks.iter().flat_map(|walk| self.search.course.goals_on(&walk.legs)));
        goals
    }

    /// Cuts long tests where they are back at the start, as far as the settings want and `most` tests allow.
    pub fn cut(&self, mut walks: Vec<Walk>, wanted: &FixedBitSet, most: usize) -> Vec<Walk> {
        let most = if self.job.settings.minimize == Objective::Tests { 0 } else { most };
        let mut tally = Tally::new(self.search.course, wanted, &walks);
        // What one cut newly covers can make an earlier one harmless.
        loop {
            let count = walks.len();
            walks = tally.cut(walks, most);
            let is_done = walks.len() == count;
            tally.prune(&mut walks);
            if is_done {
                return walks;
            }
        }
    }

    /// As many tests as `max_tests` allows: kept tests first, then always the one that adds most.
    pub fn capped(&self, walks: Vec<Walk>) -> Vec<Walk> {
        if walks.len() <= self.most_tests() {
            return walks;
        }
        let course = self.search.course;
        let goals =
            walks.iter().map(|walk| course.goals_on(&walk.legs).sorted_unstable().dedup().collect_vec()).collect_vec();
        let is_new = |&index: &usize| !matches!(course.legs[walks[index].legs[0]].kind, Move::Kept(_));
        let order = greedy_order(&goals, course.goal_count()).into_iter().sorted_by_key(is_new);
        order.take(self.most_tests()).map(|index| walks[index].clone()).collect()
    }

    /// The bounds on tests and steps that follow from `floor`, a bound on the value of `walks` under the suite's objective.
    pub fn bounds(&self, floor: u64, walks: &[Walk], family: Layer, wanted: &FixedBitSet) -> LowerBound {
        let in_steps = || {
            let tours = Tours { pricing: &Pricing::of(Objective::Steps), ..self.tours };
            tours.bound(family, wanted, Some(tours.value(walks)))
        };
        match self.job.settings.minimize {
            Objective::Products | Objective::Steps => LowerBound { steps: Some(floor), ..LowerBound::default() },
            Objective::Cost => LowerBound { steps: Some(in_steps()), ..LowerBound::default() },
            Objective::Tests => {
                let steps = in_steps();
                let by_length = self.tours.limits.steps.map_or(0, |most| steps.div_ceil(u64::from(most)));
                LowerBound {
                    products: None,
                    tests: Some((floor / Pricing::TEST).max(by_length) as usize),
                    steps: Some(steps),
                }
            }
        }
    }
}

/// The indices of `sets` of elements below `elements`, each next one being that which adds most to those before it.
pub fn greedy_order(sets: &[Vec<usize>], elements: usize) -> Vec<usize> {
    let mut seen = FixedBitSet::with_capacity(elements);
    let mut queue: BinaryHeap<_> = sets.iter().enumerate().map(|(index, set)| (set.len(), Reverse(index))).collect();
    let mut order = Vec::new();
    while let Some((promised, Reverse(index))) = queue.pop() {
        let added = sets[index].iter().filter(|&&element| !seen.contains(element)).count();
        if added < promised {
            queue.push((added, Reverse(index)));
        } else {
            seen.extend(sets[index].iter().copied());
            order.push(index);
        }
    }
    order
}
