//! The input words of each variant, spelled out as steps and merged into one list of tests.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::variants::{Variant, Variants};
use crate::check::WrittenTest;
use crate::explore::{EdgeId, Graph};
use crate::generate::complete::{Input, State, Tests, Word};
use crate::logic::{Condition, Conditions, FeatureModel, Simplifier, show};
use crate::suite::{Packed, Step, StepId, Steps, Test};

/// What tests with one heading have in common, apart from the variants that run them.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Traits {
    condition: Condition,
    tags: Vec<SmolStr>,
    /// An index among the tests that `extend` gives.
    given: Option<usize>,
}

pub struct Packer<'a> {
    conditions: &'a mut Conditions,
    /// The first of the given tests with each word, until a test has taken its name.
    given: FxHashMap<&'a [Input], usize>,
    packed: Packed,
    step_ids: FxHashMap<Arc<Step>, StepId>,
    /// Each test's place in the list. A single variant repeats no test, and needs none of this.
    places: Option<FxHashMap<Vec<StepId>, usize>>,
    /// Each test's heading, as an index into `headings`.
    heading_of: Vec<u32>,
    headings: Vec<(Traits, Vec<usize>)>,
    heading_ids: FxHashMap<(Traits, Vec<usize>), u32>,
}

/// A test being spelled out, as far as some input.
#[derive(Clone, Copy)]
struct Mark {
    state: State,
    steps: usize,
    condition: Condition,
}

impl<'a> Packer<'a> {
    pub fn new(variants: &Variants, given: &'a [Option<Word>], conditions: &'a mut Conditions) -> Self {
        let given =
            given.iter().enumerate().rev().filter_map(|(index, word)| Some((word.as_deref()?, index))).collect();
        let places = (variants.list.len() > 1).then(FxHashMap::default);
        let (packed, step_ids, heading_of, headings, heading_ids) = Default::default();
        Self { conditions, given, packed, step_ids, places, heading_of, headings, heading_ids }
    }

    /// Adds the tests of the variant at `index`, and returns the place of the first.
    pub fn add(&mut self, index: usize, variant: &Variant, tests: &Tests) -> Option<usize> {
        let (graph, projection) = (&*variant.graph, &variant.projection);
        let mut steps = Steps::new(variant.model, graph);
        let [mut path, ids] = [&projection.opening, &projection.edges]
            .map(|edges| edges.iter().map(|&edge| self.step_id(steps.step(edge))).collect_vec());
        let mut edges = projection.opening.clone();
        let condition = graph.condition_of(&edges, self.conditions);
        let mut marks = vec![Mark { state: State::INITIAL, steps: path.len(), condition }];
        let (mut cursor, mut first) = (tests.cursor(), None);
        while let Some(test) = cursor.advance() {
            marks.truncate(test.shared + 1);
            let mut mark = marks[test.shared];
            path.truncate(mark.steps);
            edges.truncate(mark.steps);
            for &input in &test.word[test.shared..] {
                let range = projection.range(mark.state, input);
                path.extend(&ids[range.clone()]);
                edges.extend(&projection.edges[range]);
                let condition = self.narrowed(mark.condition, graph, &edges[mark.steps..]);
                mark = Mark { state: projection.machine.after(mark.state, &[input]), steps: path.len(), condition };
                marks.push(mark);
            }
            let given = if self.given.is_empty() { None } else { self.given.remove(test.word) };
            let place = self.place(&path, Traits { condition: mark.condition, tags: steps.tags(&edges), given }, index);
            first.get_or_insert(place);
        }
        first
    }

    fn narrowed(&mut self, condition: Condition, graph: &Graph, edges: &[EdgeId]) -> Condition {
        let guards = edges.iter().map(|&edge| graph.edges[edge].condition).filter(|&guard| guard != Condition::TRUE);
        guards.fold(condition, |condition, guard| self.conditions.and([condition, guard]))
    }

    /// Steps that read alike are one step, from whichever machine they come.
    fn step_id(&mut self, step: Arc<Step>) -> StepId {
        match self.places {
            Some(_) => *self.step_ids.entry(step).or_insert_with_key(|step| self.packed.add_step(Arc::clone(step))),
            None => self.packed.add_step(step),
        }
    }

    fn place(&mut self, path: &[StepId], traits: Traits, variant: usize) -> usize {
        let next = self.heading_of.len();
        let place = self.places.as_mut().map_or(next, |places| *places.entry(path.to_vec()).or_insert(next));
        if place < next {
            let (traits, mut variants) = self.headings[self.heading_of[place] as usize].clone();
            variants.push(variant);
            self.heading_of[place] = self.heading(traits, &variants);
        } else {
            self.packed.push(path);
            let heading = self.heading(traits, &[variant]);
            self.heading_of.push(heading);
        }
        place
    }

    fn heading(&mut self, traits: Traits, variants: &[usize]) -> u32 {
        let is_same =
            |&&last: &&u32| self.headings[last as usize].0 == traits && self.headings[last as usize].1 == variants;
        if let Some(&last) = self.heading_of.last().filter(is_same) {
            return last;
        }
        *self.heading_ids.entry((traits, variants.to_vec())).or_insert_with_key(|heading| {
            self.headings.push(heading.clone());
            self.headings.len() as u32 - 1
        })
    }

    /// `runners` names the products of some variants.
    pub fn finish(
        self,
        features: &FeatureModel,
        given: &[WrittenTest],
        runners: impl Fn(&[usize]) -> Vec<SmolStr>,
    ) -> Packed {
        let mut simplifier = Simplifier::new(features, self.conditions);
        let (mut shown, mut names) = (FxHashMap::<Condition, SmolStr>::default(), FxHashSet::default());
        let mut heading = |index: u32| {
            let (traits, variants) = &self.headings[index as usize];
            let condition = shown.entry(traits.condition).or_insert_with(|| {
                let simple = simplifier.simplify(self.conditions, traits.condition);
                show(self.conditions, simple, features).into()
            });
            let given = traits.given.map(|index| &given[index]).filter(|test| names.insert(&test.name.text));
            Test {
                probability: None,
                name: given.map(|test| test.name.text.clone()).unwrap_or_default(),
                doc: given.and_then(|test| test.doc.clone()),
                condition: condition.clone(),
                products: runners(variants),
                tags: traits.tags.clone(),
                ..Test::default()
            }
        };
        // Headings that tests have only passed through are left out.
        let (mut used, mut numbers) = (Vec::new(), vec![None; self.headings.len()]);
        let number = |&index: &u32| {
            *numbers[index as usize].get_or_insert_with(|| {
                used.push(heading(index));
                used.len() as u32 - 1
            })
        };
        let heading_of = self.heading_of.iter().map(number).collect();
        self.packed.with_headings(used, heading_of)
    }
}
