//! Real models against their known answers, and splc's output against an independent checker.
//!
//! These need the folder that `SPLC_SHARED` names, and Python with `python-sat`: `cargo test -- --ignored corpus::`.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

use crate::command::{Folder, Run};

pub fn shared(path: &str) -> String {
    format!("{}/{path}", std::env::var("SPLC_SHARED").expect("SPLC_SHARED names the shared folder"))
}

type Row = BTreeMap<String, String>;

pub fn table(path: &str) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(shared(path)).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

fn python(folder: &Folder, script: &str, arguments: &[&str]) -> Value {
    let mut command = Command::new("python3");
    command.arg("-B").arg(shared(script)).args(arguments).current_dir(folder.path(""));
    Run::new(script, command.output().unwrap()).ends_with(0).json()
}

/// Builds a suite for an FTS, and gives it with what the checker counts in it.
fn verified(folder: &Folder, model: &str, features: &str, flags: &str) -> (Value, Value) {
    let run = folder.run(&format!("build '{model}' --features '{features}' --emit json {flags}")).ends_with(0);
    folder.write("suite.json", &run.stdout);
    (run.json(), python(folder, "verify.py", &["suite", model, features, "suite.json"]))
}

fn case_study(name: &str, flags: &str) -> (Value, Value) {
    let [model, features] = ["fts.xml", "dimacs"].map(|extension| shared(&format!("corpus/fts/{name}.{extension}")));
    verified(&Folder::new(), &model, &features, flags)
}

pub fn number(row: &Row, column: &str) -> u64 {
    row[column].parse().unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn transition_suites_are_the_smallest_possible() {
    for row in table("corpus/fts/facts.tsv") {
        let (suite, counted) = case_study(&row["model"], "");
        assert_eq!(suite["size"]["products"], number(&row, "min_products_all_transitions"), "{row:?}");
        assert_eq!(suite["size"]["steps"], number(&row, "steps_lower_bound_all_transitions"), "{row:?}");
        assert_eq!(suite["lower_bound"]["steps"], suite["size"]["steps"], "{row:?}");
        assert_eq!(suite["coverage"]["covered"], number(&row, "trip_transitions"), "{row:?}");
        assert_eq!(suite["coverage"]["covered"], counted["transitions"], "{row:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn state_suites_are_no_longer_than_those_of_vibes() {
    for row in table("corpus/fts/peers.tsv").iter().filter(|row| row["criterion"] == "all-states") {
        let (suite, counted) = case_study(&row["model"], "--cover states --minimize steps");
        assert_eq!(suite["coverage"]["covered"], suite["coverage"]["goals"], "{row:?}");
        assert_eq!(suite["coverage"]["covered"], counted["states"], "{row:?}");
        assert!(suite["size"]["steps"].as_u64().unwrap() <= row["steps"].parse().unwrap_or(u64::MAX), "{row:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn pair_suites_cover_what_they_claim() {
    for name in ["svm", "minepump", "cpterminal", "aerouc5", "claroline"] {
        let (suite, counted) = case_study(name, "--cover pairs");
        assert_eq!(suite["coverage"]["covered"], counted["pairs"], "{name}");
        assert_eq!((&suite["coverage"]["excluded"], &suite["coverage"]["undecided"]), (&0.into(), &0.into()), "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn hard_families_need_no_more_products_than_were_hidden() {
    for formula in ["ecos-i386pc", "freebsd-8.0.0", "automotive01"] {
        let (folder, features) = (Folder::new(), shared(&format!("corpus/features/{formula}.dimacs")));
        let known = python(&folder, "family.py", &[&features, "1000", "5000", "8", "7", "family.fts.xml"]);
        let (suite, counted) = verified(&folder, "family.fts.xml", &features, "");
        assert_eq!(counted["transitions"], known["feasible"], "{formula}");
        assert_eq!(suite["coverage"]["covered"], known["feasible"], "{formula}");
        assert_eq!(suite["coverage"]["infeasible"], known["infeasible"], "{formula}");
        assert!(suite["size"]["products"].as_u64() <= known["products"].as_u64(), "{formula}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn feature_models_have_their_known_facts() {
    for row in table("corpus/features/facts.tsv") {
        let (folder, file) = (Folder::new(), shared(&format!("corpus/features/{}", row["file"])));
        let analysis = folder.run(&format!("products analyze '{file}' --json")).ends_with(0).json();
        let length = |key: &str| analysis[key].as_array().unwrap().len() as u64;
        assert_eq!(analysis["features"], number(&row, "features"), "{file}");
        assert_eq!((length("core"), length("dead")), (number(&row, "core"), number(&row, "dead")), "{file}");
        if row["products"] != "-" {
            let count = folder.run(&format!("products count '{file}' --json")).ends_with(0).json();
            assert_eq!(count["products"], row["products"], "{file}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn pairwise_samples_miss_no_pair() {
    let is_quick = |row: &Row| row["file"].ends_with(".dimacs") && number(row, "features") < 1_300;
    for row in table("corpus/features/facts.tsv").into_iter().filter(is_quick) {
        let (folder, file) = (Folder::new(), shared(&format!("corpus/features/{}", row["file"])));
        let run = folder.run(&format!("products sample '{file}' --json")).ends_with(0);
        folder.write("sample.json", &run.stdout);
        assert_eq!(run.json()["interactions"], number(&row, "pairs_all"), "{file}");
        assert_eq!(
            python(&folder, "verify.py", &["sample", &file, "sample.json"])["interactions"],
            number(&row, "pairs_all")
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn graphwalker_models_take_no_more_steps_than_its_best_walk() {
    let runs = table("corpus/fts/peers.tsv");
    let edges = [
        ("small-model", 4),
        ("blocked-elements", 7),
        ("login", 9),
        ("shopping-cart-uc01", 12),
        ("petclinic", 25),
        ("selftest", 30),
        ("super-large", 1550),
    ];
    for (name, edges) in edges {
        let walks = runs.iter().filter(|row| row["model"] == format!("graphwalker/{name}"));
        let steps = walks.flat_map(|row| {
            let by_seed = row["note"].strip_prefix("steps by seed:").unwrap_or_default();
            by_seed.split([',', ';']).chain([row["steps"].as_str()]).flat_map(|steps| steps.trim().parse::<u64>())
        });
        let most = steps.min().unwrap().min(1820);
        let (folder, file) = (Folder::new(), shared(&format!("corpus/graphwalker/{name}.json")));
        folder.write("printed.spl", folder.run(&format!("import '{file}'")).ends_with(0).stdout);
        for file in [file.as_str(), "printed.spl"] {
            let suite = folder.run(&format!("build '{file}' --json")).ends_with(0).json();
            assert_eq!((&suite["coverage"]["goals"], &suite["coverage"]["covered"]), (&edges.into(), &edges.into()));
            assert!(suite["size"]["steps"].as_u64().unwrap() <= most, "{name}: {}", suite["size"]);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn nets_have_their_known_state_spaces() {
    for row in table("corpus/nets/facts.tsv") {
        let file = shared(&format!("corpus/nets/{}", row["file"]));
        let space = Folder::new().run(&format!("explore '{file}' --json")).ends_with(0).json();
        for (key, column) in [("states", "markings"), ("edges", "firings"), ("dead_ends", "dead_markings")] {
            assert_eq!(space[key], number(&row, column), "{key} of {file}");
        }
        let (bounds, idle) = (space["bounds"].as_object().unwrap(), space["never_enabled"].as_array().unwrap());
        assert_eq!(bounds.len() as u64, number(&row, "places"), "{file}");
        assert_eq!(idle.len() as u64, number(&row, "never_enabled_transitions"), "{file}");
        if let Ok(most) = row["published_max_tokens_in_a_place"].parse() {
            assert_eq!(bounds.values().flat_map(|range| range[1].as_u64()).max(), Some(most), "{file}");
        }
    }
}

/// Each scenario of a diagram, as the steps that it takes and the guards that it meets.
fn scenarios(folder: &Folder, file: &str) -> Vec<String> {
    let suite = folder.run(&format!("build '{file}' --json")).ends_with(0).json();
    assert_eq!(suite["coverage"]["covered"], suite["coverage"]["goals"], "{file}");
    let shown = |test: &Value| {
        let steps = test["steps"].as_array().unwrap().iter();
        steps.map(|step| format!("{} {} {};", step["action"], step["by"], step["given"])).collect()
    };
    suite["tests"].as_array().unwrap().iter().map(shown).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn activity_diagrams_give_their_scenarios_as_they_are_and_as_printed() {
    // What the branches and loops of each diagram add up to. The other files only need to have some.
    let counts = [
        ("miwg-A.2.0.bpmn", 3),
        ("miwg-A.2.1.bpmn", 5),
        ("miwg-A.3.0.bpmn", 4),
        ("miwg-A.4.0.bpmn", 2),
        ("miwg-C.1.1.bpmn", 4),
        ("miwg-C.7.0.bpmn", 4),
        ("camunda-eclipse-C.1.0.bpmn", 6),
        ("atx-power.puml", 6),
        ("chirp-login.puml", 2),
        ("faste-checkout.puml", 3),
        ("mojaloop-dependencies.puml", 24),
        ("munin-kitchen-sink.puml", 33),
        ("score-offer-service.puml", 19),
        ("ea-OrderPayment.xmi", 2),
        ("papyrus-order.uml", 2),
        ("eclipse-uml2-testmodel.uml", 2),
    ];
    let (folder, files) = (Folder::new(), table("corpus/activities/SOURCES.tsv"));
    assert_eq!(files.len(), 20);
    for name in files.iter().map(|row| &row["file"]) {
        let file = shared(&format!("corpus/activities/{name}"));
        let found = scenarios(&folder, &file);
        let count = counts.iter().find(|(counted, _)| counted == name).map(|&(_, count)| count);
        assert_eq!(found.len(), count.unwrap_or(found.len().max(1)), "{name}");
        folder.write("printed.spl", folder.run(&format!("import '{file}'")).ends_with(0).stdout);
        assert_eq!(scenarios(&folder, "printed.spl"), found, "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_process_that_three_tools_saved_has_the_same_scenarios() {
    let saved_by = |tool| scenarios(&Folder::new(), &shared(&format!("corpus/activities/{tool}-C.7.0.bpmn")));
    assert_eq!(saved_by("signavio"), saved_by("miwg"));
    assert_eq!(saved_by("bpmnio"), saved_by("miwg"));
}
