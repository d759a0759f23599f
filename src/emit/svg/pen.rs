//! The few shapes of SVG that pictures are made of, at points rounded to a tenth.

use std::fmt::{self, Write};

use itertools::Itertools;

use crate::emit::geometry::{Point, tenths};
use crate::emit::markup::{Tag, tag};

pub fn rect(corner: Point, size: Point, radius: f64) -> Tag {
    let rect = at("rect", corner).attr("width", tenths(size.x)).attr("height", tenths(size.y));
    rect.attr_if("rx", (radius > 0.0).then_some(tenths(radius)))
}

pub fn rect_around(centre: Point, size: Point, radius: f64) -> Tag {
    rect(centre - size * 0.5, size, radius)
}

pub fn circle(centre: Point, radius: f64) -> Tag {
    tag("circle").attr("cx", tenths(centre.x)).attr("cy", tenths(centre.y)).attr("r", tenths(radius))
}

/// An empty line of text, whose small letters have their middle at this height.
pub fn text(middle: Point) -> Tag {
    at("text", middle + Point::DOWN * 4.0)
}

pub fn moved(by: Point) -> Tag {
    tag("g").attr("transform", format_args!("translate({})", Pair(by)))
}

pub fn line(points: &[Point]) -> Tag {
    tag("path").attr("d", format_args!("M{}", points.iter().map(|&at| Pair(at)).format("L")))
}

pub fn polygon(points: &[Point]) -> Tag {
    tag("path").attr("d", format_args!("M{}Z", points.iter().map(|&at| Pair(at)).format("L")))
}

/// A line with its corners rounded. No two points in a row may be the same.
pub fn bent_line(points: &[Point]) -> Tag {
    const RADIUS: f64 = 9.0;
    let mut path = points.first().map(|&first| format!("M{}", Pair(first))).unwrap_or_default();
    for (&before, &corner, &after) in points.iter().tuple_windows() {
        let (back, on) = (before - corner, after - corner);
        if back.unit().dot(on.unit()) > -0.999 {
            let radius = RADIUS.min(back.length() / 2.0).min(on.length() / 2.0);
            let [enter, leave] = [back, on].map(|way| Pair(corner + way.unit() * radius));
            _ = write!(path, "L{enter}Q{} {leave}", Pair(corner));
        }
    }
    path.extend(points.last().map(|&last| format!("L{}", Pair(last))));
    tag("path").attr("d", path)
}

/// What a pointer shows when it rests on the element that has this as a child.
pub fn tip(text: impl fmt::Display) -> Tag {
    tag("title").text(text)
}

fn at(name: &'static str, at: Point) -> Tag {
    tag(name).attr("x", tenths(at.x)).attr("y", tenths(at.y))
}

struct Pair(Point);

impl fmt::Display for Pair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", tenths(self.0.x), tenths(self.0.y))
    }
}
