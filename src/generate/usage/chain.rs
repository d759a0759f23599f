//! A usage model as a Markov chain, and its traces within a range of probability.
//!
//! A depth-first walk lists the traces. It leaves a path as soon as even the likeliest way on to an end, found once by
//! Dijkstra's algorithm, would be too unlikely, so its work is in proportion to the traces that are at least that likely.

use std::collections::BinaryHeap;
use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;

use crate::explore::{EdgeId, Graph, Lists, NodeId};
use crate::ir::Model;

/// Products of decimal fractions are rounded, and `0.1 * 0.1` is meant to be within `0.01..0.01`.
const SLACK: f64 = 1e-9;

/// How likely each edge is to be the next from its node. A rule's share of the weights there is split among its arguments.
pub fn probabilities(model: &Model, graph: &Graph) -> SecondaryMap<EdgeId, f64> {
    let mut shares = SecondaryMap::new();
    for node in graph.leaving.keys() {
        let steps = graph.leaving[node].iter().filter_map(|&edge| Some((*graph.edges[edge].rules.first()?, edge)));
        let steps = steps.sorted_unstable().collect_vec();
        let by_rule = || steps.chunk_by(|one, next| one.0 == next.0);
        let total: f64 = by_rule().map(|edges| model.rules[edges[0].0].weight).sum();
        for edges in by_rule().filter(|_| total > 0.0) {
            let arguments = edges.iter().map(|&(_, edge)| graph.edges[edge].arguments(0)).sorted().dedup().count();
            edges.iter().for_each(|&(rule, edge)| shares[edge] = model.rules[rule].weight / total / arguments as f64);
        }
    }
    shares
}

#[derive(Clone, Copy)]
struct Move {
    edge: EdgeId,
    /// `None` if a trace ends with it.
    to: Option<NodeId>,
    probability: f64,
    /// That of the likeliest way from here to an end that starts with it.
    at_best: f64,
}

/// The moves from each node, those with the likeliest way to an end first.
pub struct Chain(Lists<NodeId, Move>);

impl Chain {
    /// A trace ends where it is back at the start, in another final state, or where a test may end and nothing can follow.
    pub fn new(model: &Model, graph: &Graph, shares: &SecondaryMap<EdgeId, f64>, round_trips: bool) -> Self {
        let restricts_endings = model.restricts_endings();
        let ends = graph.nodes.iter().map(|(id, node)| match graph.is_home(id) {
            true => round_trips || id == Graph::initial(),
            false => node.is_final && (restricts_endings || graph.leaving[id].iter().all(|&edge| shares[edge] == 0.0)),
        });
        let ends: cranelift_entity::PrimaryMap<NodeId, bool> = ends.collect();
        let edges = || graph.edges.iter().filter(|&(id, _)| shares[id] > 0.0);
        let entering = Lists::grouped(ends.len(), edges().map(|(id, edge)| (edge.to, id)).collect_vec().into_iter());
        // Positive numbers are in the order of their bits.
        let mut queue: BinaryHeap<_> =
            ends.keys().filter(|&node| ends[node]).map(|end| (1_f64.to_bits(), end)).collect();
        let mut best = SecondaryMap::<NodeId, Option<f64>>::new();
        while let Some((bits, node)) = queue.pop() {
            if best[node].is_none() {
                best[node] = Some(f64::from_bits(bits));
                let before = |&id: &EdgeId| ((shares[id] * f64::from_bits(bits)).to_bits(), graph.edges[id].from);
                queue.extend(entering[node].iter().map(before));
            }
        }
        let moves = edges().filter_map(|(edge, it)| {
            let (to, probability) = (Some(it.to).filter(|&to| !ends[to]), shares[edge]);
            Some((it.from, Move { edge, to, probability, at_best: probability * best[it.to]? }))
        });
        Self(Lists::grouped(
            ends.len(),
            moves.sorted_by(|a, b| b.1.at_best.total_cmp(&a.1.at_best)).collect_vec().into_iter(),
        ))
    }

    /// Visits each trace in the range, with its probability and how many steps it shares with the one before. `None` if
    /// those from the range's start up have more than `most_steps` in all.
    pub fn traces(
        &self,
        range: &RangeInclusive<f64>,
        most_steps: usize,
        mut visit: impl FnMut(&[EdgeId], f64, usize),
    ) -> Option<()> {
        let (least, most) = (range.start() * (1.0 - SLACK), range.end() * (1.0 + SLACK));
        let (mut path, mut shared, mut room) = (Vec::new(), 0, most_steps);
        let mut choices = vec![(1.0, self.0[Graph::initial()].iter())];
        while let Some((so_far, moves)) = choices.last_mut() {
            let Some(next) = moves.next().filter(|next| *so_far * next.at_best >= least) else {
                choices.pop();
                path.pop();
                shared = shared.min(path.len());
                continue;
            };
            let probability = *so_far * next.probability;
            path.push(next.edge);
            room = room.checked_sub(if next.to.is_some() { 1 } else { path.len() })?;
            if let Some(to) = next.to {
                choices.push((probability, self.0[to].iter()));
                continue;
            } else if probability <= most {
                visit(&path, probability, shared);
                shared = path.len();
            }
            path.pop();
            shared = shared.min(path.len());
        }
        Some(())
    }
}
