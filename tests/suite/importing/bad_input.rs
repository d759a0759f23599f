//! Damaged and hostile files, and files of the wrong kind.

use fastrand::Rng;
use itertools::Itertools;
use splc::source::render;

use super::{BOILING, GATES, KETTLES, LIBRARY, findings, import};

#[test]
fn damage_never_causes_a_panic_or_a_place_outside_the_file() {
    let rng = &mut Rng::with_seed(0);
    for (name, text) in KETTLES.into_iter().chain(GATES).chain([BOILING, LIBRARY]) {
        let characters = text.chars().collect_vec();
        let noise = "é\u{2003}\"'\\&<>()[]{}/*-.,:@#09 \t\r\n".chars().collect_vec();
        for at in 0..characters.len() {
            let mut damaged = characters.clone();
            let end = (at + rng.u32(..4) as usize).min(characters.len());
            damaged.splice(at..end, (0..rng.u32(..3)).map(|_| noise[rng.u32(..noise.len() as u32) as usize]));
            for text in [String::from_iter(&characters[..at]), String::from_iter(damaged)] {
                let imported = import(name, &text);
                for diagnostic in imported.diagnostics.as_slice() {
                    assert!(diagnostic.labels.iter().all(|label| text.get(label.span.range()).is_some()), "{text}");
                    assert!(render(diagnostic, &imported.sources, false).contains(name), "{text}");
                }
            }
        }
    }
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let nest = |open: &str, close: &str| open.repeat(50_000) + &close.repeat(50_000);
    let guard = |guard| {
        format!("<fts><start>s</start><state id='s'><transition target='s' fexpression='{guard}'/></state></fts>")
    };
    let stairs = |line: fn(usize) -> &'static str| (1..1100).map(|depth| "\t".repeat(depth) + line(depth)).join("\n");
    for (name, text) in [
        ("m.fts", guard(nest("(", ")"))),
        ("m.fts", guard(nest("!", "a"))),
        ("m.fts", guard(nest("a||a&amp;&amp;", "a"))),
        ("m.txt", format!("s -- a@[{}]/b -> s", nest("a or (", ")"))),
        ("m.xml", format!("<featureModel><struct>{}</struct></featureModel>", nest("<and name='A'>", "</and>"))),
        (
            "m.xml",
            format!(
                "<featureModel><constraints><rule>{}</rule></constraints><struct><or name='A'/></struct></featureModel>",
                nest("<not>", "</not>")
            ),
        ),
        ("m.xml", format!("<feature_model><feature_tree>:r R\n{}</feature_tree></feature_model>", stairs(|_| ":m A"))),
        ("m.uvl", format!("features\n{}", stairs(|depth| if depth % 2 == 1 { "A" } else { "or" }))),
        ("m.uvl", format!("features\n R {{x {}}}", nest("[", "]"))),
        ("m.uvl", format!("features\n R\nconstraints\n {}", nest("(", ")"))),
        ("m.uvl", format!("features\n R\nconstraints\n {}", nest("R <=> ", "R"))),
        ("m.dot", format!("digraph {}", nest("{", "}"))),
    ] {
        assert!(import(name, &text).codes().ends_with("E006"), "{}", &text[..80]);
    }
}

#[test]
fn a_file_of_another_kind_is_told_what_it_is() {
    let xml = findings("m.xml", &["<configuration/>", "<html/>"]);
    insta::assert_snapshot!([xml, findings("m.tvl", &["root A {}"]), findings("m.pdf", &["%PDF"])].join("\n\n"));
}
