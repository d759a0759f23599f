//! A net: a circle for each place, a box for each transition, and its arcs.

use cranelift_entity::PrimaryMap;
use itertools::Itertools;

use super::{Drawing, Edge, Element, Head, Label, Node, NodeId, Painter, Shape, Tone};
use crate::ir::net::Net;
use crate::ir::{PlaceId, RuleId};
use crate::logic::show;
use crate::suite::firing;

pub fn draw(painter: &Painter, net: &Net) -> Drawing {
    let (model, conditions) = (painter.subject.model, painter.subject.conditions);
    let mut drawing = Drawing { name: model.name.clone(), ..Drawing::default() };
    let mut places = PrimaryMap::<PlaceId, NodeId>::new();
    for (id, place) in model.places.iter() {
        let (element, tokens) = (Element::from(place), net.initial[id]);
        places.push(drawing.nodes.push(Node {
            key: format!("place {}", place.name).into(),
            label: Label::new(place.name.clone()),
            shape: Shape::Place { tokens },
            tone: if tokens > 0 && painter.paint.suite.is_some() { Tone::Taken } else { painter.tone(&element) },
            element: Some(element),
            ..Node::default()
        }));
    }
    for (id, rule) in model.rules.iter() {
        let tries_if = net.firings[id].tries_if;
        let element = Element { condition: model.present_if(id, conditions), ..Element::from(rule) };
        let can_change = element.condition != tries_if;
        if painter.shows(element.condition) {
            let shown = || show(conditions, tries_if, painter.subject.features);
            let condition = if can_change { Some(shown()) } else { painter.condition(tries_if) };
            let notes = firing(model, id).iter().flat_map(|acts| acts.leaves()).map(ToString::to_string).collect_vec();
            let node = drawing.nodes.push(Node {
                key: format!("transition {}", rule.name).into(),
                label: Label {
                    condition,
                    notes: without_own_name(notes, painter, id),
                    ..Label::new(rule.name.clone())
                },
                shape: Shape::Box,
                tone: painter.tone(&element),
                element: Some(element.clone()),
                ..Node::default()
            });
            let arc = |from, to, weight: u32| Edge {
                label: Label::new(if weight > 1 { weight.to_string() } else { String::new() }),
                tone: painter.tone(&element),
                element: Some(element.clone()),
                ..Edge::new(from, to)
            };
            let firing = &net.firings[id];
            drawing.edges.extend(firing.takes.iter().map(|&(place, weight)| arc(places[place], node, weight)));
            drawing.edges.extend(
                firing.inhibitors.iter().map(|&place| Edge { head: Head::Circle, ..arc(places[place], node, 1) }),
            );
            drawing.edges.extend(firing.gives.iter().map(|&(place, weight)| arc(node, places[place], weight)));
        }
    }
    drawing
}

/// A transition whose one command is an action of its own name says nothing more with it.
fn without_own_name(notes: Vec<String>, painter: &Painter, id: RuleId) -> Vec<String> {
    let model = painter.subject.model;
    let action = model.net().and_then(|net| net.firings[id].opening());
    let is_own = action.is_some_and(|action| action.name == model.rules[id].name && action.arguments.is_empty());
    if is_own && notes.len() == 1 { Vec::new() } else { notes }
}
