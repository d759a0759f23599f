//! Foreign files at the command line.

use insta::assert_snapshot;
use itertools::Itertools;

use super::{BOILING, GATES, KETTLES, import};
use crate::command::Folder;

fn fixtures() -> Folder {
    KETTLES
        .into_iter()
        .chain(GATES)
        .chain([BOILING])
        .fold(Folder::new(), |folder, (name, text)| folder.with(name, text))
}

#[test]
fn a_vibes_model_builds_with_features_in_any_format() {
    let folder = fixtures();
    for (name, _) in KETTLES {
        let suite = folder.run(&format!("build boiling.fts.xml --features {name} --json")).ends_with(0).json();
        assert_eq!(suite["coverage"]["covered"], 4, "{name}");
        assert_eq!(suite["size"], serde_json::json!({ "products": 2, "tests": 3, "steps": 6 }), "{name}");
    }
}

#[test]
fn a_spec_takes_its_parts_from_other_tools_files() {
    let spec = r#"features from "kettle.uvl"; machine M from "boiling.fts.xml"; product Plain from "plain.config";"#;
    let folder = fixtures().with("line.spl", spec).with("plain.config", "Steel\nWhistle\n");
    let suite = folder.run("build line.spl --product Plain --json").ends_with(0).json();
    assert_eq!(suite["products"][0]["features"], serde_json::json!(["Kettle", "Body", "Steel", "Whistle"]));
    assert_eq!(suite["coverage"]["covered"], 3);
}

#[test]
fn later_findings_point_into_the_foreign_file() {
    let folder = fixtures()
        .with("typo.fts", BOILING.1.replace("!Glass", "!Glas"))
        .with("void.uvl", "features\n\tR\n\t\talternative\n\t\t\tA\n\t\t\tB\nconstraints\n\tA & B\n");
    let runs = ["check typo.fts --features kettle.dimacs", "check void.uvl"].map(|line| folder.run(line).ends_with(1));
    assert_snapshot!(runs.iter().join("\n"));
}

#[test]
fn what_cannot_be_read_is_named() {
    let folder = Folder::new().with("sizes.uvl", "features\n\tInteger Size\n").with("kettle.tvl", "root Kettle {}");
    assert_snapshot!(
        ["check sizes.uvl", "check kettle.tvl"].map(|line| folder.run(line).ends_with(1)).iter().join("\n")
    );
}

#[test]
fn a_drawn_mealy_machine_reads_back_the_same() {
    let symbols = ["a[1], b", "<Esc>", "say \"hi\"", "a / b", "c\\", "\\n", "R&D &amp; &#33;", "x@[y]", "é\tü"];
    let lines = symbols
        .iter()
        .circular_tuple_windows()
        .map(|(state, input, output, target)| format!("state {state:?} {{ {input:?} / {output:?} -> {target:?}; }}"));
    let folder = Folder::new().with("m.spl", format!("machine m {{ initial {} }}", lines.format("\n")));
    let drawn = folder.run("graph m.spl --emit dot").ends_with(0).stdout;
    let expected = symbols
        .iter()
        .circular_tuple_windows()
        .map(|(state, input, output, target)| format!("{state}: [{input}] [{output}] {target}"));
    let expected = expected.chain([format!("(initial) {}", symbols[0])]).sorted().join("\n");
    assert_eq!(import("m.dot", &drawn).machine(), expected);
}

#[test]
fn a_drawn_featured_machine_reads_back_the_same() {
    let features = r#"features R { optional { A, B, "C / [d]" } }"#;
    let machine = r#"machine m {
        initial final state s { go / ok -> t if A || B && !"C / [d]"; _ -> t if A <=> B; }
        state t if B { back -> s if "C / [d]"; _ -> s; }
    }"#;
    let folder = Folder::new().with("f.spl", features).with("m.spl", format!("{features} {machine}"));
    let drawn = folder.run("graph m.spl --emit dot").ends_with(0).stdout;
    let redrawn = folder.with("m.dot", &drawn).run("graph m.dot --features f.spl --emit dot").ends_with(0);
    assert_eq!((redrawn.stdout, redrawn.stderr), (drawn, String::new()));
}
