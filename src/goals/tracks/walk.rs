//! Listing the interaction paths, breadth first. Their number is exponential, so past a budget only the shorter ones are kept.
//!
//! Whether a track can run is read off a graph or, where no graph has every state, solved for.

use std::convert::Infallible;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Tracks, is_straight};
use crate::check::{Criterion, Settings};
use crate::explore::{Extent, Graph, Itinerary, Lists, NodeId, Stepper, rules_by_place};
use crate::goals::Scope;
use crate::goals::counters::Tally;
use crate::ir::{Model, PlaceId, RuleId};
use crate::logic::{Condition, Conditions, Configurator, FeatureModel, TooHard};

/// At effort 1: the steps of all tracks that are tried, and of the interaction paths that are kept if those are not all.
const MOST_STEPS: usize = 1_000_000;
const MOST_STEPS_OF_A_PART: usize = 20_000;

/// What knows the ways in which a track can run.
pub trait Ground {
    type End;
    type Failure;
    /// How many steps each step of a track counts for.
    const COST: usize;

    fn start(&self) -> Vec<Self::End>;

    /// The ways of a track, each with its products, given the ways of the track without its last rule.
    fn onward(
        &self,
        rules: &[RuleId],
        before: &[Self::End],
        avoiding: &Scope,
        conditions: &mut Conditions,
    ) -> Result<Vec<(Self::End, Condition)>, Self::Failure>;
}

pub struct OnGraph<'a>(pub &'a Graph);

impl Ground for OnGraph<'_> {
    type End = (NodeId, Condition);
    type Failure = Infallible;
    const COST: usize = 1;

    fn start(&self) -> Vec<Self::End> {
        vec![(Graph::initial(), self.0.condition)]
    }

    fn onward(
        &self,
        rules: &[RuleId],
        before: &[Self::End],
        avoiding: &Scope,
        conditions: &mut Conditions,
    ) -> Result<Vec<(Self::End, Condition)>, Infallible> {
        let (graph, mut ends) = (self.0, IndexSet::<_, FxBuildHasher>::default());
        for &(node, so_far) in before {
            let edges = graph.leaving[node].iter().map(|&edge| &graph.edges[edge]);
            let own = edges.filter(|edge| edge.rules.first() == rules.last() && !avoiding.avoids_edge(edge));
            ends.extend(own.map(|edge| (edge.to, conditions.and([so_far, edge.condition]))));
        }
        Ok(ends.into_iter().map(|end| (end, end.1)).collect())
    }
}

pub struct Solved<'a>(pub Stepper<'a>);

impl Ground for Solved<'_> {
    type End = Itinerary;
    type Failure = TooHard;
    const COST: usize = 20;

    fn start(&self) -> Vec<Itinerary> {
        Vec::new()
    }

    fn onward(
        &self,
        rules: &[RuleId],
        _: &[Itinerary],
        _: &Scope,
        conditions: &mut Conditions,
    ) -> Result<Vec<(Itinerary, Condition)>, TooHard> {
        let ways = self.0.itineraries(rules, conditions)?;
        let with_products = |way: Itinerary| {
            let products = way.condition;
            (way, products)
        };
        Ok(ways.into_iter().map(with_products).collect())
    }
}

/// A track that some product can run.
#[derive(Clone)]
pub struct Head<E> {
    pub rules: Vec<RuleId>,
    tally: Tally,
    pub ends: Vec<E>,
}

impl<E> Head<E> {
    fn place(&self, model: &Model) -> PlaceId {
        self.rules.last().map_or(model.initial[0], |&rule| model.rules[rule].give[0])
    }
}

type Paths<G, T> = Result<(Vec<Head<<G as Ground>::End>>, T), <G as Ground>::Failure>;

pub struct Walk<'a, G> {
    ground: &'a G,
    model: &'a Model,
    scope: &'a Scope,
    effort: usize,
    wants_loops: bool,
    taking: Lists<PlaceId, RuleId>,
    conditions: &'a mut Conditions,
    configurator: Configurator,
    is_possible: FxHashMap<Condition, bool>,
}

impl<'a, G: Ground<End: Clone>> Walk<'a, G> {
    pub fn new(
        ground: &'a G,
        model: &'a Model,
        (scope, settings): (&'a Scope, &Settings),
        features: &FeatureModel,
        conditions: &'a mut Conditions,
    ) -> Self {
        let configurator = Configurator::new(features, conditions, Condition::TRUE);
        let wants_loops = settings.cover.iter().any(|&it| Tracks::serve(it, model) && it != Criterion::Paths);
        let (effort, taking, is_possible) = (settings.effort as usize, rules_by_place(model), FxHashMap::default());
        Self { ground, model, scope, effort, wants_loops, taking, conditions, configurator, is_possible }
    }

    /// All interaction paths or, if they are too many, those that the settings allow, or else the shorter ones.
    pub fn all(mut self) -> Paths<G, Extent> {
        let (mut paths, mut complete_to) = self.run(&self.scope.unrestricted())?;
        if complete_to.is_none() {
            return Ok((paths, Extent::All));
        } else if self.scope.limits.steps.is_some() || self.scope.avoids_anything() {
            (paths, complete_to) = self.run(self.scope)?;
        }
        let Some(longest) = complete_to else { return Ok((paths, Extent::Allowed)) };
        let mut steps = 0;
        let too_many = paths.iter().find(|path| {
            steps += path.rules.len();
            steps > self.effort * MOST_STEPS_OF_A_PART
        });
        let longest = too_many.map_or(longest, |path| longest.min(path.rules.len() - 1));
        paths.retain(|path| path.rules.len() <= longest);
        Ok((paths, Extent::UpTo(longest as u32)))
    }

    /// The interaction paths, the shortest first. If the room runs out, also the length up to which they are all there.
    fn run(&mut self, within: &Scope) -> Paths<G, Option<usize>> {
        let (model, counters, mut paths) = (self.model, &self.scope.counters, Vec::new());
        let mut heads = vec![Head { rules: Vec::new(), tally: counters.start(), ends: self.ground.start() }];
        let mut room = self.effort * MOST_STEPS;
        for length in 0..within.limits.steps.unwrap_or(u32::MAX) as usize {
            for head in std::mem::take(&mut heads) {
                for longer in self.longer(&head, within)? {
                    let Some(left) = room.checked_sub((length + 1) * G::COST) else { return Ok((paths, Some(length))) };
                    let end = longer.place(model);
                    let is_back = model.initial.contains(&end);
                    let is_whole = (is_back || model.places[end].is_final) && counters.are_met(&longer.tally);
                    paths.extend(is_whole.then(|| longer.clone()));
                    heads.extend((!is_back).then_some(longer));
                    room = left;
                }
            }
            if heads.is_empty() {
                break;
            }
        }
        Ok((paths, None))
    }

    /// The tracks with one more rule.
    fn longer(&mut self, head: &Head<G::End>, avoiding: &Scope) -> Result<Vec<Head<G::End>>, G::Failure> {
        let (model, mut longer) = (self.model, Vec::new());
        for &rule in self.taking[head.place(model)].iter().filter(|&&rule| !avoiding.avoids_rule(rule, model)) {
            let rules = [&head.rules[..], &[rule]].concat();
            let tally = self.scope.counters.after(&head.tally, &[rule]).filter(|_| !self.goes_round_too_often(&rules));
            let Some(tally) = tally else { continue };
            let ways = self.ground.onward(&rules, &head.ends, avoiding, self.conditions)?;
            let possible = ways.into_iter().filter(|&(_, products)| {
                let find = || !self.configurator.find(self.conditions, products).is_unsat();
                *self.is_possible.entry(products).or_insert_with(find)
            });
            let ends = possible.map(|(end, _)| end).collect_vec();
            longer.extend((!ends.is_empty()).then_some(Head { rules, tally, ends }));
        }
        Ok(longer)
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
