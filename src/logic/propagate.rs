//! Unit propagation with an undo trail: what a few choices force, at a fraction of the cost of a SAT call.
//!
//! A conflict proves that the choices cannot hold together. The lack of one proves nothing until every variable has
//! a value, though on feature models it is nearly always right.

use cranelift_entity::EntityRef;

use super::{Assignment, Clauses, Cnf, Lit, Var};

#[derive(Clone, Copy, Debug)]
struct Watch {
    /// A literal of the clause; while it is true the clause need not be read.
    blocker: Lit,
    start: u32,
    len: u32,
    /// Where the last search for another literal to watch ended. Going on from there keeps a long clause linear.
    resume: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Propagator {
    /// By literal: whether it is true now.
    holds: Vec<bool>,
    /// By literal: what its truth forces through clauses of two.
    forces: Vec<Vec<Lit>>,
    /// By literal: the longer clauses to look at when it turns false.
    watches: Vec<Vec<Watch>>,
    literals: Vec<Lit>,
    trail: Vec<Lit>,
    /// How much of the trail follows from the clauses alone.
    fixed: usize,
    void: bool,
    work: usize,
}

impl Propagator {
    pub fn new(cnf: &Cnf) -> Self {
        let mut propagator = Self::default();
        (0..cnf.vars()).for_each(|_| _ = propagator.new_var());
        cnf.clauses().for_each(|clause| propagator.add_clause(clause));
        propagator
    }

    pub fn vars(&self) -> usize {
        self.holds.len() / 2
    }

    pub fn is_true(&self, lit: Lit) -> bool {
        self.holds[lit.index()]
    }

    pub fn is_false(&self, lit: Lit) -> bool {
        self.is_true(!lit)
    }

    pub fn is_open(&self, var: Var) -> bool {
        !self.is_true(var.on()) && !self.is_true(var.off())
    }

    /// Every literal that is true, oldest first. Its length is a point that [`Self::undo_to`] can return to.
    pub fn trail(&self) -> &[Lit] {
        &self.trail
    }

    /// Takes back the choices made since the trail had this length. 0 takes back all of them.
    pub fn undo_to(&mut self, length: usize) {
        for lit in self.trail.drain(length.max(self.fixed)..) {
            self.holds[lit.index()] = false;
        }
    }

    /// Makes the literals true, with all that they force. On a conflict nothing changes, and the answer is `false`.
    pub fn assume(&mut self, literals: &[Lit]) -> bool {
        let before = self.trail.len();
        let consistent = !self.void && literals.iter().all(|&lit| self.enqueue(lit)) && self.propagate(before);
        if !consistent {
            self.undo_to(before);
        }
        consistent
    }

    /// Gives each open variable of `preferred` its literal there, or else the opposite. Stops, with `false` and the
    /// choices so far, at one that can have neither value.
    pub fn decide(&mut self, preferred: impl IntoIterator<Item = Lit>) -> bool {
        !self.void
            && preferred.into_iter().all(|lit| !self.is_open(lit.var()) || self.assume(&[lit]) || self.assume(&[!lit]))
    }

    /// The variables that are true now.
    pub fn assignment(&self) -> Assignment {
        Assignment::from_fn(self.vars(), |var| self.is_true(var.on()))
    }

    /// The work done since this was last asked, in the units of a [`Budget`](super::Budget).
    pub fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.work)
    }

    fn enqueue(&mut self, lit: Lit) -> bool {
        if self.is_open(lit.var()) {
            self.holds[lit.index()] = true;
            self.trail.push(lit);
        }
        self.is_true(lit)
    }

    fn propagate(&mut self, mut next: usize) -> bool {
        while let Some(&lit) = self.trail.get(next) {
            next += 1;
            self.work += 3 + self.forces[lit.index()].len() + self.watches[(!lit).index()].len();
            for &forced in &self.forces[lit.index()] {
                if !self.holds[forced.index()] {
                    if self.holds[(!forced).index()] {
                        return false;
                    }
                    self.holds[forced.index()] = true;
                    self.trail.push(forced);
                }
            }
            if self.watches[(!lit).index()].is_empty() {
                continue;
            }
            let mut watches = std::mem::take(&mut self.watches[(!lit).index()]);
            let mut consistent = true;
            watches.retain_mut(|watch| {
                !consistent || self.is_true(watch.blocker) || self.revisit(watch, !lit, &mut consistent)
            });
            self.watches[(!lit).index()] = watches;
            if !consistent {
                return false;
            }
        }
        true
    }

    /// Looks at a clause whose watched literal `falsified` has turned false. Says whether the watch stays there.
    fn revisit(&mut self, watch: &mut Watch, falsified: Lit, consistent: &mut bool) -> bool {
        let clause = &mut self.literals[watch.start as usize..][..watch.len as usize];
        if clause[0] == falsified {
            clause.swap(0, 1);
        }
        watch.blocker = clause[0];
        if self.holds[watch.blocker.index()] {
            return true;
        }
        let mut others = (watch.resume as usize..clause.len()).chain(2..watch.resume as usize);
        if let Some(other) = others.find(|&index| !self.holds[(!clause[index]).index()]) {
            watch.resume = other as u32;
            clause.swap(1, other);
            self.watches[clause[1].index()].push(*watch);
            return false;
        }
        *consistent = self.enqueue(watch.blocker);
        true
    }
}

impl Clauses for Propagator {
    fn new_var(&mut self) -> Var {
        let literals = self.holds.len() + 2;
        self.holds.resize(literals, false);
        self.forces.resize_with(literals, Vec::new);
        self.watches.resize_with(literals, Vec::new);
        Var::new(self.vars() - 1)
    }

    /// Takes back every choice first.
    fn add_clause(&mut self, clause: &[Lit]) {
        self.undo_to(0);
        let mut open: smallvec::SmallVec<[Lit; 8]> =
            clause.iter().copied().filter(|&lit| !self.is_false(lit)).collect();
        open.sort_unstable();
        open.dedup();
        if open.iter().any(|&lit| self.is_true(lit)) || open.windows(2).any(|pair| pair[0] == !pair[1]) {
            return;
        }
        match open[..] {
            [] => self.void = true,
            [only] => {
                self.void |= !self.assume(&[only]);
                self.fixed = self.trail.len();
            }
            [first, second] => {
                self.forces[(!first).index()].push(second);
                self.forces[(!second).index()].push(first);
            }
            [first, second, ..] => {
                let (start, len) = (self.literals.len() as u32, open.len() as u32);
                self.literals.extend_from_slice(&open);
                self.watches[first.index()].push(Watch { blocker: second, start, len, resume: 2 });
                self.watches[second.index()].push(Watch { blocker: first, start, len, resume: 2 });
            }
        }
    }
}
