//! Dead and false-optional features.

use itertools::Itertools;

use super::Family;
use crate::logic::{Analysis, Condition, Conditions, Finding, analyze, explain_findings};
use crate::source::{Code, Diagnostic};

pub fn lint_features(family: Family, conditions: &Conditions) -> Vec<Diagnostic> {
    let features = family.features;
    let Analysis::Decided(findings) = analyze(features) else {
        return vec![Diagnostic::new(
            Code::CheckUnfinished,
            "the SAT solver gave up on finding dead and false-optional features",
        )];
    };
    let findings = findings.iter().filter(|finding| !matches!(finding, Finding::Core(_))).collect_vec();
    let blames = explain_findings(features, conditions, Condition::TRUE, &findings);
    let warning = |finding: Finding| match finding {
        Finding::FalseOptional(var) => {
            let (feature, parent) = (&features.features[var], &features.features[features.parent(var)?]);
            let warning =
                Diagnostic::new(Code::FalseOptional, format!("`{}` looks optional, but is not", feature.name));
            Some(warning.label(feature.span, format!("every product with `{}` has it", parent.name)))
        }
        Finding::Dead(var) => {
            let warning =
                Diagnostic::new(Code::DeadFeature, format!("no valid product has `{}`", features.features[var].name));
            Some(warning.label(features.features[var].span, "this feature is dead"))
        }
        Finding::Core(_) => None,
    };
    let blamed = findings.into_iter().zip(blames).filter_map(|(finding, blamed)| {
        Some(features.blame(
            warning(finding)?,
            &blamed.map(|blamed| blamed.constraints).unwrap_or_default(),
            conditions,
        ))
    });
    blamed.sorted_by_key(Diagnostic::span).collect()
}
