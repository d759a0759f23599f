//! The [`Suite`] that every back end reads, and what can be established about tests by replaying them on a model.

mod act;
mod diff;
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
pub mod results;
mod saved;
mod scenario;
mod score;
mod summary;
mod validation;

pub use act::{Act, Argument, Assertion, Message};
pub use diff::{Change, Changes, Diff, Side};
pub use exchange::Gated;
pub use format::{
    Args, Choice, Configurations, Coverage, Dropped, FORMAT, GoalOutcome, LowerBound, Outcome, Output, Product,
    ProductSize, Size, Step, Suite, Test, UsageSummary, Wait,
};
pub use list::{Packed, StepId, TestList};
pub use matching::{Matcher, Mismatch};
pub use measurement::{
    BestProduct, Finding, MeasuredGoal, MeasuredTest, Measurement, Selection, Survivor, SurvivorStep,
};
pub use naming::{ProductNames, name_tests};
pub use net::firing;
pub use replay::{Replay, Steps, wait};
pub use report::{Cell, Judged, Report, RequirementRow, Run, Standing};
pub use requirements::{Requirement, Requirements};
pub use saved::{is_json, read_products, read_results, read_suites, read_tests, suites_for};
pub use scenario::{Scenarios, action};
pub use score::{Operator, OperatorScore, Score, SurvivingMutant};
pub use summary::{counted, measure, percentage, rounded};
pub use validation::{JudgedNode, JudgedScenario, Validation};
