//! Why something is impossible: a minimal set of constraints and given conditions that cannot hold together.
//!
//! First comes some set that clashes: from the shortest derivation by unit propagation ([`derive`]) or, where there is
//! none, from a solver that can switch each constraint off. Only that set is then made minimal ([`shrink`]), so a
//! question usually costs what its answer touches, and not what the model holds.

mod derive;
mod rotate;
mod shrink;
mod theory;

use cranelift_entity::EntityRef;

use super::{Answer, Clauses, Cnf, Condition, Conditions, ConstraintId, Encoder, FeatureModel, Lit, Solver, Var};
use derive::Derivations;
use theory::{Question, Theory};

/// Conditions and constraints that cannot all hold, though they can without any one of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blamed {
    /// Places in the list of given conditions, in rising order.
    pub given: Vec<usize>,
    /// In rising order.
    pub constraints: Vec<ConstraintId>,
}

/// Answers any number of questions about one feature model.
pub struct Blame {
    theory: Theory,
    encoder: Encoder,
    derivations: Derivations,
    /// Built when propagation first fails to answer.
    switchboard: Option<Switchboard>,
}

impl Blame {
    pub fn new(features: &FeatureModel) -> Self {
        let theory = Theory::new(features);
        Self { theory, encoder: Encoder::default(), derivations: Derivations::default(), switchboard: None }
    }

    /// Why no product satisfies all of `given`. None if one does, or if the solver gives up.
    pub fn explain(&mut self, conditions: &Conditions, given: &[Condition]) -> Option<Blamed> {
        self.explain_assuming(conditions, &[], given)
    }

    /// As [`Self::explain`], with choices that are beyond blame: the answer is minimal while all of them hold.
    pub(super) fn explain_assuming(
        &mut self,
        conditions: &Conditions,
        assumed: &[Lit],
        given: &[Condition],
    ) -> Option<Blamed> {
        let encode = |&condition| self.encoder.literal(conditions, condition, &mut self.theory);
        let question = Question { assumed, given: &given.iter().map(encode).collect::<Vec<_>>() };
        let suspects = self.derivations.refute(&self.theory, question).or_else(|| {
            self.switchboard.get_or_insert_with(|| Switchboard::new(&self.theory)).refute(&self.theory, question)
        })?;
        shrink::minimal(&self.theory, question, &suspects)
    }
}

/// The whole theory in a solver. Its first variables switch the constraints on, and the theory's come after them.
struct Switchboard {
    solver: Solver,
    switches: usize,
    vars: usize,
    clauses: usize,
}

impl Switchboard {
    fn new(theory: &Theory) -> Self {
        let switches = theory.constraints();
        Self { solver: Solver::new(&Cnf::with_vars(switches)), switches, vars: 0, clauses: 0 }
    }

    /// Conditions and constraints that clash; not always a minimal set.
    fn refute(&mut self, theory: &Theory, question: Question) -> Option<Blamed> {
        let switch = |index: usize| Var::new(index).on();
        let shift = |lit: &Lit| Lit::new(lit.index() + 2 * self.switches);
        (self.vars..theory.cnf().vars()).for_each(|_| _ = self.solver.new_var());
        for clause in self.clauses..theory.cnf().clauses().len() {
            let unless = theory.source_of(clause).map(|source| !switch(source.index()));
            self.solver.add_clause(&theory.cnf().clause(clause).iter().map(shift).chain(unless).collect::<Vec<_>>());
        }
        (self.vars, self.clauses) = (theory.cnf().vars(), theory.cnf().clauses().len());

        let choices = question.assumed.iter().chain(question.given).map(shift);
        let assumptions: Vec<Lit> = choices.chain((0..self.switches).map(switch)).collect();
        let Answer::Unsat(mut core) = self.solver.solve(&assumptions) else { return None };
        core.sort_unstable();
        let switched = core.iter().map(|lit| lit.var().index()).take_while(|&index| index < self.switches);
        let in_core = |&place: &usize| core.binary_search(&shift(&question.given[place])).is_ok();
        Some(Blamed {
            given: (0..question.given.len()).filter(in_core).collect(),
            constraints: switched.map(ConstraintId::new).collect(),
        })
    }
}
