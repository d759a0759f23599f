//! The formatter. It works on tokens and comments, and changes only the space between them and the comma that ends a
//! list, so it can lose nothing that the syntax tree leaves out.

mod layout;
mod pieces;

use itertools::Itertools;

use super::builder::Source;
use super::parse;
use crate::source::{Code, Diagnostic, Diagnostics, FileId};
use pieces::Piece;

/// Lays out a `.spl` file, keeping its comments. Every line ends as the first one does, in LF or in CRLF.
///
/// It is `None` once an error has been reported, as for text with syntax errors.
pub fn format(file: FileId, text: &str, diagnostics: &mut Diagnostics) -> Option<String> {
    let source = Source { file, text };
    let Some(before) = pieces::cut(source) else {
        parse(file, text, diagnostics);
        return None;
    };
    let mut formatted = layout::lay_out(&before);
    if text.split_once('\n').is_some_and(|(first_line, _)| first_line.ends_with('\r')) {
        formatted = formatted.replace('\n', "\r\n");
    }
    // The same tokens and comments, in the same order, make the same tree.
    let same = |(old, new): (&Piece, &Piece)| old.text == new.text || old.lines().eq(new.lines());
    let after = pieces::cut(Source { file, text: &formatted });
    if !after.is_some_and(|after| after.len() == before.len() && before.iter().zip_eq(&after).all(same)) {
        let error = Diagnostic::new(Code::Unsupported, "formatting would change what this file says");
        diagnostics.push(error.label(source.span(0, 0), "left as it is").note("this is a fault in splc"));
        return None;
    }
    Some(formatted)
}

/// Lays out text that splc wrote, unless it does not parse.
pub fn tidy(text: &str) -> Option<String> {
    pieces::cut(Source { file: FileId::from_u32(0), text }).map(|pieces| layout::lay_out(&pieces))
}
