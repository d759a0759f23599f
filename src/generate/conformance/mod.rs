//! `cover = complete`: from a featured graph to one Mealy table for each product, and from the tables' suites back to
//! a [`Suite`](crate::suite::Suite). The algorithms are in [`complete`](super::complete).

mod judge;
mod pack;
mod projection;
mod request;
mod suite;
mod variants;

pub use judge::Judge;
pub use request::check_complete;
pub use suite::complete_suite;
