//! The two things that go wrong with names: one that is not declared, and one that is declared twice.

use crate::source::{Code, Diagnostic, Span, closest};
use crate::syntax::Quoted;
use crate::syntax::ast::Name;

/// "There is no `what` of this name", with the nearest of `known` as the fix.
pub fn unknown<'a>(what: &str, name: &Name, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    /// Suggestions are a courtesy: many mistakes in a huge file must not each compare with every name in it.
    const MOST_COMPARED: usize = 20_000;
    let error = Diagnostic::new(Code::UnknownName, format!("there is no {what} named `{}`", name.text));
    match closest(&name.text, known.into_iter().take(MOST_COMPARED)) {
        Some(meant) => {
            error.label(name.span, format!("did you mean `{meant}`?")).fix(name.span, Quoted(meant).to_string())
        }
        None => error.label(name.span, "not declared"),
    }
}

pub fn duplicate(what: &str, name: &Name, first: Span) -> Diagnostic {
    Diagnostic::new(Code::Duplicate, format!("the {what} `{}` is declared twice", name.text))
        .label(name.span, "declared again here")
        .label(first, "first declared here")
}
