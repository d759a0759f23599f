//! `splc mutate`

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;

use super::disk::{Disk, Staged};
use super::progress::Progress;
use super::settings::SettingFlags;
use super::{Input, Outcome, Status, report};
use crate::driver::{BuildRequest, Compiler, MutateRequest};
use crate::emit::write_score;
use crate::logic::Observer;
use crate::suite::Score;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Score the tests in a saved suite or a file of traces, and build none; may be given several times
    #[arg(long, value_name = "FILE")]
    tests: Vec<String>,
    /// Only this suite; may be given several times
    #[arg(long, value_name = "NAME")]
    suite: Vec<String>,
    /// Only this model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only for this product: a declared name, or a configuration file
    #[arg(long, value_name = "NAME")]
    product: Option<String>,
    /// Of a model with more mutants, score a sample of so many
    #[arg(long, value_name = "N", default_value = "100000")]
    max_mutants: NonZeroUsize,
    /// Also write the tests that kill the survivors, as a suite in JSON
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// End with status 1 if less than this share of the mutants is killed
    #[arg(long, value_name = "PERCENT", value_parser = super::cover::percent)]
    fail_under: Option<f64>,
    /// Print one JSON object for each suite
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: SettingFlags,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let progress = Progress::start();
    let mut compiler = Compiler::new(&Disk).observed_by(&progress);
    let project = compiler.load(&arguments.input.file, arguments.input.features.as_deref());
    let mut project = report::finish(&mut compiler, project)?;
    let (suites, model, product) = (arguments.suite.clone(), arguments.model.clone(), arguments.product.clone());
    let request = MutateRequest {
        suites: BuildRequest { suites, model, product, flags: arguments.settings.flags() },
        tests: arguments.tests.clone(),
        most_mutants: arguments.max_mutants.get(),
    };
    let scores = compiler.mutate(&mut project, &request);
    progress.clear();
    let scores = report::finish(&mut compiler, scores)?;
    if arguments.json {
        report::print_json_lines(&scores)?;
    } else {
        report::print(|out| {
            for (index, score) in scores.iter().enumerate() {
                out.write_all(if index > 0 { b"\n" } else { b"" })?;
                write_score(score, out)?;
            }
            Ok(())
        })?;
    }
    scores.iter().for_each(report::say);
    for path in arguments.save.iter() {
        save(&scores, path).map_err(|error| {
            report::fail(Status::InputErrors, format_args!("cannot write `{}`: {error}", path.display()))
        })?;
    }
    let is_under = |percent: f64, it: &Score| it.killed as f64 * 100.0 < percent * (it.mutants - it.equivalent) as f64;
    match arguments.fail_under.filter(|&percent| scores.iter().any(|score| is_under(percent, score))) {
        Some(percent) => Err(report::fail(Status::InputErrors, format_args!("the score is under {percent}%"))),
        None if progress.interrupted() => Ok(Status::Undecided),
        None => Ok(Status::Done),
    }
}

fn save(scores: &[Score], path: &Path) -> io::Result<()> {
    let staged = Staged::write(path, |out| {
        scores
            .iter()
            .try_for_each(|score| serde_json::to_writer(&mut *out, &score.killing_suite()).map(|()| writeln!(out))?)
    });
    staged?.commit()
}
