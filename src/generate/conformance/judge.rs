//! Whether existing tests are a complete suite, for each product that the settings ask for.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use smol_str::{SmolStr, format_smolstr};

use super::request::{check_complete, options};
use super::suite::{NOTHING_TO_TEST, goal_name, inputs_of};
use super::variants::{Variant, Variants};
use crate::check::{Criterion, WrittenTest};
use crate::generate::Job;
use crate::generate::complete::{Input, Mealy, Proof, Reply, State, Tests, Verdict, check};
use crate::logic::Conditions;
use crate::source::Diagnostic;
use crate::suite::{Finding, MeasuredGoal, Survivor, SurvivorStep};

/// The output of a survivor where any that the model does not have would do.
const FOREIGN_OUTPUT: &str = "<another output>";

/// Takes tests one at a time, and keeps only each variant's prefix tree.
pub struct Judge<'a> {
    job: &'a Job<'a>,
    variants: Variants<'a>,
    suites: Vec<Tests>,
}

impl<'a> Judge<'a> {
    pub fn new(job: &'a Job<'a>, conditions: &mut Conditions) -> Result<Self, Box<Diagnostic>> {
        check_complete(job.settings)?;
        let variants = Variants::new(job, conditions)?;
        Ok(Self { job, suites: vec![Tests::default(); variants.list.len()], variants })
    }

    /// Counts a test for each variant that takes its inputs and gives the outputs that it expects. Says if any does.
    pub fn add(&mut self, test: &WrittenTest) -> bool {
        let Some(word) = inputs_of(test, &self.variants) else { return false };
        let expected = expectations(test);
        let mut is_run = false;
        for (variant, suite) in self.variants.list.iter().zip(&mut self.suites) {
            let agrees = |(reply, expected): &(Reply, &Option<Vec<SmolStr>>)| {
                expected.as_ref().is_none_or(|names| self.variants.alphabet.outputs[reply.output] == *names)
            };
            if variant.spec.machine().run(State::INITIAL, &word).zip(&expected).take_while(agrees).count() == word.len()
            {
                suite.add(&word);
                is_run = true;
            }
        }
        is_run
    }

    /// One goal for each product.
    pub fn goals(self) -> Vec<MeasuredGoal> {
        let findings = self
            .variants
            .list
            .iter()
            .zip(&self.suites)
            .map(|(variant, tests)| self.finding(variant, tests))
            .collect_vec();
        let products = self.variants.products(self.job);
        let goals = products.iter().zip(&self.variants.variant_of).map(|(product, index)| MeasuredGoal {
            criterion: Criterion::Complete,
            goal: goal_name(product, index.map(|index| &self.variants.list[index]), self.job),
            finding: index
                .map_or(Finding::Infeasible { reason: NOTHING_TO_TEST.into() }, |index| findings[index].clone()),
        });
        goals.collect()
    }

    fn finding(&self, variant: &Variant, tests: &Tests) -> Finding {
        if variant.projection.edges.is_empty() {
            return Finding::Infeasible { reason: NOTHING_TO_TEST.into() };
        }
        match check(&variant.spec, tests, options(self.job.settings), self.job.observer) {
            Verdict::Complete(proof) => {
                let proof = match proof {
                    Proof::Convergence => "convergence",
                    Proof::StateCounting => "state counting",
                    Proof::Exhaustion => "exhaustive search",
                };
                Finding::Covered { test: None, proof: Some(proof.into()) }
            }
            Verdict::Survivor { machine, witness } => {
                Finding::Missed { survivor: Some(self.survivor(variant, &machine, &witness)) }
            }
            Verdict::NotProved => {
                Finding::Undecided { reason: "not proved complete, and no faulty machine that passes was found".into() }
            }
        }
    }

    fn survivor(&self, variant: &Variant, machine: &Mealy, witness: &[Input]) -> Survivor {
        let (spec, alphabet) = (variant.spec.machine(), &self.variants.alphabet);
        let extra = |state: State| state.index().checked_sub(spec.states().len());
        let name = |state| {
            extra(state)
                .map_or_else(|| variant.state_name(state).clone(), |extra| format_smolstr!("<extra {}>", extra + 1))
        };
        let step = |(state, input, reply): (State, Input, Reply)| SurvivorStep {
            from: name(state),
            action: alphabet.inputs[input].clone(),
            outputs: alphabet.outputs.get(reply.output).cloned().unwrap_or_else(|| vec![FOREIGN_OUTPUT.into()]),
            to: name(reply.target),
            changed: extra(state).is_some() || spec.reply(state, input) != Some(reply),
        };
        Survivor {
            initial: name(State::INITIAL),
            transitions: machine.transitions().map(step).collect(),
            fails: witness.iter().map(|&input| alphabet.inputs[input].clone()).collect(),
        }
    }
}

/// For each input of a test, the outputs that it expects, with those of the internal steps that it spells out after it.
fn expectations(test: &WrittenTest) -> Vec<Option<Vec<SmolStr>>> {
    let mut expected: Vec<Option<Vec<SmolStr>>> = Vec::new();
    for step in &test.steps {
        match (&step.input, expected.last_mut()) {
            (Some(_), _) => expected.push(step.outputs.clone()),
            (None, Some(Some(outputs))) => outputs.extend(step.outputs.iter().flatten().cloned()),
            (None, _) => {}
        }
    }
    expected
}
