//! One row per step, for a spreadsheet or a test management tool. What is said of a whole test is in its first row.

use std::borrow::Cow;
use std::io::{self, Write};

use itertools::Itertools;

use crate::suite::{Act, Args, Gated, Step, Suite};

const HEADER: [&str; 12] =
    ["suite", "test", "step", "from", "given", "by", "action", "expect", "to", "condition", "products", "tags"];
const OF_ACTIVITIES: std::ops::Range<usize> = 4..6;

/// Only a table that `has_activity` has the columns for what to bring about, and for who acts.
pub fn write(suite: &Suite, with_header: bool, has_activity: bool, out: &mut impl Write) -> io::Result<()> {
    let mut writer = ::csv::Writer::from_writer(out);
    let mut row = |cells: [&str; 12]| {
        let cells = cells.map(inert);
        let kept = cells.iter().enumerate().filter(|(column, _)| has_activity || !OF_ACTIVITIES.contains(column));
        writer.write_record(kept.map(|(_, cell)| cell.as_bytes())).map_err(into_io)
    };
    if with_header {
        row(HEADER)?;
    }
    let no_step = Step::default();
    for test in suite.tests.iter() {
        let mut whole = [test.condition.to_string(), test.products.join(", "), test.tags.join(", ")];
        let steps =
            test.steps.iter().map(|step| &**step).zip(1..).chain(test.steps.is_empty().then_some((&no_step, 0)));
        for (step, number) in steps {
            let ([action, expect], [condition, products, tags]) = (halves(step), std::mem::take(&mut whole));
            row([
                &suite.suite,
                &test.name,
                &number.to_string(),
                &step.from,
                &step.circumstances().join("; "),
                step.by.as_deref().unwrap_or_default(),
                &action,
                &expect,
                &step.to,
                &condition,
                &products,
                &tags,
            ])?;
        }
    }
    writer.flush()
}

/// What the tester does in a step, and what it expects. Where the two take turns, the first has both.
fn halves(step: &Step) -> [String; 2] {
    let name = step.action.as_deref().unwrap_or_default();
    let [action, expect] = match (step.events(), &step.act) {
        (Some(events), _) => {
            let only =
                |stimuli: bool| events.filter_map(|event| (event.is_stimulus() == stimuli).then(|| event.clone()));
            let takes_turns = !events.leaves().is_sorted_by_key(|event| !event.is_stimulus());
            [if takes_turns { events.clone() } else { only(true) }, only(false)].map(|half| Gated(&half).to_string())
        }
        (None, Some(act)) => {
            let is_check = |act: &&Act| matches!(act, Act::Assert(_) | Act::Expect(_));
            let checks = act.leaves().collect_vec().into_iter().rev().take_while(is_check).count();
            let deeds = act.leaves().take(act.leaves().count() - checks).collect_vec();
            let separator = if deeds.is_empty() { "" } else { ": " };
            [
                format!("{name}{separator}{}", deeds.iter().format(", then ")),
                act.leaves().skip(deeds.len()).join(", then "),
            ]
        }
        (None, None) if step.node.is_some() => {
            let outputs = step.expect.iter().map(|output| format!("{}{}", output.name, Args(&output.args)));
            let with = step.named_args().chain(step.takes.iter().map(ToString::to_string)).join(", ");
            let separator = if with.is_empty() { "" } else { " with " };
            [format!("{name}{separator}{with}"), outputs.chain(step.gives.iter().map(ToString::to_string)).join(", ")]
        }
        (None, None) => {
            let outputs = step.expect.iter().map(|output| format!("{}{}", output.name, Args(&output.args)));
            [format!("{name}{}", Args(&step.args)), outputs.format(", ").to_string()]
        }
    };
    let refusal = if step.waited_out().is_some() { "(does not happen)" } else { "(refused)" };
    [action, if step.refused { refusal.to_owned() } else { expect }]
}

/// Keeps the kind of the error, so that a closed pipe is still known for one.
fn into_io(error: ::csv::Error) -> io::Error {
    match error.into_kind() {
        ::csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// A spreadsheet would run a cell that starts like a formula. An apostrophe before it makes it text.
fn inert(cell: &str) -> Cow<'_, str> {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']) {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}
