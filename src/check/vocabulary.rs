//! The words that a suite is written in, for an editor to offer.

use super::settings::SETTINGS;
use super::{Criterion, Method, Objective, Order};
use crate::syntax::ast::Notation;

pub fn setting_names() -> impl Iterator<Item = &'static str> {
    SETTINGS.iter().copied()
}

/// The words that a setting takes, in a suite for a model of that notation or, if that is not known, of any.
pub fn setting_words(setting: &str, notation: Option<Notation>) -> Vec<&'static str> {
    fn all<T>(words: &[(&'static str, T)]) -> Vec<&'static str> {
        words.iter().map(|&(word, _)| word).collect()
    }
    match setting {
        "cover" => {
            let fitting = Criterion::WORDS.iter().filter(|(_, it)| notation.is_none_or(|notation| it.is_for(notation)));
            fitting.map(|&(word, _)| word).collect()
        }
        "minimize" => all(Objective::WORDS),
        "order" => all(Order::WORDS),
        "method" => all(Method::WORDS),
        "products" => vec!["fewest", "pairwise", "threewise", "all"],
        "round_trips" => vec!["true", "false"],
        "data" => vec!["boundaries", "one"],
        _ => Vec::new(),
    }
}
