//! What `splc mutate` found, for people to read.

use std::io::{self, Write};

use itertools::Itertools;

use super::Spelled;
use super::text::{Plain, write_product};
use crate::suite::{Args, Score, Step, SurvivingMutant};
use crate::syntax::Quoted;

pub fn write_score(score: &Score, out: &mut impl Write) -> io::Result<()> {
    score.survivors.iter().try_for_each(|survivor| write_survivor(survivor, score, out))?;
    let featured = score.products.iter().filter(|product| !product.features.is_empty());
    featured.into_iter().try_for_each(|product| write_product(product, out))?;
    let gap = if score.survivors.is_empty() { "" } else { "\n" };
    writeln!(
        out,
        "{gap}{:<16} {:>8} {:>8} {:>10} {:>9}",
        Plain(&score.suite).to_string(),
        "mutants",
        "killed",
        "equivalent",
        "survivors"
    )?;
    for it in &score.operators {
        let survivors = it.mutants - it.killed - it.equivalent;
        writeln!(out, "{:<16} {:>8} {:>8} {:>10} {survivors:>9}", it.operator, it.mutants, it.killed, it.equivalent)?;
    }
    Ok(())
}

fn write_survivor(survivor: &SurvivingMutant, score: &Score, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "survivor: {} {}", Plain(&survivor.transition), survivor.change)?;
    let Some(test) = &survivor.test else { return writeln!(out, "  no test was found that is sure to kill it") };
    write!(out, "  killed by {{ {} }}", test.steps.iter().filter_map(|step| brief(step)).format(", "))?;
    match score.products.iter().any(|product| !product.features.is_empty()) {
        true => writeln!(out, " on {}", test.products.iter().map(|name| Quoted(name)).format(", ")),
        false => writeln!(out),
    }
}

/// As in traces but for an entity, to which `!` is an output.
fn brief(step: &Step) -> Option<String> {
    if step.events().is_some() {
        return Some(Spelled(step).deed().to_string());
    }
    let (action, mark) = (step.action.as_ref()?, if step.refused { "!" } else { "" });
    Some(if step.wait.is_some() {
        format!("{mark}{}", Plain(action))
    } else {
        format!("{mark}{}{}", Quoted(action), Args(&step.args))
    })
}
