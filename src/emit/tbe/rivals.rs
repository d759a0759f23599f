//! What else the model may do where a test takes a step: the source of a tree's nondeterministic branches.
//!
//! Each test is replayed on the interpreter with its own values, and each step is tried for all products at once. So
//! guards on data are decided, and a rival that needs features keeps them as its condition.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::step::items;
use super::weave::firsts;
use crate::emit::Subject;
use crate::explore::{self, Forks, InProduct, Progress, Sighting, State, Stepper, Stimulus};
use crate::ir::{ActionId, Control, EventKind, Source};
use crate::logic::data::Value;
use crate::logic::{Answer, Assignment, Condition, Conditions, Configurator};
use crate::suite::{Argument, Message, Step};

/// How the system may rightly leave a test's path. An index is that of an item in the step's sequence.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Rival {
    /// It sends this instead.
    Output(usize, Message),
    /// It sends nothing.
    Silence(usize),
    /// This timer may expire first.
    Race(usize, SmolStr),
    /// It does not show at once.
    Hidden,
}

/// Each with the products that have it.
pub(super) type Rivals = Vec<(Rival, Condition)>;

/// Where a test is, and in which products.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    /// By its number; none in a model where the tester makes every choice.
    state: Option<usize>,
    /// The test's own condition.
    within: Condition,
    /// The index of the product whose values the state has.
    product: usize,
}

pub(super) struct Tracker<'a> {
    subject: Subject<'a>,
    /// The model's conditions, and those made here.
    pub(super) conditions: Conditions,
    products: Vec<Assignment>,
    stepper: Stepper<'a>,
    states: IndexSet<State>,
    actions: FxHashMap<&'a SmolStr, ActionId>,
    configurator: Option<Configurator>,
    possible: FxHashMap<Condition, bool>,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(subject: Subject<'a>, products: Vec<Assignment>) -> Self {
        let (conditions, stepper) = (subject.conditions.clone(), Stepper::new(subject.model));
        let states = matches!(subject.model.control, Control::Parts).then(|| stepper.initial()).into_iter().collect();
        let actions = subject.model.actions.iter().map(|(action, name)| (name, action)).collect();
        let (configurator, possible) = Default::default();
        Self { subject, conditions, products, stepper, states, actions, configurator, possible }
    }

    pub(super) fn start(&self, within: Condition, product: Option<usize>) -> Situation {
        Situation {
            state: product.filter(|_| !self.states.is_empty()).map(|_| 0),
            within,
            product: product.unwrap_or(0),
        }
    }

    /// A step's rivals, and where it leads.
    pub(super) fn take(&mut self, at: Situation, step: &Step) -> (Rivals, Situation) {
        let Some(state) = at.state.map(|state| self.states[state].clone()) else { return (Vec::new(), at) };
        let stimuli = self.stimuli(&state, step, at.product);
        let to = if step.refused { Some(state.clone()) } else { self.target(&state, &stimuli, step, at.product) };
        // A complete suite may join several steps in one, or be for another machine of a family. It is deterministic.
        let Some(to) = to else { return (Vec::new(), Situation { state: None, ..at }) };
        let model = self.subject.model;
        let is_internal = |rule| model.rules[rule].interaction.input.is_none();
        let rivals = match self.subject.model.has_dialogues() {
            true => self.in_dialogues(&state, |stepper, way, forks| follow(stepper, &state, way, step, forks)),
            false => self.in_machine(&state, stimuli, |timer, taken| match timer {
                Some(timer) if step.wait.as_ref().is_none_or(|own| own.timer != *timer) => {
                    vec![Rival::Race(0, timer.clone())]
                }
                _ if step.action.is_some() && taken.rules().take(1).any(is_internal) => vec![Rival::Hidden],
                _ => Vec::from_iter(parting(step, &to, taken)),
            }),
        };
        (self.among(rivals, at.within), Situation { state: Some(self.states.insert_full(to).0), ..at })
    }

    /// What the system may do by itself when a test has ended.
    pub(super) fn beyond(&mut self, at: Situation) -> Rivals {
        let Some(state) = at.state.map(|state| self.states[state].clone()) else { return Vec::new() };
        let rivals = match self.subject.model.has_dialogues() {
            true => self.in_dialogues(&state, |stepper, way, forks| go_on(stepper, &state, &way, forks)),
            false => self.in_machine(&state, Vec::new(), |timer, taken| match outputs(taken).next() {
                Some(output) => vec![Rival::Output(0, output)],
                None => vec![timer.map_or(Rival::Hidden, |timer| Rival::Race(0, timer.clone()))],
            }),
        };
        self.among(rivals, at.within)
    }

    /// Those that some product with a test's condition has.
    fn among(&mut self, rivals: Rivals, within: Condition) -> Rivals {
        let keep = |(rival, condition): (Rival, Condition)| {
            let (both, without) = (self.conditions.and([within, condition]), self.conditions.and([within, !condition]));
            self.is_possible(both).then(|| (rival, if self.is_possible(without) { condition } else { Condition::TRUE }))
        };
        rivals.into_iter().filter_map(keep).unique().collect()
    }

    fn is_possible(&mut self, condition: Condition) -> bool {
        let (features, conditions) = (self.subject.features, &self.conditions);
        let new = || Configurator::new(features, conditions, Condition::TRUE);
        let solve =
            || !matches!(self.configurator.get_or_insert_with(new).find(conditions, condition), Answer::Unsat(_));
        condition != Condition::FALSE && *self.possible.entry(condition).or_insert_with(solve)
    }

    /// What may have set off a step.
    fn stimuli(&self, state: &State, step: &Step, product: usize) -> Vec<Stimulus> {
        if let Some(events) = step.sightings() {
            let mut chooser = InProduct { product: &self.products[product], conditions: &self.conditions };
            return self.stepper.stimuli_for(state, &events, &mut chooser);
        }
        let args = step.args.iter().filter_map(Value::from_json).collect();
        match step.action.as_ref().and_then(|name| self.actions.get(name)) {
            Some(&action) => vec![Stimulus::Action(action, args)],
            None => (0..self.subject.model.parts.len()).map(Stimulus::Internal).collect(),
        }
    }

    fn target(&mut self, state: &State, stimuli: &[Stimulus], step: &Step, product: usize) -> Option<State> {
        let (stepper, product) = (&self.stepper, Some(&self.products[product]));
        let is_own = |taken: &explore::Step| {
            taken.rules().map(|rule| &stepper.model.rules[rule].name).eq(step.via.iter().chain(&step.also))
                && (taken.exchange.is_some() || outputs(taken).eq(expected(step)))
        };
        let ways = stimuli.iter().flat_map(|stimulus| {
            Forks::all(&mut self.conditions, product, |forks| stepper.step(state, stimulus, forks)).0
        });
        ways.filter_map(|(taken, _)| taken.ok()).find(is_own).map(|taken| taken.to)
    }

    /// Judges each way to react to these stimuli, to a timer, or to nothing.
    fn in_machine(
        &mut self,
        state: &State,
        given: Vec<Stimulus>,
        judge: impl Fn(Option<&SmolStr>, &explore::Step) -> Vec<Rival>,
    ) -> Rivals {
        let (model, stepper, mut rivals) = (self.subject.model, &self.stepper, Vec::new());
        let timer =
            |action| if let Source::Timer(id) = model.sources[action] { Some(&model.timers[id].name) } else { None };
        let own =
            stepper.active(state).map(|rule| &model.rules[rule]).filter_map(|rule| match rule.interaction.input {
                None => Some(Stimulus::Internal(model.part_of(rule.take[0]))),
                Some(action) => timer(action).map(|_| Stimulus::Action(action, Vec::new())),
            });
        for stimulus in own.chain(given).unique() {
            let timer = if let Stimulus::Action(action, _) = stimulus { timer(action) } else { None };
            for (taken, condition) in Forks::all(&mut self.conditions, None, |it| stepper.step(state, &stimulus, it)).0
            {
                let taken = taken.iter().filter(|taken| !taken.firings.is_empty());
                rivals.extend(taken.flat_map(|taken| judge(timer, taken)).map(|rival| (rival, condition)));
            }
        }
        rivals
    }

    /// Judges each transition that an entity may begin.
    fn in_dialogues(&mut self, state: &State, judge: impl Fn(&Stepper, Progress, &mut Forks) -> Vec<Rival>) -> Rivals {
        let stepper = &self.stepper;
        let ways = stepper.unbegun(state).into_iter().flat_map(|way| {
            let run =
                |forks: &mut Forks| stepper.is_open(state, &way, forks).then(|| judge(stepper, way.clone(), forks));
            Forks::all(&mut self.conditions, None, run).0
        });
        ways.flat_map(|(rivals, condition)| rivals.into_iter().flatten().map(move |rival| (rival, condition))).collect()
    }
}

fn outputs(taken: &explore::Step) -> impl Iterator<Item = Message> {
    taken.outputs.iter().map(|(name, values)| Message::plain(name, &values.iter().map(Value::to_json).collect_vec()))
}

fn expected(step: &Step) -> impl Iterator<Item = Message> {
    step.expect.iter().map(|output| Message::plain(&output.name, &output.args))
}

/// Where a machine's way to react parts from a step that leads `to` a state.
fn parting(step: &Step, to: &State, taken: &explore::Step) -> Option<Rival> {
    let fork = expected(step).zip(outputs(taken)).take_while(|(own, theirs)| own == theirs).count();
    let is_at_once = step.action.is_none() && fork == 0;
    let (item, next) = (fork + usize::from(step.action.is_some()), outputs(taken).nth(fork));
    match next {
        None if fork == step.expect.len() => (*to != taken.to).then_some(Rival::Hidden),
        _ if fork == step.expect.len() => Some(Rival::Hidden),
        Some(output) => Some(Rival::Output(item, output)),
        None => Some(if is_at_once { Rival::Hidden } else { Rival::Silence(item) }),
    }
}

/// Follows an entity's transition along a step, for as long as it agrees.
fn follow(stepper: &Stepper, state: &State, way: Progress, step: &Step, forks: &mut Forks) -> Vec<Rival> {
    let is_own = step.via.as_ref() == Some(&stepper.model.rules[way.rule].name);
    let (act, mut ways, mut rivals) = (step.behaviour(), vec![way], Vec::new());
    for (index, item) in items(&act).into_iter().enumerate() {
        let events = Step { act: Some(item.clone()), ..Step::default() }.sightings().unwrap_or_default();
        let awaited = firsts(item);
        for way in &ways {
            let next = stepper.next_events(state, way, forks);
            let timers = next.iter().filter(|event| event.kind == EventKind::Timeout && !events.contains(event));
            rivals.extend(timers.map(|event| Rival::Race(index, event.name.clone())));
            let outputs = next.iter().filter_map(output).collect_vec();
            match (is_own, &awaited[..], &outputs[..]) {
                (true, [_, ..], _) | (true, _, []) => {}
                (true, ..) if !item.children().is_empty() => {}
                (_, [], []) => rivals.extend(way.rest.may_end().then_some(Rival::Hidden)),
                (_, [], _) => rivals.push(Rival::Hidden),
                (_, _, []) => rivals.extend((index > 0).then_some(Rival::Silence(index))),
                _ => rivals.extend(outputs.into_iter().map(|output| Rival::Output(index, output))),
            }
        }
        let mut after = |ways: &[Progress], event: &Sighting| {
            ways.iter().flat_map(|way| stepper.advance(state, way, event, forks)).unique().take(16).collect_vec()
        };
        if !is_own && !item.children().is_empty() {
            // Choices and parallel behaviours are not followed in every order.
            let firsts = item
                .tree()
                .firsts()
                .filter_map(|&leaf| Step { act: Some(leaf.clone()), ..Step::default() }.sightings())
                .concat();
            rivals.extend(firsts.iter().any(|event| !after(&ways, event).is_empty()).then_some(Rival::Hidden));
            return rivals;
        }
        ways = events.iter().fold(ways, |ways, event| after(&ways, event));
    }
    rivals.extend((!is_own && !ways.is_empty()).then_some(Rival::Hidden));
    rivals
}

/// What an entity's transition may send first without any input.
fn go_on(stepper: &Stepper, state: &State, way: &Progress, forks: &mut Forks) -> Vec<Rival> {
    let mut rivals = Vec::new();
    for event in stepper.next_events(state, way, forks) {
        let later = match event.kind {
            EventKind::Input => continue,
            EventKind::Output => vec![event.clone()],
            EventKind::Timeout => {
                let ways = stepper.advance(state, way, &event, forks);
                ways.iter().flat_map(|way| stepper.next_events(state, way, forks)).collect()
            }
        };
        let outputs = later.iter().filter_map(output).map(|output| Rival::Output(0, output));
        rivals.extend(outputs.pad_using(1, |_| Rival::Race(0, event.name.clone())));
    }
    rivals
}

fn output(event: &Sighting) -> Option<Message> {
    let argument = |value: &Option<Value>| match value {
        None => Argument::Any { any: true },
        Some(Value::Kept(name)) => Argument::Var { var: name.clone() },
        Some(value) => Argument::Value(value.to_json()),
    };
    let args = event.arguments.iter().map(argument).collect();
    (event.kind == EventKind::Output).then(|| Message { gate: event.gate.clone(), name: event.name.clone(), args })
}
