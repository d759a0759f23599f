//! Settling every goal. One that no product so far reaches goes to the oracle, and each witness is grown into a product
//! that settles as many others as it can, so most goals never need a solver.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::{Candidate, Growth, Proof, Search, Verdict};
use crate::explore::Graph;
use crate::goals::{Course, GoalId};
use crate::logic::Budget;

/// The goals, grouped by the parts into which the course falls without its initial node.
///
/// Guards in one part tend to belong together, and share their ways in and out. A product that finishes a part before
/// it picks at the others leaves less behind.
pub struct Regions {
    /// Every goal: the largest region first, and within one, outwards from the start.
    pub goals: Vec<GoalId>,
    region: Vec<usize>,
}

impl Regions {
    pub fn new(course: &Course) -> Self {
        let is_inner = |spot| course.nodes[spot] != Graph::initial();
        let mut parts = UnionFind::<usize>::new(course.nodes.len());
        for leg in course.legs.values().filter(|leg| is_inner(leg.from) && is_inner(leg.to)) {
            parts.union(leg.from.index(), leg.to.index());
        }
        let first_leg = |goal: GoalId| course.legs_of[goal].first().copied();
        let inner_end = |goal| {
            first_leg(goal)
                .and_then(|leg| [course.legs[leg].from, course.legs[leg].to].into_iter().find(|&spot| is_inner(spot)))
        };
        let region = course
            .legs_of
            .keys()
            .map(|goal| inner_end(goal).map_or(0, |spot| parts.find_mut(spot.index())))
            .collect_vec();
        let mut sizes = vec![0; course.nodes.len()];
        region.iter().filter(|&&region| region != 0).for_each(|&region| sizes[region] += 1);
        let rank =
            |&goal: &GoalId| (std::cmp::Reverse(sizes[region[goal.index()]]), region[goal.index()], first_leg(goal));
        Self { goals: course.legs_of.keys().sorted_by_cached_key(rank).collect(), region }
    }

    pub fn together(&self, a: GoalId, b: GoalId) -> bool {
        self.region[a.index()] == self.region[b.index()]
    }
}

pub struct Survey {
    /// Products that together reach all of `reached`.
    pub candidates: Vec<Candidate>,
    pub reached: FixedBitSet,
    /// The goals that no product reaches. One without a proof is on no leg. The goals in neither set are undecided.
    pub refuted: FxHashMap<GoalId, Option<Proof>>,
}

impl Survey {
    /// Settles the `wanted` goals, as far as the budget goes.
    pub fn new(search: &mut Search, regions: &Regions, wanted: impl Fn(GoalId) -> bool, budget: &mut Budget) -> Self {
        let mut survey = Self { candidates: Vec::new(), reached: search.no_goals(), refuted: FxHashMap::default() };
        for &goal in regions.goals.iter().filter(|&&goal| wanted(goal)) {
            if survey.reached.contains(goal.index()) {
                continue;
            }
            match search.decide(goal, budget) {
                Verdict::Unknown => {}
                Verdict::Refuted(proof) => _ = survey.refuted.insert(goal, proof),
                Verdict::Witness(model, walk) => {
                    let mut growth = Growth::new(search);
                    _ = growth.commit(&walk);
                    for (is_near, is_open) in [(true, true), (true, false), (false, true), (false, false)] {
                        let open = |other: GoalId| !survey.reached.contains(other.index()) && wanted(other);
                        let now = regions
                            .goals
                            .iter()
                            .filter(|&&other| regions.together(goal, other) == is_near && open(other) == is_open);
                        now.for_each(|&other| _ = growth.take(other));
                    }
                    let (grown, work) = growth.finish();
                    budget.spend(work);
                    let grown = grown.filter(|grown| grown.goals.contains(goal.index()));
                    let candidate = grown.unwrap_or_else(|| search.candidate(&model));
                    survey.reached.union_with(&candidate.goals);
                    survey.candidates.push(candidate);
                }
            }
        }
        survey
    }
}
