//! Divides the places into blocks that have few markings of their own, as far as a sample shows.
//!
//! The places that one token wanders through have no more markings together than apart, so they are joined, the most
//! closely connected first. A sample that misleads costs time, and never changes a count.

use cranelift_entity::{EntityRef, SecondaryMap};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::net::{Incidence, Place};
use super::walk::Sample;

pub(super) type Partition = Vec<Vec<Place>>;

const MOST_PLACES: usize = 64;
/// A transition with more pairs of an input and an output says little about any of them.
const MOST_PAIRS: usize = 64;
/// How many sampled markings a block of the explicit search may have.
const MOST_MARKINGS: usize = 128;

/// Some places, and a number for their marking in each marking of the sample.
#[derive(Default)]
struct Group {
    places: Vec<Place>,
    classes: Vec<u32>,
    markings: usize,
}

impl Group {
    fn of(place: Place, sample: &Sample) -> Self {
        let tokens = &sample.tokens[place];
        let values = tokens.iter().copied().dedup().sorted_unstable().dedup().collect_vec();
        let classes = tokens.iter().map(|tokens| values.partition_point(|value| value < tokens) as u32).collect();
        Self { places: vec![place], classes, markings: values.len() }
    }

    /// Both as one, unless that has too many places or more markings than `most`.
    fn join(&self, other: &Self, most: usize) -> Option<Self> {
        if self.places.len() + other.places.len() > MOST_PLACES {
            return None;
        }
        let (mut numbers, mut classes) = (FxHashMap::default(), Vec::with_capacity(self.classes.len()));
        for pair in self.classes.iter().zip(&other.classes) {
            let fresh = numbers.len() as u32;
            classes.push(*numbers.entry(pair).or_insert(fresh));
            if numbers.len() > most {
                return None;
            }
        }
        Some(Self { places: [&self.places[..], &other.places].concat(), classes, markings: numbers.len() })
    }
}

pub(super) fn single_places(net: &Incidence) -> Partition {
    net.initial.keys().map(|place| vec![place]).collect()
}

/// Blocks that behave as one sequential process each.
pub(super) fn processes(net: &Incidence, sample: &Sample) -> Partition {
    let mut groups = net.initial.keys().map(|place| Group::of(place, sample)).collect_vec();
    let (mut joined, mut apart) = (UnionFind::new(groups.len()), FxHashSet::default());
    for (from, to) in flows(net) {
        let (one, other) = (joined.find_mut(from.index()), joined.find_mut(to.index()));
        if one == other || !apart.insert((one.min(other), one.max(other))) {
            continue;
        }
        if let Some(both) = groups[one].join(&groups[other], groups[one].markings + groups[other].markings - 1) {
            (groups[one], groups[other]) = Default::default();
            joined.union(one, other);
            groups[joined.find_mut(one)] = both;
        }
    }
    let blocks = groups.into_iter().map(|group| group.places).filter(|places| !places.is_empty());
    blocks.sorted_by_key(|places| places.iter().min().copied()).collect()
}

/// The pairs of places between which tokens move, the most direct first.
fn flows(net: &Incidence) -> impl Iterator<Item = (Place, Place)> {
    let mut strength: FxHashMap<(Place, Place), usize> = FxHashMap::default();
    for touches in &net.transitions {
        let side = |sign| touches.iter().filter(move |(_, touch)| touch.change().signum() == sign).map(|it| it.0);
        let pairs = side(-1).count() * side(1).count();
        for (from, to) in side(-1).cartesian_product(side(1)).take_while(|_| pairs <= MOST_PAIRS) {
            *strength.entry((from.min(to), from.max(to))).or_default() += MOST_PAIRS * MOST_PAIRS / pairs;
        }
    }
    strength.into_iter().sorted_unstable_by_key(|&(pair, strength)| (usize::MAX - strength, pair)).map(|it| it.0)
}

/// Joins blocks that follow each other, for fewer and larger ones.
pub(super) fn coarsen(partition: &Partition, sample: &Sample) -> Partition {
    let group = |places: &Vec<Place>| {
        let singles = places.iter().map(|&place| Group::of(place, sample));
        singles.coalesce(|one, other| one.join(&other, usize::MAX).ok_or((one, other))).collect_vec()
    };
    let groups = partition.iter().flat_map(group);
    groups.coalesce(|one, next| one.join(&next, MOST_MARKINGS).ok_or((one, next))).map(|it| it.places).collect()
}

/// Which part of a partition each place is in, and where in it.
pub(super) fn positions(partition: &[Vec<Place>]) -> SecondaryMap<Place, (usize, usize)> {
    let mut positions = SecondaryMap::new();
    for (part, places) in partition.iter().enumerate() {
        places.iter().enumerate().for_each(|(offset, &place)| positions[place] = (part, offset));
    }
    positions
}
