//! What `splc cover` finds out about existing tests, as data.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use smol_str::SmolStr;

use super::{Coverage, LowerBound, Product, counted};
use crate::check::Criterion;
use crate::syntax::Quoted;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Measurement {
    pub model: SmolStr,
    pub criteria: Vec<Criterion>,
    /// The goals that it counts under no heading are those that the tests miss.
    pub coverage: Coverage,
    pub tests: Vec<MeasuredTest>,
    pub goals: Vec<MeasuredGoal>,
    /// Not worked out for `complete`.
    #[serde(flatten)]
    pub selection: Option<Selection>,
    /// Only for an activity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation: Option<super::Validation>,
}

/// What is enough of the valid tests, and of the products.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Selection {
    /// The fewest tests found that cover as much as all do.
    pub minimal: Vec<SmolStr>,
    /// The fewest products found among which each test has one that runs it.
    pub products: Vec<Product>,
    /// What is proved of those two numbers.
    pub lower_bound: LowerBound,
    /// Absent if no test is valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_product: Option<BestProduct>,
}

/// The product on which the tests that it can run cover most.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BestProduct {
    #[serde(flatten)]
    pub product: Product,
    /// Every valid product that satisfies this does as well.
    pub condition: SmolStr,
    /// How many those are, in decimal. Absent if counting them was given up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_products: Option<String>,
    pub tests: Vec<SmolStr>,
    pub covered: usize,
    /// That as a share of the goals that are not infeasible, from 0 to 1.
    pub p_coverage: f64,
    /// Whether it is proved that no product covers more, which makes `p_coverage` the upper bound.
    pub optimal: bool,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct MeasuredTest {
    pub name: SmolStr,
    /// Whether some product can run it.
    pub valid: bool,
    /// Which valid products can.
    pub condition: SmolStr,
    /// How many those are, in decimal. Absent if counting them was given up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_products: Option<String>,
    /// Which of the [selected](Selection::products) and the declared products can.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub products: Vec<SmolStr>,
    /// Why none can.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Box<str>>,
    /// Whether it can go, with all the others so marked, and no goal be lost. Not worked out for `complete`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub redundant: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MeasuredGoal {
    pub criterion: Criterion,
    pub goal: String,
    #[serde(flatten)]
    pub finding: Finding,
}

/// As an [`Outcome`](super::Outcome), but tests that someone else chose can also miss a goal.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Finding {
    /// With the first test that covers it or, for `complete`, the kind of proof.
    Covered {
        #[serde(skip_serializing_if = "Option::is_none")]
        test: Option<SmolStr>,
        #[serde(skip_serializing_if = "Option::is_none")]
        proof: Option<SmolStr>,
    },
    Missed {
        #[serde(skip_serializing_if = "Option::is_none")]
        survivor: Option<Survivor>,
    },
    Infeasible {
        reason: SmolStr,
    },
    Excluded {
        reason: SmolStr,
    },
    Undecided {
        reason: SmolStr,
    },
}

/// A wrong machine that passes every test.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Survivor {
    pub initial: SmolStr,
    pub transitions: Vec<SurvivorStep>,
    /// The inputs of a shortest test that it would fail.
    pub fails: Vec<SmolStr>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SurvivorStep {
    pub from: SmolStr,
    pub action: SmolStr,
    pub outputs: Vec<SmolStr>,
    pub to: SmolStr,
    /// Whether the model, with its equivalent states merged, has something else here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub changed: bool,
}

impl Coverage {
    pub fn measured(goals: &[MeasuredGoal], exhaustive: bool) -> Self {
        let count = |is: fn(&Finding) -> bool| goals.iter().filter(|goal| is(&goal.finding)).count();
        Self {
            goals: goals.len(),
            covered: count(|finding| matches!(finding, Finding::Covered { .. })),
            infeasible: count(|finding| matches!(finding, Finding::Infeasible { .. })),
            excluded: count(|finding| matches!(finding, Finding::Excluded { .. })),
            undecided: count(|finding| matches!(finding, Finding::Undecided { .. })),
            exhaustive,
        }
    }

    /// Whether less than `percent` of the goals that are not infeasible are known to be covered.
    pub fn is_under(&self, percent: f64) -> bool {
        let short = (self.covered as f64) * 100.0 < percent * (self.goals - self.infeasible) as f64;
        short || (!self.exhaustive && percent > 0.0)
    }
}

/// In one line.
impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (model, criteria) = (Quoted(&self.model), self.criteria.iter().format(", "));
        write!(f, "{model}: {criteria}: {}; {}", self.coverage, counted(self.tests.len(), "test"))?;
        let invalid = self.tests.iter().filter(|test| !test.valid).count();
        let redundant = self.tests.iter().filter(|test| test.redundant).count();
        let kinds = [(invalid, "invalid"), (redundant, "redundant")];
        kinds.iter().filter(|&&(count, _)| count > 0).try_for_each(|(count, kind)| write!(f, ", {count} {kind}"))
    }
}
