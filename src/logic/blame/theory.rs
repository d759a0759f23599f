//! A feature model's clauses and the definitions of given conditions, indexed by what each clause is for.

use std::ops::Range;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use smallvec::SmallVec;

use crate::logic::{Clauses, Cnf, ConstraintId, FeatureModel, Lit, Var};

/// Literals that are to be shown impossible together.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    /// These hold throughout, and take no blame.
    pub assumed: &'a [Lit],
    pub given: &'a [Lit],
}

/// A clause states a constraint, or else defines its last variable from earlier ones. Clauses that are added later
/// are definitions.
pub(super) struct Theory {
    cnf: Cnf,
    sources: Vec<PackedOption<ConstraintId>>,
    constraints: usize,
    statements: SecondaryMap<ConstraintId, Range<usize>>,
    definitions: SecondaryMap<Var, Range<usize>>,
}

impl Theory {
    pub fn new(features: &FeatureModel) -> Self {
        let mut theory = Self {
            cnf: Cnf::with_vars(features.cnf().vars()),
            sources: Vec::new(),
            constraints: features.constraints.len(),
            statements: SecondaryMap::new(),
            definitions: SecondaryMap::new(),
        };
        features.cnf().clauses().enumerate().for_each(|(index, clause)| theory.push(clause, features.source_of(index)));
        theory
    }

    /// Each clause is sorted, and repeats no literal.
    pub fn cnf(&self) -> &Cnf {
        &self.cnf
    }

    pub fn constraints(&self) -> usize {
        self.constraints
    }

    /// None for a definition.
    pub fn source_of(&self, clause: usize) -> Option<ConstraintId> {
        self.sources[clause].expand()
    }

    pub fn statement(&self, constraint: ConstraintId) -> impl Iterator<Item = &[Lit]> {
        self.statements[constraint].clone().map(|clause| self.cnf.clause(clause))
    }

    /// No clause for a feature.
    pub fn definition(&self, var: Var) -> impl ExactSizeIterator<Item = &[Lit]> {
        self.definitions[var].clone().map(|clause| self.cnf.clause(clause))
    }

    fn push(&mut self, clause: &[Lit], source: Option<ConstraintId>) {
        let mut clause = SmallVec::<[Lit; 8]>::from_slice(clause);
        clause.sort_unstable();
        clause.dedup();
        let run = match (source, clause.last()) {
            (Some(constraint), _) => &mut self.statements[constraint],
            (None, Some(defined)) => &mut self.definitions[defined.var()],
            (None, None) => unreachable!("a definition mentions the variable that it defines"),
        };
        let index = self.sources.len();
        *run = if run.end == index { run.start } else { index }..index + 1;
        self.sources.push(source.into());
        self.cnf.add_clause(&clause);
    }
}

impl Clauses for Theory {
    fn new_var(&mut self) -> Var {
        self.cnf.new_var()
    }

    fn add_clause(&mut self, clause: &[Lit]) {
        self.push(clause, None);
    }
}
