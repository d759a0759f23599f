//! The W, Wp and HSI methods: fixed separating words after every extension of the state cover.
//!
//! They differ only in the words. HSI gives each state its own, harmonised so that any two states share a separating
//! prefix. W gives every state the words of all. Wp gives W's inside an extension, and HSI's at its end.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use itertools::Itertools;

use super::counting::{Counting, Extension};
use super::spec::Spec;
use super::splitting::SplittingTree;
use super::table::{Mealy, State, Word};
use super::trie::{Node, Tests};
use super::{Estimate, Method};

pub struct Classic<'a> {
    counting: Counting<'a>,
    method: Method,
    identifiers: Vec<Vec<Word>>,
    characterising: Vec<Word>,
}

impl<'a> Classic<'a> {
    /// Any method but W and Wp is taken as HSI.
    pub fn new(spec: &Spec, counting: Counting<'a>, method: Method) -> Self {
        let shares_words = matches!(method, Method::W | Method::Wp);
        let identifiers = match &spec.tree {
            Some(tree) => harmonised(&spec.machine, tree, if shares_words { Words::Short } else { Words::Few }),
            None => pairwise(spec),
        };
        let characterising =
            if shares_words { Tests::from_iter(identifiers.iter().flatten()).words() } else { Vec::new() };
        Self { counting, method, identifiers, characterising }
    }

    fn words(&self, state: State, extension: &Extension) -> &[Word] {
        match self.method {
            Method::Wp if extension.steps.is_empty() || self.counting.closing(extension).is_none() => {
                &self.characterising
            }
            Method::W => &self.characterising,
            _ => &self.identifiers[state.index()],
        }
    }

    pub fn tests(&self) -> Tests {
        let mut tests = Tests::default();
        let Counting { machine, cover, .. } = self.counting;
        let identify = |tests: &mut Tests, node, state, extension: &Extension| {
            self.words(state, extension).iter().for_each(|word| _ = tests.insert(node, machine.defined(state, word)));
        };
        for from in machine.states() {
            let mut path = vec![tests.insert(Node::ROOT, &cover.word(from))];
            identify(&mut tests, path[0], from, &self.counting.start());
            self.counting.all(from, |extension| {
                let depth = extension.steps.len();
                let (input, state) = extension.steps[depth - 1];
                path.truncate(depth);
                path.push(tests.insert(path[depth - 1], &[input]));
                identify(&mut tests, path[depth], state, extension);
                true
            });
        }
        tests
    }

    /// Knuth's estimate of a tree's size from random paths, each weighted by the choices that it passed.
    pub fn estimate(&self) -> Estimate {
        let Counting { machine, cover, .. } = self.counting;
        let probes = (400 / machine.states().len()).max(2);
        let mut rng = Rng::with_seed(0);
        let mut total = Estimate::default();
        for from in machine.states().flat_map(|state| std::iter::repeat_n(state, probes)) {
            let (mut extension, mut state, mut weight) = (self.counting.start(), from, 1.0 / probes as f64);
            while !total.is_lower_bound {
                let words = self.words(state, &extension);
                let inputs: usize = words.iter().map(Vec::len).sum();
                let depth = cover.depth(from) + extension.steps.len();
                let moves = self.counting.moves(from, &extension).collect_vec();
                let tests = words.len().max(usize::from(moves.is_empty()));
                total.size += weight * (inputs + tests * (depth + 1)) as f64;
                total.nodes += weight * (inputs + 1) as f64;
                if moves.is_empty() {
                    break;
                }
                total.is_lower_bound = extension.steps.len() > Estimate::LONGEST_EXTENSION || weight > 1e30;
                let step = moves[rng.u32(..moves.len() as u32) as usize];
                self.counting.push(&mut extension, step);
                (state, weight) = (step.1, weight * moves.len() as f64);
            }
        }
        total
    }
}

/// What to do with the states that a word has not told apart.
#[derive(Clone, Copy, PartialEq)]
enum Words {
    /// Start another word, so that all states together have fewer words than there are states.
    Short,
    /// Continue the word while they are in different states, as an adaptive distinguishing sequence would.
    Few,
}

/// Harmonised identifiers of a total machine.
fn harmonised(machine: &Mealy, tree: &SplittingTree, words: Words) -> Vec<Vec<Word>> {
    let mut identifiers = vec![Vec::new(); machine.states().len()];
    // Each group has replied alike to its word so far. A member is a state and where the word has taken it.
    let mut groups = vec![(machine.states().map(|state| (state, state)).collect_vec(), Word::new())];
    while let Some((group, mut word)) = groups.pop() {
        let stops = words == Words::Short && !word.is_empty();
        let more = if stops { Word::new() } else { tree.word(group.iter().map(|member| member.1)) };
        if more.is_empty() {
            if !word.is_empty() {
                group.iter().for_each(|member| identifiers[member.0.index()].push(word.clone()));
                groups.push((group.iter().map(|member| (member.0, member.0)).collect(), Word::new()));
            }
            continue;
        }
        // The tree's word is a shortest one, so only its last output can differ.
        let last = |&(state, at): &(State, State)| Some((machine.run(at, &more).last()?, state));
        let replies = group.iter().filter_map(last).sorted_by_key(|(reply, _)| reply.output).collect_vec();
        word.extend(&more);
        for alike in replies.chunk_by(|a, b| a.0.output == b.0.output) {
            groups.push((alike.iter().map(|&(reply, state)| (state, reply.target)).collect(), word.clone()));
        }
    }
    identifiers
}

/// Harmonised identifiers of a partial machine: both states of each separable pair get the same word.
fn pairwise(spec: &Spec) -> Vec<Vec<Word>> {
    let (machine, separation) = (&spec.machine, spec.separation());
    let of = |state| {
        let others = machine.states().filter(|&other| separation.separable(state, other));
        others.map(|other| separation.word(machine, state, other)).collect::<Tests>().words()
    };
    machine.states().map(of).collect()
}
