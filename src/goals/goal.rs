//! What a goal is, and the table of a suite's goals.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Clock;
use super::paths::{PathId, Paths, Shortfall};
use super::tracks::{SubpathId, TrackId, Tracks};
use crate::check::Criterion;
use crate::explore::activity::describe;
use crate::explore::{EdgeId, Graph, Landmark, LandmarkId, MarkId, NodeId};
use crate::ir::{ActionId, Model, PlaceId, RuleId, TagId, TimerId, ids};

ids! { GoalId, }

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    State(PlaceId),
    Transition(RuleId),
    /// One of the sides of its dialogue, by its index.
    Side(RuleId, usize),
    Action(ActionId),
    Tag(TagId),
    Pair(RuleId, RuleId),
    Path(Criterion, PathId),
    Track(Criterion, TrackId),
    Subpath(SubpathId),
    Refusal(PlaceId, ActionId),
    Unspecified(PlaceId, ActionId),
    Cancellation(RuleId, TimerId),
    Landmark(Criterion, LandmarkId),
    /// Met like any other, but not reported.
    Mark(MarkId),
}

impl Goal {
    pub fn is_on_tracks(self) -> bool {
        matches!(self, Self::Track(..) | Self::Subpath(_))
    }

    pub fn criterion(self) -> Option<Criterion> {
        Some(match self {
            Self::State(_) => Criterion::States,
            Self::Transition(_) | Self::Side(..) => Criterion::Transitions,
            Self::Action(_) => Criterion::Actions,
            Self::Tag(_) => Criterion::Tags,
            Self::Pair(..) => Criterion::Pairs,
            Self::Path(criterion, _) | Self::Landmark(criterion, _) => criterion,
            Self::Track(criterion, _) => criterion,
            Self::Subpath(_) => Criterion::Subpaths,
            Self::Refusal(..) => Criterion::Refusals,
            Self::Unspecified(..) => Criterion::Unspecified,
            Self::Cancellation(..) => Criterion::Cancellations,
            Self::Mark(_) => return None,
        })
    }
}

#[derive(Default)]
pub(super) struct GoalIds {
    states: SecondaryMap<PlaceId, PackedOption<GoalId>>,
    transitions: SecondaryMap<RuleId, PackedOption<GoalId>>,
    pub(super) others: FxHashMap<Goal, GoalId>,
    /// The marks and landmarks on each edge that has any, and on each node.
    pub(super) marks: FxHashMap<EdgeId, Vec<GoalId>>,
    pub(super) at_nodes: FxHashMap<NodeId, Vec<GoalId>>,
}

impl GoalIds {
    pub(super) fn new(list: &PrimaryMap<GoalId, Goal>, graph: &Graph) -> Self {
        let mut ids = Self::default();
        for (id, &goal) in list.iter() {
            match goal {
                Goal::State(place) => ids.states[place] = id.into(),
                Goal::Transition(rule) => ids.transitions[rule] = id.into(),
                Goal::Mark(mark) => {
                    graph.marks[mark].iter().for_each(|&edge| ids.marks.entry(edge).or_default().push(id))
                }
                Goal::Landmark(_, landmark) => {
                    let Landmark { nodes, edges, .. } = &graph.landmarks[landmark];
                    nodes.iter().for_each(|&node| ids.at_nodes.entry(node).or_default().push(id));
                    edges.iter().for_each(|&edge| ids.marks.entry(edge).or_default().push(id));
                }
                _ => _ = ids.others.insert(goal, id),
            }
        }
        ids
    }
}

pub struct Goals<'a> {
    pub model: &'a Model,
    pub graph: &'a Graph,
    pub list: PrimaryMap<GoalId, Goal>,
    pub clock: Option<Clock>,
    pub(super) ids: GoalIds,
    pub(super) criteria: Vec<Criterion>,
    pub(super) paths: Option<Paths>,
    pub(super) tracks: Option<&'a Tracks>,
    /// The criteria whose goals are whole tests.
    pub(super) of_tests: Vec<Criterion>,
    pub(super) shortfalls: Vec<(Criterion, Shortfall)>,
    pub(super) round_trips: bool,
    /// Where every state is final, a test also covers the paths that it starts with.
    pub(super) prefixes_count: bool,
}

impl<'a> Goals<'a> {
    /// The goals of criteria that depend on no setting and cannot be too many.
    pub fn elements(model: &'a Model, graph: &'a Graph) -> Self {
        let list: PrimaryMap<GoalId, Goal> =
            model.places.keys().map(Goal::State).chain(model.rules.keys().map(Goal::Transition)).collect();
        let ids = GoalIds::new(&list, graph);
        let criteria = vec![Criterion::States, Criterion::Transitions];
        Self {
            model,
            graph,
            list,
            ids,
            criteria,
            clock: None,
            paths: None,
            tracks: None,
            of_tests: Vec::new(),
            shortfalls: Vec::new(),
            round_trips: false,
            prefixes_count: false,
        }
    }

    pub fn id(&self, goal: Goal) -> Option<GoalId> {
        match goal {
            Goal::State(place) => self.ids.states[place].expand(),
            Goal::Transition(rule) => self.ids.transitions[rule].expand(),
            _ => self.ids.others.get(&goal).copied(),
        }
    }

    pub fn has(&self, criterion: Criterion) -> bool {
        self.criteria.contains(&criterion)
    }

    /// Whether every goal is a whole test.
    pub fn are_all_tests(&self) -> bool {
        !self.of_tests.is_empty() && self.of_tests.len() == self.criteria.len()
    }

    /// Whether every goal is met on an interaction path, at the end of which a test may end.
    pub fn are_all_on_tracks(&self) -> bool {
        self.tracks.is_some()
            && self.criteria.iter().all(|&it| Tracks::serve(it, self.model))
            && self.graph.nodes[Graph::initial()].is_final
    }

    /// The criteria that have more goals than are listed.
    pub fn shortfalls(&self) -> &[(Criterion, Shortfall)] {
        &self.shortfalls
    }

    /// The rules of a goal that is a sequence of them, and otherwise none. A run of an activity has several such sequences.
    pub fn rules_on(&self, id: GoalId) -> Vec<RuleId> {
        match self.list[id] {
            Goal::Path(_, path) if self.graph.runs.is_none() => {
                let edges = self.paths.iter().flat_map(|paths| paths.edges(path));
                edges.flat_map(|edge| &self.graph.edges[edge].rules).copied().collect()
            }
            goal => self.tracks.iter().flat_map(|tracks| tracks.rules(goal)).collect(),
        }
    }

    pub fn name(&self, id: GoalId) -> String {
        let Model { places, rules, actions, tags, timers, .. } = self.model;
        match self.list[id] {
            Goal::State(place) => places[place].name.to_string(),
            Goal::Transition(rule) => rules[rule].name.to_string(),
            Goal::Side(rule, side) => {
                let first = rules[rule].dialogue().map(|it| it.turns[it.sides[side].0].event.bare());
                format!("{}, side {}: {}", rules[rule].name, side + 1, first.iter().format(""))
            }
            Goal::Action(action) => actions[action].to_string(),
            Goal::Tag(tag) => format!("#{}", tags[tag]),
            Goal::Pair(first, second) => [&rules[first].name, ", ", &rules[second].name].concat(),
            Goal::Path(_, path) if let (Some(runs), Some(paths)) = (&self.graph.runs, &self.paths) => {
                describe(self.model, runs.along(&paths.edges(path)))
            }
            Goal::Path(..) | Goal::Track(..) | Goal::Subpath(_) => {
                self.rules_on(id).into_iter().map(|rule| &rules[rule].name).join(", ")
            }
            Goal::Refusal(place, action) => format!("{} refuses {}", places[place].name, actions[action]),
            Goal::Unspecified(place, action) => format!("{} ignores {}", places[place].name, actions[action]),
            Goal::Cancellation(rule, timer) => format!("{} cancels {}", rules[rule].name, timers[timer].name),
            Goal::Landmark(_, landmark) => self.graph.landmarks[landmark].name.clone(),
            Goal::Mark(_) => "a value that `data` asks for".to_owned(),
        }
    }
}
