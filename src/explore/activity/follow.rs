//! Follows what a tester says, in any order that the activity allows. Judging written tests and simulating both do.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::algebra::Datum;
use super::game::{Game, Rules};
use super::position::{Event, Halt, Position, Spot, Token};
use super::reasons::denial;
use super::seek::{Aim, conditions_in};
use crate::check::{Aspects, Pattern, WrittenStep};
use crate::explore::InProduct;
use crate::ir::activity::Activity;
use crate::ir::{Model, PlaceId, RuleId};
use crate::logic::data::Value;

/// A step as a tester gives it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Line {
    /// Of a node, a guard or an input.
    pub name: Option<SmolStr>,
    pub refused: bool,
    /// Outputs, objects on pins, and the guard by which the node is left.
    pub results: Option<Vec<SmolStr>>,
    /// The arguments, and then those of each result.
    pub values: Vec<Pattern>,
    pub via: Option<SmolStr>,
    pub aspects: Aspects,
}

impl Line {
    pub fn of(step: &WrittenStep) -> Self {
        let WrittenStep { input: name, refused, outputs: results, values, via, aspects, .. } = step.clone();
        Self { name, refused, results, values, via, aspects: aspects.map(|it| *it).unwrap_or_default() }
    }
}

/// One way in which the steps so far may have gone.
#[derive(Clone, Debug)]
pub struct Trail {
    pub position: Position,
    pub events: Vec<Event>,
}

impl Trail {
    /// Keeps only the events that later steps look at: what it needs of the product, and its latest move.
    pub(super) fn forget(&mut self) {
        let latest = self.events.iter().rposition(|event| matches!(event, Event::Leaving(_))).unwrap_or(0);
        self.events.extract_if(..latest, |event| event.condition().is_none()).for_each(drop);
    }
}

/// A guard that a step names: the flows that have it, and whether it holds.
#[derive(Clone)]
pub struct Guard(pub Vec<RuleId>, pub bool);

/// What the names in tests stand for.
#[derive(Default)]
pub struct Names<'a> {
    pub nodes: FxHashMap<&'a str, Vec<PlaceId>>,
    pub guards: FxHashMap<SmolStr, Guard>,
    pub flows: FxHashMap<&'a str, RuleId>,
}

impl<'a> Names<'a> {
    pub fn new(model: &'a Model, activity: &'a Activity) -> Self {
        let mut names = Self::default();
        for (id, node) in activity.nodes.iter() {
            let is_nested = model.places[id].name != node.name;
            // In a call, `final` is that of the other activity, and has its full name.
            let short = Some(&node.name).filter(|_| is_nested && !matches!(&*node.name, "final" | "end"));
            short
                .into_iter()
                .chain([&model.places[id].name])
                .for_each(|it| names.nodes.entry(it).or_default().push(id));
        }
        for (id, flow) in activity.flows.iter() {
            names.flows.insert(&model.rules[id].name, id);
            let formal = flow.guard.iter().map(|(_, text)| text.clone()).chain(flow.is_else.then(|| "else".into()));
            for text in flow.label.iter().cloned().chain(formal).chain(flow.text()).unique() {
                names.guards.entry(text).or_insert(Guard(Vec::new(), true)).0.push(id);
            }
        }
        for (id, label) in activity.flows.iter().filter_map(|(id, flow)| Some((id, flow.label.as_ref()?))) {
            let Guard(flows, holds) = names.guards.entry(denial(label)).or_insert(Guard(Vec::new(), false));
            flows.extend((!*holds).then_some(id));
        }
        names
    }
}

pub struct Follower<'a> {
    pub(super) model: &'a Model,
    pub(super) game: Game<'a>,
    product: Option<InProduct<'a>>,
    /// What has stopped trails since this was last emptied.
    pub halts: Vec<Halt>,
}

impl<'a> Follower<'a> {
    /// So many trails are followed at once.
    const MOST_TRAILS: usize = 4096;

    pub fn new(model: &'a Model, activity: &'a Activity, product: Option<InProduct<'a>>) -> Self {
        Self { model, game: Game::new(activity), product, halts: Vec::new() }
    }

    /// Gives an input its value, before the first step. Says whether there is such an input, and it can have that.
    pub fn set_input(&self, position: &mut Position, name: &str, value: &Value) -> bool {
        let variables = &self.model.variables;
        let input = self
            .game
            .activity
            .inputs
            .iter()
            .find(|&&it| variables[it].name == name && variables[it].of.contains(value));
        let input = input.filter(|_| position.spots().eq([Spot::Outset]));
        input.map(|input| position.store.values[input.index()] = Datum::Known(value.clone())).is_some()
    }

    pub(super) fn seek(&mut self, trails: &[Trail], aim: Aim) -> Vec<Trail> {
        let mut found = Vec::new();
        for trail in trails {
            let assumed = &conditions_in(&trail.events, &[]);
            let rules = Rules { product: self.product, assumed, ..Rules::default() };
            for outcome in self.game.seek(&trail.position, aim, rules) {
                self.halts.extend(outcome.halt);
                if outcome.halt.is_none() {
                    found.push(Trail {
                        position: outcome.position,
                        events: [&trail.events[..], &outcome.events].concat(),
                    });
                }
            }
        }
        self.distinct(found)
    }

    /// Without those that no product can follow for a plain reason, or that can do only what an earlier one can.
    fn distinct(&mut self, mut trails: Vec<Trail>) -> Vec<Trail> {
        let mut seen = FxHashSet::default();
        trails.retain(|trail| {
            let conditions = conditions_in(&trail.events, &[]);
            conditions.iter().tuple_windows().all(|(&a, &b)| a != !b)
                && seen.insert((trail.position.clone(), conditions))
        });
        self.game.is_partial |= trails.len() > Self::MOST_TRAILS;
        trails.truncate(Self::MOST_TRAILS);
        trails
    }

    pub(super) fn pass(&mut self, trails: &[Trail], Guard(flows, holds): &Guard) -> Vec<Trail> {
        // One move can settle several guards: a fork's, or all those that an `else` denies.
        let is_settled = |event: &Event| match *event {
            Event::Took(flow) => *holds && flows.contains(&flow) && !self.game.activity.flows[flow].is_alternative,
            Event::Declined(flow) => !*holds && flows.contains(&flow),
            _ => false,
        };
        let has_settled = |trail: &&Trail| {
            trail.events.iter().rev().take_while(|event| !matches!(event, Event::Leaving(_))).any(is_settled)
        };
        let already = trails.iter().filter(has_settled).cloned().collect_vec();
        [already, self.seek(trails, if *holds { Aim::Take(flows) } else { Aim::Decline(flows) })].concat()
    }

    /// Enters a node by one of some flows, and passes guards in their order. The first few may come before the node.
    pub fn enter(
        &mut self,
        trails: &[Trail],
        flows: &[RuleId],
        values: &[Option<Value>],
        guards: &[Guard],
    ) -> Vec<Trail> {
        let (mut before, mut found) = (trails.to_vec(), Vec::new());
        for early in 0..=guards.len() {
            let entered = self.seek(&before, Aim::Enter(flows, values));
            found.extend(guards[early..].iter().fold(entered, |trails, guard| self.pass(&trails, guard)));
            before = guards.get(early).map_or(Vec::new(), |guard| self.pass(&before, guard));
        }
        self.distinct(found)
    }

    /// Goes on as if a token had been on a flow, so that one misplaced step does not spoil those after it.
    pub(super) fn force(trails: &mut Vec<Trail>, flow: RuleId) {
        trails.truncate(16);
        trails.iter_mut().for_each(|trail| trail.position.tokens.insert(0, Token::at(Spot::On(flow))));
    }

    /// The trails that need no more actions, carried on to the end.
    pub fn finish(&mut self, trails: &[Trail]) -> Vec<Trail> {
        let activity = self.game.activity;
        let is_at_action = |spot: &Spot| matches!(spot, &Spot::On(flow) if activity.target(flow).action.is_some());
        // The fewest tokens are left, and those have come as far as they can.
        let moving = |trail: &Trail| {
            let free = || trail.position.spots().filter(|spot| spot.is_free());
            (free().count(), free().filter(|spot| !is_at_action(spot)).count())
        };
        self.seek(trails, Aim::End).into_iter().min_set_by_key(moving)
    }

    /// The actions that can come next, in the order in which they are written.
    pub fn next_actions(&mut self, trails: &[Trail]) -> Vec<PlaceId> {
        let activity = self.game.activity;
        let spots = trails.iter().flat_map(|trail| trail.position.spots());
        let onward = |spot: Spot| {
            if let Spot::On(flow) = spot { vec![flow] } else { activity.onward(spot.node(activity)).collect() }
        };
        let (mut open, mut near) = (spots.flat_map(onward).collect_vec(), FxHashSet::default());
        while let Some(flow) = open.pop() {
            let (id, is_passed) =
                (activity.flows[flow].to, activity.flows[flow].enters_if != crate::logic::Condition::TRUE);
            if near.insert(id) && (activity.nodes[id].action.is_none() || is_passed) {
                open.extend(activity.onward(id));
            }
        }
        let actions = near.into_iter().sorted().filter(|&node| activity.nodes[node].action.is_some());
        actions.filter(|&node| !self.seek(trails, Aim::Enter(&activity.nodes[node].entries, &[])).is_empty()).collect()
    }
}
