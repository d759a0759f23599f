//! What became of the goals that no test covers, and why.
//!
//! Only a goal that no test of any valid product reaches is infeasible. So where the suite has settings that rule tests
//! out, the goals that it misses are settled once more without them.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use smol_str::{SmolStr, format_smolstr};

use super::Job;
use super::dead::Dead;
use super::reach::{Proof, Regions, Search, Survey};
use crate::check::{Criterion, ProductChoice};
use crate::explore::{Graph, Landmark};
use crate::goals::{Course, Goal, GoalId, Goals, Limits, Scope, Shortfall};
use crate::logic::{Assignment, Condition, Conditions};
use crate::suite::{GoalOutcome, Outcome};

pub struct Outcomes<'a> {
    pub job: &'a Job<'a>,
    pub goals: &'a Goals<'a>,
    pub scope: &'a Scope,
    pub course: &'a Course,
    /// The suite's products, unless the goals chose them.
    pub products: &'a [Assignment],
    /// What can be reached under the suite's settings.
    pub survey: Survey,
}

impl Outcomes<'_> {
    /// Every goal's outcome, given the first test that covers each.
    pub fn list(&self, covering: impl Fn(GoalId) -> Option<SmolStr>, conditions: &mut Conditions) -> Vec<GoalOutcome> {
        let restrictions = self.restrictions();
        let is_missed = |goal: GoalId| !self.survey.reached.contains(goal.index());
        let unrestricted = (!restrictions.is_empty()
            && self.goals.graph.is_whole
            && self.goals.list.keys().any(is_missed))
        .then(|| {
            let course = Course::new(self.goals, &self.scope.unrestricted(), &[]);
            let mut search = Search::new(
                (&course, self.goals.graph, Limits::default()),
                self.job.features,
                conditions,
                Condition::TRUE,
            );
            let survey = Survey::new(
                &mut search,
                &Regions::new(&course),
                is_missed,
                &mut self.job.effort().for_survey(course.legs.len()),
            );
            (course, survey)
        });
        let (course, survey) =
            unrestricted.as_ref().map_or((self.course, &self.survey), |(course, survey)| (course, survey));
        let reasons = ["can reach it", "has it before its first return"]
            .map(|end| format_smolstr!("no test that {} {end}", allowed_by(&restrictions)));
        let ruled_out = |goal: GoalId| reasons[usize::from(self.goals.list[goal].is_on_tracks())].clone();
        let no_room = format_smolstr!("it does not fit into what {}", allowed_by(&self.caps()));
        let is_partial = !self.goals.graph.is_whole;
        let is_coarse = self.goals.clock.is_some_and(|clock| clock.is_coarse);
        let dead = ((is_partial || is_coarse) && self.goals.list.keys().any(is_missed)).then(|| {
            let allowed = (&self.scope.avoiding_only(), self.job.settings.within, self.products);
            let anywhere = Dead::new(self.job, self.goals.graph, conditions);
            [anywhere, Dead::among(self.job, self.goals.graph, allowed, conditions)]
        });
        let mut outcome = |goal: GoalId| match (covering(goal), survey.refuted.get(&goal)) {
            (Some(test), _) => Outcome::Covered { test },
            _ if let Some(reason) = self.unfollowed(goal, is_missed(goal), dead.as_ref()) => {
                Outcome::Undecided { reason }
            }
            _ if !is_missed(goal) => Outcome::Excluded { reason: no_room.clone() },
            _ if let Some(dead) = dead.as_ref().filter(|_| is_partial) => {
                self.beyond_graph(goal, dead, ruled_out(goal))
            }
            (_, Some(None)) if matches!(self.goals.list[goal], Goal::Cancellation(..)) => Outcome::Infeasible {
                reason: "no test can take it while the timer runs, and then wait without starting that again".into(),
            },
            (_, Some(proof)) => Outcome::Infeasible { reason: self.explain(proof.as_ref(), course, conditions) },
            _ if self.survey.refuted.contains_key(&goal) => Outcome::Excluded { reason: ruled_out(goal) },
            _ => Outcome::Undecided { reason: "the search ended first; a higher `effort` would go on".into() },
        };
        let listed = self.goals.list.iter().filter_map(|(id, goal)| {
            Some(GoalOutcome { criterion: goal.criterion()?, goal: self.goals.name(id), outcome: outcome(id) })
        });
        listed
            .chain(super::scenarios::refuted(self.goals.graph))
            .chain(self.goals.shortfalls().iter().cloned().map(unlisted))
            .collect()
    }

    /// Why the course proves nothing about a cancellation that no test covers, if it does not.
    fn unfollowed(&self, goal: GoalId, is_missed: bool, dead: Option<&[Dead; 2]>) -> Option<SmolStr> {
        let (Goal::Cancellation(rule, _), clock) = (self.goals.list[goal], self.goals.clock?) else { return None };
        if !is_missed {
            return clock
                .has_overlaps
                .then(|| "no room was found for it, but a test might wait out several timers at once".into());
        }
        let is_open = clock.is_coarse && dead.is_none_or(|dead| dead.iter().all(|dead| !dead.has_rule(rule)));
        is_open.then(|| {
            "waits for much shorter timers were not counted in full; a higher `effort` counts more finely".into()
        })
    }

    /// What is missing from a graph that is not whole may yet be in the model, unless it is dead there.
    fn beyond_graph(&self, goal: GoalId, [anywhere, allowed]: &[Dead; 2], ruled_out: SmolStr) -> Outcome {
        let (goals, rules) = (self.goals, self.goals.rules_on(goal));
        let is_in =
            |dead: &Dead| dead.rules_out(goals.list[goal], goals.model) || rules.iter().any(|&it| dead.has_rule(it));
        let has_all_tests = goals.graph.has_all_allowed
            || (goals.list[goal].is_on_tracks()
                && goals.graph.sequences.is_some()
                && goals.graph.nodes[Graph::initial()].is_final
                && self.scope.goes_by_rules()
                && !self.restrictions().is_empty());
        if is_in(anywhere) {
            Outcome::Infeasible { reason: "no product can get there, whatever its data".into() }
        } else if is_in(allowed) || (has_all_tests && self.survey.refuted.contains_key(&goal)) {
            Outcome::Excluded { reason: ruled_out }
        } else {
            let reason = "the model has too many states to try them all, and no way there was found; a higher `effort` searches further";
            Outcome::Undecided { reason: reason.into() }
        }
    }

    fn explain(&self, proof: Option<&Proof>, course: &Course, conditions: &mut Conditions) -> SmolStr {
        if proof.is_none() && self.goals.graph.net.is_some() {
            return "no firings that keep the configuration valid lead to it".into();
        }
        proof.map_or(
            format_smolstr!(
                "no path leads to it from the initial state{}",
                if self.goals.graph.states.is_empty() && self.job.model.variables.is_empty() {
                    ""
                } else {
                    ", with any values"
                }
            ),
            |proof| proof.explain(course, self.job.features, conditions).into(),
        )
    }

    /// The settings that rule some tests out.
    fn restrictions(&self) -> Vec<&'static str> {
        let settings = self.job.settings;
        let all = [
            ("products", settings.products != ProductChoice::Fewest),
            ("where", settings.within != Condition::TRUE),
            ("max_steps", settings.max_steps.is_some()),
            ("max_visits", settings.max_visits.is_some()),
            ("through", !settings.through.is_empty()),
            ("avoid", !settings.avoid.is_empty()),
            (if settings.usage.is_some() { "usage" } else { "probability" }, settings.prunes_by_usage()),
        ];
        let counts = settings.counts.iter().map(|count| count.what.word()).unique();
        all.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).chain(counts).collect()
    }

    /// The settings that limit the size of the whole suite.
    pub fn caps(&self) -> Vec<&'static str> {
        let settings = self.job.settings;
        [settings.max_products.map(|_| "max_products"), settings.max_tests.map(|_| "max_tests")]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// A criterion that asks only for what can be reached has no infeasible goals.
pub fn is_goal(listed: &GoalOutcome) -> bool {
    !matches!(listed.outcome, Outcome::Infeasible { .. }) || !Landmark::are_only_those_reached(listed.criterion)
}

/// "`a` and `b` allow"
pub fn allowed_by(settings: &[&str]) -> String {
    format!(
        "{} allow{}",
        settings.iter().map(|name| format!("`{name}`")).join(" and "),
        if settings.len() == 1 { "s" } else { "" }
    )
}

fn unlisted((criterion, shortfall): (Criterion, Shortfall)) -> GoalOutcome {
    let kind = match criterion {
        Criterion::Markings => "marking",
        Criterion::Firings => "firing",
        Criterion::Traces => "trace",
        _ => "path",
    };
    let (goal, outcome) = match shortfall {
        Shortfall::Unbounded(place) => {
            let reason = format_smolstr!("`{place}` can hold any number of tokens; set `max_steps` or `max_visits`");
            (format!("every other {kind}"), Outcome::Undecided { reason })
        }
        Shortfall::BeyondSettings => (
            format!("every other {kind}"),
            Outcome::Excluded { reason: "the settings rule them out, and they are too many to count".into() },
        ),
        Shortfall::BeyondGraph => (
            format!("every other {kind}"),
            Outcome::Undecided { reason: format_smolstr!("the model has too many states to list its {kind}s") },
        ),
        Shortfall::Other { goal, reason } => (goal, Outcome::Undecided { reason }),
        Shortfall::LongerThan(steps) => {
            let reason = format_smolstr!(
                "they are too many to list; `max_steps = {}` asks only for shorter ones, and a higher `effort` lists more",
                steps.max(1)
            );
            (format!("every path of more than {steps} steps"), Outcome::Undecided { reason })
        }
    };
    GoalOutcome { criterion, goal, outcome }
}
