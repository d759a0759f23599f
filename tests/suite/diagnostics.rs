//! The wording of diagnostics, and the page that explains them.

use itertools::Itertools;
use splc::source::Code;

use crate::command::Folder;

fn example(code: Code) -> Option<&'static str> {
    Some(code.explanation().split_once("```spl\n")?.1.split_once("```")?.0)
}

fn check(spec: &str) -> String {
    Folder::new().with("door.spl", spec).run("check door.spl").to_string()
}

#[test]
fn the_page_has_a_section_for_each_code_and_no_other() {
    let page = include_str!("../../docs/diagnostics.md");
    let headings = page.lines().filter_map(|line| Some(line.strip_prefix("## ")?.split_once(' ')?.0)).collect_vec();
    assert_eq!(headings, Code::ALL.iter().map(|code| code.as_str()).collect_vec());
    assert_eq!(page.matches("```spl").count(), Code::ALL.iter().filter_map(|&code| example(code)).count());
}

#[test]
fn each_example_gives_its_code_alone() {
    for (code, spec) in Code::ALL.iter().filter_map(|&code| Some((code, example(code)?))) {
        let folder = Folder::new().with("example.spl", spec);
        let lines = ["check example.spl", "build example.spl -o out", "build example.spl --cover states -o out"];
        let run = lines.into_iter().map(|line| folder.run(line)).find(|run| run.stderr.starts_with('['));
        let run = run.unwrap_or_else(|| panic!("the example of {code} gives nothing"));
        let codes = run.stderr.lines().filter_map(|line| Some(line.strip_prefix('[')?.split_once(']')?.0));
        assert_eq!(codes.dedup().collect_vec(), [code.as_str()], "{run}");
        insta::assert_snapshot!(code.as_str(), run);
    }
}

#[test]
fn explain_prints_a_section_or_lists_them_all() {
    let folder = Folder::new();
    let runs = ["explain w012", "explain W003 --json", "explain E999"].map(|line| folder.run(line));
    insta::assert_snapshot!(runs.iter().join("\n"));
    assert_eq!(folder.run("explain").ends_with(0).stdout.lines().count(), Code::ALL.len());
}

#[test]
fn what_no_product_gets_to() {
    insta::assert_snapshot!(check(
        "features Door { optional { Lock } alternative { Wood, Steel } }
constraint Lock => Steel;
machine Door {
  initial state Shut {
    lock -> Locked if Lock;
    oil -> Oiled if Wood;
  }
  state Locked { burn -> Burnt if Wood; }
  state Oiled { peel -> Rusty; }
  state Burnt { sweep -> Shut #REQ-1; }
  state Rusty if Steel;
  state Both if Wood && Steel;
}
machine Bell if Wood && Lock { initial state Quiet; }
"
    ));
}

#[test]
fn written_tests_that_cannot_run() {
    insta::assert_snapshot!(check(
        "machine Door {
  initial state Shut { open / creak -> Open; knock; }
  state Open { close / bang -> Shut; }
}
test NoSuchInput for Door { open, knock }
test OtherOutput for Door { open / bang }
"
    ));
}

#[test]
fn a_witness_names_a_feature_that_has_none_of_its_children() {
    let found = check(
        "features Door { optional { Lock { optional { Key } } } }
machine Door {
  initial final state Shut { lock -> Locked if Lock; }
  state Locked { unlock -> Shut if Key; }
}",
    );
    assert!(found.contains("this happens in the product { Lock }"), "{found}");
}

#[test]
fn settings_that_name_nothing() {
    insta::assert_snapshot!(check(
        "features Door { optional { Lock } }
product Plain {}
machine Door { initial state Shut { open -> Open; } state Open; }
suite A for Door { avoid = Opn; }
suite B for Door { products = Plan; }
suite C for Door { products = Plain; where = Lock; }
suite D for Door { extend = Nightly; }
suite E for Door { extend = E; }
"
    ));
}

#[test]
fn warnings_are_allowed_denied_narrowed_and_printed_as_json() {
    let spec = example(Code::NoWayToFinal).unwrap();
    let folder = Folder::new()
        .with("door.spl", format!("{spec}product Keyed {{ Key }}\n"))
        .with("quiet.spl", format!("allow W013;\n{spec}"));
    folder.run("check door.spl").ends_with(0);
    folder.run("check door.spl --deny-warnings").ends_with(1);
    folder.run("check door.spl --deny-warnings --product Keyed").ends_with(0);
    folder.run("check quiet.spl --deny-warnings").ends_with(0);
    insta::assert_snapshot!(folder.run("check door.spl quiet.spl --message-format json"));
}
