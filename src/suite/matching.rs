//! Written tests on the graph. A written test names only what a tester sees, so many paths may match it, with internal
//! steps anywhere between its own.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::check::WrittenStep;
use crate::explore::activity::{Replayed, Verdict};
use crate::explore::{Edge, EdgeId, Graph, NodeId};
use crate::ir::Model;
use crate::logic::{Answer, Condition, Conditions, Configurator};

#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    pub model: &'a Model,
    pub graph: &'a Graph,
}

/// The first step of a test that no product can take.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub step: usize,
    /// Where the test may be before that step, and in which products.
    pub places: Vec<(NodeId, Condition)>,
    /// The products that get that far.
    pub before: Condition,
}

/// The products in which a test may be at each node.
type Whereabouts = BTreeMap<NodeId, Condition>;

impl Matcher<'_> {
    /// An activity's steps may come in many orders, so its graph was made with each test's own paths.
    pub fn replayed(&self, steps: &[WrittenStep]) -> Option<&Replayed> {
        self.graph.runs.as_ref()?.replayed(steps)
    }

    pub fn has_input(&self, edge: &Edge, step: &WrittenStep) -> bool {
        if let Some((exchange, events)) = edge.exchange().zip(step.events.as_ref()) {
            return edge.is_refusal() == step.refused && exchange.has_run(events, false);
        }
        edge.input.map(|input| &self.model.actions[input]) == step.input.as_ref()
            && edge.is_refusal() == step.refused
            && agrees(edge, step, 0)
    }

    pub fn matches(&self, edge: &Edge, step: &WrittenStep) -> bool {
        if let Some((exchange, events)) = edge.exchange().zip(step.events.as_ref()) {
            return edge.is_refusal() == step.refused && exchange.has_run(events, step.outputs.is_some());
        }
        self.has_input(edge, step)
            && step.outputs.as_ref().is_none_or(|outputs| *outputs == edge.outputs)
            && (1..step.values.len()).all(|message| agrees(edge, step, message))
    }

    /// What no product can do, to follow "no product".
    pub fn explain(&self, mismatch: &Mismatch, steps: &[WrittenStep]) -> String {
        let (number, step) = (mismatch.step + 1, steps.get(mismatch.step));
        let edges =
            || mismatch.places.iter().flat_map(|&(node, _)| &self.graph.leaving[node]).map(|&it| &self.graph.edges[it]);
        let has_other_answer = step.is_some_and(|step| {
            edges().any(|edge| self.has_input(edge, step)) && !edges().any(|edge| self.matches(edge, step))
        });
        let input = step.and_then(|step| step.input.as_deref()).unwrap_or("_");
        format!("{} its step {number}, `{input}`", if has_other_answer { "gives the outputs of" } else { "can take" })
    }

    /// The union over every matching path, unless it is proved that none of the configurator's products satisfies it.
    pub fn condition(
        &self,
        steps: &[WrittenStep],
        conditions: &mut Conditions,
        configurator: &mut Configurator,
    ) -> Result<Condition, Mismatch> {
        if let Some(replayed) = self.replayed(steps) {
            let condition = conditions.union(replayed.runs.iter().map(|&(_, condition)| condition).collect());
            let step = replayed.steps.iter().position(|step| step.verdict != Verdict::Right).unwrap_or(0);
            let mismatch = Mismatch { step, places: Vec::new(), before: Condition::TRUE };
            return if configurator.find(conditions, condition).is_unsat() { Err(mismatch) } else { Ok(condition) };
        }
        let mut at = Whereabouts::from([(Graph::initial(), self.graph.condition)]);
        let (mut history, mut prefixes) = (Vec::new(), vec![self.graph.condition]);
        for step in steps {
            history.push(self.with_internal_steps(at, conditions));
            at = self.advance(&history[history.len() - 1], |edge| self.matches(edge, step), conditions);
            prefixes.push(conditions.union(at.values().copied().collect()));
        }
        let mut is_possible = |&prefix: &Condition| !matches!(configurator.find(conditions, prefix), Answer::Unsat(_));
        if is_possible(&prefixes[steps.len()]) {
            return Ok(prefixes[steps.len()]);
        }
        let step = prefixes.partition_point(is_possible).saturating_sub(1);
        Err(Mismatch {
            step,
            places: history.into_iter().nth(step).into_iter().flatten().collect(),
            before: prefixes[step],
        })
    }

    fn advance(&self, at: &Whereabouts, takes: impl Fn(&Edge) -> bool, conditions: &mut Conditions) -> Whereabouts {
        let mut ways: BTreeMap<NodeId, Vec<Condition>> = BTreeMap::new();
        for (&node, &condition) in at {
            for edge in self.graph.leaving[node].iter().map(|&edge| &self.graph.edges[edge]).filter(|edge| takes(edge))
            {
                ways.entry(edge.to).or_default().push(conditions.and([condition, edge.condition]));
            }
        }
        let merged = ways.into_iter().map(|(node, ways)| (node, conditions.union(ways)));
        merged.filter(|&(_, condition)| condition != Condition::FALSE).collect()
    }

    fn with_internal_steps(&self, mut at: Whereabouts, conditions: &mut Conditions) -> Whereabouts {
        let (mut latest, mut rounds) = (at.clone(), 0);
        // A path of more internal steps than there are nodes to visit has a loop, and adds no product.
        while !latest.is_empty() && rounds < at.len() {
            rounds += 1;
            latest = self.advance(&latest, Edge::is_internal, conditions);
            latest.retain(|&node, &mut way| {
                let before = at.get(&node).copied().unwrap_or(Condition::FALSE);
                let after = conditions.union(vec![before, way]);
                at.insert(node, after);
                after != before
            });
        }
        at
    }

    /// The matching path, among edges that are `open`, that agrees best with what the steps remember of an earlier one.
    pub fn path(&self, steps: &[WrittenStep], is_open: impl Fn(&Edge) -> bool) -> Option<Vec<EdgeId>> {
        let graph = self.graph;
        if let Some(replayed) = self.replayed(steps) {
            let mut paths = replayed.runs.iter().map(|(path, _)| path);
            return paths.find(|path| path.iter().all(|&edge| is_open(&graph.edges[edge]))).cloned();
        }
        // Each way found, as its last edge and the way before that; `at` has each node's best, with its penalty.
        let mut ways: Vec<(Option<usize>, EdgeId)> = Vec::new();
        let mut at: BTreeMap<NodeId, (usize, Option<usize>)> = BTreeMap::from([(Graph::initial(), (0, None))]);
        let mut offer = |at: &mut BTreeMap<_, (usize, _)>, id: EdgeId, penalty: usize, way: Option<usize>| {
            let is_better =
                is_open(&graph.edges[id]) && at.get(&graph.edges[id].to).is_none_or(|&(best, _)| penalty < best);
            if is_better {
                at.insert(graph.edges[id].to, (penalty, Some(ways.len())));
                ways.push((way, id));
            }
            is_better
        };
        for step in steps {
            let mut pending: std::collections::VecDeque<NodeId> = at.keys().copied().collect();
            while let Some(node) = pending.pop_front() {
                let (penalty, way) = at[&node];
                let internal = graph.leaving[node].iter().filter(|&&id| graph.edges[id].is_internal());
                pending
                    .extend(internal.filter(|&&id| offer(&mut at, id, penalty + 1, way)).map(|&id| graph.edges[id].to));
            }
            for (node, (penalty, way)) in std::mem::take(&mut at) {
                for &id in graph.leaving[node].iter().filter(|&&id| self.matches(&graph.edges[id], step)) {
                    let edge = &graph.edges[id];
                    let other_rule = step.via.is_some()
                        && step.via.as_ref() != edge.rules.first().map(|&rule| &self.model.rules[rule].name);
                    let other_node = step.to.as_ref().is_some_and(|to| *to != graph.nodes[edge.to].name);
                    offer(&mut at, id, penalty + 2 * usize::from(other_rule) + 2 * usize::from(other_node), way);
                }
            }
        }
        let (_, &(_, last)) = at.iter().min_by_key(|&(&node, &(penalty, _))| (penalty, !graph.nodes[node].is_final))?;
        let path = std::iter::successors(last, |&way| ways[way].0).map(|way| ways[way].1).collect_vec();
        Some(path.into_iter().rev().collect())
    }
}

/// Whether an edge has the arguments that a step gives for its input (0) or an output (from 1).
fn agrees(edge: &Edge, step: &WrittenStep, message: usize) -> bool {
    let (wanted, found) = (step.values.get(message).map_or(&[][..], Vec::as_slice), edge.arguments(message));
    wanted.iter().enumerate().all(|(index, wanted)| wanted.is_none() || wanted.as_ref() == found.get(index))
}
