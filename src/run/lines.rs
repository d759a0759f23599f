//! Lines from a pipe, with a deadline. Waiting is done by `poll`, so a step costs no thread switch of our own.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// The longest line, in bytes.
pub const LONGEST_LINE: usize = 16 << 20;

/// How often a wait looks whether it should stop.
const GLANCE: Duration = Duration::from_millis(20);

/// How long to wait, and what ends the wait sooner.
#[derive(Clone, Copy)]
pub struct Patience<'a> {
    pub until: Option<Instant>,
    pub is_interrupted: &'a (dyn Fn() -> bool + Sync),
}

/// Why there is no line.
#[derive(Debug)]
pub enum NoLine {
    TimedOut,
    Interrupted,
    Closed,
    TooLong,
    Broken(io::Error),
}

impl Patience<'_> {
    /// Waits until a pipe is ready. It looks once even if the time is up.
    pub fn wait(self, pipe: impl AsFd, flags: PollFlags) -> Result<(), NoLine> {
        loop {
            if (self.is_interrupted)() {
                return Err(NoLine::Interrupted);
            }
            let left = self.until.map(|until| until.saturating_duration_since(Instant::now()));
            let glance = left.and_then(|left| Timespec::try_from(left.min(GLANCE)).ok());
            match poll(&mut [PollFd::new(&pipe, flags)], glance.as_ref()) {
                Ok(0) if left == Some(Duration::ZERO) => return Err(NoLine::TimedOut),
                Ok(0) | Err(Errno::INTR) => {}
                Ok(_) => return Ok(()),
                Err(error) => return Err(NoLine::Broken(error.into())),
            }
        }
    }
}

pub struct Lines<P> {
    pipe: P,
    buffer: Vec<u8>,
    /// Where the next line starts, and how far it is known to have no end.
    start: usize,
    searched: usize,
}

impl<P: AsFd> Lines<P> {
    pub fn new(pipe: P) -> Self {
        Self { pipe, buffer: Vec::new(), start: 0, searched: 0 }
    }

    /// What has come of a line that has not ended.
    pub fn unfinished(&self) -> &[u8] {
        self.buffer[self.start..].trim_ascii()
    }

    /// The next line, if it has been read already. It comes without blanks around it, and without a byte order mark.
    pub fn buffered(&mut self) -> Option<String> {
        let found = self.buffer[self.searched..].iter().position(|&byte| byte == b'\n');
        self.searched = found.map_or(self.buffer.len(), |at| self.searched + at + 1);
        found?;
        let line = &self.buffer[std::mem::replace(&mut self.start, self.searched)..self.searched];
        Some(String::from_utf8_lossy(line).trim_start_matches('\u{feff}').trim().to_owned())
    }

    pub fn next(&mut self, patience: Patience) -> Result<String, NoLine> {
        let mut is_late = false;
        loop {
            if let Some(line) = self.buffered() {
                return Ok(line);
            } else if self.buffer.len() - self.start > LONGEST_LINE {
                return Err(NoLine::TooLong);
            } else if is_late {
                return Err(NoLine::TimedOut);
            }
            patience.wait(&self.pipe, PollFlags::IN)?;
            self.fill()?;
            is_late = patience.until.is_some_and(|until| Instant::now() >= until);
        }
    }

    fn fill(&mut self) -> Result<(), NoLine> {
        self.buffer.drain(..self.start);
        self.searched -= std::mem::take(&mut self.start);
        self.buffer.reserve(1 << 16);
        match rustix::io::read(&self.pipe, rustix::buffer::spare_capacity(&mut self.buffer)) {
            Ok(0) if self.buffer.is_empty() => return Err(NoLine::Closed),
            Ok(0) => self.buffer.push(b'\n'),
            Ok(_) | Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(NoLine::Broken(error.into())),
        }
        Ok(())
    }
}
