//! Every text that a user passes through, and many edits.

use std::fs;

use super::{Editor, NOTATIONS};
use crate::command::Folder;

const REQUESTS: [&str; 11] = [
    "hover",
    "definition",
    "references",
    "documentHighlight",
    "prepareRename",
    "rename",
    "documentSymbol",
    "foldingRange",
    "formatting",
    "semanticTokens/full",
    "codeAction",
];

/// Types a text, with a check and completion after each character, and one of the other requests in turn.
fn type_out(name: &str, text: &str) {
    let mut editor = Editor::new(Folder::new());
    editor.open(name, "");
    for ((at, character), method) in text.char_indices().zip(REQUESTS.iter().cycle()) {
        editor.edit(name, at..at, character.encode_utf8(&mut [0; 4]));
        let params = editor.params_at(name, at + character.len_utf8());
        let ids =
            ["completion", method].map(|method| editor.client.send(&format!("textDocument/{method}"), params.clone()));
        for response in ids.map(|id| editor.client.response(id)) {
            let is_refused = matches!(*method, "rename" | "prepareRename") && response["error"]["code"] == -32803;
            assert!(response["error"].is_null() || is_refused, "{response} after\n{}", editor.text(name));
        }
        editor.client.checked(&editor.uri(name), editor.buffers[name].0);
    }
}

#[test]
fn every_prefix_of_every_example_is_served() {
    fn specs_under(folder: &std::path::Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let specs = entries.flat_map(|path| match path.extension() {
            _ if path.is_dir() => specs_under(&path),
            Some(extension) if extension == "spl" => vec![fs::read_to_string(path).unwrap()],
            _ => Vec::new(),
        });
        specs.collect()
    }
    let examples = specs_under(concat!(env!("CARGO_MANIFEST_DIR"), "/examples").as_ref());
    assert!(examples.len() > 3);
    std::thread::scope(|scope| {
        for text in examples.iter().map(String::as_str).chain([NOTATIONS[0].1]) {
            scope.spawn(|| type_out("a.spl", text));
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn memory_is_flat_over_ten_thousand_edits() {
    let text = "features R { optional { A } }\nmachine M { initial state S { a -> S0 if A; } }\n// ".to_owned()
        + &"-".repeat(4000);
    let (mut editor, mut resident) = (Editor::with("a.spl", &text), Vec::new());
    for edit in 0..10_000 {
        editor.replace("a.spl", &format!("S{edit}"), &format!("S{}", edit + 1));
        editor.client.checked(&editor.uri("a.spl"), edit + 2);
        resident.extend((edit % 1000 == 999).then(|| editor.client.resident_kilobytes().unwrap()));
    }
    // Keeping only the text of each version would add 36 MB.
    assert!(resident[9] < resident[0] + 10_000, "{resident:?}");
}
