//! The course: a model's graph multiplied by the monitors of a suite's goals and settings.
//!
//! On it every criterion is the same problem. A test is a closed walk through one spot, the start, and a goal is a set
//! of legs, any of which covers it. For `transitions` the course is the graph itself, for `pairs` its line graph, and
//! for `paths` a tree. A goal that several edges into one node would meet gets one leg of its own behind them, which
//! lets a flow reason about it exactly.

use cranelift_entity::{EntityRef, PrimaryMap};
use itertools::{Either, Itertools};
use rustc_hash::FxHashMap;

use super::counters::Tally;
use super::lapses::Lapse;
use super::monitor::Memory;
use super::{GoalId, Goals, Scope};
use crate::explore::{EdgeId, Graph, Lists, NodeId};
use crate::ir::ids;
use crate::logic::Condition;

ids! {
    Spot,
    LegId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Begin,
    Step(EdgeId),
    /// No step of the test; it only carries goals.
    Pass,
    End,
    /// A whole path of an earlier test, by its index, from the start to the start.
    Kept(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub from: Spot,
    pub to: Spot,
    pub condition: Condition,
    pub kind: Move,
    /// How many steps of a test it is.
    pub steps: u32,
}

/// A direction from some point of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

impl Leg {
    /// The leg's end on that side.
    pub fn end(&self, side: Side) -> Spot {
        if side == Side::Before { self.from } else { self.to }
    }
}

#[derive(Debug)]
pub struct Course {
    pub legs: PrimaryMap<LegId, Leg>,
    /// The node of the graph that each spot is in.
    pub nodes: PrimaryMap<Spot, NodeId>,
    pub goals_of: Lists<LegId, GoalId>,
    /// After the criteria's goals comes one for each kept test.
    pub legs_of: Lists<GoalId, LegId>,
    entering: Lists<Spot, LegId>,
    leaving: Lists<Spot, LegId>,
}

impl Course {
    pub fn start() -> Spot {
        Spot::new(0)
    }

    /// `kept` are the paths of the tests that a suite must keep, in order, each with its condition and its test's index.
    pub fn new(goals: &Goals, scope: &Scope, kept: &[(&[EdgeId], Condition, usize)]) -> Self {
        let mut builder = Builder {
            goals,
            scope,
            legs: PrimaryMap::new(),
            goals_of: Lists::default(),
            keys: PrimaryMap::new(),
            spots: FxHashMap::default(),
            tallies: [scope.counters.start()].into_iter().collect(),
        };
        builder.begin();
        for (index, &(path, condition, test)) in kept.iter().enumerate() {
            let mut met = goals.met_by(path);
            met.push(GoalId::new(goals.list.len() + test));
            let (start, kind) = (Self::start(), Move::Kept(index as u32));
            builder.add(Leg { from: start, to: start, condition, kind, steps: goals.graph.steps_in(path) as u32 }, met);
        }
        let mut next = 1;
        while next < builder.keys.len() {
            builder.expand(Spot::new(next));
            next += 1;
        }
        let Builder { legs, goals_of, keys, .. } = builder;
        let goal_count = goals.list.len() + kept.last().map_or(0, |&(.., test)| test + 1);
        Self::of_legs(legs, goals_of, keys.values().map(|key| key.node).collect(), goal_count)
    }

    /// A course of nothing but given tests, each with its condition and its goals, which are numbered below `goal_count`.
    pub fn of_tests(tests: impl IntoIterator<Item = (Condition, Vec<GoalId>)>, goal_count: usize) -> Self {
        let (mut legs, mut goals_of, start) = (PrimaryMap::new(), Lists::default(), Self::start());
        for (index, (condition, goals)) in tests.into_iter().enumerate() {
            legs.push(Leg { from: start, to: start, condition, kind: Move::Kept(index as u32), steps: 1 });
            goals_of.push(goals);
        }
        Self::of_legs(legs, goals_of, [Graph::initial()].into_iter().collect(), goal_count)
    }

    fn of_legs(
        legs: PrimaryMap<LegId, Leg>,
        goals_of: Lists<LegId, GoalId>,
        nodes: PrimaryMap<Spot, NodeId>,
        goal_count: usize,
    ) -> Self {
        let by = |side: Side| {
            Lists::grouped(nodes.len(), legs.keys().map(|id| (legs[id].end(side), id)).collect::<Vec<_>>().into_iter())
        };
        Self {
            entering: by(Side::After),
            leaving: by(Side::Before),
            legs_of: Lists::grouped(goal_count, goals_of.pairs().map(|(leg, goal)| (goal, leg))),
            nodes,
            legs,
            goals_of,
        }
    }

    /// The legs that can come on that side of a spot.
    pub fn beside(&self, spot: Spot, side: Side) -> &[LegId] {
        if side == Side::Before { &self.entering[spot] } else { &self.leaving[spot] }
    }

    pub fn goal_count(&self) -> usize {
        self.legs_of.keys().len()
    }

    pub fn steps(&self, walk: &[LegId]) -> u64 {
        walk.iter().map(|&leg| u64::from(self.legs[leg].steps)).sum()
    }

    /// The goals on a walk, some of them more than once.
    pub fn goals_on<'a>(&'a self, walk: &'a [LegId]) -> impl Iterator<Item = usize> + 'a {
        walk.iter().flat_map(|&leg| &self.goals_of[leg]).map(|goal| goal.index())
    }

    /// The edges of a walk that is not a kept test.
    pub fn edges<'a>(&'a self, walk: &'a [LegId]) -> impl Iterator<Item = EdgeId> + 'a {
        walk.iter().filter_map(|&leg| if let Move::Step(edge) = self.legs[leg].kind { Some(edge) } else { None })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    node: NodeId,
    memory: Memory,
    /// The one that the test is to complete.
    lapse: Option<Lapse>,
    /// How many names of `through` are behind.
    passed: u32,
    /// The index of the counts so far among the builder's tallies.
    tally: u32,
    /// Whether a round trip is complete, so that the test must end.
    is_over: bool,
    stage: Stage,
}

/// A step comes to its node through these, in order; those with no goal are left out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stage {
    AfterAction(GoalId),
    Arriving,
    Ready,
}

struct Builder<'a> {
    goals: &'a Goals<'a>,
    scope: &'a Scope,
    legs: PrimaryMap<LegId, Leg>,
    goals_of: Lists<LegId, GoalId>,
    keys: PrimaryMap<Spot, Key>,
    spots: FxHashMap<Key, Spot>,
    tallies: indexmap::IndexSet<Tally, rustc_hash::FxBuildHasher>,
}

impl Builder<'_> {
    fn begin(&mut self) {
        let (node, graph) = (Graph::initial(), self.goals.graph);
        let passed = self.scope.passed(0, None, &graph.nodes[node]);
        let key = Key {
            node,
            memory: self.goals.start(),
            lapse: None,
            passed,
            tally: 0,
            is_over: false,
            stage: self.stage_at(node),
        };
        let from = self.keys.push(key);
        if !self.scope.avoids_node(&graph.nodes[node]) {
            let to = self.spot(key);
            self.add(Leg { from, to, condition: graph.condition, kind: Move::Begin, steps: 0 }, Vec::new());
        }
    }

    fn stage_at(&self, node: NodeId) -> Stage {
        let mut met = Vec::new();
        self.goals.at(node, &mut met);
        if met.is_empty() { Stage::Ready } else { Stage::Arriving }
    }

    fn spot(&mut self, key: Key) -> Spot {
        *self.spots.entry(key).or_insert_with(|| self.keys.push(key))
    }

    fn add(&mut self, leg: Leg, mut met: Vec<GoalId>) {
        met.sort_unstable();
        met.dedup();
        self.legs.push(leg);
        self.goals_of.push(met);
    }

    fn expand(&mut self, from: Spot) {
        let key = self.keys[from];
        let mut met = Vec::new();
        let stage = match key.stage {
            Stage::Ready => return self.leave(from, key),
            Stage::AfterAction(goal) => {
                met.push(goal);
                self.stage_at(key.node)
            }
            Stage::Arriving => {
                self.goals.at(key.node, &mut met);
                Stage::Ready
            }
        };
        let to = self.spot(Key { stage, ..key });
        self.add(Leg { from, to, condition: Condition::TRUE, kind: Move::Pass, steps: 0 }, met);
    }

    /// The tally after an edge, unless the edge is one too many.
    fn counted(&mut self, tally: u32, edge: &crate::explore::Edge) -> Option<u32> {
        if self.scope.counters.is_empty() {
            return Some(tally);
        }
        let after = self.scope.counters.after(&self.tallies[tally as usize], &edge.rules)?;
        Some(self.tallies.insert_full(after).0 as u32)
    }

    fn leave(&mut self, from: Spot, key: Key) {
        let (goals, scope) = (self.goals, self.scope);
        if (goals.graph.nodes[key.node].is_final || key.is_over || scope.ends_anywhere)
            && scope.has_passed_all(key.passed)
            && scope.counters.are_met(&self.tallies[key.tally as usize])
        {
            self.end(from, key);
        }
        let only_tracks_matter = goals.are_all_on_tracks() && !scope.has_waypoints();
        let ways = match goals.are_all_tests() && !scope.has_waypoints() {
            true => Either::Left(goals.branches(key.memory)),
            false => Either::Right(goals.graph.leaving[key.node].iter().copied()),
        };
        let onward = Key { lapse: key.lapse.filter(|&lapse| !goals.ends_at(lapse, key.node, scope)), ..key };
        for edge in ways.take_while(|_| !key.is_over) {
            let is_wait = key.lapse.is_some() && goals.graph.edges[edge].is_wait(goals.model);
            self.step(from, if is_wait { key } else { onward }, edge, only_tracks_matter);
        }
    }

    fn end(&mut self, from: Spot, key: Key) {
        let goals = self.goals;
        let condition = if self.scope.ends_anywhere { Condition::TRUE } else { goals.graph.nodes[key.node].ends_if };
        let leg = Leg { from, to: Course::start(), condition, kind: Move::End, steps: 0 };
        let met: Vec<GoalId> = goals.at_end(key.memory).collect();
        let need = |&goal: &GoalId| goals.need_at_end(goal, key.node).filter(|&need| need != condition);
        if let Some(condition) = met.iter().find_map(need) {
            self.add(Leg { condition, ..leg }, met.clone());
        }
        self.add(leg, met.iter().copied().filter(|goal| need(goal).is_none()).collect());
    }

    fn step(&mut self, from: Spot, key: Key, id: EdgeId, only_tracks_matter: bool) {
        let (goals, graph, scope) = (self.goals, self.goals.graph, self.scope);
        let (edge, mut met) = (&graph.edges[id], Vec::new());
        let (node, memory) = (&graph.nodes[edge.to], goals.take(key.memory, id, &mut met));
        if scope.avoids_edge(edge) || scope.avoids_node(node) || goals.is_idle_wait(edge, key.lapse) {
            return;
        }
        let Some(tally) = self.counted(key.tally, edge).filter(|_| !only_tracks_matter || memory.track.is_some())
        else {
            return;
        };
        // A loop is no way to get to its node, and a flow must not take it for one.
        let arrival = if edge.to == key.node { Stage::Ready } else { self.stage_at(edge.to) };
        let after = Key {
            node: edge.to,
            memory,
            lapse: None,
            passed: scope.passed(key.passed, Some(edge), node),
            tally,
            is_over: scope.round_trips && graph.is_home(edge.to) && !edge.is_refusal(),
            stage: goals.action_of(edge).map_or(arrival, Stage::AfterAction),
        };
        let lapses = goals.lapses(key.lapse.as_slice(), edge, &mut met);
        let (condition, kind, steps) = (edge.condition, Move::Step(id), graph.steps_in(&[id]) as u32);
        let ways = lapses.iter().copied().map(Some).pad_using(1, |_| None);
        for (lapse, met) in ways.zip(itertools::repeat_n(met, lapses.len().max(1))) {
            let to = self.spot(Key { lapse, ..after });
            self.add(Leg { from, to, condition, kind, steps }, met);
        }
    }
}
