//! Random product lines for the interpreter, and their text. They are deterministic, and deliveries go only to later parts.

use std::fmt;
use std::rc::Rc;

use fastrand::Rng;
use itertools::Itertools;

use super::interpreter::{Expr, FEATURES, LARGEST, Line, Part, Transition, View, has_parameter, largest_argument};

const STATES: usize = 3;
const DELIVERIES: [&str; 2] = ["m0", "m1"];

#[derive(Clone, Copy)]
pub struct Shape {
    pub parts: usize,
    /// Whether a few assignments may leave their variable's range.
    pub is_careless: bool,
}

type Operator = (&'static str, fn(i64, i64) -> i64);

fn expr(text: impl ToString, value: impl Fn(View) -> i64 + 'static) -> Expr {
    Expr { text: text.to_string(), value: Rc::new(value) }
}

fn number(value: i64) -> Expr {
    expr(value, move |_| value)
}

fn binary(left: Expr, (sign, apply): Operator, right: Expr) -> Expr {
    let (a, b) = (&left.text, &right.text);
    let text = if matches!(sign, "min" | "max") { format!("{sign}({a}, {b})") } else { format!("({a} {sign} {b})") };
    expr(text, move |view| apply((left.value)(view), (right.value)(view)))
}

fn not(inner: Expr) -> Expr {
    expr(format!("!{}", inner.text), move |view| 1 - (inner.value)(view))
}

fn constant() -> Expr {
    expr("K", |view| if view.product & 1 == 1 { 2 } else { 1 })
}

struct Author<'a> {
    rng: &'a mut Rng,
    shape: Shape,
    part: usize,
    has_parameter: bool,
    labels: usize,
}

impl Author<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.rng.u32(..count as u32) as usize
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    fn sometimes<T>(&mut self, one_in: usize, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.below(one_in) == 0).then(|| make(self))
    }

    fn feature(&mut self) -> Expr {
        let index = self.below(FEATURES.len());
        let feature = expr(FEATURES[index], move |view| i64::from(view.product >> index & 1));
        if self.below(3) == 0 { not(feature) } else { feature }
    }

    fn int(&mut self, depth: u32) -> Expr {
        const SAFE: [Operator; 5] =
            [("+", |a, b| a + b), ("-", |a, b| a - b), ("*", |a, b| a * b), ("min", i64::min), ("max", i64::max)];
        const DIVIDING: [Operator; 2] = [("/", |a, b| a / b), ("%", |a, b| a % b)];
        let (own, other, variable) = (self.part, self.below(self.shape.parts), self.below(2));
        match self.below(if depth == 0 { 7 } else { 13 }) {
            0 => number(self.below(4) as i64),
            1 => constant(),
            2 | 3 if self.has_parameter => expr("p", |view| view.argument),
            4 if other != own => {
                expr(format!("P{other}.v{variable}"), move |view| view.world.variables[other][variable])
            }
            2..7 => expr(format!("v{variable}"), move |view| view.world.variables[own][variable]),
            7 => binary(self.int(depth - 1), self.pick(&DIVIDING), self.pick(&[constant(), number(2), number(-3)])),
            8 => {
                let (test, then, otherwise) = (self.truth(depth - 1), self.int(depth - 1), self.int(depth - 1));
                let text = format!("({} ? {} : abs({}))", test.text, then.text, otherwise.text);
                expr(text, move |it| if (test.value)(it) == 1 { (then.value)(it) } else { (otherwise.value)(it).abs() })
            }
            _ => binary(self.int(depth - 1), self.pick(&SAFE), self.int(depth - 1)),
        }
    }

    fn truth(&mut self, depth: u32) -> Expr {
        const COMPARING: [Operator; 6] = [
            ("==", |a, b| (a == b).into()),
            ("!=", |a, b| (a != b).into()),
            ("<", |a, b| (a < b).into()),
            ("<=", |a, b| (a <= b).into()),
            (">", |a, b| (a > b).into()),
            (">=", |a, b| (a >= b).into()),
        ];
        const JOINING: [Operator; 3] = [("&&", |a, b| a & b), ("||", |a, b| a | b), ("=>", |a, b| (1 - a) | b)];
        let (other, state) = (self.below(self.shape.parts), self.below(STATES));
        match self.below(7) {
            0 => self.feature(),
            1 => expr(format!("P{other}.S{state}"), move |view| (view.world.states[other] == Some(state)).into()),
            2 | 3 if depth > 0 => binary(self.truth(depth - 1), self.pick(&JOINING), self.truth(depth - 1)),
            _ => binary(self.int(depth), self.pick(&COMPARING), self.int(0)),
        }
    }

    fn in_range(&mut self) -> Expr {
        binary(binary(self.int(1), ("min", i64::min), number(LARGEST)), ("max", i64::max), number(0))
    }

    fn assignment(&mut self) -> (usize, Expr) {
        // With three parts one variable of each stays as it is, to keep the states few.
        let (own, variable) = (self.part, self.below(if self.shape.parts < 3 { 2 } else { 1 }));
        let old = expr(format!("v{variable}"), move |view| view.world.variables[own][variable]);
        let next = binary(old, ("+", |a, b| a + b), number(1));
        let value = match self.below(6) {
            0 if self.shape.is_careless => next,
            0 | 1 => binary(next, ("%", |a, b| a % b), number(LARGEST + 1)),
            _ => self.in_range(),
        };
        (variable, value)
    }

    fn output(&mut self) -> (&'static str, Option<Expr>) {
        let name = self.pick(&[&["ok", "show"], &DELIVERIES[self.part..self.shape.parts - 1].repeat(2)[..]].concat());
        (name, has_parameter(name).then(|| if name == "show" { self.int(1) } else { self.in_range() }))
    }

    fn transition(&mut self, input: &'static str, condition: Option<Expr>, when: Option<Expr>) -> Transition {
        self.labels += 1;
        // Only the guard reads a wide argument, so that splc can still decide every goal.
        self.has_parameter &= largest_argument(input) == LARGEST;
        Transition {
            label: format!("t{}", self.labels),
            input,
            outputs: (0..self.below(3)).map(|_| self.output()).collect(),
            target: Some(self.below(STATES + 1)).filter(|&state| state < STATES),
            condition,
            when,
            block: (0..self.below(3)).map(|_| self.assignment()).collect(),
        }
    }

    /// For each input none, one, or two of which no product can take both at once.
    fn transitions(&mut self, one_in: usize) -> Vec<Transition> {
        let mut transitions = Vec::new();
        for &input in ["a", "b", "c"].iter().chain(&DELIVERIES[..self.part]) {
            if self.below(one_in) > 0 {
                continue;
            }
            self.has_parameter = has_parameter(input);
            let (condition, when) = (self.sometimes(3, Self::feature), self.sometimes(2, |it| it.truth(1)));
            transitions.push(self.transition(input, condition.clone(), when.clone()));
            match (condition, when, self.below(3)) {
                (Some(condition), _, 0) => transitions.push(self.transition(input, Some(not(condition)), None)),
                (_, Some(when), 1) => transitions.push(self.transition(input, None, Some(not(when)))),
                _ => {}
            }
        }
        transitions
    }

    fn part(&mut self, part: usize) -> Part {
        self.part = part;
        Part {
            condition: self.sometimes(2, Self::feature).filter(|_| part > 0),
            initial: [number(0), self.pick(&[number(0), number(LARGEST), constant()])],
            must_return: self.below(4) == 0,
            states: (0..STATES).map(|_| self.transitions(2)).collect(),
            any: self.transitions(6),
        }
    }
}

impl Line {
    pub fn random(rng: &mut Rng, shape: Shape) -> Self {
        let mut author = Author { rng, shape, part: 0, has_parameter: false, labels: 0 };
        Self { parts: (0..shape.parts).map(|part| author.part(part)).collect() }
    }

    pub fn model(&self) -> &'static str {
        if self.parts.len() == 1 { "P0" } else { "Whole" }
    }
}

fn clause(word: &str, expr: &Option<Expr>) -> String {
    expr.as_ref().map(|expr| format!(" {word} {}", expr.text)).unwrap_or_default()
}

impl fmt::Display for Transition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "    {}: {}", self.label, self.input)?;
        if has_parameter(self.input) {
            write!(f, "(p: int 0..{})", largest_argument(self.input))?;
        }
        for (index, (name, argument)) in self.outputs.iter().enumerate() {
            write!(f, "{} {name}", if index == 0 { " /" } else { "," })?;
            argument.iter().try_for_each(|argument| write!(f, "({})", argument.text))?;
        }
        self.target.iter().try_for_each(|target| write!(f, " -> S{target}"))?;
        let block = self.block.iter().map(|(variable, value)| format!(" v{variable} := {};", value.text)).join("");
        let end = if block.is_empty() { ";".to_owned() } else { format!(" {{{block} }}") };
        writeln!(f, "{}{}{end}", clause("if", &self.condition), clause("when", &self.when))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "features R {{ optional {{ F, G, H }} }}\nconstraint H => F || G;\nconst K = F ? 2 : 1;")?;
        for (index, part) in self.parts.iter().enumerate() {
            writeln!(f, "machine P{index}{} {{", clause("if", &part.condition))?;
            for (variable, initial) in part.initial.iter().enumerate() {
                writeln!(f, "  var v{variable}: int 0..{LARGEST} = {};", initial.text)?;
            }
            write!(f, "  initial{}", if part.must_return { " final" } else { "" })?;
            for (state, transitions) in part.states.iter().enumerate() {
                writeln!(f, "  state S{state} {{\n{}  }}", transitions.iter().format(""))?;
            }
            writeln!(f, "  any {{\n{}  }}\n}}", part.any.iter().format(""))?;
        }
        let parts = (0..self.parts.len()).map(|index| format!("P{index}")).join(" || ");
        if self.parts.len() > 1 { writeln!(f, "machine Whole = {parts};") } else { Ok(()) }
    }
}
