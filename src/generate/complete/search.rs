//! The search for one product's suite by a convergence method: tries, dropping and trimming, and the work for each.

use fastrand::Rng;

use super::polish::Polish;
use super::proof::proves;
use super::reuse::Stock;
use super::table::Word;
use super::terrain::Terrain;
use super::tries::{Candidate, Tries};
use super::{Method, Options};
use crate::logic::{Budget, Observer};

/// Cutting and repairing proves the whole suite again for each change, which pays only with this few places to identify.
const MOST_POLISHED: u64 = 300;

/// A larger family divides the work of this many products among its own.
const FULL_SHARES: u64 = 32;

pub struct Job<'a> {
    pub terrain: &'a Terrain<'a>,
    pub options: Options,
    /// The size of the family.
    pub products: usize,
    pub observer: &'a dyn Observer,
}

impl Job<'_> {
    /// A share of the work for this machine, which grows with the number of places to identify.
    fn budget(&self, task: &'static str, percent: u64) -> Budget<'_> {
        let Terrain { transitions, extra_states, places, .. } = *self.terrain;
        // With extra states, passes differ little from each other.
        let most = if extra_states == 0 { 70_000_000 } else { 20_000_000 };
        let work = (200_000 * transitions as u64).min(most) + 1_000 * places.min(300_000);
        let work = work * FULL_SHARES / FULL_SHARES.max(self.products as u64);
        Budget::new(task, work / 100 * percent * u64::from(self.options.effort), self.observer)
    }

    /// The best suite found. It is `fresh`, one made with nothing to build on, if reuse does not pay.
    pub fn search(&self, stock: &Stock, offered: &[Word], fresh: Option<Candidate>) -> Candidate {
        let Options { method, extra_states, seed, effort } = self.options;
        let (terrain, mut rng) = (self.terrain, Rng::with_seed(seed));
        let mut polish = Polish { terrain, stock, extra_states, rng: rng.fork() };
        let mut tries = Tries { terrain, stock, method, effort: effort.into(), rng };
        let is_polished = method == Method::Best && terrain.places <= MOST_POLISHED;
        let mut best = tries.best(offered, &mut self.budget("building suites", if is_polished { 25 } else { 100 }));
        if !offered.is_empty() {
            polish.drop_idle(&mut best, &mut self.budget("dropping reused tests", 400));
        }
        if let Some(mut fresh) = fresh.filter(|_| stock.kept.is_empty()) {
            fresh.score = stock.score(&fresh.tests);
            if fresh.score < best.score {
                best = fresh;
            }
        }
        if is_polished {
            polish.improve(&mut best, offered, &mut self.budget("trimming the suite", 75));
            if !offered.is_empty() {
                polish.drop_idle(&mut best, &mut self.budget("dropping reused tests", 100));
            }
        }
        debug_assert!(proves(terrain.spec, &best.cover, &best.tests, extra_states, u64::MAX).0);
        best
    }
}
