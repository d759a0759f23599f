//! What the script knows of a suite. The types at the top of `script/suite.js` describe the same JSON.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use smol_str::SmolStr;

use super::View;
use super::blocks::step_in_words;
use super::curve::Curve;
use super::lacks::Lacks;
use crate::emit::drawing::{Drawing, Footprints};
use crate::emit::markup::{Tag, tag};
use crate::emit::svg::Elements;
use crate::suite::Step;

const MOST_TESTS: usize = 10_000;
const MOST_STEPS: usize = 200_000;

#[derive(Serialize)]
pub struct Data {
    elements: Vec<SmolStr>,
    /// Each distinct step once.
    steps: Vec<StepData>,
    tests: Vec<TestData>,
    products: Vec<ProductData>,
    #[serde(skip)]
    is_cut_short: bool,
}

#[derive(Serialize)]
struct StepData {
    what: String,
    moves: String,
    doc: Option<Box<str>>,
    elements: Vec<usize>,
}

#[derive(Serialize)]
struct TestData {
    name: SmolStr,
    doc: Option<Box<str>>,
    condition: SmolStr,
    tags: Vec<SmolStr>,
    products: Vec<usize>,
    steps: Vec<usize>,
    /// Where it ends on the coverage curve.
    point: [f64; 2],
}

#[derive(Serialize)]
struct ProductData {
    name: SmolStr,
    /// One bit for each feature and for each element, set if the product lacks it: see [`bits`].
    features: String,
    elements: String,
}

impl Data {
    pub fn new(view: View, drawing: Option<&Drawing>, elements: &Elements, curve: &Curve) -> Self {
        let numbers: FxHashMap<_, _> = view.products().iter().map(|product| &product.name).zip(0..).collect();
        let (mut steps, mut tests, mut total) = (IndexSet::<Arc<Step>>::new(), Vec::new(), 0);
        let mut all = view.tests().peekable();
        while let Some(test) = all.next_if(|_| tests.len() < MOST_TESTS && total < MOST_STEPS) {
            total += test.steps.len();
            tests.push(TestData {
                name: test.name.clone(),
                doc: test.doc.clone(),
                condition: test.condition.clone(),
                tags: test.tags.clone(),
                products: test.products.iter().filter_map(|name| numbers.get(name)).copied().collect(),
                steps: test.steps.iter().map(|step| steps.insert_full(step.clone()).0).collect(),
                point: curve.point_after(tests.len() + 1),
            });
        }
        let footprints = Footprints::new(view.subject.model);
        let describe =
            |step| StepData::new(step, footprints.of(step).filter_map(|(kind, name)| elements.number(kind, name)));
        let lacks = drawing.map(|drawing| Lacks::new(drawing, elements));
        let features = view.subject.features;
        let products = view.products().iter().map(|product| {
            let chosen = product.assignment(features);
            ProductData {
                name: product.name.clone(),
                features: bits(
                    features.features.iter().map(|(var, feature)| !feature.is_auxiliary && !chosen.is_on(var)),
                ),
                elements: bits(lacks.iter().flat_map(|lacks| lacks.of(&chosen, view.subject.conditions))),
            }
        });
        Self {
            elements: elements.iter().take_while(|_| drawing.is_some()).map(|element| element.name.clone()).collect(),
            steps: steps.iter().map(|step| describe(step)).collect(),
            tests,
            products: products.collect(),
            is_cut_short: all.peek().is_some(),
        }
    }

    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// With no `<` in it, nothing can end the element early.
    pub fn into_tag(self) -> Tag {
        let json = serde_json::to_string(&self).unwrap_or_default().replace('<', "\\u003c");
        tag("script").attr("type", "application/json").code(&json)
    }
}

impl StepData {
    fn new(step: &Step, elements: impl Iterator<Item = usize>) -> Self {
        let (what, moves) = step_in_words(step);
        Self { what, moves, doc: step.doc.clone(), elements: elements.unique().collect() }
    }
}

/// Four to a hexadecimal digit, the first as its lowest bit.
fn bits(bits: impl Iterator<Item = bool>) -> String {
    let digit =
        |four: &[bool]| char::from_digit(four.iter().rev().fold(0, |digit, &bit| digit * 2 + u32::from(bit)), 16);
    bits.collect_vec().chunks(4).filter_map(digit).collect()
}
