//! A suite on one graph: its goals, their course, and the planner that suits the settings.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::{GoalLists, Job};
use crate::check::Objective;
use crate::explore::Graph;
use crate::generate::chosen::Chosen;
use crate::generate::draft::Planner;
use crate::generate::kept::keep;
use crate::generate::outcomes::Outcomes;
use crate::generate::products::exclusive_needs;
use crate::generate::reach::{Search, Survey};
use crate::generate::tours::{Pricing, Tours};
use crate::generate::usage::Usage;
use crate::generate::{assemble, each, fewest, listed};
use crate::goals::{Course, Goal, GoalId, Goals, Scope};
use crate::logic::Conditions;
use crate::source::Diagnostic;
use crate::suite::{LowerBound, Replay, Suite};

pub fn suite_on(
    job: &Job,
    (graph, scope): (&Graph, &Scope),
    chosen: Option<Vec<Chosen>>,
    usage: Option<&Usage>,
    conditions: &mut Conditions,
) -> Result<Suite, Box<Diagnostic>> {
    let Job { model, features, settings, .. } = *job;
    let products = chosen.iter().flatten().map(|chosen| chosen.product.clone()).collect_vec();
    let lists = GoalLists::new(job, (graph, scope), usage, &products, conditions)?;
    let goals = lists.goals()?;
    let replay = Replay { goals: &goals, scope };
    let (kept, dropped) = keep(job, &replay, chosen.as_deref(), conditions);
    let course =
        Course::new(&goals, scope, &kept.iter().map(|test| (&test.path[..], test.condition, test.test)).collect_vec());
    let pricing = match settings.minimize {
        Objective::Cost => Pricing::of_costs(model, graph, kept.iter().map(|test| &test.path[..])),
        objective => Pricing::of(objective),
    };
    let (limits, effort, seed) = (scope.limits, job.effort(), settings.seed);
    let tours = Tours { course: &course, graph, limits, pricing: &pricing, effort, seed };
    let search = Search::new((&course, graph, limits), features, conditions, settings.within);
    let mut planner = Planner { job, search, tours, kept: &kept };
    let (mut plan, survey) = match chosen {
        None if listed::applies(job) => listed::plan(&mut planner, &goals),
        None => fewest::plan(&mut planner),
        Some(products) => each::plan(&mut planner, products),
    };
    plan.bound = for_model(plan.bound, &mut planner, (&goals, &survey), !products.is_empty());
    let outcomes = Outcomes { job, products: &products, goals: &goals, scope, course: &course, survey };
    assemble::suite(&outcomes, plan, (&kept, dropped), usage, conditions)
}

/// What bounds that were proved on a graph say of the model. The products are `given`, or the planner's choice.
fn for_model(
    mut bound: LowerBound,
    planner: &mut Planner,
    (goals, survey): (&Goals, &Survey),
    are_given: bool,
) -> LowerBound {
    let (graph, settings) = (goals.graph, planner.job.settings);
    let is_capped = settings.max_products.is_some() || settings.max_tests.is_some();
    let covered = || survey.reached.ones().filter(|_| !is_capped);
    if !graph.is_whole || (graph.is_sampled && graph.marks.keys().len() > 0) {
        // Other states, or other values, might make shorter tests.
        let least = exclusive_needs(&mut planner.search, goals, covered());
        let products = bound.products.map(|bound| if are_given { bound } else { bound.min(least) });
        bound = LowerBound { products, ..LowerBound::default() };
    }
    match goals.clock {
        Some(clock) if clock.is_coarse => bound = LowerBound::default(),
        Some(clock) if clock.has_overlaps => {
            bound = LowerBound { products: bound.products.filter(|_| !is_capped), ..LowerBound::default() }
        }
        _ => {}
    }
    if graph.net.is_some() {
        // A net fires one transition in a step, whatever its states are.
        let fired =
            covered().filter(|&goal| matches!(goals.list.get(GoalId::new(goal)), Some(Goal::Transition(_)))).count();
        bound.steps = bound.steps.max((fired > 0).then_some(fired as u64));
    }
    bound
}
