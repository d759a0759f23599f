//! The graph.
//!
//! It is for all products at once: an edge keeps its condition, and is split only where features change what it does.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, PrimaryMap};
use itertools::Itertools;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{Exchange, Exploration, Extent, Fault, Landmark, LandmarkId, Lists, NetFacts, Refusals, State, Stimulus};
use crate::ir::{ActionId, Control, Model, RuleId, Source, TimerId, Tokens, ids};
use crate::logic::data::Value;
use crate::logic::{Condition, Conditions};

ids! {
    NodeId,
    EdgeId,
    /// A set of edges of which a suite should take one, though no criterion names it: one side of a boundary, say.
    MarkId,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// The names of its places. Nodes that differ only in data have the same name.
    pub name: SmolStr,
    pub tokens: Tokens,
    /// Whether a test may end here.
    pub is_final: bool,
    /// The products in which it may: a part that a product lacks need not be in a final state.
    pub ends_if: Condition,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub condition: Condition,
    /// `None` for an internal step.
    pub input: Option<ActionId>,
    pub outputs: Vec<SmolStr>,
    /// The rules that fire. None does when the input is refused.
    pub rules: SmallVec<[RuleId; 2]>,
    pub values: Option<Box<Values>>,
}

/// The data on an edge.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values {
    /// The arguments of the input, and then of each output.
    pub arguments: Vec<Vec<Value>>,
    pub starts: Vec<TimerId>,
    /// For an entity. `arguments` then has only those of its first input.
    pub exchange: Option<std::sync::Arc<Exchange>>,
}

impl Edge {
    pub fn is_refusal(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether both are the same step of a test.
    pub(super) fn looks_like(&self, other: &Self) -> bool {
        (self.input, &self.rules, &self.outputs, &self.values)
            == (other.input, &other.rules, &other.outputs, &other.values)
    }

    /// What it costs to test. A refusal costs as much as a transition that states no cost.
    pub fn cost(&self, model: &Model) -> f64 {
        self.rules.iter().map(|&rule| model.rules[rule].cost).reduce(f64::max).unwrap_or(1.0)
    }

    pub fn exchange(&self) -> Option<&Exchange> {
        self.values.as_ref()?.exchange.as_deref()
    }

    /// Whether it happens without the tester.
    pub fn is_internal(&self) -> bool {
        self.input.is_none() && self.exchange().is_none_or(|exchange| exchange.stimuli().next().is_none())
    }

    /// Its inputs and timeouts.
    pub fn stimuli(&self, model: &Model) -> SmallVec<[ActionId; 2]> {
        let among = |exchange: &Exchange| exchange.stimuli().filter_map(|it| model.interface.action(it)).collect();
        self.exchange().map_or_else(|| self.input.into_iter().collect(), among)
    }

    /// The timers that expire in it or, if it is a refusal, the cancelled one that it waits out.
    pub fn timers(&self, model: &Model) -> impl Iterator<Item = TimerId> {
        self.stimuli(model)
            .into_iter()
            .filter_map(|it| if let Source::Timer(id) = model.sources[it] { Some(id) } else { None })
    }

    /// The cancelled timer whose time it lets pass.
    pub fn waited_out(&self, model: &Model) -> Option<TimerId> {
        self.is_refusal().then(|| self.timers(model).next())?
    }

    pub fn is_wait(&self, model: &Model) -> bool {
        self.waited_out(model).is_some()
    }

    /// The arguments of its input (0), or of an output (from 1).
    pub fn arguments(&self, message: usize) -> &[Value] {
        self.values.as_ref().and_then(|values| values.arguments.get(message)).map_or(&[], Vec::as_slice)
    }
}

/// A step that goes wrong, and is therefore no edge.
#[derive(Clone, Debug)]
pub struct FaultySpot {
    pub node: NodeId,
    pub condition: Condition,
    /// `None` if the initial state itself is at fault.
    pub stimulus: Option<Stimulus>,
    pub fault: Fault,
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub nodes: PrimaryMap<NodeId, Node>,
    pub edges: PrimaryMap<EdgeId, Edge>,
    pub leaving: Lists<NodeId, EdgeId>,
    /// The products that have the initial node.
    pub condition: Condition,
    /// Each node's data. Empty for a plain model.
    pub states: Vec<State>,
    pub marks: Lists<MarkId, EdgeId>,
    /// The nearest first.
    pub faults: Vec<FaultySpot>,
    /// Whether every test of the model has one here that takes the same rules. Only then does not finding prove anything.
    pub is_whole: bool,
    /// Whether, though it is not whole, it has every test that the exploration's products and limits allow.
    pub has_all_allowed: bool,
    /// The sequences of rules that it has in every product that can take them, though it is not whole.
    pub sequences: Option<Extent>,
    pub landmarks: PrimaryMap<LandmarkId, Landmark>,
    pub net: Option<Box<NetFacts>>,
    /// Whether a few values stand for all those of some wide parameter.
    pub is_sampled: bool,
    pub runs: Option<Box<super::activity::Runs>>,
}

impl Graph {
    pub fn initial() -> NodeId {
        NodeId::new(0)
    }

    pub fn new(model: &Model, conditions: &mut Conditions, exploration: &Exploration) -> Self {
        match &model.control {
            Control::Parts if model.is_plain() => Self::of_rules(model, conditions, exploration.refusals),
            Control::Activity(activity) => super::activity::graph(model, activity, conditions, exploration),
            Control::Parts => super::unfold::unfold(model, conditions, exploration),
            Control::Net(net) => super::net::graph(model, net, conditions, exploration),
        }
    }

    pub(super) fn empty(model: &Model, conditions: &mut Conditions) -> Self {
        // Among several parts, the guard of an initial state decides only whether that part is there.
        let start = model.initial.iter().exactly_one().ok().map(|&place| model.places[place].guard.condition);
        Self {
            nodes: PrimaryMap::new(),
            edges: PrimaryMap::new(),
            leaving: Lists::default(),
            condition: conditions.and(
                start
                    .into_iter()
                    .chain([model.guard.condition])
                    .chain(model.parts.iter().exactly_one().ok().map(|only| only.condition)),
            ),
            states: Vec::new(),
            marks: Lists::default(),
            faults: Vec::new(),
            is_whole: true,
            has_all_allowed: false,
            sequences: None,
            landmarks: PrimaryMap::new(),
            net: None,
            is_sampled: false,
            runs: None,
        }
    }

    pub(super) fn add_node(&mut self, model: &Model, tokens: &Tokens, conditions: &mut Conditions) -> NodeId {
        let name = model.name_of(tokens);
        let unfinished = tokens.iter().filter(|&&place| !model.places[place].is_final);
        let is_absent = |&place| {
            Some(model.part_of(place))
                .filter(|&part| model.initial[part] == place)
                .map_or(Condition::FALSE, |part| !model.parts[part].condition)
        };
        let ends_if = conditions.and(unfinished.map(is_absent));
        let is_final = ends_if != Condition::FALSE;
        self.nodes.push(Node {
            name,
            tokens: tokens.clone(),
            is_final,
            ends_if: if is_final { ends_if } else { Condition::TRUE },
        })
    }

    /// Whether its nodes are the states of a machine or an entity with data, timers or parts.
    pub fn is_unfolded(&self) -> bool {
        !self.states.is_empty() && self.net.is_none()
    }

    /// Whether every part is in its initial state there, whatever the data.
    pub fn is_home(&self, node: NodeId) -> bool {
        node == Self::initial() || (self.is_unfolded() && self.nodes[node].name == self.nodes[Self::initial()].name)
    }

    /// The products that can run a path from the initial node, and end there.
    pub fn condition_of(&self, path: &[EdgeId], conditions: &mut Conditions) -> Condition {
        self.condition_with(path, self.nodes[self.end_of(path)].ends_if, conditions)
    }

    /// The products that can run the test that a path is. A step of a machine with data may be split by features that change
    /// nothing that the test shows, so they can be more than those of [`Self::condition_of`].
    pub fn products_running(&self, path: &[EdgeId], conditions: &mut Conditions) -> Condition {
        /// The widest condition can be exponentially long, and the path's own will do.
        const MOST_LITERALS: usize = 200;
        let (own, mut at) = (self.condition_of(path, conditions), vec![(Self::initial(), self.condition)]);
        if !self.is_unfolded() || own == self.condition {
            return own;
        }
        for step in path.iter().map(|&edge| &self.edges[edge]) {
            let mut ways = BTreeMap::<NodeId, Vec<Condition>>::new();
            for (node, so_far) in at {
                let alike =
                    self.leaving[node].iter().map(|&edge| &self.edges[edge]).filter(|edge| edge.looks_like(step));
                for (to, edges) in alike.into_group_map_by(|edge| edge.to).into_iter().sorted_by_key(|&(to, _)| to) {
                    let any = conditions.union(edges.iter().map(|edge| edge.condition).collect());
                    ways.entry(to).or_default().push(conditions.and([so_far, any]));
                }
            }
            at = ways.into_iter().map(|(node, ways)| (node, conditions.union(ways))).collect();
            at.retain(|&(_, condition)| condition != Condition::FALSE);
        }
        let is_end = |node: NodeId| self.nodes[node].name == self.nodes[self.end_of(path)].name;
        let ends = at
            .into_iter()
            .filter(|&(node, _)| is_end(node))
            .map(|(node, it)| conditions.and([it, self.nodes[node].ends_if]));
        let ends = ends.collect();
        let all = conditions.union(ends);
        if conditions.is_longer_than(all, MOST_LITERALS) { own } else { all }
    }

    /// Whether some step is split by features that change nothing that it shows.
    pub fn has_look_alikes(&self) -> bool {
        let is_split = |node: NodeId| {
            let edges = self.leaving[node].iter().map(|&edge| &self.edges[edge]).filter(|edge| !edge.is_refusal());
            let mut by_stimulus = edges.into_group_map_by(|edge| (edge.input, edge.arguments(0))).into_values();
            by_stimulus.any(|edges| edges.iter().array_combinations().any(|[one, other]| one.looks_like(other)))
        };
        self.is_unfolded() && self.leaving.keys().any(is_split)
    }

    /// The products that can run a path from the initial node, whether or not a test may end there.
    pub fn condition_along(&self, path: &[EdgeId], conditions: &mut Conditions) -> Condition {
        self.condition_with(path, Condition::TRUE, conditions)
    }

    fn condition_with(&self, path: &[EdgeId], more: Condition, conditions: &mut Conditions) -> Condition {
        let guards = path.iter().map(|&edge| self.edges[edge].condition).sorted_unstable().dedup();
        conditions.and(guards.chain([self.condition, more]))
    }

    /// The timers that may expire before one that an edge waits for.
    pub fn rivals(&self, edge: &Edge, model: &Model) -> impl Iterator<Item = TimerId> {
        let timers = (!model.timers.is_empty()).then(|| edge.timers(model)).into_iter().flatten();
        timers.flat_map(move |timer| {
            let windows = &self.states[edge.from.index()].timers;
            let can_win = move |other: &TimerId| {
                windows[other.index()].zip(windows[timer.index()]).is_some_and(|(other, own)| other.min <= own.max)
            };
            model.timers.keys().filter(move |&other| other != timer).filter(can_win)
        })
    }

    /// The graph without the steps that have [rivals](Self::rivals). `None` if it has none.
    pub fn without_races(&self, model: &Model) -> Option<Self> {
        let is_race = |edge: &Edge| self.rivals(edge, model).next().is_some();
        let mut calm =
            self.edges.values().any(is_race).then(|| Self { is_whole: false, sequences: None, ..self.clone() })?;
        calm.edges.values_mut().filter(|edge| is_race(edge)).for_each(|edge| edge.condition = Condition::FALSE);
        Some(calm)
    }

    /// The same, except that a test may end anywhere.
    #[must_use]
    pub fn ending_anywhere(&self) -> Self {
        let mut graph = self.clone();
        graph.nodes.values_mut().for_each(|node| (node.is_final, node.ends_if) = (true, Condition::TRUE));
        graph
    }

    /// For a graph that is not whole, a small one that has more: what no product reaches there, none does in the model.
    pub fn outline(&self, model: &Model, conditions: &mut Conditions) -> Self {
        match &self.net {
            Some(facts) => Self::of_needs(model, &facts.needs, conditions),
            None => Self::skeleton(model, conditions),
        }
    }

    /// As [`Self::outline`], for the tests that keep clear of what the exploration was to avoid.
    pub fn outline_avoiding(&self, model: &Model, conditions: &mut Conditions) -> Self {
        match self.net.as_ref().and_then(|facts| facts.needs_if_avoiding.as_ref()) {
            Some(needs) => Self::of_needs(model, needs, conditions),
            None => self.outline(model, conditions),
        }
    }

    /// How many steps of a test a path is. In an activity only the actions are steps.
    pub fn steps_in(&self, path: &[EdgeId]) -> usize {
        path.iter().filter(|&&edge| self.runs.is_none() || self.edges[edge].input.is_some()).count()
    }

    pub fn end_of(&self, path: &[EdgeId]) -> NodeId {
        path.last().map_or(Self::initial(), |&last| self.edges[last].to)
    }

    /// Adds the step in which a cancelled timer's time passes. It is the refusal of its `timeout`.
    pub(super) fn add_wait(&mut self, model: &Model, node: NodeId, timeout: ActionId) {
        self.edges.push(Edge::plain_refusal(model, node, timeout));
    }

    /// Ends the edges of the next node, which start at the index `first`, after adding what they leave to be refused.
    ///
    /// `left_out` are the node's steps that have no edge, by input and condition. They are taken, and so not refused.
    pub(super) fn close_node(
        &mut self,
        model: &Model,
        (first, left_out): (usize, &[(Option<ActionId>, Condition)]),
        refusals: Refusals,
        conditions: &mut Conditions,
    ) {
        let node = NodeId::new(self.leaving.keys().len());
        if refusals == Refusals::Unspecified {
            let kept = self.edges.values().as_slice()[first..].iter().filter_map(|edge| edge.input);
            let offered = kept.chain(left_out.iter().filter_map(|&(input, _)| input)).collect_vec();
            for input in
                model.actions.keys().filter(|input| model.sources[*input] == Source::Tester && !offered.contains(input))
            {
                self.edges.push(Edge::plain_refusal(model, node, input));
            }
        }
        // A product that can take an internal step may already have left the node, so it need not refuse anything there.
        let edges = &mut self.edges.values_mut().into_slice()[first..];
        if edges.iter().any(Edge::is_refusal) {
            let steps = edges.iter().map(|edge| (edge.input, edge.condition)).chain(left_out.iter().copied());
            let moves_on = conditions.or(steps.filter(|(input, _)| input.is_none()).map(|(_, condition)| condition));
            edges
                .iter_mut()
                .filter(|edge| edge.is_refusal())
                .for_each(|edge| edge.condition = conditions.and([edge.condition, !moves_on]));
        }
        self.leaving.push((first..self.edges.len()).map(EdgeId::new));
    }
}

impl Edge {
    /// In every product, and with the plainest arguments.
    fn plain_refusal(model: &Model, node: NodeId, input: ActionId) -> Self {
        let given = model.signatures[input].iter().map(|of| of.nth(0)).collect_vec();
        let exchange = model.interface.stimulus(input).map(|event| Exchange::of(event, &given));
        let values = (!given.is_empty() || exchange.is_some())
            .then(|| Box::new(Values { arguments: vec![given], exchange, ..Values::default() }));
        Self { values, ..Self::refusal(node, input, Condition::TRUE) }
    }

    pub(super) fn refusal(node: NodeId, input: ActionId, condition: Condition) -> Self {
        Self {
            from: node,
            to: node,
            condition,
            input: Some(input),
            outputs: Vec::new(),
            rules: SmallVec::new(),
            values: None,
        }
    }
}
