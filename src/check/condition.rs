//! An expression after `if`, `constraint` or `where`, as a condition over features.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::names::unknown;
use crate::logic::{Condition, Conditions, FeatureModel, Var};
use crate::source::{Code, Diagnostic, Diagnostics};
use crate::syntax::ast::{ExprId, ExprKind, Exprs, Name, Operator};

/// Reads conditions. After an error the condition is `true`, so that checking can go on.
pub struct ConditionReader<'a> {
    pub conditions: &'a mut Conditions,
    pub diagnostics: &'a mut Diagnostics,
    /// Unknown features that have had their error; a missing feature model would otherwise give thousands.
    reported: FxHashSet<SmolStr>,
}

impl<'a> ConditionReader<'a> {
    pub fn new(conditions: &'a mut Conditions, diagnostics: &'a mut Diagnostics) -> Self {
        Self { conditions, diagnostics, reported: FxHashSet::default() }
    }

    pub fn read(&mut self, features: &FeatureModel, exprs: &Exprs, id: ExprId) -> Condition {
        let span = exprs[id].span;
        let mut operand = |id: ExprId| self.read(features, exprs, id);
        match &exprs[id].kind {
            ExprKind::Bool(true) | ExprKind::Error => Condition::TRUE,
            ExprKind::Bool(false) => Condition::FALSE,
            ExprKind::Name(text) | ExprKind::Quoted(text) => self.named(features, &Name::new(text.clone(), span)),
            ExprKind::Path(path) => {
                self.named(features, &Name::new(path.iter().map(|name| &name.text).join("."), span))
            }
            ExprKind::Not(inner) => !operand(*inner),
            ExprKind::And(operands) => {
                let operands: smallvec::SmallVec<[Condition; 8]> = operands.iter().copied().map(operand).collect();
                self.conditions.and(operands)
            }
            ExprKind::Or(operands) => {
                let operands: smallvec::SmallVec<[Condition; 8]> = operands.iter().copied().map(operand).collect();
                self.conditions.or(operands)
            }
            ExprKind::Binary(Operator::Implies, left, right) => {
                let (left, right) = (operand(*left), operand(*right));
                self.conditions.implies(left, right)
            }
            ExprKind::Binary(Operator::Iff, left, right) => {
                let (left, right) = (operand(*left), operand(*right));
                self.conditions.iff(left, right)
            }
            _ => {
                self.diagnostics.push(
                    Diagnostic::new(Code::WrongType, "a condition can speak of features only")
                        .label(span, "this is a data expression")
                        .note("a condition joins features with `!`, `&&`, `||`, `=>` and `<=>`")
                        .help("a guard on a transition's data goes after `when`, not `if`"),
                );
                Condition::TRUE
            }
        }
    }

    fn named(&mut self, features: &FeatureModel, name: &Name) -> Condition {
        self.feature(features, name).map_or(Condition::TRUE, |var| self.conditions.literal(var.on()))
    }

    pub fn feature(&mut self, features: &FeatureModel, name: &Name) -> Option<Var> {
        let found = features.find(&name.text);
        if found.is_none() && self.reported.insert(name.text.clone()) {
            let known = features.visible().map(|(_, feature)| feature.name.as_str());
            let error = unknown("feature", name, known.take_while(|_| !self.diagnostics.is_past_suggestions()));
            self.diagnostics.push(if features.features.is_empty() {
                error.help("there is no feature model: declare `features`, or name a file with `--features`")
            } else {
                error
            });
        }
        found
    }
}
