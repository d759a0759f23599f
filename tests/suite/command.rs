//! Runs the `splc` binary on files in a temporary folder.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::{fmt, fs};

use tempfile::TempDir;

/// A temporary folder in which commands run, so that their messages show short relative paths.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with one file of `examples/`, under its own name.
    pub fn with_example(name: &str) -> Self {
        Self::new().with(name, fs::read(format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap())
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The command, not yet started. The line is split at spaces, except between single quotes.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_splc"));
        for (index, part) in line.split('\'').enumerate() {
            if index % 2 == 0 {
                command.args(part.split_whitespace())
            } else {
                command.arg(part)
            };
        }
        command.current_dir(self.0.path()).env("NO_COLOR", "1");
        command
    }

    /// Runs a line such as `build door.spl --where 'Lock && !Bell'`.
    pub fn run(&self, line: &str) -> Run {
        self.run_with_input(line, "")
    }

    /// Runs a line with a short text on standard input.
    pub fn run_with_input(&self, line: &str, input: &str) -> Run {
        let mut command = self.command(line);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command may end without reading its input.
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        Run::new(line, child.wait_with_output().unwrap())
    }
}

/// What a command did. It displays as a transcript, for `insta::assert_snapshot!`.
#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    line: String,
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn new(line: &str, output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let status = output.status.code().unwrap_or_else(|| panic!("`splc {line}` ended by {}", output.status));
        Self { line: line.to_owned(), status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn ends_with(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self}");
        self
    }

    /// Standard output as one JSON value.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "$ splc {}", self.line)?;
        for (stream, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                writeln!(f, "--- {stream}")?;
                text.trim_end().lines().try_for_each(|line| writeln!(f, "{}", line.trim_end_matches(' ')))?;
            }
        }
        writeln!(f, "--- status {}", self.status)
    }
}

/// The items of a JSON array. One that is left out has none.
pub fn list(json: &serde_json::Value) -> &[serde_json::Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}
