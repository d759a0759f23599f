//! The threads that work is done on. Each does one kind of work, in the order given.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::{io, thread};

#[derive(Clone, Copy)]
pub enum Lane {
    Completion,
    /// Syntax, names and types.
    Checks,
    /// What the syntax trees alone answer.
    Navigation,
    /// Everything else that `splc check` finds.
    Findings,
    Hovers,
    Diagrams,
    Suites,
}

type Job = Box<dyn FnOnce() + Send>;

pub struct Lanes(Vec<Sender<Job>>);

impl Lanes {
    pub fn start() -> io::Result<Self> {
        let lane = |_| {
            let (sender, jobs) = channel::<Job>();
            let work = move || jobs.iter().for_each(|job| _ = catch_unwind(AssertUnwindSafe(job)));
            thread::Builder::new().stack_size(crate::driver::STACK).spawn(work).map(|_| sender)
        };
        (0..=Lane::Suites as usize).map(lane).collect::<io::Result<_>>().map(Self)
    }

    pub fn run(&self, lane: Lane, job: impl FnOnce() + Send + 'static) {
        _ = self.0[lane as usize].send(Box::new(job));
    }
}
