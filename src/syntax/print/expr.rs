//! Writes expressions, with the parentheses that the grammar needs and a few that a reader does.

use super::Printer;
use crate::syntax::ast::{ExprId, ExprKind, Operator};
use crate::syntax::builder::UNITS;
use crate::syntax::{Quoted, Text};

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Conditional,
    /// `=>` and `<=>` share a level, and so do `&&` and `||`, so that they are never mixed without parentheses.
    Implication,
    Junction,
    Comparison,
    Sum,
    Product,
    Operand,
}

/// An operator's sign and level, and the loosest levels that its two operands can have without parentheses.
fn notation(operator: Operator) -> (&'static str, [Level; 3]) {
    const IMPLICATION: [Level; 3] = [Level::Implication, Level::Junction, Level::Junction];
    const COMPARISON: [Level; 3] = [Level::Comparison, Level::Sum, Level::Sum];
    const SUM: [Level; 3] = [Level::Sum, Level::Sum, Level::Product];
    const PRODUCT: [Level; 3] = [Level::Product, Level::Product, Level::Operand];
    match operator {
        Operator::Implies => (" => ", IMPLICATION),
        Operator::Iff => (" <=> ", IMPLICATION),
        Operator::Equal => (" == ", COMPARISON),
        Operator::NotEqual => (" != ", COMPARISON),
        Operator::Less => (" < ", COMPARISON),
        Operator::LessOrEqual => (" <= ", COMPARISON),
        Operator::Greater => (" > ", COMPARISON),
        Operator::GreaterOrEqual => (" >= ", COMPARISON),
        Operator::Add => (" + ", SUM),
        Operator::Subtract => (" - ", SUM),
        Operator::Multiply => (" * ", PRODUCT),
        Operator::Divide => (" / ", PRODUCT),
        Operator::Remainder => (" % ", PRODUCT),
    }
}

impl Printer<'_> {
    /// Writes an expression, in parentheses if it is looser than `loosest`.
    pub fn operand(&mut self, id: ExprId, loosest: Level) -> &mut Self {
        let level = match self.exprs[id].kind {
            ExprKind::Conditional(_) => Level::Conditional,
            ExprKind::And(_) | ExprKind::Or(_) => Level::Junction,
            ExprKind::Binary(operator, ..) => notation(operator).1[0],
            _ => Level::Operand,
        };
        if level < loosest { self.put("(").expr(id).put(")") } else { self.expr(id) }
    }

    pub fn expr(&mut self, id: ExprId) -> &mut Self {
        match &self.exprs[id].kind {
            ExprKind::Name(name) => self.show(Quoted(name)),
            ExprKind::Quoted(text) => self.show(Text(text)),
            ExprKind::Path(path) => self.names(path, "."),
            ExprKind::Bool(value) => self.show(value),
            ExprKind::Int(number) => self.show(number),
            ExprKind::Decimal(number) => self.show(format_args!("{number:?}")),
            ExprKind::Microseconds(time) => self.duration(*time),
            ExprKind::Bits(digits) => self.put("'").put(digits).put("'B"),
            ExprKind::Octets(digits) => self.put("'").put(digits).put("'O"),
            ExprKind::Wildcard | ExprKind::Error => self.put("_"),
            ExprKind::Not(operand) => self.put("!").operand(*operand, Level::Operand),
            ExprKind::Negate(operand) => self.put("-").operand(*operand, Level::Operand),
            ExprKind::And(operands) => self.join(operands, " && ", |it, &id| it.operand(id, Level::Comparison)),
            ExprKind::Or(operands) => self.join(operands, " || ", |it, &id| it.operand(id, Level::Comparison)),
            &ExprKind::Binary(operator, left, right) => {
                let (sign, [_, left_level, right_level]) = notation(operator);
                self.operand(left, left_level).put(sign).operand(right, right_level)
            }
            &ExprKind::Conditional([test, then, otherwise]) => {
                self.operand(test, Level::Implication).put(" ? ").expr(then).put(" : ").expr(otherwise)
            }
            ExprKind::Call(name, operands) => {
                self.name(name).put("(").join(operands, ", ", |it, &id| it.expr(id)).put(")")
            }
        }
    }

    /// In the largest unit that needs no fraction.
    fn duration(&mut self, microseconds: u64) -> &mut Self {
        let sizes = UNITS.map(|(unit, places)| (unit, 10_u64.pow(places as u32)));
        let whole = sizes.into_iter().find(|&(_, size)| microseconds.is_multiple_of(size));
        whole.into_iter().fold(self, |it, (unit, size)| it.show(microseconds / size).put(unit))
    }
}
