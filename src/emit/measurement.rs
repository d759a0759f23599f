//! What `splc cover` found, for people to read. Tests and goals about which there is nothing to say are left out.

use std::io::{self, Write};

use itertools::Itertools;

use super::text::{Plain, write_product};
use crate::suite::{
    Finding, MeasuredGoal, MeasuredTest, Measurement, Selection, Survivor, counted, measure, percentage,
};
use crate::syntax::Quoted;

pub fn write_measurement(measurement: &Measurement, out: &mut impl Write) -> io::Result<()> {
    measurement.tests.iter().try_for_each(|test| write_test(test, out))?;
    measurement.goals.iter().try_for_each(|goal| write_goal(goal, out))?;
    measurement.selection.iter().try_for_each(|selection| write_selection(selection, measurement, out))
}

fn write_selection(selection: &Selection, measurement: &Measurement, out: &mut impl Write) -> io::Result<()> {
    let (Selection { minimal, products, lower_bound, .. }, coverage) = (selection, measurement.coverage);
    let Some(best) = &selection.best_product else { return Ok(()) };
    let size = |size: usize, noun, bound: Option<usize>| measure(size as u64, noun, bound.map(|bound| bound as u64));
    writeln!(out, "fewest tests that cover as much: {}", size(minimal.len(), "test", lower_bound.tests))?;
    if measurement.tests.iter().any(|test| test.redundant) && !minimal.is_empty() {
        writeln!(out, "  {}", minimal.iter().map(|name| Quoted(name)).format(", "))?;
    }
    if products.iter().all(|product| product.features.is_empty()) {
        return Ok(());
    }
    writeln!(out, "fewest products that run the tests: {}", size(products.len(), "product", lower_bound.products))?;
    products.iter().try_for_each(|product| write!(out, "  ").and_then(|()| write_product(product, out)))?;
    let feasible = coverage.goals - coverage.infeasible;
    write!(
        out,
        "best single product: {} of {feasible} covered ({}, {}) by {}\n  ",
        best.covered,
        percentage(best.covered as u64, feasible as u64),
        if best.optimal { "the upper bound" } else { "the best found" },
        counted(best.tests.len(), "test"),
    )?;
    write_product(&best.product, out)?;
    let count = best.valid_products.as_ref().map(|count| format!(" ({count} in all)")).unwrap_or_default();
    if best.condition == "true" { Ok(()) } else { writeln!(out, "  or any with {}{count}", best.condition) }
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
        condition if test.products.is_empty() => writeln!(out, "{kind} {name} if {condition}"),
        condition => {
            let products = test.products.iter().map(|name| Quoted(name)).format(", ");
            let count = test.valid_products.as_ref().map(|count| format!(" ({count} in all)")).unwrap_or_default();
            writeln!(out, "{kind} {name} if {condition}\n  runs on {products}{count}")
        }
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
