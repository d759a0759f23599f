//! `splc diff`

use std::path::PathBuf;

use clap::Args;

use super::{Outcome, Status, console};
use crate::driver::{Compiler, Disk};
use crate::emit::write_diff;

#[derive(Args)]
pub struct Arguments {
    /// Suites saved by `splc build --json`
    old: PathBuf,
    /// The same, from later
    new: PathBuf,
    /// Only this product, and the tests that are run on it
    #[arg(long, value_name = "NAME")]
    product: Option<String>,
    /// Print an object for each suite, in the format splc-diff/1
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut compiler = Compiler::new(&Disk);
    let diffs = compiler.diff(&arguments.old, &arguments.new, arguments.product.as_deref());
    let diffs = console::finish(&mut compiler, diffs)?;
    if arguments.json {
        console::print_json_lines(&diffs)?;
    } else {
        console::print(|out| diffs.iter().try_for_each(|diff| write_diff(diff, out)))?;
    }
    Ok(Status::Done)
}
