//! How much work the searches of one suite may do.

use crate::logic::{Budget, Observer};

#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// The `effort` setting.
    pub level: u32,
    /// Among how many like searches a budget is divided.
    pub shares: usize,
    pub observer: &'a dyn Observer,
}

impl<'a> Effort<'a> {
    pub fn new(level: u32, observer: &'a dyn Observer) -> Self {
        Self { level, shares: 1, observer }
    }

    /// A budget of `work` at effort 1, and in proportion above that.
    pub fn budget(&self, task: &'static str, work: usize) -> Budget<'a> {
        Budget::new(task, (work / self.shares.max(1)) as u64 * u64::from(self.level), self.observer)
    }

    /// For settling goals. Running out leaves them undecided, so this is ample.
    pub fn for_survey(&self, legs: usize) -> Budget<'a> {
        self.budget("finding products", 1_000_000_000 + 5_000 * legs)
    }
}
