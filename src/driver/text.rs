//! Files to `.spl` text: formatting one's own, and translating another tool's.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::Compiler;
use super::load::load_program;
use crate::check::{UnitRole, check};
use crate::import::is_foreign;
use crate::syntax::ast::{self, ItemKind};
use crate::syntax::{self, Text};

impl Compiler<'_> {
    /// The text of a `.spl` file, formatted. The files that it names are not read.
    pub fn format(&mut self, path: &Path) -> Option<String> {
        let file = self.read(path, None)?;
        syntax::format(file, &self.sources[file].text, &mut self.diagnostics)
    }

    /// Another tool's file as `.spl`, after the feature model in `features`. One that is `.spl` already is only named.
    pub fn import(&mut self, path: &Path, features: Option<&Path>) -> Option<String> {
        let mut program = self.unless_it_fails(|compiler| load_program(compiler, &[path], features))?;
        let has_model = |tree: &ast::File| tree.items.iter().any(|item| matches!(item.kind, ItemKind::Model(_)));
        // A model by itself may name features that its user has yet to declare.
        if features.is_some() || !program.units.values().any(|unit| has_model(&unit.tree)) {
            self.unless_it_fails(|compiler| check(&program, &mut compiler.diagnostics))?;
        }
        let own_features = features.filter(|path| !is_foreign(path));
        let reference = own_features.map(|path| format!("features from {};\n", Text(&path.to_string_lossy())));
        let units = program.units.values_mut().filter(|unit| unit.role == UnitRole::Main || own_features.is_none());
        let printed = units.map(|unit| {
            if unit.role == UnitRole::Features {
                Arc::make_mut(&mut unit.tree)
                    .items
                    .retain(|item| matches!(item.kind, ItemKind::Features(_) | ItemKind::Constraint(_)));
            }
            syntax::print(&unit.tree)
        });
        Some(reference.into_iter().chain(printed).join("\n"))
    }
}
