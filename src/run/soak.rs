//! Soak tests: random walks, one after the other and ever longer, until the time is up or one fails.
//!
//! A walk is never cut off, since only a whole one has a verdict. Instead the last ones are made to fit the time that is
//! left, at the pace seen so far.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use smol_str::format_smolstr;

use super::campaign::Campaign;
use crate::explore::InProduct;
use crate::generate::Walker;
use crate::suite::Test;
use crate::suite::results::{Results, TestResult, Verdict};

const FIRST_LENGTH: usize = 8;
const MOST_STEPS: usize = 100_000;

impl Campaign<'_> {
    /// Has a walker for each batch, and takes the batches in turn.
    pub fn soak(&self, walkers: &[&Walker], time: Duration, mut on_result: impl FnMut(&TestResult) + Send) -> Results {
        let (started, steps_done, is_over) = (Instant::now(), &AtomicUsize::new(0), &AtomicBool::new(false));
        let lanes = self.batches.iter().zip(walkers).map(|(batch, walker)| {
            let subject = batch.behaviour.subject;
            (batch, walker, walker.ground(batch.behaviour.product(), subject.conditions))
        });
        let lanes: Vec<_> = lanes.filter(|(_, _, ground)| ground.has_tests()).collect();
        let mut rng = fastrand::Rng::with_seed(walkers.first().map_or(0, |walker| walker.seed));
        let turns = lanes.iter().cycle().enumerate();
        let in_time = turns.take_while(|_| started.elapsed() < time && !is_over.load(Ordering::Relaxed));
        let walks = in_time.filter_map(|(number, (batch, walker, ground))| {
            let (spent, round) = (started.elapsed().as_secs_f64(), (number / lanes.len().max(self.jobs)).min(20));
            let pace = steps_done.load(Ordering::Relaxed) as f64 / spent / self.jobs as f64;
            let fitting = (pace * (time.as_secs_f64() - spent)) as usize;
            let length = (FIRST_LENGTH << round).min(fitting).clamp(FIRST_LENGTH, MOST_STEPS);
            let path = walker.walk(ground, length as u32, &mut rng.fork())?;
            let (subject, product) = (batch.behaviour.subject, batch.behaviour.product());
            let product = InProduct { product, conditions: subject.conditions };
            let test = walker.test(subject.model, &path, product, rng.get_seed())?;
            Some((*batch, Cow::Owned(Test { name: format_smolstr!("walk_{}", number + 1), ..test })))
        });
        let on_result = |result: &TestResult| {
            steps_done.fetch_add(result.steps, Ordering::Relaxed);
            is_over.fetch_or(matches!(result.verdict, Verdict::Fail | Verdict::Error), Ordering::Relaxed);
            on_result(result);
        };
        self.work_through(walks, None, on_result)
    }
}
