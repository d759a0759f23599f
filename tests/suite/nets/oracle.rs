//! A net as the language reference defines it, one product at a time. It shares no code with splc.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use fastrand::Rng;
use itertools::Itertools;

use crate::families::formula::{Formula, OPERATORS, Product, has};

pub const FEATURES: usize = 4;

pub struct Transition {
    pub takes: Vec<u32>,
    pub gives: Vec<u32>,
    pub inhibitor: Option<usize>,
    pub guard: Formula,
    pub sets: Vec<(usize, bool)>,
}

pub struct Net {
    /// How many of `F1`, `F2` and `F3` there may be, which are there only with `F0`.
    pub group: (u32, u32),
    pub constraint: Formula,
    pub initial: Vec<u32>,
    pub transitions: Vec<Transition>,
}

pub type State = (Vec<u32>, Product);

fn formula(rng: &mut Rng, depth: u32) -> Formula {
    match rng.u32(..if depth == 0 { 2 } else { 4 }) {
        0 => Formula::Feature(rng.usize(..FEATURES)),
        1 => Formula::Not(Box::new(Formula::Feature(rng.usize(..FEATURES)))),
        _ => Formula::Binary(rng.choice(OPERATORS).unwrap(), Box::new([(); 2].map(|()| formula(rng, depth - 1)))),
    }
}

impl Net {
    pub fn random(rng: &mut Rng) -> Self {
        let places = rng.usize(2..=5);
        let arcs = |rng: &mut Rng, count: usize| {
            let mut weights = vec![0; places];
            (0..count).for_each(|_| weights[rng.usize(..places)] += 1);
            weights
        };
        let transition = |rng: &mut Rng| {
            let count = rng.choice([1, 1, 1, 1, 2, 2, 3]).unwrap();
            let given = rng.choice([count, count, count, count, count, count - 1, count + 1]).unwrap();
            Transition {
                takes: arcs(rng, count),
                gives: arcs(rng, given),
                inhibitor: (rng.u8(..6) == 0).then(|| rng.usize(..places)),
                guard: if rng.bool() { Formula::True } else { formula(rng, 1) },
                sets: (0..rng.choice([0, 0, 1, 2]).unwrap()).map(|_| (rng.usize(..FEATURES), rng.bool())).collect(),
            }
        };
        let (least, tokens) = (rng.u32(0..=2), rng.usize(1..=3));
        let net = Self {
            group: (least, rng.u32(least.max(1)..=3)),
            constraint: if rng.bool() { Formula::True } else { formula(rng, 1) },
            initial: arcs(rng, tokens),
            transitions: (0..rng.usize(2..=6)).map(|_| transition(rng)).collect(),
        };
        if net.products().is_empty() { Self::random(rng) } else { net }
    }

    pub fn is_valid(&self, product: Product) -> bool {
        let members = (product >> 1).count_ones();
        let fits = if has(product, 0) { (self.group.0..=self.group.1).contains(&members) } else { members == 0 };
        fits && self.constraint.holds(product)
    }

    pub fn products(&self) -> Vec<Product> {
        (0..1 << FEATURES).filter(|&product| self.is_valid(product)).collect()
    }

    /// The state after a transition, valid or not.
    pub fn tried(&self, (marking, product): &State, index: usize) -> Option<State> {
        let Transition { takes, gives, inhibitor, guard, sets } = &self.transitions[index];
        (guard.holds(*product) && inhibitor.is_none_or(|place| marking[place] == 0)).then_some(())?;
        let after =
            itertools::izip!(marking, takes, gives).map(|(has, takes, gives)| Some(has.checked_sub(*takes)? + gives));
        let set =
            |product: Product, &(feature, on): &(usize, bool)| product & !(1 << feature) | u32::from(on) << feature;
        Some((after.collect::<Option<_>>()?, sets.iter().fold(*product, set)))
    }

    pub fn fired(&self, state: &State, index: usize) -> Option<State> {
        self.tried(state, index).filter(|&(_, product)| self.is_valid(product))
    }

    pub fn firings(&self, state: &State) -> Vec<(usize, State)> {
        (0..self.transitions.len()).filter_map(|index| Some((index, self.fired(state, index)?))).collect()
    }

    /// Every state within so many steps, with its distance. `None` if there are very many.
    pub fn states(&self, from: State, steps: usize) -> Option<BTreeMap<State, usize>> {
        let (mut all, mut latest) = (BTreeMap::from([(from.clone(), 0)]), vec![from]);
        for distance in 1..=steps {
            latest = latest.iter().flat_map(|state| self.firings(state)).map(|(_, to)| to).unique().collect();
            latest.retain(|state| !all.contains_key(state));
            all.extend(latest.iter().map(|state| (state.clone(), distance)));
            if latest.is_empty() || all.len() > 150 {
                break;
            }
        }
        (all.len() <= 150).then_some(all)
    }

    /// The goals, as `criterion goal`, that being in a state meets.
    pub fn goals_at(&self, (marking, _): &State) -> Vec<String> {
        let places = marking.iter().positions(|&count| count > 0).map(|place| format!("states p{place}"));
        places.chain([format!("markings {}", arcs(marking))]).collect()
    }

    /// Those that a firing meets.
    pub fn goals_of(&self, from: &State, index: usize, to: &State) -> Vec<String> {
        let changed = (0..FEATURES).filter(|&feature| has(from.1 ^ to.1, feature));
        let changes =
            changed.map(|feature| format!("F{feature} {}", if has(to.1, feature) { "on" } else { "off" })).join(", ");
        let own = [
            format!("transitions t{index}"),
            format!("actions a{}", index / 2),
            format!("firings t{index} at {}", arcs(&from.0)),
        ];
        own.into_iter().chain((from.1 != to.1).then(|| format!("reconfigurations t{index} turns {changes}"))).collect()
    }

    /// Whether a transition has its tokens, and neither it nor another with its action can fire.
    pub fn refuses(&self, state: &State, index: usize) -> bool {
        let Transition { takes, inhibitor, .. } = &self.transitions[index];
        state.0.iter().zip(takes).all(|(has, takes)| has >= takes)
            && inhibitor.is_none_or(|place| state.0[place] == 0)
            && self.firings(state).iter().all(|(other, _)| other / 2 != index / 2)
    }

    /// Every goal but traces that a product meets within so many steps.
    pub fn goals(&self, product: Product, steps: usize) -> Option<BTreeSet<String>> {
        let mut goals = BTreeSet::new();
        for (state, distance) in self.states((self.initial.clone(), product), steps)? {
            goals.extend(self.goals_at(&state));
            for (first, to) in self.firings(&state).into_iter().filter(|_| distance < steps) {
                goals.extend(self.goals_of(&state, first, &to));
                let seconds = self.firings(&to).into_iter().filter(|_| distance + 1 < steps);
                goals.extend(seconds.map(|(second, _)| format!("pairs t{first}, t{second}")));
            }
            let refused = (0..self.transitions.len()).filter(|&index| distance < steps && self.refuses(&state, index));
            goals.extend(refused.map(|index| format!("refusals t{index} is refused")));
        }
        Some(goals)
    }

    /// Adds the traces that go on from `path` to a dead marking, and fire nothing twice.
    pub fn traces(&self, state: &State, path: &mut Vec<usize>, found: &mut BTreeSet<String>) {
        let firings = self.firings(state);
        found.extend(
            firings.is_empty().then(|| format!("traces {}", path.iter().map(|index| format!("t{index}")).join(", "))),
        );
        for (index, to) in firings.into_iter().filter(|(index, _)| !path.contains(index)).collect_vec() {
            path.push(index);
            self.traces(&to, path, found);
            path.pop();
        }
    }
}

fn arcs(weights: &[u32]) -> String {
    let each = weights.iter().enumerate().filter(|&(_, &weight)| weight > 0);
    let text = each
        .map(|(place, weight)| if *weight == 1 { format!("p{place}") } else { format!("{weight} * p{place}") })
        .join(", ");
    if text.is_empty() { "()".to_owned() } else { text }
}

impl fmt::Display for Net {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "features Root {{ optional {{ F0 {{ [{}..{}] {{ F1, F2, F3 }} }} }} }}",
            self.group.0, self.group.1
        )?;
        writeln!(f, "constraint {};\nnet N {{", self.constraint)?;
        writeln!(
            f,
            "  place {};",
            self.initial.iter().enumerate().map(|(place, count)| format!("p{place} = {count}")).join(", ")
        )?;
        for (index, Transition { takes, gives, inhibitor, guard, sets }) in self.transitions.iter().enumerate() {
            let inhibitor = inhibitor.map_or(String::new(), |place| format!(", !p{place}"));
            let sets = sets
                .iter()
                .map(|(feature, on)| format!(" {} F{feature};", if *on { "enable" } else { "disable" }))
                .join("");
            let (takes, gives, action) = (arcs(takes), arcs(gives), index / 2);
            writeln!(
                f,
                "  transition t{index}: {takes}{inhibitor} -> {gives} if {guard} {{ action a{action};{sets} }}"
            )?;
        }
        writeln!(f, "}}")
    }
}
