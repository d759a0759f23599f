//! `splc report`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;

use super::disk::{Disk, Staged};
use super::{Input, Outcome, Status, report};
use crate::driver::Compiler;
use crate::emit::write_report;
use crate::source::Files;
use crate::suite::{Report, counted};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Results saved by `splc run --json`
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// An object in the format splc-report/1, and not a page
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut inputs = arguments.results.iter().chain([&arguments.input.file]).chain(&arguments.input.features);
    if let Some(path) = inputs
        .find(|input| arguments.output.as_ref().is_some_and(|output| Disk.identity(output) == Disk.identity(input)))
    {
        return Err(report::fail(
            Status::WrongUsage,
            format_args!("the report would overwrite its input `{}`", path.display()),
        ));
    }
    let mut compiler = Compiler::new(&Disk);
    let project = compiler.load(&arguments.input.file, arguments.input.features.as_deref());
    let gathered = project.and_then(|project| compiler.report(&project, &arguments.results));
    let gathered = report::finish(&mut compiler, gathered)?;
    match &arguments.output {
        Some(path) => {
            Staged::write(path, |out| write(&gathered, arguments.json, out)).and_then(Staged::commit).map_err(
                |error| report::fail(Status::InputErrors, format_args!("cannot write `{}`: {error}", path.display())),
            )?
        }
        None => report::print(|out| write(&gathered, arguments.json, out))?,
    }
    let (runs, products) = (counted(gathered.runs.len(), "run"), counted(gathered.products.len(), "product"));
    report::say(format_args!("{runs} on {products}: {}", gathered.summary));
    Ok(Status::Done)
}

fn write(gathered: &Report, as_json: bool, out: &mut impl Write) -> io::Result<()> {
    if as_json {
        serde_json::to_writer(&mut *out, gathered)?;
        writeln!(out)
    } else {
        write_report(gathered, out)
    }
}
