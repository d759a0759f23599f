//! Definitions, references and renaming.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use super::{Editor, NOTATIONS, bytes, list, string};
use crate::command::Folder;

/// Where each word and each quoted text starts, outside comments.
fn words(text: &str) -> Vec<usize> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let line_before = |at: usize| text[..at].rsplit('\n').next().unwrap();
    let starts = text.match_indices(|c: char| c.is_alphabetic() || c == '"').map(|(at, _)| at);
    let is_bare = |&at: &usize| !line_before(at).contains("//") && line_before(at).matches('"').count() % 2 == 0;
    starts.filter(|&at| !text[..at].ends_with(is_letter)).filter(is_bare).collect()
}

/// For each name, the lines that declare it and the lines that lead there.
#[test]
fn every_name_of_every_notation_leads_to_its_declaration() {
    let shown = NOTATIONS.map(|(name, text)| {
        let (mut editor, mut uses) = (Editor::with(name, text), BTreeMap::<String, Vec<usize>>::new());
        for at in words(text) {
            let found = editor.client.request("textDocument/definition", editor.params_at(name, at));
            let declarations = list(&found).iter().map(|it| editor.show(string(&it["uri"]), &it["range"]));
            let declarations = declarations.map(|it| it.split_once(':').unwrap().1.to_owned()).join(" and ");
            uses.entry(declarations).or_default().push(text[..at].matches('\n').count() + 1);
        }
        uses.remove("");
        let lines = uses
            .iter()
            .sorted_by_key(|(_, lines)| lines[0])
            .map(|(to, from)| format!("{to} <- {}", from.iter().join(" ")));
        format!("{name}\n{}\n", lines.format("\n"))
    });
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn renaming_every_name_in_turn_leaves_what_check_says() {
    for (name, text) in NOTATIONS.into_iter().chain([("checkout.spl", include_str!("../../../examples/checkout.spl"))])
    {
        let (mut editor, mut renamed) = (Editor::with(name, text), 0);
        for word in 0..words(text).len() {
            let text = editor.text(name);
            let Some(&at) = words(&text).get(word).filter(|&&at| !text[at..].starts_with("Renamed")) else { continue };
            let mut params = editor.params_at(name, at);
            params["newName"] = json!(format!("Renamed{renamed}"));
            let edit = editor.client.request("textDocument/rename", params);
            if !edit.is_null() {
                editor.apply(&edit);
                renamed += 1;
            }
        }
        assert!(renamed > 20);
        let said = [text, &editor.text(name)].map(|text| Folder::new().with(name, text).run(&format!("check {name}")));
        let [before, after] = said.each_ref().map(|run| run.stderr.lines().last());
        assert_eq!(before, after, "{}", said[1]);
    }
}

fn product_line() -> Editor {
    let folder = Folder::new()
        .with("features.spl", "use std.platforms;\nfeatures Door { optional { Lock, Bell } }\n")
        .with("a/front.spl", "use \"../features.spl\";\nmachine Front { initial state S { lock if Lock; } }\n")
        .with("b/back.spl", "features from \"../features.spl\";\nconstraint Bell => Lock;\n")
        .with("other.spl", "features Lock\n");
    let mut editor = Editor::new(folder);
    editor.open("a/front.spl", &editor.text("a/front.spl"));
    editor
}

#[test]
fn references_and_renames_reach_files_that_are_not_open() {
    let mut editor = product_line();
    let references = editor.locations("references", "a/front.spl", "if |Lock");
    assert_eq!(references, ["a/front.spl:2 Lock", "features.spl:2 Lock", "b/back.spl:2 Lock"]);
    assert_eq!(list(&editor.ask("documentHighlight", "a/front.spl", "if |Lock")).len(), 1);
    assert_eq!(editor.ask("prepareRename", "a/front.spl", "if Lock|")["placeholder"], "Lock");
    let mut params = editor.params("a/front.spl", "if |Lock");
    params["newName"] = json!("Dead bolt");
    let edit = editor.client.request("textDocument/rename", params);
    editor.apply(&edit);
    assert!(editor.text("b/back.spl").ends_with("Bell => \"Dead bolt\";\n"));
    assert_eq!(editor.text("other.spl"), "features Lock\n");
    editor.folder.write("a/front.spl", editor.text("a/front.spl"));
    editor.folder.run("check a/front.spl b/back.spl").ends_with(0);
    let found = editor.client.request("workspace/symbol", json!({ "query": "bolt" }));
    assert_eq!(list(&found).iter().map(|it| string(&it["name"])).collect_vec(), ["Dead bolt"]);
}

#[test]
fn a_path_leads_to_its_file_and_a_module_to_a_copy_of_it() {
    let mut editor = product_line();
    assert_eq!(editor.locations("definition", "a/front.spl", "../feat|ures"), ["features.spl:1 "]);
    editor.open("features.spl", &editor.text("features.spl"));
    let module = editor.ask("definition", "features.spl", "std.plat|forms");
    let copy = string(&module[0]["uri"]).strip_prefix("file://").unwrap();
    assert_eq!(std::fs::read_to_string(copy).unwrap(), include_str!("../../../stdlib/platforms.spl"));
    editor.client.exit();
    assert!(!std::path::Path::new(copy).exists());
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    let (name, text) = NOTATIONS[0];
    let mut editor = Editor::new(Folder::new().with("extra.uvl", "features\n\tExtra\n"));
    editor.open(
        name,
        &format!(
            "{text}features from \"extra.uvl\"; constraint Extra; suite Q for Coffee {{ avoid = \"Serving.take\"; }}"
        ),
    );
    let cases = [
        ("state |Idle", "Serving"),
        ("state |Serving", "Pouring"),
        ("insert(|coin", "credit"),
        ("|howl", "pour"),
        ("const |Price", "Free"),
        ("var |credit", "my credit"),
        ("constraint |Extra", "More"),
        ("|Alarm", " "),
    ];
    let mut refusals = cases.iter().map(|(around, new_name)| {
        let mut params = editor.params(name, around);
        params["newName"] = json!(new_name);
        let id = editor.client.send("textDocument/rename", params);
        format!("{around} to `{new_name}`: {}", editor.client.response(id)["error"]["message"].as_str().unwrap())
    });
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn composed_nets_share_places_and_other_nets_do_not() {
    let text =
        "net A { place P = 1; }\nnet B { place P; transition T: P -> (); }\nnet C { place P; }\nnet AB = A || B;";
    let mut editor = Editor::with("a.spl", text);
    assert_eq!(editor.locations("references", "a.spl", "place |P = 1"), ["a.spl:1 P", "a.spl:2 P", "a.spl:2 P"]);
    assert_eq!(editor.locations("references", "a.spl", "C { place |P"), ["a.spl:3 P"]);
    let hover = editor.ask("hover", "a.spl", "T: |P");
    assert_eq!(&text[bytes(text, &hover["range"])], "P");
}

#[test]
fn an_activity_s_parameters_are_its_variables_and_its_tests_reach_into_calls() {
    let text = "activity Inner { action Deep; initial -> Deep -> final; }
        activity Outer { object Form; action A(n: bool) out Form;
          action B(n: bool) in n { n := true; }
          call C = Inner; initial -> A -> B -> C -> final; }
        test T for Outer { A(true, Form), Deep }
        suite S for Outer { through = C.Deep; }";
    let mut editor = Editor::with("a.spl", text);
    assert_eq!(editor.locations("references", "a.spl", "A(|n"), ["a.spl:2 n", "a.spl:3 n", "a.spl:3 n", "a.spl:3 n"]);
    assert_eq!(
        editor.locations("references", "a.spl", "|Deep"),
        ["a.spl:1 Deep", "a.spl:1 Deep", "a.spl:5 Deep", "a.spl:6 Deep"]
    );
    assert_eq!(editor.locations("definition", "a.spl", "true, |Form"), ["a.spl:2 Form"]);
}
