//! The interactions that are neither covered nor known to be invalid, at one bit each.
//!
//! Literals are ranked, hardest first. An interaction is a bit in the line of its hardest literals, so the lines of easy
//! literals, which nearly every product has, are soon empty and never read again.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::bits;
use super::interaction::{Interaction, for_each_stem};
use super::table::Row;
use crate::logic::{Lit, Observer, Propagator};

/// A stem, and the ranks of the literals that it still has to meet.
pub(super) struct Line {
    pub stem: SmallVec<[Lit; 2]>,
    /// The words before this one are empty, and not stored.
    first_word: usize,
    words: Box<[u64]>,
    /// How many of its interactions were taken to start a product.
    popped: u32,
}

impl Line {
    pub fn contains(&self, rank: usize) -> bool {
        rank.checked_sub(64 * self.first_word).is_some_and(|bit| bits::contains(&self.words, bit))
    }

    /// Its ranks that are also in the set. They start this many 2^32ths into the line, and wrap around.
    pub fn among(&self, ranks: &[u64], offset: u32) -> impl Iterator<Item = usize> {
        let start = ((self.words.len() as u64 * u64::from(offset)) >> 32) as usize;
        let words = self.words.iter().zip(&ranks[self.first_word..]).map(|(word, ranks)| word & ranks).enumerate();
        let mut words = words.clone().skip(start).chain(words.take(start));
        let (mut index, mut word) = (0, 0u64);
        std::iter::from_fn(move || {
            if word == 0 {
                (index, word) = words.find(|&(_, word)| word != 0)?;
            }
            let bit = word.trailing_zeros() as usize;
            word &= word - 1;
            Some(64 * (self.first_word + index) + bit)
        })
    }

    fn remove(&mut self, rank: usize) {
        rank.checked_sub(64 * self.first_word).into_iter().for_each(|bit| bits::remove(&mut self.words, bit));
    }

    fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }
}

pub(super) struct Pending {
    /// By rank.
    pub order: Vec<Lit>,
    /// By literal of a sampled variable.
    ranks: Vec<u32>,
    /// The hardest is last. None is empty.
    lines: Vec<Line>,
}

impl Pending {
    /// Every interaction over the literals of `order`, but for those whose stem forces their last literal to be false.
    /// `None` if interrupted.
    pub fn new(order: Vec<Lit>, strength: usize, propagator: &mut Propagator, observer: &dyn Observer) -> Option<Self> {
        let mut ranks = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(lit, rank)| ranks[lit.index()] = rank);
        let all = bits::set_of(order.len(), 0..order.len());
        let mut lines = Vec::new();
        for_each_stem(&order, strength, |stem, next| {
            if next < order.len() && !observer.interrupted() && propagator.assume(stem) {
                let mut line =
                    Line { stem: stem.into(), first_word: next / 64, words: all[next / 64..].into(), popped: 0 };
                line.words[0] &= u64::MAX << (next % 64);
                let excluded = propagator.trail().iter().filter_map(|&lit| ranks.get((!lit).index()));
                excluded.for_each(|&rank| line.remove(rank as usize));
                lines.extend((!line.is_empty()).then_some(line));
                propagator.undo_to(0);
            }
        });
        lines.reverse();
        (!observer.interrupted()).then_some(Self { order, ranks, lines })
    }

    /// `None` for a literal of a variable that is not sampled.
    pub fn rank(&self, lit: Lit) -> Option<usize> {
        self.ranks.get(lit.index()).map(|&rank| rank as usize)
    }

    /// Hardest first.
    pub fn lines(&self) -> impl ExactSizeIterator<Item = &Line> {
        self.lines.iter().rev()
    }

    /// How many products in a row the hardest line has tried to start.
    pub fn streak(&self) -> usize {
        self.lines.last().map_or(0, |line| line.popped as usize)
    }

    pub fn pop_hardest(&mut self) -> Option<Interaction> {
        let line = self.lines.last_mut()?;
        let rank = 64 * line.first_word + bits::ones(&line.words).next()?;
        line.remove(rank);
        line.popped += 1;
        let hardest = Interaction::new(&line.stem, self.order[rank]);
        self.lines.pop_if(|line| line.is_empty());
        Some(hardest)
    }

    /// Removes what the product has, and returns the work done.
    pub fn cover(&mut self, product: &Row) -> usize {
        let has = |lit: &Lit| bits::contains(product, lit.index());
        let word = |literals: &[Lit]| literals.iter().rev().fold(0, |word, lit| word << 1 | u64::from(has(lit)));
        let by_rank: Vec<u64> = self.order.chunks(64).map(word).collect();
        let mut work = self.order.len() + self.lines.len();
        self.lines.retain_mut(|line| {
            if !line.stem.iter().all(has) {
                return true;
            }
            line.words.iter_mut().zip(&by_rank[line.first_word..]).for_each(|(word, covered)| *word &= !covered);
            work += line.words.len() / 2;
            !line.is_empty()
        });
        work
    }
}
