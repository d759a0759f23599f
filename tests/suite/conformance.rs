//! `cover = complete` and `splc cover`, through the command line.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use itertools::Itertools;
use serde_json::Value;

use crate::command::{Folder, Run, list};

const TOGGLE: &str =
    "off -- press / on -> on\noff -- ask / no -> off\non -- press / on -> off\non -- ask / yes -> on\n";

/// The HSI suite of the paper for its first product, of size 72.
fn papers_first_suite() -> String {
    let (start, running, paused) = ("", "startGame\t", "startGame\tpause\t");
    let two = [start, running].into_iter().cartesian_product(["startGame", "pause", "exit", "save"]);
    let words = two
        .chain([(paused, "startGame"), (paused, "exit")])
        .filter(|&word| word != (start, "startGame") && word != (running, "pause"));
    let identified = words.flat_map(|(to, input)| ["exit", "pause"].map(|last| format!("{to}{input}\t{last}\n")));
    identified.chain(["pause", "save"].map(|input| format!("{paused}{input}\texit\n"))).collect()
}

fn json(run: Run) -> Value {
    run.ends_with(0).json()
}

/// Recounts each product's `new` and `whole` from the tests themselves.
fn assert_sizes_add_up(suite: &Value) {
    let mut earlier = BTreeSet::new();
    for product in list(&suite["products"]) {
        let own = list(&suite["tests"]).iter().filter(|test| list(&test["products"]).contains(&product["name"]));
        let inputs = |test| list(test).iter().filter_map(|step| step["action"].as_str()).collect_vec();
        let words = own.map(|test| inputs(&test["steps"])).collect_vec();
        assert_eq!(product["size"]["whole"], words.iter().map(|word| word.len() + 1).sum::<usize>());
        let new = words.into_iter().filter(|word| earlier.insert(word.clone()));
        assert_eq!(product["size"]["new"], new.map(|word| word.len() + 1).sum::<usize>());
    }
}

#[test]
fn a_suite_reads_as_text() {
    assert_snapshot!(Folder::new().with("toggle.txt", TOGGLE).run("build toggle.txt --cover complete --method hsi"));
}

#[test]
fn every_choice_of_products_gives_a_suite_that_is_proved_complete() {
    let folder = Folder::with_example("agm.spl");
    let choices =
        [("--suite Line", 6), ("--suite Incremental", 2), ("--suite Line --products all --where Save --method wp", 3)];
    for (settings, products) in choices {
        let suite = json(folder.run(&format!("build agm.spl {settings} --json")));
        assert_eq!(suite["size"]["products"], products);
        assert_sizes_add_up(&suite);
        folder.write("suite.json", suite.to_string());
        let measured =
            json(folder.run(&format!("cover agm.spl {settings} --tests suite.json --json --fail-under 100")));
        assert_eq!(measured["coverage"]["covered"], products);
        assert!(list(&measured["tests"]).iter().all(|test| test["valid"] == true));
    }
}

#[test]
fn the_papers_suite_is_recognised_and_extended() {
    let folder = Folder::with_example("agm.spl").with("first.traces", papers_first_suite());
    assert_eq!(papers_first_suite().lines().map(|line| line.split('\t').count() + 1).sum::<usize>(), 72);
    folder.run("cover agm.spl --tests first.traces --cover complete --product Plain --fail-under 100").ends_with(0);
    folder.run("cover agm.spl --tests first.traces --cover complete --product Saving --fail-under 100").ends_with(1);
    let suite =
        json(folder.run("build agm.spl --cover complete --method p --product Saving --extend first.traces --json"));
    assert!(suite["products"][0]["size"]["whole"].as_u64().unwrap() <= 104);
}

#[test]
fn several_files_are_one_family() {
    let larger = format!("{TOGGLE}off -- kick / no -> off\non -- kick / no -> off\n");
    let folder = Folder::new().with("a/m.txt", TOGGLE).with("b/m.txt", larger).with("twin.txt", TOGGLE);
    let suite = json(folder.run("build a/m.txt b/m.txt twin.txt --json"));
    let products = list(&suite["products"]);
    assert_eq!(products.iter().map(|product| &product["name"]).collect_vec(), ["a/m.txt", "b/m.txt", "twin"]);
    assert_eq!(products[2]["size"]["new"], 0);
    assert_sizes_add_up(&suite);
    folder.run("build a/m.txt twin.txt --cover pairs").ends_with(2);
}

#[test]
fn a_long_suite_is_the_same_in_every_format() {
    let folder = Folder::new().with("toggle.txt", TOGGLE);
    let build = "build toggle.txt --cover complete --method hsi --extra-states 12";
    let suite = json(folder.run(&format!("{build} --json")));
    assert!(suite["size"]["steps"].as_u64().unwrap() > 100_000);
    let line =
        |test: &Value| list(&test["steps"]).iter().map(|step| step["action"].as_str().unwrap()).join("\t") + "\n";
    let traces = folder.run(&format!("{build} --emit traces")).stdout;
    assert!(traces == list(&suite["tests"]).iter().map(line).collect::<String>());
    assert!(list(&suite["tests"]).iter().map(|test| test["name"].as_str()).all_unique());
}

#[test]
fn internal_steps_join_the_input_before_them() {
    let spec = "machine M { initial state Boot { _ / hello -> A; } state A { go -> Busy; ask / a; }
        state Busy { _ / done -> B; } state B { go / done -> A; ask / b; } }";
    let folder = Folder::new().with("m.spl", spec);
    folder.run("build m.spl --cover complete --emit json -o .").ends_with(0);
    assert!(folder.read("M.json").contains(r#"{"from":"Busy","expect":[{"name":"done"}],"to":"B""#));
    assert_snapshot!(folder.run("cover m.spl --cover complete --tests M.json"));
}

#[test]
fn a_survivor_is_shown() {
    let folder = Folder::new().with("toggle.txt", TOGGLE).with("tour.traces", "ask\tpress\task\tpress\nask\tkick\n");
    assert_snapshot!(folder.run("cover toggle.txt --cover complete --tests tour.traces"));
}

#[test]
fn other_criteria_are_measured() {
    let spec = "features F { optional { Lock } }
        machine Door { initial state Shut { open -> Open; lock -> Locked if Lock; } state Open { close -> Shut; }
          state Locked { unlock -> Shut; force -> Open if !Lock; } }
        test Swing for Door { open, close }";
    let folder = Folder::new().with("door.spl", spec).with("t.traces", "open\nopen\tclose\tlock\nlock\tforce\n");
    assert_snapshot!(folder.run("cover door.spl --tests t.traces --fail-under 80"));
    let measured = json(folder.run("cover door.spl --json --fail-under 50"));
    assert_eq!(
        measured["tests"],
        serde_json::json!([{"name": "Swing", "valid": true, "condition": "true", "valid_products": "2", "products": ["Base_a370"]}])
    );
    assert_eq!((&measured["coverage"]["covered"], &measured["coverage"]["infeasible"]), (&2.into(), &1.into()));
}

#[test]
fn what_cannot_be_made_is_refused() {
    let choice = "features F { optional { X } }\nmachine M { initial state A {\n  go / left;\n  go / right if X;\n} }";
    let folder = Folder::new().with("choice.spl", choice).with("toggle.txt", TOGGLE);
    folder.write("tick.spl", "machine M { initial state A { tick / a -> B; } state B { tick / b -> A; } }");
    folder.write("spin.spl", "machine M { initial state A { go -> B; } state B { _ -> B; } }");
    let lines = [
        "choice.spl",
        "spin.spl",
        "toggle.txt --extra-states 40",
        "tick.spl --extra-states 1000000",
        "toggle.txt --max-steps 3",
        "toggle.txt --method w --extra-states -1",
    ];
    assert_snapshot!(lines.iter().map(|line| folder.run(&format!("build {line} --cover complete"))).join("\n"));
    folder.run("build choice.spl --cover complete --where !X").ends_with(0);
}
