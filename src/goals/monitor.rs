//! The monitor that says which goals a path meets, edge by edge.

use itertools::Itertools;

use super::paths::{PathId, Paths};
use super::tracks::{TrackId, Tracks};
use super::{Goal, GoalId, Goals};
use crate::check::Criterion;
use crate::explore::activity::Event;
use crate::explore::{Edge, EdgeId, Graph, NodeId};
use crate::ir::TagId;
use crate::logic::Condition;

/// What the monitor remembers of a path so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Memory {
    last: Option<EdgeId>,
    pub path: Option<PathId>,
    pub track: Option<TrackId>,
}

impl Goals<'_> {
    /// The goals that a whole test meets, some of them more than once.
    pub fn met_by(&self, path: &[EdgeId]) -> Vec<GoalId> {
        let mut met = Vec::new();
        self.at(Graph::initial(), &mut met);
        let end = path.iter().fold(self.start(), |memory, &id| {
            let edge = &self.graph.edges[id];
            met.extend(self.action_of(edge));
            self.at(edge.to, &mut met);
            self.take(memory, id, &mut met)
        });
        met.extend(self.at_end(end));
        self.cancellations_on(path, &mut met);
        if let Some(tracks) = self.tracks {
            let rules = path.iter().flat_map(|&edge| &self.graph.edges[edge].rules).copied().collect_vec();
            met.extend(tracks.met_by(self.model, &rules).into_iter().filter_map(|goal| self.id(goal)));
        }
        met
    }

    pub(super) fn start(&self) -> Memory {
        Memory {
            last: None,
            path: self.paths.as_ref().map(|_| Paths::empty()),
            track: self.tracks.map(|_| Tracks::empty()),
        }
    }

    /// Adds the goals met by being in a node.
    pub(super) fn at(&self, node: NodeId, met: &mut Vec<GoalId>) {
        met.extend(self.ids.at_nodes.get(&node).into_iter().flatten());
        if self.has(Criterion::States) || self.has(Criterion::Tags) {
            for &place in &self.graph.nodes[node].tokens {
                met.extend(self.id(Goal::State(place)));
                self.tagged(&self.model.places[place].tags, met);
            }
        }
    }

    fn tagged(&self, tags: &[TagId], met: &mut Vec<GoalId>) {
        if self.has(Criterion::Tags) {
            met.extend(tags.iter().filter_map(|&tag| self.id(Goal::Tag(tag))));
        }
    }

    pub(super) fn action_of(&self, edge: &Edge) -> Option<GoalId> {
        self.id(Goal::Action(edge.input.filter(|_| self.has(Criterion::Actions) && !edge.is_refusal())?))
    }

    /// Adds the other goals met by taking an edge.
    pub(super) fn take(&self, memory: Memory, id: EdgeId, met: &mut Vec<GoalId>) -> Memory {
        let edge = &self.graph.edges[id];
        let events = self.graph.runs.as_ref().map(|runs| &*runs.events[id]);
        for event in events.into_iter().flatten().filter(|_| self.has(Criterion::Pairs)) {
            met.extend(if let &Event::Pair(first, second) = event { self.id(Goal::Pair(first, second)) } else { None });
        }
        for &rule in edge.rules.iter().filter(|&&rule| events.is_none_or(|it| it.contains(&Event::Entered(rule)))) {
            met.extend(self.id(Goal::Transition(rule)));
            self.tagged(&self.model.rules[rule].tags, met);
            let before = memory.last.iter().flat_map(|&last| &self.graph.edges[last].rules);
            met.extend(before.filter_map(|&first| self.id(Goal::Pair(first, rule))));
        }
        if let Some((exchange, &rule)) = edge.exchange().zip(edge.rules.first()) {
            let later = edge.stimuli(self.model).into_iter().filter(|&action| Some(action) != edge.input);
            let goals = exchange.sides.iter().map(|&side| Goal::Side(rule, side)).chain(later.map(Goal::Action));
            met.extend(goals.filter_map(|goal| self.id(goal)));
        }
        if let Some(input) = edge.input.filter(|_| edge.is_refusal()) {
            let goals = self.graph.nodes[edge.from]
                .tokens
                .iter()
                .flat_map(|&place| [Goal::Refusal(place, input), Goal::Unspecified(place, input)]);
            met.extend(goals.filter_map(|goal| self.id(goal)));
        }
        met.extend(self.ids.marks.get(&id).into_iter().flatten());
        let path = memory.path.zip(self.paths.as_ref()).and_then(|(path, paths)| paths.extended(path, id));
        met.extend(path.filter(|_| self.prefixes_count).and_then(|path| self.id(Goal::Path(Criterion::Paths, path))));
        let pairs_on =
            self.has(Criterion::Pairs) && !edge.is_refusal() && !(self.round_trips && self.graph.is_home(edge.to));
        Memory {
            last: (pairs_on && events.is_none()).then_some(id),
            path,
            track: self.on_track(memory.track, edge, met),
        }
    }

    fn on_track(&self, track: Option<TrackId>, edge: &Edge, met: &mut Vec<GoalId>) -> Option<TrackId> {
        let (tracks, Some(&rule)) = (self.tracks?, edge.rules.first()) else { return track };
        let track = tracks.extended(track?, rule)?;
        met.extend(tracks.met_at(track).iter().filter_map(|&goal| self.id(goal)));
        Some(track)
    }

    /// What a test that ends at a node needs for a goal, beyond being allowed to end there.
    pub(super) fn need_at_end(&self, goal: GoalId, node: NodeId) -> Option<Condition> {
        let facts = self.graph.net.as_ref().filter(|_| self.list[goal].criterion() == Some(Criterion::Traces))?;
        Some(facts.dead_if[node])
    }

    /// The edges by which a path can go on to be one of the listed tests.
    pub(super) fn branches(&self, memory: Memory) -> impl Iterator<Item = EdgeId> {
        self.paths.iter().zip(memory.path).flat_map(|(paths, path)| paths.branches(path))
    }

    /// The goals met by ending a test.
    pub(super) fn at_end(&self, memory: Memory) -> impl Iterator<Item = GoalId> {
        let at_end = self.of_tests.iter().filter(|&&criterion| criterion != Criterion::Paths || !self.prefixes_count);
        at_end.filter_map(move |&criterion| self.id(Goal::Path(criterion, memory.path?)))
    }
}
