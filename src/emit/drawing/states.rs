//! A model's state space: a node for each state, and an edge for each step. For a net, this is its reachability graph.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Drawing, Edge, Label, Node, Paint, Painter, Shape};
use crate::emit::Subject;
use crate::explore::{Game, State};
use crate::generate::StateSpace;
use crate::suite::Steps;

pub fn draw_states(subject: Subject, StateSpace { graph, nodes, edges, .. }: &StateSpace, paint: Paint) -> Drawing {
    let (model, painter) = (subject.model, Painter::new(subject, paint));
    let mut drawing = Drawing { name: model.name.clone(), ..Drawing::default() };
    let left: rustc_hash::FxHashSet<_> = edges.iter().map(|&edge| graph.edges[edge].from).collect();
    let mut drawn = FxHashMap::default();
    for &id in nodes {
        let notes = graph.states.get(id.index()).map_or_else(Vec::new, |state| data(subject, state));
        let node = Node {
            key: format!("s{}", drawn.len()).into(),
            label: Label { notes, ..Label::new(graph.nodes[id].name.clone()) },
            shape: if left.contains(&id) { Shape::State } else { Shape::FinalState },
            is_initial: drawn.is_empty(),
            ..Node::default()
        };
        drawn.insert(id, drawing.nodes.push(node));
    }
    let mut steps = Steps::new(model, graph);
    for &id in edges {
        let (edge, step) = (&graph.edges[id], steps.step(id));
        let text = format!("{}{}", step.action.as_deref().unwrap_or_default(), crate::suite::Args(&step.args));
        let label =
            Label { condition: painter.condition(edge.condition), outputs: edge.outputs.clone(), ..Label::new(text) };
        drawing.edges.push(Edge { label, ..Edge::new(drawn[&edge.from], drawn[&edge.to]) });
    }
    drawing
}

/// The values of a state's variables, or the features that a net has set.
fn data(Subject { model, features, .. }: Subject, state: &State) -> Vec<String> {
    let settings = Game::of(model).into_iter().flat_map(|game| game.settings(&state.marking));
    let settings = settings
        .map(|value| format!("{}{}", if value.is_positive() { "" } else { "!" }, features.features[value.var()].name));
    let values = model.variables.values().zip(&state.values);
    let values = values.filter_map(|(variable, value)| Some(format!("{} = {}", variable.name, value.as_ref()?)));
    settings.chain(values).collect_vec()
}
