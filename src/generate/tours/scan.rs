//! Tests within `max_steps` and `max_visits`, by path scanning: go to the nearest open goal from which the test can
//! still end in time, until there is none.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::generate::reach::{Route, Router, Visits};
use crate::goals::{Course, GoalId, LegId, Move, Side, Spot};

pub struct Scanner<'a> {
    pub router: &'a Router<'a>,
    pub rng: &'a mut fastrand::Rng,
    pub work: usize,
}

impl Scanner<'_> {
    /// Tests for the `open` goals, which are struck off as they are met.
    pub fn cover(&mut self, open: &mut FixedBitSet) -> Vec<Vec<LegId>> {
        let course = self.router.course;
        // The goals that leave the least room are the ones to build tests around.
        let mut legs: Vec<LegId> = open
            .ones()
            .flat_map(|goal| &course.legs_of[GoalId::new(goal)])
            .copied()
            .filter(|&leg| self.router.is_near(leg))
            .collect();
        self.rng.shuffle(&mut legs);
        let length = |leg: LegId| {
            self.router
                .from_start
                .get(course.legs[leg].from)
                .zip(self.router.to_end.get(course.legs[leg].to))
                .map(|(a, b)| a + b)
        };
        let mut nearest: FxHashMap<GoalId, Option<u32>> = FxHashMap::default();
        for (leg, &goal) in legs.iter().flat_map(|&leg| course.goals_of[leg].iter().map(move |goal| (leg, goal))) {
            nearest.entry(goal).and_modify(|least| *least = length(leg).min(*least)).or_insert(length(leg));
        }
        legs.sort_by_cached_key(|&leg| {
            (std::cmp::Reverse(course.goals_of[leg].iter().map(|goal| nearest[goal]).max()), length(leg))
        });
        let mut tests = Vec::new();
        for leg in legs {
            if course.goals_on(&[leg]).any(|goal| open.contains(goal))
                && let Route::Found(shortest) = self.router.through(leg)
            {
                tests.push(self.extend(shortest, leg, open));
            }
        }
        tests
    }

    /// Follows a test as far as `leg`, and scans on from there.
    fn extend(&mut self, shortest: Vec<LegId>, leg: LegId, open: &mut FixedBitSet) -> Vec<LegId> {
        let course = self.router.course;
        let mut walk = if matches!(course.legs[leg].kind, Move::Kept(_) | Move::End) {
            shortest.clone()
        } else {
            self.approach(&shortest, leg, open)
        };
        let mut visits = Visits::new(course, self.router.graph, self.router.limits);
        walk.iter().for_each(|&leg| _ = visits.take(leg));
        let mut struck: Vec<usize> = Vec::new();
        let (mut steps, mut done, approach) = (0, 0, walk.len());
        while let Some(&last) = walk.last() {
            steps += course.steps(&walk[done..]) as u32;
            struck.extend(course.goals_on(&walk[done..]).filter(|&goal| {
                open.contains(goal) && {
                    open.remove(goal);
                    true
                }
            }));
            done = walk.len();
            let is_open = |leg: LegId| course.goals_on(&[leg]).any(|goal| open.contains(goal));
            let Some(way) = self.nearest(course.legs[last].to, steps, &visits, is_open) else { break };
            way.iter().for_each(|&leg| _ = visits.take(leg));
            walk.extend(way);
        }
        let walk = self.close(walk, approach, &mut visits).filter(|walk| self.router.allows(walk)).unwrap_or(shortest);
        open.extend(struck);
        course.goals_on(&walk).for_each(|goal| open.remove(goal));
        walk
    }

    /// A shortest way to `leg`, and the leg, with as many open goals on it as come by looking one leg back.
    fn approach(&mut self, shortest: &[LegId], leg: LegId, open: &FixedBitSet) -> Vec<LegId> {
        let Router { course, from_start, .. } = self.router;
        if self.router.limits.visits.is_some() {
            return shortest.split_inclusive(|&taken| taken == leg).next().unwrap_or(shortest).to_vec();
        }
        let back = |&after: &LegId| {
            let spot = Some(course.legs[after].from).filter(|&spot| spot != Course::start())?;
            let is_shortest = |leg: &&LegId| {
                from_start.get(course.legs[**leg].from).map(|steps| steps + course.legs[**leg].steps)
                    == from_start.get(spot)
            };
            let ways = course
                .beside(spot, Side::Before)
                .iter()
                .filter(|leg| self.router.open.contains(leg.index()))
                .filter(is_shortest);
            ways.copied().max_by_key(|&leg| course.goals_on(&[leg]).any(|goal| open.contains(goal)))
        };
        let mut walk: Vec<LegId> = std::iter::successors(Some(leg), back).collect();
        walk.reverse();
        walk
    }

    /// Takes a walk on to an end. Under `max_visits` it may have to give back some of the legs after the first `least`.
    fn close(&mut self, mut walk: Vec<LegId>, least: usize, visits: &mut Visits) -> Option<Vec<LegId>> {
        let course = self.router.course;
        for given_back in (0..).map(|round| 1 << round) {
            let spot = course.legs[*walk.last()?].to;
            let ends = |leg: LegId| course.legs[leg].kind == Move::End;
            let way = if spot == Course::start() {
                Some(Vec::new())
            } else {
                self.nearest(spot, course.steps(&walk) as u32, visits, ends)
            };
            if way.is_some() || walk.len() == least {
                return Some([walk, way?].concat());
            }
            walk.drain(walk.len().saturating_sub(given_back).max(least)..).for_each(|leg| visits.untake(leg));
        }
        None
    }

    /// The shortest way from a spot through a leg that `is_sought`, after which the test can still end in time.
    fn nearest(
        &mut self,
        from: Spot,
        steps: u32,
        visits: &Visits,
        is_sought: impl Fn(LegId) -> bool,
    ) -> Option<Vec<LegId>> {
        let Router { course, to_end, open, .. } = self.router;
        let mut came: FxHashMap<Spot, LegId> = FxHashMap::default();
        let mut queue = VecDeque::from([(from, steps)]);
        while let Some((spot, steps)) = queue.pop_front().filter(|_| from != Course::start()) {
            let legs = course.beside(spot, Side::After);
            let (early, late) = legs.split_at(self.rng.u32(..=legs.len() as u32) as usize);
            for &id in late.iter().chain(early) {
                let leg = &course.legs[id];
                self.work += 2;
                if !open.contains(id.index())
                    || !to_end.get(leg.to).is_some_and(|rest| self.router.fits(steps + leg.steps + rest))
                    || !visits.allows(id)
                {
                    continue;
                }
                if is_sought(id) {
                    let mut way: Vec<LegId> =
                        std::iter::successors(Some(id), |&leg| came.get(&course.legs[leg].from).copied()).collect();
                    way.reverse();
                    return Some(way);
                }
                if leg.to != from && leg.to != Course::start() && !came.contains_key(&leg.to) {
                    came.insert(leg.to, id);
                    if leg.steps == 0 {
                        queue.push_front((leg.to, steps))
                    } else {
                        queue.push_back((leg.to, steps + leg.steps))
                    }
                }
            }
        }
        None
    }
}
