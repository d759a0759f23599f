//! Firings in a row that can be repeated for ever, and so prove a net unbounded: they lessen no place and add to some (Karp and
//! Miller, "Parallel program schemata", 1969), and what they add inhibits none of them.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// What some firings do to the places.
pub struct Stretch<P> {
    /// With whether the place inhibits one of the firings.
    changes: FxHashMap<P, (i64, bool)>,
    obstacles: i32,
    growing: i32,
}

impl<P: Copy + Eq + Hash> Stretch<P> {
    pub fn new() -> Self {
        Self { changes: FxHashMap::default(), obstacles: 0, growing: 0 }
    }

    /// Adds a firing at either end, by what it does to each place and whether that inhibits it. Says whether the stretch then pumps.
    pub fn add(&mut self, firing: impl Iterator<Item = (P, i64, bool)>) -> bool {
        let is_obstacle = |(change, inhibits): (i64, bool)| change < 0 || (change > 0 && inhibits);
        for (place, change, inhibits) in firing {
            let entry = self.changes.entry(place).or_default();
            let before = std::mem::replace(entry, (entry.0 + change, entry.1 || inhibits));
            self.obstacles += i32::from(is_obstacle(*entry)) - i32::from(is_obstacle(before));
            self.growing += i32::from(entry.0 > 0) - i32::from(before.0 > 0);
        }
        self.obstacles == 0 && self.growing > 0
    }

    /// The places that it adds to, in no order.
    pub fn filled(&self) -> impl Iterator<Item = P> {
        self.changes.iter().filter(|(_, entry)| entry.0 > 0).map(|(&place, _)| place)
    }
}
