//! `splc build`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::{Itertools, iproduct};

use super::disk::{Disk, Staged, file_name};
use super::progress::Progress;
use super::settings::SettingFlags;
use super::{Input, Outcome, Status, report};
use crate::driver::{BuildRequest, BuiltSuite, Compiler, Project};
use crate::emit::Format;
use crate::suite::Outcome as GoalOutcome;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Further machine files: each file is then one product of a family, for a complete suite
    #[arg(value_name = "MORE")]
    family: Vec<PathBuf>,
    /// Only this suite; may be given several times
    #[arg(long, value_name = "NAME")]
    suite: Vec<String>,
    /// Only suites for this model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only for this product: a declared name, or a configuration file
    #[arg(long, value_name = "NAME")]
    product: Option<String>,
    /// The forms to write; more than one needs -o
    #[arg(
        long,
        value_enum,
        value_name = "FORMAT,...",
        value_delimiter = ',',
        ignore_case = true,
        default_value = "text"
    )]
    emit: Vec<Format>,
    /// The same as --emit json
    #[arg(long, conflicts_with = "emit")]
    json: bool,
    /// Write DIR/SUITE.EXT for each suite and format
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// End with status 0 although goals are undecided
    #[arg(long)]
    allow_partial: bool,
    #[command(flatten)]
    settings: SettingFlags,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let formats = if arguments.json { vec![Format::Json] } else { arguments.emit.iter().copied().unique().collect() };
    if formats.len() > 1 && arguments.output.is_none() {
        return Err(report::fail(
            Status::WrongUsage,
            "only one format can go to standard output; name a folder with `-o DIR`",
        ));
    }
    let progress = Progress::start();
    let mut compiler = Compiler::new(&Disk).observed_by(&progress);
    let files = std::iter::once(&arguments.input.file).chain(&arguments.family).map(PathBuf::as_path).collect_vec();
    let project = compiler.load_family(&files, arguments.input.features.as_deref());
    let mut project = report::finish(&mut compiler, project)?;
    let (suites, model, product) = (arguments.suite.clone(), arguments.model.clone(), arguments.product.clone());
    let suites =
        compiler.build(&mut project, &BuildRequest { suites, model, product, flags: arguments.settings.flags() });
    progress.clear();
    let suites = report::finish(&mut compiler, suites)?;
    match &arguments.output {
        Some(folder) => write_files(&project, &suites, &formats, folder)?,
        None => report::print(|out| project.emit(&suites, formats[0], out))?,
    }
    let mut status = Status::Done;
    for BuiltSuite { suite, .. } in &suites {
        report::say(suite.summary());
        let undecided = suite.goals.iter().filter_map(|goal| {
            if let GoalOutcome::Undecided { reason } = &goal.outcome { Some((goal, reason)) } else { None }
        });
        for (goal, reason) in undecided.unique_by(|&(_, reason)| reason) {
            report::say(format_args!("undecided: {}: {reason}", goal.goal.escape_debug()));
            status = if arguments.allow_partial { Status::Done } else { Status::Undecided };
        }
    }
    // The process is about to end, and freeing a large model piece by piece would only hold that up.
    std::mem::forget((project, suites));
    Ok(status)
}

/// Every file is written in full before the first is put in place.
fn write_files(project: &Project, suites: &[BuiltSuite], formats: &[Format], folder: &Path) -> Result<(), Status> {
    let failed = |path: &Path, error: io::Error| {
        report::fail(Status::InputErrors, format_args!("cannot write `{}`: {error}", path.display()))
    };
    std::fs::create_dir_all(folder).map_err(|error| failed(folder, error))?;
    let stage = |(built, &format): (&BuiltSuite, &Format)| {
        let path = folder.join(file_name(&built.suite.suite, format.extension()));
        Staged::write(&path, |out| project.emit(std::slice::from_ref(built), format, out))
            .map_err(|error| failed(&path, error))
    };
    let single = formats.iter().filter(|&&format| format != Format::Ttcn3);
    let mut staged: Vec<Staged> = iproduct!(suites, single).map(stage).try_collect()?;
    if formats.contains(&Format::Ttcn3) {
        for (name, contents) in project.ttcn3_files(suites).map_err(|error| failed(folder, error))? {
            let path = folder.join(name);
            staged.push(Staged::write(&path, |out| out.write_all(&contents)).map_err(|error| failed(&path, error))?);
        }
    }
    staged.into_iter().try_for_each(|file| {
        let path = file.path.clone();
        file.commit().map_err(|error| failed(&path, error))
    })
}
