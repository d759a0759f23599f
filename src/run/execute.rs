//! One test against one adapter, step by step, to a verdict.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::adapter::{Adapter, Trouble, excerpt};
use super::behaviour::{Behaviour, Cue};
use super::history::{Ending, Exchange, History, Inquiry};
use super::protocol::{Answer, Request, Reset};
use super::results::{Difference, Problem, Verdict};
use super::text::spell_outputs;
use super::timing::{Timing, Window};
use crate::suite::{Step, Wait};

/// Why a test ends before its last step is through.
enum Stop {
    Trouble(Trouble),
    /// The system left the test's path, and did this instead.
    Deviation(String, Ending),
    /// The adapter's own check went wrong.
    NotOk(String),
}

impl From<Trouble> for Stop {
    fn from(trouble: Trouble) -> Self {
        Self::Trouble(trouble)
    }
}

/// How a test ended.
pub struct Judgement {
    pub verdict: Verdict,
    pub problem: Option<Problem>,
}

pub struct Execution<'a, 'b> {
    adapter: &'a mut Adapter<'b>,
    behaviour: &'a Behaviour<'a>,
    timing: Timing,
    started: Instant,
    history: History,
    /// How many steps have begun.
    begun: usize,
    /// How many outputs were matched before the latest step, and with it.
    matched_before: usize,
    matched: usize,
    /// When the latest step happened.
    now: Window,
    timers: FxHashMap<SmolStr, Window>,
    /// When a timer that expires without any output has surely done so.
    quiet_until: Option<Duration>,
}

impl<'a, 'b> Execution<'a, 'b> {
    pub fn new(adapter: &'a mut Adapter<'b>, behaviour: &'a Behaviour<'a>, timing: Timing) -> Self {
        let (history, now, timers) = Default::default();
        let (started, quiet_until) = (Instant::now(), None);
        let (begun, matched_before, matched) = (0, 0, 0);
        Self { adapter, behaviour, timing, started, history, begun, matched_before, matched, now, timers, quiet_until }
    }

    /// Gives nothing if the run was interrupted.
    pub fn run(mut self, reset: Reset, steps: &[Arc<Step>]) -> Option<Judgement> {
        let ended = self.reset(reset).and_then(|()| steps.iter().try_for_each(|step| self.step(step)));
        let passed = Judgement { verdict: Verdict::Pass, problem: None };
        let (verdict, message, actual) = match ended.and_then(|()| self.finish()) {
            Ok(()) => return Some(passed),
            Err(Stop::Trouble(Trouble::Interrupted)) => return None,
            Err(Stop::Trouble(Trouble::Adapter(message))) => (Verdict::Error, message, None),
            Err(Stop::NotOk(saw)) => (Verdict::Fail, "the adapter's own check failed".to_owned(), Some(saw)),
            Err(Stop::Deviation(actual, ending)) => {
                let (verdict, message) = match self.is_allowed(ending) {
                    Some(false) => (Verdict::Fail, "the model does not allow this"),
                    Some(true) => (Verdict::Inconclusive, "the model allows this, but it leaves the test's path"),
                    None => (Verdict::Inconclusive, "the model has too many paths to tell whether it allows this"),
                };
                (verdict, message.to_owned(), Some(actual))
            }
        };
        let steps = steps[..self.begun].to_vec();
        let difference = actual.map(|actual| Difference { expected: expectation(steps.last()), actual });
        Some(Judgement { verdict, problem: Some(Problem { message, steps, difference, location: None }) })
    }

    fn is_allowed(&self, ending: Ending) -> Option<bool> {
        let (behaviour, timing, history) = (self.behaviour, self.timing, &self.history);
        Inquiry { behaviour, timing, history, ending, end: self.started.elapsed() }.is_allowed()
    }

    /// Events that come before the answer are left over from the test before.
    fn reset(&mut self, reset: Reset) -> Result<(), Stop> {
        let Answer::Outputs(outputs) = self.adapter.ask(&Request::Reset { reset }, self.timing.timeout, |_| ())? else {
            return Err(Trouble::Adapter("the adapter did not accept the reset".to_owned()).into());
        };
        self.now.latest = self.started.elapsed();
        self.history.times = vec![self.now.latest; outputs.len()];
        self.history.outputs = outputs;
        Ok(())
    }

    fn step(&mut self, step: &Arc<Step>) -> Result<(), Stop> {
        let cue = Cue::of(step);
        if let Cue::Input(..) = cue {
            self.expect_nothing()?;
        }
        (self.begun, self.matched_before) = (self.begun + 1, self.matched);
        match cue {
            Cue::Input(action, args) => self.input(step, &Request::Action { action, args: args.into() })?,
            Cue::Timeout(_) => step.wait.iter().try_for_each(|wait| self.timeout(step, wait))?,
            Cue::Internal => {
                let from = self.started.elapsed().max(self.quiet_until.unwrap_or_default());
                self.await_outputs(step, from + self.timing.timeout)?;
            }
        }
        self.timers.extend(step.starts.iter().map(|timer| (timer.clone(), self.now)));
        Ok(())
    }

    fn input(&mut self, step: &Arc<Step>, request: &Request) -> Result<(), Stop> {
        let (earliest, history) = (self.started.elapsed(), &mut self.history);
        let sent_after = history.outputs.len();
        let answer = self.adapter.ask(request, self.timing.timeout, |event| history.outputs.push(event))?;
        let is_ignored = step.unspecified && matches!(&answer, Answer::Outputs(outputs) if outputs.is_empty());
        let (answered_after, refused) = (history.outputs.len(), is_ignored || matches!(answer, Answer::Refused));
        match answer {
            Answer::Outputs(outputs) => history.outputs.extend(outputs),
            Answer::Refused => {}
            Answer::NotOk(saw) => return Err(Stop::NotOk(format!("\"{}\"", excerpt(&saw)))),
        }
        self.now = Window { earliest, latest: self.started.elapsed() };
        let ended_after = history.outputs.len();
        history.times.resize(ended_after, self.now.latest);
        let (step, when) = (Arc::clone(step), self.now);
        let is_as_expected = refused == step.refused && history.outputs[self.matched..].starts_with(&step.expect);
        self.matched += step.expect.len();
        history.inputs.push(Exchange { step, when, sent_after, answered_after, ended_after, refused });
        match (is_as_expected, refused) {
            (true, _) => Ok(()),
            (false, true) if !is_ignored => Err(Stop::Deviation("a refusal".to_owned(), Ending::Open)),
            (false, _) => Err(self.deviation("", Ending::Open)),
        }
    }

    fn timeout(&mut self, step: &Step, wait: &Wait) -> Result<(), Stop> {
        let start = self.timers.get(&wait.timer).copied().unwrap_or(self.now);
        self.now = start.after(Window::of_timer(wait.min_ms, wait.max_ms, self.timing.scale)).not_before(self.now);
        let (earliest, due) = (self.now.earliest, self.now.latest + self.timing.slack);
        if step.expect.is_empty() {
            self.quiet_until = self.quiet_until.max(Some(due));
            return Ok(());
        }
        self.await_outputs(step, due)?;
        match self.history.times[self.matched_before] {
            seen if seen < earliest => {
                let early = format!(" after only {:.1?}", seen.saturating_sub(start.earliest));
                Err(self.deviation(&early, Ending::Open))
            }
            _ => Ok(()),
        }
    }

    /// Takes a step's outputs from those that have come, and from events.
    fn await_outputs(&mut self, step: &Step, until: Duration) -> Result<(), Stop> {
        for expected in &step.expect {
            if self.matched == self.history.outputs.len() && !self.listen(Some(until))? {
                return Err(self.deviation(" in time", Ending::Silent));
            } else if self.history.outputs[self.matched] != *expected {
                return Err(self.deviation("", Ending::Open));
            }
            (self.now.latest, self.quiet_until) = (self.history.times[self.matched], None);
            self.matched += 1;
        }
        Ok(())
    }

    /// Says whether an event came.
    fn listen(&mut self, until: Option<Duration>) -> Result<bool, Stop> {
        let Some(event) = self.adapter.event(until.map(|until| self.started + until))? else { return Ok(false) };
        self.history.outputs.push(event);
        self.history.times.push(self.started.elapsed());
        Ok(true)
    }

    fn expect_nothing(&mut self) -> Result<(), Stop> {
        let until = self.quiet_until.take();
        if self.matched < self.history.outputs.len() || self.listen(until)? {
            return Err(self.deviation("", Ending::Open));
        }
        Ok(())
    }

    /// The system need not stop where the test does.
    fn finish(&mut self) -> Result<(), Stop> {
        match self.expect_nothing() {
            Err(Stop::Deviation(..)) if self.is_allowed(Ending::Beyond(self.matched)) == Some(true) => Ok(()),
            ended => ended,
        }
    }

    fn deviation(&self, remark: &str, ending: Ending) -> Stop {
        let outputs = spell_outputs(&self.history.outputs[self.matched_before..]);
        Stop::Deviation(format!("{}{remark}", excerpt(&outputs)), ending)
    }
}

fn expectation(step: Option<&Arc<Step>>) -> String {
    match step.map(Arc::as_ref) {
        Some(step) if step.unspecified => "a refusal, or no output".to_owned(),
        Some(Step { wait: Some(wait), expect, .. }) => {
            format!("{} after {}ms..{}ms", spell_outputs(expect), wait.min_ms, wait.max_ms)
        }
        Some(step) if step.refused => "a refusal".to_owned(),
        Some(step) => spell_outputs(&step.expect),
        None => spell_outputs(&[]),
    }
}
