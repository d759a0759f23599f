//! One test against one adapter, step by step, to a verdict.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::acts::{Kept, Performance};
use super::adapter::{Adapter, Trouble, excerpt};
use super::behaviour::{Behaviour, Cue};
use super::history::{Ending, Exchange, History, Inquiry};
use super::protocol::{Answer, Emission, Request, Reset};
use super::results::{Difference, Problem, Verdict};
use super::text::spell_outputs;
use super::timing::{Timing, Window};
use crate::check::Otherwise;
use crate::suite::{Args, Assertion, Step, Wait};
use crate::syntax::Quoted;

/// Why a test ends before its last step is through.
pub(super) enum Stop {
    Trouble(Trouble),
    /// The system left the test's path, and did this instead.
    Deviation(String, Ending),
    /// The same within a `do` tree, which says what was expected at that point.
    Departure(Difference, Ending),
    /// The adapter's own check went wrong.
    NotOk(String),
    /// A check of the test's does not hold, and the adapter saw this.
    Unmet(Assertion, String),
}

impl Stop {
    pub fn departure(expected: impl AsRef<str>, actual: &str, ending: Ending) -> Self {
        Self::Departure(Difference { expected: excerpt(expected.as_ref()), actual: excerpt(actual) }, ending)
    }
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
    pub(super) behaviour: &'a Behaviour<'a>,
    pub(super) timing: Timing,
    started: Instant,
    pub(super) history: History,
    /// How many steps have begun.
    begun: usize,
    /// How many outputs were matched before the latest step, and with it.
    matched_before: usize,
    pub(super) matched: usize,
    /// When the latest step happened.
    pub(super) now: Window,
    pub(super) timers: FxHashMap<SmolStr, Window>,
    /// When a timer that expires without any output has surely done so.
    pub(super) quiet_until: Option<Duration>,
    pub(super) kept: Kept,
}

impl<'a, 'b> Execution<'a, 'b> {
    pub fn new(adapter: &'a mut Adapter<'b>, behaviour: &'a Behaviour<'a>, timing: Timing) -> Self {
        let (history, now, timers, kept) = Default::default();
        let (started, quiet_until) = (Instant::now(), None);
        let (begun, matched_before, matched) = (0, 0, 0);
        Self {
            adapter,
            behaviour,
            timing,
            started,
            history,
            begun,
            matched_before,
            matched,
            now,
            timers,
            quiet_until,
            kept,
        }
    }

    /// Gives nothing if the run was interrupted.
    pub fn run(mut self, reset: Reset, steps: &[Arc<Step>]) -> Option<Judgement> {
        let ended = self.reset(reset).and_then(|()| steps.iter().try_for_each(|step| self.step(step)));
        let Err(stop) = ended.and_then(|()| self.finish()) else {
            return Some(Judgement { verdict: Verdict::Pass, problem: None });
        };
        let steps = steps[..self.begun].to_vec();
        let against_step = |actual| Some(Difference { expected: expectation(steps.last()), actual });
        let ((verdict, message), difference) = match stop {
            Stop::Trouble(Trouble::Interrupted) => return None,
            Stop::Trouble(Trouble::Adapter(message)) => ((Verdict::Error, message), None),
            Stop::NotOk(saw) => ((Verdict::Fail, "the adapter's own check failed".to_owned()), against_step(saw)),
            Stop::Unmet(Assertion { name, args, otherwise }, actual) => {
                let verdict = match otherwise {
                    Otherwise::Fail => Verdict::Fail,
                    Otherwise::Inconc => Verdict::Inconclusive,
                    Otherwise::Error => Verdict::Error,
                };
                let expected = excerpt(&format!("{}{}", Quoted(&name), Args(&args)));
                ((verdict, "an assertion does not hold".to_owned()), Some(Difference { expected, actual }))
            }
            Stop::Deviation(actual, ending) => (judge(self.is_allowed(ending)), against_step(actual)),
            // A net's tree leaves the system no choice, so there is no other path that it could be on.
            Stop::Departure(difference, _) if !self.is_entity() => (judge(Some(false)), Some(difference)),
            Stop::Departure(difference, ending) => (judge(self.is_allowed(ending)), Some(difference)),
        };
        Some(Judgement { verdict, problem: Some(Problem { message, steps, difference, location: None }) })
    }

    fn is_entity(&self) -> bool {
        self.behaviour.subject.model.has_dialogues()
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub(super) fn settle(&self) -> Duration {
        self.timing.settle.unwrap_or(self.behaviour.settle)
    }

    fn is_allowed(&self, ending: Ending) -> Option<bool> {
        let (behaviour, timing, history) = (self.behaviour, self.timing, &self.history);
        Inquiry { behaviour, timing, history, ending, end: self.started.elapsed() }.is_allowed()
    }

    /// Events that come before the answer are left over from the test before.
    fn reset(&mut self, reset: Reset) -> Result<(), Stop> {
        let Timing { timeout, start, .. } = self.timing;
        let timeout = if self.adapter.has_answered { timeout } else { timeout.max(start) };
        let Answer::Outputs(outputs) = self.adapter.ask(&Request::Reset { reset }, timeout, |_| ())? else {
            return Err(Trouble::Adapter("the adapter did not accept the reset".to_owned()).into());
        };
        self.now.latest = self.started.elapsed();
        outputs.into_iter().for_each(|output| self.history.push(output, self.now.latest));
        Ok(())
    }

    fn step(&mut self, step: &Arc<Step>) -> Result<(), Stop> {
        let cue = Cue::of(step);
        if let (Cue::Input(..), false) = (&cue, self.is_entity()) {
            self.expect_nothing()?;
        }
        (self.begun, self.matched_before) = (self.begun + 1, self.matched);
        match (&step.act, cue) {
            (Some(act), _) => Performance::new(self, step, act).run()?,
            (_, Cue::Input(action, args)) => {
                let (args, given) = (args.into(), step.given[..].into());
                self.input(step, &Request::Action { action, args, gate: None, given })?;
            }
            (_, Cue::Timeout(_)) => step.wait.iter().try_for_each(|wait| self.timeout(step, wait))?,
            _ => {
                let from = self.started.elapsed().max(self.quiet_until.unwrap_or_default());
                self.await_outputs(step, from + self.timing.timeout)?;
            }
        }
        if step.waited_out().is_some() && self.is_entity() {
            let until = self.quiet_until.take();
            self.stray(until)?.map_or(Ok(()), |it| Err(Stop::Deviation(excerpt(&it.to_string()), Ending::Open)))?;
        }
        self.timers.extend(step.starts.iter().map(|timer| (timer.clone(), self.now)));
        Ok(())
    }

    /// Sends a request, and notes the events that come before its answer.
    pub(super) fn request(&mut self, request: &Request) -> Result<Answer, Stop> {
        let (started, history) = (self.started, &mut self.history);
        Ok(self.adapter.ask(request, self.timing.timeout, |event| history.push(event, started.elapsed()))?)
    }

    /// Sends the input of a step, notes all that comes with it, and says whether it was refused.
    pub(super) fn ask(&mut self, step: Arc<Step>, request: &Request) -> Result<bool, Stop> {
        let (earliest, sent_after) = (self.elapsed(), self.history.outputs.len());
        let answer = self.request(request)?;
        let (answered_after, refused) = (self.history.outputs.len(), matches!(answer, Answer::Refused));
        self.now = Window { earliest, latest: self.elapsed() };
        match answer {
            Answer::Outputs(outputs) => outputs.into_iter().for_each(|it| self.history.push(it, self.now.latest)),
            Answer::Refused => {}
            Answer::NotOk(saw) => return Err(Stop::NotOk(format!("\"{}\"", excerpt(&saw)))),
        }
        let (when, ended_after) = (self.now, self.history.outputs.len());
        self.history.inputs.push(Exchange { step, when, sent_after, answered_after, ended_after, refused });
        Ok(refused)
    }

    fn input(&mut self, step: &Arc<Step>, request: &Request) -> Result<(), Stop> {
        let was_refused = self.ask(Arc::clone(step), request)?;
        let silent =
            self.history.inputs.last_mut().filter(|it| step.unspecified && it.answered_after == it.ended_after);
        let refused = silent.map(|input| input.refused = true).is_some() || was_refused;
        let is_as_expected = refused == step.refused && self.history.outputs[self.matched..].starts_with(&step.expect);
        self.matched += step.expect.len();
        match (is_as_expected, was_refused) {
            (true, _) => Ok(()),
            (false, true) => Err(Stop::Deviation("a refusal".to_owned(), Ending::Open)),
            (false, false) => Err(self.deviation("", Ending::Open)),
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
                let early = self.timing.too_soon(seen.saturating_sub(start.earliest));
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
        self.history.push(event, self.started.elapsed());
        Ok(true)
    }

    /// The first output that is not matched yet, if one has come or comes in time.
    pub(super) fn unread(&mut self, until: Option<Duration>) -> Result<Option<Emission>, Stop> {
        if self.matched == self.history.outputs.len() {
            self.listen(until)?;
        }
        Ok(self.history.emission(self.matched))
    }

    /// Goes past the unread output if it is ignored, and says whether it is. A flood of those must not keep the test
    /// waiting, so a time that is long past is given up.
    pub(super) fn pass_over(&mut self, output: &Emission, until: &mut Option<Duration>) -> bool {
        let is_ignored = self.behaviour.ignores(output);
        self.matched += usize::from(is_ignored);
        until.take_if(|until| self.elapsed() > *until + self.timing.slack);
        is_ignored
    }

    /// As [`Self::unread`], but the first that is not ignored.
    pub(super) fn stray(&mut self, mut until: Option<Duration>) -> Result<Option<Emission>, Stop> {
        loop {
            match self.unread(until)? {
                Some(output) if self.pass_over(&output, &mut until) => {}
                stray => return Ok(stray),
            }
        }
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
        self.quiet_until = self.quiet_until.max(Some(self.elapsed() + self.settle()));
        if self.is_entity() {
            let Some(stray) = self.stray(self.quiet_until)? else { return Ok(()) };
            let stop = Stop::departure("no more output", &stray.to_string(), Ending::Open);
            return if self.is_allowed(Ending::Open) == Some(true) { Ok(()) } else { Err(stop) };
        }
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

/// The verdict on a system that has left a test's path.
fn judge(is_allowed: Option<bool>) -> (Verdict, String) {
    let (verdict, message) = match is_allowed {
        Some(false) => (Verdict::Fail, "the model does not allow this"),
        Some(true) => (Verdict::Inconclusive, "the model allows this, but it leaves the test's path"),
        None => (Verdict::Inconclusive, "the model has too many paths to tell whether it allows this"),
    };
    (verdict, message.to_owned())
}

fn expectation(step: Option<&Arc<Step>>) -> String {
    match step.map(Arc::as_ref) {
        Some(step) if let Some(wait) = step.waited_out() => format!("no output, since {} is cancelled", wait.timer),
        Some(Step { act: Some(act), .. }) => excerpt(&act.to_string()),
        Some(step) if step.unspecified => "a refusal, or no output".to_owned(),
        Some(Step { wait: Some(wait), expect, .. }) => {
            format!("{} after {}ms..{}ms", spell_outputs(expect), wait.min_ms, wait.max_ms)
        }
        Some(step) if step.refused => "a refusal".to_owned(),
        Some(step) => spell_outputs(&step.expect),
        None => spell_outputs(&[]),
    }
}
