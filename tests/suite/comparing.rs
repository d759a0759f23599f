//! `splc diff` and `splc report`.

use serde_json::{Value, json};

use crate::command::Folder;

const DOOR: &str = "\
features Door { optional { Lock, Bell } }
product Plain { Door }
product Safe { Lock }
machine Door {
  initial final state Shut {
    /// It opens.
    open / creak -> Open #REQ-9;
    lock / click -> Locked if Lock #REQ-10;
    ring / ding if Bell #REQ-11;
  }
  state Open { close / bang -> Shut; }
  state Locked { unlock / click -> Shut; }
}
suite All for Door { products = Plain, Safe; }
";

fn saved(old: &str, new: &str) -> Folder {
    let folder = Folder::new();
    for (name, spec) in [("old.json", old), ("new.json", new)] {
        folder.write("door.spl", spec);
        folder.write(name, folder.run("build door.spl --json").ends_with(0).stdout);
    }
    folder
}

#[test]
fn a_diff_says_what_was_added_dropped_and_changed() {
    let new = DOOR.replace("bang", "thud").replace("Safe { Lock }", "Loud { Bell }").replace("Safe;", "Loud;");
    let folder = saved(DOOR, &(new + "suite Few for Door { cover = states; products = Plain; }"));
    insta::assert_snapshot!(folder.run("diff old.json new.json"));
    let lines = folder.run("diff new.json old.json --json").ends_with(0).stdout;
    let [all, few] = [0, 1].map(|line| serde_json::from_str::<Value>(lines.lines().nth(line).unwrap()).unwrap());
    assert_eq!((&all["products"]["added"], &all["products"]["dropped"]), (&json!(["Safe"]), &json!(["Loud"])));
    assert_eq!((&few["old"]["suite"], &few["new"]), (&json!("Few"), &Value::Null));
}

#[test]
fn new_names_change_no_test_and_no_product() {
    let renamed = DOOR.replace("Locked", "Bolted").replace("Safe", "Vault").replace("All", "Every");
    let diff = saved(DOOR, &renamed).run("diff old.json new.json --json").ends_with(0).json();
    for list in ["products", "tests"] {
        let counts =
            ["added", "dropped", "changed", "kept", "moved"].map(|key| diff[list][key].as_array().unwrap().len());
        assert_eq!(counts, [0, 0, 0, 2, 1], "{diff}");
    }
    assert_eq!(diff["tests"]["moved"][0]["how"], json!([]));
}

#[test]
fn a_diff_for_one_product_has_only_its_tests() {
    let folder = saved(DOOR, &DOOR.replace("click", "clack").replace("Plain", "Simple"));
    let changed = |name: &str| {
        let diff = folder.run(&format!("diff old.json new.json --product {name} --json")).ends_with(0).json();
        assert_eq!(diff["products"]["kept"].as_array().unwrap().len(), 1, "{diff}");
        diff["tests"]["changed"].as_array().unwrap().len()
    };
    assert_eq!(["Plain", "Simple", "Safe"].map(changed), [0, 0, 1]);
    folder.run("diff old.json new.json --product Sofe").ends_with(2);
}

#[test]
fn extending_a_saved_suite_keeps_its_products_where_they_will_do() {
    let spec = "features R { optional { A, B } } machine M { initial final state S { a if A; } }";
    let folder = Folder::new().with("a.spl", spec);
    folder.write("old.json", folder.run("build a.spl --where B --json").ends_with(0).stdout);
    let products =
        |flags: &str| folder.run(&format!("build a.spl --json {flags}")).ends_with(0).json()["products"].clone();
    assert_eq!(products("")[0]["features"], json!(["R", "A"]));
    assert_eq!(products("--extend old.json"), products("--where B"));
    folder.write("a.spl", format!("{spec} constraint !B;"));
    assert_eq!(products("--extend old.json")[0]["features"], json!(["R", "A"]));
}

/// A run of one test, which touches one requirement.
fn run(product: &str, features: &[&str], tag: &str, verdict: &str) -> String {
    let count = |kind: &str| u8::from(kind == verdict);
    let summary = json!({ "pass": count("pass"), "fail": count("fail"), "inconclusive": count("inconclusive"),
        "error": 0, "not_run": 0, "steps": 2, "seconds": 0.5 });
    let result = json!({ "suite": "All", "model": "Door", "product": product, "test": format!("for {tag}"),
        "tags": [tag], "verdict": verdict, "steps": 2, "seconds": 0.5 });
    let products = json!([{ "name": product, "features": features }]);
    json!({ "format": "splc-results/1", "summary": summary, "products": products, "results": [result] }).to_string()
}

/// The report's matrix, a row to a line.
fn matrix(runs: &[String]) -> Vec<String> {
    let folder = Folder::new().with("door.spl", DOOR).with("runs.json", runs.join("\n"));
    let report = folder.run("report door.spl runs.json --json").ends_with(0).json();
    let row = |row: &Value| {
        let cells =
            row["products"].as_array().unwrap().iter().map(|cell| format!(", {} {}", cell["product"], cell["verdict"]));
        format!("{} {}{}", row["name"], row["verdict"], cells.collect::<String>()).replace('"', "")
    };
    report["requirements"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn the_worst_verdict_stands_in_any_order() {
    let (plain, safe) = (["Door"], ["Door", "Lock"]);
    let mut runs = vec![
        run("Plain", &plain, "REQ-9", "pass"),
        run("Safe", &safe, "REQ-10", "fail"),
        run("Safe", &safe, "REQ-10", "pass"),
        run("Safe", &safe, "OLD-1", "inconclusive"),
    ];
    let expected = [
        "REQ-9 pass, Plain pass, Safe untested",
        "REQ-10 fail, Plain absent, Safe fail",
        "REQ-11 untested, Plain absent, Safe absent",
        "OLD-1 inconclusive, Plain untested, Safe inconclusive",
    ];
    assert_eq!(matrix(&runs), expected);
    runs.swap(1, 2);
    assert_eq!(matrix(&runs), expected);
}

#[test]
fn a_failure_is_laid_at_the_requirement_of_its_step() {
    let mut failed: Value = serde_json::from_str(&run("Safe", &["Door", "Lock"], "REQ-9", "fail")).unwrap();
    failed["results"][0]["tags"] = json!(["REQ-9", "REQ-10"]);
    failed["results"][0]["problem"] =
        json!({ "message": "wrong", "steps": [{ "via": "Shut.open" }, { "via": "Shut.lock" }] });
    let folder = Folder::new().with("door.spl", DOOR).with("run.json", failed.to_string());
    let report = folder.run("report door.spl run.json --json").ends_with(0).json();
    assert_eq!(
        [0, 1].map(|row| report["requirements"][row]["products"][0]["failed_here"].as_u64()),
        [Some(0), Some(1)]
    );
    assert_eq!(
        folder.run("report door.spl run.json").stdout.matches(">fail elsewhere<").count(),
        2,
        "the cell, and `In all`"
    );
}

#[test]
fn products_of_one_name_and_other_features_stay_apart() {
    let runs = [run("Mine", &["Door"], "REQ-9", "pass"), run("Mine", &["Door", "Lock"], "REQ-9", "fail")];
    assert_eq!(matrix(&runs)[0], "REQ-9 fail, Mine pass, Mine (2) fail");
}

#[test]
fn wrong_files_are_refused_and_nothing_is_overwritten() {
    let results = run("Plain", &["Door"], "REQ-9", "pass");
    let folder = saved(DOOR, DOOR).with("empty.json", "").with("cut.json", &results[..40]).with("page.html", "earlier");
    let folder = folder
        .with("other.json", results.replace("\"model\":\"Door\"", "\"model\":\"Gate\""))
        .with("run.json", &results);
    let lines = [
        "diff old.json empty.json",
        "diff run.json new.json",
        "report door.spl run.json old.json -o page.html",
        "report door.spl empty.json cut.json other.json",
        "report door.spl run.json -o ./run.json",
    ];
    let first_lines = |line| {
        let run = folder.run(line);
        let errors = run.stderr.lines().filter(|line| line.to_lowercase().contains("error:"));
        format!("{line}: {}\n  {}\n", run.status, itertools::join(errors, "\n  "))
    };
    insta::assert_snapshot!(lines.map(first_lines).concat());
    assert_eq!((folder.read("page.html"), folder.read("run.json")), ("earlier".to_owned(), results));
}

#[test]
fn a_report_warns_of_results_from_before_an_edit() {
    let folder = crate::running::folder(DOOR);
    let run = folder.run("run spec.spl --product Plain --json -- ./splc simulate spec.spl --product Plain");
    folder.write("run.json", run.ends_with(0).stdout);
    let warns = |spec: String| {
        folder.write("spec.spl", spec);
        folder.run("report spec.spl run.json --json").ends_with(0).stderr.contains("W037")
    };
    assert_eq!([DOOR.replace('\n', "\r\n"), DOOR.replace("bang", "thud")].map(warns), [false, true]);
}

#[test]
fn a_dropped_test_says_if_only_its_outputs_have_changed() {
    let folder = saved(DOOR, &DOOR.replace("creak", "squeak"));
    let run = folder.run("build door.spl --extend old.json").ends_with(0);
    assert!(run.stdout.contains("no product of this suite gives the outputs of its step"), "{run}");
}
