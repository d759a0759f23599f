//! The features that leave no choice: core, dead and false-optional.

mod twins;
mod witness;

use rustc_hash::FxHashMap;

use super::{Answer, Blame, Blamed, Cnf, Condition, Conditions, FeatureModel, GroupKind, Lit, Solver, Var};
use twins::Twins;
use witness::Witnesses;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Analysis {
    /// There is no product.
    Void,
    /// The solver gave up. Nothing is proved.
    Undecided,
    Decided(Findings),
}

/// Each list is in declared order, and has no auxiliary feature.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// In every product.
    pub core: Vec<Var>,
    /// In no product.
    pub dead: Vec<Var>,
    /// Not dead, and a choice by the tree, yet in every product that has its parent.
    pub false_optional: Vec<Var>,
}

/// One entry of [`Findings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Finding {
    Core(Var),
    Dead(Var),
    FalseOptional(Var),
}

impl Finding {
    pub fn feature(self) -> Var {
        let (Self::Core(var) | Self::Dead(var) | Self::FalseOptional(var)) = self;
        var
    }

    /// The same claim about the feature's representative.
    fn represented(mut self, twins: &Twins) -> Self {
        let (Self::Core(var) | Self::Dead(var) | Self::FalseOptional(var)) = &mut self;
        *var = twins.representative(*var);
        self
    }

    /// The choices that the finding says no product makes together.
    fn denied(self, features: &FeatureModel) -> Vec<Lit> {
        match self {
            Self::Core(var) => vec![var.off()],
            Self::Dead(var) => vec![var.on()],
            Self::FalseOptional(var) => features.parent(var).map(Var::on).into_iter().chain([var.off()]).collect(),
        }
    }
}

impl Findings {
    /// The core features, then the dead, then the false-optional.
    pub fn iter(&self) -> impl Iterator<Item = Finding> {
        let core = self.core.iter().copied().map(Finding::Core);
        let dead = self.dead.iter().copied().map(Finding::Dead);
        core.chain(dead).chain(self.false_optional.iter().copied().map(Finding::FalseOptional))
    }
}

/// Analyzes all products.
pub fn analyze(features: &FeatureModel) -> Analysis {
    decide(features, features.cnf())
}

/// Analyzes the products that satisfy `within`.
pub fn analyze_where(features: &FeatureModel, conditions: &Conditions, within: Condition) -> Analysis {
    decide(features, &features.cnf_where(conditions, within))
}

/// `cnf` is the model's, and maybe more clauses after those.
fn decide(features: &FeatureModel, cnf: &Cnf) -> Analysis {
    let mut solver = Solver::new(cnf);
    match solver.solve(&[]) {
        Answer::Sat(product) => find(features, &Twins::new(features, cnf), Witnesses::new(cnf, solver, product))
            .map_or(Analysis::Undecided, Analysis::Decided),
        Answer::Unsat(_) => Analysis::Void,
        Answer::Unknown => Analysis::Undecided,
    }
}

fn find(features: &FeatureModel, twins: &Twins, mut witnesses: Witnesses) -> Option<Findings> {
    let mut known = FxHashMap::default();
    let mut holds = |finding: Finding| {
        let refuted = |asked: &Finding| witnesses.exist(&asked.denied(features));
        known.entry(finding.represented(twins)).or_insert_with_key(refuted).map(|refuted| !refuted)
    };
    let mut findings = Findings::default();
    // Children go first: a product with one of them shows that none of its ancestors is dead.
    for (var, _) in features.features.iter().rev().filter(|(_, feature)| !feature.is_auxiliary) {
        if holds(Finding::Dead(var))? {
            findings.dead.push(var);
            continue;
        }
        if holds(Finding::Core(var))? {
            findings.core.push(var);
        }
        if looks_optional(features, var) && holds(Finding::FalseOptional(var))? {
            findings.false_optional.push(var);
        }
    }
    for list in [&mut findings.core, &mut findings.dead, &mut findings.false_optional] {
        list.reverse();
    }
    Some(findings)
}

/// Whether the tree offers the feature as a choice. A group that needs all its members, even just one, offers none,
/// and an auxiliary root stands for a formula that has no tree.
fn looks_optional(features: &FeatureModel, var: Var) -> bool {
    let Some(group) = features.features[var].group.map(|group| &features.groups[group]) else { return false };
    let parent = &features.features[group.parent];
    let has_tree = !parent.is_auxiliary || parent.group.is_some();
    has_tree && group.limits().map_or(group.kind == GroupKind::Optional, |(min, _)| min < group.members.len())
}

/// For each finding about the products that satisfy `within`, a minimal set of constraints that causes it; none where
/// the solver gives up. [`Blamed::given`] is `[0]` if `within` is part of the cause, and otherwise empty.
pub fn explain_findings(
    features: &FeatureModel,
    conditions: &Conditions,
    within: Condition,
    findings: &[Finding],
) -> Vec<Option<Blamed>> {
    let mut blame = Blame::new(features);
    let twins = Twins::new(features, &features.cnf_where(conditions, within));
    let mut known = FxHashMap::default();
    let explain = |finding: &Finding| {
        let ask = |asked: &Finding| blame.explain_assuming(conditions, &asked.denied(features), &[within]);
        let blamed = known.entry(finding.represented(&twins)).or_insert_with_key(ask).clone()?;
        Some(twins.transfer(blamed, finding.feature()))
    };
    findings.iter().map(explain).collect()
}
