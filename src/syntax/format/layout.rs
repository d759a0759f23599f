//! Puts pieces on lines.
//!
//! A block stays on one line if it was on one and fits; otherwise each phrase in it gets a line. A phrase wraps at a
//! joint when what follows, up to the next joint that is no stronger, does not fit (the inconsistent breaks of Oppen,
//! 1980). No look ahead passes the end of a line, so the cost is linear. Every line break that is made here is one that
//! a second run would keep, which makes formatting idempotent.

use std::iter::repeat_n;

use super::pieces::{Gap, Piece, Strength, Wrap};
use crate::syntax::token::Kind;

const WIDTH: usize = 120;
const INDENT: usize = 2;
/// A wrapped line is indented by at most this many steps more than its phrase.
const DEEPEST_WRAP: usize = 16;

pub fn lay_out(pieces: &[Piece]) -> String {
    let mut page = Page::default();
    let mut rest = pieces;
    while let [piece, after @ ..] = rest {
        if piece.kind == Kind::CloseBrace {
            page.depth = page.depth.saturating_sub(1);
        }
        match page.wrap_before(rest) {
            Some(steps) => page.start_line(steps, piece.wrap),
            None => page.pad(piece.spaces.into()),
        }
        page.write(piece);
        rest = after;
        if piece.kind == Kind::OpenBrace {
            let one_line = page.one_line_block(after);
            page.depth += usize::from(one_line.is_empty());
            for piece in one_line.iter().filter(|piece| !piece.is_last_comma) {
                page.pad(piece.spaces.into());
                page.write(piece);
            }
            rest = &after[one_line.len()..];
        }
    }
    page.text
}

#[derive(Default)]
struct Page {
    text: String,
    column: usize,
    /// How many blocks are open.
    depth: usize,
    /// The joints at which this phrase is wrapped around the current line, weakest first.
    wrapped: Vec<Strength>,
}

impl Page {
    /// If the first of the pieces starts a line, how many steps further in than its phrase.
    fn wrap_before(&mut self, pieces: &[Piece]) -> Option<usize> {
        match (pieces[0].gap, pieces[0].wrap) {
            (_, Wrap::Never) => None,
            (Gap::Phrase, _) => {
                self.wrapped.clear();
                Some(0)
            }
            (Gap::Solid, _) => Some(self.wrapped.len() + 1),
            (Gap::Joint(joint), Wrap::IfNeeded) if self.wrapped.last() <= Some(&joint) && self.fits(joint, pieces) => {
                None
            }
            (Gap::Joint(joint), _) => {
                self.wrapped.truncate(self.wrapped.partition_point(|&outer| outer < joint));
                self.wrapped.push(joint);
                Some(self.wrapped.len() + usize::from(joint.parentheses))
            }
        }
    }

    /// Whether the line has room for the pieces that come before the next chance to break it as well as at `joint`.
    fn fits(&self, joint: Strength, pieces: &[Piece]) -> bool {
        let holds = |piece: &&Piece| match (piece.gap, piece.wrap) {
            (Gap::Joint(next), Wrap::IfNeeded) => next > joint,
            (_, wrap) => wrap == Wrap::Never,
        };
        let mut column = self.column;
        pieces[..1].iter().chain(pieces[1..].iter().take_while(holds)).all(|piece| {
            column += width(piece);
            column <= WIDTH
        })
    }

    /// The pieces after a `{`, up to and including its `}`, if they all stay on this line. Otherwise none.
    fn one_line_block<'a, 'b>(&self, pieces: &'a [Piece<'b>]) -> &'a [Piece<'b>] {
        if pieces[0].kind == Kind::CloseBrace {
            return &pieces[..1];
        }
        let (mut column, mut depth) = (self.column, 1);
        for (at, piece) in pieces.iter().enumerate().filter(|(_, piece)| !piece.is_last_comma) {
            column += width(piece);
            depth += i32::from(piece.kind == Kind::OpenBrace) - i32::from(piece.kind == Kind::CloseBrace);
            let comma = usize::from(depth == 0 && pieces[at + 1].kind == Kind::Comma);
            if column + comma > WIDTH || piece.starts_line || piece.text.contains('\n') {
                break;
            }
            if depth == 0 {
                return &pieces[..=at];
            }
        }
        &[]
    }

    fn start_line(&mut self, steps: usize, wrap: Wrap) {
        if !self.text.is_empty() {
            self.text.push_str(if wrap == Wrap::BlankLine { "\n\n" } else { "\n" });
        }
        self.column = 0;
        self.pad(INDENT * (self.depth + steps.min(DEEPEST_WRAP)));
    }

    fn pad(&mut self, spaces: usize) {
        if !self.text.is_empty() {
            self.text.extend(repeat_n(' ', spaces));
            self.column += spaces;
        }
    }

    fn write(&mut self, piece: &Piece) {
        for (number, line) in piece.lines().enumerate() {
            if number > 0 {
                self.text.push('\n');
                self.column = 0;
            }
            self.text.push_str(line);
            self.column += line.chars().count();
        }
    }
}

/// The room that a piece needs. A comment that ends its line may pass the margin.
fn width(piece: &Piece) -> usize {
    match piece.kind {
        Kind::LineComment => 0,
        _ => usize::from(piece.spaces) + piece.lines().next().unwrap_or_default().chars().count(),
    }
}
