//! A machine for Graphviz, in the dialect that automata learners use, so that splc and they can read it back.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Subject;
use crate::ir::{PlaceId, Rule};
use crate::logic::{Assignment, Condition, show};
use crate::suite::Suite;

/// What to show beside the model itself.
#[derive(Clone, Copy, Default)]
pub struct Paint<'a> {
    /// Only what this product has.
    pub product: Option<&'a Assignment>,
    /// Green for what this suite's tests take, and dashed red for the rest.
    pub suite: Option<&'a Suite>,
}

const TAKEN: &str = r##", color="#1a7f37", fontcolor="#1a7f37""##;
const MISSED: &str = r##", color="#cf222e", fontcolor="#cf222e", style=dashed"##;

pub fn write_model(
    Subject { model, features, conditions }: Subject,
    paint: Paint,
    out: &mut impl Write,
) -> io::Result<()> {
    let steps = || paint.suite.iter().flat_map(|suite| suite.tests.endings()).flat_map(|(_, steps)| steps);
    let parts = |name| str::splitn(name, model.parts.len(), ", ");
    let visited: FxHashSet<&str> = steps().flat_map(|step| [&*step.from, &*step.to]).flat_map(parts).collect();
    let taken: FxHashSet<&str> =
        steps().flat_map(|step| step.via.iter().chain(&step.also)).map(|via| via.as_str()).collect();
    let color = |is_taken: bool| paint.suite.map_or("", |_| if is_taken { TAKEN } else { MISSED });
    let has = |condition: Condition| paint.product.is_none_or(|product| conditions.holds(condition, product));
    let guard = |condition: Condition| match (paint.product, condition) {
        (Some(_), _) | (_, Condition::TRUE) => String::new(),
        _ => format!("@[{}]", Escaped(&show(conditions, condition, features))),
    };
    let id = |place: PlaceId| Id(&model.places[place].name);
    let restricts_endings = model.restricts_endings();
    writeln!(
        out,
        "digraph {} {{\n  rankdir=LR;\n  node [fontname=Helvetica];\n  edge [fontname=Helvetica];",
        Id(&model.name)
    )?;
    writeln!(out, "  __start0 [label=\"\", shape=none, width=0, height=0];")?;
    for (place, state) in model.places.iter().filter(|(_, state)| has(state.guard.condition)) {
        let rings = if state.is_final && restricts_endings { ", peripheries=2" } else { "" };
        let (name, guard) = (Escaped(&state.name), guard(state.guard.condition));
        writeln!(out, "  {} [label=\"{name}{guard}\"{rings}{}];", id(place), color(visited.contains(&*state.name)))?;
    }
    model.initial.iter().try_for_each(|&place| writeln!(out, "  __start0 -> {};", id(place)))?;
    for rule in model.rules.values().filter(|rule| has(rule.condition)) {
        let label =
            label(rule, rule.interaction.input.map_or("", |input| &model.actions[input]), &guard(rule.guard.condition));
        writeln!(
            out,
            "  {} -> {} [label=\"{label}\"{}];",
            id(rule.take[0]),
            id(rule.give[0]),
            color(taken.contains(&*rule.name))
        )?;
    }
    writeln!(out, "}}")
}

fn label(rule: &Rule, input: &str, guard: &str) -> String {
    let outputs = &rule.interaction.outputs;
    let answer = if outputs.is_empty() {
        String::new()
    } else {
        format!(" / {}", outputs.iter().map(|output| Symbol(output)).format(", "))
    };
    format!("{}{guard}{answer}", Symbol(input))
}

/// Text inside a quoted label, where a backslash starts an escape and `&` an entity.
pub(super) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.char_indices().try_for_each(|(at, c)| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            '&' if self.0[at + 1..].starts_with(|next: char| next == '#' || next.is_ascii_alphabetic()) => {
                f.write_str("&amp;")
            }
            _ if c.is_control() => write!(f, "&#{};", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

/// An input or an output in a label, where a slash would part the two and spaces at the ends would be lost.
struct Symbol<'a>(&'a str);

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped = Escaped(self.0).to_string().replace('/', "\\/").replace("@[", "&#64;[");
        escaped.char_indices().try_for_each(|(at, c)| {
            let is_at_an_end = at == 0 || at + c.len_utf8() == escaped.len();
            if is_at_an_end && c.is_whitespace() { write!(f, "&#{};", u32::from(c)) } else { f.write_char(c) }
        })
    }
}

/// A node's id.
struct Id<'a>(&'a str);

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", Escaped(self.0))
    }
}
