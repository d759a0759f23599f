//! What `cancellations` asks for: a rule cancels a running timer, and the time that the timer had left passes in silence.
//!
//! It passes where no timer runs and the test waits, or while the test waits for other timers. Starting the timer again
//! would hide that it was never stopped, and so ends the lapse.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Goal, GoalId, Goals, Scope};
use crate::explore::{Edge, EdgeId, Graph, NodeId};
use crate::ir::{Model, RuleId, TimerId};
use crate::logic::Condition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Lapse {
    rule: RuleId,
    timer: TimerId,
    /// In ticks, and never 0.
    left: u32,
}

/// How finely a suite's lapses are timed.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// In microseconds.
    tick: u64,
    /// Whether waits are rounded down to ticks, so that a goal may be possible although the course has no way to it.
    pub is_coarse: bool,
    /// Whether there are other timers. A course follows one lapse at a time, and ends it at the first chance to wait, so a
    /// shorter test may overlap it with theirs.
    pub has_overlaps: bool,
}

impl Clock {
    /// `None` if no goal is a cancellation. Each tick that a timer may have left multiplies the course, so they are few on a large graph.
    pub(super) fn new<'g>(
        goals: impl Iterator<Item = &'g Goal>,
        model: &Model,
        graph: &Graph,
        effort: u32,
    ) -> Option<Self> {
        const MOST_LEGS: u64 = 2_000_000;
        const FEWEST_TICKS: u64 = 16;
        let timers =
            goals.filter_map(|goal| if let &Goal::Cancellation(_, it) = goal { Some(it) } else { None }).collect_vec();
        let longest = timers.iter().map(|&timer| model.timers[timer].max).max()?;
        let ticks =
            (MOST_LEGS * u64::from(effort) / (timers.len() * graph.edges.len()).max(1) as u64).max(FEWEST_TICKS);
        let exact = model.timers.values().flat_map(|timer| [timer.min, timer.max]).fold(0, num_integer::gcd).max(1);
        let tick = exact.max(longest.div_ceil(ticks.min(u32::MAX.into())));
        let has_overlaps = model.timers.len() > 1;
        Some(Self { tick, is_coarse: tick > exact && has_overlaps, has_overlaps })
    }
}

impl Goals<'_> {
    /// The lapses that are under way after an edge, the new ones first. Those that it completes are added to `met`.
    pub(super) fn lapses(&self, before: &[Lapse], edge: &Edge, met: &mut Vec<GoalId>) -> SmallVec<[Lapse; 2]> {
        let Some(Clock { tick, .. }) = self.clock.filter(|_| self.graph.is_unfolded()) else { return SmallVec::new() };
        let (model, expired) = (self.model, edge.timers(self.model).collect_vec());
        let [from, to] = [edge.from, edge.to].map(|node| &self.graph.states[node.index()].timers);
        let passed = expired.iter().filter_map(|timer| from[timer.index()]).map(|it| it.min).max().unwrap_or(0);
        let is_started = |timer: TimerId| edge.values.as_ref().is_some_and(|values| values.starts.contains(&timer));
        let cancelled = edge.rules.iter().flat_map(|&id| model.cancelled_by(&model.rules[id]).map(move |it| (id, it)));
        let begun = cancelled.unique_by(|&(_, timer)| timer).filter_map(|(rule, timer)| {
            let is_stopped = to[timer.index()].is_none() && !expired.contains(&timer) && !is_started(timer);
            let left = from[timer.index()].filter(|_| is_stopped)?.max.saturating_sub(passed).div_ceil(tick).max(1);
            self.id(Goal::Cancellation(rule, timer)).map(|_| Lapse { rule, timer, left: left as u32 })
        });
        let mut lapses: SmallVec<_> = begun.collect();
        for &Lapse { rule, timer, left } in before.iter().filter(|lapse| !is_started(lapse.timer)) {
            match u64::from(left).saturating_sub(if expired.contains(&timer) { u64::MAX } else { passed / tick }) {
                0 => met.extend(self.id(Goal::Cancellation(rule, timer))),
                left => lapses.push(Lapse { rule, timer, left: left as u32 }),
            }
        }
        lapses
    }

    /// Whether an edge waits out a timer for no reason.
    pub(super) fn is_idle_wait(&self, edge: &Edge, lapse: Option<Lapse>) -> bool {
        edge.waited_out(self.model).is_some_and(|timer| lapse.is_none_or(|lapse| lapse.timer != timer))
    }

    /// Whether every product can wait a lapse out at a node, and nothing is lost by doing it there or not at all. Carrying
    /// each lapse further would multiply the course by the goals.
    pub(super) fn ends_at(&self, lapse: Lapse, node: NodeId, scope: &Scope) -> bool {
        let is_wait = |edge: &Edge| {
            edge.waited_out(self.model) == Some(lapse.timer)
                && edge.condition == Condition::TRUE
                && !scope.avoids_edge(edge)
        };
        (self.model.timers.len() == 1 || scope.limits.steps.is_none())
            && self.graph.leaving[node].iter().any(|&edge| is_wait(&self.graph.edges[edge]))
    }

    pub(super) fn cancellations_on(&self, path: &[EdgeId], met: &mut Vec<GoalId>) {
        path.iter().fold(SmallVec::new(), |lapses, &edge| self.lapses(&lapses, &self.graph.edges[edge], met));
    }
}
