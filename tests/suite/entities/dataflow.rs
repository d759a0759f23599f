//! Interaction paths, subpaths and ranges of counts.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;
use splc::source::MemoryFiles;
use splc::{BuildRequest, Compiler};

use super::oracle::{Entity, Situation};
use super::{INRES, SENDER, build, goals, list, vias};
use crate::command::Folder;

/// Example 3.1 of Bi and Wu, where the first transition does `c := a + b` and starts `T1`.
fn example(last: &str) -> Vec<String> {
    let spec = format!(
        "entity E {{
           gate g;
           message Go, Next, Last;
           var a: int 0..3 = 1;
           var b: int 0..3 = 2;
           var c: int 0..6;
           var d: int -1..5;
           timer T1 = 1s;
           initial state S0 {{ r1: g ?Go -> S1 {{ c := a + b; start T1; }} }}
           state S1 {{ r2: g ?Next -> S2; }}
           state S2 {{ rk: {last} }}
         }}"
    );
    goals(&build(&spec, "--cover subpaths"), "covered").into_iter().map(str::to_owned).collect()
}

#[test]
fn the_papers_example_has_a_subpath_by_its_timer_and_by_its_variable() {
    let subpath = ["S0.r1, S1.r2, S2.rk"];
    assert_eq!(example("timeout T1 -> S0 when a > 0 && b > 1 { d := c - 1; }"), subpath);
    assert_eq!(example("timeout T1 -> S0;"), subpath, "its case 4");
    assert_eq!(example("g ?Last -> S0 { d := c - 1; }"), subpath, "its case 5");
    assert!(example("g ?Last -> S0 when a > 0 && b > 1;").is_empty(), "its cases 1 and 2");
}

/// The suite, after checking that each test runs on its products with its values and keeps to the ranges.
fn checked_suite(entity: &Entity, criterion: &str) -> (String, Value) {
    let spec = format!("{entity}suite S for E {{ cover = {criterion}; data = one; {} }}\n", entity.ranges());
    let files = MemoryFiles::default().with("e.spl", spec.as_str());
    let mut compiler = Compiler::new(&files);
    let built =
        compiler.load("e.spl".as_ref(), None).and_then(|mut it| compiler.build(&mut it, &BuildRequest::default()));
    let built = built.unwrap_or_else(|| panic!("{spec}{:?}", compiler.take_diagnostics()));
    let suite = serde_json::to_value(&built[0].suite).unwrap();
    for (test, product) in list(&suite["tests"]).iter().cartesian_product(list(&suite["products"])) {
        let features = ["F", "G"].map(|feature| list(&product["features"]).contains(&feature.into()));
        let index = |via: &str| via.split_once(".t").unwrap().1.parse::<usize>().unwrap();
        let take = |at: Situation, step: &Value| {
            let (index, act) = (index(step["via"].as_str().unwrap()), &step["do"]);
            let (first, second) =
                if act["seq"].is_array() { (&act["seq"][0], &act["seq"][1]) } else { (act, &Value::Null) };
            assert_eq!(second["expect"]["args"][0].as_u64(), entity.output(at, index).map(u64::from), "{spec}");
            entity.take(at, index, first["send"]["args"][0].as_u64().unwrap_or(0) as u8, features)
        };
        if list(&test["products"]).contains(&product["name"]) {
            assert_eq!(
                list(&test["steps"]).iter().try_fold(Situation::default(), take).map(|end| end.state),
                Some(0),
                "{spec}"
            );
            assert!(entity.keeps_to_ranges(&vias(test).into_iter().map(index).collect_vec()), "{spec}");
        }
    }
    for goal in list(&suite["goals"]).iter().filter(|goal| goal["outcome"] == "covered") {
        let test = list(&suite["tests"]).iter().find(|test| test["name"] == goal["test"]).unwrap();
        assert!(vias(test).join(", ").contains(goal["goal"].as_str().unwrap()), "{spec}");
    }
    (spec, suite)
}

#[test]
fn paths_and_subpaths_are_those_of_brute_force() {
    let mut subpaths_seen = 0;
    for entity in (0..150).map(|seed| Entity::random(&mut Rng::with_seed(seed))) {
        let paths = entity.interaction_paths();
        let pieces = paths.iter().flat_map(|path| (2..=path.len()).flat_map(|length| path.windows(length)));
        let subpaths: BTreeSet<_> = pieces.filter(|piece| entity.is_subpath(piece)).map(<[_]>::to_vec).collect();
        subpaths_seen += subpaths.len();
        let is_straight = |path: &&Vec<usize>| path.iter().map(|&index| entity.transitions[index].to).all_unique();
        let straight = paths.iter().filter(is_straight).cloned().collect();
        for (criterion, expected) in [("interaction_paths", &paths), ("subpaths", &subpaths), ("paths", &straight)] {
            let (spec, suite) = checked_suite(&entity, criterion);
            let names = expected.iter().map(|path| path.iter().map(|&index| entity.name(index)).join(", "));
            assert_eq!(
                goals(&suite, "covered").into_iter().sorted().collect_vec(),
                names.sorted().collect_vec(),
                "{spec}"
            );
            assert_eq!(suite["coverage"]["goals"], expected.len(), "{spec}");
        }
    }
    assert!(subpaths_seen > 300, "{subpaths_seen}");
}

#[test]
fn within_ranges_a_transition_is_covered_exactly_if_it_can_be() {
    for entity in (200..350).map(|seed| Entity::random(&mut Rng::with_seed(seed))) {
        let (spec, suite) = checked_suite(&entity, "transitions");
        let expected =
            (0..entity.transitions.len()).filter(|&index| entity.can_cover(index)).map(|index| entity.name(index));
        assert_eq!(
            goals(&suite, "covered").into_iter().sorted().collect_vec(),
            expected.sorted().collect_vec(),
            "{spec}"
        );
        assert_eq!(suite["coverage"]["undecided"], 0, "{spec}");
    }
}

#[test]
fn the_sides_of_a_choice_count_together_and_a_flag_replaces_a_range() {
    let spec =
        format!("{SENDER}suite S for Sender {{ cover = subpaths; visited(Sent.again) = 0..2; expired(Wait) = 1..2; }}");
    let paths = |flags: &str| {
        goals(&build(&spec, &format!("--suite S --cover interaction_paths {flags}")), "covered").join("\n")
    };
    insta::assert_snapshot!(paths(""), @r"
    Ready.send, Sent.again[2], Sent.done
    Ready.send, Sent.again, Sent.again[2], Sent.done
    Ready.send, Sent.again[2], Sent.again, Sent.done
    Ready.send, Sent.again[2], Sent.again[2], Sent.done
    ");
    assert_eq!(paths("--set 'expired(Wait) = 2'"), "Ready.send, Sent.again[2], Sent.again[2], Sent.done");
}

#[test]
fn a_machine_keeps_to_ranges_too() {
    let folder = Folder::with_example("coffee.spl");
    let build = |range: &str| {
        folder.run(&format!("build coffee.spl --json --cover transitions --set '{range}'")).ends_with(0).json()
    };
    let never = build("expired(Forgotten) = 0");
    assert!(goals(&never, "excluded").iter().any(|goal| goal.contains("timeout Forgotten")), "{never}");
    for test in list(&build("expired(Forgotten) = 2..1000000")["tests"]) {
        assert!(list(&test["steps"]).iter().filter(|step| step["wait"].is_object()).count() >= 2, "{test}");
    }
}

#[test]
fn too_many_paths_are_not_claimed() {
    let loops = (0..12).map(|index| format!("g ?I{index} {{ x := 1 - x; }}")).join(" ");
    let inputs = (0..12).map(|index| format!("I{index}")).join(", ");
    let spec = format!(
        "entity E {{ gate g; message Go, {inputs}; var x: int 0..1; initial state A {{ g ?Go -> B; }} state B {{ g ?Go -> A; {loops} }} }}"
    );
    let suite = Folder::new().with("e.spl", spec).run("build e.spl --cover subpaths --json").ends_with(3).json();
    assert_eq!((&suite["coverage"]["exhaustive"], goals(&suite, "covered").len()), (&false.into(), 12 * 11));
    assert_eq!(goals(&suite, "undecided"), ["every path of more than 5 steps"]);
}

#[test]
fn a_suite_measures_as_it_was_built() {
    let folder = Folder::new().with("inres.spl", INRES);
    for format in ["json", "traces"] {
        folder.write(
            "saved",
            folder.run(&format!("build inres.spl --suite Dataflow --emit {format}")).ends_with(0).stdout,
        );
        folder.run("cover inres.spl --suite Dataflow --tests saved --fail-under 100").ends_with(0);
    }
}

/// It keeps two values, and its guards compare them with later ones.
fn keeper(rng: &mut fastrand::Rng, top: u32) -> String {
    let states = (0..3).map(|state| {
        let transitions = (0..rng.usize(1..=2)).map(|index| {
            let guards = ["x == a", "x > a", "x < b", "a == b", "a != b && x == b", "a < b"];
            let (guard, block) = (rng.choice(guards).unwrap(), rng.choice(["a := x;", "b := x;", "a := b;"]).unwrap());
            let (needs, to) = (rng.choice(["", "", "if F", "if !F"]).unwrap(), rng.usize(..3));
            format!("g ?M{index}(let x) -> S{to} {needs} when {guard} {{ {block} }}")
        });
        format!(
            "{} state S{state} {{ {} }}",
            if state == 0 { "initial final" } else { "" },
            transitions.collect_vec().join(" ")
        )
    });
    let (states, of) = (states.collect_vec().join("\n"), format!("int 0..{top}"));
    let middle = top / 2;
    format!(
        "features R {{ optional {{ F }} }}
        entity E {{ gate g; message M0(x: {of}), M1(x: {of}); var a: {of} = {middle}; var b: {of} = {middle};\n{states} }}"
    )
}

/// A range of 15 leaves room for any order of the values on a path of at most seven steps.
#[test]
fn solved_paths_are_those_of_a_whole_graph() {
    let (folder, mut paths) = (Folder::new(), 0);
    for seed in 0..60 {
        let [narrow, wide] = [14, 4_000_000].map(|top| {
            folder.write("a.spl", keeper(&mut fastrand::Rng::with_seed(seed), top));
            let suite = folder.run("build a.spl --cover interaction_paths --max-steps 7 --json").ends_with(0).json();
            let covered = list(&suite["goals"]).iter().filter(|goal| goal["outcome"] == "covered");
            covered.map(|goal| goal["goal"].to_string()).sorted().collect_vec()
        });
        assert_eq!(narrow, wide, "{}", folder.read("a.spl"));
        paths += wide.len();
    }
    assert!(paths > 40, "{paths}");
}
