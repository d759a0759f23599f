//! An activity in UML's shapes, plain or painted with the verdicts on scenarios, and its dependency graph.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Direction, Drawing, Edge, Element, Group, GroupKind, Label, Node, NodeId, Paint, Painter, Shape, Tone};
use crate::emit::Subject;
use crate::explore::activity::{Levels, Member, Verdict};
use crate::ir::activity::{self, Activity, NodeKind};
use crate::ir::{Model, PlaceId};
use crate::suite::Validation;

pub fn draw(painter: &Painter, activity: &Activity) -> Drawing {
    let model = painter.subject.model;
    let mut drawing = Drawing { name: model.name.clone(), direction: Direction::Down, ..Drawing::default() };
    let (mut nodes, mut lanes) = (SecondaryMap::<PlaceId, Option<NodeId>>::new(), IndexMap::new());
    let shown = shown(painter, activity);
    for (id, node) in activity.nodes.iter().filter(|&(id, _)| shown[id]) {
        let (place, element) = (&model.places[id], Element::from(&model.places[id]));
        let lane = |name: &smol_str::SmolStr| {
            *lanes
                .entry(name.clone())
                .or_insert_with(|| drawing.groups.push(Group { name: name.clone(), kind: GroupKind::Lane }))
        };
        let group = node.lane.as_ref().map(lane);
        nodes[id] = Some(drawing.nodes.push(Node {
            key: place.name.clone(),
            label: Label { condition: painter.condition(place.guard.condition), ..label(model, activity, id) },
            shape: shape(node.kind),
            is_initial: false,
            tone: painter.tone(&element),
            group,
            element: Some(element),
        }));
    }
    for (id, flow) in activity.flows.iter().filter(|(_, flow)| painter.shows(flow.condition)) {
        // An arrow goes on past the nodes that the product passes over.
        let onward = |&node: &PlaceId| activity.nodes[node].exits.first().map(|&exit| activity.flows[exit].to);
        let to = std::iter::successors(Some(flow.to), onward).take(activity.nodes.len()).find_map(|node| nodes[node]);
        let (Some(from), Some(to), rule) = (nodes[flow.from], to, &model.rules[id]) else { continue };
        let starts = activity.nodes[flow.from].starts.contains(&id).then(|| "calls".to_owned());
        let label = Label {
            condition: painter.condition(rule.guard.condition),
            notes: starts.into_iter().collect(),
            ..Label::new(flow.text().map(|guard| format!("[{guard}]")).unwrap_or_default())
        };
        let element = Element::from(rule);
        drawing.edges.push(Edge { label, tone: painter.tone(&element), element: Some(element), ..Edge::new(from, to) });
    }
    drawing
}

/// For one product, the nodes that it has and that its flows lead to.
fn shown(painter: &Painter, activity: &Activity) -> SecondaryMap<PlaceId, bool> {
    let (places, mut open) = (&painter.subject.model.places, vec![Activity::initial()]);
    let (mut shown, mut seen) =
        (SecondaryMap::with_default(painter.paint.product.is_none()), SecondaryMap::<_, bool>::new());
    while let Some(id) = open.pop() {
        if !std::mem::replace(&mut seen[id], true) {
            shown[id] = painter.shows(places[id].guard.condition);
            let onward = activity.onward(id).filter(|flow| shown[id] || activity.nodes[id].exits.contains(flow));
            open.extend(
                onward.map(|flow| &activity.flows[flow]).filter(|it| painter.shows(it.condition)).map(|it| it.to),
            );
        }
    }
    shown
}

fn shape(kind: NodeKind) -> Shape {
    match kind {
        NodeKind::Initial => Shape::Start,
        NodeKind::Final => Shape::Stop,
        NodeKind::End => Shape::FlowStop,
        NodeKind::Action | NodeKind::Call => Shape::Action,
        NodeKind::Object => Shape::Box,
        NodeKind::Decision | NodeKind::Merge => Shape::Diamond,
        NodeKind::Fork | NodeKind::Join => Shape::Bar,
    }
}

fn label(model: &Model, activity: &Activity, id: PlaceId) -> Label {
    let node = &activity.nodes[id];
    if !matches!(node.kind, NodeKind::Action | NodeKind::Call | NodeKind::Object | NodeKind::Decision) {
        return Label::default();
    }
    let asked = activity.parameters(model, id).join(", ");
    let pins = [("in", &node.pins.taken), ("out", &node.pins.given)].into_iter().filter(|(_, pins)| !pins.is_empty());
    Label {
        outputs: node.outputs.iter().map(|(name, _)| name.clone()).collect(),
        notes: pins.map(|(side, pins)| format!("{side} {}", pins.join(", "))).collect(),
        ..Label::new(if asked.is_empty() { node.name.to_string() } else { format!("{}({asked})", node.name) })
    }
}

/// Green for what is right, red for a coverage fault and brown for an order fault. A step that is no node gets a box.
pub fn draw_verdicts(subject: Subject, paint: Paint, validation: &Validation) -> Drawing {
    let mut drawing = super::draw_model(subject, paint);
    let verdicts: FxHashMap<_, _> = validation.nodes.iter().map(|node| (&node.name, node)).collect();
    for node in drawing.nodes.values_mut() {
        node.tone =
            verdicts.get(&node.key).map_or(Tone::Plain, |it| if it.reached { tone(it.verdict) } else { Tone::Missed });
    }
    for edge in &mut drawing.edges {
        let is_taken = edge.element.as_ref().is_some_and(|element| validation.flows.contains(&element.name));
        edge.tone = if is_taken { Tone::Pass } else { Tone::Missed };
    }
    let strangers = validation.scenarios.iter().flat_map(|it| &it.steps);
    for step in
        strangers.filter(|it| it.node.is_none() && it.verdict == Verdict::CoverageFault).unique_by(|it| &it.step)
    {
        let label = Label { notes: vec!["not in the activity".to_owned()], ..Label::new(step.step.clone()) };
        let key = std::iter::successors(Some(step.step.clone()), |key| Some(format!("{key}?").into()));
        let key = key.into_iter().find(|key| drawing.nodes.values().all(|node| node.key != *key)).unwrap_or_default();
        drawing.nodes.push(Node { key, label, shape: Shape::Action, tone: Tone::Fail, ..Node::default() });
    }
    drawing
}

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Right => Tone::Pass,
        Verdict::Unexamined => Tone::Plain,
        Verdict::OrderFault => Tone::Inconclusive,
        Verdict::CoverageFault => Tone::Fail,
    }
}

/// Each level has three lists that are equally long: its activities, their inputs and their outputs.
pub fn draw_levels(model: &Model, activity: &Activity, Levels { levels, edges }: &Levels) -> Drawing {
    let mut drawing = Drawing { name: model.name.clone(), direction: Direction::Down, ..Drawing::default() };
    let guard = |&flow: &crate::ir::RuleId| activity.flows[flow].text().map(|text| format!("[{text}]"));
    let inputs = |(flow, _): &Member| {
        let (id, activity::Node { pins, .. }) = (activity.flows[*flow].to, activity.target(*flow));
        let data = pins.taken.iter().map(|it| it.as_str()).chain(activity.parameters(model, id));
        guard(flow).into_iter().chain(data.map(str::to_owned)).join("|")
    };
    let outputs = |(flow, exits): &Member| {
        let activity::Node { pins, outputs, .. } = activity.target(*flow);
        let data = pins.given.iter().chain(outputs.iter().map(|(name, _)| name));
        data.map(ToString::to_string).chain(exits.iter().filter_map(guard)).join("|")
    };
    let node = |(index, level): (usize, &Vec<Member>)| {
        let lists = [("in", level.iter().map(inputs).collect_vec()), ("out", level.iter().map(outputs).collect_vec())];
        let note = |(side, list): &(&str, Vec<String>)| {
            let mut entries = list.iter().map(|it| if it.is_empty() { "-" } else { it });
            list.iter().any(|it| !it.is_empty()).then(|| format!("{side}: {}", entries.join(", ")))
        };
        let names = level.iter().map(|&(flow, _)| &model.places[activity.flows[flow].to].name).join(", ");
        let label = Label { notes: lists.iter().filter_map(note).collect(), ..Label::new(names) };
        let shape = if index == 0 { Shape::Start } else { Shape::Box };
        drawing.nodes.push(Node { key: format!("n{index}").into(), label, shape, ..Node::default() })
    };
    let nodes = levels.iter().enumerate().map(node).collect_vec();
    let end = drawing.nodes.push(Node { key: "end".into(), shape: Shape::Stop, ..Node::default() });
    drawing.edges.extend(edges.iter().map(|&(from, to)| Edge::new(nodes[from], to.map_or(end, |to| nodes[to]))));
    drawing
}
