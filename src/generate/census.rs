//! The size of a model's state space, as far as some valid product gets.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use serde::Serialize;
use smol_str::SmolStr;

use super::Effort;
use super::reach::{Regions, Search, Survey};
use crate::explore::{EdgeId, Exploration, Graph, Lists};
use crate::goals::{Course, Goals, Inclusion, Limits, Scope};
use crate::ir::Model;
use crate::logic::Conditions;
use crate::logic::data::Value;
use crate::source::Diagnostic;

#[derive(Clone, Debug, Serialize)]
pub struct Census {
    pub model: SmolStr,
    pub states: usize,
    pub edges: usize,
    /// States that no product has a step from.
    pub dead_ends: usize,
    /// False if there are more, or if a few values stand for a wide parameter's.
    pub complete: bool,
    /// The least and the greatest value of each number that is a variable.
    pub bounds: BTreeMap<SmolStr, [serde_json::Value; 2]>,
}

pub fn census(
    model: &Model,
    exploration: &Exploration,
    effort: Effort,
    conditions: &mut Conditions,
) -> Result<Census, Box<Diagnostic>> {
    let mut graph = Graph::new(model, conditions, exploration);
    graph.marks = Lists::default();
    graph.edges.keys().for_each(|edge| _ = graph.marks.push([edge]));
    let scope = Scope::anywhere();
    let goals = Goals::new(
        model,
        &graph,
        &Inclusion { criteria: &[], scope: &scope, effort: 1, listings: &[], tracks: None, is_taken: &|_| true },
    )?;
    let course = Course::new(&goals, &scope, &[]);
    let mut search =
        Search::new((&course, &graph, Limits::default()), exploration.features, conditions, exploration.within);
    let survey = Survey::new(&mut search, &Regions::new(&course), |_| true, &mut effort.for_survey(course.legs.len()));
    let is_there = !search.configurator.find(search.conditions, graph.condition).is_unsat();
    let edges = survey.reached.ones().map(|index| &graph.edges[EdgeId::new(index)]).collect_vec();
    let nodes =
        edges.iter().map(|edge| edge.to).chain(is_there.then(Graph::initial)).sorted_unstable().dedup().collect_vec();
    let range = |variable: usize| {
        let values = nodes.iter().filter_map(|node| graph.states.get(node.index())?.values[variable].as_ref());
        let ends = values.minmax().into_option().filter(|ends| matches!(ends, (Value::Int(_), Value::Int(_))));
        ends.map(|(least, greatest)| [least.to_json(), greatest.to_json()])
    };
    Ok(Census {
        model: model.name.clone(),
        states: nodes.len(),
        // Steps that differ only in the products that they are for are one edge.
        edges: edges
            .iter()
            .unique_by(|edge| (edge.from, edge.to, &edge.rules, edge.arguments(0), edge.exchange().map(|it| &it.tree)))
            .count(),
        dead_ends: nodes.len() - edges.iter().map(|edge| edge.from).dedup().count(),
        complete: graph.is_whole && !graph.is_sampled && edges.len() + survey.refuted.len() == graph.edges.len(),
        bounds: model
            .variables
            .iter()
            .filter_map(|(id, variable)| Some((variable.name.clone(), range(id.index())?)))
            .collect(),
    })
}
