//! Expressions in TTCN-2.

use std::fmt::{self, Display, Write};

use itertools::Itertools;

use crate::emit::tbe::{Expr, Id, Tbe, Verdict, wildcard_name};

/// A message's alternative in the type `Message`.
pub fn alternative(message: &Id) -> String {
    format!("pdu{}", &message[1..])
}

/// A name with its actual parameters, if it has any.
pub fn applied(tbe: &Tbe, name: &str, args: &[Expr]) -> String {
    if args.is_empty() {
        name.to_owned()
    } else {
        format!("{name}({})", args.iter().map(|it| Code(tbe, it)).format(", "))
    }
}

pub struct Code<'a>(pub &'a Tbe, pub &'a Expr);

impl Display for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tbe = self.0;
        let operand = |each: &Expr| each.as_operand(Code(tbe, each));
        match self.1 {
            Expr::Boolean(value) => f.write_str(if *value { "TRUE" } else { "FALSE" }),
            Expr::Integer(value) => value.fmt(f),
            Expr::Microseconds(time) => time.fmt(f),
            Expr::Number(text) | Expr::Text(text) => Literal(text).fmt(f),
            Expr::Verdict(Verdict::Inconc) => f.write_str("e_inconc"),
            Expr::Verdict(Verdict::Fail) => f.write_str("e_fail"),
            Expr::Verdict(Verdict::Error) => f.write_str("e_error"),
            Expr::Name(id) => id.fmt(f),
            Expr::Gate(id) => write!(f, "CO_{id}"),
            Expr::Texts(texts) => write!(f, "{{{}}}", texts.iter().map(|text| Literal(text)).format(", ")),
            Expr::Sent(id, args) => applied(tbe, id, args).fmt(f),
            Expr::Received(id, args) => applied(tbe, &wildcard_name(id), args).fmt(f),
            Expr::Any => f.write_str("?"),
            Expr::Between(min, max) => write!(f, "({min} .. {max})"),
            Expr::OfLength(min, max) => write!(f, "? [{min} .. {max}]"),
            Expr::Among(texts) => write!(f, "({})", texts.iter().map(|text| Literal(text)).format(", ")),
            Expr::Field(id, index) => write!(f, "vc_seen.{}.{}", alternative(id), tbe.messages[id].fields[*index].0),
            Expr::Not(inner) => write!(f, "NOT {}", operand(inner)),
            Expr::And(operands) => operands.iter().map(operand).format(" AND ").fmt(f),
            Expr::Or(operands) => operands.iter().map(operand).format(" OR ").fmt(f),
            Expr::Equal(left, right) => write!(f, "{} = {}", operand(left), operand(right)),
        }
    }
}

/// Text as a string, in which `?` and `*` would be wildcards. TTCN-2 has no way to write a control character.
pub struct Literal<'a>(pub &'a str);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|c| match c {
            '"' => f.write_str("\"\""),
            '\\' | '?' | '*' => write!(f, "\\{c}"),
            _ if c.is_control() => write!(f, "\\x{:02X}", u32::from(c)),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    }
}
