//! One row per step, for a spreadsheet or a test management tool. What is said of a whole test is in its first row.

use std::borrow::Cow;
use std::io::{self, Write};

use itertools::Itertools;

use crate::suite::{Args, Step, Suite};

const HEADER: [&str; 10] = ["suite", "test", "step", "from", "action", "expect", "to", "condition", "products", "tags"];

pub fn write(suite: &Suite, with_header: bool, out: &mut impl Write) -> io::Result<()> {
    let mut writer = ::csv::Writer::from_writer(out);
    let mut row =
        |cells: [&str; 10]| writer.write_record(cells.map(inert).iter().map(|cell| cell.as_bytes())).map_err(into_io);
    if with_header {
        row(HEADER)?;
    }
    let no_step = Step::default();
    for test in suite.tests.iter() {
        let mut whole = [test.condition.to_string(), test.products.join(", "), test.tags.join(", ")];
        let steps =
            test.steps.iter().map(|step| &**step).zip(1..).chain(test.steps.is_empty().then_some((&no_step, 0)));
        for (step, number) in steps {
            let expect = if step.refused {
                "(refused)".to_owned()
            } else {
                step.expect.iter().map(|output| format!("{}{}", output.name, Args(&output.args))).join(", ")
            };
            let [condition, products, tags] = std::mem::take(&mut whole);
            let action = &format!("{}{}", step.action.as_deref().unwrap_or_default(), Args(&step.args));
            row([
                &suite.suite,
                &test.name,
                &number.to_string(),
                &step.from,
                action,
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
