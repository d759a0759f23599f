//! Runs in words: what a scenario is called, and which of its guards contradict each other.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

use super::algebra::{Algebra, ExpressionId};
use super::chart::Chart;
use super::position::Event;
use super::trace::{Fact, Tracer};
use crate::ir::Model;
use crate::logic::{Condition, show};

/// What the tester brings about where an informal guard must not hold.
pub fn denial(label: &str) -> SmolStr {
    format_smolstr!("not {label}")
}

/// A run's actions, with each choice in brackets.
pub fn describe<'e>(model: &Model, events: impl Iterator<Item = &'e Event>) -> String {
    let Some(activity) = model.activity() else { return String::new() };
    let word = |event: &Event| match *event {
        Event::Entered(flow) => activity.target(flow).action.map(|action| model.actions[action].to_string()),
        Event::Took(id) if activity.siblings(id).len() > 1 => {
            let flow = &activity.flows[id];
            let is_told_by_action = !flow.is_alternative || activity.target(id).action.is_some();
            let choice = flow.text().or_else(|| (!is_told_by_action).then(|| model.rules[id].name.clone()));
            choice.map(|choice| format!("[{choice}]"))
        }
        _ => None,
    };
    Some(events.filter_map(word).join(", ")).filter(|words| !words.is_empty()).unwrap_or("no action".to_owned())
}

/// Drops one member after another for as long as the rest still contradict each other.
fn minimal<T>(mut members: Vec<T>, mut contradict: impl FnMut(&[T]) -> bool) -> Vec<T> {
    /// Of more, the blame is right but may not be the least.
    const MOST_TRIED: usize = 64;
    for index in (0..members.len().min(MOST_TRIED)).rev() {
        let member = members.remove(index);
        if !contradict(&members) {
            members.insert(index, member);
        }
    }
    members
}

pub fn blame_features(chart: &mut Chart, events: &[Event]) -> String {
    let all = [chart.graph.condition].into_iter().chain(events.iter().filter_map(Event::condition));
    let blamed = minimal(all.filter(|&it| it != Condition::TRUE).unique().collect(), |rest| {
        let together = chart.conditions.and(rest.iter().copied());
        !chart.is_possible(together)
    });
    let needs = blamed.iter().map(|&it| format!("`{}`", show(chart.conditions, it, chart.wanted.features)));
    let all = if blamed.len() == 1 { "that" } else { "all that" };
    format!("it needs {}, and no valid product has {all}", needs.format(" and "))
}

pub fn blame_data(chart: &mut Chart, events: &[Event]) -> String {
    let (model, algebra) = (chart.model, &mut chart.game.algebra);
    let denied: FxHashSet<Condition> = events.iter().filter_map(Event::condition).map(|it| !it).collect();
    let has = |condition| !denied.contains(&condition);
    let trace = Tracer::new(algebra, model.variables.len(), &has, &[]).run(events.iter());
    let blamed = contradiction(algebra, &trace.facts);
    let activity = algebra.activity;
    let (mut said, mut known) = (Vec::new(), Vec::new());
    for (flow, holds, reading) in blamed.iter().filter_map(|fact| fact.guard.as_ref()) {
        let Some((guard, text)) = &activity.flows[*flow].guard else { continue };
        let place = &model.places[activity.flows[*flow].from].name;
        said.push(format!("`{text}` to be {holds} at `{place}`"));
        let values = activity.formulas[*guard].reads.iter().zip(reading);
        known.extend(values.filter_map(|(&id, it)| Some(format!("`{}` is {}", model.variables[id].name, it.known()?))));
    }
    let needs = said.iter().unique().join(" and ");
    let known =
        if known.is_empty() { String::new() } else { format!(", where {}", known.iter().unique().join(" and ")) };
    let is_in_loop = |fact: &&Fact| {
        let flows = fact.guard.iter().map(|&(flow, ..)| activity.flows[flow].from);
        flows.flat_map(|node| activity.tested(node)).any(|variable| {
            let mut looping = activity.nodes.iter().filter(|(_, node)| node.findings.cycle.is_some());
            looping.any(|(id, node)| {
                activity.written(id).contains(&variable) && activity.asked(id).count() < node.program.len()
            })
        })
    };
    let hint = if blamed.iter().any(is_in_loop) {
        "; `cover = transitions` takes a loop as often as a guard needs"
    } else {
        ""
    };
    match &blamed[..] {
        [only] if only.truth.known().is_some() => format!("it needs {needs}{known}{hint}"),
        _ => format!("it needs {needs}{known}, and no values do that{hint}"),
    }
}

/// A few facts that cannot all be true, from among the earliest.
fn contradiction<'f>(algebra: &mut Algebra, facts: &'f [Fact]) -> Vec<&'f Fact> {
    let mut before: Vec<ExpressionId> = Vec::new();
    for fact in facts {
        match fact.truth.open() {
            None if fact.truth.known().is_some_and(|truth| truth.is_true()) => {}
            None => return vec![fact],
            Some(last) if algebra.allows(&before, last) == Some(false) => {
                let mut linked = algebra.linked(&mut before, last, |_| true);
                linked.retain(|&other| other != last);
                // Most contradictions are between two facts, which is quick to find.
                let rival = linked.iter().rfind(|&&other| algebra.allows(&[other], last) == Some(false));
                let blamed = minimal(rival.map_or(linked.clone(), |&rival| vec![rival]), |rest| {
                    algebra.allows(rest, last) == Some(false)
                });
                let earlier = blamed.into_iter().filter_map(|id| facts.iter().find(|it| it.truth.open() == Some(id)));
                return earlier.chain([fact]).collect();
            }
            Some(id) => before.push(id),
        }
    }
    Vec::new()
}
