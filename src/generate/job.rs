//! The making of one suite, from its settings to its replay.

use itertools::Itertools;
use smol_str::SmolStr;

use super::chosen::chosen_products;
use super::draft::Planner;
use super::kept::keep;
use super::outcomes::Outcomes;
use super::reach::{Regions, Search, Survey};
use super::tours::{Pricing, Tours};
use super::{Effort, assemble, each, fewest};
use crate::check::{Criterion, Objective, Product, Settings, WrittenTest};
use crate::explore::{Graph, Refusals};
use crate::goals::{Course, Goal, Goals, Inclusion, Limits, Scope};
use crate::ir::{Model, RuleId};
use crate::logic::{Condition, Conditions, FeatureModel, Observer};
use crate::source::Diagnostic;
use crate::suite::{Replay, Suite};

/// Everything that a suite is made from.
pub struct Job<'a> {
    pub name: SmolStr,
    pub doc: Option<Box<str>>,
    pub model: &'a Model,
    /// Machines that are each one product of a complete suite. Empty unless several files make a family.
    pub family: &'a [&'a Model],
    pub features: &'a FeatureModel,
    /// The products that the spec declares.
    pub declared: &'a [Product],
    pub settings: &'a Settings,
    /// The tests that `extend` names.
    pub earlier: &'a [WrittenTest],
    pub observer: &'a dyn Observer,
}

impl Job<'_> {
    pub fn effort(&self) -> Effort<'_> {
        Effort::new(self.settings.effort, self.observer)
    }
}

pub fn generate(job: &Job, conditions: &mut Conditions) -> Result<Suite, Box<Diagnostic>> {
    let Job { model, features, settings, .. } = *job;
    if settings.cover.contains(&Criterion::Complete) {
        return super::conformance::complete_suite(job, conditions);
    }
    let scope = Scope::new(model, settings)?;
    let chosen = chosen_products(job, conditions)?;
    let wants_refusals = settings.cover.contains(&Criterion::Refusals);
    let keeps_refusals = job.earlier.iter().flat_map(|test| &test.steps).any(|step| step.refused);
    let graph = Graph::new(
        model,
        conditions,
        if wants_refusals || keeps_refusals { Refusals::Included } else { Refusals::Omitted },
    );
    let dead = if wants_refusals { dead_rules(job, &graph, conditions) } else { Vec::new() };
    let is_taken = |rule| dead.binary_search(&rule).is_err();
    let goals = Goals::new(
        model,
        &graph,
        &Inclusion { criteria: &settings.cover, scope: &scope, effort: settings.effort, is_taken: &is_taken },
    )?;
    let replay = Replay { goals: &goals, scope: &scope };
    let (kept, dropped) = keep(job, &replay, chosen.as_deref(), conditions);
    let course = Course::new(&goals, &scope, &kept.iter().map(|test| (&test.path[..], test.condition)).collect_vec());
    let pricing = match settings.minimize {
        Objective::Cost => Pricing::of_costs(model, &graph, kept.iter().map(|test| &test.path[..])),
        objective => Pricing::of(objective),
    };
    let (limits, effort, seed) = (scope.limits, job.effort(), settings.seed);
    let tours = Tours { course: &course, graph: &graph, limits, pricing: &pricing, effort, seed };
    let search = Search::new((&course, &graph, limits), features, conditions, settings.within);
    let mut planner = Planner { job, search, tours, kept: &kept };
    let (plan, survey) = match chosen {
        None => fewest::plan(&mut planner),
        Some(products) => each::plan(&mut planner, products),
    };
    let outcomes = Outcomes { job, goals: &goals, scope: &scope, course: &course, survey };
    assemble::suite(&outcomes, plan, (&kept, dropped), conditions)
}

/// The rules that provably no product takes, in order.
pub(super) fn dead_rules(job: &Job, graph: &Graph, conditions: &mut Conditions) -> Vec<RuleId> {
    let goals = Goals::elements(job.model, graph);
    let course = Course::new(&goals, &Scope::anywhere(), &[]);
    let mut search = Search::new((&course, graph, Limits::default()), job.features, conditions, Condition::TRUE);
    let survey =
        Survey::new(&mut search, &Regions::new(&course), |_| true, &mut job.effort().for_survey(course.legs.len()));
    let is_dead =
        |&rule: &RuleId| goals.id(Goal::Transition(rule)).is_some_and(|goal| survey.refuted.contains_key(&goal));
    job.model.rules.keys().filter(is_dead).collect()
}
