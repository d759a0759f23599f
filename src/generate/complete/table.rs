//! A deterministic Mealy machine as a table. It may be partial, and it starts in state 0.

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, entity_impl};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State(u32);
entity_impl!(State);

impl State {
    pub const INITIAL: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Input(u32);
entity_impl!(Input);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Output(u32);
entity_impl!(Output);

impl Output {
    /// An output that only a faulty machine gives.
    pub const FOREIGN: Self = Self(u32::MAX - 1);
}

/// A sequence of inputs.
pub type Word = Vec<Input>;

/// What a state does on an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reply {
    pub output: Output,
    pub target: State,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mealy {
    states: usize,
    inputs: usize,
    /// One column per input, because the hot loops give one input to many states.
    cells: Vec<Reply>,
}

impl Mealy {
    /// A machine with no transitions yet, and at least its initial state.
    pub fn new(states: usize, inputs: usize) -> Self {
        let states = states.max(1);
        let undefined = Reply { output: Output::FOREIGN, target: State::reserved_value() };
        Self { states, inputs, cells: vec![undefined; states * inputs] }
    }

    pub fn set(&mut self, state: State, input: Input, reply: Reply) {
        self.cells[input.index() * self.states + state.index()] = reply;
    }

    #[inline]
    pub fn reply(&self, state: State, input: Input) -> Option<Reply> {
        let reply = self.cells[input.index() * self.states + state.index()];
        (!reply.target.is_reserved_value()).then_some(reply)
    }

    pub fn states(&self) -> impl DoubleEndedIterator<Item = State> + ExactSizeIterator + Clone + use<> {
        (0..self.states).map(State::new)
    }

    pub fn inputs(&self) -> impl DoubleEndedIterator<Item = Input> + ExactSizeIterator + Clone + use<> {
        (0..self.inputs).map(Input::new)
    }

    /// The transitions that leave `state`.
    pub fn row(&self, state: State) -> impl DoubleEndedIterator<Item = (Input, Reply)> {
        self.inputs().filter_map(move |input| Some((input, self.reply(state, input)?)))
    }

    pub fn transitions(&self) -> impl Iterator<Item = (State, Input, Reply)> {
        self.states().flat_map(|state| self.row(state).map(move |(input, reply)| (state, input, reply)))
    }

    pub fn is_total(&self) -> bool {
        self.cells.iter().all(|reply| !reply.target.is_reserved_value())
    }

    /// The replies to `word`, up to its first undefined input.
    pub fn run(&self, mut state: State, word: &[Input]) -> impl Iterator<Item = Reply> {
        word.iter().map_while(move |&input| self.reply(state, input).inspect(|reply| state = reply.target))
    }

    /// Where the defined part of `word` leads.
    pub fn after(&self, state: State, word: &[Input]) -> State {
        self.run(state, word).last().map_or(state, |reply| reply.target)
    }

    /// The longest prefix of `word` that is defined in `state`.
    pub fn defined<'w>(&self, state: State, word: &'w [Input]) -> &'w [Input] {
        &word[..self.run(state, word).count()]
    }

    pub fn defines(&self, state: State, word: &[Input]) -> bool {
        self.run(state, word).count() == word.len()
    }

    /// A shortest word, defined here, to whose last input `other` replies differently or not at all.
    pub fn difference(&self, other: &Self) -> Option<Word> {
        let start = (State::INITIAL, State::INITIAL);
        let mut seen = FxHashSet::from_iter([start]);
        let mut queue = vec![(start, None)];
        let mut next = 0;
        while let Some(&((ours, theirs), _)) = queue.get(next) {
            for (input, expected) in self.row(ours) {
                let Some(reply) = other.reply(theirs, input).filter(|reply| reply.output == expected.output) else {
                    let back = std::iter::successors(Some((next, input)), |&(index, _)| queue[index].1);
                    let mut word: Word = back.map(|(_, input)| input).collect();
                    word.reverse();
                    return Some(word);
                };
                if seen.insert((expected.target, reply.target)) {
                    queue.push(((expected.target, reply.target), Some((next, input))));
                }
            }
            next += 1;
        }
        None
    }

    /// The reachable part with one state for each value of `class`, numbered breadth-first, and for each new state
    /// the first old one that it stands for. States of one class must behave alike.
    pub(super) fn quotient(&self, class: impl Fn(State) -> State) -> (Self, Vec<State>) {
        let mut number = vec![None; self.states];
        number[class(State::INITIAL).index()] = Some(State::INITIAL);
        let mut origins = vec![State::INITIAL];
        let mut transitions = Vec::new();
        let mut next = 0;
        while let Some(&origin) = origins.get(next) {
            for (input, reply) in self.row(origin) {
                let target = *number[class(reply.target).index()].get_or_insert_with(|| {
                    origins.push(reply.target);
                    State::new(origins.len() - 1)
                });
                transitions.push((State::new(next), input, Reply { target, ..reply }));
            }
            next += 1;
        }
        let mut machine = Self::new(origins.len(), self.inputs);
        transitions.into_iter().for_each(|(state, input, reply)| machine.set(state, input, reply));
        (machine, origins)
    }
}
