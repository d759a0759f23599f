//! What `cover` chooses of tests and products, against every subset.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::family::Family;
use super::formula::Product;
use super::random::{MIDDLING, SMALL, between, pick};
use super::{Fault, ensure, for_seeds};
use crate::command::Folder;

/// A walk that pays no heed to guards, as the indices of its transitions.
fn walk(family: &Family, rng: &mut fastrand::Rng) -> Vec<usize> {
    let (mut state, mut path) = (0, Vec::new());
    for _ in 0..between(rng, 1..=4) {
        let ways = family.transitions.iter().positions(|way| way.from == state).collect_vec();
        path.extend((!ways.is_empty()).then(|| pick(rng, &ways)));
        state = path.last().map_or(0, |&last| family.transitions[last].to);
    }
    path
}

fn check(family: &Family, tests: &[Vec<usize>]) -> Result<(), Fault> {
    let line = |test: &Vec<usize>| test.iter().filter_map(|&way| family.transitions[way].input).join("\t");
    let folder = Folder::new().with("m.spl", family.to_string()).with("t.traces", tests.iter().map(line).join("\n"));
    let found = folder.run("cover m.spl --tests t.traces --json").ends_with(0).json();
    let runs = |product: Product, test: usize| {
        family.starts(product) && tests[test].iter().all(|&way| family.enables(product, &family.transitions[way]))
    };
    let products = family.products();
    let kinds = products.iter().map(|&it| (0..tests.len()).filter(|&test| runs(it, test)).collect_vec()).unique();
    let kinds = kinds.collect_vec();
    let valid: BTreeSet<usize> = kinds.iter().flatten().copied().collect();
    let covered = |chosen: &[usize]| chosen.iter().flat_map(|&test| &tests[test]).unique().count();
    for (index, test) in found["tests"].as_array().unwrap().iter().enumerate() {
        let count = products.iter().filter(|&&product| runs(product, index)).count();
        ensure!(test["valid"] == (count > 0), "validity", "{test}");
        ensure!(
            count == 0 || test["valid_products"].as_str() == Some(&count.to_string()),
            "products of a test",
            "{test}"
        );
    }
    let all = covered(&valid.iter().copied().collect_vec());
    let fewest_tests = valid.iter().copied().powerset().find(|chosen| covered(chosen) == all).unwrap().len();
    let kept =
        found["minimal"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()[5..].parse::<usize>().unwrap() - 1);
    let kept = kept.collect_vec();
    ensure!(covered(&kept) == all && kept.len() == fewest_tests, "minimal", "{kept:?}, and {fewest_tests} would do");
    ensure!(found["lower_bound"]["tests"] == fewest_tests, "bound on tests");
    let run_all = |chosen: &Vec<&Vec<usize>>| chosen.iter().copied().flatten().unique().count() == valid.len();
    let fewest_products = kinds.iter().powerset().find(run_all).unwrap().len();
    ensure!(found["products"].as_array().unwrap().len() == fewest_products, "fewest products", "{found}");
    ensure!(found["lower_bound"]["products"] == fewest_products, "bound on products");
    let (best, most) = (&found["best_product"], kinds.iter().map(|kind| covered(kind)).max().unwrap());
    ensure!(most == 0 || (best["covered"] == most && best["optimal"] == true), "best product", "{best}, not {most}");
    Ok(())
}

#[test]
fn the_choices_of_cover_are_the_best_there_are() {
    for (shape, seeds) in [(SMALL, 40), (MIDDLING, 20)] {
        for_seeds(seeds, |rng| {
            let family = Family::random(rng, &shape).deterministic();
            let tests = (0..9).map(|_| walk(&family, rng)).filter(|path| !path.is_empty()).collect_vec();
            (format!("{family}{tests:?}"), if tests.is_empty() { Ok(()) } else { check(&family, &tests) })
        });
    }
}
