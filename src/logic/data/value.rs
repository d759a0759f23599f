//! Types and their values.

use std::fmt;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::syntax::Quoted;

/// An enum's variant is its name, and bits and octets are their digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    Int(i128),
    Text(SmolStr),
    /// One that an entity chooses, and that a test keeps under this name. Checking has seen to it that it fits wherever
    /// it goes, and that nothing depends on what it is.
    Kept(SmolStr),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    /// For a term, the range is all that it can evaluate to.
    Int {
        min: i128,
        max: i128,
    },
    Enum {
        name: SmolStr,
        variants: Arc<[SmolStr]>,
    },
    /// With the range of its length.
    Sequence {
        kind: SequenceKind,
        min: u32,
        max: u32,
    },
    /// Whole microseconds.
    Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SequenceKind {
    Text,
    Bits,
    Octets,
}

impl SequenceKind {
    /// How many characters one unit of length is written with.
    pub fn width(self) -> usize {
        if self == Self::Octets { 2 } else { 1 }
    }

    pub fn length(self, written: &str) -> usize {
        written.chars().count() / self.width()
    }

    /// The `number`th sequence of a length. They repeat when there are no more.
    pub fn nth(self, length: usize, mut number: u128) -> Value {
        let digits: &[u8] = match self {
            Self::Text => b"abcdefghijklmnopqrstuvwxyz",
            Self::Bits => b"01",
            Self::Octets => b"0123456789ABCDEF",
        };
        let mut text = vec![digits[0]; length * self.width()];
        for digit in text.iter_mut().rev() {
            *digit = digits[(number % digits.len() as u128) as usize];
            number /= digits.len() as u128;
        }
        Value::Text(text.into_iter().map(char::from).collect())
    }

    /// How many values have a length, if they can be listed.
    pub(super) fn count(self, length: u32) -> Option<u128> {
        match self {
            Self::Bits => 1_u128.checked_shl(length),
            Self::Octets => 1_u128.checked_shl(length.checked_mul(8)?),
            Self::Text => None,
        }
    }
}

impl Type {
    /// `int` with no range. Leaving it is no error of the model; it is only where splc stops counting.
    pub const UNRANGED: Self = Self::Int { min: i64::MIN as i128, max: i64::MAX as i128 };

    /// The length of `text` with no range.
    pub const LONGEST: u32 = 1 << 16;

    pub fn contains(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Bool, Value::Bool(_)) | (Self::Duration, Value::Int(_)) | (_, Value::Kept(_)) => true,
            (Self::Int { min, max }, Value::Int(value)) => (min..=max).contains(&value),
            (Self::Enum { variants, .. }, Value::Text(name)) => variants.contains(name),
            (Self::Sequence { kind, min, max }, Value::Text(text)) => {
                (*min as usize..=*max as usize).contains(&kind.length(text))
            }
            _ => false,
        }
    }

    /// As [`Self::contains`], for a value from outside, whose digits may be none.
    pub fn admits(&self, value: &Value) -> bool {
        let are_digits = match (self, value) {
            (Self::Sequence { kind: SequenceKind::Bits, .. }, Value::Text(text)) => text.chars().all(|c| c.is_digit(2)),
            (Self::Sequence { kind: SequenceKind::Octets, .. }, Value::Text(text)) => {
                text.len() % 2 == 0 && text.chars().all(|c| c.is_ascii_hexdigit())
            }
            _ => true,
        };
        are_digits && self.contains(value)
    }

    /// The smallest type with the values of both, if they are of one kind.
    pub fn hull(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Int { min, max }, Self::Int { min: low, max: high }) => {
                Some(Self::Int { min: *min.min(low), max: *max.max(high) })
            }
            (&Self::Sequence { kind, min, max }, &Self::Sequence { kind: same, min: low, max: high })
                if kind == same =>
            {
                Some(Self::Sequence { kind, min: min.min(low), max: max.max(high) })
            }
            _ => (self == other).then(|| self.clone()),
        }
    }

    /// How many values it has, if they can be listed.
    pub fn size(&self) -> Option<u128> {
        match self {
            Self::Bool => Some(2),
            Self::Int { min, max } => max.abs_diff(*min).checked_add(1),
            Self::Enum { variants, .. } => Some(variants.len() as u128),
            &Self::Sequence { kind, min, max } => {
                (min..=max).try_fold(0_u128, |sum, it| sum.checked_add(kind.count(it)?))
            }
            Self::Duration => None,
        }
    }

    /// Another value that is as long, if it is a sequence.
    pub fn refilled(&self, value: &Value, number: u128) -> Value {
        match (self, value) {
            (Self::Sequence { kind, .. }, Value::Text(text)) => kind.nth(kind.length(text), number),
            _ => value.clone(),
        }
    }

    /// Its values, the plainest first. They repeat when there are no more.
    pub fn nth(&self, number: u128) -> Value {
        let number = self.size().map_or(number, |size| number % size.max(1));
        match self {
            Self::Bool => Value::Bool(number == 1),
            &Self::Int { min, max } => {
                let (plainest, number) = (0.clamp(min, max), number as i128);
                Value::Int(if number <= max - plainest { plainest + number } else { max - number })
            }
            Self::Enum { variants, .. } => Value::Text(variants.get(number as usize).cloned().unwrap_or_default()),
            &Self::Sequence { kind, min, max } => {
                let (plainest, mut number) = (1.clamp(min, max), number);
                let is_its_length = |&length: &u32| {
                    kind.count(length).and_then(|count| number.checked_sub(count)).map(|rest| number = rest).is_none()
                };
                let length = (plainest..=max).chain(min..plainest).find(is_its_length);
                kind.nth(length.unwrap_or(plainest) as usize, number)
            }
            Self::Duration => Value::Int(number as i128),
        }
    }
}

impl Value {
    pub fn is_true(&self) -> bool {
        *self == Self::Bool(true)
    }

    /// The number that it is; 0 for a value of another kind, which checking has ruled out.
    pub fn int(&self) -> i128 {
        if let Self::Int(value) = self { *value } else { 0 }
    }

    /// A number that JSON readers could not hold becomes its digits.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Bool(value) => (*value).into(),
            Self::Int(value) => {
                serde_json::Number::from_i128(*value).map_or_else(|| value.to_string().into(), Into::into)
            }
            Self::Text(text) | Self::Kept(text) => text.as_str().into(),
        }
    }

    pub fn from_json(json: &serde_json::Value) -> Option<Self> {
        match json {
            serde_json::Value::Bool(value) => Some(Self::Bool(*value)),
            serde_json::Value::Number(number) => number.as_i128().map(Self::Int),
            serde_json::Value::String(text) => Some(Self::Text(text.into())),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Text(text) | Self::Kept(text) => Quoted(text).fmt(f),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Int { .. } if *self == Self::UNRANGED => write!(f, "int"),
            Self::Int { min, max } => write!(f, "int {min}..{max}"),
            Self::Enum { name, .. } => write!(f, "{}", Quoted(name)),
            Self::Sequence { kind, min: 0, max: Self::LONGEST } => write!(f, "{kind}"),
            Self::Sequence { kind, min, max } if min == max => write!(f, "{kind} {min}"),
            Self::Sequence { kind, min, max } => write!(f, "{kind} {min}..{max}"),
            Self::Duration => write!(f, "duration"),
        }
    }
}

impl fmt::Display for SequenceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Bits => "bits",
            Self::Octets => "octets",
        })
    }
}
