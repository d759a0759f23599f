//! What holds in a place of a machine whenever a token is there, worked out without visiting a state: which timers may
//! be running, and which few values a variable may have. Guards are ignored, so it errs only towards "may".

use cranelift_entity::{EntityRef, SecondaryMap};
use itertools::Itertools;
use smallvec::SmallVec;

use super::arguments::variable;
use super::guards::refuted_in;
use super::step::rules_by_place;
use crate::ir::{Control, Effect, Model, Part, PlaceId, Rule, RuleId, Source, TimerId};
use crate::logic::data::{Comparison, Failure, Leaf, Term, Value};
use crate::logic::{Condition, Conditions};

/// A variable with more values counts as having any.
const MOST_VALUES: usize = 8;
/// Places times variables and timers.
const MOST_CELLS: usize = 1 << 20;

/// In order. `None` for any.
type Values = Option<SmallVec<[Value; 1]>>;

/// Only what it says of the place's own part counts.
#[derive(Clone, PartialEq)]
struct Outlook {
    may_run: Vec<bool>,
    values: Vec<Values>,
}

pub(super) struct Foresight<'a> {
    model: &'a Model,
    /// `None` where nothing is known.
    outlooks: SecondaryMap<PlaceId, Option<Outlook>>,
}

fn few(values: impl Iterator<Item = Value>) -> Values {
    Some(values.sorted().dedup().collect::<SmallVec<_>>()).filter(|values| values.len() <= MOST_VALUES)
}

impl<'a> Foresight<'a> {
    pub fn new(model: &'a Model) -> Self {
        let (mut outlooks, taking) = (SecondaryMap::<PlaceId, Option<Outlook>>::new(), rules_by_place(model));
        let cells = model.places.len() * (model.variables.len() + model.timers.len());
        let is_of_use = matches!(model.control, Control::Parts) && (1..=MOST_CELLS).contains(&cells);
        let values = model.variables.values().map(|it| few([it.initial.constant()?].into_iter())).collect();
        let start = Outlook { may_run: vec![false; model.timers.len()], values };
        let mut open = model.initial.iter().filter(|_| is_of_use).map(|&place| (place, start.clone())).collect_vec();
        while let Some((place, mut outlook)) = open.pop() {
            outlooks[place].iter().for_each(|known| outlook.widen(known));
            if outlooks[place].as_ref() != Some(&outlook) {
                let rules = taking[place].iter().map(|&rule| &model.rules[rule]);
                open.extend(rules.filter_map(|rule| Some((rule.give[0], outlook.after(model, rule)?))));
                outlooks[place] = Some(outlook);
            }
        }
        Self { model, outlooks }
    }

    /// The products in which it is proved that a rule never fires, for want of a running timer or of values for its guard.
    pub fn rules_out(&self, rule: &Rule, conditions: &mut Conditions) -> Condition {
        let (model, outlook) = (self.model, self.outlooks[rule.take[0]].as_ref());
        let part = &model.parts[model.part_of(rule.take[0])];
        if outlook.is_some_and(|outlook| expiring(rule).any(|timer| !outlook.may_run[part.timer(timer).index()])) {
            return Condition::TRUE;
        }
        let Some((guard, _)) = rule.data.as_ref().and_then(|data| data.when.as_ref()) else { return Condition::FALSE };
        let known = guard.leaves().unique().filter_map(|leaf| {
            let is = |value: &Value| Term::compare(Comparison::Equal, Term::Leaf(leaf), Term::Constant(value.clone()));
            Some(Term::Any(outlook?.values_of(model, part, leaf)?.iter().map(is).collect()))
        });
        refuted_in(model, rule, &Term::All(known.chain([guard.clone()]).collect()), conditions)
    }
}

/// Each rule with each timer that it leaves cancelled, unless nothing waits for that or it is proved not to be running then.
pub fn cancellations(model: &Model) -> Vec<(RuleId, TimerId)> {
    let foresight = Foresight::new(model);
    let is_awaited = |&timer: &TimerId| model.sources.values().any(|&it| it == Source::Timer(timer));
    let of_rule = |(id, rule): (RuleId, &Rule)| {
        let (part, outlook) = (&model.parts[model.part_of(rule.take[0])], foresight.outlooks[rule.take[0]].as_ref());
        let cancelled = model
            .cancelled_by(rule)
            .filter(is_awaited)
            .filter(|&timer| outlook.is_none_or(|it| it.may_run[timer.index()]));
        cancelled.filter(|&timer| expiring(rule).all(|it| part.timer(it) != timer)).map(|it| (id, it)).collect_vec()
    };
    model.rules.iter().flat_map(of_rule).collect()
}

/// The timers that must expire for a rule to fire, by their numbers in its part.
fn expiring(rule: &Rule) -> impl Iterator<Item = usize> {
    let in_dialogue = rule.dialogue().into_iter().flat_map(|dialogue| dialogue.timeouts.leaves().copied());
    rule.data.iter().flat_map(|data| data.timeout).chain(in_dialogue)
}

impl Outlook {
    fn widen(&mut self, other: &Self) {
        self.may_run.iter_mut().zip(&other.may_run).for_each(|(own, other)| *own |= other);
        for (own, other) in self.values.iter_mut().zip(&other.values) {
            *own = own.take().zip(other.clone()).and_then(|(own, other)| few(own.into_iter().chain(other)));
        }
    }

    fn values_of(&self, model: &Model, part: &Part, leaf: Leaf) -> Option<&[Value]> {
        matches!(leaf, Leaf::Variable(owner, _) if owner == part.owner).then_some(())?;
        self.values[variable(model, leaf)?.index()].as_deref()
    }

    /// `None` if the rule cannot fire.
    fn after(&self, model: &Model, rule: &Rule) -> Option<Self> {
        let (part, mut after) = (&model.parts[model.part_of(rule.take[0])], self.clone());
        for timer in expiring(rule).map(|timer| part.timer(timer).index()) {
            self.may_run[timer].then(|| after.may_run[timer] = false)?;
        }
        for effect in rule.data.iter().flat_map(|data| &data.effects) {
            match effect {
                Effect::Start(timer) => after.may_run[part.timer(*timer).index()] = true,
                Effect::Cancel(timer) => after.may_run[part.timer(*timer).index()] = false,
                Effect::Assign { variable, value, .. } => {
                    after.values[part.variable(*variable).index()] = after.results(model, part, value)
                }
            }
        }
        Some(after)
    }

    /// Only a term of at most one variable is followed.
    fn results(&self, model: &Model, part: &Part, term: &Term) -> Values {
        let Some(leaf) = term.leaves().unique().at_most_one().ok()? else { return few([term.constant()?].into_iter()) };
        let results = self.values_of(model, part, leaf)?.iter().map(|value| term.evaluate(&mut |_| Ok(value.clone())));
        few(results.collect::<Result<Vec<_>, Failure>>().ok()?.into_iter())
    }
}
