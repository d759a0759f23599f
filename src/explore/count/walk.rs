//! Random walks through a net, from a fixed seed. They give a sample of its markings, and may [prove it unbounded](Stretch).

use cranelift_entity::PrimaryMap;

use super::net::{Incidence, Place, Touch};
use crate::explore::stretch::Stretch;

const MOST_MARKINGS: usize = 1024;
/// Markings times places.
const MOST_CELLS: usize = 4 << 20;
const STEPS_BETWEEN_MARKINGS: usize = 8;
const LONGEST_WALK: usize = 2048;
/// How many transitions may be looked at in all.
const MOST_TRIES: usize = 1 << 21;

pub(super) struct Sample {
    /// Each place's tokens in each of the markings.
    pub tokens: PrimaryMap<Place, Vec<u32>>,
    /// A place that has no bound.
    pub unbounded: Option<Place>,
}

/// The walks start from a reachable marking.
pub(super) fn sample(net: &Incidence, start: &PrimaryMap<Place, u32>) -> Sample {
    let mut walk = Walk { net, marking: start.clone(), fired: Vec::new(), tries: 0 };
    let mut sample = Sample { tokens: start.values().map(|&tokens| vec![tokens]).collect(), unbounded: None };
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 1..MOST_MARKINGS.min(MOST_CELLS / net.initial.len().max(1)) {
        for _ in 0..STEPS_BETWEEN_MARKINGS {
            if walk.fired.len() == LONGEST_WALK || walk.step(&mut random).is_none() {
                walk.marking.clone_from(start);
                walk.fired.clear();
            }
        }
        sample.unbounded = sample.unbounded.or_else(|| walk.pumped());
        sample.tokens.iter_mut().for_each(|(place, column)| column.push(walk.marking[place]));
        if walk.tries > MOST_TRIES {
            break;
        }
    }
    sample
}

/// A place that one long walk pumps, with about so many tries. It compares each marking with one that it has kept, and keeps
/// another after twice as many steps (Brent's way to find a cycle), so a pump may be as long as the walk.
pub(super) fn long_pump(net: &Incidence, start: &PrimaryMap<Place, u32>, tries: usize) -> Option<Place> {
    let mut walk = Walk { net, marking: start.clone(), fired: Vec::new(), tries: 0 };
    let (mut random, mut stretch, mut length) = (fastrand::Rng::with_seed(0), Stretch::new(), LONGEST_WALK);
    while walk.tries < tries {
        walk.step(&mut random)?;
        if let Some(place) = pumped_with(&mut stretch, &net.transitions[*walk.fired.last()?]) {
            return Some(place);
        } else if walk.fired.len() == length {
            (stretch, length) = (Stretch::new(), 2 * length);
            walk.fired.clear();
        }
    }
    None
}

/// Adds a step to a stretch, and gives a place that it then pumps.
fn pumped_with(stretch: &mut Stretch<Place>, touches: &[(Place, Touch)]) -> Option<Place> {
    let firing = touches.iter().map(|&(place, touch)| (place, touch.change(), touch.inhibits));
    stretch.add(firing).then(|| stretch.filled().min())?
}

struct Walk<'a> {
    net: &'a Incidence<'a>,
    marking: PrimaryMap<Place, u32>,
    fired: Vec<usize>,
    tries: usize,
}

impl Walk<'_> {
    /// Fires an enabled transition. A few are drawn evenly; after that the next one in the list will do.
    fn step(&mut self, random: &mut fastrand::Rng) -> Option<()> {
        let transitions = &self.net.transitions;
        let start = random.choice(0..transitions.len())?;
        let drawn = std::iter::repeat_with(|| random.usize(..transitions.len())).take(32);
        let chosen = drawn.chain(start..transitions.len()).chain(0..start).find(|&transition| {
            self.tries += 1;
            transitions[transition].iter().all(|&(place, touch)| touch.allows(self.marking[place]))
        })?;
        for &(place, touch) in &transitions[chosen] {
            self.marking[place] = touch.after(self.marking[place])?;
        }
        self.tries += transitions[chosen].len();
        self.fired.push(chosen);
        Some(())
    }

    /// A place that the last steps pump. Mostly a few are looked at, and now and then many.
    fn pumped(&self) -> Option<Place> {
        let window = 16 << (self.fired.len() / STEPS_BETWEEN_MARKINGS).max(1).trailing_zeros();
        let mut stretch = Stretch::new();
        self.fired
            .iter()
            .rev()
            .take(window)
            .find_map(|&transition| pumped_with(&mut stretch, &self.net.transitions[transition]))
    }
}
