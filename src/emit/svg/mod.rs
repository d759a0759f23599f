//! Pictures as SVG, with no other program needed.
//!
//! A [`Drawing`] is laid out in layers. One that is too large or too dense to be read that way becomes a matrix.

mod figure;
mod graph;
mod label;
mod layout;
mod matrix;
mod panel;
pub(super) mod pen;
pub(super) mod style;

use std::io::{self, Write};

use indexmap::IndexMap;
use itertools::Itertools;
use smol_str::SmolStr;

use super::drawing::{Drawing, Element, ElementKind, Tone};
use super::geometry::{Point, point, text_width};
use super::markup::{Tag, tag};

/// The space around a picture, and between pictures.
const MARGIN: f64 = 16.0;

/// Shapes at their places, from the origin to `size`.
#[derive(Clone, Debug)]
pub struct Picture {
    name: String,
    size: Point,
    shapes: Vec<Tag>,
}

impl Picture {
    pub(super) fn new(name: impl Into<String>, size: Point, shapes: Vec<Tag>) -> Self {
        Self { name: name.into(), size, shapes }
    }

    pub fn of(drawing: &Drawing) -> Self {
        Self::numbered(drawing, &Elements::of(drawing))
    }

    /// Each shape has the numbers of the elements that it stands for in `data-e`.
    pub(super) fn numbered(drawing: &Drawing, elements: &Elements) -> Self {
        let panels = panel::split(drawing);
        let drawn =
            panels.iter().map(|panel| Some(graph::draw(drawing, panel, &layout::place(drawing, panel)?, elements)));
        match drawn.collect::<Option<Vec<_>>>() {
            Some(pictures) => Self::gather(&drawing.name, pictures),
            None => matrix::draw(drawing, elements),
        }
    }

    /// One picture as it is, or several in rows, each in a frame under its name.
    pub fn gather(name: &str, pictures: Vec<Self>) -> Self {
        const HEADING: f64 = 30.0;
        let pictures = match pictures.into_iter().exactly_one() {
            Ok(only) => return Self { name: name.to_owned(), ..only },
            Err(several) => several.collect_vec(),
        };
        let area: f64 = pictures.iter().map(|picture| picture.size.x * (picture.size.y + HEADING)).sum();
        let width = (area * 2.0).sqrt().max(1000.0);
        let (mut next, mut size, mut shapes) = (Point::default(), Point::default(), Vec::new());
        for picture in pictures {
            let inside = point(picture.size.x.max(text_width(&picture.name) * 1.1), picture.size.y);
            let frame = inside + point(2.0 * MARGIN, HEADING + MARGIN);
            if next.x > 0.0 && next.x + frame.x > width {
                next = point(0.0, size.y + MARGIN);
            }
            shapes.push(pen::rect(next, frame, 8.0).class("frame"));
            shapes.push(pen::text(next + point(MARGIN, 16.0)).class("heading").text(&picture.name));
            shapes.push(pen::moved(next + point(MARGIN, HEADING)).lines(picture.shapes));
            size = size.max(next + frame);
            next.x += frame.x + MARGIN;
        }
        Self::new(name, size, shapes)
    }

    /// For a page, which has the style sheet.
    pub(super) fn into_tag(self) -> Tag {
        self.root().lines(self.shapes)
    }

    fn root(&self) -> Tag {
        let [width, height] = [self.size.x, self.size.y].map(|length| (length + 2.0 * MARGIN).ceil());
        tag("svg")
            .class("splc")
            .attr("role", "img")
            .attr("aria-label", &self.name)
            .attr("width", width)
            .attr("height", height)
            .attr("viewBox", format_args!("-{MARGIN} -{MARGIN} {width} {height}"))
    }

    /// Writes a whole SVG file.
    pub fn write(self, out: &mut impl Write) -> io::Result<()> {
        let margin = point(MARGIN, MARGIN);
        let paper = pen::rect(margin * -1.0, self.size + margin * 2.0 + point(1.0, 1.0), 0.0).class("paper");
        let head = [tag("style").code(&style::standalone()), paper];
        writeln!(out, "{}", self.root().attr("xmlns", "http://www.w3.org/2000/svg").lines(head).lines(self.shapes))
    }
}

/// The distinct elements of a drawing, numbered.
pub(super) struct Elements<'a>(IndexMap<(ElementKind, SmolStr), &'a Element>);

impl<'a> Elements<'a> {
    pub fn of(drawing: &'a Drawing) -> Self {
        let all =
            drawing.nodes.values().map(|node| &node.element).chain(drawing.edges.iter().map(|edge| &edge.element));
        Self(all.flatten().map(|element| ((element.kind, element.name.clone()), element)).collect())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a Element> {
        self.0.values().copied()
    }

    pub fn number(&self, kind: ElementKind, name: &str) -> Option<usize> {
        self.0.get_index_of(&(kind, SmolStr::new(name)))
    }

    /// A group for the shapes of things with these tones and elements. It looks missed only if all of them are.
    fn group<'e>(&self, class: &str, members: impl IntoIterator<Item = (Tone, &'e Option<Element>)>) -> Tag {
        let (tones, elements): (Vec<_>, Vec<_>) = members.into_iter().unzip();
        let tone = tones.into_iter().min_by_key(|&tone| (tone != Tone::Fail, tone == Tone::Missed));
        let class = match tone.unwrap_or_default() {
            Tone::Plain => class.to_owned(),
            tone => format!("{class} {tone:?}").to_lowercase(),
        };
        let numbers = elements.into_iter().flatten().filter_map(|element| self.number(element.kind, &element.name));
        tag("g").class(class).attr_if("data-e", Some(numbers.unique().join(" ")).filter(|numbers| !numbers.is_empty()))
    }
}
