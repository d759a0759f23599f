//! The markings of each block of places, numbered as they are found, and what transitions do to them.
//!
//! A transition is enabled if each block allows it, and changes each block by itself. So both searches work on the
//! numbers of these *local* markings, and look at tokens only the first time that a move is made from one.

use std::hash::BuildHasher;

use cranelift_entity::{SecondaryMap, entity_impl};
use hashbrown::HashTable;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Stop;
use super::net::{Incidence, Place, Touch};
use super::partition::{Partition, positions};

/// A marking of one block. The initial one is the first.
pub(super) type Local = u32;

/// What some transitions do within one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Move(u32);
entity_impl!(Move);

const FORBIDDEN: Local = Local::MAX;
const UNKNOWN: Local = Local::MAX - 1;

pub(super) struct Block {
    pub places: Vec<Place>,
    /// Each with offsets into `places`.
    moves: IndexSet<Vec<(usize, Touch)>, FxBuildHasher>,
    /// A row for each local marking.
    tokens: Vec<u32>,
    /// A row for each local marking, with a column for each move.
    targets: Vec<Local>,
    index: HashTable<Local>,
}

/// The blocks, and each transition's moves in the order of their blocks.
pub(super) fn divide(net: &Incidence, partition: &Partition) -> (Vec<Block>, Vec<Vec<(usize, Move)>>) {
    let (mut blocks, positions) = (partition.iter().cloned().map(Block::new).collect_vec(), positions(partition));
    let mut moves = |touches: &Vec<(Place, Touch)>| {
        let placed =
            touches.iter().map(|&(place, touch)| (positions[place], touch)).sorted_by_key(|it| it.0).collect_vec();
        let by_block = placed.chunk_by(|one, next| one.0.0 == next.0.0).map(|touches| {
            let (block, within) = (touches[0].0.0, touches.iter().map(|&((_, offset), touch)| (offset, touch)));
            (block, Move(blocks[block].moves.insert_full(within.collect()).0 as u32))
        });
        by_block.collect_vec()
    };
    let transitions = net.transitions.iter().map(&mut moves).collect();
    for block in &mut blocks {
        block.number(&block.places.iter().map(|&place| net.initial[place]).collect_vec());
    }
    (blocks, transitions)
}

/// The least and the most tokens of each place in any local marking.
pub(super) fn bounds(blocks: &[Block]) -> SecondaryMap<Place, [u32; 2]> {
    let mut bounds = SecondaryMap::with_default([u32::MAX, 0]);
    for block in blocks {
        for (&place, &tokens) in block.places.iter().cycle().zip(&block.tokens) {
            let [least, most] = bounds[place];
            bounds[place] = [least.min(tokens), most.max(tokens)];
        }
    }
    bounds
}

impl Block {
    fn new(places: Vec<Place>) -> Self {
        Self { places, moves: IndexSet::default(), tokens: Vec::new(), targets: Vec::new(), index: HashTable::new() }
    }

    pub fn markings(&self) -> usize {
        self.index.len()
    }

    pub fn tokens(&self, local: Local) -> &[u32] {
        &self.tokens[local as usize * self.places.len()..][..self.places.len()]
    }

    /// What one more local marking takes, with the room that tables keep to grow into.
    pub fn bytes_per_marking(&self) -> usize {
        8 * (self.places.len() + self.moves.len()) + 16
    }

    pub fn number(&mut self, marking: &[u32]) -> Local {
        let (hash, width) = (FxBuildHasher.hash_one(marking), marking.len());
        if let Some(&known) = self.index.find(hash, |&local| self.tokens(local) == marking) {
            return known;
        }
        let local = self.markings() as Local;
        self.tokens.extend(marking);
        let rehash = |&local: &Local| FxBuildHasher.hash_one(&self.tokens[local as usize * width..][..width]);
        self.index.insert_unique(hash, local, rehash);
        let allows = |touches: &Vec<(usize, Touch)>| touches.iter().all(|&(at, touch)| touch.allows(marking[at]));
        self.targets.extend(self.moves.iter().map(|touches| if allows(touches) { UNKNOWN } else { FORBIDDEN }));
        local
    }

    pub fn changes(&self, step: Move) -> bool {
        self.moves[step.0 as usize].iter().any(|(_, touch)| touch.change() != 0)
    }

    pub fn can_forbid(&self, step: Move) -> bool {
        self.moves[step.0 as usize].iter().any(|(_, touch)| touch.takes > 0 || touch.inhibits)
    }

    #[inline]
    fn cell(&self, local: Local, step: Move) -> usize {
        local as usize * self.moves.len() + step.0 as usize
    }

    #[inline]
    pub fn allows(&self, local: Local, step: Move) -> bool {
        self.targets[self.cell(local, step)] != FORBIDDEN
    }

    /// Where the move leads, if it has been made before.
    #[inline]
    pub fn known_target(&self, local: Local, step: Move) -> Option<Local> {
        Some(self.targets[self.cell(local, step)]).filter(|&target| target < UNKNOWN)
    }

    /// Makes a move. Its whole transition must be enabled, so that every local marking is part of a reachable one.
    #[cold]
    pub fn make(&mut self, local: Local, step: Move) -> Result<Local, Stop> {
        let mut marking = self.tokens(local).to_vec();
        for &(at, touch) in &self.moves[step.0 as usize] {
            marking[at] = touch.after(marking[at]).ok_or(Stop::Tokens(self.places[at]))?;
        }
        let (target, cell) = (self.number(&marking), self.cell(local, step));
        self.targets[cell] = target;
        if target < Local::MAX / 2 { Ok(target) } else { Err(Stop::Memory) }
    }
}
