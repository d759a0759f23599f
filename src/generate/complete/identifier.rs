//! A cheap set of words that together tell a state from all its rivals.
//!
//! This is weighted set cover. Words are chosen greedily, and then a few at a time are taken out and replaced, for as
//! long as the work allowed lasts. On a machine with an error state, this one choice decides most of the suite's size.

use cranelift_entity::EntityRef;

use super::fold::{Class, Fold};
use super::probe::{Search, Site};
use super::table::{Input, State, Word};

/// A rival whose output differs at the last of a word's first `length` inputs.
#[derive(Clone, Copy)]
pub struct Hit {
    pub rival: State,
    pub length: usize,
    /// Whether the suite shows this of the rival.
    pub known: bool,
}

#[derive(Clone)]
pub struct Probe {
    pub word: Word,
    pub hits: Vec<Hit>,
}

impl Probe {
    pub fn new(fold: &Fold, state: State, word: Word, rivals: &[State]) -> Self {
        let hits = rivals.iter().filter_map(|&rival| hit(fold, state, &word, rival)).collect();
        Self { word, hits }
    }
}

fn hit(fold: &Fold, state: State, word: &[Input], rival: State) -> Option<Hit> {
    let replies = fold.machine.run(state, word).zip(fold.machine.run(rival, word));
    let length = 1 + replies.take_while(|(a, b)| a != b).position(|(a, b)| a.output != b.output)?;
    Some(Hit { rival, length, known: fold.find(Class::basis(rival), &word[..length]).is_some() })
}

/// How many words hit each state.
struct Counts {
    known: Vec<u32>,
    any: Vec<u32>,
}

impl Counts {
    fn new(states: usize, probes: &[Probe]) -> Self {
        let mut counts = Self { known: vec![0; states], any: vec![0; states] };
        for hit in probes.iter().flat_map(|probe| &probe.hits) {
            counts.known[hit.rival.index()] += u32::from(hit.known);
            counts.any[hit.rival.index()] += 1;
        }
        counts
    }

    fn needs(&self, hit: &Hit) -> bool {
        if hit.known { self.known[hit.rival.index()] == 1 } else { self.any[hit.rival.index()] == 1 }
    }

    fn remove(&mut self, hit: &Hit) {
        self.known[hit.rival.index()] -= u32::from(hit.known);
        self.any[hit.rival.index()] -= 1;
    }
}

/// Words that hit all of `rivals`, no dearer than `start` if that does. At least one fresh set is tried.
pub fn identifier(search: &mut Search, rivals: &[State], start: &[Word], allowance: u64) -> Vec<Probe> {
    let site = search.site;
    let mut best = complete(search, rivals, Vec::new());
    if !start.is_empty() {
        let probes = start.iter().map(|word| Probe::new(site.fold, site.state, word.clone(), rivals)).collect();
        let old = complete(search, rivals, probes);
        if old.0 <= best.0 {
            best = old;
        }
    }
    let mut stale = 0;
    while search.work < allowance && stale < 4 + 6 * best.1.len().pow(2) {
        let mut kept = best.1.clone();
        search.rng.shuffle(&mut kept);
        kept.truncate(kept.len().saturating_sub(search.rng.u32(1..=4) as usize));
        search.noise = 0.6 * search.rng.f32();
        let other = complete(search, rivals, kept);
        stale = if other.0 < best.0 { 0 } else { stale + 1 };
        if other.0 <= best.0 {
            best = other;
        }
    }
    best.1
}

/// Adds words until every rival is hit, drops what that makes needless, and returns the cost too.
fn complete(search: &mut Search, rivals: &[State], mut probes: Vec<Probe>) -> (f32, Vec<Probe>) {
    let site = search.site;
    let states = site.fold.machine.states().len();
    let mut done: Vec<bool> = Counts::new(states, &probes).any.iter().map(|&count| count > 0).collect();
    let mut left = rivals.to_vec();
    loop {
        left.retain(|rival| !done[rival.index()]);
        if left.is_empty() {
            break;
        }
        let found = search.best_word(&left);
        let probe = Probe::new(site.fold, site.state, found.word, rivals);
        probe.hits.iter().for_each(|hit| done[hit.rival.index()] |= hit.known || found.pays_debts);
        probes.push(probe);
    }
    search.work += 50 + 4 * (probes.len() * rivals.len()) as u64;
    let mut counts = Counts::new(states, &probes);
    probes.retain_mut(|probe| shorten(site, probe, &mut counts));
    let debts = rivals.iter().filter(|rival| counts.known[rival.index()] == 0).count();
    (probes.iter().map(|probe| site.price(&probe.word)).sum::<f32>() + site.debt * debts as f32, probes)
}

/// Cuts a word back to the last hit that no other word makes, and says whether anything is left.
fn shorten(site: &Site, probe: &mut Probe, counts: &mut Counts) -> bool {
    let length = probe.hits.iter().filter(|hit| counts.needs(hit)).map(|hit| hit.length).max().unwrap_or(0);
    if length == 0 || site.price(&probe.word[..length]) <= site.price(&probe.word) {
        probe.word.truncate(length);
        probe.hits.extract_if(.., |hit| hit.length > length).for_each(|hit| counts.remove(&hit));
    }
    length > 0
}
