//! What the model does, as the [`Step`]s that a tester reads.

use std::cell::OnceCell;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::net::refusal;
use super::{Output, Step, Wait, firing};
use crate::explore::{Edge, EdgeId, Exchange, Graph};
use crate::ir::{ActionId, Model, PlaceId, RuleId, Source, TimerId};
use crate::logic::Condition;
use crate::logic::data::Value;

/// One step in the model's own terms, be it an edge of the graph or what the interpreter has just done.
pub struct Occurrence<'a> {
    pub from: SmolStr,
    pub to: SmolStr,
    pub input: Option<ActionId>,
    pub arguments: &'a [Value],
    pub outputs: Vec<(&'a SmolStr, &'a [Value])>,
    pub starts: &'a [TimerId],
    /// None if the input is refused.
    pub rules: &'a [RuleId],
    pub exchange: Option<&'a Exchange>,
}

impl Occurrence<'_> {
    pub fn spell(self, model: &Model) -> Step {
        let json = |values: &[Value]| values.iter().map(Value::to_json).collect();
        let first = self.rules.first().copied();
        let step = Step {
            from: self.from,
            action: self.input.map(|input| model.actions[input].clone()),
            args: json(self.arguments),
            wait: self.input.and_then(|input| wait(model, input)),
            expect: self
                .outputs
                .iter()
                .map(|&(name, values)| Output { name: name.clone(), args: json(values) })
                .collect(),
            act: first.map_or_else(|| refusal(model, self.input?), |rule| firing(model, rule)),
            starts: self.starts.iter().map(|&timer| model.timers[timer].name.clone()).collect(),
            refused: first.is_none(),
            to: self.to,
            via: first.map(|rule| model.rules[rule].name.clone()),
            also: self.rules.iter().skip(1).map(|&rule| model.rules[rule].name.clone()).collect(),
            doc: first.and_then(|rule| model.rules[rule].doc.clone()),
            ..Step::default()
        };
        self.exchange.into_iter().fold(step, |step, exchange| step.with_exchange(model, exchange))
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
            _ if edge.is_wait(model) => true,
            Some(_) => !is_refusal_seen(model, graph, edge),
            None => !graph.nodes[edge.from].tokens.iter().any(is_offered),
        }
    }

    pub fn step(&mut self, id: EdgeId) -> Arc<Step> {
        if let Some(known) = &self.known[id] {
            return Arc::clone(known);
        }
        let (graph, edge) = (self.graph, &self.graph.edges[id]);
        let occurrence = Occurrence {
            from: graph.nodes[edge.from].name.clone(),
            to: graph.nodes[edge.to].name.clone(),
            input: edge.input,
            arguments: edge.arguments(0),
            outputs: edge.outputs.iter().zip(1..).map(|(name, message)| (name, edge.arguments(message))).collect(),
            starts: edge.values.as_ref().map_or(&[], |values| &values.starts),
            rules: &edge.rules,
            exchange: edge.exchange(),
        };
        let step = Step { unspecified: self.is_unspecified(edge), ..occurrence.spell(self.model) };
        Arc::clone(self.known[id].insert(Arc::new(step)))
    }

    /// The timers that may expire before one that a path waits for.
    pub fn races(&self, path: &[EdgeId]) -> Vec<SmolStr> {
        let rivals = path.iter().flat_map(|&edge| self.graph.rivals(&self.graph.edges[edge], self.model));
        rivals.sorted_unstable().dedup().map(|timer| self.model.timers[timer].name.clone()).collect()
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
