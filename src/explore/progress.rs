//! An entity's step event by event, as it happens or as a written test has it.

use itertools::Itertools;

use super::{Chooser, Fault, State, Step, Stepper, Stimulus};
use crate::check::{Event, Filler, Slot, TurnId};
use crate::ir::{ActionId, RuleId};
use crate::logic::data::{Failure, Leaf, Term, Value};
use crate::logic::{MOST_READINGS, Tree};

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

impl Stepper<'_> {
    /// The transitions whose timers can expire in a state, before anything has happened in them.
    pub fn unbegun(&self, state: &State) -> Vec<Progress> {
        self.active(state).filter_map(|rule| self.start_of(state, rule)).collect()
    }

    fn start_of(&self, state: &State, rule: RuleId) -> Option<Progress> {
        let data = self.model.rules[rule].data.as_ref()?;
        let dialogue = data.dialogue.as_ref().filter(|dialogue| self.after_timeouts(state, dialogue).is_some())?;
        Some(Progress { rule, rest: dialogue.tree.clone(), values: vec![None; data.parameters.len()] })
    }

    /// The transitions that may begin in a state.
    pub fn openings(&self, state: &State, chooser: &mut impl Chooser) -> Vec<Progress> {
        self.unbegun(state).into_iter().filter(|progress| self.is_open(state, progress, chooser)).collect()
    }

    /// Every way in which an event can begin a transition.
    pub fn begin(&self, state: &State, event: &Sighting, chooser: &mut impl Chooser) -> Vec<Progress> {
        let may_begin = |&rule: &RuleId| {
            self.model.rules[rule]
                .dialogue()
                .is_some_and(|dialogue| dialogue.firsts().any(|first| first.is_like(event)))
        };
        let unbegun = self.active(state).filter(may_begin).filter_map(|rule| self.start_of(state, rule));
        unbegun.flat_map(|progress| self.advance(state, &progress, event, chooser)).collect()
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
