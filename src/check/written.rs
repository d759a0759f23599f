//! `test` items: every step must name things that the machine has. Whether it can run is decided on the graph.

use smol_str::SmolStr;

use super::Machine;
use super::names::unknown;
use super::spec::unsupported;
use crate::source::{Diagnostics, Span};
use crate::syntax::ast::{self, Doc, Name, StepKind};

/// A test that someone wrote, in a spec or in a file of tests.
#[derive(Clone, Debug)]
pub struct WrittenTest {
    pub name: Name,
    pub doc: Doc,
    pub steps: Vec<WrittenStep>,
}

/// One step of a written test. What it leaves open matches anything.
#[derive(Clone, Debug)]
pub struct WrittenStep {
    /// `None` for an internal step, which only a saved suite spells out.
    pub input: Option<SmolStr>,
    pub refused: bool,
    pub outputs: Option<Vec<SmolStr>>,
    /// The state and the transition to prefer where several match.
    pub to: Option<SmolStr>,
    pub via: Option<SmolStr>,
    pub span: Span,
}

pub fn check_test(
    test: &ast::Test,
    doc: &Doc,
    machine: &Machine,
    diagnostics: &mut Diagnostics,
) -> Option<WrittenTest> {
    let errors_before = diagnostics.errors();
    let mut steps = Vec::new();
    for step in &test.steps {
        let StepKind::Input { input, expected } = &step.kind else {
            diagnostics.push(unsupported("an entity's steps", step.span));
            continue;
        };
        if !machine.inputs.contains(&input.name.text) {
            diagnostics.push(unknown("input", &input.name, machine.inputs.iter().map(SmolStr::as_str)));
        }
        for output in expected.iter().flatten().filter(|output| !machine.outputs.contains(&output.name.text)) {
            diagnostics.push(unknown("output", &output.name, machine.outputs.iter().map(SmolStr::as_str)));
        }
        if expected.iter().flatten().chain([input]).any(|message| !message.arguments.is_empty()) {
            diagnostics.push(unsupported("data and timers", step.span));
        }
        steps.push(WrittenStep {
            input: Some(input.name.text.clone()),
            refused: false,
            outputs: expected.as_ref().map(|outputs| outputs.iter().map(|output| output.name.text.clone()).collect()),
            to: None,
            via: None,
            span: step.span,
        });
    }
    (diagnostics.errors() == errors_before).then(|| WrittenTest { name: test.name.clone(), doc: doc.clone(), steps })
}
