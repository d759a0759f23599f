//! A cheap search for a faulty machine that passes: one wrong output or target, hidden behind copies of states.
//!
//! A mutant behaves like the specification until it first takes the changed transition, so only the parts of the suite
//! below such places are run, and only until one of them fails.

use cranelift_entity::EntityRef;

use super::proof::continuations;
use super::table::{Input, Mealy, Output, Reply, State, Word};
use super::trie::{Node, Tests};
use crate::logic::Budget;

pub struct Mutants<'a> {
    machine: &'a Mealy,
    tests: &'a Tests,
    extra_states: usize,
    /// For each transition, the nodes at which a test is about to take it for the first time.
    firsts: Vec<Vec<Node>>,
    mutant: Mealy,
    open: Vec<(Input, Node, State, State)>,
}

impl<'a> Mutants<'a> {
    pub fn new(machine: &'a Mealy, tests: &'a Tests, extra_states: usize) -> Self {
        let (states, inputs) = (machine.states().len(), machine.inputs().len());
        let mut mutant = Mealy::new(states + extra_states, inputs);
        machine.transitions().for_each(|(state, input, reply)| mutant.set(state, input, reply));
        let mut firsts = vec![Vec::new(); states * inputs];
        let (mut taken, mut path) = (vec![0u32; states * inputs], Vec::<usize>::new());
        let below =
            |node, state, depth| tests.children(node).map(move |(input, child)| (node, state, input, child, depth));
        let mut open: Vec<_> = below(Node::ROOT, State::INITIAL, 0).collect();
        while let Some((node, state, input, child, depth)) = open.pop() {
            path.drain(depth..).for_each(|transition| taken[transition] -= 1);
            let transition = state.index() * inputs + input.index();
            firsts[transition].extend((taken[transition] == 0).then_some(node));
            taken[transition] += 1;
            path.push(transition);
            open.extend(below(child, machine.after(state, &[input]), depth + 1));
        }
        Self { machine, tests, extra_states, firsts, mutant, open: Vec::new() }
    }

    fn firsts(&self, state: State, input: Input) -> &[Node] {
        &self.firsts[state.index() * self.machine.inputs().len() + input.index()]
    }

    /// A survivor whose fault starts at one of `suspects`. Simple faults and little-tested transitions come first.
    pub fn survivor(mut self, mut suspects: Vec<(State, Input)>, budget: &mut Budget) -> Option<Mealy> {
        suspects.sort_by_key(|&(state, input)| self.firsts(state, input).len());
        for copies in 0..=self.extra_states {
            for &(state, input) in &suspects {
                let words = continuations(self.machine, input, self.machine.after(state, &[input]), copies);
                budget.spend(8 * words.len());
                for word in words.iter().filter(|word| word.len() == copies + 1) {
                    if self.hides_fault(state, word, budget) {
                        return Some(self.mutant);
                    }
                }
                if budget.exhausted() {
                    return None;
                }
            }
        }
        None
    }

    /// Leads all but the last input of `word` through copies, and tries each fault on the last. A survivor is left in
    /// place.
    fn hides_fault(&mut self, source: State, word: &Word, budget: &mut Budget) -> bool {
        let machine = self.machine;
        let replies: Vec<Reply> = machine.run(source, word).collect();
        let (last, mut at) = (word.len() - 1, source);
        for (index, &reply) in replies[..last].iter().enumerate() {
            let copy = State::new(machine.states().len() + index);
            let foreign = Reply { output: Output::FOREIGN, target: copy };
            machine.inputs().for_each(|x| self.mutant.set(copy, x, machine.reply(reply.target, x).unwrap_or(foreign)));
            self.mutant.set(at, word[index], Reply { target: copy, ..reply });
            at = copy;
        }
        let right = replies[last];
        let targets = self.mutant.states().take(machine.states().len() + last).filter(|&target| target != right.target);
        let faults = std::iter::once(Reply { output: Output::FOREIGN, ..right })
            .chain(targets.map(|target| Reply { target, ..right }));
        for fault in faults {
            self.mutant.set(at, word[last], fault);
            if self.passes(source, word[0], budget) && machine.difference(&self.mutant).is_some() {
                return true;
            }
        }
        self.mutant.set(source, word[0], replies[0]);
        false
    }

    fn passes(&mut self, source: State, first: Input, budget: &mut Budget) -> bool {
        let mut open = std::mem::take(&mut self.open);
        let passes = self.firsts(source, first).iter().all(|&node| {
            open.clear();
            open.extend(self.tests.child(node, first).map(|child| (first, child, source, source)));
            while let Some((input, node, ours, theirs)) = open.pop() {
                match (self.machine.reply(ours, input), self.mutant.reply(theirs, input)) {
                    (Some(a), Some(b)) if a.output == b.output && budget.spend(4) => {
                        open.extend(self.tests.children(node).map(|(input, child)| (input, child, a.target, b.target)));
                    }
                    _ => return false,
                }
            }
            true
        });
        self.open = open;
        passes
    }
}
