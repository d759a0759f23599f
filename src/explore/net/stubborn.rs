//! How the moves of a net bear on each other, and Valmari's stubborn sets from that.
//!
//! To get to one move, it is enough to try at each state those that must come before it and those that they conflict
//! with. A search that tries only these still finds a shortest way if there is any, and skips nearly all interleavings.

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;

use super::space::MoveId;
use super::{Marking, Space};

/// By slot of a marking. Setting a feature both raises and lowers it.
#[derive(Clone, Default)]
struct Slot {
    raised_by: Vec<MoveId>,
    lowered_by: Vec<MoveId>,
    /// The moves that lowering it can disable, and those that raising it can.
    needed_by: Vec<MoveId>,
    inhibits: Vec<MoveId>,
}

pub struct Relations {
    slots: Vec<Slot>,
    /// For each move: the slots that it changes, and whether upwards.
    effects: SecondaryMap<MoveId, Vec<(usize, bool)>>,
}

impl Relations {
    pub fn new(space: &Space) -> Self {
        let (mut slots, mut effects) =
            (vec![Slot::default(); space.game.start().0.len()], SecondaryMap::<_, Vec<_>>::new());
        for (id, each) in space.moves.iter() {
            let firing = &space.game.net.firings[each.rule];
            let writes = firing.update.iter().filter_map(|value| space.game.slot_of(value.var())).collect_vec();
            firing.takes.iter().for_each(|&(place, _)| slots[place.index()].needed_by.push(id));
            firing.inhibitors.iter().for_each(|place| slots[place.index()].inhibits.push(id));
            // Two moves that set one feature do not commute, so each counts as reading it.
            each.reads.iter().chain(&writes).for_each(|&slot| slots[slot].needed_by.push(id));
            if each.fires() {
                let on_places = firing.effects().map(|(place, effect)| (place.index(), effect > 0));
                effects[id] = on_places.chain(writes.into_iter().map(|slot| (slot, false))).collect();
            }
            for &(slot, is_up) in &effects[id] {
                if is_up { &mut slots[slot].raised_by } else { &mut slots[slot].lowered_by }.push(id);
            }
        }
        Self { slots, effects }
    }

    /// Keeps of the `enabled` moves those in a stubborn set for `target`. Those whose conditions had a say are added to
    /// `asked`. Gives the work done.
    pub fn reduce(
        &self,
        space: &Space,
        (marking, enabled): (&Marking, &mut Vec<MoveId>),
        target: MoveId,
        asked: &mut FixedBitSet,
    ) -> usize {
        let (mut members, mut open, mut work) = (FixedBitSet::with_capacity(space.moves.len()), vec![target], 0);
        members.insert(target.index());
        while let Some(id) = open.pop() {
            let firing = &space.game.net.firings[space.moves[id].rule];
            let lacking = firing.takes.iter().filter(|&&(place, weight)| marking.0[place.index()] < weight);
            let blocking = firing.inhibitors.iter().filter(|place| marking.0[place.index()] > 0);
            let remedies = lacking.map(|&(place, _)| &self.slots[place.index()].raised_by);
            let remedies = remedies.chain(blocking.map(|place| &self.slots[place.index()].lowered_by));
            let mut add = |moves: &Vec<MoveId>| {
                work += 1 + moves.len();
                open.extend(moves.iter().filter(|other| !members.put(other.index())));
            };
            let remedy = remedies.min_by_key(|moves| moves.len());
            asked.extend(remedy.is_none().then_some(id.index()));
            match remedy {
                Some(moves) => add(moves),
                None if enabled.binary_search(&id).is_err() => {
                    space.moves[id].reads.iter().for_each(|&slot| add(&self.slots[slot].lowered_by))
                }
                None => {
                    for &(slot, is_up) in &self.effects[id] {
                        add(if is_up { &self.slots[slot].inhibits } else { &self.slots[slot].needed_by });
                    }
                }
            }
        }
        enabled.retain(|id| members.contains(id.index()));
        work
    }

    /// After how many rounds each move has a token on all its places, if tokens were never taken. `None` proves that it
    /// never fires.
    pub fn levels(&self, space: &Space, marking: &Marking) -> SecondaryMap<MoveId, Option<u32>> {
        let mut is_marked = marking.0.iter().map(|&count| count > 0).collect_vec();
        let takes =
            |id: MoveId| space.game.net.firings[space.moves[id].rule].takes.iter().map(|(place, _)| place.index());
        let mut lacking =
            space.moves.keys().map(|id| takes(id).filter(|&place| !is_marked[place]).count()).collect_vec();
        let mut queue = space.moves.keys().filter(|id| lacking[id.index()] == 0).map(|id| (id, 0)).collect_vec();
        let (mut levels, mut next) = (SecondaryMap::with_capacity(space.moves.len()), 0);
        while let Some(&(id, level)) = queue.get(next) {
            (levels[id], next) = (Some(level), next + 1);
            for &(slot, is_up) in &self.effects[id] {
                if is_up && !std::mem::replace(&mut is_marked[slot], true) {
                    for &taker in &self.slots[slot].needed_by {
                        lacking[taker.index()] -= 1;
                        queue.extend((lacking[taker.index()] == 0).then_some((taker, level + 1)));
                    }
                }
            }
        }
        levels
    }

    /// The moves whose tokens can all come back, going by the arcs. The others end something, so a walk saves them.
    pub fn repeatable(&self, space: &Space) -> FixedBitSet {
        let (mut arcs, first) = (DiGraphMap::<usize, (), rustc_hash::FxBuildHasher>::default(), self.slots.len());
        let firing = |id: MoveId| &space.game.net.firings[space.moves[id].rule];
        for id in space.moves.keys() {
            arcs.extend(firing(id).takes.iter().map(|&(place, _)| (place.index(), first + id.index())));
            arcs.extend(firing(id).gives.iter().map(|&(place, _)| (first + id.index(), place.index())));
        }
        let mut component = vec![usize::MAX; first + space.moves.len()];
        for (number, members) in petgraph::algo::kosaraju_scc(&arcs).into_iter().enumerate() {
            members.into_iter().for_each(|member| component[member] = number);
        }
        let returns = |id: MoveId| {
            firing(id).takes.iter().all(|&(place, _)| component[place.index()] == component[first + id.index()])
        };
        let mut repeatable = FixedBitSet::with_capacity(space.moves.len());
        repeatable.extend(space.moves.keys().filter(|&id| !space.moves[id].fires() || returns(id)).map(MoveId::index));
        repeatable
    }
}
