//! The goals of a suite, the paths that its settings allow as tests, and what each of those covers.

use std::collections::{BTreeSet, VecDeque};

use itertools::{Itertools, iproduct};
use rustc_hash::{FxHashMap, FxHashSet};

use super::family::Family;
use super::formula::Product;
use super::settings::Settings;

/// Brute force gives up past so many paths or positions.
const MOST: usize = 3_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A transition, by its index.
    Take(usize),
    /// An input in a state.
    Refuse(usize, char),
}

impl Family {
    pub fn allows(&self, product: Product, step: Step) -> bool {
        match step {
            Step::Take(index) => self.enables(product, &self.transitions[index]),
            Step::Refuse(state, input) => {
                self.enabled(product, state).all(|way| way.input.is_some_and(|own| own != input))
            }
        }
    }

    pub fn runs(&self, product: Product, steps: &[Step]) -> bool {
        self.starts(product) && steps.iter().all(|&step| self.allows(product, step))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    State(usize),
    Transition(usize),
    Action(char),
    Tag(u32),
    Pair(usize, usize),
    Refusal(usize, char),
    Path(Vec<usize>),
}

pub struct Goals {
    pub list: Vec<Goal>,
    indices: FxHashMap<Goal, usize>,
    /// Everything that a path goal starts with.
    prefixes: FxHashSet<Vec<usize>>,
}

impl Goals {
    /// `None` if there are too many paths.
    pub fn new(family: &Family, settings: &Settings) -> Option<Self> {
        let (ways, mut list) = (&family.transitions, Vec::new());
        for &criterion in &settings.cover {
            match criterion {
                "states" => list.extend((0..family.states.len()).map(Goal::State)),
                "transitions" => list.extend((0..ways.len()).map(Goal::Transition)),
                "actions" => list.extend(ways.iter().filter_map(|way| way.input).map(Goal::Action)),
                "tags" => {
                    let tags = family.states.iter().map(|state| state.tag).chain(ways.iter().map(|way| way.tag));
                    list.extend(tags.flatten().map(Goal::Tag));
                }
                "pairs" => {
                    let follows = |&(a, b): &(usize, usize)| {
                        ways[a].to == ways[b].from && !(settings.round_trips && ways[a].to == 0)
                    };
                    list.extend(iproduct!(0..ways.len(), 0..ways.len()).filter(follows).map(|(a, b)| Goal::Pair(a, b)));
                }
                "refusals" => {
                    let taken = family.alive().1.into_iter().map(|index| &ways[index]);
                    list.extend(taken.filter_map(|way| Some(Goal::Refusal(way.from, way.input?))));
                }
                _ => list.extend(paths(family, settings)?.into_iter().map(Goal::Path)),
            }
        }
        let list = list.into_iter().unique().collect_vec();
        let paths = list.iter().filter_map(|goal| if let Goal::Path(path) = goal { Some(path) } else { None });
        let prefixes = paths.flat_map(|path| (0..=path.len()).map(|length| path[..length].to_vec())).collect();
        Some(Self { indices: list.iter().cloned().zip(0..).collect(), list, prefixes })
    }

    fn among(&self, met: impl IntoIterator<Item = Option<Goal>>) -> Vec<usize> {
        met.into_iter().filter_map(|goal| self.indices.get(&goal?).copied()).collect()
    }
}

impl Goal {
    /// As a suite lists it, after its criterion.
    pub fn name(&self, family: &Family) -> String {
        let names = |ways: &[usize]| ways.iter().map(|&way| family.transitions[way].name()).join(", ");
        match self {
            Self::State(state) => format!("states: S{state}"),
            Self::Transition(way) => format!("transitions: {}", names(&[*way])),
            Self::Action(input) => format!("actions: {input}"),
            Self::Tag(tag) => format!("tags: #R{tag}"),
            Self::Pair(first, second) => format!("pairs: {}", names(&[*first, *second])),
            Self::Refusal(state, input) => format!("refusals: S{state} refuses {input}"),
            Self::Path(ways) => format!("paths: {}", names(ways)),
        }
    }
}

fn paths(family: &Family, settings: &Settings) -> Option<Vec<Vec<usize>>> {
    let (mut whole, mut open) = (Vec::new(), vec![Vec::<usize>::new()]);
    for _ in 0..MOST / 10 {
        let Some(path) = open.pop() else { return Some(whole) };
        let state = path.last().map_or(0, |&last| family.transitions[last].to);
        for (index, way) in family.transitions.iter().enumerate().filter(|(_, way)| way.from == state) {
            let repeats = match settings.max_visits {
                Some(most) => path.iter().filter(|&&earlier| earlier == index).count() == most,
                None => path.iter().any(|&earlier| family.transitions[earlier].to == way.to),
            };
            let (longer, is_back) = ([&path[..], &[index]].concat(), way.to == 0);
            if !repeats && (family.is_ending(way.to) || (is_back && settings.round_trips)) {
                whole.push(longer.clone());
            }
            if !(repeats || (is_back && (settings.round_trips || settings.max_visits.is_none()))) {
                open.push(longer);
            }
        }
    }
    None
}

/// All that matters of a test so far, but for its length.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Position {
    state: usize,
    last: Option<usize>,
    passed: usize,
    is_back: bool,
    /// The transitions taken, sorted, if `max_visits` is set.
    taken: Vec<usize>,
    /// The transitions taken, while they are the start of a path goal.
    trail: Option<Vec<usize>>,
}

#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub family: &'a Family,
    pub settings: &'a Settings,
    pub goals: &'a Goals,
}

impl Rules<'_> {
    /// Notes that the test touches something with these names, unless it must avoid that.
    fn touch(&self, position: &mut Position, names: [Option<String>; 4]) -> Option<()> {
        let is_named = |name: &String| names.iter().flatten().contains(name);
        position.passed += usize::from(self.settings.through.get(position.passed).is_some_and(is_named));
        (!self.settings.avoid.iter().any(is_named)).then_some(())
    }

    fn enter(&self, position: &mut Position, state: usize) -> Option<Vec<usize>> {
        let tag = self.family.states[state].tag;
        position.state = state;
        self.touch(position, [Some(format!("S{state}")), tag.map(|tag| format!("R{tag}")), None, None])?;
        Some(self.goals.among([Some(Goal::State(state)), tag.map(Goal::Tag)]))
    }

    fn begin(&self) -> Option<(Position, Vec<usize>)> {
        let mut position = Position { trail: Some(Vec::new()), ..Position::default() };
        let met = self.enter(&mut position, 0)?;
        Some((position, met))
    }

    fn step(&self, before: &Position, step: Step) -> Option<(Position, Vec<usize>)> {
        let mut position = Position { last: None, trail: None, ..before.clone() };
        let index = match step {
            Step::Take(index) => index,
            Step::Refuse(state, input) => {
                let is_open = state == before.state && !self.settings.avoid.contains(&input.to_string());
                return is_open.then(|| (position, self.goals.among([Some(Goal::Refusal(state, input))])));
            }
        };
        let way = Some(&self.family.transitions[index]).filter(|way| way.from == before.state)?;
        if let Some(most) = self.settings.max_visits {
            (before.taken.iter().filter(|&&taken| taken == index).count() < most).then_some(())?;
            position.taken.insert(before.taken.partition_point(|&taken| taken < index), index);
        }
        let (label, tag) = (format!("t{}", way.label), way.tag.map(|tag| format!("R{tag}")));
        self.touch(&mut position, [Some(way.name()), Some(label), way.input.map(String::from), tag])?;
        position.is_back = self.settings.round_trips && way.to == 0;
        position.last = self.settings.cover.contains(&"pairs").then_some(index);
        let trail = before.trail.as_ref().map(|trail| [&trail[..], &[index]].concat());
        position.trail = trail.filter(|trail| self.goals.prefixes.contains(trail));
        let mut met = self.goals.among([
            Some(Goal::Transition(index)),
            way.input.map(Goal::Action),
            way.tag.map(Goal::Tag),
            before.last.map(|last| Goal::Pair(last, index)),
            position.trail.clone().filter(|_| self.family.ends_anywhere()).map(Goal::Path),
        ]);
        met.extend(self.enter(&mut position, way.to)?);
        Some((position, met))
    }

    fn end(&self, position: &Position) -> Option<Vec<usize>> {
        let may_end = self.family.is_ending(position.state) || position.is_back;
        (may_end && position.passed == self.settings.through.len())
            .then(|| self.goals.among([position.trail.clone().map(Goal::Path)]))
    }

    /// What a test covers, or `None` if the settings do not allow it. A kept test may go on after a round trip.
    pub fn replay(&self, steps: &[Step], is_kept: bool) -> Option<BTreeSet<usize>> {
        let (mut position, mut met) = self.begin()?;
        for &step in steps {
            let (next, more) = self.step(&position, step).filter(|_| is_kept || !position.is_back)?;
            position = next;
            met.extend(more);
        }
        met.extend(self.end(&position)?);
        (steps.len() <= self.settings.max_steps.unwrap_or(usize::MAX)).then(|| met.into_iter().collect())
    }

    /// `None` if it is too large.
    pub fn course(&self) -> Option<Course> {
        let refusals = self.goals.list.iter().filter_map(|goal| match *goal {
            Goal::Refusal(state, input) => Some(Step::Refuse(state, input)),
            _ => None,
        });
        let steps = (0..self.family.transitions.len()).map(Step::Take).chain(refusals).collect_vec();
        let mut course = Course { steps, legs: vec![Vec::new(); 2], max_steps: self.settings.max_steps };
        let Some((first, met)) = self.begin() else { return Some(course) };
        course.legs[START].push(Leg { to: 2, step: None, met });
        let (mut indices, mut queue) = (FxHashMap::from_iter([(first.clone(), 2)]), VecDeque::from([first]));
        while let Some(position) = queue.pop_front() {
            let mut legs = self.end(&position).map(|met| Leg { to: END, step: None, met }).into_iter().collect_vec();
            for (index, &step) in course.steps.iter().enumerate().filter(|_| !position.is_back) {
                let Some((next, met)) = self.step(&position, step) else { continue };
                let fresh = indices.len() + 2;
                let to = *indices.entry(next.clone()).or_insert(fresh);
                queue.extend((to == fresh).then_some(next));
                legs.push(Leg { to, step: Some(index), met });
            }
            course.legs.push(legs);
            (indices.len() < MOST).then_some(())?;
        }
        Some(course)
    }
}

pub const START: usize = 0;
pub const END: usize = 1;

/// Every position that a test can be in, as a graph. A test is a path from [`START`] to [`END`].
pub struct Course {
    pub steps: Vec<Step>,
    pub legs: Vec<Vec<Leg>>,
    pub max_steps: Option<usize>,
}

#[derive(Clone)]
pub struct Leg {
    pub to: usize,
    /// An index into the course's steps.
    pub step: Option<usize>,
    pub met: Vec<usize>,
}

/// The steps of a course that a product can take, one bit for each; `None` if it lacks the machine.
pub type Abilities = Option<u128>;

impl Course {
    pub fn abilities(&self, family: &Family, product: Product) -> Abilities {
        let able = self.steps.iter().positions(|&step| family.allows(product, step));
        family.starts(product).then(|| able.map(|step| 1 << step).sum())
    }

    /// The goals that some test of such a product covers.
    pub fn reachable(&self, abilities: Abilities) -> BTreeSet<usize> {
        const FAR: usize = usize::MAX / 4;
        let Some(able) = abilities else { return BTreeSet::new() };
        let legs = self.legs.iter().enumerate().flat_map(|(from, legs)| legs.iter().map(move |leg| (from, leg)));
        let legs = legs.filter(|(_, leg)| leg.step.is_none_or(|step| able >> step & 1 == 1)).collect_vec();
        let length = |leg: &Leg| usize::from(leg.step.is_some());
        let (mut before, mut after) = (vec![FAR; self.legs.len()], vec![FAR; self.legs.len()]);
        (before[START], after[END]) = (0, 0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut lower = |old: &mut usize, new: usize| changed |= std::mem::replace(old, new.min(*old)) > new;
            for &(from, leg) in &legs {
                let (to_here, from_there) = (before[from] + length(leg), after[leg.to] + length(leg));
                lower(&mut before[leg.to], to_here);
                lower(&mut after[from], from_there);
            }
        }
        let longest = self.max_steps.unwrap_or(FAR - 1);
        let fitting = legs.iter().filter(|(from, leg)| before[*from] + length(leg) + after[leg.to] <= longest);
        let mut is_met = Vec::new();
        for &goal in fitting.flat_map(|(_, leg)| &leg.met) {
            is_met.resize(is_met.len().max(goal + 1), false);
            is_met[goal] = true;
        }
        is_met.into_iter().positions(|is_met| is_met).collect()
    }
}
