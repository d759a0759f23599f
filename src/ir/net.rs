//! What a model has whose places hold any number of tokens, and whose rules turn features on and off.

use cranelift_entity::PrimaryMap;

use super::{PlaceId, RuleId};
pub use crate::check::{Call, Command};
use crate::logic::{Condition, Lit, Var};

/// A rule's condition is about the features that are on when it fires, and not those of the initial product.
#[derive(Clone, Debug, Default)]
pub struct Net {
    pub initial: PrimaryMap<PlaceId, u32>,
    pub firings: PrimaryMap<RuleId, Firing>,
    /// The features that some rule sets, in order.
    pub dynamic: Vec<Var>,
    /// The values that they are set to, in order.
    pub set: Vec<Lit>,
}

/// What a rule needs and does. Each place is in each list at most once.
#[derive(Clone, Debug)]
pub struct Firing {
    pub takes: Vec<(PlaceId, u32)>,
    pub gives: Vec<(PlaceId, u32)>,
    /// The places that must be empty.
    pub inhibitors: Vec<PlaceId>,
    /// What is true afterwards.
    pub update: Vec<Lit>,
    /// The rule's condition without the need to leave a valid configuration.
    pub tries_if: Condition,
    pub commands: Vec<Command>,
}

impl Firing {
    /// What the tester does first, if that is an `action`. Only such a firing can be refused.
    pub fn opening(&self) -> Option<&Call> {
        if let Some(Command::Action(call)) = self.commands.first() { Some(call) } else { None }
    }

    pub fn actions(&self) -> impl Iterator<Item = &Call> {
        self.commands.iter().filter_map(|command| if let Command::Action(call) = command { Some(call) } else { None })
    }

    /// By how much it changes each place that it does change.
    pub fn effects(&self) -> impl Iterator<Item = (PlaceId, i64)> {
        let mut effects = std::collections::BTreeMap::<PlaceId, i64>::new();
        self.takes.iter().for_each(|&(place, weight)| *effects.entry(place).or_default() -= i64::from(weight));
        self.gives.iter().for_each(|&(place, weight)| *effects.entry(place).or_default() += i64::from(weight));
        effects.into_iter().filter(|&(_, effect)| effect != 0)
    }
}
