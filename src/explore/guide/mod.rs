//! Ways to every rule of a model that has too many states to list.
//!
//! For one product after another, a walk goes on to the nearest rule that has not fired.

mod lift;
mod nearness;
mod search;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::nearness::Approaches;
use self::search::Quest;
use super::foresight::{Foresight, cancellations};
use super::guards::is_safe;
use super::marks::kept_boundaries;
use super::step::Firing;
use super::symbolic::{Aim, Link};
use super::unfold::Space;
use super::{InProduct, State, Step, Stimulus};
use crate::check::{Criterion, DataChoice};
use crate::ir::{PlaceId, RuleId, TimerId};
use crate::logic::data::{Leaf, Term};
use crate::logic::{Assignment, Condition, Configurator, Lit};

/// The steps that one search near a walk may try, and that all the deep ones may for each node that a graph may have.
const NEAR: usize = 20_000;
const DEEP_PER_NODE: usize = 50;

/// A state, and the step that led to it from an earlier visit.
#[derive(Clone)]
struct Visit {
    state: State,
    came: Option<(usize, Stimulus, Vec<Firing>)>,
}

struct Guide<'g, 'a> {
    space: &'g mut Space<'a>,
    product: &'g Assignment,
    /// First those that are kept, and after them those of the search that is under way.
    visits: Vec<Visit>,
    kept: usize,
    open: Vec<RuleId>,
    approaches: &'g Approaches,
    /// What the deep searches have left.
    room: &'g mut usize,
}

pub(super) fn walk_to_every_rule(space: &mut Space) {
    /// So many products in a row may add nothing.
    const PATIENCE: usize = 4;
    let (model, exploration) = (space.stepper.model, space.exploration);
    let foresight = Foresight::new(model);
    let mut needs = model
        .rules
        .iter()
        .map(|(id, rule)| {
            let never = foresight.rules_out(rule, space.conditions);
            (id, space.conditions.and([rule.condition, !never]))
        })
        .collect_vec();
    let mut boundaries = if exploration.data == DataChoice::Boundaries && !space.arguments.is_exact {
        kept_boundaries(model)
    } else {
        Vec::new()
    };
    let mut cancelled = if exploration.wants(Criterion::Cancellations) { cancellations(model) } else { Vec::new() };
    let (mut room, approaches) = (DEEP_PER_NODE * exploration.most_nodes, &Approaches::new(model));
    let mut walk = |space: &mut Space, product: &Assignment, needs: &[(RuleId, Condition)]| {
        let open = needs
            .iter()
            .filter(|&&(_, need)| space.conditions.holds(need, product))
            .map(|&(rule, _)| rule)
            .sorted_unstable()
            .collect_vec();
        let visits = vec![Visit { state: space.stepper.initial(), came: None }];
        let mut guide = Guide { space, product, visits, kept: 1, open: open.clone(), approaches, room: &mut room };
        let missed = guide.run();
        guide.seek_boundaries(&mut boundaries, &missed);
        guide.seek_cancellations(&mut cancelled, &missed);
        guide.seek_faults();
        open.into_iter().filter(|rule| !missed.contains(rule)).collect_vec()
    };
    exploration.products.iter().for_each(|product| _ = walk(space, product, &needs));
    let within = space.conditions.and([exploration.within, model.guard.condition]);
    let (mut configurator, mut rng) =
        (Configurator::new(exploration.features, space.conditions, within), fastrand::Rng::with_seed(0));
    let (mut idle, mut tried) = (0, FxHashSet::default());
    while exploration.products.is_empty() && !needs.is_empty() && idle < PATIENCE {
        let wishes = needs.iter().map(|&(_, need)| configurator.assumptions(space.conditions, need)).collect_vec();
        // What is not asked for is on at first, since more features open more ways, and later left to chance.
        let others = exploration.features.features.keys().map(|var| vec![var.is(tried.is_empty() || rng.bool())]);
        let granted: Vec<Lit> =
            wishes.into_iter().chain(others).filter(|wish| configurator.propagator.assume(wish)).flatten().collect();
        let product =
            configurator.solve(&granted).model().map(|model| model.truncated(exploration.features.features.len()));
        let fired = product
            .filter(|product| tried.insert(product.clone()))
            .map(|product| walk(space, &product, &needs))
            .unwrap_or_default();
        needs.retain(|(rule, _)| !fired.contains(rule));
        rng.shuffle(&mut needs);
        idle = if fired.is_empty() { idle + 1 } else { 0 };
    }
}

impl Guide<'_, '_> {
    /// Gives the rules that it found no way to.
    fn run(&mut self) -> Vec<RuleId> {
        let (mut at, mut missed, mut near) = (0, Vec::new(), NEAR);
        while !self.open.is_empty() {
            let (open, mut room) = (self.open.clone(), near);
            let is_new = |_: &State, step: &Step| step.rules().any(|rule| open.binary_search(&rule).is_ok());
            if let Some(found) = self.search(&[at], &mut room, &Quest::blind(&is_new)) {
                near = near.max(2 * (near - room)).min(NEAR);
                at = self.commit(found);
                continue;
            }
            // The rules that are left tend to be the far ones.
            near = (near - near / 4).max(NEAR / 40);
            self.finish(at);
            loop {
                let Some(&rule) = self.open.first() else { return missed };
                if let Some(found) = self.reach(rule) {
                    at = self.commit(found);
                    missed.retain(|&missed| !self.has_fired(missed));
                    break;
                }
                missed.push(self.open.remove(0));
            }
        }
        self.finish(at);
        missed
    }

    /// Adds to the graph steps that try a rule at the edge of a comparison, with wide values given earlier. Those that are
    /// found are taken out of `open`, unless the suite tests each of its products by itself.
    fn seek_boundaries(&mut self, open: &mut Vec<(RuleId, Term)>, missed: &[RuleId]) {
        let (model, exploration) = (self.space.stepper.model, self.space.exploration);
        open.retain(|(rule, edge)| {
            let is_there =
                self.space.conditions.holds(model.rules[*rule].condition, self.product) && !missed.contains(rule);
            self.visits.truncate(self.kept);
            let found = is_there.then(|| self.lift_to(*rule, Aim::Meet(edge))).flatten();
            let Some((before, last)) = found.and_then(|links| self.keep_up_to_last(links)) else {
                return true;
            };
            let step = self.space.steps(&self.visits[before].state, &last, Some(self.product)).into_iter().next();
            let end = step.map_or(before, |step| {
                let after = self.visit(before, last, step);
                self.keep(after)
            });
            self.finish(end);
            !exploration.products.is_empty()
        });
    }

    /// Keeps a solved path, and has the graph try its last stimulus. Gives that, and the visit before it.
    fn keep_up_to_last(&mut self, mut links: Vec<Link>) -> Option<(usize, Stimulus)> {
        self.visits.truncate(self.kept);
        let (last, _) = links.pop()?;
        let before = self.replay(&links).map(|before| self.keep(before))?;
        self.space.keep(&self.visits[before].state, &last, &self.visits[before].state);
        Some((before, last))
    }

    /// Adds to the graph steps that cancel a running timer, each with a way on to where no timer runs. `open` is as for
    /// [`Self::seek_boundaries`].
    fn seek_cancellations(&mut self, open: &mut Vec<(RuleId, TimerId)>, missed: &[RuleId]) {
        let (model, exploration) = (self.space.stepper.model, self.space.exploration);
        let running = |state: &State| state.timers.iter().flatten().count();
        open.retain(|&(rule, timer)| {
            if missed.contains(&rule) || !self.space.conditions.holds(model.rules[rule].condition, self.product) {
                return true;
            }
            let cancels =
                |from: &State, step: &Step| from.timers[timer.index()].is_some() && step.rules().contains(&rule);
            let origins = (0..self.kept).collect_vec();
            let Some(found) = self.search(&origins, &mut { NEAR }, &Quest::blind(&cancels)) else { return true };
            let mut at = self.keep(found);
            if running(&self.visits[at].state) > 0 {
                let is_sought = &|_: &State, step: &Step| running(&step.to) == 0;
                let quest = Quest { lacks: &|state, _| running(state), ..Quest::blind(is_sought) };
                at = self.search(&[at], &mut { NEAR }, &quest).map_or(at, |found| self.keep(found));
            }
            self.finish(at);
            !exploration.products.is_empty()
        });
    }

    /// Adds to the graph steps that go wrong only with certain wide values given earlier.
    fn seek_faults(&mut self) {
        let model = self.space.stepper.model;
        let has_invariants = model.parts.iter().any(|part| !part.invariants.is_empty());
        let rules = model
            .rules
            .iter()
            .filter(|(_, rule)| {
                !self.space.arguments.is_exact && self.space.conditions.holds(rule.condition, self.product)
            })
            .collect_vec();
        let risky = rules
            .into_iter()
            .filter(|(_, rule)| has_invariants || !is_safe(model, rule, self.space.conditions))
            .map(|(id, _)| id)
            .collect_vec();
        if risky.is_empty() {
            return;
        }
        self.search(&(0..self.kept).collect_vec(), &mut (NEAR / 10), &Quest::blind(&|_, _| false));
        for links in risky.into_iter().filter_map(|rule| self.lift_to(rule, Aim::Fail)).collect_vec() {
            self.keep_up_to_last(links);
        }
    }

    fn has_fired(&self, rule: RuleId) -> bool {
        self.visits[..self.kept]
            .iter()
            .flat_map(|visit| &visit.came)
            .any(|(_, _, firings)| firings.iter().any(|firing| firing.rule == rule))
    }

    /// A way to one rule, from anywhere that the walks have been.
    fn reach(&mut self, id: RuleId) -> Option<usize> {
        let (stepper, origins) = (self.space.stepper, (0..self.kept).collect_vec());
        let rule = &stepper.model.rules[id];
        let guard = rule.data.iter().flat_map(|data| &data.when).map(|(term, _)| term);
        let wants = guard
            .flat_map(|term| if let Term::All(terms) = term { &terms[..] } else { std::slice::from_ref(term) })
            .filter(|term| !term.has_parameter())
            .collect_vec();
        let lacks = &|state: &State, mut chooser: InProduct| {
            let unmet = wants
                .iter()
                .filter(|term| !stepper.evaluate(term, state, &[], &mut chooser).is_ok_and(|value| value.is_true()));
            unmet.count() + usize::from(!state.tokens.contains(&rule.take[0]))
        };
        let places = wants.iter().filter_map(|term| {
            let &&Term::Leaf(Leaf::InState(owner, index)) = term else { return None };
            Some(PlaceId::new(stepper.model.parts[stepper.model.part_for(owner)?].first_place + index))
        });
        let nearness = Some(self.approaches.to(places.chain([rule.take[0]])));
        let quest = Quest { is_sought: &|_, step| step.rules().contains(&id), lacks, nearness };
        let near = self.search(&origins, &mut NEAR.min(*self.room + NEAR / 10), &quest);
        near.or_else(|| self.lift(id)).or_else(|| {
            let mut share = *self.room / 2;
            *self.room -= share;
            let found = self.search(&origins, &mut share, &quest);
            *self.room += share;
            found
        })
    }

    /// Takes a walk on to where a test may end.
    fn finish(&mut self, at: usize) {
        let (model, conditions, product) = (self.space.stepper.model, &*self.space.conditions, self.product);
        let present = model.parts.iter().map(|part| conditions.holds(part.condition, product)).collect_vec();
        let unfinished = |state: &State| {
            state
                .tokens
                .iter()
                .zip(&present)
                .filter(|&(&place, &is_there)| is_there && !model.places[place].is_final)
                .count()
        };
        if unfinished(&self.visits[at].state) > 0 {
            let nearness = Some(self.approaches.to(model.places.keys().filter(|&it| model.places[it].is_final)));
            let quest = Quest {
                is_sought: &|_, step| unfinished(&step.to) == 0,
                lacks: &|state, _| unfinished(state),
                nearness,
            };
            let found = self.search(&[at], &mut (5 * NEAR), &quest);
            found.into_iter().for_each(|found| _ = self.keep(found));
        }
    }

    /// As [`Self::keep`], and for pairs also each rule that can follow those of the last step.
    fn commit(&mut self, found: usize) -> usize {
        let (model, at) = (self.space.stepper.model, self.keep(found));
        let places = self.visits[at]
            .came
            .iter()
            .flat_map(|came| &came.2)
            .map(|firing| model.rules[firing.rule].give[0])
            .collect_vec();
        let successors = if self.space.exploration.wants(Criterion::Pairs) {
            self.successors(&self.visits[at].state.clone())
        } else {
            Vec::new()
        };
        let following = successors
            .into_iter()
            .filter(|(_, step)| step.rules().any(|rule| places.contains(&model.rules[rule].take[0])));
        // These are side steps: the rules that they fire still need their own turn, and their own followers.
        let open = self.open.clone();
        for (stimulus, step) in following.unique_by(|(_, step)| step.rules().collect_vec()) {
            self.visits.truncate(self.kept);
            let next = self.visit(at, stimulus, step);
            let next = self.keep(next);
            self.finish(next);
        }
        self.open = open;
        at
    }
}
