//! One product of the first sample, as it takes pending interactions, hardest first, while propagation allows.

use fastrand::Rng;

use super::bits;
use super::pending::{Line, Pending};
use crate::logic::{Lit, Propagator};

/// How many variables one line may decide. Without a limit, each product of a loose model would serve a single line.
const SHARE: usize = 16;

#[derive(Clone, Copy)]
struct Turn {
    share: usize,
    /// Where in the line to begin, as for [`Line::among`].
    offset: u32,
}

pub(super) struct Packing<'a> {
    pending: &'a Pending,
    propagator: &'a mut Propagator,
    rng: &'a mut Rng,
    chosen: Vec<Lit>,
    /// By rank, as of the first `noted` literals of the trail: those that are not false, and those with no value.
    possible: Vec<u64>,
    open: Vec<u64>,
    open_vars: usize,
    noted: usize,
}

impl<'a> Packing<'a> {
    pub fn new(pending: &'a Pending, propagator: &'a mut Propagator, rng: &'a mut Rng) -> Self {
        let all = vec![u64::MAX; bits::words_for(pending.order.len())];
        let open_vars = pending.order.len() / 2;
        Self { pending, propagator, rng, chosen: Vec::new(), possible: all.clone(), open: all, open_vars, noted: 0 }
    }

    /// Returns the literals that were chosen, which the propagator now holds.
    pub fn fill(mut self) -> Vec<Lit> {
        self.note_trail();
        // The line that starts the products sets the size of the sample, so its share grows while it does. It begins at
        // random, or all lines of one group would meet the other groups in the same order.
        let mut turn = Turn { share: SHARE + self.pending.streak(), offset: self.rng.u32(..) };
        for line in self.pending.lines() {
            if self.open_vars == 0 {
                break;
            }
            if !line.stem.iter().any(|&lit| self.propagator.is_false(lit)) {
                self.take_from(line, turn);
                self.note_trail();
            }
            turn = Turn { share: SHARE, offset: 0 };
        }
        self.chosen
    }

    fn note_trail(&mut self) {
        for &lit in &self.propagator.trail()[self.noted..] {
            if let (Some(holding), Some(failing)) = (self.pending.rank(lit), self.pending.rank(!lit)) {
                bits::remove(&mut self.open, holding);
                bits::remove(&mut self.open, failing);
                bits::remove(&mut self.possible, failing);
                self.open_vars -= 1;
            }
        }
        self.noted = self.propagator.trail().len();
    }

    fn take_from(&mut self, line: &Line, Turn { share, offset }: Turn) {
        let held = line.stem.iter().all(|&lit| self.propagator.is_true(lit));
        let mut partners = line.among(if held { &self.open } else { &self.possible }, offset).peekable();
        if partners.peek().is_none() || !self.propagator.assume(&line.stem) {
            return;
        }
        let before = self.chosen.len();
        self.chosen.extend_from_slice(&line.stem);
        let (mut gained, full) = (false, self.chosen.len() + share);
        for rank in partners {
            let lit = self.pending.order[rank];
            if !self.propagator.is_open(lit.var()) {
                gained |= self.propagator.is_true(lit);
                continue;
            }
            // Where either value would do, always taking the first makes products that are too much alike.
            let either = self.pending.rank(!lit).is_some_and(|opposite| opposite > rank && line.contains(opposite));
            if !(either && self.rng.bool()) && self.propagator.assume(&[lit]) {
                self.chosen.push(lit);
                gained = true;
                if self.chosen.len() == full {
                    break;
                }
            }
        }
        if !gained {
            self.chosen.truncate(before);
            self.propagator.undo_to(self.noted);
        }
    }
}
