//! The order in which transitions are proved.
//!
//! A test can be continued only once the transitions that it took are proved, so the order decides how many resets
//! and how many connecting inputs a suite needs. No order is best on all machines, and tries vary it.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use fastrand::Rng;

use super::draft::Draft;
use super::fold::{Class, Fold};
use super::table::{Input, State};

#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub states: States,
    pub pace: Pace,
    pub loops: Loops,
}

/// Which state is taken up when no test is near any work.
#[derive(Clone, Copy, Debug)]
pub enum States {
    Shallow,
    Deep,
    MostEntered,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// Finish a state before the next.
    StateByState,
    /// Go on from where the latest test ends.
    Follow,
}

/// When to prove self-loops and transitions to dead ends, which open no way for other tests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loops {
    FirstInState,
    LastInState,
    LastOfAll,
}

pub struct Agenda {
    order: Order,
    /// For each state, the inputs to prove in this stage, the first at the end.
    inputs: Vec<Vec<Input>>,
    postponed: Vec<Vec<Input>>,
    states: Vec<State>,
    finished: usize,
    /// For each state, the other states that it has a proved transition to.
    targets: Vec<Vec<State>>,
    visited: Vec<u64>,
    searches: u64,
}

impl Agenda {
    pub fn new(fold: &Fold, order: Order, dead_ends: &[bool], rng: &mut Rng) -> Self {
        let machine = fold.machine;
        let count = machine.states().len();
        let (mut inputs, mut postponed) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let (mut entries, mut targets) = (vec![0; count], vec![Vec::new(); count]);
        for state in machine.states() {
            let mut row: Vec<_> = machine.row(state).filter(|&(input, _)| !fold.is_proved(state, input)).collect();
            row.iter().for_each(|(_, reply)| entries[reply.target.index()] += 1);
            rng.shuffle(&mut row);
            let is_idle = |target: State| target == state || dead_ends[target.index()];
            row.sort_by_key(|(_, reply)| match order.loops {
                Loops::FirstInState => (!dead_ends[reply.target.index()], reply.target == state),
                _ => (!dead_ends[reply.target.index()], reply.target != state),
            });
            for (input, reply) in row {
                let late = order.loops == Loops::LastOfAll && is_idle(reply.target);
                (if late { &mut postponed } else { &mut inputs })[state.index()].push(input);
            }
            fold.sources[state.index()].iter().for_each(|(source, _)| targets[source.index()].push(state));
        }
        let mut states: Vec<State> = machine.states().collect();
        match order.states {
            States::Shallow => {}
            States::Deep => states.reverse(),
            States::MostEntered => states.sort_by_key(|state| Reverse(entries[state.index()])),
        }
        // Tests pile up in dead ends, and prove their loops for nothing.
        states.sort_by_key(|state| dead_ends[state.index()]);
        Self { order, inputs, postponed, states, finished: 0, targets, visited: vec![0; count], searches: 0 }
    }

    pub fn note_proved(&mut self, source: State, target: State) {
        let targets = &mut self.targets[source.index()];
        if source != target && !targets.contains(&target) {
            targets.push(target);
        }
    }

    pub fn next(&mut self, draft: &mut Draft) -> Option<(State, Input)> {
        if self.order.pace == Pace::Follow {
            let (end, rest) = draft.fold.skip_proved(draft.latest.0, &draft.latest.1);
            let found = match rest.first() {
                Some(&input) => Some((end, input)),
                None => self.nearest(&mut draft.fold, end),
            };
            if found.is_some() {
                return found;
            }
        }
        loop {
            while let Some(&state) = self.states.get(self.finished) {
                if let Some(input) = self.open_input(&draft.fold, state) {
                    return Some((state, input));
                }
                self.finished += 1;
            }
            if self.postponed.is_empty() {
                return None;
            }
            (self.inputs, self.finished) = (std::mem::take(&mut self.postponed), 0);
        }
    }

    fn open_input(&mut self, fold: &Fold, state: State) -> Option<Input> {
        let inputs = &mut self.inputs[state.index()];
        while inputs.pop_if(|input| fold.is_proved(state, *input)).is_some() {}
        inputs.last().copied()
    }

    /// The nearest work that a test ending in `from` reaches sooner than a new test would.
    fn nearest(&mut self, fold: &mut Fold, from: State) -> Option<(State, Input)> {
        self.searches += 1;
        self.visited[from.index()] = self.searches;
        let mut queue = Vec::from_iter(fold.has_leaf(Class::basis(from)).then_some((from, 0)));
        let mut next = 0;
        while let Some(&(state, distance)) = queue.get(next) {
            next += 1;
            if let Some(input) = self.open_input(fold, state).filter(|_| distance <= fold.cover.depth(state)) {
                return Some((state, input));
            }
            // Whatever lies beyond a state that a new test reaches sooner, a new test reaches sooner too.
            if distance <= fold.cover.depth(state) {
                fold.work += 4 + self.targets[state.index()].len() as u64;
                for &target in &self.targets[state.index()] {
                    if std::mem::replace(&mut self.visited[target.index()], self.searches) != self.searches {
                        queue.push((target, distance + 1));
                    }
                }
            }
        }
        None
    }
}
