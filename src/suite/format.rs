//! A suite as data. Its JSON form is `splc-suite/1`; `docs/suite.schema.json` is made from these types.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Act, Message, TestList};
use crate::check::Criterion;

pub const FORMAT: &str = "splc-suite/1";

/// Tests, the products to run them on, and what they cover.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Suite {
    /// Always `splc-suite/1`.
    pub format: SmolStr,
    /// The suite's name.
    pub suite: SmolStr,
    /// The suite's documentation comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<Box<str>>,
    /// The name of the model that it tests.
    pub model: SmolStr,
    /// What it was to cover.
    pub criteria: Vec<Criterion>,
    /// How many goals ended each way.
    pub coverage: Coverage,
    /// How large it is.
    pub size: Size,
    /// How small it could be.
    pub lower_bound: LowerBound,
    /// How much of the feature model its products stand for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configurations: Option<Configurations>,
    /// Only in a suite that goes by usage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<UsageSummary>,
    /// Messages that the system may send at any time. One without arguments matches any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<Message>,
    /// The products to build.
    pub products: Vec<Product>,
    /// In the order in which to run them.
    #[schemars(with = "Vec<Test>")]
    pub tests: TestList,
    /// Every goal, with what became of it.
    pub goals: Vec<GoalOutcome>,
    /// The tests named by `extend` that could not be kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<Dropped>,
}

/// How many goals ended each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// All that the criteria ask for.
    pub goals: usize,
    /// Some test reaches these.
    pub covered: usize,
    /// It is proved that no test of any valid product does.
    pub infeasible: usize,
    /// The settings rule these out.
    pub excluded: usize,
    /// The effort ran out on these.
    pub undecided: usize,
    /// False when the goals were too many to count. All the rest then count as one.
    pub exhaustive: bool,
}

/// What it takes to run a suite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Size {
    /// How many must be built.
    pub products: usize,
    /// Each counts once, however many products run it.
    pub tests: usize,
    /// Each test counts once, however many products run it.
    pub steps: u64,
    /// The products' features and the tests' steps together. Only there when costs decide something.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

/// What is proved of every suite for the same settings. Each bound holds by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LowerBound {
    /// No suite has fewer products.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub products: Option<usize>,
    /// None has fewer tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<usize>,
    /// None has fewer steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<u64>,
}

/// How much of the feature model the suite's products stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Configurations {
    /// The number of the suite's products.
    pub tested: usize,
    /// The number of valid products, in decimal. Absent if counting them was given up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid: Option<String>,
    /// Pairs of feature values that some tested product has.
    pub pairs_covered: u64,
    /// Pairs of feature values that some valid product has.
    pub pairs: u64,
}

/// The traces that were selected by their probability, and the pruned model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UsageSummary {
    /// What the usage model says of itself. For a log, how many lines there were of each kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<Box<str>>,
    /// The range, with both ends.
    pub probability: [f64; 2],
    /// How many traces are in it.
    pub traces: usize,
    /// How many of those no product can run.
    pub dropped: usize,
    /// The mean probability of the others.
    pub mean: f64,
    /// Its standard deviation.
    pub deviation: f64,
    /// The pruned model: the states on those traces.
    pub states: Vec<SmolStr>,
    /// The transitions on them.
    pub transitions: Vec<SmolStr>,
}

/// One configuration of the features.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Product {
    /// As declared, or else made from its features.
    pub name: SmolStr,
    /// Every feature that is on.
    pub features: Vec<SmolStr>,
    /// Only in a complete suite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<ProductSize>,
    /// In a suite that goes by usage, that of the selected traces which it can run, together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
}

/// A product's part of a complete suite, in inputs plus resets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProductSize {
    /// The tests whose inputs no earlier product has as a test, and `extend` did not give.
    pub new: u64,
    /// All the tests that it runs.
    pub whole: u64,
    /// Its suite if it had nothing to build on.
    pub afresh: u64,
}

/// Steps from the system's start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Test {
    /// As written, or else made from its steps and values.
    pub name: SmolStr,
    /// The documentation comment of a test that was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<Box<str>>,
    /// Which valid products can run it.
    pub condition: SmolStr,
    /// On which of the suite's products to run it.
    pub products: Vec<SmolStr>,
    /// If it is a trace that was selected by its probability.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    /// The requirements that it touches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<SmolStr>,
    /// The timers that it bets will not expire before one that it waits for. If one does, it is inconclusive.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub races: Vec<SmolStr>,
    /// For an activity, the guards that it takes, in order: its category-partition frame.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frame: Vec<Choice>,
    /// In order. Tests share those that are equal.
    pub steps: Vec<Arc<Step>>,
}

/// A guarded flow that a test takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    /// The node that the guarded flow leaves.
    pub at: SmolStr,
    /// As it is written.
    pub guard: SmolStr,
}

/// What the tester does, and what the system must do in return.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Step {
    /// The state before.
    pub from: SmolStr,
    /// Absent for an internal step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<SmolStr>,
    /// Numbers and truths are themselves; text, variants, and the digits of bits and octets are strings.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<serde_json::Value>,
    /// Present if the action is a timer's expiry: the tester sends nothing, and waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<Wait>,
    /// The outputs to expect, in order. Without any, the system must stay silent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<Output>,
    /// For a net or an entity, all that the tester does. `action` then only names the step.
    #[serde(rename = "do", skip_serializing_if = "Option::is_none")]
    pub act: Option<Act>,
    /// An activity's informal guards, which the tester must bring about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<SmolStr>,
    /// On a test's first step, the value of each of an activity's inputs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<SmolStr, serde_json::Value>,
    /// In an activity, the action's node. Inside a call its name starts with the call's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<SmolStr>,
    /// The names of the action's arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<SmolStr>,
    /// The action's swimlane.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<SmolStr>,
    /// The objects that the action takes.
    #[serde(rename = "in", skip_serializing_if = "Vec::is_empty")]
    pub takes: Vec<SmolStr>,
    /// The objects that it gives.
    #[serde(rename = "out", skip_serializing_if = "Vec::is_empty")]
    pub gives: Vec<SmolStr>,
    /// Whether the system must refuse the action. With `wait`: the timer was cancelled, and nothing may come of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
    /// With `refused`: the model says nothing of the action here, so silence is as good as a refusal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unspecified: bool,
    /// The timers that start with this step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub starts: Vec<SmolStr>,
    /// The state after.
    pub to: SmolStr,
    /// The transition in the source. Absent for a refusal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<SmolStr>,
    /// The transitions of other parts that the step takes as well, or an activity's flows around the action.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<SmolStr>,
    /// The transition's documentation comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<Box<str>>,
}

/// Something that the system sends.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Output {
    /// As the model spells it.
    pub name: SmolStr,
    /// As in a step's `args`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<serde_json::Value>,
}

/// A timer expires between `min_ms` and `max_ms` after the step that last started it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Wait {
    /// The timer's name.
    pub timer: SmolStr,
    /// The earliest, in milliseconds.
    pub min_ms: f64,
    /// The latest.
    pub max_ms: f64,
}

/// No duration is NaN.
impl Eq for Wait {}

impl std::hash::Hash for Wait {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.timer.hash(state);
    }
}

/// A goal, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GoalOutcome {
    /// The criterion that asks for it.
    pub criterion: Criterion,
    /// In words.
    pub goal: String,
    /// What became of it.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// How a goal ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    /// Some test reaches it.
    Covered {
        /// The first that does.
        test: SmolStr,
    },
    /// It is proved that no test of any valid product reaches it.
    Infeasible {
        /// In words.
        reason: SmolStr,
    },
    /// The suite's own settings rule it out.
    Excluded {
        /// In words.
        reason: SmolStr,
    },
    /// The effort ran out.
    Undecided {
        /// In words.
        reason: SmolStr,
    },
}

/// An earlier test that the model or the settings no longer allow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dropped {
    /// Its name.
    pub test: SmolStr,
    /// In words.
    pub reason: String,
}

impl Coverage {
    pub(crate) fn of(goals: &[GoalOutcome], exhaustive: bool) -> Self {
        let mut coverage = Self { goals: goals.len(), exhaustive, ..Self::default() };
        for goal in goals {
            *match goal.outcome {
                Outcome::Covered { .. } => &mut coverage.covered,
                Outcome::Infeasible { .. } => &mut coverage.infeasible,
                Outcome::Excluded { .. } => &mut coverage.excluded,
                Outcome::Undecided { .. } => &mut coverage.undecided,
            } += 1;
        }
        coverage
    }
}

impl Suite {
    /// The JSON Schema of a suite.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(Self).to_value()
    }
}

/// A message's arguments as JSON in parentheses, or nothing if it has none.
pub struct Args<'a>(pub &'a [serde_json::Value]);

impl std::fmt::Display for Args<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, "({})", itertools::Itertools::format(self.0.iter(), ", ")) }
    }
}
