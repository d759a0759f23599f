//! Data expressions that are known to be well typed, and their values.

use super::{SequenceKind, Type, Value};
use crate::logic::Condition;
use crate::source::Span;

/// The machine that declares a variable or a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner(u32);
cranelift_entity::entity_impl!(Owner);

/// What a term reads from outside. Variables and states are numbered within their machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    Parameter(usize),
    Variable(Owner, usize),
    InState(Owner, usize),
    Feature(Condition),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Constant(Value),
    Leaf(Leaf),
    Not(Box<Term>),
    /// Evaluated from the left, and only as far as needed.
    All(Vec<Term>),
    Any(Vec<Term>),
    Compare(Comparison, Box<[Term; 2]>),
    /// With the place to blame if it fails.
    Compute(Arithmetic, Box<[Term; 2]>, Span),
    /// `test ? then : otherwise`
    Choose(Box<[Term; 3]>),
    Length(SequenceKind, Box<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// Towards zero, as in Rust.
    Divide,
    Remainder,
}

/// Why a term has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    DivisionByZero(Span),
    /// A number has grown past what splc counts with.
    TooLarge,
}

impl Term {
    pub const TRUE: Self = Self::Constant(Value::Bool(true));

    pub fn int(value: i128) -> Self {
        Self::Constant(Value::Int(value))
    }

    pub fn compare(comparison: Comparison, left: Self, right: Self) -> Self {
        Self::Compare(comparison, Box::new([left, right]))
    }

    #[must_use]
    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn evaluate(&self, read: &mut dyn FnMut(Leaf) -> Result<Value, Failure>) -> Result<Value, Failure> {
        Ok(match self {
            Self::Constant(value) => value.clone(),
            Self::Leaf(leaf) => read(*leaf)?,
            Self::Not(inner) => Value::Bool(!inner.evaluate(read)?.is_true()),
            Self::All(terms) | Self::Any(terms) => {
                let decisive = matches!(self, Self::Any(_));
                for term in terms {
                    if term.evaluate(read)?.is_true() == decisive {
                        return Ok(Value::Bool(decisive));
                    }
                }
                Value::Bool(!decisive)
            }
            Self::Compare(comparison, sides) => {
                Value::Bool(comparison.holds(&sides[0].evaluate(read)?, &sides[1].evaluate(read)?))
            }
            Self::Compute(operation, sides, span) => {
                let (left, right) = (sides[0].evaluate(read)?.int(), sides[1].evaluate(read)?.int());
                let result = match operation {
                    Arithmetic::Divide | Arithmetic::Remainder if right == 0 => {
                        return Err(Failure::DivisionByZero(*span));
                    }
                    Arithmetic::Add => left.checked_add(right),
                    Arithmetic::Subtract => left.checked_sub(right),
                    Arithmetic::Multiply => left.checked_mul(right),
                    Arithmetic::Divide => left.checked_div(right),
                    Arithmetic::Remainder => left.checked_rem(right),
                };
                Value::Int(result.ok_or(Failure::TooLarge)?)
            }
            Self::Choose(parts) => parts[if parts[0].evaluate(read)?.is_true() { 1 } else { 2 }].evaluate(read)?,
            Self::Length(kind, inner) => match inner.evaluate(read)? {
                Value::Text(text) => Value::Int(kind.length(&text) as i128),
                _ => Value::Int(0),
            },
        })
    }

    /// Its value, if it has one without reading anything.
    pub fn constant(&self) -> Option<Value> {
        self.evaluate(&mut |_| Err(Failure::TooLarge)).ok()
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Constant(_) | Self::Leaf(_) => &[],
            Self::Not(inner) | Self::Length(_, inner) => std::slice::from_ref(inner),
            Self::All(terms) | Self::Any(terms) => terms,
            Self::Compare(_, sides) | Self::Compute(_, sides, _) => &sides[..],
            Self::Choose(parts) => &parts[..],
        }
    }

    /// The term and every term inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut open = vec![self];
        std::iter::from_fn(move || open.pop().inspect(|term| open.extend(term.operands().iter().rev())))
    }

    pub fn leaves(&self) -> impl Iterator<Item = Leaf> {
        self.parts().filter_map(|term| if let Self::Leaf(leaf) = term { Some(*leaf) } else { None })
    }

    pub fn has_parameter(&self) -> bool {
        self.leaves().any(|leaf| matches!(leaf, Leaf::Parameter(_)))
    }

    /// A copy with `new` in the place of `old`, which is one of its [parts](Self::parts) and not merely equal to one.
    #[must_use]
    pub fn replacing(&self, old: &Self, new: &Self) -> Self {
        self.mapped(&|part| std::ptr::eq(part, old).then(|| new.clone()))
    }

    /// A copy with what `replace` gives in the place of each part for which it gives anything.
    #[must_use]
    pub fn mapped(&self, replace: &dyn Fn(&Self) -> Option<Self>) -> Self {
        let each = |term: &Self| term.mapped(replace);
        match self {
            _ if let Some(new) = replace(self) => new,
            Self::Constant(_) | Self::Leaf(_) => self.clone(),
            Self::Not(inner) => each(inner).negated(),
            Self::All(terms) => Self::All(terms.iter().map(each).collect()),
            Self::Any(terms) => Self::Any(terms.iter().map(each).collect()),
            Self::Compare(comparison, sides) => Self::Compare(*comparison, Box::new(sides.each_ref().map(each))),
            Self::Compute(operation, sides, span) => {
                Self::Compute(*operation, Box::new(sides.each_ref().map(each)), *span)
            }
            Self::Choose(parts) => Self::Choose(Box::new(parts.each_ref().map(each))),
            Self::Length(kind, inner) => Self::Length(*kind, Box::new(each(inner))),
        }
    }

    /// A term that is true when this one is outside a type of its kind.
    #[must_use]
    pub fn outside(&self, of: &Type) -> Self {
        let (size, min, max) = match *of {
            Type::Int { min, max } => (self.clone(), min, max),
            Type::Sequence { kind, min, max } => (Self::Length(kind, Box::new(self.clone())), min.into(), max.into()),
            _ => return Self::TRUE.negated(),
        };
        Self::Any(vec![
            Self::compare(Comparison::Less, size.clone(), Self::int(min)),
            Self::compare(Comparison::Less, Self::int(max), size),
        ])
    }

    /// A term that is true when evaluating this one divides by zero. `None` if it never can.
    pub fn divides_by_zero(&self) -> Option<Self> {
        let given = |premise: Self, term: &Self| Some(Self::All(vec![premise, term.divides_by_zero()?]));
        let cases: Vec<Self> = match self {
            Self::All(terms) => (0..terms.len())
                .filter_map(|at| {
                    terms[at].divides_by_zero().and_then(|_| given(Self::All(terms[..at].to_vec()), &terms[at]))
                })
                .collect(),
            Self::Any(terms) => (0..terms.len())
                .filter_map(|at| {
                    terms[at]
                        .divides_by_zero()
                        .and_then(|_| given(Self::Any(terms[..at].to_vec()).negated(), &terms[at]))
                })
                .collect(),
            Self::Choose(parts) => {
                let branches = [given(parts[0].clone(), &parts[1]), given(parts[0].clone().negated(), &parts[2])];
                parts[0].divides_by_zero().into_iter().chain(branches.into_iter().flatten()).collect()
            }
            Self::Compute(Arithmetic::Divide | Arithmetic::Remainder, sides, _)
                if sides[1].constant().is_none_or(|divisor| divisor.int() == 0) =>
            {
                sides
                    .iter()
                    .filter_map(Self::divides_by_zero)
                    .chain([Self::compare(Comparison::Equal, sides[1].clone(), Self::int(0))])
                    .collect()
            }
            _ => self.operands().iter().filter_map(Self::divides_by_zero).collect(),
        };
        (!cases.is_empty()).then_some(Self::Any(cases))
    }
}

impl Comparison {
    pub fn holds(self, left: &Value, right: &Value) -> bool {
        match self {
            Self::Equal => left == right,
            Self::Less => left < right,
            Self::LessOrEqual => left <= right,
        }
    }
}
