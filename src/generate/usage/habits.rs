//! A usage model from outside the model under test, and its traces as paths of that model.
//!
//! Only the names of the actions count. Traces come in the order of a walk, so each is followed from where it leaves the
//! one before. Where the model has a choice, the trace is matched as a written test is.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::chain::{Chain, probabilities};
use crate::check::WrittenStep;
use crate::explore::{EdgeId, Graph, NodeId};
use crate::ir::{ActionId, Model};

/// What users do, by a usage model or a log.
pub struct Habits {
    pub(super) chain: Chain,
    pub(super) doc: Option<Box<str>>,
    /// For each edge of the chain: its action, and the names of the states before and after.
    steps: PrimaryMap<EdgeId, (Option<SmolStr>, [SmolStr; 2])>,
}

impl Habits {
    pub fn new(model: &Model, graph: &Graph) -> Self {
        let (mut shares, mut firsts) = (probabilities(model, graph), FxHashMap::default());
        // A step that is written twice is one, with the sum of the weights.
        for (id, edge) in graph.edges.iter() {
            let share = std::mem::take(&mut shares[id]);
            shares[*firsts.entry((edge.from, edge.input, edge.to)).or_insert(id)] += share;
        }
        let steps = graph.edges.values().map(|edge| {
            let states = [edge.from, edge.to].map(|node| graph.nodes[node].name.clone());
            (edge.input.map(|action| model.actions[action].clone()), states)
        });
        Self { chain: Chain::new(model, graph, &shares, false), doc: model.doc.clone(), steps: steps.collect() }
    }
}

/// What a step of the usage model is in the model under test.
#[derive(Clone, Copy, Default, PartialEq)]
enum Meaning {
    /// `None` for an internal step that both have.
    Step(Option<ActionId>),
    Nothing,
    #[default]
    Unknown,
}

/// How far a trace has got.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// With the number of edges so far.
    At(NodeId, usize),
    Lost,
    Ambiguous,
}

pub enum Followed<'a> {
    Path(&'a [EdgeId]),
    Lost,
    Ambiguous(Vec<WrittenStep>),
}

pub struct Follower<'a> {
    habits: &'a Habits,
    model: &'a Model,
    graph: &'a Graph,
    meanings: SecondaryMap<EdgeId, Meaning>,
    /// `None` where several edges have the input.
    edges: FxHashMap<(NodeId, Option<ActionId>), Option<EdgeId>>,
    /// Before each step of the latest trace, and after the last.
    progress: Vec<Progress>,
    path: Vec<EdgeId>,
}

impl<'a> Follower<'a> {
    pub fn new(habits: &'a Habits, model: &'a Model, graph: &'a Graph) -> Self {
        let actions: FxHashMap<&str, ActionId> = model.actions.iter().map(|(id, name)| (name.as_str(), id)).collect();
        let internal = graph.edges.values().filter(|edge| edge.input.is_none());
        let internal: FxHashSet<_> =
            internal.map(|edge| [edge.from, edge.to].map(|node| graph.nodes[node].name.clone())).collect();
        let (mut meanings, mut edges) = (SecondaryMap::new(), FxHashMap::default());
        for (id, (action, states)) in habits.steps.iter() {
            meanings[id] = match action {
                Some(name) => namesake(name, &actions).map_or(Meaning::Unknown, |action| Meaning::Step(Some(action))),
                None if internal.contains(states) => Meaning::Step(None),
                None => Meaning::Nothing,
            };
        }
        for (id, edge) in graph.edges.iter().filter(|(_, edge)| !edge.is_refusal()) {
            edges.entry((edge.from, edge.input)).and_modify(|only| *only = None).or_insert(Some(id));
        }
        let progress = vec![Progress::At(Graph::initial(), 0)];
        Self { habits, model, graph, meanings, edges, progress, path: Vec::new() }
    }

    /// The first `shared` steps are those of the trace before.
    pub fn follow(&mut self, trace: &[EdgeId], shared: usize) -> Followed<'_> {
        self.progress.truncate(shared + 1);
        for &step in &trace[shared..] {
            let next = self.advance(self.progress[self.progress.len() - 1], self.meanings[step]);
            self.progress.push(next);
        }
        match self.progress[trace.len()] {
            Progress::At(_, length) => Followed::Path(&self.path[..length]),
            Progress::Lost => Followed::Lost,
            Progress::Ambiguous => Followed::Ambiguous(trace.iter().filter_map(|&step| self.written(step)).collect()),
        }
    }

    fn advance(&mut self, progress: Progress, meaning: Meaning) -> Progress {
        match (progress, meaning) {
            (_, Meaning::Unknown) => Progress::Lost,
            (Progress::At(node, _), Meaning::Step(Some(_))) if self.edges.contains_key(&(node, None)) => {
                Progress::Ambiguous
            }
            (Progress::At(node, length), Meaning::Step(input)) => match self.edges.get(&(node, input)) {
                Some(&Some(edge)) => {
                    self.path.truncate(length);
                    self.path.push(edge);
                    Progress::At(self.graph.edges[edge].to, length + 1)
                }
                Some(None) => Progress::Ambiguous,
                None => Progress::Lost,
            },
            _ => progress,
        }
    }

    fn written(&self, step: EdgeId) -> Option<WrittenStep> {
        let Meaning::Step(action) = self.meanings[step] else { return None };
        let (input, to) = (action.map(|action| self.model.actions[action].clone()), &self.habits.steps[step].1[1]);
        Some(WrittenStep { input, to: Some(to.clone()), ..WrittenStep::at(self.model.span) })
    }

    /// A trace's actions, as the usage model calls them.
    pub fn spell(&self, trace: &[EdgeId]) -> String {
        trace.iter().filter_map(|&step| self.habits.steps[step].0.as_ref()).join(", ")
    }
}

/// The action of that name or, for a request to a web server, of a name that models commonly give it.
fn namesake(name: &str, actions: &FxHashMap<&str, ActionId>) -> Option<ActionId> {
    let as_request = || {
        let (method, path) = if name.starts_with('/') { ("GET", name) } else { name.split_once(' ')? };
        let (whole, bare) = (format!("{method} {path}"), path.strip_prefix('/')?.trim_end_matches('/'));
        let names = [&whole, &format!("clic({whole})"), path, &format!("clic({path})"), bare];
        names.iter().find_map(|name| actions.get(name).copied())
    };
    actions.get(name).copied().or_else(as_request)
}
