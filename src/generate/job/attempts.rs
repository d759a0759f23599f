//! The graphs that a suite is tried on, one after another for as long as the next may cover more.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Job;
use super::plan::suite_on;
use crate::check::{Criterion, DataChoice, WrittenTest};
use crate::explore::{Directions, Exploration, Graph, Purpose};
use crate::generate::chosen::chosen_products;
use crate::generate::conformance::complete_suite;
use crate::generate::usage::Usage;
use crate::goals::{Limits, Scope};
use crate::ir::{Model, RuleId};
use crate::logic::Conditions;
use crate::source::Diagnostic;
use crate::suite::{GoalOutcome, Outcome, Suite};

pub fn generate(job: &Job, conditions: &mut Conditions) -> Result<Suite, Box<Diagnostic>> {
    let Job { model, settings, .. } = *job;
    if settings.cover.contains(&Criterion::Complete) {
        return complete_suite(job, conditions);
    }
    let (scope, chosen) = (Scope::new(model, settings)?, chosen_products(job, conditions)?);
    let products = chosen.iter().flatten().map(|chosen| chosen.product.clone()).collect_vec();
    // Values are for transitions: a suite that only visits states has no use for both sides of a guard.
    let tries_values = settings.cover.iter().any(|it| matches!(it, Criterion::Transitions | Criterion::Pairs));
    let (data, directions) =
        (if tries_values { settings.data } else { DataChoice::Count(1) }, directions(model, &scope));
    let wanted =
        Exploration { data, products: &products, directions: directions.as_ref(), ..job.exploration(job.earlier) };
    let mut best_on = |purpose| -> Result<Suite, Box<Diagnostic>> {
        let graph = job.graph(&Exploration { purpose, ..wanted }, &scope, conditions);
        let usage = Usage::new(job, &graph, conditions)?;
        let scope = job.pruned(scope.clone(), usage.as_ref(), &graph);
        best_of_attempts(job, &graph, &scope, |job, graph| {
            suite_on(job, (graph, &scope), chosen.clone(), usage.as_ref(), conditions)
        })
    };
    let suite = best_on(Purpose::Suite)?;
    // Walks through a net may leave goals open that a larger graph, which is dearer to cover, would settle. Keeping to
    // `max_visits` on such a graph takes minutes.
    let may_settle = model.net().is_some() && settings.max_visits.is_none() && suite.coverage.exhaustive;
    let settled = (may_settle && suite.coverage.undecided > 0).then(|| best_on(Purpose::Settling)).transpose()?;
    Ok(settled.filter(|settled| settled.coverage.undecided < suite.coverage.undecided).unwrap_or(suite))
}

fn best_of_attempts(
    job: &Job,
    graph: &Graph,
    scope: &Scope,
    mut suite_on: impl FnMut(&Job, &Graph) -> Result<Suite, Box<Diagnostic>>,
) -> Result<Suite, Box<Diagnostic>> {
    if let Some(calm) = graph.without_races(job.model) {
        return with_fewest_bets(job, [&calm, graph], suite_on);
    }
    let suite = suite_on(job, graph)?;
    // A net's tests run on to a dead marking, but not at the price of a goal. The goals of `paths` are whole tests, though.
    let may_end_sooner = graph.net.is_some()
        && (scope.limits != Limits::default() || scope.avoids_anything())
        && !job.settings.cover.contains(&Criterion::Paths)
        && suite.coverage.covered + suite.coverage.infeasible < suite.coverage.goals;
    let shorter = may_end_sooner.then(|| suite_on(job, &graph.ending_anywhere())).transpose()?;
    Ok(shorter.filter(|shorter| shorter.coverage.covered > suite.coverage.covered).unwrap_or(suite))
}

/// A test that bets on one of two racing timers may be inconclusive on a right system, so that is a last resort.
fn with_fewest_bets(
    job: &Job,
    [calm, graph]: [&Graph; 2],
    mut suite_on: impl FnMut(&Job, &Graph) -> Result<Suite, Box<Diagnostic>>,
) -> Result<Suite, Box<Diagnostic>> {
    let calm = suite_on(job, calm)?;
    if calm.coverage.undecided == 0 && calm.dropped.is_empty() {
        return Ok(calm);
    }
    let racy = suite_on(job, graph)?;
    if calm.dropped.len() > racy.dropped.len() {
        return Ok(racy);
    } else if let Some(calm) = with_outcomes_of(&racy, &calm) {
        return Ok(calm);
    }
    // Only the goals that need a bet get one.
    let tests = calm.tests.iter().map(|test| WrittenTest::of(&test, job.model.span)).collect_vec();
    let both = suite_on(&Job { name: job.name.clone(), doc: job.doc.clone(), earlier: &tests, ..*job }, graph)?;
    let is_as_good = both.coverage.covered >= racy.coverage.covered && both.dropped.is_empty();
    Ok(if is_as_good { Suite { lower_bound: racy.lower_bound, dropped: racy.dropped, ..both } } else { racy })
}

/// A suite with the goals of another, which knows more about those that neither covers. `None` if the other covers more.
fn with_outcomes_of(other: &Suite, suite: &Suite) -> Option<Suite> {
    let is_covered = |goal: &GoalOutcome| matches!(goal.outcome, Outcome::Covered { .. });
    let covered = suite.goals.iter().filter(|goal| is_covered(goal));
    let covered: FxHashMap<_, _> = covered.map(|goal| ((goal.criterion, &goal.goal), goal)).collect();
    let own = |goal| if is_covered(goal) { covered.get(&(goal.criterion, &goal.goal)).copied() } else { Some(goal) };
    let goals = other.goals.iter().map(|goal| own(goal).cloned()).collect::<Option<_>>()?;
    Some(Suite { goals, coverage: other.coverage, ..suite.clone() })
}

/// What a scope asks of the rules of a net, going by the places that each gives a token to.
fn directions(model: &Model, scope: &Scope) -> Option<Directions> {
    model.net().filter(|_| scope.avoids_anything() || scope.has_waypoints())?;
    let rules = |is_one: &dyn Fn(RuleId) -> bool| model.rules.keys().filter(|&rule| is_one(rule)).collect();
    let ahead = (scope.passed_by_rule(0, None, model)..).take_while(|&passed| !scope.has_passed_all(passed));
    let waypoint = |passed| rules(&|rule| scope.passed_by_rule(passed, Some(rule), model) > passed);
    Some(Directions {
        avoided: rules(&|rule| scope.avoids_rule(rule, model)),
        waypoints: ahead.map(waypoint).collect(),
    })
}
