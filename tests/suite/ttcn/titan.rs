//! Suites that Eclipse Titan checks, builds and runs.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use super::fixture;
use crate::command::{Folder, Run};

/// Whether a program is installed. If not, says so past the harness's capture, or fails where CI asks for that.
pub fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_there = std::env::split_paths(&path).any(|folder| folder.join(program).exists());
    if !is_there {
        assert!(std::env::var_os("SPLC_NEEDS_TITAN").is_none(), "`{program}` is not on the PATH");
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        _ = writeln!(std::io::stderr(), "SKIPPED {test}: `{program}` is not on the PATH");
    }
    is_there
}

pub fn has_titan() -> bool {
    is_installed("ttcn3_start") && is_installed("g++")
}

/// A folder with `spec.spl`, its suites in `out`, and the simulator as `./splc`.
pub struct Bundle(pub Folder);

impl Bundle {
    pub fn build(spec: &str) -> Self {
        let folder = Folder::new().with("spec.spl", spec);
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_splc"), folder.path("splc")).unwrap();
        folder.run("build spec.spl --emit ttcn3 -o out").ends_with(0);
        let bundle = Self(folder);
        bundle.run("--build").ends_with(0);
        bundle
    }

    /// The line is read by the shell. The test port has no linter but the compiler, so its warnings are errors here.
    pub fn run(&self, line: &str) -> Run {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("sh out/run-ttcn3.sh {line}")).env("PORT_CXXFLAGS", "-Wall -Wextra -Werror");
        Run::new(line, shell.current_dir(self.0.path("")).output().unwrap())
    }
}

pub fn assert_clean(files: Vec<(String, Vec<u8>)>) {
    let folder = files.into_iter().fold(Folder::new(), |folder, (name, contents)| folder.with(&name, contents));
    let mut shell = Command::new("sh");
    // Without it, Debian's Titan warns about itself.
    if std::env::var_os("TTCN3_DIR").is_none() && Path::new("/usr/share/titan").exists() {
        shell.env("TTCN3_DIR", "/usr/share/titan");
    }
    let output = shell.args(["-c", "compiler -s *.ttcn"]).current_dir(folder.path("")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("No errors or warnings were detected"), "{said}");
}

#[test]
fn hostile_names_reach_the_adapter_as_they_are() {
    if has_titan() {
        let bundle = Bundle::build(&fixture("hostile.spl"));
        let run = bundle.run("--slack 2s -- ./splc simulate spec.spl").ends_with(0);
        assert!(run.stdout.contains("../all \"of\" it on it's \"on\"\n"), "{run}");
    }
}

#[test]
fn every_notation_passes_against_its_simulator_and_not_against_another() {
    if !has_titan() {
        return;
    }
    let bundle = Bundle::build(&fixture("notations.spl"));
    for model in ["Exchange", "Radio", "Pay"] {
        let run = |flags: &str| {
            let simulator = format!("./splc simulate spec.spl --model {model} {flags}");
            bundle.run(&format!("--suite {model} --slack 2s --timeout 5s --settle 10ms -- {simulator}"))
        };
        run("").ends_with(0);
        run("--product Plain").ends_with(4);
    }
    let coin = |product: &str, behaviour: &str| {
        bundle.0.write("other.spl", fixture("notations.spl").replacen("hand !Up >> table !Heads", behaviour, 1));
        bundle.run(&format!("--suite Coin --product {product} --settle 10ms -- ./splc simulate other.spl --model Coin"))
    };
    coin("Plain", "hand !Up >> table !Heads").ends_with(0);
    let swapped = coin("Plain", "table !Heads >> hand !Up").ends_with(4);
    assert!(swapped.stdout.contains("expect Up at hand; saw Heads at table"), "{swapped}");
    coin("Plain", "hand !Up >> table !Tails").ends_with(4);
    coin("Rich", "hand !Up >> table !Tails").ends_with(5);
    let without_gates = r#"./splc simulate spec.spl --model Exchange | sed -u 's/,"gate":"[a-z]*"//g'"#;
    bundle.0.write("adapter.sh", without_gates);
    bundle.run("--suite Exchange --slack 2s --settle 10ms -- sh adapter.sh").ends_with(0);
}

/// A script that accepts a reset, and answers anything else by a command.
fn answering(command: &str) -> String {
    format!("while read -r line; do case $line in *reset*) echo '{{\"ok\":true}}';; *) {command};; esac; done")
}

#[test]
fn the_status_tells_what_happened() {
    if !has_titan() {
        return;
    }
    let bundle = Bundle::build(&fixture("choices.spl"));
    let six = r#"echo '{"outputs": [{"name": "rattle"}, {"name": "six", "args": []}], "mine": [1.5, null]}'"#;
    let cases = [
        ("Fair", six, 4, "expect one; saw six"),
        ("Crooked", six, 5, "expect one, as the model allows; saw six"),
        ("Fair", r#"echo '{"outputs": [{"name": "rattle"}]}'"#, 4, "nothing came in time"),
        ("Fair", r#"echo '{"refused": true}'"#, 4, "roll was refused"),
        ("Fair", r#"echo '{"ok": false, "saw": "a \u0041"}'"#, 4, "check of roll failed: a A"),
        ("Fair", r#"echo '{"error": "no cup"}'"#, 5, "the adapter reports: no cup"),
        ("Fair", "echo '[{'", 5, "no JSON object"),
        ("Fair", "exit", 5, "the adapter has ended"),
        ("Fair --timeout 1s", "sleep 600", 5, "did not answer in time"),
    ];
    for (product, command, status, reason) in cases {
        bundle.0.write("adapter.sh", answering(command));
        let run = bundle.run(&format!("--product {product} -- sh adapter.sh")).ends_with(status);
        assert!(run.stdout.contains(reason), "{run}");
    }
    bundle.run("--product Fair -- ./splc simulate spec.spl").ends_with(0);
    bundle.run("--product Fair -- ./nothing").ends_with(5);
    bundle.run("--test TC_nothing -- ./splc simulate spec.spl").ends_with(5);
    bundle.run("--product Nothing -- ./splc simulate spec.spl").ends_with(2);
    bundle.0.write("own.cfg", "[EXECUTE]\nATS_Rolls.control\n");
    let run = bundle.run("--config own.cfg -- ./splc simulate spec.spl --product Fair").ends_with(0);
    assert!(run.stdout.contains("1 passed"), "{run}");
    bundle.0.write("own.cfg", "[MODULE_PARAMETERS]\nPICS_Nothing := true\n[EXECUTE]\nATS_Rolls.control\n");
    bundle.run("--config own.cfg -- ./splc simulate spec.spl --product Fair").ends_with(5);
}
