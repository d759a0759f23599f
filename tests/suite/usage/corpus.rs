//! Real usage models, a real log, and mutants of Claroline.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::command::Folder;
use crate::corpus::shared;

/// The initial state, and from each state every action, target and weight.
type System = (String, BTreeMap<String, Vec<(String, String, f64)>>);

fn system(file: &str) -> System {
    let text = std::fs::read_to_string(shared(&format!("corpus/fts/{file}"))).unwrap();
    let document = roxmltree::Document::parse(&text).unwrap();
    let named = |name| document.descendants().filter(move |node| node.tag_name().name() == name);
    let mut states = BTreeMap::<_, Vec<_>>::new();
    for way in named("transition") {
        let [action, target] = ["action", "target"].map(|key| way.attribute(key).unwrap().trim().to_owned());
        let (from, weight) = (way.parent().unwrap().attribute("id").unwrap().trim(), way.attribute("proba"));
        states.entry(from.to_owned()).or_default().push((action, target, weight.map_or(1.0, |it| it.parse().unwrap())));
    }
    (named("start").next().unwrap().text().unwrap().trim().to_owned(), states)
}

/// How many traces are likely enough, and those of them that the FTS has. One product of these has every transition.
fn enumerate((start, usage): &System, (initial, fts): &System, least: f64) -> (usize, BTreeSet<String>) {
    let (mut count, mut valid, mut open) = (0, BTreeSet::new(), vec![(start, 1.0, Vec::<&str>::new())]);
    let totals: BTreeMap<_, f64> =
        usage.iter().map(|(state, ways)| (state, ways.iter().map(|it| it.2).sum())).collect();
    while let Some((state, so_far, path)) = open.pop() {
        let scale = so_far / totals[state];
        for (action, target, weight) in usage[state].iter().filter(|way| scale * way.2 >= least * (1.0 - 1e-9)) {
            let path = [&path[..], &[action]].concat();
            if target != start {
                open.push((target, scale * weight, path));
                continue;
            }
            count += 1;
            let end = path.iter().try_fold(initial, |at, action| Some(&fts[at].iter().find(|it| it.0 == *action)?.1));
            valid.extend(end.map(|_| path.join("\t")));
        }
    }
    (count, valid)
}

fn model(name: &str) -> String {
    let [fts, features] = ["fts.xml", "dimacs"].map(|extension| shared(&format!("corpus/fts/{name}.{extension}")));
    format!("'{fts}' --features '{features}'")
}

#[test]
#[ignore = "needs the corpus"]
fn the_selection_is_that_of_brute_force() {
    let cases = [4, 5, 6, 7].map(|power| ("claroline", power)).into_iter().chain([("minepump", 4), ("cpterminal", 4)]);
    for (name, power) in cases {
        let (usage, fts) = (system(&format!("{name}.usage.xml")), system(&format!("{name}.fts.xml")));
        let (count, valid) = enumerate(&usage, &fts, 0.1_f64.powi(power));
        let file = shared(&format!("corpus/fts/{name}.usage.xml"));
        let line = format!("build {} --usage '{file}' --probability 1e-{power}..1", model(name));
        let found = Folder::new().run(&format!("{line} --cover usage --emit traces")).ends_with(0).stdout;
        assert!(found.lines().sorted().eq(&valid), "{name} at 1e-{power}");
        let pruned = Folder::new().run(&format!("{line} --cover transitions --emit json")).ends_with(0).json();
        assert_eq!(
            (&pruned["usage"]["traces"], &pruned["usage"]["dropped"]),
            (&count.into(), &(count - valid.len()).into())
        );
        assert_eq!(pruned["coverage"]["covered"], pruned["usage"]["transitions"].as_array().unwrap().len());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn weights_may_be_missing_and_need_not_sum_to_one() {
    for (name, traces) in [("aerouc5", 126), ("wordpress-elsa-rr", 290), ("wordpress-age-rr", 339)] {
        let line = format!(
            "build {} --cover usage --usage '{}' --emit json",
            model(name),
            shared(&format!("corpus/fts/{name}.usage.xml"))
        );
        let suite = Folder::new().run(&line).ends_with(0).json();
        assert_eq!((&suite["usage"]["traces"], &suite["coverage"]["covered"]), (&traces.into(), &traces.into()));
        assert!(suite["products"][0]["probability"].as_f64().unwrap() <= 1.0);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_log_is_counted_and_its_order_does_not_matter() {
    let log = std::fs::read_to_string(shared("corpus/logs/apache-combined.log")).unwrap();
    let import = |text: String| Folder::new().with("a.log", text).run("import a.log").ends_with(0).stdout;
    let sorted = import(log.lines().sorted_by_key(|line| line.split(['[', ']']).nth(1)).join("\n"));
    assert_eq!(import(log), sorted.replace("out of order: 0,", "out of order: 3912,"));
}

#[test]
#[ignore = "needs the corpus"]
fn nearly_every_survivor_of_claroline_has_a_test() {
    let score = Folder::new().run(&format!("mutate {} --json", model("claroline"))).ends_with(0).json();
    assert_eq!((&score["mutants"], &score["operators"][0]["killed"]), (&100_000.into(), &2053.into()));
    assert!(score["survivors"].as_array().unwrap().iter().filter(|survivor| survivor["test"].is_null()).count() <= 2);
}
