//! The goals of `scenarios`, `simple_paths` and `basic_paths` (Hettab et al., 2022): every run within a bound on loops.
//!
//! If they are too many to list, only the first few are goals.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::Runs;
use super::chart::Chart;
use super::enumeration::{Found, Refutation, RunsByKind, Walk};
use super::game::{Orders, Rules};
use super::position::{Signature, signature};
use super::reasons::{blame_data, blame_features, describe};
use crate::check::{Criterion, Decisions};
use crate::explore::EdgeId;
use crate::ir::activity::Activity;

/// How many are goals when not all can be.
const FIRST_FEW: usize = 100;

#[derive(Clone, Debug)]
pub struct List {
    pub criterion: Criterion,
    /// For each goal, the paths of which any covers it. They differ in products, or in the order of parallel actions.
    pub goals: Vec<Vec<Vec<EdgeId>>>,
    pub refuted: Vec<Refuted>,
    /// Why there may be more.
    pub unlisted: Option<SmolStr>,
}

/// A run that no test was found to take.
#[derive(Clone, Debug)]
pub struct Refuted {
    pub name: String,
    pub reason: SmolStr,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Infeasible,
    Undecided,
    Excluded,
}

/// A list, and the way to find a run in it.
pub struct Listed {
    pub list: List,
    orders: Orders,
    goals: FxHashMap<Signature, usize>,
}

/// The bound on visits to a node, and the orders that count as different.
pub fn rules_of(criterion: Criterion) -> Option<(u32, Orders)> {
    match criterion {
        Criterion::Scenarios => Some((2, Orders::One)),
        Criterion::SimplePaths | Criterion::Paths => Some((1, Orders::One)),
        Criterion::BasicPaths => Some((1, Orders::OfActions)),
        _ => None,
    }
}

impl Listed {
    /// Lets a whole run cover the goal that it is another order of.
    pub fn admit(&mut self, activity: &Activity, runs: &Runs, path: &[EdgeId]) {
        if let Some(&goal) = self.goals.get(&signature(activity, self.orders == Orders::OfActions, runs.along(path))) {
            self.list.goals[goal].push(path.to_vec());
        }
    }

    fn add(&mut self, chart: &mut Chart, walk: &mut Walk, kind: Signature, runs: &[Found]) {
        self.goals.entry(kind).or_insert_with(|| {
            self.list.goals.push(runs.iter().map(|run| walk.draw(chart, run)).collect());
            self.list.goals.len() - 1
        });
    }
}

pub fn list(chart: &mut Chart, criterion: Criterion) -> Option<Listed> {
    let ((usual, orders), settings) = (rules_of(criterion)?, chart.wanted.settings?);
    let bound =
        settings.max_visits.filter(|_| matches!(criterion, Criterion::Scenarios | Criterion::Paths)).unwrap_or(usual);
    let (activity, pairs_decisions) = (chart.game.activity, settings.decisions == Decisions::Paired);
    let rules = Rules { orders, bound: Some(bound), pairs_decisions, ..Rules::default() };
    let mut walk = Walk::new(chart, rules, settings.effort);
    let (mut found, is_done) = walk.all(chart);
    found.truncate(if is_done { usize::MAX } else { FIRST_FEW });
    let has_loops = activity.nodes.values().any(|node| node.findings.cycle.is_some());
    let wider = (is_done && has_loops && bound < usual).then_some(Rules { bound: Some(usual), ..rules });
    let excluded = wider.map(|rules| beyond_bound(chart, Walk::new(chart, rules, settings.effort), &found));
    // Guards that contradict each other in one order of a race may not in another.
    let mut races = Walk::new(chart, Rules { orders: Orders::OfRaces, ..rules }, settings.effort);
    let has_doubts = orders == Orders::One && activity.has_races() && found.values().flatten().any(is_refuted_by_data);
    let (mut others, has_all) = if has_doubts { races.feasible(chart) } else { (RunsByKind::default(), true) };
    let is_proved = has_all && !races.space.is_partial;
    let list = List { criterion, goals: Vec::new(), refuted: Vec::new(), unlisted: None };
    let mut listed = Listed { list, orders, goals: FxHashMap::default() };
    for (kind, runs) in found {
        match others.swap_remove(&kind).filter(|_| runs[0].refutation.is_some()) {
            Some(runs) => listed.add(chart, &mut races, kind, &runs),
            None if runs[0].refutation.is_none() => listed.add(chart, &mut walk, kind, &runs),
            None => listed.list.refuted.push(refuted(chart, &mut walk, &runs, is_proved)),
        }
    }
    if walk.stops_at_contradictions && is_done {
        others.into_iter().for_each(|(kind, runs)| listed.add(chart, &mut races, kind, &runs));
    }
    let List { goals, refuted, unlisted, .. } = &mut listed.list;
    refuted.extend(excluded.into_iter().flatten());
    if !is_done {
        *unlisted = Some(too_many(activity, orders, pairs_decisions));
    } else if walk.space.is_partial {
        *unlisted = Some("one node has too many ways on, or its data is too hard to solve".into());
    } else if goals.is_empty() && refuted.is_empty() {
        let reason = format_smolstr!("none gets to the end with at most {bound} visits to a node; see `splc check`");
        refuted.push(Refuted { name: "every run".to_owned(), reason, standing: Standing::Infeasible });
    }
    Some(listed)
}

fn is_refuted_by_data(run: &Found) -> bool {
    matches!(run.refutation, Some(Refutation::Data(_)))
}

fn name(chart: &mut Chart, walk: &mut Walk, run: &Found) -> String {
    describe(chart.model, walk.events(chart, run).iter()) + if run.is_whole { "" } else { ", and whatever follows" }
}

/// `runs` are of one kind, in different products. `is_proved` says whether no other order of a race would do.
fn refuted(chart: &mut Chart, walk: &mut Walk, runs: &[Found], is_proved: bool) -> Refuted {
    let by_data = runs.iter().filter(|run| is_refuted_by_data(run)).map(|run| walk.events(chart, run)).collect_vec();
    let (standing, reason) = if by_data.is_empty() {
        let events = walk.events(chart, &runs[0]);
        (Standing::Infeasible, blame_features(chart, &events))
    } else if is_proved {
        (Standing::Infeasible, blame_data(chart, &by_data))
    } else {
        let doubt = ", but parallel actions race for a variable in too many orders to try";
        (Standing::Undecided, blame_data(chart, &by_data) + doubt)
    };
    Refuted { name: name(chart, walk, &runs[0]), reason: reason.into(), standing }
}

/// The runs of a walk with the usual bound that are not `within` the lower one of `max_visits`.
fn beyond_bound(chart: &mut Chart, mut walk: Walk, within: &RunsByKind) -> Vec<Refuted> {
    let excluded = |name| Refuted {
        name,
        reason: "it comes to a node more often than `max_visits` allows".into(),
        standing: Standing::Excluded,
    };
    let (found, is_done) = walk.all(chart);
    if !is_done || walk.stops_at_contradictions {
        return vec![excluded("every other run".to_owned())];
    }
    let has_races = chart.game.activity.has_races();
    let each = found.iter().filter(|(kind, _)| !within.contains_key(*kind)).map(|(_, runs)| {
        match runs[0].refutation.is_none() || (has_races && runs.iter().any(is_refuted_by_data)) {
            true => excluded(name(chart, &mut walk, &runs[0])),
            false => refuted(chart, &mut walk, runs, true),
        }
    });
    each.collect()
}

fn too_many(activity: &Activity, orders: Orders, is_paired: bool) -> SmolStr {
    let has_forks = activity.has_forks();
    let (cause, remedy) = match orders {
        Orders::OfActions if has_forks => ("each order of parallel actions is one", "`simple_paths` takes one order, "),
        _ if has_forks && !is_paired => ("each decision multiplies them", "`decisions = paired` pairs parallel ones, "),
        _ => ("each decision multiplies them", ""),
    };
    format_smolstr!(
        "they are too many to list, as {cause}; {remedy}`cover = transitions` takes every flow in a few tests, and a \
         higher `effort` lists more"
    )
}
