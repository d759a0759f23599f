//! The main loop: the life of a session, the open documents, and the requests that await an answer.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use gen_lsp_types::{self as lsp, LspNotificationMethod as Method, TextDocumentContentChangeEvent as Change, Uri};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use rustc_hash::FxHashMap;
use serde_json::{Value, from_value, json};

use super::lanes::Lanes;
use super::query::{Answer, refusal};
use super::specs::{Report, Specs};
use super::text::Text;
use super::workspace::{Document, Workspace};
use super::{routes, uri};
use crate::import::is_foreign;
use crate::source::Files;

pub enum Event {
    Received(Message),
    Disconnected,
    Answered(RequestId, Answer<Value>),
    Reported(Report),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Serving,
    ShutDown,
}

pub struct Server {
    stage: Stage,
    /// What the client can do, as it said.
    capabilities: Value,
    workspace: Workspace,
    specs: Specs,
    lanes: Arc<Lanes>,
    /// Each with the flag that cancels it.
    unanswered: FxHashMap<RequestId, Arc<AtomicBool>>,
    requests_sent: i32,
    events: Sender<Event>,
    outbox: Sender<Message>,
}

impl Server {
    pub fn new(disk: &'static (dyn Files + Sync), events: Sender<Event>, outbox: Sender<Message>) -> io::Result<Self> {
        let lanes = Arc::new(Lanes::start()?);
        let (workspace, specs) = (Workspace::new(disk), Specs::new(lanes.clone(), events.clone()));
        let (capabilities, unanswered, requests_sent) = Default::default();
        Ok(Self {
            stage: Stage::Starting,
            capabilities,
            workspace,
            specs,
            lanes,
            unanswered,
            requests_sent,
            events,
            outbox,
        })
    }

    /// Whether the client asked to shut down before it left.
    pub fn run(mut self, inbox: &Receiver<Event>) -> bool {
        let mut put_off = VecDeque::new();
        while let Some(event) = put_off.pop_front().or_else(|| inbox.recv().ok()) {
            match event {
                Event::Disconnected => break,
                Event::Received(Message::Notification(exit)) if exit.method == "exit" => break,
                Event::Received(Message::Request(last))
                    if last.method == "shutdown" && self.stage == Stage::Serving =>
                {
                    self.finish_work(inbox, &mut put_off);
                    self.stage = Stage::ShutDown;
                    self.respond(last.id, Ok(Value::Null));
                }
                event => _ = catch_unwind(AssertUnwindSafe(|| self.handle(event))),
            }
        }
        self.workspace.remove_copies();
        self.stage == Stage::ShutDown
    }

    /// Gives the work under way a moment to end, and cancels the rest.
    fn finish_work(&mut self, inbox: &Receiver<Event>, put_off: &mut VecDeque<Event>) {
        let deadline = Instant::now() + Duration::from_secs(1);
        while !self.unanswered.is_empty() || self.specs.are_being_checked() {
            match inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(event @ (Event::Received(_) | Event::Disconnected)) => put_off.push_back(event),
                Ok(event) => self.handle(event),
                Err(_) => break,
            }
        }
        self.unanswered.keys().cloned().collect::<Vec<_>>().into_iter().for_each(|id| self.cancel(id));
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Received(Message::Request(request)) => self.request(request),
            Event::Received(Message::Notification(Notification { method, params })) if self.stage == Stage::Serving => {
                if let Err(error) = self.notification(&method, params) {
                    eprintln!("splc: skipped `{method}`: {error}");
                }
            }
            Event::Answered(id, answer) if self.unanswered.remove(&id).is_some() => self.respond(id, answer),
            Event::Reported(report) if self.stage == Stage::Serving => {
                if self.specs.take(report) {
                    self.ask_to_refresh();
                }
                self.publish();
            }
            _ => {}
        }
    }

    fn request(&mut self, Request { id, method, params }: Request) {
        let is_cancelled = Arc::<AtomicBool>::default();
        let job = match self.stage {
            Stage::Starting if method == "initialize" => return self.initialize(id, params),
            Stage::Starting => Err(refusal(ErrorCode::ServerNotInitialized, "`initialize` must come first")),
            Stage::ShutDown => Err(refusal(ErrorCode::InvalidRequest, "the server has shut down")),
            Stage::Serving => routes::job(&method, params, &self.workspace, &self.specs, &is_cancelled),
        };
        let (lane, job) = match job {
            Ok(job) => job,
            Err(error) => return self.respond(id, Err(error)),
        };
        self.unanswered.insert(id.clone(), is_cancelled.clone());
        let events = self.events.clone();
        self.lanes.run(lane, move || {
            if !is_cancelled.load(Ordering::Relaxed) {
                let fault = |_| Err(refusal(ErrorCode::InternalError, "this is a fault in splc"));
                _ = events.send(Event::Answered(id, catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(fault)));
            }
        });
    }

    fn initialize(&mut self, id: RequestId, mut params: Value) {
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let folders = folders.chain([&params["rootUri"]]).filter_map(Value::as_str);
        self.workspace.folders = folders.map(|folder| uri::to_path(&folder.into())).collect();
        self.capabilities = params.get_mut("capabilities").map(Value::take).unwrap_or_default();
        self.stage = Stage::Serving;
        let server = json!({ "name": "splc", "version": env!("CARGO_PKG_VERSION") });
        self.respond(id, Ok(json!({ "capabilities": routes::capabilities(), "serverInfo": server })));
    }

    fn notification(&mut self, method: &str, mut params: Value) -> serde_json::Result<()> {
        match method.into() {
            Method::Initialized => self.watch_files(),
            Method::CancelRequest => {
                self.cancel(from_value(params.get_mut("id").map(Value::take).unwrap_or_default())?)
            }
            Method::TextDocumentDidOpen => {
                self.open(from_value::<lsp::DidOpenTextDocumentParams>(params)?.text_document)
            }
            Method::TextDocumentDidChange => self.change(from_value(params)?),
            Method::TextDocumentDidSave => self.specs.settle(&self.workspace),
            Method::TextDocumentDidClose => {
                self.close(&from_value::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri);
            }
            Method::WorkspaceDidChangeWatchedFiles => {
                for lsp::FileEvent { uri, .. } in from_value::<lsp::DidChangeWatchedFilesParams>(params)?.changes {
                    let identity = self.workspace.identity(&uri::to_path(&uri));
                    if !self.workspace.documents.contains_key(&identity) {
                        self.specs.changed(&identity, &self.workspace);
                    }
                }
            }
            Method::WorkspaceDidChangeWorkspaceFolders => {
                let event = from_value::<lsp::DidChangeWorkspaceFoldersParams>(params)?.event;
                self.workspace.folders.retain(|kept| event.removed.iter().all(|it| uri::to_path(&it.uri) != *kept));
                self.workspace.folders.extend(event.added.iter().map(|folder| uri::to_path(&folder.uri)));
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, lsp::TextDocumentItem { uri, language_id, version, text }: lsp::TextDocumentItem) {
        let mut path = uri::to_path(&uri);
        // The editor's word on the language counts where the name says nothing.
        if is_foreign(&path) && language_id.to_string() == "splc" && path.extension().is_none() {
            path.set_extension("spl");
        }
        let identity = self.workspace.identity(&path);
        self.store(Document { uri, path, identity, version, text: Text::new(text.into()) });
        self.specs.settle(&self.workspace);
    }

    fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let (version, uri) = (params.text_document.version, params.text_document.text_document_identifier.uri);
        let Some(old) = self.workspace.document(&uri).cloned() else { return };
        let text = params.content_changes.into_iter().fold(None, |text: Option<Text>, change| match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => Some(Text::new(whole.text.into())),
            Change::TextDocumentContentChangePartial(part) => {
                Some(text.as_ref().unwrap_or(&old.text).replaced(part.range, &part.text))
            }
        });
        let text = text.unwrap_or_else(|| Text::new(old.text.text.clone()));
        self.store(Document { version, ..old.with(text) });
    }

    fn store(&mut self, document: Document) {
        let identity = document.identity.clone();
        self.workspace.store(document);
        self.specs.changed(&identity, &self.workspace);
    }

    fn close(&mut self, uri: &Uri) {
        let Some(closed) = self.workspace.document(uri).cloned() else { return };
        self.workspace.documents.remove(&closed.identity);
        self.specs.closed(&closed.identity, &self.workspace);
        self.publish();
    }

    fn cancel(&mut self, id: RequestId) {
        if let Some(is_cancelled) = self.unanswered.remove(&id) {
            is_cancelled.store(true, Ordering::Relaxed);
            self.respond(id, Err(refusal(ErrorCode::RequestCanceled, "cancelled")));
        }
    }

    fn publish(&mut self) {
        for params in self.specs.news(&self.workspace) {
            _ = self.outbox.send(Notification::new("textDocument/publishDiagnostics".to_owned(), params).into());
        }
    }

    /// A spec may name a file of any kind.
    fn watch_files(&mut self) {
        if self.capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
            let (method, options) =
                ("workspace/didChangeWatchedFiles", json!({ "watchers": [{ "globPattern": "**/*" }] }));
            let registration = json!({ "id": "inputs", "method": method, "registerOptions": options });
            self.ask("client/registerCapability", json!({ "registrations": [registration] }));
        }
    }

    fn ask_to_refresh(&mut self) {
        for feature in ["codeLens", "semanticTokens"] {
            if self.capabilities["workspace"][feature]["refreshSupport"] == true {
                self.ask(&format!("workspace/{feature}/refresh"), Value::Null);
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value) {
        self.requests_sent += 1;
        _ = self.outbox.send(Request::new(self.requests_sent.into(), method.to_owned(), params).into());
    }

    fn respond(&self, id: RequestId, response_result: Answer<Value>) {
        _ = self.outbox.send(Response { id, response_result }.into());
    }
}
