//! The making of one suite, from its settings to its replay.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use smol_str::SmolStr;

use super::chosen::{Chosen, chosen_products};
use super::dead::Dead;
use super::draft::Planner;
use super::kept::keep;
use super::outcomes::Outcomes;
use super::products::exclusive_needs;
use super::reach::Search;
use super::tours::{Pricing, Tours};
use super::usage::{Habits, Usage};
use super::{Effort, assemble, each, fewest, listed, random};
use crate::check::{Criterion, DataChoice, Objective, Product, Settings, WrittenTest};
use crate::explore::{Exploration, Graph, Purpose, Refusals};
use crate::goals::{Course, Goal, GoalId, Goals, Inclusion, Listing, Scope, Traces, Tracks};
use crate::ir::{Model, RuleId};
use crate::logic::{Assignment, Conditions, FeatureModel, Observer};
use crate::source::Diagnostic;
use crate::suite::{LowerBound, Replay, Suite};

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
    /// What `usage` names.
    pub habits: Option<&'a Habits>,
    pub observer: &'a dyn Observer,
}

impl Job<'_> {
    pub fn effort(&self) -> Effort<'_> {
        Effort::new(self.settings.effort, self.observer)
    }

    /// What the criteria need of a graph, and some tests that must be in it.
    pub(super) fn exploration<'s>(&'s self, scripts: &'s [WrittenTest]) -> Exploration<'s> {
        let wants = |criterion| self.settings.cover.contains(&criterion);
        let refusals =
            if wants(Criterion::Unspecified) || scripts.iter().flat_map(|test| &test.steps).any(|step| step.refused) {
                Refusals::Unspecified
            } else if wants(Criterion::Refusals) {
                Refusals::Included
            } else {
                Refusals::Omitted
            };
        let (most_nodes, within) = (Exploration::MOST_NODES * self.settings.effort as usize, self.settings.within);
        Exploration {
            scripts,
            most_nodes,
            within,
            criteria: &self.settings.cover,
            max_steps: self.settings.max_steps,
            max_visits: self.settings.max_visits,
            seed: self.settings.seed,
            pairs: wants(Criterion::Pairs),
            settings: Some(self.settings),
            ..Exploration::new(self.features, refusals)
        }
    }

    /// The settings' scope, within the pruned model if they ask for that.
    pub(super) fn pruned(&self, scope: Scope, usage: Option<&Usage>, graph: &Graph) -> Scope {
        let Some(used) = usage.filter(|_| self.settings.prunes_by_usage()).map(|it| it.rules(graph)) else {
            return scope;
        };
        scope.without(self.model.rules.keys().filter(|rule| !used.contains(rule)))
    }

    /// The goals of `usage` and `random`, for the given products if there are any.
    pub(super) fn walks(
        &self,
        usage: Option<&Usage>,
        on: (&Graph, &Scope),
        products: &[Assignment],
        conditions: &Conditions,
    ) -> Result<Vec<Listing>, Box<Diagnostic>> {
        let wants = |criterion| self.settings.cover.contains(&criterion);
        let random = wants(Criterion::Random).then(|| random::listing(self, on, products, conditions)).transpose()?;
        Ok(usage.filter(|_| wants(Criterion::Usage)).map(Usage::listing).into_iter().chain(random).collect())
    }

    /// The goals of the other criteria that list whole tests.
    pub(super) fn listings(
        &self,
        graph: &Graph,
        scope: &Scope,
        conditions: &mut Conditions,
    ) -> Result<Vec<Listing>, Box<Diagnostic>> {
        let mut listings = Vec::new();
        for &criterion in &self.settings.cover {
            listings.push(match criterion {
                Criterion::Traces => {
                    let (model, features, effort) = (self.model, self.features, self.settings.effort);
                    let within = super::chosen::products_condition(self, conditions)?;
                    Traces { model, graph, scope, features, within, effort }.list(conditions)
                }

                Criterion::Scenarios | Criterion::BasicPaths | Criterion::SimplePaths | Criterion::Paths
                    if graph.runs.is_some() =>
                {
                    super::scenarios::listing(graph, criterion)
                }

                _ => continue,
            });
        }
        Ok(listings)
    }

    /// The interaction paths, if a criterion asks for them. It is an error if the ranges of counts are too wide to search.
    pub(super) fn tracks(
        &self,
        graph: &Graph,
        scope: &Scope,
        conditions: &mut Conditions,
    ) -> Result<Option<Tracks>, Box<Diagnostic>> {
        let (cover, serve) = (&self.settings.cover, |&criterion: &Criterion| Tracks::serve(criterion, self.model));
        if !cover.iter().all(serve) || scope.has_waypoints() || !graph.nodes[Graph::initial()].is_final {
            scope.counters.check_size(graph)?;
        }
        let is_asked = cover.iter().any(serve);
        Ok(is_asked.then(|| Tracks::new((self.model, graph), (scope, self.settings), self.features, conditions)))
    }

    /// Whether some product may take a rule. Only worked out for the criteria that ask.
    pub(super) fn taken_rules(&self, graph: &Graph, conditions: &mut Conditions) -> impl Fn(RuleId) -> bool + use<> {
        let is_asked = graph.net.is_none()
            && self
                .settings
                .cover
                .iter()
                .any(|criterion| matches!(criterion, Criterion::Refusals | Criterion::Unspecified));
        let dead = is_asked.then(|| Dead::new(self, graph, conditions));
        move |rule| dead.as_ref().is_none_or(|dead| !dead.has_rule(rule))
    }
}

pub fn generate(job: &Job, conditions: &mut Conditions) -> Result<Suite, Box<Diagnostic>> {
    let Job { model, settings, .. } = *job;
    if settings.cover.contains(&Criterion::Complete) {
        return super::conformance::complete_suite(job, conditions);
    }
    let suite = attempt(job, Purpose::Suite, conditions)?;
    // Walks through a net may leave goals open that a larger graph, which is dearer to cover, would settle. Keeping to
    // `max_visits` on such a graph takes minutes.
    if model.net().is_some()
        && settings.max_visits.is_none()
        && suite.coverage.undecided > 0
        && suite.coverage.exhaustive
    {
        let settled = attempt(job, Purpose::Settling, conditions)?;
        return Ok(if settled.coverage.undecided < suite.coverage.undecided { settled } else { suite });
    }
    Ok(suite)
}

fn attempt(job: &Job, purpose: Purpose, conditions: &mut Conditions) -> Result<Suite, Box<Diagnostic>> {
    let Job { model, settings, .. } = *job;
    let scope = Scope::new(model, settings)?;
    let chosen = chosen_products(job, conditions)?;
    let products = chosen.iter().flatten().map(|chosen| chosen.product.clone()).collect_vec();
    // Values are for transitions: a suite that only visits states has no use for both sides of a guard.
    let tries_values =
        settings.cover.iter().any(|criterion| matches!(criterion, Criterion::Transitions | Criterion::Pairs));
    let data = if tries_values { settings.data } else { DataChoice::Count(1) };
    let graph = Graph::new(
        model,
        conditions,
        &Exploration { purpose, data, products: &products, ..job.exploration(job.earlier) },
    );
    let usage = Usage::new(job, &graph, conditions)?;
    let (scope, usage) = (job.pruned(scope, usage.as_ref(), &graph), usage.as_ref());
    // A test that bets on one of two racing timers may be inconclusive on a right system, so that is a last resort.
    if let Some(calm) = graph.without_races(model) {
        let suite = suite_on(job, (&calm, &scope), chosen.clone(), usage, conditions)?;
        if suite.coverage.undecided == 0 && suite.dropped.is_empty() {
            return Ok(suite);
        }
    }
    let suite = suite_on(job, (&graph, &scope), chosen.clone(), usage, conditions)?;
    // A net's tests run on to a dead marking, but not at the price of a goal. The goals of `paths` are whole tests, though.
    let is_limited = (scope.limits != Default::default() || !settings.avoid.is_empty())
        && !settings.cover.contains(&Criterion::Paths);
    if graph.net.is_some() && is_limited && suite.coverage.covered + suite.coverage.infeasible < suite.coverage.goals {
        let shorter = suite_on(job, (&graph.ending_anywhere(), &scope), chosen, usage, conditions)?;
        return Ok(if shorter.coverage.covered > suite.coverage.covered { shorter } else { suite });
    }
    Ok(suite)
}

fn suite_on(
    job: &Job,
    (graph, scope): (&Graph, &Scope),
    chosen: Option<Vec<Chosen>>,
    usage: Option<&Usage>,
    conditions: &mut Conditions,
) -> Result<Suite, Box<Diagnostic>> {
    let Job { model, features, settings, .. } = *job;
    let products = chosen.iter().flatten().map(|chosen| chosen.product.clone()).collect_vec();
    let is_taken = job.taken_rules(graph, conditions);
    let mut listings = job.listings(graph, scope, conditions)?;
    listings.extend(job.walks(usage, (graph, scope), &products, conditions)?);
    let listings = &listings;
    let tracks = job.tracks(graph, scope, conditions)?;
    let goals = Goals::new(
        model,
        graph,
        &Inclusion {
            criteria: &settings.cover,
            scope,
            effort: settings.effort,
            listings,
            tracks: tracks.as_ref(),
            is_taken: &is_taken,
        },
    )?;
    let replay = Replay { goals: &goals, scope };
    let (kept, dropped) = keep(job, &replay, chosen.as_deref(), conditions);
    let course = Course::new(&goals, scope, &kept.iter().map(|test| (&test.path[..], test.condition)).collect_vec());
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
    let is_capped = settings.max_products.is_some() || settings.max_tests.is_some();
    if !graph.is_whole || (graph.is_sampled && graph.marks.keys().len() > 0) {
        // Other states, or other values, might make shorter tests.
        let is_given = !products.is_empty();
        let least = exclusive_needs(&mut planner.search, &goals, survey.reached.ones().filter(|_| !is_capped));
        plan.bound = LowerBound {
            products: plan.bound.products.map(|bound| if is_given { bound } else { bound.min(least) }),
            ..LowerBound::default()
        };
    }
    if graph.net.is_some() && !is_capped {
        // A net fires one transition in a step, whatever its states are.
        let fired = survey.reached.ones().filter_map(|goal| goals.list.get(GoalId::new(goal)));
        let fired = fired.filter(|goal| matches!(goal, Goal::Transition(_))).count();
        plan.bound.steps = plan.bound.steps.max((fired > 0).then_some(fired as u64));
    }
    let outcomes = Outcomes { job, products: &products, goals: &goals, scope, course: &course, survey };
    assemble::suite(&outcomes, plan, (&kept, dropped), usage, conditions)
}
