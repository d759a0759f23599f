//! Tests from a file: suites saved as JSON, or traces.

use smol_str::{SmolStr, format_smolstr};

use super::{FORMAT, Suite};
use crate::check::{WrittenStep, WrittenTest};
use crate::ir::Model;
use crate::source::{Code, Diagnostic, FileId, Span};
use crate::syntax::ast::Name;

/// The tests in a file, for a model. Of several suites in a JSON file, those for other models are left out.
pub fn read_tests(file: FileId, text: &str, model: &Model) -> Result<Vec<WrittenTest>, Box<Diagnostic>> {
    if text.trim_start().starts_with('{') { read_json(file, text, model) } else { Ok(read_traces(file, text, model)) }
}

/// The suites in a JSON file.
pub fn read_suites(file: FileId, text: &str) -> Result<Vec<Suite>, Box<Diagnostic>> {
    let refuse = |at: usize, why: String| {
        let at = text.floor_char_boundary(at);
        Box::new(Diagnostic::new(Code::Malformed, "this file is not a suite").label(Span::new(file, at..at), why))
    };
    let read = |suite: serde_json::Result<Suite>| match suite {
        Ok(suite) if suite.format == FORMAT => Ok(suite),
        Ok(suite) => {
            Err(refuse(0, format!("its `format` is `{}`, and this version of splc reads `{FORMAT}`", suite.format)))
        }
        Err(error) => {
            let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            Err(refuse(line_start + error.column().saturating_sub(1), error.to_string()))
        }
    };
    serde_json::Deserializer::from_str(text).into_iter().map(read).collect()
}

fn read_json(file: FileId, text: &str, model: &Model) -> Result<Vec<WrittenTest>, Box<Diagnostic>> {
    let mut suites = read_suites(file, text)?;
    if suites.iter().any(|suite| suite.model == model.name) {
        suites.retain(|suite| suite.model == model.name);
    }
    let mut at = 0;
    let tests = suites.iter().flat_map(|suite| &suite.tests).map(|test| {
        let found = text[at..].find(test.name.as_str()).map(|offset| at + offset);
        at = found.unwrap_or(at);
        WrittenTest::of(test, Span::new(file, at..at + found.map_or(0, |_| test.name.len())))
    });
    Ok(tests.collect())
}

impl WrittenTest {
    /// A test of a suite, to be matched against a model that may have changed since.
    pub fn of(test: &super::Test, span: Span) -> Self {
        let steps = test.steps.iter().map(|step| WrittenStep {
            input: step.action.clone(),
            refused: step.refused,
            outputs: Some(step.expect.iter().map(|output| output.name.clone()).collect()),
            to: Some(step.to.clone()),
            via: step.via.clone(),
            span,
        });
        Self { name: Name::new(test.name.clone(), span), doc: test.doc.clone(), steps: steps.collect() }
    }
}

fn read_traces(file: FileId, text: &str, model: &Model) -> Vec<WrittenTest> {
    let actions: rustc_hash::FxHashSet<&str> = model.actions.values().map(SmolStr::as_str).collect();
    let span = |part: &str| {
        let start = part.as_ptr() as usize - text.as_ptr() as usize;
        Span::new(file, start..start + part.len())
    };
    let step = |field: &str| {
        // What names an action is that action. Only otherwise are blanks, escapes and the mark of a refusal read.
        let plain = if actions.contains(field) {
            field.to_owned()
        } else {
            field.trim().replace("\\t", "\t").replace("\\n", "\n").replace("\\r", "\r")
        };
        let refused = plain.strip_prefix('!').filter(|_| !actions.contains(plain.as_str()));
        WrittenStep {
            input: Some(refused.unwrap_or(&plain).into()),
            refused: refused.is_some(),
            outputs: None,
            to: None,
            via: None,
            span: span(field),
        }
    };
    let lines = text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
    let test = |(index, line): (usize, &str)| WrittenTest {
        name: Name::new(format_smolstr!("line_{}", index + 1), span(line)),
        doc: None,
        steps: line.split('\t').filter(|field| !field.trim().is_empty()).map(step).collect(),
    };
    lines.map(test).collect()
}
