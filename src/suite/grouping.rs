//! A written test for an entity lists events, and does not say where one transition ends and the next begins.
//!
//! The fewest transitions that have those events are found by dynamic programming over positions and states. Only names
//! count here; whether the values and the features allow it is then decided on the graph, as for any test.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::check::{WrittenStep, WrittenTest};
use crate::explore::Sighting;
use crate::ir::{Dialogue, Model, PlaceId};
use crate::logic::Tree;

/// The best way to a state after some steps: how many transitions it has, and the position and state before the last.
type Ways = BTreeMap<PlaceId, (usize, Option<(usize, PlaceId)>)>;

impl WrittenTest {
    /// The same test, with one step for each transition.
    #[must_use]
    pub fn grouped(self, model: &Model) -> Self {
        if !model.has_dialogues() {
            return self;
        }
        let (steps, ways) = (&self.steps, ways(model, &self.steps));
        // What cannot be placed is cut before each stimulus, so that an output that is wrong stays with its input.
        let may_cut = |at: usize| steps.get(at).is_none_or(|step| step.input.is_some());
        let placed = (0..=steps.len()).rfind(|&at| !ways[at].is_empty() && may_cut(at)).unwrap_or(0);
        let last = ways[placed].values().min().and_then(|&(_, before)| before);
        let cuts = std::iter::successors(last, |&(at, place)| ways[at][&place].1).map(|(at, _)| at);
        let cuts = cuts.chain([0]).chain((placed..=steps.len()).filter(|&at| may_cut(at))).sorted_unstable().dedup();
        let steps = cuts.tuple_windows().filter_map(|(from, to)| steps[from..to].iter().cloned().reduce(joined));
        Self { steps: steps.collect(), ..self }
    }
}

fn joined(first: WrittenStep, second: WrittenStep) -> WrittenStep {
    WrittenStep {
        input: first.input.or(second.input),
        outputs: [first.outputs, second.outputs].into_iter().flatten().reduce(|all, more| [all, more].concat()),
        events: Some([first.events, second.events].into_iter().flatten().concat()),
        span: first.span.to(second.span),
        ..first
    }
}

fn ways(model: &Model, steps: &[WrittenStep]) -> Vec<Ways> {
    let leaving =
        model.rules.values().filter_map(|rule| Some((rule.take[0], (rule.dialogue()?, rule.give[0])))).into_group_map();
    let mut ways = vec![Ways::new(); steps.len() + 1];
    ways[0].insert(model.initial[0], (0, None));
    for at in 0..steps.len() {
        let mut pending = ways[at].keys().copied().collect_vec();
        while let Some(place) = pending.pop() {
            let way = (ways[at][&place].0 + 1, Some((at, place)));
            let rules = leaving.get(&place).into_iter().flatten();
            let taken =
                rules.flat_map(|&(dialogue, to)| lengths(dialogue, &steps[at..]).map(move |length| (length, to)));
            for (length, to) in taken.chain(steps[at].refused.then_some((1, place))) {
                if ways[at + length].get(&to).is_none_or(|best| way.0 < best.0) {
                    ways[at + length].insert(to, way);
                    pending.extend((length == 0).then_some(to));
                }
            }
        }
    }
    ways
}

/// How many of the steps a dialogue can be, with all its outputs or with none.
fn lengths(dialogue: &Dialogue, steps: &[WrittenStep]) -> impl Iterator<Item = usize> {
    let is_stimulus = |&turn| dialogue.turns[turn].event.is_stimulus().then_some(turn);
    let mut readings = vec![dialogue.tree.clone(), dialogue.tree.filter_map(is_stimulus)];
    let mut lengths = Vec::from_iter(readings.iter().any(Tree::may_end).then_some(0));
    for (index, step) in steps.iter().enumerate().take_while(|(_, step)| !step.refused && step.events.is_some()) {
        let read = |readings: Vec<Tree<_>>, event: &Sighting| {
            Tree::all_after(&readings, &mut |&turn| dialogue.turns[turn].event.is_like(event))
        };
        readings = step.events.iter().flatten().fold(readings, read);
        if readings.is_empty() {
            break;
        }
        lengths.extend(readings.iter().any(Tree::may_end).then_some(index + 1));
    }
    lengths.into_iter()
}
