//! Ways to a rule whose guard depends on wide values that were given earlier.
//!
//! A path that the search has seen gets the wanted rule after it, and all its arguments are [solved for](crate::explore::symbolic).

use itertools::Itertools;

use super::Guide;
use crate::explore::step::Firing;
use crate::explore::symbolic::{Aim, Link, solve};
use crate::explore::{InProduct, Stimulus};
use crate::ir::{RuleId, Source};

/// How many different paths are solved for one rule, and how long one may be.
const MOST_PATHS: usize = 24;
const LONGEST: usize = 200;

impl Guide<'_, '_> {
    /// A visit at which `rule` has fired, by other arguments along the way to one of the visits there are.
    pub(super) fn lift(&mut self, rule: RuleId) -> Option<usize> {
        self.ends_before(rule).into_iter().find_map(|end| {
            let links = self.solve_from(end, rule, Aim::Fire)?;
            self.replay(&links)
        })
    }

    /// A path whose last step tries `rule`, with the arguments that meet an aim there.
    pub(super) fn lift_to(&mut self, rule: RuleId, aim: Aim) -> Option<Vec<Link>> {
        /// No goal is lost if none of them meets a term.
        const MOST_FOR_A_TERM: usize = 4;
        let most = if aim == Aim::Fail { MOST_PATHS } else { MOST_FOR_A_TERM };
        self.ends_before(rule).into_iter().take(most).find_map(|end| self.solve_from(end, rule, aim))
    }

    /// Visits to a rule's source by different paths, the shortest first.
    fn ends_before(&self, rule: RuleId) -> Vec<usize> {
        let source = self.space.stepper.model.rules[rule].take[0];
        let visits = self.visits.iter().take_while(|_| !self.space.arguments.is_exact);
        let ends = visits.positions(|visit| visit.state.tokens.contains(&source)).take(100 * MOST_PATHS);
        let rules = |&end: &usize| self.way_back(end).flat_map(|came| &came.2).map(|firing| firing.rule).collect_vec();
        let ends = ends.map(|end| (self.way_back(end).take(LONGEST + 1).count(), end));
        let ends = ends.filter(|&(length, _)| length <= LONGEST).sorted_unstable().map(|(_, end)| end);
        ends.unique_by(rules).take(MOST_PATHS).collect()
    }

    fn way_back(&self, end: usize) -> impl Iterator<Item = &(usize, Stimulus, Vec<Firing>)> {
        std::iter::successors(self.visits[end].came.as_ref(), |came| self.visits[came.0].came.as_ref())
    }

    fn solve_from(&mut self, end: usize, rule: RuleId, aim: Aim) -> Option<Vec<Link>> {
        let mut links = self.way_back(end).cloned().map(|(_, by, firings)| (by, firings)).collect_vec();
        links.reverse();
        self.last_links(end, rule).into_iter().find_map(|last| {
            let chooser = &mut InProduct { product: self.product, conditions: self.space.conditions };
            solve(self.space.stepper, &[&links[..], &[last]].concat(), aim, chooser).ok()?
        })
    }

    /// Steps from a visit that would fire the rule, if only its guard held.
    fn last_links(&mut self, at: usize, id: RuleId) -> Vec<Link> {
        let model = self.space.stepper.model;
        let (rule, direct) = (&model.rules[id], vec![Firing { rule: id, cause: None }]);
        let action = match rule.trigger() {
            None => return vec![(Stimulus::Internal(model.part_of(rule.take[0])), direct)],
            Some(action) if model.sources[action] == Source::Part => action,
            Some(action) => return vec![(Stimulus::Action(action, Vec::new()), direct)],
        };
        let sends = |(index, firing): (usize, &Firing)| {
            let outputs = &model.rules[firing.rule].interaction.outputs;
            Some((index, outputs.iter().position(|name| *name == model.actions[action])?))
        };
        let sending = self.successors(&self.visits[at].state.clone()).into_iter().filter_map(|(stimulus, step)| {
            let cause = step.firings.iter().enumerate().find_map(sends)?;
            Some((stimulus, [&step.firings[..=cause.0], &[Firing { rule: id, cause: Some(cause) }]].concat()))
        });
        sending.unique_by(|(_, firings)| firings.iter().map(|firing| firing.rule).collect_vec()).collect()
    }

    /// The visit at the end of a path, unless the interpreter fires other rules.
    pub(super) fn replay(&mut self, links: &[Link]) -> Option<usize> {
        links.iter().try_fold(0, |at, (stimulus, firings)| {
            let steps = self.space.steps(&self.visits[at].state, stimulus, Some(self.product));
            let step =
                steps.into_iter().find(|step| firings.iter().all(|firing| step.rules().contains(&firing.rule)))?;
            Some(self.visit(at, stimulus.clone(), step))
        })
    }
}
