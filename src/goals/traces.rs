//! The goals of `traces`: every sequence of firings that some product has from the start of a net to a dead marking.
//!
//! A depth-first walk lists them, and has a budget. Past it only the suite's own products are asked, and then only for
//! the traces up to the greatest length at which they still fit.

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Listing, Scope, Shortfall};
use crate::check::Criterion;
use crate::explore::{EdgeId, Graph, NetFacts, NodeId};
use crate::ir::{Model, RuleId};
use crate::logic::{Condition, Conditions, Configurator, FeatureModel};

/// The steps of all traces together, at effort 1, when every one can be listed and when only short ones are.
const MOST_STEPS: usize = 1_000_000;
const MOST_STEPS_OF_A_PART: usize = 50_000;

pub struct Traces<'a> {
    pub model: &'a Model,
    pub graph: &'a Graph,
    pub scope: &'a Scope,
    pub features: &'a FeatureModel,
    /// The suite's products.
    pub within: Condition,
    pub effort: u32,
}

impl Traces<'_> {
    pub fn list(&self, conditions: &mut Conditions) -> Listing {
        let Some(facts) = self.graph.net.as_deref() else { return listing(Vec::new(), None) };
        let configurator = Configurator::new(self.features, conditions, Condition::TRUE);
        let left = distances_to_dead(self.graph, facts);
        let mut walk = Walk { traces: self, facts, left, conditions, configurator, possible: FxHashMap::default() };
        let beyond = Shortfall::of_graph(self.model, self.graph);
        if let Some(all) = self.graph.is_whole.then(|| walk.run(Condition::TRUE, u32::MAX, MOST_STEPS)).flatten() {
            return listing(all, None);
        }
        let longest = self.scope.limits.steps.unwrap_or(u32::MAX);
        if let Some(allowed) = walk.run(self.within, longest, MOST_STEPS) {
            return listing(allowed, beyond.or(Some(Shortfall::BeyondSettings)));
        }
        let (fits, short) =
            super::paths::longest_that_fits(longest, |length| walk.run(self.within, length, MOST_STEPS_OF_A_PART));
        let goal = format!("every trace of more than {fits} steps");
        let reason =
            "they are too many to list; `max_visits` or `max_steps` asks for fewer, and a higher `effort` lists more";
        let too_many = Shortfall::Other { goal, reason: reason.into() };
        listing(
            short.unwrap_or_default(),
            beyond.filter(|beyond| *beyond != Shortfall::BeyondSettings).or(Some(too_many)),
        )
    }
}

fn listing(paths: Vec<Vec<EdgeId>>, shortfall: Option<Shortfall>) -> Listing {
    Listing { criterion: Criterion::Traces, paths, shortfall }
}

fn distances_to_dead(graph: &Graph, facts: &NetFacts) -> SecondaryMap<NodeId, Option<u32>> {
    let entering = graph.edges.values().map(|edge| (edge.to, edge.from)).into_group_map();
    let dead = facts.dead_if.iter().filter(|&(_, &dead)| dead != Condition::FALSE);
    let (mut queue, mut left) =
        (dead.map(|(node, _)| (node, 0)).collect::<VecDeque<_>>(), SecondaryMap::<_, Option<_>>::new());
    while let Some((node, steps)) = queue.pop_front() {
        if left[node].is_none() {
            left[node] = Some(steps);
            queue.extend(entering.get(&node).into_iter().flatten().map(|&before| (before, steps + 1)));
        }
    }
    left
}

struct Walk<'a> {
    traces: &'a Traces<'a>,
    facts: &'a NetFacts,
    left: SecondaryMap<NodeId, Option<u32>>,
    conditions: &'a mut Conditions,
    configurator: Configurator,
    possible: FxHashMap<Condition, bool>,
}

impl Walk<'_> {
    /// Both conditions, unless no product satisfies them. A question to the solver comes out of `tries`.
    fn both(&mut self, first: Condition, second: Condition, tries: &mut usize) -> Option<Condition> {
        let both = self.conditions.and([first, second]);
        let is_possible = *self.possible.entry(both).or_insert_with(|| {
            let answer = self.configurator.find(self.conditions, both);
            *tries = tries.saturating_sub(20 + self.configurator.take_work() / 16);
            !answer.is_unsat()
        });
        is_possible.then_some(both)
    }

    /// Every trace of some products up to a length, or `None` if they do not fit.
    fn run(&mut self, within: Condition, longest: u32, room: usize) -> Option<Vec<Vec<EdgeId>>> {
        /// Edges that may be tried for each step that may be kept.
        const TRIES_PER_STEP: usize = 10;
        let (graph, most_visits) = (self.traces.graph, self.traces.scope.limits.visits.unwrap_or(u32::MAX));
        let mut room = room * self.traces.effort as usize;
        let (mut tries, mut found, mut path) = (TRIES_PER_STEP * room, Vec::new(), Vec::<EdgeId>::new());
        let (mut taken, start) = (SecondaryMap::<RuleId, u32>::new(), self.conditions.and([within, graph.condition]));
        found.extend(self.both(start, self.facts.dead_if[Graph::initial()], &mut tries).map(|_| Vec::new()));
        let mut choices = vec![(start, graph.leaving[Graph::initial()].iter())];
        while let Some((needs, edges)) = choices.last_mut() {
            tries = tries.checked_sub(1).filter(|_| path.len() <= room)?;
            let (needs, Some(&id)) = (*needs, edges.next()) else {
                choices.pop();
                path.pop().iter().flat_map(|&left| &graph.edges[left].rules).for_each(|&rule| taken[rule] -= 1);
                continue;
            };
            let edge = &graph.edges[id];
            let can_end = self.left[edge.to].is_some_and(|left| path.len() + (left as usize) < longest as usize);
            let Some(&rule) = edge.rules.first().filter(|&&rule| can_end && taken[rule] < most_visits) else {
                continue;
            };
            let Some(needs) = self.both(needs, edge.condition, &mut tries) else { continue };
            path.push(id);
            taken[rule] += 1;
            if self.both(needs, self.facts.dead_if[edge.to], &mut tries).is_some() {
                room = room.checked_sub(path.len())?;
                found.push(path.clone());
            }
            choices.push((needs, graph.leaving[edge.to].iter()));
        }
        // Edges that differ only in what they reconfigure are one firing.
        let rules = |path: &Vec<EdgeId>| path.iter().map(|&edge| graph.edges[edge].rules[0]).collect_vec();
        Some(found.into_iter().unique_by(rules).collect())
    }
}
