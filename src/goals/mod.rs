//! What each criterion asks for, and the course on which every such goal is a set of legs.

mod access;
mod counters;
mod course;
mod criteria;
mod goal;
mod lapses;
mod monitor;
mod paths;
mod scope;
mod traces;
mod tracks;

pub use counters::Counters;
pub use course::{Course, Leg, LegId, Move, Side, Spot};
pub use criteria::Inclusion;
pub use goal::{Goal, GoalId, Goals};
pub use lapses::Clock;
pub use paths::{Listing, Shortfall};
pub use scope::{Limits, Scope};
pub use traces::Traces;
pub use tracks::Tracks;
