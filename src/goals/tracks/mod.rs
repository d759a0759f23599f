//! Interaction paths and their subpaths, after Algorithm 3.1 of Bi and Wu, "An Approach to Concurrent TTCN Test Generation".
//!
//! A *track* is a sequence of rules from the initial state, whatever its values. It is an interaction path if some product
//! can run it, it ends on its first return or in a final state, it goes round no loop twice, and it keeps to the suite's
//! [counters](super::Counters). A subpath runs from a step of one to a later step that [depends](super::access) on it.

mod walk;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::walk::{OnGraph, Solved, Walk};
use super::access::{Resource, accesses, sources};
use super::{Goal, Scope, Shortfall};
use crate::check::{Counted, Criterion, Settings};
use crate::explore::{Extent, Graph, Itinerary, Stepper};
use crate::ir::{Model, RuleId, ids};
use crate::logic::{Conditions, FeatureModel};

ids! {
    TrackId,
    SubpathId,
}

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

    /// The interaction paths with values that make each run. `None` if some guard is too hard to solve.
    pub fn itineraries(
        model: &Model,
        (scope, settings): (&Scope, &Settings),
        features: &FeatureModel,
        conditions: &mut Conditions,
    ) -> Option<(Vec<Itinerary>, Extent)> {
        let ground = Solved(Stepper::new(model));
        let (paths, extent) = Walk::new(&ground, model, (scope, settings), features, conditions).all().ok()?;
        Some((paths.into_iter().flat_map(|path| path.ends).collect(), extent))
    }

    pub fn new(
        (model, graph): (&Model, &Graph),
        (scope, settings): (&Scope, &Settings),
        features: &FeatureModel,
        conditions: &mut Conditions,
    ) -> Self {
        let Ok((paths, listed)) = Walk::new(&OnGraph(graph), model, (scope, settings), features, conditions).all();
        let extent = graph.sequences.filter(|_| !graph.is_whole).map_or(listed, |there| there.min(listed));
        let shortfall = match extent {
            Extent::UpTo(steps) => Some(Shortfall::LongerThan(steps)),
            _ if !graph.is_whole && graph.sequences.is_none() => Some(Shortfall::BeyondGraph),
            Extent::Allowed => Some(Shortfall::BeyondSettings),
            Extent::All => None,
        };
        let mut tracks = Self {
            last: [None].into_iter().collect(),
            next: FxHashMap::default(),
            met: SecondaryMap::new(),
            accesses: SecondaryMap::new(),
            subpaths: IndexSet::default(),
            whole: Vec::new(),
            shortfall,
        };
        model.rules.iter().for_each(|(id, rule)| tracks.accesses[id] = accesses(model, rule));
        for path in paths.into_iter().map(|path| path.rules).filter(|rules| Extent::UpTo(rules.len() as u32) <= extent)
        {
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
