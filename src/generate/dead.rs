//! States and transitions that provably no product gets to. For a model too large to explore, the proof is on its skeleton.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Job;
use super::reach::{Regions, Search, Survey, Verdict};
use crate::check::Criterion;
use crate::explore::{Graph, Landmark, always_takes};
use crate::goals::{Course, Goal, Goals, Limits, Scope};
use crate::ir::{Model, RuleId, Source};
use crate::logic::{Assignment, Condition, Conditions};

pub struct Dead(FxHashSet<Goal>);

impl Dead {
    /// Among all valid products.
    pub fn new(job: &Job, graph: &Graph, conditions: &mut Conditions) -> Self {
        Self::among(job, graph, (&Scope::anywhere(), Condition::TRUE, &[]), conditions)
    }

    /// On paths in a scope, among the given products or else those that satisfy a condition.
    pub fn among(
        job: &Job,
        graph: &Graph,
        (scope, within, products): (&Scope, Condition, &[Assignment]),
        conditions: &mut Conditions,
    ) -> Self {
        let skeleton = (!graph.is_whole).then(|| match scope.avoids_anything() {
            true => graph.outline_avoiding(job.model, conditions),
            false => graph.outline(job.model, conditions),
        });
        let goals = Goals::elements(job.model, skeleton.as_ref().unwrap_or(graph));
        let course = Course::new(&goals, scope, &[]);
        let mut search = Search::new((&course, goals.graph, Limits::default()), job.features, conditions, within);
        let is_missed = |&(_, landmark): &(_, &Landmark)| match products {
            [] => {
                landmark.needs != Condition::TRUE
                    && search.configurator.find(search.conditions, landmark.needs).is_unsat()
            }
            _ => !products.iter().any(|product| search.conditions.holds(landmark.needs, product)),
        };
        let missed = graph.landmarks.iter().filter(is_missed);
        let mut missed: Vec<Goal> = missed.map(|(id, landmark)| Goal::Landmark(landmark.criterion, id)).collect();
        if skeleton.is_some() && graph.net.is_none() && job.settings.cover.contains(&Criterion::Refusals) {
            missed.extend(never_refused(job, &goals, &mut search, products));
        }
        if products.is_empty() {
            let survey = Survey::new(
                &mut search,
                &Regions::new(&course),
                |_| true,
                &mut job.effort().for_survey(course.legs.len()),
            );
            return Self(survey.refuted.keys().map(|&goal| goals.list[goal]).chain(missed).collect());
        }
        let mut reached = search.no_goals();
        products.iter().for_each(|product| reached.union_with(&search.candidate(product).goals));
        Self(
            goals
                .list
                .iter()
                .filter(|(id, _)| !reached.contains(id.index()))
                .map(|(_, &goal)| goal)
                .chain(missed)
                .collect(),
        )
    }

    pub fn has_rule(&self, rule: RuleId) -> bool {
        self.0.contains(&Goal::Transition(rule))
    }

    /// Whether a goal needs something that is dead.
    pub fn rules_out(&self, goal: Goal, model: &Model) -> bool {
        let mut live_rules = model.rules.iter().filter(|&(id, _)| !self.has_rule(id)).map(|(_, rule)| rule);
        match goal {
            Goal::State(_) | Goal::Transition(_) | Goal::Landmark(..) => self.0.contains(&goal),
            Goal::Refusal(place, _) | Goal::Unspecified(place, _) => {
                self.0.contains(&goal) || self.0.contains(&Goal::State(place))
            }
            Goal::Pair(first, second) => self.has_rule(first) || self.has_rule(second),
            Goal::Side(rule, _) | Goal::Cancellation(rule, _) => self.has_rule(rule),
            Goal::Action(action) => live_rules.all(|rule| !model.stimuli(rule).contains(&action)),
            Goal::Tag(tag) => {
                let mut live_places = model.places.iter().filter(|&(id, _)| !self.0.contains(&Goal::State(id)));
                live_rules.all(|rule| !rule.tags.contains(&tag))
                    && live_places.all(|(_, place)| !place.tags.contains(&tag))
            }
            Goal::Path(..) | Goal::Track(..) | Goal::Subpath(_) | Goal::Mark(_) => false,
        }
    }
}

/// The inputs that a state takes with any values, in every product that gets there.
fn never_refused(job: &Job, goals: &Goals, search: &mut Search, products: &[Assignment]) -> Vec<Goal> {
    let (model, mut budget) = (job.model, job.effort().for_survey(search.course.legs.len()));
    let given = products.iter().map(|product| search.candidate(product)).collect_vec();
    let inputs = model.rules.values().filter_map(|rule| Some(((rule.take[0], rule.interaction.input?), rule)));
    let inputs = inputs.filter(|&((_, input), _)| model.sources[input] == Source::Tester).into_group_map();
    let proved = inputs.into_iter().sorted_by_key(|&(key, _)| key).filter_map(|((place, input), rules)| {
        let &leg = search.course.legs_of[goals.id(Goal::State(place))?].first()?;
        let may_refuse = !always_takes(model, &rules, search.conditions);
        let is_proved = if products.is_empty() {
            let needs = search.configurator.assumptions(search.conditions, may_refuse);
            matches!(search.decide_leg(leg, &needs, &mut budget), Verdict::Refuted(_))
        } else {
            !given.iter().any(|it| it.legs.contains(leg.index()) && search.conditions.holds(may_refuse, &it.product))
        };
        is_proved.then_some(Goal::Refusal(place, input))
    });
    proved.collect()
}
