//! Errors and warnings as data. [`render`](super::render()) draws them.

use super::{Code, FileId, Severity, Span};

/// An error or a warning.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    /// What kind of thing it is about, which also gives its severity.
    pub code: Code,
    /// The headline.
    pub message: String,
    /// The first label is the diagnostic's place. There is none when a whole file or a flag is at fault.
    pub labels: Vec<Label>,
    /// What else there is to know.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// The same as an edit, where that is sure.
    pub fix: Option<Fix>,
}

/// A place that a diagnostic points at.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// Where.
    pub span: Span,
    /// What it says there.
    pub message: String,
}

/// An edit that an editor can apply as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    /// What to take out.
    pub span: Span,
    /// What to put there.
    pub replacement: String,
}

impl Diagnostic {
    /// One with no place yet.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), labels: Vec::new(), notes: Vec::new(), help: None, fix: None }
    }

    #[must_use]
    pub(crate) fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    #[must_use]
    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    #[must_use]
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    #[must_use]
    pub(crate) fn fix(mut self, span: Span, replacement: impl Into<String>) -> Self {
        self.fix = Some(Fix { span, replacement: replacement.into() });
        self
    }

    /// Its place, if it has one.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }

    /// Whether its file and its code are in the list.
    pub(crate) fn is_among(&self, codes: &[(FileId, Code)]) -> bool {
        self.span().is_some_and(|span| codes.contains(&(span.file, self.code)))
    }

    /// Whether it stops a build.
    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }
}

/// The diagnostics of a run, in the order found.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    found: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.is_error());
        self.found.push(diagnostic);
    }

    /// The value, or `None` once the error is recorded.
    pub fn ok<T>(&mut self, result: Result<T, Box<Diagnostic>>) -> Option<T> {
        result.map_err(|diagnostic| self.push(*diagnostic)).ok()
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Whether there are so many errors that something else is wrong, and looking for near names is wasted.
    pub(crate) fn is_past_suggestions(&self) -> bool {
        self.errors >= 100
    }

    pub fn warnings(&self) -> usize {
        self.found.len() - self.errors
    }

    pub fn as_slice(&self) -> &[Diagnostic] {
        &self.found
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.found.into_iter()
    }
}
