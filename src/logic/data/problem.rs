//! Facts about unknown values, and questions about what else can be true beside them.
//!
//! Equal parts of terms are kept once. A question involves only the facts that share unknowns with it, and goes to
//! [`ranges`](super::ranges) first. That knows only the length of a sequence. What it gives up on goes to one [`Circuit`].

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::circuit::{Circuit, Symbol};
use super::ranges::{ANY, Gate, GaveUp, Network, Range, TRUE, if_true};
use super::{Comparison, Leaf, SequenceKind, Term, Type, Value};
use crate::logic::{Answer, TooHard};
use crate::source::Span;

/// A part of a term. Its inputs are lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part(usize);

const TRUTH: Part = Part(0);
const FALSEHOOD: Part = Part(1);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Kind {
    Unknown(usize),
    Constant(Value),
    Gate(Gate),
    Within(Range),
    Length(SequenceKind),
}

struct Unknown {
    /// For an enum, that of the number of its variant.
    of: Type,
    /// What the facts leave of its type or, for a sequence, of its length.
    range: Range,
    /// Those that say more than its range does.
    facts: Vec<Part>,
    /// In the latest solution.
    value: Value,
    /// Whether that solution is newer than its facts.
    is_settled: bool,
}

impl Unknown {
    /// Its value as ranges have it.
    fn number(&self) -> i128 {
        match (&self.value, &self.of) {
            (Value::Bool(truth), _) => (*truth).into(),
            (Value::Text(text), Type::Sequence { kind, .. }) => kind.length(text) as i128,
            (value, _) => value.int(),
        }
    }

    /// A sequence gets the digits of `fill`, so that a system cannot pass by sending zeros, or another message's.
    fn settle(&mut self, number: i128, fill: usize) {
        self.is_settled = true;
        self.value = match self.of {
            Type::Sequence { kind, .. } => kind.nth(number as usize, fill as u128),
            Type::Bool => Value::Bool(number == 1),
            _ => Value::Int(number),
        };
    }
}

pub struct Problem {
    /// Each with its inputs, which `TRUTH` fills up, and the place where it was first computed.
    parts: IndexMap<(Kind, [Part; 3]), Option<Span>, FxBuildHasher>,
    unknowns: Vec<Unknown>,
    /// The unknown behind each part that [`Self::unknown`] has given.
    origins: FxHashMap<Part, usize>,
    is_refuted: bool,
    circuit: Option<(Circuit, FxHashMap<Part, Symbol>)>,
    /// The facts that the circuit has yet to hear of.
    untold: Vec<Part>,
    /// By part, the last search for inputs that came to it, and its place among those that this found.
    visits: Vec<(usize, usize)>,
    searches: usize,
}

impl Default for Problem {
    fn default() -> Self {
        let parts = IndexMap::with_capacity_and_hasher(64, FxBuildHasher);
        let (unknowns, origins, is_refuted, circuit, untold, visits, searches) = Default::default();
        let mut problem = Self { parts, unknowns, origins, is_refuted, circuit, untold, visits, searches };
        for truth in [true, false] {
            problem.constant(&Value::Bool(truth));
        }
        problem
    }
}

impl Problem {
    fn add(&mut self, kind: Kind, given: &[Part], span: Option<Span>) -> Part {
        let entry = self.parts.entry((kind, std::array::from_fn(|at| given.get(at).copied().unwrap_or(TRUTH))));
        let part = Part(entry.index());
        entry.or_insert(span);
        part
    }

    fn get(&self, part: Part) -> &(Kind, [Part; 3]) {
        self.parts.get_index(part.0).map(|(key, _)| key).expect("a part of this problem")
    }

    fn gate(&mut self, gate: Gate, inputs: &[Part]) -> Part {
        match (gate, inputs) {
            (Gate::Not, [TRUTH]) | (Gate::And, [FALSEHOOD, _] | [_, FALSEHOOD]) => FALSEHOOD,
            (Gate::Not, [FALSEHOOD]) => TRUTH,
            (Gate::Not, &[inner]) if let (Kind::Gate(Gate::Not), [twice, ..]) = self.get(inner) => *twice,
            (Gate::And, &[TRUTH, only] | &[only, TRUTH]) => only,
            (Gate::Choose, &[TRUTH, only, _] | &[FALSEHOOD, _, only]) => only,
            _ => self.add(Kind::Gate(gate), inputs, None),
        }
    }

    pub fn constant(&mut self, value: &Value) -> Part {
        self.add(Kind::Constant(value.clone()), &[], None)
    }

    /// Any value of a type.
    pub fn unknown(&mut self, of: &Type) -> Part {
        let (own, range) = match *of {
            Type::Int { min, max } => (of.clone(), (min, max)),
            Type::Enum { ref variants, .. } => {
                let max = variants.len().saturating_sub(1) as i128;
                (Type::Int { min: 0, max }, (0, max))
            }
            Type::Sequence { min, max, .. } => (of.clone(), (min.into(), max.into())),
            _ => (of.clone(), (0, 1)),
        };
        let (index, value) = (self.unknowns.len(), own.nth(0));
        self.unknowns.push(Unknown { of: own, range, facts: Vec::new(), value, is_settled: true });
        let mut part = self.add(Kind::Unknown(index), &[], None);
        if let Type::Enum { variants, .. } = of {
            let first = self.constant(&of.nth(0));
            part = (1..variants.len()).fold(first, |earlier, number| {
                let [name, number] = [of.nth(number as u128), Value::Int(number as i128)].map(|it| self.constant(&it));
                let is_earlier = self.gate(Gate::Less, &[part, number]);
                self.gate(Gate::Choose, &[is_earlier, earlier, name])
            });
        }
        self.origins.insert(part, index);
        part
    }

    pub fn not(&mut self, truth: Part) -> Part {
        self.gate(Gate::Not, &[truth])
    }

    pub fn all(&mut self, truths: &[Part]) -> Part {
        truths.iter().fold(TRUTH, |all, &next| self.gate(Gate::And, &[all, next]))
    }

    pub fn is(&mut self, part: Part, value: &Value) -> Part {
        let value = self.constant(value);
        self.gate(Gate::Equal, &[part, value])
    }

    pub fn term(&mut self, term: &Term, read: &dyn Fn(Leaf) -> Part) -> Part {
        self.reading(term, &mut |_, leaf| read(leaf))
    }

    /// As [`Self::term`], where the part for a leaf may have to be made.
    pub fn reading(&mut self, term: &Term, read: &mut dyn FnMut(&mut Self, Leaf) -> Part) -> Part {
        let inputs: smallvec::SmallVec<[Part; 3]> = term.operands().iter().map(|it| self.reading(it, read)).collect();
        match *term {
            Term::Constant(ref value) => self.constant(value),
            Term::Leaf(leaf) => read(self, leaf),
            Term::Not(_) => self.not(inputs[0]),
            Term::All(_) => self.all(&inputs),
            Term::Any(_) => {
                let denials = inputs.iter().map(|&input| self.not(input)).collect_vec();
                let none = self.all(&denials);
                self.not(none)
            }
            Term::Choose(_) => self.gate(Gate::Choose, &inputs),
            Term::Compare(Comparison::Equal, _) => self.gate(Gate::Equal, &inputs),
            Term::Compare(Comparison::Less, _) => self.gate(Gate::Less, &inputs),
            Term::Compare(Comparison::LessOrEqual, _) => {
                let is_greater = self.gate(Gate::Less, &[inputs[1], inputs[0]]);
                self.not(is_greater)
            }
            Term::Compute(operation, _, span) => self.add(Kind::Gate(Gate::Compute(operation)), &inputs, Some(span)),
            Term::Length(kind, _) if let (Kind::Constant(Value::Text(text)), _) = self.get(inputs[0]) => {
                self.constant(&Value::Int(kind.length(text) as i128))
            }
            Term::Length(kind, _) => self.add(Kind::Length(kind), &inputs, None),
        }
    }

    /// A number of which the facts say that it is in a range. Without this a sum would grow with each assignment.
    pub fn within(&mut self, number: Part, range: (i128, i128)) -> Part {
        self.add(Kind::Within(range), &[number], None)
    }

    pub fn require(&mut self, truth: Part) {
        self.untold.push(truth);
        let mut open = vec![truth];
        while let Some(fact) = open.pop() {
            if let (Kind::Gate(Gate::And), inputs) = self.get(fact) {
                open.extend(&inputs[..2]);
                continue;
            }
            let parts = self.inputs_of(&mut vec![fact], false);
            let is_absorbed = self.absorb(fact, &parts).unwrap_or(false);
            for part in parts {
                if let Kind::Unknown(index) = self.get(part).0 {
                    self.unknowns[index].is_settled = false;
                    self.unknowns[index].facts.extend((!is_absorbed).then_some(fact));
                }
            }
        }
    }

    /// Narrows the unknowns of a fact by it, and says whether their ranges then say it all.
    fn absorb(&mut self, fact: Part, parts: &[Part]) -> Result<bool, GaveUp> {
        let (mut network, mut open) = self.network(parts)?;
        let (mut narrow, at) = (open.clone(), self.visits[fact.0].1);
        narrow[at] = if_true(narrow[at]);
        if !network.narrow(&mut narrow)? {
            self.is_refuted = true;
            return Ok(true);
        }
        for (at, &part) in parts.iter().enumerate() {
            if let Kind::Unknown(index) = self.get(part).0 {
                (self.unknowns[index].range, open[at]) = (narrow[at], narrow[at]);
            }
        }
        Ok(network.forward(&mut open)? && open[at] == TRUE)
    }

    /// Whether `goal` can be true beside the facts that it shares unknowns with. `None` if that is too hard.
    pub fn allows(&mut self, goal: Part) -> Option<bool> {
        if goal == FALSEHOOD || self.is_refuted {
            return Some(false);
        }
        let mut truths = vec![goal];
        let parts = self.inputs_of(&mut truths, true);
        let solved = self.network(&parts).and_then(|(mut network, mut ranges)| {
            truths.iter().map(|truth| self.visits[truth.0].1).for_each(|at| ranges[at] = if_true(ranges[at]));
            network.solve(ranges)
        });
        let Ok(solution) = solved else { return self.ask_circuit(goal) };
        for (&part, &(value, _)) in parts.iter().zip(solution.iter().flatten()) {
            if let Kind::Unknown(index) = self.get(part).0 {
                self.unknowns[index].settle(value, index + 1);
            }
        }
        Some(solution.is_some())
    }

    /// For a problem without facts: values that make `goal` true, if there are any. They are plain ones, whatever was asked before.
    pub fn example(&mut self, goal: Part, unknowns: &[(Part, &Type)]) -> Result<Option<Vec<Value>>, TooHard> {
        for (index, unknown) in self.unknowns.iter_mut().enumerate() {
            unknown.value = unknown.of.refilled(&unknown.of.nth(0), index as u128 + 1);
        }
        self.allows(goal).ok_or(TooHard)?.then(|| self.solution(unknowns).ok_or(TooHard)).transpose()
    }

    /// Requires a truth if it can hold, and says whether it can.
    pub fn attempt(&mut self, wish: Part) -> bool {
        (self.allows(wish) == Some(true)).then(|| self.require(wish)).is_some()
    }

    /// Values that make all facts true, for some [unknowns](Self::unknown) with their types.
    pub fn solution(&mut self, unknowns: &[(Part, &Type)]) -> Option<Vec<Value>> {
        for index in 0..self.unknowns.len() {
            if !self.unknowns[index].is_settled {
                let own = self.add(Kind::Unknown(index), &[], None);
                let is_itself = self.gate(Gate::Equal, &[own, own]);
                self.allows(is_itself).filter(|&is_solved| is_solved)?;
            }
        }
        let value = |(part, of): &(Part, &Type)| match (of, &self.unknowns[self.origins[part]].value) {
            (Type::Enum { .. }, number) => of.nth(number.int() as u128),
            (_, value) => value.clone(),
        };
        (!self.is_refuted).then(|| unknowns.iter().map(value).collect())
    }

    /// Whether some question was too much for ranges.
    pub fn is_hard(&self) -> bool {
        self.circuit.is_some()
    }

    /// Some parts and all that they are made of, in order. With `links`, the facts about their unknowns join the `roots`.
    fn inputs_of(&mut self, roots: &mut Vec<Part>, links: bool) -> Vec<Part> {
        self.searches += 1;
        self.visits.resize(self.parts.len(), (0, 0));
        let (mut found, mut open) = (Vec::new(), roots.clone());
        while let Some(part) = open.pop() {
            if std::mem::replace(&mut self.visits[part.0].0, self.searches) != self.searches {
                found.push(part);
                match self.get(part) {
                    &(Kind::Unknown(index), _) if links => {
                        roots.extend(&self.unknowns[index].facts);
                        open.extend(&self.unknowns[index].facts);
                    }
                    (_, inputs) => open.extend(inputs),
                }
            }
        }
        found.sort_unstable();
        found.iter().enumerate().for_each(|(at, part)| self.visits[part.0].1 = at);
        found
    }

    /// For the parts that [`Self::inputs_of`] gave last, with the range of each.
    fn network(&self, parts: &[Part]) -> Result<(Network, Vec<Range>), GaveUp> {
        /// About what a small circuit costs.
        const ROOM: usize = 20_000;
        let room = ROOM + 30 * parts.len();
        let mut network = Network { gates: Vec::with_capacity(parts.len()), unknowns: Vec::new(), room };
        let (mut ranges, mut has_sequence) = (Vec::with_capacity(parts.len()), false);
        for (at, &part) in parts.iter().enumerate() {
            let (kind, inputs) = self.get(part);
            let is_sequence = |&input: &Part| matches!(self.get(input).0, Kind::Unknown(index) if matches!(self.unknowns[index].of, Type::Sequence { .. }));
            let number = |value: &Value| match *value {
                Value::Bool(truth) => truth.into(),
                Value::Int(number) => number,
                // Variants are only told apart.
                _ => part.0 as i128,
            };
            let (gate, range) = match *kind {
                Kind::Unknown(index) if self.unknowns[index].of != Type::Duration => {
                    network.unknowns.push((at, self.unknowns[index].number()));
                    has_sequence |= is_sequence(&part);
                    (Gate::Source, self.unknowns[index].range)
                }
                Kind::Length(_) if is_sequence(&inputs[0]) => (Gate::Same, ANY),
                Kind::Unknown(_) | Kind::Length(_) => return Err(GaveUp),
                Kind::Gate(_) if has_sequence && inputs.iter().any(is_sequence) => return Err(GaveUp),
                Kind::Constant(ref value) => (Gate::Source, (number(value), number(value))),
                Kind::Gate(gate) => (gate, ANY),
                Kind::Within(range) => (Gate::Same, range),
            };
            network
                .gates
                .push((gate, inputs.map(|input| if gate == Gate::Source { at } else { self.visits[input.0].1 })));
            ranges.push(range);
        }
        Ok((network, ranges))
    }

    fn ask_circuit(&mut self, goal: Part) -> Option<bool> {
        let (mut circuit, mut symbols) = self.circuit.take().unwrap_or_default();
        let facts = std::mem::take(&mut self.untold);
        for part in self.inputs_of(&mut [&facts[..], &[goal]].concat(), false) {
            if !symbols.contains_key(&part) {
                symbols.insert(part, self.symbol(part, &mut circuit, &symbols));
            }
        }
        facts.iter().for_each(|fact| circuit.require(&symbols[fact]));
        let answer = circuit.solve(&symbols[&goal]);
        let (circuit, symbols) = self.circuit.insert((circuit, symbols));
        let Answer::Sat(solution) = &answer else { return answer.is_unsat().then_some(false) };
        let values = self.unknowns.iter().enumerate().filter_map(|(index, unknown)| {
            let symbol = symbols.get(&Part(self.parts.get_index_of(&(Kind::Unknown(index), [TRUTH; 3]))?))?;
            Some(circuit.value(symbol, &unknown.of, solution).map(|value| (index, value)))
        });
        for (index, value) in values.collect::<Option<Vec<_>>>()? {
            (self.unknowns[index].value, self.unknowns[index].is_settled) = (value, true);
        }
        Some(true)
    }

    fn symbol(&self, part: Part, circuit: &mut Circuit, symbols: &FxHashMap<Part, Symbol>) -> Symbol {
        let (kind, inputs) = self.get(part);
        let [a, b, c] = inputs.map(|input| Term::Leaf(Leaf::Parameter(input.0)));
        let term = match (kind, self.parts[part.0]) {
            (&Kind::Unknown(index), _) => return circuit.unknown(&self.unknowns[index].of),
            (&Kind::Within((min, max)), _) => return circuit.narrowed(&symbols[&inputs[0]], &Type::Int { min, max }),
            (Kind::Constant(value), _) => Term::Constant(value.clone()),
            (&Kind::Length(kind), _) => Term::Length(kind, Box::new(a)),
            (&Kind::Gate(Gate::Compute(operation)), Some(span)) => Term::Compute(operation, Box::new([a, b]), span),
            (Kind::Gate(Gate::Not), _) => a.negated(),
            (Kind::Gate(Gate::And), _) => Term::All(vec![a, b]),
            (Kind::Gate(Gate::Less), _) => Term::compare(Comparison::Less, a, b),
            (Kind::Gate(Gate::Equal), _) => Term::compare(Comparison::Equal, a, b),
            (Kind::Gate(Gate::Choose), _) => Term::Choose(Box::new([a, b, c])),
            (Kind::Gate(_), _) => a,
        };
        circuit
            .term(&term, &mut |_, leaf| symbols[&if let Leaf::Parameter(at) = leaf { Part(at) } else { TRUTH }].clone())
    }
}
