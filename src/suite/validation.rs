//! What `splc cover` finds out about the scenarios that testers wrote for an activity, as data.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use smol_str::SmolStr;

use super::Test;
use crate::explore::activity::{Judged, Verdict};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Validation {
    /// Whether every step is right, and every node is reached.
    pub valid: bool,
    pub scenarios: Vec<JudgedScenario>,
    pub nodes: Vec<JudgedNode>,
    /// The flows that some scenario takes.
    #[serde(skip)]
    pub flows: BTreeSet<SmolStr>,
    /// Tests for the goals that the scenarios miss.
    pub missing: Vec<Test>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct JudgedScenario {
    pub name: SmolStr,
    /// Whether the activity can be over after its last step.
    pub complete: bool,
    pub steps: Vec<Judged>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct JudgedNode {
    pub name: SmolStr,
    /// Whether a scenario names it or passes it.
    pub reached: bool,
    /// The worst of the steps that name it. Not to be reached is a coverage fault.
    pub verdict: Verdict,
}

impl JudgedScenario {
    pub fn is_right(&self) -> bool {
        self.steps.iter().all(|step| step.verdict == Verdict::Right)
    }
}
