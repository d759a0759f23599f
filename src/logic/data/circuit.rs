//! Terms as circuits for the SAT solver, so that wide values are solved for and never listed.
//!
//! A number is in two's complement, and each operation is as wide as its result needs, so nothing wraps. Terms can only
//! compare sequences and take their length, so a sequence is just a length and an identity. Every real value has such a
//! form, which makes "unsatisfiable" a proof; a solution counts only if there are real values for it.

use itertools::Itertools;
use smol_str::SmolStr;

use super::{Arithmetic, Comparison, Leaf, SequenceKind, Term, Type, Value};
use crate::logic::{Answer, Assignment, Clauses, Cnf, Lit, Solver};

/// A number's bits, the lowest first. The last is the sign.
type Word = Vec<Lit>;

/// Wider products are left to the caller as unknown.
const WIDEST: usize = 256;
const IDENTITY_BITS: usize = 12;

#[derive(Clone, Debug)]
pub struct Symbol {
    /// A truth is one bit, and a sequence or a variant its identity.
    bits: Word,
    /// In characters.
    length: Word,
}

pub struct Circuit {
    solver: Solver,
    truth: Lit,
    /// The texts that terms spell out. Each has its index as its identity.
    texts: Vec<SmolStr>,
    unknown_texts: Vec<Symbol>,
    is_too_wide: bool,
}

impl Default for Circuit {
    fn default() -> Self {
        let mut solver = Solver::new(&Cnf::default());
        let truth = solver.new_var().on();
        solver.add_clause(&[truth]);
        Self { solver, truth, texts: Vec::new(), unknown_texts: Vec::new(), is_too_wide: false }
    }
}

impl Circuit {
    pub fn constant(&mut self, value: &Value) -> Symbol {
        match value {
            Value::Bool(value) => plain(vec![self.bit(*value)]),
            Value::Int(value) => plain(self.number(*value)),
            Value::Text(text) | Value::Kept(text) => {
                let identity = self.texts.iter().position(|known| known == text).unwrap_or(self.texts.len());
                self.texts.extend((identity == self.texts.len()).then(|| text.clone()));
                self.is_too_wide |= self.texts.len() > 1 << (IDENTITY_BITS - 1);
                Symbol { bits: self.number(identity as i128), length: self.number(text.chars().count() as i128) }
            }
        }
    }

    /// Any value of a type.
    pub fn unknown(&mut self, of: &Type) -> Symbol {
        match of {
            Type::Bool | Type::Duration => plain(vec![self.solver.new_var().on()]),
            Type::Int { min, max } => plain(self.between(*min, *max)),
            Type::Enum { variants, .. } => variants.iter().fold(plain(vec![!self.truth]), |other, variant| {
                let (this, is_this) = (self.constant(&Value::Text(variant.clone())), self.solver.new_var().on());
                if other.length.is_empty() { this } else { self.either(is_this, &this, &other) }
            }),
            Type::Sequence { kind, min, max } => {
                let units = self.between((*min).into(), (*max).into());
                let length = if kind.width() == 2 { [vec![!self.truth], units].concat() } else { units };
                let symbol = Symbol { bits: self.between(0, (1 << IDENTITY_BITS) - 1), length };
                (*min..=(*max).min(2)).for_each(|length| self.spell_out(&symbol, *kind, length));
                self.unknown_texts.push(symbol.clone());
                symbol
            }
        }
    }

    /// Where a length has only a few values, a sequence of that length is one of them, and so cannot differ from them all.
    fn spell_out(&mut self, sequence: &Symbol, kind: SequenceKind, length: u32) {
        let Some(count) = kind.count(length).or((length == 0).then_some(1)).filter(|&count| count <= 4) else { return };
        let values = (0..count).map(|number| self.constant(&kind.nth(length as usize, number))).collect_vec();
        let mut clause = values.iter().map(|value| self.equal(&sequence.bits, &value.bits)).collect_vec();
        clause.push(!self.equal(&sequence.length, &values[0].length));
        self.solver.add_clause(&clause);
    }

    pub fn term(&mut self, term: &Term, read: &mut dyn FnMut(&mut Self, Leaf) -> Symbol) -> Symbol {
        let operands: Vec<Symbol> = term.operands().iter().map(|operand| self.term(operand, read)).collect();
        let truths = || operands.iter().map(|operand| operand.bits[0]);
        plain(match term {
            Term::Constant(value) => return self.constant(value),
            Term::Leaf(leaf) => return read(self, *leaf),
            Term::Choose(_) => return self.either(operands[0].bits[0], &operands[1], &operands[2]),
            Term::Not(_) => vec![!operands[0].bits[0]],
            Term::All(_) => vec![truths().fold(self.truth, |all, next| self.and(all, next))],
            Term::Any(_) => vec![!truths().fold(self.truth, |none, next| self.and(none, !next))],
            Term::Length(kind, _) if operands[0].length.len() >= kind.width() => {
                operands[0].length[kind.width() - 1..].to_vec()
            }
            Term::Length(..) => self.number(0),
            Term::Compare(Comparison::Equal, _) => vec![self.same(&operands[0], &operands[1])],
            Term::Compare(Comparison::Less, _) => vec![self.less(&operands[0].bits, &operands[1].bits)],
            Term::Compare(Comparison::LessOrEqual, _) => vec![!self.less(&operands[1].bits, &operands[0].bits)],
            Term::Compute(operation, ..) => self.compute(*operation, &operands[0].bits, &operands[1].bits),
        })
    }

    pub fn require(&mut self, truth: &Symbol) {
        self.solver.add_clause(&truth.bits[..1]);
    }

    /// Requires a symbol to be a value of a type, and gives it in no more bits than the type has.
    pub fn narrowed(&mut self, symbol: &Symbol, of: &Type) -> Symbol {
        let some = self.unknown(of);
        let same = self.same(symbol, &some);
        self.solver.add_clause(&[same]);
        some
    }

    /// Looks for a solution in which `goal` is true as well.
    pub fn solve(&mut self, goal: &Symbol) -> Answer {
        if self.is_too_wide {
            return Answer::Unknown;
        }
        // An unknown with the identity of a text that is spelled out is that text, and has its length.
        for (unknown, text) in itertools::iproduct!(self.unknown_texts.clone(), self.texts.clone()) {
            let known = self.constant(&Value::Text(text));
            let (is_it, is_as_long) =
                (self.equal(&unknown.bits, &known.bits), self.equal(&unknown.length, &known.length));
            self.solver.add_clause(&[!is_it, is_as_long]);
        }
        self.solver.solve(&goal.bits[..1])
    }

    /// The value of a symbol of that type in a solution. `None` if a length has fewer values than the solution has identities.
    pub fn value(&self, symbol: &Symbol, of: &Type, solution: &Assignment) -> Option<Value> {
        let number = |word: &[Lit]| {
            let sign = -i128::from(word.last().is_some_and(|&bit| solution.satisfies(bit)));
            word.iter().rev().fold(sign, |high, &bit| high.wrapping_shl(1) | i128::from(solution.satisfies(bit)))
        };
        let identity = number(&symbol.bits);
        match (of, self.texts.get(identity as usize)) {
            (Type::Bool, _) => Some(Value::Bool(solution.satisfies(symbol.bits[0]))),
            (Type::Int { .. } | Type::Duration, _) => Some(Value::Int(identity)),
            (_, Some(text)) => Some(Value::Text(text.clone())).filter(|value| of.admits(value)),
            (Type::Sequence { kind, .. }, None) => {
                let length = number(&symbol.length);
                let alike =
                    self.unknown_texts.iter().filter(|it| number(&it.length) == length).map(|it| number(&it.bits));
                let rank = alike.filter(|other| (self.texts.len() as i128..identity).contains(other)).unique().count();
                let all =
                    (1..=(rank + self.texts.len() + 1) as u128).map(|it| kind.nth(length as usize / kind.width(), it));
                all.unique()
                    .filter(|value| !self.texts.iter().any(|text| *value == Value::Text(text.clone())))
                    .nth(rank)
            }
            (Type::Enum { .. }, None) => Some(of.nth(0)),
        }
    }

    fn bit(&self, value: bool) -> Lit {
        if value { self.truth } else { !self.truth }
    }

    fn number(&self, value: i128) -> Word {
        let width = 129 - if value < 0 { value.leading_ones() } else { value.leading_zeros() };
        (0..width).map(|bit| self.bit(value >> bit.min(127) & 1 == 1)).collect()
    }

    fn between(&mut self, min: i128, max: i128) -> Word {
        let (low, high) = (self.number(min), self.number(max));
        let mut word: Word = (1..low.len().max(high.len())).map(|_| self.solver.new_var().on()).collect();
        word.push(if min >= 0 { !self.truth } else { self.solver.new_var().on() });
        for outside in [self.less(&word, &low), self.less(&high, &word)] {
            self.solver.add_clause(&[!outside]);
        }
        word
    }

    fn choose(&mut self, test: Lit, then: Lit, otherwise: Lit) -> Lit {
        match (test, then, otherwise) {
            _ if test == self.truth || then == otherwise => then,
            _ if test == !self.truth => otherwise,
            _ if then == !otherwise && then.var() == self.truth.var() => {
                if then == self.truth {
                    test
                } else {
                    !test
                }
            }
            _ => {
                let out = self.solver.new_var().on();
                for clause in [
                    [!test, !then, out],
                    [!test, then, !out],
                    [test, !otherwise, out],
                    [test, otherwise, !out],
                    [!then, !otherwise, out],
                    [then, otherwise, !out],
                ] {
                    self.solver.add_clause(&clause);
                }
                out
            }
        }
    }

    fn and(&mut self, a: Lit, b: Lit) -> Lit {
        self.choose(a, b, !self.truth)
    }

    fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        self.choose(a, !b, b)
    }

    fn either_word(&mut self, test: Lit, then: &[Lit], otherwise: &[Lit]) -> Word {
        (0..then.len().max(otherwise.len()))
            .map(|at| self.choose(test, digit(then, at), digit(otherwise, at)))
            .collect()
    }

    fn either(&mut self, test: Lit, then: &Symbol, otherwise: &Symbol) -> Symbol {
        Symbol {
            bits: self.either_word(test, &then.bits, &otherwise.bits),
            length: self.either_word(test, &then.length, &otherwise.length),
        }
    }

    fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        (0..a.len().max(b.len())).fold(self.truth, |so_far, at| {
            let differ = self.xor(digit(a, at), digit(b, at));
            self.and(so_far, !differ)
        })
    }

    fn same(&mut self, a: &Symbol, b: &Symbol) -> Lit {
        let (bits, length) = (self.equal(&a.bits, &b.bits), self.equal(&a.length, &b.length));
        self.and(bits, length)
    }

    fn less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let sign = a.len().max(b.len()) - 1;
        (0..=sign).fold(!self.truth, |lower, at| {
            let differ = self.xor(digit(a, at), digit(b, at));
            self.choose(differ, digit(if at == sign { a } else { b }, at), lower)
        })
    }

    /// `a + b`, or `a - b`, in `width` bits.
    fn sum(&mut self, a: &[Lit], b: &[Lit], subtract: bool, width: usize) -> Word {
        let mut carry = self.bit(subtract);
        let mut add = |at: usize| {
            let (a, b) = (digit(a, at), if subtract { !digit(b, at) } else { digit(b, at) });
            let differ = self.xor(a, b);
            let bit = self.xor(differ, carry);
            carry = self.choose(differ, carry, a);
            bit
        };
        (0..width).map(&mut add).collect()
    }

    fn negate_if(&mut self, test: Lit, word: &[Lit]) -> Word {
        let negated = self.sum(&[!self.truth], word, true, word.len() + 1);
        self.either_word(test, &negated, word)
    }

    fn compute(&mut self, operation: Arithmetic, a: &[Lit], b: &[Lit]) -> Word {
        let zero = vec![!self.truth];
        self.is_too_wide |= a.len() + b.len() > WIDEST;
        match operation {
            _ if self.is_too_wide => zero,
            Arithmetic::Add | Arithmetic::Subtract => {
                self.sum(a, b, operation == Arithmetic::Subtract, a.len().max(b.len()) + 1)
            }
            Arithmetic::Multiply => {
                let (width, (long, short)) = (a.len() + b.len(), if a.len() < b.len() { (b, a) } else { (a, b) });
                short.iter().enumerate().fold(zero, |total, (shift, &bit)| {
                    let row: Word =
                        [vec![!self.truth; shift], long.iter().map(|&digit| self.and(bit, digit)).collect()].concat();
                    // The sign bit counts negatively.
                    self.sum(&total, &row, shift == short.len() - 1, width)
                })
            }
            Arithmetic::Divide | Arithmetic::Remainder => {
                let (a_sign, b_sign) = (digit(a, a.len()), digit(b, b.len()));
                let (dividend, divisor) = (self.negate_if(a_sign, a), self.negate_if(b_sign, b));
                let (mut rest, mut quotient) = (zero.clone(), zero);
                for &bit in dividend.iter().rev() {
                    rest.insert(0, bit);
                    let less = self.sum(&rest, &divisor, true, divisor.len() + 2);
                    let fits = !digit(&less, less.len());
                    rest = self.either_word(fits, &less, &rest);
                    rest.truncate(divisor.len());
                    quotient.insert(0, fits);
                }
                let differ = self.xor(a_sign, b_sign);
                if operation == Arithmetic::Divide {
                    self.negate_if(differ, &quotient)
                } else {
                    self.negate_if(a_sign, &rest)
                }
            }
        }
    }
}

fn plain(bits: Word) -> Symbol {
    Symbol { bits, length: Vec::new() }
}

/// A bit of a number, which past its width is its sign.
fn digit(word: &[Lit], at: usize) -> Lit {
    word[at.min(word.len() - 1)]
}
