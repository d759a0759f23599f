//! Finding valid products that meet conditions, with as few features as come easily.
//!
//! Propagation with every open feature turned off answers nearly every question about a real feature model. The SAT
//! solver is only built, and asked, when that fails.

use cranelift_entity::EntityRef;

use super::{
    Answer, Assignment, Clauses, Cnf, Condition, Conditions, Encoder, FeatureModel, Lit, Propagator, Solver, Var,
};

pub struct Configurator {
    /// Free for the caller's own use between questions. Each question takes back the choices made in it.
    pub propagator: Propagator,
    cnf: Cnf,
    solver: Option<Solver>,
    encoder: Encoder,
    /// Every feature turned off, the dearest first.
    preferred: Vec<Lit>,
}

impl Configurator {
    /// Over the products of `features` that satisfy `within`.
    pub fn new(features: &FeatureModel, conditions: &Conditions, within: Condition) -> Self {
        let mut preferred: Vec<Lit> = features.features.keys().rev().map(Var::off).collect();
        preferred.sort_by(|a, b| features.features[b.var()].cost.total_cmp(&features.features[a.var()].cost));
        let cnf = features.cnf().clone();
        let mut configurator =
            Self { propagator: Propagator::new(&cnf), cnf, solver: None, encoder: Encoder::default(), preferred };
        for lit in configurator.assumptions(conditions, within) {
            configurator.add_clause(&[lit]);
        }
        configurator
    }

    /// Literals that are all true exactly when the condition is.
    pub fn assumptions(&mut self, conditions: &Conditions, condition: Condition) -> Vec<Lit> {
        conditions.conjuncts(condition).map(|conjunct| self.literal(conditions, conjunct)).collect()
    }

    pub fn literal(&mut self, conditions: &Conditions, condition: Condition) -> Lit {
        let mut encoder = std::mem::take(&mut self.encoder);
        let lit = encoder.literal(conditions, condition, self);
        self.encoder = encoder;
        lit
    }

    pub fn find(&mut self, conditions: &Conditions, condition: Condition) -> Answer {
        let assumptions = self.assumptions(conditions, condition);
        self.solve(&assumptions)
    }

    /// A model of the assumptions. Its first variables are the product.
    pub fn solve(&mut self, assumptions: &[Lit]) -> Answer {
        self.propagator.undo_to(0);
        let extra = (self.preferred.len()..self.cnf.vars()).map(|index| Var::new(index).off());
        let found =
            self.propagator.assume(assumptions) && self.propagator.decide(self.preferred.iter().copied().chain(extra));
        let model = found.then(|| self.propagator.assignment());
        self.propagator.undo_to(0);
        model.map_or_else(|| self.solver.get_or_insert_with(|| Solver::new(&self.cnf)).solve(assumptions), Answer::Sat)
    }

    /// Turns off, the dearest first, each feature of `model` that the assumptions and the features already off allow.
    pub fn leanest(&mut self, assumptions: &[Lit], mut model: Assignment) -> Assignment {
        /// Each try may take the solver, and a product with a few features to spare is no wrong product.
        const MOST_TRIES: usize = 32;
        let (mut fixed, mut tries) = (assumptions.to_vec(), 0);
        self.propagator.undo_to(0);
        self.propagator.assume(&fixed);
        for off in self.preferred.clone() {
            if !model.satisfies(off) {
                let trail = self.propagator.trail().len();
                if tries == MOST_TRIES || !self.propagator.assume(&[off]) {
                    continue;
                }
                tries += 1;
                let before = self.propagator.trail()[..trail].to_vec();
                model = self.solve(&[&fixed[..], &[off]].concat()).model().unwrap_or(model);
                self.propagator.assume(&before);
            }
            fixed.extend(Some(off).filter(|&off| model.satisfies(off) && self.propagator.assume(&[off])));
        }
        model
    }

    /// Whether it is proved that no product satisfies the assumptions.
    pub fn refutes(&mut self, assumptions: &[Lit]) -> bool {
        self.propagator.undo_to(0);
        !self.propagator.assume(assumptions) || self.solve(assumptions).is_unsat()
    }

    /// The work done since this was last asked, in the units of a [`Budget`](super::Budget).
    pub fn take_work(&mut self) -> usize {
        self.propagator.take_work() + self.solver.as_mut().map_or(0, Solver::take_work)
    }
}

impl Clauses for Configurator {
    fn new_var(&mut self) -> Var {
        self.propagator.new_var();
        self.solver.as_mut().map(Solver::new_var);
        self.cnf.new_var()
    }

    fn add_clause(&mut self, clause: &[Lit]) {
        self.propagator.add_clause(clause);
        self.solver.iter_mut().for_each(|solver| solver.add_clause(clause));
        self.cnf.add_clause(clause);
    }
}
