//! Every claim of a suite, checked.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use splc::source::MemoryFiles;
use splc::suite::{self, Outcome};
use splc::{BuildRequest, Compiler, Suite};

use super::course::{Course, Goal, Goals, Rules, Step};
use super::family::Family;
use super::formula::{Formula, Product, has, number};
use super::optimum::{Optimum, Score, few_cover_all};
use super::random::{MIDDLING, SMALL, Shape};
use super::settings::{CRITERIA, Products, Settings};
use super::{Fault, ensure, for_seeds};

#[test]
fn each_criterion_alone() {
    for criterion in CRITERIA {
        for_seeds(40, |rng| case(rng, &SMALL, |_, _| Settings::covering(&[criterion])));
    }
}

#[test]
fn a_few_settings() {
    for_seeds(400, |rng| case(rng, &SMALL, |rng, family| Settings::random(rng, family, &CRITERIA, 10)));
}

#[test]
fn many_settings_at_once() {
    for_seeds(200, |rng| case(rng, &SMALL, |rng, family| Settings::random(rng, family, &CRITERIA, 30)));
}

#[test]
fn written_tests_are_kept() {
    let settings = |rng: &mut Rng, family: &mut Family| {
        let (tests, products) = ([(); 3].map(|()| family.random_test(rng)), family.products());
        let runs =
            |steps: &Vec<_>| !steps.is_empty() && products.iter().any(|&one| !family.after(one, steps).is_empty());
        family.written = tests.into_iter().filter(runs).collect();
        Settings { extends: true, ..Settings::random(rng, family, &CRITERIA, 10) }
    };
    for_seeds(150, |rng| case(rng, &SMALL, settings));
}

#[test]
fn families_beyond_the_exact_methods() {
    let without_paths = &CRITERIA[..CRITERIA.len() - 1];
    for_seeds(16, |rng| case(rng, &MIDDLING, |rng, family| Settings::random(rng, family, without_paths, 15)));
}

/// Where the optimum is out of reach, a suite for one objective still tests the bounds that were proved for another.
#[test]
fn no_objective_beats_the_bounds_of_another() {
    for_seeds(6, |rng| {
        let family = Family::random(rng, &MIDDLING).without_untestable_tags();
        let settings = Settings::random(rng, &family, &CRITERIA[..4], 10);
        let spec = |minimize| {
            let uncapped = Settings { minimize, max_products: None, max_tests: None, ..settings.clone() };
            format!("{family}{}", uncapped.declaration(&family))
        };
        let compare = || {
            let suites: Vec<Suite> =
                ["products", "steps", "tests"].iter().map(|first| build(&spec(first))).try_collect()?;
            for (Suite { lower_bound: bound, .. }, Suite { size, .. }) in iproduct!(&suites, &suites) {
                ensure!(is_within(*bound, *size), "a suite is below another's bound", "{bound:?}, {size:?}");
            }
            Ok(())
        };
        (spec("products"), compare())
    });
}

fn is_within(bound: suite::LowerBound, size: suite::Size) -> bool {
    bound.products <= Some(size.products) && bound.tests <= Some(size.tests) && bound.steps <= Some(size.steps)
}

fn case(
    rng: &mut Rng,
    shape: &Shape,
    settings: impl Fn(&mut Rng, &mut Family) -> Settings,
) -> (String, Result<(), Fault>) {
    let mut family = Family::random(rng, shape).without_untestable_tags();
    let settings = settings(rng, &mut family);
    let spec = format!("{family}{}", settings.declaration(&family));
    let verdict = Goals::new(&family, &settings).map_or(Ok(()), |goals| {
        let suite = build(&spec)?;
        let reading = Reading::new(Rules { family: &family, settings: &settings, goals: &goals }, &suite)?;
        reading.check()
    });
    (spec, verdict)
}

fn build(spec: &str) -> Result<Suite, Fault> {
    let files = MemoryFiles::default().with("family.spl", spec);
    let mut compiler = Compiler::new(&files);
    let project = compiler.load("family.spl".as_ref(), None);
    let built = project.and_then(|mut project| compiler.build(&mut project, &BuildRequest::default()));
    ensure!(built.is_some(), "the build fails", "{:?}", compiler.take_diagnostics());
    Ok(built.unwrap().remove(0).suite)
}

/// A suite in the oracle's terms.
struct Reading<'a> {
    rules: Rules<'a>,
    suite: &'a Suite,
    products: Vec<Product>,
    tests: Vec<Test>,
}

struct Test {
    name: String,
    steps: Vec<Step>,
    products: Vec<Product>,
    covers: BTreeSet<usize>,
}

fn is_kept(name: &str) -> bool {
    name.starts_with('W')
}

fn read_step(family: &Family, step: &suite::Step) -> Result<Step, Fault> {
    let input = step.action.as_ref().and_then(|action| action.chars().next());
    if step.refused {
        ensure!(step.from == step.to && step.expect.is_empty(), "a refusal has an effect", "{step:?}");
        return Ok(Step::Refuse(number(&step.from), input.unwrap()));
    }
    let outputs = step.expect.iter().flat_map(|output| output.name.chars()).collect_vec();
    let index = family.transitions.iter().position(|way| {
        (way.from, way.to, way.input, way.output.as_slice()) == (number(&step.from), number(&step.to), input, &outputs)
            && step.via.as_deref() == Some(&way.name())
    });
    ensure!(index.is_some(), "a step is no transition", "{step:?}");
    Ok(Step::Take(index.unwrap()))
}

impl<'a> Reading<'a> {
    fn new(rules: Rules<'a>, suite: &'a Suite) -> Result<Self, Fault> {
        let bits = |product: &suite::Product| product.features.iter().map(|name| 1 << number(name)).sum::<Product>();
        let by_name: BTreeMap<_, _> = suite.products.iter().map(|product| (&product.name, bits(product))).collect();
        ensure!(by_name.len() == suite.products.len(), "two products have one name");
        let (valid, mut tests) = (rules.family.products(), Vec::new());
        for test in suite.tests.iter() {
            let steps: Vec<Step> = test.steps.iter().map(|step| read_step(rules.family, step)).try_collect()?;
            let (name, covers) = (test.name.to_string(), rules.replay(&steps, is_kept(&test.name)));
            ensure!(covers.is_some(), "a test breaks the settings", "{name}");
            let products = test.products.iter().map(|name| by_name[name]).collect_vec();
            let runs = |product: Product| rules.family.runs(product, &steps);
            ensure!(!products.is_empty() && products.iter().all(|&one| runs(one)), "a test does not run", "{name}");
            let condition = Formula::parse(&test.condition);
            ensure!(valid.iter().all(|&one| condition.holds(one) == runs(one)), "a condition is wrong", "{name}");
            tests.push(Test { name, steps, products, covers: covers.unwrap() });
        }
        ensure!(tests.iter().map(|test| &test.name).all_unique(), "two tests have one name");
        Ok(Self { rules, suite, products: suite.products.iter().map(bits).collect(), tests })
    }

    fn check(&self) -> Result<(), Fault> {
        let Rules { family, settings, .. } = self.rules;
        let usable = if settings.products == Products::Pairwise && settings.max_products.is_none() {
            self.products.clone()
        } else {
            settings.allowed(family)
        };
        let course = self.rules.course();
        self.check_sizes()?;
        self.check_products()?;
        self.check_outcomes(course.as_ref(), &usable)?;
        self.check_kept(&usable)?;
        self.check_cuts()?;
        let Some(course) = course else { return Ok(()) };
        self.check_bound_on_products(&course, &usable)?;
        self.check_optimum(&course, &usable)
    }

    fn is_per_product(&self) -> bool {
        self.rules.settings.products != Products::Fewest
    }

    fn cost_of_tests(&self) -> u64 {
        let cost =
            |step: &Step| if let Step::Take(index) = *step { self.rules.family.transitions[index].cost } else { 1 };
        self.tests.iter().flat_map(|test| &test.steps).map(cost).sum()
    }

    fn cost_of_products(&self) -> u64 {
        self.products.iter().map(|&product| self.rules.family.cost(product)).sum()
    }

    fn check_sizes(&self) -> Result<(), Fault> {
        let (size, bound, settings) = (self.suite.size, self.suite.lower_bound, self.rules.settings);
        let steps = self.tests.iter().map(|test| test.steps.len() as u64).sum();
        let is_right = (size.products, size.tests, size.steps) == (self.products.len(), self.tests.len(), steps)
            && size.cost.is_none_or(|cost| cost == (self.cost_of_tests() + self.cost_of_products()) as f64);
        ensure!(is_right, "a size is miscounted", "{size:?}");
        let fits = settings.max_products.is_none_or(|most| size.products <= most)
            && settings.max_tests.is_none_or(|most| size.tests <= most);
        ensure!(fits, "the suite is over a cap", "{size:?}");
        ensure!(is_within(bound, size), "a bound is above the suite's own size", "{bound:?}, {size:?}");
        Ok(())
    }

    fn check_products(&self) -> Result<(), Fault> {
        let Rules { family, settings, .. } = self.rules;
        let (allowed, chosen) = (settings.allowed(family), &self.products);
        ensure!(chosen.iter().all(|product| allowed.contains(product)), "a product is not allowed");
        ensure!(chosen.iter().all_unique(), "a product comes twice");
        for (product, &features) in self.suite.products.iter().zip(chosen) {
            let declared = family.declared.iter().position(|&declared| declared == features);
            ensure!(declared.is_none_or(|index| product.name == format!("P{index}")), "a declared product is renamed");
        }
        let pairs = |products: &[Product]| -> BTreeSet<_> {
            let features = iproduct!(0..family.costs.len(), 0..family.costs.len());
            iproduct!(features, products).map(|((a, b), &one)| (a, b, has(one, a), has(one, b))).collect()
        };
        let is_as_asked = match settings.products {
            Products::Fewest => chosen.iter().all(|one| self.tests.iter().any(|test| test.products.contains(one))),
            _ if settings.max_products.is_some() => true,
            Products::All => chosen.len() == allowed.len(),
            Products::Pairwise => pairs(chosen) == pairs(&allowed),
            Products::Named(_) => *chosen == allowed,
        };
        ensure!(is_as_asked, "the products are not those asked for");
        Ok(())
    }

    fn reachable(&self, course: &Course, products: &[Product]) -> BTreeSet<usize> {
        let kinds = products.iter().map(|&product| course.abilities(self.rules.family, product)).unique();
        kinds.flat_map(|abilities| course.reachable(abilities)).collect()
    }

    fn covered_on(&self, product: Product) -> BTreeSet<usize> {
        let tests = self.tests.iter().filter(|test| test.products.contains(&product));
        tests.flat_map(|test| &test.covers).copied().collect()
    }

    fn check_outcomes(&self, course: Option<&Course>, usable: &[Product]) -> Result<(), Fault> {
        let Rules { family, settings, goals } = self.rules;
        let everything = Rules { settings: &settings.unrestricted(), ..self.rules }.course().unwrap();
        let feasible = self.reachable(&everything, &family.products());
        let allowed = course.map(|course| self.reachable(course, usable));
        let mut listed: BTreeMap<_, _> =
            self.suite.goals.iter().map(|goal| (format!("{}: {}", goal.criterion, goal.goal), &goal.outcome)).collect();
        ensure!(listed.len() == self.suite.goals.len(), "a goal is listed twice");
        for (index, goal) in goals.list.iter().enumerate() {
            let (name, first) = (goal.name(family), self.tests.iter().find(|test| test.covers.contains(&index)));
            let is_allowed = allowed.as_ref().is_some_and(|allowed| allowed.contains(&index));
            let outcome = listed.remove(&name);
            let is_right = match outcome {
                // An input that is plainly always taken is no goal.
                None => matches!(goal, Goal::Refusal(..)) && !feasible.contains(&index),
                Some(Outcome::Covered { test }) => first.is_some_and(|first| first.name == *test),
                Some(Outcome::Infeasible { .. }) => first.is_none() && !feasible.contains(&index),
                Some(Outcome::Excluded { .. }) => {
                    first.is_none() && feasible.contains(&index) && (settings.is_capped() || !is_allowed)
                }
                Some(Outcome::Undecided { .. }) => first.is_none() && course.is_none(),
            };
            ensure!(is_right, "an outcome is wrong", "{name} is {outcome:?}");
        }
        ensure!(listed.is_empty(), "something is listed that is no goal", "{listed:?}");
        if let Some(course) = course.filter(|_| self.is_per_product() && settings.max_tests.is_none()) {
            for &product in &self.products {
                let is_done = self.reachable(course, &[product]).is_subset(&self.covered_on(product));
                ensure!(is_done, "a product lacks a goal that it can cover", "{product:b}");
            }
        }
        Ok(())
    }

    fn check_kept(&self, usable: &[Product]) -> Result<(), Fault> {
        let Rules { family, settings, .. } = self.rules;
        let only_products_matter = !settings.is_capped()
            && settings.max_steps.or(settings.max_visits).is_none()
            && settings.through.is_empty()
            && settings.avoid.is_empty();
        // Of several paths that match a test in one product, splc tries only the likeliest.
        let has_one_path = iproduct!(usable, 0..family.states.len()).all(|(&product, state)| {
            let inputs = family.enabled(product, state).map(|way| way.input).collect_vec();
            inputs.iter().all_unique() && (inputs.len() == 1 || !inputs.contains(&None))
        });
        for (index, written) in family.written.iter().enumerate() {
            let name = format!("W{index}");
            let is_dropped = self.suite.dropped.iter().any(|dropped| dropped.test == name);
            let kept = self.tests.iter().find(|test| test.name == name);
            ensure!(is_dropped == kept.is_none(), "a written test is not either kept or dropped", "{name}");
            if let Some(test) = kept {
                let ways = test.steps.iter().filter_map(|step| match *step {
                    Step::Take(index) => Some(&family.transitions[index]).filter(|way| way.input.is_some()),
                    Step::Refuse(..) => None,
                });
                let matching = ways.zip(written).filter(|&(way, &(input, output))| {
                    way.input == Some(input) && (output.is_none() || output == way.output)
                });
                ensure!(matching.count() == written.len(), "a kept test has other steps", "{name}");
            }
            let can_end = |&product: &Product| {
                family
                    .closure(product, family.after(product, written), |_| true)
                    .iter()
                    .any(|&end| family.is_ending(end))
            };
            let is_wronged = is_dropped && only_products_matter && has_one_path && usable.iter().any(can_end);
            ensure!(!is_wronged, "a test that runs is dropped", "{:?}", self.suite.dropped);
        }
        Ok(())
    }

    /// No test is back at the start at a point where it could be cut with no goal lost.
    fn check_cuts(&self) -> Result<(), Fault> {
        let Rules { family, settings, .. } = self.rules;
        if settings.minimize == "tests" || settings.max_tests == Some(self.tests.len()) {
            return Ok(());
        }
        let is_at_start = |step: Step| match step {
            Step::Take(index) => family.transitions[index].from == 0,
            Step::Refuse(state, _) => state == 0,
        };
        for test in self.tests.iter().filter(|test| !is_kept(&test.name)) {
            for at in (1..test.steps.len()).filter(|&at| is_at_start(test.steps[at])) {
                let halves = [&test.steps[..at], &test.steps[at..]].map(|half| self.rules.replay(half, false));
                let [Some(head), Some(tail)] = halves else { continue };
                let is_covered_elsewhere = |goal: &usize, product: &Product| {
                    let mut others = self.tests.iter().filter(|other| other.name != test.name);
                    others.any(|other| {
                        other.covers.contains(goal) && (!self.is_per_product() || other.products.contains(product))
                    })
                };
                let mut lost =
                    iproduct!(test.covers.difference(&head).filter(|goal| !tail.contains(goal)), &test.products);
                let loses = lost.any(|(goal, product)| !is_covered_elsewhere(goal, product));
                ensure!(loses, "a test is not cut", "{} after step {at}", test.name);
            }
        }
        Ok(())
    }

    /// Unlike the optimum of a whole suite, this is within reach for thousands of products.
    fn check_bound_on_products(&self, course: &Course, usable: &[Product]) -> Result<(), Fault> {
        let settings = self.rules.settings;
        let applies = !(self.is_per_product() || settings.is_capped() || settings.extends);
        let Some(bound @ 1..=4) = self.suite.lower_bound.products.filter(|_| applies) else { return Ok(()) };
        let kinds = usable.iter().map(|&product| course.abilities(self.rules.family, product)).unique();
        let sets = kinds.map(|abilities| course.reachable(abilities)).collect_vec();
        ensure!(!few_cover_all(sets, bound - 1), "fewer products than the bound would do", "{bound}");
        Ok(())
    }

    fn score(&self, course: &Course, usable: &[Product]) -> Score {
        let (size, is_per_product) = (self.suite.size, self.is_per_product());
        let missing = if is_per_product {
            let kinds = usable.iter().unique_by(|&&product| course.abilities(self.rules.family, product));
            kinds.map(|&one| self.reachable(course, &[one]).difference(&self.covered_on(one)).count()).sum()
        } else {
            self.reachable(course, usable).len() - self.suite.coverage.covered
        };
        let first = match self.rules.settings.minimize {
            "products" if !is_per_product => size.products as u64,
            "tests" => size.tests as u64,
            "cost" => self.cost_of_tests() + if is_per_product { 0 } else { self.cost_of_products() },
            _ => 0,
        };
        Score { missing: missing as u64, first, steps: size.steps }
    }

    fn check_optimum(&self, course: &Course, usable: &[Product]) -> Result<(), Fault> {
        let (settings, bound) = (self.rules.settings, self.suite.lower_bound);
        let usable = if self.is_per_product() { &self.products } else { usable };
        let Some(optimum) = Optimum::new(self.rules, course, usable).filter(|_| !settings.extends) else {
            return Ok(());
        };
        let score = self.score(course, usable);
        let best = |objective| optimum.best(objective).filter(|best| best.missing == score.missing);
        let bounds = [
            (bound.products.filter(|_| !self.is_per_product()).map(|bound| bound as u64), "products"),
            (bound.tests.map(|bound| bound as u64), "tests"),
            (bound.steps, "steps"),
        ];
        for (bound, objective) in bounds {
            let Some((bound, best)) = bound.and_then(|bound| Some((bound, best(objective)?))) else { continue };
            let least = if objective == "steps" { best.steps } else { best.first };
            ensure!(bound <= least, "a bound is above the optimum", "{objective}: {bound} > {least}");
        }
        // The language does not say which goals to give up on which of several given products.
        let is_defined = |best: &Score| best.missing == 0 || !self.is_per_product();
        let Some(best) = optimum.best(settings.minimize).filter(is_defined) else { return Ok(()) };
        ensure!(best <= score, "the oracle missed a suite", "{score:?} < {best:?}");
        ensure!(best.missing == score.missing, "more goals fit under the caps", "{score:?} > {best:?}");
        // Of the suites that leave as many goals out, splc does not seek the cheapest.
        let is_excused = settings.minimize == "cost" && best.missing > 0;
        ensure!(best == score || is_excused, "a better suite exists", "{score:?} > {best:?}");
        Ok(())
    }
}
