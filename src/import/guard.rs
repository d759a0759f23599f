//! Conditions over features as VIBeS writes them: `!`, `&&`, `||`, parentheses, `true` and `false`.
//!
//! VIBeS gives `&&` and `||` the same precedence, so it reads `a || b && c` as `(a || b) && c`. So does this module,
//! with a warning, because most people would read it the other way.

use super::passage::Passage;
use super::reader::{Read, Reader, error, too_deep};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{ExprId, ExprKind, MAX_NESTING};

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Not,
    And,
    Or,
    Open,
    Close,
    Bool(bool),
    Feature,
    Stray,
    End,
}

pub fn read(text: &Passage, reader: &mut Reader) -> Read<ExprId> {
    let mut parser =
        Parser { text, reader, token: Token::End, word: &text.text[..0], rest: text.text, last: text.end() };
    parser.advance();
    let guard = parser.chain(0)?;
    parser.expect(Token::End, "`&&`, `||` or the end of the guard")?;
    Ok(guard)
}

struct Parser<'a, 'r, 'c> {
    text: &'a Passage<'a>,
    reader: &'a mut Reader<'r, 'c>,
    token: Token,
    word: &'a str,
    rest: &'a str,
    /// The token before this one.
    last: Span,
}

impl Parser<'_, '_, '_> {
    fn advance(&mut self) {
        self.last = self.span();
        let rest = self.rest.trim_start();
        let (token, length) = match rest.as_bytes() {
            [] => (Token::End, 0),
            [b'&', b'&', ..] => (Token::And, 2),
            [b'|', b'|', ..] => (Token::Or, 2),
            [b'&' | b'|', ..] => (Token::Stray, 1),
            [b'!', ..] => (Token::Not, 1),
            [b'(', ..] => (Token::Open, 1),
            [b')', ..] => (Token::Close, 1),
            _ => {
                let ends = |c: char| c.is_whitespace() || matches!(c, '&' | '|' | '!' | '(' | ')');
                match &rest[..rest.find(ends).unwrap_or(rest.len())] {
                    word @ ("true" | "false") => (Token::Bool(word == "true"), word.len()),
                    word => (Token::Feature, word.len()),
                }
            }
        };
        self.token = token;
        (self.word, self.rest) = rest.split_at(length);
    }

    fn span(&self) -> Span {
        self.text.span(self.word)
    }

    fn expect(&mut self, token: Token, expected: &str) -> Read<()> {
        if self.token != token {
            return Err(self.unexpected(expected));
        }
        self.advance();
        Ok(())
    }

    fn unexpected(&self, expected: &str) -> Box<Diagnostic> {
        let message = match self.token {
            Token::End => "this guard ends too soon".to_owned(),
            _ => format!("unexpected `{}` in a guard", self.word),
        };
        error(Code::Syntax, self.span(), message, format!("expected {expected}"))
    }

    /// Operands joined by `&&` and `||`, from left to right.
    fn chain(&mut self, depth: u32) -> Read<ExprId> {
        let start = self.span();
        let mut left = self.operand(depth)?;
        let mut after_or = false;
        while let operator @ (Token::And | Token::Or) = self.token {
            if operator == Token::And && after_or {
                self.warn_of_precedence(start.to(self.last));
            }
            after_or = operator == Token::Or;
            let mut operands = vec![left];
            while self.token == operator {
                self.advance();
                operands.push(self.operand(depth)?);
            }
            let kind = if after_or { ExprKind::Or(operands) } else { ExprKind::And(operands) };
            left = self.reader.expr(kind, start.to(self.last));
        }
        Ok(left)
    }

    fn warn_of_precedence(&mut self, left: Span) {
        let warning = Diagnostic::new(Code::MixedOperators, "`&&` follows `||` without parentheses")
            .label(left, "all of this is the left side of the `&&`")
            .note("VIBeS gives `&&` and `||` the same precedence, and so does splc in a VIBeS file")
            .help("add parentheses to say which you mean");
        self.reader.report(warning);
    }

    fn operand(&mut self, depth: u32) -> Read<ExprId> {
        let (token, word, start) = (self.token, self.word, self.span());
        if depth >= MAX_NESTING {
            return Err(too_deep(start));
        }
        if !matches!(token, Token::Feature | Token::Bool(_) | Token::Not | Token::Open) {
            return Err(self.unexpected("a feature"));
        }
        self.advance();
        let kind = match token {
            Token::Open => {
                let inner = self.chain(depth + 1)?;
                self.expect(Token::Close, "`)`")?;
                return Ok(inner);
            }
            Token::Not => ExprKind::Not(self.operand(depth + 1)?),
            Token::Bool(value) => ExprKind::Bool(value),
            _ => ExprKind::Name(word.into()),
        };
        Ok(self.reader.expr(kind, start.to(self.last)))
    }
}
