//! Each notation through each criterion, setting, format and command. The five specs share their names, so one line fits all.

use itertools::Itertools;
use serde_json::Value;

use crate::command::{Folder, Run, list};

const SPECS: [(&str, &str); 5] = [
    ("mealy", include_str!("mealy.spl")),
    ("parts", include_str!("parts.spl")),
    ("net", include_str!("net.spl")),
    ("activity", include_str!("activity.spl")),
    ("entity", include_str!("entity.spl")),
];

const CRITERIA: &str = "states transitions actions tags pairs paths refusals unspecified cancellations complete usage random markings \
    firings reconfigurations traces scenarios basic_paths simple_paths interaction_paths subpaths";

const FORMATS: &str = "text,json,traces,csv,gherkin,html,dot,svg,ttcn3,cttcn";

/// A line for each case that names the notations it works on, and below it the reason of each refusal.
fn table<'a>(cases: impl IntoIterator<Item = &'a str>, attempt: impl Fn(&Folder, &str) -> Run) -> String {
    let folders = SPECS.map(|(name, spec)| (name, Folder::new().with("m.spl", spec)));
    for (_, folder) in &folders {
        folder.write("old.json", folder.run("build m.spl --cover states --json").ends_with(0).stdout);
    }
    let row = |case: &str| {
        let runs = folders.iter().map(|(name, folder)| (name, attempt(folder, case)));
        let (done, refused): (Vec<_>, Vec<_>) = runs.partition(|(_, run)| run.status == 0);
        let reasons = refused.iter().map(|(name, run)| {
            assert!(run.status < 3 && !run.stderr.contains("E099"), "{name}: {run}");
            format!("\n    {name}: {}", run.stderr.lines().next().unwrap())
        });
        format!("{case}: {}{}", done.iter().map(|(name, _)| name).join(" "), reasons.format(""))
    };
    cases.into_iter().map(row).join("\n")
}

/// Builds a suite, which `cover` must then find valid and as good as it claims to be.
fn build_and_measure(folder: &Folder, flags: &str) -> Run {
    let built = folder.run(&format!("build m.spl {flags} --json"));
    if built.status == 0 && built.json()["size"]["tests"] != 0 {
        folder.write("suite.json", &built.stdout);
        let measured = folder.run(&format!("cover m.spl {flags} --tests suite.json --json")).ends_with(0).json();
        assert!(list(&measured["tests"]).iter().all(|test| test["valid"] == true), "{built}");
        assert_eq!(measured["coverage"]["covered"], built.json()["coverage"]["covered"], "{built}");
    }
    built
}

#[test]
fn each_criterion_in_each_format() {
    let outcomes = table(CRITERIA.split(' '), |folder, criterion| {
        let built = build_and_measure(folder, &format!("--cover {criterion}"));
        if built.status == 0 {
            folder.run(&format!("build m.spl --cover {criterion} --emit {FORMATS} -o out")).ends_with(0);
        }
        built
    });
    insta::assert_snapshot!(outcomes);
}

#[test]
fn each_setting() {
    let settings = "products = all; products = pairwise; products = threewise; products = Plain, Full; minimize = tests; \
        minimize = steps; minimize = cost; where = !Extra; max_products = 1; max_steps = 4; max_tests = 1; max_visits = 1; \
        round_trips = true; through = repeat; avoid = repeat; extend = \"old.json\"; order = cost; order = usage; data = one; \
        data = 3; seed = 7; effort = 2; probability = 0.01..1; visited(repeat) = 1..2; assigned(count) = 0..2; \
        used(count) = 0..1; started(Hold) = 0..1; cancelled(Hold) = 1..1; expired(Hold) = 0..0";
    let outcomes = table(settings.split("; "), |folder, setting| {
        let built = build_and_measure(folder, &format!("--cover transitions --set '{setting}'"));
        assert!(built.status != 0 || keeps_to(setting, &built.json()), "{built}");
        built
    });
    insta::assert_snapshot!(outcomes);
}

fn keeps_to(setting: &str, suite: &Value) -> bool {
    let repeats = |test: &Value| {
        list(&test["steps"])
            .iter()
            .filter(|step| step["refused"] != true && step.to_string().contains("repeat"))
            .count()
            > 0
    };
    match setting {
        "where = !Extra" => list(&suite["products"])
            .iter()
            .all(|product| !list(&product["features"]).iter().any(|name| name == "Extra")),
        "max_products = 1" => suite["size"]["products"] == 1,
        "max_tests = 1" => suite["size"]["tests"] == 1,
        "max_steps = 4" => list(&suite["tests"]).iter().all(|test| list(&test["steps"]).len() <= 4),
        "through = repeat" | "visited(repeat) = 1..2" => list(&suite["tests"]).iter().all(repeats),
        "avoid = repeat" => !list(&suite["tests"]).iter().any(repeats),
        _ => suite["size"]["tests"] != 0,
    }
}

#[test]
fn each_criterion_within_each_limit() {
    let lines = ["paths", "usage", "random", "traces", "scenarios", "subpaths", "pairs"]
        .iter()
        .cartesian_product(["--max-steps 4", "--max-visits 1", "--avoid repeat"])
        .map(|(criterion, limit)| format!("--cover {criterion} {limit}"))
        .collect_vec();
    let refusals = table(lines.iter().map(String::as_str), build_and_measure);
    assert!(
        refusals.lines().filter(|line| line.starts_with(' ')).all(|line| line.contains("is no criterion")),
        "{refusals}"
    );
}

#[test]
fn each_command() {
    let lines = "check m.spl; check m.spl --product Plain; check m.spl --message-format sarif; build m.spl --product Plain; \
        explore m.spl; explore m.spl --product Plain --json; graph m.spl; graph m.spl --emit svg --product Plain; \
        graph m.spl --show states; graph m.spl --show features; graph m.spl --eadg; products count m.spl; products list m.spl; \
        products analyze m.spl; products sample m.spl; mutate m.spl; mutate m.spl --tests old.json --product Full --json; \
        diff old.json old.json; simulate m.spl --product Full; fmt m.spl";
    let outcomes = table(lines.split("; "), Folder::run);
    insta::assert_snapshot!(outcomes);
}

#[cfg(unix)]
#[test]
fn a_run_and_its_report() {
    let splc = env!("CARGO_BIN_EXE_splc");
    let outcomes = table(["states", "refusals", "paths"], |folder, criterion| {
        // No test may wait for a timer.
        let calm = if folder.read("m.spl").contains("timer") { "--set 'expired(Hold) = 0..0'" } else { "" };
        let simulate = format!("'{splc}' simulate m.spl --product Plain");
        let run = folder.run(&format!("run m.spl --cover {criterion} {calm} --product Plain --json -- {simulate}"));
        if run.status == 0 {
            folder.write("results.json", &run.stdout);
            folder.run("report m.spl results.json -o report.html").ends_with(0);
        }
        run
    });
    insta::assert_snapshot!(outcomes);
}
