//! Configuration coverage: how much of the feature model a suite's products stand for.

use itertools::Itertools;

use super::Job;
use super::chosen::Chosen;
use crate::check::ProductChoice;
use crate::logic::{Condition, Conditions, count_products, covered_interactions, valid_interactions};
use crate::suite::Configurations;

/// Finding the valid pairs of a larger model takes longer than making the suite, so it is done only where the suite is
/// about products.
const MOST_FEATURES_UNASKED: usize = 200;

pub fn measure(job: &Job, products: &[Chosen], conditions: &Conditions) -> Option<Configurations> {
    let over = job.features.visible().map(|(var, _)| var).collect_vec();
    if over.is_empty() || (job.settings.products == ProductChoice::Fewest && over.len() > MOST_FEATURES_UNASKED) {
        return None;
    }
    let products = products.iter().map(|chosen| chosen.product.clone()).unique().collect_vec();
    let pairs_covered = covered_interactions(&products, &over, 2);
    let has_every_pair = matches!(job.settings.products, ProductChoice::Sample { .. } | ProductChoice::All)
        && job.settings.within == Condition::TRUE
        && job.settings.max_products.is_none()
        && !job.observer.interrupted();
    let pairs = if has_every_pair {
        pairs_covered
    } else {
        valid_interactions(job.features.cnf(), &over, 2, job.observer).ok()??
    };
    let valid = count_products(
        job.features,
        conditions,
        Condition::TRUE,
        &mut job.effort().budget("counting products", 100_000_000),
    );
    Some(Configurations { tested: products.len(), valid: valid.map(|count| count.to_string()), pairs_covered, pairs })
}
