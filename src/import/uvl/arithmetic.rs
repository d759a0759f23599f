//! Comparisons of attribute values, as decision diagrams over the features that have those attributes.
//!
//! An attribute counts as its value where its feature is on and as 0 where it is off, and a comparison that divides
//! by zero is false; both as in UVL's Java library. Numbers are exact fractions.
//!
//! A term is a calculation over weighted sums of features. The diagram decides one feature per level, and choices
//! that leave the same partial sums share a node, so the cost is the number of features times the number of distinct
//! partial sums. This is the construction of Eén and Sörensson, "Translating Pseudo-Boolean Constraints into SAT".

use std::cmp::Ordering;
use std::collections::BTreeMap;

use itertools::Itertools;
use num_rational::Ratio;
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub};
use rustc_hash::FxHashMap;

use crate::import::reader::{Read, error};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::Operator;

pub type Number = Ratio<i128>;

pub fn decimal(text: &str, span: Span) -> Read<Number> {
    let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let digits: Option<i64> = text.replace(['.', ' ', '\t'], "").parse().ok();
    let number = digits.zip(10i128.checked_pow(places as u32)).map(|(digits, scale)| Number::new(digits.into(), scale));
    number.ok_or_else(|| Excess::Digits.at(span))
}

/// Why a calculation was given up.
#[derive(Clone, Copy)]
pub enum Excess {
    Digits,
    Work,
}

impl Excess {
    pub fn at(self, span: Span) -> Box<Diagnostic> {
        let label = match self {
            Self::Digits => "its numbers have too many digits to calculate with exactly",
            Self::Work => "its attributes add up to too many different totals; rounder values would help",
        };
        error(Code::Limit, span, "this arithmetic is too large to turn into a condition over features", label)
    }
}

/// The work that is left for the arithmetic of one model, counted in partial sums.
pub struct Allowance(usize);

impl Allowance {
    pub const FULL: Self = Self(500_000);

    pub fn spend(&mut self, work: usize) -> Result<(), Excess> {
        self.0 = self.0.saturating_sub(work);
        if self.0 > 0 { Ok(()) } else { Err(Excess::Work) }
    }
}

/// `None` for a division by zero.
fn calculate(left: &Number, operator: Operator, right: &Number) -> Result<Option<Number>, Excess> {
    let result = match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        _ if *right == Number::ZERO => return Ok(None),
        _ => left.checked_div(right),
    };
    result.map(Some).ok_or(Excess::Digits)
}

fn add(left: &Number, right: &Number) -> Result<Number, Excess> {
    left.checked_add(right).ok_or(Excess::Digits)
}

/// A constant, plus the weight of each feature that is on.
#[derive(Default)]
struct Sum {
    constant: Number,
    weights: BTreeMap<usize, Number>,
}

impl Sum {
    /// Applies the operator to the constant and to each weight that `other` has, or, for a factor, to all of them.
    fn apply(&mut self, operator: Operator, other: &Self) -> Result<(), Excess> {
        let update =
            |number: &mut Number, by| calculate(number, operator, by).map(|new| *number = new.unwrap_or(*number));
        update(&mut self.constant, &other.constant)?;
        if let Operator::Multiply | Operator::Divide = operator {
            return self.weights.values_mut().try_for_each(|weight| update(weight, &other.constant));
        }
        other.weights.iter().try_for_each(|(&feature, by)| update(self.weights.entry(feature).or_default(), by))
    }
}

/// A calculation in postfix order, where `None` takes the next sum. A linear one is a single sum.
pub struct Term {
    sums: Vec<Sum>,
    steps: Vec<Option<Operator>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Branch {
    Decided(bool),
    /// An index into [`Diagram::nodes`].
    Node(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub feature: usize,
    pub on: Branch,
    pub off: Branch,
}

/// A reduced decision diagram. Each node comes after those that it branches to.
pub struct Diagram {
    pub nodes: Vec<Node>,
    pub root: Branch,
}

impl Term {
    pub fn constant(constant: Number) -> Self {
        Self { sums: vec![Sum { constant, ..Sum::default() }], steps: vec![None] }
    }

    pub fn weighted(weights: impl IntoIterator<Item = (usize, Number)>) -> Self {
        Self { sums: vec![Sum { weights: weights.into_iter().collect(), ..Sum::default() }], steps: vec![None] }
    }

    pub fn apply(mut self, operator: Operator, mut right: Self, budget: &mut Allowance) -> Result<Self, Excess> {
        if let ([first], [second]) = (&mut self.sums[..], &mut right.sums[..]) {
            if operator == Operator::Multiply && first.weights.is_empty() {
                std::mem::swap(first, second);
            }
            let (stays_linear, work) = match operator {
                Operator::Multiply => (second.weights.is_empty(), first.weights.len()),
                Operator::Divide => (second.weights.is_empty() && second.constant != Number::ZERO, first.weights.len()),
                _ => (true, second.weights.len()),
            };
            if stays_linear {
                budget.spend(work)?;
                return first.apply(operator, second).map(|()| self);
            }
        }
        budget.spend(right.steps.len())?;
        self.sums.append(&mut right.sums);
        self.steps.extend(right.steps.into_iter().chain([Some(operator)]));
        Ok(self)
    }

    pub fn compare(self, relation: Operator, right: Self, budget: &mut Allowance) -> Result<Diagram, Excess> {
        Comparison { difference: self.apply(Operator::Subtract, right, budget)?, relation }.diagram(budget)
    }

    /// The term's value when its sums have these; `None` if it divides by zero.
    fn value(&self, sums: &[Number]) -> Result<Option<Number>, Excess> {
        let (mut stack, mut sums) = (Vec::new(), sums.iter().copied());
        for step in &self.steps {
            let value = match step.map(|operator| (operator, stack.pop().flatten(), stack.pop().flatten())) {
                None => sums.next(),
                Some((operator, Some(right), Some(left))) => calculate(&left, operator, &right)?,
                Some(_) => None,
            };
            stack.push(value);
        }
        Ok(stack.pop().flatten())
    }
}

/// How a term relates to zero.
struct Comparison {
    difference: Term,
    relation: Operator,
}

impl Comparison {
    fn diagram(&self, budget: &mut Allowance) -> Result<Diagram, Excess> {
        let sums = &self.difference.sums;
        let features: Vec<usize> = sums.iter().flat_map(|sum| sum.weights.keys().copied()).sorted().dedup().collect();
        let reach = self.reach(&features)?;
        let start: Vec<Number> = sums.iter().map(|sum| sum.constant).collect();
        if let Some(value) = self.verdict(&start, reach[0])? {
            return Ok(Diagram { nodes: Vec::new(), root: Branch::Decided(value) });
        }
        let (mut levels, mut open) = (Vec::new(), vec![start]);
        for (&feature, &reach) in features.iter().zip(&reach[1..]) {
            budget.spend(open.len() * self.difference.steps.len())?;
            let (mut next, mut places) = (Vec::new(), FxHashMap::default());
            let mut branch = |totals: Vec<Number>| {
                Ok(self.verdict(&totals, reach)?.map(Branch::Decided).unwrap_or_else(|| {
                    Branch::Node(*places.entry(totals).or_insert_with_key(|totals| {
                        next.push(totals.clone());
                        next.len() - 1
                    }))
                }))
            };
            let level = open.into_iter().map(|totals| {
                let weights = sums.iter().map(|sum| sum.weights.get(&feature).unwrap_or(&Number::ZERO));
                let with = totals.iter().zip(weights).map(|(total, weight)| add(total, weight)).try_collect()?;
                Ok(Node { feature, on: branch(with)?, off: branch(totals)? })
            });
            levels.push(level.collect::<Result<Vec<Node>, Excess>>()?);
            open = next;
        }
        Ok(reduce(levels))
    }

    /// For each level, the least and the most that the features from there on can add to a linear term. For any other
    /// term it is known only at the end.
    fn reach(&self, features: &[usize]) -> Result<Vec<Option<[Number; 2]>>, Excess> {
        let mut reach = vec![None; features.len()];
        reach.push(Some([Number::ZERO; 2]));
        if let [sum] = &self.difference.sums[..] {
            let [mut least, mut most] = [Number::ZERO; 2];
            for (level, weight) in sum.weights.values().enumerate().rev() {
                let end = if *weight < Number::ZERO { &mut least } else { &mut most };
                *end = add(end, weight)?;
                reach[level] = Some([least, most]);
            }
        }
        Ok(reach)
    }

    /// The answer, if no choice of the remaining features can change it.
    fn verdict(&self, totals: &[Number], reach: Option<[Number; 2]>) -> Result<Option<bool>, Excess> {
        let Some([least, most]) = reach else { return Ok(None) };
        let Some(value) = self.difference.value(totals)? else { return Ok(Some(false)) };
        let possible = add(&value, &least)?.cmp(&Number::ZERO)..=add(&value, &most)?.cmp(&Number::ZERO);
        let signs = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
        Ok(signs.filter(|sign| possible.contains(sign)).map(|sign| self.holds(sign)).all_equal_value().ok())
    }

    fn holds(&self, sign: Ordering) -> bool {
        match self.relation {
            Operator::Less => sign.is_lt(),
            Operator::LessOrEqual => sign.is_le(),
            Operator::Greater => sign.is_gt(),
            Operator::GreaterOrEqual => sign.is_ge(),
            Operator::NotEqual => sign.is_ne(),
            _ => sign.is_eq(),
        }
    }
}

/// Merges equal nodes and drops idle ones, from the last level up. A branch in `levels` points into the next level.
fn reduce(levels: Vec<Vec<Node>>) -> Diagram {
    let (mut nodes, mut known, mut below) = (Vec::new(), FxHashMap::default(), Vec::new());
    for level in levels.into_iter().rev() {
        let reduced = level.into_iter().map(|node| {
            let [on, off] =
                [node.on, node.off].map(|branch| if let Branch::Node(at) = branch { below[at] } else { branch });
            if on == off {
                return on;
            }
            *known.entry(Node { on, off, ..node }).or_insert_with_key(|&node| {
                nodes.push(node);
                Branch::Node(nodes.len() - 1)
            })
        });
        below = reduced.collect();
    }
    Diagram { nodes, root: below[0] }
}
