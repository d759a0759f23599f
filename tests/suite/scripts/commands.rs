//! `init`, `--help`, `completions`, `man`, SARIF, `build --check` and `build --watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::json;

use super::SPLC;
use crate::command::Folder;

#[test]
fn each_template_is_formatted_and_passes_on_its_own_simulation() {
    let folder = Folder::new();
    for notation in ["machine", "net", "activity", "entity"] {
        folder.run(&format!("init {notation} --template {notation}")).ends_with(0);
        let spec = format!("{notation}/spec.spl");
        assert!(folder.read(&spec).contains(&format!("\n{notation} ")));
        folder.run(&format!("fmt --check {spec}")).ends_with(0);
        folder.run(&format!("run {spec} --slack 5s -- '{SPLC}' simulate {spec}")).ends_with(0);
    }
}

#[test]
fn init_overwrites_nothing() {
    let folder = Folder::new().with("spec.spl", "mine").with("notes", "mine");
    std::os::unix::fs::symlink("nowhere", folder.path("link.spl")).unwrap();
    for line in ["init", "init .", "init notes", "init link.spl"] {
        assert!(folder.run(line).ends_with(1).stderr.contains("is there already"));
    }
    assert_eq!([folder.read("spec.spl"), folder.read("notes")], ["mine"; 2]);
    assert!(!folder.path("nowhere").exists());
}

/// The examples of a command and of those under it, by command.
fn examples(folder: &Folder, command: &str) -> Vec<String> {
    let help = folder.run(&format!("{command} --help")).ends_with(0).stdout;
    let (_, own) = help.split_once("Examples:\n").unwrap_or_else(|| panic!("`{command}` has no examples"));
    let own = own.lines().filter_map(|line| Some(line.strip_prefix("  splc ")?.to_owned()));
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let inner = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    own.chain(inner.filter(|&name| name != "help").flat_map(|name| examples(folder, &format!("{command} {name}"))))
        .collect()
}

#[test]
fn every_command_has_examples_that_work() {
    let folder = Folder::new().with("features.uvl", "features\n  F\n");
    folder.run("init").ends_with(0);
    folder.run("build spec.spl --json -o old").ends_with(0);
    let lines = examples(&folder, "");
    assert!(lines.len() > 25);
    // Without an editor, the server ends in an error.
    for line in lines.iter().filter(|&line| line != "lsp") {
        let command = line.split(['>', '|']).next().unwrap();
        let command = command.replace("-- ./adapter", &format!("--slack 5s -- '{SPLC}' simulate spec.spl"));
        let printed = folder.run(&command).ends_with(0).stdout;
        if line.ends_with("> results.json") {
            folder.write("results.json", printed);
        }
    }
    assert!(folder.read("man1/splc-products-sample.1").contains(r"\-\-strength"));
}

#[test]
fn bash_completes_commands_and_values() {
    let folder = Folder::new();
    folder.write("splc.bash", folder.run("completions bash").ends_with(0).stdout);
    let script = r#"source splc.bash
        COMP_WORDS=(splc bu); COMP_CWORD=1; _splc splc bu splc; echo "${COMPREPLY[@]}"
        COMP_WORDS=(splc build --emit gh); COMP_CWORD=3; _splc splc gh --emit; echo "${COMPREPLY[@]}""#;
    let mut bash = std::process::Command::new("bash");
    assert_eq!(super::succeeds(bash.args(["-c", script]).current_dir(folder.path(""))), "build\ngherkin\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(folder.run(&format!("completions {shell}")).ends_with(0).stdout.contains("depfile"));
    }
}

#[test]
fn sarif_is_one_log_for_all_files() {
    let folder = Folder::new()
        .with("a/one.spl", "use \"../é #.spl\";")
        .with("two.spl", "use \"é #.spl\";")
        .with("é #.spl", "features F { optional { Lock } }\r\n/* 🚪 */ constraint Lokc;\r\n")
        .with("clean.spl", "features F {}");
    let log = folder.run("check a/one.spl two.spl gone.spl --message-format sarif").ends_with(1).json();
    let run = &log["runs"][0];
    assert_snapshot!(format!("{:#}", run["results"]));
    for result in run["results"].as_array().unwrap() {
        assert_eq!(
            run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
            result["ruleId"]
        );
    }
    let clean = folder.run("check clean.spl --message-format sarif").ends_with(0).json();
    assert_eq!((&clean["version"], &clean["runs"][0]["results"]), (&json!("2.1.0"), &json!([])));
}

#[test]
fn check_finds_stale_files_and_writes_nothing() {
    let folder = Folder::with_example("vending.spl");
    let line = "build vending.spl --suite Smoke --emit json,csv,traces,text,html -o out";
    let check = || folder.run(&format!("{line} --check"));
    check().ends_with(1);
    assert!(!folder.path("out").exists());
    folder.run(line).ends_with(0);
    check().ends_with(0);
    let (longer, shorter) = (folder.read("out/Smoke.json") + "\n", folder.read("out/Smoke.csv"));
    folder.write("out/Smoke.json", &longer);
    folder.write("out/Smoke.csv", shorter.trim_end());
    folder.write("out/Smoke.txt", folder.read("out/Smoke.txt").replace("tea", "tee"));
    std::fs::remove_file(folder.path("out/Smoke.traces")).unwrap();
    assert_snapshot!(check());
    assert_eq!((folder.read("out/Smoke.json"), folder.path("out").read_dir().unwrap().count()), (longer, 4));
}

#[test]
fn watch_builds_again_after_an_edit_and_after_an_error() {
    struct Watcher(std::process::Child);
    impl Drop for Watcher {
        fn drop(&mut self) {
            _ = (self.0.kill(), self.0.wait());
        }
    }
    let folder = Folder::new().with("main.spl", "use \"m.spl\"; suite S for M { cover = transitions; }");
    let mut command = folder.command("build main.spl --emit traces -o out --watch");
    let mut watcher = Watcher(command.stderr(Stdio::piped()).spawn().unwrap());
    let ((sender, builds), said) = (mpsc::channel(), BufReader::new(watcher.0.stderr.take().unwrap()));
    let ends = said.lines().map_while(Result::ok).filter(|line| line.starts_with("watching"));
    std::thread::spawn(move || ends.for_each(|line| _ = sender.send(line)));
    let built = || builds.recv_timeout(Duration::from_secs(60)).unwrap();
    built();
    for (input, traces) in [("one", "one\n"), ("(", "one\n"), ("three", "three\n")] {
        folder.write("new", format!("machine M {{ initial final state A {{ {input} -> A; }} }}"));
        std::fs::rename(folder.path("new"), folder.path("m.spl")).unwrap();
        assert!(built().starts_with("watching 2 files"));
        assert_eq!(folder.read("out/S.traces"), traces);
    }
}
