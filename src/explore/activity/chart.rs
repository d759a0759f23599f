//! Positions and the ways on from each, worked out once, and the graph that some of them are drawn into.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::game::{Game, Rules};
use super::position::{Event, Halt, Position};
use super::seek::conditions_in;
use super::{Runs, Snagged};
use crate::explore::{Edge, EdgeId, Exploration, Graph, InProduct, Lists, Node, NodeId};
use crate::ir::activity::Activity;
use crate::ir::{Model, PlaceId};
use crate::logic::{Assignment, Condition, Conditions, Configurator};

/// The work that a search may do for each position that it may keep.
pub const WORK_PER_POSITION: usize = 40;

/// The positions that follow from one, under one set of rules. Each is known by its index.
pub struct Space {
    rules: Rules<'static>,
    product: Option<Assignment>,
    positions: IndexSet<Rc<Position>, FxBuildHasher>,
    ways: FxHashMap<usize, Rc<[Way]>>,
    drawn: FxHashMap<usize, NodeId>,
    pub work: usize,
    /// Whether some ways are missing.
    pub is_partial: bool,
}

pub struct Way {
    pub events: Arc<[Event]>,
    pub to: Result<usize, Halt>,
    edge: Cell<Option<EdgeId>>,
}

impl Space {
    pub fn new(first: Position, rules: Rules<'static>, product: Option<Assignment>) -> Self {
        let (ways, drawn, work, is_partial) = Default::default();
        Self { rules, product, positions: IndexSet::from_iter([Rc::new(first)]), ways, drawn, work, is_partial }
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn position(&self, at: usize) -> &Position {
        &self.positions[at]
    }

    pub fn ways(&mut self, at: usize, chart: &mut Chart) -> Rc<[Way]> {
        if let Some(known) = self.ways.get(&at) {
            return Rc::clone(known);
        }
        let Chart { game, conditions, .. } = chart;
        let product = self.product.as_ref().map(|product| InProduct { product, conditions });
        // Data that mixes the constants of different products would multiply the positions. A list of runs sees to that itself.
        let mixes = product.is_none() && self.rules.bound.is_none();
        let assumed = &if mixes { game.algebra.assumed_by(&self.positions[at].store) } else { Vec::new() };
        let mut outcomes = game.all(&self.positions[at], Rules { product, assumed, ..self.rules }, |turn| turn.step());
        self.is_partial |= std::mem::take(&mut game.is_partial);
        self.work += outcomes.len() * (1 + self.positions[at].tokens.len() / 16);
        self.work += std::mem::take(&mut game.algebra.work);
        outcomes.retain(|outcome| {
            !mixes || !outcome.events.iter().any(|event| matches!(event, Event::Read(_))) || {
                let condition = chart.conditions.and(conditions_in(&outcome.events, assumed));
                chart.is_possible(condition)
            }
        });
        let ways =
            outcomes.into_iter().filter(|outcome| !matches!(outcome.halt, Some(Halt::Barred(_)))).map(|outcome| {
                let to = outcome.halt.map_or_else(|| Ok(self.positions.insert_full(Rc::new(outcome.position)).0), Err);
                Way { events: outcome.events.into(), to, edge: Cell::new(None) }
            });
        let ways = ways.collect();
        Rc::clone(self.ways.entry(at).or_insert(ways))
    }
}

/// An edge's source, what happens on it, and its target if that has a position.
type EdgeKey = (NodeId, Arc<[Event]>, Option<NodeId>);

pub struct Chart<'a> {
    pub model: &'a Model,
    pub wanted: &'a Exploration<'a>,
    pub conditions: &'a mut Conditions,
    pub game: Game<'a>,
    pub graph: Graph,
    pub runs: Runs,
    nodes: FxHashMap<Rc<Position>, NodeId>,
    edges: FxHashMap<EdgeKey, EdgeId>,
    endings: FxHashSet<(NodeId, Condition)>,
    configurator: Option<Configurator>,
    possible: FxHashMap<Condition, bool>,
}

impl<'a> Chart<'a> {
    pub fn new(
        model: &'a Model,
        activity: &'a Activity,
        conditions: &'a mut Conditions,
        wanted: &'a Exploration,
    ) -> Self {
        let (game, graph) = (Game::new(activity), Graph::empty(model, conditions));
        let (runs, nodes, edges, endings, configurator, possible) = Default::default();
        let mut chart =
            Self { model, wanted, conditions, game, graph, runs, nodes, edges, endings, configurator, possible };
        let initial = chart.add_node(Some(Activity::initial()));
        chart.nodes.insert(Rc::new(Position::initial(model)), initial);
        chart
    }

    /// A valid product that satisfies a condition, unless none is found.
    pub fn product(&mut self, condition: Condition) -> crate::logic::Answer {
        let fresh = || Configurator::new(self.wanted.features, self.conditions, Condition::TRUE);
        self.configurator.get_or_insert_with(fresh).find(self.conditions, condition)
    }

    /// False only if it is proved that no valid product satisfies a condition.
    pub fn is_possible(&mut self, condition: Condition) -> bool {
        if let Some(&known) = self.possible.get(&condition).or((condition == Condition::TRUE).then_some(&true)) {
            return known;
        }
        let is_possible = !self.product(condition).is_unsat();
        *self.possible.entry(condition).or_insert(is_possible)
    }

    /// The work that questions about products have taken since this was last asked.
    pub fn take_work(&mut self) -> usize {
        self.configurator.as_mut().map_or(0, Configurator::take_work)
    }

    pub fn condition_of(&mut self, events: &[Event]) -> Condition {
        self.conditions.and(events.iter().filter_map(Event::condition))
    }

    /// The products that have the activity, and in which a run from its start goes this way.
    pub fn products_of(&mut self, run: &[Event]) -> Condition {
        let own = self.condition_of(run);
        self.conditions.and([own, self.graph.condition])
    }

    fn add_node(&mut self, place: Option<PlaceId>) -> NodeId {
        let name = place.map(|place| self.model.places[place].name.clone()).unwrap_or_default();
        self.graph.nodes.push(Node {
            name,
            tokens: place.into_iter().collect(),
            is_final: false,
            ends_if: Condition::TRUE,
        })
    }

    fn node(&mut self, space: &mut Space, at: usize) -> NodeId {
        *space.drawn.entry(at).or_insert_with(|| {
            let position = space.positions[at].bare();
            let (latest, fresh) = (position.latest, self.graph.nodes.next_key());
            let node = *self.nodes.entry(position).or_insert(fresh);
            if node == fresh { self.add_node(latest) } else { node }
        })
    }

    /// The events end with a token's arrival, and with what it does there. Without a target, the edge gets a new one.
    fn edge(&mut self, from: NodeId, events: Arc<[Event]>, to: Option<NodeId>) -> Option<EdgeId> {
        let key = (from, events, to);
        if let Some(&known) = self.edges.get(&key) {
            return Some(known);
        }
        let flow = key.1.iter().find_map(Event::arrival)?;
        let rule = Some(&self.model.rules[flow]).filter(|_| key.1.contains(&Event::Entered(flow)));
        let edge = Edge {
            from,
            to: to.unwrap_or_else(|| self.add_node(rule.map(|rule| rule.give[0]))),
            condition: self.condition_of(&key.1),
            input: rule.and_then(|rule| rule.interaction.input),
            outputs: rule.map(|rule| rule.interaction.outputs.clone()).unwrap_or_default(),
            rules: smallvec![flow],
            values: None,
        };
        self.runs.events.push(Arc::clone(&key.1));
        Some(*self.edges.entry(key).or_insert(self.graph.edges.push(edge)))
    }

    fn end_at(&mut self, id: NodeId, condition: Condition) {
        if self.endings.insert((id, condition)) {
            let node = &mut self.graph.nodes[id];
            node.ends_if =
                self.conditions.union(node.is_final.then_some(node.ends_if).into_iter().chain([condition]).collect());
            node.is_final = true;
        }
    }

    /// Adds a way to the graph, as an edge, an ending or a snag.
    pub fn draw(&mut self, space: &mut Space, at: usize, way: &Way) -> Option<EdgeId> {
        if way.edge.get().is_some() {
            return way.edge.get();
        }
        let (node, condition, events) = (self.node(space, at), self.condition_of(&way.events), Arc::clone(&way.events));
        match way.to {
            _ if condition == Condition::FALSE => {}
            Ok(to) => {
                let to = self.node(space, to);
                way.edge.set(self.edge(node, events, Some(to)));
            }
            Err(Halt::Over) => self.end_at(node, condition),
            Err(Halt::Snag(snag)) => self.runs.snags.push(Snagged { node, events, condition, snag }),
            Err(_) => {}
        }
        way.edge.get()
    }

    /// Adds a run with nodes of its own, which it shares only with runs that start alike.
    pub fn draw_run(&mut self, events: &[Event], is_whole: bool) -> Vec<EdgeId> {
        let (mut path, mut rest) = (Vec::new(), events);
        while let Some(arrival) = rest.iter().position(|event| event.arrival().is_some()) {
            let program = match rest[arrival] {
                Event::Entered(flow) => self.game.activity.target(flow).program.last(),
                _ => None,
            };
            let is_last =
                |event: &Event| matches!(event, Event::Did(it) | Event::DidWith(it, _) if Some(it) == program);
            let length = arrival + 1 + program.and_then(|_| rest[arrival..].iter().position(is_last)).unwrap_or(0);
            let own = rest.split_off(..length).unwrap_or_default();
            path.extend(self.edge(self.graph.end_of(&path), own.into(), None));
        }
        if is_whole {
            let condition = self.condition_of(rest);
            self.end_at(self.graph.end_of(&path), condition);
        }
        path
    }

    pub fn finish(self) -> Graph {
        let by_source = self.graph.edges.iter().map(|(id, edge)| (edge.from, id)).collect_vec();
        let leaving = Lists::grouped(self.graph.nodes.len(), by_source.into_iter());
        debug_assert_eq!(self.graph.edges.next_key().index(), self.runs.events.len());
        Graph { leaving, runs: Some(Box::new(self.runs)), ..self.graph }
    }
}
