//! `do` trees in each format.

use itertools::Itertools;

use super::{SENDER, one_state};
use crate::command::Folder;

#[test]
fn a_tree_in_every_format() {
    let spec = one_state(
        "ignore b !Z; timer T = 1s..2s;
         initial state S { a ?N(4) >> a !M(let id) >> b ?M(id) -> R { start T; } }
         state R { timeout T >> ((a !X [] a !N(_)) || b !Y) -> S; }",
    );
    let folder = Folder::new().with("spec.spl", spec);
    let formats = ["text", "json", "traces", "csv", "gherkin"].map(|format| format!("build spec.spl --emit {format}"));
    let name = folder.run("build spec.spl --json").json()["tests"][0]["name"].as_str().unwrap().to_owned();
    let others = [
        "graph spec.spl".to_owned(),
        format!("graph spec.spl --test {name} --emit puml"),
        "explore spec.spl".to_owned(),
    ];
    insta::assert_snapshot!(formats.iter().chain(&others).map(|line| folder.run(line).ends_with(0).stdout).join("\n"));
}

#[test]
fn a_written_test_of_any_notation_is_drawn_with_its_names_as_text() {
    let spec = format!(
        r#"{SENDER}test Once for Sender {{ user ?Request('ABCD'O) }}
        machine "**M** \"x\"" {{ initial state "<b>%date()" {{ "a\n@enduml" / "[[link]] \\n"; }} }}
        test Odd for "**M** \"x\"" {{ "a\n@enduml" }}"#
    );
    let folder = Folder::new().with("spec.spl", spec);
    let lines = ["--test Once", "--test Odd", "--test Onse", "--test Once --emit dot", "--model Sender --emit puml"];
    insta::assert_snapshot!(lines.iter().map(|flags| folder.run(&format!("graph spec.spl {flags}"))).join("\n"));
}
