//! Random product lines.

use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::Itertools;

use super::family::{Family, Group, State, Transition};
use super::formula::{Formula, OPERATORS};

pub struct Shape {
    /// How many there are beside the root.
    features: RangeInclusive<usize>,
    /// Whether the features are all optional children of the root.
    is_flat: bool,
    states: RangeInclusive<usize>,
    /// How many transitions there are beside one into each state.
    more_transitions: RangeInclusive<usize>,
    inputs: &'static [char],
}

pub const SMALL: Shape =
    Shape { features: 1..=5, is_flat: false, states: 1..=5, more_transitions: 1..=5, inputs: &['a', 'b', 'c'] };

/// Too many kinds of product, and too many tests, for splc's exact methods.
pub const MIDDLING: Shape = Shape {
    features: 10..=11,
    is_flat: true,
    states: 8..=14,
    more_transitions: 24..=34,
    inputs: &['a', 'b', 'c', 'd', 'e', 'f'],
};

/// Draws 32 bits, so that a seed means the same on every machine.
pub fn between(rng: &mut Rng, range: RangeInclusive<usize>) -> usize {
    rng.u32(*range.start() as u32..=*range.end() as u32) as usize
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[between(rng, 0..=choices.len() - 1)].clone()
}

pub fn chance(rng: &mut Rng, percent: u32) -> bool {
    rng.u32(..100) < percent
}

pub fn formula(rng: &mut Rng, features: usize, depth: u32) -> Formula {
    if depth > 0 && chance(rng, 35) {
        let sides = [(); 2].map(|()| formula(rng, features, depth - 1));
        return Formula::Binary(if chance(rng, 40) { "&&" } else { pick(rng, &OPERATORS) }, Box::new(sides));
    }
    let feature = Formula::Feature(between(rng, 1..=features - 1));
    if chance(rng, 40) { Formula::Not(Box::new(feature)) } else { feature }
}

fn guard(rng: &mut Rng, features: usize, percent: u32) -> Formula {
    if chance(rng, percent) { formula(rng, features, 2) } else { Formula::True }
}

fn tag(rng: &mut Rng) -> Option<u32> {
    chance(rng, 20).then(|| rng.u32(..3))
}

fn groups(rng: &mut Rng, features: usize, shape: &Shape) -> Vec<Group> {
    if shape.is_flat {
        return vec![Group { parent: 0, kind: "optional", members: (1..features).collect() }];
    }
    let (mut groups, mut next) = (Vec::new(), 1);
    while next < features {
        let size = between(rng, 1..=3).min(features - next);
        let kinds = ["optional", "optional", "optional", "mandatory", "or", "alternative", "[1..2]"];
        let kind = pick(rng, &kinds[..if size == 1 { 4 } else { kinds.len() }]);
        groups.push(Group { parent: between(rng, 0..=next - 1), kind, members: (next..next + size).collect() });
        next += size;
    }
    groups
}

fn transitions(rng: &mut Rng, features: usize, states: usize, shape: &Shape) -> Vec<Transition> {
    let (guarded, internal) = (pick(rng, &[30, 50, 80]), pick(rng, &[0, 0, 15]));
    let transition = |rng: &mut Rng, label: usize| {
        let is_first_way_in = label + 1 < states && chance(rng, 95);
        let input = (!chance(rng, internal)).then(|| pick(rng, shape.inputs));
        Transition {
            label,
            is_shared: false,
            from: between(rng, 0..=if is_first_way_in { label } else { states - 1 }),
            to: if is_first_way_in { label + 1 } else { between(rng, 0..=states - 1) * usize::from(chance(rng, 70)) },
            input,
            output: input.and(pick(rng, &[None, None, Some('x'), Some('y')])),
            guard: guard(rng, features, guarded),
            tag: tag(rng),
            cost: pick(rng, &[1, 1, 1, 1, 2, 7]),
        }
    };
    let count = states - 1 + between(rng, shape.more_transitions.clone());
    let mut all = (0..count).map(|label| transition(rng, label)).collect_vec();
    let shared = Transition { is_shared: true, ..transition(rng, count) };
    if shared.input.is_some() && chance(rng, 20) {
        let lacking =
            (0..states).filter(|&state| !all.iter().any(|own| own.from == state && own.input == shared.input));
        all.extend(lacking.map(|from| Transition { from, ..shared.clone() }).collect_vec());
    }
    all
}

impl Family {
    /// It has a valid product, and no written tests.
    pub fn random(rng: &mut Rng, shape: &Shape) -> Self {
        let (features, count) = (1 + between(rng, shape.features.clone()), between(rng, shape.states.clone()));
        let (first_final, others_final) = pick(rng, &[(0, 0), (100, 0), (100, 0), (50, 35)]);
        let state = |rng: &mut Rng, index: usize| State {
            guard: guard(rng, features, if index == 0 { 4 } else { 15 }),
            is_final: chance(rng, if index == 0 { first_final } else { others_final }),
            tag: tag(rng),
        };
        let mut family = Self {
            costs: (0..features).map(|feature| if feature == 0 { 0 } else { pick(rng, &[0, 0, 0, 1, 5]) }).collect(),
            groups: groups(rng, features, shape),
            constraints: (0..pick(rng, &[0, 0, 0, 1, 1, 2])).map(|_| formula(rng, features, 3)).collect(),
            declared: Vec::new(),
            guard: guard(rng, features, 4),
            states: (0..count).map(|index| state(rng, index)).collect(),
            transitions: transitions(rng, features, count, shape),
            written: Vec::new(),
        };
        let products = family.products();
        if products.is_empty() {
            return Self::random(rng, shape);
        }
        family.declared = (0..between(rng, 1..=3)).map(|_| pick(rng, &products)).unique().collect();
        family
    }

    /// With at most one transition for each state and input, no internal step, and no tags.
    pub fn deterministic(mut self) -> Self {
        let cued =
            self.transitions.into_iter().filter(|way| way.input.is_some()).unique_by(|way| (way.from, way.input));
        self.transitions = cued.map(|way| Transition { is_shared: false, tag: None, ..way }).collect();
        self.states.iter_mut().for_each(|state| state.tag = None);
        self
    }

    /// Takes the tags off what no product gets to, since those are errors.
    pub fn without_untestable_tags(mut self) -> Self {
        let (states, transitions) = self.alive();
        let labels = transitions.iter().map(|&index| self.transitions[index].label).collect_vec();
        self.states
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| !states.contains(index))
            .for_each(|(_, state)| state.tag = None);
        self.transitions.iter_mut().filter(|way| !labels.contains(&way.label)).for_each(|way| way.tag = None);
        self
    }

    /// The steps of a walk that pays no heed to guards, and now and then jumps.
    pub fn random_test(&self, rng: &mut Rng) -> Vec<(char, Option<char>)> {
        let (mut state, mut steps) = (0, Vec::new());
        for _ in 0..between(rng, 1..=5) {
            let ways = self.transitions.iter().filter(|way| way.from == state || chance(rng, 3)).collect_vec();
            if !ways.is_empty() {
                let way = pick(rng, &ways);
                steps.extend(way.input.map(|input| (input, way.output.filter(|_| rng.bool()))));
                state = way.to;
            }
        }
        steps
    }
}
