//! Goals that are whole tests, as a prefix tree: those of `paths`, and those that other criteria list.
//!
//! A depth-first walk lists every path that repeats no node or, under `max_visits`, takes no rule too often. Their
//! number is exponential, so the walk has a budget. Past it, the suite's own limits are applied, and if that is not
//! enough, the greatest length at which all paths still fit is found by bisection.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::Scope;
use crate::check::Criterion;
use crate::explore::{EdgeId, Graph, NodeId};
use crate::ir::{Model, RuleId, ids};

ids! {
    /// A path from the initial node.
    PathId,
}

/// Why not every path is a goal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// Only those that the suite's settings allow were listed.
    BeyondSettings,
    /// Only those of at most so many steps were listed.
    LongerThan(u32),
    /// Only those through the part of the state space that was explored were listed.
    BeyondGraph,
    /// The same, where this place can hold any number of tokens.
    Unbounded(SmolStr),
    /// With what the rest are called, and why they were not listed.
    Other { goal: String, reason: SmolStr },
}

/// The goals of a criterion, each of which is one whole test.
#[derive(Clone, Debug)]
pub struct Listing {
    pub criterion: Criterion,
    pub paths: Vec<Vec<EdgeId>>,
    pub shortfall: Option<Shortfall>,
}

#[derive(Debug)]
pub struct Paths {
    /// Each path's last edge, and the path before it. The empty path is the first.
    last: PrimaryMap<PathId, Option<(PathId, EdgeId)>>,
    /// The paths that are one edge longer, in the order of that edge.
    next: SecondaryMap<PathId, SmallVec<[(EdgeId, PathId); 2]>>,
    /// The goals of `paths`.
    pub whole: Vec<PathId>,
    pub shortfall: Option<Shortfall>,
}

/// The steps of all paths together, at effort 1, when every one can be listed and when only short ones are.
const MOST_STEPS: usize = 1_000_000;
const MOST_STEPS_OF_A_PART: usize = 100_000;

impl Paths {
    pub fn empty() -> PathId {
        PathId::new(0)
    }

    pub fn new(graph: &Graph, scope: &Scope, effort: u32) -> Self {
        let walk = |avoiding: &Scope, longest: u32, room: usize| {
            Walk { graph, avoiding, visits: scope.limits.visits, longest, room: room * effort as usize }.run()
        };
        if let Some(paths) = walk(&scope.unrestricted(), u32::MAX, MOST_STEPS) {
            return paths;
        }
        let longest = scope.limits.steps.unwrap_or(u32::MAX);
        if let Some(paths) = walk(scope, longest, MOST_STEPS) {
            return Self { shortfall: Some(Shortfall::BeyondSettings), ..paths };
        }
        let (fits, best) = longest_that_fits(longest, |length| walk(scope, length, MOST_STEPS_OF_A_PART));
        Self { shortfall: Some(Shortfall::LongerThan(fits)), ..best.unwrap_or_else(Self::none) }
    }

    pub fn none() -> Self {
        Self { last: [None].into_iter().collect(), next: SecondaryMap::new(), whole: Vec::new(), shortfall: None }
    }

    pub fn extended(&self, path: PathId, edge: EdgeId) -> Option<PathId> {
        let next = &self.next[path];
        next.binary_search_by_key(&edge, |&(edge, _)| edge).ok().map(|at| next[at].1)
    }

    /// The edges by which some longer path goes on.
    pub fn branches(&self, path: PathId) -> impl Iterator<Item = EdgeId> {
        self.next[path].iter().map(|&(edge, _)| edge)
    }

    pub fn edges(&self, path: PathId) -> Vec<EdgeId> {
        let mut edges: Vec<EdgeId> =
            std::iter::successors(self.last[path], |&(before, _)| self.last[before]).map(|(_, edge)| edge).collect();
        edges.reverse();
        edges
    }

    pub fn insert(&mut self, edges: &[EdgeId]) -> PathId {
        edges.iter().fold(Self::empty(), |path, &edge| {
            let next = &mut self.next[path];
            let at = next.binary_search_by_key(&edge, |&(edge, _)| edge).unwrap_or_else(|at| {
                next.insert(at, (edge, self.last.push(Some((path, edge)))));
                at
            });
            next[at].1
        })
    }
}

/// The greatest length below `too_long` for which `list` gives something, and what it gives.
pub(super) fn longest_that_fits<T>(mut too_long: u32, mut list: impl FnMut(u32) -> Option<T>) -> (u32, Option<T>) {
    let (mut fits, mut best) = (0_u32, None);
    while fits + 1 < too_long {
        let length = fits.saturating_mul(2).saturating_add(1).min(fits + (too_long - fits) / 2);
        match list(length) {
            Some(listed) => (fits, best) = (length, Some(listed)),
            None => too_long = length,
        }
    }
    (fits, best)
}

impl Shortfall {
    /// What a graph lacks for a criterion that needs every state.
    pub fn of_graph(model: &Model, graph: &Graph) -> Option<Self> {
        let unbounded = graph.net.as_ref().and_then(|facts| facts.pump.as_ref()?.places.first());
        match unbounded {
            _ if graph.is_whole => None,
            _ if graph.has_all_allowed => Some(Self::BeyondSettings),
            Some(&place) => Some(Self::Unbounded(model.places[place].name.clone())),
            None => Some(Self::BeyondGraph),
        }
    }
}

struct Walk<'a> {
    graph: &'a Graph,
    avoiding: &'a Scope,
    visits: Option<u32>,
    longest: u32,
    room: usize,
}

impl Walk<'_> {
    /// Every path, or `None` if they do not fit.
    fn run(&self) -> Option<Paths> {
        /// Edges that may be tried for each step that may be kept.
        const TRIES_PER_STEP: usize = 10;
        let Graph { nodes, edges, leaving, .. } = self.graph;
        let (mut paths, mut steps) = (Paths::none(), 0);
        let mut on_path = SecondaryMap::<NodeId, bool>::new();
        let mut taken = SecondaryMap::<RuleId, u32>::new();
        let mut path: Vec<EdgeId> = Vec::new();
        let mut choices = vec![leaving[Graph::initial()].iter()];
        for _ in 0..self.room * TRIES_PER_STEP {
            let Some(&id) = choices.last_mut()?.next() else {
                choices.pop();
                let Some(left) = path.pop() else { return Some(paths) };
                on_path[edges[left].to] = false;
                edges[left].rules.iter().for_each(|&rule| taken[rule] -= 1);
                continue;
            };
            let edge = &edges[id];
            let repeats =
                self.visits.map_or(on_path[edge.to], |most| edge.rules.iter().any(|&rule| taken[rule] >= most));
            if repeats
                || edge.is_refusal()
                || self.avoiding.avoids_edge(edge)
                || self.avoiding.avoids_node(&nodes[edge.to])
            {
                continue;
            }
            path.push(id);
            on_path[edge.to] = true;
            edge.rules.iter().for_each(|&rule| taken[rule] += 1);
            let is_back =
                if self.avoiding.round_trips { self.graph.is_home(edge.to) } else { edge.to == Graph::initial() };
            if nodes[edge.to].is_final || (is_back && self.avoiding.round_trips) {
                steps += path.len();
                let whole = (steps <= self.room).then(|| paths.insert(&path))?;
                paths.whole.push(whole);
            }
            let stops = path.len() >= self.longest as usize
                || (is_back && (self.avoiding.round_trips || self.visits.is_none()));
            choices.push(if stops { [].iter() } else { leaving[edge.to].iter() });
        }
        None
    }
}
