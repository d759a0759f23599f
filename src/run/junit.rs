//! Results as JUnit XML: a `testsuite` for each suite on each product.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::results::{Results, TestResult, Verdict};
use super::text::Details;

pub fn write_junit(results: &Results, out: impl Write) -> io::Result<()> {
    let mut report = Report::new("splc");
    report.set_time(Duration::from_secs_f64(results.summary.seconds));
    for batch in results.results.chunk_by(|a, b| (&a.suite, &a.product) == (&b.suite, &b.product)) {
        let name = format!("{}.{}", batch[0].suite, batch[0].product);
        let mut suite = TestSuite::new(&name);
        suite.set_time(Duration::from_secs_f64(batch.iter().map(|result| result.seconds).sum()));
        suite.add_test_cases(batch.iter().map(|result| test_case(result, &name)));
        report.add_test_suite(suite);
    }
    report.serialize(out).map_err(io::Error::other)
}

fn test_case(result: &TestResult, class: &str) -> TestCase {
    let mut status = match result.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Inconclusive => TestCaseStatus::skipped(),
    };
    if let Some(problem) = &result.problem {
        let difference = problem.difference.as_ref().map(|it| format!(": expected {}, got {}", it.expected, it.actual));
        status.set_message(format!("{}{}", problem.message, difference.unwrap_or_default()));
        status.set_description(Details(result).to_string());
    }
    let mut case = TestCase::new(result.test.as_str(), status);
    case.set_classname(class).set_time(Duration::from_secs_f64(result.seconds));
    case.add_properties(result.tags.iter().map(|tag| ("requirement", tag.as_str())));
    case
}
