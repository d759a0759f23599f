//! Reading a file and everything that it names: `use`, `features from`, `machine ... from` and `product ... from`.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Compiler;
use crate::check::{Program, Unit, UnitId, UnitRole, unknown};
use crate::import;
use crate::source::{Code, Diagnostic, FileId, Span};
use crate::syntax::ast::{self, ItemKind, ModelBody, Name, ProductBody};

/// The modules of `stdlib/`, which are part of the binary.
pub const LIBRARY: &[(&str, &str)] = &[
    ("std.mobile", include_str!("../../stdlib/mobile.spl")),
    ("std.platforms", include_str!("../../stdlib/platforms.spl")),
    ("std.protocol", include_str!("../../stdlib/protocol.spl")),
];

/// How long a chain of files that each name the next may be.
const MOST_NESTED_FILES: usize = 100;

pub(super) fn load_program(compiler: &mut Compiler, paths: &[&Path], features: Option<&Path>) -> Program {
    let mut loader = Loader { compiler, program: Program::default(), loaded: FxHashMap::default(), open: Vec::new() };
    features.into_iter().for_each(|path| _ = loader.file(path, UnitRole::Features, None));
    paths.iter().for_each(|path| _ = loader.file(path, UnitRole::Main, None));
    loader.program
}

impl Compiler<'_> {
    pub(super) fn read(&mut self, path: &Path, named_at: Option<Span>) -> Option<FileId> {
        self.diagnostics.ok(self.sources.load(self.files, path, named_at))
    }

    /// A path that a file names is relative to that file. One in a flag is relative to the working directory.
    pub(super) fn resolve(&self, path: &Name) -> PathBuf {
        self.sources[path.span.file].path.parent().unwrap_or(Path::new("")).join(path.text.as_str())
    }

    pub(super) fn importer(&mut self) -> import::Context<'_> {
        import::Context { files: self.files, sources: &mut self.sources, diagnostics: &mut self.diagnostics }
    }

    pub(super) fn read_selection(&mut self, path: &Name) -> Option<import::Selection> {
        let file = self.read(&self.resolve(path), Some(path.span))?;
        import::read_product(file, &mut self.importer())
    }
}

struct Loader<'c, 'a> {
    compiler: &'c mut Compiler<'a>,
    program: Program,
    loaded: FxHashMap<PathBuf, Option<UnitId>>,
    /// The files being read, each with the place that names it.
    open: Vec<(PathBuf, Option<Span>)>,
}

impl Loader<'_, '_> {
    fn file(&mut self, path: &Path, role: UnitRole, named_at: Option<Span>) -> Option<UnitId> {
        let identity = self.compiler.files.identity(path);
        self.once(identity, role, named_at, |compiler| {
            if import::is_log(path, compiler.files) {
                let (file, tree) = import::read_log(path, compiler.idle_minutes, &mut compiler.importer())?;
                return Some(Unit { file, role, is_spl: false, tree: tree.into() });
            }
            let file = compiler.read(path, named_at)?;
            let is_spl = !import::is_foreign(path);
            Some(Unit { file, role, is_spl, tree: compiler.tree_of(file, is_spl)? })
        })
    }

    fn library(&mut self, path: &[Name]) {
        let span = path[0].span.to(path[path.len() - 1].span);
        let name = Name::new(path.iter().map(|name| &name.text).join("."), span);
        let Some(&(name, text)) = LIBRARY.iter().find(|&&(known, _)| known == name.text) else {
            let known = || LIBRARY.iter().map(|&(name, _)| name);
            let mut error = unknown("module", &name, known()).note(format!("the library has {}", known().join(", ")));
            error.fix.iter_mut().for_each(|fix| fix.replacement.retain(|c| c != '"'));
            return self
                .compiler
                .diagnostics
                .push(error.help("a file of your own is named in quotes: `use \"payment.spl\";`"));
        };
        let shown = format!("<{name}>");
        self.once(shown.clone().into(), UnitRole::Used, Some(span), |compiler| {
            let file = compiler.sources.add(shown, text);
            Some(Unit { file, role: UnitRole::Used, is_spl: true, tree: compiler.tree_of(file, true)? })
        });
    }

    /// Adds a unit after all that it names, unless it is there already.
    fn once(
        &mut self,
        identity: PathBuf,
        role: UnitRole,
        named_at: Option<Span>,
        read: impl FnOnce(&mut Compiler) -> Option<Unit>,
    ) -> Option<UnitId> {
        if let Some(&known) = self.loaded.get(&identity) {
            known.into_iter().for_each(|id| self.program.units[id].role = role.min(self.program.units[id].role));
            return known;
        }
        if let Some(error) = self.refusal(&identity, named_at) {
            self.compiler.diagnostics.push(error);
            return None;
        }
        self.open.push((identity.clone(), named_at));
        let id = read(self.compiler).map(|unit| {
            unit.tree.items.iter().for_each(|item| self.follow(item, role));
            self.program.units.push(unit)
        });
        self.open.pop();
        self.loaded.insert(identity, id);
        id
    }

    fn refusal(&self, identity: &Path, named_at: Option<Span>) -> Option<Diagnostic> {
        if let Some(first) = self.open.iter().position(|(open, _)| open == identity) {
            let error = Diagnostic::new(Code::UseCycle, "these files use each other in a circle")
                .label(named_at?, "this closes the circle");
            let earlier = self.open[first + 1..].iter().filter_map(|&(_, span)| span);
            return Some(
                earlier
                    .fold(error, |error, span| error.label(span, "which goes through here"))
                    .help("move what they share to a file of its own"),
            );
        }
        let error = Diagnostic::new(Code::Limit, format!("files name each other more than {MOST_NESTED_FILES} deep"));
        (self.open.len() > MOST_NESTED_FILES).then_some(error.label(named_at?, "this one is past the limit"))
    }

    fn follow(&mut self, item: &ast::Item, role: UnitRole) {
        let mut file = |path: &Name, role: UnitRole| self.file(&self.compiler.resolve(path), role, Some(path.span));
        match &item.kind {
            ItemKind::UseFile(path) => _ = file(path, role.max(UnitRole::Used)),
            ItemKind::UseLibrary(path) => self.library(path),
            ItemKind::FeaturesFrom(path) => {
                let unit = file(path, UnitRole::Features);
                let has_tree = |item: &ast::Item| {
                    matches!(
                        item.kind,
                        ItemKind::Features(_)
                            | ItemKind::FeaturesFrom(_)
                            | ItemKind::UseFile(_)
                            | ItemKind::UseLibrary(_)
                    )
                };
                if unit.is_some_and(|unit| !self.program.units[unit].tree.items.iter().any(has_tree)) {
                    let error = Diagnostic::new(Code::WrongType, format!("`{}` holds no feature model", path.text));
                    self.compiler.diagnostics.push(error.label(path.span, "behaviour goes after `machine NAME from`"));
                }
            }
            ItemKind::Model(ast::Model { body: ModelBody::From(path), .. }) => {
                let unit = file(path, UnitRole::Model);
                self.program.models.extend(unit.map(|unit| (path.span, unit)));
            }
            ItemKind::Product(ast::Product { body: ProductBody::From(path), .. }) => {
                let selection = self.compiler.read_selection(path);
                self.program.selections.extend(selection.map(|selection| (path.span, selection)));
            }
            _ => {}
        }
    }
}
