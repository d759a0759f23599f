//! Diagnostics as a log in SARIF 2.1.0, the OASIS format that code scanning reads.

use std::path::{Component, Path};

use indexmap::IndexSet;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::driver::Compiler;
use crate::source::{Code, Diagnostic, Span};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Default)]
pub struct Sarif {
    rules: IndexSet<Code>,
    /// A file that two specs use is reported once.
    results: IndexSet<Value>,
}

impl Sarif {
    /// A diagnostic that is in no file is placed at the one that was checked, since viewers drop a result without a file.
    pub fn add(&mut self, diagnostic: &Diagnostic, checked: &Path, compiler: &Compiler) {
        let path = |span: Span| json!({ "uri": uri(&compiler.sources()[span.file].path) });
        let region = |span: Span| {
            let file = &compiler.sources()[span.file];
            let ((line, column), (end_line, end_column)) = (file.position(span.start), file.position(span.end));
            json!({ "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column })
        };
        let labels = diagnostic.labels.iter().filter(|label| compiler.is_file(label.span.file));
        let mut locations = labels.enumerate().map(|(id, label)| {
            let place = json!({ "artifactLocation": path(label.span), "region": region(label.span) });
            json!({ "id": id, "physicalLocation": place, "message": message(&label.message) })
        });
        let whole = || json!({ "physicalLocation": { "artifactLocation": { "uri": uri(checked) } } });
        let first = locations.next().unwrap_or_else(whole);
        let fixes = diagnostic.fix.iter().filter(|fix| compiler.is_file(fix.span.file)).map(|fix| {
            let edit = json!({ "deletedRegion": region(fix.span), "insertedContent": { "text": fix.replacement } });
            json!({ "artifactChanges": [{ "artifactLocation": path(fix.span), "replacements": [edit] }] })
        });
        let words = std::iter::once(&diagnostic.message).chain(&diagnostic.notes).chain(&diagnostic.help).join("\n");
        self.results.insert(json!({
            "ruleId": diagnostic.code.as_str(),
            "ruleIndex": self.rules.insert_full(diagnostic.code).0,
            "level": diagnostic.code.severity(),
            "message": message(&words),
            "locations": [first],
            "relatedLocations": locations.collect_vec(),
            "fixes": fixes.collect_vec(),
        }));
    }

    pub fn finish(self) -> Value {
        let rules = self.rules.into_iter().map(rule).collect_vec();
        let run = json!({
            "tool": { "driver": { "name": "splc", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(self.results),
        });
        json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] })
    }
}

fn rule(code: Code) -> Value {
    let (heading, body) = code.explanation().split_once('\n').unwrap_or_default();
    let body = braced(body.trim());
    json!({
        "id": code.as_str(),
        "shortDescription": message(heading.trim_start_matches(code.as_str()).trim()),
        "help": { "text": body, "markdown": body },
        "defaultConfiguration": { "level": code.severity() },
    })
}

fn message(text: &str) -> Value {
    json!({ "text": braced(text) })
}

/// A single brace would start a placeholder (section 3.11.5).
fn braced(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// A relative path stays relative, so that a log from a repository's root fits any checkout.
fn uri(path: &Path) -> String {
    let mut segments: Vec<String> = Vec::new();
    for component in path.components() {
        match component {
            Component::RootDir | Component::CurDir => {}
            Component::ParentDir if segments.last().is_some_and(|last| last != "..") => _ = segments.pop(),
            Component::Prefix(drive) => segments.push(drive.as_os_str().to_string_lossy().into_owned()),
            _ => segments.push(percent_encode(component.as_os_str().as_encoded_bytes(), RESERVED).to_string()),
        }
    }
    format!("{}{}", if path.has_root() { "file:///" } else { "" }, segments.join("/"))
}
