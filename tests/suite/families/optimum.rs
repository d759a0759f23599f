//! The best suite there is, by listing all that a test can cover and trying every way to put tests together.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::course::{Abilities, Course, END, Rules, START, Step};
use super::formula::Product;
use super::settings::Products;

/// Brute force gives up past so many partial tests, or partial suites.
const MOST: usize = 4_000;
const MOST_KINDS: usize = 8;

/// A suite's measures. Lower is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    /// Goals that are left out: with given products, once for each kind of product that could cover them.
    pub missing: u64,
    /// What `minimize` names.
    pub first: u64,
    pub steps: u64,
}

impl std::ops::Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { missing: self.missing + other.missing, first: self.first + other.first, steps: self.steps + other.steps }
    }
}

/// Products that can take the same steps.
struct Kind {
    abilities: Abilities,
    goals: u64,
    cost: u64,
}

#[derive(Clone, Copy)]
struct Test {
    goals: u64,
    /// The kinds that can run it.
    kinds: u32,
    score: Score,
}

pub struct Optimum<'a> {
    rules: Rules<'a>,
    course: &'a Course,
    wanted: Vec<usize>,
    kinds: Vec<Kind>,
}

impl<'a> Optimum<'a> {
    /// `None` if there are too many goals or kinds of product.
    pub fn new(rules: Rules<'a>, course: &'a Course, products: &[Product]) -> Option<Self> {
        let alike = products.iter().into_group_map_by(|&&product| course.abilities(rules.family, product));
        let reach: Vec<(_, BTreeSet<usize>)> =
            alike.keys().sorted().map(|&abilities| (abilities, course.reachable(abilities))).collect();
        let wanted = reach.iter().flat_map(|(_, goals)| goals).copied().sorted().dedup().collect_vec();
        (wanted.len() <= 16 && reach.len() <= MOST_KINDS).then_some(())?;
        let kind = |(abilities, goals): &(Abilities, BTreeSet<usize>)| Kind {
            abilities: *abilities,
            goals: bits(&wanted, goals),
            cost: alike[abilities].iter().map(|&&product| rules.family.cost(product)).min().unwrap(),
        };
        let kinds = reach.iter().map(kind).collect();
        Some(Self { rules, course, wanted, kinds })
    }

    /// The best score when `objective` comes first. The cost of given products is not part of it.
    pub fn best(&self, objective: &str) -> Option<Score> {
        let (tests, settings) = (self.tests(objective)?, self.rules.settings);
        let everyone = 0..self.kinds.len();
        if settings.products != Products::Fewest {
            let spread = |goals: u64, kinds: u32| -> u128 {
                let runners = everyone.clone().filter(|kind| kinds >> kind & 1 == 1);
                runners.map(|kind| u128::from(goals & self.kinds[kind].goals) << (16 * kind)).sum()
            };
            let sets = tests.iter().map(|test| (spread(test.goals, test.kinds), test.score)).collect();
            return Cover::new(sets).best(spread(!0, !0), settings.max_tests);
        }
        let on = |kinds: Vec<usize>| {
            let runnable = tests.iter().filter(|test| kinds.iter().any(|kind| test.kinds >> kind & 1 == 1));
            let sets = runnable.map(|test| (u128::from(test.goals), test.score)).collect();
            let first = match objective {
                "products" => kinds.len() as u64,
                "cost" => kinds.iter().map(|&kind| self.kinds[kind].cost).sum(),
                _ => 0,
            };
            let score = Cover::new(sets).best((1 << self.wanted.len()) - 1, settings.max_tests)?;
            Some(score + Score { first, ..Score::default() })
        };
        let most = settings.max_products.unwrap_or(usize::MAX).min(self.kinds.len());
        let sizes = if matches!(objective, "products" | "cost") { 0..=most } else { most..=most };
        sizes.flat_map(|size| everyone.clone().combinations(size)).map(on).min()?
    }

    /// The best test for each set of goals and of kinds that can run it, by Dijkstra's algorithm.
    fn tests(&self, objective: &str) -> Option<Vec<Test>> {
        let able = |step: Option<usize>| -> u32 {
            let takes = |kind: &Kind| kind.abilities.is_some_and(|able| step.is_none_or(|step| able >> step & 1 == 1));
            self.kinds.iter().positions(takes).map(|kind| 1 << kind).sum()
        };
        let cost = |step: usize| match self.course.steps[step] {
            Step::Take(index) => self.rules.family.transitions[index].cost,
            Step::Refuse(..) => 1,
        };
        let first = Score { first: u64::from(objective == "tests"), ..Score::default() };
        let mut queue = BinaryHeap::from([Reverse((first, START, 0, able(None)))]);
        let (mut seen, mut tests) = (FxHashSet::default(), Vec::new());
        while let Some(Reverse((score, at, goals, kinds))) = queue.pop() {
            let is_too_long = self.course.max_steps.is_some_and(|most| score.steps > most as u64);
            if kinds == 0 || is_too_long || !seen.insert((at, goals, kinds, self.course.max_steps.map(|_| score.steps)))
            {
                continue;
            }
            (seen.len() < MOST).then_some(())?;
            tests.extend((at == END).then_some(Test { goals, kinds, score }));
            for leg in &self.course.legs[at] {
                let first = leg.step.filter(|_| objective == "cost").map_or(0, cost);
                let score = score + Score { missing: 0, first, steps: u64::from(leg.step.is_some()) };
                queue.push(Reverse((score, leg.to, goals | bits(&self.wanted, &leg.met), kinds & able(leg.step))));
            }
        }
        Some(tests)
    }
}

fn bits<'a>(wanted: &[usize], goals: impl IntoIterator<Item = &'a usize>) -> u64 {
    goals.into_iter().filter_map(|goal| wanted.binary_search(goal).ok()).fold(0, |bits, bit| bits | 1 << bit)
}

/// Whether `count` of the sets have all that any of them has.
pub fn few_cover_all(sets: Vec<BTreeSet<usize>>, count: usize) -> bool {
    fn covers(sets: &[FixedBitSet], left: &FixedBitSet, count: usize) -> bool {
        let Some(element) = left.minimum() else { return true };
        let mut options = sets.iter().filter(|set| count > 0 && set.contains(element));
        options.any(|set| covers(sets, &left.difference(set).collect(), count - 1))
    }
    let mut largest: Vec<FixedBitSet> = Vec::new();
    for set in
        sets.iter().sorted_by_key(|set| Reverse(set.len())).map(|set| set.iter().copied().collect::<FixedBitSet>())
    {
        if !largest.iter().any(|larger| set.is_subset(larger)) {
            largest.push(set);
        }
    }
    covers(&largest, &sets.into_iter().flatten().collect(), count)
}

/// Set cover, where an element may be left out and then counts as missing.
struct Cover {
    sets: Vec<(u128, Score)>,
    known: FxHashMap<(u128, Option<usize>), Score>,
}

impl Cover {
    /// The sets come with the best score first.
    fn new(all: Vec<(u128, Score)>) -> Self {
        let mut sets: Vec<(u128, Score)> = Vec::new();
        for (set, score) in all {
            if !sets.iter().any(|(better, _)| set & !better == 0) {
                sets.push((set, score));
            }
        }
        Self { sets, known: FxHashMap::default() }
    }

    fn best(&mut self, left: u128, room: Option<usize>) -> Option<Score> {
        if left == 0 {
            return Some(Score::default());
        }
        if let Some(&score) = self.known.get(&(left, room)) {
            return Some(score);
        }
        (self.known.len() < MOST).then_some(())?;
        let bit = left.trailing_zeros() as usize;
        let mut options =
            self.sets.iter().filter(|(set, _)| set >> bit & 1 == 1 && room != Some(0)).copied().collect_vec();
        if room.is_some() || options.is_empty() {
            options.push((1 << bit, Score { missing: 1, ..Score::default() }));
        }
        let with = |(set, score): (u128, Score)| {
            Some(score + self.best(left & !set, room.map(|room| room - usize::from(score.missing == 0)))?)
        };
        let best = options.into_iter().map(with).min()??;
        self.known.insert((left, room), best);
        Some(best)
    }
}
