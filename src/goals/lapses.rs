//! What `cancellations` asks for: a rule cancels a running timer, and the time that the timer had left passes in silence.
//!
//! It passes where no timer runs and the test waits, or while the test waits for other timers. Starting the timer again
//! would hide that it was never stopped, and so ends the lapse.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Goal, GoalId, Goals};
use crate::check::Criterion;
use crate::explore::{Edge, EdgeId};
use crate::ir::{RuleId, TimerId};

/// Time is counted in so many parts of the timer's longest, which bounds what a course must tell apart.
const PARTS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Lapse {
    rule: RuleId,
    timer: TimerId,
    /// In parts, and never 0.
    left: u8,
}

impl Goals<'_> {
    /// The lapses that are under way after an edge, the new ones first. Those that it completes are added to `met`.
    pub(super) fn lapses(&self, before: &[Lapse], edge: &Edge, met: &mut Vec<GoalId>) -> SmallVec<[Lapse; 2]> {
        if !self.has(Criterion::Cancellations) || !self.graph.is_unfolded() {
            return SmallVec::new();
        }
        let (model, expired) = (self.model, edge.timers(self.model).collect_vec());
        let [from, to] = [edge.from, edge.to].map(|node| &self.graph.states[node.index()].timers);
        let passed = expired.iter().filter_map(|timer| from[timer.index()]).map(|it| it.min).max().unwrap_or(0);
        let is_started = |timer: TimerId| edge.values.as_ref().is_some_and(|values| values.starts.contains(&timer));
        let part = |timer: TimerId| model.timers[timer].max.max(1);
        let cancelled = edge.rules.iter().flat_map(|&id| model.cancelled_by(&model.rules[id]).map(move |it| (id, it)));
        let begun = cancelled.unique_by(|&(_, timer)| timer).filter_map(|(rule, timer)| {
            let is_stopped = to[timer.index()].is_none() && !expired.contains(&timer) && !is_started(timer);
            let window = from[timer.index()].filter(|_| is_stopped)?;
            let left = (window.max.saturating_sub(passed).saturating_mul(PARTS)).div_ceil(part(timer)).clamp(1, PARTS);
            self.id(Goal::Cancellation(rule, timer)).map(|_| Lapse { rule, timer, left: left as u8 })
        });
        let mut lapses: SmallVec<_> = begun.collect();
        for &Lapse { rule, timer, left } in before.iter().filter(|lapse| !is_started(lapse.timer)) {
            let gone = if expired.contains(&timer) { PARTS } else { passed.saturating_mul(PARTS) / part(timer) };
            match u64::from(left).saturating_sub(gone) {
                0 => met.extend(self.id(Goal::Cancellation(rule, timer))),
                left => lapses.push(Lapse { rule, timer, left: left as u8 }),
            }
        }
        lapses
    }

    /// Whether an edge waits out a timer for no reason.
    pub(super) fn is_idle_wait(&self, edge: &Edge, lapse: Option<Lapse>) -> bool {
        edge.is_refusal() && edge.timers(self.model).any(|timer| lapse.is_none_or(|lapse| lapse.timer != timer))
    }

    pub(super) fn cancellations_on(&self, path: &[EdgeId], met: &mut Vec<GoalId>) {
        path.iter().fold(SmallVec::new(), |lapses, &edge| self.lapses(&lapses, &self.graph.edges[edge], met));
    }

    /// Whether a test may have several lapses under way at once. A course follows only one of them.
    pub fn have_overlapping_lapses(&self) -> bool {
        let timers =
            self.list.values().filter_map(|it| if let Goal::Cancellation(_, id) = it { Some(id) } else { None });
        !timers.into_iter().all_equal()
    }
}
