//! The files as the editor sees them at one moment: the open documents, over the disk.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use gen_lsp_types::Uri;
use itertools::Itertools;
use tempfile::TempDir;

use super::text::Text;
use super::uri;
use crate::import::is_foreign;
use crate::source::{Files, SourceFile, Sources};
use crate::syntax::{Kind, lex, unquote};

pub struct Document {
    pub uri: Uri,
    /// As the editor spells it.
    pub path: PathBuf,
    /// See [`Files::identity`].
    pub identity: PathBuf,
    pub version: i32,
    pub text: Text,
}

impl Document {
    pub fn with(&self, text: Text) -> Self {
        Self { uri: self.uri.clone(), path: self.path.clone(), identity: self.identity.clone(), text, ..*self }
    }
}

#[derive(Clone)]
pub struct Workspace {
    disk: &'static (dyn Files + Sync),
    pub folders: Vec<PathBuf>,
    /// By identity.
    pub documents: BTreeMap<PathBuf, Arc<Document>>,
    /// Copies of the library's modules, for the editor to show.
    library: Arc<Mutex<Option<TempDir>>>,
}

impl Files for Workspace {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.documents.get(&self.identity(path)) {
            // Decoding takes one byte order mark away, and so leaves exactly the editor's text.
            Some(open) => Ok(["\u{feff}", &open.text.text].concat().into_bytes()),
            // A half-typed path may name a pipe or a device, and reading that might never end.
            None if !fs::metadata(path)?.is_file() => Err(io::Error::other("it is not a regular file")),
            None => self.disk.read(path),
        }
    }

    /// A file keeps its identity when it is created or deleted.
    fn identity(&self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !path.exists() => self.disk.identity(folder).join(name),
            _ => self.disk.identity(path),
        }
    }
}

impl Workspace {
    pub fn new(disk: &'static (dyn Files + Sync)) -> Self {
        Self { disk, folders: Vec::new(), documents: BTreeMap::new(), library: Arc::default() }
    }

    pub fn store(&mut self, document: Document) {
        self.documents.insert(document.identity.clone(), Arc::new(document));
    }

    pub fn document(&self, uri: &Uri) -> Option<&Arc<Document>> {
        self.documents.values().find(|document| document.uri == *uri)
    }

    pub fn uri(&self, file: &SourceFile) -> Uri {
        let identity = self.identity(&file.path);
        if let Some(open) = self.documents.get(&identity) {
            return open.uri.clone();
        }
        if let Some(copy) = library_module(&file.path).and_then(|name| self.copy_of_module(name, &file.text).ok()) {
            return uri::of_path(&copy);
        }
        // The editor knows a file by the links that lead to it, so keep those where that is the same file.
        let mut plain = PathBuf::new();
        file.path
            .components()
            .for_each(|part| if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) });
        uri::of_path(if self.identity(&plain) == identity { &plain } else { &identity })
    }

    fn copy_of_module(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let mut library = self.library.lock().map_err(|_| io::ErrorKind::Other)?;
        let folder = library.take().map_or_else(|| TempDir::with_prefix("splc-library-"), Ok)?;
        let copy = library.insert(folder).path().join(format!("{name}.spl"));
        if !copy.exists() {
            fs::write(&copy, text)?;
        }
        Ok(copy)
    }

    pub fn remove_copies(&self) {
        _ = self.library.lock().map(|mut library| library.take());
    }

    /// Every `.spl` file that is open, in the workspace's folders, or beside an open file outside them.
    pub fn specs(&self) -> Vec<PathBuf> {
        /// An editor that is started in a home folder must not have all of it read.
        const MOST_ENTRIES: usize = 100_000;
        let open = || self.documents.values().map(|document| document.path.clone());
        let outside = open().filter(|path| !self.folders.iter().any(|folder| path.starts_with(folder)));
        let beside = outside.filter_map(|path| Some((path.parent()?.to_owned(), false)));
        let mut queue: VecDeque<_> = beside.chain(self.folders.iter().map(|it| (it.clone(), true))).unique().collect();
        let (mut found, mut seen) = (Vec::new(), 0);
        while let Some((folder, descend)) = queue.pop_front().filter(|_| seen < MOST_ENTRIES) {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().inspect(|_| seen += 1) {
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    found.extend(Some(path).filter(|path| !is_foreign(path)));
                } else if descend
                    && !name.starts_with('.')
                    && name != "node_modules"
                    && !path.join("CACHEDIR.TAG").exists()
                {
                    queue.push_back((path, true));
                }
            }
        }
        found.sort();
        open().filter(|path| !is_foreign(path)).chain(found).unique_by(|path| self.identity(path)).collect()
    }

    /// Which file each spec names after one of `keywords`.
    pub fn links(&self, keywords: &[Kind]) -> Links {
        let mut links = Vec::new();
        for spec in self.specs() {
            let mut sources = Sources::default();
            let Ok(file) = sources.load(self, &spec, None) else { continue };
            let (text, folder) = (&sources[file].text, spec.parent().unwrap_or(&spec));
            for (keyword, path) in lex(text).tokens.into_iter().tuple_windows() {
                if let (true, Kind::Quoted) = (keywords.contains(&keyword.kind), path.kind)
                    && let Ok(path) = unquote(&text[path.range()])
                {
                    let to = self.identity(&folder.join(path.as_str()));
                    links.push(Link { spelled: spec.clone(), from: self.identity(&spec), to });
                }
            }
        }
        Links(links)
    }
}

/// The name of the library's module that has this path.
pub fn library_module(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix('<')?.strip_suffix('>')
}

pub struct Links(Vec<Link>);

struct Link {
    spelled: PathBuf,
    from: PathBuf,
    to: PathBuf,
}

impl Links {
    /// The specs that name a file, directly or through others; the nearest first.
    pub fn leading_to(&self, identity: &Path) -> Vec<PathBuf> {
        let (mut found, mut seen, mut queue) = (Vec::new(), BTreeSet::from([identity]), VecDeque::from([identity]));
        while let Some(file) = queue.pop_front() {
            for link in self.0.iter().filter(|link| link.to == file && seen.insert(&link.from)) {
                found.push(link.spelled.clone());
                queue.push_back(&link.from);
            }
        }
        found
    }
}
