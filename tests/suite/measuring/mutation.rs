//! Mutants of each notation.

use serde_json::Value;

use crate::command::Folder;

fn count(score: &Value, key: &str) -> usize {
    score[key].as_array().map_or_else(|| score[key].as_u64().unwrap() as usize, Vec::len)
}

const TILL: &str = "features Shop { optional { Tips } }
machine Till {
  initial final state Open {
    small: pay(cents: int 0..100000) / accept(cents) when cents < 500;
    large: pay(cents: int 0..100000) / askPin -> Locked when cents >= 500;
    tip / thank if Tips;
  }
  state Locked { pin / thank -> Open; }
}";

#[test]
fn survivors_are_listed_with_their_tests() {
    let folder = Folder::new().with("till.spl", TILL);
    insta::assert_snapshot!(folder.run("mutate till.spl --cover transitions --data one --fail-under 100"));
}

#[test]
fn boundary_values_kill_shifted_boundaries() {
    let folder = Folder::new().with("till.spl", TILL);
    let killed = |data: &str| {
        let score =
            folder.run(&format!("mutate till.spl --cover transitions --data {data} --json")).ends_with(0).json();
        let shifted = score["operators"].as_array().unwrap().iter().find(|it| it["operator"] == "shifted_boundary");
        ["mutants", "killed"].map(|key| count(shifted.unwrap(), key))
    };
    assert_eq!(killed("boundaries"), [4, 4]);
    assert!(killed("one")[1] < 4);
}

/// `cover` accepts the saved tests, and with them only those survive that had none.
#[test]
fn in_every_notation_the_saved_tests_kill_the_survivors() {
    let examples = [
        ("vending", "states"),
        ("coffee", "states"),
        ("transapp", "states"),
        ("inres", "states"),
        ("withdraw", "states"),
    ];
    for (name, criterion) in examples {
        let (folder, most) = (Folder::with_example(&format!("{name}.spl")), "--max-mutants 150 --json");
        folder.write(
            "suite.json",
            folder.run(&format!("build {name}.spl --cover {criterion} --emit json")).ends_with(0).stdout,
        );
        let first =
            folder.run(&format!("mutate {name}.spl --tests suite.json --save more.json {most}")).ends_with(0).json();
        let parts = ["killed", "equivalent", "survivors"].map(|key| count(&first, key));
        assert_eq!((parts.iter().sum::<usize>(), count(&first, "invalid")), (count(&first, "mutants"), 0), "{name}");
        let undecided = first["survivors"].as_array().unwrap().iter().filter(|it| it["test"].is_null()).count();
        assert!(parts[0] > 0 && undecided < parts[2], "{name}: {parts:?}, {undecided} undecided");
        let measured =
            folder.run(&format!("cover {name}.spl --tests more.json --json --allow-partial")).ends_with(0).json();
        assert!(measured["tests"].as_array().unwrap().iter().all(|test| test["valid"] == true), "{name}");
        assert!(count(&measured, "minimal") > 0 && count(&measured["best_product"], "covered") > 0, "{name}");
        let second =
            folder.run(&format!("mutate {name}.spl --tests suite.json --tests more.json {most}")).ends_with(0).json();
        assert!(
            count(&second, "survivors") <= undecided && count(&second, "equivalent") == parts[1],
            "{name}: {second}"
        );
    }
}

#[test]
fn a_complete_suite_leaves_no_survivor() {
    let run = Folder::with_example("agm.spl").run("mutate agm.spl --cover complete --products all --json");
    let score = run.ends_with(0).json();
    let only_adds_inputs = |survivor: &Value| survivor["operator"] == "wrong_guard";
    assert!(
        count(&score, "killed") > 150 && score["survivors"].as_array().unwrap().iter().all(only_adds_inputs),
        "{score}"
    );
}

/// Whichever transition is missing, the other way gives the same answers.
#[test]
fn a_choice_that_no_tester_sees_kills_nothing() {
    let spec = "machine M { initial state A { left: go -> B; right: go -> C; } state B { ask / yes; } state C { ask / yes; } }";
    let score = Folder::new().with("m.spl", spec).run("mutate m.spl --json").ends_with(0).json();
    let missing = &score["operators"][0];
    assert_eq!((count(missing, "mutants"), count(missing, "killed")), (4, 0), "{score}");
}

#[test]
fn a_statement_can_be_missing() {
    let spec = "machine M { timer T = 1s..2s; var n: int 0..1 = 0;
        initial final state Idle { get -> Waiting { start T; n := 1; } }
        state Waiting { reply / done(n) -> Idle { cancel T; } timeout T / failed -> Idle; } }";
    let folder = Folder::new().with("m.spl", spec);
    let survivors = |flags: &str| {
        let score = folder.run(&format!("mutate m.spl --json {flags}")).ends_with(0).json();
        let all = score["survivors"].as_array().unwrap().iter().filter(|it| it["operator"] == "missing");
        let described = all.map(|it| (it["change"].as_str().unwrap().to_owned(), it["test"].is_object()));
        described.filter(|(change, _)| change.starts_with("does not")).collect::<Vec<_>>()
    };
    let expected = [("does not start T", true), ("does not assign n", true), ("does not cancel T", false)];
    assert_eq!(survivors("--cover tags"), expected.map(|(change, has_test)| (change.to_owned(), has_test)));
    assert!(survivors("").iter().all(|(change, _)| change == "does not cancel T"));
}

/// No product has both states, whatever becomes of the guard between them.
#[test]
fn a_mutant_of_a_contradictory_guard_keeps_the_guards_of_its_states() {
    let spec = "features F { optional { X } }
        machine M { initial state A { a -> B if X; } state B { b -> C if X && !X; } state C if !X; }";
    let score = Folder::new().with("m.spl", spec).run("mutate m.spl --json").ends_with(0).json();
    let is_of_b = |it: &&Value| it["transition"] == "B.b" && it["operator"] == "wrong_guard";
    assert_eq!(score["survivors"].as_array().unwrap().iter().find(is_of_b), None);
}

/// A system with this fault fails tests, though the faulty step itself shows nothing.
#[test]
fn a_silent_step_that_leads_elsewhere_is_not_equivalent() {
    let spec = "machine M { var x: int 0..1 = 0;
        initial final state Idle { tick: _ -> Idle; go / ok -> Busy; } state Busy { stop / done -> Idle; } }";
    let score = Folder::new().with("m.spl", spec).run("mutate m.spl --json").ends_with(0).json();
    let is_it = |it: &Value| it["transition"] == "Idle.tick" && it["change"] == "leads to Busy";
    assert!(score["survivors"].as_array().unwrap().iter().any(is_it), "{score}");
}
