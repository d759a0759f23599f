//! Satisfiability under assumptions: batsat, with a limit on the work that one question may take.

use batsat::{Callbacks, ClauseKind, SolverInterface, SolverOpts, lbool};
use cranelift_entity::EntityRef;

use super::{Assignment, Clauses, Cnf, Lit, Var};

/// Real feature models take a few hundred conflicts at most; a formula that takes this many is a puzzle.
const MOST_CONFLICTS: u64 = 200_000;

#[derive(Clone, Debug)]
pub enum Answer {
    Sat(Assignment),
    /// Assumptions that cannot hold together; not always a minimal set.
    Unsat(Vec<Lit>),
    /// The limit was reached. Nothing is proved.
    Unknown,
}

impl Answer {
    pub fn is_unsat(&self) -> bool {
        matches!(self, Self::Unsat(_))
    }

    pub fn model(self) -> Option<Assignment> {
        match self {
            Self::Sat(model) => Some(model),
            _ => None,
        }
    }
}

#[derive(Default)]
struct ConflictLimit {
    conflicts: u64,
}

impl Callbacks for ConflictLimit {
    fn on_new_clause(&mut self, _: &[batsat::Lit], kind: ClauseKind) {
        self.conflicts += u64::from(matches!(kind, ClauseKind::Learnt));
    }

    fn stop(&self) -> bool {
        self.conflicts >= MOST_CONFLICTS
    }
}

/// An incremental solver.
pub struct Solver {
    inner: batsat::Solver<ConflictLimit>,
    buffer: Vec<batsat::Lit>,
    counted: u64,
}

impl Solver {
    pub fn new(cnf: &Cnf) -> Self {
        let inner = batsat::Solver::new(SolverOpts::default(), ConflictLimit::default());
        let mut solver = Self { inner, buffer: Vec::new(), counted: 0 };
        (0..cnf.vars()).for_each(|_| _ = solver.new_var());
        cnf.clauses().for_each(|clause| solver.add_clause(clause));
        solver
    }

    pub fn solve(&mut self, assumptions: &[Lit]) -> Answer {
        self.translate(assumptions);
        // Conflicts add up over the questions, with an allowance for each, so many hard ones cannot add up to a hang.
        self.inner.cb_mut().conflicts = self.inner.cb().conflicts.saturating_sub(MOST_CONFLICTS / 200);
        let answer = self.inner.solve_limited(&self.buffer);
        if answer == lbool::TRUE {
            let model = self.inner.get_model();
            Answer::Sat(Assignment::from_fn(model.len(), |var| model[var.index()] == lbool::TRUE))
        } else if answer == lbool::FALSE {
            let assumed = |lit: &batsat::Lit| Var::from_u32(lit.var().idx()).is(!lit.sign());
            Answer::Unsat(self.inner.unsat_core().iter().map(assumed).collect())
        } else {
            Answer::Unknown
        }
    }

    /// The work done since this was last asked, in the units of a [`Budget`](super::Budget).
    pub fn take_work(&mut self) -> usize {
        let total = 8 * self.inner.num_propagations() + 200 * self.inner.num_conflicts();
        (total - std::mem::replace(&mut self.counted, total)) as usize
    }

    fn translate(&mut self, literals: &[Lit]) {
        self.buffer.clear();
        for lit in literals {
            let var = self.inner.var_of_int(lit.var().as_u32());
            self.buffer.push(batsat::Lit::new(var, lit.is_positive()));
        }
    }
}

impl Clauses for Solver {
    fn new_var(&mut self) -> Var {
        Var::from_u32(self.inner.new_var_default().idx())
    }

    fn add_clause(&mut self, clause: &[Lit]) {
        self.translate(clause);
        self.inner.add_clause_reuse(&mut self.buffer);
    }
}
