//! PlantUML's legacy activity syntax, in which each line is an arrow: `"Pay" --> [declined] "Try again"`.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::decoration::next_statement;
use super::markup::{plain, without_leading_style, without_style};
use super::{Line, Lines, after, after_any, group_name, is_word_character};
use crate::import::flow::{Diagram, Gather, Guard, Kind, NodeId, Piece};
use crate::import::reader::{Read, error};
use crate::source::Code;
use crate::syntax::ast::Name;

const CIRCLES: [&str; 2] = ["(*)", "(*top)"];

/// Whether a line shows that its diagram is in this syntax.
pub fn is_sign(text: &str) -> bool {
    let is_circle = |end: &str| CIRCLES.contains(&without_style(end));
    !text.starts_with(':') && split_arrow(text).is_some_and(|(from, _, to)| is_circle(from) || is_circle(to))
}

struct Arrows<'d> {
    diagram: &'d mut Diagram,
    /// By alias, or else by label.
    named: FxHashMap<SmolStr, Piece>,
    /// Where an arrow with no source starts.
    last: Option<NodeId>,
    /// The decision of each open `if`.
    open: Vec<NodeId>,
    partitions: Vec<Option<Name>>,
    entered: FxHashSet<NodeId>,
}

pub fn read(mut lines: Lines, diagram: &mut Diagram) -> Read<()> {
    let (named, last, open, partitions, entered) = Default::default();
    let mut arrows = Arrows { diagram, named, last, open, partitions, entered };
    while let Some(mut line) = next_statement(&mut lines)? {
        let mut is_open = false;
        let closes = |text: &str| {
            is_open ^= text.matches('"').count() % 2 == 1;
            !is_open
        };
        line.extend_until(&mut lines, closes, "`\"`")?;
        arrows.statement(&line.text, &line)?;
    }
    // With no initial node, flow starts wherever none comes in.
    if arrows.diagram[Diagram::ENTRY].exits.is_empty() {
        let mut free: Vec<NodeId> = arrows.named.values().map(|piece| piece.entry).collect();
        free.retain(|node| !arrows.entered.contains(node));
        free.sort();
        free.into_iter().for_each(|node| arrows.diagram.link(Diagram::ENTRY, node));
    }
    Ok(())
}

impl Arrows<'_> {
    fn statement(&mut self, text: &str, line: &Line) -> Read<()> {
        let stray = |message: &str| error(Code::Syntax, line.span, message, "this has nothing to belong to");
        if let Some(head) = after(text, "partition") {
            self.partitions.push(group_name(head, line.span));
        } else if after_any(text, &["}", "end partition"]).is_some() {
            self.partitions.pop();
        } else if after(text, "end if").is_some() {
            self.open.pop().ok_or_else(|| stray("no `if` is open here"))?;
        } else if let Some(rest) = after(text, "else") {
            self.last = Some(*self.open.last().ok_or_else(|| stray("no `if` is open here"))?);
            if !rest.is_empty() {
                self.arrow(rest, line)?;
            }
        } else if after(text, "if").is_some() {
            self.arrow(&format!("--> {text}"), line)?;
        } else if text.starts_with("==") && split_arrow(text).is_none() {
            self.last = Some(self.node(text, Kind::Action, line).exit);
        } else {
            self.arrow(text, line)?;
        }
        Ok(())
    }

    fn arrow(&mut self, text: &str, line: &Line) -> Read<()> {
        let (source, label, target) = split_arrow(text).ok_or_else(|| line.unknown())?;
        let from = match without_style(source) {
            "" => self
                .last
                .ok_or_else(|| error(Code::Syntax, line.span, "this arrow starts nowhere", "needs a source"))?,
            source if CIRCLES.contains(&source) => Diagram::ENTRY,
            source => self.node(source, Kind::Action, line).exit,
        };
        let to = match (after(target, "if"), without_style(target)) {
            (Some(test), _) => {
                let test = ["then", "Then", "THEN"].iter().find_map(|word| test.strip_suffix(word)).unwrap_or(test);
                let decision = self.node(without_style(test), Kind::Decision, line);
                self.open.push(decision.exit);
                decision
            }
            (_, "") => return Err(line.unknown()),
            (_, target) if CIRCLES.contains(&target) => self.diagram.add(Kind::Final, "", line.span).into(),
            (_, target) => self.node(target, Kind::Action, line),
        };
        let is_bar = self.diagram[from].kind == Kind::Fork;
        self.diagram.link_when(from, to.entry, if is_bar { Guard::None } else { Guard::of(&plain(label)) });
        self.diagram[from].exits.last_mut().into_iter().for_each(|edge| edge.span = line.span);
        self.entered.insert(to.entry);
        // Nothing leaves a final node, so the next arrow is another way on from the same source.
        self.last = Some(if self.diagram[to.exit].kind == Kind::Final { from } else { to.exit });
        Ok(())
    }

    /// `"label" as alias`, a bare name, or `===bar===`. A decision without an alias is always a new one.
    fn node(&mut self, written: &str, kind: Kind, line: &Line) -> Piece {
        if written.starts_with("==") {
            let name = written.trim_matches(['=', ' ']);
            return *self.named.entry(format_smolstr!("={name}")).or_insert_with(|| {
                let entry = self.diagram.add(Kind::Gather(Gather::Implicit), "", line.span);
                Piece { entry, exit: self.diagram.append(entry, Kind::Fork, name, line.span) }
            });
        }
        let (label, rest) = written.strip_prefix('"').and_then(|rest| rest.split_once('"')).unwrap_or((written, ""));
        let alias = after(without_leading_style(rest), "as").and_then(|alias| alias.split_whitespace().next());
        let key = alias.or((kind == Kind::Action).then_some(label));
        if let Some(&known) = key.and_then(|key| self.named.get(key)) {
            return known;
        }
        let node = self.diagram.add(kind, &plain(label), line.span);
        self.diagram[node].lane = self.partitions.last().cloned().flatten();
        self.named.extend(key.map(|key| (key.into(), node.into())));
        node.into()
    }
}

/// The source, the label and the target of an arrow.
fn split_arrow(text: &str) -> Option<(&str, &str, &str)> {
    let (mut is_quoted, mut previous) = (false, ' ');
    let (source, rest) = text.char_indices().find_map(|(at, c)| {
        is_quoted ^= c == '"';
        let is_inside = matches!(std::mem::replace(&mut previous, c), '-' | '.') || is_quoted;
        if is_inside { None } else { Some((&text[..at], after_arrow(&text[at..])?)) }
    })?;
    let rest = without_leading_style(rest);
    let (label, target) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("", rest));
    Some((source.trim(), label, target.trim()))
}

/// What follows an arrow such as `-->`, `-left->` or `-down[#red]->`.
fn after_arrow(text: &str) -> Option<&str> {
    fn unstyled(text: &str) -> &str {
        text.strip_prefix('[').and_then(|style| style.split_once(']')).map_or(text, |(_, rest)| rest)
    }
    let rest = unstyled(text.strip_prefix(['-', '.'])?.trim_start_matches(['-', '.']));
    let (direction, rest) = rest.split_at(rest.len() - rest.trim_start_matches(is_word_character).len());
    let is_direction = ["left", "right", "up", "down"].iter().any(|word| word.starts_with(&direction.to_lowercase()));
    unstyled(rest).trim_start_matches(['-', '.', '*']).strip_prefix('>').filter(|_| is_direction)
}
