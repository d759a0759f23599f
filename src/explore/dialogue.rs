//! An entity's step as a whole, as a test plans it.
//!
//! In a plan, a value that the entity chooses is a [name](Value::Kept) that no variable holds yet. So the states stay few,
//! and a test needs no more than to keep what it sees under a name and to send it back.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;
use smol_str::{SmolStr, format_smolstr};

use super::step::{Firing, expire, within};
use super::{Chooser, Fault, State, Step, Stepper};
use crate::check::{Event, EventKind, Filler, Selection, Slot};
use crate::ir::{ActionId, Dialogue, RuleId};
use crate::logic::Tree;
use crate::logic::data::Value;

/// An argument in a planned step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    Known(Value),
    /// Whatever the entity sends.
    Any,
    /// The same, kept under this name.
    Let(SmolStr),
}

/// A dialogue with its values, in which the tester has made its choices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exchange {
    pub tree: Tree<Event<Datum>>,
    /// The indices of the dialogue's sides that it takes.
    pub sides: Vec<usize>,
}

impl Exchange {
    /// Of one input.
    pub fn of<A>(input: &Event<A>, arguments: &[Value]) -> Arc<Self> {
        let event = input.with(arguments.iter().cloned().map(Datum::Known).collect());
        Arc::new(Self { tree: Tree::Leaf(event), sides: Vec::new() })
    }

    /// The event that sets it off. `None` if the entity may speak first.
    pub fn opener(&self) -> Option<&Event<Datum>> {
        self.tree.firsts().next().filter(|_| self.tree.firsts().all(Event::is_stimulus))
    }

    pub fn stimuli(&self) -> impl Iterator<Item = &Event<Datum>> {
        self.tree.leaves().filter(|event| event.is_stimulus())
    }
}

impl Datum {
    pub fn value(&self) -> Option<&Value> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}

impl std::fmt::Display for Datum {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Known(value) => value.fmt(f),
            Self::Any => f.write_str("_"),
            Self::Let(name) => write!(f, "let {}", crate::syntax::Quoted(name)),
        }
    }
}

impl Stepper<'_> {
    /// The step for a form and its parameters, or for an input. If no rule fires, it has an exchange only if the entity
    /// refuses that.
    pub(super) fn converse(
        &self,
        from: &State,
        action: ActionId,
        arguments: &[Value],
        chooser: &mut impl Chooser,
    ) -> Result<Step, Fault> {
        let Some(rule) = self.taker(from, action, arguments, chooser)? else {
            let exchange = self.refusal(from, action, arguments, chooser);
            return Ok(Step { exchange, ..Step::staying(from) });
        };
        let mut arguments = arguments.to_vec();
        for (parameter, name) in self.model.rules[rule].dialogue().iter().flat_map(|dialogue| &dialogue.chosen) {
            let names = (1..).map(|number| if number == 1 { name.clone() } else { format_smolstr!("{name}_{number}") });
            let is_free = |name: &Value| !arguments.contains(name) && from.values.iter().flatten().all(|it| it != name);
            arguments[*parameter] = names.map(Value::Kept).find(is_free).unwrap_or(Value::Int(0));
        }
        self.perform(from, rule, &arguments, chooser)
    }

    pub(super) fn perform(
        &self,
        from: &State,
        rule: RuleId,
        arguments: &[Value],
        chooser: &mut impl Chooser,
    ) -> Result<Step, Fault> {
        let mut step = Step { firings: vec![Firing { rule, cause: None }], ..Step::staying(from) };
        let Some(dialogue) = self.model.rules[rule].dialogue() else { return Ok(step) };
        if let Some(Cow::Owned(later)) = self.after_timeouts(from, dialogue) {
            step.to = later;
        }
        let are_made =
            |selections: &[Selection]| selections.iter().all(|it| arguments[it.parameter].int() == it.side as i128);
        let mut events = cranelift_entity::SecondaryMap::new();
        for (id, turn) in dialogue.turns.iter().filter(|(_, turn)| are_made(&turn.selections)) {
            events[id] = Some(self.filled(&turn.event, from, arguments, chooser)?);
        }
        let tree = dialogue.tree.expand(&mut |&turn| events[turn].clone().map(Tree::Leaf)).unwrap_or(Tree::DONE);
        let sides = dialogue.sides.iter().positions(|(_, selections)| are_made(selections)).collect();
        step.exchange = Some(Arc::new(Exchange { tree, sides }));
        self.apply(&mut step, from, (0, rule), arguments, chooser)?;
        self.check_invariants(&step.to, chooser)?;
        Ok(step)
    }

    fn filled(
        &self,
        event: &Event<Slot>,
        state: &State,
        arguments: &[Value],
        chooser: &mut impl Chooser,
    ) -> Result<Event<Datum>, Fault> {
        let datum = |slot: &Slot| match &slot.filler {
            Filler::Any => Ok(Datum::Any),
            &Filler::Parameter(index) => Ok(match arguments[index].clone() {
                Value::Kept(name) => Datum::Let(name),
                value => Datum::Known(value),
            }),
            Filler::Computed(typed) => {
                let value = self.evaluate(&typed.term, state, arguments, chooser)?;
                within(value, &event.name, &slot.of, slot.span).map(Datum::Known)
            }
        };
        Ok(event.with(event.arguments.iter().map(datum).try_collect()?))
    }

    /// The state once a dialogue's timers have expired, if they can.
    pub(super) fn after_timeouts<'s>(&self, from: &'s State, dialogue: &Dialogue) -> Option<Cow<'s, State>> {
        let (mut state, mut rest) = (Cow::Borrowed(from), dialogue.timeouts.clone());
        while !rest.is_done() {
            let can_expire =
                &mut |&timer: &usize| Some(self.model.parts[0].timer(timer)).filter(|&it| self.can_expire(&state, it));
            let (timer, later) = rest.after(can_expire).into_iter().next()?;
            expire(state.to_mut(), timer);
            rest = later;
        }
        Some(state)
    }

    /// The input that an action starts with, if no transition can start with it.
    fn refusal(
        &self,
        state: &State,
        action: ActionId,
        arguments: &[Value],
        chooser: &mut impl Chooser,
    ) -> Option<Arc<Exchange>> {
        let (input, values) = match self.model.interface.stimulus(action) {
            Some(input) => (input.clone(), arguments.to_vec()),
            None => {
                let rule = self
                    .active(state)
                    .map(|rule| &self.model.rules[rule])
                    .find(|rule| rule.trigger() == Some(action))?;
                let input = self.filled(rule.dialogue()?.opener()?, state, arguments, chooser).ok()?;
                (input.bare(), input.arguments.iter().filter_map(Datum::value).cloned().collect())
            }
        };
        let sighting = input.with(values.iter().cloned().map(Some).collect());
        (input.kind == EventKind::Input && self.begin(state, &sighting, chooser).is_empty())
            .then(|| Exchange::of(&input, &values))
    }
}
