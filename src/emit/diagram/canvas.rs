//! Boxes, edges, arcs and text at fixed places, as DOT.
//!
//! Graphviz has no arcs between edges, so it is told to keep every position (`layout=nop2`), and the arcs are shapes in
//! the graph's `_background`.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use itertools::Itertools;

use super::geometry::{BOX_HEIGHT, FONT_SIZE, Point, box_size, fan, point, text_width};
use crate::emit::dot::Escaped;

/// The diameter of Graphviz's round arrowhead.
const CIRCLE: f64 = 8.0;

/// A circle or an arc.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Solid,
    Hollow,
}

/// The middle of one side of a node, where edges meet it.
#[derive(Clone, Copy)]
pub struct Port {
    pub node: Node,
    pub at: Point,
}

#[derive(Clone, Copy, Default)]
pub struct Node(u32);

#[derive(Default)]
pub struct Canvas {
    statements: String,
    shapes: Vec<String>,
    nodes: u32,
    /// The right and bottom edges of what is drawn.
    extent: Point,
}

impl Canvas {
    pub fn bottom(&self) -> f64 {
        self.extent.y
    }

    /// `attributes` is DOT, and starts with a comma.
    pub fn named_box(&mut self, name: &str, centre: Point, attributes: &str) -> Node {
        self.node(format_args!("{}", Escaped(name)), centre, box_size(name), attributes)
    }

    /// One line, from the middle of its left edge.
    pub fn text(&mut self, text: &str, left: Point, attributes: &str) {
        // A node that its text overflows grows on both sides, which would leave the left edges of a list ragged.
        let size = point(text_width(text) * 1.25, BOX_HEIGHT);
        let attributes = format!(", shape=plaintext, style=solid, fixedsize=false{attributes}");
        self.node(format_args!("{}\\l", Escaped(text)), left + point(size.x / 2.0, 0.0), size, &attributes);
    }

    /// Small text that hides the edges behind it, next to `at` in the direction `growth`.
    pub fn tag(&mut self, text: &str, at: Point, growth: Point) {
        let size = point(text_width(text), FONT_SIZE);
        let centre = at + growth * (size.dot(growth) / 2.0 + 2.0);
        self.node(format_args!("{}", Escaped(text)), centre, size, ", shape=plaintext, fontsize=10");
    }

    /// A place for an edge to end where there is no box.
    pub fn loose_end(&mut self, at: Point) -> Port {
        Port { node: self.node(format_args!(""), at, point(1.0, 1.0), ", style=invis"), at }
    }

    fn node(&mut self, label: fmt::Arguments, centre: Point, size: Point, attributes: &str) -> Node {
        let (corner, inches) = (centre + size * 0.5, size * (1.0 / 72.0));
        self.extent = point(self.extent.x.max(corner.x), self.extent.y.max(corner.y));
        self.nodes += 1;
        _ = writeln!(
            self.statements,
            "  n{} [label=\"{label}\", pos=\"{}\", width={:.2}, height={:.2}{attributes}];",
            self.nodes,
            Coordinates(centre, ','),
            inches.x,
            inches.y
        );
        Node(self.nodes)
    }

    /// A straight edge. Its circle sits squarely on the child, which lies in the direction `growth`.
    pub fn edge(&mut self, parent: Port, child: Port, growth: Point, circle: Option<Fill>) {
        let [from, to, rim] = [parent.at, child.at, child.at - growth * CIRCLE].map(|at| Coordinates(at, ','));
        _ = write!(self.statements, "  n{} -> n{} [", parent.node.0, child.node.0);
        _ = match circle.map(|fill| if fill == Fill::Solid { "dot" } else { "odot" }) {
            Some(head) => writeln!(self.statements, "arrowhead={head}, pos=\"e,{to} {from} {from} {rim} {rim}\"];"),
            None => writeln!(self.statements, "arrowhead=none, pos=\"{from} {from} {to} {to}\"];"),
        };
    }

    /// An arc around `apex`, between the ways to two points.
    pub fn arc(&mut self, apex: Point, ends: [Point; 2], radius: f64, fill: Fill) {
        let curve = fan(ends[0] - apex, ends[1] - apex).into_iter().map(|direction| apex + direction * radius);
        let points = curve.chain((fill == Fill::Solid).then_some(apex)).map(|at| Coordinates(at, ' ')).collect_vec();
        let operation = if fill == Fill::Solid { 'P' } else { 'L' };
        self.shapes.push(format!("{operation} {} {}", points.len(), points.iter().format(" ")));
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "digraph features {{\n  layout=nop2; notranslate=true; outputorder=edgesfirst; pad=0.2;")?;
        writeln!(
            out,
            "  node [shape=box, style=filled, fillcolor=white, fixedsize=shape, margin=0, fontname=Helvetica, fontsize={FONT_SIZE}];"
        )?;
        out.write_all(self.statements.as_bytes())?;
        if !self.shapes.is_empty() {
            // Graphviz refuses one very long string, but joins any number of short ones.
            write!(out, "  _background=\"c 5 -black C 5 -black\"")?;
            self.shapes.iter().try_for_each(|shape| write!(out, "\n    + \" {shape}\""))?;
            writeln!(out, ";")?;
        }
        writeln!(out, "}}")
    }
}

/// A point as Graphviz has it, with y going up, and what goes between the two numbers.
struct Coordinates(Point, char);

impl fmt::Display for Coordinates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Adding zero turns -0 into 0.
        let [x, y] = [self.0.x, -self.0.y].map(|value| (value * 10.0).round() / 10.0 + 0.0);
        write!(f, "{x}{}{y}", self.1)
    }
}
