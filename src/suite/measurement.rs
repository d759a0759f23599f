//! What `splc cover` finds out about existing tests, as data.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;
use smol_str::SmolStr;

use super::{Coverage, counted};
use crate::check::Criterion;
use crate::syntax::Quoted;

#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    pub model: SmolStr,
    pub criteria: Vec<Criterion>,
    /// The goals that it counts under no heading are those that the tests miss.
    pub coverage: Coverage,
    pub tests: Vec<MeasuredTest>,
    pub goals: Vec<MeasuredGoal>,
}

#[derive(Clone, Debug, Serialize)]
pub struct MeasuredTest {
    pub name: SmolStr,
    /// Whether some product can run it.
    pub valid: bool,
    /// Which valid products can.
    pub condition: SmolStr,
    /// Why none can.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Box<str>>,
    /// Whether it can go, with all the others so marked, and no goal be lost. Not worked out for `complete`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub redundant: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct MeasuredGoal {
    pub criterion: Criterion,
    pub goal: String,
    #[serde(flatten)]
    pub finding: Finding,
}

/// As an [`Outcome`](super::Outcome), but tests that someone else chose can also miss a goal.
#[derive(Clone, Debug, Serialize)]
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
#[derive(Clone, Debug, Serialize)]
pub struct Survivor {
    pub initial: SmolStr,
    pub transitions: Vec<SurvivorStep>,
    /// The inputs of a shortest test that it would fail.
    pub fails: Vec<SmolStr>,
}

#[derive(Clone, Debug, Serialize)]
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
