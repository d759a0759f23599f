//! Results as data: the [`Suite`] that every back end reads, and the [`Measurement`] of tests that exist.

mod act;
pub(crate) mod diff;
mod exchange;
mod format;
mod grouping;
mod list;
mod matching;
mod measurement;
mod naming;
mod net;
mod replay;
mod report;
mod requirements;
pub(crate) mod results;
mod saved;
mod scenario;
pub(crate) mod score;
mod steps;
mod summary;
mod traces;
pub(crate) mod validation;

pub use crate::check::{Criterion, Otherwise};
pub use act::{Act, Argument, Assertion, Message};
pub use format::{
    Choice, Configurations, Coverage, Dropped, GoalOutcome, LowerBound, Outcome, Output, Product, ProductSize, Size,
    Step, Suite, Test, UsageSummary, Wait,
};
pub use list::TestList;
pub use measurement::{
    BestProduct, Finding, MeasuredGoal, MeasuredTest, Measurement, Selection, Survivor, SurvivorStep,
};

pub(crate) use diff::{Changes, Diff, Side};
pub(crate) use exchange::Gated;
pub(crate) use format::{Args, FORMAT};
pub(crate) use list::{Packed, StepId};
pub(crate) use matching::Matcher;
pub(crate) use naming::{ProductNames, edition, name_tests};
pub(crate) use net::firing;
pub(crate) use replay::Replay;
pub(crate) use report::{Cell, Judged, Report, Standing};
pub(crate) use requirements::{Requirement, Requirements};
pub(crate) use saved::{is_json, read_products, read_results, read_suites, read_tests, suites_for};
pub(crate) use scenario::{Scenarios, action};
pub(crate) use score::{Operator, OperatorScore, Score, SurvivingMutant};
pub(crate) use steps::{Occurrence, Steps, wait};
pub(crate) use summary::{counted, measure, percentage, rounded};
pub(crate) use validation::{JudgedNode, JudgedScenario, Validation};
