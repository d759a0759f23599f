//! Names for generated tests and products: a few of their words and a hash of their content, so that a name survives an
//! unrelated edit of the spec.

use std::hash::Hasher;

use fnv::FnvHasher;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

use super::{Product, Test};
use crate::ir::Model;
use crate::logic::{Assignment, FeatureModel, Propagator, Var};
use crate::source::Sources;

/// Names the tests that have no name yet.
pub fn name_tests(tests: &mut [Test]) {
    let taken = tests.iter().map(|test| test.name.clone()).collect();
    let unnamed = tests.iter_mut().filter(|test| test.name.is_empty()).collect_vec();
    let parts = unnamed.iter().map(|test| name_parts(test));
    let names = distinct(&parts.collect_vec(), taken);
    unnamed.into_iter().zip(names).for_each(|(test, name)| test.name = name);
}

/// A name for one of so many tests that their names cannot be compared: the whole hash makes it distinct.
pub(super) fn long_name(test: &Test) -> SmolStr {
    let (stem, hash) = name_parts(test);
    format_smolstr!("{stem}_{:016x}", hash ^ digest([test.condition.as_str()].into_iter()))
}

fn name_parts(test: &Test) -> (String, u64) {
    let content = test.steps.iter().flat_map(|step| {
        let action = [step.action.as_deref().unwrap_or_default(), if step.refused { "!" } else { "" }, &step.to];
        action.into_iter().chain(step.expect.iter().map(|output| output.name.as_str()))
    });
    let values =
        test.steps.iter().flat_map(|step| step.args.iter().chain(step.expect.iter().flat_map(|output| &output.args)));
    let events = test.steps.iter().filter_map(|step| step.events()).map(|events| super::Gated(&events).to_string());
    let values = values.chain(test.steps.iter().flat_map(|step| step.inputs.values())).map(ToString::to_string);
    let values = values.chain(events).chain(test.frame.iter().map(|choice| choice.guard.to_string())).collect_vec();
    let hash = digest(content.chain(values.iter().map(String::as_str)));
    // An activity's scenarios all start alike, and differ in how they end.
    let skipped = if test.frame.is_empty() { 0 } else { test.steps.len().saturating_sub(2) };
    (stem(test.steps[skipped..].iter().filter_map(|step| step.action.as_deref()), "start"), hash)
}

/// Describes products of one feature model.
pub struct ProductNames<'a> {
    features: &'a FeatureModel,
    /// The features whose presence says something about a product.
    telling: Vec<Var>,
    /// Every feature, in the order of their names.
    by_name: Vec<(&'a str, Var)>,
}

impl<'a> ProductNames<'a> {
    pub fn new(features: &'a FeatureModel) -> Self {
        let forced = Propagator::new(features.cnf());
        let telling = features
            .visible()
            .filter(|&(var, feature)| feature.is_leaf && !forced.is_true(var.on()))
            .map(|(var, _)| var);
        let by_name = features.visible().map(|(var, feature)| (feature.name.as_str(), var)).sorted_unstable().collect();
        Self { features, telling: telling.collect(), by_name }
    }

    /// Products as a suite lists them. Those that come without a name get one.
    pub fn describe(&self, products: &[(Option<SmolStr>, &Assignment)]) -> Vec<Product> {
        let named = self.names(products).into_iter().zip(products);
        named.map(|(name, (_, product))| Product::of(name, product, self.features)).collect()
    }

    pub fn names(&self, products: &[(Option<SmolStr>, &Assignment)]) -> Vec<SmolStr> {
        let parts = products.iter().filter(|(name, _)| name.is_none()).map(|(_, product)| {
            let telling = self
                .telling
                .iter()
                .filter(|&&var| product.is_on(var))
                .map(|&var| self.features.features[var].name.as_str());
            (
                stem(telling, "Base"),
                digest(self.by_name.iter().filter(|&&(_, var)| product.is_on(var)).map(|&(name, _)| name)),
            )
        });
        let taken = products.iter().filter_map(|(name, _)| name.clone()).collect();
        let mut names = distinct(&parts.collect_vec(), taken).into_iter();
        products.iter().map(|(name, _)| name.clone().or_else(|| names.next()).unwrap_or_default()).collect()
    }
}

impl Product {
    pub(crate) fn of(name: SmolStr, product: &Assignment, features: &FeatureModel) -> Self {
        Self { name, features: features.names_in(product).cloned().collect(), ..Self::default() }
    }
}

/// What changes with the files that a model is written in, but not with their blanks and line ends.
pub(crate) fn edition(model: &Model, sources: &Sources) -> SmolStr {
    let files = model.rules.values().map(|rule| rule.span.file).chain([model.span.file]).dedup().unique();
    format_smolstr!("{:016x}", digest(files.flat_map(|file| sources[file].text.split_whitespace())))
}

/// The first two words, as an identifier.
fn stem<'a>(words: impl Iterator<Item = &'a str>, otherwise: &str) -> String {
    const LONGEST_WORD: usize = 24;
    let plain = |word: &str| {
        word.split(|c: char| !c.is_alphanumeric())
            .filter(|part| !part.is_empty())
            .join("_")
            .chars()
            .take(LONGEST_WORD)
            .collect::<String>()
    };
    let stem = words.map(plain).filter(|word| !word.is_empty()).take(2).join("_");
    match stem.chars().next() {
        None => otherwise.to_owned(),
        Some(first) if first.is_alphabetic() => stem,
        Some(_) => format!("_{stem}"),
    }
}

fn digest<'a>(content: impl Iterator<Item = &'a str>) -> u64 {
    let mut hasher = FnvHasher::default();
    for text in content {
        hasher.write(text.as_bytes());
        hasher.write(&[0xff]);
    }
    // FNV's low bits depend on too little of the input.
    let hash = hasher.finish();
    hash ^ (hash >> 32) ^ (hash >> 48)
}

/// `stem_hash`, with four digits of the hash unless two would then be the same.
fn distinct(parts: &[(String, u64)], mut taken: FxHashSet<SmolStr>) -> Vec<SmolStr> {
    let short = |(stem, hash): &(String, u64)| format_smolstr!("{stem}_{:04x}", *hash as u16);
    let repeated: FxHashSet<SmolStr> =
        parts.iter().map(short).duplicates_with_hasher(rustc_hash::FxBuildHasher).collect();
    let name = |part: &(String, u64)| {
        let first = Some(short(part)).filter(|short| !repeated.contains(short));
        let long = || format_smolstr!("{}_{:08x}", part.0, part.1 as u32);
        let numbered = (1..).map(|number| if number == 1 { long() } else { format_smolstr!("{}_{number}", long()) });
        first.into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    parts.iter().map(name).collect()
}
