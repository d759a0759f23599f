//! The specs that the open documents belong to: checking each again after a change, and what the editor was told.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};

use gen_lsp_types::PublishDiagnosticsParams;
use itertools::Itertools;

use super::diagnostics::{ByFile, by_file};
use super::lanes::{Lane, Lanes};
use super::revision::Revision;
use super::server::Event;
use super::workspace::{Document, Workspace};
use crate::logic::Observer;
use crate::source::Files;
use crate::syntax::Kind;

pub struct Specs {
    /// By the identity of the file that each starts from.
    specs: BTreeMap<PathBuf, Spec>,
    /// For each open document, its spec.
    roots: BTreeMap<PathBuf, PathBuf>,
    /// By each file's identity.
    published: BTreeMap<PathBuf, PublishDiagnosticsParams>,
    lanes: Arc<Lanes>,
    events: Sender<Event>,
}

struct Spec {
    revision: Arc<Revision>,
    is_checked: bool,
    /// Whether what the editor shows of one document may be outdated by a change to another file.
    needs_refresh: bool,
    checked: ByFile,
    /// Those about a file that is not open stay until the next analysis ends, so that they do not blink at every key.
    found: ByFile,
}

pub struct Report {
    revision: Weak<Revision>,
    depth: Depth,
    diagnostics: ByFile,
}

#[derive(Clone, Copy)]
enum Depth {
    Checks,
    Findings,
}

impl Specs {
    pub fn new(lanes: Arc<Lanes>, events: Sender<Event>) -> Self {
        Self { specs: BTreeMap::new(), roots: BTreeMap::new(), published: BTreeMap::new(), lanes, events }
    }

    pub fn revision_of(&self, document: &Path) -> Option<Arc<Revision>> {
        Some(self.specs.get(self.roots.get(document)?)?.revision.clone())
    }

    pub fn are_being_checked(&self) -> bool {
        self.specs.values().any(|spec| !spec.is_checked)
    }

    /// Starts again on each spec that reads this file; first on the one that is being edited.
    pub fn changed(&mut self, file: &Path, workspace: &Workspace) {
        let affected = self.specs.iter_mut().filter(|(_, spec)| spec.revision.depends_on(file, workspace));
        for (root, spec) in affected.sorted_by_key(|&(root, _)| self.roots.get(file) != Some(root)) {
            spec.revision = Arc::new(spec.revision.next(workspace));
            spec.is_checked = false;
            spec.needs_refresh |= self.roots.iter().any(|(document, its)| its == root && document != file);
            spec.found.retain(|other, _| other != file && !workspace.documents.contains_key(other));
            start(Depth::Checks, &spec.revision, &self.lanes, &self.events);
        }
    }

    pub fn closed(&mut self, file: &Path, workspace: &Workspace) {
        self.roots.remove(file);
        self.drop_unused();
        self.changed(file, workspace);
    }

    /// Decides which spec each open document belongs to. Only for one that is new is the workspace searched.
    pub fn settle(&mut self, workspace: &Workspace) {
        for (identity, document) in &workspace.documents {
            let revision = self.best_revision(document, workspace);
            let root = workspace.identity(&revision.root);
            let has_moved = self.roots.insert(identity.clone(), root.clone()).is_some_and(|before| before != root);
            let spec = self.specs.entry(root).or_insert_with(|| {
                start(Depth::Checks, &revision, &self.lanes, &self.events);
                Spec { revision, is_checked: false, needs_refresh: false, checked: ByFile::new(), found: ByFile::new() }
            });
            spec.needs_refresh |= has_moved;
        }
        self.drop_unused();
    }

    /// A document is a spec by itself, unless it has fewer errors as a part of a spec that uses it.
    fn best_revision(&self, document: &Document, workspace: &Workspace) -> Arc<Revision> {
        /// Each is read in full.
        const MOST_TRIED: usize = 8;
        let revision = |root: &Path| {
            let known = self.specs.get(&workspace.identity(root));
            known.map_or_else(|| Arc::new(Revision::new(root, workspace)), |spec| spec.revision.clone())
        };
        let (own, current) = (revision(&document.path), self.revision_of(&document.identity));
        let errors = |spec: &Arc<Revision>| spec.errors_in(&document.identity);
        // While something does not parse, nothing is known of its names.
        if let Some(current) = current.as_ref().filter(|current| !current.loaded().parses()) {
            return current.clone();
        } else if errors(&own) == Some(0) {
            return own;
        }
        let users = current.is_none().then(|| workspace.links(&[Kind::Use]).leading_to(&document.identity));
        let users = users.iter().flatten().take(MOST_TRIED).map(|user| revision(user));
        let all = [own.clone()].into_iter().chain(self.specs.values().map(|spec| spec.revision.clone())).chain(users);
        if errors(&own).is_none() {
            // It was opened half typed. Completion is never the worse for knowing more names.
            return all.skip(1).find(|spec| spec.uses(&document.identity).is_some()).unwrap_or(own);
        }
        all.filter_map(|spec| Some((errors(&spec)?, spec))).min_by_key(|&(errors, _)| errors).map_or(own, |it| it.1)
    }

    fn drop_unused(&mut self) {
        let unused = self.specs.extract_if(.., |root, _| !self.roots.values().contains(root));
        unused.for_each(|(_, spec)| spec.revision.outdate());
    }

    /// Whether the editor should now ask again for lenses and colours.
    pub fn take(&mut self, Report { revision, depth, diagnostics }: Report) -> bool {
        let Some(spec) = self.specs.values_mut().find(|spec| Arc::as_ptr(&spec.revision) == revision.as_ptr()) else {
            return false;
        };
        match depth {
            Depth::Checks => {
                (spec.checked, spec.is_checked) = (diagnostics, true);
                spec.found.retain(|file, _| spec.revision.has_read(file));
                start(Depth::Findings, &spec.revision, &self.lanes, &self.events);
                false
            }
            Depth::Findings => {
                spec.found = if spec.revision.has_errors() { std::mem::take(&mut spec.found) } else { diagnostics };
                std::mem::take(&mut spec.needs_refresh)
            }
        }
    }

    /// The diagnostics of each file that has others than were last published, or a new version.
    pub fn news(&mut self, workspace: &Workspace) -> Vec<PublishDiagnosticsParams> {
        let reported = self.specs.values().flat_map(Spec::reports).flat_map(BTreeMap::keys);
        let files: BTreeSet<_> = reported.chain(self.published.keys()).chain(self.roots.keys()).collect();
        let news =
            files.into_iter().filter_map(|file| Some((file.clone(), self.news_of(file, workspace)?))).collect_vec();
        self.published.extend(news.iter().cloned());
        self.published.retain(|_, params| params.version.is_some() || !params.diagnostics.is_empty());
        news.into_iter().map(|(_, params)| params).collect()
    }

    fn news_of(&self, file: &Path, workspace: &Workspace) -> Option<PublishDiagnosticsParams> {
        let (open, before) = (workspace.documents.get(file), self.published.get(file));
        if self.roots.get(file).and_then(|root| self.specs.get(root)).is_some_and(|own| !own.is_checked) {
            return None;
        }
        let version = open.map(|document| document.version);
        // What a spec said before it was checked again is about an earlier text, if this is the file that changed.
        let is_edited = before.is_none_or(|before| before.version != version);
        let current = self.specs.values().filter(|spec| spec.is_checked || !is_edited);
        let said = current.flat_map(Spec::reports).filter_map(|report| report.get(file)).collect_vec();
        let uri = open.map(|it| &it.uri).or(said.first().map(|(uri, _)| uri)).or(before.map(|it| &it.uri))?.clone();
        let diagnostics = || said.iter().flat_map(|(_, all)| all).unique_by(|it| (it.range, &it.message));
        let is_new = is_edited || before.is_some_and(|it| it.uri != uri || !it.diagnostics.iter().eq(diagnostics()));
        is_new.then(|| PublishDiagnosticsParams { uri, version, diagnostics: diagnostics().cloned().collect() })
    }
}

impl Spec {
    fn reports(&self) -> [&ByFile; 2] {
        [&self.checked, &self.found]
    }
}

/// A job does not keep its revision alive, so a queue of them costs next to nothing.
fn start(depth: Depth, revision: &Arc<Revision>, lanes: &Lanes, events: &Sender<Event>) {
    let (revision, events) = (Arc::downgrade(revision), events.clone());
    let (lane, analyse): (_, fn(&Revision) -> Option<ByFile>) = match depth {
        Depth::Checks => (Lane::Checks, |it| Some(by_file(it, &it.loaded().texts, it.checked()))),
        Depth::Findings => (Lane::Findings, findings),
    };
    lanes.run(lane, move || {
        if let Some(diagnostics) = revision.upgrade().filter(|it| !it.interrupted()).and_then(|it| analyse(&it)) {
            _ = events.send(Event::Reported(Report { revision, depth, diagnostics }));
        }
    });
}

fn findings(revision: &Revision) -> Option<ByFile> {
    revision.wait_for_pause();
    let goes_on = || (!revision.interrupted()).then_some(());
    goes_on()?;
    let (mut compiler, project) = revision.compile(revision);
    goes_on()?;
    project.into_iter().for_each(|mut project| compiler.lint(&mut project, None));
    goes_on()?;
    let mut found = compiler.take_diagnostics();
    found.retain(|finding| !revision.checked().contains(finding));
    Some(by_file(revision, &revision.texts_of(&compiler), revision.found.get_or_init(|| found)))
}
