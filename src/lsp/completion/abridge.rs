//! A document cut down to what completion needs of it.
//!
//! Without the phrase that is being typed it parses, where recovery might take the next declaration for that phrase's
//! end. Without its transitions it is short, and stays the same through most edits, so it is seldom parsed at all.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::site::Site;
use crate::lsp::index::Role;
use crate::syntax::{Holds, Kind, Outline, Token};

/// How much is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Declarations,
    /// Also each different `input / outputs` of a machine, once.
    Messages,
    All,
}

impl Detail {
    pub fn needed_for(roles: &[Role]) -> Self {
        let needs = |role: &Role| match role {
            Role::Input | Role::Output => Self::Messages,
            Role::Tag | Role::Element | Role::Step => Self::All,
            _ => Self::Declarations,
        };
        roles.iter().map(needs).max().unwrap_or(Self::Declarations)
    }
}

pub fn abridge(text: &str, all: &[Token], site: &Site, detail: Detail) -> String {
    let tokens = with_their_spaces(all, site.phrase_bytes().unwrap_or_default());
    let count = |kind: Kind| tokens.iter().filter(|token| token.kind == kind).count();
    // With a brace too many or too few, what looks like a transition may be a state.
    let is_all_kept = detail == Detail::All || count(Kind::OpenBrace) != count(Kind::CloseBrace);
    let (mut kept, mut outline, mut heads, mut at) = (String::new(), Outline::default(), FxHashSet::default(), 0);
    while let Some(token) = tokens.get(at) {
        let item = outline.open.first().map(|item| item.header.start);
        if is_all_kept || at != outline.phrase || !declares_nothing(&tokens, &outline) {
            kept.push_str(&text[token.range()]);
            outline.pass(&tokens, at);
            at += 1;
            continue;
        }
        let phrase = &tokens[at..outline.phrase_end(&tokens, at)];
        if detail == Detail::Messages && item.is_some_and(|item| tokens[item].kind == Kind::Machine) {
            // An input that is half typed, and could not be cut, is not to be offered.
            let is_at_cursor = |head: &Range<usize>| (head.start..=head.end).contains(&(site.cursor as usize));
            let head = head(phrase).filter(|head| !is_at_cursor(head) || site.phrase_bytes().is_some());
            let new = head.map(|head| &text[head]).filter(|head| heads.insert((item, head.trim_start())));
            kept.extend(new.into_iter().flat_map(|head| [head, ";"]));
        }
        at += phrase.len();
        outline.phrase = at;
    }
    kept
}

/// The tokens outside `cut`, each widened by the space and the comments before it.
fn with_their_spaces(all: &[Token], cut: Range<u32>) -> Vec<Token> {
    let starts = [0].into_iter().chain(all.iter().map(|token| token.end));
    let outside = all.iter().zip(starts).filter(|(token, _)| !cut.contains(&token.start));
    outside.map(|(&token, start)| Token { start, ..token }).collect()
}

/// Whether the phrase that starts here is a transition, a flow or a constraint.
fn declares_nothing(tokens: &[Token], outline: &Outline) -> bool {
    let item = outline.open.first().map(|item| tokens[item.header.start].kind);
    let kind = |ahead: usize| tokens.get(outline.phrase + ahead).map(|token| token.kind);
    match (item, outline.open.len()) {
        _ if kind(0) == Some(Kind::CloseBrace) || outline.holds() != Holds::Statements => false,
        (None, _) => kind(0) == Some(Kind::Constraint),
        (Some(Kind::Machine | Kind::Entity), 2) => true,
        (Some(Kind::Net), 1) => kind(0) == Some(Kind::Transition),
        (Some(Kind::Activity), 1) => kind(1) == Some(Kind::Arrow),
        _ => false,
    }
}

/// The bytes of a transition's input and outputs.
fn head(transition: &[Token]) -> Option<Range<usize>> {
    use Kind::*;
    let unlabelled = if transition.get(1)?.kind == Colon { &transition[2..] } else { transition };
    let head =
        unlabelled.split(|token| matches!(token.kind, Arrow | If | When | Tag | OpenBrace | Semicolon)).next()?;
    Some(head.first()?.start as usize..head.last()?.end as usize)
}
