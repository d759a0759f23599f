//! The reachable markings as a decision diagram, by saturation.
//!
//! A node is *saturated* when it is closed under every transition that touches nothing above its level. Nodes are
//! saturated from the bottom up, each before it is stored, so few are made that the result has no use for (Ciardo,
//! Marmorstein and Siminiceanu, "Saturation unbound", 2003). The cost follows the size of the diagram, not of the set.

use std::collections::VecDeque;

use cranelift_entity::{EntityRef, entity_impl};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Stop;
use super::block::{Block, Local, Move, divide};
use super::diagram::{Diagram, ENTRY_BYTES, Node};
use super::net::Incidence;
use super::partition::Partition;

/// What a transition does from some level down. Transitions that end alike share these, and so share results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Tail(u32);
entity_impl!(Tail);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Link {
    pub level: usize,
    pub step: Move,
    pub rest: Option<Tail>,
}

/// How much work is done between two calls of the [`Pace`].
const TURN: usize = 1 << 15;

/// Is told the work done since it was last called. It gives the bytes that may be used, or says to stop.
pub(super) type Pace<'a> = &'a mut dyn FnMut(usize) -> Result<usize, Stop>;

/// The node that a level is working on.
#[derive(Default)]
struct Draft {
    /// By local marking: its child, and whether it is among the changed.
    children: Vec<(Node, bool)>,
    locals: Vec<Local>,
    changed: VecDeque<Local>,
}

pub(super) struct Saturation<'a> {
    /// From the top level down.
    pub blocks: Vec<Block>,
    pub diagram: Diagram,
    /// Each transition whole; `None` if it touches no place.
    pub transitions: Vec<Option<Tail>>,
    /// The different transitions that start at each level.
    pub starting: Vec<Vec<Link>>,
    links: IndexSet<Link, FxBuildHasher>,
    drafts: Vec<Draft>,
    /// What an operation gave for a tail and a node.
    pub results: FxHashMap<(Tail, Node), Node>,
    /// Bytes in use outside the diagram and the results.
    pub other_bytes: usize,
    memory: usize,
    pace: Pace<'a>,
}

impl<'a> Saturation<'a> {
    pub fn new(net: &Incidence, partition: &Partition, pace: Pace<'a>) -> Self {
        let (blocks, moves) = divide(net, partition);
        let mut links = IndexSet::default();
        let mut link =
            |rest, &(level, step): &(usize, Move)| Some(Tail::new(links.insert_full(Link { level, step, rest }).0));
        let transitions = moves.iter().map(|moves| moves.iter().rev().fold(None, &mut link)).collect_vec();
        let mut starting = vec![Vec::new(); blocks.len()];
        for link in transitions.iter().flatten().unique().map(|tail| links[tail.index()]) {
            starting[link.level].push(link);
        }
        let drafts = blocks.iter().map(|_| Draft::default()).collect();
        let (diagram, results) = (Diagram::new(), FxHashMap::default());
        Self { blocks, diagram, transitions, starting, links, drafts, results, other_bytes: 0, memory: 0, pace }
    }

    pub fn link(&self, tail: Tail) -> Link {
        self.links[tail.index()]
    }

    pub fn reachable(&mut self) -> Result<Node, Stop> {
        self.memory = (self.pace)(0)?;
        (0..self.blocks.len()).rev().try_fold(Node::END, |below, level| {
            self.add(level, 0, below)?;
            self.saturate(level)
        })
    }

    /// Counts work, and stops at a limit.
    pub fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.diagram.work += work;
        if self.diagram.work >= TURN {
            self.memory = (self.pace)(std::mem::take(&mut self.diagram.work))?;
            if self.diagram.bytes() > self.room() {
                return Err(Stop::Memory);
            }
        }
        Ok(())
    }

    /// The bytes that the diagram may take.
    fn room(&self) -> usize {
        self.memory.saturating_sub(self.results.len() * ENTRY_BYTES + self.other_bytes)
    }

    /// Adds markings to the level's draft.
    fn add(&mut self, level: usize, local: Local, below: Node) -> Result<(), Stop> {
        let room = self.room();
        let Draft { children, locals, changed } = &mut self.drafts[level];
        if children.len() <= local as usize {
            children.resize(local as usize + 1, (Node::EMPTY, false));
        }
        let (child, is_changed) = &mut children[local as usize];
        let union = self.diagram.union(*child, below, room).ok_or(Stop::Memory)?;
        if union != *child {
            locals.extend((*child == Node::EMPTY).then_some(local));
            changed.extend((!std::mem::replace(is_changed, true)).then_some(local));
            *child = union;
        }
        Ok(())
    }

    /// Adds to the level's draft what a transition makes of one edge.
    #[inline]
    fn follow(&mut self, link: Link, local: Local, child: Node) -> Result<(), Stop> {
        let Link { level, step, rest } = link;
        if !self.blocks[level].allows(local, step) {
            return Ok(());
        }
        let below = rest.map_or(Ok(child), |rest| self.fire(rest, level + 1, child))?;
        if below == Node::EMPTY {
            return Ok(());
        }
        let block = &mut self.blocks[level];
        let target = block.known_target(local, step).map(Ok).unwrap_or_else(|| {
            let known = block.markings();
            let target = block.make(local, step);
            self.other_bytes += (block.markings() - known) * (block.bytes_per_marking() + 32);
            self.diagram.work += block.bytes_per_marking() / 16;
            target
        })?;
        self.add(level, target, below)
    }

    /// Closes the level's draft under the transitions that start there, and makes it a node.
    fn saturate(&mut self, level: usize) -> Result<Node, Stop> {
        while let Some(local) = self.drafts[level].changed.pop_front() {
            self.spend(1 + self.starting[level].len() / 4)?;
            self.drafts[level].children[local as usize].1 = false;
            for at in 0..self.starting[level].len() {
                self.follow(self.starting[level][at], local, self.drafts[level].children[local as usize].0)?;
            }
        }
        let (Draft { children, locals, .. }, start) = (&mut self.drafts[level], self.diagram.pending.len());
        locals.sort_unstable();
        let take = |local: Local| (local, std::mem::replace(&mut children[local as usize].0, Node::EMPTY));
        self.diagram.pending.extend(locals.drain(..).map(take));
        Ok(self.diagram.finish(start))
    }

    /// The saturated image of a saturated node.
    fn fire(&mut self, tail: Tail, level: usize, node: Node) -> Result<Node, Stop> {
        self.spend(1)?;
        if let Some(&known) = self.results.get(&(tail, node)) {
            return Ok(known);
        }
        let link = self.link(tail);
        for at in self.diagram.range(node) {
            let (local, child) = self.diagram.edge(at);
            if link.level == level {
                self.follow(link, local, child)?;
            } else {
                let below = self.fire(tail, level + 1, child)?;
                self.add(level, local, below)?;
            }
        }
        self.spend(2 + self.diagram.range(node).len() / 4)?;
        let image = self.saturate(level)?;
        self.results.insert((tail, node), image);
        Ok(image)
    }
}
