//! What splc says of a whole family, against what its products do one by one.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;

use super::oracle::{Net, State};
use crate::command::{Folder, list};
use crate::families::formula::{Formula, Product, number};
use crate::families::{Fault, ensure, for_seeds};

const CRITERIA: [&str; 8] =
    ["transitions", "states", "actions", "markings", "firings", "reconfigurations", "pairs", "refusals"];

/// A random net whose products have few states within so many steps, and the goals that each meets there.
fn small_net(rng: &mut Rng, steps: usize) -> (Net, BTreeMap<Product, BTreeSet<String>>) {
    loop {
        let net = Net::random(rng);
        if let Some(goals) = net.products().into_iter().map(|it| Some((it, net.goals(it, steps)?))).collect() {
            return (net, goals);
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn outcomes(suite: &Value, outcome: &str) -> BTreeSet<String> {
    let goals = list(&suite["goals"]).iter().filter(|goal| goal["outcome"] == outcome);
    goals
        .map(|goal| format!("{} {}", text(&goal["criterion"]), text(&goal["goal"])))
        .filter(|goal| !goal.contains("noise"))
        .collect()
}

/// The goals that a test meets in a product, and where it ends.
fn played(net: &Net, test: &Value, product: Product) -> Option<(Vec<String>, State)> {
    let mut state = (net.initial.clone(), product);
    let (mut goals, mut last, mut all) = (net.goals_at(&state), None, Vec::new());
    for step in list(&test["steps"]).iter().filter(|step| !text(&step["action"]).contains("noise")) {
        let index = number(text(&step["action"]));
        if step["refused"] == true {
            goals.push(net.refuses(&state, index).then(|| format!("refusals t{index} is refused"))?);
            last = None;
            continue;
        }
        let to = net.fired(&state, index)?;
        goals.extend([net.goals_of(&state, index, &to), net.goals_at(&to)].concat());
        goals.extend(last.replace(index).map(|last| format!("pairs t{last}, t{index}")));
        all.push(format!("t{index}"));
        state = to;
    }
    goals.extend(net.firings(&state).is_empty().then(|| format!("traces {}", all.join(", "))));
    Some((goals, state))
}

/// Checks every test, and that they cover just what is `wanted` of the criterion. Gives each product's goals.
fn judge(
    net: &Net,
    suite: &Value,
    wanted: &BTreeSet<String>,
    must_end: bool,
) -> Result<BTreeMap<Product, BTreeSet<String>>, Fault> {
    let features =
        |product: &Value| list(&product["features"]).iter().skip(1).map(|it| 1 << number(text(it))).sum::<Product>();
    let products: BTreeMap<_, _> =
        list(&suite["products"]).iter().map(|it| (text(&it["name"]), features(it))).collect();
    let mut met = BTreeMap::<Product, BTreeSet<String>>::new();
    for test in list(&suite["tests"]) {
        for product in net.products().into_iter().filter(|&it| Formula::parse(text(&test["condition"])).holds(it)) {
            ensure!(played(net, test, product).is_some(), "a test's condition is too weak", "{test}");
        }
        for product in list(&test["products"]).iter().map(|name| products[text(name)]) {
            let run = played(net, test, product).filter(|_| net.is_valid(product));
            ensure!(run.is_some(), "a test does not run", "{test}");
            let (goals, end) = run.unwrap();
            let can_end =
                || net.states(end.clone(), usize::MAX).unwrap().keys().any(|state| net.firings(state).is_empty());
            ensure!(!must_end || net.firings(&end).is_empty() || !can_end(), "a test stops short", "{test}");
            met.entry(product).or_default().extend(goals);
        }
    }
    let covered = outcomes(suite, "covered");
    ensure!(covered.iter().all(|goal| met.values().any(|goals| goals.contains(goal))), "a goal is not met", "{suite}");
    ensure!(covered == *wanted, "other goals are covered", "{:?}", covered.symmetric_difference(wanted).collect_vec());
    Ok(met)
}

fn of_criterion<'a>(goals: impl IntoIterator<Item = &'a String>, criterion: &str) -> BTreeSet<String> {
    goals.into_iter().filter(|goal| goal.split(' ').next() == Some(criterion)).cloned().collect()
}

fn build(spec: &str, flags: &str) -> Value {
    Folder::new().with("n.spl", spec).run(&format!("build n.spl --emit json {flags}")).ends_with(0).json()
}

#[test]
fn suites_cover_what_some_product_reaches_on_the_fewest_products() {
    for_seeds(160, |rng| {
        let ((net, goals), criterion) = (small_net(rng, usize::MAX), rng.choice(CRITERIA).unwrap());
        let (suite, wanted) = (
            build(&net.to_string(), &format!("--cover {criterion}")),
            of_criterion(goals.values().flatten(), criterion),
        );
        let verdict = judge(&net, &suite, &wanted, true).and_then(|met| {
            let suffice = |count| {
                goals
                    .values()
                    .combinations(count)
                    .any(|all| wanted.iter().all(|goal| all.iter().any(|it| it.contains(goal))))
            };
            ensure!(met.is_empty() || !suffice(met.len() - 1), "fewer products would do", "{suite}");
            ensure!(suite["coverage"]["excluded"] == 0, "a goal is excluded");
            Ok(())
        });
        (format!("{net}// {criterion}"), verdict)
    });
}

#[test]
fn each_product_gets_all_its_traces() {
    for_seeds(60, |rng| {
        let net = Net::random(rng);
        let traces = |product| {
            let mut found = BTreeSet::new();
            net.traces(&(net.initial.clone(), product), &mut Vec::new(), &mut found);
            (product, found)
        };
        let traces: BTreeMap<_, _> = net.products().into_iter().map(traces).collect();
        let suite = build(&net.to_string(), "--cover traces --max-visits 1 --products all");
        let verdict = judge(&net, &suite, &traces.values().flatten().cloned().collect(), false).and_then(|met| {
            let own = |product| of_criterion(met.get(product).into_iter().flatten(), "traces");
            ensure!(
                traces.iter().all(|(product, traces)| own(product) == *traces),
                "a product lacks a trace",
                "{suite}"
            );
            Ok(())
        });
        (net.to_string(), verdict)
    });
}

#[test]
fn a_limit_on_steps_bounds_any_net() {
    for_seeds(60, |rng| {
        let steps = rng.usize(1..=4);
        let ((net, goals), criterion) = (small_net(rng, steps), rng.choice(CRITERIA).unwrap());
        let suite = build(&net.to_string(), &format!("--cover {criterion} --max-steps {steps}"));
        let verdict = judge(&net, &suite, &of_criterion(goals.values().flatten(), criterion), false).map(drop);
        (format!("{net}// {criterion} in {steps}"), verdict)
    });
}

#[test]
fn walks_settle_every_goal_beside_a_net_with_too_many_states() {
    let noise = (0..30).map(|n| format!("place noise{n} = 1; transition noise{n}: noise{n} -> ();")).join("\n");
    for_seeds(24, |rng| {
        let ((net, goals), criterion) =
            (small_net(rng, usize::MAX), rng.choice(["transitions", "reconfigurations"]).unwrap());
        let suite = build(
            &format!("{net}net Noise {{ {noise} }} net Both = N || Noise;"),
            &format!("--cover {criterion} --allow-partial"),
        );
        let verdict = judge(&net, &suite, &of_criterion(goals.values().flatten(), criterion), false).and_then(|_| {
            ensure!(
                outcomes(&suite, "undecided").is_empty(),
                "a goal is undecided",
                "{:?}",
                outcomes(&suite, "undecided")
            );
            Ok(())
        });
        (format!("{net}// {criterion}"), verdict)
    });
}

#[test]
fn counts_and_findings_are_those_of_the_products() {
    for_seeds(80, |rng| {
        let (net, goals) = small_net(rng, usize::MAX);
        let states = goals
            .keys()
            .flat_map(|&product| net.states((net.initial.clone(), product), usize::MAX).unwrap().into_keys());
        let (states, folder) = (states.collect_vec(), Folder::new().with("n.spl", net.to_string()));
        let dynamic = net.transitions.iter().flat_map(|it| &it.sets).fold(0, |all, &(feature, _)| all | 1 << feature);
        let fired = |state: &State| {
            ((state.0.clone(), state.1 & dynamic), net.firings(state).into_iter().map(|(index, _)| index).collect_vec())
        };
        let fired = states
            .iter()
            .map(fired)
            .into_group_map()
            .into_values()
            .map(|each| each.concat().iter().unique().count())
            .collect_vec();
        let counted = folder.run("explore n.spl --json").ends_with(0).json();
        let findings = folder.run("check n.spl --message-format json").ends_with(0).stdout;
        let verdict = (|| {
            let expected = [fired.len(), fired.iter().sum(), fired.iter().filter(|&&count| count == 0).count()];
            ensure!(
                ["states", "edges", "dead_ends"].map(|key| counted[key].as_u64().unwrap() as usize) == expected,
                "counts",
                "{counted} {expected:?}"
            );
            for index in 0..net.transitions.len() {
                let is_dead = states.iter().all(|state| net.fired(state, index).is_none());
                let breaks = states
                    .iter()
                    .any(|state| net.tried(state, index).is_some_and(|(_, product)| !net.is_valid(product)));
                ensure!(
                    findings.contains(&format!("`t{index}` never fires")) == is_dead,
                    "dead transitions",
                    "t{index} {findings}"
                );
                ensure!(
                    findings.contains(&format!("`t{index}` can break")) == breaks,
                    "invalid updates",
                    "t{index} {findings}"
                );
            }
            ensure!(!findings.contains("W021") && !findings.contains("W016"), "a bounded net is doubted", "{findings}");
            Ok(())
        })();
        (net.to_string(), verdict)
    });
}
