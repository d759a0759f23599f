//! A suite as a Cucumber feature. Steps come in a few fixed sentences, and every name in them is a JSON string.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Value, json};

use super::Plain;
use crate::suite::{Act, Message, Step, Suite, Test, Wait};

/// A file holds one feature, so each of several suites is a rule of it.
pub fn write(suite: &Suite, index: usize, suites: usize, out: &mut impl Write) -> io::Result<()> {
    let (heading, indent) = if suites == 1 { ("Feature", "  ") } else { ("\n  Rule", "    ") };
    if suites > 1 && index == 0 {
        writeln!(out, "Feature: {suites} suites")?;
    }
    writeln!(out, "{heading}: {} for {}", Plain(&suite.suite), Plain(&suite.model))?;
    write_description(suite.doc.as_deref(), indent, out)?;
    for product in &suite.products {
        let features = product.features.iter().map(|name| Plain(name)).format(", ");
        writeln!(out, "{indent}> Product {}: {features}", Plain(&product.name))?;
    }
    suite.tests.iter().try_for_each(|test| write_scenario(&test, indent, out))
}

/// The mark keeps a line that starts with a keyword from being read as one.
fn write_description(doc: Option<&str>, indent: &str, out: &mut impl Write) -> io::Result<()> {
    doc.iter().flat_map(|doc| doc.lines()).try_for_each(|line| writeln!(out, "{indent}> {}", Plain(line.trim())))
}

fn write_scenario(test: &Test, indent: &str, out: &mut impl Write) -> io::Result<()> {
    let products = test.products.iter().map(|name| format!("@product:{}", tag(name)));
    let tags = test.tags.iter().map(|name| format!("@{}", tag(name))).chain(products).join(" ");
    writeln!(out, "\n{indent}{tags}\n{indent}Scenario: {}", Plain(&test.name))?;
    let indent = format!("{indent}  ");
    write_description(test.doc.as_deref(), &indent, out)?;
    for choice in &test.frame {
        writeln!(out, "{indent}> At {}: {}", Plain(&choice.at), Plain(&choice.guard))?;
    }
    writeln!(out, "{indent}Given a product with {}", json!(test.condition))?;
    writeln!(out, "{indent}And the system is at its start")?;
    test.steps.iter().try_for_each(|step| write_step(step, &indent, out))
}

fn write_step(step: &Step, indent: &str, out: &mut impl Write) -> io::Result<()> {
    // A comment that is not the first line of a file cannot be taken for the `# language:` header.
    for line in step.doc.iter().flat_map(|doc| doc.lines()) {
        writeln!(out, "{indent}# {}", Plain(line.trim()))?;
    }
    for (name, value) in &step.inputs {
        writeln!(out, "{indent}And {} is {value}", json!(name))?;
    }
    step.given.iter().try_for_each(|guard| writeln!(out, "{indent}Given the case is {}", json!(guard)))?;
    match &step.act {
        _ if let Some(Wait { timer, max_ms, .. }) = step.waited_out() => {
            writeln!(out, "{indent}When {max_ms} ms have passed since the cancelled timer {} started", json!(timer))?;
            writeln!(out, "{indent}Then the system is silent")?;
        }
        None if step.node.is_some() => write_deed(step, indent, out)?,
        Some(act) => write_act(act, step, indent, out)?,
        None => write_action(step, indent, out)?,
    }
    step.starts.iter().try_for_each(|timer| writeln!(out, "{indent}And the timer {} starts", json!(timer)))
}

/// Choices and parallel branches stand between sentences that open, part and close them.
fn write_act(act: &Act, step: &Step, indent: &str, out: &mut impl Write) -> io::Result<()> {
    let at_gate = |it: &Message| {
        let args = it.args.iter().map(|argument| json!(argument)).collect_vec();
        format!("{}{}", message(&it.name, &args), it.gate.iter().map(|gate| format!(" at {}", json!(gate))).format(""))
    };
    let [open, part, close] = match act {
        Act::Seq(acts) => return acts.iter().try_for_each(|act| write_act(act, step, indent, out)),
        Act::Alt(_) => ["the system chooses either", "or", "the choice ends"],
        Act::Par(_) => ["these happen in any order", "and meanwhile", "all of them have happened"],
        Act::Send(it) => return writeln!(out, "{indent}When I send {}", at_gate(it)),
        Act::Expect(it) => return writeln!(out, "{indent}Then the system outputs {}", at_gate(it)),
        Act::Refuse(it) => return writeln!(out, "{indent}When I send {}\n{indent}Then {}", at_gate(it), refusal(step)),
        Act::Wait(wait) => return write_wait(wait, indent, out),
        Act::Assert(it) => {
            let (check, verdict) = (message(&it.name, &it.args), json!(it.otherwise));
            return writeln!(out, "{indent}Then the check {check} holds, or else the verdict is {verdict}");
        }
        Act::Configure(features) => {
            return features.iter().try_for_each(|(name, &on)| {
                writeln!(out, "{indent}When I turn the feature {} {}", json!(name), if on { "on" } else { "off" })
            });
        }
    };
    for (index, child) in act.children().iter().enumerate() {
        writeln!(out, "{indent}* {}", if index == 0 { open } else { part })?;
        write_act(child, step, &format!("{indent}  "), out)?;
    }
    writeln!(out, "{indent}* {close}")
}

fn write_wait(Wait { timer, min_ms, max_ms }: &Wait, indent: &str, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{indent}When the timer {} expires, {min_ms} to {max_ms} ms after its start", json!(timer))
}

fn refusal(step: &Step) -> &'static str {
    if step.unspecified { "the system refuses it or is silent" } else { "the system refuses it" }
}

fn write_action(step: &Step, indent: &str, out: &mut impl Write) -> io::Result<()> {
    match (&step.wait, &step.action) {
        (Some(wait), _) => write_wait(wait, indent, out)?,
        (None, Some(action)) => writeln!(out, "{indent}When I send {}", message(action, &step.args))?,
        (None, None) => writeln!(out, "{indent}When the system moves on by itself")?,
    }
    if step.refused {
        writeln!(out, "{indent}Then {}", refusal(step))?;
    } else if step.expect.is_empty() {
        writeln!(out, "{indent}Then the system is silent")?;
    }
    step.expect.iter().enumerate().try_for_each(|(index, output)| {
        let keyword = if index == 0 { "Then" } else { "And" };
        writeln!(out, "{indent}{keyword} the system outputs {}", message(&output.name, &output.args))
    })
}

/// An activity's action.
fn write_deed(step: &Step, indent: &str, out: &mut impl Write) -> io::Result<()> {
    let who = step.by.as_ref().map_or("I do".to_owned(), |lane| format!("{} does", json!(lane)));
    let args = step.parameters.iter().zip(&step.args).map(|(name, value)| format!("{} = {value}", json!(name)));
    let with = args.chain(step.takes.iter().map(|object| json!(object).to_string())).join(", ");
    writeln!(out, "{indent}When {who} {}{}{with}", json!(step.action), if with.is_empty() { "" } else { " with " })?;
    let outputs =
        step.expect.iter().map(|output| format!("the system outputs {}", message(&output.name, &output.args)));
    let results = outputs.chain(step.gives.iter().map(|object| format!("it gives {}", json!(object))));
    let mut results = results.pad_using(1, |_| "it is done".to_owned()).enumerate();
    results
        .try_for_each(|(index, result)| writeln!(out, "{indent}{} {result}", if index == 0 { "Then" } else { "And" }))
}

fn message(name: &str, args: &[Value]) -> String {
    format!("{}{}{}", json!(name), if args.is_empty() { "" } else { " with " }, args.iter().format(", "))
}

/// What would end a tag, or start another, is percent-encoded.
fn tag(name: &str) -> String {
    let encode = |c: char| {
        if c.is_whitespace() || c.is_control() || "@#%()\\".contains(c) {
            c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()
        } else {
            c.to_string()
        }
    };
    name.chars().map(encode).collect()
}
