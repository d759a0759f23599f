//! What one product of a model does, in the terms of a suite's steps.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;
use smol_str::SmolStr;

use super::timing::Window;
use crate::emit::Subject;
use crate::explore::Lists;
use crate::ir::{PlaceId, RuleId};
use crate::logic::Assignment;
use crate::source::Span;
use crate::suite::{Output, Step};

pub type State = crate::ir::Tokens;

/// What sets off a step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cue {
    Input(SmolStr, Vec<Value>),
    Timeout(SmolStr),
    Internal,
}

impl Cue {
    pub fn of(step: &Step) -> Self {
        step.action.clone().map_or(Self::Internal, |action| Self::Input(action, Vec::new()))
    }
}

/// A step that the product can take, and where that leaves it.
#[derive(Clone, Debug)]
pub struct Move {
    pub step: Arc<Step>,
    pub to: State,
}

pub struct Behaviour<'a> {
    pub subject: Subject<'a>,
    rules: Lists<PlaceId, RuleId>,
}

pub fn output(name: SmolStr, _: Vec<Value>) -> Output {
    Output { name }
}

pub fn starts(_: &Step) -> &[SmolStr] {
    &[]
}

impl<'a> Behaviour<'a> {
    pub fn new(subject: Subject<'a>, product: &Assignment) -> Self {
        let (model, holds) = (subject.model, subject.conditions.evaluate(std::slice::from_ref(product)));
        let rules =
            model.rules.iter().filter(|(_, rule)| holds(rule.condition) & holds(model.guard.condition) & 1 == 1);
        let rules = rules.map(|(id, rule)| (rule.take[0], id)).collect_vec();
        Self { subject, rules: Lists::grouped(model.places.len(), rules.into_iter()) }
    }

    pub(super) fn initial(&self) -> State {
        self.subject.model.initial.clone()
    }

    pub(super) fn describe(&self, state: &State) -> String {
        self.subject.model.places[state[0]].name.to_string()
    }

    /// Every way to react. There is none if the cue is refused.
    pub(super) fn moves(&self, state: &State, cue: &Cue) -> Vec<Move> {
        let model = self.subject.model;
        let moves = self.rules[state[0]].iter().map(|&id| &model.rules[id]).filter_map(|rule| {
            let action = rule.interaction.input.map(|input| model.actions[input].clone());
            (action.clone().map_or(Cue::Internal, |action| Cue::Input(action, Vec::new())) == *cue)
                .then(|| Step {
                    from: model.places[state[0]].name.clone(),
                    action,
                    expect: rule.interaction.outputs.iter().map(|name| output(name.clone(), Vec::new())).collect(),
                    to: model.places[rule.give[0]].name.clone(),
                    via: Some(rule.name.clone()),
                    ..Step::default()
                })
                .map(|step| Move { step: Arc::new(step), to: rule.give.clone() })
        });
        moves.collect()
    }

    /// The inputs that some transition here waits for.
    pub(super) fn inputs(&self, state: &State) -> Vec<SmolStr> {
        let model = self.subject.model;
        let inputs = self.rules[state[0]].iter().filter_map(|&id| model.rules[id].interaction.input);
        inputs.unique().map(|input| model.actions[input].clone()).collect()
    }

    /// The timers that run, each with its range in real time.
    pub(super) fn timers(&self, _: &State, scale: f64) -> Vec<(SmolStr, Window)> {
        std::iter::empty().map(|(name, min, max)| (name, Window::of_timer(min, max, scale))).collect()
    }

    /// The ways to take a step of a test, whatever outputs it expects.
    pub(super) fn retake(&self, state: &State, step: &Step) -> Vec<Move> {
        let moves = self.moves(state, &Cue::of(step));
        match (step.refused, moves.is_empty()) {
            (false, _) => moves,
            (true, false) => Vec::new(),
            (true, true) => {
                let here = SmolStr::from(self.describe(state));
                vec![Move { step: Arc::new(Step { from: here.clone(), to: here, ..step.clone() }), to: state.clone() }]
            }
        }
    }

    /// Whether the product has a path with these inputs and outputs.
    pub fn can_run(&self, steps: &[Arc<Step>]) -> bool {
        let advance = |states: Vec<State>, step: &Arc<Step>| {
            let moves = states.iter().flat_map(|state| self.retake(state, step));
            let states = moves.filter(|way| way.step.expect == step.expect).map(|way| way.to).unique().collect_vec();
            (!states.is_empty()).then_some(states)
        };
        steps.iter().try_fold(vec![self.initial()], advance).is_some()
    }

    /// Where a step is written: its transition or, for a refusal, its state.
    pub(super) fn span_of(&self, step: &Step) -> Option<Span> {
        let model = self.subject.model;
        let rule = model.rules.values().find(|rule| Some(&rule.name) == step.via.as_ref()).map(|rule| rule.span);
        rule.or_else(|| model.places.values().find(|place| place.name == step.from).map(|place| place.span))
    }
}
