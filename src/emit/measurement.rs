//! What `splc cover` found, for people to read. Tests and goals about which there is nothing to say are left out.

use std::io::{self, Write};

use itertools::Itertools;

use super::text::Plain;
use crate::suite::{Finding, MeasuredGoal, MeasuredTest, Measurement, Survivor};
use crate::syntax::Quoted;

pub fn write_measurement(measurement: &Measurement, out: &mut impl Write) -> io::Result<()> {
    measurement.tests.iter().try_for_each(|test| write_test(test, out))?;
    measurement.goals.iter().try_for_each(|goal| write_goal(goal, out))
}

fn write_test(test: &MeasuredTest, out: &mut impl Write) -> io::Result<()> {
    let name = Quoted(&test.name);
    if let Some(reason) = &test.reason {
        return writeln!(out, "invalid test {name}\n  {}", Plain(reason));
    }
    let kind = if test.redundant { "redundant test" } else { "test" };
    match test.condition.as_str() {
        "true" if test.redundant => writeln!(out, "{kind} {name}"),
        "true" => Ok(()),
        condition => writeln!(out, "{kind} {name} if {condition}"),
    }
}

fn write_goal(goal: &MeasuredGoal, out: &mut impl Write) -> io::Result<()> {
    let (criterion, name) = (goal.criterion, Plain(&goal.goal));
    let (outcome, reason) = match &goal.finding {
        Finding::Covered { proof: None, .. } => return Ok(()),
        Finding::Covered { proof: Some(proof), .. } => {
            return writeln!(out, "proved complete: {name} fails, by {proof}");
        }
        Finding::Missed { survivor: None } => return writeln!(out, "missed in {criterion}: {name}"),
        Finding::Missed { survivor: Some(survivor) } => {
            writeln!(out, "not complete: not {name} fails")?;
            return write_survivor(survivor, out);
        }
        Finding::Infeasible { reason } => ("infeasible", reason),
        Finding::Excluded { reason } => ("excluded", reason),
        Finding::Undecided { reason } => ("undecided", reason),
    };
    writeln!(out, "{outcome} in {criterion}: {name}\n  {}", Plain(reason))
}

fn write_survivor(survivor: &Survivor, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "  this machine passes every test; it is the model, except for")?;
    for step in survivor.transitions.iter().filter(|step| step.changed) {
        let slash = if step.outputs.is_empty() { "" } else { " / " };
        let outputs = step.outputs.iter().map(|name| Quoted(name)).format(", ");
        writeln!(out, "    {}: {}{slash}{outputs} -> {}", Quoted(&step.from), Quoted(&step.action), Quoted(&step.to))?;
    }
    writeln!(out, "  it would fail the test {{ {} }}", survivor.fails.iter().map(|name| Quoted(name)).format(", "))
}
