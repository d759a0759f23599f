//! The making of one complete suite, for all its products.

use itertools::Itertools;
use smol_str::SmolStr;

use super::pack::Packer;
use super::request::{check_complete, options, refused};
use super::variants::{Variant, Variants};
use crate::check::{Criterion, WrittenTest};
use crate::generate::complete::{Family, Member, State, Word};
use crate::generate::{Job, configurations};
use crate::logic::Conditions;
use crate::source::Diagnostic;
use crate::suite::{
    Coverage, Dropped, FORMAT, GoalOutcome, Outcome, Product, ProductSize, Size, Suite, TestList, counted,
};

pub fn complete_suite(job: &Job, conditions: &mut Conditions) -> Result<Suite, Box<Diagnostic>> {
    check_complete(job.settings)?;
    let variants = Variants::new(job, conditions)?;
    let mut products = variants.products(job);
    let words = job.earlier.iter().map(|test| inputs_of(test, &variants)).collect_vec();
    let given = words.iter().flatten().cloned().collect_vec();
    let mut family = Family::new(options(job.settings), &given, job.observer).of_size(variants.list.len());
    let mut members: Vec<Member> = Vec::new();
    for (product, index) in products.iter_mut().zip(&variants.variant_of) {
        let Some(variant) = index.map(|index| &variants.list[index]) else {
            product.size = Some(ProductSize::default());
            continue;
        };
        let member =
            family.add(&variant.spec).map_err(|refusal| refused(refusal, variant, &product.name, job.settings))?;
        product.size = Some(ProductSize { new: member.new, whole: member.whole, afresh: member.afresh });
        members.extend((*index == Some(members.len())).then_some(member));
    }
    let (tests, firsts) = list_tests(job, (&variants, &products), &words, (family, &members), conditions);
    let goal = |(product, index): (&Product, &Option<usize>)| GoalOutcome {
        criterion: Criterion::Complete,
        goal: goal_name(product, index.map(|index| &variants.list[index]), job),
        outcome: match index.and_then(|index| firsts[index].clone()) {
            Some(test) => Outcome::Covered { test },
            None => Outcome::Infeasible { reason: NOTHING_TO_TEST.into() },
        },
    };
    let goals = products.iter().zip(&variants.variant_of).map(goal).collect_vec();
    Ok(Suite {
        format: FORMAT.into(),
        suite: job.name.clone(),
        doc: job.doc.clone(),
        model: if job.family.is_empty() { &job.model.name } else { &job.name }.clone(),
        criteria: job.settings.cover.clone(),
        coverage: Coverage::of(&goals, true),
        size: Size { products: products.len(), tests: tests.len(), steps: tests.steps(), cost: None },
        configurations: job
            .family
            .is_empty()
            .then(|| configurations::measure(job, &variants.chosen, conditions))
            .flatten(),
        dropped: dropped(job.earlier, &words, &variants),
        products,
        tests,
        goals,
        ..Suite::default()
    })
}

pub(super) const NOTHING_TO_TEST: &str = "the product takes no input";

pub(super) fn goal_name(product: &Product, variant: Option<&Variant>, job: &Job) -> String {
    match variant.map(|variant| variant.spec.bound(job.settings.extra_states)) {
        Some(bound) => format!("every wrong {} of at most {}", product.name, counted(bound, "state")),
        None => format!("every wrong {}", product.name),
    }
}

/// A test's inputs, unless it has one that no machine takes, or expects a refusal.
pub(super) fn inputs_of(test: &WrittenTest, variants: &Variants) -> Option<Word> {
    let steps = test.steps.iter().filter_map(|step| Some((step.input.as_ref()?, step.refused)));
    steps.map(|(name, refused)| variants.alphabet.input(name).filter(|_| !refused)).collect()
}

/// All variants' tests, and the name of each variant's first.
fn list_tests(
    job: &Job,
    (variants, products): (&Variants, &[Product]),
    given: &[Option<Word>],
    (family, members): (Family, &[Member]),
    conditions: &mut Conditions,
) -> (TestList, Vec<Option<SmolStr>>) {
    let (suites, mut packer) = (family.suites(), Packer::new(variants, given, conditions));
    let add = |(index, member): (usize, &Member)| packer.add(index, &variants.list[index], &suites[member.suite]);
    let firsts = members.iter().enumerate().map(add).collect_vec();
    drop(suites);
    let products_of = variants.variant_of.iter().copied().zip(0..).into_group_map();
    let runners = |indices: &[usize]| {
        let places = indices.iter().flat_map(|&index| &products_of[&Some(index)]).sorted_unstable();
        places.map(|&place: &usize| products[place].name.clone()).collect()
    };
    let tests = TestList::from(packer.finish(job.features, job.earlier, runners));
    let needed = firsts.iter().flatten().max().map_or(0, |last| last + 1);
    let names = tests.iter().take(needed).map(|test| test.name.clone()).collect_vec();
    (tests, firsts.iter().map(|first| first.map(|place| names[place].clone())).collect())
}

fn dropped(tests: &[WrittenTest], words: &[Option<Word>], variants: &Variants) -> Vec<Dropped> {
    let runs = |word: &Word| variants.list.iter().any(|variant| variant.spec.machine().defines(State::INITIAL, word));
    let lost = tests.iter().zip(words).filter(|(_, word)| !word.as_ref().is_some_and(runs));
    let reason = "no product of this suite takes all its inputs";
    lost.map(|(test, _)| Dropped { test: test.name.text.clone(), reason: reason.to_owned() }).collect()
}
