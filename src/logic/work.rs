//! Limits that count work and not time, so that a result never depends on the machine.

/// Whoever waits for a long search. Without an interruption, nothing that it does can change a result.
pub trait Observer: Sync {
    /// `done` of `total` units of `task` are over. A search may end before it reaches the total.
    fn progress(&self, _task: &str, _done: u64, _total: u64) {}

    /// Whether the user has asked for the best result so far.
    fn interrupted(&self) -> bool {
        false
    }
}

/// Shows nothing, and never interrupts.
#[derive(Clone, Copy, Debug)]
pub struct Unobserved;

impl Observer for Unobserved {}

/// The work that one search may still do. A unit is about one visit to an edge or a clause.
#[derive(Clone)]
pub struct Budget<'a> {
    task: &'static str,
    total: u64,
    spent: u64,
    next_report: u64,
    observer: &'a dyn Observer,
}

impl<'a> Budget<'a> {
    const REPORT_EVERY: u64 = 1 << 20;

    pub fn new(task: &'static str, total: u64, observer: &'a dyn Observer) -> Self {
        let spent = if observer.interrupted() { total } else { 0 };
        Self { task, total, spent, next_report: Self::REPORT_EVERY, observer }
    }

    /// Records work, and says whether there is room for more.
    pub fn spend(&mut self, work: usize) -> bool {
        self.spent = self.spent.saturating_add(work as u64);
        if self.spent >= self.next_report {
            self.next_report = self.spent.saturating_add(Self::REPORT_EVERY);
            self.observer.progress(self.task, self.spent.min(self.total), self.total);
            if self.observer.interrupted() {
                self.spent = self.spent.max(self.total);
            }
        }
        !self.exhausted()
    }

    pub fn left(&self) -> u64 {
        self.total.saturating_sub(self.spent)
    }

    /// How much of it is spent, in hundredths.
    pub fn percent_spent(&self) -> u64 {
        self.spent.min(self.total) / self.total.div_ceil(100).max(1)
    }

    pub fn exhausted(&self) -> bool {
        self.spent >= self.total
    }
}
