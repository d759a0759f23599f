//! A plan's paths as the tests that a tester reads.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::assemble::Entry;
use super::usage::Usage;
use crate::explore::Graph;
use crate::ir::Model;
use crate::logic::{Condition, Conditions, FeatureModel, Simplifier, show};
use crate::suite::{Product, Scenarios, Steps, Test, name_tests};

/// In the suite's order, by their indices in the plan.
pub type Products = IndexMap<usize, Product, FxBuildHasher>;

/// A test that has its steps, but does not yet name its condition and its products.
pub struct Spelled<'a> {
    entry: Entry<'a>,
    condition: Condition,
    test: Test,
}

pub fn spelled<'a>(
    entries: Vec<Entry<'a>>,
    (model, graph): (&Model, &Graph),
    usage: Option<&Usage>,
    conditions: &mut Conditions,
) -> Vec<Spelled<'a>> {
    let (mut steps, mut scenarios) = (Steps::new(model, graph), Scenarios::new(model).zip(graph.runs.as_ref()));
    let spell = |entry: Entry<'a>| {
        let test = Test {
            name: entry.kept.map(|kept| kept.name.clone()).unwrap_or_default(),
            doc: entry.kept.and_then(|kept| kept.doc.clone()),
            probability: usage.and_then(|usage| usage.of_trace(&entry.path)),
            tags: steps.tags(&entry.path),
            races: steps.races(&entry.path),
            frame: scenarios.iter().flat_map(|(spelling, runs)| spelling.frame(runs.along(&entry.path))).collect(),
            steps: match &mut scenarios {
                Some((spelling, runs)) => spelling.steps(runs.along(&entry.path), &entry.case),
                None => entry.path.iter().map(|&edge| steps.step(edge)).collect(),
            },
            ..Test::default()
        };
        let condition = entry.condition.unwrap_or_else(|| graph.products_running(&entry.path, conditions));
        Spelled { condition, entry, test }
    };
    entries.into_iter().map(spell).collect()
}

/// Makes one test of those that differ only in data which they do not show, and says whether there were any.
pub fn join_alike(all: &mut Vec<Spelled>, model: &Model, conditions: &mut Conditions) -> bool {
    if model.is_plain() {
        return false;
    }
    let (count, mut places) = (all.len(), FxHashMap::default());
    for next in std::mem::take(all) {
        let place = *places.entry(next.test.steps.clone()).or_insert(all.len());
        // Two kept tests stay two.
        let is_one = |first: &&mut Spelled| {
            let kept = [&first.entry, &next.entry].into_iter().filter_map(|entry| entry.kept);
            first.test.frame == next.test.frame && kept.map(|kept| kept.test).all_equal()
        };
        let Some(first) = all.get_mut(place).filter(is_one) else {
            all.push(next);
            continue;
        };
        first.condition = conditions.union(vec![first.condition, next.condition]);
        first.entry.products.extend(next.entry.products);
        first.entry.covers.extend(next.entry.covers);
        if next.entry.kept.is_some() {
            (first.entry.kept, first.test) = (next.entry.kept, next.test);
        }
    }
    all.len() < count
}

/// The finished tests, and the entry of each.
pub fn headed<'a>(
    all: Vec<Spelled<'a>>,
    products: &Products,
    features: &FeatureModel,
    conditions: &mut Conditions,
) -> (Vec<Entry<'a>>, Vec<Test>) {
    let (mut simplifier, mut names) = (Simplifier::new(features, conditions), FxHashSet::default());
    let head = |Spelled { entry, condition, mut test }: Spelled<'a>| {
        let simple = simplifier.simplify(conditions, condition);
        test.condition = show(conditions, simple, features).into();
        let ranks = entry.products.iter().filter_map(|product| products.get_index_of(product));
        test.products = ranks.sorted_unstable().dedup().map(|rank| products[rank].name.clone()).collect();
        // A kept test that products end in different ways has its name only once.
        test.name = Some(test.name).filter(|name| names.insert(name.clone())).unwrap_or_default();
        (entry, test)
    };
    let (entries, mut tests): (Vec<_>, Vec<_>) = all.into_iter().map(head).unzip();
    name_tests(&mut tests);
    (entries, tests)
}
