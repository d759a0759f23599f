//! The verdicts on an activity's written scenarios, the nodes that none reaches, and the scenarios that are missing.

use cranelift_entity::SecondaryMap;
use itertools::Itertools;

use super::chosen::products_condition;
use super::{Job, generate};
use crate::check::{DataChoice, WrittenTest};
use crate::explore::activity::Verdict;
use crate::explore::{Exploration, Graph};
use crate::ir::PlaceId;
use crate::logic::Conditions;
use crate::source::Diagnostic;
use crate::suite::{Finding, JudgedNode, JudgedScenario, MeasuredGoal, Test, Validation};

/// So many missing scenarios are offered at once.
const MOST_OFFERED: usize = 100;

/// `goals` are as the same tests were measured to meet them.
pub fn validate(
    job: &Job,
    tests: &[WrittenTest],
    goals: &[MeasuredGoal],
    conditions: &mut Conditions,
) -> Result<Validation, Box<Diagnostic>> {
    let (model, within) = (job.model, products_condition(job, conditions)?);
    let graph = Graph::new(model, conditions, &Exploration { settings: None, within, ..job.exploration(tests) });
    let replays =
        tests.iter().filter_map(|test| Some((test, graph.runs.as_ref()?.replayed(&test.steps)?))).collect_vec();
    let flows = replays.iter().flat_map(|(_, it)| &it.flows).unique().map(|&flow| &model.rules[flow]).collect_vec();
    let mut verdicts = SecondaryMap::<PlaceId, Option<Verdict>>::new();
    let passed = flows.iter().map(|flow| flow.give[0]).chain(model.initial.iter().copied().take(tests.len()));
    passed.for_each(|node| verdicts[node] = Some(Verdict::Right));
    for (node, verdict) in replays.iter().flat_map(|(_, it)| &it.steps).filter_map(|it| Some((it.node?, it.verdict))) {
        verdicts[node] = verdicts[node].max(Some(verdict));
    }
    let node = |(id, place): (PlaceId, &crate::ir::Place)| JudgedNode {
        name: place.name.clone(),
        reached: verdicts[id].is_some(),
        verdict: verdicts[id].unwrap_or(Verdict::CoverageFault),
    };
    let nodes = model.places.iter().map(node).collect_vec();
    let scenarios = replays.iter().map(|(test, it)| JudgedScenario {
        name: test.name.text.clone(),
        complete: it.is_complete,
        steps: it.steps.clone(),
    });
    let scenarios = scenarios.collect_vec();
    let whole = replays.iter().filter(|(_, it)| it.is_complete && !it.runs.is_empty()).map(|&(test, _)| test.clone());
    let misses = goals.iter().any(|goal| matches!(goal.finding, Finding::Missed { .. }));
    Ok(Validation {
        valid: scenarios.iter().all(JudgedScenario::is_right)
            && nodes.iter().all(|node| node.verdict == Verdict::Right),
        flows: flows.iter().map(|flow| flow.name.clone()).collect(),
        missing: if misses { missing(job, whole.collect(), conditions)? } else { Vec::new() },
        scenarios,
        nodes,
    })
}

/// What a suite adds that keeps some tests.
fn missing(job: &Job, mut kept: Vec<WrittenTest>, conditions: &mut Conditions) -> Result<Vec<Test>, Box<Diagnostic>> {
    // No generated name has a space in it.
    kept.iter_mut().enumerate().for_each(|(index, test)| test.name.text = format!("kept {index}").into());
    let mut settings = job.settings.clone();
    (settings.data, settings.max_tests) = (DataChoice::Count(1), None);
    let suite =
        generate(&Job { name: job.name.clone(), doc: None, settings: &settings, earlier: &kept, ..*job }, conditions)?;
    let added = suite.tests.iter().filter(|test| !test.name.contains(' '));
    Ok(added.take(MOST_OFFERED).map(|test| test.into_owned()).collect())
}
