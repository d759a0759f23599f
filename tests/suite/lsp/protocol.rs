//! The life of a session, and positions.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Client, Editor, NOTATIONS, bytes, list, string};
use crate::command::Folder;

fn error_code(client: &mut Client, method: &str, params: Value) -> Value {
    let id = client.send(method, params);
    client.response(id)["error"]["code"].take()
}

#[test]
fn a_session_has_the_stages_of_the_protocol() {
    let mut client = Client::spawn();
    assert_eq!(error_code(&mut client, "textDocument/hover", json!({})), -32002);
    assert_eq!(client.request("initialize", json!({ "capabilities": {} }))["serverInfo"]["name"], "splc");
    client.write("{ not json");
    client.notify("textDocument/didChange", json!(["of the wrong shape"]));
    client.notify("$/cancelRequest", json!(7));
    assert_eq!(error_code(&mut client, "textDocument/moniker", json!({})), -32601);
    assert_eq!(error_code(&mut client, "textDocument/hover", json!({ "position": 3 })), -32602);
    let unopened =
        json!({ "textDocument": { "uri": "file:///nowhere.spl" }, "position": { "line": 9, "character": 9 } });
    assert_eq!(client.request("textDocument/hover", unopened.clone()), Value::Null);
    assert_eq!(client.request("shutdown", Value::Null), Value::Null);
    assert_eq!(error_code(&mut client, "textDocument/hover", unopened), -32600);
    assert_eq!(client.exit(), Some(0));
    assert_eq!(Client::start("file:///nowhere").exit(), Some(1));
    Folder::new().run("lsp --stdio").ends_with(1);
}

#[test]
fn a_buffer_that_is_no_file_is_served() {
    let (mut client, uri) = (Client::start("file:///nowhere"), "untitled:Untitled-1.x");
    let document = json!({ "uri": uri, "languageId": "splc", "version": 1, "text": "constraint A;" });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert_eq!(client.checked(uri, 1)[0]["code"], "E010");
}

#[test]
fn positions_are_right_with_emoji_and_every_line_end() {
    let text = "features \"🚪\" { optional { \"Schloß 🔒\" } }\n/* 😀😀 */ machine Tür {\n  initial state \"🏠\" { \"🔑\" -> Ofen if \"Schloß 🔒\"; }\n  /* 𝒳 é */ state Offen { zu -> \"🏠\"; }\n}\n";
    for (mark, end) in [("", "\n"), ("", "\r\n"), ("", "\r"), ("\u{feff}", "\r\n")] {
        let (name, text) = ("café door.spl", format!("{mark}{}", text.replace('\n', end)));
        let mut editor = Editor::with(name, &text);
        let range = json!({ "start": { "line": 2, "character": 31 }, "end": { "line": 2, "character": 35 } });
        assert_eq!(editor.expect(name, &["E010"])[0]["range"], range);
        editor.replace(name, "Ofen", "Offen");
        editor.expect(name, &[]);
        assert_eq!(editor.locations("definition", name, "-> Off|en"), [format!("{name}:4 Offen")]);
        assert_eq!(editor.locations("definition", name, "if \"Schloß 🔒|"), [format!("{name}:1 \"Schloß 🔒\"")]);
        let edit = editor.ask("rename", name, "zu -> \"|🏠");
        editor.apply(&edit);
        assert_eq!(editor.text(name), text.replace("Ofen", "Offen").replace("\"🏠\"", "Renamed"));
    }
}

#[test]
fn after_random_edits_the_server_has_the_editor_s_text() {
    let pieces = ["😀", "é", "\r\n", "\n", "// x", "\"𝒳\"", " 12 ", "/*", "*/", "if", "€"];
    let (mut rng, mut editor) = (fastrand::Rng::with_seed(1), Editor::with("a.spl", ""));
    for round in 0..400 {
        let text = editor.text("a.spl");
        let places =
            (0..=text.len()).filter(|&at| text.is_char_boundary(at) && !text[..at].ends_with('\r')).collect_vec();
        let start = rng.usize(..places.len());
        let end = places[(start + rng.usize(..3)).min(places.len() - 1)];
        editor.edit("a.spl", places[start]..end, rng.choice(pieces).unwrap());
        if round % 20 == 19 {
            editor.open("b.spl", &editor.text("a.spl"));
            let [edited, fresh] = ["a.spl", "b.spl"].map(|name| editor.ask("semanticTokens/full", name, ""));
            assert!(!list(&fresh["data"]).is_empty());
            assert_eq!(edited, fresh);
            editor.close("b.spl");
        }
    }
}

#[test]
fn formatting_is_that_of_the_command() {
    let text = "// 😀\r\nfeatures A\r\nmachine  M{initial state S{a->S;}}\r\n// end\r\n";
    let mut editor = Editor::with("a.spl", text);
    let edits = editor.ask("formatting", "a.spl", "");
    editor.apply(&json!({ "changes": { editor.uri("a.spl"): edits } }));
    let folder = Folder::new().with("a.spl", text);
    folder.run("fmt a.spl").ends_with(0);
    assert_eq!(editor.text("a.spl"), folder.read("a.spl"));
    assert_eq!(editor.ask("formatting", "a.spl", ""), json!([]));
    editor.replace("a.spl", "machine", "machine machine machine");
    assert_eq!(editor.ask("formatting", "a.spl", ""), Value::Null);
}

#[test]
fn tokens_are_coloured_by_what_they_mean() {
    let text = "/* 😀\r\n two */ features F { optional { state } }\r\nconst N = 2;\r\nmachine M { var v: int 0..N; initial state start {\r\n  l: cancel(x: bool) / out(abs(v)) -> start if state when x #R-1; } }\r\nsuite S for M { cover = states; }\r\n";
    let mut client = Client::spawn();
    let capabilities = client.request("initialize", json!({ "capabilities": {} }));
    let legend = &capabilities["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
    let data = Editor::with("a.spl", text).ask("semanticTokens/full", "a.spl", "");
    let (mut line, mut column) = (0, 0);
    let tokens = list(&data["data"]).iter().map(|number| number.as_u64().unwrap()).tuples();
    let mut shown = tokens.map(|(down, across, length, class, modifiers)| {
        (line, column) = (line + down, if down == 0 { column + across } else { across });
        let range = json!({ "start": { "line": line, "character": column }, "end": { "line": line, "character": column + length } });
        format!("{} {} {modifiers}", &text[bytes(text, &range)], string(&legend[class as usize]))
    });
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn outlines_and_folds() {
    fn outline(symbols: &Value) -> String {
        let symbol = |it: &Value| {
            let inner = Some(outline(&it["children"])).filter(|inner| !inner.is_empty());
            format!("{}{}", string(&it["name"]), inner.map(|inner| format!(" [{inner}]")).unwrap_or_default())
        };
        list(symbols).iter().map(symbol).join(", ")
    }
    let shown = NOTATIONS.map(|(name, text)| {
        let mut editor = Editor::with(name, text);
        let folds = editor.ask("foldingRange", name, "");
        let folds = list(&folds).iter().map(|fold| format!("{}-{}", fold["startLine"], fold["endLine"])).join(" ");
        format!("{name}\n{}\n{folds}\n", outline(&editor.ask("documentSymbol", name, "")))
    });
    insta::assert_snapshot!(shown.join("\n"));
}
