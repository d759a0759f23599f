//! What one product of an entity does, event by event.

use std::sync::Arc;

use itertools::Itertools;
use smol_str::SmolStr;

use super::behaviour::{Behaviour, Cue, Move, State};
use crate::explore::{Fault, Progress, Sighting, Stimulus};
use crate::ir::{Event, EventKind};
use crate::logic::MOST_READINGS;
use crate::logic::data::Value;
use crate::suite::Step;

/// The transitions that may be under way, the one written first before the others. Empty between two transitions.
pub type Underway = Vec<Progress>;

impl Behaviour<'_> {
    /// A message as an event, if it has a value of the right type for each field.
    pub(super) fn sighting(&self, message: Event<&serde_json::Value>) -> Option<Sighting> {
        let fields = self.subject.model.interface.fields(&message.name);
        let value = |(json, (_, of)): (&&_, &(_, crate::logic::data::Type))| {
            Value::from_json(json).filter(|it| of.admits(it)).map(Some)
        };
        let values = message.arguments.iter().zip(fields).map(value).collect::<Option<_>>();
        Some(message.with(values.filter(|_| message.arguments.len() == fields.len())?))
    }

    /// The one event that a cue is to an entity. An input may be named as an action, or by its message alone.
    pub(super) fn event_of(&self, cue: &Cue) -> Option<Sighting> {
        let model = self.subject.model;
        match cue {
            Cue::Input(name, args) => {
                let input = Event { kind: EventKind::Input, gate: None, name: name.clone(), arguments: Vec::new() };
                let named = model
                    .interface
                    .stimuli
                    .iter()
                    .find(|&(it, &action)| it.kind == input.kind && model.actions[action] == *name);
                self.sighting(named.map_or(&input, |(named, _)| named).with(args.iter().collect()))
            }
            Cue::Timeout(timer) => Some(Event::timeout(timer.clone())),
            Cue::Events(events) => events.first().cloned(),
            Cue::Internal => None,
        }
    }

    /// The transitions under way or, between two, those that may begin.
    pub(super) fn candidates(&self, state: &State, underway: &Underway) -> Underway {
        match underway.is_empty() && self.has_model() {
            true => self.stepper.openings(state, &mut self.chooser()),
            false => underway.clone(),
        }
    }

    pub(super) fn next_events(&self, state: &State, progress: &Progress) -> Vec<Sighting> {
        self.stepper.next_events(state, progress, &mut self.chooser())
    }

    /// What any of the candidates can have next.
    pub(super) fn awaited(&self, state: &State, underway: &Underway) -> Vec<Sighting> {
        self.candidates(state, underway).iter().flat_map(|progress| self.next_events(state, progress)).collect()
    }

    pub(super) fn can_time_out(&self, state: &State, underway: &Underway, timer: &SmolStr) -> bool {
        self.awaited(state, underway).contains(&Event::timeout(timer.clone()))
    }

    /// The candidates that an event fits, after it.
    pub(super) fn advance(&self, state: &State, underway: &Underway, event: &Sighting) -> Underway {
        let each = |progress: Progress| self.stepper.advance(state, &progress, event, &mut self.chooser());
        self.candidates(state, underway).into_iter().flat_map(each).unique().take(MOST_READINGS).collect()
    }

    /// Where a transition leads once all in it has happened. Its step has no `do`.
    pub(super) fn conclude(&self, state: &State, progress: &Progress) -> Result<Move, Fault> {
        let (model, taken) = (self.subject.model, self.stepper.conclude(state, progress, &mut self.chooser())?);
        let step = Step {
            from: self.describe(state),
            starts: taken.starts.iter().map(|&timer| model.timers[timer].name.clone()).collect(),
            to: self.describe(&taken.to),
            via: Some(model.rules[progress.rule].name.clone()),
            ..Step::default()
        };
        Ok(Move { step: Arc::new(step), to: taken.to })
    }

    /// What sets off the whole transitions that have the inputs and timeouts among these events.
    pub(super) fn stimuli_for(&self, state: &State, events: &[Sighting]) -> Vec<Stimulus> {
        self.stepper.stimuli_for(state, events, &mut self.chooser())
    }
}
