//! Takes a generated test's steps on a [`System`]. Generated tests carry a copy of this module, so it uses only `std`, and
//! nothing that is newer than the 2021 edition.
//!
//! A step is a tree of events. Where an output fits in several places every reading is followed, so no order of parallel
//! branches is listed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use super::system::{Message, Reply, Setup, System, Timer, Value};

const MOST_READINGS: usize = 1024;

pub struct Product {
    pub name: &'static str,
    pub features: &'static [&'static str],
}

pub struct Suite {
    pub steps: &'static [Step],
    /// What the system may send at any time.
    pub ignore: &'static [Pattern],
}

pub struct Test {
    pub name: &'static str,
    pub inputs: &'static [(&'static str, Argument)],
    /// Positions among the suite's steps.
    pub steps: &'static [usize],
    /// The steps that the system may go on to take by itself.
    pub sequels: &'static [usize],
}

pub struct Step {
    pub words: &'static str,
    pub given: &'static [&'static str],
    pub act: Act,
    /// The timers that start with it.
    pub starts: &'static [&'static str],
}

pub enum Act {
    Seq(&'static [Act]),
    Alt(&'static [Act]),
    Par(&'static [Act]),
    /// With a number that no other has in the step.
    Leaf(usize, Event),
}

#[derive(PartialEq)]
pub enum Event {
    Send(Pattern),
    Refuse(Pattern),
    /// Silence is as good as a refusal.
    Unspecified(Pattern),
    Expect(Pattern),
    /// With the verdict if it does not hold.
    Assert(Pattern, &'static str),
    Configure(&'static [(&'static str, bool)]),
    Wait(Timer),
    /// The timer was cancelled.
    WaitOut(Timer),
}

#[derive(PartialEq)]
pub struct Pattern {
    pub name: &'static str,
    pub args: &'static [Argument],
    pub gate: Option<&'static str>,
}

#[derive(PartialEq)]
pub enum Argument {
    Int(i64),
    Bool(bool),
    Text(&'static str),
    Any,
    Let(&'static str),
    Var(&'static str),
}

/// The values that the system has chosen, by the names that the test keeps them under.
type Kept = BTreeMap<&'static str, Value>;

/// One way to understand what has happened in a step.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Reading {
    done: BTreeSet<usize>,
    kept: Kept,
}

impl Argument {
    fn value(&self, kept: &Kept) -> Option<Value> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Bool(truth) => Some(truth.into()),
            Self::Text(text) => Some(text.into()),
            Self::Var(name) => kept.get(name).cloned(),
            Self::Any | Self::Let(_) => None,
        }
    }
}

impl Pattern {
    fn message(&self, kept: &Kept) -> Message {
        let args = self.args.iter().map(|argument| argument.value(kept).unwrap_or_else(|| "_".into())).collect();
        Message { name: self.name.to_owned(), args, gate: self.gate.map(str::to_owned) }
    }

    fn names(&self, output: &Message) -> bool {
        self.name == output.name && self.gate.zip(output.gate.as_deref()).is_none_or(|(ours, theirs)| ours == theirs)
    }

    /// What the test keeps after an output, if that is the one expected.
    fn fit(&self, output: &Message, kept: &Kept) -> Option<Kept> {
        (self.names(output) && self.args.len() == output.args.len()).then_some(())?;
        let mut after = kept.clone();
        for (argument, value) in self.args.iter().zip(&output.args) {
            match *argument {
                Argument::Any => {}
                Argument::Let(name) => _ = after.insert(name, value.clone()),
                _ => (argument.value(kept)? == *value).then_some(())?,
            }
        }
        Some(after)
    }
}

impl Act {
    fn has_begun(&self, done: &BTreeSet<usize>) -> bool {
        match self {
            Self::Leaf(id, _) => done.contains(id),
            Self::Seq(acts) | Self::Alt(acts) | Self::Par(acts) => acts.iter().any(|act| act.has_begun(done)),
        }
    }

    /// Adds the leaves that can happen next, and says whether nothing more has to.
    fn next(&'static self, done: &BTreeSet<usize>, leaves: &mut Vec<(usize, &'static Event)>) -> bool {
        match self {
            Self::Leaf(id, _) if done.contains(id) => true,
            Self::Leaf(id, event) => {
                leaves.push((*id, event));
                false
            }
            Self::Seq(acts) => {
                let current = acts.iter().rposition(|act| act.has_begun(done)).unwrap_or(0);
                acts[current..].iter().all(|act| act.next(done, leaves))
            }
            Self::Alt(acts) => match acts.iter().find(|act| act.has_begun(done)) {
                Some(chosen) => chosen.next(done, leaves),
                None => acts.iter().filter(|act| act.next(done, leaves)).count() > 0,
            },
            Self::Par(acts) => acts.iter().filter(|act| !act.next(done, leaves)).count() == 0,
        }
    }
}

/// Where a step stands.
struct Progress {
    act: &'static Act,
    readings: BTreeSet<Reading>,
}

impl Progress {
    fn new(act: &'static Act, kept: &Kept) -> Self {
        Self { act, readings: [Reading { kept: kept.clone(), ..Reading::default() }].into() }
    }

    fn next(&self) -> impl Iterator<Item = (&Reading, usize, &'static Event)> {
        self.readings.iter().flat_map(|reading| {
            let mut leaves = Vec::new();
            self.act.next(&reading.done, &mut leaves);
            leaves.into_iter().map(move |(id, event)| (reading, id, event))
        })
    }

    fn ending(&self) -> Option<&Reading> {
        self.readings.iter().find(|reading| self.act.next(&reading.done, &mut Vec::new()))
    }

    /// Goes past each leaf that `fit` gives something for, if there is one.
    fn pass(&mut self, fit: impl Fn(&Event, &Kept) -> Option<Kept>) -> bool {
        let after = self.next().filter_map(|(reading, id, event)| {
            let kept = fit(event, &reading.kept)?;
            Some(Reading { done: reading.done.iter().copied().chain([id]).collect(), kept })
        });
        let after: BTreeSet<Reading> = after.collect();
        let fits = !after.is_empty();
        if fits {
            self.readings = after.into_iter().take(MOST_READINGS).collect();
        }
        fits
    }

    fn read(&mut self, output: &Message) -> bool {
        self.pass(|event, kept| if let Event::Expect(pattern) = event { pattern.fit(output, kept) } else { None })
    }

    fn expected(&self) -> BTreeSet<String> {
        let spell = |(reading, _, event): (&Reading, _, &Event)| {
            if let Event::Expect(it) = event { Some(it.message(&reading.kept).to_string()) } else { None }
        };
        self.next().filter_map(spell).collect()
    }

    /// What the tester can do next, a wait before anything else.
    fn deed(&self) -> Option<(&'static Event, Kept)> {
        let deeds = self.next().filter(|(_, _, event)| !matches!(event, Event::Expect(_)));
        let first = deeds.min_by_key(|(_, _, event)| !matches!(event, Event::Wait(_)));
        first.map(|(reading, _, event)| (event, reading.kept.clone()))
    }

    fn mismatch(&self, actual: &str) -> String {
        let expected = self.expected().into_iter().collect::<Vec<_>>().join(" or ");
        format!("expected {}, but got {actual}", if expected.is_empty() { "no output" } else { &expected })
    }
}

struct Tester<S> {
    system: S,
    suite: &'static Suite,
    /// Outputs that no step has matched yet.
    unread: VecDeque<Message>,
    kept: Kept,
    /// If the system has a clock, the times between which each timer last started.
    starts: BTreeMap<&'static str, (Duration, Duration)>,
}

impl<S: System> Tester<S> {
    fn ignores(&self, output: &Message) -> bool {
        self.suite.ignore.iter().any(|pattern| pattern.names(output))
    }

    fn step(&mut self, step: &'static Step) -> Result<(), String> {
        let (mut progress, began) = (Progress::new(&step.act, &self.kept), self.system.now());
        loop {
            let deed = progress.deed();
            if self.unread.is_empty() && deed.is_none() && !progress.expected().is_empty() {
                self.unread.extend(self.system.receive());
            }
            match (self.unread.front(), deed) {
                (Some(output), _) if progress.read(output) || self.ignores(output) => _ = self.unread.pop_front(),
                (None, Some((deed, kept))) => {
                    self.perform(deed, step.given, &kept)?;
                    progress.pass(|event, kept| (event == deed).then(|| kept.clone()));
                }
                (output, _) => {
                    let actual = || output.map_or_else(|| "no output".to_owned(), Message::to_string);
                    self.kept = progress.ending().ok_or_else(|| progress.mismatch(&actual()))?.kept.clone();
                    let during = began.zip(self.system.now());
                    self.starts.extend(step.starts.iter().copied().zip(during.into_iter().cycle()));
                    return Ok(());
                }
            }
        }
    }

    fn perform(&mut self, deed: &Event, given: &[&str], kept: &Kept) -> Result<(), String> {
        match deed {
            Event::Send(input) => match self.system.send(&input.message(kept), given) {
                Reply::Taken(outputs) => self.unread.extend(outputs),
                Reply::Refused => return Err(format!("{} was refused", input.message(kept))),
            },
            Event::Refuse(input) | Event::Unspecified(input) => match self.system.send(&input.message(kept), given) {
                Reply::Taken(outputs)
                    if matches!(deed, Event::Refuse(_)) || !outputs.iter().all(|it| self.ignores(it)) =>
                {
                    return Err(format!("expected a refusal, but {} was taken", input.message(kept)));
                }
                _ => {}
            },
            Event::Assert(assertion, verdict) => {
                let assertion = assertion.message(kept);
                self.system
                    .check(&assertion)
                    .map_err(|saw| format!("{verdict}: expected {assertion}, but saw {saw}"))?;
            }
            Event::Configure(features) => self.system.configure(features),
            Event::Wait(timer) => self.expire(timer)?,
            Event::WaitOut(timer) => {
                if let Some(output) = self.system.wait_out(timer).into_iter().find(|it| !self.ignores(it)) {
                    return Err(format!("expected no output, since {} is cancelled, but got {output}", timer.name));
                }
            }
            Event::Expect(_) => {}
        }
        Ok(())
    }

    /// It is no fault of the system's if the time was up before the test came to wait.
    fn expire(&mut self, timer: &Timer) -> Result<(), String> {
        let asked = self.system.now();
        self.unread.extend(self.system.expire(timer));
        let (Some(asked), Some(now), Some(&(first, last))) = (asked, self.system.now(), self.starts.get(timer.name))
        else {
            return Ok(());
        };
        let [min, max] = [timer.min_ms, timer.max_ms].map(|ms| Duration::from_micros((ms * 1000.0).round() as u64));
        if now < first + min || now > asked.max(last + max) + S::SLACK {
            let after = now.saturating_sub(last);
            return Err(format!("expected {} to expire after {min:?} to {max:?}, but it took {after:?}", timer.name));
        }
        Ok(())
    }

    /// The system need not stop where the test does, but it must not send what starts no step from there.
    fn finish(&mut self, sequels: &[usize]) -> Result<(), String> {
        let ignore = self.suite.ignore;
        self.unread.retain(|output| !ignore.iter().any(|pattern| pattern.names(output)));
        let stray = self.unread.pop_front().or_else(|| self.system.receive()).filter(|output| !self.ignores(output));
        let goes_on = |output: &Message| {
            sequels.iter().any(|&step| Progress::new(&self.suite.steps[step].act, &self.kept).read(output))
        };
        stray.filter(|it| !goes_on(it)).map_or(Ok(()), |it| Err(format!("expected no more output, but got {it}")))
    }
}

/// Panics with the steps so far if the system leaves the test's path.
#[track_caller]
pub fn run<S: System>(suite: &'static Suite, product: &Product, test: &Test) {
    let kept = Kept::new();
    let inputs = test.inputs.iter().filter_map(|(name, value)| Some((*name, value.value(&kept)?))).collect();
    let setup = Setup { test: test.name, product: product.name, features: product.features, inputs };
    let mut tester = Tester { system: S::start(&setup), suite, unread: VecDeque::new(), kept, starts: BTreeMap::new() };
    let mut trail = String::new();
    let outcome = test.steps.iter().enumerate().try_for_each(|(index, &step)| {
        trail.push_str(&format!("\n{:>4}. {}", index + 1, suite.steps[step].words));
        tester.step(&suite.steps[step])
    });
    if let Err(problem) = outcome.and_then(|()| tester.finish(test.sequels)) {
        panic!("{problem}\non {}, which has {}, after:{trail}", product.name, product.features.join(", "));
    }
}
