//! What the shape of a diagram says about which flows can be under way together.
//!
//! Every flow to a node passes its dominators, and every flow from it passes its post-dominators. Both come from
//! petgraph, in about linear time.

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::algo::dominators::{self, simple_fast};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;

use super::{Diagram, Kind, NodeId, Sources};

pub struct Dominators {
    tree: dominators::Dominators<NodeIndex>,
    /// Each node's place in the diagram's order, in which a dominator comes first.
    place: SecondaryMap<NodeId, usize>,
}

impl Dominators {
    pub fn reaches(&self, node: NodeId) -> bool {
        self.above(node).is_some()
    }

    fn above(&self, node: NodeId) -> Option<NodeId> {
        self.tree.immediate_dominator(NodeIndex::new(node.index())).map(|above| NodeId::new(above.index()))
    }

    /// The last node that every flow to either of two reachable nodes passes.
    pub fn common(&self, mut one: NodeId, mut other: NodeId) -> NodeId {
        while one != other {
            let later = if self.place[one] > self.place[other] { &mut one } else { &mut other };
            *later = self.above(*later).unwrap_or(Diagram::INITIAL);
        }
        one
    }
}

impl Diagram {
    /// The nodes, each before its successors unless a loop leads back. Those that no flow reaches come last.
    pub(super) fn order(&self) -> Vec<NodeId> {
        let (mut order, mut seen) = (Vec::new(), SecondaryMap::<NodeId, bool>::new());
        for root in self.nodes.keys().filter(|&node| self[node].kind != Kind::Gone) {
            let (first, mut stack) = (order.len(), Vec::new());
            let mut next = Some(root);
            loop {
                if let Some(node) = next.filter(|&node| !std::mem::replace(&mut seen[node], true)) {
                    stack.push((node, self.targets(node).rev()));
                }
                let Some((node, targets)) = stack.last_mut() else { break };
                next = targets.next();
                if next.is_none() {
                    order.push(*node);
                    stack.pop();
                }
            }
            order[first..].reverse();
        }
        order
    }

    pub(super) fn dominators(&self, order: &[NodeId]) -> Dominators {
        let mut place = SecondaryMap::new();
        order.iter().enumerate().for_each(|(at, &node)| place[node] = at);
        let edges = self.nodes.keys().flat_map(|node| self.targets(node).map(move |to| (node.0, to.0)));
        Dominators { tree: simple_fast(&DiGraph::<(), ()>::from_edges(edges), NodeIndex::new(0)), place }
    }

    /// The nodes of a finished diagram at which a flow may not be the only one: those after a fork, up to the join
    /// that all its branches must pass.
    pub fn concurrent(&self) -> FxHashSet<NodeId> {
        let beyond = self.nodes.next_key();
        let backwards = self.nodes.iter().flat_map(|(id, node)| {
            self.targets(id).chain(node.exits.is_empty().then_some(beyond)).map(move |to| (to.0, id.0))
        });
        let mut graph = DiGraph::<(), ()>::from_edges(backwards);
        (graph.node_count()..=beyond.index()).for_each(|_| _ = graph.add_node(()));
        let after = simple_fast(&graph, NodeIndex::new(beyond.index()));
        let mut concurrent = FxHashSet::default();
        for fork in self.order().into_iter().filter(|&node| self[node].kind == Kind::Fork) {
            // One inside another is closed before it, or else the outer one never is.
            if concurrent.contains(&fork) {
                continue;
            }
            let join = after.immediate_dominator(NodeIndex::new(fork.index())).map(|join| NodeId::new(join.index()));
            let join = join.filter(|&join| join != beyond && self[join].kind == Kind::Join);
            let mut open: Vec<NodeId> = self.targets(fork).collect();
            while let Some(node) = open.pop() {
                if Some(node) != join && concurrent.insert(node) {
                    open.extend(self.targets(node));
                }
            }
        }
        concurrent
    }

    /// The steps of a finished diagram during which nothing else is under way, but for those that throw an event.
    pub fn lone_steps(&self) -> Vec<NodeId> {
        let concurrent = self.concurrent();
        let throws = |node: NodeId| self.targets(node).any(|next| matches!(self[next].kind, Kind::Throw(_)));
        self.nodes.keys().filter(|&node| self[node].is_step() && !concurrent.contains(&node) && !throws(node)).collect()
    }

    /// For each node, whether a flow from it can come to an `End` or a `wall` without first coming to a `goal` or
    /// ending the whole diagram. From a fork, every branch must be able to.
    pub(super) fn can_miss(&self, goals: &[NodeId], walls: &[NodeId], sources: &Sources) -> SecondaryMap<NodeId, bool> {
        let mut misses = SecondaryMap::<NodeId, bool>::new();
        let mut missing_exits = SecondaryMap::<NodeId, usize>::new();
        let goals: FxHashSet<NodeId> = goals.iter().copied().collect();
        let mut open: Vec<NodeId> = self.nodes.keys().filter(|&node| self[node].kind == Kind::End).collect();
        open.extend(walls);
        while let Some(node) = open.pop() {
            if std::mem::replace(&mut misses[node], true) {
                continue;
            }
            for &source in sources[node].iter().filter(|source| !goals.contains(source)) {
                missing_exits[source] += 1;
                if self[source].kind != Kind::Fork || missing_exits[source] == self[source].exits.len() {
                    open.push(source);
                }
            }
        }
        misses
    }
}
