//! Measuring tests that exist: which products can run each, and which goals they cover between them.

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use smol_str::SmolStr;

use super::Job;
use super::chosen::{chosen_products, products_condition};
use super::conformance::Judge;
use super::job::GoalLists;
use super::outcomes::{Outcomes, is_goal};
use super::reach::{Regions, Search, Survey};
use super::selection::{Reach, Selector};
use super::usage::Usage;
use crate::check::{Criterion, WrittenTest};
use crate::explore::{EdgeId, Exploration, Graph, Refusals};
use crate::goals::{Course, GoalId, Scope};
use crate::logic::{Condition, Conditions, Configurator, Simplifier, show};
use crate::source::Diagnostic;
use crate::suite::{Coverage, Finding, Matcher, MeasuredGoal, MeasuredTest, Measurement, Outcome, Selection};

/// How many of the paths that one test takes in different products count towards coverage.
pub const MOST_PATHS: usize = 256;

pub fn measure(
    job: &Job,
    tests: impl Iterator<Item = WrittenTest>,
    conditions: &mut Conditions,
) -> Result<Measurement, Box<Diagnostic>> {
    let mut written = Vec::new();
    let (tests, goals, exhaustive, selection) = if job.settings.cover.contains(&Criterion::Complete) {
        let (tests, goals) = completeness(job, tests, conditions)?;
        (tests, goals, true, None)
    } else {
        written.extend(tests);
        coverage(job, &written, conditions)?
    };
    let (model, criteria) = (job.model.name.clone(), job.settings.cover.clone());
    let validation = job.model.activity().map(|_| super::validation::validate(job, &written, &goals, conditions));
    let (coverage, validation) = (Coverage::measured(&goals, exhaustive), validation.transpose()?);
    Ok(Measurement { model, criteria, coverage, tests, goals, selection, validation })
}

fn completeness(
    job: &Job,
    tests: impl Iterator<Item = WrittenTest>,
    conditions: &mut Conditions,
) -> Result<(Vec<MeasuredTest>, Vec<MeasuredGoal>), Box<Diagnostic>> {
    let mut judge = Judge::new(job, conditions)?;
    let graph = Graph::new(job.model, conditions, &Exploration::new(job.features, Refusals::Included));
    let is_featured =
        graph.condition != Condition::TRUE || graph.edges.values().any(|edge| edge.condition != Condition::TRUE);
    let mut runner = Runner::new(job, &graph, conditions)?;
    // Without features, what the judge's one table takes, every product runs; that spares millions of matches.
    let measured = |test: WrittenTest| match judge.add(&test) && !is_featured {
        true => valid(&test, "true".into()),
        false => runner.validity(&test).0,
    };
    let tests = tests.map(measured).collect();
    Ok((tests, judge.goals()))
}

type Covering = (Vec<MeasuredTest>, Vec<MeasuredGoal>, bool, Option<Selection>);

fn coverage(job: &Job, tests: &[WrittenTest], conditions: &mut Conditions) -> Result<Covering, Box<Diagnostic>> {
    let Job { model, settings, .. } = *job;
    let scope = Scope::new(model, settings)?;
    let graph = job.graph(&job.exploration(tests), &scope, conditions);
    let usage = Usage::new(job, &graph, conditions)?;
    let scope = job.pruned(scope, usage.as_ref(), &graph);
    let chosen = settings.cover.contains(&Criterion::Random).then(|| chosen_products(job, conditions)).transpose()?;
    let products = chosen.into_iter().flatten().flatten().map(|chosen| chosen.product).collect_vec();
    let lists = GoalLists::new(job, (&graph, &scope), usage.as_ref(), &products, conditions)?;
    let goals = lists.goals()?;
    let mut runner = Runner::new(job, &graph, conditions)?;
    let run = |test| {
        let (measured, condition) = runner.validity(test);
        let ways = runner.paths(test, condition).into_iter().map(|path| {
            let met = goals.met_by(&path).into_iter().filter(|&goal| goals.list[goal].criterion().is_some());
            (graph.condition_along(&path, runner.conditions), met.sorted_unstable().dedup().collect())
        });
        (measured, Reach { condition, ways: ways.collect() })
    };
    let (mut measured, reaches): (Vec<MeasuredTest>, Vec<Reach>) = tests.iter().map(run).unzip();
    let within = runner.within;
    let mut covering = SecondaryMap::<GoalId, Option<&SmolStr>>::new();
    for (test, reach) in tests.iter().zip(&reaches).rev() {
        reach.goals().for_each(|goal| covering[goal] = Some(&test.name.text));
    }
    let course = Course::new(&goals, &scope, &[]);
    let mut search = Search::new((&course, &graph, scope.limits), job.features, conditions, within);
    let is_open = |goal| covering[goal].is_none();
    let survey =
        Survey::new(&mut search, &Regions::new(&course), is_open, &mut job.effort().for_survey(course.legs.len()));
    let outcomes = Outcomes { job, products: &[], goals: &goals, scope: &scope, course: &course, survey };
    let listed = outcomes
        .list(|goal| covering[goal].cloned(), conditions)
        .into_iter()
        .enumerate()
        .filter(|(_, goal)| is_goal(goal))
        .map(|(index, goal)| {
            let finding = match goal.outcome {
                Outcome::Covered { test } => Finding::Covered { test: Some(test), proof: None },
                _ if index < goals.list.len() && outcomes.survey.reached.contains(index) => {
                    Finding::Missed { survivor: None }
                }
                Outcome::Infeasible { reason } => Finding::Infeasible { reason },
                Outcome::Excluded { reason } => Finding::Excluded { reason },
                Outcome::Undecided { reason } => Finding::Undecided { reason },
            };
            MeasuredGoal { criterion: goal.criterion, goal: goal.goal, finding }
        });
    let listed = listed.collect_vec();
    let feasible = listed.iter().filter(|goal| !matches!(goal.finding, Finding::Infeasible { .. })).count();
    let selector = Selector { job, graph: &graph, within, conditions };
    let selection = selector.select(&mut measured, &reaches, (goals.list.len(), feasible));
    Ok((measured, listed, goals.shortfalls().is_empty(), Some(selection)))
}

fn valid(test: &WrittenTest, condition: SmolStr) -> MeasuredTest {
    MeasuredTest { name: test.name.text.clone(), valid: true, condition, ..MeasuredTest::default() }
}

/// Runs written tests on the graph, for all the products that the settings allow at once.
struct Runner<'a> {
    job: &'a Job<'a>,
    matcher: Matcher<'a>,
    conditions: &'a mut Conditions,
    within: Condition,
    configurator: Configurator,
    simplifier: Simplifier,
}

impl<'a> Runner<'a> {
    fn new(job: &'a Job<'a>, graph: &'a Graph, conditions: &'a mut Conditions) -> Result<Self, Box<Diagnostic>> {
        let within = products_condition(job, conditions)?;
        let (configurator, simplifier) =
            (Configurator::new(job.features, conditions, within), Simplifier::new(job.features, conditions));
        Ok(Self { job, matcher: Matcher { model: job.model, graph }, conditions, within, configurator, simplifier })
    }

    fn validity(&mut self, test: &WrittenTest) -> (MeasuredTest, Condition) {
        match self.matcher.condition(&test.steps, self.conditions, &mut self.configurator) {
            Ok(condition) => {
                let simple = self.simplifier.simplify(self.conditions, condition);
                (valid(test, show(self.conditions, simple, self.job.features).into()), condition)
            }
            Err(mismatch) => {
                let which = if self.within == Condition::TRUE { "" } else { " that is measured" };
                let reason = format!("no product{which} {}", self.matcher.explain(&mismatch, &test.steps));
                (
                    MeasuredTest { valid: false, reason: Some(reason.into()), ..valid(test, "false".into()) },
                    Condition::FALSE,
                )
            }
        }
    }

    /// The path that a test takes in each of the products that satisfy `open`.
    fn paths(&mut self, test: &WrittenTest, mut open: Condition) -> Vec<Vec<EdgeId>> {
        let mut paths = Vec::new();
        while paths.len() < MOST_PATHS
            && let Some(product) = self.configurator.find(self.conditions, open).model()
            && let Some(path) = self.matcher.path(&test.steps, |edge| self.conditions.holds(edge.condition, &product))
        {
            let taken = self.matcher.graph.condition_along(&path, self.conditions);
            open = self.conditions.and([open, !taken]);
            paths.push(path);
        }
        paths
    }
}
