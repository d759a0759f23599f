//! The counts of `mutate`, and its killing tests, against each mutant run on each product.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};
use serde_json::Value;

use super::family::{Family, Transition};
use super::formula::{Formula, Product, number};
use super::random::SMALL;
use super::{Fault, ensure, for_seeds};
use crate::command::Folder;

/// The transition with this index is replaced. Its products are those of `guarded_as`.
struct Mutant {
    index: usize,
    faulty: Option<Transition>,
    guarded_as: Transition,
}

/// Each with its operator and its description. Wrong guards are too many to guess.
fn mutants(family: &Family) -> Vec<(&'static str, String, Mutant)> {
    let mut all = Vec::new();
    for (index, way) in family.transitions.iter().enumerate() {
        let mut add = |operator, change: String, faulty| {
            all.push((operator, format!("{} {change}", way.name()), Mutant { index, faulty, guarded_as: way.clone() }));
        };
        add("missing", "is missing".into(), None);
        for to in (0..family.states.len()).filter(|&to| to != way.to) {
            add("redirected", format!("leads to S{to}"), Some(Transition { to, ..way.clone() }));
        }
        for input in family.transitions.iter().map(|it| it.input).unique().filter(|&it| it != way.input) {
            add("relabelled", format!("is taken on {}", input.unwrap()), Some(Transition { input, ..way.clone() }));
        }
        for output in family.transitions.iter().map(|it| it.output).chain([None]).unique() {
            let change = match (output, way.output) {
                _ if output == way.output => continue,
                (Some(new), Some(old)) => format!("gives {new} for {old}"),
                (Some(new), None) => format!("gives {new}"),
                (None, old) => format!("does not give {}", old.unwrap()),
            };
            add("wrong_output", change, Some(Transition { output, ..way.clone() }));
        }
    }
    all
}

/// The states of the model and of the mutant after an input, or `None` if a tester sees a difference.
fn step(family: &Family, mutant: &Mutant, product: Product, at: [usize; 2], input: char) -> Option<[usize; 2]> {
    let takes = |way: &Transition, state| way.from == state && way.input == Some(input);
    let right = family.transitions.iter().find(|way| takes(way, at[0]) && family.enables(product, way));
    let faulty = mutant.faulty.as_ref().filter(|way| takes(way, at[1]) && family.enables(product, &mutant.guarded_as));
    let others = family.transitions.iter().enumerate().filter(|&(index, _)| index != mutant.index).map(|it| it.1);
    let wrong = faulty.or(others.into_iter().find(|way| takes(way, at[1]) && family.enables(product, way)));
    let is_unspecified = !family.transitions.iter().any(|way| takes(way, at[0]));
    match (right, wrong) {
        (None, None) => Some(at),
        (Some(right), Some(wrong)) => (right.output == wrong.output).then_some([right.to, wrong.to]),
        (None, Some(wrong)) => (is_unspecified && wrong.output.is_none()).then_some([at[0], wrong.to]),
        (Some(_), None) => None,
    }
}

fn is_equivalent(family: &Family, mutant: &Mutant) -> bool {
    family.products().into_iter().filter(|&product| family.starts(product)).all(|product| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![[0, 0]]);
        while let Some(at) = open.pop() {
            for input in family.transitions.iter().filter_map(|way| way.input).unique() {
                let Some(next) = step(family, mutant, product, at, input) else { return false };
                open.extend(seen.insert(next).then_some(next));
            }
        }
        true
    })
}

/// `owner` lists the products that the test names.
fn kills(family: &Family, mutant: &Mutant, test: &Value, owner: &Value) -> bool {
    let list = |value: &Value| value.as_array().unwrap().clone();
    let products = list(&owner["products"]).into_iter().filter(|it| list(&test["products"]).contains(&it["name"]));
    let mut products =
        products.map(|it| list(&it["features"]).iter().map(|it| 1 << number(it.as_str().unwrap())).sum());
    let inputs = list(&test["steps"]).iter().map(|it| it["action"].as_str().unwrap().parse().unwrap()).collect_vec();
    products.any(|product| {
        family.is_valid(product)
            && inputs.iter().try_fold([0, 0], |at, &input| step(family, mutant, product, at, input)).is_none()
    })
}

fn check(family: &Family, criteria: &str) -> Result<(), Fault> {
    let folder = Folder::new().with("m.spl", family.to_string());
    let suite = folder.run(&format!("build m.spl --cover {criteria} --emit json")).ends_with(0).json();
    let score = folder.run(&format!("mutate m.spl --cover {criteria} --json")).ends_with(0).json();
    let (all, mut counts) = (mutants(family), BTreeMap::<&str, [usize; 3]>::new());
    for (operator, _, mutant) in &all {
        let is_killed = suite["tests"].as_array().unwrap().iter().any(|test| kills(family, mutant, test, &suite));
        let own = [true, is_killed, is_equivalent(family, mutant)];
        counts.entry(operator).or_default().iter_mut().zip(own).for_each(|(count, is)| *count += usize::from(is));
    }
    for ((operator, counts), found) in iproduct!(counts, score["operators"].as_array().unwrap()) {
        let same = ["mutants", "killed", "equivalent"].iter().zip(counts).all(|(key, count)| found[key] == count);
        ensure!(found["operator"] != operator || same, "counts", "{found}, not {counts:?}");
    }
    for survivor in score["survivors"].as_array().unwrap() {
        let [name, change] = ["transition", "change"].map(|key| survivor[key].as_str().unwrap());
        let index = family.transitions.iter().position(|way| way.name() == name).unwrap();
        let guard =
            change.strip_prefix("has `if ").map_or(Formula::True, |it| Formula::parse(it.trim_end_matches('`')));
        let guarded_as = Transition { guard, ..family.transitions[index].clone() };
        let wrong_guard = Mutant { index, faulty: Some(guarded_as.clone()), guarded_as };
        let mutant = all.iter().find(|it| it.1 == format!("{name} {change}")).map_or(&wrong_guard, |it| &it.2);
        ensure!(survivor["test"].is_object(), "undecided", "{survivor}");
        ensure!(kills(family, mutant, &survivor["test"], &score), "killing test", "{survivor}");
    }
    Ok(())
}

#[test]
fn mutants_are_killed_and_set_aside_as_by_running_each() {
    for criteria in ["states", "transitions,refusals", "transitions,unspecified"] {
        for_seeds(30, |rng| {
            let family = Family::random(rng, &SMALL).deterministic();
            (family.to_string(), check(&family, criteria))
        });
    }
}
