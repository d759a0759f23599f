//! What one product of a model does, in the terms of a suite's steps.

use std::sync::Arc;
use std::time::Duration;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::protocol::Emission;
use super::talk::Underway;
use super::timing::Window;
use crate::check::timeout_of;
use crate::emit::Subject;
pub use crate::explore::State;
use crate::explore::activity::Names;
use crate::explore::{self, Chooser, EveryChoice, Fault, InProduct, Stepper, Stimulus};
use crate::ir::{ActionId, Control, Interaction, Model, Rule, Source};
use crate::logic::Assignment;
use crate::logic::data::Value;
use crate::source::Span;
use crate::suite::{Occurrence, Step};

/// What sets off a step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cue {
    Input(SmolStr, Vec<serde_json::Value>),
    Timeout(SmolStr),
    Internal,
    /// The inputs and timeouts of an entity's step.
    Events(Vec<explore::Sighting>),
}

impl Cue {
    pub fn of(step: &Step) -> Self {
        match (&step.wait, &step.action) {
            _ if let Some(events) = step.sightings() => {
                Self::Events(events.into_iter().filter(|it| it.is_stimulus()).collect())
            }
            (Some(wait), _) => Self::Timeout(wait.timer.clone()),
            (None, Some(action)) => Self::Input(action.clone(), step.args.clone()),
            (None, None) => Self::Internal,
        }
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
    product: Assignment,
    pub(super) stepper: Stepper<'a>,
    actions: FxHashMap<&'a SmolStr, ActionId>,
    /// An activity's.
    pub(super) names: Names<'a>,
    /// How long to listen for an output that may or may not come, unless the user says.
    pub(super) settle: Duration,
}

/// For those who watch a clock: a state that does not say which of its running timers must expire first.
pub fn in_real_time(mut state: State) -> State {
    state.timers.iter_mut().flatten().for_each(|left| *left = explore::Window { min: 0, max: 0 });
    state
}

/// An entity's outputs cross a network. An adapter for a model that never speaks unasked has no events to wait for.
fn usual_settling(model: &Model) -> Duration {
    let speaks_unasked = |rule: &Rule| {
        let Interaction { input, outputs } = &rule.interaction;
        !outputs.is_empty() && input.is_none_or(|input| matches!(model.sources[input], Source::Timer(_)))
    };
    Duration::from_millis(match model.control {
        _ if model.has_dialogues() => 100,
        Control::Parts if model.rules.values().any(speaks_unasked) => 10,
        _ => 0,
    })
}

impl<'a> Behaviour<'a> {
    pub fn new(subject: Subject<'a>, product: &Assignment) -> Self {
        let actions = subject.model.actions.iter().map(|(action, name)| (name, action)).collect();
        let names = subject.model.activity().map(|activity| Names::new(subject.model, activity)).unwrap_or_default();
        let settle = usual_settling(subject.model);
        Self { subject, product: product.clone(), stepper: Stepper::new(subject.model), actions, names, settle }
    }

    pub(super) fn has_model(&self) -> bool {
        self.chooser().has(self.subject.model.guard.condition)
    }

    /// Whether the system may send this at any time.
    pub(super) fn ignores(&self, Emission { output, gate }: &Emission) -> bool {
        let mut ignored = self.subject.model.interface.ignored.iter();
        ignored.any(|(at, name)| *name == output.name && gate.as_ref().is_none_or(|gate| gate == at))
    }

    pub(super) fn chooser(&self) -> InProduct<'_> {
        InProduct { product: &self.product, conditions: self.subject.conditions }
    }

    pub(super) fn product(&self) -> &Assignment {
        &self.product
    }

    pub(super) fn initial(&self) -> State {
        self.stepper.initial()
    }

    pub(super) fn describe(&self, state: &State) -> SmolStr {
        self.stepper.name(state)
    }

    pub(super) fn variables(&self, state: &State) -> Vec<(&SmolStr, Value)> {
        let variables = self.subject.model.variables.iter();
        variables
            .filter_map(|(id, it)| Some((&it.name, self.stepper.value(state, id, &mut self.chooser()).ok()?)))
            .collect()
    }

    /// The ways to react, the one written first before the others. There is none if the cue is refused.
    pub(super) fn moves(&self, state: &State, cue: &Cue) -> Vec<Move> {
        match cue {
            Cue::Input(name, args) if self.subject.model.activity().is_some() => self.moves_for(
                state,
                &Step { action: Some(name.clone()), args: args.clone(), ..Step::default() },
                false,
            ),
            _ => self.outcomes(state, cue).flatten().collect(),
        }
    }

    /// The same for a step of a test. If it `is_exact`, it must name all the informal guards that it needs.
    pub(super) fn moves_for(&self, state: &State, step: &Step, is_exact: bool) -> Vec<Move> {
        match self.subject.model.activity() {
            Some(_) => self.act(state, step, is_exact).unwrap_or_default(),
            None => self.moves(state, &Cue::of(step)),
        }
    }

    /// As [`Self::moves`], one at a time, and with the model's own errors.
    pub(super) fn outcomes<'s>(
        &'s self,
        state: &'s State,
        cue: &Cue,
    ) -> impl Iterator<Item = Result<Move, Fault>> + use<'s, 'a> {
        self.stimuli(state, cue).into_iter().flat_map(move |stimulus| {
            let outcomes = EveryChoice::all(self.chooser(), move |choice| {
                self.stepper.step(state, &stimulus, choice).map(|step| self.spell(state, &stimulus, step)).transpose()
            });
            outcomes.flatten()
        })
    }

    fn stimuli(&self, state: &State, cue: &Cue) -> Vec<Stimulus> {
        let model = self.subject.model;
        let input = |name, args: &[serde_json::Value]| {
            let action = *self.actions.get(name).filter(|&&action| model.sources[action] == Source::Tester)?;
            let values = args.iter().map(Value::from_json).collect::<Option<Vec<_>>>()?;
            (values.len() == model.signatures[action].len()).then_some(Stimulus::Action(action, values))
        };
        match cue {
            _ if !self.has_model() || model.activity().is_some() => Vec::new(),
            Cue::Events(events) => self.stimuli_for(state, events),
            _ if model.has_dialogues() => self.event_of(cue).map_or_else(Vec::new, |it| self.stimuli_for(state, &[it])),
            Cue::Input(name, args) => Vec::from_iter(input(name, args)),
            Cue::Timeout(timer) => {
                Vec::from_iter(self.actions.get(&timeout_of(timer)).map(|&action| Stimulus::Action(action, Vec::new())))
            }
            Cue::Internal => (0..model.parts.len()).map(Stimulus::Internal).collect(),
        }
    }

    fn spell(&self, from: &State, stimulus: &Stimulus, taken: explore::Step) -> Option<Move> {
        let (input, arguments) = match stimulus {
            _ if let Some(exchange) = &taken.exchange => {
                (exchange.opener().and_then(|it| self.subject.model.interface.action(it)), &[][..])
            }
            Stimulus::Action(action, values) => (Some(*action), &values[..]),
            Stimulus::Internal(_) => (None, &[][..]),
        };
        (!taken.firings.is_empty()).then(|| self.moved(from, input, arguments, taken))
    }

    fn moved(&self, from: &State, input: Option<ActionId>, arguments: &[Value], taken: explore::Step) -> Move {
        let occurrence = Occurrence {
            from: self.describe(from),
            to: self.describe(&taken.to),
            input,
            arguments,
            outputs: taken.outputs.iter().map(|(name, values)| (name, &values[..])).collect(),
            starts: &taken.starts,
            rules: &taken.rules().collect_vec(),
            exchange: taken.exchange.as_deref(),
        };
        Move { step: Arc::new(occurrence.spell(self.subject.model)), to: taken.to }
    }

    /// The inputs that the product takes here, or may with the right arguments.
    pub(super) fn inputs(&self, state: &State) -> Vec<ActionId> {
        let model = self.subject.model;
        if let Some(activity) = model.activity() {
            return self.next_actions(activity, state);
        }
        let rules = self.stepper.active(state).map(|id| &model.rules[id]);
        // A net's conditions are about the features that are on now, which the step itself looks at.
        let inputs = rules
            .filter(|rule| model.net().is_some() || self.chooser().has(rule.condition))
            .filter_map(|rule| rule.interaction.input);
        let is_taken = |&input: &ActionId| {
            !model.signatures[input].is_empty()
                || self.outcomes(state, &Cue::Input(model.actions[input].clone(), Vec::new())).next().is_some()
        };
        inputs.filter(|&input| model.sources[input] == Source::Tester).unique().filter(is_taken).collect()
    }

    /// The timers that run, each with its range in real time.
    pub(super) fn timers(&self, state: &State, scale: f64) -> Vec<(SmolStr, Window)> {
        let running = self.subject.model.timers.iter().filter(|(id, _)| state.timers[id.index()].is_some());
        let range = |min: u64, max: u64| Window::of_timer(min as f64 / 1000.0, max as f64 / 1000.0, scale);
        running.map(|(_, timer)| (timer.name.clone(), range(timer.min, timer.max))).collect()
    }

    /// Whether some transition here waits for a timer.
    pub(super) fn awaits(&self, state: &State, underway: &Underway, timer: &SmolStr) -> bool {
        if self.subject.model.has_dialogues() {
            return self.can_time_out(state, underway, timer);
        }
        self.outcomes(state, &Cue::Timeout(timer.clone())).next().is_some()
    }

    /// The ways to take a step of a test, whatever outputs it expects.
    pub(super) fn retake(&self, state: &State, step: &Step) -> Vec<Move> {
        let moves = self.moves_for(state, step, true);
        match (step.refused, moves.is_empty()) {
            (false, _) => moves,
            (true, false) => Vec::new(),
            (true, true) => {
                let here = self.describe(state);
                vec![Move { step: Arc::new(Step { from: here.clone(), to: here, ..step.clone() }), to: state.clone() }]
            }
        }
    }

    /// Whether the product has a path with these inputs and outputs.
    pub fn can_run(&self, steps: &[Arc<Step>]) -> bool {
        let advance = |states: Vec<State>, step: &Arc<Step>| {
            let moves = states.iter().flat_map(|state| self.retake(state, step));
            let states = moves
                .filter(|way| {
                    way.step.expect == step.expect && (way.step.act == step.act || step.is_same_dialogue(&way.step))
                })
                .map(|way| way.to)
                .unique()
                .collect_vec();
            (!states.is_empty()).then_some(states)
        };
        steps.iter().try_fold(vec![self.initial()], advance).is_some()
    }

    /// Where the last step is written: its transition, the state of a refusal, or what cancelled the timer of a wait.
    pub(super) fn span_of(&self, steps: &[Arc<Step>]) -> Option<Span> {
        let (model, step) = (self.subject.model, steps.last()?);
        let named = |name: &SmolStr| model.rules.values().find(|rule| rule.name == *name);
        let rule = match step.waited_out().and_then(|wait| model.timer_named(&wait.timer)) {
            Some(timer) => {
                let taken = steps.iter().rev().flat_map(|step| step.via.iter().chain(&step.also));
                taken.filter_map(named).find(|rule| model.cancelled_by(rule).any(|it| it == timer))
            }
            None => step.via.as_ref().filter(|_| step.node.is_none()).and_then(named),
        };
        let place = step.node.as_ref().unwrap_or(&step.from);
        rule.map(|rule| rule.span)
            .or_else(|| model.places.values().find(|it| it.name == *place).map(|place| place.span))
    }
}
