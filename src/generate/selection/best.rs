//! The one product whose tests cover most, by branch and bound over the tests' conditions.
//!
//! Each condition in turn is taken to hold, if some product has it with those before, and then given up. A branch ends
//! when the conditions that propagation still allows could not beat the best product so far.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use crate::generate::reach::{Candidate, Search};
use crate::goals::LegId;
use crate::logic::{Answer, Budget, Lit};

/// A product that is at least as good as `known`, and whether it is proved that none is better.
pub fn best_product(search: &mut Search, known: Candidate, budget: &mut Budget) -> (Candidate, bool) {
    let course = search.course;
    let legs = course.legs.keys().sorted_by_key(|&leg| std::cmp::Reverse(course.goals_of[leg].len())).collect_vec();
    let met = search.no_goals();
    let mut branching = Branching { search, budget, best: known, is_proof: true };
    branching.extend(&[], &met, &legs);
    (branching.best, branching.is_proof && !branching.budget.exhausted())
}

struct Branching<'s, 'a, 'b> {
    search: &'s mut Search<'a>,
    budget: &'s mut Budget<'b>,
    best: Candidate,
    is_proof: bool,
}

impl Branching<'_, '_, '_> {
    /// `met` are the goals of the legs whose guards are `held`.
    fn extend(&mut self, held: &[Lit], met: &FixedBitSet, legs: &[LegId]) {
        let course = self.search.course;
        self.search.configurator.propagator.undo_to(0);
        self.search.configurator.propagator.assume(held);
        let adds = |leg: LegId| course.goals_on(&[leg]).any(|goal| !met.contains(goal));
        let open = legs.iter().copied().filter(|&leg| !self.search.is_blocked(leg) && adds(leg)).collect_vec();
        let size: usize = legs.iter().map(|&leg| course.goals_of[leg].len() + 1).sum();
        for (index, &leg) in open.iter().enumerate() {
            let mut most = met.clone();
            most.extend(course.goals_on(&open[index..]));
            let work = 2 * size + self.search.configurator.take_work();
            if !self.budget.spend(work) || most.count_ones(..) <= self.best.goals.count_ones(..) {
                return;
            }
            let held = [held, self.search.guards.of(leg)].concat();
            let mut met = met.clone();
            met.extend(course.goals_on(&[leg]));
            match self.search.configurator.solve(&held) {
                Answer::Sat(model) => {
                    if met.count_ones(..) > self.best.goals.count_ones(..) {
                        self.best = self.search.candidate(&model);
                    }
                    self.extend(&held, &met, &open[index + 1..]);
                }
                Answer::Unsat(_) => {}
                Answer::Unknown => self.is_proof = false,
            }
        }
    }
}
