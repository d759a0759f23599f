//! The graph of a model with data, timers or parts: a node for each state that it can be in.
//!
//! A breadth-first search takes all of a small state space. Of a large one it keeps the start; [guided walks](super::guide)
//! add the states on some way to every rule, and the graph is then every step between the states kept.
//!
//! Features that exclude each other can make most states of a composed machine such that no product gets to them. Where the
//! [kinds of product](super::kinds) can be listed, a larger graph is therefore made of the states that one does.

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::arguments::Arguments;
use super::attempt::{Attempt, Newcomers};
use super::choice::Forks;
use super::marks::Marker;
use super::{Exploration, Fault, FaultySpot, Graph, KindSet, Kinds, NodeId, State, Step, Stepper, Stimulus, guide};
use crate::ir::Model;
use crate::logic::data::{Leaf, Term};
use crate::logic::{Assignment, Condition, Conditions};

/// How many of the first states are kept when not all can be.
const FIRST_STATES: usize = 300;
/// A graph of up to so many states keeps those that no product gets to, since they show a user why.
const FEW_STATES: usize = 200;
const EDGES_PER_NODE: usize = 10;
/// A question to the solver counts as so many edges.
const EDGES_PER_QUESTION: usize = 20;

/// The states that a graph is made of.
pub struct Space<'a> {
    pub stepper: &'a Stepper<'a>,
    pub exploration: &'a Exploration<'a>,
    pub arguments: Arguments<'a>,
    pub conditions: &'a mut Conditions,
    pub(super) states: IndexSet<State, FxBuildHasher>,
    /// Whether they are known not to be all.
    is_partial: bool,
    /// By state, stimuli that a script or a walk needs there.
    extra: FxHashMap<State, Vec<Stimulus>>,
}

/// Why the states that some product gets to are not known.
enum Overflow {
    States,
    Kinds,
}

pub(super) fn unfold(model: &Model, conditions: &mut Conditions, exploration: &Exploration) -> Graph {
    let stepper = Stepper::new(model);
    let (arguments, states) = (Arguments::new(&stepper, exploration), IndexSet::from_iter([stepper.initial()]));
    let extra = FxHashMap::default();
    let mut space = Space { stepper: &stepper, exploration, arguments, conditions, states, is_partial: false, extra };
    exploration.scripts.iter().for_each(|script| space.follow(script));
    let (itineraries, extent) = exploration.itineraries.unzip();
    let missed = itineraries.into_iter().flatten().filter(|itinerary| !space.travel(itinerary)).count();
    let scripted = space.states.len();
    let graph = match space.arguments.is_exact {
        true => space.search(scripted),
        false => space.grow(scripted + FIRST_STATES),
    };
    if let Some(graph) = graph.filter(|graph| graph.is_whole) {
        return graph;
    }
    space.states.truncate(scripted + FIRST_STATES);
    space.is_partial = true;
    guide::walk_to_every_rule(&mut space);
    let graph = space.connect(None, |space, marker, at| space.attempts(at, marker, Newcomers::None));
    let graph = graph.unwrap_or_else(|| Graph::empty(model, space.conditions));
    Graph { is_whole: false, sequences: extent.filter(|_| missed == 0), ..graph }
}

/// Every condition that a step may ask about.
fn conditions_asked(model: &Model) -> impl Iterator<Item = Condition> {
    let in_rules = model.rules.values().flat_map(|rule| &rule.data).flat_map(|data| data.terms());
    let invariants = model.parts.iter().flat_map(|part| &part.invariants).map(|invariant| &invariant.term);
    let leaves =
        in_rules.chain(invariants).chain(model.variables.values().map(|it| &it.initial)).flat_map(Term::leaves);
    let in_terms = leaves.filter_map(|leaf| if let Leaf::Feature(condition) = leaf { Some(condition) } else { None });
    let of_parts = model.parts.iter().map(|part| part.condition);
    let of_places = model.initial.iter().map(|&place| model.places[place].guard.condition);
    let of_rules = model.rules.values().map(|rule| rule.condition);
    in_terms.chain(of_parts).chain(of_places).chain(of_rules).chain([model.guard.condition])
}

impl Space<'_> {
    /// Makes a step part of the graph.
    pub fn keep(&mut self, from: &State, stimulus: &Stimulus, to: &State) {
        self.states.insert(to.clone());
        if matches!(stimulus, Stimulus::Action(_, arguments) if !arguments.is_empty()) {
            let extra = self.extra.entry(from.clone()).or_default();
            extra.extend((!extra.contains(stimulus)).then(|| stimulus.clone()));
        }
    }

    /// Every step that a stimulus can cause, in one product or in any.
    pub fn steps(&mut self, from: &State, stimulus: &Stimulus, product: Option<&Assignment>) -> Vec<Step> {
        let stepper = self.stepper;
        let (outcomes, _) = Forks::all(self.conditions, product, |forks| stepper.step(from, stimulus, forks));
        outcomes.into_iter().filter_map(|(step, _)| step.ok()).filter(|step| !step.firings.is_empty()).collect()
    }

    pub(super) fn stimuli(&mut self, state: &State) -> Vec<Stimulus> {
        let usual = self.arguments.stimuli(state, self.conditions);
        match self.extra.get(state) {
            Some(extra) => usual.into_iter().chain(extra.iter().cloned()).unique().collect(),
            None => usual,
        }
    }

    /// The graph of all states, unless they are too many. The first few are those of the scripts.
    fn search(&mut self, scripted: usize) -> Option<Graph> {
        let (model, most) = (self.stepper.model, scripted + self.exploration.most_nodes);
        let is_featured = conditions_asked(model).any(|condition| condition != Condition::TRUE);
        let first = self.grow(if is_featured { most.min(scripted + FEW_STATES) } else { most });
        if first.is_some() || !is_featured {
            return first;
        }
        let known = self.states.len();
        let kinds = Kinds::new(self.exploration.features, self.conditions, conditions_asked(model));
        match kinds.ok_or(Overflow::Kinds).and_then(|mut kinds| self.keep_reached(&mut kinds, most)) {
            Ok(mut attempts) => self.connect(None, |_, _, at| std::mem::take(&mut attempts[at])),
            Err(Overflow::States) => None,
            Err(Overflow::Kinds) => {
                self.states.truncate(known);
                self.grow(most)
            }
        }
    }

    /// Makes the states those that some product gets to, and gives the attempts that one makes in each.
    fn keep_reached(&mut self, kinds: &mut Kinds, most: usize) -> Result<Vec<Vec<Attempt>>, Overflow> {
        let (start, marker) = (Graph::empty(self.stepper.model, self.conditions).condition, self.marker());
        let (mut known, mut tried, mut overflow) = (FxHashMap::default(), 0, Overflow::Kinds);
        let start = kinds.satisfying(start, self.conditions).ok_or(Overflow::Kinds)?;
        let reach = kinds.spread(vec![(0, start)], |kinds, at| {
            let (attempts, mut steps) = (self.attempts(at, &marker, Newcomers::Of(kinds)), Vec::new());
            for (to, condition) in attempts.iter().filter_map(|it| Some((it.to.filter(|&to| to != at)?, it.condition)))
            {
                steps.push((to, kinds.satisfying(condition, self.conditions)?));
            }
            tried += attempts.len();
            known.insert(at, attempts);
            let has_room = self.has_room(most, known.len(), tried / 4);
            overflow = if has_room { Overflow::Kinds } else { Overflow::States };
            has_room.then_some(steps)
        });
        let reach = reach.ok_or(overflow)?;
        let reached = (0..self.states.len()).filter(|&at| at == 0 || reach.at(at) != KindSet::NONE).collect_vec();
        let mut all = Vec::with_capacity(reached.len());
        for &at in &reached {
            let mut attempts = known.remove(&at).unwrap_or_default();
            for attempt in &mut attempts {
                attempt.to = attempt.to.and_then(|to| reached.binary_search(&to).ok());
                if kinds.among(reach.at(at), attempt.condition, self.conditions) == Some(KindSet::NONE) {
                    attempt.rule_out();
                }
            }
            all.push(attempts);
        }
        let states = std::mem::take(&mut self.states).into_iter().enumerate();
        self.states = states.filter(|(at, _)| reached.binary_search(at).is_ok()).map(|(_, state)| state).collect();
        Ok(all)
    }

    fn has_room(&self, most: usize, states: usize, edges: usize) -> bool {
        let work = edges + EDGES_PER_QUESTION * self.arguments.questions;
        states <= most
            && work <= EDGES_PER_NODE * most.max(Exploration::MOST_NODES)
            && self.exploration.goes_on(states, most)
    }

    fn marker(&self) -> Marker {
        Marker::new(self.stepper.model, self.exploration.data, self.is_partial)
    }

    /// The graph over the states and all that follow from them, unless that has more than `most`.
    fn grow(&mut self, most: usize) -> Option<Graph> {
        self.connect(Some(most), |space, marker, at| space.attempts(at, marker, Newcomers::All))
    }

    /// The graph of the attempts in each state. `None` if there come to be more states than `most`.
    fn connect(
        &mut self,
        most: Option<usize>,
        mut attempts_at: impl FnMut(&mut Self, &Marker, usize) -> Vec<Attempt>,
    ) -> Option<Graph> {
        let (stepper, model, exploration) = (self.stepper, self.stepper.model, self.exploration);
        let (mut graph, mut marker) = (Graph::empty(model, self.conditions), self.marker());
        let (initial, _) = Forks::all(self.conditions, None, |forks| stepper.check_initial(forks));
        let fault = |(checked, condition): (Result<(), Fault>, _)| {
            Some(FaultySpot { node: Graph::initial(), condition, stimulus: None, fault: checked.err()? })
        };
        graph.faults.extend(initial.into_iter().filter_map(fault));
        let (mut tried, waits) = (0, exploration.waits(model));
        while let Some(state) = self.states.get_index(graph.nodes.len()) {
            let (node, first): (NodeId, _) = (graph.add_node(model, &state.tokens, self.conditions), graph.edges.len());
            let (is_calm, attempts) =
                (state.timers.iter().all(Option::is_none), attempts_at(self, &marker, node.index()));
            tried += attempts.len();
            let left_out = attempts.into_iter().filter_map(|it| it.enter(node, &mut graph, &mut marker)).collect_vec();
            waits.iter().filter(|_| is_calm).for_each(|&timeout| graph.add_wait(model, node, timeout));
            graph.close_node(model, (first, &left_out), exploration.refusals, self.conditions);
            if most.is_some_and(|most| !self.has_room(most, self.states.len(), graph.edges.len().max(tried / 4))) {
                return None;
            }
        }
        let (is_whole, is_sampled) = (graph.is_whole && self.arguments.is_exact, !self.arguments.sampled.is_empty());
        let states = self.states.iter().cloned().collect();
        Some(Graph { states, marks: marker.finish(), is_whole, is_sampled, ..graph })
    }
}
