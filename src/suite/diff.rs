//! What changed between two saved suites. Its JSON form is `splc-diff/1`.
//!
//! Tests are paired by what a tester does and expects in them, so a new name for a state or a test changes nothing. What
//! is left is paired by name, then by inputs alone, and has changed. Products are paired by features, then by name.

use std::collections::VecDeque;
use std::fmt;
use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;
use smol_str::SmolStr;

use super::{Act, Coverage, Outcome, Product, Size, Step, Suite, Test};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "format", rename = "splc-diff/1")]
pub struct Diff {
    /// Absent for a suite that only the other file has.
    pub old: Option<Side>,
    pub new: Option<Side>,
    pub products: Changes,
    pub tests: Changes,
    /// The goals that only the new suite covers.
    pub gained: Vec<String>,
    /// Those that it has too, but that only the old one covers.
    pub lost: Vec<String>,
    /// Those that the old one covers, and that are goals no more.
    pub gone: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Side {
    pub suite: SmolStr,
    pub coverage: Coverage,
    pub size: Size,
}

/// Names as the new suite has them, but for those dropped.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Changes {
    pub added: Vec<SmolStr>,
    pub dropped: Vec<SmolStr>,
    pub changed: Vec<Change>,
    pub kept: Vec<SmolStr>,
    /// Those of the kept ones that have another name, or are run on other products.
    pub moved: Vec<Change>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    pub old: SmolStr,
    pub new: SmolStr,
    /// In words.
    pub how: Vec<String>,
}

impl Diff {
    /// Pairs suites by name. If each file has just one, those two are compared whatever their names.
    pub fn all(old: &[Suite], new: &[Suite], spell: fn(&Step) -> String) -> Vec<Self> {
        let mut pairing = Pairing::new(old, new);
        let kept = pairing.by(|suite| Some(&suite.suite).filter(|_| old.len() > 1 || new.len() > 1));
        let pairs = kept.into_iter().map(|(old, new)| (Some(old), Some(new)));
        let pairs = pairs.chain(pairing.old.into_iter().map(|old| (Some(old), None)));
        pairs
            .chain(pairing.new.into_iter().map(|new| (None, Some(new))))
            .map(|(old, new)| Self::of(old, new, spell))
            .collect()
    }

    fn of(old: Option<&Suite>, new: Option<&Suite>, spell: fn(&Step) -> String) -> Self {
        let side = |suite: &Suite| Side { suite: suite.suite.clone(), coverage: suite.coverage, size: suite.size };
        let none = Suite::default();
        let [before, after] = [old, new].map(|suite| suite.unwrap_or(&none));
        let products = compare_products(&before.products, &after.products);
        let [old_tests, new_tests] = [before, after].map(|suite| suite.tests.iter().collect_vec());
        let tests = Pairing::new(old_tests.iter().map(AsRef::as_ref), new_tests.iter().map(AsRef::as_ref));
        let tests = compare_tests(tests, &products, spell);
        let [was, is] = [before, after].map(|suite| goals(suite, |it| matches!(it, Outcome::Covered { .. })));
        let gone = only_in(&was, &goals(after, |_| true));
        let (gained, lost) = (only_in(&is, &was), only_in(&only_in(&was, &is), &gone));
        Self { old: old.map(side), new: new.map(side), products, tests, gained, lost, gone }
    }
}

impl Suite {
    /// Keeps what is run on a product of that name, or with those features. Goals are not recorded by product, so all stay.
    pub(crate) fn narrow_to(&mut self, wanted: &Product) {
        let is_alike =
            |it: &Product| !it.features.is_empty() && it.features.iter().sorted().eq(wanted.features.iter().sorted());
        self.products.retain(|product| product.name == wanted.name || is_alike(product));
        let narrowed = self.tests.iter().filter_map(|test| {
            let products = self.products.iter().map(|it| it.name.clone()).filter(|name| test.products.contains(name));
            Some(Test { products: products.collect(), ..test.into_owned() }).filter(|test| !test.products.is_empty())
        });
        let tests = narrowed.collect_vec();
        let steps = tests.iter().map(|test| test.steps.len() as u64).sum();
        self.size = Size { products: self.products.len(), tests: tests.len(), steps, cost: None };
        self.tests = tests.into();
    }
}

fn goals(suite: &Suite, is_wanted: fn(&Outcome) -> bool) -> Vec<String> {
    let goals = suite.goals.iter().filter(|goal| is_wanted(&goal.outcome));
    goals.map(|goal| format!("{}: {}", goal.criterion, goal.goal)).collect()
}

fn only_in<T: Clone + Eq + Hash>(these: &[T], others: &[T]) -> Vec<T> {
    let others: FxHashSet<_> = others.iter().collect();
    these.iter().filter(|this| !others.contains(this)).cloned().collect()
}

/// "with A, B" and "without C", or nothing if the lists have the same names.
fn membership(old: &[SmolStr], new: &[SmolStr], [more, less]: [&str; 2]) -> Vec<String> {
    let lists =
        [(more, only_in(new, old)), (less, only_in(old, new))].into_iter().filter(|(_, names)| !names.is_empty());
    lists.map(|(words, names)| format!("{words} {}", names.join(", "))).collect()
}

fn compare_products(old: &[Product], new: &[Product]) -> Changes {
    let features = |product: &Product| product.features.iter().sorted().cloned().collect_vec();
    let mut pairing = Pairing::new(old, new);
    let mut kept = pairing.by(|product| (&product.name, features(product)));
    // The products of a family of machines have no features to tell them by.
    kept.extend(pairing.by(|product| Some(features(product)).filter(|on| !on.is_empty()).ok_or(&product.name)));
    let changed = pairing.by(|product| &product.name);
    let how = |old: &Product, new: &Product| membership(&old.features, &new.features, ["now with", "now without"]);
    pairing.finish(&kept, &changed, |product| &product.name, how)
}

fn compare_tests(mut pairing: Pairing<Test>, products: &Changes, spell: fn(&Step) -> String) -> Changes {
    let script = |test: &Test| test.steps.iter().map(|step| seen_by_tester(step)).collect_vec();
    let mut kept = pairing.by(|test| (&test.name, script(test)));
    kept.extend(pairing.by(script));
    let mut changed = pairing.by(|test| &test.name);
    changed.extend(pairing.by(|test| test.steps.iter().map(|step| (&step.action, &step.args)).collect_vec()));
    let renamed: FxHashMap<_, _> = products.moved.iter().map(|product| (&product.old, &product.new)).collect();
    let how = |old: &Test, new: &Test| {
        let steps = old
            .steps
            .iter()
            .map(|step| Some(&**step))
            .chain([None])
            .zip(new.steps.iter().map(|step| Some(&**step)).chain([None]));
        let differing = steps.zip(1..).find(|((old, new), _)| old.map(seen_by_tester) != new.map(seen_by_tester));
        let words = |step: Option<&Step>| step.map_or("the end".to_owned(), spell);
        let steps = differing.map(|((old, new), number)| {
            [format!("step {number} was {}", words(old)), format!("and is now {}", words(new))]
        });
        let was_on = old.products.iter().map(|name| renamed.get(name).copied().unwrap_or(name).clone()).collect_vec();
        let condition = (old.condition != new.condition).then(|| other_condition(&old.condition, &new.condition));
        let on = membership(&was_on, &new.products, ["now on", "no longer on"]);
        steps.into_iter().flatten().chain(condition).chain(on).collect()
    };
    pairing.finish(&kept, &changed, |test| &test.name, how)
}

/// A new feature often only adds to a long condition. Nothing that binds less than `&&` may be in either part.
fn other_condition(old: &str, new: &str) -> String {
    let more = new.strip_prefix(old).and_then(|rest| rest.strip_prefix(" && "));
    match more.filter(|_| !new.contains(['|', '=', '>'])) {
        Some(more) => format!("now also needs {more}"),
        None => format!("now if {new}, was if {old}"),
    }
}

/// A timer's window is part of the act.
fn seen_by_tester(step: &Step) -> (Act, bool, Vec<SmolStr>) {
    (step.behaviour(), step.unspecified, step.given.clone())
}

/// What is not paired yet.
struct Pairing<'a, T> {
    old: Vec<&'a T>,
    new: Vec<&'a T>,
}

type Pairs<'a, T> = Vec<(&'a T, &'a T)>;

impl<'a, T> Pairing<'a, T> {
    fn new(old: impl IntoIterator<Item = &'a T>, new: impl IntoIterator<Item = &'a T>) -> Self {
        Self { old: old.into_iter().collect(), new: new.into_iter().collect() }
    }

    /// Takes out the pairs that have the same key, the first with the first.
    fn by<K: Eq + Hash>(&mut self, key: impl Fn(&'a T) -> K) -> Pairs<'a, T> {
        let mut waiting = FxHashMap::<K, VecDeque<usize>>::default();
        self.old.iter().enumerate().for_each(|(index, old)| waiting.entry(key(old)).or_default().push_back(index));
        let (mut left, mut pairs) = (self.old.drain(..).map(Some).collect_vec(), Vec::new());
        self.new.retain(|&new| {
            let old = waiting.get_mut(&key(new)).and_then(VecDeque::pop_front).and_then(|index| left[index].take());
            pairs.extend(old.map(|old| (old, new)));
            old.is_none()
        });
        self.old.extend(left.into_iter().flatten());
        pairs
    }

    fn finish(
        self,
        kept: &Pairs<'a, T>,
        changed: &Pairs<'a, T>,
        name: impl Fn(&T) -> &SmolStr,
        how: impl Fn(&T, &T) -> Vec<String>,
    ) -> Changes {
        let change =
            |&(old, new): &(&T, &T)| Change { old: name(old).clone(), new: name(new).clone(), how: how(old, new) };
        Changes {
            added: self.new.into_iter().map(|new| name(new).clone()).collect(),
            dropped: self.old.into_iter().map(|old| name(old).clone()).collect(),
            changed: changed.iter().map(change).collect(),
            kept: kept.iter().map(|(_, new)| name(new).clone()).collect(),
            moved: kept.iter().map(change).filter(|moved| moved.old != moved.new || !moved.how.is_empty()).collect(),
        }
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { added, dropped, changed, kept, .. } = self;
        write!(f, "{} added, {} dropped, {} changed, {} kept", added.len(), dropped.len(), changed.len(), kept.len())
    }
}
