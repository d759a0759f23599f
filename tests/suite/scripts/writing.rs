//! Every file that splc writes, when the disk is full and when the process is killed.
//!
//! A limit on the size of files stands in for both: a write past it kills the process or, if that signal is ignored, fails.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use itertools::Itertools;

use crate::command::Folder;
use crate::running::folder;

const SPEC: &str = "machine   Lamp { initial final state Off { on / glow -> On; } state On { off -> Off; } }";

/// Each command, and the files in `out` that it writes.
const WRITERS: [(&str, &[&str]); 6] = [
    ("build spec.spl --emit json,html -o out", &["Lamp.html", "Lamp.json"]),
    ("build spec.spl --depfile out/spec.d --depfile-target stamp", &["spec.d"]),
    ("run spec.spl --junit out/junit.xml -- ./splc simulate spec.spl", &["junit.xml"]),
    ("report spec.spl run.json -o out/report.html", &["report.html"]),
    ("mutate spec.spl --save out/more.json", &["more.json"]),
    ("fmt out/ugly.spl", &["ugly.spl"]),
];

fn lamp() -> Folder {
    let folder = folder(SPEC);
    folder.write("run.json", folder.run("run spec.spl --json -- ./splc simulate spec.spl").ends_with(0).stdout);
    folder
}

fn in_shell(folder: &Folder, script: &str) -> Output {
    Command::new("sh").args(["-c", script]).current_dir(folder.path("")).output().unwrap()
}

fn listing(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.path("out")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted().collect()
}

#[test]
fn a_full_disk_or_a_kill_leaves_the_old_files_and_no_heap_of_litter() {
    let folder = lamp();
    for (line, files) in WRITERS {
        files.iter().for_each(|file| folder.write(&format!("out/{file}"), SPEC));
        let are_old = || files.iter().map(|file| folder.read(&format!("out/{file}")) == SPEC).all_equal_value().ok();
        // The build's JSON fits, and its page does not.
        let limited = format!("ulimit -c 0; ulimit -f {}; exec ./splc {line}", if files.len() > 1 { 8 } else { 0 });

        let full = in_shell(&folder, &format!("trap '' XFSZ; {limited}"));
        assert!(String::from_utf8_lossy(&full.stderr).contains("cannot write `out/"), "{line}: {full:?}");
        assert_eq!((full.status.code(), are_old()), (Some(1), Some(true)), "{line}");
        assert_eq!(listing(&folder), files);

        for _ in 0..2 {
            assert!(in_shell(&folder, &limited).status.signal().is_some(), "{line}");
            assert_eq!((are_old(), listing(&folder).len()), (Some(true), 2 * files.len()), "{line}");
        }

        folder.run(line).ends_with(0);
        assert_eq!(are_old(), Some(false), "{line}");
        assert_eq!(listing(&folder), files);
        fs::remove_dir_all(folder.path("out")).unwrap();
    }
}

#[test]
fn the_temporary_file_of_a_living_writer_stays() {
    let folder = folder(SPEC).with("out/.splc-1-0", "").with("out/.splc-notes", "");
    let writer = File::open(folder.path("out")).unwrap();
    writer.lock_shared().unwrap();
    folder.run("build spec.spl -o out").ends_with(0);
    assert_eq!(listing(&folder), [".splc-1-0", ".splc-notes", "Lamp.txt"]);
    writer.unlock().unwrap();
    folder.run("build spec.spl -o out").ends_with(0);
    assert_eq!(listing(&folder), [".splc-notes", "Lamp.txt"]);
}

#[test]
fn no_input_is_overwritten() {
    let folder = lamp().with("old.traces", "on\toff\n");
    for line in [
        "run spec.spl --junit spec.spl -- ./splc simulate spec.spl",
        "mutate spec.spl --save spec.spl",
        "mutate spec.spl --tests old.traces --save ./old.traces",
    ] {
        assert!(folder.run(line).ends_with(1).stderr.contains("it is one of the inputs"));
    }
    assert_eq!([folder.read("spec.spl"), folder.read("old.traces")], [SPEC, "on\toff\n"]);
}

#[test]
fn a_pipe_is_written_to_and_not_replaced() {
    let script = "mkfifo pipe; exec 3<>pipe; ./splc mutate spec.spl --save pipe >&2 && test -p pipe && head -n 1 <&3";
    assert!(in_shell(&folder(SPEC), script).stdout.starts_with(br#"{"format":"splc-suite/1""#));
}

#[test]
fn a_folder_in_the_way_stops_a_build_before_any_file_changes() {
    let folder = folder(SPEC).with("out/Lamp.txt", "old").with("out/Lamp.json/inside", "");
    folder.run("build spec.spl --emit text,json -o out").ends_with(1);
    assert_eq!(folder.read("out/Lamp.txt"), "old");
}

#[test]
fn check_finds_the_files_of_a_suite_that_has_gone() {
    let folder = folder(&format!("{SPEC} suite Old for Lamp {{}} suite Kept for Lamp {{}}")).with("out/README.md", "");
    folder.run("build spec.spl --json -o out").ends_with(0);
    folder.write("spec.spl", format!("{SPEC} suite Kept for Lamp {{}}"));
    let said = folder.run("build spec.spl --json -o out --check").ends_with(1).stderr;
    assert!(said.starts_with("left over: out/Old.json\nerror: 1 file that no suite makes"), "{said}");
    folder.run("build spec.spl --json -o out --check --suite Kept").ends_with(0);
}

#[test]
fn a_report_can_be_about_one_product() {
    let spec = format!("features F {{ optional {{ X }} }} product A {{}} product B {{ X }} {SPEC}");
    let folder = folder(&spec);
    let run = folder.run("run spec.spl --products A,B --json -- ./splc simulate spec.spl").ends_with(0);
    folder.write("run.json", run.stdout);
    let report = folder.run("report spec.spl run.json --product B --json").ends_with(0).json();
    assert_eq!((report["products"].as_array().unwrap().len(), &report["summary"]["pass"]), (1, &1.into()));
    assert_eq!(report["tests"][0]["product"], "B");
    folder.run("report spec.spl run.json --product C").ends_with(2);
}

#[test]
fn a_result_sent_to_standard_output_keeps_the_rest_of_a_log() {
    let folder = lamp();
    in_shell(&folder, "{ echo first; ./splc report spec.spl run.json -o /dev/stdout; echo last; } > log");
    let log = folder.read("log");
    assert!(log.starts_with("first\n") && log.contains("<html") && log.ends_with("last\n"), "{log}");
}

#[test]
fn a_link_to_a_missing_file_stays_a_link() {
    let folder = folder(SPEC);
    std::os::unix::fs::symlink("target.d", folder.path("link.d")).unwrap();
    folder.run("build spec.spl --depfile link.d --depfile-target stamp").ends_with(0);
    assert!(folder.path("link.d").is_symlink() && folder.read("target.d").contains("spec.spl"));
}
