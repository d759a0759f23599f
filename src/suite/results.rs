//! What a run found, as data. Its JSON form is `splc-results/1`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Product, Step, counted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    /// The system did what the model does not allow.
    Fail,
    /// The system did nothing wrong, but the test could not be finished.
    Inconclusive,
    /// The adapter broke, or an `assert ... else error` did not hold.
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "format", rename = "splc-results/1")]
pub struct Results {
    pub summary: Summary,
    pub products: Vec<Product>,
    pub results: Vec<TestResult>,
    /// For each model that was tested, a hash of the files that it is written in.
    #[serde(default)]
    pub models: BTreeMap<SmolStr, SmolStr>,
}

/// How many tests ended each way. A test counts once for each product.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub pass: usize,
    pub fail: usize,
    pub inconclusive: usize,
    pub error: usize,
    /// Those left when the run was interrupted, or the adapter could not be started.
    pub not_run: usize,
    pub steps: usize,
    pub seconds: f64,
}

/// One test on one product.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestResult {
    pub suite: SmolStr,
    pub model: SmolStr,
    pub product: SmolStr,
    pub test: SmolStr,
    #[serde(default)]
    pub tags: Vec<SmolStr>,
    pub verdict: Verdict,
    /// How many steps were begun.
    pub steps: usize,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Box<Problem>>,
    /// The failure of a shorter test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shorter: Option<Box<Problem>>,
}

/// Why a test did not pass.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub message: String,
    /// The steps so far. The last is the one that went wrong.
    pub steps: Vec<Arc<Step>>,
    #[serde(flatten)]
    pub difference: Option<Difference>,
    #[serde(flatten)]
    pub location: Option<Location>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    pub expected: String,
    pub actual: String,
}

/// Where the last step is written.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// That line, from the start of what is written there.
    pub source: String,
}

impl Results {
    /// The part of a run that is about one product, if it has one. Which tests were not run is not known, so all count.
    pub fn on_product(mut self, name: &str) -> Option<Self> {
        self.products.retain(|product| product.name == name);
        self.results.retain(|result| result.product == name);
        let seconds = self.results.iter().map(|result| result.seconds).sum();
        let summary =
            Summary { not_run: self.summary.not_run, ..Summary::of(&self.results, self.results.len(), seconds) };
        (!self.products.is_empty()).then_some(Self { summary, ..self })
    }
}

impl Summary {
    pub fn of(results: &[TestResult], planned: usize, seconds: f64) -> Self {
        let count = |verdict| results.iter().filter(|result| result.verdict == verdict).count();
        Self {
            pass: count(Verdict::Pass),
            fail: count(Verdict::Fail),
            inconclusive: count(Verdict::Inconclusive),
            error: count(Verdict::Error),
            not_run: planned - results.len(),
            steps: results.iter().map(|result| result.steps).sum(),
            seconds,
        }
    }

    /// Whether there were tests, and all of them passed.
    pub fn is_success(&self) -> bool {
        self.pass > 0 && self.fail + self.inconclusive + self.error + self.not_run == 0
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.pass, "passed"),
            (self.fail, "failed"),
            (self.inconclusive, "inconclusive"),
            (self.error, "in error"),
            (self.not_run, "not run"),
        ];
        let parts = counts.iter().filter(|&&(count, _)| count > 0).map(|(count, what)| format!("{count} {what}"));
        match counts.iter().map(|(count, _)| count).sum::<usize>() {
            0 => write!(f, "no test ran"),
            tests => write!(f, "{}, {}: {}", counted(tests, "test"), counted(self.steps, "step"), parts.format(", ")),
        }
    }
}
