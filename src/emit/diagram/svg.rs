//! A feature diagram as SVG. A feature's box has the feature's number in `data-f`.

use itertools::Itertools;

use super::canvas::{CIRCLE, Canvas, Fill, Look, Mark};
use super::notation::Sign;
use crate::emit::geometry::Point;
use crate::emit::markup::{Tag, tag};
use crate::emit::svg::{Picture, pen};

pub fn picture(canvas: &Canvas) -> Picture {
    let arcs = canvas.arcs.iter().map(|(points, fill)| match fill {
        Fill::Solid => pen::polygon(points).class("solid"),
        Fill::Hollow => pen::line(points).class("line"),
    });
    let edges_first = canvas.marks.iter().sorted_by_key(|mark| matches!(mark, Mark::Node { .. }));
    Picture::new("Features", canvas.extent, arcs.chain(edges_first.filter_map(draw)).collect())
}

fn draw(mark: &Mark) -> Option<Tag> {
    Some(match *mark {
        Mark::Edge { parent, child, circle: None, .. } => pen::line(&[parent.at, child.at]).class("line"),
        Mark::Edge { parent, child, growth, circle: Some(fill) } => {
            let centre = child.at - growth * (CIRCLE / 2.0);
            let circle = pen::circle(centre, CIRCLE / 2.0).class(if fill == Fill::Solid { "solid" } else { "hollow" });
            tag("g").child(pen::line(&[parent.at, centre]).class("line")).child(circle)
        }
        Mark::Node { ref text, centre, size, ref look, .. } => {
            let from_left = || pen::text(centre - Point::RIGHT * (size.x / 2.0)).text(text);
            match look {
                Look::Box(signs, feature) => tag("g")
                    .class(signs.iter().map(|sign| format!("{sign:?}").to_lowercase()).format(" "))
                    .attr_if("data-f", feature.map(|feature| feature.as_u32()))
                    .child(
                        pen::rect_around(centre, size, if signs.contains(&Sign::Abstract) { 10.0 } else { 3.0 })
                            .class("body"),
                    )
                    .child(pen::text(centre).class("middle").text(text)),
                Look::Text => from_left(),
                Look::Heading => from_left().class("heading"),
                Look::Tag => tag("g")
                    .child(pen::rect_around(centre, size, 0.0).class("paper"))
                    .child(pen::text(centre).class("middle small").text(text)),
                Look::Hidden => return None,
            }
        }
    })
}
