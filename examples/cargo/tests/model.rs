//! The tests that build.rs makes from the spec, and how they drive the turnstile.

mod model {
    include!(concat!(env!("OUT_DIR"), "/turnstile.rs"));
}

use model::{Message, Reply, Setup, System, Value};
use turnstile::{Fittings, Turnstile};

impl System for Turnstile {
    fn start(setup: &Setup) -> Self {
        Self::new(Fittings { coins: setup.has("Coins"), cards: setup.has("Cards"), alarm: setup.has("Alarm") })
    }

    fn send(&mut self, input: &Message, _given: &[&str]) -> Reply {
        let signal = match (input.name.as_str(), &input.args[..]) {
            ("coin", []) => self.coin(),
            ("card", &[Value::Int(credit)]) => self.card(credit),
            ("push", []) => self.push(),
            _ => panic!("the model has a new input: {input}"),
        };
        signal.map_or(Reply::Refused, |signal| Reply::Taken(signal.into_iter().map(Message::new).collect()))
    }
}
