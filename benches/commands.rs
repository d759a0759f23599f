//! Times whole commands: `cargo bench`, or `cargo bench -- WORD` for the cases whose name has that word.
//!
//! The generated inputs need nothing else. The rest are in the folder that `SPLC_SHARED` names, and the hard families
//! also need Python with `python-sat`.

#![expect(clippy::disallowed_methods)]

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

/// A case is run until this much time is spent, and its fastest run counts.
const PATIENCE: Duration = Duration::from_millis(500);

struct Bench {
    filter: String,
    scratch: tempfile::TempDir,
}

impl Bench {
    fn time(&self, name: &str, arguments: impl FnOnce() -> Vec<String>) {
        if !name.contains(&self.filter) {
            return;
        }
        let (arguments, started) = (arguments(), Instant::now());
        let (mut fastest, mut summary) = (Duration::MAX, String::new());
        while started.elapsed() < PATIENCE {
            let run = Instant::now();
            let output =
                Command::new(env!("CARGO_BIN_EXE_splc")).args(&arguments).stdout(Stdio::null()).output().unwrap();
            fastest = fastest.min(run.elapsed());
            summary = String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().to_owned();
        }
        println!("{name:<48} {:>9.3} s  {summary}", fastest.as_secs_f64());
    }

    fn file(&self, name: &str, contents: &str) -> String {
        let path = self.scratch.path().join(name);
        fs::write(&path, contents).unwrap();
        path.display().to_string()
    }
}

fn words(command: &str, files: &[&str]) -> Vec<String> {
    command.split(' ').chain(files.iter().copied()).map(str::to_owned).collect()
}

fn files_in(folder: &Path, ending: &str) -> Vec<(String, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let named =
        paths.map(|path| (path.file_name().unwrap().to_string_lossy().into_owned(), path.display().to_string()));
    let mut files: Vec<_> = named.filter(|(name, _)| name.ends_with(ending)).collect();
    files.sort();
    files
}

/// A ring of states with guarded short cuts, of about so many bytes.
fn large_spec(bytes: usize) -> String {
    const FEATURES: u32 = 200;
    let (mut rng, states) = (fastrand::Rng::with_seed(1), bytes as u32 / 160);
    let features: Vec<String> = (0..FEATURES).map(|feature| format!("F{feature}")).collect();
    let mut spec = format!("features Root {{ optional {{ {} }} }}\nmachine Large {{\n", features.join(", "));
    for state in 0..states {
        let roles = if state == 0 { "initial final " } else { "" };
        writeln!(spec, "  {roles}state S{state} {{\n    next -> S{};", (state + 1) % states).unwrap();
        for input in 0..3 {
            let (target, on, off) = (rng.u32(..states), rng.u32(..FEATURES / 2), rng.u32(FEATURES / 2..FEATURES));
            writeln!(spec, "    jump{input} / ok -> S{target} if F{on} && !F{off};").unwrap();
        }
        spec.push_str("  }\n");
    }
    spec + "}\n"
}

fn generated(bench: &Bench) {
    let vending = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/vending.spl");
    bench.time("check vending", || words("check", &[vending]));
    bench.time("build vending", || words("build", &[vending]));
    for megabytes in [1, 10] {
        let spec = || bench.file("large.spl", &large_spec(megabytes << 20));
        bench.time(&format!("check {megabytes} MB"), || words("check", &[&spec()]));
        bench.time(&format!("build {megabytes} MB"), || words("build --emit json", &[&spec()]));
        bench.time(&format!("fmt {megabytes} MB"), || words("fmt --check", &[&spec()]));
    }
}

fn with_data(bench: &Bench) {
    let counter = "machine Counter { var n: int 0..1000 = 0;
        initial state Counting { up when n < 1000 { n := n + 1; } stop -> Done when n == 1000; } state Done; }";
    bench.time("data counter", || words("build", &[&bench.file("counter.spl", counter)]));
    let wide = "machine Wide { initial state Shut {
        try(a: int 0..4294967295, b: int 0..4294967295) -> Open when a * 3 + b == 4000000; } state Open; }";
    bench.time("data wide", || words("build", &[&bench.file("wide.spl", wide)]));
    bench.time("data ten parts", || words("build", &[&bench.file("parts.spl", &ten_parts())]));
}

fn activities(bench: &Bench) {
    let figure = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/activities/fixtures/figure1.spl");
    bench.time("activity basic paths", || words("build --cover basic_paths --emit traces", &[figure]));
    for branches in [50, 500] {
        let mut spec = "activity Wide { fork F; join J; initial -> F; J -> final;\n".to_owned();
        for branch in 0..branches {
            let actions: Vec<_> = (0..20).map(|step| format!("a{branch}_{step}")).collect();
            writeln!(spec, "action {}; F -> {} -> J;", actions.join("; action "), actions.join(" -> ")).unwrap();
        }
        bench.time(&format!("activity fork {branches}"), || words("build", &[&bench.file("wide.spl", &(spec + "}"))]));
    }
    let mut spec = "activity Long { merge m0; initial -> m0; m40 -> final;\n".to_owned();
    for (at, next) in (0..40).zip(1..) {
        writeln!(spec, "input x{at}: int 0..99; action y{at}; action n{at}; merge m{next};").unwrap();
        writeln!(spec, "m{at} -> y{at} -> m{next} when x{at} > 5; m{at} -> n{at} -> m{next} else;").unwrap();
    }
    let long = bench.file("long.spl", &(spec + "}"));
    for criterion in ["transitions", "scenarios"] {
        bench.time(&format!("activity 40 decisions {criterion}"), || words("build --cover", &[criterion, &long]));
    }
}

fn entities(bench: &Bench) {
    let inres = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/inres.spl");
    bench.time("entity inres subpaths", || words("build --suite Dataflow", &[inres]));
    for branches in [12, 120] {
        let each = |text: &str, between| {
            (0..branches).map(|index: u32| text.replace('#', &index.to_string())).collect::<Vec<_>>().join(between)
        };
        let (gates, behaviour) = (each("g#", ", "), each("((g# ?A(let x#) [] g# ?B) >> (g# !C [] g# !D))", " || "));
        let spec = format!(
            "entity P {{ gate {gates}; message A(x: int 0..255), B, C, D; initial state S {{ {behaviour}; }} }}"
        );
        bench.time(&format!("entity parallel {branches}"), || words("build", &[&bench.file("parallel.spl", &spec)]));
    }
}

/// A thousand tests of three steps.
fn ttcn(bench: &Bench) {
    let digits =
        |state: u32| (0..10).map(|digit| format!("d{digit} / ok({digit}) -> S{};", state + 1)).collect::<String>();
    let states = (0..3).map(|state| format!("state S{state} {{ {} }}", digits(state))).collect::<String>();
    let spec = format!("machine Lock {{ initial {states} final state S3; }}");
    for format in ["json", "ttcn3", "cttcn"] {
        let command = format!("build --cover paths --emit {format}");
        bench.time(&format!("thousand tests {format}"), || words(&command, &[&bench.file("lock.spl", &spec)]));
    }
}

/// Ten rings of ten states, with short cuts that need two other rings to be in given states.
fn ten_parts() -> String {
    let mut spec = String::new();
    for part in 0..10 {
        writeln!(spec, "machine P{part} {{").unwrap();
        for state in 0..10 {
            let roles = if state == 0 { "initial final " } else { "" };
            let guard = format!("P{}.S{state} && P{}.S{}", (part + 1) % 10, (part + 2) % 10, (state + 4) % 10);
            let (next, far) = ((state + 1) % 10, (3 * state + 1) % 10);
            writeln!(spec, "{roles}state S{state} {{ next{part} -> S{next}; jump{part} -> S{far} when {guard}; }}")
                .unwrap();
        }
        spec.push_str("}\n");
    }
    spec + "machine All = P0 || P1 || P2 || P3 || P4 || P5 || P6 || P7 || P8 || P9;\n"
}

fn case_studies(bench: &Bench, shared: &Path) {
    for (name, model) in files_in(&shared.join("corpus/fts"), ".fts.xml") {
        for criterion in ["transitions", "states --minimize steps", "pairs"] {
            let command = format!("build --emit json --cover {criterion} --features");
            let short = criterion.split(' ').next().unwrap();
            bench
                .time(&format!("{short} {name}"), || words(&command, &[&model.replace(".fts.xml", ".dimacs"), &model]));
        }
    }
}

fn hard_families(bench: &Bench, shared: &Path) {
    for size in [["1000", "5000", "8"], ["5000", "100000", "15"]] {
        for formula in ["ecos-i386pc", "freebsd-8.0.0", "automotive01"] {
            bench.time(&format!("family {formula} {}", size[1]), || {
                let features = shared.join(format!("corpus/features/{formula}.dimacs")).display().to_string();
                let model = bench.file("family.fts.xml", "");
                let mut python = Command::new("python3");
                python.arg("-B").arg(shared.join("family.py")).arg(&features).args(size).args(["1", &model]);
                assert!(python.stdout(Stdio::null()).status().unwrap().success());
                words("build --emit json --features", &[&features, &model])
            });
        }
    }
}

fn feature_models(bench: &Bench, shared: &Path) {
    for (name, file) in
        [".uvl", ".xml", ".dimacs"].iter().flat_map(|ending| files_in(&shared.join("corpus/features"), ending))
    {
        let over = if name.ends_with(".dimacs") { "all" } else { "leaves" };
        bench.time(&format!("analyze {name}"), || words("products analyze", &[&file]));
        bench.time(&format!("count {name}"), || words("products count", &[&file]));
        bench.time(&format!("sample {name}"), || words(&format!("products sample --over {over}"), &[&file]));
    }
}

fn mealy_machines(bench: &Bench, shared: &Path) {
    for (name, file) in [".dot", ".fsm"].iter().flat_map(|ending| files_in(&shared.join("corpus/mealy"), ending)) {
        for method in ["best", "hsi"] {
            let command = format!("build --cover complete --emit traces --method {method}");
            bench.time(&format!("complete {method} {name}"), || words(&command, &[&file]));
        }
    }
}

fn nets(bench: &Bench, shared: &Path) {
    for (name, file) in [".pnml", ".xml"].iter().flat_map(|ending| files_in(&shared.join("corpus/nets"), ending)) {
        bench.time(&format!("explore {name}"), || words("explore", &[&file]));
    }
}

fn usage(bench: &Bench, shared: &Path) {
    let [model, features, usage] = ["fts.xml", "dimacs", "usage.xml"]
        .map(|it| shared.join(format!("corpus/fts/claroline.{it}")).display().to_string());
    for power in 4..=7 {
        let command = format!("build --emit traces --cover usage --probability 1e-{power}..1 --usage");
        bench.time(&format!("usage claroline 1e-{power}"), || {
            words(&command, &[&usage, "--features", &features, &model])
        });
    }
    bench.time("mutate claroline", || words("mutate --features", &[&features, &model]));
    bench.time("import 540 MB of log", || {
        let log = fs::read_to_string(shared.join("corpus/logs/apache-combined.log")).unwrap();
        let years: String = (2000..2300).map(|year| log.replace("/2015:", &format!("/{year}:"))).collect();
        words("import", &[&bench.file("access.log", &years)])
    });
}

/// The summaries give each criterion's mutation score.
fn criteria(bench: &Bench) {
    for example in ["vending", "agm", "coffee", "inres", "transapp", "withdraw"] {
        for criterion in ["states", "transitions", "transitions,refusals", "pairs", "random"] {
            let file = format!("{}/examples/{example}.spl", env!("CARGO_MANIFEST_DIR"));
            bench.time(&format!("mutate {example} {criterion}"), || words("mutate --cover", &[criterion, &file]));
        }
    }
}

fn main() {
    let filter = env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let bench = Bench { filter, scratch: tempfile::tempdir().unwrap() };
    generated(&bench);
    with_data(&bench);
    activities(&bench);
    criteria(&bench);
    entities(&bench);
    ttcn(&bench);
    let Some(shared) = env::var_os("SPLC_SHARED").map(PathBuf::from) else {
        return println!("skipped the corpus: SPLC_SHARED is not set");
    };
    for group in [case_studies, hard_families, feature_models, mealy_machines, nets, usage] {
        group(&bench, &shared);
    }
}
