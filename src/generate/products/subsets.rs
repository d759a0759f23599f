//! The smallest subsets of a few candidates that reach the most goals, by branch and bound.
//!
//! Goals that the same candidates reach are one weighted demand. The search takes the demand with the fewest candidates
//! left and tries each of them, and then leaving it unmet.

use itertools::Itertools;

use crate::generate::reach::Candidate;
use crate::logic::Budget;

/// A set of candidates is one word.
pub const MOST_CANDIDATES: usize = 128;

/// The smallest subsets that reach every goal or, if those have more than `cap` members, the subsets of at most `cap`
/// that reach the most. Earlier candidates are tried first, and at most `most` subsets given. `None` if the budget ran out.
pub fn best_subsets(candidates: &[Candidate], cap: usize, most: usize, budget: &mut Budget) -> Option<Vec<Vec<usize>>> {
    let mut reachers = vec![0_u128; candidates.first().map_or(0, |first| first.goals.len())];
    for (index, candidate) in candidates.iter().enumerate() {
        candidate.goals.ones().for_each(|goal| reachers[goal] |= 1 << index);
    }
    let demands =
        reachers.into_iter().filter(|&reachers| reachers != 0).sorted_unstable().dedup_with_count().collect_vec();
    let mut search = Subsets { budget, most, fewest_unmet: 0, found: Vec::new() };
    for size in 0..=cap.min(candidates.len()) {
        search.fewest_unmet = if size == cap { usize::MAX } else { 0 };
        search.extend(&demands, Node { chosen: 0, allowed: u128::MAX, room: size });
        if search.budget.exhausted() {
            return None;
        } else if !search.found.is_empty() {
            break;
        }
    }
    Some(search.found.iter().map(|set| (0..candidates.len()).filter(|index| set >> index & 1 == 1).collect()).collect())
}

#[derive(Clone, Copy)]
struct Node {
    chosen: u128,
    allowed: u128,
    room: usize,
}

struct Subsets<'a, 'b> {
    budget: &'a mut Budget<'b>,
    most: usize,
    fewest_unmet: usize,
    found: Vec<u128>,
}

impl Subsets<'_, '_> {
    /// `open` are the demands that nothing chosen meets, each as its number of goals and its candidates.
    fn extend(&mut self, open: &[(usize, u128)], mut node: Node) {
        while self.budget.spend(4 * open.len() + 1) {
            let allowed = if node.room == 0 { 0 } else { node.allowed };
            let unmet: usize =
                open.iter().filter(|&&(_, reachers)| reachers & allowed == 0).map(|&(goals, _)| goals).sum();
            if unmet > self.fewest_unmet || (unmet == self.fewest_unmet && self.found.len() >= self.most) {
                return;
            }
            let options = open.iter().map(|&(_, reachers)| reachers & allowed).filter(|&options| options != 0);
            let Some(options) = options.min_by_key(|options| options.count_ones()) else {
                if unmet < self.fewest_unmet {
                    self.found.clear();
                }
                self.fewest_unmet = unmet;
                return self.found.push(node.chosen);
            };
            let pick = 1 << options.trailing_zeros();
            let rest = open.iter().copied().filter(|&(_, reachers)| reachers & pick == 0).collect_vec();
            node.allowed &= !pick;
            self.extend(&rest, Node { chosen: node.chosen | pick, room: node.room - 1, ..node });
        }
    }
}
