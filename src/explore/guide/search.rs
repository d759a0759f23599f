//! One search of a walk. It prefers states that are *novel*: those with a place or a value that no earlier state had (Lipovetzky
//! and Geffner's best-first width search). So it follows a counter as far as it goes, and visits the sum of the parts' states
//! instead of their product.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::nearness::Nearness;
use super::{Guide, NEAR, Visit};
use crate::explore::{InProduct, State, Step, Stimulus};
use crate::logic::data::Value;

/// What a search is after.
pub struct Quest<'q> {
    /// Whether a step from a state is the one.
    pub is_sought: &'q dyn Fn(&State, &Step) -> bool,
    /// How many of the things that such a step needs a state lacks.
    pub lacks: &'q dyn Fn(&State, InProduct) -> usize,
    /// Among the states that lack as many, the nearest come first.
    pub nearness: Option<Nearness>,
}

impl<'q> Quest<'q> {
    pub fn blind(is_sought: &'q dyn Fn(&State, &Step) -> bool) -> Self {
        Self { is_sought, lacks: &|_, _| 0, nearness: None }
    }
}

impl Guide<'_, '_> {
    pub fn successors(&mut self, state: &State) -> Vec<(Stimulus, Step)> {
        let stimuli = self.space.arguments.stimuli(state, self.space.conditions);
        stimuli
            .into_iter()
            .flat_map(|stimulus| {
                self.space
                    .steps(state, &stimulus, Some(self.product))
                    .into_iter()
                    .map(move |step| (stimulus.clone(), step))
            })
            .collect()
    }

    pub fn visit(&mut self, from: usize, stimulus: Stimulus, step: Step) -> usize {
        self.visits.push(Visit { state: step.to, came: Some((from, stimulus, step.firings)) });
        self.visits.len() - 1
    }

    /// The first visit by a step that is sought: novel states first, then those that lack least.
    pub fn search(&mut self, origins: &[usize], room: &mut usize, quest: &Quest) -> Option<usize> {
        self.visits.truncate(self.kept);
        let (mut seen, mut atoms, mut queue) = (FxHashSet::default(), FxHashSet::default(), BinaryHeap::new());
        let (mut fresh, mut stale_room, mut latest) = (origins.to_vec(), NEAR, FxHashMap::default());
        loop {
            for index in fresh.drain(..) {
                let state = &self.visits[index].state;
                let far = (quest.lacks)(state, InProduct { product: self.product, conditions: self.space.conditions });
                // What a state has in common with the latest that lacks as much is known, and most of it is.
                let known = latest.get(&far).map(|&other: &usize| &self.visits[other].state);
                let news = changed_slots(state, known)
                    .filter(|(slot, value)| atoms.insert((far, *slot, value.clone())))
                    .count();
                latest.insert(far, index);
                let distance = quest.nearness.as_ref().map_or(0, |nearness| nearness.of(&state.tokens));
                queue.push(Reverse((news == 0, far, distance, index)));
            }
            let Reverse((is_stale, _, _, index)) = queue.pop()?;
            let questions = self.space.arguments.questions;
            let successors = self.successors(&self.visits[index].state.clone());
            let work = 1 + successors.len() + 20 * (self.space.arguments.questions - questions);
            *room = room.checked_sub(work).filter(|_| !self.space.exploration.observer.interrupted())?;
            stale_room = stale_room.checked_sub(if is_stale { work } else { 0 })?;
            for (stimulus, step) in successors {
                if (quest.is_sought)(&self.visits[index].state, &step) {
                    return Some(self.visit(index, stimulus, step));
                }
                fresh.extend(seen.insert(step.to.clone()).then(|| self.visit(index, stimulus, step)));
            }
        }
    }

    /// Keeps the way to a visit of the current search, and gives the visit's new index.
    pub fn keep(&mut self, found: usize) -> usize {
        let way = std::iter::successors(Some(found), |&index| self.visits[index].came.as_ref().map(|came| came.0))
            .take_while(|&index| index >= self.kept);
        let way = way.map(|index| self.visits[index].clone()).collect_vec();
        self.visits.truncate(self.kept);
        let mut last = way.last().and_then(|first| first.came.as_ref()).map_or(found, |came| came.0);
        for (state, (_, stimulus, firings)) in
            way.into_iter().rev().filter_map(|visit| Some((visit.state, visit.came?)))
        {
            self.space.keep(&self.visits[last].state, &stimulus, &state);
            self.open.retain(|&rule| firings.iter().all(|firing| firing.rule != rule));
            self.visits.push(Visit { state, came: Some((last, stimulus, firings)) });
            last = self.visits.len() - 1;
        }
        self.kept = self.visits.len();
        last
    }
}

/// The places, variables and timers of a state, numbered in that order, but for those that another state has too.
fn changed_slots<'s>(state: &'s State, other: Option<&'s State>) -> impl Iterator<Item = (usize, Option<Value>)> {
    fn changed<'t, T: PartialEq>(
        own: &'t [T],
        other: Option<&'t [T]>,
        first: usize,
    ) -> impl Iterator<Item = (usize, &'t T)> {
        let differing = own.iter().enumerate().filter(move |&(at, it)| other.is_none_or(|other| other[at] != *it));
        differing.map(move |(at, it)| (first + at, it))
    }
    let (parts, variables) = (state.tokens.len(), state.values.len());
    let places = changed(&state.tokens, other.map(|it| &it.tokens[..]), 0);
    let values = changed(&state.values, other.map(|it| &it.values[..]), parts);
    let timers = changed(&state.timers, other.map(|it| &it.timers[..]), parts + variables);
    places
        .map(|(slot, place)| (slot, Some(Value::Int(place.index() as i128))))
        .chain(values.map(|(slot, value)| (slot, value.clone())))
        .chain(timers.map(|(slot, timer)| (slot, timer.map(|window| Value::Int(window.max.into())))))
}
