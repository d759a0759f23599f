//! Completion in text that is half typed.

use itertools::Itertools;

use super::{Editor, NOTATIONS, bytes, list, string};
use crate::command::Folder;

/// Each case is typed after the text before its `@`, and then what the editor offers there is shown.
fn offers(spec: usize, cases: &[&str]) -> String {
    let (name, text) = NOTATIONS[spec];
    let mut editor = Editor::new(Folder::new().with("parts/door.spl", "").with("linux.uvl", ""));
    editor.open(name, text);
    let mut shown = cases.iter().map(|case| {
        let (anchor, typed) = case.split_once('@').unwrap();
        let at = text.find(anchor).unwrap_or_else(|| panic!("no `{anchor}`")) + anchor.len();
        editor.set(name, &format!("{}\n{typed}\n{}", &text[..at], &text[at..]));
        let found = editor.client.request("textDocument/completion", editor.params_at(name, at + 1 + typed.len()));
        format!("{typed}▏ {}", list(&found["items"]).iter().map(|item| string(&item["textEdit"]["newText"])).join(" "))
    });
    shown.join("\n")
}

#[test]
fn between_items() {
    let cases = [
        "@",
        "@mach",
        "@use \"",
        "@use \"parts/d",
        "@features from \"li",
        "@constraint Euro && !",
        "@constraint Euro ",
        "@machine All = Coffee || ",
        "@machine M if ",
        "@suite S ",
        "@suite S for ",
        "@const C = 1 + ",
        "@product P { Euro, ",
        "@// Eu",
        "@const C = 12",
        "features Maker {@",
        "Alarm,@Bell(",
    ];
    insta::assert_snapshot!(offers(0, &cases));
    assert!(offers(0, &["@use "]).contains(" std.platforms") && offers(0, &["@use std."]).contains(" platforms"));
}

#[test]
fn in_machines() {
    let cases = [
        "machine Coffee {@",
        "machine Coffee {@initial ",
        "machine Coffee {@var v: ",
        "machine Coffee {@state S if ",
        "state Serving {@",
        "state Serving {@ord",
        "state Serving {@a / ",
        "state Serving {@a -> ",
        "state Serving {@a -> Se",
        "state Serving {@a -> Idle ",
        "state Serving {@a -> Idle if \"Mi",
        "state Serving {@a(n: ",
        "state Serving {@l: a(n: int 0..3, m: bool) when ",
        "state Serving {@a(n: Coin) { credit := n + ",
        "state Serving {@a when Coin.",
        "state Serving {@a when Coffee.",
        "state Serving {@a when credit > 1 ",
        "state Serving {@a / show(",
        "state Serving {@timeout ",
        "state Serving {@a { ",
        "state Serving {@a { start ",
        "state Serving {@a #",
        "OneCoin for Station {@",
        "OneCoin for Station {@order / ",
        "Smoke for Coffee {@minimize = ",
        "Smoke for Coffee {@products = ",
        "Smoke for Coffee {@where = !",
        "Smoke for Coffee {@avoid = Idle.",
        "More for Station {@through = Coffee.Serving.",
        "More for Station {@extend = ",
    ];
    insta::assert_snapshot!(offers(0, &cases));
}

#[test]
fn in_nets_activities_and_entities() {
    let nets = [
        "net Workflow {@",
        "net Workflow {@transition T: ",
        "net Workflow {@transition T: Start -> 2 * ",
        "net Workflow {@transition T: Start -> Shown ",
        "net Workflow {@transition T: Start -> () { ",
        "net Workflow {@transition T: Start -> () { enable Gps",
        "net Workflow {@transition T: Start -> () { assert a else ",
        "Smoke for App {@cover = states, ",
    ];
    let activities = [
        "object Receipt;@",
        "object Receipt;@Ask -> ",
        "object Receipt;@Ask -> Pin ",
        "object Receipt;@Ask -> Pin when ",
        "object Receipt;@action A ",
        "object Receipt;@action A by ",
        "object Receipt;@action A by Atm in ",
        "object Receipt;@call C = ",
        "object Receipt;@input n: ",
    ];
    let entities = [
        "state Waiting {@",
        "state Waiting {@l: user ?",
        "state Waiting {@user ?CC >> (",
        "state Waiting {@user ?AK(let n) >> medium !DT(",
        "state Waiting {@timeout ",
        "state Waiting {@user ?CC -> ",
        "entity Initiator {@ignore medium !",
        "Dataflow for Initiator {@visited(Sending.",
    ];
    insta::assert_snapshot!([offers(1, &nets), offers(2, &activities), offers(3, &entities)].join("\n\n"));
}

#[test]
fn of_many_features_the_likest_are_offered() {
    let features = (0..3000).map(|number| format!("F{number}")).join(", ");
    let text = format!("features Root {{ optional {{ {features}, \"f29 😀\" }} }}\nconstraint /* 😀 */ f29");
    let mut editor = Editor::with("a.spl", &text);
    let found = editor.ask("completion", "a.spl", "*/ f29|");
    assert_eq!(found["isIncomplete"], true);
    let edits = list(&found["items"]).iter().map(|item| &item["textEdit"]).collect_vec();
    assert_eq!(edits[..3].iter().map(|edit| string(&edit["newText"])).collect_vec(), ["\"f29 😀\"", "F29", "F290"]);
    assert_eq!(&text[bytes(&text, &edits[0]["range"])], "f29");
}
