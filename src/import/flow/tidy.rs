//! Brings a diagram into the form in which it is written: no node that does nothing, and no implicit control node.

use cranelift_entity::SecondaryMap;

use super::{Diagram, Guard, Kind, NodeId};
use crate::import::reader::Read;

impl Diagram {
    /// Afterwards every flow leads somewhere, only control nodes have several edges in or out, and no `Gather` is left.
    /// Several exits of a node that is no fork are alternatives, and so are several inputs of one that is no join.
    pub fn finish(&mut self) -> Read<()> {
        self.tidy();
        if self.nodes.values().any(|node| matches!(node.kind, Kind::Gather(_))) {
            self.resolve_gathers()?;
            self.tidy();
        }
        Ok(())
    }

    /// Orders each node's exits by what they say, for formats in which their order is an accident of the tool.
    pub fn sort_exits(&mut self) {
        for node in self.nodes.keys() {
            let mut exits = std::mem::take(&mut self[node].exits);
            exits.sort_by_cached_key(|edge| (edge.guard.clone(), self[edge.to].name.text.clone()));
            self[node].exits = exits;
        }
    }

    fn tidy(&mut self) {
        self.drop_unused();
        self.separate_exits();
        self.merge_inputs();
        self.contract();
        self.drop_unused();
    }

    fn input_counts(&self) -> SecondaryMap<NodeId, usize> {
        let mut counts = SecondaryMap::new();
        self.nodes.values().flat_map(|node| &node.exits).for_each(|edge| counts[edge.to] += 1);
        counts
    }

    /// Removes the control nodes that nothing leads to. A step or a decision stays, to be reported as unreachable.
    fn drop_unused(&mut self) {
        let mut inputs = self.input_counts();
        let mut unused: Vec<NodeId> = self.nodes.keys().filter(|&node| inputs[node] == 0).collect();
        while let Some(node) = unused.pop() {
            if self[node].is_step() || matches!(self[node].kind, Kind::Initial | Kind::Decision) {
                continue;
            }
            self[node].kind = Kind::Gone;
            for edge in std::mem::take(&mut self[node].exits) {
                inputs[edge.to] -= 1;
                unused.extend((inputs[edge.to] == 0).then_some(edge.to));
            }
        }
    }

    fn separate_exits(&mut self) {
        for id in self.nodes.keys() {
            let node = &mut self[id];
            match (&node.kind, &mut node.exits[..]) {
                (Kind::Final | Kind::End | Kind::Throw(_) | Kind::Gone, []) => {}
                (Kind::Merge | Kind::Decision | Kind::Fork, []) => node.kind = Kind::End,
                (_, []) => _ = self.insert_after(id, Kind::End, ""),
                (kind, [only]) => {
                    only.guard = if only.guard == Guard::Else { Guard::None } else { only.guard.clone() };
                    if matches!(kind, Kind::Decision | Kind::Fork | Kind::Merge) {
                        node.kind = if only.guard == Guard::None { Kind::Merge } else { Kind::Decision };
                    }
                }
                (Kind::Decision | Kind::Fork, _) => {}
                (Kind::Merge, _) => node.kind = Kind::Decision,
                _ => _ = self.insert_after(id, Kind::Decision, ""),
            }
        }
    }

    fn merge_inputs(&mut self) {
        let (inputs, nodes) = (self.input_counts(), self.nodes.keys());
        let mut merges = SecondaryMap::<NodeId, Option<NodeId>>::new();
        for id in self.nodes.keys() {
            match self[id].kind {
                Kind::Join | Kind::Gather(_) if inputs[id] == 1 => self[id].kind = Kind::Merge,
                Kind::Merge | Kind::Join | Kind::Gather(_) | Kind::Final | Kind::End => {}
                _ if inputs[id] > 1 => {
                    let merge = self.point(self[id].name.span);
                    self.link(merge, id);
                    merges[id] = Some(merge);
                }
                _ => {}
            }
        }
        for node in nodes {
            self[node].exits.iter_mut().for_each(|edge| edge.to = merges[edge.to].unwrap_or(edge.to));
        }
    }

    /// Leads edges past each merge that has one input, or that only leads to another merge or to an end.
    fn contract(&mut self) {
        let mut inputs = self.input_counts();
        let mut replaced = SecondaryMap::<NodeId, Option<NodeId>>::new();
        for node in self.nodes.keys() {
            if self[node].kind != Kind::Merge || self[node].exits[0].guard != Guard::None {
                continue;
            }
            let target = last_of(self[node].exits[0].to, &mut replaced);
            if target != node && (inputs[node] == 1 || self[target].kind == Kind::Merge) {
                inputs[target] = inputs[target] + inputs[node] - 1;
                replaced[node] = Some(target);
            }
        }
        for node in self.nodes.keys().filter(|&node| self[node].kind == Kind::Merge) {
            let target = last_of(self[node].exits[0].to, &mut replaced);
            if self[node].exits[0].guard == Guard::None && matches!(self[target].kind, Kind::Final | Kind::End) {
                replaced[node] = Some(target);
            }
        }
        for node in self.nodes.values_mut() {
            node.exits.iter_mut().for_each(|edge| edge.to = last_of(edge.to, &mut replaced));
        }
    }
}

/// The node at the end of a chain of replacements, which is shortened on the way.
fn last_of(mut node: NodeId, replaced: &mut SecondaryMap<NodeId, Option<NodeId>>) -> NodeId {
    while let Some(next) = replaced[node] {
        replaced[node] = replaced[next].or(Some(next));
        node = next;
    }
    node
}
