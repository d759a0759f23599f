//! The words and lines of a UVL file. Indentation is structure, except inside brackets.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::import::passage::{Passage, indentation};
use crate::import::reader::{Read, error};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::Name;

/// Without a bound, each operand of a long `a-b-c` would be read to the end of it.
const LONGEST_HYPHENATED: usize = 200;

#[derive(Clone, Copy)]
pub struct Mark<'a>(&'a str);

pub struct Cursor<'a> {
    text: &'a Passage<'a>,
    /// It never starts with white space or a comment, other than the end of a line outside brackets.
    rest: &'a str,
    last: Span,
    /// The current line's indentation; `None` at the end of the file.
    indent: Option<usize>,
    brackets: u32,
    /// The features declared with a hyphen and no quotes. Only in these is `-` no minus.
    hyphenated: FxHashSet<&'a str>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a Passage<'a>) -> Self {
        let last = text.span(&text.text[..0]);
        let mut cursor =
            Self { text, rest: text.text, last, indent: None, brackets: 0, hyphenated: Default::default() };
        cursor.find_line();
        cursor
    }

    pub fn indent(&self) -> Option<usize> {
        self.indent
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn mark(&self) -> Mark<'a> {
        Mark(self.rest)
    }

    /// From a mark to the end of what was last taken.
    pub fn since(&self, mark: Mark) -> Span {
        self.text.span(&mark.0[..0]).to(self.last)
    }

    /// The next word or character.
    pub fn here(&self) -> Span {
        let length = if self.at_line_end() { 0 } else { self.word().len().max(self.rest.ceil_char_boundary(1)) };
        self.text.span(&self.rest[..length])
    }

    pub fn at_line_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(['\n', '\r'])
    }

    pub fn end_line(&mut self, expected: &str) -> Read<()> {
        if !self.at_line_end() {
            return Err(self.unexpected(expected));
        }
        self.find_line();
        Ok(())
    }

    /// Takes `length` bytes, which hold no bracket unless they are one or are quoted.
    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        match taken {
            "(" | "[" | "{" => self.brackets += 1,
            ")" | "]" | "}" => self.brackets = self.brackets.saturating_sub(1),
            _ => {}
        }
        (self.last, self.rest) = (self.text.span(taken), rest);
        self.skip_blanks();
        taken
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        self.rest.starts_with(symbol) && !self.take(symbol.len()).is_empty()
    }

    pub fn expect(&mut self, symbol: &str) -> Read<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected(&format!("`{symbol}`"))) }
    }

    /// The bare word that comes next, hyphens and all. It is empty if none does.
    pub fn word(&self) -> &'a str {
        let ends = |&(at, c): &(usize, char)| !is_word(c) && (c != '-' || at > LONGEST_HYPHENATED);
        let word = &self.rest[..self.rest.char_indices().find(ends).map_or(self.rest.len(), |(at, _)| at)];
        if word.starts_with('\'') { &word[..0] } else { word.trim_end_matches('-') }
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && self.eat(word)
    }

    pub fn at_name(&self) -> bool {
        self.rest.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '"')
    }

    /// Names joined by dots, as a declaration writes them.
    pub fn declared_name(&mut self, expected: &str) -> Read<Name> {
        self.dotted(expected, |cursor, word| {
            if word.contains('-') {
                cursor.hyphenated.insert(word);
            }
            word.len()
        })
    }

    /// Names joined by dots, as a constraint writes them.
    pub fn reference(&mut self, expected: &str) -> Read<Name> {
        self.dotted(expected, |cursor, word| {
            word.find('-').filter(|_| !cursor.hyphenated.contains(word)).unwrap_or(word.len())
        })
    }

    /// An attribute's name. It has no dots, so a value such as `.5` can follow it.
    pub fn key(&mut self) -> Read<Name> {
        let key = self.identifier("an attribute's name", |_, word| word.len())?;
        Ok(Name::new(key, self.last))
    }

    pub fn boolean(&mut self) -> Option<bool> {
        [("true", true), ("false", false)].into_iter().find_map(|(word, value)| self.eat_word(word).then_some(value))
    }

    pub fn hyphenated_names(&self) -> usize {
        self.hyphenated.len()
    }

    fn dotted(&mut self, expected: &str, length: fn(&mut Self, &'a str) -> usize) -> Read<Name> {
        let start = self.mark();
        let first = self.identifier(expected, length)?;
        let mut rest = String::new();
        while self.eat(".") {
            rest.extend([".", self.identifier("a name", length)?]);
        }
        Ok(Name::new(SmolStr::from_iter([first, &rest]), self.since(start)))
    }

    fn identifier(&mut self, expected: &str, length: fn(&mut Self, &'a str) -> usize) -> Read<&'a str> {
        let invalid = |span, message: &str, label: &str| Err(error(Code::InvalidToken, span, message, label));
        if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            return invalid(self.here(), "a UVL name cannot start with a digit", "put it in double quotes");
        }
        if !self.at_name() {
            return Err(self.unexpected(expected));
        }
        if !self.rest.starts_with('"') {
            let length = length(self, self.word());
            return Ok(self.take(length));
        }
        match self.quoted()? {
            "" => invalid(self.last, "a name cannot be empty", "nothing between the quotes"),
            name if name.contains('.') => invalid(
                self.last,
                "a UVL name cannot hold a dot, even in quotes",
                "dots separate an import from a name",
            ),
            name => Ok(name),
        }
    }

    /// What is between the quote that comes next and its partner on the same line.
    pub fn quoted(&mut self) -> Read<&'a str> {
        let (quote, inside) = (char::from(self.rest.as_bytes()[0]), &self.rest[1..]);
        match inside.find([quote, '\n', '\r']).filter(|&end| inside[end..].starts_with(quote)) {
            Some(end) => Ok(&self.take(end + 2)[1..=end]),
            None => Err(error(Code::InvalidToken, self.here(), "this quote is not closed", "its line ends first")),
        }
    }

    /// The digits that come next, with a fraction if they have one.
    pub fn number(&mut self) -> Option<&'a str> {
        let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
        let whole = digits(self.rest);
        let fraction = self.rest[whole..].strip_prefix('.').map_or(0, digits);
        let length = whole + if fraction > 0 { 1 + fraction } else { 0 };
        (length > 0 && !self.rest[length..].starts_with(is_word)).then(|| self.take(length))
    }

    pub fn unexpected(&self, expected: &str) -> Box<Diagnostic> {
        let (span, message) = match self.rest {
            "" => (self.text.end(), "the file ends too soon".to_owned()),
            _ if self.at_line_end() => (self.here(), "the line ends too soon".to_owned()),
            _ if self.rest.starts_with("/*") => (self.here(), "this comment is not closed".to_owned()),
            _ => (self.here(), format!("unexpected `{}`", &self.text.text[self.here().range()])),
        };
        error(Code::Syntax, span, message, format!("expected {expected}"))
    }

    /// Moves to the first word of the next line that has one.
    fn find_line(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(['\n', '\r']);
            let indent = indentation(self.rest);
            self.skip_blanks();
            self.indent = (!self.rest.is_empty()).then_some(indent);
            if self.rest.is_empty() || !self.at_line_end() {
                return;
            }
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = if self.brackets > 0 { self.rest.trim_start() } else { self.rest.trim_start_matches(is_blank) };
            let comment = match self.rest.as_bytes() {
                [b'/', b'/', ..] => self.rest.find(['\n', '\r']).or(Some(self.rest.len())),
                [b'/', b'*', ..] => self.rest[2..].find("*/").map(|end| end + 4),
                _ => None,
            };
            let Some(length) = comment else { return };
            self.rest = &self.rest[length..];
        }
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && c != '\n' && c != '\r'
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '#' | '§' | '%' | '?' | '\\' | '\'' | ';')
}
