//! The goals of the criteria, and the monitor that says which of them a path meets.
//!
//! Goals are listed from the model, not from its graph, so one that nothing leads to is still accounted for.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use itertools::{Itertools, iproduct};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use super::paths::{Listing, PathId, Paths, Shortfall};
use super::tracks::{SubpathId, TrackId, Tracks};
use crate::check::Criterion;
use crate::explore::activity::{Event, describe};
use crate::explore::{Edge, EdgeId, Graph, Landmark, LandmarkId, Lists, MarkId, NodeId};
use crate::ir::{ActionId, Model, PlaceId, RuleId, Source, TagId, ids};
use crate::logic::Condition;
use crate::source::{Code, Diagnostic};

ids! { GoalId, }

/// The most pairs that a suite may be asked to cover.
const MOST_PAIRS: usize = 10_000_000;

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
    Landmark(Criterion, LandmarkId),
    /// Met like any other, but not reported.
    Mark(MarkId),
}

impl Goal {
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
            Self::Mark(_) => return None,
        })
    }
}

/// Which goals to list.
pub struct Inclusion<'a> {
    pub criteria: &'a [Criterion],
    pub scope: &'a Scope,
    pub effort: u32,
    /// The goals of those criteria that list their own.
    pub listings: &'a [Listing],
    /// For `interaction_paths` and `subpaths`.
    pub tracks: Option<&'a Tracks>,
    /// Whether some product can take a rule. An input that none takes in a state is no goal of `refusals`.
    pub is_taken: &'a dyn Fn(RuleId) -> bool,
}

/// What the monitor remembers of a path so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Memory {
    last: Option<EdgeId>,
    pub path: Option<PathId>,
    pub track: Option<TrackId>,
}

#[derive(Default)]
struct GoalIds {
    states: SecondaryMap<PlaceId, PackedOption<GoalId>>,
    transitions: SecondaryMap<RuleId, PackedOption<GoalId>>,
    others: FxHashMap<Goal, GoalId>,
    /// The marks and landmarks on each edge that has any, and on each node.
    marks: FxHashMap<EdgeId, Vec<GoalId>>,
    at_nodes: FxHashMap<NodeId, Vec<GoalId>>,
}

impl GoalIds {
    fn new(list: &PrimaryMap<GoalId, Goal>, graph: &Graph) -> Self {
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
    ids: GoalIds,
    criteria: Vec<Criterion>,
    paths: Option<Paths>,
    tracks: Option<&'a Tracks>,
    /// The criteria whose goals are whole tests.
    of_tests: Vec<Criterion>,
    shortfalls: Vec<(Criterion, Shortfall)>,
    round_trips: bool,
    /// Where every state is final, a test also covers the paths that it starts with.
    prefixes_count: bool,
}

impl<'a> Goals<'a> {
    pub fn new(model: &'a Model, graph: &'a Graph, inclusion: &Inclusion<'a>) -> Result<Self, Box<Diagnostic>> {
        let Inclusion { criteria, scope, effort, listings, tracks, is_taken } = *inclusion;
        let is_walked = criteria.contains(&Criterion::Paths) && tracks.is_none() && graph.runs.is_none();
        let mut paths = is_walked.then(|| Paths::new(graph, scope, effort));
        let own = paths
            .iter()
            .map(|paths| (Criterion::Paths, paths.shortfall.clone().or_else(|| Shortfall::of_graph(model, graph))));
        let all =
            own.chain(listings.iter().map(|listing| (listing.criterion, listing.shortfall.clone()))).collect_vec();
        let of_tests = all.iter().map(|&(criterion, _)| criterion).collect();
        let of_landmarks = criteria.iter().map(|&criterion| (criterion, landmark_shortfall(model, graph, criterion)));
        let on_tracks = criteria
            .iter()
            .filter(|&&it| Tracks::serve(it, model))
            .map(|&it| (it, tracks.and_then(|it| it.shortfall.clone())));
        let shortfalls = all
            .into_iter()
            .chain(on_tracks)
            .chain(of_landmarks)
            .filter_map(|(criterion, shortfall)| Some((criterion, shortfall?)))
            .collect();
        let mut list = Vec::new();
        for &criterion in criteria {
            match criterion {
                _ if graph.net.is_some() && Landmark::are_goals_of(criterion) => {
                    let own = graph.landmarks.iter().filter(|(_, landmark)| landmark.criterion == criterion);
                    list.extend(own.map(|(id, _)| Goal::Landmark(criterion, id)))
                }
                _ if Tracks::serve(criterion, model) => list.extend(tracks.iter().flat_map(|it| it.goals(criterion))),
                Criterion::States => list.extend(model.places.keys().map(Goal::State)),
                Criterion::Transitions => list.extend(transitions(model)),
                Criterion::Actions => {
                    list.extend(model.actions.keys().filter(|&it| !model.is_form(it)).map(Goal::Action))
                }
                Criterion::Tags => list.extend(model.tags.keys().map(Goal::Tag)),
                Criterion::Pairs => list.extend(pairs(model, scope)?),
                Criterion::Paths if graph.runs.is_none() => {
                    list.extend(paths.iter().flat_map(|paths| &paths.whole).map(|&path| Goal::Path(criterion, path)))
                }
                Criterion::Refusals => list.extend(refusals(model, graph, is_taken)),
                Criterion::Unspecified => list.extend(unspecified(model, is_taken)),
                _ => {
                    let listed = listings.iter().filter(|listing| listing.criterion == criterion);
                    let ids = listed
                        .flat_map(|listing| &listing.paths)
                        .map(|path| paths.get_or_insert_with(Paths::none).insert(path));
                    list.extend(ids.unique().map(|path| Goal::Path(criterion, path)));
                }
            }
        }
        list.extend(graph.marks.keys().map(Goal::Mark));
        let list: PrimaryMap<GoalId, Goal> = list.into_iter().collect();
        let mut ids = GoalIds::new(&list, graph);
        for (criterion, alike) in graph.runs.iter().flat_map(|runs| runs.goals()) {
            let goals = alike.iter().filter_map(|path| Some(Goal::Path(criterion, paths.as_mut()?.insert(path))));
            let goals = goals.collect_vec();
            let id = goals.first().and_then(|first| ids.others.get(first)).copied();
            ids.others.extend(goals.into_iter().zip(id.into_iter().cycle()));
        }
        let (criteria, round_trips, prefixes_count) =
            (criteria.to_vec(), scope.round_trips, !model.restricts_endings());
        Ok(Self { model, graph, list, ids, criteria, paths, tracks, of_tests, shortfalls, round_trips, prefixes_count })
    }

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

    pub fn name(&self, id: GoalId) -> String {
        let Model { places, rules, actions, tags, .. } = self.model;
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
            Goal::Path(_, path) => {
                let edges = self.paths.iter().flat_map(|paths| paths.edges(path));
                edges.flat_map(|edge| &self.graph.edges[edge].rules).map(|&rule| &rules[rule].name).join(", ")
            }
            goal @ (Goal::Track(..) | Goal::Subpath(_)) => {
                self.tracks.iter().flat_map(|tracks| tracks.rules(goal)).map(|rule| &rules[rule].name).join(", ")
            }
            Goal::Refusal(place, action) => format!("{} refuses {}", places[place].name, actions[action]),
            Goal::Unspecified(place, action) => format!("{} ignores {}", places[place].name, actions[action]),
            Goal::Landmark(_, landmark) => self.graph.landmarks[landmark].name.clone(),
            Goal::Mark(_) => "a value that `data` asks for".to_owned(),
        }
    }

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

fn transitions(model: &Model) -> impl Iterator<Item = Goal> {
    model.rules.iter().flat_map(|(id, rule)| {
        let sides = 0..rule.dialogue().map_or(0, |dialogue| dialogue.sides.len());
        [Goal::Transition(id)].into_iter().chain(sides.map(move |side| Goal::Side(id, side)))
    })
}

fn landmark_shortfall(model: &Model, graph: &Graph, criterion: Criterion) -> Option<Shortfall> {
    match criterion {
        Criterion::Markings | Criterion::Firings => Shortfall::of_graph(model, graph),
        Criterion::Reconfigurations if graph.net.as_ref()?.has_unlisted_changes => Some(Shortfall::Other {
            goal: "every other reconfiguration".to_owned(),
            reason: "one transition sets too many independent features to list the ways in which they can change"
                .into(),
        }),
        _ => None,
    }
}

fn pairs(model: &Model, scope: &Scope) -> Result<Vec<Goal>, Box<Diagnostic>> {
    let by_place = |side: fn(&crate::ir::Rule) -> &[PlaceId]| -> Lists<PlaceId, RuleId> {
        let pairs =
            model.rules.iter().flat_map(|(id, rule)| side(rule).iter().map(move |&place| (place, id))).collect_vec();
        Lists::grouped(model.places.len(), pairs.into_iter())
    };
    let (entering, leaving) = (by_place(|rule| &rule.give), by_place(|rule| &rule.take));
    let places = || model.places.keys().filter(|place| !(scope.round_trips && model.initial.contains(place)));
    // In a net, any transition can come next, and not only one that takes what the last gave.
    let all = model.net().map(|_| model.rules.keys().collect_vec());
    let meetings = || {
        let at_places = places().filter(|_| all.is_none()).map(|place| (&entering[place], &leaving[place]));
        at_places.chain(all.as_deref().map(|all| (all, all)))
    };
    let count: usize = meetings().map(|(before, after)| before.len() * after.len()).sum();
    if count > MOST_PAIRS {
        let error = Diagnostic::new(Code::SuiteTooLarge, format!("`{}` has {count} pairs of transitions", model.name));
        return Err(Box::new(
            error.label(model.span, format!("the limit is {MOST_PAIRS}")).help("use `cover = transitions`"),
        ));
    }
    Ok(meetings().flat_map(|(before, after)| iproduct!(before, after)).map(|(&a, &b)| Goal::Pair(a, b)).collect())
}

/// The inputs that some product takes in each state.
fn taken<'a>(model: &'a Model, is_taken: &'a dyn Fn(RuleId) -> bool) -> impl Iterator<Item = (PlaceId, ActionId)> {
    model
        .rules
        .iter()
        .filter(|&(id, _)| is_taken(id))
        .flat_map(|(_, rule)| model.openers(rule).into_iter().map(|input| (rule.take[0], input)))
}

fn refusals(model: &Model, graph: &Graph, is_taken: &dyn Fn(RuleId) -> bool) -> Vec<Goal> {
    let refused = graph.edges.values().filter(|edge| edge.is_refusal());
    let refused: FxHashSet<_> =
        refused.flat_map(|edge| iproduct!(graph.nodes[edge.from].tokens.iter().copied(), edge.input)).collect();
    let is_guarded = |rule: &crate::ir::Rule| {
        rule.condition != Condition::TRUE || rule.data.as_ref().is_some_and(|data| data.when.is_some())
    };
    let guarded = model
        .rules
        .values()
        .filter(|rule| !graph.is_whole && is_guarded(rule))
        .filter_map(|rule| Some((rule.take[0], rule.interaction.input?)));
    let guarded: FxHashSet<_> = guarded.filter(|&(_, input)| model.sources[input] == Source::Tester).collect();
    let goals = taken(model, is_taken).filter(|goal| refused.contains(goal) || guarded.contains(goal));
    goals.unique().map(|(place, input)| Goal::Refusal(place, input)).collect()
}

/// A state is asked only about the inputs that its own part has.
fn unspecified(model: &Model, is_taken: &dyn Fn(RuleId) -> bool) -> Vec<Goal> {
    let taken: FxHashSet<_> = taken(model, is_taken).collect();
    let inputs = model.rules.values().flat_map(|rule| iproduct!([model.part_of(rule.take[0])], model.stimuli(rule)));
    let inputs = inputs.filter(|&(_, input)| model.sources[input] == Source::Tester).unique().into_group_map();
    let all = model
        .places
        .keys()
        .flat_map(|place| inputs.get(&model.part_of(place)).into_iter().flatten().map(move |&input| (place, input)));
    all.filter(|goal| !taken.contains(goal)).map(|(place, input)| Goal::Unspecified(place, input)).collect()
}
