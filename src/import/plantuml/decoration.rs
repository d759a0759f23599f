//! The statements that only change how a diagram looks: titles, notes, legends and styles.

use super::{Line, Lines, after, after_any};
use crate::import::reader::Read;

const ONE_LINE: &[&str] = &[
    "allow_mixing",
    "caption",
    "hide",
    "left to right direction",
    "link",
    "mainframe",
    "newpage",
    "page",
    "rotate",
    "scale",
    "show",
    "skin",
    "top to bottom direction",
    "url",
];

/// The next line that is no decoration.
pub fn next_statement(lines: &mut Lines) -> Read<Option<Line>> {
    while let Some(line) = lines.pop_front() {
        if !skip(&line, lines)? {
            return line.check_known().map(|()| Some(line));
        }
    }
    Ok(None)
}

/// Whether a line starts a decoration. If so, the rest of that is dropped.
fn skip(line: &Line, lines: &mut Lines) -> Read<bool> {
    let text = line.text.as_str();
    // In the legacy syntax, any word can name a node.
    if text.split_whitespace().nth(1).is_some_and(|second| second.starts_with('-') && second.contains('>')) {
        return Ok(false);
    }
    let mut until = |end: &str| {
        let is_end =
            |text: &str| after(text, end).is_some_and(str::is_empty) || end.starts_with('<') && text.ends_with(end);
        line.clone().extend_until(lines, is_end, &format!("`{end}`")).map(|()| true)
    };
    let placed = after_any(text, &["left", "right", "center"]).unwrap_or(text);
    for word in ["title", "header", "footer"] {
        if let Some(rest) = after(placed, word) {
            return if rest.is_empty() { until(&format!("end {word}")) } else { Ok(true) };
        }
    }
    if let Some(rest) = after(text, "legend") {
        let is_place = |word| after_any(word, &["top", "bottom", "left", "right", "center"]).is_some();
        return if rest.split_whitespace().all(is_place) { until("end legend") } else { Ok(true) };
    }
    if let Some(rest) = after_any(text, &["note", "floating note"]) {
        return if rest.contains(':') || rest.starts_with('"') { Ok(true) } else { until("end note") };
    }
    if after(text, "<style>").is_some() {
        return until("</style>");
    }
    if after(text, "sprite").is_some() && text.contains("<svg") {
        return until("</svg>");
    }
    if after_any(text, &["skinparam", "skinparamlocked", "sprite"]).is_some() {
        let mut open = 0;
        let closes = |text: &str| {
            open += i64::from(text.ends_with('{')) - i64::from(text.starts_with('}'));
            open <= 0
        };
        return line.clone().extend_until(lines, closes, "`}`").map(|()| true);
    }
    Ok(after_any(text, ONE_LINE).is_some())
}
