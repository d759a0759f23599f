//! Recursive model rotation (Belov and Marques-Silva, "Accelerating MUS extraction with recursive model rotation", 2011).
//!
//! An assignment that breaks just one part of a clashing set proves that part needed. Flipping one of its features
//! often moves the break to just one other part, which is then needed too. So a chain of any length takes one call of
//! the solver. Defined variables are recomputed after each flip, or a wide group would stop every rotation.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use crate::logic::{Assignment, Clauses, Cnf, Lit, Var};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PartId(u32);
cranelift_entity::entity_impl!(PartId);

/// Clauses that are blamed or spared together.
pub(super) struct Part {
    pub status: Status,
    /// The features that it depends on.
    pub features: Vec<Var>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Open,
    Needed,
    Dropped,
}

#[derive(Clone, Copy)]
pub(super) enum Owner {
    /// The clause helps to define this variable from earlier ones.
    Definition(Var),
    Part(PartId),
}

/// The clauses of some parts, with the definitions that they rest on.
#[derive(Default)]
pub(super) struct Excerpt {
    pub cnf: Cnf,
    pub owners: Vec<Owner>,
    occurrences: SecondaryMap<Lit, SmallVec<[u32; 4]>>,
}

enum Step {
    Try(Var),
    TakeBack(Var),
}

impl Excerpt {
    pub fn push(&mut self, clause: impl Iterator<Item = Lit>, owner: Owner) {
        let clause: SmallVec<[Lit; 8]> = clause.collect();
        clause.iter().for_each(|&lit| self.occurrences[lit].push(self.owners.len() as u32));
        self.cnf.add_clause(&clause);
        self.owners.push(owner);
    }

    /// Marks as needed the one part that `model` breaks, and all those that the break can be moved to.
    pub fn rotate(&self, model: &Assignment, parts: &mut PrimaryMap<PartId, Part>) {
        let mut rotor = Rotor::new(self, model, parts);
        let mut steps = Vec::new();
        rotor.convict(&mut steps);
        while let Some(step) = steps.pop() {
            match step {
                Step::Try(var) => {
                    rotor.flip(var);
                    steps.push(Step::TakeBack(var));
                    rotor.convict(&mut steps);
                }
                Step::TakeBack(var) => rotor.flip(var),
            }
        }
    }
}

/// An assignment, and what it breaks.
struct Rotor<'a> {
    excerpt: &'a Excerpt,
    parts: &'a mut PrimaryMap<PartId, Part>,
    values: Vec<bool>,
    /// By clause: how many of its literals are true.
    satisfied: Vec<u32>,
    /// The number of false clauses in each part that has any, and is not dropped.
    broken: BTreeMap<PartId, u32>,
    /// Defined variables that may be out of date, earliest first, each with a clause that turned false.
    stale: BinaryHeap<Reverse<(Var, usize)>>,
}

impl<'a> Rotor<'a> {
    fn new(excerpt: &'a Excerpt, model: &Assignment, parts: &'a mut PrimaryMap<PartId, Part>) -> Self {
        let values = (0..excerpt.cnf.vars()).map(|index| model.is_on(Var::new(index))).collect();
        let count = |clause: &[Lit]| clause.iter().filter(|&&lit| model.satisfies(lit)).count() as u32;
        let satisfied = excerpt.cnf.clauses().map(count).collect();
        let mut rotor = Self { excerpt, parts, values, satisfied, broken: BTreeMap::new(), stale: BinaryHeap::new() };
        (0..excerpt.owners.len()).for_each(|clause| rotor.note_if_false(clause));
        rotor
    }

    /// If only one part is broken and it is open, marks it as needed and plans to flip its features.
    fn convict(&mut self, steps: &mut Vec<Step>) {
        if let (1, Some(&only)) = (self.broken.len(), self.broken.keys().next())
            && self.parts[only].status == Status::Open
        {
            self.parts[only].status = Status::Needed;
            steps.extend(self.parts[only].features.iter().copied().map(Step::Try));
        }
    }

    fn flip(&mut self, feature: Var) {
        self.flip_alone(feature);
        while let Some(Reverse((defined, clause))) = self.stale.pop() {
            if self.satisfied[clause] == 0 {
                self.flip_alone(defined);
            }
        }
    }

    fn flip_alone(&mut self, var: Var) {
        self.values[var.index()] ^= true;
        let lit = var.is(self.values[var.index()]);
        for clause in self.excerpt.occurrences[lit].iter().map(|&clause| clause as usize) {
            self.satisfied[clause] += 1;
            if let (1, Owner::Part(part)) = (self.satisfied[clause], self.excerpt.owners[clause])
                && let Some(count) = self.broken.get_mut(&part)
            {
                *count -= 1;
                if *count == 0 {
                    self.broken.remove(&part);
                }
            }
        }
        for clause in self.excerpt.occurrences[!lit].iter().map(|&clause| clause as usize) {
            self.satisfied[clause] -= 1;
            self.note_if_false(clause);
        }
    }

    fn note_if_false(&mut self, clause: usize) {
        match self.excerpt.owners[clause] {
            _ if self.satisfied[clause] > 0 => {}
            Owner::Definition(defined) => self.stale.push(Reverse((defined, clause))),
            Owner::Part(part) if self.parts[part].status == Status::Dropped => {}
            Owner::Part(part) => *self.broken.entry(part).or_default() += 1,
        }
    }
}
