//! A feature diagram as DOT.
//!
//! Graphviz has no arcs between edges, so it is told to keep every position (`layout=nop2`), and the arcs are shapes in
//! the graph's `_background`.

use std::fmt;
use std::io::{self, Write};

use itertools::Itertools;

use super::canvas::{CIRCLE, Canvas, Fill, Look, Mark};
use super::notation::box_attributes;
use crate::emit::dot::Escaped;
use crate::emit::geometry::{FONT_SIZE, Point, tenths};

pub fn write(canvas: &Canvas, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "digraph features {{\n  layout=nop2; notranslate=true; outputorder=edgesfirst; pad=0.2;")?;
    writeln!(
        out,
        "  node [shape=box, style=filled, fillcolor=white, fixedsize=shape, margin=0, fontname=Helvetica, fontsize={FONT_SIZE}];"
    )?;
    canvas.marks.iter().try_for_each(|mark| write_mark(mark, out))?;
    if !canvas.arcs.is_empty() {
        // Graphviz refuses one very long string, but joins any number of short ones.
        write!(out, "  _background=\"c 5 -black C 5 -black\"")?;
        for (points, fill) in &canvas.arcs {
            let operation = if *fill == Fill::Solid { 'P' } else { 'L' };
            let outline = points.iter().map(|&at| Coordinates(at, ' ')).format(" ");
            write!(out, "\n    + \" {operation} {} {outline}\"", points.len())?;
        }
        writeln!(out, ";")?;
    }
    writeln!(out, "}}")
}

fn write_mark(mark: &Mark, out: &mut impl Write) -> io::Result<()> {
    const TEXT: &str = ", shape=plaintext, style=solid, fixedsize=false";
    match mark {
        Mark::Node { id, text, centre, size, look } => {
            let (ending, attributes) = match look {
                Look::Box(signs, _) => ("", box_attributes(signs)),
                Look::Text => ("\\l", TEXT.to_owned()),
                Look::Heading => ("\\l", format!("{TEXT}, fontname=\"Helvetica-Bold\"")),
                Look::Tag => ("", ", shape=plaintext, fontsize=10".to_owned()),
                Look::Hidden => ("", ", style=invis".to_owned()),
            };
            let (text, at, inches) = (Escaped(text), Coordinates(*centre, ','), *size * (1.0 / 72.0));
            write!(out, "  n{} [label=\"{text}{ending}\", pos=\"{at}\", ", id.0)?;
            writeln!(out, "width={:.2}, height={:.2}{attributes}];", inches.x, inches.y)
        }
        &Mark::Edge { parent, child, growth, circle } => {
            let [from, to, rim] = [parent.at, child.at, child.at - growth * CIRCLE].map(|at| Coordinates(at, ','));
            write!(out, "  n{} -> n{} [", parent.node.0, child.node.0)?;
            match circle.map(|fill| if fill == Fill::Solid { "dot" } else { "odot" }) {
                Some(head) => writeln!(out, "arrowhead={head}, pos=\"e,{to} {from} {from} {rim} {rim}\"];"),
                None => writeln!(out, "arrowhead=none, pos=\"{from} {from} {to} {to}\"];"),
            }
        }
    }
}

/// A point as Graphviz has it, with y going up, and what goes between the two numbers.
struct Coordinates(Point, char);

impl fmt::Display for Coordinates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", tenths(self.0.x), self.1, tenths(-self.0.y))
    }
}
