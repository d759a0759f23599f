//! Every command and importer on a small input, a large one, and one of ten times that size.

use crate::bench::{Bench, Run};
use crate::inputs::mealy::Mealy;
use crate::inputs::{activities, entities, features, logs, machines, nets};
use crate::stopwatch::End;
use crate::table::{cost, figure, whole};

const TIMEOUT: u64 = 15;

/// Ten times the input may take so many times the CPU time, for a sort and for leaving the caches.
const ABOUT_LINEAR: f64 = 15.0;

/// A command, and the size of its large input. Its files are those that `make` knows.
type Case = (&'static str, usize);

const MACHINES: &[Case] = &[
    ("check ring.spl", 4000),
    ("fmt ring-copy.spl", 4000),
    ("build ring.spl --cover states", 2000),
    ("build ring.spl --cover states --minimize steps", 500),
    ("build ring.spl --cover transitions", 2000),
    ("build ring.spl --cover pairs", 500),
    ("build ring.spl --cover refusals", 1000),
    ("build ring.spl --cover random", 2000),
    ("build ring.spl --products pairwise", 200),
    ("build ring.spl --max-steps 40", 500),
    ("build ring.spl --extend ring-suite.json", 1000),
    ("build tree.spl --cover paths", 2000),
    ("build tree.spl --cover tags", 2000),
    ("build tree.spl --cover usage --probability 1e-6..1", 2000),
    ("build mealy.dot --cover complete --emit traces", 100),
    ("build mealy.dot --cover complete --emit traces --method hsi", 500),
    ("cover ring.spl --tests ring-suite.json --cover transitions", 1000),
    ("mutate ring.spl", 20),
    ("explore ring.spl", 4000),
    ("graph ring.spl", 4000),
    ("graph ring.spl --emit svg", 2000),
    ("run tree.spl --product Plain -- splc simulate tree.spl --product Plain", 300),
    ("report tree.spl tree-results.json", 300),
    ("diff ring-suite.json ring-other.json", 1000),
    ("check counter.spl", 1500),
    ("build counter.spl", 1500),
    ("explore counter.spl", 15_000),
    ("build guarded.spl", 100),
    ("build parts.spl", 3),
    ("build timed.spl --cover cancellations", 500),
];

const FORMATS: &[Case] = &[
    ("build tree.spl --emit text", 2000),
    ("build tree.spl --emit json", 2000),
    ("build tree.spl --emit traces", 2000),
    ("build tree.spl --emit csv", 2000),
    ("build tree.spl --emit gherkin", 2000),
    ("build tree.spl --emit dot", 2000),
    ("build tree.spl --emit svg", 2000),
    ("build tree.spl --emit html", 2000),
    ("build tree.spl --emit ttcn3", 2000),
    ("build tree.spl --emit cttcn", 2000),
];

const OTHER_NOTATIONS: &[Case] = &[
    ("check workflow.spl", 300),
    ("build workflow.spl", 300),
    ("build workflow.spl --cover firings", 300),
    ("mutate workflow.spl", 10),
    ("graph workflow.spl --emit svg", 300),
    ("explore philosophers.spl", 30),
    ("build philosophers.spl", 10),
    ("check decisions.spl", 300),
    ("build decisions.spl --cover transitions", 300),
    ("mutate decisions.spl --cover transitions", 3),
    ("graph decisions.spl --emit svg", 300),
    ("build data-decisions.spl --cover transitions", 20),
    ("build fork.spl --cover scenarios", 50),
    ("check relay.spl", 1000),
    ("build relay.spl", 100),
    ("mutate relay.spl", 4),
    ("build parallel.spl --emit ttcn3", 24),
];

const PRODUCTS: &[Case] = &[
    ("check features.spl", 5000),
    ("products count features.spl", 5000),
    ("products list features.spl --limit 100", 5000),
    ("products analyze features.spl", 5000),
    ("products sample features.spl", 100),
    ("graph features.spl --emit svg", 5000),
];

const IMPORTERS: &[Case] = &[
    ("import features.uvl", 10_000),
    ("import featureide.xml", 10_000),
    ("import features.sxfm", 10_000),
    ("import features.dimacs", 10_000),
    ("products count flat.spl --product configuration.xml", 5000),
    ("import vibes.xml", 3000),
    ("import vibes-usage.xml", 3000),
    ("import graphwalker.json", 2000),
    ("import mealy.dot", 3000),
    ("import mealy.txt", 3000),
    ("import mealy.fsm", 3000),
    ("import decisions.bpmn", 1000),
    ("import decisions.puml", 1000),
    ("import decisions.xmi", 1000),
    ("import ring.pnml", 5000),
    ("import access.log", 50_000),
    ("import access.log.gz", 50_000),
];

pub fn run(bench: &Bench) {
    for (title, cases) in [
        ("Growth: machines", MACHINES),
        ("Growth: output formats", FORMATS),
        ("Growth: nets, activities and entities", OTHER_NOTATIONS),
        ("Growth: feature models", PRODUCTS),
        ("Growth: importers", IMPORTERS),
    ] {
        let mut table = bench.table(title, "Command | Sizes | Small | Large | Ten times | Output grows | CPU grows");
        for &(command, large) in cases {
            table.row(&format!("`{command}`"), || measure(bench, command, large));
        }
    }
}

fn measure(bench: &Bench, command: &str, large: usize) -> Vec<String> {
    let sizes = [(large / 100).clamp(2, 100), large, 10 * large];
    let [(small, _), (large, before), (largest, after)] = sizes.map(|size| {
        let run = bench.splc(&with_files(bench, command, size), &[]).within(TIMEOUT).time();
        let bytes = if run.is_done() { run.bytes() } else { f64::NAN };
        (run, bytes)
    });
    let sizes = sizes.map(|size| whole(size as f64)).join("; ");
    vec![sizes, cost(&small), cost(&large), cost(&largest), figure(after / before), growth(&large, &largest)]
}

fn growth(large: &Run, largest: &Run) -> String {
    let ratio = largest.reading.cpu / large.reading.cpu;
    match largest.reading.end {
        End::Timeout => format!("**over {}**", figure(ratio)),
        _ if ratio > ABOUT_LINEAR => format!("**{}**", figure(ratio)),
        _ => figure(ratio),
    }
}

/// The command, with the size before the name of each file. Files that do not exist yet are made.
fn with_files(bench: &Bench, command: &str, size: usize) -> String {
    let is_file = |word: &str| word.contains('.') && word.starts_with(|c: char| c.is_ascii_lowercase());
    let sized = |word: &str| {
        if !is_file(word) {
            return word.to_owned();
        }
        let name = format!("n{size}-{word}");
        if !bench.path(&name).exists() {
            bench.write(&name, make(bench, word, size));
        }
        name
    };
    command.split(' ').map(sized).collect::<Vec<_>>().join(" ")
}

fn make(bench: &Bench, file: &str, size: usize) -> Vec<u8> {
    let output_of = |command| bench.splc(&with_files(bench, command, size), &[]).within(TIMEOUT).once().text();
    let text = match file {
        "ring.spl" | "ring-copy.spl" => machines::ring(size),
        "ring-suite.json" => output_of("build ring.spl --json"),
        "ring-other.json" => output_of("build ring.spl --json --where F1"),
        "tree.spl" => machines::tree(size),
        "tree-results.json" => {
            output_of("run tree.spl --product Plain --json -- splc simulate tree.spl --product Plain")
        }
        "counter.spl" => machines::counter(size),
        "guarded.spl" => machines::guarded(size),
        "timed.spl" => machines::timed(size),
        "parts.spl" => machines::parts(size),
        "vibes.xml" => machines::vibes(size),
        "vibes-usage.xml" => machines::vibes_usage(size),
        "graphwalker.json" => machines::graphwalker(size),
        "mealy.dot" => Mealy::random(size).dot(),
        "mealy.txt" => Mealy::random(size).list(),
        "mealy.fsm" => Mealy::random(size).fsmlib(),
        "workflow.spl" => nets::workflow(size),
        "philosophers.spl" => nets::philosophers(size),
        "ring.pnml" => nets::pnml(size),
        "decisions.spl" => activities::informal(size),
        "data-decisions.spl" => activities::on_data(size),
        "fork.spl" => activities::fork(size),
        "decisions.bpmn" => activities::bpmn(size),
        "decisions.puml" => activities::plantuml(size),
        "decisions.xmi" => activities::xmi(size),
        "relay.spl" => entities::relay(size),
        "parallel.spl" => entities::parallel(size),
        "features.spl" => features::spl(size),
        "features.uvl" => features::uvl(size),
        "featureide.xml" => features::featureide(size),
        "features.sxfm" => features::sxfm(size),
        "features.dimacs" => features::dimacs(size),
        "flat.spl" => features::flat(size),
        "configuration.xml" => features::configuration(size),
        "access.log" => logs::plain(size),
        "access.log.gz" => return logs::gzipped(size),
        _ => panic!("nothing makes {file}"),
    };
    text.into_bytes()
}
