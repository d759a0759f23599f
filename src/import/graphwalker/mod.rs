//! GraphWalker's JSON. All the models of a file become one machine, joined where their vertices share a state.

mod graph;
mod json;
mod script;
mod variables;
mod walk;

use super::passage::Passage;
use super::reader::{Read, Reader, error};
use super::{machine, unknown_format};
use crate::source::Code;
use crate::syntax::ast::ExprKind;
use graph::Graph;
use json::Json;
use variables::Scope;

pub fn read(text: &Passage, reader: &mut Reader) -> Read<()> {
    let root = Json::parse(text)?;
    let models = match root.object() {
        Ok(file) if file.get("models").is_some() => file.list("models")?,
        Ok(file) if file.get("vertices").is_some() => vec![root],
        _ => return Err(unknown_format(text, reader, "JSON without the `models` of a GraphWalker file")),
    };
    let mut graph = Graph::default();
    for (number, model) in models.into_iter().enumerate() {
        graph.add_model(model, Scope::Model(number), reader)?;
    }
    graph.drop_unshared_states(reader);
    let start = graph.start.ok_or_else(|| {
        error(Code::InitialState, root.span(), "no model has a `startElementId`", "its tests have nowhere to start")
    })?;
    let (machine, initial) = walk::machine(&graph, start, reader)?;
    let name = machine.finish(&initial, root.span(), reader);
    let settings = [("cover", "transitions"), ("data", "one")];
    machine::add_default_suite(name, settings.map(|(name, value)| (name, ExprKind::Name(value.into()))), reader);
    Ok(())
}
