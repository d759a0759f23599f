//! From a few wishes to a whole valid product: by propagation, and by the SAT solver where that runs into a dead end.
//! What the solver refutes becomes a clause, so propagation avoids that dead end from then on.

use super::SampleError;
use super::table::{Row, row_of};
use crate::logic::{Answer, Clauses, Cnf, Lit, Propagator, Solver};

/// After this many dead ends in one product, the solver alone chooses what was only preferred.
const MOST_RETRIES: usize = 8;

pub(super) struct Completer {
    pub propagator: Propagator,
    solver: Solver,
}

/// What a product should have, from the most to the least important.
pub(super) struct Wishes<'a> {
    pub required: &'a [Lit],
    /// Kept as far as they go together.
    pub wanted: &'a [Lit],
    /// A literal of every variable.
    pub preferred: &'a [Lit],
}

impl Completer {
    pub fn new(cnf: &Cnf) -> Self {
        Self { propagator: Propagator::new(cnf), solver: Solver::new(cnf) }
    }

    /// `None` proves that no product has the required literals. The propagator may already hold some of the wishes;
    /// it is left with no choices.
    pub fn complete(&mut self, wishes: &Wishes) -> Result<Option<Row>, SampleError> {
        let vars = self.propagator.vars();
        if self.propagator.assume(wishes.required) && self.propagator.decide(wishes.preferred.iter().copied()) {
            let row = row_of(vars, |var| self.propagator.is_true(var.on()));
            self.propagator.undo_to(0);
            return Ok(Some(row));
        }
        let mut retries = 0;
        loop {
            self.propagator.undo_to(0);
            if !self.propagator.assume(wishes.required) {
                return Ok(None);
            }
            let mut choices = wishes.required.to_vec();
            choices.extend(wishes.wanted.iter().filter(|&&lit| self.propagator.assume(&[lit])));
            let whole = retries < MOST_RETRIES && self.choose(wishes.preferred, &mut choices);
            let product = whole.then(|| self.propagator.assignment());
            self.propagator.undo_to(0);
            match product.map_or_else(|| self.solver.solve(&choices), Answer::Sat) {
                Answer::Sat(product) => return Ok(Some(row_of(vars, |var| product.is_on(var)))),
                Answer::Unsat(core) => self.propagator.add_clause(&core.iter().map(|&lit| !lit).collect::<Vec<_>>()),
                Answer::Unknown => return Err(SampleError::GaveUp),
            }
            retries += 1;
        }
    }

    /// Decides the open variables, and notes the choices. Says whether all have a value.
    fn choose(&mut self, preferred: &[Lit], choices: &mut Vec<Lit>) -> bool {
        preferred.iter().all(|&lit| {
            if self.propagator.is_open(lit.var()) {
                choices.extend([lit, !lit].into_iter().find(|&lit| self.propagator.assume(&[lit])));
            }
            !self.propagator.is_open(lit.var())
        })
    }

    pub fn take_work(&mut self) -> usize {
        self.propagator.take_work() + self.solver.take_work()
    }
}
