//! The language server, driven as an editor drives it.

mod client;
mod completion;
mod diagnostics;
mod endurance;
mod navigation;
mod protocol;
mod reasoning;

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};

use crate::command::{Folder, list};
use client::Client;

/// A folder, a server on it, and the editor's own copy of each open file.
struct Editor {
    folder: Folder,
    client: Client,
    buffers: BTreeMap<String, (u64, String)>,
}

/// The protocol's position of a byte, worked out the slow way.
fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
    let line = before.rsplit('\n').next().unwrap();
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

fn offset(text: &str, position: &Value) -> usize {
    let ends = text.match_indices(['\n', '\r']).map(|(at, _)| at).filter(|&at| !text[at..].starts_with("\r\n"));
    let start = [0].into_iter().chain(ends.map(|at| at + 1)).nth(position["line"].as_u64().unwrap() as usize).unwrap();
    let units = text[start..].encode_utf16().take(position["character"].as_u64().unwrap() as usize);
    start + String::from_utf16(&units.collect::<Vec<_>>()).unwrap().len()
}

fn bytes(text: &str, range: &Value) -> Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// One spec in each notation.
const NOTATIONS: [(&str, &str); 4] = [
    ("coffee.spl", include_str!("coffee.spl")),
    ("transapp.spl", include_str!("../syntax/fixtures/transapp.spl")),
    ("withdraw.spl", include_str!("../syntax/fixtures/withdraw.spl")),
    ("inres.spl", include_str!("../syntax/fixtures/inres.spl")),
];

impl Editor {
    fn new(folder: Folder) -> Self {
        let client = Client::start(&format!("file://{}", folder.path("").display()));
        Self { folder, client, buffers: BTreeMap::new() }
    }

    /// With one file open, which is not on disk.
    fn with(name: &str, text: &str) -> Self {
        let mut editor = Self::new(Folder::new());
        editor.open(name, text);
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.folder.path(name).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    fn name(&self, uri: &str) -> String {
        uri.strip_prefix(&self.uri("")).unwrap_or(uri).replace("%20", " ").replace("%C3%A9", "é")
    }

    fn text(&self, name: &str) -> String {
        self.buffers.get(name).map_or_else(|| self.folder.read(name), |(_, text)| text.clone())
    }

    fn open(&mut self, name: &str, text: &str) {
        self.buffers.insert(name.to_owned(), (1, text.to_owned()));
        let document = json!({ "uri": self.uri(name), "languageId": "splc", "version": 1, "text": text });
        self.client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.client.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    fn edit(&mut self, name: &str, range: Range<usize>, new: &str) {
        let (uri, (version, text)) = (self.uri(name), self.buffers.get_mut(name).unwrap());
        let change =
            json!({ "range": { "start": position(text, range.start), "end": position(text, range.end) }, "text": new });
        text.replace_range(range, new);
        *version += 1;
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] });
        self.client.notify("textDocument/didChange", params);
    }

    fn replace(&mut self, name: &str, old: &str, new: &str) {
        let start = self.text(name).find(old).unwrap();
        self.edit(name, start..start + old.len(), new);
    }

    fn set(&mut self, name: &str, text: &str) {
        self.edit(name, 0..self.text(name).len(), text);
    }

    /// Applies a `WorkspaceEdit`, to the buffers or else on disk.
    fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            let name = self.name(uri);
            let mut text = self.text(&name);
            list(edits)
                .iter()
                .rev()
                .for_each(|edit| text.replace_range(bytes(&text, &edit["range"]), string(&edit["newText"])));
            if self.buffers.contains_key(&name) { self.set(&name, &text) } else { self.folder.write(&name, text) }
        }
    }

    /// Parameters that do for any request about a place.
    fn params_at(&self, name: &str, offset: usize) -> Value {
        let position = position(&self.text(name), offset);
        json!({
            "textDocument": { "uri": self.uri(name) },
            "position": position,
            "range": { "start": position, "end": position },
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1 },
            "newName": "Renamed",
        })
    }

    /// The place is the `|` in the first text like `around`, or else its start.
    #[track_caller]
    fn params(&self, name: &str, around: &str) -> Value {
        let found = self.text(name).find(&around.replacen('|', "", 1));
        self.params_at(name, found.unwrap_or_else(|| panic!("no `{around}`")) + around.find('|').unwrap_or(0))
    }

    #[track_caller]
    fn ask(&mut self, method: &str, name: &str, around: &str) -> Value {
        self.client.request(&format!("textDocument/{method}"), self.params(name, around))
    }

    /// Like `door.spl:3 Open`.
    fn show(&self, uri: &str, range: &Value) -> String {
        let (name, line) = (self.name(uri), range["start"]["line"].as_u64().unwrap() + 1);
        let text = self.text(&name);
        format!("{name}:{line} {}", &text[bytes(&text, range)])
    }

    fn locations(&mut self, method: &str, name: &str, around: &str) -> Vec<String> {
        list(&self.ask(method, name, around)).iter().map(|it| self.show(string(&it["uri"]), &it["range"])).collect()
    }

    /// Waits until the file's present text has diagnostics of just these codes.
    #[track_caller]
    fn expect(&mut self, name: &str, codes: &[&str]) -> Vec<Value> {
        let (uri, version) = (self.uri(name), self.buffers.get(name).map(|&(version, _)| version));
        self.client.wait_until(|client| {
            client.published.get(&uri).is_some_and(|last| {
                let found = list(&last["diagnostics"]).iter().filter_map(|diagnostic| diagnostic["code"].as_str());
                last["version"].as_u64() == version && found.eq(codes.iter().copied())
            })
        });
        list(&self.client.published[&uri]["diagnostics"]).to_vec()
    }
}
