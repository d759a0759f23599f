//! UVL constraints as conditions over features, by running their postfix steps on a stack.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::arithmetic::{Allowance, Branch, Number, Term, decimal};
use super::postfix::{Call, Function, Postfix, Step};
use super::unsupported;
use crate::import::reader::{Read, Reader, error};
use crate::import::tree;
use crate::source::{Code, Span};
use crate::syntax::ast::{ExprId, ExprKind, Feature, ItemKind, Name, Operator};

/// A part of a comparison with more literals than this gets an auxiliary variable, so that it is written only once.
const MOST_INLINE_LITERALS: u32 = 24;
/// Looking for an attribute costs less than working out a partial sum.
const FEATURES_PER_UNIT_OF_WORK: usize = 16;

enum Value {
    /// A feature or an attribute, depending on how it is used.
    Reference(SmolStr),
    Condition(ExprId),
    /// Operands of `&` or of `|`, to which more may be added.
    Chain(Junction, VecDeque<ExprId>),
    Term(Term),
}

#[derive(Clone, Copy, PartialEq)]
enum Junction {
    And,
    Or,
}

type Operand = (Value, Span);

pub struct Translator<'a, 'r, 'c> {
    reader: &'a mut Reader<'r, 'c>,
    /// The features, each before those below it. Terms know a feature by its place here.
    features: Vec<&'a Feature>,
    /// For each feature, its place and the places below it.
    subtrees: FxHashMap<&'a str, Range<usize>>,
    auxiliaries: Vec<Feature>,
    /// Starts the names of the auxiliary variables.
    prefix: String,
    budget: Allowance,
}

impl<'a, 'r, 'c> Translator<'a, 'r, 'c> {
    pub fn new(root: &'a Feature, reader: &'a mut Reader<'r, 'c>) -> Self {
        let (features, auxiliaries, budget) = (Vec::new(), Vec::new(), Allowance::FULL);
        let prefix = tree::made_up_prefix(reader);
        let mut translator = Self { reader, features, subtrees: FxHashMap::default(), auxiliaries, prefix, budget };
        translator.list(root);
        translator
    }

    fn list(&mut self, feature: &'a Feature) {
        let start = self.features.len();
        self.features.push(feature);
        feature.groups.iter().flat_map(|group| &group.members).for_each(|member| self.list(member));
        self.subtrees.insert(&feature.name.text, start..self.features.len());
    }

    pub fn add(&mut self, constraint: Postfix) {
        let mut stack = Vec::new();
        let outcome = constraint.steps.into_iter().try_for_each(|(step, span)| {
            let result = self.step(step, span, &mut stack)?;
            stack.push(result);
            Ok(())
        });
        let outcome = outcome.and_then(|()| self.condition(pop(&mut stack)));
        if let Some(condition) = self.reader.recover(outcome) {
            self.reader.item(ItemKind::Constraint(condition), constraint.span);
        }
    }

    pub fn finish(self) {
        if let Some(span) = self.auxiliaries.first().map(|first| first.name.span) {
            let name = Name::new(self.prefix + "root", span);
            self.reader.item_first(ItemKind::Features(tree::auxiliary_root(name, self.auxiliaries)), span);
        }
    }

    fn step(&mut self, step: Step, span: Span, stack: &mut Vec<Operand>) -> Read<Operand> {
        let value = match step {
            Step::Reference(name) => Value::Reference(name),
            Step::Bool(value) => Value::Condition(self.reader.expr(ExprKind::Bool(value), span)),
            Step::Number(digits) => Value::Term(Term::constant(decimal(&digits, span)?)),
            Step::Text => return Err(unsupported(span, "a constraint on strings", "constraints compare only numbers")),
            Step::Call(call) => Value::Term(self.call(&call, span)?),
            Step::Bracket => pop(stack).0,
            Step::Not | Step::Negate => return self.unary(&step, span, pop(stack)),
            Step::And | Step::Or | Step::Binary(_) => {
                let (right, left) = (pop(stack), pop(stack));
                let span = left.1.to(right.1);
                let value = match step {
                    Step::Binary(operator) => self.binary(operator, left, right)?,
                    Step::And => self.join(Junction::And, left, right)?,
                    _ => self.join(Junction::Or, left, right)?,
                };
                return Ok((value, span));
            }
        };
        Ok((value, span))
    }

    fn unary(&mut self, step: &Step, sign: Span, operand: Operand) -> Read<Operand> {
        let span = sign.to(operand.1);
        if let Step::Negate = step {
            let zero = (Value::Term(Term::constant(Number::ZERO)), sign);
            return Ok((self.binary(Operator::Subtract, zero, operand)?, span));
        }
        let operand = self.condition(operand)?;
        Ok((Value::Condition(self.reader.expr(ExprKind::Not(operand), span)), span))
    }

    /// Moves the shorter chain into the longer, so that nesting to either side costs little.
    fn join(&mut self, junction: Junction, left: Operand, right: Operand) -> Read<Value> {
        let mut operands = |operand: Operand| match operand {
            (Value::Chain(same, operands), _) if same == junction => Ok(operands),
            other => self.condition(other).map(|condition| VecDeque::from([condition])),
        };
        let (mut left, mut right) = (operands(left)?, operands(right)?);
        if left.len() >= right.len() {
            left.append(&mut right);
            return Ok(Value::Chain(junction, left));
        }
        left.into_iter().rev().for_each(|operand| right.push_front(operand));
        Ok(Value::Chain(junction, right))
    }

    fn binary(&mut self, operator: Operator, left: Operand, right: Operand) -> Read<Value> {
        let span = left.1.to(right.1);
        if let Operator::Implies | Operator::Iff = operator {
            let kind = ExprKind::Binary(operator, self.condition(left)?, self.condition(right)?);
            return Ok(Value::Condition(self.reader.expr(kind, span)));
        }
        let (left, right) = (self.term(left)?, self.term(right)?);
        if let Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide = operator {
            return left.apply(operator, right, &mut self.budget).map(Value::Term).map_err(|excess| excess.at(span));
        }
        let diagram = left.compare(operator, right, &mut self.budget).map_err(|excess| excess.at(span))?;
        let mut parts = Vec::with_capacity(diagram.nodes.len());
        for node in &diagram.nodes {
            let part = self.choice(node.feature, [node.on, node.off], &parts, span);
            parts.push(part);
        }
        Ok(Value::Condition(match diagram.root {
            Branch::Decided(value) => self.reader.expr(ExprKind::Bool(value), span),
            Branch::Node(node) => parts[node].0,
        }))
    }

    /// The condition of one node of a decision diagram, and how many literals it has. `parts` has the earlier nodes'.
    fn choice(&mut self, feature: usize, branches: [Branch; 2], parts: &[(ExprId, u32)], span: Span) -> (ExprId, u32) {
        let on = self.reader.expr(ExprKind::Name(self.features[feature].name.text.clone()), span);
        let off = self.reader.expr(ExprKind::Not(on), span);
        let (kind, literals) = match (branches, [on, off]) {
            ([Branch::Decided(value), Branch::Decided(_)], _) => return (if value { on } else { off }, 1),
            ([Branch::Decided(value), Branch::Node(node)], [deciding, other])
            | ([Branch::Node(node), Branch::Decided(value)], [other, deciding]) => {
                let (rest, literals) = parts[node];
                (
                    if value { ExprKind::Or(vec![deciding, rest]) } else { ExprKind::And(vec![other, rest]) },
                    literals + 1,
                )
            }
            ([Branch::Node(with), Branch::Node(without)], _) => {
                let cases = [(on, with), (off, without)];
                let cases = cases.map(|(test, node)| self.reader.expr(ExprKind::And(vec![test, parts[node].0]), span));
                (ExprKind::Or(cases.into()), parts[with].1 + parts[without].1 + 2)
            }
        };
        let condition = self.reader.expr(kind, span);
        if literals > MOST_INLINE_LITERALS { (self.define(condition, span), 1) } else { (condition, literals) }
    }

    /// A new auxiliary variable that equals the condition, so that the number of solutions stays the same.
    fn define(&mut self, condition: ExprId, span: Span) -> ExprId {
        let name = format_smolstr!("{}{}", self.prefix, self.auxiliaries.len() + 1);
        self.auxiliaries.push(tree::auxiliary(Name::new(name.clone(), span)));
        let variable = self.reader.expr(ExprKind::Name(name), span);
        let definition = self.reader.expr(ExprKind::Binary(Operator::Iff, variable, condition), span);
        self.reader.item(ItemKind::Constraint(definition), span);
        variable
    }

    fn condition(&mut self, (value, span): Operand) -> Read<ExprId> {
        let kind = match value {
            Value::Condition(condition) => return Ok(condition),
            Value::Reference(name) if name.contains('.') && self.is_attribute(&name) => {
                return Err(unsupported(span, "an attribute as a condition", "an attribute is compared as a number"));
            }
            Value::Reference(name) => ExprKind::Name(name),
            Value::Chain(Junction::And, operands) => ExprKind::And(operands.into()),
            Value::Chain(Junction::Or, operands) => ExprKind::Or(operands.into()),
            Value::Term(_) => {
                let label = "compare it with something, or put a name with a hyphen in double quotes";
                return Err(error(Code::Syntax, span, "a number cannot be a condition", label));
            }
        };
        Ok(self.reader.expr(kind, span))
    }

    fn is_attribute(&self, reference: &str) -> bool {
        let owner = reference.rsplit_once('.').filter(|_| !self.subtrees.contains_key(reference));
        owner.is_some_and(|(owner, _)| self.subtrees.contains_key(owner))
    }

    fn term(&self, (value, span): Operand) -> Read<Term> {
        match value {
            Value::Term(term) => Ok(term),
            Value::Reference(name) => self.attribute(&Name::new(name, span)).map(|one| Term::weighted([one])),
            _ => Err(error(Code::Syntax, span, "a condition cannot be a number", "expected a number or an attribute")),
        }
    }

    /// The feature and the value that `Feature.attribute` refers to.
    fn attribute(&self, reference: &Name) -> Read<(usize, Number)> {
        let span = reference.span;
        if self.subtrees.contains_key(reference.text.as_str()) {
            return Err(unsupported(span, "a constraint on a feature's value", "a feature is only on or off"));
        }
        let (owner, key) = reference.text.rsplit_once('.').unwrap_or((&reference.text, ""));
        let feature = self.subtree(owner, span)?.start;
        let value = self.value(feature, key, span)?.ok_or_else(|| {
            error(Code::UnknownName, span, format!("`{owner}` has no attribute `{key}`"), "not declared")
        })?;
        Ok((feature, value))
    }

    fn subtree(&self, feature: &str, span: Span) -> Read<Range<usize>> {
        let unknown = || error(Code::UnknownName, span, format!("there is no feature `{feature}`"), "not declared");
        self.subtrees.get(feature).cloned().ok_or_else(unknown)
    }

    /// An attribute's number, read again from the file, because `0.1` has no exact binary form.
    fn value(&self, feature: usize, key: &str, used_at: Span) -> Read<Option<Number>> {
        let sources = &self.reader.context.sources;
        let mut attributes = self.features[feature].attributes.iter();
        let Some(attribute) = attributes.find(|it| sources.text(it.name.span).trim_matches('"') == key) else {
            return Ok(None);
        };
        match attribute.value.map(|value| &self.reader.tree.exprs[value]) {
            Some(value) if matches!(value.kind, ExprKind::Int(_) | ExprKind::Decimal(_) | ExprKind::Negate(_)) => {
                decimal(sources.text(value.span), value.span).map(Some)
            }
            _ => {
                let construct = "a constraint on an attribute that is no number";
                let refusal = unsupported(used_at, construct, "constraints compare only numbers");
                Err(refusal.label(attribute.name.span, "declared here").into())
            }
        }
    }

    fn call(&mut self, call: &Call, span: Span) -> Read<Term> {
        let round = match call.function {
            Function::Sum | Function::Average => return self.aggregate(call, span),
            Function::Length => return Err(unsupported(span, "the function `len`", "features hold no strings")),
            Function::Floor => Number::floor,
            Function::Ceiling => Number::ceil,
        };
        let (feature, value) = self.attribute(&call.subject)?;
        Ok(Term::weighted([(feature, round(&value))]))
    }

    fn aggregate(&mut self, call: &Call, span: Span) -> Read<Term> {
        let Name { text: key, span: key_span } = &call.subject;
        let scope = call.below.as_ref().map(|below| self.subtree(&below.text, below.span)).transpose()?;
        let (scope, mut values) = (scope.unwrap_or(0..self.features.len()), Vec::new());
        self.budget.spend(scope.len() / FEATURES_PER_UNIT_OF_WORK).map_err(|excess| excess.at(span))?;
        for feature in scope {
            values.extend(self.value(feature, key, *key_span)?.map(|value| (feature, value)));
        }
        if values.is_empty() && (self.subtrees.contains_key(key.as_str()) || self.is_attribute(key)) {
            return Err(unsupported(span, "a sum or average over one feature", "a feature has no values or copies"));
        }
        if values.is_empty() {
            return Err(error(
                Code::UnknownName,
                *key_span,
                format!("no feature here has `{key}`"),
                "no such attribute",
            ));
        }
        let count = Term::weighted(values.iter().map(|&(feature, _)| (feature, Number::ONE)));
        match (Term::weighted(values), call.function) {
            (sum, Function::Sum) => Ok(sum),
            (sum, _) => sum.apply(Operator::Divide, count, &mut self.budget).map_err(|excess| excess.at(span)),
        }
    }
}

fn pop(stack: &mut Vec<Operand>) -> Operand {
    stack.pop().expect("the parser puts every operator after its operands")
}
