//! Cuts a file into its tokens and comments, and says of the gap before each how it may be filled.

use crate::syntax::builder::{Source, Usage, Usages};
use crate::syntax::lexer::{Comment, lex};
use crate::syntax::outline::Outline;
use crate::syntax::parser::usages;
use crate::syntax::token::{Kind, Token};

/// A token or a comment. The last piece of a file is empty.
pub struct Piece<'a> {
    pub text: &'a str,
    pub kind: Kind,
    /// How many spaces go before it, if no line break does.
    pub spaces: u16,
    pub gap: Gap,
    pub wrap: Wrap,
    /// Whether the author had a line break before it.
    pub starts_line: bool,
    /// Whether it is the comma that ends a list, which is shown only if the list takes several lines.
    pub is_last_comma: bool,
}

impl Piece<'_> {
    /// Only a block comment has more than one.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split('\n').map(str::trim_end)
    }
}

/// What is between two tokens. The comments there share it with the second.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// Before a phrase, or before the `}` after the last one.
    Phrase,
    /// A place to wrap a long phrase.
    Joint(Strength),
    /// Only a comment breaks the line here.
    Solid,
}

/// How firmly a joint holds: first by the parentheses around it, then by what it joins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Strength {
    pub parentheses: u16,
    link: Link,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    Clause,
    Arrow,
    Comma,
    Conditional,
    Iff,
    Implies,
    Or,
    Then,
    Choice,
    And,
    Comparison,
    Sum,
    Product,
}

/// Whether a line break goes before a piece.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wrap {
    Never,
    IfNeeded,
    Always,
    BlankLine,
}

/// The pieces of a text, unless it has a syntax error.
pub fn cut(source: Source<'_>) -> Option<Vec<Piece<'_>>> {
    let lexed = lex(source.text);
    let (tokens, comments) = (&lexed.tokens, &lexed.comments[..]);
    let pieces = Vec::with_capacity(tokens.len() + comments.len() + 1);
    let mut cutter = Cutter { source, tokens, usages: usages(source, tokens)?, comments, pieces, end: 0 };
    let mut outline = Outline::default();
    for (at, &token) in tokens.iter().enumerate() {
        let closes = |next: &Token| matches!(next.kind, Kind::CloseBrace | Kind::CloseParen);
        if token.kind == Kind::CloseBrace && outline.holds().is_list() && tokens[at - 1].kind != Kind::OpenBrace {
            cutter.push_last_comma();
        }
        if !(token.kind == Kind::Comma && tokens.get(at + 1).is_some_and(closes)) {
            cutter.push(token, cutter.spacing(at, &outline));
        }
        outline.pass(tokens, at);
    }
    let end = Token::made_up(Kind::CloseBrace, source.text.len() as u32);
    cutter.push(end, Spacing { gap: Gap::Phrase, spaces: 0, wrap: Wrap::Always });
    Some(cutter.pieces)
}

/// What goes before a token that has no comments before it.
#[derive(Clone, Copy)]
struct Spacing {
    gap: Gap,
    spaces: u16,
    wrap: Wrap,
}

struct Cutter<'a, 'b> {
    source: Source<'a>,
    tokens: &'b [Token],
    usages: Usages,
    /// Those not yet placed.
    comments: &'b [Comment],
    pieces: Vec<Piece<'a>>,
    /// Where the last piece ends.
    end: u32,
}

impl Cutter<'_, '_> {
    fn usage(&self, token: Token) -> Option<Usage> {
        self.usages.binary_search_by_key(&token.start, |&(start, _)| start).ok().map(|found| self.usages[found].1)
    }

    fn spacing(&self, at: usize, outline: &Outline) -> Spacing {
        let token = self.tokens[at];
        if outline.phrase == at || token.kind == Kind::CloseBrace {
            let is_empty = token.kind == Kind::CloseBrace && self.tokens[at - 1].kind == Kind::OpenBrace;
            return Spacing { gap: Gap::Phrase, spaces: u16::from(!is_empty), wrap: Wrap::IfNeeded };
        }
        let last = self.tokens[at - 1];
        let Some(link) = self.link(last, token) else {
            return Spacing { gap: Gap::Solid, spaces: u16::from(!self.touch(last, token)), wrap: Wrap::Never };
        };
        // A line that the author broke after an operator is broken before it.
        let after = self.source.slice(token.end, self.tokens[at + 1].start);
        let ends_line =
            !matches!(link, Link::Clause | Link::Comma) && line_breaks(after) > 0 && after.trim().is_empty();
        let gap = Gap::Joint(Strength { parentheses: outline.parentheses.len() as u16, link });
        Spacing { gap, spaces: 1, wrap: if ends_line { Wrap::Always } else { Wrap::IfNeeded } }
    }

    /// What the gap between two tokens joins, if a line may break there.
    fn link(&self, last: Token, token: Token) -> Option<Link> {
        use Kind::*;
        Some(match (token.kind, self.usage(token)) {
            (_, Some(Usage::Clause)) => Link::Clause,
            (CloseParen, _) => return None,
            _ if last.kind == Comma => Link::Comma,
            (_, Some(Usage::Conditional)) => Link::Conditional,
            (Arrow, _) => Link::Arrow,
            (Iff, _) => Link::Iff,
            (Implies, _) => Link::Implies,
            (Or, _) => Link::Or,
            (Then, _) => Link::Then,
            (Choice, _) => Link::Choice,
            (And, _) => Link::And,
            (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, _) => Link::Comparison,
            (Plus | Minus, None) => Link::Sum,
            (Star | Slash | Percent, _) => Link::Product,
            _ => return None,
        })
    }

    /// Whether no space goes between two tokens.
    fn touch(&self, last: Token, token: Token) -> bool {
        use Kind::*;
        match (last.kind, token.kind) {
            (_, Semicolon | Comma | Colon | CloseParen | CloseBracket | Dot | Dots) => true,
            (OpenParen | OpenBracket | Dot | Dots | Bang, _) => true,
            (Minus, _) => self.usage(last) == Some(Usage::Negation),
            (Question, _) => self.usage(last) != Some(Usage::Conditional),
            (Colon | Arrow | Slash, _) => false,
            (_, OpenParen) => self.usage(token) != Some(Usage::Grouping),
            _ => false,
        }
    }

    fn push_last_comma(&mut self) {
        let (kind, gap, wrap) = (Kind::Comma, Gap::Solid, Wrap::Never);
        self.pieces.push(Piece { text: ",", kind, spaces: 0, gap, wrap, starts_line: false, is_last_comma: true });
    }

    /// Adds a token and the comments before it.
    fn push(&mut self, token: Token, spacing: Spacing) {
        let first = self.pieces.len();
        while let Some((comment, later)) = self.comments.split_first().filter(|(it, _)| it.token.start < token.start) {
            self.comments = later;
            let space = self.source.slice(self.end, comment.token.start);
            // Comments at the ends of lines may have been lined up.
            let spaces = if comment.token.kind == Kind::LineComment {
                space.len() - space.trim_end_matches(' ').len()
            } else {
                1
            };
            self.push_one(comment.token, spacing.gap, u16::try_from(spaces.max(1)).unwrap_or(1));
        }
        let has_comments = self.pieces.len() > first;
        let ends_something = matches!(token.kind, Kind::Comma | Kind::Semicolon | Kind::CloseParen);
        self.push_one(token, spacing.gap, if has_comments { u16::from(!ends_something) } else { spacing.spaces });
        match &mut self.pieces[first..] {
            [only] if spacing.gap == Gap::Solid => only.wrap = Wrap::Never,
            [.., last] if token.kind == Kind::CloseBrace => last.wrap = spacing.wrap,
            all if all.iter().all(|piece| piece.wrap == Wrap::Never) => all[0].wrap = spacing.wrap,
            _ => {}
        }
    }

    /// Adds a piece with the line breaks that the author put before it.
    fn push_one(&mut self, token: Token, gap: Gap, spaces: u16) {
        let opens_block = self.pieces.last().is_some_and(|last| last.kind == Kind::OpenBrace);
        let wrap = match line_breaks(self.source.slice(self.end, token.start)) {
            0 => Wrap::Never,
            2.. if gap == Gap::Phrase && !opens_block => Wrap::BlankLine,
            _ => Wrap::Always,
        };
        let (text, starts_line) = (self.source.slice(token.start, token.end), wrap != Wrap::Never);
        self.pieces.push(Piece { text, kind: token.kind, spaces, gap, wrap, starts_line, is_last_comma: false });
        self.end = token.end;
    }
}

fn line_breaks(space: &str) -> usize {
    let count = |end: u8| space.bytes().filter(|&byte| byte == end).count();
    match count(b'\n') {
        0 => count(b'\r'),
        lines => lines,
    }
}
