//! How far each part of a machine is from where a search wants it, going by that part's own rules.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use itertools::Itertools;

use crate::explore::Lists;
use crate::ir::{Model, PlaceId, Rule, Source};
use crate::logic::data::Leaf;

/// What a rule counts for that the tester cannot fire at will.
const DOUBTFUL: u32 = 16;

/// For each place, the sources of the rules into it, each with what that rule counts for.
pub struct Approaches(Lists<PlaceId, (PlaceId, u32)>);

/// By place. It is 0 throughout a part that may be anywhere.
pub struct Nearness(Vec<u32>);

impl Approaches {
    /// A search of one part does well without, and then finds a shortest way.
    pub fn new(model: &Model) -> Self {
        let is_doubtful = |rule: &Rule| {
            let mut read = rule.data.iter().flat_map(|data| &data.when).flat_map(|(guard, _)| guard.leaves());
            rule.trigger().is_some_and(|action| model.sources[action] == Source::Part)
                || read.any(|leaf| matches!(leaf, Leaf::Variable(..) | Leaf::InState(..)))
        };
        let rules = model.rules.values().filter(|_| model.parts.len() > 1);
        let ways = rules.map(|rule| (rule.give[0], (rule.take[0], if is_doubtful(rule) { DOUBTFUL } else { 1 })));
        Self(Lists::grouped(model.places.len(), ways.collect_vec().into_iter()))
    }

    pub fn to(&self, places: impl Iterator<Item = PlaceId>) -> Nearness {
        let mut distances = vec![None; self.0.keys().len()];
        let mut queue: BinaryHeap<_> = places.map(|place| Reverse((0, place))).collect();
        while let Some(Reverse((distance, place))) = queue.pop() {
            if distances[place.index()].is_none() {
                distances[place.index()] = Some(distance);
                queue.extend(self.0[place].iter().map(|&(from, cost)| Reverse((distance + cost, from))));
            }
        }
        Nearness(distances.into_iter().map(Option::unwrap_or_default).collect())
    }
}

impl Nearness {
    pub fn of(&self, tokens: &[PlaceId]) -> usize {
        tokens.iter().map(|place| self.0[place.index()] as usize).sum()
    }
}
