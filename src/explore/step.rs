//! What one step of a model does. Exploring, simulating and judging a run all go through this one interpreter.
//!
//! An input goes to every part that can take it, and all their guards see the state before the step. Outputs that are
//! other parts' inputs are then delivered in order, each in the state that the reactions so far have left.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use itertools::{Either, Itertools};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Chooser, Exchange, Game, Lists, Packed};
use crate::ir::{ActionId, Effect, Model, PlaceId, RuleId, Source, TimerId, Tokens, VariableId};
use crate::logic::data::{Failure, Leaf, Term, Type, Value};
use crate::source::Span;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub tokens: Tokens,
    /// In a net: how many tokens those places have, and the features that have been set.
    pub marking: Packed,
    /// By variable. `None` while it has an initial value that depends on features.
    pub values: Vec<Option<Value>>,
    /// By timer. `None` unless it is running.
    pub timers: Vec<Option<Window>>,
    /// In an activity that has started: where it may be.
    pub positions: Vec<super::activity::Position>,
}

/// The microseconds that a timer has left, at least and at most. Only waiting for another timer takes time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub min: u64,
    pub max: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stimulus {
    /// An input with its arguments, or the expiry of a timer.
    Action(ActionId, Vec<Value>),
    /// An internal step of the part with this index.
    Internal(usize),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub to: State,
    /// Empty if the stimulus is refused.
    pub firings: Vec<Firing>,
    /// Those that are seen outside.
    pub outputs: Vec<(SmolStr, Vec<Value>)>,
    pub starts: Vec<TimerId>,
    /// What passes at an entity's gates.
    pub exchange: Option<std::sync::Arc<Exchange>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Firing {
    pub rule: RuleId,
    /// The firing and the output of it that this one answers, by their indices; `None` for the stimulus itself.
    pub cause: Option<(usize, usize)>,
}

impl Step {
    /// The step in which nothing happens.
    pub fn staying(state: &State) -> Self {
        Self { to: state.clone(), firings: Vec::new(), outputs: Vec::new(), starts: Vec::new(), exchange: None }
    }

    pub fn rules(&self) -> impl Iterator<Item = RuleId> {
        self.firings.iter().map(|firing| firing.rule)
    }
}

/// An error in the model, which shows in one step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// `name` is the variable, or the delivered message, that cannot hold the value.
    OutOfRange {
        name: SmolStr,
        value: Value,
        of: Type,
        span: Span,
    },
    DivisionByZero(Span),
    BrokenInvariant(Span),
    /// No error: a number with no declared range has grown past what splc counts with.
    TooLarge,
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        if let Failure::DivisionByZero(span) = failure { Self::DivisionByZero(span) } else { Self::TooLarge }
    }
}

pub fn rules_by_place(model: &Model) -> Lists<PlaceId, RuleId> {
    Lists::grouped(
        model.places.len(),
        model.rules.keys().filter_map(|id| Some((*model.rules[id].take.first()?, id))).collect_vec().into_iter(),
    )
}

/// A message on its way to the parts.
struct Delivery {
    action: Option<ActionId>,
    arguments: Vec<Value>,
    cause: Option<(usize, usize)>,
}

pub struct Stepper<'a> {
    pub model: &'a Model,
    taking: Lists<PlaceId, RuleId>,
    /// The parts that have a rule for an action.
    pub(super) listening: Lists<ActionId, usize>,
    delivered: FxHashMap<&'a SmolStr, ActionId>,
}

impl<'a> Stepper<'a> {
    pub fn new(model: &'a Model) -> Self {
        let delivered = model
            .actions
            .iter()
            .filter(|&(action, _)| model.sources[action] == Source::Part)
            .map(|(action, name)| (name, action));
        let rules = model.rules.values().filter(|_| !model.parts.is_empty());
        let heard = rules.filter_map(|rule| Some((rule.trigger()?, model.part_of(*rule.take.first()?)))).unique();
        let listening = Lists::grouped(model.actions.len(), heard.collect_vec().into_iter());
        Self { model, taking: rules_by_place(model), listening, delivered: delivered.collect() }
    }

    /// What a step calls a state.
    pub fn name(&self, state: &State) -> SmolStr {
        Game::of(self.model).map_or_else(|| self.model.name_of(&state.tokens), |game| game.name(&state.marking))
    }

    pub fn initial(&self) -> State {
        if let Some(game) = Game::of(self.model) {
            return game.state(game.start().packed());
        }
        let values = self.model.variables.values().map(|variable| variable.initial.constant()).collect();
        State {
            tokens: self.model.initial.clone(),
            values,
            timers: vec![None; self.model.timers.len()],
            ..State::default()
        }
    }

    /// The rules whose source has a token.
    pub fn active(&self, state: &State) -> impl Iterator<Item = RuleId> {
        match Game::of(self.model) {
            Some(game) => Either::Left(game.active(state)),
            None => Either::Right(state.tokens.iter().flat_map(|&place| &self.taking[place]).copied()),
        }
    }

    /// Whether a timer is running, and no other that is must expire first.
    pub fn can_expire(&self, state: &State, timer: TimerId) -> bool {
        state.timers[timer.index()]
            .is_some_and(|window| state.timers.iter().flatten().all(|other| other.max >= window.min))
    }

    pub fn value(&self, state: &State, variable: VariableId, chooser: &mut impl Chooser) -> Result<Value, Failure> {
        state.values[variable.index()]
            .clone()
            .map_or_else(|| self.evaluate(&self.model.variables[variable].initial, state, &[], chooser), Ok)
    }

    pub fn evaluate(
        &self,
        term: &Term,
        state: &State,
        arguments: &[Value],
        chooser: &mut impl Chooser,
    ) -> Result<Value, Failure> {
        term.evaluate(&mut |leaf| self.read(leaf, state, arguments, chooser))
    }

    pub(super) fn read(
        &self,
        leaf: Leaf,
        state: &State,
        arguments: &[Value],
        chooser: &mut impl Chooser,
    ) -> Result<Value, Failure> {
        let part = |owner| self.model.part_for(owner).ok_or(Failure::TooLarge);
        Ok(match leaf {
            Leaf::Parameter(index) => arguments.get(index).cloned().ok_or(Failure::TooLarge)?,
            Leaf::Feature(condition) => Value::Bool(chooser.has(condition)),
            Leaf::Variable(owner, index) => {
                self.value(state, self.model.parts[part(owner)?].variable(index), chooser)?
            }
            Leaf::InState(owner, index) => {
                let (token, part) = (state.tokens[part(owner)?], &self.model.parts[part(owner)?]);
                Value::Bool(token.index() == part.first_place + index && chooser.has(part.condition))
            }
        })
    }

    /// Checks the initial values, and the invariants in the initial state.
    pub fn check_initial(&self, chooser: &mut impl Chooser) -> Result<(), Fault> {
        let state = self.initial();
        for (id, variable) in self.model.variables.iter().filter(|(id, _)| state.values[id.index()].is_none()) {
            within(self.value(&state, id, chooser)?, &variable.name, &variable.of, variable.span)?;
        }
        self.check_invariants(&state, chooser)
    }

    pub(super) fn check_invariants(&self, state: &State, chooser: &mut impl Chooser) -> Result<(), Fault> {
        for (part, invariant) in
            self.model.parts.iter().flat_map(|part| part.invariants.iter().map(move |invariant| (part, invariant)))
        {
            let value = self.evaluate(&invariant.term, state, &[], chooser);
            if !value.as_ref().is_ok_and(Value::is_true) && chooser.has(part.condition) {
                return Err(value.map_or_else(Fault::from, |_| Fault::BrokenInvariant(invariant.span)));
            }
        }
        Ok(())
    }

    pub fn step(&self, from: &State, stimulus: &Stimulus, chooser: &mut impl Chooser) -> Result<Step, Fault> {
        if let Some(game) = Game::of(self.model) {
            return game.step(from, stimulus, chooser);
        }
        let mut step = Step::staying(from);
        let (first, only) = match stimulus {
            Stimulus::Action(action, arguments) if self.model.has_dialogues() => {
                return self.converse(from, *action, arguments, chooser);
            }
            Stimulus::Action(action, arguments) => {
                (Delivery { action: Some(*action), arguments: arguments.clone(), cause: None }, None)
            }
            Stimulus::Internal(part) => (Delivery { action: None, arguments: Vec::new(), cause: None }, Some(*part)),
        };
        if let Some(Source::Timer(timer)) = first.action.map(|action| self.model.sources[action]) {
            if !self.can_expire(from, timer) {
                return Ok(step);
            }
            expire(&mut step.to, timer);
        }
        let (mut first, mut queue) = (Some(first), VecDeque::new());
        while let Some(delivery) = first.take().or_else(|| queue.pop_front()) {
            let sender = delivery
                .cause
                .map(|(firing, _)| self.model.part_of(self.model.rules[step.firings[firing].rule].take[0]));
            let before = delivery.cause.map(|_| step.to.clone());
            let before = before.as_ref().unwrap_or(from);
            let parts = delivery.action.map_or(only.as_slice(), |action| &self.listening[action]);
            for &part in parts.iter().filter(|&&part| Some(part) != sender) {
                if let Some(rule) = self.reaction(before, part, &delivery, chooser)? {
                    step.firings.push(Firing { rule, cause: delivery.cause });
                    self.emit(&mut step, before, &delivery.arguments, &mut queue, chooser)?;
                    self.apply(&mut step, before, (part, rule), &delivery.arguments, chooser)?;
                }
            }
        }
        if step.firings.is_empty() {
            step.to.timers.clone_from(&from.timers);
        } else {
            self.check_invariants(&step.to, chooser)?;
        }
        Ok(step)
    }

    /// The rule with which an entity takes a form.
    pub(super) fn taker(
        &self,
        state: &State,
        form: ActionId,
        arguments: &[Value],
        chooser: &mut impl Chooser,
    ) -> Result<Option<RuleId>, Fault> {
        self.reaction(state, 0, &Delivery { action: Some(form), arguments: arguments.to_vec(), cause: None }, chooser)
    }

    /// The rule with which a part takes a message.
    fn reaction(
        &self,
        state: &State,
        part: usize,
        delivery: &Delivery,
        chooser: &mut impl Chooser,
    ) -> Result<Option<RuleId>, Fault> {
        let mut enabled = smallvec::SmallVec::<[RuleId; 4]>::new();
        for &id in self.taking[state.tokens[part]]
            .iter()
            .filter(|&&id| self.model.rules[id].trigger() == delivery.action)
            .filter(|&&id| self.model.rules[id].dialogue().is_none_or(|it| self.after_timeouts(state, it).is_some()))
        {
            let (rule, arguments) = (&self.model.rules[id], &delivery.arguments);
            let fits =
                rule.data.iter().flat_map(|data| &data.parameters).zip(arguments).all(|(of, value)| of.contains(value));
            let guard = rule.data.as_ref().and_then(|data| data.when.as_ref());
            match guard.filter(|_| fits).map(|(term, _)| self.evaluate(term, state, arguments, chooser)) {
                Some(Err(failure)) if chooser.has(rule.condition) => return Err(failure.into()),
                value => {
                    enabled.extend(value.map_or(fits, |value| value.is_ok_and(|value| value.is_true())).then_some(id))
                }
            }
        }
        let options: smallvec::SmallVec<[_; 4]> = enabled.iter().map(|&id| self.model.rules[id].condition).collect();
        Ok(chooser.pick(&options).map(|index| enabled[index]))
    }

    /// Sends the outputs of the latest firing.
    fn emit(
        &self,
        step: &mut Step,
        before: &State,
        arguments: &[Value],
        queue: &mut VecDeque<Delivery>,
        chooser: &mut impl Chooser,
    ) -> Result<(), Fault> {
        let firing = step.firings.len() - 1;
        let rule = &self.model.rules[step.firings[firing].rule];
        for (index, name) in rule.interaction.outputs.iter().enumerate() {
            let terms = rule.data.iter().flat_map(|data| &data.arguments[index]);
            let values: Vec<Value> =
                terms.map(|argument| self.evaluate(&argument.term, before, arguments, chooser)).try_collect()?;
            match self.delivered.get(name) {
                Some(&action) => {
                    let values = values
                        .into_iter()
                        .zip(&self.model.signatures[action])
                        .map(|(value, of)| within(value, name, of, rule.span));
                    queue.push_back(Delivery {
                        action: Some(action),
                        arguments: values.try_collect()?,
                        cause: Some((firing, index)),
                    });
                }
                None => step.outputs.push((name.clone(), values)),
            }
        }
        Ok(())
    }

    /// Moves a part's token and runs the rule's block, in which only the part's own variables change.
    pub(super) fn apply(
        &self,
        step: &mut Step,
        before: &State,
        (index, rule): (usize, RuleId),
        arguments: &[Value],
        chooser: &mut impl Chooser,
    ) -> Result<(), Fault> {
        let (part, rule) = (&self.model.parts[index], &self.model.rules[rule]);
        step.to.tokens[index] = rule.give[0];
        for effect in rule.data.iter().flat_map(|data| &data.effects) {
            match effect {
                Effect::Assign { variable, value, span, .. } => {
                    let is_own = |leaf: Leaf| matches!(leaf, Leaf::Variable(owner, _) if owner == part.owner);
                    let value = value.evaluate(&mut |leaf| {
                        self.read(leaf, if is_own(leaf) { &step.to } else { before }, arguments, chooser)
                    })?;
                    let (id, variable) = (part.variable(*variable), &self.model.variables[part.variable(*variable)]);
                    step.to.values[id.index()] = Some(within(value, &variable.name, &variable.of, *span)?);
                }
                _ => step.starts.extend(set_timer(&mut step.to, self.model, index, effect)),
            }
        }
        Ok(())
    }
}

pub(super) fn within(value: Value, name: &SmolStr, of: &Type, span: Span) -> Result<Value, Fault> {
    match of.contains(&value) {
        true => Ok(value),
        false if *of == Type::UNRANGED => Err(Fault::TooLarge),
        false => Err(Fault::OutOfRange { name: name.clone(), value, of: of.clone(), span }),
    }
}

/// Runs a part's `start` or `cancel`, and gives the timer that it starts.
pub(super) fn set_timer(state: &mut State, model: &Model, part: usize, effect: &Effect) -> Option<TimerId> {
    let (&Effect::Start(timer) | &Effect::Cancel(timer)) = effect else { return None };
    let (id, starts) = (model.parts[part].timer(timer), matches!(effect, Effect::Start(_)));
    state.timers[id.index()] = starts.then(|| Window { min: model.timers[id].min, max: model.timers[id].max });
    starts.then_some(id)
}

/// Stops a timer, and takes the time that has passed off the others.
pub(super) fn expire(state: &mut State, timer: TimerId) {
    let latest = state.timers.iter().flatten().map(|window| window.max).min().unwrap_or(0);
    let earliest = state.timers[timer.index()].take().map_or(0, |window| window.min);
    for window in state.timers.iter_mut().flatten() {
        *window = Window { min: window.min.saturating_sub(latest), max: window.max.saturating_sub(earliest) };
    }
}
