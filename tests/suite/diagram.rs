//! The feature diagram of `splc graph`.

use itertools::Itertools;

use crate::command::Folder;

const CAFE: &str = r#"
features Cafe {
  mandatory { Size(abstract) { alternative { Small, Large } } }
  optional { "Tea & \"Cake\"\\N" { or { Green, Black } } }
  [1..2] { Milk, Sugar, Ice }
}
constraint Milk && Sugar => Large;
constraint !Black;
product Kiosk { Small, Ice }
"#;

fn draw(name: &str, text: &str, flags: &str) -> String {
    Folder::new().with(name, text).run(&format!("graph {name} {flags}")).ends_with(0).stdout
}

fn labelled<'a>(graph: &'a str, attribute: &str) -> Vec<&'a str> {
    let lines = graph.lines().filter(|line| line.contains(attribute));
    lines.filter_map(|line| Some(line.split_once("label=\"")?.1.split_once("\", pos")?.0)).collect()
}

#[test]
fn a_tree_is_drawn_in_the_usual_notation() {
    insta::assert_snapshot!(draw("cafe.spl", CAFE, "--emit dot"));
}

#[test]
fn a_product_paints_its_features() {
    let graph = draw("cafe.spl", CAFE, "--product Kiosk");
    assert_eq!(labelled(&graph, "#aceebb"), ["Cafe", "Size", "Small", "Ice", "Abc"]);
    assert!(graph.contains("not in this product"));
}

#[test]
fn a_formula_shows_its_core_and_dead_features_and_its_clauses() {
    let graph = draw("flat.dimacs", "c 1 Base\nc 2 Free\nc 3 Never\np cnf 4 3\n1 0\n-1 -3 0\n-2 1 4 0\n", "");
    assert_eq!(labelled(&graph, "fillcolor").into_iter().filter(|&name| name != "Abc").join(" "), "Base Free Never");
    assert_eq!(labelled(&graph, "penwidth"), ["Base", "Abc"]);
    assert_eq!(labelled(&graph, "dashed"), ["Never", "Abc"]);
    assert!(graph.contains("!Base || !Never") && !graph.contains("->"), "{graph}");
}

#[test]
fn no_two_boxes_of_a_random_tree_overlap() {
    fn subtree(rng: &mut fastrand::Rng, next: &mut u32, depth: u32) -> String {
        *next += 1;
        let name = format!("F{next}{}", "x".repeat(rng.u32(..20) as usize));
        let children = (0..rng.u32(..=depth)).map(|_| subtree(rng, next, depth - 1)).join(", ");
        if children.is_empty() { name } else { format!("{name} {{ optional {{ {children} }} }}") }
    }
    let number = |line: &str, before: &str| -> f64 {
        line.split_once(before).unwrap().1.split([',', '"']).next().unwrap().parse().unwrap()
    };
    for seed in 0..12 {
        let (rng, next) = (&mut fastrand::Rng::with_seed(seed), &mut 0);
        let text = (0..2).map(|_| format!("features {}", subtree(rng, next, 3 + seed as u32 % 3))).join("\n");
        let graph = draw("tree.spl", &text, "");
        let boxes = graph.lines().filter(|line| line.contains("label=\"F")).map(|line| {
            let place = line.split_once("pos=").unwrap().1;
            [number(place, "\""), number(place, ","), number(place, "width=") * 72.0, number(place, "height=") * 72.0]
        });
        let boxes = boxes.collect_vec();
        assert_eq!(boxes.len(), *next as usize);
        for (index, a) in boxes.iter().enumerate() {
            let apart = |b: &[f64; 4]| (0..2).any(|axis| 2.0 * (a[axis] - b[axis]).abs() > a[axis + 2] + b[axis + 2]);
            assert!(boxes[..index].iter().all(apart), "seed {seed}");
        }
    }
}
