//! Growing one product to reach as many goals as it can.
//!
//! The product starts with no feature decided. Each goal in turn is joined, by the nearest legs not yet ruled out, to
//! the spots that the product is already committed to reaching and leaving. If propagation finds no conflict among
//! those guards, they are kept. A goal next to what is committed costs constant time, so a product costs about as much
//! as one pass over the course.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Candidate, Search};
use crate::goals::{Course, GoalId, LegId, Side, Spot};
use crate::logic::{Answer, Clauses, Lit};

pub struct Growth<'s, 'a> {
    search: &'s mut Search<'a>,
    /// By side: the spots with committed legs all the way to the start.
    joined: [FixedBitSet; 2],
    /// By side: the spots that can no longer be joined.
    lost: [FixedBitSet; 2],
    met: FixedBitSet,
    chosen: Vec<Lit>,
    work: usize,
}

impl<'s, 'a> Growth<'s, 'a> {
    pub fn new(search: &'s mut Search<'a>) -> Self {
        search.configurator.propagator.undo_to(0);
        let none = FixedBitSet::with_capacity(search.course.nodes.len());
        let mut start = none.clone();
        start.insert(Course::start().index());
        let met = search.no_goals();
        Self { search, joined: [start.clone(), start], lost: [none.clone(), none], met, chosen: Vec::new(), work: 0 }
    }

    /// Commits to legs that join up with what is committed already. Gives the first that conflicts, and then keeps none.
    pub fn commit(&mut self, walk: &[LegId]) -> Result<(), LegId> {
        self.choose(walk)?;
        let course = self.search.course;
        self.met.extend(course.goals_on(walk));
        for joined in &mut self.joined {
            joined.extend(walk.iter().flat_map(|&leg| [course.legs[leg].from.index(), course.legs[leg].to.index()]));
        }
        Ok(())
    }

    /// Assumes the guards of all the legs, or of none.
    fn choose(&mut self, legs: &[LegId]) -> Result<(), LegId> {
        let Search { configurator, guards, .. } = &mut *self.search;
        let (propagator, chosen) = (&mut configurator.propagator, self.chosen.len());
        let trail = propagator.trail().len();
        for (leg, lit) in legs.iter().flat_map(|&leg| guards.of(leg).iter().map(move |&lit| (leg, lit))) {
            self.work += 1;
            if propagator.is_true(lit) {
            } else if propagator.assume(&[lit]) {
                self.chosen.push(lit);
            } else {
                propagator.undo_to(trail);
                self.chosen.truncate(chosen);
                // Many legs share a literal. If it fails by itself, saying so spares each of them finding that out.
                if propagator.assume(&[lit]) {
                    propagator.undo_to(trail);
                } else {
                    propagator.assume(&[!lit]);
                }
                return Err(leg);
            }
        }
        Ok(())
    }

    /// Tries to add a goal, and says whether it is met now.
    pub fn take(&mut self, goal: GoalId) -> bool {
        /// A goal with many legs is not worth a search from each.
        const MOST_LEGS: usize = 6;
        let course = self.search.course;
        self.work += 1;
        if !self.met.contains(goal.index()) {
            let open = course.legs_of[goal].iter().copied().filter(|&leg| !self.search.is_blocked(leg));
            let loose_ends = |&leg: &LegId| {
                [Side::Before, Side::After]
                    .iter()
                    .filter(|&&side| !self.is_joined(course.legs[leg].end(side), side))
                    .count()
            };
            let open: smallvec::SmallVec<[LegId; MOST_LEGS]> = match course.legs_of[goal].len() {
                1 => open.collect(),
                _ => open.k_smallest_by_key(MOST_LEGS, loose_ends).collect(),
            };
            self.work += course.legs_of[goal].len();
            _ = open.into_iter().any(|leg| self.take_leg(leg));
        }
        self.met.contains(goal.index())
    }

    fn is_joined(&self, spot: Spot, side: Side) -> bool {
        self.joined[side as usize].contains(spot.index())
    }

    fn take_leg(&mut self, leg: LegId) -> bool {
        const MOST_DETOURS: usize = 4;
        let mut shunned = Vec::new();
        while shunned.len() <= MOST_DETOURS {
            let Some(before) = self.way(leg, Side::Before, &shunned) else { break };
            let Some(after) = self.way(leg, Side::After, &shunned) else { break };
            let committed = if before.is_empty() && after.is_empty() {
                self.commit(&[leg])
            } else {
                self.commit(&[vec![leg], before, after].concat())
            };
            match committed {
                Ok(()) => return true,
                Err(conflicting) if conflicting == leg => break,
                Err(conflicting) => shunned.push(conflicting),
            }
        }
        false
    }

    /// The fewest legs that join one end of `leg` to what is committed.
    fn way(&mut self, leg: LegId, side: Side, shunned: &[LegId]) -> Option<Vec<LegId>> {
        let course = self.search.course;
        let origin = course.legs[leg].end(side);
        if self.is_joined(origin, side) {
            return Some(Vec::new());
        }
        let mut came = FxHashMap::default();
        let (mut queue, mut next) = (vec![origin], 0);
        while let Some(&spot) = queue.get(next) {
            next += 1;
            if self.lost[side as usize].contains(spot.index()) {
                continue;
            }
            for &id in course.beside(spot, side) {
                let beyond = course.legs[id].end(side);
                self.work += 3;
                if beyond == origin || self.search.is_blocked(id) || shunned.contains(&id) || came.contains_key(&beyond)
                {
                    continue;
                }
                came.insert(beyond, (id, spot));
                if self.is_joined(beyond, side) {
                    return Some(
                        std::iter::successors(Some(&(id, spot)), |(_, spot)| came.get(spot))
                            .map(|&(id, _)| id)
                            .collect(),
                    );
                }
                queue.push(beyond);
            }
        }
        if shunned.is_empty() {
            self.lost[side as usize].extend(queue.into_iter().map(Spot::index));
        }
        None
    }

    /// The work done so far, for a growth that is only a trial.
    pub fn abandon(self) -> usize {
        self.work + self.search.configurator.take_work()
    }

    /// Takes every other guard that fits, since more legs make shorter tests, and settles the rest. Also gives the work done.
    pub fn finish(mut self) -> (Option<Candidate>, usize) {
        for leg in self.search.course.legs.keys() {
            _ = self.search.is_blocked(leg) || self.choose(&[leg]).is_ok();
        }
        let model = loop {
            match self.search.configurator.solve(&self.chosen) {
                Answer::Sat(model) => break Some(model),
                Answer::Unknown => break None,
                // Propagation missed a conflict. The latest choice in it gives way, and it is not missed again.
                Answer::Unsat(core) => {
                    let Some(latest) = self.chosen.iter().rposition(|lit| core.contains(lit)) else { break None };
                    self.chosen.remove(latest);
                    self.search.configurator.add_clause(&core.iter().map(|&lit| !lit).collect_vec());
                }
            }
        };
        let candidate = model.map(|model| self.search.candidate(&model));
        self.work += 6 * self.search.course.legs.len();
        (candidate, self.abandon())
    }
}
