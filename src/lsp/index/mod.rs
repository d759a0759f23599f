//! What each name in a spec stands for, in all four notations.
//!
//! It is made from the syntax trees alone, so it is there while the checker would stop at an error. One walk gathers
//! the symbols and the mentions; a mention's [`Role`] says in which scopes to look, and completion offers the same ones.

mod members;
mod scopes;
mod walk;

use std::sync::OnceLock;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::check::Program;
use crate::source::Span;
use crate::syntax::ast::{Doc, Name, Notation};
use scopes::{Matches, Scope, Space, Table};

pub use scopes::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(u32);
cranelift_entity::entity_impl!(SymbolId);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Feature,
    Product,
    Model(Notation),
    Test,
    Suite,
    Enum,
    Variant,
    Constant,
    Variable,
    Parameter,
    Timer,
    State,
    /// One without a label has no name of its own, and goes by its trigger.
    Transition,
    Place,
    Node,
    Object,
    /// A chain of an activity's edges.
    Edge,
    Gate,
    Message,
    // The rest are declared by their first use.
    Input,
    Output,
    Lane,
    Tag,
}

impl Kind {
    pub fn noun(self) -> String {
        match self {
            Self::Model(notation) => notation.to_string(),
            Self::Lane => "swimlane".to_owned(),
            Self::Tag => "requirement".to_owned(),
            other => format!("{other:?}").to_lowercase(),
        }
    }

    pub fn is_declared_by_use(self) -> bool {
        matches!(self, Self::Input | Self::Output | Self::Lane | Self::Tag)
    }
}

pub struct Symbol {
    pub name: SmolStr,
    pub kind: Kind,
    /// Its name.
    pub span: Span,
    /// Its whole declaration.
    pub extent: Span,
    pub doc: Doc,
    pub owner: Option<SymbolId>,
}

/// A name where it is written.
pub struct Mention {
    pub name: Name,
    pub role: Role,
    /// The innermost symbol that it is written in.
    pub within: Option<SymbolId>,
    pub declares: Option<SymbolId>,
}

/// A mention and a symbol that it stands for. Some stand for several, such as a place that two nets share.
#[derive(Clone, Copy)]
pub struct Use {
    pub span: Span,
    pub symbol: SymbolId,
    pub is_declaration: bool,
}

#[derive(Default)]
pub struct Index {
    /// An owner comes before what it owns.
    pub symbols: PrimaryMap<SymbolId, Symbol>,
    pub mentions: Vec<Mention>,
    tables: FxHashMap<(Scope, Space), Table>,
    /// The names of the models that a whole is made of, that an activity or its node calls, or that a test or suite is for.
    parts: FxHashMap<SymbolId, Vec<SmolStr>>,
    /// For each model, the scope that it shares with all those that it is composed with.
    shared: FxHashMap<SymbolId, Scope>,
    uses: OnceLock<Vec<Use>>,
}

impl std::ops::Index<SymbolId> for Index {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id]
    }
}

impl Index {
    pub fn new(program: &Program) -> Self {
        walk::index(program, true)
    }

    /// Without the mentions in constraints, of which an imported feature model may have very many.
    pub fn of_symbols(program: &Program) -> Self {
        walk::index(program, false)
    }

    /// In the order of their spans.
    pub fn uses(&self) -> &[Use] {
        self.uses.get_or_init(|| {
            let (mut uses, mut previous) = (Vec::with_capacity(self.mentions.len()), Matches::new());
            for mention in &self.mentions {
                previous = self.resolve(mention, &previous);
                let span = mention.name.span;
                uses.extend(previous.iter().map(|&symbol| Use {
                    span,
                    symbol,
                    is_declaration: mention.declares.is_some(),
                }));
            }
            uses.sort_by_key(|it| it.span);
            uses
        })
    }

    /// The uses of the name at a place, which may be at its end.
    pub fn uses_at(&self, place: Span) -> &[Use] {
        let before = &self.uses()
            [..self.uses().partition_point(|it| (it.span.file, it.span.start) <= (place.file, place.start))];
        let Some(last) = before.last().filter(|last| covers(last.span, place)) else { return &[] };
        &before[before.partition_point(|it| it.span < last.span)..]
    }

    /// The symbols whose declarations hold a place, the innermost first.
    pub fn around(&self, place: Span) -> impl Iterator<Item = SymbolId> {
        let holds = move |symbol: &Symbol| covers(symbol.extent, place) && !symbol.kind.is_declared_by_use();
        self.symbols.iter().rev().filter(move |(_, symbol)| holds(symbol)).map(|(id, _)| id)
    }

    /// A symbol, its owner, and so on.
    pub fn lineage(&self, symbol: Option<SymbolId>) -> impl Iterator<Item = SymbolId> {
        std::iter::successors(symbol, |&symbol| self[symbol].owner)
    }

    pub fn outermost(&self, symbol: SymbolId) -> SymbolId {
        self.lineage(Some(symbol)).last().unwrap_or(symbol)
    }
}

pub fn covers(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}

/// A dotted path as one name.
pub fn joined(path: &[Name]) -> Option<Name> {
    Some(Name::new(path.iter().map(|name| &name.text).join("."), path.first()?.span.to(path.last()?.span)))
}
