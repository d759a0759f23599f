//! `splc build`

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use itertools::Itertools;

use super::disk::Tracked;
use super::progress::Progress;
use super::settings::SettingFlags;
use super::{Input, Outcome, Status, depfile, report};
use crate::driver::{Artefact, BuildRequest, BuiltSuite, Compiler, Project, write_artefacts};
use crate::emit::Format;
use crate::suite::counted;

/// How often `--watch` looks at the inputs, and how long they must then rest, since an editor saves in several steps.
const POLL: Duration = Duration::from_millis(100);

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
    /// Write nothing, and end with status 1 if a file in DIR is missing or would change
    #[arg(long, requires = "output", conflicts_with_all = ["watch", "depfile"])]
    check: bool,
    /// Build again whenever an input changes, until Ctrl-C
    #[arg(long)]
    watch: bool,
    /// Also write which files were read, as a rule for Make, Ninja or CMake
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// That rule's target, such as a stamp file; the default is every file in DIR that the build makes
    #[arg(long, value_name = "FILE", requires = "depfile")]
    depfile_target: Option<PathBuf>,
    /// End with status 0 although goals are undecided
    #[arg(long)]
    allow_partial: bool,
    #[command(flatten)]
    settings: SettingFlags,
}

impl Arguments {
    fn formats(&self) -> Vec<Format> {
        if self.json { vec![Format::Json] } else { self.emit.iter().copied().unique().collect() }
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    if arguments.output.is_none() {
        let refuse = |message| Err(report::fail(Status::WrongUsage, message));
        if arguments.formats().len() > 1 {
            return refuse("only one format can go to standard output; name a folder with `-o DIR`");
        } else if arguments.depfile.is_some() && arguments.depfile_target.is_none() {
            return refuse("a depfile needs a target; name a folder with `-o DIR`, or give `--depfile-target FILE`");
        }
    }
    loop {
        let (files, progress) = (Tracked::default(), Progress::start());
        let outcome = build(arguments, &files, &progress);
        if !arguments.watch || progress.end() {
            return outcome;
        }
        report::say(format_args!("watching {}; Ctrl-C ends this", counted(files.inputs().len(), "file")));
        let mut changes = std::iter::repeat_with(|| {
            std::thread::sleep(POLL);
            files.poll()
        });
        changes.any(|changed| changed);
        // A log that never rests must not put the build off for good.
        changes.take(10).any(|changed| !changed);
    }
}

fn build(arguments: &Arguments, files: &Tracked, progress: &Progress) -> Outcome {
    let mut compiler = Compiler::new(files).observed_by(progress);
    let paths = std::iter::once(&arguments.input.file).chain(&arguments.family).map(PathBuf::as_path).collect_vec();
    let project = compiler.load_family(&paths, arguments.input.features.as_deref());
    let mut project = report::finish(&mut compiler, project)?;
    let sources = files.inputs();
    let (suites, model, product) = (arguments.suite.clone(), arguments.model.clone(), arguments.product.clone());
    let suites =
        compiler.build(&mut project, &BuildRequest { suites, model, product, flags: arguments.settings.flags() });
    progress.clear();
    let suites = report::finish(&mut compiler, suites)?;
    deliver(arguments, &project, &suites, (files, &sources))?;
    let mut status = Status::Done;
    for built in &suites {
        report::say(built.suite.summary());
        for line in built.undecided() {
            report::say(line);
            status = if arguments.allow_partial { Status::Done } else { Status::Undecided };
        }
    }
    if !arguments.watch {
        // The process is about to end, and freeing a large model piece by piece would only hold that up.
        std::mem::forget((project, suites));
    }
    Ok(status)
}

/// Prints the suites, writes their files, or compares them with those that are there. `sources` are the files of the spec.
fn deliver(
    arguments: &Arguments,
    project: &Project,
    suites: &[BuiltSuite],
    (files, sources): (&Tracked, &[PathBuf]),
) -> Result<(), Status> {
    let formats = arguments.formats();
    let mut artefacts = match &arguments.output {
        Some(folder) => project.artefacts(suites, &formats, folder).map_err(report::file_error)?,
        None => report::print(|out| project.emit(suites, formats[0], out)).map(|()| Vec::new())?,
    };
    if arguments.check {
        return compare(&artefacts);
    }
    let outputs = artefacts.iter().map(|artefact| artefact.path.clone()).collect_vec();
    files.forget(&outputs);
    if let Some(path) = &arguments.depfile {
        let targets = arguments.depfile_target.clone().map_or(outputs, |target| vec![target]);
        artefacts.push(depfile::artefact(path, targets, files.inputs()));
    }
    write_artefacts(&artefacts, sources).map_err(report::file_error)
}

fn compare(artefacts: &[Artefact]) -> Result<(), Status> {
    let fault = |artefact: &Artefact| {
        let path = artefact.path.display();
        match artefact.is_current() {
            Ok(true) => None,
            Ok(false) => Some(format!("stale: {path}")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Some(format!("missing: {path}")),
            Err(error) => Some(format!("cannot compare `{path}`: {error}")),
        }
    };
    match artefacts.iter().filter_map(fault).inspect(|line| report::say(line)).count() {
        0 => Ok(()),
        count => Err(report::fail(
            Status::InputErrors,
            format_args!("{} out of date; run the same command without `--check`", counted(count, "file")),
        )),
    }
}
