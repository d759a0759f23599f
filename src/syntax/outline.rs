//! The shape that braces and separators give to tokens, whether or not they parse.
//!
//! A *phrase* is one of the things that a file or a pair of braces holds any number of: an item, a member, a
//! transition, a statement, a setting, a group, or an element of a list.

use std::ops::Range;

use super::token::{Kind, Token};

/// How the phrases between two braces are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Phrases that end in `;` or `}`.
    Statements,
    /// A feature's groups.
    Groups,
    /// A group's features, between commas.
    Features,
    /// Anything else between commas.
    Elements,
}

impl Holds {
    pub fn is_list(self) -> bool {
        matches!(self, Self::Features | Self::Elements)
    }
}

/// A brace that is still open.
pub struct Open {
    /// From the start of the phrase that it belongs to, up to and including the brace.
    pub header: Range<usize>,
    holds: Holds,
}

/// Where a token stands.
#[derive(Default)]
pub struct Outline {
    /// Outermost first.
    pub open: Vec<Open>,
    /// The first token of the innermost phrase.
    pub phrase: usize,
    /// The parentheses and brackets still open in that phrase.
    pub parentheses: Vec<usize>,
}

impl Outline {
    /// Where the token after `tokens` stands.
    pub fn after(tokens: &[Token]) -> Self {
        let mut outline = Self::default();
        (0..tokens.len()).for_each(|at| outline.pass(tokens, at));
        outline
    }

    pub fn holds(&self) -> Holds {
        self.open.last().map_or(Holds::Statements, |open| open.holds)
    }

    /// Moves past the token at `at`.
    pub fn pass(&mut self, tokens: &[Token], at: usize) {
        match tokens[at].kind {
            Kind::OpenParen | Kind::OpenBracket => self.parentheses.push(at),
            Kind::CloseParen | Kind::CloseBracket => drop(self.parentheses.pop()),
            Kind::OpenBrace => {
                let holds = match (self.holds(), tokens[self.phrase].kind, self.open.len()) {
                    (Holds::Groups, ..) => Holds::Features,
                    (Holds::Features, ..) | (_, Kind::Features, 0) => Holds::Groups,
                    (_, Kind::Product | Kind::Test, 0) | (_, Kind::Enum, 0 | 1) => Holds::Elements,
                    _ => Holds::Statements,
                };
                self.open.push(Open { header: self.phrase..at + 1, holds });
                self.start_phrase(at + 1);
            }
            Kind::CloseBrace => {
                let closed = self.open.pop().filter(|_| self.holds().is_list());
                self.start_phrase(closed.map_or(at + 1, |closed| closed.header.start));
            }
            Kind::Semicolon => self.start_phrase(at + 1),
            Kind::Comma if self.holds().is_list() && self.parentheses.is_empty() => self.start_phrase(at + 1),
            _ => {}
        }
    }

    fn start_phrase(&mut self, at: usize) {
        self.phrase = at;
        self.parentheses.clear();
    }

    /// The fewest tokens that bring the parser to the start of the phrase.
    pub fn headers(&self, tokens: &[Token]) -> impl Iterator<Item = Token> {
        self.open.iter().flat_map(move |open| &tokens[open.header.clone()]).copied()
    }

    /// One past the last token of the phrase, looking on from `at`, where this outline stands.
    pub fn phrase_end(&self, tokens: &[Token], at: usize) -> usize {
        let (list, mut braces, mut parentheses) = (self.holds().is_list(), 0, self.parentheses.len());
        for (index, token) in tokens.iter().enumerate().skip(at) {
            match token.kind {
                Kind::OpenParen => parentheses += 1,
                Kind::CloseParen => parentheses = parentheses.saturating_sub(1),
                Kind::OpenBrace => braces += 1,
                Kind::CloseBrace if braces == 0 => return index + usize::from(self.open.is_empty()),
                Kind::CloseBrace if braces == 1 && !list => return index + 1,
                Kind::CloseBrace => braces -= 1,
                Kind::Semicolon if braces == 0 => return index + 1,
                Kind::Comma if list && braces == 0 && parentheses == 0 => return index + 1,
                _ => {}
            }
        }
        tokens.len()
    }
}
