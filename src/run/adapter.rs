//! An adapter's process. It leads a process group of its own, so that whatever it starts can be ended with it.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::lines::{LONGEST_LINE, Lines, NoLine, Patience};
use super::protocol::{Answer, Emission, Reply, Request};
use crate::emit::Plain;

/// More events than this before one answer are a flood.
const MOST_EVENTS: usize = 10_000;

/// How long an adapter has to tidy up once its input is closed.
const FAREWELL: Duration = Duration::from_secs(2);

/// Why a test could not go on.
#[derive(Debug)]
pub enum Trouble {
    Interrupted,
    Adapter(String),
}

pub struct Adapter<'a> {
    child: Child,
    input: Option<ChildStdin>,
    lines: Lines<ChildStdout>,
    pub has_answered: bool,
    is_interrupted: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Adapter<'a> {
    pub fn start(command: &[OsString], is_interrupted: &'a (dyn Fn() -> bool + Sync)) -> io::Result<Self> {
        let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        let mut child =
            command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn()?;
        let lines = Lines::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let adapter = Self { input: child.stdin.take(), child, lines, has_answered: false, is_interrupted };
        // An adapter that does not read must not be able to block us.
        adapter.input.iter().try_for_each(|input| rustix::io::ioctl_fionbio(input, true))?;
        Ok(adapter)
    }

    /// Sends a request and waits for its answer. Events that come first go to `on_event`.
    pub fn ask(
        &mut self,
        request: &Request,
        timeout: Duration,
        mut on_event: impl FnMut(Emission),
    ) -> Result<Answer, Trouble> {
        let until = Instant::now() + timeout;
        let was_sent = self.send(request, until)?;
        for _ in 0..=MOST_EVENTS {
            match self.reply(until).transpose().filter(|_| was_sent) {
                Some(Ok(Reply::Answer(answer))) => {
                    self.has_answered = true;
                    return Ok(answer);
                }
                Some(Ok(Reply::Event(output))) => on_event(output),
                Some(Ok(Reply::Error(error))) => return Err(reported(&error)),
                Some(Err(trouble)) => return Err(trouble),
                None => return Err(self.hung(timeout)),
            }
        }
        Err(Trouble::Adapter(format!("the adapter sent more than {MOST_EVENTS} events without an answer")))
    }

    /// The next event, if one comes in time. Without a time, only one that has been read already.
    pub fn event(&mut self, until: Option<Instant>) -> Result<Option<Emission>, Trouble> {
        let reply = match until {
            Some(until) => self.reply(until)?,
            None => {
                std::iter::from_fn(|| self.lines.buffered()).find(|line| !line.is_empty()).map(parse).transpose()?
            }
        };
        match reply {
            None => Ok(None),
            Some(Reply::Event(output)) => Ok(Some(output)),
            Some(Reply::Error(error)) => Err(reported(&error)),
            Some(Reply::Answer(_)) => Err(Trouble::Adapter("the adapter answered when nothing was asked".to_owned())),
        }
    }

    /// Says whether it went out in time. If the adapter has gone, reading will tell why.
    fn send(&mut self, request: &Request, until: Instant) -> Result<bool, Trouble> {
        let mut line = serde_json::to_vec(request).map_err(|error| Trouble::Adapter(error.to_string()))?;
        line.push(b'\n');
        let (mut rest, patience) = (&line[..], self.patience(until));
        while let (Some(input), [_, ..]) = (&mut self.input, rest) {
            match input.write(rest) {
                Ok(written) => rest = &rest[written..],
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => break,
                Err(_) => match patience.wait(&*input, PollFlags::OUT) {
                    Ok(()) => {}
                    Err(NoLine::Interrupted) => return Err(Trouble::Interrupted),
                    Err(_) => return Ok(false),
                },
            }
        }
        Ok(true)
    }

    fn patience(&self, until: Instant) -> Patience<'a> {
        Patience { until: Some(until), is_interrupted: self.is_interrupted }
    }

    fn reply(&mut self, until: Instant) -> Result<Option<Reply>, Trouble> {
        let message = loop {
            match self.lines.next(self.patience(until)) {
                Ok(line) if !line.is_empty() => return parse(line).map(Some),
                Ok(_) if Instant::now() < until => {}
                Ok(_) | Err(NoLine::TimedOut) => return Ok(None),
                Err(NoLine::Interrupted) => return Err(Trouble::Interrupted),
                Err(NoLine::Closed) => {
                    break self.ending(FAREWELL / 4).unwrap_or_else(|| "the adapter closed its output".to_owned());
                }
                Err(NoLine::TooLong) => break format!("the adapter printed a line of over {} MiB", LONGEST_LINE >> 20),
                Err(NoLine::Broken(error)) => break format!("cannot read from the adapter: {error}"),
            }
        };
        Err(Trouble::Adapter(message))
    }

    fn hung(&self, timeout: Duration) -> Trouble {
        Trouble::Adapter(self.ending(Duration::ZERO).unwrap_or_else(|| match self.lines.unfinished() {
            [] if self.has_answered => format!("the adapter did not answer within {timeout:?}"),
            [] => format!(
                "the adapter did not answer within {timeout:?}, from its start to the first reset; \
                 does it need a longer `--start-timeout`, and does it flush its output after each line?"
            ),
            begun => {
                let begun = excerpt(&String::from_utf8_lossy(begun));
                format!("the adapter did not end its line within {timeout:?}: {begun}")
            }
        }))
    }

    /// How the process ended, if it does in time. It is not reaped, so its group's id cannot go to another.
    fn ending(&self, within: Duration) -> Option<String> {
        let (until, options) =
            (Instant::now() + within, WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT);
        loop {
            if let Some(status) = waitid(WaitId::Pid(Pid::from_child(&self.child)), options).ok()? {
                return Some(match status.terminating_signal() {
                    Some(signal) => format!("the adapter was ended by signal {signal}"),
                    None => format!("the adapter ended with status {}", status.exit_status()?),
                });
            } else if Instant::now() >= until || (self.is_interrupted)() {
                return None;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Closes its input, and lets it end by itself.
    pub fn dismiss(mut self) {
        self.input = None;
        self.ending(FAREWELL);
    }
}

impl Drop for Adapter<'_> {
    fn drop(&mut self) {
        // Each fails only if there is nothing left to end.
        _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn parse(line: String) -> Result<Reply, Trouble> {
    Reply::parse(&line).map_err(|flaw| {
        Trouble::Adapter(format!("the adapter printed a line that {}: {}", excerpt(&flaw), excerpt(&line)))
    })
}

fn reported(error: &str) -> Trouble {
    Trouble::Adapter(format!("the adapter reports: {}", excerpt(error)))
}

/// An adapter's text, fit to be shown on one line.
pub fn excerpt(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(300)];
    format!("{}{}", Plain(shown), if shown.len() < text.len() { "..." } else { "" })
}
