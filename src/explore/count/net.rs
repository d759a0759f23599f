//! A place/transition net, reduced to what decides which markings it reaches.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use itertools::Itertools;

use crate::ir::net::Net;
use crate::ir::{PlaceId, RuleId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(u32);
entity_impl!(Place);

#[derive(Clone, Debug, Default)]
pub struct TokenNet {
    pub initial: PrimaryMap<Place, u32>,
    pub transitions: Vec<TokenTransition>,
}

/// A place may be named more than once, and its weights then add up.
#[derive(Clone, Debug, Default)]
pub struct TokenTransition {
    pub takes: Vec<(Place, u32)>,
    pub gives: Vec<(Place, u32)>,
    /// These must be empty.
    pub inhibitors: Vec<Place>,
}

impl TokenNet {
    /// Some rules of a net, without their conditions and updates.
    pub fn of(net: &Net, rules: &[RuleId]) -> Self {
        let place = |place: &PlaceId| Place::new(place.index());
        let arcs = |arcs: &[(PlaceId, u32)]| arcs.iter().map(|(at, weight)| (place(at), *weight)).collect();
        let transitions = rules.iter().map(|&rule| &net.firings[rule]).map(|firing| TokenTransition {
            takes: arcs(&firing.takes),
            gives: arcs(&firing.gives),
            inhibitors: firing.inhibitors.iter().map(place).collect(),
        });
        Self { initial: net.initial.values().copied().collect(), transitions: transitions.collect() }
    }
}

/// All that a transition asks of one place and does to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Touch {
    pub takes: u64,
    pub gives: u64,
    pub inhibits: bool,
}

impl Touch {
    pub fn allows(self, tokens: u32) -> bool {
        u64::from(tokens) >= self.takes && !(self.inhibits && tokens > 0)
    }

    /// `None` if that is more than a place can hold.
    pub fn after(self, tokens: u32) -> Option<u32> {
        (u64::from(tokens) - self.takes + self.gives).try_into().ok()
    }

    pub fn change(self) -> i64 {
        self.gives as i64 - self.takes as i64
    }
}

/// The net with one [`Touch`] for each transition and place, in the order of the places.
pub(super) struct Incidence<'a> {
    pub initial: &'a PrimaryMap<Place, u32>,
    pub transitions: Vec<Vec<(Place, Touch)>>,
}

impl<'a> Incidence<'a> {
    pub fn new(net: &'a TokenNet) -> Self {
        let none = Touch::default();
        let touches = |transition: &TokenTransition| {
            let takes = transition.takes.iter().map(|&(place, n)| (place, Touch { takes: n.into(), ..none }));
            let gives = transition.gives.iter().map(|&(place, n)| (place, Touch { gives: n.into(), ..none }));
            let inhibitors = transition.inhibitors.iter().map(|&place| (place, Touch { inhibits: true, ..none }));
            let sorted = takes.chain(gives).chain(inhibitors).sorted_by_key(|&(place, _)| place);
            let joined = sorted.coalesce(|(place, a), (other, b)| {
                let (takes, gives, inhibits) = (a.takes + b.takes, a.gives + b.gives, a.inhibits || b.inhibits);
                if place == other {
                    Ok((place, Touch { takes, gives, inhibits }))
                } else {
                    Err(((place, a), (other, b)))
                }
            });
            joined.collect()
        };
        Self { initial: &net.initial, transitions: net.transitions.iter().map(touches).collect() }
    }

    /// The number of places, transitions and arcs.
    pub fn size(&self) -> usize {
        self.initial.len() + self.transitions.iter().map(|touches| 1 + touches.len()).sum::<usize>()
    }
}
