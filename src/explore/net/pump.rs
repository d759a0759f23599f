//! Proof that a net is unbounded: a [stretch](Stretch) that pumps and leaves the features as they were, with a product that has it.

use itertools::Itertools;

use super::Space;
use super::space::MoveId;
use crate::explore::stretch::Stretch;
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
        let (game, mut stretch) = (self.game, Stretch::new());
        let is_start = |(state, id): (usize, MoveId)| {
            let firing = &net.firings[self.moves[id].rule];
            let takes = firing.takes.iter().map(|&(place, weight)| (place, -i64::from(weight), false));
            let gives = firing.gives.iter().map(|&(place, weight)| (place, i64::from(weight), false));
            stretch.add(takes.chain(gives).chain(firing.inhibitors.iter().map(|&place| (place, 0, true))))
                && game.settings(&self.states[state]).eq(game.settings(&self.states[end]))
        };
        let Some(length) = self.way_back(end).take(LONGEST_LOOP).position(is_start) else { return };
        let way = self.way_back(end).collect_vec();
        let rules = |links: &[(usize, MoveId)]| links.iter().rev().map(|&(_, id)| self.moves[id].rule).collect_vec();
        let (cycle, before, places) =
            (rules(&way[..=length]), rules(&way[length + 1..]), stretch.filled().sorted().collect());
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
