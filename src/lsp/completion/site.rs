//! Where the cursor is, as far as the tokens before it say.

use std::ops::Range;

use itertools::Itertools;
use smol_str::SmolStr;

use crate::syntax::{Kind, Lexed, Outline, Token, unquote};

pub struct Site<'a> {
    text: &'a str,
    pub cursor: u32,
    /// The name that is being typed. It is empty between two tokens.
    pub word: Range<u32>,
    /// The tokens before the word.
    tokens: &'a [Token],
    /// Those from the word on.
    later: &'a [Token],
    pub outline: Outline,
}

pub fn is_name(kind: Kind) -> bool {
    matches!(kind, Kind::Identifier | Kind::Quoted) || kind.is_soft_keyword()
}

impl<'a> Site<'a> {
    /// None in a comment or a number.
    pub fn new(text: &'a str, Lexed { tokens: all, comments }: &'a Lexed, cursor: u32) -> Option<Self> {
        let comment = comments[..comments.partition_point(|it| it.token.start < cursor)].last().map(|it| it.token);
        if comment.is_some_and(|it| cursor < it.end || (cursor == it.end && it.kind == Kind::LineComment)) {
            return None;
        }
        let before = &all[..all.partition_point(|token| token.start < cursor)];
        let (tokens, word) = match before.split_last() {
            // The token of an unclosed quote leaves out the spaces at its end.
            Some((last, rest))
                if last.kind == Kind::UnclosedQuote && !text[last.start as usize..cursor as usize].contains('\n') =>
            {
                (rest, last.start..cursor)
            }
            Some((last, rest)) if cursor <= last.end => match last.kind {
                Kind::Quoted if cursor == last.end => return None,
                Kind::Quoted => (rest, last.start..last.end),
                Kind::Identifier | Kind::Tag => (rest, last.start..cursor),
                Kind::Stray if &text[last.range()] == "#" => (rest, last.start..cursor),
                kind if Kind::KEYWORDS.contains(&kind) => (rest, last.start..cursor),
                kind if kind.spelling().is_empty() => return None,
                _ => (before, cursor..cursor),
            },
            _ => (before, cursor..cursor),
        };
        Some(Self { text, cursor, word, tokens, later: &all[tokens.len()..], outline: Outline::after(tokens) })
    }

    fn typed(&self) -> &str {
        &self.text[self.word.start as usize..self.cursor as usize]
    }

    pub fn is_tag(&self) -> bool {
        self.typed().starts_with('#')
    }

    pub fn is_path(&self) -> bool {
        self.typed().starts_with('"')
            && self.outline.open.is_empty()
            && matches!(self.last(), Some(Kind::Use | Kind::From))
    }

    /// The phrase so far.
    pub fn phrase(&self) -> &'a [Token] {
        &self.tokens[self.outline.phrase..]
    }

    /// The bytes of the whole phrase, as far as the cursor's line. None if braces follow, which cannot do without it.
    pub fn phrase_bytes(&self) -> Option<Range<u32>> {
        let line_end =
            self.text[self.cursor as usize..].find(['\n', '\r']).map_or(u32::MAX, |it| self.cursor + it as u32);
        let mut bytes = self.phrase().first().map_or(self.word.start, |first| first.start)..self.word.end;
        for token in self.later.iter().take_while(|token| token.start < line_end && token.kind != Kind::CloseBrace) {
            bytes.end = bytes.end.max(token.end);
            match token.kind {
                Kind::OpenBrace => return None,
                Kind::Semicolon => break,
                _ => {}
            }
        }
        Some(bytes)
    }

    pub fn last(&self) -> Option<Kind> {
        self.phrase().last().map(|token| token.kind)
    }

    /// What comes before the brace at that depth.
    pub fn header(&self, depth: usize) -> &'a [Token] {
        self.outline.open.get(depth).map_or(&[], |open| &self.tokens[open.header.clone()])
    }

    pub fn name(&self, token: Token) -> SmolStr {
        unquote(&self.text[token.range()]).unwrap_or_default()
    }

    /// The keyword and the name of the item whose braces the cursor is in.
    pub fn item(&self) -> Option<(Kind, SmolStr)> {
        let &[keyword, name, ..] = self.header(0) else { return None };
        Some((keyword.kind, self.name(name)))
    }

    /// Whether the innermost open parenthesis follows a name, and so holds arguments or parameters.
    pub fn is_in_call(&self) -> bool {
        self.outline.parentheses.iter().any(|&at| at > self.outline.phrase && is_name(self.tokens[at - 1].kind))
    }

    /// The names before the word, if dots join them to it.
    pub fn qualifiers(&self) -> Vec<SmolStr> {
        let pairs =
            self.phrase().rchunks_exact(2).take_while(|pair| is_name(pair[0].kind) && pair[1].kind == Kind::Dot);
        pairs.map(|pair| self.name(pair[0])).collect_vec().into_iter().rev().collect()
    }

    /// The parameters of the transition that the cursor is in, and what its `let`s bind, as they are written.
    pub fn locals(&self) -> Vec<&'a str> {
        let tokens = self.header(2).iter().chain(self.phrase()).copied();
        let bound = tokens.tuple_windows().flat_map(|(a, b, c)| match (a.kind, b.kind, c.kind) {
            (_, Kind::Let, name) if is_name(name) => Some(c),
            (Kind::OpenParen | Kind::Comma, name, Kind::Colon) if is_name(name) => Some(b),
            _ => None,
        });
        bound.map(|name| &self.text[name.range()]).collect()
    }
}
