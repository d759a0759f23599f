//! What checking starts from: a file with everything that it names, parsed or imported.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::import::Selection;
use crate::source::{FileId, Span};
use crate::syntax::ast;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnitId(u32);
cranelift_entity::entity_impl!(UnitId);

#[derive(Debug)]
pub struct Unit {
    pub file: FileId,
    pub role: UnitRole,
    /// False for another tool's file.
    pub is_spl: bool,
    pub tree: Arc<ast::File>,
}

/// Why a file is part of the program. One that is named in several ways has the first of those roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnitRole {
    /// The user named it. Its suites are the ones built.
    Main,
    /// All of its items count.
    Used,
    /// Only its features and constraints count.
    Features,
    /// Its model is the body of a `machine ... from`.
    Model,
}

#[derive(Debug, Default)]
pub struct Program {
    /// A file comes after those that it names.
    pub units: PrimaryMap<UnitId, Unit>,
    /// The file behind each `machine ... from`, by the span of its path.
    pub models: FxHashMap<Span, UnitId>,
    /// The configuration behind each `product ... from`, by the span of its path.
    pub selections: FxHashMap<Span, Selection>,
}

impl Program {
    /// The items of the files of which everything counts.
    pub fn items(&self) -> impl Iterator<Item = (&Unit, &ast::Item)> {
        let whole = self.units.values().filter(|unit| matches!(unit.role, UnitRole::Main | UnitRole::Used));
        whole.flat_map(|unit| unit.tree.items.iter().map(move |item| (unit, item)))
    }
}
