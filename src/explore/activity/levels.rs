//! The extended activity dependency graph of Hettab et al. (2022).
//!
//! All tokens move in lockstep, so the nodes that they enter together are equally far from their fork. Those make one
//! level, without the merges, forks and joins among them. A level is repeated for each choice that its decisions have,
//! and loops remain cycles. Data plays no part.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::game::{Game, Rules, Turn};
use super::position::{Event, Halt, Position, Spot};
use crate::explore::InProduct;
use crate::ir::activity::{Activity, NodeKind};
use crate::ir::{Model, RuleId};

/// A node of a level: the flow by which it is entered, and the guarded ones by which it is left.
pub type Member = (RuleId, Vec<RuleId>);

#[derive(Default)]
pub struct Levels {
    /// The first, which is empty, is the start.
    pub levels: Vec<Vec<Member>>,
    /// The target is `None` for the end.
    pub edges: Vec<(usize, Option<usize>)>,
}

impl Levels {
    pub const MOST: usize = 2_000;

    /// `None` if there are more than [`Self::MOST`].
    pub fn new(model: &Model, activity: &Activity, pairs_decisions: bool, product: Option<InProduct>) -> Option<Self> {
        let (mut game, rules) = (Game::new(activity), Rules { pairs_decisions, product, ..Rules::default() });
        let first = Position { is_refuted: true, ..Position::initial(model) };
        let (mut found, mut edges) = (IndexSet::<_, FxBuildHasher>::from_iter([(Vec::new(), first)]), Vec::new());
        let mut next = 0;
        while let Some((_, position)) = found.get_index(next) {
            let (mut open, mut seen) = (vec![position.clone()], FxHashSet::default());
            while let Some(position) = open.pop() {
                for outcome in game.all(&position, rules, |turn| turn.lockstep()) {
                    match (outcome.halt, members(activity, &outcome.events)) {
                        (Some(halt), _) => edges.extend((halt == Halt::Over).then_some((next, None))),
                        (None, level) if level.is_empty() => {
                            open.extend(seen.insert(outcome.position.clone()).then_some(outcome.position));
                        }
                        (None, level) => edges.push((next, Some(found.insert_full((level, outcome.position)).0))),
                    }
                }
                if found.len() > Self::MOST || seen.len() > 10 * Self::MOST || game.is_partial {
                    return None;
                }
            }
            next += 1;
        }
        Some(Self {
            levels: found.into_iter().map(|(level, _)| level).collect(),
            edges: edges.into_iter().unique().collect(),
        })
    }
}

fn members(activity: &Activity, events: &[Event]) -> Vec<Member> {
    let member = |event: &Event| {
        let &Event::Entered(flow) = event else { return None };
        let is_listed = match activity.target(flow).kind {
            NodeKind::Action | NodeKind::Call | NodeKind::Decision | NodeKind::Object => true,
            NodeKind::Initial | NodeKind::Final | NodeKind::End | NodeKind::Merge | NodeKind::Fork | NodeKind::Join => {
                false
            }
        };
        let exits = activity.target(flow).exits.iter().filter(|&&exit| activity.flows[exit].is_guarded());
        is_listed.then(|| (flow, exits.copied().filter(|&exit| events.contains(&Event::Took(exit))).collect()))
    };
    // An unguarded way in says nothing, so all of them are the same.
    let plain = |(flow, exits): Member| {
        let mut entries = activity.target(flow).entries.iter().copied();
        (
            entries
                .find(|&it| it == flow || !(activity.flows[it].is_guarded() || activity.flows[flow].is_guarded()))
                .unwrap_or(flow),
            exits,
        )
    };
    events.iter().filter_map(member).map(plain).collect()
}

impl Turn<'_, '_> {
    /// Brings each token that is on a flow into its target, and then on to the next flows.
    fn lockstep(&mut self) -> Result<(), Halt> {
        let mut has_moved = false;
        while let Some((index, flow)) = self.first_on_flow() {
            self.enter(index, flow)?;
            has_moved = true;
        }
        let mut index = 0;
        while let Some(spot) = self.position.tokens.get(index).map(|token| token.spot) {
            let can_leave =
                !matches!(spot, Spot::On(_)) && (spot.is_free() || (self.is_ripe(spot) && self.may_leave(spot)));
            if can_leave {
                self.leave(index)?;
                has_moved = true;
            }
            index = if can_leave { 0 } else { index + 1 };
        }
        self.position.latest = None;
        if has_moved { Ok(()) } else { Err(self.standstill()) }
    }

    fn first_on_flow(&self) -> Option<(usize, RuleId)> {
        self.position
            .spots()
            .enumerate()
            .find_map(|(index, spot)| if let Spot::On(flow) = spot { Some((index, flow)) } else { None })
    }
}
