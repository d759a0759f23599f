//! Every way for a product to be as capable as possible, where those ways are few.
//!
//! More legs never make a suite larger, so only products whose set of true guards is maximal matter. They are listed
//! one by one: find a product that has some guard which each earlier one lacks, and grow it. With the whole list in
//! hand, the choice of products can be made exactly.

use itertools::Itertools;

use crate::generate::reach::{Candidate, Search};
use crate::logic::{Answer, Budget, Clauses, Lit};

/// Candidates such that every valid product's legs are among those of one of them. `None` if there are more than `most`.
pub fn classes(search: &mut Search, most: usize, budget: &mut Budget) -> Option<Vec<Candidate>> {
    let guards = search
        .guards
        .conditions
        .values()
        .map(|&guard| search.configurator.literal(search.conditions, guard))
        .collect_vec();
    let listing = search.configurator.new_var().on();
    let mut found: Vec<Candidate> = Vec::new();
    // Guards on legs that a product cannot reach make more maximal sets than there are classes.
    for _ in 0..4 * most {
        let model = match search.configurator.solve(&[listing]) {
            Answer::Sat(model) => model,
            Answer::Unsat(_) => return Some(found),
            Answer::Unknown => return None,
        };
        let (mut held, lacking): (Vec<Lit>, Vec<Lit>) = guards.iter().partition(|&&guard| model.satisfies(guard));
        search.configurator.propagator.assume(&held);
        held.extend(lacking.into_iter().filter(|&guard| search.configurator.propagator.assume(&[guard])));
        let model = search.configurator.solve(&held).model().unwrap_or(model);
        let another = guards.iter().copied().filter(|&guard| !model.satisfies(guard)).chain([!listing]).collect_vec();
        search.configurator.add_clause(&another);
        let candidate = Some(search.candidate(&model)).filter(|candidate| candidate.doubtful.is_clear())?;
        if !found.iter().any(|other| candidate.legs.is_subset(&other.legs)) {
            found.retain(|other| !other.legs.is_subset(&candidate.legs));
            found.push(candidate);
        }
        if !budget.spend(search.configurator.take_work() + 10 * search.course.legs.len()) || found.len() > most {
            return None;
        }
    }
    None
}
