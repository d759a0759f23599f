//! Features that can stand in for each other: the leaves of one group that no condition mentions.
//!
//! Swapping two of them maps products to products, so what is found for one holds for all. Without this, a group of
//! n alternatives costs n questions that each turn n features off.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::logic::{Blamed, Cnf, ConstraintId, FeatureModel, Origin, Var};

pub(super) struct Twins {
    /// The first of a feature's twins; none if it has none.
    first: SecondaryMap<Var, PackedOption<Var>>,
    /// The constraints that tie each feature to its parent. Twins have them in the same order.
    ties: SecondaryMap<Var, SmallVec<[ConstraintId; 2]>>,
}

impl Twins {
    /// `cnf` is the model's, and maybe more clauses after those.
    pub fn new(features: &FeatureModel, cnf: &Cnf) -> Self {
        let mut twins = Self { first: SecondaryMap::new(), ties: SecondaryMap::new() };
        for (id, constraint) in &features.constraints {
            if let Origin::Child(var) | Origin::Mandatory(var) = constraint.origin {
                twins.ties[var].push(id);
            }
        }
        let mut distinct: FxHashSet<Var> =
            cnf.clauses().skip(features.tree_clauses()).flatten().map(|lit| lit.var()).collect();
        distinct.extend(features.groups.values().map(|group| group.parent));
        for group in features.groups.values() {
            let alike = group.members.iter().copied().filter(|member| !distinct.contains(member));
            let first = alike.clone().next().into();
            alike.for_each(|member| twins.first[member] = first);
        }
        twins
    }

    /// The feature that answers for this one; often itself.
    pub fn representative(&self, var: Var) -> Var {
        self.first[var].expand().unwrap_or(var)
    }

    /// Turns the blame for a finding about the representative of `var` into that for the same finding about `var`.
    pub fn transfer(&self, mut blamed: Blamed, var: Var) -> Blamed {
        let (from, to) = (&self.ties[self.representative(var)], &self.ties[var]);
        let swaps = || from.iter().zip(to).chain(to.iter().zip(from));
        for constraint in &mut blamed.constraints {
            *constraint = swaps().find(|&(old, _)| old == constraint).map_or(*constraint, |(_, &new)| new);
        }
        blamed.constraints.sort_unstable();
        blamed
    }
}
