//! What was seen during a test, and whether the model allows it.
//!
//! The search follows every path of the product that agrees with the inputs and outputs so far. Internal steps and
//! timers may come anywhere between them, and an event that crossed an input on the wire may belong before it or after.
//! The cost is the number of situations, which for a deterministic model is the length of the test.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::behaviour::{Behaviour, Cue, Move, State, in_real_time};
use super::protocol::Emission;
use super::talk::Underway;
use super::timing::{Timing, Window};
use crate::suite::{Output, Step};

/// Past this many situations beyond the test's own, the search gives up.
const MOST_SITUATIONS: usize = 1_000_000;

#[derive(Default)]
pub struct History {
    pub inputs: Vec<Exchange>,
    pub outputs: Vec<Output>,
    /// When each output was read.
    pub times: Vec<Duration>,
    gates: Vec<Option<SmolStr>>,
}

impl History {
    pub fn push(&mut self, Emission { output, gate }: Emission, time: Duration) {
        self.outputs.push(output);
        self.times.push(time);
        self.gates.push(gate);
    }

    pub fn emission(&self, index: usize) -> Option<Emission> {
        Some(Emission { output: self.outputs.get(index)?.clone(), gate: self.gates[index].clone() })
    }
}

/// An input and its answer.
pub struct Exchange {
    pub step: Arc<Step>,
    /// From sending to the answer.
    pub when: Window,
    /// How many outputs had come when it was sent, before its answer, and with its answer.
    pub sent_after: usize,
    pub answered_after: usize,
    pub ended_after: usize,
    pub refused: bool,
}

/// What else is known of a history's end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// More outputs may be on their way.
    Open,
    /// As `Open`, but a step must end with this many outputs.
    Beyond(usize),
    /// Nothing more came, although there was time for it.
    Silent,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    pub state: State,
    pub underway: Underway,
    pub inputs: usize,
    pub outputs: usize,
    pub now: Window,
    /// When each running timer expires.
    pub timers: Vec<(SmolStr, Window)>,
}

pub struct Inquiry<'a> {
    pub behaviour: &'a Behaviour<'a>,
    pub timing: Timing,
    pub history: &'a History,
    pub ending: Ending,
    /// When the history ends.
    pub end: Duration,
}

impl Inquiry<'_> {
    /// Whether the product can behave so; `None` if there were too many ways to try.
    pub fn is_allowed(&self) -> Option<bool> {
        let state = self.behaviour.initial();
        let (underway, now, timers) = Default::default();
        let first = Situation { state, underway, inputs: 0, outputs: 0, now, timers };
        let (mut seen, mut pending) = (FxHashSet::default(), vec![first]);
        while let Some(at) = pending.pop() {
            if self.explains_all(&at) {
                return Some(true);
            } else if seen.len() > MOST_SITUATIONS + self.history.inputs.len() + self.history.outputs.len() {
                return None;
            }
            let next = match self.behaviour.subject.model.has_dialogues() {
                true => self.by_event(&at),
                false => [self.by_itself(&at), self.by_input(&at)].concat(),
            };
            pending.extend(next.into_iter().filter(|next| seen.insert(next.clone())));
        }
        Some(false)
    }

    fn explains_all(&self, at: &Situation) -> bool {
        let is_at_rest = || {
            at.outputs == self.history.outputs.len()
                && !self.is_overdue(at, self.end)
                && match self.behaviour.subject.model.has_dialogues() {
                    true => self.owes_nothing(at),
                    false => self.behaviour.moves(&at.state, &Cue::Internal).is_empty(),
                }
        };
        at.inputs == self.history.inputs.len()
            && at.outputs >= self.history.outputs.len()
            && (self.ending != Ending::Silent || is_at_rest())
    }

    pub(super) fn is_overdue(&self, at: &Situation, time: Duration) -> bool {
        at.timers.iter().any(|(timer, expiry)| {
            expiry.not_before(at.now).latest + self.timing.slack <= time
                && self.behaviour.awaits(&at.state, &at.underway, timer)
        })
    }

    /// The latest time at which something can happen before the next output and the next input, which takes `transit`.
    pub(super) fn horizon(&self, at: &Situation, transit: Duration) -> Duration {
        let next_input = self.history.inputs.get(at.inputs).map_or(self.end, |input| input.when.latest + transit);
        self.history.times.get(at.outputs).map_or(next_input, |&time| time.min(next_input))
    }

    /// Internal steps and timeouts.
    fn by_itself(&self, at: &Situation) -> Vec<Situation> {
        let horizon = self.horizon(at, Duration::ZERO);
        let timeouts = at.timers.iter().filter(|(_, expiry)| expiry.earliest <= horizon).map(|(timer, expiry)| {
            let now = expiry.not_before(at.now);
            (Cue::Timeout(timer.clone()), Window { latest: now.latest.min(horizon), ..now })
        });
        let moves = timeouts.chain([(Cue::Internal, at.now)]).flat_map(|(cue, now)| {
            self.behaviour.moves(&at.state, &cue).into_iter().filter_map(move |way| {
                let seen = self.history.times.get(at.outputs).filter(|_| !way.step.expect.is_empty());
                self.after(at, way, Window { latest: seen.copied().unwrap_or(now.latest), ..now })
            })
        });
        moves.collect()
    }

    fn by_input(&self, at: &Situation) -> Vec<Situation> {
        let input = self.history.inputs.get(at.inputs).filter(|input| {
            (input.sent_after..=input.answered_after).contains(&at.outputs) && !self.is_overdue(at, input.when.earliest)
        });
        let Some(input) = input else { return Vec::new() };
        let moves = self.behaviour.moves_for(&at.state, &input.step, false);
        let at = Situation { inputs: at.inputs + 1, ..at.clone() };
        match (input.refused, moves.is_empty()) {
            (true, true) => vec![at],
            (true, false) | (false, true) => Vec::new(),
            (false, false) => {
                let moves = moves.into_iter().filter_map(|way| self.after(&at, way, input.when));
                moves.filter(|next| next.outputs <= input.ended_after).collect()
            }
        }
    }

    /// Where a move leads, if its outputs are those that came next.
    pub(super) fn after(&self, at: &Situation, Move { step, to }: Move, now: Window) -> Option<Situation> {
        let outputs = at.outputs + step.expect.len();
        let straddles = matches!(self.ending, Ending::Beyond(end) if at.outputs < end && end < outputs);
        let mut pairs = step.expect.iter().zip(self.history.outputs.iter().skip(at.outputs));
        if straddles || at.outputs > self.history.outputs.len() || pairs.any(|(expected, seen)| expected != seen) {
            return None;
        }
        let timers = self.behaviour.timers(&to, self.timing.scale).into_iter().map(|(timer, range)| {
            let kept = at.timers.iter().find(|(other, _)| *other == timer && !step.starts.contains(&timer));
            kept.cloned().unwrap_or((timer, now.after(range)))
        });
        Some(Situation {
            timers: timers.collect(),
            state: in_real_time(to),
            underway: Vec::new(),
            inputs: at.inputs,
            outputs,
            now,
        })
    }
}
