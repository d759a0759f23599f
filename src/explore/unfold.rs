//! The graph of a model with data, timers or parts: a node for each state that it can be in.
//!
//! A breadth-first search takes all of a small state space. Of a large one it keeps the start; [guided walks](super::guide)
//! add the states on some way to every rule, and the graph is then every step between the states kept.

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::arguments::Arguments;
use super::choice::Forks;
use super::marks::Marker;
use super::{
    Edge, Exploration, Fault, FaultySpot, Graph, NodeId, Refusals, Sighting, State, Step, Stepper, Stimulus, Values,
    guide,
};
use crate::check::WrittenTest;
use crate::ir::{ActionId, EventKind, Model, Source};
use crate::logic::data::Value;
use crate::logic::{Assignment, Condition, Conditions};

/// How many of the first states are kept when not all can be.
const FIRST_STATES: usize = 300;
const EDGES_PER_NODE: usize = 10;
/// A question to the solver counts as so many edges.
const EDGES_PER_QUESTION: usize = 20;

/// The states that a graph is made of.
pub struct Space<'a> {
    pub stepper: &'a Stepper<'a>,
    pub arguments: Arguments<'a>,
    pub conditions: &'a mut Conditions,
    states: IndexSet<State, FxBuildHasher>,
    /// By state, stimuli that a script or a walk needs there.
    extra: FxHashMap<State, Vec<Stimulus>>,
}

pub(super) fn unfold(model: &Model, conditions: &mut Conditions, exploration: &Exploration) -> Graph {
    let stepper = Stepper::new(model);
    let (mut arguments, states) =
        (Arguments::new(&stepper, exploration.data), IndexSet::from_iter([stepper.initial()]));
    arguments.tries_openers = exploration.refusals != Refusals::Omitted;
    let mut space = Space { stepper: &stepper, arguments, conditions, states, extra: FxHashMap::default() };
    exploration.scripts.iter().for_each(|script| space.follow(script));
    let scripted = space.states.len();
    let room = if space.arguments.is_exact { exploration.most_nodes } else { FIRST_STATES };
    if let Some(graph) = space.connect(exploration, Some(scripted + room)).filter(|graph| graph.is_whole) {
        return graph;
    }
    space.states.truncate(scripted + FIRST_STATES);
    guide::walk_to_every_rule(&mut space, exploration);
    let graph = space.connect(exploration, None).unwrap_or_else(|| Graph::empty(model, space.conditions));
    Graph { is_whole: false, ..graph }
}

impl Space<'_> {
    /// Makes a step part of the graph.
    pub fn keep(&mut self, from: &State, stimulus: &Stimulus, to: &State) {
        self.states.insert(to.clone());
        if matches!(stimulus, Stimulus::Action(_, arguments) if !arguments.is_empty()) {
            self.extra.entry(from.clone()).or_default().push(stimulus.clone());
        }
    }

    /// Every step that a stimulus can cause, in one product or in any.
    pub fn steps(&mut self, from: &State, stimulus: &Stimulus, product: Option<&Assignment>) -> Vec<Step> {
        let stepper = self.stepper;
        let (outcomes, _) = Forks::all(self.conditions, product, |forks| stepper.step(from, stimulus, forks));
        outcomes.into_iter().filter_map(|(step, _)| step.ok()).filter(|step| !step.firings.is_empty()).collect()
    }

    /// Keeps every state that a written test can be in.
    fn follow(&mut self, script: &WrittenTest) {
        /// A test that leaves its arguments open could otherwise fan out without end.
        const MOST_AT_ONCE: usize = 200;
        let model = self.stepper.model;
        let mut at: IndexSet<State, FxBuildHasher> = IndexSet::from_iter([self.stepper.initial()]);
        for written in &script.steps {
            let mut next = 0;
            while let Some(state) = at.get_index(next).filter(|_| next < MOST_AT_ONCE).cloned() {
                let by_itself = match model.has_dialogues() {
                    true => self.stimuli_for(&state, &[]),
                    false => (0..model.parts.len()).map(Stimulus::Internal).collect(),
                };
                at.extend(self.take(&state, by_itself));
                next += 1;
            }
            if let Some(events) = written.events.as_ref().filter(|_| !written.refused) {
                for state in std::mem::take(&mut at).into_iter().take(MOST_AT_ONCE) {
                    let stimuli = self.stimuli_for(&state, events);
                    at.extend(self.take(&state, stimuli));
                }
                continue;
            }
            let is_named = |&action: &ActionId| Some(&model.actions[action]) == written.input.as_ref();
            let Some(action) = model.actions.keys().rfind(is_named) else { continue };
            let pattern = written.values.first().cloned().unwrap_or_default();
            for state in std::mem::take(&mut at).into_iter().take(MOST_AT_ONCE) {
                let stimuli = self.completions(&state, action, &pattern);
                let reached = self.take(&state, stimuli);
                at.extend(if written.refused { vec![state] } else { reached });
            }
        }
    }

    /// An action with the arguments that a pattern gives, and the usual ones for those that it leaves open.
    fn completions(&mut self, state: &State, action: ActionId, pattern: &[Option<Value>]) -> Vec<Stimulus> {
        let types = &self.stepper.model.signatures[action];
        let usual = self.arguments.stimuli(state, self.conditions).into_iter().filter_map(|stimulus| match stimulus {
            Stimulus::Action(other, arguments) if other == action => Some(arguments),
            _ => None,
        });
        let filled = |open: Vec<Value>| {
            let given = |(index, any): (usize, Value)| pattern.get(index).cloned().flatten().unwrap_or(any);
            open.into_iter().enumerate().map(given).collect_vec()
        };
        let lists = usual.chain([types.iter().map(|of| of.nth(0)).collect()]).map(filled).unique();
        let lists = lists.filter(|arguments| arguments.iter().zip(types).all(|(value, of)| of.contains(value)));
        lists.map(|arguments| Stimulus::Action(action, arguments)).collect()
    }

    /// What sets off the steps of an entity that have the inputs and timeouts among these events.
    fn stimuli_for(&mut self, state: &State, events: &[Sighting]) -> Vec<Stimulus> {
        let stepper = self.stepper;
        let (forms, _) = Forks::all(self.conditions, None, |forks| stepper.forms_for(state, events, forks));
        let forms = forms.into_iter().flat_map(|(forms, _)| forms).unique().collect_vec();
        forms.iter().flat_map(|(form, pattern)| self.completions(state, *form, pattern)).collect()
    }

    fn take(&mut self, from: &State, stimuli: Vec<Stimulus>) -> Vec<State> {
        let mut reached = Vec::new();
        for stimulus in stimuli {
            self.keep(from, &stimulus, from);
            reached.extend(self.steps(from, &stimulus, None).into_iter().map(|step| step.to));
        }
        self.states.extend(reached.iter().cloned());
        reached
    }

    /// The graph over the states. With `most`, it takes in new ones too, and is `None` if that makes it larger.
    fn connect(&mut self, exploration: &Exploration, most: Option<usize>) -> Option<Graph> {
        let (stepper, model) = (self.stepper, self.stepper.model);
        let (mut graph, mut marker) = (Graph::empty(model, self.conditions), Marker::new(model, exploration.data));
        let (initial, _) = Forks::all(self.conditions, None, |forks| stepper.check_initial(forks));
        let fault = |(checked, condition): (Result<(), Fault>, _)| {
            Some(FaultySpot { node: Graph::initial(), condition, stimulus: None, fault: checked.err()? })
        };
        graph.faults.extend(initial.into_iter().filter_map(fault));
        let mut tried = 0;
        while let Some(state) = self.states.get_index(graph.nodes.len()).cloned() {
            let (node, first) = (graph.add_node(model, &state.tokens, self.conditions), graph.edges.len());
            let extra = self.extra.get(&state).cloned().unwrap_or_default();
            let mut left_out = Vec::new();
            for stimulus in self.arguments.stimuli(&state, self.conditions).into_iter().chain(extra).unique() {
                let input = match stimulus {
                    Stimulus::Action(action, _) if let Source::Form(opener) = model.sources[action] => opener,
                    Stimulus::Action(action, _) => Some(action),
                    Stimulus::Internal(_) => None,
                };
                let run = |forks: &mut Forks| {
                    stepper
                        .step(&state, &stimulus, forks)
                        .map(|step| (step, marker.measure(stepper, &state, &stimulus, forks)))
                };
                let (outcomes, is_every_outcome) = Forks::all(self.conditions, None, run);
                graph.is_whole &= is_every_outcome;
                tried += outcomes.len();
                for (outcome, condition) in outcomes.into_iter().filter(|&(_, condition)| condition != Condition::FALSE)
                {
                    match outcome {
                        Err(Fault::TooLarge) => {
                            graph.is_whole = false;
                            left_out.push((input, condition));
                        }
                        Err(fault) => {
                            graph.faults.push(FaultySpot { node, condition, stimulus: Some(stimulus.clone()), fault });
                            left_out.push((input, condition));
                        }
                        Ok((step, measured)) => {
                            let is_wanted = exploration.refusals != Refusals::Omitted || !measured.is_empty();
                            let can_be_refused = input.is_some_and(|action| model.sources[action] == Source::Tester)
                                && step.exchange.is_some() == model.has_dialogues();
                            let to = if most.is_some() {
                                Some(self.states.insert_full(step.to.clone()).0)
                            } else {
                                self.states.get_index_of(&step.to)
                            };
                            let only_begins = model.has_dialogues() && input.is_some() && step.exchange.is_none();
                            left_out.extend((to.is_none() || only_begins).then_some((input, condition)));
                            if let Some(to) = to.filter(|_| !step.firings.is_empty() || (is_wanted && can_be_refused)) {
                                marker.record(graph.edges.next_key(), measured, &stimulus, &step);
                                graph.edges.push(edge(model, [node, NodeId::new(to)], condition, &stimulus, step));
                            }
                        }
                    }
                }
            }
            graph.close_node(model, (first, &left_out), exploration.refusals, self.conditions);
            let work = graph.edges.len().max(tried / 4) + EDGES_PER_QUESTION * self.arguments.questions;
            if most.is_some_and(|most| {
                self.states.len() > most || work > EDGES_PER_NODE * most.max(Exploration::MOST_NODES)
            }) {
                return None;
            }
        }
        let (is_whole, is_sampled) = (graph.is_whole && self.arguments.is_exact, self.arguments.is_sampled);
        Some(Graph {
            states: self.states.iter().cloned().collect(),
            marks: marker.finish(),
            is_whole,
            is_sampled,
            ..graph
        })
    }
}

fn edge(model: &Model, [from, to]: [NodeId; 2], condition: Condition, stimulus: &Stimulus, step: Step) -> Edge {
    let (input, given) = match (step.exchange.as_ref().map(|exchange| exchange.opener()), stimulus) {
        (Some(Some(opener)), _) => {
            (model.interface.action(opener), opener.arguments.iter().filter_map(|it| it.value().cloned()).collect())
        }
        (None, Stimulus::Action(action, arguments)) => (Some(*action), arguments.clone()),
        _ => (None, Vec::new()),
    };
    let rules = step.rules().collect();
    let (mut outputs, shown): (Vec<_>, Vec<_>) = step.outputs.into_iter().unzip();
    let events = step.exchange.iter().flat_map(|exchange| exchange.tree.first_run());
    outputs.extend(events.filter(|event| event.kind == EventKind::Output).map(|event| event.name.clone()));
    let arguments = [given].into_iter().chain(shown).collect();
    let values = Values { arguments, starts: step.starts, exchange: step.exchange };
    let has_values = !values.starts.is_empty()
        || values.exchange.is_some()
        || values.arguments.iter().any(|arguments| !arguments.is_empty());
    Edge { from, to, condition, input, outputs, rules, values: has_values.then(|| Box::new(values)) }
}
