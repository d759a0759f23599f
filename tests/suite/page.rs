//! `--emit html`. What needs a browser is in `tests/browser/page.test.js`, which one test here runs.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::command::{Folder, Run};

#[test]
fn a_page_is_one_file_that_names_no_other() {
    let folder = Folder::with_example("vending.spl");
    folder.run("build vending.spl --emit html -o out").ends_with(0);
    let page = folder.read("out/OneProduct.html");
    assert!(page.starts_with("<!doctype html>") && page.contains("<strong>68.75%</strong>"));
    assert_eq!(page.matches("excluded</span></td>").count(), 5);
    assert!(["src=", "url(", "@import", "http:", "https:"].iter().all(|link| !page.contains(link)));
    assert_eq!(folder.run("build vending.spl --suite OneProduct --emit html").stdout, page);
}

#[test]
fn several_suites_or_machines_share_a_page() {
    let count = |page: &str| ["<!doctype", "<article"].map(|start| page.matches(start).count());
    assert_eq!(count(&Folder::with_example("vending.spl").run("build vending.spl --emit html").stdout), [1, 5]);
    let machine =
        |output| format!("digraph {{ __start0 -> a; a -> b [label=\"x / {output}\"]; b -> a [label=\"x / 0\"]; }}");
    let family = Folder::new().with("one.dot", machine(1)).with("two.dot", machine(2));
    assert_eq!(count(&family.run("build one.dot two.dot --emit html").ends_with(0).stdout), [1, 2]);
}

#[test]
fn a_formula_in_a_name_is_text_in_csv() {
    let spec = r#"machine M { initial state "=cmd()" { "+1" / "@out" -> "-x"; } state "-x"; } suite "=s" for M {}"#;
    let csv = Folder::new().with("odd.spl", spec).run("build odd.spl --emit csv").ends_with(0).stdout;
    let row = csv::Reader::from_reader(csv.as_bytes()).into_records().next().unwrap().unwrap();
    assert_eq!([0, 3, 4, 5, 6].map(|column| &row[column]), ["'=s", "'=cmd()", "'+1", "'@out", "'-x"]);
}

/// With `SPLC_NEEDS_BROWSER` set, it fails where it would skip.
#[test]
fn pages_work_in_a_browser() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser");
    let has = |program: &str| Command::new(program).arg("--version").output().is_ok();
    let needs = [
        ("Chromium", has(&std::env::var("CHROMIUM").unwrap_or("chromium".to_owned()))),
        ("Node.js", has("node")),
        ("`npm ci` in tests/browser", folder.join("node_modules").exists()),
    ];
    if let Some((need, _)) = needs.iter().find(|(_, is_met)| !is_met) {
        assert!(std::env::var_os("SPLC_NEEDS_BROWSER").is_none(), "the browser tests need {need}");
        // The harness would swallow `eprintln!`.
        return writeln!(std::io::stderr(), "skipped the browser tests: they need {need}").unwrap();
    }
    let mut node = Command::new("node");
    node.args(["--test", "page.test.js"]).current_dir(folder).env("SPLC", env!("CARGO_BIN_EXE_splc"));
    Run::new("in a browser", node.output().unwrap()).ends_with(0);
}
