//! The features that leave no choice: core, dead and false-optional.

use super::{Answer, Assignment, Blame, Blamed, Condition, Conditions, Configurator, FeatureModel, Lit, Var};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    Core(Var),
    Dead(Var),
    FalseOptional(Var),
}

impl Finding {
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
    analyze_where(features, &Conditions::new(0), Condition::TRUE)
}

/// Analyzes the products that satisfy `within`.
pub fn analyze_where(features: &FeatureModel, conditions: &Conditions, within: Condition) -> Analysis {
    let mut configurator = Configurator::new(features, conditions, within);
    let mut last: Assignment = match configurator.solve(&[]) {
        Answer::Sat(product) => product,
        Answer::Unsat(_) => return Analysis::Void,
        Answer::Unknown => return Analysis::Undecided,
    };
    let mut undecided = false;
    let mut holds = |finding: Finding| {
        let denied = finding.denied(features);
        !denied.iter().all(|&lit| last.satisfies(lit))
            && match configurator.solve(&denied) {
                Answer::Sat(product) => {
                    last = product;
                    false
                }
                answer => {
                    undecided |= !answer.is_unsat();
                    true
                }
            }
    };
    let mut findings = Findings::default();
    for (var, _) in features.visible() {
        if holds(Finding::Dead(var)) {
            findings.dead.push(var);
            continue;
        }
        findings.core.extend(holds(Finding::Core(var)).then_some(var));
        findings
            .false_optional
            .extend((looks_optional(features, var) && holds(Finding::FalseOptional(var))).then_some(var));
    }
    if undecided { Analysis::Undecided } else { Analysis::Decided(findings) }
}

/// Whether the tree offers the feature as a choice. A group that needs all its members, even just one, offers none.
fn looks_optional(features: &FeatureModel, var: Var) -> bool {
    features.features[var].group.map(|group| &features.groups[group]).is_some_and(|group| {
        let offers = |(min, _)| min < group.members.len();
        !features.features[group.parent].is_auxiliary
            && group.limits().map_or(group.kind == super::GroupKind::Optional, offers)
    })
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
    let explain = |finding: &Finding| {
        let denied = finding.denied(features).into_iter().map(|lit| conditions.literal(lit));
        let mut blamed = blame.explain(conditions, &[within].into_iter().chain(denied).collect::<Vec<_>>())?;
        blamed.given.retain(|&place| place == 0);
        Some(blamed)
    };
    findings.iter().map(explain).collect()
}
