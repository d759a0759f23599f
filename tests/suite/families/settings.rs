//! A suite's settings, at random.

use std::fmt;

use fastrand::Rng;
use itertools::Itertools;

use super::family::Family;
use super::formula::{Formula, Product};
use super::random::{between, chance, formula, pick};

pub const CRITERIA: [&str; 7] = ["states", "transitions", "actions", "tags", "pairs", "refusals", "paths"];

#[derive(Clone, Default, PartialEq)]
pub enum Products {
    #[default]
    Fewest,
    All,
    Pairwise,
    Named(Vec<usize>),
}

#[derive(Clone, Default)]
pub struct Settings {
    pub cover: Vec<&'static str>,
    pub products: Products,
    pub minimize: &'static str,
    pub within: Option<Formula>,
    pub max_products: Option<usize>,
    pub max_steps: Option<usize>,
    pub max_tests: Option<usize>,
    pub max_visits: Option<usize>,
    pub round_trips: bool,
    pub through: Vec<String>,
    pub avoid: Vec<String>,
    /// Whether the suite extends all the written tests.
    pub extends: bool,
}

impl Settings {
    pub fn covering(cover: &[&'static str]) -> Self {
        Self { cover: cover.to_vec(), minimize: "products", ..Self::default() }
    }

    /// Each setting is there with a chance of `percent`. They leave at least one product.
    pub fn random(rng: &mut Rng, family: &Family, criteria: &[&'static str], percent: u32) -> Self {
        let limit = |rng: &mut Rng, most: usize| chance(rng, percent).then(|| between(rng, 1..=most));
        let names = |rng: &mut Rng| {
            let count = if chance(rng, percent) { pick(rng, &[1, 1, 2]) } else { 0 };
            (0..count).map(|_| random_name(rng, family)).unique().collect()
        };
        let named = Products::Named((0..family.declared.len()).rev().collect());
        let others = [Products::All, Products::Pairwise, named];
        let settings = Self {
            cover: (0..pick(rng, &[1, 1, 2, 3])).map(|_| pick(rng, criteria)).unique().collect(),
            products: if chance(rng, 2 * percent) { pick(rng, &others) } else { Products::Fewest },
            minimize: if chance(rng, 3 * percent) { pick(rng, &["steps", "tests", "cost"]) } else { "products" },
            within: chance(rng, percent).then(|| formula(rng, family.costs.len(), 1)),
            max_products: limit(rng, 2),
            max_steps: limit(rng, family.states.len() + 2),
            max_tests: limit(rng, family.states.len()),
            max_visits: limit(rng, 2),
            round_trips: chance(rng, percent),
            through: names(rng),
            avoid: names(rng),
            extends: false,
        };
        if settings.allowed(family).is_empty() { Self { within: None, ..settings } } else { settings }
    }

    /// The products that the suite may use.
    pub fn allowed(&self, family: &Family) -> Vec<Product> {
        let mut products = match &self.products {
            Products::Named(named) => named.iter().map(|&index| family.declared[index]).collect(),
            _ => family.products(),
        };
        products.retain(|&product| self.within.iter().all(|within| within.holds(product)));
        products
    }

    /// The same idea of what a test is, with no test ruled out.
    pub fn unrestricted(&self) -> Self {
        Self { round_trips: self.round_trips, ..Self::covering(&self.cover) }
    }

    pub fn is_capped(&self) -> bool {
        self.max_products.is_some() || self.max_tests.is_some()
    }

    pub fn declaration(&self, family: &Family) -> String {
        fn list(values: impl IntoIterator<Item = impl fmt::Display>) -> String {
            values.into_iter().join(", ")
        }
        let products = match &self.products {
            Products::Fewest => String::new(),
            Products::All => "all".to_owned(),
            Products::Pairwise => "pairwise".to_owned(),
            Products::Named(named) => list(named.iter().map(|index| format!("P{index}"))),
        };
        let kept = (0..family.written.len()).filter(|_| self.extends).map(|index| format!("W{index}"));
        let values = [
            ("cover", list(&self.cover)),
            ("products", products),
            ("minimize", list([self.minimize])),
            ("where", list(&self.within)),
            ("max_products", list(self.max_products)),
            ("max_steps", list(self.max_steps)),
            ("max_tests", list(self.max_tests)),
            ("max_visits", list(self.max_visits)),
            ("round_trips", list(self.round_trips.then_some(true))),
            ("through", list(&self.through)),
            ("avoid", list(&self.avoid)),
            ("extend", list(kept)),
        ];
        let given = values.iter().filter(|(_, value)| !value.is_empty());
        format!("suite T for M {{ {} }}\n", given.map(|(name, value)| format!("{name} = {value};")).format(" "))
    }
}

fn random_name(rng: &mut Rng, family: &Family) -> String {
    let way = pick(rng, &family.transitions);
    let names = [format!("S{}", way.to), format!("t{}", way.label), way.name()].into_iter();
    let names = names.chain(way.input.map(String::from)).chain(way.tag.map(|tag| format!("R{tag}")));
    pick(rng, &names.collect_vec())
}
