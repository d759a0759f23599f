//! Conditions over the features `F0`, `F1`, ...

use std::fmt;

/// A set of features, one bit for each.
pub type Product = u32;

pub fn has(product: Product, feature: usize) -> bool {
    product >> feature & 1 == 1
}

/// The number in a name such as `F3`.
pub fn number(name: &str) -> usize {
    name[1..].parse().unwrap_or_else(|_| panic!("`{name}` has no number"))
}

/// From the loosest to the tightest.
pub const OPERATORS: [&str; 4] = ["<=>", "=>", "||", "&&"];

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    True,
    Feature(usize),
    Not(Box<Formula>),
    Binary(&'static str, Box<[Formula; 2]>),
}

impl Formula {
    pub fn holds(&self, product: Product) -> bool {
        match self {
            Self::True => true,
            Self::Feature(feature) => has(product, *feature),
            Self::Not(inner) => !inner.holds(product),
            Self::Binary(operator, sides) => {
                let (left, right) = (sides[0].holds(product), sides[1].holds(product));
                match *operator {
                    "<=>" => left == right,
                    "=>" => !left || right,
                    "||" => left || right,
                    _ => left && right,
                }
            }
        }
    }

    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let depth = |at: usize| text[..at].matches('(').count() - text[..at].matches(')').count();
        for operator in OPERATORS {
            if let Some((at, _)) = text.match_indices(operator).find(|&(at, _)| depth(at) == 0) {
                return Self::Binary(operator, Box::new([&text[..at], &text[at + operator.len()..]].map(Self::parse)));
            }
        }
        match text.split_at(1) {
            ("!", rest) => Self::Not(Box::new(Self::parse(rest))),
            ("(", rest) => Self::parse(&rest[..rest.len() - 1]),
            ("t", "rue") => Self::True,
            ("f", "alse") => Self::Not(Box::new(Self::True)),
            _ => Self::Feature(number(text)),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::True => write!(f, "true"),
            Self::Feature(feature) => write!(f, "F{feature}"),
            Self::Not(inner) => write!(f, "!{inner}"),
            Self::Binary(operator, sides) => write!(f, "({} {operator} {})", sides[0], sides[1]),
        }
    }
}
