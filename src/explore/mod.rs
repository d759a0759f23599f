//! The featured graph of a model: every situation that it can be in, and the steps between them.

mod graph;
mod lists;

pub use graph::{Edge, EdgeId, Graph, Node, NodeId, Refusals};
pub use lists::Lists;
