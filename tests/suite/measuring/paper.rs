//! The definitions and examples of Devroey et al. (2014), on their vending machine.

use serde_json::{Value, json};

use crate::command::Folder;

const ALL_STATES: &[&str] =
    &["pay change soda serveSoda open take close", "free tea serveTea take", "free cancel return"];
const PAID: &[&str] = &[
    "pay change soda serveSoda open take close",
    "pay change tea serveTea open take close",
    "pay change cancel return",
];
const FREE: &[&str] = &["free soda serveSoda take", "free tea serveTea take", "free cancel return"];

fn folder(tests: &[&str]) -> Folder {
    Folder::with_example("vending.spl").with("t.traces", tests.join("\n").replace(' ', "\t"))
}

fn cover(tests: &[&str], criterion: &str) -> Value {
    let line = format!("cover vending.spl --tests t.traces --round-trips --cover {criterion} --json");
    folder(tests).run(&line).ends_with(0).json()
}

fn covered(measured: &Value) -> [u64; 2] {
    let count = |key: &str| measured["coverage"][key].as_u64().unwrap();
    [count("covered"), count("goals") - count("infeasible")]
}

/// Definitions 2, 3 and 10. The first is a path of the FTS that no product can execute.
#[test]
fn a_test_is_executable_by_the_products_that_have_all_its_guards() {
    let tests =
        cover(&["pay change tea serveTea take", "pay soda", "free tea serveTea take"], "states")["tests"].clone();
    assert_eq!([0, 1, 2].map(|index| tests[index]["valid"] == true), [false, false, true]);
    assert_eq!((&tests[2]["condition"], &tests[2]["valid_products"]), (&json!("Tea && FreeDrinks"), &json!("8")));
}

/// Definitions 6 to 9.
#[test]
fn its_suites_meet_their_criteria() {
    assert_eq!(covered(&cover(ALL_STATES, "states")), [9, 9]);
    assert_eq!(covered(&cover(ALL_STATES, "transitions")), [13, 13]);
    assert_eq!(covered(&cover(&[PAID, FREE].concat(), "pairs")), [16, 16]);
    assert_eq!(covered(&cover(&[PAID, FREE].concat(), "paths")), [6, 6]);
}

/// Definition 12, and properties 1 and 2. The suite on one product has all states; the paper's text says all paths.
#[test]
fn a_minimal_suite_need_not_be_p_minimal() {
    let sizes = |measured: &Value| ["minimal", "products"].map(|key| measured[key].as_array().unwrap().len());
    assert_eq!(sizes(&cover(ALL_STATES, "states")), [3, 2]);
    assert_eq!((sizes(&cover(PAID, "states")), covered(&cover(PAID, "states"))), ([3, 1], [9, 9]));
    assert_eq!(covered(&cover(PAID, "paths")), [3, 6]);
    assert_eq!(sizes(&cover(&[PAID, FREE].concat(), "transitions")), [3, 2]);
}

/// Definitions 13 and 14.
#[test]
fn two_products_reach_the_p_coverage_upper_bound() {
    let all = [PAID, FREE].concat();
    let best = &cover(&all, "pairs")["best_product"];
    assert_eq!(
        (&best["p_coverage"], &best["optimal"], &best["valid_products"]),
        (&json!(0.6875), &json!(true), &json!("2"))
    );
    let on_one =
        folder(&all).run("cover vending.spl --tests t.traces --suite PaperPairs --product Station --json").json();
    assert_eq!(on_one["coverage"]["covered"], 11);
    insta::assert_snapshot!(folder(&all).run("cover vending.spl --tests t.traces --suite PaperPairs"));
}

/// Each feature is wanted on by one test and off by another, which makes 1,024 kinds of product.
#[test]
fn the_upper_bound_is_proved_among_many_kinds_of_product() {
    let each = |text: &dyn Fn(usize) -> String| (0..10).map(text).collect::<String>();
    let rules = each(&|n| format!("on{n} if F{n}; off{n} if !F{n}; again{n} if F{n};"));
    let spec = format!(
        "features R {{ optional {{ {} }} }} machine M {{ initial state S {{ {rules} }} }}",
        each(&|n| format!("F{n},"))
    );
    let folder = Folder::new().with("m.spl", spec).with("t.traces", each(&|n| format!("off{n}\non{n}\tagain{n}\n")));
    let measured = folder.run("cover m.spl --tests t.traces --json").ends_with(0).json();
    assert_eq!(
        (&measured["best_product"]["covered"], &measured["best_product"]["optimal"]),
        (&json!(20), &json!(true))
    );
    assert_eq!(measured["products"].as_array().unwrap().len(), 2);
}
