//! The size of a model's state space, as far as some valid product gets.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use num_bigint::BigUint;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use smol_str::SmolStr;

use super::reach::{Regions, Search, Survey};
use super::{Effort, NetCensus};
use crate::explore::{
    EdgeId, Exploration, Firings, Game, Graph, KindSet, Kinds, Lists, NodeId, Packed, Purpose, firings_by_kind,
    rules_by_place, wide_inputs,
};
use crate::goals::{Course, Goals, Inclusion, Limits, Scope};
use crate::ir::Model;
use crate::logic::data::Value;
use crate::logic::{Answer, Clauses, Conditions, Configurator};
use crate::source::Diagnostic;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Census {
    pub model: SmolStr,
    pub states: Total,
    pub edges: Total,
    /// States that no product has a step from.
    pub dead_ends: Total,
    /// False if there are more, or if a few values stand for a wide parameter's.
    pub complete: bool,
    /// The inputs that have such a parameter.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sampled: Vec<SmolStr>,
    /// Whether those are all that it lacks.
    #[serde(skip)]
    pub has_every_step: bool,
    /// The least and the greatest value of each number that is a variable, or of each place's tokens.
    pub bounds: BTreeMap<SmolStr, [serde_json::Value; 2]>,
    #[serde(flatten)]
    pub net: Option<NetCensus>,
}

/// A count of any size. In JSON it is a number with all its digits.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
pub struct Total(#[schemars(with = "u128")] pub BigUint);

impl<T: Into<BigUint>> From<T> for Total {
    fn from(count: T) -> Self {
        Self(count.into())
    }
}

impl Serialize for Total {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match u64::try_from(&self.0) {
            Ok(small) => small.serialize(serializer),
            Err(_) => {
                RawValue::from_string(self.0.to_string()).map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
        }
    }
}

pub fn census(
    model: &Model,
    exploration: &Exploration,
    effort: Effort,
    conditions: &mut Conditions,
) -> Result<Census, Box<Diagnostic>> {
    if let Some(game) = Game::of(model) {
        return net_census(game, exploration, effort, conditions);
    }
    let StateSpace { graph, nodes, edges, is_complete, has_every_step } =
        StateSpace::new(model, exploration, effort, conditions)?;
    let edges = edges.iter().map(|&edge| &graph.edges[edge]).collect_vec();
    let left: FxHashSet<NodeId> = edges.iter().map(|edge| edge.from).collect();
    let is_end = |&node: &NodeId| graph.runs.is_some() && graph.nodes[node].is_final;
    // A state without an edge may be only where the search has stopped.
    let rules = rules_by_place(model);
    let is_stuck = |&node: &NodeId| has_every_step || graph.nodes[node].tokens.iter().all(|&it| rules[it].is_empty());
    let sampled = if graph.is_sampled { wide_inputs(model, exploration) } else { Vec::new() };
    let range = |variable: usize| {
        let values = nodes.iter().filter_map(|node| graph.states.get(node.index())?.values[variable].as_ref());
        let ends = values.minmax().into_option().filter(|ends| matches!(ends, (Value::Int(_), Value::Int(_))));
        ends.map(|(least, greatest)| [least.to_json(), greatest.to_json()])
    };
    Ok(Census {
        model: model.name.clone(),
        net: None,
        states: nodes.len().into(),
        // Steps that differ only in the products that they are for are one edge.
        edges: edges
            .iter()
            .unique_by(|edge| (edge.from, edge.to, &edge.rules, edge.arguments(0), edge.exchange().map(|it| &it.tree)))
            .count()
            .into(),
        dead_ends: nodes.iter().filter(|node| !left.contains(node) && !is_end(node) && is_stuck(node)).count().into(),
        complete: is_complete,
        has_every_step,
        sampled: sampled.into_iter().map(|it| model.actions[it].clone()).collect(),
        bounds: model
            .variables
            .iter()
            .filter_map(|(id, variable)| Some((variable.name.clone(), range(id.index())?)))
            .collect(),
    })
}

/// The part of a graph that some product in question gets to.
pub struct StateSpace {
    pub graph: Graph,
    pub nodes: Vec<NodeId>,
    pub edges: Vec<EdgeId>,
    /// Whether it is proved that none has another state or step, but for other values of a wide parameter.
    pub has_every_step: bool,
    /// Whether there are no such values either.
    pub is_complete: bool,
}

impl StateSpace {
    pub fn new(
        model: &Model,
        exploration: &Exploration,
        effort: Effort,
        conditions: &mut Conditions,
    ) -> Result<Self, Box<Diagnostic>> {
        let mut graph = Graph::new(model, conditions, exploration);
        let (edges, is_settled) = match taken_by_kind(&graph, exploration, conditions) {
            Some(edges) => (edges, true),
            None => taken_by_survey((model, &mut graph), exploration, effort, conditions)?,
        };
        let mut products = Configurator::new(exploration.features, conditions, exploration.within);
        let start = (!products.find(conditions, graph.condition).is_unsat()).then(Graph::initial);
        let nodes = edges.iter().map(|&edge| graph.edges[edge].to).chain(start).sorted_unstable().dedup().collect_vec();
        let has_every_step = (graph.is_whole || graph.has_all_allowed) && is_settled;
        Ok(Self { is_complete: has_every_step && !graph.is_sampled, has_every_step, graph, nodes, edges })
    }
}

/// The edges that some product takes, if the kinds of product are few enough to follow each.
fn taken_by_kind(graph: &Graph, exploration: &Exploration, conditions: &Conditions) -> Option<Vec<EdgeId>> {
    let mut kinds = Kinds::of_graph(graph, exploration.within, exploration.features, conditions)?;
    let (reach, mut taken) = (kinds.reaching(graph, exploration.within, conditions)?, Vec::new());
    for (id, edge) in graph.edges.iter() {
        taken.extend(
            (kinds.among(reach.at(edge.from.index()), edge.condition, conditions)? != KindSet::NONE).then_some(id),
        );
    }
    Some(taken)
}

/// The edges that some product is found to take, and whether it is proved that none takes another.
fn taken_by_survey(
    (model, graph): (&Model, &mut Graph),
    exploration: &Exploration,
    effort: Effort,
    conditions: &mut Conditions,
) -> Result<(Vec<EdgeId>, bool), Box<Diagnostic>> {
    graph.marks = Lists::default();
    graph.edges.keys().for_each(|edge| _ = graph.marks.push([edge]));
    let scope = Scope::anywhere();
    let inclusion =
        Inclusion { criteria: &[], scope: &scope, effort: 1, listings: &[], tracks: None, is_taken: &|_| true };
    let goals = Goals::new(model, graph, &inclusion)?;
    let course = Course::new(&goals, &scope, &[]);
    let mut search =
        Search::new((&course, graph, Limits::default()), exploration.features, conditions, exploration.within);
    let survey = Survey::new(&mut search, &Regions::new(&course), |_| true, &mut effort.for_survey(course.legs.len()));
    let edges = survey.reached.ones().map(EdgeId::new).collect_vec();
    let is_settled = edges.len() + survey.refuted.len() == graph.edges.len();
    Ok((edges, is_settled))
}

/// Explores each way in which the dynamic features can start by itself. Also says whether that was all.
fn firings_by_start(
    game: Game,
    exploration: &Exploration,
    effort: Effort,
    conditions: &mut Conditions,
) -> Result<(Firings, bool), Box<Diagnostic>> {
    const MOST_STARTS: usize = 1_000;
    let (model, mut complete, mut room) = (game.model, true, 4 * exploration.most_nodes);
    let mut starts = Configurator::new(exploration.features, conditions, exploration.within);
    let mut fired = Firings::default();
    for count in 0.. {
        let answer = starts.solve(&[]);
        complete &= answer.is_unsat() || (room > 0 && count < MOST_STARTS * effort.level as usize);
        complete &= !matches!(answer, Answer::Unknown);
        let Some(product) = answer.model().filter(|_| complete) else { break };
        let preset = game.net.dynamic.iter().map(|&var| var.is(product.is_on(var))).collect_vec();
        starts.add_clause(&preset.iter().map(|&value| !value).collect_vec());
        let values = preset.iter().map(|&value| conditions.literal(value)).collect_vec();
        let within = conditions.and(values.into_iter().chain([exploration.within]));
        let exploration = Exploration { preset: &preset, within, purpose: Purpose::Census, ..*exploration };
        let StateSpace { graph, nodes, edges, is_complete, .. } =
            StateSpace::new(model, &exploration, effort, conditions)?;
        let marking = |node: NodeId| graph.states[node.index()].marking.clone();
        nodes.iter().for_each(|&node| _ = fired.entry(marking(node)).or_default());
        for edge in edges.iter().map(|&edge| &graph.edges[edge]) {
            let rules = fired.entry(marking(edge.from)).or_default();
            rules.extend(edge.rules.first().filter(|rule| !rules.contains(rule)));
        }
        (complete, room) = (is_complete, room.saturating_sub(nodes.len()));
    }
    Ok((fired, complete))
}

/// A net's state is a marking and the values of its dynamic features.
fn net_census(
    game: Game,
    exploration: &Exploration,
    effort: Effort,
    conditions: &mut Conditions,
) -> Result<Census, Box<Diagnostic>> {
    let (fired, complete) = match firings_by_kind(game, exploration, conditions) {
        Some(fired) => (fired, true),
        None => firings_by_start(game, exploration, effort, conditions)?,
    };
    let (model, mut ranges) = (game.model, vec![[u32::MAX, 0]; game.places()]);
    for marking in fired.keys().map(|packed| game.unpacked(packed)) {
        ranges
            .iter_mut()
            .zip(marking.0)
            .for_each(|([least, most], count)| (*least, *most) = (count.min(*least), count.max(*most)));
    }
    let bounds = model.places.values().zip(ranges).filter(|_| !fired.is_empty());
    let is_stuck = |packed: &Packed| complete || game.active(&game.state(packed.clone())).next().is_none();
    Ok(Census {
        model: model.name.clone(),
        net: None,
        states: fired.len().into(),
        edges: fired.values().map(Vec::len).sum::<usize>().into(),
        dead_ends: fired.iter().filter(|(packed, rules)| rules.is_empty() && is_stuck(packed)).count().into(),
        complete,
        sampled: Vec::new(),
        has_every_step: complete,
        bounds: bounds.map(|(place, range)| (place.name.clone(), range.map(Into::into))).collect(),
    })
}
