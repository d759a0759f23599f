//! The first sample. Each product starts from the hardest pending interaction and takes, hardest first, every other
//! that propagation allows. An interaction is found invalid only when its turn comes to start a product, so the solver
//! is never asked about one that some product covers on the way.

use cranelift_entity::EntityRef;
use fastrand::Rng;

use super::complete::{Completer, Wishes};
use super::interaction::{Interaction, literals};
use super::pending::{Line, Pending};
use super::reduce::Reduced;
use super::table::Row;
use super::{SampleError, bits, shuffle};
use crate::logic::{Lit, Observer, Propagator, Var};

pub(super) struct Draft {
    /// The given products, then the new ones.
    pub rows: Vec<Row>,
    /// What each new product started from: valid, and in no earlier product.
    pub seeds: Vec<Interaction>,
    pub complete: bool,
    pub work: u64,
}

pub(super) struct Greedy<'a> {
    pub reduced: &'a Reduced,
    pub completer: &'a mut Completer,
    pub rng: &'a mut Rng,
    pub observer: &'a dyn Observer,
}

impl Greedy<'_> {
    pub fn extend(self, given: Vec<Row>, strength: usize) -> Result<Draft, SampleError> {
        let Self { reduced, completer, rng, observer } = self;
        let mut draft = Draft { rows: given, seeds: Vec::new(), complete: false, work: 0 };
        let mut order: Vec<Lit> = literals(reduced.sampled).collect();
        shuffle(&mut order, rng);
        order.sort_by_key(|lit| std::cmp::Reverse(reduced.reach[lit.index()]));
        let Some(mut pending) = Pending::new(order, strength, &mut completer.propagator, observer) else {
            return Ok(draft);
        };
        let total = pending.lines().len() as u64;
        draft.rows.iter().for_each(|row| _ = pending.cover(row));
        while let Some(seed) = pending.pop_hardest() {
            if observer.interrupted() {
                return Ok(draft);
            }
            if !completer.propagator.assume(seed.literals()) {
                continue;
            }
            let wanted = Packing::new(&pending, &mut completer.propagator, rng).fill();
            let preferred: Vec<Lit> = (0..reduced.cnf.vars()).map(|var| Var::new(var).is(rng.bool())).collect();
            let wishes = Wishes { required: seed.literals(), wanted: &wanted, preferred: &preferred };
            if let Some(row) = completer.complete(&wishes)? {
                draft.work += (pending.cover(&row) + completer.take_work()) as u64;
                draft.rows.push(row);
                draft.seeds.push(seed);
                observer.progress("covering interactions", total - pending.lines().len() as u64, total);
            }
        }
        draft.complete = true;
        Ok(draft)
    }
}

/// One product, as it takes pending interactions.
struct Packing<'a> {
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
    fn new(pending: &'a Pending, propagator: &'a mut Propagator, rng: &'a mut Rng) -> Self {
        let all = vec![u64::MAX; bits::words_for(pending.order.len())];
        let open_vars = pending.order.len() / 2;
        Self { pending, propagator, rng, chosen: Vec::new(), possible: all.clone(), open: all, open_vars, noted: 0 }
    }

    /// Returns the literals that were chosen, which the propagator now holds.
    fn fill(mut self) -> Vec<Lit> {
        self.note_trail();
        for line in self.pending.lines() {
            if self.open_vars == 0 {
                break;
            }
            if !line.stem.iter().any(|&lit| self.propagator.is_false(lit)) {
                self.take_from(line);
                self.note_trail();
            }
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

    fn take_from(&mut self, line: &Line) {
        let held = line.stem.iter().all(|&lit| self.propagator.is_true(lit));
        let useful = &if held { &self.open } else { &self.possible }[line.first_word..];
        let Some(first) = line.words.iter().zip(useful).position(|(word, useful)| word & useful != 0) else { return };
        if !self.propagator.assume(&line.stem) {
            return;
        }
        let before = self.chosen.len();
        self.chosen.extend_from_slice(&line.stem);
        let mut gained = false;
        for (index, (word, useful)) in line.words.iter().zip(useful).enumerate().skip(first) {
            for lit in bits::ones_of(word & useful).map(|bit| self.pending.order[64 * (line.first_word + index) + bit])
            {
                if !self.propagator.is_open(lit.var()) {
                    gained |= self.propagator.is_true(lit);
                    continue;
                }
                // Where either value would do, always taking the first makes products that are too much alike.
                let later = self.pending.rank(!lit).filter(|&rank| Some(rank) > self.pending.rank(lit));
                if later.is_some_and(|rank| line.contains(rank)) && self.rng.bool() {
                    continue;
                }
                if self.propagator.assume(&[lit]) {
                    self.chosen.push(lit);
                    gained = true;
                }
            }
        }
        if !gained {
            self.chosen.truncate(before);
            self.propagator.undo_to(self.noted);
        }
    }
}
