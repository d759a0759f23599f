//! What is laid out together: a drawing's nodes, or those of one of its parts, and one arrow for all the edges that have
//! the same ends.

use indexmap::IndexMap;
use itertools::Itertools;

use super::label::{INDENT, Lines};
use crate::emit::drawing::{Drawing, Edge, GroupId, GroupKind, Head, Label, NodeId};
use crate::emit::geometry::{Point, point};

/// An arrow has the labels of so many edges, and a line for all the others.
const MOST_LABELS: usize = 12;

#[derive(Default)]
pub struct Panel<'a> {
    pub part: Option<GroupId>,
    pub nodes: Vec<NodeId>,
    pub arrows: Vec<Arrow<'a>>,
}

pub struct Arrow<'a> {
    pub from: NodeId,
    pub to: NodeId,
    pub head: Head,
    pub tail: Head,
    pub edges: Vec<&'a Edge>,
}

/// Parts that edges run between stay in one panel.
pub fn split(drawing: &Drawing) -> Vec<Panel<'_>> {
    let part = |node: NodeId| drawing.nodes[node].group.filter(|&group| drawing.groups[group].kind == GroupKind::Part);
    let are_apart = drawing.edges.iter().all(|edge| part(edge.from) == part(edge.to));
    let part = |node| part(node).filter(|_| are_apart);
    let mut panels = IndexMap::<_, Panel>::new();
    for node in drawing.nodes.keys() {
        panels.entry(part(node)).or_insert_with(|| Panel { part: part(node), ..Panel::default() }).nodes.push(node);
    }
    two_way(arrows(drawing)).for_each(|arrow| panels[&part(arrow.from)].arrows.push(arrow));
    panels.into_values().collect()
}

pub fn arrows(drawing: &Drawing) -> impl Iterator<Item = Arrow<'_>> {
    let mut bundles = IndexMap::<_, Vec<_>>::new();
    drawing.edges.iter().for_each(|edge| bundles.entry((edge.from, edge.to, edge.head)).or_default().push(edge));
    bundles.into_iter().map(|((from, to, head), edges)| Arrow { from, to, head, tail: Head::None, edges })
}

/// Two arrows that are the same but for their direction become one with two heads, as for a place that is only read.
fn two_way<'a>(arrows: impl Iterator<Item = Arrow<'a>>) -> impl Iterator<Item = Arrow<'a>> {
    let mut joined = IndexMap::<_, Arrow>::new();
    let stands_for = |arrow: &Arrow<'a>| match arrow.edges[..] {
        [edge] => edge.element.as_ref().map(|element| (&element.name, &edge.label)),
        _ => None,
    };
    for arrow in arrows {
        match joined.get_mut(&(arrow.to, arrow.from, arrow.head)) {
            Some(opposite) if stands_for(&arrow).is_some() && stands_for(&arrow) == stands_for(opposite) => {
                opposite.tail = arrow.head
            }
            _ => _ = joined.insert((arrow.from, arrow.to, arrow.head), arrow),
        }
    }
    joined.into_values()
}

impl<'a> Arrow<'a> {
    /// Its labels from the top, each with the edges that it stands for.
    pub fn labels(&self) -> Vec<(Lines, &[&'a Edge])> {
        let (shown, others) =
            self.edges.split_at(if self.edges.len() > MOST_LABELS + 1 { MOST_LABELS } else { self.edges.len() });
        let mut labels = shown.chunks(1).map(|edge| (Lines::of_edge(&edge[0].label), edge)).collect_vec();
        if !others.is_empty() {
            labels.push((Lines::of_edge(&Label::new(format!("... and {} more", others.len()))), others));
        }
        labels.retain(|(lines, _)| !lines.is_empty());
        labels
    }

    /// The room for its labels, if it has any.
    pub fn label_size(&self) -> Option<Point> {
        let sizes = self.labels().into_iter().map(|(lines, _)| lines.size());
        sizes
            .reduce(|above, size| point(above.x.max(size.x), above.y + size.y))
            .map(|size| size + point(if self.edges.len() > 1 { INDENT } else { 4.0 }, 4.0))
    }
}
