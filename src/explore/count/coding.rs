//! A marking as a key of few words: the number of each block's local marking, in a field of its own.

use std::ops::Range;

use itertools::Itertools;

use super::Stop;
use super::block::{Block, Local, Move, divide};
use super::net::{Incidence, Place};
use super::partition::Partition;

/// The first word of every key has this bit, so that it is never 0.
const PRESENT: u64 = 1;
/// A block whose markings take more than this is cut in two, if it can be.
const MOST_BYTES: usize = 12 << 20;

#[derive(Clone, Copy, Default)]
struct Field {
    word: u32,
    shift: u32,
    mask: u32,
}

impl Field {
    #[inline(always)]
    fn get(self, key: &[u64]) -> Local {
        (key[self.word as usize] >> self.shift) as Local & self.mask
    }

    #[inline(always)]
    fn flip(self, key: &mut [u64], bits: Local) {
        key[self.word as usize] ^= u64::from(bits) << self.shift;
    }
}

/// Which transitions each local marking of one block allows.
#[derive(Default)]
struct Permits {
    /// The transitions that the block can forbid.
    guarded: Vec<(usize, Move)>,
    /// The words of a set of transitions that hold them all.
    words: Range<usize>,
    /// Those words for each local marking.
    rows: Vec<u64>,
}

/// Why a successor has no key.
pub(super) enum Uncoded {
    /// A block has more markings than its field or its limit allows.
    Outgrown,
    Stopped(Stop),
}

pub(super) struct Coding {
    pub blocks: Vec<Block>,
    pub words: usize,
    pub bytes: usize,
    fields: Vec<Field>,
    permits: Vec<Permits>,
    /// For each transition, the moves that change a block.
    changes: Vec<Vec<(Field, u32, Move)>>,
}

impl Coding {
    pub fn new(net: &Incidence, partition: &Partition) -> Self {
        let (blocks, transitions) = divide(net, partition);
        Self::of(blocks, &transitions)
    }

    fn of(blocks: Vec<Block>, transitions: &[Vec<(usize, Move)>]) -> Self {
        let (fields, words) = lay_out(&blocks);
        let mut permits = blocks.iter().map(|_| Permits::default()).collect_vec();
        for (transition, moves) in transitions.iter().enumerate() {
            for &(block, step) in moves.iter().filter(|&&(block, step)| blocks[block].can_forbid(step)) {
                let Permits { guarded, words, .. } = &mut permits[block];
                guarded.push((transition, step));
                *words = guarded[0].0 / 64..transition / 64 + 1;
            }
        }
        let changes = |moves: &Vec<(usize, Move)>| {
            let changing = moves.iter().filter(|&&(block, step)| blocks[block].changes(step));
            changing.map(|&(block, step)| (fields[block], block as u32, step)).collect()
        };
        let changes = transitions.iter().map(changes).collect();
        let mut coding = Self { blocks, words, bytes: 0, fields, permits, changes };
        for block in 0..coding.blocks.len() {
            (0..coding.blocks[block].markings()).for_each(|local| coding.admit(block, local as Local));
        }
        coding
    }

    fn admit(&mut self, block: usize, local: Local) {
        let (Permits { guarded, words, rows }, block) = (&mut self.permits[block], &self.blocks[block]);
        let start = rows.len();
        rows.resize(start + words.len(), u64::MAX);
        for &(transition, _) in guarded.iter().filter(|&&(_, step)| !block.allows(local, step)) {
            rows[start + transition / 64 - words.start] &= !(1 << (transition % 64));
        }
        self.bytes += block.bytes_per_marking() + 16 * words.len();
    }

    pub fn initial(&self) -> Vec<u64> {
        std::iter::once(PRESENT).pad_using(self.words, |_| 0).collect()
    }

    pub fn tokens(&self, key: &[u64]) -> impl Iterator<Item = (Place, u32)> {
        let blocks = self.blocks.iter().zip(&self.fields);
        blocks.flat_map(|(block, field)| block.places.iter().copied().zip(block.tokens(field.get(key)).iter().copied()))
    }

    /// About how many words [`Self::keep_enabled`] reads.
    pub fn cost(&self) -> usize {
        self.permits.iter().map(|permits| 2 + permits.words.len()).sum()
    }

    /// Takes the transitions that the marking does not enable out of a set.
    #[inline(always)]
    pub fn keep_enabled(&self, key: &[u64], transitions: &mut [u64]) {
        for (field, Permits { words, rows, .. }) in self.fields.iter().zip(&self.permits) {
            let row = &rows[field.get(key) as usize * words.len()..][..words.len()];
            transitions[words.clone()].iter_mut().zip(row).for_each(|(kept, allowed)| *kept &= allowed);
        }
    }

    /// Fires an enabled transition. `target` starts as a copy of `source`.
    #[inline(always)]
    pub fn fire(&self, transition: usize, source: &[u64], target: &mut [u64]) -> Option<()> {
        for &(field, block, step) in &self.changes[transition] {
            let local = field.get(source);
            field.flip(target, local ^ self.blocks[block as usize].known_target(local, step)?);
        }
        Some(())
    }

    /// Works out the moves that [`Self::fire`] did not know.
    #[cold]
    pub fn learn(&mut self, transition: usize, source: &[u64]) -> Result<(), Uncoded> {
        for at in 0..self.changes[transition].len() {
            let (field, index, step) = self.changes[transition][at];
            let block = &mut self.blocks[index as usize];
            let known = block.markings();
            let target = block.make(field.get(source), step).map_err(Uncoded::Stopped)?;
            if target > field.mask || is_crowded(block, MOST_BYTES) {
                return Err(Uncoded::Outgrown);
            }
            if target as usize == known {
                self.admit(index as usize, target);
            }
        }
        Ok(())
    }

    /// A coding with room for every local marking found so far, and a function that appends a key's new form.
    pub fn refit(&self, net: &Incidence) -> (Self, impl Fn(&[u64], &mut Vec<u64>) + use<>) {
        let pieces = self.blocks.iter().enumerate().flat_map(|(parent, block)| {
            let (all, half) = (block.places.len(), block.places.len() / 2);
            // One that is on its way there is cut now, which saves rewriting more keys later.
            let cut = if is_crowded(block, MOST_BYTES / 4) { half } else { all };
            [(parent, 0..cut), (parent, cut..all)].into_iter().filter(|(_, range)| !range.is_empty())
        });
        let pieces = pieces.collect_vec();
        let partition = pieces.iter().map(|(parent, range)| self.blocks[*parent].places[range.clone()].to_vec());
        let (mut blocks, transitions) = divide(net, &partition.collect());
        let renumber = |((parent, range), block): ((usize, Range<usize>), &mut Block)| {
            let old = &self.blocks[parent];
            let numbers = (0..old.markings()).map(|local| block.number(&old.tokens(local as Local)[range.clone()]));
            (self.fields[parent], numbers.collect_vec())
        };
        let sources = pieces.into_iter().zip(&mut blocks).map(renumber).collect_vec();
        let coding = Self::of(blocks, &transitions);
        let mut by_word = vec![Vec::new(); coding.words];
        for (field, (source, numbers)) in coding.fields.iter().zip(sources) {
            by_word[field.word as usize].push((source, numbers, field.shift));
        }
        let recode = move |key: &[u64], keys: &mut Vec<u64>| {
            for (word, fields) in by_word.iter().enumerate() {
                let bits =
                    fields.iter().map(|(source, numbers, shift)| u64::from(numbers[source.get(key) as usize]) << shift);
                keys.push(bits.fold(if word == 0 { PRESENT } else { 0 }, |word, bits| word | bits));
            }
        };
        (coding, recode)
    }
}

fn is_crowded(block: &Block, most_bytes: usize) -> bool {
    block.markings() * block.bytes_per_marking() > most_bytes && block.places.len() > 1
}

/// Fits the fields into as few words as it readily can, and shares out the bits that are left. Gives the words too.
fn lay_out(blocks: &[Block]) -> (Vec<Field>, usize) {
    let mut widths = blocks.iter().map(|block| block.markings().max(2).next_power_of_two().ilog2()).collect_vec();
    // Long keys get slack, or each of their many fields would have the whole store rewritten several times.
    if blocks.len() > 32 {
        let usual = widths.iter().max().map_or(0, |&widest| widest.min(6));
        widths.iter_mut().for_each(|width| *width = usual.max(*width) + 1);
    }
    let mut words: Vec<(u32, Vec<usize>)> = vec![(63, Vec::new())];
    words.resize((widths.iter().sum::<u32>() as usize + 1).div_ceil(64), (64, Vec::new()));
    for block in (0..blocks.len()).sorted_by_key(|&block| std::cmp::Reverse(widths[block])) {
        let roomiest = words.iter().position_max_by_key(|(free, _)| *free).filter(|&at| words[at].0 >= widths[block]);
        let at = roomiest.unwrap_or_else(|| {
            words.push((64, Vec::new()));
            words.len() - 1
        });
        words[at].0 -= widths[block];
        words[at].1.push(block);
    }
    let mut fields = vec![Field::default(); blocks.len()];
    for (word, (free, members)) in words.iter().enumerate() {
        members.iter().cycle().take(*free as usize).for_each(|&block| widths[block] = 32.min(widths[block] + 1));
        let mut shift = u32::from(word == 0);
        for &block in members {
            fields[block] = Field { word: word as u32, shift, mask: u32::MAX >> (32 - widths[block]) };
            shift += widths[block];
        }
    }
    (fields, words.len())
}
