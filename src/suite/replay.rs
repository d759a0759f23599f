//! Running paths on the model itself, apart from whatever found them. A suite's coverage is what this measures.

use std::cell::OnceCell;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{Output, Step, Wait, firing};
use crate::explore::{Edge, EdgeId, Graph};
use crate::goals::{GoalId, Goals, Scope};
use crate::ir::{ActionId, Model, PlaceId, Source};
use crate::logic::data::Value;
use crate::logic::{Assignment, Condition, Conditions};

pub struct Replay<'a> {
    pub goals: &'a Goals<'a>,
    pub scope: &'a Scope,
}

impl Replay<'_> {
    /// Why a path is no test under the suite's settings, if it is not.
    pub fn objection(&self, path: &[EdgeId]) -> Option<&'static str> {
        let (graph, scope) = (self.goals.graph, self.scope);
        let edges = || path.iter().map(|&edge| &graph.edges[edge]);
        let nodes = || [Graph::initial()].into_iter().chain(edges().map(|edge| edge.to));
        let start = scope.passed(0, None, &graph.nodes[Graph::initial()]);
        let passed = edges().fold(start, |passed, edge| scope.passed(passed, Some(edge), &graph.nodes[edge.to]));
        let most_visits = || edges().flat_map(|edge| &edge.rules).counts().into_values().max().unwrap_or(0);
        let objections = [
            (!nodes().zip(edges()).all(|(node, edge)| edge.from == node), "its steps do not follow each other"),
            (!self.may_end(path), "it does not end in a final state"),
            (
                nodes().any(|node| scope.avoids_node(&graph.nodes[node]))
                    || edges().any(|edge| scope.avoids_edge(edge)),
                "it touches what `avoid` names",
            ),
            (!scope.has_passed_all(passed), "it does not pass what `through` names"),
            (!scope.counters.allow(graph, path), "it does something more or less often than a range allows"),
            (
                scope.limits.steps.is_some_and(|most| graph.steps_in(path) > most as usize),
                "it is longer than `max_steps`",
            ),
            (
                scope.limits.visits.is_some_and(|most| most_visits() > most as usize),
                "it takes a transition more often than `max_visits`",
            ),
        ];
        objections.into_iter().find_map(|(applies, objection)| applies.then_some(objection))
    }

    pub fn may_end(&self, path: &[EdgeId]) -> bool {
        let graph = self.goals.graph;
        let end = graph.end_of(path);
        let is_round_trip = graph.is_home(end) && path.iter().any(|&edge| !graph.edges[edge].is_refusal());
        graph.nodes[end].is_final || (self.scope.round_trips && is_round_trip)
    }

    /// For each test, with the indices of its products, the goals that it covers. An error names a test that is none.
    pub fn measure(
        &self,
        tests: &[(&[EdgeId], &[usize])],
        products: &[Assignment],
        conditions: &Conditions,
    ) -> Result<Vec<Vec<GoalId>>, String> {
        let graph = self.goals.graph;
        for (word, products) in products.chunks(64).enumerate() {
            let holds = conditions.evaluate(products);
            for (index, (path, runners)) in tests.iter().enumerate() {
                let able = path
                    .iter()
                    .fold(holds(graph.condition) & holds(graph.nodes[graph.end_of(path)].ends_if), |able, &edge| {
                        able & holds(graph.edges[edge].condition)
                    });
                if runners.is_empty()
                    || runners.iter().any(|runner| runner / 64 == word && able >> (runner % 64) & 1 == 0)
                {
                    return Err(format!("test {index} has a product that cannot run it"));
                }
            }
        }
        let covered = |(index, (path, _)): (usize, &(&[EdgeId], &[usize]))| match self.objection(path) {
            Some(objection) => Err(format!("test {index} is not valid: {objection}")),
            None => Ok(self.goals.met_by(path).into_iter().sorted_unstable().dedup().collect()),
        };
        tests.iter().enumerate().map(covered).collect()
    }
}

/// Spells paths out. Every use of an edge shares one [`Step`].
pub struct Steps<'a> {
    model: &'a Model,
    graph: &'a Graph,
    known: SecondaryMap<EdgeId, Option<Arc<Step>>>,
    offered: OnceCell<FxHashSet<(PlaceId, Option<ActionId>)>>,
}

impl<'a> Steps<'a> {
    pub fn new(model: &'a Model, graph: &'a Graph) -> Self {
        Self { model, graph, known: SecondaryMap::new(), offered: OnceCell::new() }
    }

    /// Whether an edge is a refusal for which silence is as good.
    pub fn is_unspecified(&self, edge: &Edge) -> bool {
        let (model, graph) = (self.model, self.graph);
        let is_offered = |&place: &PlaceId| self.offered.get_or_init(|| offered(model)).contains(&(place, edge.input));
        match edge.exchange() {
            _ if !edge.is_refusal() || graph.net.is_some() => false,
            Some(_) => !is_refusal_seen(model, graph, edge),
            None => !graph.nodes[edge.from].tokens.iter().any(is_offered),
        }
    }

    pub fn step(&mut self, id: EdgeId) -> Arc<Step> {
        let (model, graph, edge) = (self.model, self.graph, &self.graph.edges[id]);
        let rule = edge.rules.first().map(|&rule| &model.rules[rule]);
        let arguments = |message: usize| edge.arguments(message).iter().map(Value::to_json).collect();
        let unspecified = self.known[id].is_none() && self.is_unspecified(edge);
        let step = self.known[id].get_or_insert_with(|| {
            let step = Step {
                from: graph.nodes[edge.from].name.clone(),
                action: edge.input.map(|input| model.actions[input].clone()),
                args: arguments(0),
                wait: edge.input.and_then(|input| wait(model, input)),
                expect: edge
                    .outputs
                    .iter()
                    .zip(1..)
                    .map(|(name, message)| Output { name: name.clone(), args: arguments(message) })
                    .collect(),
                act: match edge.rules.first() {
                    Some(&rule) => firing(model, rule),
                    None => edge.input.and_then(|input| super::net::refusal(model, input)),
                },
                unspecified,
                starts: edge
                    .values
                    .iter()
                    .flat_map(|values| &values.starts)
                    .map(|&timer| model.timers[timer].name.clone())
                    .collect(),
                refused: edge.is_refusal(),
                to: graph.nodes[edge.to].name.clone(),
                via: rule.map(|rule| rule.name.clone()),
                also: edge.rules.iter().skip(1).map(|&rule| model.rules[rule].name.clone()).collect(),
                doc: rule.and_then(|rule| rule.doc.clone()),
                ..Step::default()
            };
            Arc::new(match edge.exchange() {
                Some(exchange) => Step { unspecified, ..step.with_exchange(model, exchange) },
                None => step,
            })
        });
        Arc::clone(step)
    }

    /// The requirements that a path touches.
    pub fn tags(&self, path: &[EdgeId]) -> Vec<SmolStr> {
        let (model, graph) = (self.model, self.graph);
        let edges = || path.iter().map(|&edge| &graph.edges[edge]).take_while(|_| !model.tags.is_empty());
        let places = [Graph::initial()]
            .into_iter()
            .chain(edges().map(|edge| edge.to))
            .flat_map(|node| &graph.nodes[node].tokens);
        let tags = places
            .flat_map(|&place| &model.places[place].tags)
            .chain(edges().flat_map(|edge| &edge.rules).flat_map(|&rule| &model.rules[rule].tags));
        tags.sorted_unstable().dedup().map(|&tag| model.tags[tag].clone()).collect()
    }
}

/// An entity may refuse an input by staying silent, unless those products that take it there are silent too.
fn is_refusal_seen(model: &Model, graph: &Graph, edge: &Edge) -> bool {
    let mut here = model.rules.values().filter(|rule| rule.take == graph.nodes[edge.from].tokens);
    here.any(|rule| {
        rule.interaction.input == edge.input
            && rule.guard.condition != Condition::TRUE
            && rule.data.as_ref().is_some_and(|data| data.when.is_none())
            && rule.dialogue().is_some_and(|dialogue| dialogue.events().all(|event| event.is_stimulus()))
    })
}

fn offered(model: &Model) -> FxHashSet<(PlaceId, Option<ActionId>)> {
    model.rules.values().map(|rule| (rule.take[0], rule.interaction.input)).collect()
}

/// How long a tester waits for an action, if it is a timer's expiry.
pub fn wait(model: &Model, action: ActionId) -> Option<Wait> {
    let Source::Timer(timer) = model.sources[action] else { return None };
    let timer = &model.timers[timer];
    Some(Wait { timer: timer.name.clone(), min_ms: timer.min as f64 / 1000.0, max_ms: timer.max as f64 / 1000.0 })
}
