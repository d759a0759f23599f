//! Usage models, access logs, and suites made from them or at random.

mod corpus;
mod logs;

use itertools::Itertools;
use serde_json::json;

use crate::command::Folder;

/// Its weights are partly missing, and do not sum to 1. No vending machine has `kick`, or gives paid tea without `open`.
const USAGE: &str = r#"<ts><start>a</start>
<state id="a"><transition target="b" action="pay"/><transition target="c" action="free" proba="3"/></state>
<state id="b"><transition target="c" action="change"/></state>
<state id="c"><transition target="d" action="tea" proba="0.6"/><transition target="e" action="cancel" proba="0.1"/>
  <transition target="a" action="kick" proba="0.05"/><transition target="a" action="kick" proba="0.05"/></state>
<state id="d"><transition target="f" action="serveTea"/></state>
<state id="e"><transition target="a" action="return"/></state>
<state id="f"><transition target="a" action="take"/></state></ts>"#;

fn vending() -> Folder {
    Folder::with_example("vending.spl").with("users.xml", USAGE)
}

fn traces(folder: &Folder, flags: &str) -> Vec<String> {
    let run = folder.run(&format!("build vending.spl --emit traces {flags}")).ends_with(0);
    run.stdout.lines().map(|line| line.replace('\t', " ")).collect()
}

#[test]
fn traces_are_selected_dropped_and_ranked() {
    insta::assert_snapshot!(vending().run("build vending.spl --cover usage --usage users.xml"));
}

#[test]
fn both_ends_of_the_range_count_and_a_cap_keeps_the_likeliest() {
    let (folder, usage) = (vending(), "--cover usage --usage users.xml");
    assert_eq!(
        traces(&folder, &format!("{usage} --probability 0.03125..0.09375")),
        ["free cancel return", "pay change cancel return"]
    );
    assert_eq!(traces(&folder, &format!("{usage} --max-tests 2")), ["free tea serveTea take", "free cancel return"]);
    assert_eq!(traces(&folder, &format!("{usage} --where '!FreeDrinks'")), ["pay change cancel return"]);
}

#[test]
fn an_imported_usage_model_says_the_same() {
    let folder = vending();
    folder.write("users.spl", folder.run("import users.xml").ends_with(0).stdout);
    let suite = |file: &str| folder.run(&format!("build vending.spl --cover usage --usage {file} --emit json")).json();
    assert_eq!(suite("users.spl"), suite("users.xml"));
}

#[test]
fn any_criterion_covers_the_pruned_model() {
    let run =
        vending().run("build vending.spl --cover transitions --usage users.xml --probability 0.05..1 --emit json");
    let suite = run.ends_with(0).json();
    assert_eq!((&suite["coverage"]["covered"], &suite["coverage"]["excluded"]), (&json!(6), &json!(7)));
    assert_eq!(suite["usage"]["states"], json!(["Idle", "Choosing", "Cancelled", "TeaChosen", "Served"]));
}

#[test]
fn ordering_by_usage_rules_nothing_out() {
    let (folder, flags) = (vending(), "--suite Paths --usage users.xml --order usage");
    let all = traces(&folder, flags);
    assert_eq!(
        (all.len(), &all[..3]),
        (6, &["free tea serveTea take", "free cancel return", "pay change cancel return"].map(String::from)[..])
    );
    let suite = folder.run(&format!("build vending.spl {flags} --products all --emit json")).ends_with(0).json();
    let shares =
        suite["products"].as_array().unwrap().iter().map(|it| (it["probability"].as_f64().unwrap() * 32.0).round());
    assert_eq!(shares.dedup().collect_vec(), [21.0, 18.0, 3.0, 1.0, 0.0]);
}

#[test]
fn what_cannot_be_selected_is_explained() {
    let folder = vending()
        .with("bad.xml", USAGE.replace("0.6", "often"))
        .with("other.xml", USAGE.replace("action=\"", "action=\"x"));
    folder.write("loop.spl", "machine M { initial final state A { go -> B; } state B { left; right; stop -> A; } }");
    let lines =
        ["--usage bad.xml", "--usage other.xml", "--probability 1..0.5", "--probability 0.5", "--probability 0..2"];
    let runs = lines.map(|flags| folder.run(&format!("build vending.spl --cover usage {flags}")));
    insta::assert_snapshot!(
        runs.iter().chain([&folder.run("build loop.spl --cover usage --probability 0..1")]).join("\n")
    );
}

#[test]
fn random_walks_follow_the_seed_and_lie_far_apart() {
    let walks = |flags: &str| traces(&vending(), &format!("--cover random --round-trips {flags}"));
    assert_eq!(walks("--max-tests 3 --seed 1"), walks("--max-tests 3 --seed 1"));
    assert_eq!(walks("").len(), 6);
    let pairs = (0..6).map(|seed| walks(&format!("--max-tests 2 --seed {seed}"))).collect_vec();
    assert!(!pairs.iter().all_equal());
    // By chance, two walks would start alike more often than not.
    assert!(pairs.iter().filter(|pair| pair[0][..3] != pair[1][..3]).count() >= 5, "{pairs:?}");
}
