//! Makes a complete suite smaller, keeping only changes after which it is again proved complete.
//!
//! A greedy pass cannot know what later tests will prove anyway. So parts of tests are cut out, and whatever that
//! leaves unproved is repaired by another pass.

use fastrand::Rng;
use itertools::Itertools;

use super::build::{Builder, Per, Style};
use super::proof::proves;
use super::reuse::Stock;
use super::table::{Mealy, State, Word};
use super::terrain::Terrain;
use super::tries::Candidate;
use crate::logic::Budget;

pub struct Polish<'a> {
    pub terrain: &'a Terrain<'a>,
    pub stock: &'a Stock<'a>,
    pub extra_states: i32,
    pub rng: Rng,
}

impl Polish<'_> {
    /// Drops the earlier products' tests that the proof does not need: many at once, then ever fewer.
    pub fn drop_idle(&self, candidate: &mut Candidate, budget: &mut Budget) {
        let (mut reused, own): (Vec<Word>, Vec<Word>) =
            candidate.tests.words().into_iter().partition(|word| self.stock.earlier.contains(word));
        reused.sort_by_key(|word| std::cmp::Reverse(word.len()));
        let mut batch = reused.len().div_ceil(4);
        while batch > 0 {
            let mut next = 0;
            while next < reused.len() && !budget.exhausted() {
                let end = reused.len().min(next + batch);
                let tests = self.stock.start(own.iter().chain(&reused[..next]).chain(&reused[end..])).tests;
                let (proved, work) = proves(self.terrain.spec, &candidate.cover, &tests, self.extra_states, u64::MAX);
                budget.spend(work as usize);
                if proved {
                    reused.drain(next..end);
                    (candidate.score, candidate.tests) = (self.stock.score(&tests), tests);
                } else {
                    next = end;
                }
            }
            batch /= 2;
        }
    }

    /// Cuts and repairs until the budget ends. Tests from `offered` may be brought in.
    pub fn improve(&mut self, candidate: &mut Candidate, offered: &[Word], budget: &mut Budget) {
        let style = Style { words: Per::Class, allowance: 0, width: 2, debt: 1.0, ..candidate.style };
        let mut words = candidate.tests.words();
        let mut stale = 0;
        while !words.is_empty() && !budget.exhausted() && stale < 8 * candidate.tests.nodes() {
            stale += 1;
            let changed = self.change(&words, offered);
            let start = self.stock.start(&changed);
            let room = candidate.score.saturating_sub(self.stock.score(&start.tests));
            let nodes = start.tests.nodes();
            let (tests, work) = Builder::new(self.terrain, &candidate.cover, start, style, &mut self.rng).run(room);
            budget.spend(work as usize + 16 * nodes);
            let Some(tests) = tests else { continue };
            let score = self.stock.score(&tests);
            if score <= candidate.score {
                stale = if score < candidate.score { 0 } else { stale };
                words = tests.words();
                (candidate.score, candidate.tests) = (score, tests);
            }
        }
    }

    fn change(&mut self, words: &[Word], offered: &[Word]) -> Vec<Word> {
        let mut words = words.to_vec();
        if !offered.is_empty() && self.rng.bool() {
            let index = self.below(words.len());
            words[index] = offered[self.below(offered.len())].clone();
            if self.rng.bool() {
                return words;
            }
        }
        // Longer tests have more to lose.
        let mut place = self.below(words.iter().map(Vec::len).sum());
        let index = words.iter().position(|word| place.checked_sub(word.len()).map(|rest| place = rest).is_none());
        let index = index.unwrap_or(0);
        let machine = &self.terrain.spec.machine;
        let states = visits(machine, &words[index]);
        match self.rng.u32(0..8) {
            0 => _ = words.swap_remove(index),
            1 => words[index].truncate(place),
            2 => {
                let length = words[index].len().saturating_sub(1 + self.below(3));
                words[index].truncate(length);
            }
            3 | 4 => {
                let other = self.below(words.len());
                let meetings =
                    visits(machine, &words[other]).into_iter().positions(|state| state == states[place]).collect_vec();
                if other != index && !meetings.is_empty() {
                    let tail = words[other].split_off(meetings[self.below(meetings.len())]);
                    let own = words[index].splice(place.., tail).collect_vec();
                    words[other].extend(own);
                }
            }
            _ => {
                let returns =
                    (place + 1..states.len()).filter(|&end| states[end] == states[place]).take(3).collect_vec();
                let end = if returns.is_empty() { states.len() - 1 } else { returns[self.below(returns.len())] };
                words[index].drain(place..end);
            }
        }
        words
    }

    fn below(&mut self, end: usize) -> usize {
        self.rng.u32(..end as u32) as usize
    }
}

/// The state before each input of a test, and after the last.
fn visits(machine: &Mealy, word: &Word) -> Vec<State> {
    std::iter::once(State::INITIAL).chain(machine.run(State::INITIAL, word).map(|reply| reply.target)).collect()
}
