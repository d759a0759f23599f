//! The figures of Hettab et al. (2022), and sizes far past them.

use itertools::Itertools;

use super::{diagram, each, folder, suite, traces};
use crate::command::Folder;

const FIGURE_1: &str = include_str!("fixtures/figure1.spl");

#[test]
fn figure_1_has_the_papers_basic_paths() {
    for (decisions, count) in [("combined", 33_600), ("paired", 16_800)] {
        let run =
            folder(FIGURE_1).run(&format!("build a.spl --cover basic_paths --decisions {decisions} --emit traces"));
        assert_eq!((run.status, run.stdout.lines().unique().count()), (0, count));
        assert!(run.stderr.contains(&format!("{count} of {count} covered")), "{}", run.stderr);
    }
}

#[test]
fn figure_1_has_the_papers_simple_paths() {
    assert_eq!(traces(&suite(FIGURE_1, "--cover simple_paths")).len(), 4);
    let paired = traces(&suite(FIGURE_1, "--cover simple_paths --decisions paired"));
    assert_eq!(paired, ["a d j b f k c h i l", "a e j b g k c h i l"]);
}

#[test]
fn figure_1_has_the_papers_levels() {
    insta::assert_snapshot!(folder(FIGURE_1).run("graph a.spl --eadg --decisions paired"));
}

#[test]
fn nested_loops_have_the_paths_of_figure_7() {
    type Loops = &'static [(u32, u32)];
    let figures: [(u32, Loops, &[&str]); 3] = [
        (3, &[(2, 1)], &["012123", "0123"]),
        (6, &[(3, 2), (5, 1)], &["012323456", "012345123456", "0123456"]),
        (9, &[(4, 3), (6, 2), (8, 1)], &["012343456789", "012345623456789", "012345678123456789", "0123456789"]),
    ];
    for (last, loops, paths) in figures {
        let forward = (0..last).map(|node| format!("n{node} -> n{} when \"on\";", node + 1));
        let back = loops.iter().map(|(from, to)| format!("n{from} -> n{to} when \"back\";"));
        let spec = diagram("", &format!("initial -> n0; {} n{last} -> final;", forward.chain(back).join(" ")));
        assert_eq!(traces(&suite(&spec, "")).iter().map(|trace| trace.replace([' ', 'n'], "")).collect_vec(), paths);
    }
}

#[test]
fn the_college_has_ten_scenarios_with_the_papers_frames() {
    let suite = Folder::with_example("college.spl").run("build college.spl --json").ends_with(0).json();
    let frame = |test| each(test, "frame").map(|choice| choice["guard"].as_str().unwrap()).join(", ");
    insta::assert_snapshot!(each(&suite, "tests").map(frame).sorted().join("\n"));
    assert_eq!((&suite["coverage"]["goals"], &suite["size"]["tests"]), (&10.into(), &10.into()));
}

#[test]
fn a_wide_fork_is_one_scenario() {
    let branch = |branch| format!("S -> {} -> J;", (0..20).map(|step| format!("a{branch}_{step}")).join(" -> "));
    let spec = diagram("fork S; join J;", &format!("initial -> S; {} J -> final;", (0..50).map(branch).join("\n")));
    for criterion in ["scenarios", "transitions"] {
        let size = &suite(&spec, &format!("--cover {criterion}"))["size"];
        assert_eq!((&size["tests"], &size["steps"]), (&1.into(), &1000.into()));
    }
}

#[test]
fn forty_decisions_take_two_tests_and_are_too_many_for_scenarios() {
    type Guard = fn(u32) -> String;
    let guards: [(&str, Guard); 3] = [
        ("", |at| format!("\"case {at}\"")),
        ("input", |at| format!("x{at} > 5")),
        ("shared", |at| format!("x0 > {at}")),
    ];
    for (kind, guard) in guards {
        let nodes = (0..40).map(|at| format!("decision d{at}; merge m{at}; input x{at}: int 0..99;")).join("\n");
        let diamond =
            |at| format!("-> d{at}; d{at} -> y{at} -> m{at} when {}; d{at} -> n{at} -> m{at} else; m{at}", guard(at));
        let spec = diagram(&nodes, &format!("initial {} -> final;", (0..40).map(diamond).join(" ")));
        let suite = suite(&spec, "--cover transitions --data one");
        assert_eq!((&suite["size"]["tests"], &suite["coverage"]["covered"]), (&2.into(), &201.into()), "{kind}");
        let run = folder(&spec).run("build a.spl --data one");
        match kind {
            // All but 41 are infeasible, and those are named by how they start.
            "shared" => assert!(run.ends_with(0).stderr.contains("41 of 41 covered")),
            _ => assert!(run.ends_with(3).stdout.contains("too many to list, as each decision multiplies them")),
        }
    }
}
