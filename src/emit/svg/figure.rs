//! How large each shape of node is, and how it looks.

use super::label::Lines;
use super::pen;
use crate::emit::drawing::{Direction, Node, Shape};
use crate::emit::geometry::{Point, point};
use crate::emit::markup::Tag;

/// Between a small shape and the label beside it.
const GAP: f64 = 5.0;

pub struct Figure {
    shape: Shape,
    pub size: Point,
    lines: Lines,
    /// The way across the flow.
    across: Point,
}

impl Figure {
    /// `degree` is the most arrows that come to one side of it.
    pub fn new(node: &Node, direction: Direction, degree: usize) -> Self {
        let lines = Lines::of_node(&node.label);
        let across = if direction == Direction::Right { Point::DOWN } else { Point::RIGHT };
        let ports = across * (degree as f64 * 10.0 + 14.0);
        let size = match node.shape {
            Shape::State | Shape::Box | Shape::Action => {
                (lines.size() + point(24.0, 17.0)).max(point(40.0, 32.0)).max(ports)
            }
            Shape::FinalState => (lines.size() + point(30.0, 23.0)).max(point(46.0, 38.0)).max(ports),
            Shape::Place { .. } | Shape::Diamond => point(1.0, 1.0) * (ports.length() + 6.0).clamp(32.0, 64.0),
            Shape::Bar => (ports * 2.0).max(across * 60.0).max(point(6.0, 6.0)),
            Shape::Start => point(16.0, 16.0),
            Shape::Stop | Shape::FlowStop => point(22.0, 22.0),
        };
        Self { shape: node.shape, size, lines, across }
    }

    pub fn holds_its_label(&self) -> bool {
        matches!(self.shape, Shape::State | Shape::FinalState | Shape::Box | Shape::Action)
    }

    /// The box that arrows are laid out to. It lies partly inside a circle or a diamond, which they would else only graze.
    pub fn frame(&self) -> Point {
        self.size * if matches!(self.shape, Shape::Place { .. } | Shape::Diamond) { 0.82 } else { 1.0 }
    }

    /// How far inside the frame its outline is, at this distance from the middle of a side.
    pub fn inset(&self, off: f64) -> f64 {
        let (half, radius) = (self.frame().x / 2.0, self.size.x / 2.0);
        match self.shape {
            Shape::Diamond => half - (radius - off),
            Shape::Place { .. } | Shape::Start | Shape::Stop | Shape::FlowStop => {
                half - (radius * radius - off * off).max(0.0).sqrt()
            }
            Shape::State | Shape::FinalState | Shape::Box | Shape::Action | Shape::Bar => 0.0,
        }
    }

    /// If its label is not inside it: the way from its centre to the label's, and the label's size.
    pub fn aside(&self) -> Option<(Point, Point)> {
        let reach = (self.size + self.lines.size()).dot(self.across) / 2.0 + GAP;
        (!self.holds_its_label() && !self.lines.is_empty()).then(|| (self.across * reach, self.lines.size()))
    }

    pub fn draw(&self, centre: Point) -> Vec<Tag> {
        let body = |radius| pen::rect_around(centre, self.size, radius).class("body");
        let disc = |class| pen::circle(centre, self.size.x / 2.0).class(class);
        let corners = |reach: Point| {
            [reach, point(-reach.y, reach.x), reach * -1.0, point(reach.y, -reach.x)].map(|way| centre + way)
        };
        let mut shapes = match self.shape {
            Shape::State => vec![body(10.0)],
            Shape::FinalState => {
                vec![body(10.0), pen::rect_around(centre, self.size - point(6.0, 6.0), 7.0).class("line")]
            }
            Shape::Box => vec![body(0.0)],
            Shape::Action => vec![body(13.0)],
            Shape::Place { tokens } => [disc("body")].into_iter().chain(draw_tokens(tokens, centre)).collect(),
            Shape::Diamond => vec![pen::polygon(&corners(Point::DOWN * (self.size.y / 2.0))).class("body")],
            Shape::Bar => vec![pen::rect_around(centre, self.size, 2.0).class("solid")],
            Shape::Start => vec![disc("solid")],
            Shape::Stop => vec![disc("hollow"), pen::circle(centre, 6.5).class("solid")],
            Shape::FlowStop => {
                let [a, b, c, d] = corners(point(7.5, 7.5));
                vec![disc("hollow"), pen::line(&[a, c]).class("line"), pen::line(&[b, d]).class("line")]
            }
        };
        shapes.extend(self.lines.draw(centre + self.aside().unwrap_or_default().0));
        shapes
    }
}

fn draw_tokens(tokens: u32, centre: Point) -> Vec<Tag> {
    let offsets: &[Point] = match tokens {
        0 => &[],
        1 => &[point(0.0, 0.0)],
        2 => &[point(-5.5, 0.0), point(5.5, 0.0)],
        3 => &[point(0.0, -6.0), point(-5.5, 4.0), point(5.5, 4.0)],
        _ => return vec![pen::text(centre).class(if tokens < 1000 { "middle" } else { "middle small" }).text(tokens)],
    };
    offsets.iter().map(|&offset| pen::circle(centre + offset, 4.0).class("solid")).collect()
}
