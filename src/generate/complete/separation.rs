//! For every two states, the length of a shortest word that is defined in both and draws different outputs.
//!
//! A total machine's lengths are read off its splitting tree. In a partial machine, having no such word is not
//! transitive, so they come from a backward search over pairs, at states² × inputs.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::splitting::SplittingTree;
use super::table::{Input, Mealy, Reply, State, Word};

pub struct Separation {
    states: usize,
    /// Zero where there is no word.
    lengths: Vec<u16>,
}

impl Separation {
    pub fn of_total(machine: &Mealy, tree: &SplittingTree) -> Self {
        let states = machine.states().len();
        let mut lengths = vec![0; states * states];
        tree.separations(|state, others, length| {
            others.iter().for_each(|other| lengths[state.index() * states + other.index()] = length as u16);
        });
        Self { states, lengths }
    }

    pub fn of_partial(machine: &Mealy) -> Self {
        let (states, inputs) = (machine.states().len(), machine.inputs().len());
        let mut table = Self { states, lengths: vec![0; states * states] };
        let mut sources = vec![Vec::new(); states * inputs];
        for (state, input, reply) in machine.transitions() {
            sources[reply.target.index() * inputs + input.index()].push(state);
        }
        let pairs = machine.states().flat_map(|a| machine.states().take(a.index()).map(move |b| (a, b)));
        let mut level = pairs.filter(|&(a, b)| differing_input(machine, a, b).is_some()).collect_vec();
        level.iter().for_each(|&(a, b)| table.set(a, b, 1));
        // A pair that needs a longer word than the table can hold is left as compatible, which is safe.
        for length in 2..=u16::MAX {
            for (a, b) in std::mem::take(&mut level) {
                let of = |state: State| &sources[state.index() * inputs..][..inputs];
                for (&a, &b) in of(a).iter().zip(of(b)).flat_map(|(a, b)| a.iter().cartesian_product(b)) {
                    if !table.separable(a, b) {
                        table.set(a, b, length);
                        level.push((a, b));
                    }
                }
            }
            if level.is_empty() {
                break;
            }
        }
        table
    }

    fn set(&mut self, a: State, b: State, length: u16) {
        self.lengths[a.index() * self.states + b.index()] = length;
        self.lengths[b.index() * self.states + a.index()] = length;
    }

    /// The lengths from `state` to each state.
    pub fn row(&self, state: State) -> &[u16] {
        &self.lengths[state.index() * self.states..][..self.states]
    }

    pub fn length(&self, a: State, b: State) -> usize {
        self.row(a)[b.index()].into()
    }

    pub fn separable(&self, a: State, b: State) -> bool {
        self.length(a, b) > 0
    }

    pub fn is_full(&self) -> bool {
        self.lengths.iter().filter(|&&length| length == 0).count() == self.states
    }

    /// A shortest separating word, the same for both orders of the states. It is empty if there is none.
    pub fn word(&self, machine: &Mealy, mut a: State, mut b: State) -> Word {
        let mut word = Word::new();
        for rest in (1..self.length(a, b)).rev() {
            let closer = machine.row(a).find_map(|(input, reply)| {
                let other = machine.reply(b, input)?.target;
                (self.length(reply.target, other) == rest).then_some((input, reply.target, other))
            });
            let Some((input, next_a, next_b)) = closer else { break };
            word.push(input);
            (a, b) = (next_a, next_b);
        }
        word.extend(differing_input(machine, a, b));
        word
    }
}

fn differing_input(machine: &Mealy, a: State, b: State) -> Option<Input> {
    let differs = |&(input, reply): &(Input, Reply)| machine.reply(b, input).is_some_and(|r| r.output != reply.output);
    machine.row(a).find(differs).map(|(input, _)| input)
}
