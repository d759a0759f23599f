//! The results of several runs as one, by requirement and product. Its JSON form is `splc-report/1`.
//!
//! The worst verdict stands, so the order of the runs does not matter, and a test that fails now and then is not hidden.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use smol_str::{SmolStr, format_smolstr};

use super::results::{Problem, Results, Summary, TestResult, Verdict};
use super::{Product, Requirement, Requirements};
use crate::logic::{Conditions, FeatureModel};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "format", rename = "splc-report/1")]
pub struct Report {
    pub models: Vec<SmolStr>,
    /// A test counts once for each product, however often it was run.
    pub summary: Summary,
    pub runs: Vec<Run>,
    pub products: Vec<Product>,
    pub requirements: Vec<RequirementRow>,
    pub tests: Vec<Judged>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Run {
    pub file: String,
    pub products: Vec<SmolStr>,
    pub summary: Summary,
}

/// One test on one product, with its worst run.
#[derive(Clone, Debug, Serialize)]
pub struct Judged {
    pub suite: SmolStr,
    pub product: SmolStr,
    pub test: SmolStr,
    pub tags: Vec<SmolStr>,
    pub verdict: Verdict,
    pub runs: usize,
    pub passed: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Box<Problem>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shorter: Option<Box<Problem>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RequirementRow {
    pub name: SmolStr,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<Box<str>>,
    /// The worst on any product that was tested for it.
    pub verdict: Standing,
    /// In the order of the report's products.
    pub products: Vec<Cell>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    pub product: SmolStr,
    pub verdict: Standing,
    pub tests: usize,
    pub passed: usize,
    /// The tests that failed, but for those known to have failed at a step that is not the requirement's own.
    pub failed_here: usize,
}

/// A verdict or the lack of one. Of several, the first in this order stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Fail,
    Error,
    Inconclusive,
    Pass,
    Untested,
    /// The product does not have the requirement.
    Absent,
}

impl From<Verdict> for Standing {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Fail => Self::Fail,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Error => Self::Error,
        }
    }
}

impl Report {
    /// Merges runs, each with the name of its file. It has no requirements yet.
    pub fn of(runs: Vec<(String, Results)>) -> Self {
        let (mut report, mut products) = (Self::default(), Products::default());
        let mut tests = IndexMap::<_, Vec<TestResult>>::new();
        for (file, Results { summary, products: listed, results, .. }) in runs {
            let mut names: IndexMap<_, _> = listed.into_iter().map(|it| (it.name.clone(), products.add(it))).collect();
            for result in results {
                let unlisted = |name: &SmolStr| products.add(Product { name: name.clone(), ..Product::default() });
                let product = names.entry(result.product.clone()).or_insert_with_key(unlisted).clone();
                tests.entry((result.suite.clone(), product, result.test.clone())).or_default().push(result);
            }
            report.runs.push(Run { file, products: names.into_values().collect(), summary });
        }
        report.models = tests.values().flatten().map(|result| result.model.clone()).unique().collect();
        let mut worst = Vec::new();
        for ((suite, product, test), results) in tests {
            let (runs, passed) = (results.len(), results.iter().filter(|it| it.verdict == Verdict::Pass).count());
            let Some(result) = results.into_iter().min_by_key(|it| Standing::from(it.verdict)) else { continue };
            let TestResult { tags, verdict, problem, shorter, .. } = result.clone();
            report.tests.push(Judged { suite, product, test, tags, verdict, runs, passed, problem, shorter });
            worst.push(result);
        }
        let summaries = || report.runs.iter().map(|run| run.summary);
        let not_run = summaries().fold(0, |sum: usize, run| sum.saturating_add(run.not_run));
        report.summary =
            Summary { not_run, ..Summary::of(&worst, worst.len(), summaries().map(|run| run.seconds).sum()) };
        Self { products: products.all.into_values().collect(), ..report }
    }

    /// Adds a row for each requirement, and for each tag of a test that the models no longer have.
    pub fn judge(&mut self, requirements: &Requirements, features: &FeatureModel, conditions: &Conditions) {
        let mut known: IndexMap<_, _> =
            requirements.iter().map(|(name, requirement)| (name, Some(requirement))).collect();
        let mut touching = FxHashMap::<_, Vec<&Judged>>::default();
        for (test, tag) in self.tests.iter().flat_map(|test| test.tags.iter().map(move |tag| (test, tag))) {
            known.entry(tag).or_default();
            touching.entry((tag, &test.product)).or_default().push(test);
        }
        let had = |product: &Product| requirements.in_product(&product.assignment(features), conditions);
        let products = self.products.iter().map(|product| (&product.name, had(product))).collect_vec();
        let rows = known.into_iter().map(|(name, requirement)| {
            let cells = products.iter().map(|(product, had)| {
                let tests = touching.get(&(name, *product)).map_or(&[][..], Vec::as_slice);
                let applies = requirement.is_none() || had.contains(name);
                Cell::new(product, tests, requirement, if applies { Standing::Untested } else { Standing::Absent })
            });
            let products = cells.collect_vec();
            let verdict = products.iter().map(|cell| cell.verdict).fold(Standing::Untested, Ord::min);
            let doc = requirement.map_or(Some("no longer in the models"), |requirement| requirement.doc);
            RequirementRow { name: name.clone(), doc: doc.map(Into::into), verdict, products }
        });
        self.requirements = rows.collect();
    }
}

impl RequirementRow {
    /// Whether its tests fail, but none at a step of its own.
    pub fn fails_elsewhere(&self) -> bool {
        self.verdict == Standing::Fail && self.products.iter().all(|cell| cell.failed_here == 0)
    }
}

impl Cell {
    fn new(product: &SmolStr, tests: &[&Judged], requirement: Option<&Requirement>, otherwise: Standing) -> Self {
        let with = |verdict| tests.iter().filter(move |test| test.verdict == verdict);
        let failed_here = with(Verdict::Fail).filter(|test| {
            let step = test.problem.as_ref().and_then(|problem| problem.steps.last()).filter(|step| step.via.is_some());
            step.zip(requirement).is_none_or(|(step, requirement)| requirement.is_about(step))
        });
        Self {
            product: product.clone(),
            verdict: tests.iter().map(|test| test.verdict.into()).min().unwrap_or(otherwise),
            tests: tests.len(),
            passed: with(Verdict::Pass).count(),
            failed_here: failed_here.count(),
        }
    }
}

/// Products by name and features. Where runs mean different things by one name, the later ones are numbered.
#[derive(Default)]
struct Products {
    all: IndexMap<(SmolStr, Vec<SmolStr>), Product>,
    namesakes: FxHashMap<SmolStr, usize>,
}

impl Products {
    /// Gives its name in the report.
    fn add(&mut self, product: Product) -> SmolStr {
        let key = (product.name.clone(), product.features.iter().sorted().cloned().collect());
        let entry = self.all.entry(key).or_insert_with(|| {
            let number = *self.namesakes.entry(product.name.clone()).and_modify(|count| *count += 1).or_insert(1);
            if number == 1 {
                product
            } else {
                Product { name: format_smolstr!("{} ({number})", product.name), ..product }
            }
        });
        entry.name.clone()
    }
}
