//! The search of a [history](super::history) for an entity, which goes event by event.
//!
//! An entity's answer to an input says only that the input is on its way. So the input may take effect after any output
//! that had not been read when it was sent. An input that no transition takes is dropped.

use std::time::Duration;

use super::behaviour::Cue;
use super::history::{Ending, Inquiry, Situation};
use super::talk::Underway;
use super::timing::Window;
use crate::explore::Sighting;
use crate::ir::{Event, EventKind};
use crate::logic::data::Value;

/// For so long after its answer an input may still be on its way, unless the slack is less.
const TRANSIT: Duration = Duration::from_millis(25);

impl Inquiry<'_> {
    pub(super) fn by_event(&self, at: &Situation) -> Vec<Situation> {
        [self.by_output(at), self.by_timeout(at), self.by_message(at)].concat()
    }

    /// Whether the entity may be waiting for the tester or a timer.
    pub(super) fn owes_nothing(&self, at: &Situation) -> bool {
        let is_silent = |progress| self.behaviour.next_events(&at.state, progress).iter().all(Event::is_stimulus);
        match &at.underway[..] {
            [] => self.behaviour.awaited(&at.state, &at.underway).iter().all(Event::is_stimulus),
            underway => underway.iter().any(is_silent),
        }
    }

    fn by_output(&self, at: &Situation) -> Vec<Situation> {
        let Some(output) = self.history.emission(at.outputs) else {
            // What has not been read yet may be anything that the entity can send.
            let unread = |event: Sighting| event.with(vec![Some(Value::Kept("".into())); event.arguments.len()]);
            let awaited =
                self.behaviour.awaited(&at.state, &at.underway).into_iter().filter(|_| self.ending != Ending::Silent);
            return awaited
                .filter(|event| !event.is_stimulus())
                .flat_map(|it| self.after_event(at, &unread(it)))
                .collect();
        };
        let latest = self.history.times[at.outputs];
        let past = Situation { outputs: at.outputs + 1, ..at.clone() };
        let (gate, name, arguments) =
            (output.gate.clone(), output.output.name.clone(), output.output.args.iter().collect());
        let seen = self.behaviour.sighting(Event { kind: EventKind::Output, gate, name, arguments });
        let then = Situation { now: Window { latest, ..at.now }, ..past.clone() };
        let ways = seen.into_iter().flat_map(|seen| self.after_event(&then, &seen));
        ways.chain(self.behaviour.ignores(&output).then_some(past)).collect()
    }

    fn by_timeout(&self, at: &Situation) -> Vec<Situation> {
        let horizon = self.horizon(at, TRANSIT.min(self.timing.slack));
        let expire = |(timer, expiry): &(_, Window)| {
            let (now, timers) = (expiry.not_before(at.now), at.timers.iter().filter(|(other, _)| other != timer));
            let then = Situation {
                now: Window { latest: now.latest.min(horizon), ..now },
                timers: timers.cloned().collect(),
                ..at.clone()
            };
            self.after_event(&then, &Event::timeout(Clone::clone(timer)))
        };
        at.timers.iter().filter(|(_, expiry)| expiry.earliest <= horizon).flat_map(expire).collect()
    }

    fn by_message(&self, at: &Situation) -> Vec<Situation> {
        let input = self.history.inputs.get(at.inputs);
        let input = input.filter(|input| input.sent_after <= at.outputs && !self.is_overdue(at, input.when.earliest));
        let Some((input, event)) = input.and_then(|it| Some((it, self.behaviour.event_of(&Cue::of(&it.step))?))) else {
            return Vec::new();
        };
        let past = Situation { inputs: at.inputs + 1, ..at.clone() };
        let underway = self.behaviour.advance(&at.state, &at.underway, &event);
        let had_to_refuse = input.step.refused && !input.step.unspecified;
        match (underway.is_empty(), input.refused) {
            (false, false) => self.situations(&Situation { now: input.when, ..past }, underway),
            (true, is_refused)
                if (is_refused || !had_to_refuse) && (at.underway.is_empty() || self.owes_nothing(at)) =>
            {
                vec![past]
            }
            _ => Vec::new(),
        }
    }

    fn after_event(&self, at: &Situation, event: &Sighting) -> Vec<Situation> {
        self.situations(at, self.behaviour.advance(&at.state, &at.underway, event))
    }

    /// One for each transition that may be complete, and one for all that may go on.
    fn situations(&self, at: &Situation, mut underway: Underway) -> Vec<Situation> {
        let complete = underway.iter().filter(|progress| progress.rest.may_end());
        let moves = complete.filter_map(|progress| self.behaviour.conclude(&at.state, progress).ok());
        let mut all: Vec<_> = moves.filter_map(|way| self.after(at, way, at.now)).collect();
        underway.retain(|progress| !progress.rest.is_done());
        all.extend((!underway.is_empty()).then(|| Situation { underway, ..at.clone() }));
        all
    }
}
