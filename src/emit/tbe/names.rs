//! The model's names as identifiers. Each gets a prefix, so none is a keyword of TTCN or of the C++ made from it, and
//! two names never become one.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::Id;

/// What is longer is cut short, which keeps file names within every system's limit.
const LONGEST: usize = 80;

/// Letter case makes no difference here, because some identifiers become file names.
pub struct Names {
    /// For each identifier that is taken, the next number to try after it.
    taken: FxHashMap<String, usize>,
}

impl Names {
    /// No identifier will be a word of these texts.
    pub fn besides(texts: &[&str]) -> Self {
        let words = texts.iter().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        Self { taken: words.map(|word| (word.to_ascii_lowercase(), 2)).collect() }
    }

    pub fn fresh(&mut self, prefix: &str, name: &str) -> Id {
        let mut stem = prefix.to_owned();
        for c in name.chars() {
            match c {
                _ if stem.len() >= LONGEST => break,
                _ if c.is_ascii_alphanumeric() => stem.push(c),
                _ if c.is_alphanumeric() => _ = write!(stem, "u{:04X}", u32::from(c)),
                _ if !stem.is_empty() && !stem.ends_with('_') => stem.push('_'),
                _ => {}
            }
        }
        let stem = if stem.len() > prefix.len() { stem.trim_end_matches('_').to_owned() } else { stem + "x" };
        let mut id = stem.clone();
        while self.taken.contains_key(&id.to_ascii_lowercase()) {
            let next = self.taken.entry(stem.to_ascii_lowercase()).or_insert(2);
            id = format!("{stem}_{next}");
            *next += 1;
        }
        self.taken.insert(id.to_ascii_lowercase(), 2);
        id.into()
    }
}
