//! Counts the markings, firings and dead markings of a place/transition net.
//!
//! Random walks (`walk`) show which places belong together (`partition`), and the resulting blocks are put in a good
//! `order`. Then two exact methods `race`: `saturation` on a decision diagram, and an explicit `search`. Turns and
//! limits count work and bytes, so the result is the same on every machine.

mod block;
mod coding;
mod diagram;
mod lean;
mod net;
mod order;
mod partition;
mod race;
mod saturation;
mod search;
mod store;
mod tally;
mod walk;

use cranelift_entity::SecondaryMap;
pub use net::{Place, TokenNet, TokenTransition};
use num_bigint::BigUint;

use crate::logic::{Budget, Observer};

/// Saturation recurses through a few calls for each place.
const STACK_PER_PLACE: usize = 4 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Bytes, beside those of the net itself.
    pub memory: usize,
    pub work: u64,
    /// About how many markings to find of a net that is known to have no end of them.
    pub markings_if_unbounded: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Both,
    Search,
    Saturation,
}

/// Why a count is not whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Memory,
    /// Or the observer interrupted.
    Work,
    /// The place would hold more than `u32::MAX` tokens.
    Tokens(Place),
    Unbounded(Place),
}

/// Exact if there is no `stop`, and otherwise what was found: the net has at least this much.
#[derive(Clone, Debug, PartialEq)]
pub struct Count {
    pub markings: BigUint,
    /// Pairs of a marking and a transition that it enables.
    pub firings: BigUint,
    /// Markings that enable nothing.
    pub dead: BigUint,
    /// The least and the most tokens in each place.
    pub bounds: SecondaryMap<Place, [u32; 2]>,
    /// For each transition, whether some marking enables it.
    pub fires: Vec<bool>,
    pub stop: Option<Stop>,
}

pub fn count_markings(net: &TokenNet, limits: Limits, method: Method, observer: &dyn Observer) -> Count {
    let incidence = net::Incidence::new(net);
    let run = |method| race::run(&incidence, limits, method, Budget::new("counting markings", limits.work, observer));
    let thread = std::thread::Builder::new().stack_size((1 << 20) + net.initial.len() * STACK_PER_PLACE);
    std::thread::scope(|scope| match thread.spawn_scoped(scope, || run(method)) {
        Ok(running) => running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => run(Method::Search),
    })
}
