//! A shorter test that still fails.
//!
//! First it tries the shortest way to the last few steps, then it cuts out loops, then ever smaller pieces (as in Zeller
//! and Hildebrandt's delta debugging). Each candidate is walked on the model, which drops it or gives it its outputs, so
//! only a valid test reaches the system.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::behaviour::{Behaviour, Cue, State};
use super::results::Problem;
use crate::suite::Step;

const MOST_RUNS: usize = 200;
const MOST_STATES: usize = 20_000;

type Steps = Vec<Arc<Step>>;

pub struct Shrinker<'a, F> {
    behaviour: &'a Behaviour<'a>,
    /// Runs a candidate, and gives its problem if it fails.
    fails: F,
    until: Instant,
    is_interrupted: &'a dyn Fn() -> bool,
    tried: FxHashSet<Steps>,
    best: Problem,
}

impl<'a, F: FnMut(&[Arc<Step>]) -> Option<Problem>> Shrinker<'a, F> {
    pub fn new(
        behaviour: &'a Behaviour<'a>,
        failure: &Problem,
        until: Instant,
        is_interrupted: &'a dyn Fn() -> bool,
        fails: F,
    ) -> Self {
        Self { behaviour, fails, until, is_interrupted, tried: FxHashSet::default(), best: failure.clone() }
    }

    pub fn shrink(mut self) -> Option<Problem> {
        let length = self.best.steps.len();
        for kept in 1..4 {
            let ending = self.best.steps[self.best.steps.len().saturating_sub(kept)..].to_vec();
            if self.shortest_way_to(&ending).is_some_and(|way| self.attempt(&[way, ending].concat())) {
                break;
            }
        }
        self.cut_loops();
        self.cut_pieces();
        Some(self.best).filter(|best| best.steps.len() < length)
    }

    fn may_go_on(&self) -> bool {
        self.tried.len() < MOST_RUNS && Instant::now() < self.until && !(self.is_interrupted)()
    }

    fn cut_loops(&mut self) {
        let mut start = 0;
        while start < self.best.steps.len() && self.may_go_on() {
            let steps = &self.best.steps;
            let returns = (start + 1..steps.len()).filter(|&end| steps[end].from == steps[start].from).collect_vec();
            if !returns.last().into_iter().chain(returns.first()).any(|&end| self.cut(start..end)) {
                start += 1;
            }
        }
    }

    fn cut_pieces(&mut self) {
        let mut size = self.best.steps.len() / 2;
        while size > 0 {
            let mut start = 0;
            while start + size < self.best.steps.len() && self.may_go_on() {
                start += if self.cut(start..start + size) { 0 } else { size };
            }
            size /= 2;
        }
    }

    fn cut(&mut self, piece: Range<usize>) -> bool {
        self.attempt(&[&self.best.steps[..piece.start], &self.best.steps[piece.end..]].concat())
    }

    fn attempt(&mut self, outline: &[Arc<Step>]) -> bool {
        let candidate =
            self.walk(self.behaviour.initial(), outline).filter(|steps| steps.len() < self.best.steps.len());
        let fresh = candidate.filter(|steps| self.may_go_on() && self.tried.insert(steps.clone()));
        fresh.and_then(|steps| (self.fails)(&steps)).map(|problem| self.best = problem).is_some()
    }

    /// The steps that the model takes on the outline's inputs, by the same transitions where it can.
    fn walk(&self, mut state: State, outline: &[Arc<Step>]) -> Option<Steps> {
        let take = |step: &Arc<Step>| {
            let way = self.behaviour.retake(&state, step).into_iter().find_or_first(|way| way.step.via == step.via)?;
            state = way.to;
            Some(way.step)
        };
        outline.iter().map(take).collect()
    }

    /// The fewest steps after which `ending` takes the transitions that it took before.
    fn shortest_way_to(&self, ending: &[Arc<Step>]) -> Option<Steps> {
        let known = self.best.steps.iter().map(|step| Cue::of(step)).unique().collect_vec();
        let mut ways: Vec<(Option<usize>, Arc<Step>)> = Vec::new();
        let mut seen = FxHashSet::from_iter([self.behaviour.initial()]);
        let mut pending = VecDeque::from([(self.behaviour.initial(), None)]);
        while let Some((state, way)) = pending.pop_front().filter(|_| seen.len() < MOST_STATES && self.may_go_on()) {
            let is_same = |(new, old): (&Arc<Step>, &Arc<Step>)| match old.refused {
                true => new.from == old.from,
                false => new.via == old.via,
            };
            if self.walk(state.clone(), ending).is_some_and(|steps| steps.iter().zip(ending).all(is_same)) {
                let backwards = std::iter::successors(way, |&way: &usize| ways[way].0).collect_vec();
                return Some(backwards.into_iter().rev().map(|way| Arc::clone(&ways[way].1)).collect());
            }
            let plain = self
                .behaviour
                .inputs(&state)
                .into_iter()
                .map(|input| Cue::Input(self.behaviour.subject.model.actions[input].clone(), Vec::new()));
            let cues = known.iter().cloned().chain(plain).chain([Cue::Internal]);
            for next in cues.flat_map(|cue| self.behaviour.moves(&state, &cue)) {
                if seen.insert(next.to.clone()) {
                    pending.push_back((next.to, Some(ways.len())));
                    ways.push((way, next.step));
                }
            }
        }
        None
    }
}
