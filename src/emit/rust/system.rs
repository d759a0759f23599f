//! What generated tests need of the system under test. They carry a copy of this module, so they depend on nothing.

use std::fmt;
use std::time::Duration;

/// The system under test. Each test makes its own.
///
/// Only [`start`](Self::start) and [`send`](Self::send) are always needed. Most others have a default that fails the test
/// which needs them.
pub trait System {
    /// The system at its start, as this product.
    fn start(setup: &Setup) -> Self;

    /// Gives it an input. `given` are an activity's informal guards, to be brought about first.
    fn send(&mut self, input: &Message, given: &[&str]) -> Reply;

    /// The next output that came by itself, waiting for it if need be. It is also asked at the end of each test, which
    /// fails if there is one more.
    fn receive(&mut self) -> Option<Message> {
        None
    }

    /// Lets a timer expire, by moving a clock or by waiting, and gives the outputs that follow.
    fn expire(&mut self, timer: &Timer) -> Vec<Message> {
        panic!("the test waits for the timer `{}`, so `System::expire` must be implemented", timer.name)
    }

    /// Lets the longest time of a timer pass that should be cancelled, and gives the outputs that came meanwhile.
    fn wait_out(&mut self, timer: &Timer) -> Vec<Message> {
        panic!("the test waits out the cancelled timer `{}`, so `System::wait_out` must be implemented", timer.name)
    }

    /// The time on the system's clock, real or simulated, from any start. With it, a timer must expire within its range,
    /// so [`expire`](Self::expire) must go no further than to the expiry.
    fn now(&self) -> Option<Duration> {
        None
    }

    /// How much later than its range a timer may be seen to expire. A real clock needs some.
    const SLACK: Duration = Duration::ZERO;

    /// Makes a net's assertion. An error says what was seen instead.
    fn check(&mut self, assertion: &Message) -> Result<(), String> {
        panic!("the test asserts `{assertion}`, so `System::check` must be implemented")
    }

    /// Turns features of the running system on or off, all at once.
    fn configure(&mut self, features: &[(&str, bool)]) {
        panic!("the test sets {features:?}, so `System::configure` must be implemented")
    }
}

/// What a test starts from.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The test's name.
    pub test: &'static str,
    /// The product's name.
    pub product: &'static str,
    /// Every feature that is on.
    pub features: &'static [&'static str],
    /// The value of each of an activity's inputs.
    pub inputs: std::collections::BTreeMap<&'static str, Value>,
}

impl Setup {
    /// Whether a feature is on.
    pub fn has(&self, feature: &str) -> bool {
        self.features.contains(&feature)
    }
}

/// What the system does with an input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// It takes it, and these outputs follow.
    Taken(Vec<Message>),
    /// It does not take it.
    Refused,
}

/// An input, an output or an assertion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// As the model spells it, without quotes.
    pub name: String,
    /// In the model's order.
    pub args: Vec<Value>,
    /// An entity's gate. An output without one fits any.
    pub gate: Option<String>,
}

impl Message {
    /// One without arguments.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), args: Vec::new(), gate: None }
    }

    /// With one more argument.
    #[must_use]
    pub fn with(mut self, argument: impl Into<Value>) -> Self {
        self.args.push(argument.into());
        self
    }

    /// At a gate.
    #[must_use]
    pub fn at(self, gate: &str) -> Self {
        Self { gate: Some(gate.to_owned()), ..self }
    }
}

/// An argument.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// A whole number.
    Int(i64),
    /// A truth.
    Bool(bool),
    /// Text, an enum's variant, or the digits of bits or of octets, those in upper case.
    Text(String),
}

/// A timer, which expires within this range after it was started.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timer {
    /// As the model spells it.
    pub name: &'static str,
    /// The earliest, in milliseconds.
    pub min_ms: f64,
    /// The latest.
    pub max_ms: f64,
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(number) => write!(f, "{number}"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if !self.args.is_empty() {
            write!(f, "({})", self.args.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))?;
        }
        self.gate.iter().try_for_each(|gate| write!(f, " at {gate}"))
    }
}
