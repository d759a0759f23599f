//! What is found of a tester's scenario, step by step.

use schemars::JsonSchema;
use serde::Serialize;
use smol_str::SmolStr;

use crate::explore::EdgeId;
use crate::ir::{PlaceId, RuleId};
use crate::logic::Condition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Right,
    /// The activity has too many ways to tell.
    Unexamined,
    /// It is in the diagram, but cannot come here.
    OrderFault,
    /// It is not in the diagram.
    CoverageFault,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Judged {
    pub step: SmolStr,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aspects: Vec<Aspect>,
    /// The node that it names.
    #[serde(skip)]
    pub node: Option<PlaceId>,
}

/// Something that a step says beside its name.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Aspect {
    pub kind: AspectKind,
    pub name: SmolStr,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AspectKind {
    In,
    Out,
    Guard,
    Output,
}

#[derive(Clone, Debug)]
pub struct Replayed {
    pub steps: Vec<Judged>,
    /// Whether the activity can be over after its last step.
    pub is_complete: bool,
    /// The paths that it may take, each with its products. There are none if a step is not right.
    pub runs: Vec<(Vec<EdgeId>, Condition)>,
    /// The same paths, carried on to the end.
    pub whole: Vec<Vec<EdgeId>>,
    /// The flows that it takes, apart from those into a step that is out of order.
    pub flows: Vec<RuleId>,
}

impl Judged {
    /// Keeps the first reason for the worst verdict.
    pub(super) fn fault(&mut self, verdict: Verdict, reason: String) {
        if verdict > self.verdict {
            (self.verdict, self.reason) = (verdict, Some(reason));
        }
    }

    pub(super) fn aspect(&mut self, kind: AspectKind, name: &SmolStr, objection: Option<String>) {
        let verdict = if objection.is_some() { Verdict::CoverageFault } else { Verdict::Right };
        self.aspects.push(Aspect { kind, name: name.clone(), verdict });
        objection.into_iter().for_each(|reason| self.fault(verdict, reason));
    }
}
