//! One fault in one rule: what it makes of the rule, and how to say it.

use std::sync::Arc;

use itertools::Itertools;
use smol_str::SmolStr;

use super::variants::plus;
use crate::ir::{ActionId, Control, Effect, Model, PlaceId, Rule, RuleData, RuleId};
use crate::logic::data::Term;
use crate::logic::{Condition, Conditions, FeatureModel, show};
use crate::suite::{Operator, firing};
use crate::syntax::Quoted;

pub struct Mutant {
    pub rule: RuleId,
    pub change: Change,
}

pub enum Change {
    Missing,
    /// The statement with this index is left out of its block.
    Statement(usize),
    /// The token with this index, among those that it gives, goes to another place.
    Target(usize, PlaceId),
    Input(ActionId),
    /// In a net, it has the commands of another rule.
    Commands(RuleId),
    /// In a net, the check with this index among its commands does not hold.
    Assertion(usize),
    /// In a net, the arc with this index, among those that it takes from, has another weight.
    Weight(usize, u32),
    /// The output with this index has another name, or is left out. A rule that had none gets one.
    Output(usize, Option<SmolStr>),
    /// A number in an output is one too high.
    Value {
        output: usize,
        argument: usize,
    },
    Guard(Condition),
    /// The data guard with one comparison shifted, and which that is.
    Boundary {
        guard: Box<Term>,
        index: usize,
        how: &'static str,
    },
}

impl Change {
    pub fn operator(&self) -> Operator {
        match self {
            Self::Missing | Self::Statement(_) => Operator::Missing,
            Self::Target(..) => Operator::Redirected,
            Self::Input(_) | Self::Commands(_) => Operator::Relabelled,
            Self::Output(..) | Self::Value { .. } | Self::Assertion(_) => Operator::WrongOutput,
            Self::Guard(_) => Operator::WrongGuard,
            Self::Boundary { .. } | Self::Weight(..) => Operator::ShiftedBoundary,
        }
    }

    /// Whether the faulty rule fires only where the right one does, so that only a step that takes it can expose it.
    pub fn is_narrow(&self) -> bool {
        matches!(
            self,
            Self::Missing
                | Self::Statement(_)
                | Self::Target(..)
                | Self::Output(..)
                | Self::Value { .. }
                | Self::Assertion(_)
        )
    }
}

impl Mutant {
    /// The products that have the faulty rule.
    pub fn condition(&self, model: &Model, conditions: &mut Conditions) -> Condition {
        let rule = &model.rules[self.rule];
        match self.change {
            Change::Missing => Condition::FALSE,
            Change::Guard(guard) => {
                let places = rule.take.iter().chain(&rule.give).map(|&place| model.places[place].guard.condition);
                let part = rule.take.first().map(|&place| model.parts[model.part_of(place)].condition);
                let context = places.chain(part).flat_map(|it| conditions.conjuncts(it)).collect_vec();
                // A condition that has folded to false no longer tells which parts of it were the guard's.
                if rule.condition == Condition::FALSE && matches!(model.control, Control::Parts) {
                    return conditions.and(context.into_iter().chain([guard]));
                }
                let stays =
                    |it: &Condition| context.contains(it) || !conditions.conjuncts(rule.guard.condition).contains(it);
                let rest = conditions.conjuncts(rule.condition).filter(stays).collect_vec();
                conditions.and(rest.into_iter().chain([guard]))
            }
            _ => rule.condition,
        }
    }

    /// The faulty rule of a machine or an entity, given its [condition](Self::condition).
    pub fn applied(&self, model: &Model, condition: Condition) -> Rule {
        let mut rule = Rule { condition, ..model.rules[self.rule].clone() };
        let (outputs, data) = (&mut rule.interaction.outputs, rule.data.as_mut().map(Arc::make_mut));
        match (&self.change, data) {
            (&Change::Target(index, place), _) => rule.give[index] = place,
            (&Change::Statement(index), Some(data)) => _ = data.effects.remove(index),
            (Change::Boundary { guard, .. }, Some(data)) => data.when = Some(((**guard).clone(), rule.span)),
            (change, Some(RuleData { dialogue: Some(dialogue), .. })) => change.alter(dialogue, model),
            (&Change::Input(action), _) => rule.interaction.input = Some(action),
            (Change::Output(_, Some(name)), data) if outputs.is_empty() => {
                outputs.push(name.clone());
                data.into_iter().for_each(|data| data.arguments.push(Vec::new()));
            }
            (Change::Output(index, Some(name)), _) => outputs[*index] = name.clone(),
            (&Change::Output(index, None), data) => {
                outputs.remove(index);
                data.into_iter().for_each(|data| _ = data.arguments.remove(index));
            }
            (&Change::Value { output, argument }, Some(data)) => {
                let term = &mut data.arguments[output][argument].term;
                *term = plus(term, 1, rule.span);
            }
            _ => {}
        }
        rule
    }

    /// What is wrong, to follow the rule's name.
    pub fn describe(&self, model: &Model, features: &FeatureModel, conditions: &Conditions) -> String {
        let (rule, place) = (&model.rules[self.rule], |place: PlaceId| Quoted(&model.places[place].name));
        let outputs = match rule.dialogue() {
            Some(dialogue) => dialogue.events().map(|event| &event.name).collect_vec(),
            None => rule.interaction.outputs.iter().collect(),
        };
        match &self.change {
            Change::Missing => "is missing".to_owned(),
            &Change::Statement(index) => format!("does not {}", statement(model, rule, &statements(rule)[index])),
            &Change::Target(_, other) if rule.give.len() == 1 => format!("leads to {}", place(other)),
            &Change::Target(index, other) => format!("leads to {} for {}", place(other), place(rule.give[index])),
            &Change::Input(action) => format!("is taken on {}", Quoted(&model.actions[action])),
            &Change::Commands(other) => format!("has the commands of {}", Quoted(&model.rules[other].name)),
            &Change::Assertion(index) => {
                format!("fails `{}`", firing(model, self.rule).iter().map(|acts| &acts.children()[index]).format(""))
            }
            &Change::Weight(index, weight) => format!("takes {weight} from {}", place(rule.take[index])),
            Change::Output(_, Some(name)) if outputs.is_empty() => format!("gives {}", Quoted(name)),
            Change::Output(index, Some(name)) => format!("gives {} for {}", Quoted(name), Quoted(outputs[*index])),
            Change::Output(index, None) => format!("does not give {}", Quoted(outputs[*index])),
            Change::Value { output, argument } => {
                format!("gives 1 too much in argument {} of {}", argument + 1, Quoted(outputs[*output]))
            }
            Change::Guard(Condition::TRUE) => "has no `if`".to_owned(),
            &Change::Guard(guard) => format!("has `if {}`", show(conditions, guard, features)),
            Change::Boundary { index, how, .. } => format!("has a `when` whose comparison {} {how}", index + 1),
        }
    }
}

pub fn statements(rule: &Rule) -> &[Effect] {
    rule.data.as_ref().map_or(&[], |data| &data.effects)
}

pub fn has_fewer_statements(rule: RuleId, wrong: &Model, right: &Model) -> bool {
    statements(&wrong.rules[rule]).len() < statements(&right.rules[rule]).len()
}

fn statement(model: &Model, rule: &Rule, effect: &Effect) -> String {
    let part = &model.parts[model.part_of(rule.take[0])];
    match *effect {
        Effect::Assign { variable, .. } => format!("assign {}", Quoted(&model.variables[part.variable(variable)].name)),
        Effect::Start(timer) => format!("start {}", Quoted(&model.timers[part.timer(timer)].name)),
        Effect::Cancel(timer) => format!("cancel {}", Quoted(&model.timers[part.timer(timer)].name)),
    }
}
