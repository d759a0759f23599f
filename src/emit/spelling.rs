//! A step in the words of the language: `Idle: order / pour -> Serving`.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::Plain;
use crate::ir::Model;
use crate::logic::data::Type;
use crate::suite::{Argument, Step};
use crate::syntax::Quoted;

/// A step with its values as an adapter sees them, in JSON.
pub struct Spelled<'a>(pub &'a Step);

impl Spelled<'_> {
    /// Without its states.
    pub fn deed(&self) -> impl Display {
        fmt::from_fn(|f| Variants::default().write_deed(self.0, f))
    }
}

impl Display for Spelled<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Variants::default().write(self.0, f)
    }
}

/// The variants of a model's enums. A step has them as strings, but the language writes them as names.
#[derive(Default)]
pub struct Variants<'a>(FxHashSet<&'a str>);

impl<'a> Variants<'a> {
    pub fn of(model: &'a Model) -> Self {
        let shown = model.rules.values().flat_map(|rule| &rule.data).flat_map(|data| data.arguments.iter().flatten());
        let types = itertools::chain!(
            model.signatures.values().flatten(),
            model.variables.values().map(|variable| &variable.of),
            model.interface.messages.iter().flat_map(|(_, fields)| fields).map(|(_, of)| of),
            shown.map(|argument| &argument.of),
        );
        let lists = types.filter_map(|of| if let Type::Enum { variants, .. } = of { Some(variants) } else { None });
        Self(lists.flat_map(|variants| variants.iter()).map(|name| name.as_str()).collect())
    }

    pub fn spelled(&self, step: &Step) -> impl Display {
        fmt::from_fn(move |f| self.write(step, f))
    }

    fn value(&self, value: &Value) -> impl Display {
        fmt::from_fn(move |f| match value.as_str().filter(|name| self.0.contains(name)) {
            Some(variant) => Quoted(variant).fmt(f),
            None => value.fmt(f),
        })
    }

    fn call(&self, name: &str, args: &[Value]) -> impl Display {
        fmt::from_fn(move |f| match args {
            [] => Quoted(name).fmt(f),
            _ => write!(f, "{}({})", Quoted(name), args.iter().map(|it| self.value(it)).format(", ")),
        })
    }

    fn write(&self, step: &Step, f: &mut Formatter<'_>) -> fmt::Result {
        let whole = || [&step.from, &step.to].map(|state| Quoted(state).to_string());
        let [from, to] = parts_involved(step).map_or_else(whole, |parts| parts.map(|it| Plain(&it).to_string()));
        if step.node.is_none() {
            write!(f, "{from}: ")?;
        }
        self.write_deed(step, f)?;
        if step.node.is_none() && !step.refused { write!(f, " -> {to}") } else { Ok(()) }
    }

    fn write_deed(&self, step: &Step, f: &mut Formatter<'_>) -> fmt::Result {
        step.by.iter().try_for_each(|lane| write!(f, "{}: ", Quoted(lane)))?;
        self.write_trigger(step, f)?;
        if !step.expect.is_empty() {
            write!(f, " / {}", step.expect.iter().map(|output| self.call(&output.name, &output.args)).format(", "))?;
        }
        for (side, objects) in [("in", &step.takes), ("out", &step.gives)].iter().filter(|(_, it)| !it.is_empty()) {
            write!(f, " {side} {}", objects.iter().map(|object| Quoted(object)).format(", "))?;
        }
        let inputs = step.inputs.iter().map(|(name, value)| format!("{name} = {}", self.value(value)));
        if let Some(given) = inputs.chain(step.given.iter().map(ToString::to_string)).reduce(|a, b| a + "; " + &b) {
            write!(f, " given {}", Plain(&given))?;
        }
        if step.waited_out().is_some() {
            f.write_str(" does not happen")
        } else if step.refused {
            write!(f, " is refused{}", if step.unspecified { " or ignored" } else { "" })
        } else {
            Ok(())
        }
    }

    fn write_trigger(&self, step: &Step, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(events) = step.events() {
            let argument = |argument: &&Argument| match argument {
                Argument::Value(value) => self.value(value).to_string(),
                _ => argument.to_string(),
            };
            let text = events.spelled(&|event| event.with(event.arguments.iter().map(argument).collect()).to_string());
            return Plain(&text).fmt(f);
        }
        match &step.action {
            Some(action) if step.wait.is_some() => Plain(action).fmt(f)?,
            Some(action) => self.call(action, &step.args).fmt(f)?,
            None => f.write_str("_")?,
        }
        step.act.iter().try_for_each(|act| write!(f, " {{ {} }}", Plain(&act.to_string())))
    }
}

/// Before and after a step of a machine with several parts, the states of those that take a transition in it.
fn parts_involved(step: &Step) -> Option<[String; 2]> {
    let is_at = |state: &str, transition: &str| transition.strip_prefix(state).is_some_and(|it| it.starts_with('.'));
    let pairs = step.from.contains(", ").then(|| step.from.split(", ").zip(step.to.split(", ")).collect_vec())?;
    let is_one_part = |(from, to): &(&str, &str)| {
        from.split_once('.').zip(to.split_once('.')).is_some_and(|((part, _), (other, _))| part == other)
    };
    let is_involved =
        |(from, to): &&(&str, &str)| from != to || step.via.iter().chain(&step.also).any(|it| is_at(from, it));
    let (from, to): (Vec<&str>, Vec<&str>) = pairs.iter().filter(is_involved).copied().unzip();
    (pairs.iter().all(is_one_part) && !from.is_empty()).then(|| [from.join(", "), to.join(", ")])
}
