//! Sequences of an entity's rules, each with arguments that make it run. They let a graph that cannot have every state have
//! every such sequence.

use itertools::Itertools;

use super::step::{Firing, set_timer};
use super::symbolic::{Aim, Link, solve};
use super::{Forks, Stepper, Stimulus};
use crate::ir::RuleId;
use crate::logic::{Condition, Conditions, TooHard};

/// Steps from the initial state, and the products that they were solved for.
#[derive(Clone)]
pub struct Itinerary {
    pub(super) links: Vec<Link>,
    pub condition: Condition,
}

/// The sequences of rules that a list has all of, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// Those of the next that have at most so many steps.
    UpTo(u32),
    /// Those that the suite's settings allow.
    Allowed,
    All,
}

impl Stepper<'_> {
    /// Every product that can take these rules from the initial state, with any arguments, satisfies the condition of one of these.
    pub fn itineraries(&self, rules: &[RuleId], conditions: &mut Conditions) -> Result<Vec<Itinerary>, TooHard> {
        let model = self.model;
        let needs = conditions.and(rules.iter().map(|&rule| model.rules[rule].condition));
        let link = |&rule: &RuleId| {
            Some((Stimulus::Action(model.rules[rule].trigger()?, Vec::new()), vec![Firing { rule, cause: None }]))
        };
        if needs == Condition::FALSE || self.keeps_time(rules).is_none() {
            return Ok(Vec::new());
        }
        let links: Vec<Link> = rules.iter().map(link).collect::<Option<_>>().ok_or(TooHard)?;
        let (answers, is_every_product) =
            Forks::within(conditions, needs, |forks| solve(self, &links, Aim::Fire, forks));
        is_every_product.then_some(()).ok_or(TooHard)?;
        let found = answers.into_iter().filter_map(|(links, products)| {
            let condition = conditions.and([needs, products]);
            links.map(|links| Some(Itinerary { links: links?, condition })).transpose()
        });
        found.try_collect()
    }

    /// `None` if one of the rules waits for a timer that cannot expire then.
    fn keeps_time(&self, rules: &[RuleId]) -> Option<()> {
        let mut state = self.initial();
        for data in rules.iter().flat_map(|&rule| &self.model.rules[rule].data) {
            if let Some(dialogue) = &data.dialogue {
                state = self.after_timeouts(&state, dialogue)?.into_owned();
            }
            data.effects.iter().for_each(|effect| _ = set_timer(&mut state, self.model, 0, effect));
        }
        Some(())
    }
}
