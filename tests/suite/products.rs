//! `splc products`, through the command line.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use insta::assert_snapshot;
use itertools::{Itertools, iproduct};
use serde_json::{Value, json};

use crate::command::{Folder, Run};

const CAR: &str = "\
features Car {
  mandatory { Engine { alternative { Petrol, Electric, Steam } } }
  optional { Radio, Battery, Towbar }
}
constraint Steam => !Battery;
constraint Engine => Battery;
constraint Towbar => Petrol;
product City { Electric, Radio }
";

fn car() -> Folder {
    Folder::new().with("car.spl", CAR)
}

fn transcript(folder: &Folder, lines: &[&str]) -> String {
    lines.iter().map(|line| folder.run(&format!("products {line}"))).join("\n")
}

/// The features of each product in a JSON result.
fn features(run: &Run) -> Vec<Vec<String>> {
    let read = |product: &Value| serde_json::from_value(product["features"].clone()).unwrap();
    run.json()["products"].as_array().unwrap().iter().map(read).collect()
}

#[test]
fn counts() {
    assert_snapshot!(transcript(
        &car().with("van.config", "Petrol\nTowbar\n"),
        &[
            "count car.spl",
            "count car.spl --json --where 'Petrol && !Radio'",
            "count car.spl --where Steam",
            "count car.spl --product van.config",
            "count car.spl --where Radoi",
        ]
    ));
}

#[test]
fn unnamed_variables_make_no_more_products() {
    let folder = Folder::new().with("f.dimacs", "c 1 A\nc 2 B\np cnf 4 2\n1 2 0\n-1 3 4 0\n");
    assert_eq!(folder.run("products count f.dimacs").ends_with(0).stdout, "3\n");
    assert_eq!(features(&folder.run("products list f.dimacs --json")), [vec!["B"], vec!["A"], vec!["A", "B"]]);
}

#[test]
fn a_count_that_is_too_hard_is_given_up() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut literal = || rng.i32(1..=3000) * if rng.bool() { 1 } else { -1 };
    let clauses = (0..600).map(|_| format!("{} 0\n", (0..20).map(|_| literal()).join(" "))).join("");
    let folder = Folder::new().with("hard.dimacs", format!("p cnf 3000 600\n{clauses}"));
    assert_snapshot!(folder.run("products count hard.dimacs --json"));
}

#[test]
fn lists() {
    assert_snapshot!(transcript(
        &car(),
        &[
            "list car.spl",
            "list car.spl --limit 2 --json",
            "list car.spl --where Steam --json",
            "list car.spl --product City",
        ]
    ));
}

#[test]
fn a_list_streams_and_ends_when_its_reader_does() {
    let folder = Folder::new().with("free.dimacs", "p cnf 100 0\n");
    let mut command = folder.command("products list free.dimacs");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let second = BufReader::new(child.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    assert_eq!(second, r#"product P2 { "100" }"#);
    assert_eq!(Run::new("products list", child.wait_with_output().unwrap()).ends_with(0).stderr, "");
}

#[test]
fn analyzes() {
    assert_snapshot!(transcript(
        &car(),
        &["analyze car.spl", "analyze car.spl --no-reasons --json", "analyze car.spl --where Steam",]
    ));
}

#[test]
fn a_finding_says_whether_where_is_to_blame() {
    let analysis = car().run("products analyze car.spl --json --where '!Petrol'").ends_with(0).json();
    assert_eq!(analysis["dead"], json!(["Petrol", "Steam", "Towbar"]));
    let about =
        |name: &str| analysis["findings"].as_array().unwrap().iter().find(|each| each["feature"] == name).unwrap();
    assert_eq!(about("Steam")["where"], false);
    assert_eq!(about("Towbar")["where"], true);
    assert_eq!(about("Towbar")["constraints"].as_array().unwrap().iter().map(|each| &each["line"]).collect_vec(), [7]);
}

#[test]
fn samples_have_every_interaction_that_the_list_has() {
    let folder = car();
    let all = ["Car", "Engine", "Petrol", "Electric", "Steam", "Radio", "Battery", "Towbar"];
    for (strength, (over, names)) in iproduct!(1..=3, [("all", &all[..]), ("leaves", &all[2..])]) {
        let interactions = |run: &Run| {
            let values = |product: Vec<String>| names.iter().map(move |&name| (name, product.contains(&name.into())));
            features(run)
                .into_iter()
                .flat_map(|each| values(each).combinations(strength))
                .sorted()
                .dedup()
                .collect_vec()
        };
        let valid = interactions(&folder.run("products list car.spl --json"));
        let sample = folder.run(&format!("products sample car.spl --json --strength {strength} --over {over}"));
        assert_eq!(interactions(&sample), valid);
        assert_eq!(sample.json()["interactions"], valid.len());
        assert!(sample.json()["lower_bound"].as_u64().unwrap() <= features(&sample).len() as u64);
    }
}

#[test]
fn a_sample_over_concrete_features_leaves_out_abstract_ones() {
    let folder =
        Folder::new().with("f.uvl", "features\n  R {abstract}\n    optional\n      A {abstract}\n      B\n      C\n");
    let sample = folder.run("products sample f.uvl --over concrete --json").json();
    assert_eq!([&sample["features"], &sample["interactions"], &sample["lower_bound"]], [2, 4, 4]);
}

#[test]
fn a_sample_keeps_given_products_first_and_once() {
    let folder = car().with("van.config", "Petrol\nTowbar\n");
    let first = folder.run("products sample car.spl --json --from City,van.config --from City").ends_with(0);
    assert_eq!(first.json()["given"], 2);
    assert_eq!([0, 1].map(|place| first.json()["products"][place]["name"].clone()), ["City", "van"]);
    folder.write("saved.json", &first.stdout);
    let again = folder.run("products sample car.spl --json --from saved.json --seed 7").ends_with(0);
    assert_eq!(again.json()["products"], first.json()["products"]);
}

#[test]
fn samples_and_what_they_refuse() {
    let folder = car()
        .with("old.json", r#"{"products": [{"name": "Old", "features": ["Electric", "Towbar"]}]}"#)
        .with("count.json", r#"{"products": "6"}"#)
        .with("empty.json", "");
    assert_snapshot!(transcript(
        &folder,
        &[
            "sample car.spl --where Electric --from City",
            "sample car.spl --where Petrol --from City",
            "sample car.spl --from Cty",
            "sample car.spl --from old.json",
            "sample car.spl --from count.json",
            "sample car.spl --from empty.json",
            "sample car.spl --strength 4",
        ]
    ));
}
