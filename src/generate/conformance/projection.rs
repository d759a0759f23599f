//! One product's part of a featured graph, as a Mealy table.
//!
//! A tester cannot act between internal steps, so an input's transition runs on through those that follow it, and
//! gives all their outputs.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::explore::{EdgeId, Graph, NodeId};
use crate::generate::complete::{Input, Mealy, Output, Reply, State};
use crate::ir::{ActionId, Model};
use crate::logic::Condition;

/// A table of this many cells takes 160 megabytes.
const MOST_CELLS: usize = 20_000_000;

/// The numbers of inputs and outputs, which all the machines of a family share.
#[derive(Default)]
pub struct Alphabet {
    pub inputs: PrimaryMap<Input, SmolStr>,
    pub outputs: PrimaryMap<Output, Vec<SmolStr>>,
    input_ids: FxHashMap<SmolStr, Input>,
    output_ids: FxHashMap<Vec<SmolStr>, Output>,
}

impl Alphabet {
    pub fn of(models: &[&Model]) -> Self {
        let mut alphabet = Self::default();
        for name in models.iter().flat_map(|model| model.actions.values()) {
            alphabet.input_ids.entry(name.clone()).or_insert_with(|| alphabet.inputs.push(name.clone()));
        }
        alphabet
    }

    pub fn input(&self, name: &str) -> Option<Input> {
        self.input_ids.get(name).copied()
    }

    fn add_output(&mut self, names: &[SmolStr]) -> Output {
        self.output_ids.get(names).copied().unwrap_or_else(|| {
            let output = self.outputs.push(names.to_vec());
            self.output_ids.insert(names.to_vec(), output);
            output
        })
    }
}

/// Why a product has no table.
pub enum Obstacle {
    /// The product can take either of two edges, and they differ.
    Choice(EdgeId, EdgeId),
    /// This internal step comes round again for ever.
    Loop(EdgeId),
    States(usize),
}

pub struct Projection {
    pub machine: Mealy,
    pub nodes: PrimaryMap<State, NodeId>,
    /// The internal steps before the first input.
    pub opening: Vec<EdgeId>,
    /// The edges of all transitions, one transition after another.
    pub edges: Vec<EdgeId>,
    /// By state and input, where a transition's edges start and end.
    ranges: Vec<(u32, u32)>,
}

impl Projection {
    /// `has` says whether the product satisfies a condition. It is asked only about edges that leave what is reached.
    pub fn new(
        (model, graph): (&Model, &Graph),
        alphabet: &mut Alphabet,
        has: impl FnMut(Condition) -> bool,
    ) -> Result<Self, Obstacle> {
        let inputs: PrimaryMap<ActionId, Option<Input>> =
            model.actions.values().map(|name| alphabet.input(name)).collect();
        let mut walk = Walk { graph, has, enabled: SecondaryMap::new() };
        let (mut opening, mut edges, mut transitions, mut outputs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut nodes = PrimaryMap::from_iter([walk.settle(Graph::initial(), &mut opening)?]);
        let mut states = SecondaryMap::<NodeId, Option<State>>::new();
        states[nodes[State::INITIAL]] = Some(State::INITIAL);
        let mut next = 0;
        while let Some(&node) = nodes.get(State::new(next)) {
            for id in walk.enabled(node)?.to_vec() {
                let start = edges.len();
                edges.push(id);
                let end = walk.settle(graph.edges[id].to, &mut edges)?;
                outputs.clear();
                outputs.extend(edges[start..].iter().flat_map(|&edge| &graph.edges[edge].outputs).cloned());
                let target = *states[end].get_or_insert_with(|| nodes.push(end));
                let (reply, range) =
                    (Reply { output: alphabet.add_output(&outputs), target }, (start as u32, edges.len() as u32));
                let input = graph.edges[id].input.and_then(|action| inputs[action]);
                transitions.extend(input.map(|input| (State::new(next), input, reply, range)));
            }
            next += 1;
        }
        let width = alphabet.inputs.len();
        if nodes.len() * width > MOST_CELLS {
            return Err(Obstacle::States(nodes.len()));
        }
        let (mut machine, mut ranges) = (Mealy::new(nodes.len(), width), vec![(0, 0); nodes.len() * width]);
        for (state, input, reply, range) in transitions {
            machine.set(state, input, reply);
            ranges[state.index() * width + input.index()] = range;
        }
        Ok(Self { machine, nodes, opening, edges, ranges })
    }

    /// Where in `edges` the edges of a transition are.
    pub fn range(&self, state: State, input: Input) -> std::ops::Range<usize> {
        let (start, end) = self.ranges[state.index() * self.machine.inputs().len() + input.index()];
        start as usize..end as usize
    }
}

struct Walk<'a, F> {
    graph: &'a Graph,
    has: F,
    enabled: SecondaryMap<NodeId, Option<Vec<EdgeId>>>,
}

impl<F: FnMut(Condition) -> bool> Walk<'_, F> {
    /// The product's edges from a node: one for each input that it takes, or else a single internal step.
    fn enabled(&mut self, node: NodeId) -> Result<&[EdgeId], Obstacle> {
        if self.enabled[node].is_none() {
            let edges = &self.graph.edges;
            let mut ids = self.graph.leaving[node].to_vec();
            ids.retain(|&id| (self.has)(edges[id].condition));
            ids.sort_by_key(|&id| edges[id].input);
            ids.dedup_by_key(|&mut id| (edges[id].input, &edges[id].outputs, edges[id].to));
            let competes =
                |pair: &&[EdgeId]| edges[pair[0]].input.is_none_or(|input| edges[pair[1]].input == Some(input));
            if let Some(pair) = ids.windows(2).find(competes) {
                return Err(Obstacle::Choice(pair[0], pair[1]));
            }
            self.enabled[node] = Some(ids);
        }
        Ok(self.enabled[node].as_deref().unwrap_or_default())
    }

    /// Takes internal steps for as long as there are any, adds them to `path`, and returns where they end.
    fn settle(&mut self, mut node: NodeId, path: &mut Vec<EdgeId>) -> Result<NodeId, Obstacle> {
        let (graph, start) = (self.graph, path.len());
        while let Some(&id) = self.enabled(node)?.first().filter(|&&id| graph.edges[id].input.is_none()) {
            if path.len() - start > graph.nodes.len() {
                return Err(Obstacle::Loop(id));
            }
            path.push(id);
            node = graph.edges[id].to;
        }
        Ok(node)
    }
}
