//! Decides completeness by SAT: is there a machine within the bound that passes every test and is still wrong?
//!
//! The formula guesses the machine's tables and a state for each node of the suite's tree, in about nodes × states²
//! clauses. To say that the machine is wrong, it labels each state with a state of the specification that some word
//! reaches together with it, and asks for a transition that gives a wrong output or breaks the labelling. Two labels on
//! one state are a fault only if they are separable; where some are not, right machines are excluded as they turn up.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::check::{Proof, Verdict};
use super::cover::{Cover, Preference};
use super::fold::{Class, Fold};
use super::spec::Spec;
use super::table::{Input, Mealy, Output, Reply, State};
use super::trie::Tests;
use crate::logic::{Answer, Assignment, Clauses, Cnf, Lit, Solver};

const MOST_CLAUSES: usize = 1_500_000;
const MOST_WORK: usize = 100_000_000;

/// How many nodes, from the root down, may join the set that fixes the names of states.
const CLIQUE_CANDIDATES: usize = 2_000;

/// Searches all machines of up to the bound's states. Every test must be defined.
pub fn decide(spec: &Spec, tests: &Tests, extra_states: i32) -> Verdict {
    let (machine, bound) = (&spec.machine, spec.bound(extra_states));
    let size = spec.states().saturating_mul(bound).saturating_mul(machine.inputs().len()).saturating_add(tests.nodes());
    if size.saturating_mul(bound).saturating_mul(bound).saturating_mul(2) > MOST_CLAUSES {
        return Verdict::NotProved;
    }
    let cover = Cover::through(machine, tests, Preference::Shallow);
    let mut fold = Fold::new(machine, &cover, tests, usize::MAX);
    let mut formula = Formula::new(machine, bound);
    let named = formula.passes(&mut fold);
    let labels = formula.labels(&named);
    formula.breaks(&labels);
    let mut work = 0;
    while work < MOST_WORK {
        let candidate = match formula.solver.solve(&[]) {
            Answer::Sat(model) => formula.decode(&model),
            Answer::Unsat(_) => return Verdict::Complete(Proof::Exhaustion),
            Answer::Unknown => break,
        };
        if let Some(witness) = machine.difference(&candidate) {
            return Verdict::Survivor { machine: candidate, witness };
        }
        formula.exclude(&candidate);
        work += formula.solver.take_work();
    }
    Verdict::NotProved
}

/// One literal for each of some alternatives.
type Choice = Vec<Lit>;

struct Formula<'a> {
    machine: &'a Mealy,
    bound: usize,
    solver: Solver,
    /// For each input, the outputs that the specification can give. Choosing none of them is a foreign output.
    alphabets: Vec<Vec<Output>>,
    /// By state and input.
    targets: Vec<Vec<Choice>>,
    outputs: Vec<Vec<Choice>>,
}

impl<'a> Formula<'a> {
    fn new(machine: &'a Mealy, bound: usize) -> Self {
        let alphabet =
            |input| machine.states().filter_map(|s| Some(machine.reply(s, input)?.output)).unique().collect();
        let alphabets: Vec<Vec<Output>> = machine.inputs().map(alphabet).collect();
        let sizes = alphabets.iter().map(Vec::len).collect_vec();
        let solver = Solver::new(&Cnf::default());
        let mut formula = Self { machine, bound, solver, alphabets, targets: Vec::new(), outputs: Vec::new() };
        for _ in 0..bound {
            let targets = sizes.iter().map(|_| formula.one_of(bound)).collect();
            let outputs = sizes.iter().map(|&size| formula.at_most_one_of(size)).collect();
            formula.targets.push(targets);
            formula.outputs.push(outputs);
        }
        formula
    }

    fn at_most_one_of(&mut self, count: usize) -> Choice {
        let choice = (0..count).map(|_| self.solver.new_var().on()).collect_vec();
        for (index, &a) in choice.iter().enumerate() {
            choice[..index].iter().for_each(|&b| self.solver.add_clause(&[!a, !b]));
        }
        choice
    }

    fn one_of(&mut self, count: usize) -> Choice {
        let choice = self.at_most_one_of(count);
        self.solver.add_clause(&choice);
        choice
    }

    fn gives(&self, state: usize, input: Input, output: Output) -> Lit {
        let index = self.alphabets[input.index()].iter().position(|&known| known == output).unwrap_or(0);
        self.outputs[state][input.index()][index]
    }

    /// The machine passes the tests. Returns the labels of its first few states, of which state 0 is the initial one.
    fn passes(&mut self, fold: &mut Fold) -> Vec<State> {
        let mut nodes = vec![(Class::basis(State::INITIAL), self.one_of(self.bound))];
        let mut next = 0;
        while let Some((class, here)) = nodes.get(next).cloned() {
            next += 1;
            for (input, child) in fold.children(class) {
                let Some(reply) = self.machine.reply(fold.state(class), input) else { continue };
                let there = self.one_of(self.bound);
                for (state, &is_here) in here.iter().enumerate() {
                    self.solver.add_clause(&[!is_here, self.gives(state, input, reply.output)]);
                    for (&leads, &is_there) in self.targets[state][input.index()].iter().zip(&there) {
                        self.solver.add_clause(&[!is_here, !leads, is_there]);
                        self.solver.add_clause(&[!is_here, !is_there, leads]);
                    }
                }
                nodes.push((child, there));
            }
        }
        nodes.sort_by_key(|(class, _)| !fold.is_basis(*class));
        self.name_states(fold, &nodes)
    }

    /// Nodes that the tests tell apart are in different states, whose names are free: fixing them spares the solver
    /// from trying each renaming.
    fn name_states(&mut self, fold: &mut Fold, nodes: &[(Class, Choice)]) -> Vec<State> {
        let mut named: Vec<Class> = Vec::new();
        for (class, choice) in nodes.iter().take(CLIQUE_CANDIDATES) {
            let apart = named.iter().positions(|&other| fold.apart(*class, other)).collect_vec();
            apart.iter().filter_map(|&name| choice.get(name)).for_each(|&lit| self.solver.add_clause(&[!lit]));
            if apart.len() == named.len() {
                self.solver.add_clause(choice.get(named.len()).map_or(&[], std::slice::from_ref));
                named.push(*class);
            }
        }
        named.into_iter().map(|class| fold.state(class)).collect()
    }

    /// A state that is not named either has no label, or takes it along a transition from a lower state.
    fn labels(&mut self, named: &[State]) -> Vec<Choice> {
        let machine = self.machine;
        let labels = (0..self.bound).map(|_| self.at_most_one_of(machine.states().len())).collect_vec();
        labels.iter().zip(named).for_each(|(label, state)| self.solver.add_clause(&[label[state.index()]]));
        for (state, label) in labels.iter().enumerate().skip(named.len()) {
            let mut reasons = Vec::new();
            for (parent, input) in (0..state).cartesian_product(machine.inputs()) {
                let reason = self.takes(&labels[parent], input);
                self.solver.add_clause(&[!reason, self.targets[parent][input.index()][state]]);
                for (is_labelled, reply) in replies(machine, &labels[parent], input) {
                    self.solver.add_clause(&[!reason, !is_labelled, label[reply.target.index()]]);
                }
                reasons.push(reason);
            }
            label.iter().for_each(|&lit| self.solver.add_clause(&[&reasons[..], &[!lit]].concat()));
        }
        labels
    }

    /// A new literal, which can hold only if `label` is a state that defines `input`.
    fn takes(&mut self, label: &Choice, input: Input) -> Lit {
        let lit = self.solver.new_var().on();
        let clause =
            replies(self.machine, label, input).map(|(is_labelled, _)| is_labelled).chain([!lit]).collect_vec();
        self.solver.add_clause(&clause);
        lit
    }

    /// Some labelled state gives a wrong output, or leads to a state with another label than it should.
    fn breaks(&mut self, labels: &[Choice]) {
        let mut faults = Vec::new();
        for (state, input) in (0..self.bound).cartesian_product(self.machine.inputs()) {
            let [wrong_output, wrong_target] = [(); 2].map(|()| self.takes(&labels[state], input));
            for (is_labelled, reply) in replies(self.machine, &labels[state], input) {
                self.solver.add_clause(&[!wrong_output, !is_labelled, !self.gives(state, input, reply.output)]);
                for (&leads, label) in self.targets[state][input.index()].iter().zip(labels) {
                    let mut clause = label.clone();
                    clause.remove(reply.target.index());
                    clause.extend([!wrong_target, !is_labelled, !leads]);
                    self.solver.add_clause(&clause);
                }
            }
            faults.extend([wrong_output, wrong_target]);
        }
        self.solver.add_clause(&faults);
    }

    /// Rules out `right`, a machine that conforms, with all that conform for the same reason: the pairs of states that
    /// it reaches with the specification must not be closed under right replies.
    fn exclude(&mut self, right: &Mealy) {
        let mut pairs = vec![(State::INITIAL, State::INITIAL)];
        let mut next = 0;
        while let Some(&(ours, theirs)) = pairs.get(next) {
            next += 1;
            for (input, reply) in self.machine.row(ours) {
                let pair = (reply.target, right.after(theirs, &[input]));
                pairs.extend((!pairs.contains(&pair)).then_some(pair));
            }
        }
        let mut clause = Vec::new();
        for &(ours, theirs) in &pairs {
            for (input, reply) in self.machine.row(ours) {
                clause.push(!self.gives(theirs.index(), input, reply.output));
                let targets = right.states().zip(&self.targets[theirs.index()][input.index()]);
                clause.extend(targets.filter(|&(to, _)| !pairs.contains(&(reply.target, to))).map(|(_, &lit)| lit));
            }
        }
        self.solver.add_clause(&clause);
    }

    fn decode(&self, model: &Assignment) -> Mealy {
        let chosen = |choice: &Choice| choice.iter().position(|&lit| model.satisfies(lit));
        let mut machine = Mealy::new(self.bound, self.alphabets.len());
        for (state, input) in (0..self.bound).cartesian_product(machine.inputs()) {
            let output = chosen(&self.outputs[state][input.index()]).map(|index| self.alphabets[input.index()][index]);
            let target = State::new(chosen(&self.targets[state][input.index()]).unwrap_or(0));
            machine.set(State::new(state), input, Reply { output: output.unwrap_or(Output::FOREIGN), target });
        }
        machine
    }
}

/// For each state that defines `input`, its literal in `label` and its reply.
fn replies<'a>(machine: &'a Mealy, label: &'a Choice, input: Input) -> impl Iterator<Item = (Lit, Reply)> + 'a {
    machine.states().zip(label).filter_map(move |(state, &lit)| Some((lit, machine.reply(state, input)?)))
}
