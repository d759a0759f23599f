//! Which firings a breadth-first search can leave out, because it finds their targets by another way.
//!
//! A search that tries transitions in order reaches each marking first by the least of its shortest paths. That path
//! never has `a` just before a lesser `b` if the two can change places. So after `a`, such a `b` is counted and not
//! fired (Bošnački, Elkind, Genest and Peled, "On commutativity based edge lean search", 2007).

use cranelift_entity::SecondaryMap;

use super::net::{Incidence, Place, Touch};

/// The table has the square of the transitions in bits, so with more than this nothing is left out for its order.
const MOST_TRANSITIONS: usize = 1 << 13;

pub(super) struct Lean {
    /// A set of transitions for the initial marking, and then one for each transition.
    rows: Vec<u64>,
    words: usize,
    is_used: bool,
}

impl Lean {
    pub fn new(net: &Incidence) -> Self {
        let (words, is_used) = (net.transitions.len().div_ceil(64), net.transitions.len() <= MOST_TRANSITIONS);
        let mut useful = vec![0; words];
        for (transition, touches) in net.transitions.iter().enumerate() {
            useful[transition / 64] |=
                u64::from(touches.iter().any(|(_, touch)| touch.change() != 0)) << (transition % 64);
        }
        let mut rows = useful.clone();
        // For each place, each way in which it is touched, and the transitions so far that touch it in that way.
        let mut earlier: SecondaryMap<Place, Vec<(Touch, Vec<u64>)>> = SecondaryMap::new();
        for (transition, touches) in net.transitions.iter().enumerate().filter(|_| is_used) {
            let (word, bit) = (transition / 64, 1 << (transition % 64));
            let mut row = vec![u64::MAX; words];
            row[..word].fill(0);
            row[word] = !(bit - 1);
            for &(place, touch) in touches {
                let ways = &mut earlier[place];
                for (_, others) in ways.iter().filter(|&&(next, _)| !can_swap(touch, next)) {
                    row.iter_mut().zip(others).for_each(|(kept, other)| *kept |= other);
                }
                let way = ways.iter().position(|&(way, _)| way == touch).unwrap_or_else(|| {
                    ways.push((touch, vec![0; words]));
                    ways.len() - 1
                });
                ways[way].1[word] |= bit;
            }
            rows.extend(row.iter().zip(&useful).map(|(kept, useful)| kept & useful));
        }
        Self { rows, words, is_used }
    }

    /// The transitions to fire in a marking that was first reached by `last`.
    #[inline(always)]
    pub fn after(&self, last: Option<usize>) -> &[u64] {
        let row = last.filter(|_| self.is_used).map_or(0, |last| last + 1);
        &self.rows[row * self.words..][..self.words]
    }
}

/// Whether a place that allows `first` and then `second` also allows them the other way round.
fn can_swap(first: Touch, second: Touch) -> bool {
    let enables = (first.change() > 0 && second.takes > 0) || (first.change() < 0 && second.inhibits);
    let disables = (second.change() < 0 && first.takes > first.change().min(0).unsigned_abs())
        || (second.change() > 0 && first.inhibits);
    !enables && !disables
}
