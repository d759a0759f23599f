//! A feature model: its tree, and its clauses with the constraint that each comes from.

use cranelift_entity::{PrimaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::encode::{at_least, at_most_one};
use super::{Assignment, Clauses, Cnf, Condition, Conditions, Encoder, Lit, Var};
use crate::source::Span;
pub use crate::syntax::ast::GroupKind;

#[derive(Clone, Debug)]
pub struct Feature {
    pub name: SmolStr,
    pub span: Span,
    pub doc: Option<Box<str>>,
    /// The group that it is a member of; none for a root.
    pub group: Option<GroupId>,
    pub is_abstract: bool,
    /// A variable of the formula that is no feature: products neither list it nor differ by it.
    pub is_auxiliary: bool,
    pub is_leaf: bool,
    pub cost: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupId(u32);
cranelift_entity::entity_impl!(GroupId);

#[derive(Clone, Debug)]
pub struct Group {
    pub parent: Var,
    pub kind: GroupKind,
    pub members: Vec<Var>,
    pub span: Span,
}

impl Group {
    /// The fewest and most members that may be chosen; none if each is mandatory or optional by itself.
    pub fn limits(&self) -> Option<(usize, usize)> {
        match self.kind {
            GroupKind::Mandatory | GroupKind::Optional => None,
            GroupKind::Or => Some((1, self.members.len())),
            GroupKind::Alternative => Some((1, 1)),
            GroupKind::Range { min, max } => Some((min as usize, max as usize)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConstraintId(u32);
cranelift_entity::entity_impl!(ConstraintId);

/// One thing that a feature model says, and that an explanation can blame.
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub origin: Origin,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The feature is a root, so every product has it.
    Root(Var),
    /// The feature needs its parent.
    Child(Var),
    /// The feature's parent needs it.
    Mandatory(Var),
    /// The group limits how many of its members are chosen.
    Group(GroupId),
    /// A `constraint` item.
    Written(Condition),
}

/// The valid products of a product line. Features are the first variables of [`Self::cnf`], in declared order.
#[derive(Clone, Debug)]
pub struct FeatureModel {
    pub features: PrimaryMap<Var, Feature>,
    pub groups: PrimaryMap<GroupId, Group>,
    pub constraints: PrimaryMap<ConstraintId, Constraint>,
    names: FxHashMap<SmolStr, Var>,
    cnf: Cnf,
    /// For each clause, its constraint; none for the definition of an extra variable.
    sources: Vec<PackedOption<ConstraintId>>,
    encoder: Encoder,
}

impl FeatureModel {
    /// The model of a tree. Parents must come before their children.
    pub fn new(features: PrimaryMap<Var, Feature>, groups: PrimaryMap<GroupId, Group>) -> Self {
        let mut model = Self {
            names: features.iter().map(|(var, feature)| (feature.name.clone(), var)).collect(),
            cnf: Cnf::with_vars(features.len()),
            features,
            groups,
            constraints: PrimaryMap::new(),
            sources: Vec::new(),
            encoder: Encoder::default(),
        };
        model.features.keys().for_each(|var| model.place_in_tree(var));
        model.groups.keys().for_each(|group| model.limit_group(group));
        model
    }

    /// Adds a cross-tree constraint.
    pub fn constrain(&mut self, conditions: &Conditions, condition: Condition, span: Span) {
        let clauses = self.encoder.clauses(conditions, condition, &mut self.cnf);
        self.record(Origin::Written(condition), span, clauses);
    }

    fn place_in_tree(&mut self, var: Var) {
        let Feature { span, group, .. } = self.features[var];
        let Some(group) = group else { return self.record(Origin::Root(var), span, [[var.on()]]) };
        let Group { parent, kind, .. } = self.groups[group];
        self.record(Origin::Child(var), span, [[var.off(), parent.on()]]);
        if kind == GroupKind::Mandatory {
            self.record(Origin::Mandatory(var), span, [[parent.off(), var.on()]]);
        }
    }

    fn limit_group(&mut self, id: GroupId) {
        let group = &self.groups[id];
        let members: Vec<Lit> = group.members.iter().map(|member| member.on()).collect();
        let Some((min, max)) = group.limits() else { return };
        let (absent, span) = (group.parent.off(), group.span);
        let counted_to = if (2..members.len()).contains(&max) {
            min.max(max + 1)
        } else if min > 1 {
            min
        } else {
            0
        };
        let counts = at_least(&members, counted_to, &mut self.cnf);
        let mut clauses = match max {
            _ if max >= members.len() => Vec::new(),
            0 => members.iter().map(|&member| vec![!member]).collect(),
            1 => at_most_one(&members, &mut self.cnf),
            _ => vec![vec![!counts[max]]],
        };
        match min {
            0 => {}
            1 => clauses.push([&[absent], &members[..]].concat()),
            _ => clauses.push([absent].into_iter().chain(counts.get(min - 1).copied()).collect()),
        }
        self.record(Origin::Group(id), span, clauses);
    }

    fn record(&mut self, origin: Origin, span: Span, clauses: impl IntoIterator<Item = impl AsRef<[Lit]>>) {
        let id = self.constraints.push(Constraint { origin, span });
        self.sources.resize(self.cnf.clauses().len(), None.into());
        clauses.into_iter().for_each(|clause| self.cnf.add_clause(clause.as_ref()));
        self.sources.resize(self.cnf.clauses().len(), id.into());
    }

    pub fn cnf(&self) -> &Cnf {
        &self.cnf
    }

    /// The clauses of the products that satisfy `condition`.
    pub fn cnf_where(&self, conditions: &Conditions, condition: Condition) -> Cnf {
        let mut cnf = self.cnf.clone();
        let clauses = self.encoder.clone().clauses(conditions, condition, &mut cnf);
        clauses.iter().for_each(|clause| cnf.add_clause(clause));
        cnf
    }

    /// The constraint that a clause of [`Self::cnf`] comes from; none if it only defines an extra variable.
    pub fn source_of(&self, clause: usize) -> Option<ConstraintId> {
        self.sources[clause].expand()
    }

    /// How many clauses at the start of [`Self::cnf`] say what the tree says.
    pub(super) fn tree_clauses(&self) -> usize {
        let of_tree = |id: ConstraintId| !matches!(self.constraints[id].origin, Origin::Written(_));
        self.sources.iter().rposition(|source| source.expand().is_some_and(of_tree)).map_or(0, |last| last + 1)
    }

    /// The condition that only this product satisfies.
    pub fn condition_of(&self, product: &Assignment, conditions: &mut Conditions) -> Condition {
        let literals: Vec<_> = self.visible().map(|(var, _)| conditions.literal(var.is(product.is_on(var)))).collect();
        conditions.and(literals)
    }

    pub fn find(&self, name: &str) -> Option<Var> {
        self.names.get(name).copied()
    }

    pub fn parent(&self, var: Var) -> Option<Var> {
        self.features[var].group.map(|group| self.groups[group].parent)
    }

    /// The features proper: those that are not auxiliary.
    pub fn visible(&self) -> impl Iterator<Item = (Var, &Feature)> {
        self.features.iter().filter(|(_, feature)| !feature.is_auxiliary)
    }

    /// The names of a product's features, in declared order.
    pub fn names_in<'a>(&'a self, product: &'a Assignment) -> impl Iterator<Item = &'a SmolStr> {
        self.visible().filter(|&(var, _)| product.is_on(var)).map(|(_, feature)| &feature.name)
    }
}
