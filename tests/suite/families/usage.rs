//! The traces of `usage` and the walks of `random`, against every product.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use super::family::{Family, Transition};
use super::formula::{Product, number};
use super::random::SMALL;
use super::{Fault, ensure, for_seeds};
use crate::command::Folder;

const LEAST: f64 = 0.011;

/// Every way back to the start that is likely enough, when all of a state's transitions are as likely.
fn traces<'a>(family: &'a Family, path: &[&'a Transition], so_far: f64) -> Vec<(Vec<&'a Transition>, f64)> {
    let ways = family.transitions.iter().filter(|way| way.from == path.last().map_or(0, |last| last.to)).collect_vec();
    let probability = so_far / ways.len() as f64;
    let longer =
        ways.into_iter().filter(|_| probability >= LEAST && path.len() < 40).map(|way| [path, &[way]].concat());
    longer
        .flat_map(
            |it| if it[it.len() - 1].to == 0 { vec![(it, probability)] } else { traces(family, &it, probability) },
        )
        .collect()
}

fn runs(family: &Family, product: Product, path: &[&Transition]) -> bool {
    family.starts(product) && path.iter().all(|way| family.enables(product, way))
}

fn texts(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| it.get(key).unwrap_or(it).as_str().unwrap().to_owned()).collect()
}

fn product(listed: &Value) -> Product {
    texts(&listed["features"], "").iter().map(|name| 1 << number(name)).sum()
}

fn check_usage(family: &Family) -> Result<(), Fault> {
    let (folder, selected) = (Folder::new().with("m.spl", family.to_string()), traces(family, &[], 1.0));
    let run = folder.run(&format!("build m.spl --cover usage --probability {LEAST}..1 --emit json"));
    if selected.is_empty() {
        ensure!(run.stderr.contains("E060"), "no trace", "{run}");
        return Ok(());
    }
    let suite = run.ends_with(0).json();
    let valid = selected.iter().filter(|(path, _)| family.products().iter().any(|&it| runs(family, it, path)));
    let valid: BTreeSet<_> = valid.map(|(path, _)| path.iter().map(|way| way.name()).collect_vec()).collect();
    let found: BTreeSet<_> = suite["tests"].as_array().unwrap().iter().map(|it| texts(&it["steps"], "via")).collect();
    ensure!(found == valid, "tests", "{found:?}, not {valid:?}");
    ensure!(suite["coverage"]["infeasible"] == selected.len() - valid.len(), "dropped", "{}", suite["coverage"]);
    let pruned = texts(&suite["usage"]["transitions"], "").into_iter().sorted();
    ensure!(pruned.eq(valid.iter().flatten().sorted().dedup().cloned()), "pruned model");
    for listed in suite["products"].as_array().unwrap() {
        let sum: f64 = selected.iter().filter(|it| runs(family, product(listed), &it.0)).map(|it| it.1).sum();
        ensure!((listed["probability"].as_f64().unwrap() - sum).abs() < 1e-9, "probability", "{listed}, not {sum}");
    }
    Ok(())
}

fn check_random(family: &Family) -> Result<(), Fault> {
    let folder = Folder::new().with("m.spl", family.to_string());
    let suite = folder.run("build m.spl --cover random --max-tests 8 --max-steps 6 --emit json").ends_with(0).json();
    let tests = suite["tests"].as_array().unwrap();
    ensure!(tests.len() <= 8 && tests.iter().map(|test| texts(&test["steps"], "via")).all_unique(), "number");
    for test in tests {
        let named = |name: &String| family.transitions.iter().find(|way| way.name() == *name).unwrap();
        let path = texts(&test["steps"], "via").iter().map(named).collect_vec();
        let listed = suite["products"].as_array().unwrap().iter().find(|it| it["name"] == test["products"][0]).unwrap();
        ensure!(family.is_valid(product(listed)) && runs(family, product(listed), &path), "product", "{test}");
        ensure!(path.len() <= 6 && family.is_ending(path[path.len() - 1].to), "ending", "{test}");
        ensure!(path[0].from == 0 && path.iter().tuple_windows().all(|(a, b)| a.to == b.from), "path", "{test}");
    }
    Ok(())
}

#[test]
fn usage_selects_the_traces_that_are_likely_and_can_run() {
    for_seeds(60, |rng| {
        let mut family = Family::random(rng, &SMALL).without_untestable_tags();
        family.states.iter_mut().enumerate().for_each(|(index, state)| state.is_final = index == 0);
        (family.to_string(), check_usage(&family))
    });
}

#[test]
fn random_walks_are_tests_of_their_products() {
    for_seeds(40, |rng| {
        let family = Family::random(rng, &SMALL).without_untestable_tags();
        (family.to_string(), check_random(&family))
    });
}
