//! Broken files get a located error, and broken models an honest suite.

use itertools::Itertools;

use crate::command::Folder;

fn refusal(name: &str, contents: impl AsRef<[u8]>) -> String {
    Folder::new().with(name, contents).run(&format!("build {name}")).ends_with(1).to_string()
}

#[test]
fn truncated_files() {
    let spec = include_str!("../../examples/vending.spl");
    let xml = include_str!("importing/fixtures/boiling.fts.xml");
    let runs =
        [refusal("cut.spl", &spec[..spec.find("-> Paid").unwrap()]), refusal("cut.fts.xml", &xml[..xml.len() / 2])];
    insta::assert_snapshot!(runs.join("\n"));
}

#[test]
fn binary_and_wrongly_typed_files() {
    let runs = [
        refusal("image.spl", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
        refusal("page.xml", "<html><body/></html>"),
        refusal("notes.docx", "words"),
        refusal("kettle.dimacs", include_str!("importing/fixtures/kettle.dimacs")),
        refusal("empty.spl", ""),
    ];
    insta::assert_snapshot!(runs.join("\n"));
}

#[test]
fn a_file_after_from_or_extend_holds_something_else() {
    let folder = Folder::new()
        .with("formula.dimacs", "c 1 A\np cnf 1 1\n1 0\n")
        .with("door.spl", "machine Door from \"formula.dimacs\";\n")
        .with("bell.spl", "machine Bell { initial state Quiet { ring; } }\n")
        .with("old.json", "{\"format\": \"splc-suite/1\", \"tests\": [");
    let runs = ["build door.spl", "build bell.spl --extend old.json"].map(|line| folder.run(line).ends_with(1));
    insta::assert_snapshot!(runs.iter().join("\n"));
}

#[test]
fn a_cycle_of_use() {
    let folder = Folder::new().with("a.spl", "use \"parts/b.spl\";\n").with("parts/b.spl", "use \"../a.spl\";\n");
    insta::assert_snapshot!(folder.run("check a.spl").ends_with(1));
}

#[test]
fn a_hundred_thousand_parentheses() {
    let nested = format!("{}A{}", "(".repeat(100_000), ")".repeat(100_000));
    let xml = format!(
        r#"<fts><start>S</start><states><state id="S"><transition target="S" action="a" fexpression="{nested}"/></state></states></fts>"#
    );
    for shown in [refusal("deep.spl", format!("features A {{}}\nconstraint {nested};")), refusal("deep.fts.xml", xml)] {
        assert!(shown.contains("[E006]") && shown.contains("─[ deep.") && shown.len() < 3_000, "{shown}");
    }
}

#[test]
fn an_xml_entity_bomb() {
    let entities = (1..10).map(|level| format!("<!ENTITY e{level} \"{}\">\n", format!("&e{};", level - 1).repeat(10)));
    let bomb =
        format!("<!DOCTYPE fts [\n<!ENTITY e0 \"ha\">\n{}]>\n<fts><start>&e9;</start></fts>", entities.format(""));
    insta::assert_snapshot!(refusal("bomb.fts.xml", bomb));
}

#[test]
fn an_imported_guard_names_an_unknown_feature() {
    let xml = r#"<fts><start>S</start><states>
<state id="S"><transition target="S" action="pour" fexpression="!Sodas"/></state>
</states></fts>"#;
    let folder = Folder::new().with("m.fts.xml", xml).with("m.dimacs", "c 1 Soda\np cnf 1 0\n");
    insta::assert_snapshot!(folder.run("build m.fts.xml --features m.dimacs").ends_with(1));
}

#[test]
fn an_unreachable_edge_and_a_part_with_no_way_back_are_reported_and_not_claimed() {
    let spec = "machine Maze {
  initial final state Hall { look; fall -> Pit; }
  state Pit { crawl -> Cave; }
  state Cave { crawl -> Pit; }
  state Attic { descend -> Hall; }
}";
    let folder = Folder::new().with("maze.spl", spec);
    insta::assert_snapshot!(folder.run("build maze.spl --cover states,transitions").ends_with(0));
}
