//! Proof that a net is unbounded: a loop that leaves the features as they were and no place with fewer tokens, and that
//! fills a place which none of its rules needs empty (after Karp and Miller).

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::Space;
use super::space::MoveId;
use crate::ir::{PlaceId, RuleId};
use crate::logic::Assignment;

/// The longest loop that is looked for. Only the first states of a graph are tried as its end.
const LONGEST_LOOP: usize = 200;
const MOST_TRIED: usize = 5_000;

#[derive(Clone, Debug)]
pub struct Pump {
    pub product: Assignment,
    pub before: Vec<RuleId>,
    pub cycle: Vec<RuleId>,
    /// Those that each turn adds to.
    pub places: Vec<PlaceId>,
}

impl Space<'_> {
    /// Looks among the loops that end in a new state.
    pub(super) fn look_for_pump(&mut self, end: usize) {
        let (net, Some((_, last))) = (self.game.net, self.came[end]) else { return };
        // Every such loop can be turned so that it ends by adding tokens.
        let adds = || net.firings[self.moves[last].rule].effects().map(|(_, effect)| effect).sum::<i64>() > 0;
        if self.pump.is_some() || end > MOST_TRIED || !adds() {
            return;
        }
        let (marking, game) = (self.marking(end), self.game);
        let mut inhibitors = Vec::new();
        let is_start = |(state, id): (usize, MoveId)| {
            let start = &self.states[state];
            inhibitors.extend(&net.firings[self.moves[id].rule].inhibitors);
            // A place that inhibits the loop is empty somewhere on it, so it must be as it was.
            let is_as_before = |place: &PlaceId| {
                game.tokens(start).find(|(other, _)| other == place).map_or(0, |(_, count)| count)
                    == marking.0[place.index()]
            };
            game.tokens(start).all(|(place, count)| marking.0[place.index()] >= count)
                && game.settings(start).eq(game.settings(&self.states[end]))
                && inhibitors.iter().all(is_as_before)
        };
        let Some(length) = self.way_back(end).take(LONGEST_LOOP).position(is_start) else { return };
        let way = self.way_back(end).collect_vec();
        let rules = |links: &[(usize, MoveId)]| links.iter().rev().map(|&(_, id)| self.moves[id].rule).collect_vec();
        let (cycle, before, start) = (rules(&way[..=length]), rules(&way[length + 1..]), self.marking(way[length].0));
        let places = net.initial.keys().filter(|place| marking.0[place.index()] > start.0[place.index()]).collect_vec();
        let needs = way.iter().map(|&(state, id)| self.condition(&self.marking(state), id)).collect_vec();
        let needs = self.conditions.and(needs.into_iter().chain([game.model.guard.condition]));
        // One of the products in question is the better witness.
        let preferred = self.conditions.and([needs, self.exploration.within]);
        let product =
            [preferred, needs].into_iter().find_map(|needs| self.configurator.find(self.conditions, needs).model());
        self.pump = product.map(|product| Pump { product, before, cycle, places });
    }

    fn way_back(&self, end: usize) -> impl Iterator<Item = (usize, MoveId)> {
        std::iter::successors(self.came[end], |&(state, _)| self.came[state])
    }
}
