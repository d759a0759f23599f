//! A tree's statements and expressions in TTCN-3.

use std::fmt::{self, Display};
use std::io::{self, Write};

use itertools::Itertools;

use super::alternative;
use crate::emit::tbe::{Branch, Event, Expr, Node, Tbe, Verdict, wildcard_name};

pub fn write(tbe: &Tbe, body: &[Node], depth: usize, out: &mut impl Write) -> io::Result<()> {
    let indent = "  ".repeat(depth);
    for node in body {
        write!(out, "{indent}")?;
        match node {
            Node::Attach(step, args) => writeln!(out, "{step}({});", listed(tbe, args))?,
            Node::Assign(variable, value) => writeln!(out, "{variable} := {};", Code(tbe, value))?,
            Node::Repeat => writeln!(out, "repeat;")?,
            Node::End(Verdict::Fail, reason) => writeln!(out, "f_fail({});", Literal(reason))?,
            Node::End(Verdict::Inconc | Verdict::Error, reason) => writeln!(out, "f_inconc({});", Literal(reason))?,
            Node::If(qualifier, body) | Node::While(qualifier, body) => {
                let keyword = if matches!(node, Node::If(..)) { "if" } else { "while" };
                writeln!(out, "{keyword} ({}) {{", Code(tbe, qualifier))?;
                write(tbe, body, depth + 1, out)?;
                writeln!(out, "{indent}}}")?;
            }
            Node::Alt(branches) => {
                writeln!(out, "alt {{")?;
                branches.iter().try_for_each(|branch| write_branch(tbe, branch, depth + 1, out))?;
                writeln!(out, "{indent}}}")?;
            }
        }
    }
    Ok(())
}

fn write_branch(tbe: &Tbe, branch: &Branch, depth: usize, out: &mut impl Write) -> io::Result<()> {
    let indent = "  ".repeat(depth);
    match &branch.qualifier {
        Expr::Boolean(true) => write!(out, "{indent}[] ")?,
        qualifier => write!(out, "{indent}[{}] ", Code(tbe, qualifier))?,
    }
    match &branch.event {
        Event::Receive(gate, constraint) => {
            let redirect = if branch.body == [Node::Repeat] { "" } else { " -> value vc_seen" };
            write!(out, "cp.receive({}) from {gate}{redirect}", Code(tbe, constraint))?;
        }
        Event::Otherwise => write!(out, "cp.receive(Message:?) -> value vc_seen sender vc_sender")?,
        Event::Timeout => write!(out, "t_guard.timeout")?,
    }
    if branch.body.is_empty() {
        return writeln!(out, " {{}} // {}", branch.role.word());
    }
    writeln!(out, " {{ // {}", branch.role.word())?;
    write(tbe, &branch.body, depth + 1, out)?;
    writeln!(out, "{indent}}}")
}

fn listed<'a>(tbe: &'a Tbe, args: &'a [Expr]) -> impl Display + 'a {
    args.iter().map(|each| Code(tbe, each)).format(", ")
}

pub struct Code<'a>(pub &'a Tbe, pub &'a Expr);

impl Display for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tbe = self.0;
        let operand = |each: &Expr| each.as_operand(Code(tbe, each));
        match self.1 {
            Expr::Boolean(value) => value.fmt(f),
            Expr::Integer(value) => value.fmt(f),
            Expr::Number(text) | Expr::Text(text) => Literal(text).fmt(f),
            Expr::Microseconds(time) => {
                let fraction = format!("{:06}", time % 1_000_000);
                write!(f, "{}.{}{}", time / 1_000_000, &fraction[..1], fraction[1..].trim_end_matches('0'))
            }
            Expr::Verdict(Verdict::Inconc) => f.write_str("inconc"),
            Expr::Verdict(Verdict::Fail) => f.write_str("fail"),
            Expr::Verdict(Verdict::Error) => f.write_str("error"),
            Expr::Name(id) | Expr::Gate(id) => id.fmt(f),
            Expr::Texts(texts) if texts.is_empty() => f.write_str("{}"),
            Expr::Texts(texts) => write!(f, "{{ {} }}", texts.iter().map(|text| Literal(text)).format(", ")),
            Expr::Sent(id, args) if args.is_empty() => id.fmt(f),
            Expr::Sent(id, args) => write!(f, "{id}({})", listed(tbe, args)),
            Expr::Received(id, args) if args.is_empty() => wildcard_name(id).fmt(f),
            Expr::Received(id, args) => write!(f, "{}({})", wildcard_name(id), listed(tbe, args)),
            Expr::Any => f.write_str("?"),
            Expr::Between(min, max) => write!(f, "({min} .. {max})"),
            Expr::OfLength(min, max) => write!(f, "? length({min} .. {max})"),
            Expr::Among(texts) => write!(f, "({})", texts.iter().map(|text| Literal(text)).format(", ")),
            Expr::Field(id, index) => {
                write!(f, "vc_seen.args[{index}].{}", alternative(tbe.messages[id].fields[*index].1))
            }
            Expr::Not(inner) => write!(f, "not {}", operand(inner)),
            Expr::And(operands) => operands.iter().map(operand).format(" and ").fmt(f),
            Expr::Or(operands) => operands.iter().map(operand).format(" or ").fmt(f),
            Expr::Equal(left, right) => write!(f, "{} == {}", operand(left), operand(right)),
        }
    }
}

/// Text as a string. Tools disagree about backslashes and encodings, so those characters go by their numbers.
pub struct Literal<'a>(pub &'a str);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = self.0.chars().chunk_by(|&c| (' '..='~').contains(&c) && c != '\\');
        let pieces = runs.into_iter().flat_map(|(is_plain, run)| {
            let numbered = |c: char| format!("char({})", u32::from(c).to_be_bytes().iter().format(", "));
            match is_plain {
                true => vec![format!("\"{}\"", run.collect::<String>().replace('"', "\"\""))],
                false => run.map(numbered).collect(),
            }
        });
        pieces.pad_using(1, |_| "\"\"".into()).format(" & ").fmt(f)
    }
}
