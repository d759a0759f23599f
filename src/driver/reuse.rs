//! Reading a program again after an edit, without parsing or importing the files that did not change.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Compiler;
use super::load::load_program;
use crate::check::Program;
use crate::import;
use crate::source::{Diagnostic, Diagnostics, FileId, Files, Sources};
use crate::syntax::{ast, parse};

/// The syntax trees of the last reading. Spans hold a file's id, so a tree serves only a file that gets the same id.
#[derive(Clone, Default)]
pub struct Trees(FxHashMap<FileId, Kept>);

#[derive(Clone)]
struct Kept {
    /// The file, and then those that its importer read.
    texts: Vec<(PathBuf, Arc<str>)>,
    tree: Arc<ast::File>,
    found: Vec<Diagnostic>,
}

/// A file and everything that it names, parsed as far as that goes, and not yet checked.
pub struct Reading {
    pub program: Program,
    pub sources: Sources,
    pub diagnostics: Diagnostics,
}

impl Trees {
    /// Reads a program, and keeps its trees for the next time.
    pub fn read(&mut self, files: &dyn Files, path: &Path) -> Reading {
        let mut compiler = Compiler::new(files);
        compiler.trees = Some(std::mem::take(self));
        let program = load_program(&mut compiler, &[path], None);
        *self = compiler.trees.unwrap_or_default();
        self.0.retain(|&file, _| program.units.values().any(|unit| unit.file == file));
        Reading { program, sources: compiler.sources, diagnostics: compiler.diagnostics }
    }
}

impl Compiler<'_> {
    /// Parses or imports the file that was read last.
    pub(super) fn tree_of(&mut self, file: FileId, is_spl: bool) -> Option<Arc<ast::File>> {
        if let Some(tree) = self.kept_tree(file) {
            return Some(tree);
        }
        let before = self.diagnostics.as_slice().len();
        let tree = Arc::new(if is_spl {
            parse(file, &self.sources[file].text, &mut self.diagnostics)
        } else {
            import::read(file, &mut self.importer())?
        });
        if let Some(trees) = &mut self.trees {
            let texts = self.sources.iter().skip(file.index()).map(|read| (read.path.clone(), read.text.clone()));
            let found = self.diagnostics.as_slice()[before..].to_vec();
            trees.0.insert(file, Kept { texts: texts.collect(), tree: tree.clone(), found });
        }
        Some(tree)
    }

    fn kept_tree(&mut self, file: FileId) -> Option<Arc<ast::File>> {
        let kept = self.trees.as_ref()?.0.get(&file)?;
        let ((path, text), imported) = kept.texts.split_first()?;
        let is_unchanged = |(path, text): &(PathBuf, Arc<str>)| {
            let mut now = Sources::default();
            now.load(self.files, path, None).is_ok_and(|file| now[file].text == *text)
        };
        if self.sources[file].path != *path || self.sources[file].text != *text || !imported.iter().all(is_unchanged) {
            return None;
        }
        imported.iter().for_each(|(path, text)| _ = self.sources.add(path, text.clone()));
        self.diagnostics.extend(kept.found.iter().cloned());
        Some(kept.tree.clone())
    }
}
