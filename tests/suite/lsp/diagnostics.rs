//! Diagnostics as the user types, and their fixes.

use itertools::Itertools;
use serde_json::json;

use super::{Editor, list, string};
use crate::command::Folder;

const DOOR: &str = "features Door { optional { Lock } }
machine Door {
  initial state Shut { lock -> Locked if Lock; }
  state Locked { unlock -> Shut; }
}
";

fn changed_on_disk(editor: &mut Editor, name: &str, text: &str) {
    editor.folder.write(name, text);
    let changes = json!({ "changes": [{ "uri": editor.uri(name), "type": 2 }] });
    editor.client.notify("workspace/didChangeWatchedFiles", changes);
}

#[test]
fn errors_come_and_go_with_edits() {
    let mut editor = Editor::with("door.spl", DOOR);
    editor.expect("door.spl", &[]);
    for (right, wrong, code) in
        [("-> Shut", "-> Shot", "E010"), ("if Lock", "when 3", "E012"), ("unlock ->", "unlock - ->", "E005")]
    {
        editor.replace("door.spl", right, wrong);
        editor.expect("door.spl", &[code]);
        editor.replace("door.spl", wrong, right);
        editor.expect("door.spl", &[]);
    }
    editor.replace("door.spl", "machine", "constraint Lock && !Lock; machine");
    editor.expect("door.spl", &["E020"]);
    editor.close("door.spl");
    editor.expect("door.spl", &[]);
}

#[test]
fn the_editor_is_told_what_check_says_of_each_example_in_the_manual() {
    let page = include_str!("../../../docs/diagnostics.md");
    let examples = page.split("```spl\n").skip(1).map(|block| block.split("```").next().unwrap());
    let (mut editor, mut compared) = (Editor::new(Folder::new()), 0);
    for (number, example) in examples.enumerate() {
        let name = format!("{number}.spl");
        editor.folder.write(&name, example);
        let said = editor.folder.run(&format!("check --json {name}")).stdout;
        let said = said.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()).collect_vec();
        editor.open(&name, example);
        editor.expect(
            &name,
            &said.iter().map(|it| string(&it["code"])).sorted_by_key(|code| code.starts_with('W')).collect_vec(),
        );
        editor.close(&name);
        compared += said.len();
    }
    assert!(compared > 20);
}

#[test]
fn a_used_file_counts_as_it_is_in_its_buffer() {
    let (features, machine) = DOOR.split_once('\n').unwrap();
    let mut editor = Editor::new(Folder::new().with("parts/features.spl", features));
    editor.open("door.spl", &format!("use \"parts/features.spl\";\n{machine}"));
    editor.expect("door.spl", &[]);
    editor.open("parts/features.spl", features);
    editor.replace("parts/features.spl", "Lock", "Bolt");
    editor.expect("door.spl", &["E010"]);
    editor.client.wait_until(|client| client.asked.iter().any(|method| method == "workspace/codeLens/refresh"));
    editor.close("parts/features.spl");
    editor.expect("door.spl", &[]);

    changed_on_disk(&mut editor, "parts/features.spl", "features Door { optional { Lock Bell } }");
    editor.expect("parts/features.spl", &["E005"]);
    let pointer = editor.expect("door.spl", &["E005"]);
    assert_eq!(editor.show(&editor.uri("door.spl"), &pointer[0]["range"]), "door.spl:1 \"parts/features.spl\"");
    changed_on_disk(&mut editor, "parts/features.spl", features);
    editor.expect("parts/features.spl", &[]);
}

#[test]
fn an_imported_file_is_read_again_when_it_or_its_own_import_changes() {
    let part = |feature: &str| format!("features\n\tPart\n\t\toptional\n\t\t\t{feature}\n");
    let mut editor = Editor::new(Folder::new().with("part.uvl", part("Lock")));
    editor.open("a.spl", "features from \"door.uvl\";\nconstraint part.Lock || Door;\n");
    editor.expect("a.spl", &["E001"]);
    changed_on_disk(&mut editor, "door.uvl", "imports\n\tpart\nfeatures\n\tDoor\n\t\tmandatory\n\t\t\tpart.Part\n");
    editor.expect("a.spl", &[]);
    assert_eq!(editor.locations("definition", "a.spl", "part.Lo|ck"), ["part.uvl:4 Lock"]);
    // Nobody says that it changed, and the next edit finds out.
    editor.folder.write("part.uvl", part("Bolt"));
    editor.replace("a.spl", "constraint", "constraint ");
    editor.expect("a.spl", &["E010"]);
}

#[test]
fn a_file_that_needs_its_user_s_names_is_checked_as_a_part_of_it() {
    let (features, machine) = DOOR.split_once('\n').unwrap();
    let folder = Folder::new().with("main.spl", format!("use \"parts/door.spl\";\n{features}"));
    let mut editor = Editor::new(folder.with("parts/door.spl", machine));
    editor.open("parts/door.spl", machine);
    editor.expect("parts/door.spl", &[]);
    assert_eq!(editor.locations("definition", "parts/door.spl", "if L|ock"), ["main.spl:2 Lock"]);
    editor.replace("parts/door.spl", "if Lock", "if Lick");
    editor.expect("parts/door.spl", &["E010"]);
}

#[cfg(unix)]
#[test]
fn a_path_to_a_pipe_is_not_read() {
    let folder = Folder::new();
    assert!(std::process::Command::new("mkfifo").arg(folder.path("pipe.spl")).status().unwrap().success());
    let mut editor = Editor::new(folder);
    editor.open("a.spl", "use \"pipe.spl\";");
    editor.expect("a.spl", &["E001"]);
}

#[test]
fn what_is_dead_is_greyed_out() {
    let dead = "unlock -> Shut; force / creak -> Shut if !Lock; }\n  state Lost { wait; }";
    let mut editor = Editor::with("door.spl", &DOOR.replace("unlock -> Shut; }", dead));
    let found = editor.expect("door.spl", &["W012", "W011"]);
    let greyed =
        found.iter().filter(|it| it["tags"] == json!([1])).map(|it| editor.show(&editor.uri("door.spl"), &it["range"]));
    let expected = ["door.spl:4 force / creak -> Shut if !Lock;", "door.spl:5 Lost", "door.spl:5 state Lost { wait; }"];
    assert_eq!(greyed.collect_vec(), expected);
    assert!(!list(&found[0]["relatedInformation"]).is_empty());
}

#[test]
fn so_it_is_in_the_other_notations() {
    let cases = [
        (
            "net N { place P = 1; transition T: P -> (); transition U: 2 * P -> () { action a(); } }",
            "transition U: 2 * P -> () { action a(); }",
        ),
        ("activity A { action X; decision D; initial -> D -> X -> final; D -> X -> final if F && !F; }", "D -> X"),
        (
            "entity E { gate g; message M, N; initial state S { g ?M; l: g ?N >> g !M if F && !F; } }",
            "l: g ?N >> g !M if F && !F;",
        ),
    ];
    for (model, dead) in cases {
        let mut editor = Editor::with("a.spl", &format!("features R {{ optional {{ F }} }} {model}"));
        let uri = editor.uri("a.spl");
        editor
            .client
            .wait_until(|client| client.published.get(&uri).is_some_and(|it| it["diagnostics"][0].is_object()));
        let greyed = list(&editor.client.published[&uri]["diagnostics"]).iter().filter(|it| it["tags"] == json!([1]));
        assert_eq!(greyed.map(|it| editor.show(&uri, &it["range"])).collect_vec(), [format!("a.spl:1 {dead}")]);
    }
}

#[test]
fn quick_fixes_mend_what_they_are_offered_for() {
    let cases = [
        ("-> Shut", "-> Shot", "E010", "Change to `Shut`"),
        ("if Lock", "if lock", "E010", "Change to `Lock`"),
        ("-> Shut;", "-> Shut; kick -> \"In pieces\";", "E010", "Declare the state `In pieces`"),
        ("-> Shut;", "-> Shut { start Alarm; }", "E010", "Declare the timer `Alarm`"),
        ("-> Shut;", "-> Shut ", "E005", "Insert `;`"),
        ("Door {\n  initial", "Door  {\n ", "E014", "Make `Shut` the initial state"),
        ("-> Shut;", "-> Shut; kick if !Lock;", "W012", "Allow W012 in this file"),
    ];
    let mut editor = Editor::with("door.spl", DOOR);
    for (right, wrong, code, title) in cases {
        editor.set("door.spl", &DOOR.replace(right, wrong));
        editor.expect("door.spl", &[code]);
        let actions = editor.ask("codeAction", "door.spl", wrong);
        let action = list(&actions).iter().find(|action| action["title"] == title);
        editor.apply(&action.unwrap_or_else(|| panic!("no {title} in {actions:#}"))["edit"]);
        editor.folder.write("door.spl", editor.text("door.spl"));
        editor.folder.run("check --deny-warnings door.spl").ends_with(0);
    }
}
