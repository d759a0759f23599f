//! What `check` finds, and the products that it gives as witnesses.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use splc::Compiler;
use splc::source::{Diagnostic, MemoryFiles};

use super::family::{Family, Transition};
use super::formula::{Product, has, number};
use super::random::{MIDDLING, SMALL, Shape};
use super::{Fault, ensure, for_seeds};

#[test]
fn small_families() {
    for_seeds(600, |rng| case(rng, &SMALL));
}

#[test]
fn middling_families() {
    for_seeds(12, |rng| case(rng, &MIDDLING));
}

fn case(rng: &mut Rng, shape: &Shape) -> (String, Result<(), Fault>) {
    let mut family = Family::random(rng, shape);
    family.written = [(); 2].map(|()| family.random_test(rng)).into_iter().filter(|steps| !steps.is_empty()).collect();
    let spec = family.to_string();
    let files = MemoryFiles::default().with("family.spl", spec.as_str());
    let mut compiler = Compiler::new(&files);
    if let Some(mut project) = compiler.load("family.spl".as_ref(), None) {
        compiler.lint(&mut project, None);
    }
    let verdict = compare(&family, &spec, &compiler.take_diagnostics());
    (spec, verdict)
}

fn compare(family: &Family, spec: &str, diagnostics: &[Diagnostic]) -> Result<(), Fault> {
    let mut found = BTreeSet::new();
    for diagnostic in diagnostics {
        let subject = |label: usize| subject(spec, diagnostic.labels[label].span.range());
        let code = diagnostic.code.as_str();
        if code == "W014" {
            let (product, labels) = (witness(family, diagnostic)?, [0, 1].map(|label| number(&subject(label))));
            let clash = clashes(family, product).find(|pair| pair.iter().all(|way| labels.contains(&way.label)));
            ensure!(clash.is_some(), "a witness has no such clash", "{diagnostic:?}");
            found.insert(nondeterminism(clash.unwrap()[0]));
        } else {
            let is_real = code != "W013" || traps(family, witness(family, diagnostic)?).contains(&number(&subject(0)));
            ensure!(is_real, "a witness is not trapped", "{diagnostic:?}");
            found.insert(format!("{code} {}", subject(0)));
        }
    }
    let products = family.products();
    let expected: BTreeSet<String> = [of_features, of_reachability, of_behaviour, of_tests]
        .iter()
        .flat_map(|find| find(family, &products))
        .collect();
    ensure!(expected.is_subset(&found), "a finding is missing", "{:?}", expected.difference(&found).collect_vec());
    ensure!(found.is_subset(&expected), "a finding is false", "{:?}", found.difference(&expected).collect_vec());
    Ok(())
}

/// The feature, machine, state, transition or step of a test that is written at a place.
fn subject(spec: &str, place: std::ops::Range<usize>) -> String {
    let line = spec[spec[..place.start].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap();
    let words = line.split([' ', ':']);
    let name = words.into_iter().find(|word| word.starts_with(['M', 'S', 't', 'W']) && *word != "test");
    name.filter(|_| !line.starts_with("features")).unwrap_or(&spec[place]).to_owned()
}

/// The product that a note names, or lists as a `product` item would.
fn witness(family: &Family, diagnostic: &Diagnostic) -> Result<Product, Fault> {
    let mut product = 1;
    for word in diagnostic.notes[0].split([' ', ',', '`']) {
        product |= match word.chars().next() {
            Some('P') => family.declared[number(word)],
            Some('F') => 1 << number(word),
            _ => 0,
        };
    }
    for group in family.groups.iter().rev() {
        product |= Product::from(group.members.iter().any(|&member| has(product, member))) << group.parent;
    }
    ensure!(family.is_valid(product), "a witness is no valid product", "{diagnostic:?}");
    Ok(product)
}

fn of_features(family: &Family, products: &[Product]) -> Vec<String> {
    let members = family.groups.iter().flat_map(|group| group.members.iter().map(move |&member| (group, member)));
    let finding = |(group, member): (&super::family::Group, usize)| {
        let with_parent = products.iter().filter(|&&product| has(product, group.parent));
        match with_parent.map(|&product| has(product, member)).all_equal_value() {
            Ok(true) if group.kind != "mandatory" => Some(format!("W003 F{member}")),
            _ => products.iter().all(|&product| !has(product, member)).then(|| format!("W002 F{member}")),
        }
    };
    members.filter_map(finding).collect()
}

/// A transition from a state that is itself reported is left out, unless it has a fault of its own or a tag.
fn of_reachability(family: &Family, products: &[Product]) -> Vec<String> {
    let (states, transitions) = family.alive();
    if states.is_empty() {
        let mut tags = family.states.iter().map(|state| state.tag).chain(family.transitions.iter().map(|way| way.tag));
        return vec![format!("{} M", if tags.any(|tag| tag.is_some()) { "E022" } else { "W010" })];
    }
    let is_impossible = |guard: &super::formula::Formula| !products.iter().any(|&product| guard.holds(product));
    let code = |tag: Option<u32>, guard, otherwise| match tag {
        Some(_) => Some("E022"),
        None if is_impossible(guard) => Some("W010"),
        None => otherwise,
    };
    let mut found = Vec::new();
    for (index, state) in family.states.iter().enumerate().filter(|(index, _)| !states.contains(index)) {
        found.extend(code(state.tag, &state.guard, Some("W011")).map(|code| format!("{code} S{index}")));
    }
    let taken = transitions.iter().map(|&index| family.transitions[index].label).collect_vec();
    for way in family.transitions.iter().filter(|way| !taken.contains(&way.label)) {
        let code = code(way.tag, &way.guard, states.contains(&way.from).then_some("W012"));
        found.extend(code.map(|code| format!("{code} t{}", way.label)));
    }
    found
}

fn clashes(family: &Family, product: Product) -> impl Iterator<Item = [&Transition; 2]> {
    let pairs =
        family.reached(product).into_iter().flat_map(move |state| family.enabled(product, state).array_combinations());
    pairs.filter(|[a, b]| a.input == b.input && (a.to, a.output) != (b.to, b.output))
}

fn nondeterminism(way: &Transition) -> String {
    format!("W014 S{} {:?}", way.from, way.input)
}

fn traps(family: &Family, product: Product) -> Vec<usize> {
    let is_trap =
        |&state: &usize| !family.closure(product, vec![state], |_| true).iter().any(|&end| family.is_ending(end));
    family.reached(product).into_iter().filter(is_trap).collect()
}

fn of_behaviour(family: &Family, products: &[Product]) -> Vec<String> {
    let clashing = products.iter().flat_map(|&product| clashes(family, product)).map(|[way, _]| nondeterminism(way));
    clashing
        .chain(products.iter().flat_map(|&product| traps(family, product)).map(|state| format!("W013 S{state}")))
        .collect()
}

fn of_tests(family: &Family, products: &[Product]) -> Vec<String> {
    let finding = |(index, steps): (usize, &Vec<_>)| {
        let fails = |&taken: &usize| products.iter().all(|&product| family.after(product, &steps[..taken]).is_empty());
        Some(format!("E023 W{index}_{}", (1..=steps.len()).find(fails)? - 1))
    };
    family.written.iter().enumerate().filter_map(finding).collect()
}
