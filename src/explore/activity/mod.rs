//! The graph of an activity. Each edge brings one token to one node, and only an edge into an action is a step.
//!
//! Its edges carry no values. A node knows what the guards so far demand of them, so every path has some, and
//! [`cases`] solves for them once the tests are chosen.

mod algebra;
mod aspects;
mod audition;
mod boundaries;
mod cases;
mod chart;
mod enumeration;
mod exits;
mod follow;
mod game;
mod judge;
mod levels;
mod listing;
mod moves;
mod order;
mod position;
mod products;
mod reasons;
mod replay;
mod seek;
mod trace;
mod verdict;
mod walks;

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

pub use audition::Audition;
pub use cases::{Case, Run, cases};
use chart::{Chart, Space};
pub use follow::{Follower, Line, Names, Trail};
use game::{Orders, Rules};
pub use levels::{Levels, Member};
pub use listing::{List, Standing};
pub use position::{Event, Halt, Position, Snag, signature};
pub use products::Reruns;
pub use reasons::{denial, describe};
pub use verdict::{AspectKind, Judged, Replayed, Verdict};

use super::{EdgeId, Exploration, Graph, NodeId};
use crate::check::{Criterion, WrittenStep};
use crate::ir::Model;
use crate::ir::activity::Activity;
use crate::logic::{Condition, Conditions};

/// What an activity's graph has beyond a machine's.
#[derive(Clone, Debug, Default)]
pub struct Runs {
    pub events: PrimaryMap<EdgeId, Arc<[Event]>>,
    /// The nearest first.
    pub snags: Vec<Snagged>,
    /// The goals of the criteria that list whole runs.
    pub lists: Vec<List>,
    replays: FxHashMap<Vec<Line>, Replayed>,
}

/// A fault of the model, with what leads to it from a node.
#[derive(Clone, Debug)]
pub struct Snagged {
    pub node: NodeId,
    pub events: Arc<[Event]>,
    pub condition: Condition,
    pub snag: Snag,
}

impl Runs {
    pub fn along<'a>(&'a self, path: &'a [EdgeId]) -> impl Iterator<Item = &'a Event> + Clone {
        path.iter().flat_map(|&edge| self.events[edge].iter())
    }

    /// Whether products differ in the data of some run.
    pub fn read_features(&self) -> bool {
        self.events.values().any(|events| events.iter().any(|event| matches!(event, Event::Read(_))))
    }

    /// The paths of each goal of the lists.
    pub fn goals(&self) -> impl Iterator<Item = (Criterion, &Vec<Vec<EdgeId>>)> {
        self.lists.iter().flat_map(|list| list.goals.iter().map(|paths| (list.criterion, paths)))
    }

    /// What became of one of the [scripts](Exploration::scripts).
    pub fn replayed(&self, steps: &[WrittenStep]) -> Option<&Replayed> {
        self.replays.get(&steps.iter().map(Line::of).collect::<Vec<_>>())
    }
}

pub(super) fn graph(model: &Model, activity: &Activity, conditions: &mut Conditions, wanted: &Exploration) -> Graph {
    let mut chart = Chart::new(model, activity, conditions, wanted);
    let criteria = wanted.criteria();
    let is_listed = |criterion: &Criterion| listing::rules_of(*criterion).is_some();
    // Criteria that list their runs need no other part of the graph, and nor do scripts.
    if wanted.settings.map_or(wanted.scripts.is_empty(), |_| !criteria.iter().all(is_listed)) {
        chart.graph.is_whole = draw_everything(&mut chart);
    }
    let mut lists: Vec<_> = criteria.iter().filter_map(|&criterion| listing::list(&mut chart, criterion)).collect();
    let names = if wanted.scripts.is_empty() { Names::default() } else { Names::new(model, activity) };
    for script in wanted.scripts {
        let lines: Vec<_> = script.steps.iter().map(Line::of).collect();
        if !chart.runs.replays.contains_key(&lines) {
            let replayed = replay::replay(&mut chart, &names, &lines);
            for list in &mut lists {
                replayed.whole.iter().for_each(|path| list.admit(activity, &chart.runs, path));
            }
            chart.runs.replays.insert(lines, replayed);
        }
    }
    chart.runs.lists = lists.into_iter().map(|listed| listed.list).collect();
    chart.finish()
}

/// Draws every position, or of too many the first few and those on some runs through every flow. Says which it was.
fn draw_everything(chart: &mut Chart) -> bool {
    const FIRST_POSITIONS: usize = 300;
    let rules = Rules { inspects: chart.wanted.settings.is_none(), ..Rules::default() };
    let most = chart.wanted.most_nodes + 10 * chart.model.rules.len();
    let has_races = chart.game.activity.has_races();
    for orders in has_races.then_some(Orders::OfRaces).into_iter().chain([Orders::One]) {
        let (mut space, mut next) = (Space::new(Position::initial(chart.model), Rules { orders, ..rules }, None), 0);
        let has_room = |space: &Space| space.len() <= most && space.work <= chart::WORK_PER_POSITION * most;
        while next < space.len() && has_room(&space) && chart.wanted.goes_on(next, most) {
            space.ways(next, chart);
            next += 1;
        }
        let is_done = next == space.len();
        if is_done || orders == Orders::One {
            for at in 0..if is_done { next } else { next.min(FIRST_POSITIONS) } {
                space.ways(at, chart).iter().for_each(|way| _ = chart.draw(&mut space, at, way));
            }
            if is_done && !space.is_partial {
                return orders == Orders::OfRaces || !has_races;
            }
            break;
        }
    }
    walks::through_every_flow(chart, rules);
    false
}
