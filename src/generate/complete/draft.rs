//! A suite under construction, with what it proves so far, and the cheapest way to add a word to it.
//!
//! Continuing a test costs only the new inputs. So a word goes after a test that ends part-way along it, or after one
//! that a few proved transitions bring to its start; only failing that does it take a reset and the cover word.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;

use super::fold::{Class, Fold};
use super::proof::Place;
use super::separation::Separation;
use super::table::{Input, State, Word};
use super::trie::{Node, Tests};

/// How many words the search for a cheap separating word looks at.
const SEPARATING_CANDIDATES: usize = 48;

pub struct Draft<'a> {
    pub tests: Tests,
    pub fold: Fold<'a>,
    /// By how much the suite has grown.
    pub added: u64,
    /// The last word added, and the state that it starts in.
    pub latest: (State, Word),
    /// For each state, the count of proved transitions at which no test could be brought to it.
    hopeless: Vec<Option<usize>>,
    /// For each state, the search that last reached it, and its step towards that search's goal.
    onward: Vec<(u64, Input, State)>,
    searches: u64,
    queue: Vec<(State, usize)>,
}

impl<'a> Draft<'a> {
    pub fn new(tests: Tests, fold: Fold<'a>) -> Self {
        let states = fold.machine.states().len();
        Self {
            tests,
            fold,
            added: 0,
            latest: (State::INITIAL, Word::new()),
            hopeless: vec![None; states],
            onward: vec![(0, Input::new(0), State::INITIAL); states],
            searches: 0,
            queue: Vec::new(),
        }
    }

    /// Makes `word` known after `place`.
    pub fn add(&mut self, place: Place, word: &[Input]) {
        let mut whole = std::mem::take(&mut self.latest.1);
        whole.clear();
        whole.extend(place.path.iter().chain(word));
        let (from, rest) = self.fold.skip_proved(place.from, &whole);
        self.fold.work += 20 + 4 * whole.len() as u64;
        if self.fold.find(Class::basis(from), rest).is_none() {
            let (node, done) = match self.last_leaf(from, rest) {
                Some((class, done)) => (self.fold.take_leaf(class), done),
                None => (self.bring_test(from), 0),
            };
            let node = node.unwrap_or_else(|| self.restart(from));
            let leaf = self.tests.insert(node, &rest[done..]);
            self.added += (rest.len() - done) as u64;
            self.fold.record(Class::basis(from), rest, leaf);
        }
        self.latest = (place.from, whole);
    }

    /// The furthest class along `word` in which a test ends, and the number of inputs up to it.
    fn last_leaf(&self, from: State, word: &[Input]) -> Option<(Class, usize)> {
        let start = Some((Class::basis(from), 0));
        std::iter::successors(start, |&(class, done)| Some((self.fold.child(class, *word.get(done)?)?, done + 1)))
            .filter(|&(class, _)| self.fold.has_leaf(class))
            .last()
    }

    fn restart(&mut self, state: State) -> Node {
        let cover = self.fold.cover;
        self.added += cover.depth(state) as u64 + 1;
        self.fold.anchors[state.index()].expect("words are only added after cover words that the suite has")
    }

    /// Continues the nearest test along proved transitions to `goal`, if that is cheaper than starting again.
    fn bring_test(&mut self, goal: State) -> Option<Node> {
        let Some(mut state) = self.nearest_leaf(goal) else {
            self.hopeless[goal.index()] = Some(self.fold.proved);
            return None;
        };
        let mut node = self.fold.take_leaf(Class::basis(state))?;
        while state != goal {
            let (_, input, next) = self.onward[state.index()];
            (node, state) = (self.tests.insert(node, &[input]), next);
            self.added += 1;
        }
        Some(node)
    }

    fn nearest_leaf(&mut self, goal: State) -> Option<State> {
        if self.hopeless[goal.index()] == Some(self.fold.proved) {
            return None;
        }
        self.searches += 1;
        self.onward[goal.index()].0 = self.searches;
        self.queue.clear();
        self.queue.push((goal, 0));
        let (mut next, reach) = (0, self.fold.cover.depth(goal));
        while let Some(&(state, distance)) = self.queue.get(next).filter(|entry| entry.1 < reach) {
            next += 1;
            self.fold.work += self.fold.sources[state.index()].len() as u64;
            for &(source, input) in &self.fold.sources[state.index()] {
                if self.onward[source.index()].0 != self.searches {
                    self.onward[source.index()] = (self.searches, input, state);
                    if self.fold.has_leaf(Class::basis(source)) {
                        return Some(source);
                    }
                    self.queue.push((source, distance + 1));
                }
            }
        }
        None
    }

    /// About what [`Self::add`] would cost.
    pub fn price(&self, place: Place, word: &[Input]) -> usize {
        let whole = [place.path, word].concat();
        let (from, rest) = self.fold.skip_proved(place.from, &whole);
        if self.fold.find(Class::basis(from), rest).is_some() {
            return 0;
        }
        self.last_leaf(from, rest).map_or(self.fold.cover.depth(from) + 1 + rest.len(), |(_, done)| rest.len() - done)
    }

    /// Separates two places by the cheapest word found that starts with what one of them already has.
    pub fn separate(&mut self, a: Place, b: Place, separation: &Separation) {
        let machine = self.fold.machine;
        let mut best: Option<(usize, Word)> = None;
        let mut open = VecDeque::from([(Word::new(), a.class(&self.fold), b.class(&self.fold))]);
        for _ in 0..SEPARATING_CANDIDATES {
            let Some((prefix, class_a, class_b)) = open.pop_front() else { break };
            let [state_a, state_b] = [a, b].map(|place| machine.after(place.state(machine), &prefix));
            let mut consider = |suffix: &[Input]| {
                let word = [&prefix, suffix].concat();
                let price = self.price(a, &word) + self.price(b, &word);
                if best.as_ref().is_none_or(|best| price < best.0) {
                    best = Some((price, word));
                }
            };
            consider(&separation.word(machine, state_a, state_b));
            for (input, reply) in machine.row(state_a) {
                let [below_a, below_b] = [class_a, class_b].map(|class| self.fold.child(class?, input));
                let Some(other) = machine.reply(state_b, input).filter(|_| below_a.or(below_b).is_some()) else {
                    continue;
                };
                if reply.output != other.output {
                    consider(&[input]);
                } else if separation.separable(reply.target, other.target) && (below_a.is_some() || prefix.is_empty()) {
                    open.push_back(([&prefix[..], &[input]].concat(), below_a, below_b));
                }
            }
            self.fold.work += 100 + 8 * machine.inputs().len() as u64;
        }
        let word = best.map(|best| best.1).unwrap_or_default();
        self.add(a, &word);
        self.add(b, &word);
    }
}
