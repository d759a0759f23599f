//! What every section shares: the binary under test, a folder to work in, and the choice of rows.

use std::fs::{self, File};
use std::path::{self, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, iter};

use serde_json::Value;
use tempfile::TempDir;

use crate::stopwatch::{self, End, Reading};
use crate::table::Table;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A command runs up to so many times, while this patience lasts, and its fastest run counts.
const REPEATS: usize = 5;
const PATIENCE: Duration = Duration::from_millis(150);
/// A virtual machine's first use of some memory can double a run's time, so one shorter than this gets a second.
const SECOND_RUN: Duration = Duration::from_secs(3);

pub struct Bench {
    pub binary: String,
    words: Vec<String>,
    records: bool,
    folder: PathBuf,
    _removed_at_the_end: TempDir,
}

impl Bench {
    pub fn new(words: Vec<String>, records: bool) -> Self {
        assert!(!records || words.is_empty(), "`record` needs whole tables: name only sections beside it");
        let binary = path_in("SPLC").unwrap_or_else(|| env!("CARGO_BIN_EXE_splc").to_owned());
        let scratch = tempfile::tempdir().unwrap();
        let folder = path_in("SPLC_KEEP").map_or_else(|| scratch.path().to_owned(), PathBuf::from);
        fs::create_dir_all(&folder).unwrap();
        Self { binary, words, records, folder, _removed_at_the_end: scratch }
    }

    /// The names of the `columns` are separated by ` | `, as the cells of a row are.
    pub fn table<'a>(&'a self, title: &'a str, columns: &'a str) -> Table<'a> {
        Table::new(title, columns, &self.words, self.records)
    }

    /// Commands run in the folder of these files.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn write<'a>(&self, name: &'a str, contents: impl AsRef<[u8]>) -> &'a str {
        fs::write(self.path(name), contents).unwrap();
        name
    }

    /// The words of the `line` are the arguments. Each `{}` stands for the next of the `files`.
    pub fn splc<'a>(&'a self, line: &'a str, files: &[&'a str]) -> Case<'a> {
        self.program(&self.binary, line, files)
    }

    pub fn program<'a>(&'a self, program: &'a str, line: &'a str, files: &[&'a str]) -> Case<'a> {
        let mut files = files.iter();
        let words = line.split_whitespace().map(|word| match word {
            "{}" => files.next().unwrap(),
            "splc" => self.binary.as_str(),
            word => word,
        });
        let words = iter::once(program).chain(words).collect();
        Case { bench: self, words, output: Some("output"), timeout: Duration::from_secs(120) }
    }
}

/// The path that an environment variable has, made absolute.
pub fn path_in(variable: &str) -> Option<String> {
    Some(path::absolute(env::var_os(variable)?).ok()?.display().to_string())
}

pub struct Case<'a> {
    bench: &'a Bench,
    words: Vec<&'a str>,
    output: Option<&'a str>,
    timeout: Duration,
}

impl<'a> Case<'a> {
    pub fn to(self, file: &'a str) -> Self {
        Self { output: Some(file), ..self }
    }

    /// For an output of hundreds of megabytes, which would time the disk.
    pub fn discarding(self) -> Self {
        Self { output: None, ..self }
    }

    pub fn within(self, seconds: u64) -> Self {
        Self { timeout: Duration::from_secs(seconds), ..self }
    }

    pub fn once(&self) -> Run {
        let output = self.output.map(|name| self.bench.path(name));
        let stream = output.as_ref().map_or_else(Stdio::null, |path| File::create(path).unwrap().into());
        let (reading, errors) = stopwatch::measure(&self.words, &self.bench.folder, stream, self.timeout);
        Run { reading, summary: errors.lines().last().unwrap_or_default().to_owned(), output }
    }

    pub fn time(&self) -> Run {
        let started = Instant::now();
        let is_wanted = |&run: &usize| run == 0 || started.elapsed() < if run == 1 { SECOND_RUN } else { PATIENCE };
        let runs = (0..REPEATS).take_while(is_wanted).map(|_| self.once());
        runs.min_by(|a, b| a.reading.clock.total_cmp(&b.reading.clock)).unwrap()
    }
}

/// Its output lasts until another run writes to the same file.
pub struct Run {
    pub reading: Reading,
    /// The last line of standard error.
    pub summary: String,
    output: Option<PathBuf>,
}

impl Run {
    pub fn is_done(&self) -> bool {
        self.reading.end == End::Status(0)
    }

    pub fn is_done_within(&self, seconds: f64) -> bool {
        self.is_done() && self.reading.clock <= seconds
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.output.as_ref().unwrap()).unwrap()).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text()).unwrap_or_default()
    }

    pub fn bytes(&self) -> f64 {
        fs::metadata(self.output.as_ref().unwrap()).unwrap().len() as f64
    }

    /// The summary, without the name of the suite.
    pub fn result(&self) -> &str {
        self.summary.split_once(": ").map_or(&self.summary, |(_, result)| result)
    }

    /// The summary's number of steps, say. One that is missing is NaN, which meets no target.
    pub fn count(&self, noun: &str) -> f64 {
        number_before(&self.summary, noun)
    }

    /// The summary's lower bound on that number.
    pub fn bound(&self, noun: &str) -> f64 {
        let rest = self.summary.split_once(&format!(" {noun}")).map_or("", |(_, rest)| rest.trim_start_matches('s'));
        if rest.starts_with(" (optimal)") {
            return self.count(noun);
        }
        rest.strip_prefix(" (at least").map_or(f64::NAN, |bound| number_after(bound, " "))
    }
}

pub fn number_before(text: &str, word: &str) -> f64 {
    let before = text.split_once(&format!(" {word}")).map_or("", |(before, _)| before);
    before.split_whitespace().last().and_then(|number| number.parse().ok()).unwrap_or(f64::NAN)
}

pub fn number_after(text: &str, words: &str) -> f64 {
    let after = text.split_once(words).map_or("", |(_, after)| after.trim_start());
    after.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap().parse().unwrap_or(f64::NAN)
}
