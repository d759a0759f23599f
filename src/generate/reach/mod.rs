//! Which goals some valid product can reach in a test, and which provably none can. No product is ever enumerated.

mod grow;
mod oracle;
mod proof;
mod route;
mod search;
mod survey;

pub use grow::Growth;
pub use oracle::Verdict;
pub use proof::{Need, Proof, brief};
pub use route::{Distances, Route, Router, Visits};
pub use search::{Candidate, Search};
pub use survey::{Regions, Survey};
