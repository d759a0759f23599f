//! One spec, with all that it names, between two edits. Each thing known about it is worked out once, when first needed.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use cranelift_entity::{EntityRef, PrimaryMap};
use gen_lsp_types::{Location, Range, Uri};
use rustc_hash::FxHashMap;

use super::completion::Detail;
use super::index::Index;
use super::text::Text;
use super::workspace::Workspace;
use crate::check::{Program, QuickCheck, UnitRole};
use crate::driver::{Compiler, Project, Reading, Trees};
use crate::logic::Observer;
use crate::source::{Diagnostic, Diagnostics, FileId, Files, Sources, Span};
use crate::syntax::ast::{self, ItemKind, ModelBody, Name, ProductBody};

/// Slow analyses wait until the user has not typed for this long.
const PAUSE: Duration = Duration::from_millis(200);

pub struct Revision {
    pub root: PathBuf,
    workspace: Workspace,
    kept: Arc<Kept>,
    /// Every file asked for, by identity, so that all who ask get the same bytes.
    inputs: Mutex<FxHashMap<PathBuf, Result<Vec<u8>, String>>>,
    loaded: OnceLock<Loaded>,
    checked: OnceLock<Vec<Diagnostic>>,
    /// All that `splc check` says, once that is known.
    pub found: OnceLock<Vec<Diagnostic>>,
    is_outdated: AtomicBool,
    pub quiet_at: Instant,
}

/// What one revision hands on to the next.
#[derive(Default)]
struct Kept {
    trees: Mutex<Trees>,
    check: Mutex<QuickCheck>,
    abridged: [Mutex<Option<Abridged>>; Detail::All as usize + 1],
}

/// The spec as completion last read it.
struct Abridged {
    trees: Trees,
    program: Program,
    index: Arc<Index>,
}

/// Nothing under a lock here is ever half changed, so a panic elsewhere does not matter.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Revision {
    pub fn new(root: &Path, workspace: &Workspace) -> Self {
        let (kept, inputs, loaded, checked, found, is_outdated) = Default::default();
        let (root, workspace) = (root.to_owned(), workspace.clone());
        Self { root, workspace, kept, inputs, loaded, checked, found, is_outdated, quiet_at: Instant::now() }
    }

    /// The revision after this one, whose work is now to stop.
    pub fn next(&self, workspace: &Workspace) -> Self {
        self.outdate();
        Self { kept: self.kept.clone(), quiet_at: Instant::now() + PAUSE, ..Self::new(&self.root, workspace) }
    }

    pub fn outdate(&self) {
        self.is_outdated.store(true, Ordering::Relaxed);
    }

    pub fn wait_for_pause(&self) {
        std::thread::sleep(self.quiet_at.saturating_duration_since(Instant::now()));
    }

    /// Whether a change to this file outdates it. What is on disk and not yet read will be read as it is then.
    pub fn depends_on(&self, identity: &Path, now: &Workspace) -> bool {
        let is_buffer = [&self.workspace, now].iter().any(|workspace| workspace.documents.contains_key(identity));
        (is_buffer && self.loaded.get().is_none()) || self.has_read(identity)
    }

    pub fn has_read(&self, identity: &Path) -> bool {
        locked(&self.inputs).contains_key(identity)
    }

    pub fn loaded(&self) -> &Loaded {
        self.loaded.get_or_init(|| {
            let Reading { program, sources, diagnostics } = locked(&self.kept.trees).read(self, &self.root);
            Loaded { program, texts: Texts::new(sources, &self.workspace), diagnostics, index: OnceLock::new() }
        })
    }

    /// What is wrong with the syntax or, if nothing is, with the names and types.
    pub fn checked(&self) -> &[Diagnostic] {
        self.checked.get_or_init(|| match self.loaded() {
            loaded if !loaded.parses() => loaded.diagnostics.as_slice().to_vec(),
            Loaded { program, diagnostics, .. } => locked(&self.kept.check).run(program, diagnostics.clone()),
        })
    }

    /// The index of the spec as `workspace` has it, with one document cut down to that detail.
    pub fn index_of_abridged(&self, workspace: &Workspace, detail: Detail) -> Arc<Index> {
        let mut kept = locked(&self.kept.abridged[detail as usize]);
        let last = kept.take().map(|Abridged { trees, program, index }| (trees, Some((program, index))));
        let (mut trees, last) = last.unwrap_or_else(|| (locked(&self.kept.trees).clone(), None));
        let program = trees.read(workspace, &self.root).program;
        let addresses = |of: &Program| of.units.values().map(|unit| Arc::as_ptr(&unit.tree)).collect::<Vec<_>>();
        let index = last.filter(|(last, _)| addresses(last) == addresses(&program)).map(|(_, index)| index);
        let index = index.unwrap_or_else(|| Arc::new(Index::of_symbols(&program)));
        kept.insert(Abridged { trees, program, index }).index.clone()
    }

    pub fn has_errors(&self) -> bool {
        self.checked().iter().any(Diagnostic::is_error)
    }

    /// The file's id, if it is the spec or is used by it.
    pub fn uses(&self, identity: &Path) -> Option<FileId> {
        let Loaded { texts, program, .. } = self.loaded();
        texts
            .file(identity)
            .filter(|&file| program.units.values().any(|it| it.file == file && it.role <= UnitRole::Used))
    }

    /// How many errors such a file has, if all files parse.
    pub fn errors_in(&self, identity: &Path) -> Option<usize> {
        let file = self.uses(identity).filter(|_| self.loaded().parses())?;
        Some(
            self.checked().iter().filter(|it| it.is_error() && it.span().is_some_and(|span| span.file == file)).count(),
        )
    }

    /// The whole compiler on these files, with the project unless that has errors. Files have the ids of [`Loaded`].
    pub fn compile<'a>(&'a self, observer: &'a dyn Observer) -> (Compiler<'a>, Option<Project>) {
        let mut compiler = Compiler::new(self).observed_by(observer);
        let project = if self.has_errors() { None } else { compiler.load(&self.root, None) };
        (compiler, project)
    }

    pub fn texts_of(&self, compiler: &Compiler) -> Texts {
        let mut sources = Sources::default();
        compiler.sources().iter().for_each(|file| _ = sources.add(&file.path, file.text.clone()));
        Texts::new(sources, &self.workspace)
    }
}

impl Files for Revision {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let read = || self.workspace.read(path).map_err(|error| error.to_string());
        locked(&self.inputs).entry(self.identity(path)).or_insert_with(read).clone().map_err(io::Error::other)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.workspace.identity(path)
    }
}

impl Observer for Revision {
    fn interrupted(&self) -> bool {
        self.is_outdated.load(Ordering::Relaxed)
    }
}

/// A spec as far as it parses.
pub struct Loaded {
    pub program: Program,
    pub texts: Texts,
    diagnostics: Diagnostics,
    index: OnceLock<Index>,
}

impl Loaded {
    pub fn parses(&self) -> bool {
        self.diagnostics.errors() == 0
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.program))
    }

    /// The paths that a file names, each with the file that it leads to.
    pub fn links(&self, file: FileId) -> impl Iterator<Item = (Span, FileId)> {
        let folder = self.texts.sources[file].path.parent().unwrap_or(Path::new(""));
        let units = self.program.units.values().filter(move |unit| unit.file == file);
        units.flat_map(|unit| &unit.tree.items).filter_map(move |item| {
            let (span, path) = match &item.kind {
                ItemKind::UseLibrary(path) => {
                    let Name { text, span } = super::index::joined(path)?;
                    (span, format!("<{text}>").into())
                }
                ItemKind::UseFile(path)
                | ItemKind::FeaturesFrom(path)
                | ItemKind::Model(ast::Model { body: ModelBody::From(path), .. })
                | ItemKind::Product(ast::Product { body: ProductBody::From(path), .. }) => {
                    (path.span, folder.join(path.text.as_str()))
                }
                _ => return None,
            };
            Some((span, self.texts.file(&self.texts.workspace.identity(&path))?))
        })
    }
}

/// The files that were read, as the protocol names them and the places in them.
pub struct Texts {
    pub sources: Sources,
    workspace: Workspace,
    files: PrimaryMap<FileId, File>,
}

struct File {
    identity: PathBuf,
    uri: OnceLock<Uri>,
    text: OnceLock<Text>,
}

impl Texts {
    pub fn new(sources: Sources, workspace: &Workspace) -> Self {
        let file = |path| File { identity: workspace.identity(path), uri: OnceLock::new(), text: OnceLock::new() };
        let files = sources.iter().map(|source| file(&source.path)).collect();
        Self { sources, workspace: workspace.clone(), files }
    }

    pub fn root() -> FileId {
        FileId::new(0)
    }

    pub fn file(&self, identity: &Path) -> Option<FileId> {
        self.files.keys().find(|&file| self.identity(file) == identity)
    }

    pub fn identity(&self, file: FileId) -> &Path {
        &self.files[file].identity
    }

    pub fn uri(&self, file: FileId) -> &Uri {
        self.files[file].uri.get_or_init(|| self.workspace.uri(&self.sources[file]))
    }

    pub fn text(&self, file: FileId) -> &Text {
        match self.workspace.documents.get(self.identity(file)) {
            Some(open) => &open.text,
            None => self.files[file].text.get_or_init(|| Text::new(self.sources[file].text.clone())),
        }
    }

    pub fn range(&self, span: Span) -> Range {
        self.text(span.file).range(span.start, span.end)
    }

    pub fn location(&self, span: Span) -> Location {
        Location::new(self.uri(span.file).clone(), self.range(span))
    }

    pub fn file_name(&self, file: FileId) -> std::borrow::Cow<'_, str> {
        self.sources[file].path.file_name().unwrap_or_default().to_string_lossy()
    }
}
