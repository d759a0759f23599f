//! Sets of markings as quasi-reduced decision diagrams: a level for each block, and an edge for each local marking.
//!
//! Equal sets are one node. Nothing is ever freed; a diagram that grows too large is given up whole.

use std::hash::BuildHasher;
use std::ops::Range;

use cranelift_entity::{EntityRef, entity_impl};
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::block::Local;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node(u32);
entity_impl!(Node);

impl Node {
    pub const EMPTY: Self = Self(0);
    /// The set that holds the one marking of no places.
    pub const END: Self = Self(1);
}

pub(super) type Edge = (Local, Node);

pub(super) struct Diagram {
    /// Each node's edges in rising order, none of them to the empty set. A node comes after its children.
    edges: Vec<Edge>,
    starts: Vec<u32>,
    index: HashTable<Node>,
    unions: FxHashMap<(Node, Node), Node>,
    /// The edges of the nodes that are being put together, innermost last.
    pub pending: Vec<Edge>,
    /// Nodes and edges visited.
    pub work: usize,
}

impl Diagram {
    pub fn new() -> Self {
        let (index, unions) = Default::default();
        Self { edges: Vec::new(), starts: vec![0; 3], index, unions, pending: Vec::new(), work: 0 }
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node> + use<> {
        (0..self.starts.len() - 1).map(Node::new)
    }

    /// With the room that tables keep to grow into. Past what a `u32` can number, it is more than any limit.
    pub fn bytes(&self) -> usize {
        let bytes = self.edges.len() * 16 + self.starts.len() * 24 + self.unions.len() * ENTRY_BYTES;
        if self.edges.len() < 1 << 31 { bytes } else { usize::MAX / 2 }
    }

    /// Where the node's edges are, for [`Self::edge`].
    pub fn range(&self, node: Node) -> Range<usize> {
        range(&self.starts, node)
    }

    pub fn edge(&self, at: usize) -> Edge {
        self.edges[at]
    }

    pub fn edges(&self, node: Node) -> &[Edge] {
        &self.edges[self.range(node)]
    }

    /// The node with the pending edges from `start` on, which are taken off.
    pub fn finish(&mut self, start: usize) -> Node {
        let edges = &self.pending[start..];
        if edges.is_empty() {
            return Node::EMPTY;
        }
        self.work += NODE_WORK + edges.len();
        let hash = FxBuildHasher.hash_one(edges);
        let node = self.index.find(hash, |&node| self.edges(node) == edges).copied().unwrap_or_else(|| {
            let node = Node::new(self.starts.len() - 1);
            self.edges.extend(edges);
            self.starts.push(self.edges.len() as u32);
            let rehash = |&node: &Node| FxBuildHasher.hash_one(&self.edges[range(&self.starts, node)]);
            self.index.insert_unique(hash, node, rehash);
            node
        });
        self.pending.truncate(start);
        node
    }

    /// `None` if it would take the diagram past so many bytes.
    pub fn union(&mut self, one: Node, other: Node, memory: usize) -> Option<Node> {
        let (low, high) = (one.min(other), one.max(other));
        if low == Node::EMPTY || low == high {
            return Some(high);
        }
        self.work += 1;
        if let Some(&known) = self.unions.get(&(low, high)) {
            return Some(known);
        }
        let (start, mut left, mut right) = (self.pending.len(), self.range(low), self.range(high));
        while !left.is_empty() && !right.is_empty() {
            let ((a, a_child), (b, b_child)) = (self.edges[left.start], self.edges[right.start]);
            let edge = if a == b { (a, self.union(a_child, b_child, memory)?) } else { (a, a_child).min((b, b_child)) };
            self.pending.push(edge);
            left.start += usize::from(a <= b);
            right.start += usize::from(b <= a);
        }
        self.pending.extend(self.edges[left].iter().chain(&self.edges[right]));
        let node = self.finish(start);
        self.unions.insert((low, high), node);
        (self.bytes() <= memory).then_some(node)
    }

    /// The size of the largest set, as far as a `u64` goes.
    pub fn largest(&self) -> u64 {
        let mut sizes = vec![0, 1];
        for node in self.nodes().skip(2) {
            sizes.push(self.edges(node).iter().fold(0, |sum: u64, edge| sum.saturating_add(sizes[edge.1.index()])));
        }
        sizes.into_iter().max().unwrap_or(1)
    }
}

/// What an entry in a table of results takes, at the worst moment of the table's growth.
pub(super) const ENTRY_BYTES: usize = 40;
/// Making a node, beside visiting its edges.
const NODE_WORK: usize = 4;

fn range(starts: &[u32], node: Node) -> Range<usize> {
    starts[node.index()] as usize..starts[node.index() + 1] as usize
}
