//! Makes a clashing set minimal, on a formula that holds that set and nothing else.
//!
//! Each part is left out in turn. If the rest still clash, only the solver's core of them is kept. If not, the part is
//! needed, and [`rotate`](super::rotate) usually shows from that one model that the others are too.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Blamed;
use super::rotate::{Excerpt, Owner, Part, PartId, Status};
use super::theory::{Question, Theory};
use crate::logic::{Answer, Clauses, Cnf, Lit, Solver, Var};

/// A minimal clashing subset of `suspects`, which must clash. None if the solver gives up.
pub(super) fn minimal(theory: &Theory, question: Question, suspects: &Blamed) -> Option<Blamed> {
    let mut copier = Copier { theory, local: FxHashMap::default(), excerpt: Excerpt::default() };
    let mut parts = PrimaryMap::new();
    let assumed = parts.push(copier.part(parts.next_key(), question.assumed.chunks(1)));
    parts[assumed].status = Status::Needed;
    for &place in &suspects.given {
        parts.push(copier.part(parts.next_key(), [&question.given[place..=place]]));
    }
    for &constraint in &suspects.constraints {
        parts.push(copier.part(parts.next_key(), theory.statement(constraint)));
    }
    decide(&copier.excerpt, &mut parts)?;

    let mut needed = parts.values().skip(1).map(|part| part.status == Status::Needed);
    let mut blamed = suspects.clone();
    blamed.given.retain(|_| needed.next() == Some(true));
    blamed.constraints.retain(|_| needed.next() == Some(true));
    Some(blamed)
}

/// Finds every open part needed or dropped.
fn decide(excerpt: &Excerpt, parts: &mut PrimaryMap<PartId, Part>) -> Option<()> {
    let switch = |part: PartId| Var::new(excerpt.cnf.vars() + part.index()).on();
    let mut solver = Solver::new(&Cnf::with_vars(excerpt.cnf.vars() + parts.len()));
    for (clause, owner) in excerpt.cnf.clauses().zip(&excerpt.owners) {
        match *owner {
            Owner::Definition(_) => solver.add_clause(clause),
            Owner::Part(part) => solver.add_clause(&[clause, &[!switch(part)]].concat()),
        }
    }
    for tried in parts.keys().rev() {
        if parts[tried].status != Status::Open {
            continue;
        }
        let others = parts.iter().filter(|&(id, part)| id != tried && part.status != Status::Dropped);
        match solver.solve(&others.map(|(id, _)| switch(id)).collect::<Vec<_>>()) {
            Answer::Sat(model) => excerpt.rotate(&model, parts),
            Answer::Unsat(core) => {
                let core = FxHashSet::from_iter(core);
                let spare =
                    parts.iter_mut().filter(|(id, part)| part.status == Status::Open && !core.contains(&switch(*id)));
                spare.for_each(|(_, part)| part.status = Status::Dropped);
            }
            Answer::Unknown => return None,
        }
    }
    Some(())
}

/// Copies clauses out of the theory with the definitions that they rest on, and numbers their variables anew.
struct Copier<'a> {
    theory: &'a Theory,
    local: FxHashMap<Var, Var>,
    excerpt: Excerpt,
}

impl Copier<'_> {
    fn part<'c>(&mut self, id: PartId, clauses: impl IntoIterator<Item = &'c [Lit]>) -> Part {
        let clauses: Vec<&[Lit]> = clauses.into_iter().collect();
        let mut features = Vec::new();
        for var in self.support(&clauses) {
            let definition = self.theory.definition(var);
            let is_feature = definition.len() == 0;
            if !self.local.contains_key(&var) {
                let local = self.excerpt.cnf.new_var();
                self.local.insert(var, local);
                definition.for_each(|clause| self.copy(clause, Owner::Definition(local)));
            }
            features.extend(is_feature.then(|| self.local[&var]));
        }
        clauses.iter().for_each(|clause| self.copy(clause, Owner::Part(id)));
        Part { status: Status::Open, features }
    }

    /// The variables that the clauses depend on, each after those that define it.
    fn support(&self, clauses: &[&[Lit]]) -> Vec<Var> {
        let mut pending: Vec<Var> = clauses.iter().copied().flatten().map(|lit| lit.var()).collect();
        let mut seen = FxHashSet::default();
        while let Some(var) = pending.pop() {
            if seen.insert(var) {
                pending.extend(self.theory.definition(var).flatten().map(|lit| lit.var()));
            }
        }
        let mut support = Vec::from_iter(seen);
        support.sort_unstable();
        support
    }

    fn copy(&mut self, clause: &[Lit], owner: Owner) {
        self.excerpt.push(clause.iter().map(|lit| self.local[&lit.var()].is(lit.is_positive())), owner);
    }
}
