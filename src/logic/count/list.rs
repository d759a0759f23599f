//! Every model in turn, in constant memory.
//!
//! A depth-first walk over the listed variables. Propagation alone nearly always finds the next model; where it runs
//! into a conflict a solver leads the way, so no subtree without a model is ever entered.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::logic::{Answer, Assignment, Cnf, Lit, Propagator, Solver, Var};

/// A search reached its limit, so the answer, or the rest of it, is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooHard;

/// The assignments to some variables that extend to a model, each once, with all other variables off.
///
/// They come in the order of binary numbers whose first digit is the first variable.
pub struct Models {
    listed: Vec<Var>,
    is_listed: SecondaryMap<Var, bool>,
    values: Propagator,
    solver: Solver,
    path: Vec<Choice>,
    started: bool,
}

struct Choice {
    lit: Lit,
    /// The variable's position in [`Models::listed`].
    position: usize,
    /// The length of the trail before the choice.
    trail: usize,
}

impl Models {
    pub fn new(cnf: &Cnf, listed: &[Var]) -> Self {
        let mut is_listed = SecondaryMap::new();
        listed.iter().for_each(|&var| is_listed[var] = true);
        let (values, solver) = (Propagator::new(cnf), Solver::new(cnf));
        Self { listed: listed.to_vec(), is_listed, values, solver, path: Vec::new(), started: false }
    }

    /// Moves to the next model, and says whether there is one.
    fn advance(&mut self) -> Result<bool, TooHard> {
        if !std::mem::replace(&mut self.started, true) && self.complete(0)? {
            return Ok(true);
        }
        while let Some(Choice { lit, position, trail }) = self.path.pop() {
            self.values.undo_to(trail);
            if !lit.is_positive() && self.choose(position, true) && self.complete(position + 1)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn choose(&mut self, position: usize, value: bool) -> bool {
        let choice = Choice { lit: self.listed[position].is(value), position, trail: self.values.trail().len() };
        let consistent = self.values.assume(&[choice.lit]);
        self.path.extend(consistent.then_some(choice));
        consistent
    }

    /// Extends the path to the first model below it, if there is one.
    fn complete(&mut self, from: usize) -> Result<bool, TooHard> {
        let (depth, trail) = (self.path.len(), self.values.trail().len());
        if self.complete_by_propagation(from) {
            return Ok(true);
        }
        self.path.truncate(depth);
        self.values.undo_to(trail);
        let Some(mut witness) = self.solve(None)? else { return Ok(false) };
        for position in from..self.listed.len() {
            let var = self.listed[position];
            if self.values.is_open(var) {
                if witness.is_on(var) {
                    witness = self.solve(Some(var.off()))?.unwrap_or(witness);
                }
                self.choose(position, witness.is_on(var));
            }
        }
        Ok(true)
    }

    fn complete_by_propagation(&mut self, from: usize) -> bool {
        let chosen = (from..self.listed.len()).all(|position| {
            !self.values.is_open(self.listed[position]) || self.choose(position, false) || self.choose(position, true)
        });
        let (vars, trail) = (self.values.vars(), self.values.trail().len());
        let unlisted = (0..if trail < vars { vars } else { 0 }).map(|index| Var::new(index).off());
        let extends = chosen && self.values.decide(unlisted);
        self.values.undo_to(trail);
        extends
    }

    /// A model with the choices of the path and `also`.
    fn solve(&mut self, also: Option<Lit>) -> Result<Option<Assignment>, TooHard> {
        let assumptions: Vec<Lit> = self.path.iter().map(|choice| choice.lit).chain(also).collect();
        match self.solver.solve(&assumptions) {
            Answer::Unknown => Err(TooHard),
            answer => Ok(answer.model()),
        }
    }
}

impl Iterator for Models {
    type Item = Result<Assignment, TooHard>;

    fn next(&mut self) -> Option<Self::Item> {
        let found = self.advance().inspect_err(|_| self.path.clear());
        let is_on = |var: Var| self.is_listed[var] && self.values.is_true(var.on());
        found.map(|found| found.then(|| Assignment::from_fn(self.values.vars(), is_on))).transpose()
    }
}
