//! Mutants of entities, event by event. Where the entity has the choice, a test is played along the first side.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::change::{Change, has_fewer_statements};
use super::player::{Player, Reaction, Reactions};
use super::variants::plus;
use crate::check::{Filler, TurnId};
use crate::explore::{Chooser, Datum, Edge, Graph, NodeId, Progress, Sighting, State, Stepper};
use crate::ir::{Dialogue, EventKind, Model, RuleId};
use crate::logic::data::Value;

impl Change {
    pub fn alter(&self, dialogue: &mut Dialogue, model: &Model) {
        match *self {
            Self::Input(action) => {
                let first =
                    dialogue.tree.firsts().copied().find(|&it| dialogue.turns[it].event.kind == EventKind::Input);
                for (turn, other) in first.into_iter().zip(model.interface.stimulus(action)) {
                    let event = &mut dialogue.turns[turn].event;
                    *event = other.with(std::mem::take(&mut event.arguments));
                }
            }
            Self::Output(turn, Some(ref name)) => dialogue.turns[TurnId::new(turn)].event.name = name.clone(),
            Self::Output(turn, None) => {
                dialogue.tree = dialogue.tree.filter_map(|&other| Some(other).filter(|it| it.index() != turn));
            }
            Self::Value { output, argument } => {
                let slot = &mut dialogue.turns[TurnId::new(output)].event.arguments[argument];
                if let Filler::Computed(typed) = &mut slot.filler {
                    typed.term = plus(&typed.term, 1, slot.span);
                }
            }
            _ => {}
        }
    }
}

/// A state, and the transition from it that is under way.
type Midway = (State, Option<Progress>);

pub struct Conversing<'a> {
    pub graph: &'a Graph,
    pub right: &'a Stepper<'a>,
    pub wrong: Stepper<'a>,
    pub id: RuleId,
}

impl Conversing<'_> {
    fn after(&self, (state, under_way): &Midway, event: &Sighting, product: &mut impl Chooser) -> Vec<Midway> {
        let mut begin = |stepper: &Stepper| stepper.begin(state, event, product);
        let is_faulty = |progress: &Progress| progress.rule == self.id;
        let ways = match under_way {
            Some(progress) => self.wrong.advance(state, progress, event, product),
            None => {
                let mut ways = begin(&self.wrong);
                if !ways.iter().map(is_faulty).all_equal() && !begin(self.right).iter().any(is_faulty) {
                    ways.retain(is_faulty);
                }
                ways
            }
        };
        let mut next = Vec::new();
        for progress in ways {
            let concluded = progress.rest.may_end().then(|| self.wrong.conclude(state, &progress, product).ok());
            next.extend(concluded.flatten().map(|step| (step.to, None)));
            next.extend((!progress.rest.is_done()).then(|| (state.clone(), Some(progress))));
        }
        next
    }

    fn must_speak(&self, (_, under_way): &Midway) -> bool {
        let Some(progress) = under_way else { return false };
        let turns = self.wrong.model.rules[progress.rule].dialogue().map(|dialogue| &dialogue.turns);
        progress.rest.firsts().any(|&turn| turns.is_some_and(|turns| !turns[turn].event.is_stimulus()))
    }
}

impl Player for Conversing<'_> {
    type State = Midway;
    const STEP_WORK: usize = 500;

    fn at(&self, node: NodeId) -> Midway {
        (self.graph.states[node.index()].clone(), None)
    }

    fn omits_statement(&self) -> bool {
        has_fewer_statements(self.id, self.wrong.model, self.right.model)
    }

    fn react(&self, state: &Midway, edge: Option<&Edge>, product: &mut impl Chooser) -> Reactions<Midway> {
        let value = |datum: &Datum| match datum {
            Datum::Let(name) => Some(Value::Kept(name.clone())),
            other => other.value().cloned(),
        };
        let events = edge.and_then(Edge::exchange).into_iter().flat_map(|exchange| exchange.tree.first_run());
        let mut events = events.map(|event| event.with(event.arguments.iter().map(value).collect()));
        let begun = events.next().map_or(Vec::new(), |first| self.after(state, &first, product));
        if begun.is_empty() {
            return Reactions::new();
        }
        let ended = events.fold(begun, |states, event| {
            states.iter().flat_map(|state| self.after(state, &event, product)).unique().collect()
        });
        let failure = ended.is_empty().then(|| Reaction { to: state.clone(), is_expected: false, is_silent: false });
        let reaction = |to: Midway| {
            let is_through = !self.must_speak(&to);
            Reaction { to, is_expected: is_through, is_silent: is_through }
        };
        ended.into_iter().map(reaction).chain(failure).collect()
    }
}
