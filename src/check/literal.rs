//! Numbers and flags that must be written out: weights, costs and the values of settings.

use crate::source::{Code, Diagnostic};
use crate::syntax::ast::{ExprId, ExprKind, Exprs};

pub fn invalid(exprs: &Exprs, id: ExprId, what: &str, expected: &str) -> Box<Diagnostic> {
    let error = Diagnostic::new(Code::InvalidValue, format!("`{what}` must be {expected}"));
    Box::new(error.label(exprs[id].span, "found this instead"))
}

/// A whole or decimal number that is not negative.
pub fn amount(exprs: &Exprs, id: ExprId, what: &str) -> Result<f64, Box<Diagnostic>> {
    /// Costs are added up in thousandths, in 64 bits.
    const LARGEST: f64 = 1e9;
    match exprs[id].kind {
        ExprKind::Int(value) if value as f64 <= LARGEST => Ok(value as f64),
        ExprKind::Decimal(value) if value <= LARGEST => Ok(value),
        _ => Err(invalid(exprs, id, what, "a number from 0 to 1000000000")),
    }
}

pub fn flag(exprs: &Exprs, id: ExprId, what: &str) -> Result<bool, Box<Diagnostic>> {
    match exprs[id].kind {
        ExprKind::Bool(value) => Ok(value),
        _ => Err(invalid(exprs, id, what, "`true` or `false`")),
    }
}
