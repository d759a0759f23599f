//! What passes at an entity's gates in one transition. Directions are the entity's own.

use std::fmt;

use itertools::Itertools;
use smol_str::SmolStr;

use super::typing::Typed;
use crate::logic::Tree;
use crate::logic::data::{Leaf, Term, Type, Value};
use crate::source::Span;
use crate::syntax::Quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventKind {
    Input,
    Output,
    Timeout,
}

/// A message at a gate, or the expiry of a timer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event<A> {
    pub kind: EventKind,
    /// `None` for a timer, and where a test or an adapter leaves the gate open.
    pub gate: Option<SmolStr>,
    pub name: SmolStr,
    pub arguments: Vec<A>,
}

impl<A> Event<A> {
    pub fn timeout(timer: SmolStr) -> Self {
        Self { kind: EventKind::Timeout, gate: None, name: timer, arguments: Vec::new() }
    }

    /// Whether the tester brings it about, by sending or by waiting.
    pub fn is_stimulus(&self) -> bool {
        self.kind != EventKind::Output
    }

    /// Whether both are the same event, apart from their arguments.
    pub fn is_like<B>(&self, other: &Event<B>) -> bool {
        (self.kind, &self.name) == (other.kind, &other.name)
            && (self.gate.is_none() || other.gate.is_none() || self.gate == other.gate)
    }

    /// Without its arguments.
    pub fn bare(&self) -> Event<Value> {
        self.with(Vec::new())
    }

    pub fn with<B>(&self, arguments: Vec<B>) -> Event<B> {
        Event { kind: self.kind, gate: self.gate.clone(), name: self.name.clone(), arguments }
    }
}

impl<A: fmt::Display> fmt::Display for Event<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, &self.gate) {
            (EventKind::Timeout, _) => write!(f, "timeout ")?,
            (kind, Some(gate)) => write!(f, "{} {}", Quoted(gate), if kind == EventKind::Input { '?' } else { '!' })?,
            (_, None) => {}
        }
        write!(f, "{}", Quoted(&self.name))?;
        if self.arguments.is_empty() { Ok(()) } else { write!(f, "({})", self.arguments.iter().format(", ")) }
    }
}

/// One argument of a message in a transition.
#[derive(Clone, Debug)]
pub struct Slot {
    /// As the message declares it.
    pub of: Type,
    pub filler: Filler,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Filler {
    /// The transition's parameter with this index: a `let`, or a `_` that the tester fills.
    Parameter(usize),
    /// A `_` that the entity fills.
    Any,
    Computed(Typed),
}

impl PartialEq for Slot {
    fn eq(&self, other: &Self) -> bool {
        match (&self.filler, &other.filler) {
            (Filler::Parameter(one), Filler::Parameter(other)) => one == other,
            (Filler::Computed(one), Filler::Computed(other)) => one.term == other.term,
            (Filler::Any, Filler::Any) => true,
            _ => false,
        }
    }
}

/// One side of a choice that is the tester's: a parameter of the transition, and the value that selects this side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    pub parameter: usize,
    pub side: usize,
}

/// An event, with the sides that it is on.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub event: Event<Slot>,
    pub selections: Vec<Selection>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TurnId(u32);
cranelift_entity::entity_impl!(TurnId);

/// The behaviour of a transition. Everything that the tester chooses in it is a parameter of the transition, so that
/// values for a whole dialogue are found as they are for one input of a machine.
#[derive(Clone, Debug)]
pub struct Dialogue {
    /// No two are equal.
    pub turns: cranelift_entity::PrimaryMap<TurnId, Turn>,
    pub tree: Tree<TurnId>,
    /// The timers that expire in it, by their numbers in the entity.
    pub timeouts: Tree<usize>,
    /// The parameters that the entity chooses, each with the name that a test keeps it under.
    pub chosen: Vec<(usize, SmolStr)>,
    /// For each side that is a goal, the turn that it starts with and the selections that lead there.
    pub sides: Vec<(TurnId, Vec<Selection>)>,
    /// Its index among the entity's forms. Dialogues of one form start alike and have parameters of the same types.
    pub form: usize,
    /// In the words of the language.
    pub text: SmolStr,
}

impl Dialogue {
    pub fn events(&self) -> impl Iterator<Item = &Event<Slot>> {
        self.turns.values().map(|turn| &turn.event)
    }

    /// The events that it can start with.
    pub fn firsts(&self) -> impl Iterator<Item = &Event<Slot>> {
        self.tree.firsts().map(|&turn| &self.turns[turn].event)
    }

    /// The event that sets it off. `None` if the entity may speak first.
    pub fn opener(&self) -> Option<&Event<Slot>> {
        self.firsts().next().filter(|_| self.firsts().all(Event::is_stimulus))
    }

    /// A few ways to make the tester's choices that take every side between them. No guard can tell one side from
    /// another, so any sides of different choices go together.
    pub fn ways(&self) -> Vec<Vec<Selection>> {
        let mut ways: Vec<Vec<Selection>> = Vec::new();
        for (_, needed) in &self.sides {
            let agrees = |made: &Selection| needed.iter().all(|it| it.parameter != made.parameter || it == made);
            match ways.iter_mut().find(|way| way.iter().all(agrees)) {
                Some(way) => way.extend(needed),
                None => ways.push(needed.clone()),
            }
        }
        ways
    }

    /// The arguments that are expressions.
    pub fn computed(&self) -> impl Iterator<Item = (&Typed, &Slot)> {
        let slots = self.events().flat_map(|event| &event.arguments);
        slots.filter_map(|slot| if let Filler::Computed(typed) = &slot.filler { Some((typed, slot)) } else { None })
    }

    /// Whether a term reads a parameter that the entity chooses.
    pub fn is_chosen_in(&self, term: &Term) -> bool {
        term.leaves().any(|leaf| self.chosen.iter().any(|&(index, _)| leaf == Leaf::Parameter(index)))
    }
}
