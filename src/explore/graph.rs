//! Breadth-first exploration of a model, for all products at once: an edge keeps its condition and is never split by
//! product. A machine without data has a node for each state that some path leads to, and an edge for each rule.

use cranelift_entity::{EntityRef, PrimaryMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

use super::Lists;
use crate::ir::{ActionId, Model, PlaceId, RuleId, Tokens, ids};
use crate::logic::{Condition, Conditions};

ids! {
    NodeId,
    EdgeId,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: SmolStr,
    pub tokens: Tokens,
    /// Whether a test may end here.
    pub is_final: bool,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub condition: Condition,
    /// `None` for an internal step.
    pub input: Option<ActionId>,
    pub outputs: Vec<SmolStr>,
    /// The rules that fire. None does when the input is refused.
    pub rules: SmallVec<[RuleId; 2]>,
}

impl Edge {
    pub fn is_refusal(&self) -> bool {
        self.rules.is_empty()
    }

    /// What it costs to test. A refusal costs as much as a transition that states no cost.
    pub fn cost(&self, model: &Model) -> f64 {
        self.rules.iter().map(|&rule| model.rules[rule].cost).reduce(f64::max).unwrap_or(1.0)
    }
}

/// Whether a graph has a loop for each input that a node takes in some products and refuses in others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusals {
    Omitted,
    Included,
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub nodes: PrimaryMap<NodeId, Node>,
    pub edges: PrimaryMap<EdgeId, Edge>,
    pub leaving: Lists<NodeId, EdgeId>,
    /// The products that have the initial node.
    pub condition: Condition,
}

impl Graph {
    pub fn initial() -> NodeId {
        NodeId::new(0)
    }

    pub fn new(model: &Model, conditions: &mut Conditions, refusals: Refusals) -> Self {
        let guards = model.initial.iter().map(|&place| model.places[place].guard.condition);
        let condition = conditions.and(guards.chain([model.guard.condition]));
        let mut graph =
            Self { nodes: PrimaryMap::new(), edges: PrimaryMap::new(), leaving: Lists::default(), condition };
        let taking: Lists<PlaceId, RuleId> = Lists::grouped(
            model.places.len(),
            model.rules.keys().map(|id| (model.rules[id].take[0], id)).collect_vec().into_iter(),
        );
        let mut ids = FxHashMap::default();
        graph.node(model, &mut ids, &model.initial);
        let mut next = 0;
        while next < graph.nodes.len() {
            let (from, first) = (NodeId::new(next), graph.edges.len());
            for &id in graph.nodes[from].tokens.clone().iter().flat_map(|&place| &taking[place]) {
                let rule = &model.rules[id];
                let to = graph.node(model, &mut ids, &rule.give);
                let (input, outputs) = (rule.interaction.input, rule.interaction.outputs.clone());
                graph.edges.push(Edge { from, to, condition: rule.condition, input, outputs, rules: smallvec![id] });
            }
            if refusals == Refusals::Included {
                graph.add_refusals(from, first, conditions);
            }
            graph.leaving.push((first..graph.edges.len()).map(EdgeId::new));
            next += 1;
        }
        graph
    }

    fn node(&mut self, model: &Model, ids: &mut FxHashMap<Tokens, NodeId>, tokens: &Tokens) -> NodeId {
        *ids.entry(tokens.clone()).or_insert_with(|| {
            let places = || tokens.iter().map(|&place| &model.places[place]);
            let name = places().map(|place| &place.name).join(", ").into();
            self.nodes.push(Node { name, tokens: tokens.clone(), is_final: places().all(|place| place.is_final) })
        })
    }

    /// A product that can take an internal step may already have left the node, so it need not refuse anything there.
    fn add_refusals(&mut self, node: NodeId, first: usize, conditions: &mut Conditions) {
        let edges = &self.edges.values().as_slice()[first..];
        let moves_on = conditions.or(edges.iter().filter(|edge| edge.input.is_none()).map(|edge| edge.condition));
        let inputs =
            edges.iter().filter_map(|edge| Some((edge.input?, edge.condition))).sorted().chunk_by(|&(input, _)| input);
        for (input, taken) in &inputs {
            let taken = conditions.or(taken.map(|(_, condition)| condition));
            if taken != Condition::TRUE {
                let condition = conditions.and([!taken, !moves_on]);
                self.edges.push(Edge {
                    from: node,
                    to: node,
                    condition,
                    input: Some(input),
                    outputs: Vec::new(),
                    rules: smallvec![],
                });
            }
        }
    }

    /// The products that can run a path from the initial node.
    pub fn condition_of(&self, path: &[EdgeId], conditions: &mut Conditions) -> Condition {
        let guards = path.iter().map(|&edge| self.edges[edge].condition).sorted_unstable().dedup();
        conditions.and(guards.chain([self.condition]))
    }
}
