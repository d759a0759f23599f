//! `splc check`

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::sarif::Sarif;
use super::{Outcome, Status, console};
use crate::driver::{Compiler, Disk};
use crate::source::Located;
use crate::suite::counted;

#[derive(Args)]
pub struct Arguments {
    /// .spl files, or other tools' models; each is checked by itself
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The feature model of an imported model
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// Only what concerns this product: a declared name, or a configuration file
    #[arg(long, value_name = "NAME")]
    product: Option<String>,
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t = MessageFormat::Human)]
    message_format: MessageFormat,
    /// The same as --message-format json
    #[arg(long, conflicts_with = "message_format")]
    json: bool,
    /// End with status 1 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum MessageFormat {
    /// With the lines of source, on standard error
    Human,
    /// One object per line, on standard output
    Json,
    /// One SARIF 2.1.0 log, on standard output
    Sarif,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (mut errors, mut warnings, mut status) = (0, 0, Status::Done);
    let mut sarif = (arguments.message_format == MessageFormat::Sarif).then(Sarif::default);
    let mut project = ManuallyDrop::new(None);
    for file in &arguments.files {
        let mut compiler = Compiler::new(&Disk);
        // Each is freed before the next is read. Freeing the last would only hold up the end.
        project.take();
        *project = compiler.load(file, arguments.features.as_deref());
        project.iter_mut().for_each(|project| compiler.lint(project, arguments.product.as_deref()));
        let found = compiler.take_diagnostics();
        if arguments.json || arguments.message_format == MessageFormat::Json {
            console::print_json_lines(found.iter().map(|diagnostic| Located::new(diagnostic, compiler.sources())))?;
        } else if let Some(sarif) = &mut sarif {
            found.iter().for_each(|diagnostic| sarif.add(diagnostic, file, &compiler));
        } else {
            console::show(&compiler, &found);
        }
        let failed = found.iter().filter(|diagnostic| diagnostic.is_error()).count();
        if failed > 0 || (arguments.deny_warnings && !found.is_empty()) {
            status = status.max(console::failure(&compiler, &found));
        }
        (errors, warnings) = (errors + failed, warnings + found.len() - failed);
    }
    console::print_json_lines(sarif.map(Sarif::finish))?;
    console::say(format_args!(
        "checked {}: {}, {}",
        counted(arguments.files.len(), "file"),
        counted(errors, "error"),
        counted(warnings, "warning")
    ));
    Ok(status)
}
