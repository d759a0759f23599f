//! One test as a sequence diagram for PlantUML: a lifeline for the system, and one for each gate or else for the tester.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use itertools::Itertools;
use smol_str::SmolStr;

use crate::ir::Model;
use crate::suite::{Act, Message, Step, Test, Wait};

pub fn write_sequence(test: &Test, model: &Model, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "@startuml\ntitle Test {}", Literal(&test.name))?;
    if test.condition != "true" {
        writeln!(out, "caption Products with {}", Literal(&test.condition))?;
    }
    let gates = &model.interface.gates[..];
    let lifelines = if gates.is_empty() { &[SmolStr::new_static("Tester")][..] } else { gates };
    for (index, name) in lifelines.iter().enumerate() {
        writeln!(out, "actor \"{}\" as tester{index}", participant(name))?;
        if index == 0 {
            writeln!(out, "participant \"{}\" as system", participant(&model.name))?;
        }
    }
    let mut diagram = Diagram { gates, out };
    test.steps.first().into_iter().try_for_each(|first| diagram.state(&first.from))?;
    test.steps.iter().try_for_each(|step| diagram.step(step))?;
    writeln!(diagram.out, "@enduml")
}

struct Diagram<'a, W> {
    gates: &'a [SmolStr],
    out: &'a mut W,
}

impl<W: Write> Diagram<'_, W> {
    fn state(&mut self, name: &str) -> io::Result<()> {
        if name.is_empty() { Ok(()) } else { writeln!(self.out, "hnote over system : {}", Literal(name)) }
    }

    fn step(&mut self, step: &Step) -> io::Result<()> {
        step.given.iter().try_for_each(|given| writeln!(self.out, "note over tester0 : given {}", Literal(given)))?;
        match step.waited_out() {
            Some(Wait { timer, max_ms, .. }) => {
                writeln!(self.out, "... cancelled {} stays silent for {max_ms} ms ...", Literal(timer))?
            }
            None => self.act(&step.behaviour(), "")?,
        }
        step.starts.iter().try_for_each(|timer| writeln!(self.out, "rnote over system : start {}", Literal(timer)))?;
        if step.to == step.from { Ok(()) } else { self.state(&step.to) }
    }

    fn act(&mut self, act: &Act, indent: &str) -> io::Result<()> {
        let frame = match act {
            Act::Seq(acts) => return acts.iter().try_for_each(|act| self.act(act, indent)),
            Act::Alt(_) => "alt",
            Act::Par(_) => "par",
            Act::Send(message) => return self.arrow(message, "->", indent),
            Act::Refuse(message) => return self.arrow(message, "->x", indent),
            Act::Expect(message) => return self.arrow(message, "<-", indent),
            Act::Assert(_) | Act::Configure(_) => {
                return writeln!(self.out, "{indent}tester0 --> system : {}", Literal(&act.to_string()));
            }
            Act::Wait(Wait { timer, min_ms, max_ms }) => {
                let timer = Literal(timer);
                return writeln!(self.out, "{indent}...{timer} expires, {min_ms} to {max_ms} ms after its start...");
            }
        };
        for (index, child) in act.children().iter().enumerate() {
            writeln!(self.out, "{indent}{}", if index == 0 { frame } else { "else" })?;
            self.act(child, &format!("{indent}  "))?;
        }
        if act.children().is_empty() { Ok(()) } else { writeln!(self.out, "{indent}end") }
    }

    fn arrow(&mut self, message: &Message, arrow: &str, indent: &str) -> io::Result<()> {
        let lifeline = self.gates.iter().position(|gate| Some(gate) == message.gate.as_ref()).unwrap_or(0);
        let args =
            if message.args.is_empty() { String::new() } else { format!("({})", message.args.iter().format(", ")) };
        let text = format!("{}{args}", message.name);
        writeln!(self.out, "{indent}tester{lifeline} {arrow} system : {}", Literal(&text))
    }
}

fn participant(name: &str) -> String {
    if name.is_empty() { " ".to_owned() } else { Literal(name).to_string().replace('"', "<U+0022>") }
}

/// Text in which PlantUML finds no markup, comment or call of its preprocessor.
struct Literal<'a>(&'a str);

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Most markup is a sign that is doubled, or that starts a line.
        let before = [None].into_iter().chain(self.0.chars().map(Some));
        self.0.chars().zip(before).try_for_each(|(c, before)| match c {
            _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => {
                write!(f, "<U+005C><U+0075>{:04X}", u32::from(c))
            }
            '<' | '\\' | '%' | '$' | '~' | '\'' | '#' => write!(f, "<U+{:04X}>", u32::from(c)),
            _ if c.is_ascii_punctuation() && !"()&".contains(c) && before.is_none_or(|before| before == c) => {
                write!(f, "<U+{:04X}>", u32::from(c))
            }
            _ => f.write_char(c),
        })
    }
}
