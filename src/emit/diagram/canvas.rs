//! The boxes, edges, arcs and text of a feature diagram, at fixed places and in no format yet.

use super::notation::Sign;
use crate::emit::geometry::{BOX_HEIGHT, FONT_SIZE, Point, box_size, fan, point, text_width};
use crate::logic::Var;

/// The diameter of the circle at the end of an edge, which is that of Graphviz's round arrowhead.
pub const CIRCLE: f64 = 8.0;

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
pub struct Node(pub u32);

pub enum Mark {
    Node {
        id: Node,
        text: String,
        centre: Point,
        size: Point,
        look: Look,
    },
    /// A straight edge. Its circle sits squarely on the child, which lies in the direction `growth`.
    Edge {
        parent: Port,
        child: Port,
        growth: Point,
        circle: Option<Fill>,
    },
}

pub enum Look {
    /// A feature's box, or one in the legend.
    Box(Vec<Sign>, Option<Var>),
    /// Lines of text start at the node's left edge.
    Text,
    Heading,
    /// Small text that hides the edges behind it.
    Tag,
    Hidden,
}

#[derive(Default)]
pub struct Canvas {
    pub marks: Vec<Mark>,
    /// The outline of each.
    pub arcs: Vec<(Vec<Point>, Fill)>,
    nodes: u32,
    /// The right and bottom edges of what is drawn.
    pub extent: Point,
}

impl Canvas {
    pub fn bottom(&self) -> f64 {
        self.extent.y
    }

    pub fn named_box(&mut self, name: &str, centre: Point, signs: Vec<Sign>, feature: Option<Var>) -> Node {
        self.node(name, centre, box_size(name), Look::Box(signs, feature))
    }

    /// One line, from the middle of its left edge.
    pub fn text(&mut self, text: &str, left: Point, look: Look) {
        // A node that its text overflows grows on both sides, which would leave the left edges of a list ragged.
        let size = point(text_width(text) * 1.25, BOX_HEIGHT);
        self.node(text, left + point(size.x / 2.0, 0.0), size, look);
    }

    /// Next to `at`, in the direction `growth`.
    pub fn tag(&mut self, text: &str, at: Point, growth: Point) {
        let size = point(text_width(text), FONT_SIZE);
        self.node(text, at + growth * (size.dot(growth) / 2.0 + 2.0), size, Look::Tag);
    }

    /// A place for an edge to end where there is no box.
    pub fn loose_end(&mut self, at: Point) -> Port {
        Port { node: self.node("", at, point(1.0, 1.0), Look::Hidden), at }
    }

    fn node(&mut self, text: &str, centre: Point, size: Point, look: Look) -> Node {
        self.extent = self.extent.max(centre + size * 0.5);
        self.nodes += 1;
        self.marks.push(Mark::Node { id: Node(self.nodes), text: text.to_owned(), centre, size, look });
        Node(self.nodes)
    }

    pub fn edge(&mut self, parent: Port, child: Port, growth: Point, circle: Option<Fill>) {
        self.marks.push(Mark::Edge { parent, child, growth, circle });
    }

    /// An arc around `apex`, between the ways to two points.
    pub fn arc(&mut self, apex: Point, ends: [Point; 2], radius: f64, fill: Fill) {
        let curve = fan(ends[0] - apex, ends[1] - apex).into_iter().map(|direction| apex + direction * radius);
        self.arcs.push((curve.chain((fill == Fill::Solid).then_some(apex)).collect(), fill));
    }
}
