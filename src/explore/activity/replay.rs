//! A tester's scenario as paths of the graph, with the verdict on each step.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::aspects::unpacked;
use super::chart::Chart;
use super::follow::{Line, Names, Trail};
use super::judge::{Hearing, hear};
use super::position::Event;
use super::verdict::{Replayed, Verdict};
use super::walks::to_the_end;
use crate::explore::EdgeId;
use crate::ir::PlaceId;
use crate::ir::activity::{Activity, NodeKind};
use crate::logic::Condition;

pub fn replay(chart: &mut Chart, names: &Names, lines: &[Line]) -> Replayed {
    let lines = lines.iter().map(|line| unpacked(line, names)).collect_vec();
    let hearing = hearing(chart, names, &lines);
    let is_right = hearing.is_right();
    let Hearing { steps, is_complete, trails, forced, .. } = hearing;
    let mut flows = trails.iter().take(1).flat_map(|trail| &trail.events).filter_map(Event::entered).collect_vec();
    forced.iter().for_each(|flow| _ = flows.iter().position(|other| other == flow).map(|at| flows.remove(at)));
    let drawn = trails.into_iter().take_while(|_| is_right).map(|trail| draw(chart, trail, is_complete));
    let (runs, whole): (Vec<_>, Vec<_>) = drawn.unzip();
    Replayed { steps, is_complete, runs, whole: whole.into_iter().flatten().collect(), flows }
}

impl Hearing {
    pub fn is_right(&self) -> bool {
        self.steps.iter().all(|step| step.verdict == Verdict::Right)
    }
}

/// Each optional branch of a fork doubles the ways to follow. Where they are too many, the scenario is tried on the
/// products that have just the branches that it names.
fn hearing(chart: &mut Chart, names: &Names, lines: &[Line]) -> Hearing {
    /// Up to this many, all ways are tried first.
    const FEW_BRANCHES: usize = 6;
    let named = lines.iter().filter_map(|line| names.nodes.get(line.name.as_deref()?)).flatten().copied().collect();
    let assumed = branches(chart.game.activity, &named);
    let on_those = |chart: &mut Chart| {
        (!assumed.is_empty()).then(|| hear(chart, names, lines, assumed.clone())).filter(Hearing::is_right)
    };
    // A scenario that has left no token behind has named every branch that its product has.
    let is_all_said = |it: &Hearing| {
        it.is_complete && it.trails.iter().all(|trail| !trail.position.spots().any(|spot| spot.is_free()))
    };
    let narrow = if assumed.len() > FEW_BRANCHES { on_those(chart) } else { None };
    let passes_all = |it: &Hearing| {
        it.trails.iter().all(|trail| assumed.iter().all(|event| trail.events[assumed.len()..].contains(event)))
    };
    match narrow {
        Some(narrow) if is_all_said(&narrow) && passes_all(&narrow) => narrow,
        _ => {
            let wide = hear(chart, names, lines, Vec::new());
            let needs_help = wide.is_partial && !(wide.is_right() && wide.is_complete);
            needs_help.then(|| narrow.or_else(|| on_those(chart))).flatten().unwrap_or(wide)
        }
    }
}

/// That each parallel flow which only some products have is there if, and only if, its first action is named.
fn branches(activity: &Activity, named: &FxHashSet<PlaceId>) -> Vec<Event> {
    let only_way_on = |&node: &PlaceId| match (&activity.nodes[node].exits[..], activity.nodes[node].kind) {
        (&[only], NodeKind::Merge | NodeKind::Object) => Some(activity.flows[only].to),
        _ => None,
    };
    let optional = activity.flows.values().filter(|it| !it.is_alternative && !it.is_guarded() && it.is_formal());
    let firsts = optional.filter_map(|flow| {
        let first = std::iter::successors(Some(flow.to), only_way_on).take(activity.nodes.len()).last()?;
        activity.nodes[first].action.map(|_| (flow.condition, named.contains(&first)))
    });
    let firsts = firsts.sorted_by_key(|&(_, is_named)| !is_named).unique_by(|&(condition, _)| condition);
    firsts.map(|(condition, is_named)| Event::Assumed(if is_named { condition } else { !condition })).collect()
}

/// A trail that stops short is drawn with a way on to the end, for a suite that keeps it.
fn draw(
    chart: &mut Chart,
    Trail { position, mut events }: Trail,
    is_complete: bool,
) -> ((Vec<EdgeId>, Condition), Option<Vec<EdgeId>>) {
    let (condition, length) = (chart.products_of(&events), events.iter().filter_map(Event::arrival).count());
    let wanted = chart.conditions.and([condition, chart.wanted.within]);
    let product = if is_complete { None } else { chart.product(wanted).model() };
    let rest = product.and_then(|product| to_the_end(chart, position, product));
    let is_whole = is_complete || rest.map(|rest| events.extend(rest)).is_some();
    let path = chart.draw_run(&events, is_whole);
    ((path[..length].to_vec(), condition), is_whole.then_some(path))
}
