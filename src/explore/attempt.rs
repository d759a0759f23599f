//! The ways in which each stimulus can go in one state, and the edges and faults that they become.

use cranelift_entity::EntityRef;

use super::choice::Forks;
use super::marks::{Marker, Measures};
use super::step::Firing;
use super::unfold::Space;
use super::{Edge, EdgeId, Fault, FaultySpot, Graph, KindSet, Kinds, NodeId, Refusals, State, Step, Stimulus, Values};
use crate::ir::{ActionId, EventKind, Model, Source};
use crate::logic::Condition;

/// Which steps may lead to states that are not there yet.
pub enum Newcomers<'k> {
    None,
    All,
    /// Those that one of these kinds of product can take.
    Of(&'k mut Kinds),
}

/// One way in which a stimulus can go.
pub struct Attempt {
    input: Option<ActionId>,
    pub condition: Condition,
    /// The index of the state that it leads to, if that is there.
    pub to: Option<usize>,
    outcome: Outcome,
}

enum Outcome {
    Step(Box<Taken>),
    /// Nothing happens, and no test asks for that.
    Nothing,
    /// It has no edge, but nor is its input refused.
    LeftOut,
    Fault(Box<(Stimulus, Fault)>),
    /// It is too much to follow.
    Unknown,
}

struct Taken {
    edge: Edge,
    stimulus: Stimulus,
    firings: Vec<Firing>,
    measures: Measures,
}

impl Space<'_> {
    /// For the state with this index.
    pub(super) fn attempts(&mut self, at: usize, marker: &Marker, mut newcomers: Newcomers) -> Vec<Attempt> {
        let (stepper, model, state) = (self.stepper, self.stepper.model, &self.states[at].clone());
        let known = if let Newcomers::Of(_) = newcomers { self.implied_by(state) } else { Condition::TRUE };
        let mut attempts = Vec::new();
        for stimulus in &self.stimuli(state) {
            let input = match *stimulus {
                Stimulus::Action(action, _) if let Source::Form(opener) = model.sources[action] => opener,
                Stimulus::Action(action, _) => Some(action),
                Stimulus::Internal(_) => None,
            };
            let (ways, is_every_way) = Forks::within(self.conditions, known, |forks| {
                stepper.step(state, stimulus, forks).map(|step| (step, marker.measure(stepper, state, stimulus, forks)))
            });
            let unknown = Attempt { input, condition: Condition::FALSE, to: None, outcome: Outcome::Unknown };
            attempts.extend((!is_every_way).then_some(unknown));
            for (way, condition) in ways.into_iter().filter(|&(_, condition)| condition != Condition::FALSE) {
                let (to, outcome) = match way {
                    Err(Fault::TooLarge) => (None, Outcome::Unknown),
                    Err(fault) => (None, Outcome::Fault(Box::new((stimulus.clone(), fault)))),
                    Ok((step, measures)) if step.firings.is_empty() => {
                        (Some(at), self.refusal(input, stimulus, step, measures))
                    }
                    Ok((mut step, measures)) => {
                        let to = self.index_of(std::mem::take(&mut step.to), condition, &mut newcomers);
                        (to, to.map_or(Outcome::LeftOut, |_| taken(model, stimulus, step, measures)))
                    }
                };
                attempts.push(Attempt { input, condition, to, outcome });
            }
        }
        attempts
    }

    /// What every product that is in a state satisfies. A part that has left its initial state is there, and so is its state.
    fn implied_by(&mut self, state: &State) -> Condition {
        let model = self.stepper.model;
        let moved = itertools::izip!(&state.tokens, &model.initial, &model.parts).filter(|(at, first, _)| at != first);
        self.conditions.and(moved.flat_map(|(&at, _, part)| [part.condition, model.places[at].guard.condition]))
    }

    fn index_of(&mut self, state: State, condition: Condition, newcomers: &mut Newcomers) -> Option<usize> {
        let is_welcome = match newcomers {
            Newcomers::None => false,
            Newcomers::All => true,
            Newcomers::Of(kinds) => kinds.satisfying(condition, self.conditions) != Some(KindSet::NONE),
        };
        if is_welcome { Some(self.states.insert_full(state).0) } else { self.states.get_index_of(&state) }
    }

    /// For a step in which no rule fires.
    fn refusal(&self, input: Option<ActionId>, stimulus: &Stimulus, step: Step, measures: Measures) -> Outcome {
        let model = self.stepper.model;
        let is_wanted = self.exploration.refusals != Refusals::Omitted || !measures.is_empty();
        match input {
            // Another of the entity's transitions begins with it.
            Some(_) if model.has_dialogues() && step.exchange.is_none() => Outcome::LeftOut,
            Some(input) if is_wanted && model.sources[input] == Source::Tester => {
                taken(model, stimulus, step, measures)
            }
            _ => Outcome::Nothing,
        }
    }
}

impl Attempt {
    /// For one that no product makes.
    pub fn rule_out(&mut self) {
        if self.condition != Condition::FALSE {
            self.outcome = Outcome::LeftOut;
        }
    }

    /// Adds it to a graph. One that is taken but has no edge gives its input and its condition.
    pub fn enter(self, node: NodeId, graph: &mut Graph, marker: &mut Marker) -> Option<(Option<ActionId>, Condition)> {
        let Self { input, condition, to, outcome } = self;
        match (outcome, to) {
            (Outcome::Step(taken), Some(to)) => {
                let edge = Edge { from: node, to: NodeId::new(to), condition, ..taken.edge };
                let id = same_refusal(graph, &edge).unwrap_or_else(|| graph.edges.push(edge));
                marker.record(id, taken.measures, &taken.stimulus, &taken.firings);
                return None;
            }
            (Outcome::Nothing, _) => return None,
            (Outcome::Step(_) | Outcome::LeftOut, _) => {}
            (Outcome::Fault(fault), _) => {
                graph.faults.push(FaultySpot { node, condition, stimulus: Some(fault.0), fault: fault.1 });
            }
            (Outcome::Unknown, _) => graph.is_whole = false,
        }
        Some((input, condition))
    }
}

/// Several of an entity's forms can start with the very same input, which is refused only once.
fn same_refusal(graph: &Graph, edge: &Edge) -> Option<EdgeId> {
    (edge.is_refusal() && edge.exchange().is_some()).then_some(())?;
    let mut own = graph.edges.iter().rev().take_while(|(_, other)| other.from == edge.from);
    own.find(|(_, other)| other.condition == edge.condition && other.looks_like(edge)).map(|(id, _)| id)
}

/// Its edge gets its ends and its condition on entering a graph.
fn taken(model: &Model, stimulus: &Stimulus, step: Step, measures: Measures) -> Outcome {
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
    let (from, values) = (Graph::initial(), has_values.then(|| Box::new(values)));
    let edge = Edge { from, to: from, condition: Condition::TRUE, input, outputs, rules, values };
    Outcome::Step(Box::new(Taken { edge, stimulus: stimulus.clone(), firings: step.firings, measures }))
}
