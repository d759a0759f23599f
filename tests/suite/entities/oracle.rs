//! Small random entities, and all that they can do, found by trying everything on each product.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use fastrand::Rng;
use itertools::Itertools;

/// Whether it has the feature `F`, and `G`. They exclude each other.
pub type Product = [bool; 2];
pub const PRODUCTS: [Product; 3] = [[false, false], [true, false], [false, true]];

const VARIABLES: [&str; 2] = ["x", "y"];

#[derive(Clone, Copy)]
enum Source {
    Constant(u8),
    Variable(usize),
    Argument,
}

pub struct Transition {
    from: usize,
    pub to: usize,
    is_timeout: bool,
    feature: Option<(usize, bool)>,
    guard: Option<(usize, u8)>,
    shown: Option<usize>,
    assignment: Option<(usize, Source)>,
    /// Whether it starts the timer, or cancels it.
    timer: Option<bool>,
}

pub struct Entity {
    states: usize,
    pub transitions: Vec<Transition>,
    /// A word such as `visited`, the index of its transition or variable, and its range.
    pub counts: Vec<(&'static str, usize, usize, usize)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Situation {
    pub state: usize,
    values: [u8; 2],
    is_running: bool,
}

impl Transition {
    fn reads(&self, variable: usize) -> bool {
        self.guard.is_some_and(|(read, _)| read == variable)
            || self.shown == Some(variable)
            || matches!(self.assignment, Some((_, Source::Variable(read))) if read == variable)
    }

    fn assigns(&self, variable: usize) -> bool {
        self.assignment.is_some_and(|(assigned, _)| assigned == variable)
    }

    fn touches_timer(&self) -> bool {
        self.is_timeout || self.timer.is_some()
    }
}

impl Entity {
    pub fn random(rng: &mut Rng) -> Self {
        let states = rng.usize(2..=4);
        let transition = |index: usize| {
            let (from, to) =
                if index < states { (index, (index + 1) % states) } else { (rng.usize(..states), rng.usize(..states)) };
            let is_timeout = from > 0 && rng.u8(..5) == 0;
            let sources = [Source::Constant(rng.u8(..2)), Source::Variable(rng.usize(..2)), Source::Argument];
            let source = sources[rng.usize(..if is_timeout { 2 } else { 3 })];
            Transition {
                from,
                to,
                is_timeout,
                feature: (rng.u8(..4) == 0).then(|| (rng.usize(..2), rng.bool())),
                guard: (rng.u8(..4) == 0).then(|| (rng.usize(..2), rng.u8(..2))),
                shown: (rng.u8(..3) == 0).then(|| rng.usize(..2)),
                assignment: rng.bool().then(|| (rng.usize(..2), source)),
                timer: (rng.bool() || index == 0).then(|| rng.u8(..3) > 0),
            }
        };
        let transitions = (0..states + 3).map(transition).collect_vec();
        let count = |_| {
            let word = ["visited", "visited", "assigned", "used", "started", "cancelled", "expired"][rng.usize(..7)];
            let subjects = match word {
                "visited" => transitions.len(),
                "assigned" | "used" => 2,
                _ => 1,
            };
            (word, rng.usize(..subjects), usize::from(rng.u8(..4) == 0), rng.usize(1..=3))
        };
        let counts = (0..2).map(count).unique_by(|it| (it.0, it.1)).collect_vec();
        Self { states, transitions, counts: counts[..rng.usize(..=counts.len())].to_vec() }
    }

    pub fn name(&self, index: usize) -> String {
        format!("S{}.t{index}", self.transitions[index].from)
    }

    pub fn take(&self, at: Situation, index: usize, argument: u8, product: Product) -> Option<Situation> {
        let it = &self.transitions[index];
        let is_enabled = it.from == at.state
            && (at.is_running || !it.is_timeout)
            && it.feature.is_none_or(|(feature, on)| product[feature] == on)
            && it.guard.is_none_or(|(variable, value)| at.values[variable] == value);
        let mut values = at.values;
        if let Some((variable, source)) = it.assignment {
            values[variable] = match source {
                Source::Constant(value) => value,
                Source::Variable(other) => at.values[other],
                Source::Argument => argument,
            };
        }
        is_enabled.then(|| Situation {
            state: it.to,
            values,
            is_running: it.timer.unwrap_or(at.is_running && !it.is_timeout),
        })
    }

    /// What a transition sends in a situation.
    pub fn output(&self, at: Situation, index: usize) -> Option<u8> {
        self.transitions[index].shown.map(|variable| at.values[variable])
    }

    /// For each range, how often a path does what it counts.
    pub fn tally(&self, path: &[usize]) -> Vec<usize> {
        let counts = |word, subject: usize, index: usize| match (word, &self.transitions[index]) {
            ("visited", _) => index == subject,
            ("assigned", it) => it.assigns(subject),
            ("used", it) => it.reads(subject),
            ("started", it) => it.timer == Some(true),
            ("cancelled", it) => it.timer == Some(false),
            (_, it) => it.is_timeout,
        };
        self.counts
            .iter()
            .map(|&(word, subject, ..)| path.iter().filter(|&&it| counts(word, subject, it)).count())
            .collect()
    }

    fn is_too_often(&self, path: &[usize]) -> bool {
        self.tally(path).iter().zip(&self.counts).any(|(&times, count)| times > count.3)
    }

    pub fn keeps_to_ranges(&self, path: &[usize]) -> bool {
        self.tally(path).iter().zip(&self.counts).all(|(times, count)| (count.2..=count.3).contains(times))
    }

    fn successors(&self, at: Situation, product: Product) -> BTreeSet<(usize, Situation)> {
        let all = (0..self.transitions.len()).cartesian_product(0..2);
        all.filter_map(|(index, argument)| Some((index, self.take(at, index, argument, product)?))).collect()
    }

    /// Cuts out the first loop, again and again.
    fn repeats_a_loop(&self, path: &[usize]) -> bool {
        let (mut rest, mut loops) = (path.to_vec(), BTreeMap::<BTreeSet<usize>, usize>::new());
        let first_loop = |rest: &[usize]| {
            let spans = (0..rest.len()).flat_map(|end| (0..=end).map(move |start| (start, end)));
            spans.into_iter().find(|&(start, end)| self.transitions[rest[start]].from == self.transitions[rest[end]].to)
        };
        while let Some((start, end)) = first_loop(&rest) {
            *loops.entry(rest.drain(start..=end).collect()).or_default() += 1;
        }
        let has_range = |index: &usize| self.counts.iter().any(|count| (count.0, count.1) == ("visited", *index));
        loops.iter().any(|(round, &times)| times > 1 && !round.iter().any(has_range))
    }

    pub fn interaction_paths(&self) -> BTreeSet<Vec<usize>> {
        let mut paths = BTreeSet::new();
        let mut pending = BTreeSet::from(PRODUCTS.map(|product| (Vec::new(), Situation::default(), product)));
        while let Some((path, at, product)) = pending.pop_first() {
            for (index, to) in self.successors(at, product) {
                let longer = [&path[..], &[index]].concat();
                if self.is_too_often(&longer) || self.repeats_a_loop(&longer) {
                    continue;
                } else if to.state != 0 {
                    pending.insert((longer, to, product));
                } else if self.keeps_to_ranges(&longer) {
                    paths.insert(longer);
                }
            }
        }
        paths
    }

    /// Whether the last of some steps depends on the first.
    pub fn is_subpath(&self, steps: &[usize]) -> bool {
        let steps = steps.iter().map(|&index| &self.transitions[index]).collect_vec();
        let [first, between @ .., last] = &steps[..] else { return false };
        let by_variable = |it| first.assigns(it) && last.reads(it) && !between.iter().any(|step| step.assigns(it));
        let by_timer =
            first.timer == Some(true) && last.touches_timer() && !between.iter().any(|it| it.touches_timer());
        by_variable(0) || by_variable(1) || by_timer
    }

    /// Whether some test that keeps to the ranges takes a transition.
    pub fn can_cover(&self, wanted: usize) -> bool {
        let mut pending = PRODUCTS.map(|product| (Vec::new(), Situation::default(), product)).to_vec();
        let mut seen = BTreeSet::new();
        while let Some((path, at, product)) = pending.pop() {
            if at.state == 0 && path.contains(&wanted) && self.keeps_to_ranges(&path) {
                return true;
            } else if !self.is_too_often(&path) && seen.insert((at, product, self.tally(&path), path.contains(&wanted)))
            {
                let longer = |(index, to)| ([&path[..], &[index]].concat(), to, product);
                pending.extend(self.successors(at, product).into_iter().map(longer));
            }
        }
        false
    }

    pub fn ranges(&self) -> String {
        let range = |&(word, subject, least, most): &(&str, usize, usize, usize)| match word {
            "visited" => format!("visited(t{subject}) = {least}..{most};"),
            "assigned" | "used" => format!("{word}({}) = {least}..{most};", VARIABLES[subject]),
            _ => format!("{word}(T) = {least}..{most};"),
        };
        self.counts.iter().map(range).join(" ")
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inputs = (0..self.transitions.len()).map(|index| format!("I{index}(n: int 0..1)")).join(", ");
        writeln!(f, "features Line {{ optional {{ F, G }} }}\nconstraint !(F && G);\nentity E {{\n  gate g;")?;
        writeln!(f, "  message {inputs}, O(n: int 0..1);\n  var x: int 0..1;\n  var y: int 0..1;\n  timer T = 1s;")?;
        for state in 0..self.states {
            writeln!(f, "  {}state S{state} {{", if state == 0 { "initial " } else { "" })?;
            for (index, it) in self.transitions.iter().enumerate().filter(|(_, it)| it.from == state) {
                write!(
                    f,
                    "    t{index}: {}",
                    if it.is_timeout { "timeout T".to_owned() } else { format!("g ?I{index}(let n)") }
                )?;
                it.shown.iter().try_for_each(|&variable| write!(f, " >> g !O({})", VARIABLES[variable]))?;
                write!(f, " -> S{}", it.to)?;
                it.feature.iter().try_for_each(|&(feature, on)| {
                    write!(f, " if {}{}", ["!", ""][usize::from(on)], ["F", "G"][feature])
                })?;
                it.guard
                    .iter()
                    .try_for_each(|&(variable, value)| write!(f, " when {} == {value}", VARIABLES[variable]))?;
                write!(f, " {{")?;
                it.assignment.iter().try_for_each(|&(variable, source)| match source {
                    Source::Constant(value) => write!(f, " {} := {value};", VARIABLES[variable]),
                    Source::Variable(other) => write!(f, " {} := {};", VARIABLES[variable], VARIABLES[other]),
                    Source::Argument => write!(f, " {} := n;", VARIABLES[variable]),
                })?;
                it.timer.iter().try_for_each(|&starts| write!(f, " {} T;", if starts { "start" } else { "cancel" }))?;
                writeln!(f, " }}")?;
            }
            writeln!(f, "  }}")?;
        }
        writeln!(f, "}}")
    }
}
