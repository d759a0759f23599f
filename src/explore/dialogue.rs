//! An entity's step: whole, as a test plans it, and event by event, as it happens.
//!
//! In a plan, a value that the entity chooses is a [name](Value::Kept) that no variable holds yet. So the states stay few,
//! and a test needs no more than to keep what it sees under a name and to send it back.

use std::sync::Arc;

use itertools::Itertools;
use smol_str::{SmolStr, format_smolstr};

use super::step::{Firing, expire, within};
use super::{Chooser, Fault, State, Step, Stepper, Stimulus};
use crate::check::{Event, EventKind, Filler, Selection, Slot, TurnId};
use crate::ir::{ActionId, Dialogue, RuleId};
use crate::logic::data::{Failure, Leaf, Term, Value};
use crate::logic::{MOST_READINGS, Tree};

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

/// An event of which some arguments may be left open. One that has none at all leaves them all open.
pub type Sighting = Event<Option<Value>>;

/// How far a transition has come.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Progress {
    pub rule: RuleId,
    pub rest: Tree<TurnId>,
    /// By parameter, as far as they are known.
    values: Vec<Option<Value>>,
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

    fn perform(
        &self,
        from: &State,
        rule: RuleId,
        arguments: &[Value],
        chooser: &mut impl Chooser,
    ) -> Result<Step, Fault> {
        let mut step = Step { firings: vec![Firing { rule, cause: None }], ..Step::staying(from) };
        let Some(dialogue) = self.model.rules[rule].dialogue() else { return Ok(step) };
        step.to = self.after_timeouts(from, dialogue).unwrap_or(step.to);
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
    pub(super) fn after_timeouts(&self, from: &State, dialogue: &Dialogue) -> Option<State> {
        let (mut state, mut rest) = (from.clone(), dialogue.timeouts.clone());
        while !rest.is_done() {
            let can_expire =
                &mut |&timer: &usize| Some(self.model.parts[0].timer(timer)).filter(|&it| self.can_expire(&state, it));
            let (timer, later) = rest.after(can_expire).into_iter().next()?;
            expire(&mut state, timer);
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

    /// The transitions whose timers can expire in a state, before anything has happened in them.
    pub fn unbegun(&self, state: &State) -> Vec<Progress> {
        let progress = |rule: RuleId| {
            let data = self.model.rules[rule].data.as_ref()?;
            let dialogue = data.dialogue.as_ref().filter(|dialogue| self.after_timeouts(state, dialogue).is_some())?;
            Some(Progress { rule, rest: dialogue.tree.clone(), values: vec![None; data.parameters.len()] })
        };
        self.active(state).filter_map(progress).collect()
    }

    /// The transitions that may begin in a state.
    pub fn openings(&self, state: &State, chooser: &mut impl Chooser) -> Vec<Progress> {
        self.unbegun(state).into_iter().filter(|progress| self.is_open(state, progress, chooser)).collect()
    }

    fn begin(&self, state: &State, event: &Sighting, chooser: &mut impl Chooser) -> Vec<Progress> {
        self.unbegun(state).iter().flat_map(|progress| self.advance(state, progress, event, chooser)).collect()
    }

    /// Whether the product has the transition, and nothing so far has made its guard false.
    pub fn is_open(&self, state: &State, progress: &Progress, chooser: &mut impl Chooser) -> bool {
        let rule = &self.model.rules[progress.rule];
        let mut terms = rule.data.iter().flat_map(|data| &data.when).map(|(term, _)| term).collect_vec();
        while let Some(term) = terms.pop() {
            match term {
                Term::All(conjuncts) => terms.extend(conjuncts),
                _ if self.so_far(term, state, &progress.values, chooser) == Some(Value::Bool(false)) => return false,
                _ => {}
            }
        }
        chooser.has(rule.condition)
    }

    /// A term's value, if what it needs is known.
    fn so_far(
        &self,
        term: &Term,
        state: &State,
        values: &[Option<Value>],
        chooser: &mut impl Chooser,
    ) -> Option<Value> {
        let value = term.evaluate(&mut |leaf| match leaf {
            Leaf::Parameter(index) => values[index].clone().ok_or(Failure::TooLarge),
            _ => self.read(leaf, state, &[], chooser),
        });
        value.ok()
    }

    /// The events that can come next in a transition, with the arguments that are settled.
    pub fn next_events(&self, state: &State, progress: &Progress, chooser: &mut impl Chooser) -> Vec<Sighting> {
        let Some(dialogue) = self.model.rules[progress.rule].dialogue() else { return Vec::new() };
        let events = progress.rest.firsts().map(|&turn| &dialogue.turns[turn].event);
        events.map(|event| event.with(self.settled(event, state, progress, chooser))).collect()
    }

    fn settled(
        &self,
        event: &Event<Slot>,
        state: &State,
        progress: &Progress,
        chooser: &mut impl Chooser,
    ) -> Vec<Option<Value>> {
        let value = |slot: &Slot| match &slot.filler {
            Filler::Computed(typed) => self.so_far(&typed.term, state, &progress.values, chooser),
            _ => None,
        };
        event.arguments.iter().map(value).collect()
    }

    /// Every way in which an event can be a transition's next.
    pub fn advance(
        &self,
        state: &State,
        progress: &Progress,
        seen: &Sighting,
        chooser: &mut impl Chooser,
    ) -> Vec<Progress> {
        let Some(dialogue) = self.model.rules[progress.rule].dialogue() else { return Vec::new() };
        let ways = progress.rest.after(&mut |&turn: &TurnId| {
            let turn = Some(&dialogue.turns[turn]).filter(|turn| turn.event.is_like(seen))?;
            let (mut values, settled) = (progress.values.clone(), self.settled(&turn.event, state, progress, chooser));
            let slots = itertools::izip!(&turn.event.arguments, settled, &seen.arguments);
            for (slot, settled, given) in
                slots.filter_map(|(slot, settled, given)| Some((slot, settled, given.as_ref()?)))
            {
                let could_be = |settled: Value| {
                    settled == *given || [&settled, given].iter().any(|it| matches!(it, Value::Kept(_)))
                };
                (slot.of.contains(given) && settled.is_none_or(could_be)).then_some(())?;
                if let Filler::Parameter(index) = slot.filler {
                    values[index] = Some(given.clone());
                }
            }
            turn.selections.iter().for_each(|it| values[it.parameter] = Some(Value::Int(it.side as i128)));
            Some(values)
        });
        let next = ways.into_iter().map(|(values, rest)| Progress { rule: progress.rule, rest, values });
        next.filter(|next| self.is_open(state, next, chooser)).collect()
    }

    /// The step of a transition in which all has happened.
    pub fn conclude(&self, state: &State, progress: &Progress, chooser: &mut impl Chooser) -> Result<Step, Fault> {
        let data = self.model.rules[progress.rule].data.iter();
        let filled = progress.values.iter().zip(data.clone().flat_map(|data| &data.parameters));
        let arguments = filled.map(|(value, of)| value.clone().unwrap_or_else(|| of.nth(0))).collect_vec();
        data.flat_map(|data| &data.when)
            .try_for_each(|(guard, _)| self.evaluate(guard, state, &arguments, chooser).map(drop))?;
        self.perform(state, progress.rule, &arguments, chooser)
    }

    /// What sets off the whole transitions that have the inputs and timeouts among these events.
    pub fn stimuli_for(&self, state: &State, events: &[Sighting], chooser: &mut impl Chooser) -> Vec<Stimulus> {
        let filled = |(form, values): (_, Vec<Option<Value>>)| {
            let values = values.into_iter().zip(&self.model.signatures[form]);
            Stimulus::Action(form, values.map(|(value, of)| value.unwrap_or_else(|| of.nth(0))).collect())
        };
        self.forms_for(state, events, chooser).into_iter().map(filled).collect()
    }

    /// The forms that have just these inputs and timeouts in a state, each with as many of its parameters as they settle.
    pub fn forms_for(
        &self,
        state: &State,
        events: &[Sighting],
        chooser: &mut impl Chooser,
    ) -> Vec<(ActionId, Vec<Option<Value>>)> {
        let mut readings = self.openings(state, chooser);
        for progress in &mut readings {
            let turns = self.model.rules[progress.rule].dialogue().map(|dialogue| &dialogue.turns);
            progress.rest = progress.rest.filter_map(|&turn| turns?[turn].event.is_stimulus().then_some(turn));
        }
        for event in events.iter().filter(|event| event.is_stimulus()) {
            let next = readings.iter().flat_map(|progress| self.advance(state, progress, event, chooser));
            readings = next.unique().take(MOST_READINGS).collect();
        }
        let whole = readings.into_iter().filter(|progress| progress.rest.may_end());
        whole
            .filter_map(|progress| Some((self.model.rules[progress.rule].trigger()?, progress.values)))
            .unique()
            .collect()
    }
}
