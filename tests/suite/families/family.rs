//! A product line with one machine: what it means, and how it is written.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use itertools::Itertools;

use super::formula::{Formula, Product, has};

pub struct Family {
    /// The cost of each feature. `F0` is the root.
    pub costs: Vec<u64>,
    pub groups: Vec<Group>,
    pub constraints: Vec<Formula>,
    /// `P0`, `P1`, ...
    pub declared: Vec<Product>,
    pub guard: Formula,
    /// `S0`, which is initial, `S1`, ...
    pub states: Vec<State>,
    /// Each transition from each state, so one written under `any` comes several times.
    pub transitions: Vec<Transition>,
    /// The inputs of the tests `W0`, `W1`, ..., each with the outputs that it expects, if it says.
    pub written: Vec<Vec<(char, Option<char>)>>,
}

pub struct Group {
    pub parent: usize,
    pub kind: &'static str,
    pub members: Vec<usize>,
}

pub struct State {
    pub guard: Formula,
    pub is_final: bool,
    pub tag: Option<u32>,
}

#[derive(Clone)]
pub struct Transition {
    pub label: usize,
    pub is_shared: bool,
    pub from: usize,
    pub to: usize,
    pub input: Option<char>,
    pub output: Option<char>,
    pub guard: Formula,
    pub tag: Option<u32>,
    pub cost: u64,
}

impl Transition {
    pub fn name(&self) -> String {
        format!("S{}.t{}", self.from, self.label)
    }
}

impl Group {
    fn allows(&self, product: Product) -> bool {
        let count = self.members.iter().filter(|&&member| has(product, member)).count();
        match self.kind {
            _ if !has(product, self.parent) => count == 0,
            "mandatory" => count == self.members.len(),
            "optional" => true,
            "or" => count >= 1,
            "alternative" => count == 1,
            _ => (1..=2).contains(&count),
        }
    }
}

impl Family {
    pub fn is_valid(&self, product: Product) -> bool {
        has(product, 0)
            && self.groups.iter().all(|group| group.allows(product))
            && self.constraints.iter().all(|constraint| constraint.holds(product))
    }

    pub fn products(&self) -> Vec<Product> {
        (0..1 << self.costs.len()).filter(|&product| self.is_valid(product)).collect()
    }

    pub fn cost(&self, product: Product) -> u64 {
        self.costs.iter().enumerate().filter(|&(feature, _)| has(product, feature)).map(|(_, cost)| cost).sum()
    }

    /// Whether no state is final, or every one is.
    pub fn ends_anywhere(&self) -> bool {
        self.states.iter().map(|state| state.is_final).all_equal()
    }

    pub fn is_ending(&self, state: usize) -> bool {
        self.states[state].is_final || self.ends_anywhere()
    }

    pub fn starts(&self, product: Product) -> bool {
        self.guard.holds(product) && self.states[0].guard.holds(product)
    }

    pub fn enables(&self, product: Product, transition: &Transition) -> bool {
        [&transition.guard, &self.states[transition.from].guard, &self.states[transition.to].guard]
            .iter()
            .all(|guard| guard.holds(product))
    }

    pub fn enabled(&self, product: Product, state: usize) -> impl Iterator<Item = &Transition> + Clone {
        self.transitions.iter().filter(move |transition| transition.from == state && self.enables(product, transition))
    }

    /// The states that a product gets to from `states`, by transitions that are `open`.
    pub fn closure(&self, product: Product, mut states: Vec<usize>, open: fn(&Transition) -> bool) -> BTreeSet<usize> {
        let mut seen = BTreeSet::new();
        while let Some(state) = states.pop() {
            if seen.insert(state) {
                states.extend(self.enabled(product, state).filter(|way| open(way)).map(|way| way.to));
            }
        }
        seen
    }

    pub fn reached(&self, product: Product) -> BTreeSet<usize> {
        self.closure(product, self.starts(product).then_some(0).into_iter().collect(), |_| true)
    }

    /// The states that some product reaches, and the indices of the transitions that some product takes.
    pub fn alive(&self) -> (BTreeSet<usize>, BTreeSet<usize>) {
        let (mut states, mut transitions) = (BTreeSet::new(), BTreeSet::new());
        for product in self.products() {
            let reached = self.reached(product);
            transitions.extend(
                self.transitions.iter().positions(|way| reached.contains(&way.from) && self.enables(product, way)),
            );
            states.extend(reached);
        }
        (states, transitions)
    }

    /// Where a product may be after the steps of a written test.
    pub fn after(&self, product: Product, steps: &[(char, Option<char>)]) -> Vec<usize> {
        steps.iter().fold(self.starts(product).then_some(0).into_iter().collect(), |states, &(input, output)| {
            let states = self.closure(product, states, |way| way.input.is_none());
            let ways = states.into_iter().flat_map(|state| self.enabled(product, state));
            ways.filter(|way| way.input == Some(input) && (output.is_none() || output == way.output))
                .map(|way| way.to)
                .collect()
        })
    }

    fn tree(&self, feature: usize) -> String {
        let mut text = format!("F{feature}");
        if self.costs[feature] > 0 {
            write!(text, "(cost = {})", self.costs[feature]).unwrap();
        }
        let groups = self.groups.iter().filter(|group| group.parent == feature).map(|group| {
            format!("{} {{ {} }}", group.kind, group.members.iter().map(|&member| self.tree(member)).format(", "))
        });
        match groups.collect_vec()[..] {
            [] if feature > 0 => text,
            ref groups => format!("{text} {{ {} }}", groups.join(" ")),
        }
    }
}

fn clauses(guard: &Formula, tag: Option<u32>) -> String {
    let guard = (*guard != Formula::True).then(|| format!(" if {guard}"));
    guard.into_iter().chain(tag.map(|tag| format!(" #R{tag}"))).collect()
}

impl fmt::Display for Transition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "    t{}: {}", self.label, self.input.unwrap_or('_'))?;
        self.output.iter().try_for_each(|output| write!(f, " / {output}"))?;
        write!(f, " -> S{}{}", self.to, clauses(&self.guard, self.tag))?;
        if self.cost == 1 { writeln!(f, ";") } else { writeln!(f, " cost {};", self.cost) }
    }
}

/// Each state, transition and step of a test has a line of its own, so a diagnostic's line says what it is about.
impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "features {}", self.tree(0))?;
        self.constraints.iter().try_for_each(|constraint| writeln!(f, "constraint {constraint};"))?;
        for (index, &product) in self.declared.iter().enumerate() {
            let features = (0..self.costs.len()).filter(|&feature| has(product, feature));
            writeln!(f, "product P{index} {{ F{} }}", features.format(", F"))?;
        }
        writeln!(f, "machine M{} {{", clauses(&self.guard, None))?;
        for (index, state) in self.states.iter().enumerate() {
            let (initial, last) =
                (if index == 0 { "initial " } else { "" }, if state.is_final { "final " } else { "" });
            let own = self.transitions.iter().filter(|way| way.from == index && !way.is_shared);
            writeln!(
                f,
                "  {initial}{last}state S{index}{} {{\n{}  }}",
                clauses(&state.guard, state.tag),
                own.format("")
            )?;
        }
        if let Some(shared) = self.transitions.iter().find(|way| way.is_shared) {
            writeln!(f, "  any {{\n{shared}  }}")?;
        }
        writeln!(f, "}}")?;
        for (index, steps) in self.written.iter().enumerate() {
            let steps = steps.iter().enumerate().map(|(at, (input, output))| {
                format!(
                    "  {input}{} /* W{index}_{at} */",
                    output.map_or(String::new(), |output| format!(" / {output}"))
                )
            });
            writeln!(f, "test W{index} for M {{\n{}\n}}", steps.format(",\n"))?;
        }
        Ok(())
    }
}
