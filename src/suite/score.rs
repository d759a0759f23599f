//! What `splc mutate` finds out about a suite, as data.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use smol_str::{SmolStr, format_smolstr};

use super::{FORMAT, Product, Size, Suite, Test, counted, percentage};
use crate::syntax::Quoted;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Score {
    pub suite: SmolStr,
    pub model: SmolStr,
    pub tests: usize,
    /// How many of the tests cannot be run, and so kill nothing.
    pub invalid: usize,
    /// How many mutants the model has. Those that were scored may be a sample.
    pub possible: u64,
    /// Each is killed, equivalent, or a survivor.
    pub mutants: usize,
    pub killed: usize,
    /// It is proved that no test of any product tells these from the model.
    pub equivalent: usize,
    /// The share of the others that are killed, from 0 to 1.
    pub score: f64,
    pub operators: Vec<OperatorScore>,
    /// Those that the survivors' tests are for.
    pub products: Vec<Product>,
    pub survivors: Vec<SurvivingMutant>,
}

/// A kind of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    Missing,
    Redirected,
    Relabelled,
    WrongOutput,
    WrongGuard,
    ShiftedBoundary,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct OperatorScore {
    pub operator: Operator,
    pub mutants: usize,
    pub killed: usize,
    pub equivalent: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SurvivingMutant {
    pub operator: Operator,
    pub transition: SmolStr,
    /// What is wrong with that, in words.
    pub change: String,
    /// One that kills it, on the product that it names. Absent if none was found, and it was not proved that there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Arc<Test>>,
}

impl Operator {
    pub const ALL: [Self; 6] =
        [Self::Missing, Self::Redirected, Self::Relabelled, Self::WrongOutput, Self::WrongGuard, Self::ShiftedBoundary];
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            ["missing", "redirected", "relabelled", "wrong output", "wrong guard", "shifted boundary"][*self as usize],
        )
    }
}

impl Score {
    /// How many survivors have no test.
    pub fn undecided(&self) -> usize {
        self.survivors.iter().filter(|survivor| survivor.test.is_none()).count()
    }

    /// The survivors' tests, each once.
    pub fn killing_suite(&self) -> Suite {
        let tests = self.survivors.iter().filter_map(|survivor| survivor.test.as_deref());
        let tests = tests.unique_by(|test| &test.name).cloned().collect_vec();
        let steps = tests.iter().map(|test| test.steps.len() as u64).sum();
        Suite {
            format: FORMAT.into(),
            suite: format_smolstr!("{}_survivors", self.suite),
            model: self.model.clone(),
            size: Size { products: self.products.len(), tests: tests.len(), steps, cost: None },
            products: self.products.clone(),
            tests: tests.into(),
            ..Suite::default()
        }
    }
}

/// In one line.
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (killed, killable) = (self.killed, self.mutants - self.equivalent);
        let share = percentage(killed as u64, killable as u64);
        write!(f, "{}: {killed} of {} killed ({share})", Quoted(&self.suite), counted(killable, "mutant"))?;
        let others = [(self.undecided(), "undecided"), (self.equivalent, "equivalent")];
        others.iter().filter(|it| it.0 > 0).try_for_each(|(count, kind)| write!(f, ", {count} {kind}"))?;
        if (self.mutants as u64) < self.possible {
            write!(f, ", in a sample of the {} there are", self.possible)?;
        }
        write!(f, "; {}", counted(self.tests, "test"))?;
        if self.invalid > 0 { write!(f, ", {} invalid", self.invalid) } else { Ok(()) }
    }
}
