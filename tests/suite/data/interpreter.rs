//! A plain interpreter for machines with data and parts, written from the language reference. It shares no code with splc.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use itertools::Itertools;

pub const FEATURES: [&str; 3] = ["F", "G", "H"];
/// Every variable is an `int 0..LARGEST`.
pub const LARGEST: i64 = 3;

/// A bit for each of [`FEATURES`].
pub type Product = u8;

/// An expression, as text and as a function. A Boolean is 0 or 1.
#[derive(Clone)]
pub struct Expr {
    pub text: String,
    pub value: Rc<dyn Fn(View) -> i64>,
}

/// What an expression can read.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub product: Product,
    pub world: &'a World,
    pub argument: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct World {
    /// `None` for a part that the product lacks.
    pub states: Vec<Option<usize>>,
    pub variables: Vec<[i64; 2]>,
}

pub struct Part {
    pub condition: Option<Expr>,
    pub initial: [Expr; 2],
    /// Whether the first state is marked final.
    pub must_return: bool,
    pub states: Vec<Vec<Transition>>,
    pub any: Vec<Transition>,
}

#[derive(Clone)]
pub struct Transition {
    pub label: String,
    pub input: &'static str,
    pub outputs: Vec<(&'static str, Option<Expr>)>,
    pub target: Option<usize>,
    pub condition: Option<Expr>,
    pub when: Option<Expr>,
    pub block: Vec<(usize, Expr)>,
}

pub type Message = (String, Option<i64>);

/// What one input of the tester leads to.
pub struct Step {
    pub world: World,
    pub outputs: Vec<Message>,
    /// As `S0.t1`. No two parts have a label in common.
    pub taken: Vec<String>,
    pub overflows: bool,
}

pub struct Line {
    pub parts: Vec<Part>,
}

pub fn has_parameter(message: &str) -> bool {
    !matches!(message, "a" | "ok" | "m1")
}

/// That of `c` has too many values for splc to try them all.
pub fn largest_argument(input: &str) -> i64 {
    if input == "c" { 17 } else { LARGEST }
}

fn holds(guard: &Option<Expr>, view: View) -> bool {
    guard.as_ref().is_none_or(|guard| (guard.value)(view) == 1)
}

impl Part {
    pub fn transitions(&self) -> impl Iterator<Item = &Transition> {
        self.states.iter().flatten().chain(&self.any)
    }

    pub fn leaving(&self, state: usize) -> impl Iterator<Item = &Transition> {
        let own = &self.states[state];
        own.iter().chain(self.any.iter().filter(move |shared| own.iter().all(|own| own.input != shared.input)))
    }
}

impl Line {
    pub fn start(&self, product: Product) -> World {
        let view = View { product, world: &World { states: vec![], variables: vec![] }, argument: 0 };
        World {
            states: self.parts.iter().map(|part| holds(&part.condition, view).then_some(0)).collect(),
            variables: self.parts.iter().map(|part| part.initial.each_ref().map(|it| (it.value)(view))).collect(),
        }
    }

    pub fn can_end(&self, world: &World) -> bool {
        self.parts.iter().zip(&world.states).all(|(part, state)| !part.must_return || state.unwrap_or(0) == 0)
    }

    fn transitions(&self) -> impl Iterator<Item = &Transition> {
        self.parts.iter().flat_map(Part::transitions)
    }

    fn is_delivered(&self, name: &str) -> bool {
        self.transitions().any(|one| one.input == name)
            && self.transitions().flat_map(|one| &one.outputs).any(|output| output.0 == name)
    }

    /// All that the tester can send.
    pub fn inputs(&self) -> Vec<Message> {
        let names = self.transitions().map(|one| one.input).unique().filter(|name| !self.is_delivered(name));
        let values =
            |name| if has_parameter(name) { (0..=largest_argument(name)).map(Some).collect() } else { vec![None] };
        names.flat_map(|name| values(name).into_iter().map(|value| (name.to_owned(), value))).collect()
    }

    /// `None` if the input is refused.
    pub fn step(&self, product: Product, world: &World, input: &Message) -> Option<Step> {
        let mut step = Step { world: world.clone(), outputs: vec![], taken: vec![], overflows: false };
        let mut pending = VecDeque::from([input.clone()]);
        while let Some((name, argument)) = pending.pop_front() {
            let before = step.world.clone();
            let view = View { product, world: &before, argument: argument.unwrap_or(0) };
            for (index, part) in self.parts.iter().enumerate() {
                let Some(state) = before.states[index] else { continue };
                let is_enabled =
                    |one: &&Transition| one.input == name && holds(&one.condition, view) && holds(&one.when, view);
                let Some(transition) = part.leaving(state).find(is_enabled) else { continue };
                step.taken.push(format!("S{state}.{}", transition.label));
                for (name, argument) in &transition.outputs {
                    let message = (name.to_string(), argument.as_ref().map(|argument| (argument.value)(view)));
                    if self.is_delivered(name) { pending.push_back(message) } else { step.outputs.push(message) }
                }
                let mut own = before.clone();
                for (variable, value) in &transition.block {
                    own.variables[index][*variable] = (value.value)(View { world: &own, ..view });
                    step.overflows |= !(0..=LARGEST).contains(&own.variables[index][*variable]);
                }
                step.world.variables[index] = own.variables[index];
                step.world.states[index] = Some(transition.target.unwrap_or(state));
            }
        }
        (!step.taken.is_empty()).then_some(step)
    }

    /// Every step from every world that the product can reach without an overflow.
    pub fn explore(&self, product: Product) -> BTreeMap<World, Vec<Step>> {
        let (mut steps, mut open, inputs) = (BTreeMap::new(), vec![self.start(product)], self.inputs());
        while let Some(world) = open.pop() {
            steps.entry(world).or_insert_with_key(|world| {
                let from_here = inputs.iter().filter_map(|input| self.step(product, world, input)).collect_vec();
                open.extend(from_here.iter().filter(|step| !step.overflows).map(|step| step.world.clone()));
                from_here
            });
        }
        steps
    }

    /// The transitions that some test of the product takes.
    pub fn testable(&self, product: Product) -> BTreeSet<String> {
        let steps = self.explore(product);
        let mut live: BTreeSet<&World> = steps.keys().filter(|world| self.can_end(world)).collect();
        loop {
            let count = live.len();
            for (world, from_here) in &steps {
                if from_here.iter().any(|step| live.contains(&step.world)) {
                    live.insert(world);
                }
            }
            if live.len() == count {
                let useful = steps.values().flatten().filter(|step| live.contains(&step.world));
                return useful.flat_map(|step| step.taken.clone()).collect();
            }
        }
    }
}
