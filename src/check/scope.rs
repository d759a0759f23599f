//! Declarations of data: enums, constants, variables and timers, and the names that they bind.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::names::{duplicate, unknown};
use super::typing::{Typed, Typing, ZERO};
use crate::logic::data::{SequenceKind, Term, Type, Value};
use crate::source::{Code, Diagnostic, Diagnostics, Span};
use crate::syntax::ast::{self, Definition, ExprId, Name};

#[derive(Clone, Debug)]
pub enum Binding {
    Value(Typed),
    Variant(Type),
    Type(Type),
    /// By its number in its machine.
    Timer(usize),
    /// Its declaration had an error, so its uses get none.
    Broken,
}

#[derive(Clone, Debug, Default)]
pub struct Scope(FxHashMap<SmolStr, (Binding, Span)>);

impl Scope {
    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.0.get(name).map(|(binding, _)| binding)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(SmolStr::as_str)
    }

    /// Two enums may have a variant of one name; the type that is expected tells them apart.
    pub fn bind(&mut self, name: &Name, binding: Binding, diagnostics: &mut Diagnostics) {
        match (self.0.get(&name.text), &binding) {
            (None, _) => _ = self.0.insert(name.text.clone(), (binding, name.span)),
            (Some((Binding::Variant(first), _)), Binding::Variant(second)) if first != second => {}
            (Some(&(_, first)), _) => diagnostics.push(duplicate("name", name, first)),
        }
    }

    /// Binds `Owner.name`, unless that is taken.
    pub fn bind_within(&mut self, owner: &str, name: &Name, value: Typed) {
        self.0.entry(format_smolstr!("{owner}.{}", name.text)).or_insert((Binding::Value(value), name.span));
    }

    /// Adds a definition, which may use what this scope and the typing's have.
    pub fn define(&mut self, definition: &Definition, typing: &mut Typing) {
        match definition {
            Definition::Enum { name, variants } => {
                if variants.is_empty() {
                    typing.refuse::<()>(
                        Diagnostic::new(Code::InvalidValue, format!("`{}` has no values", name.text))
                            .label(name.span, "an enum needs at least one"),
                    );
                }
                let of = Type::Enum {
                    name: name.text.clone(),
                    variants: variants.iter().map(|variant| variant.text.clone()).collect(),
                };
                self.bind(name, Binding::Type(of.clone()), typing.reader.diagnostics);
                for variant in variants {
                    self.bind(variant, Binding::Variant(of.clone()), typing.reader.diagnostics);
                    self.bind_within(
                        &name.text,
                        variant,
                        Typed { term: Term::Constant(Value::Text(variant.text.clone())), of: of.clone() },
                    );
                }
            }
            Definition::Const { name, value } => {
                let value = typing.within(self).infer(*value, None);
                self.bind(name, value.map_or(Binding::Broken, Binding::Value), typing.reader.diagnostics);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: SmolStr,
    pub span: Span,
    pub of: Type,
    /// It reads nothing but features.
    pub initial: Term,
}

/// It expires no sooner than `min` and no later than `max` microseconds after its start.
#[derive(Clone, Debug)]
pub struct Timer {
    pub name: SmolStr,
    pub min: u64,
    pub max: u64,
}

impl<'r> Typing<'_, 'r> {
    /// The same, with one more scope innermost.
    pub fn within<'s>(&'s mut self, scope: &'s Scope) -> Typing<'s, 'r> {
        Typing {
            features: self.features,
            reader: self.reader,
            exprs: self.exprs,
            scopes: [scope].into_iter().chain(self.scopes.iter().copied()).collect(),
        }
    }

    pub fn declared_type(&mut self, parameter: &ast::Parameter) -> Option<Type> {
        let name = &parameter.type_name;
        let kind = match (name.text.as_str(), parameter.bounds) {
            ("int", None) => return Some(Type::UNRANGED),
            ("int", Some(bounds @ ast::Value::Range(..))) => {
                return self.bounds(bounds, &ZERO, "a range").map(|(min, max)| Type::Int { min, max });
            }
            ("int", Some(bounds)) => {
                return self.refuse(
                    Diagnostic::new(Code::InvalidValue, "`int` takes a range")
                        .label(self.exprs.span_of(bounds), "write both ends, as in `int 0..255`"),
                );
            }
            ("text", _) => SequenceKind::Text,
            ("bits", _) => SequenceKind::Bits,
            ("octets", _) => SequenceKind::Octets,
            (_, Some(bounds)) if name.text == "bool" || self.lookup(&name.text).is_some() => {
                return self.refuse(
                    Diagnostic::new(Code::InvalidValue, format!("`{}` takes no range", name.text))
                        .label(self.exprs.span_of(bounds), "remove this"),
                );
            }
            ("bool", _) => return Some(Type::Bool),
            _ => return self.enum_type(name),
        };
        let Some(bounds) = parameter.bounds else { return Some(Type::Sequence { kind, min: 0, max: Type::LONGEST }) };
        let (min, max) = self.bounds(bounds, &ZERO, "a length")?;
        if min < 0 || max > Type::LONGEST.into() {
            return self.refuse(
                Diagnostic::new(Code::Limit, format!("a length must be from 0 to {}", Type::LONGEST))
                    .label(self.exprs.span_of(bounds), "outside that"),
            );
        }
        Some(Type::Sequence { kind, min: min as u32, max: max as u32 })
    }

    fn enum_type(&mut self, name: &Name) -> Option<Type> {
        if let Some(Binding::Type(of)) = self.lookup(&name.text) {
            return Some(of.clone());
        }
        let enums = self
            .scopes
            .iter()
            .flat_map(|scope| scope.names().filter(|name| matches!(scope.get(name), Some(Binding::Type(_)))))
            .collect_vec();
        self.refuse(unknown("type", name, enums.into_iter().chain(["bool", "int", "text", "bits", "octets"])))
    }

    /// The ends of a range; one value is both.
    fn bounds(&mut self, bounds: ast::Value, of: &Type, user: &str) -> Option<(i128, i128)> {
        const LARGEST: i128 = 1 << 64;
        let (min, max) = match bounds {
            ast::Value::One(only) => self.constant(only, of, user).map(|only| (only.int(), only.int()))?,
            ast::Value::Range(low, high) => (self.constant(low, of, user)?.int(), self.constant(high, of, user)?.int()),
        };
        let (code, problem) = match () {
            () if min > max => (Code::InvalidValue, "is empty: the smaller end goes first"),
            () if min < -LARGEST || max > LARGEST => (Code::Limit, "goes past 2^64"),
            () => return Some((min, max)),
        };
        self.refuse(
            Diagnostic::new(code, format!("this range {problem}")).label(self.exprs.span_of(bounds), "this range"),
        )
    }

    /// A variable with no initial value starts as the plainest of its type: false, zero, the first variant.
    pub fn variable(&mut self, parameter: &ast::Parameter, initial: Option<ExprId>) -> Option<Variable> {
        let (of, name) = (self.declared_type(parameter)?, &parameter.name);
        let initial = match (initial, &of) {
            (None, Type::Sequence { kind, min, .. }) => Term::Constant(kind.nth(*min as usize, 0)),
            (None, _) => Term::Constant(of.nth(0)),
            (Some(id), _) => self.value_for(id, &of, &format!("`{}`", name.text))?.term,
        };
        Some(Variable { name: name.text.clone(), span: name.span, of, initial })
    }

    /// An expression for something of a type. A constant outside its range is an error at once.
    pub fn value_for(&mut self, id: ExprId, of: &Type, user: &str) -> Option<Typed> {
        let typed = self.expect(id, of, user)?;
        match typed.term.constant().filter(|value| !of.contains(value)) {
            Some(value) => self.refuse(
                Diagnostic::new(Code::InvalidValue, format!("{user} cannot be {value}"))
                    .label(self.exprs[id].span, format!("this is no `{of}`")),
            ),
            None => Some(typed),
        }
    }

    pub fn timer(&mut self, name: &Name, duration: ast::Value) -> Option<Timer> {
        let (min, max) = self.bounds(duration, &Type::Duration, "a timer")?;
        Some(Timer { name: name.text.clone(), min: min as u64, max: max as u64 })
    }
}
