//! State covers: one word to each state, closed under prefixes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use super::table::{Input, Mealy, State, Word};
use super::trie::{Node, Tests};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cover {
    parents: Vec<Option<(State, Input)>>,
    depths: Vec<usize>,
}

/// Which node of a suite a cover takes first, of those that lead to a new state.
#[derive(Clone, Copy)]
pub enum Preference {
    Shallow,
    Busy,
}

impl Cover {
    /// The first of the shortest words to each state.
    pub fn shortest(machine: &Mealy) -> Self {
        Self::through(machine, &Tests::default(), Preference::Shallow)
    }

    /// A cover that stays within `tests` as far as it can, on the nodes that most tests pass.
    pub fn through(machine: &Mealy, tests: &Tests, preference: Preference) -> Self {
        let mut passing = vec![1u32; tests.nodes()];
        for node in (0..tests.nodes()).rev().map(Node::new).filter(|&node| !tests.is_leaf(node)) {
            passing[node.index()] = tests.children(node).map(|(_, child)| passing[child.index()]).sum();
        }
        let states = machine.states().len();
        let mut cover = Self { parents: vec![None; states], depths: vec![usize::MAX; states] };
        let mut open = BinaryHeap::from([((0, Reverse(0), 0), Reverse(None), State::INITIAL, Some(Node::ROOT))]);
        while let Some(((_, Reverse(depth), _), Reverse(parent), state, node)) = open.pop() {
            if cover.depths[state.index()] != usize::MAX {
                continue;
            }
            (cover.parents[state.index()], cover.depths[state.index()]) = (parent, depth);
            for (input, reply) in machine.row(state).filter(|(_, reply)| cover.depth(reply.target) == usize::MAX) {
                let child = node.and_then(|node| tests.child(node, input));
                let weight = child.map_or(0, |child| passing[child.index()]);
                let first = match preference {
                    Preference::Shallow => weight.min(1),
                    Preference::Busy => weight,
                };
                open.push(((first, Reverse(depth + 1), weight), Reverse(Some((state, input))), reply.target, child));
            }
        }
        cover
    }

    /// The covers that a proof about `tests` is most likely to rest on.
    pub fn likely(machine: &Mealy, tests: &Tests) -> Vec<Self> {
        let mut covers = vec![Self::shortest(machine)];
        for preference in [Preference::Shallow, Preference::Busy] {
            let cover = Self::through(machine, tests, preference);
            covers.extend((!covers.contains(&cover)).then_some(cover));
        }
        covers
    }

    pub fn depth(&self, state: State) -> usize {
        self.depths[state.index()]
    }

    /// Whether the word to `target` is the word to `source` and then `input`.
    pub fn takes(&self, source: State, input: Input, target: State) -> bool {
        self.parents[target.index()] == Some((source, input))
    }

    pub fn word(&self, state: State) -> Word {
        let back = std::iter::successors(self.parents[state.index()], |(source, _)| self.parents[source.index()]);
        let mut word: Word = back.map(|(_, input)| input).collect();
        word.reverse();
        word
    }
}
