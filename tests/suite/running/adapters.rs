//! Adapters that break.

use std::process::{Command, Stdio};
use std::time::Duration;

use super::{each, folder, script};
use crate::command::{Folder, Run};

const THREE: &str = "machine M { initial final state S { a -> T; b -> T; c -> T; } final state T; }";

/// A process that has ended may wait a while to be reaped.
fn assert_gone(folder: &Folder) {
    let pid = folder.read("pid");
    let is_gone = || {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
        let probe = Command::new("sh").args(["-c", &format!("kill -0 {pid}")]).stderr(Stdio::null()).status();
        stat.contains(") Z") || !probe.unwrap().success()
    };
    wait_for(is_gone);
}

#[track_caller]
fn wait_for(condition: impl Fn() -> bool) {
    assert!((0..3000).any(|_| condition() || (std::thread::sleep(Duration::from_millis(10)), false).1));
}

#[test]
fn a_broken_adapter_spoils_one_test_and_leaves_no_process() {
    let cases = [
        ("sleep 600", "did not answer within 2s"),
        ("printf '{\"ok\":true}'; sleep 600", "did not end its line"),
        ("exit 3", "ended with status 3"),
        ("kill -9 $$", "ended by signal 9"),
        ("echo 'Loading...'", "not JSON: Loading..."),
        ("echo '[]'", "not a JSON object"),
        ("echo '{}'", "has none of"),
        ("echo '{\"outputs\":3}'", "is no answer"),
        ("echo '{\"error\":\"no power\"}'", "reports: no power"),
        ("printf '{\"ok\":true}\\n{\"ok\":true}\\n'", "answered when nothing was asked"),
        ("yes '{\"event\":\"x\"}'", "more than 10000 events"),
        ("cat /dev/zero", "a line of over 16 MiB"),
    ];
    for (fault, message) in cases {
        let arm = format!("*'\"action\":\"b\"'*) sleep 600 >&- & echo $! > pid; {fault};;");
        let folder = folder(THREE).with("a.sh", script(&arm));
        let run = folder.run("run spec.spl --timeout 2s --json -- sh a.sh").ends_with(5);
        assert_eq!(each(&run, "/verdict"), ["pass", "error", "pass"], "{run}");
        assert!(each(&run, "/problem/message")[1].contains(message), "{run}");
        assert_gone(&folder);
    }
}

#[test]
fn a_missing_adapter_ends_the_run_and_no_shell_is_asked() {
    let folder = folder(THREE);
    insta::assert_snapshot!(folder.run("run spec.spl -- 'touch made'").ends_with(5));
    assert!(!folder.path("made").exists());
}

#[test]
fn an_adapter_may_tidy_up_but_not_stay() {
    let folder = folder(THREE).with("a.sh", script("") + "echo $$ > pid; exec sleep 600");
    folder.run("run spec.spl -- sh a.sh").ends_with(0);
    assert_gone(&folder);
}

#[test]
fn results_so_far_survive_a_signal() {
    for signal in ["INT", "TERM"] {
        let arm = "*'\"action\":\"b\"'*) echo $$ > new; mv new pid; exec sleep 600;;";
        let folder = folder(THREE).with("a.sh", script(arm));
        let line = "run spec.spl --timeout 10min --json --junit r.xml -- sh a.sh";
        let child = folder.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_for(|| folder.path("pid").exists());
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        let run = Run::new(line, child.wait_with_output().unwrap()).ends_with(5);
        assert_eq!(each(&run, "/verdict"), ["pass"]);
        assert_eq!(run.json()["summary"]["not_run"], 2);
        assert_eq!(folder.read("r.xml").matches("<testcase").count(), 1);
        assert_gone(&folder);
    }
}

#[test]
fn an_adapter_has_its_own_time_to_start() {
    let folder = folder(THREE).with("a.sh", format!("sleep 2\n{}", script("")));
    folder.run("run spec.spl --timeout 1s -- sh a.sh").ends_with(0);
    let late = folder.run("run spec.spl --timeout 10ms --start-timeout 20ms -- sh a.sh").ends_with(5);
    assert!(late.stdout.contains("within 20ms") && late.stdout.contains("--start-timeout"), "{late}");
}
