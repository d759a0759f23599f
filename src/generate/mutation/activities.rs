//! Mutants of activities. A graph of an activity has no values, so tests are judged on each mutant as written ones are.
//!
//! A survivor's test is looked for in a thorough suite. It is equivalent only if its guard says the same in every product.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::change::{Change, Mutant};
use super::report::{Fate, Killer};
use super::variants::plus;
use crate::check::{Criterion, ProductChoice, Settings, WrittenTest};
use crate::explore::activity::{Audition, Line, Names};
use crate::explore::{Exploration, Graph, Refusals};
use crate::generate::{Job, generate};
use crate::ir::activity::{Activity, Operation};
use crate::ir::{Control, Model, PlaceId};
use crate::logic::{Assignment, Condition, Conditions, Configurator};
use crate::suite::{Matcher, Test};
use crate::syntax::ast::Notation;

impl Mutant {
    /// What is wrong with an action is put down to the flow into it.
    fn alter(&self, activity: &mut Activity, (model, condition): (&Model, Condition)) {
        let flow = &mut activity.flows[self.rule];
        flow.awaited =
            if flow.awaited == flow.condition && condition != Condition::FALSE { condition } else { flow.awaited };
        flow.condition = condition;
        let node = &mut activity.nodes[flow.to];
        let shown = |output: usize| node.outputs[..output].iter().map(|&(_, count)| count).sum::<usize>();
        let is_shown = |&at: &usize| matches!(activity.operations[node.program[at]], Operation::Show(_));
        let shows = (0..node.program.len()).filter(is_shown).collect_vec();
        match &self.change {
            &Change::Target(_, place) => {
                node.entries.retain(|&entry| entry != self.rule);
                (flow.to, flow.enters_if) = (place, model.places[place].guard.condition);
                activity.nodes[place].entries.push(self.rule);
                // Which variables still matter where was worked out for the right flows.
                for findings in activity.nodes.values_mut().map(|node| &mut node.findings) {
                    findings.live_before.insert_range(..);
                    findings.live_after.insert_range(..);
                }
            }
            &Change::Input(action) => (node.name, node.action) = (model.actions[action].clone(), Some(action)),
            Change::Output(_, Some(name)) if node.outputs.is_empty() => node.outputs.push((name.clone(), 0)),
            Change::Output(index, Some(name)) => node.outputs[*index].0 = name.clone(),
            &Change::Output(index, None) => {
                shows[shown(index)..shown(index + 1)].iter().rev().for_each(|&at| _ = node.program.remove(at));
                node.outputs.remove(index);
            }
            &Change::Value { output, argument } => {
                if let Operation::Show(formula) = activity.operations[node.program[shows[shown(output) + argument]]] {
                    activity.formulas[formula].term = plus(&activity.formulas[formula].term, 1, model.span);
                }
            }
            Change::Boundary { guard, .. } => {
                flow.guard.iter().for_each(|&(formula, _)| activity.formulas[formula].term = (**guard).clone());
            }
            _ => {}
        }
    }

    fn activity(&self, model: &Model, condition: Condition) -> Model {
        let mut wrong = model.clone();
        wrong.rules[self.rule].condition = condition;
        match self.change {
            Change::Target(_, place) => wrong.rules[self.rule].give[0] = place,
            Change::Input(action) => wrong.places[model.rules[self.rule].give[0]].name = model.actions[action].clone(),
            _ => {}
        }
        if let Control::Activity(activity) = &mut wrong.control {
            self.alter(activity, (model, condition));
        }
        wrong
    }
}

/// The nodes from which a token gets past a node without any action. A flow back to one would go round for ever, unseen.
pub fn silently_before(activity: &Activity, node: PlaceId) -> FxHashSet<PlaceId> {
    let (mut found, mut open) = (FxHashSet::default(), vec![node]);
    while let Some(node) = open.pop() {
        if activity.nodes[node].action.is_none() && found.insert(node) {
            open.extend(activity.nodes[node].entries.iter().map(|&flow| activity.flows[flow].from));
        }
    }
    found
}

/// A test, and the products that run it, each with the nodes that it comes to there.
pub struct Scenario {
    lines: Vec<Line>,
    runners: Vec<(Assignment, Vec<PlaceId>)>,
}

impl Scenario {
    pub fn new<'p>(
        matcher: Matcher,
        test: &WrittenTest,
        products: impl Iterator<Item = &'p Assignment>,
        conditions: &Conditions,
    ) -> Self {
        let runner = |product: &Assignment| {
            let runs = matcher.replayed(&test.steps)?.runs.iter().filter(|it| conditions.holds(it.1, product));
            let rules = runs.flat_map(|(path, _)| path).flat_map(|&edge| &matcher.graph.edges[edge].rules);
            let nodes = rules.map(|&rule| &matcher.model.rules[rule]).flat_map(|rule| [rule.take[0], rule.give[0]]);
            let nodes = nodes.sorted_unstable().dedup().collect_vec();
            (!nodes.is_empty()).then(|| (product.clone(), nodes))
        };
        Self { lines: test.steps.iter().map(Line::of).collect(), runners: products.filter_map(runner).collect() }
    }

    /// A product in which it is certain that a mutant cannot run it.
    fn kills(&self, audition: &mut Audition, exposure: &Exposure) -> Option<&Assignment> {
        let exposed = self.runners.iter().filter(|(_, nodes)| exposure.is_among(nodes));
        let mut exposed = exposed.map(|(product, _)| product).peekable();
        exposed.peek()?;
        let runs = audition.runs(&self.lines)?;
        exposed.find(|product| !runs.iter().any(|&products| audition.conditions().holds(products, product)))
    }
}

/// The nodes that a run must come to for a fault to show: the source of the faulty flow, and one of the others.
struct Exposure(PlaceId, Vec<PlaceId>);

impl Exposure {
    fn of(mutant: &Mutant, model: &Model) -> Self {
        let (from, to) = (model.rules[mutant.rule].take[0], model.rules[mutant.rule].give[0]);
        match mutant.change {
            Change::Target(_, place) => Self(from, vec![to, place]),
            Change::Missing | Change::Output(..) | Change::Value { .. } => Self(from, vec![to]),
            _ => Self(from, vec![from]),
        }
    }

    fn is_among(&self, nodes: &[PlaceId]) -> bool {
        let has = |node: &PlaceId| node.index() == 0 || nodes.binary_search(node).is_ok();
        has(&self.0) && self.1.iter().any(has)
    }
}

pub struct Replays<'a> {
    job: &'a Job<'a>,
    within: Condition,
    configurator: Configurator,
    names: Names<'a>,
    scenarios: Vec<Scenario>,
    /// The tests of a thorough suite, the shortest first, once a mutant has survived.
    reserve: Option<Vec<(Test, Scenario)>>,
}

impl<'a> Replays<'a> {
    pub fn new(job: &'a Job<'a>, within: Condition, scenarios: Vec<Scenario>, conditions: &Conditions) -> Self {
        Self {
            job,
            within,
            configurator: Configurator::new(job.features, conditions, within),
            names: job.model.activity().map(|activity| Names::new(job.model, activity)).unwrap_or_default(),
            scenarios,
            reserve: None,
        }
    }

    pub fn fate(&mut self, mutant: &Mutant, condition: Condition, conditions: &mut Conditions) -> Fate {
        let (job, rule) = (self.job, &self.job.model.rules[mutant.rule]);
        let difference = !conditions.iff(rule.condition, condition);
        if matches!(mutant.change, Change::Guard(guard) if guard != Condition::TRUE || !has_else(job.model, mutant))
            && self.configurator.find(conditions, difference).is_unsat()
        {
            return Fate::Equivalent;
        }
        let (wrong, exposure) = (&mutant.activity(job.model, condition), &Exposure::of(mutant, job.model));
        let Some(activity) = wrong.activity() else { return Fate::Undecided };
        // Only the name of an action that is taken for another differs from the right model's.
        let own = matches!(mutant.change, Change::Input(_)).then(|| Names::new(wrong, activity));
        let wanted = Exploration::new(job.features, Refusals::Omitted);
        let names = own.as_ref().unwrap_or(&self.names);
        let mut audition = Audition::new((wrong, activity), names, &wanted, conditions);
        if self.scenarios.iter().any(|scenario| scenario.kills(&mut audition, exposure).is_some()) {
            return Fate::Killed;
        }
        let reserve = self.reserve.get_or_insert_with(|| thorough(job, self.within, audition.conditions()));
        let killer = reserve.iter().find_map(|(test, it)| Some((test, it.kills(&mut audition, exposure)?)));
        killer.map_or(Fate::Undecided, |(test, product)| {
            Fate::Killable(product.clone(), Killer::Test(Box::new(test.clone())))
        })
    }
}

/// An `else` does not heed a flow without any guard.
fn has_else(model: &Model, mutant: &Mutant) -> bool {
    model.activity().is_some_and(|it| it.siblings(mutant.rule).iter().any(|&flow| it.flows[flow].is_else))
}

/// Scenarios and pairs of flows at their boundaries, on products with every pair of features.
fn thorough(job: &Job, within: Condition, conditions: &mut Conditions) -> Vec<(Test, Scenario)> {
    let (features, mut settings) = (job.features, Settings::of(Notation::Activity));
    settings.cover.extend([Criterion::Transitions, Criterion::Pairs]);
    (settings.products, settings.within) = (ProductChoice::Sample { strength: 2 }, within);
    let job = Job { name: job.name.clone(), doc: None, settings: &settings, ..*job };
    let Ok(suite) = generate(&job, conditions) else { return Vec::new() };
    let tests = suite.tests.iter().map(|test| test.into_owned()).sorted_by_key(|test| test.steps.len()).collect_vec();
    let scripts = &tests.iter().map(|test| WrittenTest::of(test, job.model.span)).collect_vec();
    let graph =
        &Graph::new(job.model, conditions, &Exploration { scripts, ..Exploration::new(features, Refusals::Omitted) });
    let products = suite.products.iter().map(|product| {
        Assignment::from_fn(features.features.len(), |var| product.features.contains(&features.features[var].name))
    });
    let (matcher, products) = (Matcher { model: job.model, graph }, products.collect_vec());
    let scenarios = scripts.iter().map(|script| Scenario::new(matcher, script, products.iter(), conditions));
    tests.into_iter().zip(scenarios).collect()
}
