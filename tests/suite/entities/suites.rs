//! The general criteria on entities.

use super::{INRES, SENDER, build, goals, list, one_state, parallel};
use crate::command::Folder;

#[test]
fn every_criterion_is_met_on_inres() {
    for criterion in [
        "states",
        "transitions",
        "actions",
        "pairs",
        "paths",
        "refusals",
        "unspecified",
        "interaction_paths",
        "subpaths",
    ] {
        let coverage = &build(INRES, &format!("--cover {criterion}"))["coverage"];
        let count = |key: &str| coverage[key].as_u64().unwrap();
        assert!(
            count("covered") > 0 && count("covered") + count("infeasible") == count("goals"),
            "{criterion}: {coverage}"
        );
    }
}

#[test]
fn each_side_of_a_choice_between_inputs_is_a_goal() {
    let spec = one_state("initial state S { t: (a ?A [] b ?A) >> (a !X [] a !Y) >> (a ?B [] (a ?C >> b ?N(let n))); }");
    insta::assert_snapshot!(goals(&build(&spec, "--cover transitions,actions"), "covered").join("\n"));
}

#[test]
fn through_and_avoid_see_which_side_is_taken() {
    let spec = one_state("initial state S { t: a ?A >> (a ?B [] b ?C); }");
    assert_eq!(goals(&build(&spec, "--avoid C"), "covered"), ["S.t", "S.t, side 1: a ?B"]);
    let suite = build(&spec, "--through C");
    assert!(list(&suite["tests"]).iter().all(|test| test["steps"].to_string().contains(r#""name":"C""#)), "{suite}");
}

#[test]
fn an_input_is_refused_only_if_no_transition_can_start_with_it() {
    let entity = one_state("initial state S { a ?A || b ?B; a ?C >> a !X >> a ?N(let n) if F when n > 5; }");
    let suite = build(&format!("features L {{ optional {{ F }} }}\n{entity}"), "--cover refusals,unspecified");
    assert_eq!(goals(&suite, "covered"), ["S refuses C", "S ignores N"]);
    assert_eq!(suite["coverage"]["goals"], 2);
}

#[test]
fn a_kept_value_is_not_overwritten_while_a_variable_holds_it() {
    let spec = one_state(
        "var old: int 0..9; var new: int 0..9;
         initial state S { a ?A !N(let n) -> One { new := n; } }
         state One { a ?A !N(let n) -> Two { old := new; new := n; } }
         state Two { a ?M(old) >> b ?M(new) -> S; }",
    );
    insta::assert_snapshot!(Folder::new().with("spec.spl", spec).run("build spec.spl").ends_with(0).stdout);
}

#[test]
fn values_are_solved_for_across_a_dialogue_and_across_steps() {
    let spec = "entity E {
        gate g;
        message Set(key: int 0..1000000), Try(key: int 0..1000000), Ready(id: text), Open(id: text);
        var key: int 0..1000000;
        var session: text;
        initial state Shut { g ?Set(let k) !Ready(let id) -> Set when k > 5000 { key := k; session := id; } }
        state Set { g ?Try(let a) >> g ?Try(let b) >> g !Open(session) -> Shut when a == key + 17 && b == 777 && key % 1000 == 3; }
    }";
    let suite = build(spec, "--data one");
    let steps = list(&suite["tests"][0]["steps"]);
    let sent = |step: usize, at: usize| steps[step]["do"]["seq"][at]["send"]["args"][0].as_u64().unwrap();
    assert_eq!((sent(0, 0) % 1000, sent(1, 0) - sent(0, 0), sent(1, 1)), (3, 17, 777));
}

#[test]
fn parallel_behaviours_stay_linear() {
    let size = |branches| {
        let suite = build(&parallel(branches), "");
        assert_eq!((goals(&suite, "covered").len(), &suite["size"]["steps"]), (2 * branches + 1, &2.into()));
        suite["tests"].to_string().len()
    };
    assert!(size(24) < 2 * size(12) + 100);
}

#[test]
fn a_saved_suite_is_kept_until_the_entity_answers_otherwise() {
    let folder = Folder::new().with("spec.spl", SENDER);
    let saved = folder.run("build spec.spl --cover transitions,refusals --json").ends_with(0);
    folder.write("saved.json", &saved.stdout);
    let again =
        || folder.run("build spec.spl --cover transitions,refusals --json --extend saved.json").ends_with(0).json();
    assert_eq!(again()["tests"], saved.json()["tests"]);
    folder.write("spec.spl", SENDER.replace(">> user !Confirm", ">> medium !Confirm"));
    assert_eq!(list(&again()["dropped"]).len(), list(&saved.json()["tests"]).len());
}
