//! The slips that a feature guard or a data guard can have.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::change::Change;
use crate::ir::Rule;
use crate::logic::data::{Arithmetic, Comparison, Term, Value};
use crate::logic::{Condition, Conditions, FeatureModel, Shape, Var};
use crate::source::Span;

/// A guard left out or negated, as a whole or in a part; `&&` for `||` and the reverse; the next feature for the right one.
pub fn conditions_like(guard: Condition, features: &FeatureModel, conditions: &mut Conditions) -> Vec<Condition> {
    /// How far into a guard's brackets slips are made.
    const DEPTH: usize = 3;
    let all = [Condition::TRUE, !guard].into_iter().chain(slips(guard, DEPTH, features, conditions));
    all.filter(|&other| guard != Condition::TRUE && other != guard && other != Condition::FALSE).unique().collect()
}

fn slips(guard: Condition, depth: usize, features: &FeatureModel, conditions: &mut Conditions) -> Vec<Condition> {
    /// In a longer chain, only the first operands are changed.
    const MOST_OPERANDS: usize = 32;
    let (operands, is_and) = match conditions.shape(guard) {
        Shape::Literal(lit) => {
            let count = features.features.len();
            let mut others = (1..count).map(|step| Var::new((lit.var().index() + step) % count));
            let next = others.find(|&var| features.features[var].is_leaf && !features.features[var].is_auxiliary);
            return Vec::from_iter(next.map(|var| conditions.literal(var.is(lit.is_positive()))));
        }
        Shape::And(operands) if depth > 0 => (operands, true),
        Shape::Or(operands) if depth > 0 => (operands, false),
        _ => return Vec::new(),
    };
    let join = |all: &[Condition], is_and: bool, conditions: &mut Conditions| {
        if is_and { conditions.and(all.iter().copied()) } else { conditions.or(all.iter().copied()) }
    };
    let mut found = vec![join(&operands, !is_and, conditions)];
    for (index, &operand) in operands.iter().enumerate().take(MOST_OPERANDS) {
        let neutral = if is_and { Condition::TRUE } else { Condition::FALSE };
        for other in [neutral, !operand].into_iter().chain(slips(operand, depth - 1, features, conditions)) {
            found.push(join(&[&operands[..index], &[other], &operands[index + 1..]].concat(), is_and, conditions));
        }
    }
    found
}

/// Each comparison of numbers in a rule's guard, off by one either way.
pub fn boundaries(rule: &Rule) -> Vec<Change> {
    let Some((guard, span)) = rule.data.as_ref().and_then(|data| data.when.as_ref()) else { return Vec::new() };
    let is_number = |term: &Term| matches!(term, Term::Constant(Value::Int(_)) | Term::Compute(..) | Term::Length(..));
    let comparisons = guard.parts().filter_map(|part| match part {
        Term::Compare(comparison, sides) => Some((part, *comparison, sides)),
        _ => None,
    });
    let numeric = comparisons.enumerate().filter(|(_, it)| it.1 != Comparison::Equal || it.2.iter().any(is_number));
    let shifts = numeric.cartesian_product([1, -1]).map(|((index, (part, comparison, sides)), by)| {
        let right = plus(&sides[1], by, *span);
        let guard = Box::new(guard.replacing(part, &Term::compare(comparison, sides[0].clone(), right)));
        let how = match comparison {
            Comparison::Equal if by > 0 => "is off by +1",
            Comparison::Equal => "is off by -1",
            _ if by > 0 => "holds for one more value",
            _ => "holds for one value fewer",
        };
        Change::Boundary { guard, index, how }
    });
    shifts.collect_vec()
}

pub fn plus(term: &Term, amount: i128, span: Span) -> Term {
    Term::Compute(Arithmetic::Add, Box::new([term.clone(), Term::int(amount)]), span)
}
