//! Counts markings, firings and dead markings on a decision diagram, without listing any.

use itertools::Itertools;
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::block::{Local, bounds};
use super::diagram::Node;
use super::saturation::{Link, Saturation, Tail};
use super::{Count, Stop};

pub(super) fn tally(saturation: &mut Saturation, reachable: Node) -> Result<Count, Stop> {
    saturation.results = FxHashMap::default();
    let mut tally = Tally { saturation, sizes: FxHashMap::default(), dead: FxHashMap::default() };
    let markings = tally.size(None, 0, reachable)?;
    let firings = tally.firings(reachable, &markings)?;
    let dead = if tally.saturation.transitions.contains(&None) { Node::EMPTY } else { tally.dead(0, reachable)? };
    Ok(Count {
        dead: tally.size(None, 0, dead)?,
        markings,
        fires: firings.iter().map(|firings| *firings != BigUint::ZERO).collect(),
        firings: firings.into_iter().sum(),
        bounds: bounds(&tally.saturation.blocks),
        stop: None,
    })
}

struct Tally<'s, 'a> {
    saturation: &'s mut Saturation<'a>,
    sizes: FxHashMap<(Option<Tail>, Node), BigUint>,
    dead: FxHashMap<Node, Node>,
}

impl Tally<'_, '_> {
    /// What is left of a tail below an edge, or `None` if the edge forbids it.
    fn past(&self, tail: Option<Tail>, level: usize, local: Local) -> Option<Option<Tail>> {
        match tail.map(|tail| self.saturation.link(tail)) {
            Some(link) if link.level == level => {
                self.saturation.blocks[level].allows(local, link.step).then_some(link.rest)
            }
            _ => Some(tail),
        }
    }

    /// How many of the node's markings allow the tail.
    fn size(&mut self, tail: Option<Tail>, level: usize, node: Node) -> Result<BigUint, Stop> {
        if node <= Node::END {
            return Ok(u32::from(node == Node::END).into());
        }
        self.saturation.spend(2)?;
        if let Some(known) = self.sizes.get(&(tail, node)) {
            return Ok(known.clone());
        }
        let mut size = BigUint::ZERO;
        for at in self.saturation.diagram.range(node) {
            let (local, child) = self.saturation.diagram.edge(at);
            if let Some(rest) = self.past(tail, level, local) {
                size += self.size(rest, level + 1, child)?;
            }
        }
        self.saturation.other_bytes += 128 + size.bits() as usize / 8;
        self.sizes.insert((tail, node), size.clone());
        Ok(size)
    }

    /// For each transition: over the nodes of its top level, the paths to the node times its markings that enable it.
    fn firings(&mut self, root: Node, markings: &BigUint) -> Result<Vec<BigUint>, Stop> {
        let transitions = self.saturation.transitions.clone();
        let mut firings = vec![markings.clone(); transitions.len()];
        let top = |&transition: &usize| transitions[transition].map(|tail| self.saturation.link(tail).level);
        let starting = (0..transitions.len()).into_group_map_by(top);
        let mut paths = vec![(root, BigUint::from(1_u32))];
        for level in 0..self.saturation.blocks.len() {
            for &transition in starting.get(&Some(level)).into_iter().flatten() {
                let enabling =
                    paths.iter().map(|(node, paths)| Ok(self.size(transitions[transition], level, *node)? * paths));
                firings[transition] = enabling.sum::<Result<_, Stop>>()?;
            }
            let mut below: FxHashMap<Node, BigUint> = FxHashMap::default();
            for (node, paths) in &paths {
                self.saturation.diagram.edges(*node).iter().for_each(|edge| *below.entry(edge.1).or_default() += paths);
            }
            paths = below.into_iter().sorted_unstable_by_key(|&(node, _)| node).collect();
        }
        Ok(firings)
    }

    /// The node's markings that enable no transition that starts at its level or below.
    fn dead(&mut self, level: usize, node: Node) -> Result<Node, Stop> {
        if let Some(&known) = self.dead.get(&node).or((node == Node::END).then_some(&node)) {
            return Ok(known);
        }
        let dead = self.map(node, |this, local, child| {
            let mut dead = this.dead(level + 1, child)?;
            for at in 0..this.saturation.starting[level].len() {
                let Link { step, rest, .. } = this.saturation.starting[level][at];
                if this.saturation.blocks[level].allows(local, step) {
                    dead = this.forbidding(rest, level + 1, dead)?;
                }
            }
            Ok(dead)
        })?;
        self.dead.insert(node, dead);
        Ok(dead)
    }

    /// The node's markings that do not allow the tail.
    fn forbidding(&mut self, tail: Option<Tail>, level: usize, node: Node) -> Result<Node, Stop> {
        let Some(key) = tail.filter(|_| node != Node::EMPTY).map(|tail| (tail, node)) else { return Ok(Node::EMPTY) };
        if let Some(&known) = self.saturation.results.get(&key) {
            return Ok(known);
        }
        let kept = self.map(node, |this, local, child| {
            this.past(tail, level, local).map_or(Ok(child), |rest| this.forbidding(rest, level + 1, child))
        })?;
        self.saturation.results.insert(key, kept);
        Ok(kept)
    }

    /// The node with each child replaced.
    fn map(
        &mut self,
        node: Node,
        replace: impl Fn(&mut Self, Local, Node) -> Result<Node, Stop>,
    ) -> Result<Node, Stop> {
        let start = self.saturation.diagram.pending.len();
        for at in self.saturation.diagram.range(node) {
            self.saturation.spend(1)?;
            let (local, child) = self.saturation.diagram.edge(at);
            let child = replace(self, local, child)?;
            self.saturation.diagram.pending.extend((child != Node::EMPTY).then_some((local, child)));
        }
        Ok(self.saturation.diagram.finish(start))
    }
}
