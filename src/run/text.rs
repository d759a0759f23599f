//! A test's result, for people to read.

use std::fmt;
use std::io::{self, Write};

use itertools::Itertools;

use super::results::{Problem, TestResult, Verdict};
use crate::emit::{Plain, Spelled};
use crate::suite::{Args, Output, counted};
use crate::syntax::Quoted;

/// Of a longer test, only the end is shown. The JSON results have all of it.
const MOST_STEPS_SHOWN: usize = 40;

pub fn write_result(result: &TestResult, out: &mut impl Write) -> io::Result<()> {
    let verdict = match result.verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "FAIL",
        Verdict::Inconclusive => "INCONCLUSIVE",
        Verdict::Error => "ERROR",
    };
    let (suite, test, product) = (Quoted(&result.suite), Quoted(&result.test), Quoted(&result.product));
    write!(out, "{verdict} {suite}.{test} on {product}\n{}", Details(result))
}

/// All that there is to say beyond the verdict.
pub struct Details<'a>(pub &'a TestResult);

impl fmt::Display for Details<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(problem) = &self.0.problem else { return Ok(()) };
        writeln!(f, "  {}\n{problem}", problem.message)?;
        self.0.shorter.iter().try_for_each(|shorter| writeln!(f, "  a shorter test fails too\n{shorter}"))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skipped = self.steps.len().saturating_sub(MOST_STEPS_SHOWN);
        if skipped > 0 {
            writeln!(f, "      ({})", counted(skipped, "earlier step"))?;
        }
        for (index, step) in self.steps.iter().enumerate().skip(skipped) {
            writeln!(f, "  {:>2}. {}", index + 1, Spelled(step))?;
        }
        if let Some(difference) = &self.difference {
            writeln!(f, "      expected: {}\n      actual:   {}", difference.expected, difference.actual)?;
        }
        self.location
            .iter()
            .try_for_each(|at| writeln!(f, "      at {}:{}:{}: {}", Plain(&at.file), at.line, at.column, at.source))
    }
}

pub fn spell_outputs(outputs: &[Output]) -> String {
    match outputs {
        [] => "no output".to_owned(),
        _ => outputs.iter().map(|output| format!("{}{}", Quoted(&output.name), Args(&output.args))).join(", "),
    }
}
