//! Times the language server while someone types in a spec of 10,000 lines: `cargo bench --bench editing`.
//!
//! The feature model is Linux's, from the folder that `SPLC_SHARED` names.

#![expect(clippy::disallowed_methods)]

#[path = "../tests/suite/lsp/client.rs"]
#[expect(dead_code)]
mod client;

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use client::Client;
use serde_json::{Value, json};

const STATES: usize = 1250;
const URI: &str = "file:///bench/large.spl";

/// A ring of states of eight lines each, with guards on features and on data.
fn large_spec(model: &Path, features: &[&str]) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut spec = format!("features from {model:?};\nmachine Large {{\n  var n: int 0..3 = 0;\n");
    for state in 0..STATES {
        let roles = if state == 0 { "initial final " } else { "" };
        writeln!(spec, "  {roles}state S{state} {{\n    next -> S{};", (state + 1) % STATES).unwrap();
        for input in 0..4 {
            let [on, off] = [(); 2].map(|()| rng.choice(features).unwrap());
            writeln!(spec, "    jump{input} / ok -> S{} if {on} && !{off};", rng.usize(..STATES)).unwrap();
        }
        spec.push_str("    count(by: int 0..3) / show(n) when by != n { n := by; }\n  }\n");
    }
    spec + "}\nsuite Smoke for Large { cover = transitions; }\n"
}

struct Typist {
    client: Client,
    version: u64,
}

impl Typist {
    /// Replaces so many characters at the start of a line. Gives the end of the new text.
    fn edit(&mut self, line: usize, old: usize, new: &str) -> Value {
        let at = |character: usize| json!({ "line": line, "character": character });
        self.version += 1;
        let change = json!({ "range": { "start": at(0), "end": at(old) }, "text": new });
        let document = json!({ "uri": URI, "version": self.version });
        self.client.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }));
        at(new.len())
    }

    fn has(&mut self, code: &str) -> bool {
        self.client.checked(URI, self.version).iter().any(|diagnostic| diagnostic["code"] == code)
    }

    /// From an edit to its error. With a pause, the slow analyses are under way when the edit comes.
    fn time_error(&mut self, line: usize, wrong: &str, code: &str, pause: Duration) -> Duration {
        thread::sleep(pause);
        let started = Instant::now();
        self.edit(line, 0, wrong);
        assert!(self.has(code));
        let took = started.elapsed();
        self.edit(line, wrong.len(), "");
        assert!(!self.has(code));
        took
    }

    /// From typing the start of a phrase, in a new place, to its completions. The phrase is then finished, and stays.
    fn time_completion(&mut self, line: usize, start: &str, rest: &str) -> Duration {
        let started = Instant::now();
        let params = json!({ "textDocument": { "uri": URI }, "position": self.edit(line, 0, start) });
        assert!(self.client.request("textDocument/completion", params)["items"][0].is_object());
        let took = started.elapsed();
        self.edit(line, start.len(), &format!("{start}{rest};"));
        assert!(!self.has("E010"));
        took
    }
}

fn report(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let [median, high, worst] = [50, 95, 100].map(|share| times[(times.len() - 1) * share / 100].as_secs_f64() * 1e3);
    println!("{name:<44} {:>5} times  median {median:>5.1} ms  95% {high:>5.1} ms  worst {worst:>5.1} ms", times.len());
}

fn main() {
    let Some(shared) = env::var_os("SPLC_SHARED") else { return println!("skipped: SPLC_SHARED is not set") };
    let model = Path::new(&shared).join("corpus/features/linux-2.6.33.3.uvl").canonicalize().unwrap();
    let imported = Command::new(env!("CARGO_BIN_EXE_splc")).arg("import").arg(&model).output().unwrap().stdout;
    let imported = String::from_utf8(imported).unwrap();
    let words = imported.split("constraint").next().unwrap().split([' ', '\n', ',']);
    let is_feature = |word: &&str| word.len() > 4 && word.chars().all(|c| c == '_' || c.is_ascii_uppercase());
    let features: Vec<&str> = words.filter(is_feature).collect();

    let (mut typist, started) = (Typist { client: Client::start("file:///bench"), version: 1 }, Instant::now());
    let document = json!({ "uri": URI, "languageId": "splc", "version": 1, "text": large_spec(&model, &features) });
    typist.client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert!(typist.client.checked(URI, 1).is_empty());
    report("opening", vec![started.elapsed()]);

    let mut rng = fastrand::Rng::with_seed(2);
    // The closing line of a state.
    let mut case = || (8 * rng.usize(..STATES) + 10, rng.choice(&features).unwrap());
    let mut errors = |name, times, wrong: fn(&str) -> String, code, pause| {
        let time =
            |(line, feature): (_, &&str)| typist.time_error(line, &wrong(feature), code, Duration::from_millis(pause));
        report(name, (0..times).map(|_| case()).map(time).collect());
    };
    errors("a misspelt feature", 200, |feature| format!("go if {feature}Q;"), "E010", 0);
    errors("a wrong type", 200, |feature| format!("go when n + {feature} > 1;"), "E012", 0);
    errors("a misspelt feature, during an analysis", 40, |feature| format!("go if {feature}Q;"), "E010", 400);
    let mut completions = |name, phrase: fn(&str) -> (String, &str)| {
        let time = |(line, feature): (_, &&str)| {
            let (start, rest) = phrase(feature);
            typist.time_completion(line, &start, rest)
        };
        report(name, (0..200).map(|_| case()).map(time).collect());
    };
    completions("completing a feature", |feature| (format!("go -> S1 if {}", &feature[..3]), &feature[3..]));
    completions("completing a state", |_| ("go -> S1".to_owned(), "2"));
    completions("completing an input", |feature| ("ju".to_owned(), feature));

    for thousands in 0..=10 {
        let megabytes = typist.client.resident_kilobytes().unwrap_or(0) >> 10;
        println!("resident after {:>6} more edits: {megabytes} MB", thousands * 1000);
        // Nine keys and a deletion, faster than they can be checked one by one.
        for _ in (0..100).filter(|_| thousands < 10) {
            let (line, feature) = case();
            let phrase = format!("go if {feature}Q;");
            let lengths = [0].into_iter().chain(phrase.len() - 8..=phrase.len()).collect::<Vec<_>>();
            lengths.windows(2).for_each(|pair| _ = typist.edit(line, pair[0], &phrase[..pair[1]]));
            assert!(typist.has("E010"));
            typist.edit(line, phrase.len(), "");
        }
    }
}
