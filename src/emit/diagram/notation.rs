//! The signs of a feature diagram: how each looks, and what the legend says of it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::canvas::{Canvas, Fill, Look};
use crate::emit::geometry::{Point, point};

/// In the order of the legend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    Mandatory,
    Optional,
    Or,
    Alternative,
    Range,
    Concrete,
    Chosen,
    LeftOut,
    Abstract,
    Core,
    Dead,
}

impl Sign {
    fn meaning(self) -> &'static str {
        match self {
            Self::Mandatory => "mandatory",
            Self::Optional => "optional",
            Self::Or => "or: at least one",
            Self::Alternative => "alternative: exactly one",
            Self::Range => "[m..n]: from m to n",
            Self::Concrete => "feature",
            Self::Chosen => "in this product",
            Self::LeftOut => "not in this product",
            Self::Abstract => "abstract",
            Self::Core => "core: in every product",
            Self::Dead => "dead: in no product",
        }
    }

    pub fn circle(self) -> Option<Fill> {
        match self {
            Self::Mandatory => Some(Fill::Solid),
            Self::Optional => Some(Fill::Hollow),
            _ => None,
        }
    }

    pub fn arc(self) -> Option<Fill> {
        match self {
            Self::Or => Some(Fill::Solid),
            Self::Alternative | Self::Range => Some(Fill::Hollow),
            _ => None,
        }
    }

    /// What it sets on a box.
    fn attributes(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Concrete => &[("fillcolor", "#ccd6ff")],
            Self::Chosen => &[("fillcolor", "#aceebb")],
            Self::LeftOut => &[("color", "#afb8c1"), ("fontcolor", "#6e7781")],
            Self::Abstract => &[("style", "filled,rounded"), ("fontname", "Helvetica-Oblique")],
            Self::Core => &[("penwidth", "2.5")],
            Self::Dead => &[("style", "filled,dashed"), ("fillcolor", "#ffebe9"), ("color", RED), ("fontcolor", RED)],
            Self::Mandatory | Self::Optional | Self::Or | Self::Alternative | Self::Range => &[],
        }
    }
}

const RED: &str = "#cf222e";

/// The DOT attributes of a box with these signs. Where two set the same thing, the later wins.
pub fn box_attributes(signs: &[Sign]) -> String {
    let settings = signs.iter().rev().flat_map(|sign| sign.attributes()).unique_by(|(name, _)| name);
    settings.map(|(name, value)| format!(", {name}=\"{value}\"")).collect()
}

/// Explains the signs, one to a row, from `top` downwards.
pub fn draw_legend(canvas: &mut Canvas, signs: &BTreeSet<Sign>, top: Point) {
    const ROW: f64 = 28.0;
    canvas.text("Legend", top, Look::Heading);
    for (row, &sign) in (1..).zip(signs) {
        let left = top + point(0.0, ROW * f64::from(row));
        let middle = left + point(22.0, 0.0);
        if let Some(fill) = sign.arc() {
            let apex = canvas.loose_end(middle - point(0.0, 10.0));
            let ends = [-18.0, 18.0].map(|x| canvas.loose_end(middle + point(x, 10.0)));
            ends.iter().for_each(|&end| canvas.edge(apex, end, Point::DOWN, None));
            canvas.arc(apex.at, ends.map(|end| end.at), 15.0, fill);
        } else if sign.circle().is_some() {
            let [from, to] = [-18.0, 18.0].map(|x| canvas.loose_end(middle + point(x, 0.0)));
            canvas.edge(from, to, Point::RIGHT, sign.circle());
        } else {
            canvas.named_box("Abc", middle, vec![sign], None);
        }
        canvas.text(sign.meaning(), left + point(52.0, 0.0), Look::Text);
    }
}
