//! The tests that exist before a suite is made, and what a suite costs given them.

use rustc_hash::FxHashSet;

use super::build::Start;
use super::table::{Input, Word};
use super::trie::Tests;

/// A new test must be written and reviewed as well as run, so each of its inputs counts this many times over.
const NEW_WEIGHT: u64 = 4;

pub struct Stock<'a> {
    /// Tests that the suite must contain, each defined in the machine.
    pub kept: &'a [Word],
    /// The tests that earlier products have.
    pub earlier: &'a FxHashSet<Word>,
}

impl Stock<'_> {
    /// The kept tests and `words`. To continue an earlier product's test is to write a new one.
    pub fn start<W: AsRef<[Input]>>(&self, words: impl IntoIterator<Item = W> + Clone) -> Start {
        let is_earlier = |word: &W| !self.earlier.is_empty() && self.earlier.contains(word.as_ref());
        let mut tests: Tests = words.clone().into_iter().filter(is_earlier).collect();
        let sealed = tests.nodes();
        words.into_iter().filter(|word| !is_earlier(word)).for_each(|word| tests.add(word.as_ref()));
        self.kept.iter().for_each(|word| tests.add(word));
        Start { tests, sealed }
    }

    /// The size of the tests that no earlier product has.
    pub fn new_size(&self, tests: &Tests) -> u64 {
        if self.earlier.is_empty() {
            return tests.size();
        }
        let mut cursor = tests.cursor();
        let size = |word: &[Input]| if self.earlier.contains(word) { 0 } else { word.len() as u64 + 1 };
        std::iter::from_fn(|| cursor.advance().map(|test| size(test.word))).sum()
    }

    pub fn score(&self, tests: &Tests) -> u64 {
        tests.size() + if self.earlier.is_empty() { 0 } else { NEW_WEIGHT * self.new_size(tests) }
    }
}
