//! A lower bound on products: goals of which no product reaches two.
//!
//! Assume what one goal needs for certain, and one pass over the course shows every goal that might still go with it.
//! The rest exclude it. A set is built greedily from there, several times over.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::generate::reach::{Candidate, Search};
use crate::goals::{Course, GoalId, LegId, Side};
use crate::logic::Budget;

/// The size of the largest such set found among the goals that `candidates` reach.
pub fn exclusive_goals(
    search: &mut Search,
    candidates: &[Candidate],
    rng: &mut fastrand::Rng,
    budget: &mut Budget,
) -> usize {
    const MOST_TRIES: usize = 64;
    let mut reachers = vec![0_u32; search.course.goal_count()];
    candidates.iter().flat_map(|candidate| candidate.goals.ones()).for_each(|goal| reachers[goal] += 1);
    let reached = super::reached_by(candidates, search.no_goals());
    let mut known: FxHashMap<usize, FixedBitSet> = FxHashMap::default();
    let mut largest = candidates.len().min(1);
    for _ in 0..MOST_TRIES {
        let (mut open, mut size) = (reached.clone(), 0);
        while largest < candidates.len() && budget.spend(reachers.len()) {
            // A goal that few of the chosen products reach is likely to exclude many.
            let rarest = open.ones().min_set_by_key(|&goal| reachers[goal]);
            let Some(&goal) = rarest.get(rng.u32(..rarest.len().max(1) as u32) as usize) else { break };
            open.difference_with(known.entry(goal).or_insert_with(|| compatible(search, GoalId::new(goal), budget)));
            open.remove(goal);
            size += 1;
            largest = largest.max(size);
        }
    }
    largest
}

/// At least every goal that some product reaches together with `goal`.
fn compatible(search: &mut Search, goal: GoalId, budget: &mut Budget) -> FixedBitSet {
    const MOST_LEGS: usize = 4;
    let mut goals = search.no_goals();
    let legs =
        search.course.legs_of[goal].iter().copied().filter(|leg| search.alive.contains(leg.index())).collect_vec();
    if legs.len() > MOST_LEGS {
        goals.insert_range(..);
        return goals;
    }
    for leg in legs {
        if assume_needs(search, leg) {
            let open = search.legs_where(|leg| !search.is_blocked(leg));
            let router = search.router(&open);
            let near = search.course.legs.keys().filter(|&leg| router.is_near(leg)).collect_vec();
            goals.extend(search.course.goals_on(&near));
        }
        budget.spend(search.configurator.take_work() + 6 * search.course.legs.len());
    }
    goals
}

/// Assumes a leg's guard, and those of the legs that are the only way to it or on from it. False on a conflict.
fn assume_needs(search: &mut Search, leg: LegId) -> bool {
    let course = search.course;
    search.configurator.propagator.undo_to(0);
    search.configurator.propagator.assume(search.guards.of(leg))
        && [Side::Before, Side::After].into_iter().all(|side| {
            let mut spot = course.legs[leg].end(side);
            for _ in 0..course.nodes.len() {
                let ways = course
                    .beside(spot, side)
                    .iter()
                    .filter(|&&way| course.legs[way].end(side) != spot && !search.is_blocked(way));
                let Some(&only) = ways.exactly_one().ok().filter(|_| spot != Course::start()) else { break };
                if !search.configurator.propagator.assume(search.guards.of(only)) {
                    return false;
                }
                spot = course.legs[only].end(side);
            }
            true
        })
}
