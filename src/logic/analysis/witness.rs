//! Whether some product makes a few choices, for thousands of such questions about one formula.
//!
//! One model is kept as the base. A question propagates its choices, leaves every other variable as the base has it,
//! and mends the few clauses that this breaks, so it costs what it changes. The solver is asked only if mending fails.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::logic::{Answer, Assignment, Clauses, Cnf, Lit, Propagator, Solver, Var};

pub(super) struct Witnesses<'a> {
    cnf: &'a Cnf,
    solver: Solver,
    propagator: Propagator,
    base: Assignment,
    /// The clauses of each variable's literal in the base: those that changing the variable can break.
    supported: SecondaryMap<Var, Vec<u32>>,
    /// The variables that some model has with the other value than the base.
    varies: SecondaryMap<Var, bool>,
}

impl<'a> Witnesses<'a> {
    /// `solver` holds `cnf`, and `base` is a model of it.
    pub fn new(cnf: &'a Cnf, solver: Solver, base: Assignment) -> Self {
        let mut supported = SecondaryMap::<Var, Vec<u32>>::new();
        for (index, clause) in cnf.clauses().enumerate() {
            clause.iter().filter(|&&lit| base.satisfies(lit)).for_each(|lit| supported[lit.var()].push(index as u32));
        }
        Self { cnf, solver, propagator: Propagator::new(cnf), base, supported, varies: SecondaryMap::new() }
    }

    /// Whether a model has all the choices. None if the solver gives up.
    pub fn exist(&mut self, choices: &[Lit]) -> Option<bool> {
        let in_base = choices.iter().all(|&lit| self.base.satisfies(lit));
        if in_base || matches!(choices, [only] if self.varies[only.var()]) {
            return Some(true);
        }
        let forced = self.propagator.trail().len();
        let exist = self.propagator.assume(choices) && (self.mend(forced) || self.search(choices)?);
        self.propagator.undo_to(0);
        if let (false, &[only]) = (exist, choices) {
            self.propagator.add_clause(&[!only]);
            self.solver.add_clause(&[!only]);
        }
        Some(exist)
    }

    /// Makes choices until the trail, with the base for all open variables, is a model. Says whether that worked.
    fn mend(&mut self, start: usize) -> bool {
        let mut next = start;
        while let Some(&changed) = self.propagator.trail().get(next) {
            next += 1;
            if self.base.satisfies(changed) {
                continue;
            }
            for &clause in &self.supported[changed.var()] {
                let clause = self.cnf.clause(clause as usize);
                let holds = |&lit: &Lit| {
                    self.propagator.is_true(lit) || (self.base.satisfies(lit) && !self.propagator.is_false(lit))
                };
                if !clause.iter().any(holds) && !clause.iter().any(|&lit| self.propagator.assume(&[lit])) {
                    return false;
                }
            }
        }
        for &lit in &self.propagator.trail()[start..] {
            self.varies[lit.var()] |= !self.base.satisfies(lit);
        }
        true
    }

    fn search(&mut self, choices: &[Lit]) -> Option<bool> {
        self.propagator.undo_to(0);
        match self.solver.solve(choices) {
            Answer::Sat(model) => {
                for var in (0..self.cnf.vars()).map(Var::new) {
                    self.varies[var] |= model.is_on(var) != self.base.is_on(var);
                }
                Some(true)
            }
            Answer::Unsat(_) => Some(false),
            Answer::Unknown => None,
        }
    }
}
