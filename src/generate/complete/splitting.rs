//! The splitting tree: a partition of the states, refined by ever longer words until only equivalent states share a leaf.
//!
//! Round r splits by words of r inputs, so the word at the lowest common ancestor of two states is a shortest one that
//! separates them (Smetsers, Moerman and Jansen, 2016). A round costs states × inputs for each split on a state's way
//! down. An undefined input counts as an output of its own, so on a partial machine the tree only finds equal states.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use itertools::Itertools;

use super::table::{Input, Mealy, State, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct BlockId(u32);
entity_impl!(BlockId);

struct Block {
    /// Its states, as places in `SplittingTree::order`.
    places: Range<usize>,
    parent: Option<BlockId>,
    split: Option<Split>,
}

/// A separating word: one input, then the word of another block.
#[derive(Clone, Copy)]
struct Split {
    input: Input,
    rest: Option<BlockId>,
    length: usize,
}

pub struct SplittingTree {
    blocks: PrimaryMap<BlockId, Block>,
    order: Vec<State>,
    place: Vec<usize>,
    leaf: Vec<BlockId>,
}

impl SplittingTree {
    pub fn new(machine: &Mealy) -> Self {
        let states = machine.states().len();
        let mut blocks = PrimaryMap::new();
        let root = blocks.push(Block { places: 0..states, parent: None, split: None });
        let mut tree =
            Self { blocks, order: machine.states().collect(), place: (0..states).collect(), leaf: vec![root; states] };
        let mut open = vec![root];
        for length in 1.. {
            let (before, earlier) = (tree.blocks.len(), tree.leaf.clone());
            let mut todo = std::mem::take(&mut open);
            while let Some(block) = todo.pop() {
                match tree.best_split(machine, block, length, &earlier) {
                    Some(split) => todo.extend(tree.divide(machine, block, split)),
                    None => open.push(block),
                }
            }
            if tree.blocks.len() == before {
                break;
            }
        }
        tree
    }

    /// One state that stands for all those equivalent to `state`.
    pub fn representative(&self, state: State) -> State {
        self.states(self.leaf[state.index()])[0]
    }

    /// A shortest word to which `states` do not all reply alike. It is empty if there is none.
    pub fn word(&self, states: impl Iterator<Item = State>) -> Word {
        let first = self.ancestor(states).and_then(|block| self.blocks[block].split);
        std::iter::successors(first, |split| self.blocks[split.rest?].split).map(|split| split.input).collect()
    }

    /// Calls `record` with each state, others, and the length of the word that separates it from those.
    pub fn separations(&self, mut record: impl FnMut(State, &[State], usize)) {
        for (id, block) in &self.blocks {
            let Some(parent) = block.parent.map(|parent| &self.blocks[parent]) else { continue };
            let length = parent.split.map_or(0, |split| split.length);
            for &state in self.states(id) {
                record(state, &self.order[parent.places.start..block.places.start], length);
                record(state, &self.order[block.places.end..parent.places.end], length);
            }
        }
    }

    fn states(&self, block: BlockId) -> &[State] {
        &self.order[self.blocks[block].places.clone()]
    }

    fn ancestor(&self, states: impl Iterator<Item = State>) -> Option<BlockId> {
        let (first, last) = states.map(|state| self.place[state.index()]).minmax().into_option()?;
        std::iter::successors(Some(self.leaf[self.order[first].index()]), |&block| self.blocks[block].parent)
            .find(|&block| self.blocks[block].places.end > last)
    }

    /// The word of `length` inputs that looks like dividing `block` most evenly. `earlier` has last round's leaves.
    fn best_split(&self, machine: &Mealy, block: BlockId, length: usize, earlier: &[BlockId]) -> Option<Split> {
        let states = self.states(block);
        let key = |state, input| {
            let reply = machine.reply(state, input)?;
            Some(if length == 1 { reply.output.as_u32() } else { earlier[reply.target.index()].as_u32() })
        };
        let dissent = |input| {
            let first = key(states[0], input);
            let others = states.iter().filter(|&&state| key(state, input) != first).count();
            others.min(states.len() - others)
        };
        let (most, input) = machine.inputs().rev().map(|input| (dissent(input), input)).max_by_key(|best| best.0)?;
        let targets = states.iter().map(|&state| machine.after(state, &[input]));
        (most > 0).then(|| Split { input, rest: if length == 1 { None } else { self.ancestor(targets) }, length })
    }

    /// Splits `block`, and returns the parts that have several states.
    fn divide(&mut self, machine: &Mealy, block: BlockId, split: Split) -> Vec<BlockId> {
        let key = |state| {
            let reply = machine.reply(state, split.input)?;
            let Some(rest) = split.rest else { return Some(reply.output.as_u32()) };
            std::iter::successors(Some(self.leaf[reply.target.index()]), |&part| self.blocks[part].parent)
                .find(|&part| self.blocks[part].parent == Some(rest))
                .map(BlockId::as_u32)
        };
        let keyed = self.states(block).iter().map(|&state| (key(state), state)).sorted_unstable().collect_vec();
        self.blocks[block].split = Some(split);
        let mut place = self.blocks[block].places.start;
        let mut parts = Vec::new();
        for group in keyed.chunk_by(|a, b| a.0 == b.0) {
            let part = self.blocks.push(Block { places: place..place + group.len(), parent: Some(block), split: None });
            for &(_, state) in group {
                (self.order[place], self.place[state.index()], self.leaf[state.index()]) = (state, place, part);
                place += 1;
            }
            parts.extend((group.len() > 1).then_some(part));
        }
        parts
    }
}
