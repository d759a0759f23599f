//! A suite for people to read.

use std::io::{self, Write};

use itertools::Itertools;

use super::spelling::Variants;
use crate::ir::Model;
use crate::suite::{Outcome, Product, Suite, Test, rounded};
use crate::syntax::Quoted;

pub fn write(suite: &Suite, model: &Model, out: &mut impl Write) -> io::Result<()> {
    write_doc(suite.doc.as_deref(), "", out)?;
    writeln!(out, "suite {} for {}", Quoted(&suite.suite), Quoted(&suite.model))?;
    writeln!(out, "  {}: {}", suite.criteria.iter().format(", "), suite.coverage)?;
    writeln!(out, "  size: {}", suite.sizes())?;
    suite.configurations.iter().try_for_each(|configurations| writeln!(out, "  configurations: {configurations}"))?;
    if let Some(usage) = &suite.usage {
        writeln!(out, "  usage: {usage}")?;
        write_doc(usage.doc.as_deref(), "    ", out)?;
    }
    out.write_all(if suite.products.is_empty() { b"" } else { b"\n" })?;
    for product in &suite.products {
        write_product(product, out)?;
        product.size.iter().try_for_each(|size| writeln!(out, "  size {size}"))?;
        write_probability(product.probability, out)?;
    }
    let variants = Variants::of(model);
    suite.tests.iter().try_for_each(|test| write_test(&test, &variants, out))?;
    let mut separator = "\n";
    for goal in &suite.goals {
        let (outcome, reason) = match &goal.outcome {
            Outcome::Covered { .. } => continue,
            Outcome::Infeasible { reason } => ("infeasible", reason),
            Outcome::Excluded { reason } => ("excluded", reason),
            Outcome::Undecided { reason } => ("undecided", reason),
        };
        writeln!(
            out,
            "{}{outcome} in {}: {}\n  {}",
            std::mem::take(&mut separator),
            goal.criterion,
            Plain(&goal.goal),
            Plain(reason)
        )?;
    }
    suite
        .dropped
        .iter()
        .try_for_each(|dropped| writeln!(out, "\ndropped test {}\n  {}", Quoted(&dropped.test), Plain(&dropped.reason)))
}

/// A product on one line, as the language declares one.
pub fn write_product(product: &Product, out: &mut impl Write) -> io::Result<()> {
    let features = product.features.iter().map(|name| Quoted(name)).format(", ");
    let space = if product.features.is_empty() { "" } else { " " };
    writeln!(out, "product {} {{{space}{features}{space}}}", Quoted(&product.name))
}

fn write_probability(probability: Option<f64>, out: &mut impl Write) -> io::Result<()> {
    probability.iter().try_for_each(|&probability| writeln!(out, "  probability {}", rounded(probability)))
}

fn write_doc(doc: Option<&str>, indent: &str, out: &mut impl Write) -> io::Result<()> {
    doc.iter().flat_map(|doc| doc.lines()).try_for_each(|line| writeln!(out, "{indent}/// {}", Plain(line.trim())))
}

fn write_test(test: &Test, variants: &Variants, out: &mut impl Write) -> io::Result<()> {
    writeln!(out)?;
    write_doc(test.doc.as_deref(), "", out)?;
    write!(out, "test {}", Quoted(&test.name))?;
    if test.condition != "true" {
        write!(out, " if {}", test.condition)?;
    }
    test.tags.iter().try_for_each(|tag| write!(out, " #{}", Plain(tag)))?;
    writeln!(out, "\n  on {}", test.products.iter().map(|name| Quoted(name)).format(", "))?;
    write_probability(test.probability, out)?;
    if !test.races.is_empty() {
        writeln!(out, "  inconclusive if {} expires first", test.races.iter().map(|name| Quoted(name)).format(" or "))?;
    }
    if !test.frame.is_empty() {
        let choices = test.frame.iter().map(|choice| format!("{} [{}]", Quoted(&choice.at), Plain(&choice.guard)));
        writeln!(out, "  frame {}", choices.format(", "))?;
    }
    for (index, step) in test.steps.iter().enumerate() {
        write_doc(step.doc.as_deref(), "      ", out)?;
        writeln!(out, "  {:>2}. {}", index + 1, variants.spelled(step))?;
    }
    Ok(())
}

/// Text with its control characters escaped, so that a name cannot break a line or steer the terminal.
pub struct Plain<'a>(pub &'a str);

impl std::fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.chars().try_for_each(|c| {
            if c.is_control() { write!(f, "{}", c.escape_default()) } else { std::fmt::Write::write_char(f, c) }
        })
    }
}
