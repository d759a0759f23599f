//! What other languages and word processors write, and what is meant by it.

use super::token::Kind;

/// The tokens that `text` may stand for, likeliest first.
pub fn meant_by(text: &str) -> &'static [Kind] {
    LOOKALIKES.iter().find(|(written, _)| written.eq_ignore_ascii_case(text)).map_or(&[], |(_, meant)| meant)
}

const LOOKALIKES: &[(&str, &[Kind])] = &[
    ("&", &[Kind::And]),
    ("and", &[Kind::And]),
    ("∧", &[Kind::And]),
    ("|", &[Kind::Or]),
    ("or", &[Kind::Or]),
    ("∨", &[Kind::Or]),
    ("not", &[Kind::Bang]),
    ("~", &[Kind::Bang]),
    ("¬", &[Kind::Bang]),
    ("implies", &[Kind::Implies]),
    ("requires", &[Kind::Implies]),
    ("⇒", &[Kind::Implies]),
    ("⇔", &[Kind::Iff]),
    ("iff", &[Kind::Iff, Kind::If]),
    ("→", &[Kind::Arrow, Kind::Implies]),
    ("->", &[Kind::Implies]),
    ("=>", &[Kind::Arrow, Kind::GreaterOrEqual]),
    (">", &[Kind::Arrow, Kind::Then]),
    ("=", &[Kind::Becomes, Kind::Equal, Kind::Colon]),
    (":=", &[Kind::Is, Kind::Equal]),
    ("==", &[Kind::Is, Kind::Becomes]),
    (":", &[Kind::Is, Kind::Becomes, Kind::Semicolon]),
    (";", &[Kind::Comma]),
    (",", &[Kind::Semicolon]),
    ("≤", &[Kind::LessOrEqual]),
    ("≥", &[Kind::GreaterOrEqual]),
    ("≠", &[Kind::NotEqual]),
    ("−", &[Kind::Minus]),
    ("…", &[Kind::Dots]),
    ("]", &[Kind::CloseParen]),
    (")", &[Kind::CloseBracket, Kind::CloseBrace]),
];
