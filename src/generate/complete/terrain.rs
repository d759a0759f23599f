//! The distances and counts of a machine that every try steers by, worked out once.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::cover::Cover;
use super::probe::logarithms;
use super::spec::Spec;
use super::table::{Mealy, State};

/// How many of the states that lead to a state stand for them all.
const ORIGINS: usize = 8;

pub struct Terrain<'a> {
    pub spec: &'a Spec,
    /// The most states that an implementation may have, and how many more that is than the specification's.
    pub bound: usize,
    pub extra_states: usize,
    /// Whether convergence applies, and not only state counting.
    pub converges: bool,
    pub transitions: usize,
    pub logs: Vec<f32>,
    /// The states that no transition leaves.
    pub dead_ends: Vec<bool>,
    /// For each state, about how often it must be identified.
    pub uses: Vec<u64>,
    /// The sum of the uses.
    pub places: u64,
    /// For each state, a sample of the states from which it is reached on those occasions.
    pub origins: Vec<Vec<State>>,
    /// The mean cost of a new short test.
    pub restart: f32,
    /// For each state, the distance to it from every state, up to 255.
    distances: Vec<u8>,
}

impl<'a> Terrain<'a> {
    pub fn new(spec: &'a Spec, cover: &Cover, extra_states: i32) -> Self {
        let (bound, converges) = (spec.bound(extra_states), spec.convergence_depth(extra_states).is_some());
        let extra_states = bound.saturating_sub(spec.states());
        let (machine, states) = (&spec.machine, spec.states());
        let mut uses = vec![1u64; states];
        let mut origins = machine.states().map(|state| vec![state]).collect_vec();
        for _ in 0..=extra_states.min(states) {
            let (mut next_uses, mut next_origins) = (vec![0u64; states], vec![Vec::new(); states]);
            for (source, input, reply) in machine.transitions() {
                let (from, to) = (source.index(), reply.target.index());
                next_uses[to] = next_uses[to].saturating_add(uses[from]);
                next_origins[to].extend(origins[from].get(input.index() % origins[from].len().max(1)));
            }
            let thin = |all: &Vec<State>| all.iter().copied().step_by(all.len().div_ceil(ORIGINS).max(1)).collect();
            (uses, origins) = (next_uses, next_origins.iter().map(thin).collect());
        }
        Self {
            spec,
            bound,
            converges,
            extra_states,
            transitions: machine.transitions().count(),
            logs: logarithms(states + 1),
            dead_ends: machine.states().map(|s| machine.row(s).all(|(_, reply)| reply.target == s)).collect(),
            places: uses.iter().fold(0, |sum, &uses| uses.saturating_add(sum)),
            uses,
            origins,
            restart: 3.0 + machine.states().map(|state| cover.depth(state)).sum::<usize>() as f32 / states as f32,
            distances: distances(machine),
        }
    }

    /// For each state, the mean cost of getting a test from it to one of `goals`, by a reset if that is cheaper.
    pub fn exits(&self, goals: &[State], cover: &Cover) -> Vec<f32> {
        let states = self.spec.states();
        let mut exits = vec![0.0; states];
        for &goal in goals {
            let restart = (cover.depth(goal) + 1) as f32;
            for (exit, &distance) in exits.iter_mut().zip(&self.distances[goal.index() * states..]) {
                let cost = if distance == u8::MAX { restart } else { restart.min(distance.into()) };
                *exit += cost / goals.len() as f32;
            }
        }
        exits
    }
}

fn distances(machine: &Mealy) -> Vec<u8> {
    let states = machine.states().len();
    let mut sources = vec![Vec::new(); states];
    machine.transitions().for_each(|(source, _, reply)| sources[reply.target.index()].push(source));
    sources.iter_mut().for_each(Vec::dedup);
    let mut table = vec![u8::MAX; states * states];
    for (goal, row) in machine.states().zip(table.chunks_mut(states)) {
        row[goal.index()] = 0;
        let (mut queue, mut next) = (vec![goal], 0);
        while let Some(&state) = queue.get(next).filter(|state| row[state.index()] < u8::MAX - 1) {
            next += 1;
            for &source in &sources[state.index()] {
                if row[source.index()] == u8::MAX {
                    row[source.index()] = row[state.index()] + 1;
                    queue.push(source);
                }
            }
        }
    }
    table
}
