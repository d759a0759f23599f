//! Why something is impossible: a minimal set of constraints and given conditions that cannot hold together.

use cranelift_entity::EntityRef;

use super::{Answer, Clauses, Cnf, Condition, Conditions, ConstraintId, Encoder, FeatureModel, Lit, Solver, Var};

/// Conditions and constraints that cannot all hold, though they can without any one of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blamed {
    /// Places in the list of given conditions, in rising order.
    pub given: Vec<usize>,
    pub constraints: Vec<ConstraintId>,
}

/// Answers any number of questions about one feature model.
pub struct Blame {
    solver: Solver,
    encoder: Encoder,
    selectors: Vec<Lit>,
}

impl Blame {
    pub fn new(features: &FeatureModel) -> Self {
        let mut solver = Solver::new(&Cnf::with_vars(features.cnf().vars()));
        let selectors: Vec<Lit> = features.constraints.keys().map(|_| solver.new_var().on()).collect();
        for (index, clause) in features.cnf().clauses().enumerate() {
            let unless = features.source_of(index).map(|source| !selectors[source.index()]);
            solver.add_clause(&[clause, unless.as_slice()].concat());
        }
        Self { solver, encoder: Encoder::default(), selectors }
    }

    /// Why no product satisfies all of `given`. None if one does, or if the solver gives up.
    pub fn explain(&mut self, conditions: &Conditions, given: &[Condition]) -> Option<Blamed> {
        let mut select = |&condition| {
            let lit = self.encoder.literal(conditions, condition, &mut self.solver);
            let selector: Var = self.solver.new_var();
            self.solver.add_clause(&[selector.off(), lit]);
            selector.on()
        };
        let given: Vec<Lit> = given.iter().map(&mut select).collect();
        let Answer::Unsat(mut open) = self.solver.solve(&[&given[..], &self.selectors].concat()) else { return None };
        let mut needed = Vec::new();
        while let Some(tried) = open.pop() {
            match self.solver.solve(&[&needed[..], &open].concat()) {
                Answer::Sat(_) => needed.push(tried),
                Answer::Unsat(core) => open.retain(|lit| core.contains(lit)),
                Answer::Unknown => return None,
            }
        }
        needed.sort_unstable();
        let places = |among: &[Lit]| needed.iter().filter_map(|lit| among.binary_search(lit).ok()).collect::<Vec<_>>();
        let constraints = places(&self.selectors).into_iter().map(ConstraintId::new).collect();
        Some(Blamed { given: places(&given), constraints })
    }
}
