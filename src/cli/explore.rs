//! `splc explore`

use std::io::Write;

use clap::Args;

use super::disk::Disk;
use super::progress::Progress;
use super::{Input, Outcome, Status, report};
use crate::driver::Compiler;
use crate::suite::counted;
use crate::syntax::Quoted;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The model to explore
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only for this product: a declared name, or a configuration file
    #[arg(long, value_name = "NAME")]
    product: Option<String>,
    /// Stop after 200,000 states for each unit of this
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    effort: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let progress = Progress::start();
    let mut compiler = Compiler::new(&Disk).observed_by(&progress);
    let project = compiler.load(&arguments.input.file, arguments.input.features.as_deref());
    let census = project.and_then(|mut project| {
        compiler.explore(&mut project, arguments.model.as_deref(), arguments.product.as_deref(), arguments.effort)
    });
    progress.clear();
    let census = report::finish(&mut compiler, census)?;
    if arguments.json {
        report::print_json_lines([&census])?;
    } else {
        report::print(|out| {
            let (states, edges, dead_ends) =
                (counted(census.states, "state"), counted(census.edges, "edge"), counted(census.dead_ends, "dead end"));
            writeln!(out, "{}: {states}, {edges}, {dead_ends}", Quoted(&census.model))?;
            census.bounds.iter().try_for_each(|(name, [least, greatest])| {
                writeln!(out, "  {} is in {least}..{greatest}", name.escape_debug())
            })
        })?;
    }
    if !census.complete {
        report::say(
            "this is not all: there are more states than `--effort` allows, or a parameter has too many values to try each",
        );
    }
    Ok(if census.complete { Status::Done } else { Status::Undecided })
}
