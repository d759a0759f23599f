//! Data expressions: what each name in one stands for, and whether the types agree.

use itertools::Itertools;
use smol_str::SmolStr;

use super::condition::ConditionReader;
use super::names::unknown;
use super::scope::{Binding, Scope};
use crate::logic::FeatureModel;
use crate::logic::data::{Arithmetic, Comparison, Leaf, SequenceKind, Term, Type, Value};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{ExprId, ExprKind, Exprs, Name, Operator};

/// Constants are written out where they are used, so a chain of them could double a term at every link.
const LARGEST_TERM: usize = 20_000;

#[derive(Clone, Debug)]
pub struct Typed {
    pub term: Term,
    pub of: Type,
}

/// Checks expressions. A method gives `None` once it has reported an error.
pub struct Typing<'a, 'r> {
    pub features: &'a FeatureModel,
    pub reader: &'a mut ConditionReader<'r>,
    pub exprs: &'a Exprs,
    /// The innermost first.
    pub scopes: Vec<&'a Scope>,
}

impl Typing<'_, '_> {
    pub fn refuse<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.reader.diagnostics.push(error);
        None
    }

    pub fn lookup(&self, name: &str) -> Option<&Binding> {
        self.scopes.iter().find_map(|scope| scope.get(name))
    }

    /// An expression of the same kind as `expected`, which is what `user` needs. Ranges are not compared.
    pub fn expect(&mut self, id: ExprId, expected: &Type, user: &str) -> Option<Typed> {
        let found = self.infer(id, Some(expected))?;
        if found.of.hull(expected).is_some() {
            return Some(found);
        }
        let (wanted, got) = (kind_of(expected), kind_of(&found.of));
        let error = Diagnostic::new(Code::WrongType, format!("{user} needs {wanted}, but this is {got}"))
            .label(self.exprs[id].span, format!("this is {got}"));
        self.refuse(match (expected, &found.of) {
            (Type::Bool, Type::Int { .. }) => error.help("compare it with something, as in `!= 0`"),
            (Type::Enum { variants, .. }, _) => error.help(format!(
                "its values are {}",
                variants.iter().take(12).map(|name| format!("`{name}`")).join(", ")
            )),
            (Type::Duration, Type::Int { .. }) => error.help("give it a unit, as in `200ms` or `3s`"),
            _ => error,
        })
    }

    /// The value of an expression that must not depend on anything.
    pub fn constant(&mut self, id: ExprId, expected: &Type, user: &str) -> Option<Value> {
        let value = self.expect(id, expected, user)?.term.constant();
        value.or_else(|| {
            self.refuse(
                Diagnostic::new(Code::InvalidValue, format!("{user} must be the same in every product and state"))
                    .label(self.exprs[id].span, "this is no constant"),
            )
        })
    }

    /// `hint` tells apart variants of the same name.
    pub fn infer(&mut self, id: ExprId, hint: Option<&Type>) -> Option<Typed> {
        let span = self.exprs[id].span;
        let literal = |value: Value, of: Type| Some(Typed { term: Term::Constant(value), of });
        let sequence = |kind: SequenceKind, text: SmolStr| {
            let length = kind.length(&text) as u32;
            literal(Value::Text(text), Type::Sequence { kind, min: length, max: length })
        };
        match &self.exprs[id].kind {
            ExprKind::Error => None,
            ExprKind::Bool(value) => literal(Value::Bool(*value), Type::Bool),
            &ExprKind::Int(value) => {
                literal(Value::Int(value.into()), Type::Int { min: value.into(), max: value.into() })
            }
            &ExprKind::Microseconds(value) => literal(Value::Int(value.into()), Type::Duration),
            ExprKind::Quoted(text)
                if hint.is_some_and(|hint| {
                    matches!(hint, Type::Enum { .. }) && hint.contains(&Value::Text(text.clone()))
                }) =>
            {
                self.named(text, span, hint)
            }
            ExprKind::Quoted(text) => sequence(SequenceKind::Text, text.clone()),
            ExprKind::Bits(digits) => sequence(SequenceKind::Bits, digits.clone()),
            ExprKind::Octets(digits) => sequence(SequenceKind::Octets, digits.to_ascii_uppercase().into()),
            ExprKind::Name(text) => self.named(text, span, hint),
            ExprKind::Path(path) => self.named(&path.iter().map(|name| &name.text).join(".").into(), span, hint),
            ExprKind::Not(inner) => Some(truth(self.truth(*inner, "`!`")?.negated())),
            ExprKind::Negate(inner) => Some(compute(
                Arithmetic::Subtract,
                Typed { term: Term::int(0), of: ZERO },
                self.expect(*inner, &ZERO, "`-`")?,
                span,
            )),
            ExprKind::And(operands) => Some(truth(Term::All(self.truths(operands, "`&&`")?))),
            ExprKind::Or(operands) => Some(truth(Term::Any(self.truths(operands, "`||`")?))),
            &ExprKind::Binary(operator, left, right) => self.binary(operator, [left, right], span),
            &ExprKind::Conditional([test, then, otherwise]) => {
                let (test, then) = (self.truth(test, "`?`"), self.infer(then, hint)?);
                let otherwise = self.expect(otherwise, &then.of, "the other branch")?;
                Some(choose(test?, then, otherwise))
            }
            ExprKind::Call(function, arguments) => self.call(function, arguments, span),
            ExprKind::Decimal(_) => self.refuse(
                Diagnostic::new(Code::WrongType, "data has whole numbers only")
                    .label(span, "this has a fraction")
                    .help("count in a smaller unit, such as cents"),
            ),
            ExprKind::Wildcard => self.refuse(
                Diagnostic::new(Code::WrongType, "`_` has no value")
                    .label(span, "it stands for any value only in a written test"),
            ),
        }
    }

    pub fn truth(&mut self, id: ExprId, user: &str) -> Option<Term> {
        Some(self.expect(id, &Type::Bool, user)?.term)
    }

    fn truths(&mut self, ids: &[ExprId], user: &str) -> Option<Vec<Term>> {
        ids.iter().map(|&id| self.truth(id, user)).collect_vec().into_iter().collect()
    }

    fn named(&mut self, text: &SmolStr, span: Span, hint: Option<&Type>) -> Option<Typed> {
        let variant = Value::Text(text.clone());
        let hinted = hint.filter(|hint| matches!(hint, Type::Enum { .. }) && hint.contains(&variant));
        match (self.lookup(text), hinted) {
            (None | Some(Binding::Variant(_)), Some(of)) => {
                Some(Typed { term: Term::Constant(variant), of: of.clone() })
            }
            (Some(Binding::Variant(of)), _) => Some(Typed { term: Term::Constant(variant), of: of.clone() }),
            (Some(Binding::Value(typed)), _) if typed.term.parts().nth(LARGEST_TERM).is_some() => self.refuse(
                Diagnostic::new(Code::Limit, format!("`{text}` stands for more than {LARGEST_TERM} operations"))
                    .label(span, "too large"),
            ),
            (Some(Binding::Value(typed)), _) => Some(typed.clone()),
            (Some(Binding::Broken), _) => None,
            (Some(Binding::Type(_) | Binding::Timer(_)), _) => self.refuse(
                Diagnostic::new(Code::WrongType, format!("`{text}` has no value"))
                    .label(span, "this names a type or a timer"),
            ),
            (None, None) => match self.features.find(text) {
                Some(var) => Some(truth(Term::Leaf(Leaf::Feature(self.reader.conditions.literal(var.on()))))),
                None => {
                    let known = self
                        .scopes
                        .iter()
                        .flat_map(|scope| scope.names())
                        .chain(self.features.visible().map(|(_, feature)| feature.name.as_str()));
                    self.refuse(unknown("variable, constant or feature", &Name::new(text.clone(), span), known))
                }
            },
        }
    }

    fn binary(&mut self, operator: Operator, [left, right]: [ExprId; 2], span: Span) -> Option<Typed> {
        let arithmetic = match operator {
            Operator::Implies | Operator::Iff => {
                let [left, right]: [Term; 2] = self.truths(&[left, right], "this operator")?.try_into().ok()?;
                return Some(truth(if operator == Operator::Iff {
                    Term::compare(Comparison::Equal, left, right)
                } else {
                    Term::Any(vec![left.negated(), right])
                }));
            }
            Operator::Equal | Operator::NotEqual => {
                let is_variant = |id: ExprId| matches!(&self.exprs[id].kind, ExprKind::Name(name) if matches!(self.lookup(name), Some(Binding::Variant(_))));
                let [first, second] = if is_variant(left) { [right, left] } else { [left, right] };
                let first = self.infer(first, None)?;
                let equal = Term::compare(
                    Comparison::Equal,
                    first.term,
                    self.expect(second, &first.of, "the comparison")?.term,
                );
                return Some(truth(if operator == Operator::Equal { equal } else { equal.negated() }));
            }
            Operator::Less | Operator::LessOrEqual | Operator::Greater | Operator::GreaterOrEqual => None,
            Operator::Add => Some(Arithmetic::Add),
            Operator::Subtract => Some(Arithmetic::Subtract),
            Operator::Multiply => Some(Arithmetic::Multiply),
            Operator::Divide => Some(Arithmetic::Divide),
            Operator::Remainder => Some(Arithmetic::Remainder),
        };
        let user = if arithmetic.is_some() { "arithmetic" } else { "the comparison" };
        let (left, right) = (self.expect(left, &ZERO, user), self.expect(right, &ZERO, user));
        let (left, right) = (left?, right?);
        Some(match (arithmetic, operator) {
            (Some(operation), _) => compute(operation, left, right, span),
            (_, Operator::Less) => truth(Term::compare(Comparison::Less, left.term, right.term)),
            (_, Operator::Greater) => truth(Term::compare(Comparison::Less, right.term, left.term)),
            (_, Operator::LessOrEqual) => truth(Term::compare(Comparison::LessOrEqual, left.term, right.term)),
            _ => truth(Term::compare(Comparison::LessOrEqual, right.term, left.term)),
        })
    }

    fn call(&mut self, function: &Name, arguments: &[ExprId], span: Span) -> Option<Typed> {
        let user = format!("`{}`", function.text);
        let result = match (function.text.as_str(), arguments) {
            ("len", &[only]) => match self.infer(only, None)? {
                Typed { term, of: Type::Sequence { kind, min, max } } => Typed {
                    term: Term::Length(kind, Box::new(term)),
                    of: Type::Int { min: min.into(), max: max.into() },
                },
                other => {
                    return self.refuse(
                        Diagnostic::new(Code::WrongType, "`len` needs text, bits or octets")
                            .label(self.exprs[only].span, format!("this is {}", kind_of(&other.of))),
                    );
                }
            },
            ("abs", &[only]) => {
                let value = self.expect(only, &ZERO, &user)?;
                let (min, max) = range(&value.of);
                let negated =
                    compute(Arithmetic::Subtract, Typed { term: Term::int(0), of: ZERO }, value.clone(), span);
                Typed {
                    of: Type::Int { min: 0, max: max.max(min.saturating_neg()) },
                    ..choose(Term::compare(Comparison::Less, value.term.clone(), Term::int(0)), negated, value)
                }
            }
            (name @ ("min" | "max"), &[a, b]) => {
                let (a, b) = (self.expect(a, &ZERO, &user), self.expect(b, &ZERO, &user));
                let (a, b) = (a?, b?);
                let pick = if name == "min" { i128::min } else { i128::max };
                let of =
                    Type::Int { min: pick(range(&a.of).0, range(&b.of).0), max: pick(range(&a.of).1, range(&b.of).1) };
                let is_less = Term::compare(Comparison::Less, a.term.clone(), b.term.clone());
                Typed { of, ..if name == "min" { choose(is_less, a, b) } else { choose(is_less, b, a) } }
            }
            (name @ ("len" | "abs" | "min" | "max"), _) => {
                let count = if matches!(name, "min" | "max") { "two arguments" } else { "one argument" };
                return self.refuse(
                    Diagnostic::new(Code::WrongType, format!("{user} takes {count}"))
                        .label(span, format!("this gives it {}", arguments.len())),
                );
            }
            _ => {
                return self.refuse(
                    unknown("function", function, ["abs", "min", "max", "len"])
                        .note("the functions are `abs`, `min`, `max` and `len`"),
                );
            }
        };
        // These write their arguments out twice, so nesting them doubles the term.
        let too_large = Diagnostic::new(Code::Limit, format!("this stands for more than {LARGEST_TERM} operations"))
            .label(span, "too large");
        if result.term.parts().nth(LARGEST_TERM).is_some() { self.refuse(too_large) } else { Some(result) }
    }
}

/// As an expected type, any number.
pub const ZERO: Type = Type::Int { min: 0, max: 0 };

pub fn kind_of(of: &Type) -> String {
    match of {
        Type::Bool => "a `bool`".to_owned(),
        Type::Int { .. } => "an `int`".to_owned(),
        Type::Enum { name, .. } => format!("a `{name}`"),
        Type::Sequence { kind, .. } => format!("`{kind}`"),
        Type::Duration => "a duration".to_owned(),
    }
}

fn truth(term: Term) -> Typed {
    Typed { term, of: Type::Bool }
}

fn range(of: &Type) -> (i128, i128) {
    if let Type::Int { min, max } = *of { (min, max) } else { (0, 0) }
}

fn choose(test: Term, then: Typed, otherwise: Typed) -> Typed {
    Typed {
        of: then.of.hull(&otherwise.of).unwrap_or(then.of),
        term: Term::Choose(Box::new([test, then.term, otherwise.term])),
    }
}

fn compute(operation: Arithmetic, left: Typed, right: Typed, span: Span) -> Typed {
    let ((a, b), (c, d)) = (range(&left.of), range(&right.of));
    let largest = |low: i128, high: i128| high.max(low.saturating_neg());
    let ends = match operation {
        Arithmetic::Add => vec![a.saturating_add(c), b.saturating_add(d)],
        Arithmetic::Subtract => vec![a.saturating_sub(d), b.saturating_sub(c)],
        Arithmetic::Multiply => itertools::iproduct!([a, b], [c, d]).map(|(x, y)| x.saturating_mul(y)).collect(),
        Arithmetic::Divide if c > 0 => vec![a / c, a / d, b / c, b / d],
        Arithmetic::Divide => vec![-largest(a, b), largest(a, b)],
        Arithmetic::Remainder => vec![a.max(1 - largest(c, d)).min(0), b.min(largest(c, d) - 1).max(0)],
    };
    let (min, max) = ends.into_iter().minmax().into_option().unwrap_or_default();
    let term = Term::Compute(operation, Box::new([left.term, right.term]), span);
    Typed { term: term.constant().map_or(term, Term::Constant), of: Type::Int { min, max } }
}
