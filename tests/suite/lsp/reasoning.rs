//! What is worked out in the background: hovers, lenses and diagrams.

use itertools::Itertools;
use serde_json::json;

use super::{Editor, NOTATIONS, list, string};
use crate::command::Folder;

fn hover(editor: &mut Editor, name: &str, around: &str) -> String {
    string(&editor.ask("hover", name, around)["contents"]["value"]).to_owned()
}

#[test]
fn hovers() {
    let (name, text) = NOTATIONS[0];
    let more = "features More { optional { Never, Forced } }\nconstraint !Never && Forced;\n";
    let mut editor = Editor::with(name, &format!("{text}{more}"));
    let places = [
        "|Currency",
        "if !|Free",
        "alternative { |Euro",
        "!|Never",
        "&& |Forced",
        "|Office",
        "machine |Siren",
        "-> |Serving",
        "|paid:",
        "|froth",
        "|timeout",
        "beep / howl -|>",
        "|credit < Price",
        "< |Price",
        "|Quarter",
        "foam(|credit",
        "#|REQ",
    ];
    let mut shown =
        places.iter().map(|around| format!("{around}\n{}\n", hover(&mut editor, name, around))).collect_vec();
    editor.replace(name, "constraint", "constraint Unknown &&");
    shown.push(format!("with an error elsewhere\n{}", hover(&mut editor, name, "-> |Serving")));
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn hovers_in_nets_activities_and_entities() {
    let places: [&[&str]; 3] = [
        &["-> |Shown", "transition |B", "transition |X"],
        &["action |Print", "Both -|> Print", "Dispense -|> Done", "<= |balance", "|Enough ->"],
        &["|askAgain", "state |Sending", "medium !|DT", "Sending { held := |d"],
    ];
    let shown = NOTATIONS[1..].iter().zip(places).flat_map(|(&(name, text), places)| {
        let mut editor = Editor::with(name, text);
        places.iter().map(move |around| format!("{around}\n{}\n", hover(&mut editor, name, around)))
    });
    insta::assert_snapshot!(shown.format("\n"));
}

#[test]
fn a_state_s_products_are_those_that_reach_it() {
    const FEATURES: u32 = 5;
    const STATES: usize = 7;
    let (mut rng, mut editor) = (fastrand::Rng::with_seed(1), Editor::with("a.spl", ""));
    for _ in 0..12 {
        let literal = |rng: &mut fastrand::Rng| (rng.u32(..FEATURES), rng.bool());
        let edges = (0..16).map(|_| (rng.usize(..STATES), rng.usize(..STATES), literal(&mut rng))).collect_vec();
        let mut spec =
            "features R { optional { F0, F1, F2, F3, F4 } }\nconstraint F0 => F1;\nmachine M { initial ".to_owned();
        for state in 0..STATES {
            let own = edges.iter().enumerate().filter(|(_, edge)| edge.0 == state);
            let own = own.map(|(input, &(_, to, (feature, on)))| {
                format!("i{input} -> S{to} if {}F{feature};", if on { "" } else { "!" })
            });
            spec += &format!("state S{state} {{ {} }}\n", own.format(" "));
        }
        editor.set("a.spl", &(spec + "}"));
        let reached = (0..1 << FEATURES).filter(|product| product & 3 != 1).map(|product: u32| {
            let open = edges.iter().filter(move |(_, _, (feature, on))| (product >> feature & 1 == 1) == *on);
            open.cycle().take(16 * STATES).fold(1_u32, |reached, (from, to, _)| reached | (reached >> from & 1) << to)
        });
        for state in 0..STATES {
            let expected = match reached.clone().filter(|reached| reached >> state & 1 == 1).count() {
                0 => "**No product**".to_owned(),
                24 => "**all** (24)".to_owned(),
                some => format!("Products: **{some} of 24 products**"),
            };
            let said = hover(&mut editor, "a.spl", &format!("state |S{state}"));
            assert!(said.contains(&expected), "{said}\nis not {expected} in\n{}", editor.text("a.spl"));
        }
    }
}

#[test]
fn a_lens_has_the_size_that_build_gives() {
    let mut editor = Editor::new(Folder::with_example("vending.spl"));
    editor.open("vending.spl", &editor.text("vending.spl"));
    let (lenses, built) = (editor.ask("codeLens", "vending.spl", ""), editor.folder.run("build vending.spl").stderr);
    assert_eq!(list(&lenses).len(), built.lines().count());
    for (lens, summary) in list(&lenses).iter().zip(built.lines()) {
        let mut unresolved = lens.clone();
        unresolved["command"].take();
        let resolved = editor.client.request("codeLens/resolve", unresolved);
        assert!(lens["command"].is_null() || *lens == resolved);
        let (size, coverage) = string(&resolved["command"]["title"]).split_once("; ").unwrap();
        assert!(summary.ends_with(&format!("{coverage}; {size}")), "{summary} against {resolved}");
    }
}

/// The suite would take minutes. The test ends at once only if nothing waits for it.
#[test]
fn a_slow_suite_holds_up_nothing_and_can_be_cancelled() {
    let mut rng = fastrand::Rng::with_seed(1);
    let features = (0..400).map(|feature| format!("F{feature}")).join(", ");
    let constraints = (0..300).map(|_| format!("constraint F{} => F{};", rng.u32(..200), rng.u32(200..400))).join("\n");
    let spec = format!(
        "features R {{ optional {{ {features} }} }}\n{constraints}\nmachine M {{ initial state S {{ a if F1; }} }}
         suite Slow for M {{ products = threewise; effort = 1000; }}"
    );
    let mut editor = Editor::with("a.spl", &spec);
    let range = editor.params("a.spl", "Slow")["range"].take();
    let lens = json!({ "range": range, "data": { "uri": editor.uri("a.spl"), "suite": "Slow" } });
    let [cancelled, outdated] = [(); 2].map(|()| editor.client.send("codeLens/resolve", lens.clone()));
    assert!(!list(&editor.ask("completion", "a.spl", "if F1|")["items"]).is_empty());
    editor.client.notify("$/cancelRequest", json!({ "id": cancelled }));
    assert_eq!(editor.client.response(cancelled)["error"]["code"], -32800);
    editor.replace("a.spl", "if F1", "if G");
    editor.expect("a.spl", &["E010"]);
    assert_eq!(editor.client.response(outdated)["error"]["code"], -32801);
}

#[test]
fn the_diagram_is_of_what_the_cursor_is_in() {
    let (name, text) = NOTATIONS[0];
    let mut editor = Editor::new(Folder::new().with(name, text));
    editor.open(name, text);
    let cases = [
        ("Alarm", "features", "--show features"),
        ("beep / howl", "Siren", "--model Siren"),
        ("product Office { E|uro", "Office", "--product Office"),
        ("cover = transitions", "Smoke", "--suite Smoke"),
        ("/// Everything", "Station", ""),
    ];
    for (around, title, flags) in cases {
        let diagram = editor.client.request("splc/diagram", editor.params(name, around));
        assert_eq!(diagram["title"], title);
        assert_eq!(diagram["svg"], editor.folder.run(&format!("graph {name} --emit svg {flags}")).ends_with(0).stdout);
    }
    editor.replace(name, "-> Serving", "-> Nowhere");
    assert!(editor.client.request("splc/diagram", editor.params(name, "")).is_null());
}
