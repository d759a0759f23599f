//! A UVL constraint, parsed into postfix order by Dijkstra's shunting yard.
//!
//! Exporters write a long clause as `(((A | B) | C) | D)`. Without recursion, such brackets can go far deeper than
//! the flat condition that they stand for.

use smol_str::{SmolStr, format_smolstr};

use super::outline::Parser;
use crate::import::reader::{Read, error};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{Name, Operator};

const MOST_OPEN_OPERATORS: usize = 20_000;

pub struct Postfix {
    pub steps: Vec<(Step, Span)>,
    pub span: Span,
}

pub enum Step {
    /// A feature or an attribute, with the prefix of its file.
    Reference(SmolStr),
    Bool(bool),
    Number(SmolStr),
    Text,
    Call(Box<Call>),
    Not,
    Negate,
    And,
    Or,
    Binary(Operator),
    /// Gives the operand before it a span that takes in its parentheses.
    Bracket,
}

pub struct Call {
    pub function: Function,
    /// For `sum` and `avg` an attribute's bare name, otherwise a reference.
    pub subject: Name,
    /// The feature whose subtree `sum` or `avg` is limited to.
    pub below: Option<Name>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    Sum,
    Average,
    Length,
    Floor,
    Ceiling,
}

impl Step {
    fn precedence(&self) -> u8 {
        match self {
            Self::Binary(Operator::Iff) => 1,
            Self::Binary(Operator::Implies) => 2,
            Self::Or => 3,
            Self::And => 4,
            Self::Not => 5,
            Self::Binary(Operator::Add | Operator::Subtract) => 7,
            Self::Binary(Operator::Multiply | Operator::Divide) => 8,
            Self::Binary(_) => 6,
            Self::Negate => 9,
            _ => 0,
        }
    }

    /// The binary operator that `text` starts with, and its length.
    fn infix(text: &str) -> Option<(Self, usize)> {
        let (operator, length) = match text.as_bytes() {
            [b'&', ..] => return Some((Self::And, 1)),
            [b'|', ..] => return Some((Self::Or, 1)),
            [b'<', b'=', b'>', ..] => (Operator::Iff, 3),
            [b'=', b'>', ..] => (Operator::Implies, 2),
            [b'=', b'=', ..] => (Operator::Equal, 2),
            [b'!', b'=', ..] => (Operator::NotEqual, 2),
            [b'<', b'=', ..] => (Operator::LessOrEqual, 2),
            [b'>', b'=', ..] => (Operator::GreaterOrEqual, 2),
            [b'<', ..] => (Operator::Less, 1),
            [b'>', ..] => (Operator::Greater, 1),
            [b'+', ..] => (Operator::Add, 1),
            [b'-', ..] => (Operator::Subtract, 1),
            [b'*', ..] => (Operator::Multiply, 1),
            [b'/', next, ..] if *next != b'*' => (Operator::Divide, 1),
            _ => return None,
        };
        Some((Self::Binary(operator), length))
    }
}

#[derive(Default)]
struct Yard {
    steps: Vec<(Step, Span)>,
    waiting: Vec<(Step, Span)>,
}

impl Yard {
    /// Applies the waiting operators that bind at least this tightly. An open bracket holds back those before it.
    fn release(&mut self, precedence: u8) {
        while let Some(operator) = self.waiting.pop_if(|(operator, _)| operator.precedence() >= precedence) {
            self.steps.push(operator);
        }
    }
}

impl Parser<'_, '_, '_> {
    pub fn constraint(&mut self) -> Read<()> {
        let (first, mut yard) = (self.cursor.mark(), Yard::default());
        loop {
            self.operand(&mut yard)?;
            while self.cursor.rest().starts_with(')') {
                yard.release(1);
                let Some((bracket, open)) = yard.waiting.pop() else { break };
                yard.steps.push((bracket, open.to(self.cursor.here())));
                self.cursor.take(1);
            }
            let Some((operator, length)) = Step::infix(self.cursor.rest()) else { break };
            let start = self.cursor.mark();
            self.cursor.take(length);
            yard.release(operator.precedence());
            let span = self.cursor.since(start);
            if let (Step::Binary(Operator::Implies), Some((Step::Binary(Operator::Implies), _))) =
                (&operator, yard.steps.last())
            {
                self.reader.report(chained_implication(span));
            }
            yard.waiting.push((operator, span));
        }
        yard.release(1);
        if let Some(&(_, open)) = yard.waiting.last() {
            return Err(self.cursor.unexpected("an operator or `)`").label(open, "this is still open").into());
        }
        self.constraints.push(Postfix { steps: yard.steps, span: self.cursor.since(first) });
        Ok(())
    }

    /// An operand, with the signs and opening brackets before it.
    fn operand(&mut self, yard: &mut Yard) -> Read<()> {
        loop {
            let start = self.cursor.mark();
            let prefix = match self.cursor.rest().as_bytes() {
                [b'(', ..] => Step::Bracket,
                [b'!', ..] => Step::Not,
                [b'-', ..] => Step::Negate,
                _ => {
                    yard.steps.push((self.atom()?, self.cursor.since(start)));
                    return Ok(());
                }
            };
            if yard.waiting.len() >= MOST_OPEN_OPERATORS {
                let message = format!("more than {MOST_OPEN_OPERATORS} brackets and operators are open");
                return Err(error(Code::Limit, self.cursor.here(), message, "too deep"));
            }
            self.cursor.take(1);
            yard.waiting.push((prefix, self.cursor.since(start)));
        }
    }

    fn atom(&mut self) -> Read<Step> {
        if self.cursor.rest().starts_with('\'') {
            return self.cursor.quoted().map(|_| Step::Text);
        }
        if let Some(step) = self.cursor.number().map(|digits| Step::Number(digits.into())) {
            return Ok(step);
        }
        if let Some(value) = self.cursor.boolean() {
            return Ok(Step::Bool(value));
        }
        let name = self.cursor.reference("a feature")?;
        let function = match name.text.as_str() {
            _ if !self.cursor.rest().starts_with('(') => None,
            "sum" => Some(Function::Sum),
            "avg" => Some(Function::Average),
            "len" => Some(Function::Length),
            "floor" => Some(Function::Floor),
            "ceil" => Some(Function::Ceiling),
            _ => None,
        };
        function.map_or(Ok(Step::Reference(self.qualified(name).text)), |function| self.call(function))
    }

    fn call(&mut self, function: Function) -> Read<Step> {
        self.cursor.expect("(")?;
        let (mut subject, mut below) = (self.cursor.reference("an attribute")?, None);
        if !matches!(function, Function::Sum | Function::Average) {
            subject = self.qualified(subject);
        } else if self.cursor.eat(",") {
            below = Some(self.cursor.reference("a feature")?);
        }
        self.cursor.expect(")")?;
        Ok(Step::Call(Box::new(Call { function, subject, below: below.map(|name| self.qualified(name)) })))
    }

    fn qualified(&self, name: Name) -> Name {
        if self.prefix.is_empty() {
            name
        } else {
            Name::new(format_smolstr!("{}{}", self.prefix, name.text), name.span)
        }
    }
}

fn chained_implication(second: Span) -> Diagnostic {
    Diagnostic::new(Code::MixedOperators, "`=>` follows `=>` without parentheses")
        .label(second, "UVL reads `A => B => C` as `(A => B) => C`, and so does splc in a UVL file")
        .help("add parentheses to say which you mean")
}
