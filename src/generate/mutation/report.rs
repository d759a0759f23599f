//! The fates of mutants as a [`Score`], with each killing test spelled out once.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use super::change::Mutant;
use crate::check::declared_name;
use crate::explore::{EdgeId, Graph};
use crate::generate::Job;
use crate::logic::{Assignment, Conditions, Simplifier, show};
use crate::suite::{Operator, OperatorScore, ProductNames, Score, Steps, SurvivingMutant, Test, name_tests};

pub enum Fate {
    Killed,
    Equivalent,
    /// It survives, and this test would kill it on this product.
    Killable(Assignment, Killer),
    Undecided,
}

pub enum Killer {
    Path(Vec<EdgeId>),
    /// One that has a name and its values.
    Test(Box<Test>),
}

pub struct Report<'a> {
    job: &'a Job<'a>,
    graph: &'a Graph,
    operators: [OperatorScore; Operator::ALL.len()],
    /// Each with the index of its test.
    survivors: Vec<(SurvivingMutant, Option<usize>)>,
    /// By path or name, and the index of the product.
    tests: IndexMap<(Vec<EdgeId>, SmolStr, usize), Option<Test>, FxBuildHasher>,
    products: IndexSet<Assignment, FxBuildHasher>,
}

impl<'a> Report<'a> {
    pub fn new(job: &'a Job<'a>, graph: &'a Graph) -> Self {
        let operators = Operator::ALL.map(|operator| OperatorScore { operator, mutants: 0, killed: 0, equivalent: 0 });
        let (survivors, tests, products) = Default::default();
        Self { job, graph, operators, survivors, tests, products }
    }

    pub fn add(&mut self, mutant: &Mutant, fate: Fate, conditions: &Conditions) {
        let (model, operator) = (self.job.model, mutant.change.operator());
        let counts = &mut self.operators[operator as usize];
        counts.mutants += 1;
        let test = match fate {
            Fate::Killed => return counts.killed += 1,
            Fate::Equivalent => return counts.equivalent += 1,
            Fate::Undecided => None,
            Fate::Killable(product, killer) => {
                let product = self.products.insert_full(product).0;
                let (key, test) = match killer {
                    Killer::Path(path) => ((path, SmolStr::default(), product), None),
                    Killer::Test(test) => ((Vec::new(), test.name.clone(), product), Some(*test)),
                };
                Some(self.tests.insert_full(key, test).0)
            }
        };
        let (transition, change) =
            (model.rules[mutant.rule].name.clone(), mutant.describe(model, self.job.features, conditions));
        self.survivors.push((SurvivingMutant { operator, transition, change, test: None }, test));
    }

    /// Of `possible` mutants, for so many tests, of which so many cannot be run.
    pub fn finish(self, possible: u64, (tests, invalid): (usize, usize), conditions: &mut Conditions) -> Score {
        let (&Job { model, features, declared, .. }, graph) = (self.job, self.graph);
        let named = self.products.iter().map(|product| (declared_name(declared, features, product), product));
        let products = ProductNames::new(features).describe(&named.collect_vec());
        let (mut steps, mut simplifier) = (Steps::new(model, graph), Simplifier::new(features, conditions));
        let test = |((path, _, product), known): (&(Vec<EdgeId>, _, usize), &Option<Test>)| {
            let test = known.clone().unwrap_or_else(|| {
                let condition = graph.condition_along(path, conditions);
                let condition = simplifier.simplify(conditions, condition);
                let steps = path.iter().map(|&edge| steps.step(edge)).collect();
                Test { condition: show(conditions, condition, features).into(), steps, ..Test::default() }
            });
            Test { name: SmolStr::default(), products: vec![products[*product].name.clone()], ..test }
        };
        let mut killers = self.tests.iter().map(test).collect_vec();
        name_tests(&mut killers);
        let killers = killers.into_iter().map(Arc::new).collect_vec();
        let with_test = |(survivor, test): (_, Option<usize>)| SurvivingMutant {
            test: test.map(|index| Arc::clone(&killers[index])),
            ..survivor
        };
        let sum = |count: fn(&OperatorScore) -> usize| self.operators.iter().map(count).sum::<usize>();
        let (mutants, killed, equivalent) = (sum(|it| it.mutants), sum(|it| it.killed), sum(|it| it.equivalent));
        Score {
            suite: self.job.name.clone(),
            model: model.name.clone(),
            tests,
            invalid,
            possible,
            mutants,
            killed,
            equivalent,
            score: if mutants == equivalent { 1.0 } else { killed as f64 / (mutants - equivalent) as f64 },
            operators: self.operators.into_iter().filter(|it| it.mutants > 0).collect(),
            products,
            survivors: self.survivors.into_iter().map(with_test).collect(),
        }
    }
}
