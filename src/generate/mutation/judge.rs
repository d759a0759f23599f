//! The fate of each mutant of a model whose graph has all that a test says: a machine's, a net's or an entity's.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::change::{Change, Mutant};
use super::entities::Conversing;
use super::hunt::Hunt;
use super::machines::{Interpreted, Patched, Table};
use super::nets::{Played, Scripts, Takers};
use super::player::{Player, Stage};
use super::report::Fate;
use super::score::Runs;
use super::ways::Ways;
use crate::explore::{Edge, EdgeId, Game, Graph, Lists, Stepper};
use crate::ir::net::Net;
use crate::ir::{Model, PlaceId, Source};
use crate::logic::{Budget, Condition};

/// What mutants are made from. A copy of the model has one fault at a time.
pub enum Cast<'a> {
    Table(Table<'a>),
    Interpreter(Stepper<'a>, Box<Model>),
    Net(Scripts, Takers, &'a Net, Net),
}

impl<'a> Cast<'a> {
    pub fn new(model: &'a Model, graph: &'a Graph) -> Self {
        match model.net() {
            Some(net) => Self::Net(Scripts::new(model), Takers::new(net), net, net.clone()),
            None if model.is_plain() => Self::Table(Table::new(model, graph)),
            None => Self::Interpreter(Stepper::new(model), Box::new(model.clone())),
        }
    }

    /// `condition` is that of the faulty rule.
    pub fn fate(&mut self, mutant: &Mutant, condition: Condition, judge: &mut Judge) -> Fate {
        let (model, graph, id) = (judge.model, judge.stage.graph, mutant.rule);
        match self {
            Self::Table(table) => {
                judge.fate(mutant, condition, &Patched { table, id, rule: &mutant.applied(model, condition) })
            }
            Self::Interpreter(right, copy) => {
                let rule = std::mem::replace(&mut copy.rules[id], mutant.applied(model, condition));
                let (right, wrong) = (&*right, Stepper::new(copy));
                let fate = match model.has_dialogues() {
                    true => judge.fate(mutant, condition, &Conversing { graph, right, wrong, id }),
                    false => judge.fate(mutant, condition, &Interpreted { graph, right, wrong, id }),
                };
                copy.rules[id] = rule;
                fate
            }
            Self::Net(scripts, takers, net, copy) => {
                let firing = std::mem::replace(&mut copy.firings[id], mutant.firing(net));
                let (game, script) = (Game::new(model, copy), mutant.script(scripts));
                let fate =
                    judge.fate(mutant, condition, &Played { graph, game, scripts, takers, id, condition, script });
                copy.firings[id] = firing;
                fate
            }
        }
    }
}

pub struct Judge<'a> {
    model: &'a Model,
    stage: &'a Stage<'a>,
    runs: Runs<'a>,
    /// The edges near each place: those that tests take, and all.
    near: [Lists<PlaceId, EdgeId>; 2],
    pub ways: Ways<'a>,
    budget: Budget<'a>,
    /// Whether the graph has an edge for whatever a tester can do while the mutant is in step.
    pub is_complete: bool,
}

impl<'a> Judge<'a> {
    pub fn new(model: &'a Model, stage: &'a Stage<'a>, runs: Runs<'a>, ways: Ways<'a>, budget: Budget<'a>) -> Self {
        let graph = stage.graph;
        let near = [edges_by_place(model, graph, |edge| runs.takes(edge)), edges_by_place(model, graph, |_| true)];
        Self { model, stage, runs, near, ways, budget, is_complete: graph.is_whole }
    }

    fn fate(&mut self, mutant: &Mutant, condition: Condition, player: &impl Player) -> Fate {
        let (model, stage, rule) = (self.model, self.stage, &self.model.rules[mutant.rule]);
        let is_cued = stage.is_machine && rule.interaction.input.is_some_and(|it| model.sources[it] == Source::Tester);
        let other_input = if let Change::Input(other) = mutant.change { Some(other) } else { rule.interaction.input };
        // A rule that loses its last check, or its first output, starts with something else.
        let is_narrow = mutant.change.is_narrow()
            && !stage.fires_unseen.contains(mutant.rule.index())
            && (is_cued || !matches!(mutant.change, Change::Output(..) | Change::Assertion(_)));
        let is_near = |&edge: &EdgeId| {
            let Edge { input, ref rules, .. } = stage.graph.edges[edge];
            match is_narrow {
                true => rules.contains(&mutant.rule),
                false => {
                    !is_cued || stage.has_internal_steps || input == rule.interaction.input || input == other_input
                }
            }
        };
        let source = rule.take.first().copied().unwrap_or(model.places.next_key());
        let [taken, all] = self.near.each_ref().map(|near| near[source].iter().copied().filter(is_near));
        let conditions = &mut *self.ways.search.conditions;
        if self.runs.kill((stage, player), taken, conditions) {
            return Fate::Killed;
        }
        let (trigger, wider) = match mutant.change {
            // A net's conditions are about the features at the time, and not those of the product.
            Change::Guard(_) | Change::Weight(..) if model.net().is_some() => (Condition::TRUE, Condition::TRUE),
            _ if model.net().is_some() => (Condition::TRUE, Condition::FALSE),
            Change::Guard(_) => {
                (!conditions.iff(rule.condition, condition), conditions.and([!rule.condition, condition]))
            }
            Change::Boundary { .. } => (rule.condition, rule.condition),
            _ => (rule.condition, Condition::FALSE),
        };
        if !self.ways.is_possible(trigger) {
            return Fate::Equivalent;
        }
        // A refusal tells of an input that is taken where it should not be. No edge tells of any other such step.
        let is_in_doubt = !self.is_complete || (!is_cued && self.ways.is_possible(wider));
        let (ways, budget, is_relabelled) = (&mut self.ways, &mut self.budget, other_input != rule.interaction.input);
        Hunt { stage, player, ways, budget, is_relabelled, is_in_doubt }.run(all, trigger)
    }
}

/// For each place, the edges during which it has a token that a rule could take. One more list has every edge, if some rule
/// needs no token.
fn edges_by_place(model: &Model, graph: &Graph, is_wanted: impl Fn(EdgeId) -> bool) -> Lists<PlaceId, EdgeId> {
    let anywhere = model.rules.values().any(|rule| rule.take.is_empty()).then_some(model.places.next_key());
    let pairs = graph.edges.iter().filter(|&(id, _)| is_wanted(id)).flat_map(|(id, edge)| {
        let passed = edge.rules.iter().filter(|_| edge.rules.len() > 1).flat_map(|&rule| &model.rules[rule].give);
        let places = graph.nodes[edge.from].tokens.iter().chain(passed).chain(&anywhere);
        places.sorted_unstable().dedup().map(move |&place| (place, id))
    });
    Lists::grouped(model.places.len() + 1, pairs.collect_vec().into_iter())
}
