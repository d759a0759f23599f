//! Suites and errors for seeded random machines, against the interpreter on all their products.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;
use splc::source::{Code, Diagnostic, MemoryFiles};
use splc::{BuildRequest, Compiler};

use super::interpreter::{FEATURES, Line, Message, Product};
use super::list;
use super::random::Shape;
use crate::families::{Fault, ensure, for_seeds};

/// Those that satisfy `H => F || G`.
const PRODUCTS: [Product; 7] = [0b000, 0b001, 0b010, 0b011, 0b101, 0b110, 0b111];

const SETTINGS: [&str; 5] = [
    "cover = transitions;",
    "cover = transitions; data = one;",
    "cover = transitions; products = all;",
    "cover = transitions, refusals; minimize = steps;",
    "cover = transitions, unspecified;",
];

#[test]
fn one_part() {
    for_seeds(100, |rng| case(rng, Shape { parts: 1, is_careless: false }));
}

#[test]
fn two_parts() {
    for_seeds(40, |rng| case(rng, Shape { parts: 2, is_careless: false }));
}

#[test]
fn three_parts() {
    for_seeds(10, |rng| case(rng, Shape { parts: 3, is_careless: false }));
}

#[test]
fn an_overflow_is_reported_exactly_when_it_can_happen() {
    for (parts, seeds) in [(1, 60), (2, 20)] {
        for_seeds(seeds, |rng| case(rng, Shape { parts, is_careless: true }));
    }
}

fn case(rng: &mut Rng, shape: Shape) -> (String, Result<(), Fault>) {
    let (line, settings) = (Line::random(rng, shape), SETTINGS[rng.u32(..SETTINGS.len() as u32) as usize]);
    let spec = format!("{line}suite S for {} {{ {settings} }}\n", line.model());
    let verdict = judge(&line, build(&spec), settings.contains("products = all"));
    (spec, verdict)
}

fn build(spec: &str) -> Result<Value, Vec<Diagnostic>> {
    let files = MemoryFiles::default().with("line.spl", spec);
    let mut compiler = Compiler::new(&files);
    let project = compiler.load("line.spl".as_ref(), None);
    let built = project.and_then(|mut project| compiler.build(&mut project, &BuildRequest::default()));
    let suite = built.map(|built| serde_json::to_value(&built[0].suite).unwrap());
    suite.ok_or_else(|| compiler.take_diagnostics().into_iter().filter(Diagnostic::is_error).collect())
}

fn judge(line: &Line, built: Result<Value, Vec<Diagnostic>>, on_each_product: bool) -> Result<(), Fault> {
    let overflows = PRODUCTS.iter().any(|&one| line.explore(one).values().flatten().any(|step| step.overflows));
    let suite = match built {
        Ok(suite) => suite,
        Err(errors) => {
            let is_right = overflows && errors.iter().all(|error| error.code == Code::OutOfRange);
            ensure!(is_right, "the build fails", "{errors:?}");
            return Ok(());
        }
    };
    ensure!(!overflows, "an overflow is missed");
    let mut taken = BTreeSet::new();
    for product in list(&suite["products"]) {
        let has = |index: &usize| list(&product["features"]).contains(&FEATURES[*index].into());
        let bits = (0..FEATURES.len()).filter(has).map(|index| 1 << index).sum();
        ensure!(PRODUCTS.contains(&bits), "a product is not valid", "{product}");
        let tests = list(&suite["tests"]).iter().filter(|test| list(&test["products"]).contains(&product["name"]));
        let here: BTreeSet<String> = tests.map(|test| replay(line, bits, test)).flatten_ok().try_collect()?;
        ensure!(!on_each_product || here == line.testable(bits), "a product's tests miss a transition", "{product}");
        taken.extend(here);
    }
    let testable: BTreeSet<String> = PRODUCTS.iter().flat_map(|&product| line.testable(product)).collect();
    ensure!(taken == testable, "the tests miss a transition", "{:?}", testable.difference(&taken));
    let goals = list(&suite["goals"]).iter().filter(|goal| goal["criterion"] == "transitions").collect_vec();
    let count = line.parts.iter().flat_map(|part| (0..part.states.len()).flat_map(|state| part.leaving(state))).count();
    ensure!(goals.len() == count, "the goals are miscounted", "{} for {count}", goals.len());
    for goal in goals {
        let name = goal["goal"].as_str().unwrap();
        let expected = if testable.contains(&name[name.find('S').unwrap()..]) { "covered" } else { "infeasible" };
        ensure!(goal["outcome"] == expected, "a goal has the wrong outcome", "{goal} is {expected}");
    }
    Ok(())
}

/// The transitions that the test takes.
fn replay(line: &Line, product: Product, test: &Value) -> Result<Vec<String>, Fault> {
    let message = |name: &Value, of: &Value| -> Message { (name.as_str().unwrap().into(), of["args"][0].as_i64()) };
    let (mut world, mut taken, inputs) = (line.start(product), Vec::new(), line.inputs());
    for written in list(&test["steps"]) {
        let input = message(&written["action"], written);
        ensure!(inputs.contains(&input), "the tester cannot send an input", "{written}");
        let step = line.step(product, &world, &input);
        ensure!(
            step.is_none() == (written["refused"] == true),
            "a refusal is wrong",
            "{product:03b} {world:?} {written}"
        );
        let Some(step) = step else { continue };
        let expected = list(&written["expect"]).iter().map(|output| message(&output["name"], output)).collect_vec();
        ensure!(expected == step.outputs, "the outputs differ", "{product:03b} {world:?} {written} {:?}", step.outputs);
        taken.extend(step.taken);
        world = step.world;
    }
    ensure!(line.can_end(&world), "a test ends too soon", "{product:03b} {test}");
    Ok(taken)
}
