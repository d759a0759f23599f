//! Interaction paths and their subpaths, after Algorithm 3.1 of Bi and Wu, "An Approach to Concurrent TTCN Test Generation".
//!
//! A *track* is a sequence of rules from the initial state, whatever its values. It is an interaction path if some product
//! can run it, it ends on its first return or in a final state, it goes round no loop twice, and it keeps to the suite's
//! [counters](super::Counters). A subpath runs from a step of one to a later step that [depends](super::access) on it.
//!
//! Tracks are listed breadth first, each with all the nodes that it can end in. Their number is exponential, so past a
//! budget only the shorter ones are kept.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::access::{Resource, accesses, sources};
use super::counters::Tally;
use super::{Goal, Scope, Shortfall};
use crate::check::{Counted, Criterion, Settings};
use crate::explore::{Graph, NodeId};
use crate::ir::{Model, RuleId, ids};
use crate::logic::{Condition, Conditions, Configurator, FeatureModel};

ids! {
    TrackId,
    SubpathId,
}

/// At effort 1: the steps of all tracks that are tried, and of the interaction paths that are kept if those are not all.
const MOST_STEPS: usize = 1_000_000;
const MOST_STEPS_OF_A_PART: usize = 20_000;

/// The interaction paths as a prefix tree.
#[derive(Debug)]
pub struct Tracks {
    /// Each track's last rule, and the track before it. The empty track is the first.
    last: PrimaryMap<TrackId, Option<(TrackId, RuleId)>>,
    next: FxHashMap<(TrackId, RuleId), TrackId>,
    /// What is complete with each track.
    met: SecondaryMap<TrackId, Vec<Goal>>,
    accesses: SecondaryMap<RuleId, Vec<(Counted, Resource)>>,
    subpaths: IndexSet<Vec<RuleId>, FxBuildHasher>,
    whole: Vec<Goal>,
    pub shortfall: Option<Shortfall>,
}

impl Tracks {
    pub fn empty() -> TrackId {
        TrackId::new(0)
    }

    /// Whether a criterion's goals are a model's tracks, or parts of them. An entity's `paths` are those without a loop.
    pub fn serve(criterion: Criterion, model: &Model) -> bool {
        matches!(criterion, Criterion::InteractionPaths | Criterion::Subpaths | Criterion::Paths)
            && model.has_dialogues()
    }

    pub fn new(
        (model, graph): (&Model, &Graph),
        (scope, settings): (&Scope, &Settings),
        features: &FeatureModel,
        conditions: &mut Conditions,
    ) -> Self {
        let configurator = Configurator::new(features, conditions, Condition::TRUE);
        let wants_loops = settings.cover.iter().any(|&it| Self::serve(it, model) && it != Criterion::Paths);
        let mut walk =
            Walk { model, graph, scope, wants_loops, conditions, configurator, is_possible: FxHashMap::default() };
        let (paths, shortfall) = walk.within_budget(settings.effort as usize);
        let mut tracks = Self {
            last: [None].into_iter().collect(),
            next: FxHashMap::default(),
            met: SecondaryMap::new(),
            accesses: SecondaryMap::new(),
            subpaths: IndexSet::default(),
            whole: Vec::new(),
            shortfall: shortfall.or((!graph.is_whole).then_some(Shortfall::BeyondGraph)),
        };
        model.rules.iter().for_each(|(id, rule)| tracks.accesses[id] = accesses(model, rule));
        for path in paths {
            let track = tracks.insert(&path);
            let is_path = scope.limits.visits.is_some() || is_straight(model, &path);
            let goals = [Criterion::InteractionPaths].into_iter().chain(is_path.then_some(Criterion::Paths));
            tracks.met[track].extend(goals.clone().map(|criterion| Goal::Track(criterion, track)));
            tracks.whole.extend(goals.map(|criterion| Goal::Track(criterion, track)));
        }
        tracks
    }

    fn insert(&mut self, path: &[RuleId]) -> TrackId {
        let mut track = Self::empty();
        for (index, &rule) in path.iter().enumerate() {
            let (before, fresh) = (track, self.last.next_key());
            track = *self.next.entry((before, rule)).or_insert(fresh);
            if track == fresh {
                self.last.push(Some((before, rule)));
                for subpath in self.ending(&path[..=index]) {
                    self.met[track].push(Goal::Subpath(SubpathId::new(self.subpaths.insert_full(subpath.to_vec()).0)));
                }
            }
        }
        track
    }

    /// The subpaths that end with the last of some rules.
    fn ending<'a>(&self, rules: &'a [RuleId]) -> Vec<&'a [RuleId]> {
        let steps = rules.iter().map(|&rule| &self.accesses[rule][..]).collect_vec();
        sources(&steps).into_iter().map(|first| &rules[first..]).collect()
    }

    pub fn goals(&self, criterion: Criterion) -> impl Iterator<Item = Goal> {
        let subpaths = (0..self.subpaths.len()).map(|index| Goal::Subpath(SubpathId::new(index)));
        self.whole.iter().copied().chain(subpaths).filter(move |goal| goal.criterion() == Some(criterion))
    }

    pub fn extended(&self, track: TrackId, rule: RuleId) -> Option<TrackId> {
        self.next.get(&(track, rule)).copied()
    }

    pub fn met_at(&self, track: TrackId) -> &[Goal] {
        &self.met[track]
    }

    /// What any sequence of rules has in it, also after its first return and off every interaction path.
    pub fn met_by(&self, model: &Model, rules: &[RuleId]) -> Vec<Goal> {
        let (mut met, mut track, mut start) = (Vec::new(), Some(Self::empty()), 0);
        for (index, &rule) in rules.iter().enumerate() {
            let known = self.ending(&rules[start..=index]).into_iter().filter_map(|it| self.subpaths.get_index_of(it));
            met.extend(known.map(|index| Goal::Subpath(SubpathId::new(index))));
            track = track.and_then(|track| self.extended(track, rule));
            met.extend(track.iter().flat_map(|&track| self.met_at(track)));
            if model.rules[rule].give == model.initial {
                (track, start) = (Some(Self::empty()), index + 1);
            }
        }
        met
    }

    pub fn rules(&self, goal: Goal) -> Vec<RuleId> {
        match goal {
            Goal::Subpath(id) => self.subpaths[id.index()].clone(),
            Goal::Track(_, track) => {
                let backwards = std::iter::successors(self.last[track], |&(before, _)| self.last[before]);
                backwards.map(|(_, rule)| rule).collect_vec().into_iter().rev().collect()
            }
            _ => Vec::new(),
        }
    }
}

fn is_straight(model: &Model, rules: &[RuleId]) -> bool {
    rules.iter().map(|&rule| &model.rules[rule].give).all_unique()
}

/// A track that may yet become an interaction path.
struct Head {
    rules: Vec<RuleId>,
    tally: Tally,
    /// Where it can end, and in which products.
    ends: Vec<(NodeId, Condition)>,
}

struct Walk<'a> {
    model: &'a Model,
    graph: &'a Graph,
    scope: &'a Scope,
    wants_loops: bool,
    conditions: &'a mut Conditions,
    configurator: Configurator,
    is_possible: FxHashMap<Condition, bool>,
}

impl Walk<'_> {
    /// All interaction paths or, if they are too many, those that the settings allow, or else the shorter ones.
    fn within_budget(&mut self, effort: usize) -> (Vec<Vec<RuleId>>, Option<Shortfall>) {
        let (mut paths, mut complete_to) = self.run(&self.scope.unrestricted(), u32::MAX, effort * MOST_STEPS);
        if complete_to.is_none() {
            return (paths, None);
        } else if self.scope.limits.steps.is_some() || self.scope.avoids_anything() {
            (paths, complete_to) =
                self.run(self.scope, self.scope.limits.steps.unwrap_or(u32::MAX), effort * MOST_STEPS);
        }
        let Some(longest) = complete_to else { return (paths, Some(Shortfall::BeyondSettings)) };
        let mut steps = 0;
        let too_many = paths.iter().find(|path| {
            steps += path.len();
            steps > effort * MOST_STEPS_OF_A_PART
        });
        let longest = too_many.map_or(longest, |path| longest.min(path.len() - 1));
        paths.retain(|path| path.len() <= longest);
        (paths, Some(Shortfall::LongerThan(longest as u32)))
    }

    /// The interaction paths, the shortest first. If the room runs out, also the length up to which they are all there.
    fn run(&mut self, avoiding: &Scope, longest: u32, mut room: usize) -> (Vec<Vec<RuleId>>, Option<usize>) {
        let (counters, mut paths) = (&self.scope.counters, Vec::new());
        let ends = vec![(Graph::initial(), self.graph.condition)];
        let mut heads = vec![Head { rules: Vec::new(), tally: counters.start(), ends }];
        for length in 0..longest as usize {
            for head in std::mem::take(&mut heads) {
                for longer in self.longer(&head, avoiding) {
                    let Some(left) = room.checked_sub(length + 1) else { return (paths, Some(length)) };
                    let end = longer.ends[0].0;
                    let is_back = self.graph.is_home(end);
                    let is_whole = (is_back || self.graph.nodes[end].is_final) && counters.are_met(&longer.tally);
                    paths.extend(is_whole.then(|| longer.rules.clone()));
                    heads.extend((!is_back).then_some(longer));
                    room = left;
                }
            }
            if heads.is_empty() {
                break;
            }
        }
        (paths, None)
    }

    fn longer(&mut self, head: &Head, avoiding: &Scope) -> Vec<Head> {
        let mut ends = IndexMap::<RuleId, IndexSet<_, FxBuildHasher>, FxBuildHasher>::default();
        for &(node, so_far) in &head.ends {
            for edge in self.graph.leaving[node].iter().map(|&edge| &self.graph.edges[edge]) {
                let is_avoided = avoiding.avoids_edge(edge) || avoiding.avoids_node(&self.graph.nodes[edge.to]);
                let condition = self.conditions.and([so_far, edge.condition]);
                let find = || !self.configurator.find(self.conditions, condition).is_unsat();
                if let Some(&rule) = edge.rules.first().filter(|_| !is_avoided)
                    && *self.is_possible.entry(condition).or_insert_with(find)
                {
                    ends.entry(rule).or_default().insert((edge.to, condition));
                }
            }
        }
        let longer = |(rule, ends): (RuleId, IndexSet<_, _>)| {
            let rules = Some([&head.rules[..], &[rule]].concat()).filter(|rules| !self.goes_round_too_often(rules))?;
            Some(Head {
                rules,
                tally: self.scope.counters.after(&head.tally, &[rule])?,
                ends: ends.into_iter().collect(),
            })
        };
        ends.into_iter().sorted_by_key(|&(rule, _)| rule).filter_map(longer).collect()
    }

    /// Whether the last rule is one too many. A loop is what is cut out of a track each time that it is back in a state.
    fn goes_round_too_often(&self, rules: &[RuleId]) -> bool {
        if let Some(most) = self.scope.limits.visits {
            return rules.iter().filter(|&rule| Some(rule) == rules.last()).count() > most as usize;
        } else if !self.wants_loops {
            return !is_straight(self.model, rules);
        }
        let (mut straight, mut loops) = (Vec::new(), Vec::new());
        for &rule in rules {
            straight.push(rule);
            let start = straight.iter().position(|&it| self.model.rules[it].take == self.model.rules[rule].give);
            loops.extend(start.map(|start| straight.drain(start..).sorted_unstable().collect_vec()));
        }
        let is_free = |round: &&Vec<RuleId>| !round.iter().any(|&rule| self.scope.counters.limit_visits(rule));
        !loops.iter().filter(is_free).all_unique()
    }
}
