//! The fewest products that reach every goal, or the most goals that a given number of products reach.

mod classes;
mod clique;
mod needs;
mod reduce;
mod subsets;

pub use classes::classes;
pub use clique::exclusive_goals;
pub use needs::exclusive_needs;
pub use reduce::Reducer;
pub use subsets::{MOST_CANDIDATES, best_subsets};

use fixedbitset::FixedBitSet;

use super::reach::Candidate;

/// The goals that any of the candidates reaches, added to `goals`.
pub fn reached_by<'a>(candidates: impl IntoIterator<Item = &'a Candidate>, mut goals: FixedBitSet) -> FixedBitSet {
    candidates.into_iter().for_each(|candidate| goals.union_with(&candidate.goals));
    goals
}
