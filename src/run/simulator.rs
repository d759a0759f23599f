//! A model standing in for the system. Where the model has a choice it takes the transition written first, it takes
//! internal steps as soon as it can, and a timer expires as early as it may.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::behaviour::{Behaviour, Cue, Move, State, in_real_time};
use super::follower::Follower;
use super::lines::{Lines, NoLine, Patience};
use super::protocol::{Answer, Emission, Reply, Request};
use super::talk::Underway;
use crate::emit::Subject;
use crate::explore::{Fault, Game};
use crate::ir::{Event, EventKind};
use crate::logic::Assignment;
use crate::suite::{Act, Argument, Message, Output, Step};

/// The most internal steps in a row.
const MOST_INTERNAL: usize = 100_000;

pub struct Simulator<'a> {
    pub(super) behaviour: Behaviour<'a>,
    pub(super) state: State,
    /// The running timers, and when each expires.
    pub(super) timers: Vec<(SmolStr, Instant)>,
    scale: f64,
    pub(super) underway: Underway,
    /// How many values it has chosen, so that each is another.
    pub(super) chosen: u128,
}

impl<'a> Simulator<'a> {
    /// `scale` is what the model's timers are multiplied by.
    pub fn new(subject: Subject<'a>, product: &Assignment, scale: f64) -> Self {
        let behaviour = Behaviour::new(subject, product);
        Self { state: behaviour.initial(), behaviour, timers: Vec::new(), scale, underway: Vec::new(), chosen: 0 }
    }

    /// Goes back to the start, and gives the internal steps from there.
    pub(super) fn reset(&mut self) -> Vec<Arc<Step>> {
        (self.state, self.timers, self.underway) = (self.behaviour.initial(), Vec::new(), Vec::new());
        self.settle()
    }

    /// The step for a cue and the internal steps after it; none if it is refused.
    pub(super) fn react(&mut self, cue: &Cue) -> Vec<Arc<Step>> {
        self.take(cue).map_or_else(Vec::new, |step| [step].into_iter().chain(self.settle()).collect())
    }

    /// The error in the model that a cue runs into, if that is why it has no step.
    pub(super) fn fault(&self, cue: &Cue) -> Option<String> {
        Some(match self.behaviour.outcomes(&self.state, cue).next()?.err()? {
            Fault::OutOfRange { name, value, of, .. } => {
                format!("the model gives `{name}` {value}, which is no `{of}`")
            }
            Fault::DivisionByZero(_) => "the model divides by zero".to_owned(),
            Fault::BrokenInvariant(_) => "the model breaks an invariant".to_owned(),
            Fault::TooLarge => "a number in the model grows past 64 bits".to_owned(),
        })
    }

    fn take(&mut self, cue: &Cue) -> Option<Arc<Step>> {
        if self.behaviour.subject.model.has_dialogues() {
            return self.speak(cue);
        }
        let way = self.behaviour.outcomes(&self.state, cue).next()?.ok()?;
        Some(self.arrive(way))
    }

    /// Takes an activity's action, unless it is refused.
    pub(super) fn act(&mut self, step: &Step) -> Result<Option<Arc<Step>>, String> {
        Ok(self.behaviour.act(&self.state, step, false)?.into_iter().next().map(|way| self.arrive(way)))
    }

    pub(super) fn arrive(&mut self, way: Move) -> Arc<Step> {
        let timers = self.behaviour.timers(&way.to, self.scale).into_iter().map(|(timer, range)| {
            let kept = self.timers.iter().find(|(other, _)| *other == timer && !way.step.starts.contains(&timer));
            kept.cloned().unwrap_or_else(|| (timer, Instant::now() + range.earliest))
        });
        (self.timers, self.state) = (timers.collect(), in_real_time(way.to));
        way.step
    }

    /// Internal steps, until there is none or they come round.
    fn settle(&mut self) -> Vec<Arc<Step>> {
        let mut seen = FxHashSet::default();
        let next = || self.take(&Cue::Internal).map(|step| (step, seen.insert(self.state.clone())));
        let steps = std::iter::from_fn(next).take(MOST_INTERNAL);
        itertools::Itertools::take_while_inclusive(steps, |&(_, is_new)| is_new).map(|(step, _)| step).collect()
    }

    /// Waits for a line, or else for the next timer.
    pub(super) fn wait(&mut self, lines: &mut Lines<impl AsFd>) -> io::Result<Happening> {
        let can_expire = |timer: &SmolStr| self.behaviour.awaits(&self.state, &self.underway, timer);
        let next = self.timers.iter().filter(|(timer, _)| can_expire(timer)).min_by_key(|&(_, expiry)| expiry).cloned();
        let until = next.as_ref().map(|&(_, expiry)| expiry);
        match (lines.next(Patience { until, is_interrupted: &|| false }), next) {
            (Ok(line), _) => Ok(Happening::Line(line)),
            (Err(NoLine::TimedOut), Some((timer, _))) => Ok(Happening::Steps(self.react(&Cue::Timeout(timer)))),
            (Err(NoLine::TooLong), _) => Err(io::Error::other("a line of the input is too long")),
            (Err(NoLine::Broken(error)), _) => Err(error),
            (Err(_), _) => Ok(Happening::End),
        }
    }
}

pub(super) enum Happening {
    Line(String),
    /// A timer expired.
    Steps(Vec<Arc<Step>>),
    End,
}

/// Acts as an adapter until the input ends. Without a product, it is the one whose features each reset lists.
pub fn serve(
    subject: Subject,
    product: Option<&Assignment>,
    scale: f64,
    input: impl AsFd,
    out: &mut impl Write,
) -> io::Result<()> {
    let simulator = Simulator::new(subject, product.unwrap_or(&Assignment::from_fn(0, |_| false)), scale);
    let follower = Game::of(subject.model).map(Follower::new);
    let mut server = Server { simulator, follower, is_fixed: product.is_some(), features: None };
    server.reset();
    let mut lines = Lines::new(input);
    loop {
        let (answer, steps) = match server.simulator.wait(&mut lines)? {
            Happening::Line(line) if line.is_empty() => continue,
            Happening::Line(line) => match server.answer(&line) {
                Ok((answer, steps)) => (Some(Reply::Answer(answer)), steps),
                Err(error) => (Some(Reply::Error(error)), Vec::new()),
            },
            Happening::Steps(steps) => (None, steps),
            Happening::End => return Ok(()),
        };
        let events = steps.iter().flat_map(|step| emissions(step)).map(Reply::Event);
        answer.into_iter().chain(events).try_for_each(|reply| reply.write(out))?;
        out.flush()?;
    }
}

/// The outputs of a step that has been taken.
fn emissions(step: &Step) -> Vec<Emission> {
    let value = |argument: Argument| if let Argument::Value(value) = argument { Some(value) } else { None };
    let emission = |act: &Act| {
        let Act::Expect(Message { gate, name, args }) = act.clone() else { return None };
        Some(Emission { output: Output { name, args: args.into_iter().filter_map(value).collect() }, gate })
    };
    step.behaviour().leaves().filter_map(emission).collect()
}

struct Server<'a> {
    simulator: Simulator<'a>,
    /// A net's.
    follower: Option<Follower<'a>>,
    /// Whether it stays the same product, whatever a reset says.
    is_fixed: bool,
    /// The features of the latest reset.
    features: Option<Vec<SmolStr>>,
}

impl Server<'_> {
    fn reset(&mut self) -> Vec<Arc<Step>> {
        self.follower.iter_mut().for_each(|follower| follower.reset(&self.simulator.behaviour));
        self.simulator.reset()
    }

    /// The answer, and the internal steps after it.
    fn answer(&mut self, line: &str) -> Result<(Answer, Vec<Arc<Step>>), String> {
        match serde_json::from_str(line).map_err(|error| format!("this is no request: {error}"))? {
            Request::Reset { reset } => {
                if !self.is_fixed && self.features.as_deref() != Some(&reset.features) {
                    self.become_product(reset.features.into_owned())?;
                }
                let steps = self.reset();
                self.simulator.state = self.simulator.behaviour.with_inputs(&self.simulator.state, &reset.inputs)?;
                Ok((Answer::Outputs(Vec::new()), steps))
            }
            _ if !self.is_fixed && self.features.is_none() => {
                Err("there is no product yet: send a reset with features, or give `--product`".to_owned())
            }
            request if let Some(follower) = &mut self.follower => {
                Ok((follower.answer(&request, &self.simulator.behaviour)?, Vec::new()))
            }
            Request::Action { action, args, given, .. }
                if self.simulator.behaviour.subject.model.activity().is_some() =>
            {
                let step = Step { action: Some(action), args: args.into(), given: given.into(), ..Step::default() };
                Ok((
                    self.simulator.act(&step)?.map_or(Answer::Refused, |it| Answer::Outputs(emissions(&it))),
                    Vec::new(),
                ))
            }
            Request::Action { action, args, gate, .. } => {
                let is_entity = self.simulator.behaviour.subject.model.has_dialogues();
                let cue = match gate.filter(|_| is_entity) {
                    None => Cue::Input(action, args.into_owned()),
                    gate => {
                        let input =
                            Event { kind: EventKind::Input, gate, name: action, arguments: args.iter().collect() };
                        let Some(input) = self.simulator.behaviour.sighting(input) else {
                            return Ok((Answer::Refused, Vec::new()));
                        };
                        Cue::Events(vec![input])
                    }
                };
                let mut steps = self.simulator.react(&cue);
                match steps.is_empty() {
                    true => self.simulator.fault(&cue).map_or(Ok((Answer::Refused, Vec::new())), Err),
                    false if is_entity => Ok((Answer::Outputs(Vec::new()), steps)),
                    false => Ok((Answer::Outputs(emissions(&steps.remove(0))), steps)),
                }
            }
            Request::Assert { .. } | Request::Configure { .. } => {
                Err("only a net has `assert` and `configure`".to_owned())
            }
        }
    }

    fn become_product(&mut self, names: Vec<SmolStr>) -> Result<(), String> {
        let subject = self.simulator.behaviour.subject;
        let find = |name: &SmolStr| subject.features.find(name).ok_or_else(|| format!("there is no feature `{name}`"));
        let on = names.iter().map(find).collect::<Result<FxHashSet<_>, _>>()?;
        let product = Assignment::from_fn(subject.features.features.len(), |var| on.contains(&var));
        (self.simulator, self.features) = (Simulator::new(subject, &product, self.simulator.scale), Some(names));
        Ok(())
    }
}
