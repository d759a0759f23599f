//! A machine: a node for each state, and an edge for each transition.

use cranelift_entity::{EntityRef, SecondaryMap};
use itertools::Itertools;

use super::{Drawing, Edge, Element, Group, GroupId, GroupKind, Label, Node, NodeId, Painter, Shape};
use crate::ir::{Model, Part, PlaceId};

pub fn draw(painter: &Painter) -> Drawing {
    let model = painter.subject.model;
    let mut drawing = Drawing { name: model.name.clone(), ..Drawing::default() };
    let parts = model.parts.iter().filter(|_| model.parts.len() > 1);
    let groups: Vec<GroupId> = parts.map(|part| drawing.groups.push(group(model, part))).collect_vec();
    let restricts_endings = model.restricts_endings();
    let mut nodes = SecondaryMap::<PlaceId, Option<NodeId>>::new();
    for (id, place) in model.places.iter().filter(|(_, place)| painter.shows(place.guard.condition)) {
        let mut element = Element::from(place);
        if !groups.is_empty() && model.initial.contains(&id) {
            element.condition = model.parts[model.part_of(id)].condition;
        }
        nodes[id] = Some(drawing.nodes.push(Node {
            key: place.name.clone(),
            label: Label { condition: painter.condition(place.guard.condition), ..Label::new(place.name.clone()) },
            shape: if place.is_final && restricts_endings { Shape::FinalState } else { Shape::State },
            is_initial: model.initial.contains(&id),
            tone: painter.tone(&element),
            group: groups.get(model.part_of(id)).copied(),
            element: Some(element),
        }));
    }
    for rule in model.rules.values().filter(|rule| painter.shows(rule.condition)) {
        let (Some(from), Some(to)) = (nodes[rule.take[0]], nodes[rule.give[0]]) else { continue };
        let element = Element::from(rule);
        let label = Label {
            name: rule.label.clone(),
            text: match rule.dialogue() {
                Some(dialogue) => dialogue.text.clone(),
                None => rule.interaction.input.map(|input| model.actions[input].clone()).unwrap_or_default(),
            },
            condition: painter.condition(rule.guard.condition),
            outputs: rule.interaction.outputs.clone(),
            notes: Vec::new(),
        };
        drawing.edges.push(Edge { label, tone: painter.tone(&element), element: Some(element), ..Edge::new(from, to) });
    }
    drawing
}

/// The names of a part's states start with its own.
fn group(model: &Model, part: &Part) -> Group {
    let state = &model.places[PlaceId::new(part.first_place)].name;
    Group { name: state.split_once('.').map_or("", |(part, _)| part).into(), kind: GroupKind::Part }
}
