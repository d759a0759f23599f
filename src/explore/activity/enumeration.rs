//! Every run within a bound on loops, by a depth-first walk.
//!
//! It goes on past guards that contradict each other, so that each infeasible run is named. Their number is exponential, so
//! the walk has a budget. Past that it is tried again and stops at each contradiction.

use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::chart::{Chart, Space, Way};
use super::game::{Orders, Rules};
use super::position::{Event, Halt, Position, Signature, signature};
use crate::explore::EdgeId;
use crate::logic::Condition;

/// At effort 1: the flows of all runs together, and the work of finding their positions.
const MOST_FLOWS: usize = 2_000_000;
const MOST_WORK: usize = 600_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Refutation {
    Features,
    /// With the products that it was shown for.
    Data(Condition),
}

pub struct Found {
    /// The number of the way that it takes from each position.
    choices: Vec<u32>,
    condition: Condition,
    pub refutation: Option<Refutation>,
    pub is_whole: bool,
}

/// The feasible runs of each kind or, if there are none, one for each way in which they are refuted.
pub type RunsByKind = IndexMap<Signature, Vec<Found>, FxBuildHasher>;

pub struct Walk {
    pub space: Space,
    /// Whether runs that differ in the order of their actions are of different kinds.
    is_ordered: bool,
    effort: usize,
    pub stops_at_contradictions: bool,
    has_refuted: bool,
    found: RunsByKind,
}

/// A position on the walk's way.
struct Frame {
    ways: Rc<[Way]>,
    /// How many of them have been tried.
    tried: usize,
    /// What the run has needed of its product, without what no product has.
    condition: Condition,
    refutation: Option<Refutation>,
}

impl Walk {
    pub fn new(chart: &Chart, rules: Rules<'static>, effort: u32) -> Self {
        let (space, is_ordered) =
            (Space::new(Position::initial(chart.model), rules, None), rules.orders == Orders::OfActions);
        let (stops_at_contradictions, has_refuted, found) = Default::default();
        Self { space, is_ordered, effort: effort as usize, stops_at_contradictions, has_refuted, found }
    }

    /// The runs, and whether those are all.
    pub fn all(&mut self, chart: &mut Chart) -> (RunsByKind, bool) {
        let is_done = self.run(chart, false) || (self.has_refuted && self.run(chart, true));
        let mut found = std::mem::take(&mut self.found);
        if self.stops_at_contradictions {
            self.drop_passable(chart, &mut found);
        }
        (found, is_done)
    }

    /// The same without those that are refuted.
    pub fn feasible(&mut self, chart: &mut Chart) -> (RunsByKind, bool) {
        let is_done = self.run(chart, true);
        self.found.retain(|_, runs| runs[0].refutation.is_none());
        (std::mem::take(&mut self.found), is_done)
    }

    /// The start of a run is not refuted, if other products get past it.
    fn drop_passable(&mut self, chart: &mut Chart, found: &mut RunsByKind) {
        let mut moves = |run: &Found| self.events(chart, run).iter().filter_map(Event::arrival).collect_vec();
        let all = found.values().map(|runs| moves(&runs[0])).sorted().collect_vec();
        found.retain(|_, runs| {
            runs[0].is_whole || {
                let own = moves(&runs[0]);
                all.get(all.partition_point(|other| *other <= own)).is_none_or(|next| !next.starts_with(&own))
            }
        });
    }

    fn ways(&mut self, chart: &mut Chart, run: &Found) -> Vec<(usize, Rc<[Way]>, usize)> {
        let follow = |at: &mut usize, &choice: &u32| {
            let ways = self.space.ways(*at, chart);
            let from = std::mem::replace(at, ways[choice as usize].to.unwrap_or_default());
            Some((from, ways, choice as usize))
        };
        run.choices.iter().scan(0, follow).collect()
    }

    pub fn events(&mut self, chart: &mut Chart, run: &Found) -> Vec<Event> {
        self.ways(chart, run).iter().flat_map(|(_, ways, way)| ways[*way].events.iter().cloned()).collect()
    }

    pub fn draw(&mut self, chart: &mut Chart, run: &Found) -> Vec<EdgeId> {
        self.ways(chart, run)
            .into_iter()
            .filter_map(|(at, ways, way)| chart.draw(&mut self.space, at, &ways[way]))
            .collect()
    }

    /// Says whether the runs all fit.
    fn run(&mut self, chart: &mut Chart, stops_at_contradictions: bool) -> bool {
        (self.stops_at_contradictions, self.found, self.space.work) =
            (stops_at_contradictions, RunsByKind::default(), 0);
        let mut seen = FxHashSet::default();
        let (most_work, mut room) = (MOST_WORK * self.effort, MOST_FLOWS * self.effort);
        let (ways, condition) = (self.space.ways(0, chart), chart.graph.condition);
        let mut stack = vec![Frame { ways, tried: 0, condition, refutation: None }];
        while let Some(frame) = stack.last_mut() {
            let ways = Rc::clone(&frame.ways);
            frame.tried += 1;
            let Some(way) = ways.get(frame.tried - 1) else {
                stack.pop();
                continue;
            };
            let (mut spent, after) = (1, self.after(chart, frame, way));
            self.has_refuted |= after.is_some_and(|(_, refutation)| refutation.is_some());
            match (way.to, after) {
                (Ok(to), Some((condition, refutation))) if refutation.is_none() || !stops_at_contradictions => {
                    // Actions that may end the run come in every order, and many orders lead to the same.
                    let may_recur = self.space.position(to).tokens.iter().any(|token| token.is_held);
                    spent += if may_recur { stack.len() } else { 0 };
                    if !may_recur || seen.insert((to, condition, refutation, self.signature(chart, &stack))) {
                        stack.push(Frame { ways: self.space.ways(to, chart), tried: 0, condition, refutation });
                    }
                }
                (Ok(_) | Err(Halt::Over), Some((condition, refutation))) => {
                    let choices = stack.iter().map(|frame| frame.tried as u32 - 1).collect();
                    self.record(chart, &stack, Found { choices, condition, refutation, is_whole: way.to.is_err() });
                    spent += stack.len();
                }
                _ => {}
            }
            self.space.work += chart.take_work() / 100;
            match room.checked_sub(spent) {
                Some(left) if self.space.work <= most_work && !chart.wanted.observer.interrupted() => room = left,
                _ => return false,
            }
        }
        true
    }

    /// A frame's condition and refutation after a way. `None` if that is for other products.
    fn after(&self, chart: &mut Chart, frame: &Frame, way: &Way) -> Option<(Condition, Option<Refutation>)> {
        let (mut condition, mut refutation) = (frame.condition, frame.refutation);
        for (event, more) in way.events.iter().filter_map(|event| Some((event, event.condition()?))) {
            let both = chart.conditions.and([condition, more]);
            match event {
                _ if chart.is_possible(both) => condition = both,
                Event::Needed(_) => refutation = Some(Refutation::Features),
                _ => return None,
            }
        }
        let is_refuted = way.to.is_ok_and(|to| self.space.position(to).is_refuted);
        Some((condition, refutation.or(is_refuted.then_some(Refutation::Data(condition)))))
    }

    fn signature(&self, chart: &Chart, stack: &[Frame]) -> Signature {
        let events = stack.iter().flat_map(|frame| frame.ways[frame.tried - 1].events.iter());
        signature(chart.game.activity, self.is_ordered, events)
    }

    fn record(&mut self, chart: &Chart, stack: &[Frame], run: Found) {
        let runs = self.found.entry(self.signature(chart, stack)).or_default();
        if run.refutation.is_none() {
            runs.retain(|other| other.refutation.is_none());
        }
        let adds_to = |other: &Found| match run.refutation {
            None => other.condition != run.condition,
            refutation => other.refutation.is_some() && other.refutation != refutation,
        };
        if runs.iter().all(adds_to) {
            runs.push(run);
        }
    }
}
