//! A panel that has been laid out, as shapes: lanes at the back, then arrows, their labels, and nodes.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::figure::Figure;
use super::label::{INDENT, in_full};
use super::layout::Layout;
use super::panel::{Arrow, Panel};
use super::{Elements, Picture, pen};
use crate::emit::drawing::{Direction, Drawing, Edge, Head};
use crate::emit::geometry::{Point, point};
use crate::emit::markup::{Tag, one_line, tag};

/// The room for the names of lanes, and between the sides of the outer lanes and what is in them.
const LANE_HEADING: f64 = 36.0;
const LANE_PADDING: f64 = 10.0;

pub fn draw(drawing: &Drawing, panel: &Panel, layout: &Layout, elements: &Elements) -> Picture {
    let (mut shapes, [low, high]) = draw_lanes(drawing, layout);
    let figures: FxHashMap<_, _> = panel.nodes.iter().zip(&layout.figures).collect();
    for (arrow, route) in panel.arrows.iter().zip(&layout.routes) {
        let mut points = route.points.clone();
        for end in [arrow.from, arrow.to] {
            reach(figures[&end], &mut points);
            points.reverse();
        }
        shapes.push(group(elements, "edge", &arrow.edges).children(draw_arrow(points, [arrow.head, arrow.tail])));
    }
    for entry in &layout.entries {
        let dot = entry.first().map(|&start| pen::circle(start, 4.0).class("solid"));
        shapes
            .push(tag("g").class("entry").children(dot).children(draw_arrow(entry.clone(), [Head::Arrow, Head::None])));
    }
    for (arrow, route) in panel.arrows.iter().zip(&layout.routes) {
        shapes.extend(route.label.into_iter().flat_map(|centre| draw_labels(arrow, centre, elements)));
    }
    for (&node, (figure, centre)) in panel.nodes.iter().zip(&layout.figures) {
        let node = &drawing.nodes[node];
        let tip = Some(in_full(&node.label)).filter(|tip| !tip.is_empty()).map(pen::tip);
        shapes.push(
            elements
                .group(if node.is_start() { "node start" } else { "node" }, [(node.tone, &node.element)])
                .children(tip)
                .children(figure.draw(*centre)),
        );
    }
    let name = panel.part.map_or("", |part| &drawing.groups[part].name);
    Picture::new(name, high - low, vec![pen::moved(low * -1.0).lines(shapes)])
}

/// The lanes, and the corners of the picture with them.
fn draw_lanes(drawing: &Drawing, layout: &Layout) -> (Vec<Tag>, [Point; 2]) {
    if layout.lanes.is_empty() {
        return (Vec::new(), layout.corners);
    }
    let along = if layout.direction == Direction::Down { Point::DOWN } else { Point::RIGHT };
    let (across, padding) = (along.transposed(), point(LANE_PADDING, LANE_PADDING));
    let corners = [layout.corners[0] - padding - along * LANE_HEADING, layout.corners[1] + padding];
    let borders = layout.lanes.iter().skip(1).map(|(_, [low, _])| low.dot(across));
    let borders = [corners[0].dot(across)].into_iter().chain(borders).chain([corners[1].dot(across)]);
    let lanes = layout.lanes.iter().zip(borders.tuple_windows()).flat_map(|((group, _), (from, to))| {
        let corner = along * corners[0].dot(along) + across * from;
        let heading = across * (to - from) + along * (LANE_HEADING - LANE_PADDING);
        let name = group.map_or("", |group| &drawing.groups[group].name);
        let turn = (layout.direction == Direction::Right).then_some("rotate(-90)");
        let text = pen::text(Point::default()).class("heading middle").attr_if("transform", turn);
        [
            pen::rect(corner, heading, 0.0).class("band"),
            pen::rect(corner, across * (to - from) + along * (corners[1] - corners[0]).dot(along), 0.0).class("frame"),
            pen::moved(corner + heading * 0.5)
                .child(pen::tip(name))
                .child(text.text(one_line(name, ((to - from) / 7.0) as usize))),
        ]
    });
    (lanes.collect(), corners)
}

/// Arrows are laid out to the frame of a figure. This moves the first point on to its outline.
fn reach((figure, centre): &(Figure, Point), points: &mut [Point]) {
    if let [end, next, ..] = points
        && (*end - *next).length() > 0.0
    {
        let way = (*end - *next).unit();
        *end = *end + way * figure.inset((*end - *centre).dot(point(way.y, -way.x)).abs());
    }
}

/// `heads` are for its end and its start.
fn draw_arrow(mut points: Vec<Point>, heads: [Head; 2]) -> Vec<Tag> {
    points.dedup_by(|a, b| (*a - *b).length() < 0.1);
    let heads = heads.map(|head| {
        let drawn = draw_head(&mut points, head);
        points.reverse();
        drawn
    });
    [pen::bent_line(&points).class("line")].into_iter().chain(heads.into_iter().flatten()).collect()
}

fn draw_head(points: &mut [Point], head: Head) -> Option<Tag> {
    const LENGTH: f64 = 8.0;
    let [.., before, tip] = points else { return None };
    let (end, way) = (*tip, (*tip - *before).unit());
    let (base, side) = (end - way * LENGTH, point(way.y, -way.x) * 3.6);
    let head = match head {
        Head::Arrow => pen::polygon(&[end, base + side, base - side]).class("solid"),
        Head::Circle => pen::circle(end - way * (LENGTH / 2.0), LENGTH / 2.0).class("hollow"),
        Head::None => return None,
    };
    // The line ends under the head, whose point it would blunt.
    *tip = end - way * (LENGTH / 2.0).min((end - *before).length() / 2.0);
    Some(head)
}

fn draw_labels(arrow: &Arrow, centre: Point, elements: &Elements) -> Vec<Tag> {
    let size = arrow.label_size().unwrap_or_default() - point(2.0, 2.0);
    let mut shapes = vec![pen::rect_around(centre, size, 0.0).class("paper")];
    let mut top = centre - Point::DOWN * (size.y / 2.0 - 1.0);
    for (lines, edges) in arrow.labels() {
        let half = Point::DOWN * (lines.size().y / 2.0);
        let label = group(elements, "label", edges).child(pen::tip(describe(edges)));
        shapes.push(match edges.len() == arrow.edges.len() {
            true => label.children(lines.draw(top + half)),
            false => label.children(lines.draw_listed(top - Point::RIGHT * (size.x / 2.0 - INDENT / 2.0))),
        });
        top = top + half * 2.0;
    }
    shapes
}

pub fn group(elements: &Elements, class: &str, edges: &[&Edge]) -> Tag {
    elements.group(class, edges.iter().map(|edge| (edge.tone, &edge.element)))
}

/// The labels of edges in full, one to a line.
pub fn describe(edges: &[&Edge]) -> String {
    edges.iter().map(|edge| in_full(&edge.label)).join("\n")
}
