//! A drawing as a matrix: a row and a column for each node, and a mark where an edge leads from the one to the other.
//!
//! Nothing crosses however dense the graph is, and the cost is linear. Columns have the numbers of the rows.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::graph::{describe, group};
use super::label::in_full;
use super::panel::{Arrow, arrows};
use super::{Elements, MARGIN, Picture, pen};
use crate::emit::drawing::{Drawing, Node, NodeId, Shape, Tone};
use crate::emit::geometry::{Point, point, text_width};
use crate::emit::markup::{Tag, one_line, tag};

const CELL: f64 = 13.0;
const MOST_CHARACTERS: usize = 44;
/// Rows are shaded, and columns ruled, in bands of so many, for the eye to follow.
const BAND: usize = 5;

pub fn draw(drawing: &Drawing, elements: &Elements) -> Picture {
    let names = drawing.nodes.values().map(name).collect_vec();
    let number_width = text_width(&names.len().to_string()) + 8.0;
    let name_width = names.iter().map(|name| text_width(name)).fold(170.0, f64::max);
    let origin = point(number_width + name_width + 6.0, number_width.max(30.0));
    let side = names.len() as f64 * CELL;
    let size = origin + point(side, side);
    let middle = |node: NodeId| (node.index() as f64 + 0.5) * CELL;

    let bands = (BAND..names.len()).step_by(2 * BAND).map(|first| {
        let (start, breadth) = (first as f64 * CELL, (names.len() - first).min(BAND) as f64 * CELL);
        (point(0.0, start), point(side, breadth))
    });
    let bands = bands.map(|(corner, size)| pen::rect(origin + corner, size, 0.0).class("band"));
    let guides = (BAND..names.len()).step_by(BAND).map(|first| origin + Point::RIGHT * (first as f64 * CELL));
    let bands = bands.chain(guides.map(|top| pen::line(&[top, top + Point::DOWN * side]).class("frame")));
    let cells = arrows(drawing)
        .map(|arrow| draw_cell(drawing, &arrow, origin + point(middle(arrow.to), middle(arrow.from)), elements));
    let heading = |id: NodeId, class| {
        let node = &drawing.nodes[id];
        elements.group(class, [(node.tone, &node.element)]).child(pen::tip(in_full(&node.label)))
    };
    let rows = drawing.nodes.keys().zip(&names).map(|(id, name)| {
        let y = origin.y + middle(id);
        let number = pen::text(point(0.0, y)).class("note small").text(id.index() + 1);
        heading(id, "label row").child(number).child(pen::text(point(number_width, y)).text(name))
    });
    let columns = drawing.nodes.keys().map(|id| {
        let number = pen::text(point(4.0 - origin.y, origin.x + middle(id))).attr("transform", "rotate(-90)");
        heading(id, "label").child(number.class("note small").text(id.index() + 1))
    });
    // A page keeps these three in view, over the cells that scroll by.
    let margin = point(MARGIN, MARGIN);
    let strip =
        |class, to: Point| tag("g").class(class).child(pen::rect(margin * -1.0, to + margin, 0.0).class("paper"));
    let key = pen::text(point(0.0, origin.y / 2.0)).class("heading").text("from a row, to a column");
    let shapes = vec![
        tag("g").class("matrix").children(bands).child(pen::rect(origin, point(side, side), 0.0).class("frame")),
        tag("g").lines(cells),
        strip("rows", point(origin.x - 1.0, size.y)).lines(rows),
        strip("columns", point(size.x, origin.y - 1.0)).lines(columns),
        strip("rows columns", origin - point(1.0, 1.0)).child(key),
    ];
    Picture::new(drawing.name.as_str(), size, shapes)
}

/// The start of a long name is left out, since paths and qualified names differ at their ends.
fn name(node: &Node) -> String {
    let text = if node.label.text.is_empty() { &node.key } else { &node.label.text };
    let name = match text.char_indices().rev().nth(MOST_CHARACTERS) {
        Some((at, _)) => format!("...{}", &text[at..]),
        None => text.to_string(),
    };
    let mark = match node.shape {
        Shape::Place { tokens: tokens @ 1.. } => &format!(" = {tokens}"),
        _ if node.is_initial => " (start)",
        Shape::FinalState => " (final)",
        _ => "",
    };
    one_line(&name, usize::MAX) + mark
}

/// It has a dot in it if some of its edges are missed, and not all.
fn draw_cell(drawing: &Drawing, arrow: &Arrow, centre: Point, elements: &Elements) -> Tag {
    let [from, to] = [arrow.from, arrow.to].map(|end| &drawing.nodes[end].key);
    let tip = pen::tip(format_args!("{from} \u{2192} {to}\n{}", describe(&arrow.edges)));
    let mark = pen::rect_around(centre, point(CELL - 3.0, CELL - 3.0), 2.0).class("solid");
    let is_mixed = !arrow.edges.iter().map(|edge| edge.tone == Tone::Missed).all_equal();
    let dot = is_mixed.then(|| pen::circle(centre, 2.5).class("paper"));
    group(elements, "cell", &arrow.edges).child(tip).child(mark).children(dot)
}
