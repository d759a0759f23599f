//! How names and text are written in a `.spl` file, and how they are read back.

use std::fmt::{self, Write};
use std::ops::Range;

use smol_str::SmolStr;

use super::lexer::is_word;
use super::token::Kind;

/// Displays a name as source text: bare where that is an identifier, otherwise in double quotes.
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_word(self.0) && !Kind::keyword(self.0).is_some_and(Kind::is_reserved) {
            f.write_str(self.0)
        } else {
            Text(self.0).fmt(f)
        }
    }
}

/// Displays text in double quotes, with escapes for what could not be read back or seen.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        let plain = self.0.bytes().position(|byte| !matches!(byte, b' '..=b'~') || byte == b'"' || byte == b'\\');
        let (plain, rest) = self.0.split_at(plain.unwrap_or(self.0.len()));
        f.write_str(plain)?;
        for c in rest.chars() {
            match ESCAPES.iter().find(|&&(_, meant)| meant == c) {
                Some((letter, _)) => write!(f, "\\{letter}")?,
                None if is_invisible(c) => write!(f, "{}", c.escape_unicode())?,
                None => f.write_char(c)?,
            }
        }
        f.write_char('"')
    }
}

const ESCAPES: [(char, char); 6] = [('"', '"'), ('\\', '\\'), ('n', '\n'), ('r', '\r'), ('t', '\t'), ('0', '\0')];

/// Control characters, unusual spaces, and the marks that reorder a line.
pub(super) fn is_invisible(c: char) -> bool {
    c.is_control()
        || (c.is_whitespace() && c != ' ')
        || matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// The text that a name or a quoted token stands for, or the bytes of its first escape that means nothing.
pub(crate) fn unquote(written: &str) -> Result<SmolStr, Range<usize>> {
    let Some(mut rest) = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return Ok(written.into());
    };
    let mut text = String::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let start = written.len() - escape.len() - 2;
        let (meant, after) = unescape(escape).ok_or(start..written.ceil_char_boundary(start + 2))?;
        text.push_str(plain);
        text.push(meant);
        rest = after;
    }
    Ok(if text.is_empty() { rest.into() } else { (text + rest).into() })
}

/// The character that the text after a backslash stands for, and what follows it.
fn unescape(escape: &str) -> Option<(char, &str)> {
    if let Some(code) = escape.strip_prefix("u{") {
        let (digits, after) = code.split_once('}')?;
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, after));
    }
    ESCAPES.iter().find_map(|&(letter, meant)| Some((meant, escape.strip_prefix(letter)?)))
}
