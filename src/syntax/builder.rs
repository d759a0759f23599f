//! What the grammar's actions call to make nodes, and the errors that one node can have by itself.

use itertools::Itertools;

use super::ast::*;
use super::lexer::Comment;
use super::name::unquote;
use super::token::Kind;
use crate::source::{Code, Diagnostic, FileId, Span, closest};

/// A file's text, as the parser and its messages see it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub file: FileId,
    pub text: &'a str,
}

impl<'a> Source<'a> {
    pub fn span(self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }

    pub fn slice(self, start: u32, end: u32) -> &'a str {
        self.text.get(start as usize..end as usize).unwrap_or_default()
    }
}

/// What a token is used for, where its kind does not say and its layout depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// It starts a clause.
    Clause,
    /// The `?` or the `:` of a conditional.
    Conditional,
    /// A `(` that starts no arguments.
    Grouping,
    /// A `-` with one operand.
    Negation,
}

/// By where each token starts.
pub type Usages = Vec<(u32, Usage)>;

pub struct Builder<'a> {
    source: Source<'a>,
    comments: &'a [Comment],
    pub exprs: Exprs,
    pub found: Vec<Diagnostic>,
    pub usages: Usages,
}

pub fn pushed<T>(mut list: Vec<T>, last: T) -> Vec<T> {
    // Most lists stay at one, and a first `push` would make room for four.
    if list.is_empty() {
        return vec![last];
    }
    list.push(last);
    list
}

pub const GROUP_KINDS: [(&str, GroupKind); 4] = [
    ("mandatory", GroupKind::Mandatory),
    ("optional", GroupKind::Optional),
    ("or", GroupKind::Or),
    ("alternative", GroupKind::Alternative),
];

impl<'a> Builder<'a> {
    pub fn new(source: Source<'a>, comments: &'a [Comment]) -> Self {
        Self { source, comments, exprs: Exprs::default(), found: Vec::new(), usages: Vec::new() }
    }

    pub fn span(&self, start: u32, end: u32) -> Span {
        self.source.span(start, end)
    }

    /// Gives `node` back, having noted the usage of the token at `start`.
    pub fn noting<T>(&mut self, start: u32, usage: Usage, node: T) -> T {
        self.usages.push((start, usage));
        node
    }

    /// The `///` lines before the token at `start`.
    pub fn doc(&self, start: u32) -> Doc {
        let first = self.comments.partition_point(|comment| comment.before < start);
        let mut lines = (self.comments[first..].iter().take_while(|comment| comment.before == start))
            .filter_map(|comment| self.source.text[comment.token.range()].strip_prefix("///"))
            .filter(|line| !line.starts_with('/'))
            .map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())
            .peekable();
        lines.peek().is_some().then(|| lines.join("\n").into())
    }

    pub fn name(&mut self, start: u32, end: u32) -> Name {
        let written = self.source.slice(start, end);
        let text = unquote(written).unwrap_or_else(|escape| {
            let span = self.span(start + escape.start as u32, start + escape.end as u32);
            self.found.push(
                Diagnostic::new(Code::InvalidToken, format!("`{}` is not an escape", &written[escape]))
                    .label(span, "write `\\\\` for a backslash")
                    .note(r#"the escapes are `\"`, `\\`, `\n`, `\r`, `\t`, `\0` and `\u{e9}`"#)
                    .fix(self.span(span.start, span.start), "\\"),
            );
            written.into()
        });
        Name { text, span: self.span(start, end) }
    }

    pub fn tag(&mut self, start: u32, end: u32) -> Name {
        Name { span: self.span(start, end), ..self.name(start + 1, end) }
    }

    fn is_quoted(&self, name: &Name) -> bool {
        self.source.slice(name.span.start, name.span.end).starts_with('"')
    }

    pub fn item(&self, start: u32, mut kind: ItemKind, end: u32) -> Item {
        let doc = self.doc(start);
        if let ItemKind::Features(root @ Feature { doc: None, .. }) = &mut kind {
            root.doc.clone_from(&doc);
        }
        Item { kind, doc, span: self.span(start, end) }
    }

    pub fn import(&self, path: Vec<Name>) -> ItemKind {
        match path.as_slice() {
            [file] if self.is_quoted(file) => ItemKind::UseFile(file.clone()),
            _ => ItemKind::UseLibrary(path),
        }
    }

    pub fn named_group(&mut self, word: Name, members: Vec<Feature>) -> Group {
        let kind = GROUP_KINDS.iter().find(|(name, _)| *name == word.text).map(|&(_, kind)| kind);
        // An empty span is a name that recovery made up.
        if kind.is_none() && word.span.start < word.span.end {
            let error = Diagnostic::new(Code::Syntax, format!("`{}` is not a kind of group", word.text));
            let meant = match word.text.as_str() {
                "xor" | "alt" | "oneof" => Some("alternative"),
                "and" | "required" => Some("mandatory"),
                text => closest(text, GROUP_KINDS.map(|(name, _)| name)),
            };
            self.found.push(match meant {
                Some(meant) => error.label(word.span, format!("did you mean `{meant}`?")).fix(word.span, meant),
                None => error
                    .label(word.span, "expected `mandatory`, `optional`, `or`, `alternative` or a range like `[1..2]`"),
            });
        }
        Group { kind: kind.unwrap_or(GroupKind::Optional), span: word.span, members }
    }

    pub fn range_group(&mut self, size: Value, span: Span, members: Vec<Feature>) -> Group {
        let count = |bound: ExprId| match self.exprs[bound].kind {
            ExprKind::Int(count) => u32::try_from(count).ok(),
            _ => None,
        };
        let (Value::One(min @ max) | Value::Range(min, max)) = size;
        let kind = count(min).zip(count(max)).map(|(min, max)| GroupKind::Range { min, max });
        if kind.is_none() {
            self.found.push(
                Diagnostic::new(Code::Syntax, "a group's range must count features")
                    .label(span, "expected whole numbers, as in `[2]` or `[1..3]`"),
            );
        }
        Group { kind: kind.unwrap_or(GroupKind::Optional), span, members }
    }

    pub fn state(
        &mut self,
        roles: Vec<(Kind, Span)>,
        name: Name,
        clauses: Vec<Clause>,
        transitions: Vec<Transition>,
    ) -> MemberKind {
        let mut role = |wanted: Kind| {
            let mut written = roles.iter().filter(|(kind, _)| *kind == wanted).map(|&(_, span)| span);
            let first = written.next();
            self.found.extend(written.next().map(|again| {
                let message = format!("`{}` is written twice", wanted.spelling());
                Diagnostic::new(Code::Syntax, message).label(again, "remove this").fix(again, "")
            }));
            first
        };
        let (initial, is_final) = (role(Kind::Initial), role(Kind::Final).is_some());
        MemberKind::State(State { name, initial, is_final, clauses, transitions })
    }

    pub fn labelled(&self, label: Name, transition: Transition) -> Transition {
        let span = label.span.to(transition.span);
        Transition { label: Some(label), doc: self.doc(span.start), span, ..transition }
    }

    pub fn parallel(&mut self, sides: Vec<Behaviour>, span: Span) -> Behaviour {
        // The span of a behaviour in parentheses takes them in.
        let is_bare_sequence = |side: &&Behaviour| match &side.kind {
            BehaviourKind::Sequence(steps) => steps[0].span.start == side.span.start,
            _ => false,
        };
        for side in sides.iter().filter(is_bare_sequence) {
            self.found.push(
                Diagnostic::new(Code::MixedOperators, "`>>` and `||` are mixed without parentheses")
                    .label(side.span, "this whole sequence is one side of the `||`")
                    .help("put parentheses around the sequence, or around the steps that run in parallel")
                    .fix(side.span, format!("({})", self.source.slice(side.span.start, side.span.end))),
            );
        }
        Behaviour { kind: BehaviourKind::Parallel(sides), span }
    }

    pub fn expr(&mut self, kind: ExprKind, start: u32, end: u32) -> ExprId {
        self.exprs.push(kind, self.span(start, end))
    }

    /// A name by itself, as an expression.
    pub fn mention(&mut self, name: Name) -> ExprId {
        let kind = if self.is_quoted(&name) { ExprKind::Quoted(name.text) } else { ExprKind::Name(name.text) };
        self.exprs.push(kind, name.span)
    }

    pub fn literal(&mut self, kind: Kind, start: u32, end: u32) -> ExprId {
        let kind = literal(kind, self.source.slice(start, end)).unwrap_or_else(|(message, limit)| {
            self.found.push(Diagnostic::new(Code::InvalidToken, message).label(self.span(start, end), limit));
            ExprKind::Error
        });
        self.expr(kind, start, end)
    }
}

/// What is wrong with a literal, and the limit that it passes.
type Flaw = (&'static str, &'static str);

fn literal(kind: Kind, text: &str) -> Result<ExprKind, Flaw> {
    const TOO_LARGE: &str = "this number is too large";
    match kind {
        Kind::Int => (text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)))
            .map(ExprKind::Int)
            .map_err(|_| (TOO_LARGE, "the largest whole number is 18446744073709551615")),
        Kind::Decimal => (text.parse().ok().filter(|number: &f64| number.is_finite()))
            .map(ExprKind::Decimal)
            .ok_or((TOO_LARGE, "the largest number is about 1.79e308")),
        Kind::Duration => microseconds(text).map(ExprKind::Microseconds),
        Kind::Bits => {
            let digits = text[1..text.len() - 2].into();
            Ok(if text.ends_with('B') { ExprKind::Bits(digits) } else { ExprKind::Octets(digits) })
        }
        Kind::True | Kind::False => Ok(ExprKind::Bool(kind == Kind::True)),
        _ => Ok(ExprKind::Wildcard),
    }
}

/// Each unit of time, largest first, and how many decimal places of it are whole microseconds.
pub const UNITS: [(&str, usize); 3] = [("s", 6), ("ms", 3), ("us", 0)];

fn microseconds(text: &str) -> Result<u64, Flaw> {
    let in_unit = UNITS.iter().rev().find_map(|&(unit, places)| Some((text.strip_suffix(unit)?, places)));
    let (number, places) = in_unit.unwrap_or((text, 0));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let fraction = fraction.trim_end_matches('0');
    if fraction.len() > places {
        return Err(("this duration is too fine", "time is counted in whole microseconds"));
    }
    (format!("{whole}{fraction:0<places$}").parse())
        .map_err(|_| ("this duration is too long", "the longest is 18446744073709551615us"))
}
