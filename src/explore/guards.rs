//! What can be said of a rule by itself, for all values of the right types and in whatever state.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Chooser;
use super::arguments::variable;
use super::choice::Forks;
use crate::check::{Filler, Slot};
use crate::ir::{Dialogue, Effect, Event, Model, Rule};
use crate::logic::data::{Leaf, Problem, Term, Type, Value};
use crate::logic::{Condition, Conditions};

/// A rule's guard, with the types of those parameters that are narrower than its trigger's.
pub(super) fn entry_guard(model: &Model, rule: &Rule) -> Term {
    let Some(data) = &rule.data else { return Term::TRUE };
    let widest = rule.trigger().map_or(&[][..], |action| &model.signatures[action]);
    let narrower = data.parameters.iter().enumerate().filter(|&(index, of)| widest.get(index) != Some(of));
    let types = narrower.map(|(index, of)| Term::outside(&Term::Leaf(Leaf::Parameter(index)), of).negated());
    Term::All(types.chain(data.when.iter().map(|(term, _)| term.clone())).collect())
}

/// Terms that are true when a rule's outputs or its block go wrong, if every statement saw the values before the block.
pub(super) fn mishaps(model: &Model, rule: &Rule) -> Vec<Term> {
    let (part, mut mishaps) = (&model.parts[model.part_of(rule.take[0])], Vec::new());
    for data in rule.data.iter() {
        mishaps.extend(data.shown().filter_map(Term::divides_by_zero));
        mishaps.extend(model.unsafe_deliveries(rule).map(|(value, of)| Term::outside(value, of)));
        for effect in &data.effects {
            if let Effect::Assign { variable, value, is_safe, .. } = effect {
                mishaps.extend(value.divides_by_zero());
                mishaps.extend((!is_safe).then(|| Term::outside(value, &model.variables[part.variable(*variable)].of)));
            }
        }
    }
    mishaps
}

/// Whether it is proved that a rule's guard keeps its own terms from dividing by zero or leaving a range.
pub fn is_safe(model: &Model, rule: &Rule, conditions: &mut Conditions) -> bool {
    let (guard, owner) = (entry_guard(model, rule), model.parts[model.part_of(rule.take[0])].owner);
    let mut assigned = Vec::new();
    for effect in rule.data.iter().flat_map(|data| &data.effects) {
        if let Effect::Assign { variable, value, is_safe, .. } = effect {
            if (!is_safe || value.divides_by_zero().is_some()) && value.leaves().any(|leaf| assigned.contains(&leaf)) {
                return false;
            }
            assigned.push(Leaf::Variable(owner, *variable));
        }
    }
    let in_block = mishaps(model, rule).into_iter().map(|mishap| Term::All(vec![guard.clone(), mishap]));
    let mut mishaps = guard.divides_by_zero().into_iter().chain(in_block);
    mishaps.all(|mishap| {
        let never = refuted_in(model, rule, &mishap, conditions);
        conditions.and([rule.condition, !never]) == Condition::FALSE
    })
}

/// The products in which no values of the right types make a term of a rule true.
pub(super) fn refuted_in(model: &Model, rule: &Rule, term: &Term, conditions: &mut Conditions) -> Condition {
    rule.data.as_ref().map_or(Condition::FALSE, |data| refuted_for(model, &data.parameters, term, conditions))
}

/// The products in which it is proved that some rule of a place takes an input, whatever the values.
pub fn always_takes(model: &Model, rules: &[&Rule], conditions: &mut Conditions) -> Condition {
    let takes_any_values = |dialogue: &Dialogue| {
        let is_open =
            |opener: &Event<Slot>| opener.arguments.iter().all(|slot| matches!(slot.filler, Filler::Parameter(_)));
        dialogue.timeouts.is_done() && dialogue.opener().is_some_and(is_open)
    };
    let rules = rules.iter().filter(|rule| rule.dialogue().is_none_or(takes_any_values));
    let forms = rules.filter_map(|&rule| Some((rule.trigger()?, rule))).into_group_map();
    let proofs = forms.into_iter().sorted_by_key(|&(form, _)| form).map(|(form, rules)| {
        let fires = |rule: &Rule| Term::All(vec![Term::Leaf(Leaf::Feature(rule.condition)), entry_guard(model, rule)]);
        refuted_for(
            model,
            &model.signatures[form],
            &Term::Any(rules.into_iter().map(fires).collect()).negated(),
            conditions,
        )
    });
    let proofs = proofs.collect_vec();
    conditions.or(proofs)
}

fn refuted_for(model: &Model, parameters: &[Type], term: &Term, conditions: &mut Conditions) -> Condition {
    let (answers, is_every_product) = Forks::all(conditions, None, |forks| {
        let (mut problem, mut unknowns) = (Problem::default(), FxHashMap::default());
        let goal = problem.reading(term, &mut |problem, leaf| {
            let of = match leaf {
                Leaf::Feature(condition) => return problem.constant(&Value::Bool(forks.has(condition))),
                Leaf::Parameter(index) => &parameters[index],
                _ => variable(model, leaf).map_or(&Type::Bool, |variable| &model.variables[variable].of),
            };
            *unknowns.entry(leaf).or_insert_with(|| problem.unknown(of))
        });
        problem.allows(goal) == Some(false)
    });
    if is_every_product && answers.iter().all(|&(is_never, _)| is_never) {
        return Condition::TRUE;
    }
    conditions.or(answers.into_iter().filter_map(|(is_never, products)| is_never.then_some(products)))
}
