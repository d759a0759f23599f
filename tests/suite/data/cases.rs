//! Data too wide or too deep to list, and the settings and commands that only data needs.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::list;
use crate::command::Folder;

fn build(spec: &str, flags: &str) -> Value {
    Folder::new().with("m.spl", spec).run(&format!("build m.spl --json {flags}")).ends_with(0).json()
}

fn covered_and_infeasible(suite: &Value) -> [u64; 2] {
    ["covered", "infeasible"].map(|key| suite["coverage"][key].as_u64().unwrap())
}

fn steps(suite: &Value) -> impl Iterator<Item = &Value> {
    list(&suite["tests"]).iter().flat_map(|test| list(&test["steps"]))
}

/// The arguments of each step that takes a transition.
fn arguments<'a>(suite: &'a Value, via: &str) -> Vec<&'a [Value]> {
    let found = steps(suite).filter(|step| step["via"] == via).map(|step| list(&step["args"])).collect_vec();
    assert!(!found.is_empty(), "no step takes {via}");
    found
}

#[test]
fn a_counter_reaches_a_thousand() {
    for (of, guard) in [("int 0..1000", "when n < 1000"), ("int", "")] {
        let spec = format!(
            "machine M {{ var n: {of} = 0; initial state S {{ tick {guard} {{ n := n + 1; }} ring when n == 1000; }} }}"
        );
        let suite = build(&spec, "--data one");
        assert_eq!(covered_and_infeasible(&suite), [2, 0]);
        assert_eq!(steps(&suite).position(|step| step["action"] == "ring"), Some(1000));
    }
}

#[test]
fn a_guard_over_wide_inputs_is_solved() {
    let spec = "machine M { initial state S {
        hit: pair(a: int 0..4294967295, b: int 0..4294967295) / sum(a + b) when a * 3 + b == 4000000 && a > 1000;
        odd: one(a: int 0..4294967295) when a * 2 == 4000001;
    } }";
    let suite = build(spec, "");
    assert_eq!(covered_and_infeasible(&suite), [1, 1]);
    for step in steps(&suite).filter(|step| step["via"] == "S.hit") {
        let [a, b] = [0, 1].map(|index| step["args"][index].as_u64().unwrap());
        assert!(a * 3 + b == 4_000_000 && a > 1000, "{step}");
        assert_eq!(step["expect"], json!([{ "name": "sum", "args": [a + b] }]));
    }
}

#[test]
fn a_wide_value_is_stored_and_compared_later() {
    let spec = "machine M {
        var pin: int 0..4294967295 = 0;
        initial state Open { lock(code: int 0..4294967295) -> Shut when code > 99999 { pin := code; } }
        state Shut {
            right: unlock(code: int 0..4294967295) -> Open when code == pin;
            wrong: unlock(code: int 0..4294967295) / buzz when code != pin;
            master -> Open when pin == 3141592653;
        }
    }";
    let suite = build(spec, "");
    assert_eq!(covered_and_infeasible(&suite), [4, 0]);
    let mut pin = &Value::Null;
    for step in steps(&suite) {
        match step["via"].as_str() {
            Some("Open.lock") => pin = &step["args"][0],
            Some("Shut.right") => assert_eq!(&step["args"][0], pin),
            Some("Shut.wrong") => assert_ne!(&step["args"][0], pin),
            Some("Shut.master") => assert_eq!(*pin, 3_141_592_653_u64),
            _ => assert_eq!(step["refused"], true),
        }
    }
}

#[test]
fn text_and_octets_get_values_that_fit() {
    let spec = r#"machine M { initial state S {
        root: login(name: text 1..20) when name == "røøt";
        long: login(name: text 1..20) / hello(name) when len(name) > 17;
        never: login(name: text 1..20) when len(name) > 20;
        magic: frame(data: octets 4) when data == 'CAFE00FF'O;
        other: frame(data: octets 4) / drop(len(data)) when data != 'CAFE00FF'O;
    } }"#;
    let suite = build(spec, "");
    assert_eq!(covered_and_infeasible(&suite), [4, 1]);
    let texts = |via| arguments(&suite, via).into_iter().map(|arguments| arguments[0].as_str().unwrap());
    assert!(texts("S.root").all(|name| name == "røøt"));
    assert!(texts("S.long").all(|name| (18..=20).contains(&name.chars().count())));
    assert!(texts("S.magic").all(|data| data == "CAFE00FF"));
    assert!(texts("S.other").all(|data| data.len() == 8 && u32::from_str_radix(data, 16).unwrap() != 0xCAFE_00FF));
}

/// Their states have 10^10 combinations.
#[test]
fn ten_parts_of_ten_states_are_covered() {
    let part = |part: usize| {
        let state = |state| format!("state S{state} {{ next{part} / at{part}({state}) -> S{}; }}", (state + 1) % 10);
        let waits = format!("state Done; any {{ stop{part} -> Done when P{}.S5; }}", (part + 9) % 10);
        format!(
            "machine P{part} {{ initial {} {} }}\n",
            (0..10).map(state).join(" "),
            if part == 9 { &waits } else { "" }
        )
    };
    let whole = (0..10).map(|part| format!("P{part}")).join(" || ");
    let suite = build(&format!("{}machine Whole = {whole};", (0..10).map(part).join("")), "");
    assert_eq!(covered_and_infeasible(&suite), [111, 0]);
}

#[test]
fn boundaries_are_tried_on_both_sides() {
    let spec = "features R { optional { Big } } const Limit = Big ? 5000 : 100;
    machine M { initial state S {
        small: pay(amount: int 0..1000000) / accept when amount <= Limit;
        large: pay(amount: int 0..1000000) / decline when amount > Limit;
    } }";
    let amounts =
        |flags| -> BTreeSet<u64> { steps(&build(spec, flags)).flat_map(|step| step["args"][0].as_u64()).collect() };
    assert!(amounts("--where Big").is_superset(&[5000, 5001].into()));
    assert!(amounts("--where !Big").is_superset(&[100, 101].into()));
    assert_eq!(amounts("--where Big --data one").len(), 2);
}

#[test]
fn the_far_side_of_a_lone_guard_is_refused() {
    let suite = build("machine M { initial state S { heat(to: int 0..99) when to >= 40; } }", "");
    let tried = steps(&suite).map(|step| (step["args"][0].as_u64().unwrap(), step["refused"] == true)).collect_vec();
    assert!(tried.contains(&(40, false)) && tried.contains(&(39, true)), "{tried:?}");
}

#[test]
fn unspecified_inputs_are_tried_in_each_state() {
    let spec = "features R { optional { Bell } }
    machine M { initial state Shut { open -> Open; ring if Bell; } state Open { close -> Shut; } }";
    let suite = build(spec, "--cover unspecified");
    let tried = steps(&suite).filter(|step| step["via"].is_null()).map(|step| json!([step["from"], step["action"]]));
    let tried = tried.map(|pair| pair.to_string()).sorted().dedup().join(" ");
    assert_eq!(tried, r#"["Open","open"] ["Open","ring"] ["Shut","close"]"#);
    assert_eq!(covered_and_infeasible(&suite), [3, 0]);
}

#[test]
fn an_input_is_not_refused_where_the_search_of_an_endless_model_stops() {
    let spec = "machine A { var n: int = 0; initial state S { tick { n := n + 1; } } }
    machine B { initial state Q { tick; go -> R when A.n == 400; } state R; }
    machine Both = A || B;";
    let suite = build(spec, "--cover unspecified --allow-partial");
    let refused = steps(&suite).filter(|step| step["refused"] == true).map(|step| &step["action"]);
    assert_eq!(refused.dedup().collect_vec(), ["go"]);
}

#[test]
fn a_timer_that_another_must_beat_never_expires() {
    let spec = "machine M {
        timer Quick = 10ms..20ms; timer Slow = 30ms..40ms;
        initial state Idle { go -> Busy { start Quick; start Slow; } }
        state Busy { timeout Quick / first -> Done; timeout Slow / never -> Done; }
        state Done { timeout Slow / second -> Idle; }
    }";
    let suite = build(spec, "");
    assert_eq!(covered_and_infeasible(&suite), [3, 1]);
    assert!(steps(&suite).all(|step| step["expect"][0]["name"] != "never"));
}

#[test]
fn explore_counts_states_with_their_values() {
    let spec = "machine M {
        var n: int 0..3 = 0;
        initial final state S { up when n < 3 { n := n + 1; } quit -> Gone when n == 3; }
        state Gone;
    }";
    let space = Folder::new().with("m.spl", spec).run("explore m.spl --json").ends_with(0).json();
    assert_eq!(json!([space["states"], space["edges"], space["dead_ends"], space["complete"]]), json!([5, 4, 1, true]));
}

#[test]
fn explore_names_the_inputs_that_it_only_samples() {
    let folder = Folder::new().with("a.spl", "machine M { initial state S { set(x: int 0..999) when x > 5; stop; } }");
    let run = folder.run("explore a.spl --json").ends_with(3);
    assert!(run.json()["sampled"] == serde_json::json!(["set"]) && run.stderr.contains("those of set"), "{run}");
}

#[test]
fn sequences_that_must_differ_get_different_values() {
    for (of, guard, outcome) in [
        ("bits 2", "a != b && a != '01'B", "covered"),
        ("bits 4", "a != b && b != c && a != c && a != '0001'B", "covered"),
        ("text 0..5", "len(a) == len(b) && b == \"\"", "covered"),
        ("bits 1", "a != b && b != c && a != c", "infeasible"),
    ] {
        let spec = format!(
            "machine M {{ initial state S {{ put(a: {of}, b: {of}, c: {of}, n: int 0..1000) when {guard} && n > 50; }} }}"
        );
        let suite = Folder::new().with("a.spl", spec).run("build a.spl --data one --json").ends_with(0).json();
        assert_eq!(suite["goals"][0]["outcome"], outcome, "{guard}");
    }
}

#[test]
fn a_sequence_of_a_required_length_has_as_many_values_as_are_asked_for() {
    let spec = "machine M { initial final state S { put(d: octets 0..4) when len(d) == 4; } }";
    let traces = Folder::new().with("a.spl", spec).run("build a.spl --data 5 --emit traces").ends_with(0).stdout;
    assert!(traces.matches("put(").count() == 5 && !traces.contains("00000000"), "{traces}");
}

#[test]
fn where_exploring_stops_is_no_dead_end() {
    let spec = "machine M { var n: int = 0; initial state S { up { n := n + 1; } down when n == -1; } }";
    assert_eq!(Folder::new().with("a.spl", spec).run("explore a.spl --json").ends_with(3).json()["dead_ends"], 0);
}
