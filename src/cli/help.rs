//! The examples at the end of each command's `--help`. A test runs them on what `splc init` writes.

use clap::Command;
use itertools::Itertools;

/// What each line does, and the line.
type Examples = &'static [(&'static str, &'static str)];

const EXAMPLES: &[(&str, Examples)] = &[
    (
        "splc",
        &[
            ("Start a spec", "splc init first.spl"),
            ("Look for mistakes in it", "splc check first.spl"),
            ("Make its tests", "splc build first.spl"),
        ],
    ),
    (
        "splc init",
        &[
            ("A state machine, in door/spec.spl", "splc init door"),
            ("A protocol entity", "splc init link.spl --template entity"),
        ],
    ),
    (
        "splc check",
        &[
            ("Fail on any warning", "splc check spec.spl --deny-warnings"),
            ("For code scanning", "splc check spec.spl --message-format sarif > splc.sarif"),
        ],
    ),
    (
        "splc build",
        &[
            ("Every suite, to read", "splc build spec.spl"),
            ("A suite from flags alone", "splc build spec.spl --cover pairs --products pairwise"),
            ("Files, and a rule for Make", "splc build spec.spl --emit json,html -o out --depfile out/spec.d"),
            ("Fail if those files are stale", "splc build spec.spl --emit json,html -o out --check"),
        ],
    ),
    (
        "splc products",
        &[
            ("How many there are", "splc products count spec.spl"),
            ("Few that have every pair of feature values", "splc products sample spec.spl"),
        ],
    ),
    ("splc products count", &[("Those with a lock", "splc products count spec.spl --where Lock")]),
    ("splc products list", &[("The first three", "splc products list spec.spl --limit 3")]),
    ("splc products analyze", &[("With the constraints to blame", "splc products analyze spec.spl")]),
    ("splc products sample", &[("Every triple, as JSON", "splc products sample spec.spl --strength 3 --json")]),
    (
        "splc cover",
        &[("Fail if saved tests miss a goal", "splc cover spec.spl --tests out/Smoke.json --fail-under 100")],
    ),
    ("splc mutate", &[("Which faults a suite would miss", "splc mutate spec.spl --suite Smoke")]),
    ("splc explore", &[("The states of one product", "splc explore spec.spl --product Full")]),
    (
        "splc graph",
        &[
            ("The model, painted by a suite", "splc graph spec.spl --suite Smoke --emit svg > model.svg"),
            ("The feature diagram", "splc graph spec.spl --show features --emit svg > features.svg"),
        ],
    ),
    (
        "splc run",
        &[
            ("Test one product through your adapter", "splc run spec.spl --product Full -- ./adapter"),
            ("Half of the tests, with a report", "splc run spec.spl --shard 1/2 --junit junit.xml -- ./adapter"),
            ("Keep the results", "splc run spec.spl --json -- ./adapter > results.json"),
        ],
    ),
    ("splc simulate", &[("Try a product by hand", "splc simulate spec.spl --product Full --prompt")]),
    ("splc diff", &[("What an edit did to a suite", "splc diff old/Smoke.json out/Smoke.json")]),
    ("splc report", &[("One page from the JSON of `splc run`", "splc report spec.spl results.json -o report.html")]),
    ("splc import", &[("A feature model in UVL", "splc import features.uvl > features.spl")]),
    ("splc fmt", &[("In place", "splc fmt spec.spl"), ("Fail if it would change", "splc fmt --check spec.spl")]),
    ("splc lsp", &[("The command to give your editor", "splc lsp")]),
    ("splc explain", &[("Why a transition is dead", "splc explain W012")]),
    (
        "splc completions",
        &[
            ("For bash", "splc completions bash > ~/.local/share/bash-completion/completions/splc"),
            ("For fish", "splc completions fish > ~/.config/fish/completions/splc.fish"),
        ],
    ),
    ("splc man", &[("Read it", "splc man | man -l -"), ("A page for each command", "splc man -o man1")]),
];

/// `path` is what a user types to get to the command.
pub fn with_examples(command: Command, path: &str) -> Command {
    let command = command.mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        with_examples(inner, &path)
    });
    let Some((_, examples)) = EXAMPLES.iter().find(|&&(known, _)| known == path) else { return command };
    let examples = examples.iter().map(|(what, line)| format!("  # {what}\n  {line}")).join("\n\n");
    command.after_help(format!("Examples:\n{examples}"))
}
