//! The search for one good word to tell a state from many rivals at once.
//!
//! A beam search follows the rivals down each word. A rival is *hit* when its output differs, and *lost* when it falls
//! into the same state or lacks the input. A hit counts only if the suite has shown what the rival does on that word;
//! otherwise it is a *debt*, to be paid by running the word after the rival too. A word's value is its price, its
//! debts, and a guess at the words still needed for the rivals that it leaves.

use std::hash::{Hash, Hasher};

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use fastrand::Rng;
use rustc_hash::{FxHashSet, FxHasher};

use super::fold::{Class, Fold};
use super::separation::Separation;
use super::table::{Input, Reply, State, Word};

/// Inputs are ranked on about this many rivals; only the best are then tried on all.
const SAMPLE: usize = 48;

/// Where words are wanted, and what things cost there.
pub struct Site<'a> {
    pub fold: &'a Fold<'a>,
    pub separation: &'a Separation,
    /// Natural logarithms, by argument.
    pub logs: &'a [f32],
    pub state: State,
    /// What the suite has here already.
    pub class: Option<Class>,
    /// The inputs that each word needs before it.
    pub entry: f32,
    /// For each state, the cost of getting back to work from a test that ends in it.
    pub exits: &'a [f32],
    /// The cost of a typical word, with its entry and exit.
    pub typical: f32,
    pub debt: f32,
}

#[derive(Clone, Copy)]
struct Rival {
    state: State,
    class: PackedOption<Class>,
}

/// How far a word has come, and what it has cost up to there.
#[derive(Clone, Copy)]
struct Reach {
    state: State,
    class: Option<Class>,
    paid: f32,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    lost: usize,
    debts: usize,
    alive: usize,
    /// The living rivals that would be debts.
    unknown: usize,
    /// The longest of the shortest words to a living rival.
    far: u16,
}

struct Partial {
    word: Word,
    reach: Reach,
    tally: Tally,
    rivals: Vec<Rival>,
}

/// A word that hits at least one rival.
pub struct Found {
    pub word: Word,
    /// Whether paying its debts looks cheaper than leaving them to other words.
    pub pays_debts: bool,
    value: f32,
}

impl Site<'_> {
    fn start(&self) -> Reach {
        self.arrive(Reach { state: self.state, class: self.class, paid: self.entry })
    }

    fn advance(&self, reach: Reach, input: Input, target: State) -> Reach {
        let class = reach.class.and_then(|class| self.fold.child(class, input));
        self.arrive(Reach { state: target, class, paid: reach.paid + 1.0 })
    }

    /// Continuing a test saves the entry, and that test's exit.
    fn arrive(&self, reach: Reach) -> Reach {
        let continues = reach.class.is_some_and(|class| self.fold.has_leaf(class));
        if continues { Reach { paid: -self.exits[reach.state.index()], ..reach } } else { reach }
    }

    fn finish(&self, reach: Reach) -> f32 {
        if reach.class.is_some() { 0.0 } else { reach.paid + self.exits[reach.state.index()] }
    }

    pub fn price(&self, word: &[Input]) -> f32 {
        let steps = word.iter().zip(self.fold.machine.run(self.state, word));
        self.finish(steps.fold(self.start(), |reach, (&input, reply)| self.advance(reach, input, reply.target)))
    }

    /// Gives `input` to the rivals, and passes those that live on to `keep`.
    #[inline]
    fn tally(&self, rivals: impl Iterator<Item = Rival>, step: (Input, Reply), mut keep: impl FnMut(Rival)) -> Tally {
        let (input, expected) = step;
        let lengths = self.separation.row(expected.target);
        let mut tally = Tally::default();
        for rival in rivals {
            let Some(reply) = self.fold.machine.reply(rival.state, input).filter(|&reply| reply != expected) else {
                tally.lost += 1;
                continue;
            };
            let class = rival.class.expand().and_then(|class| self.fold.child(class, input));
            if reply.output != expected.output {
                tally.debts += usize::from(class.is_none());
            } else {
                tally.alive += 1;
                tally.unknown += usize::from(class.is_none());
                tally.far = tally.far.max(lengths[reply.target.index()]);
                keep(Rival { state: reply.target, class: class.into() });
            }
        }
        tally
    }

    fn extend(&self, partial: &Partial, step: (Input, Reply)) -> Partial {
        let mut rivals = Vec::new();
        let tally = self.tally(partial.rivals.iter().copied(), step, |rival| rivals.push(rival));
        Partial {
            word: [&partial.word[..], &[step.0]].concat(),
            reach: self.advance(partial.reach, step.0, step.1.target),
            tally: tally.after(partial.tally, 1),
            rivals,
        }
    }
}

impl Tally {
    /// The tally of a whole word, from that of its last input on one in `stride` of the rivals.
    fn after(self, before: Self, stride: usize) -> Self {
        Self {
            lost: before.lost + self.lost * stride,
            debts: before.debts + self.debts * stride,
            alive: self.alive * stride,
            unknown: self.unknown * stride,
            far: self.far,
        }
    }
}

pub struct Search<'a> {
    pub site: &'a Site<'a>,
    pub rng: &'a mut Rng,
    pub width: usize,
    /// By what fraction values are blurred, so that repeated searches differ.
    pub noise: f32,
    pub work: u64,
}

impl Search<'_> {
    pub fn best_word(&mut self, rivals: &[State]) -> Found {
        let (site, total) = (self.site, rivals.len());
        let root = Partial {
            word: Word::new(),
            reach: site.start(),
            tally: Tally { alive: total, ..Tally::default() },
            rivals: rivals.iter().map(|&state| Rival { state, class: Class::basis(state).into() }).collect(),
        };
        let mut best = self.fallback(&root, rivals);
        let mut seen = FxHashSet::from_iter([fingerprint(&root)]);
        let mut patience = best.word.len() + 3;
        let mut beam = vec![root];
        while !beam.is_empty() && patience > 0 {
            patience -= 1;
            let mut next = Vec::new();
            for (index, step) in self.promising(&beam, total, best.value) {
                let partial = site.extend(&beam[index], step);
                self.work += 40 + 2 * beam[index].rivals.len() as u64;
                let (value, pays_debts) = self.stop_value(partial.reach, partial.tally, total);
                let value = self.blur(value);
                if value < best.value {
                    best = Found { word: partial.word.clone(), pays_debts, value };
                    patience = patience.max(usize::from(partial.tally.far).min(site.typical as usize) + 2);
                }
                if partial.tally.alive > 0 && seen.insert(fingerprint(&partial)) {
                    next.push((self.outlook(partial.reach, partial.tally, total), partial));
                }
            }
            next.sort_by(|a, b| a.0.total_cmp(&b.0));
            beam = next.into_iter().take(self.width).map(|(_, partial)| partial).collect();
        }
        best
    }

    /// The shortest word to some rival, so that there is always an answer.
    fn fallback(&mut self, root: &Partial, rivals: &[State]) -> Found {
        let site = self.site;
        let rival = rivals[self.rng.u32(..rivals.len() as u32) as usize];
        let word = site.separation.word(site.fold.machine, site.state, rival);
        let steps = word.iter().copied().zip(site.fold.machine.run(site.state, &word));
        let end = steps.fold(None, |partial, step| Some(site.extend(partial.as_ref().unwrap_or(root), step)));
        let end = end.as_ref().unwrap_or(root);
        self.work += (word.len() * (40 + rivals.len())) as u64;
        let (value, pays_debts) = self.stop_value(end.reach, end.tally, rivals.len());
        Found { word, pays_debts, value }
    }

    /// The steps from the beam that are worth trying on all rivals.
    fn promising(&mut self, beam: &[Partial], total: usize, best: f32) -> Vec<(usize, (Input, Reply))> {
        let site = self.site;
        let mut ranked = Vec::new();
        for (index, partial) in beam.iter().enumerate() {
            let stride = partial.rivals.len().div_ceil(SAMPLE).max(1);
            let sample = partial.rivals.iter().copied().step_by(stride);
            for step in site.fold.machine.row(partial.reach.state) {
                let mut moved = step.1.target != partial.reach.state;
                let mut before = sample.clone();
                let last = site.tally(sample.clone(), step, |rival| {
                    moved |= before.next().is_some_and(|before| before.state != rival.state);
                });
                self.work += 12 + 2 * sample.len() as u64;
                let reach = site.advance(partial.reach, step.0, step.1.target);
                let tally = last.after(partial.tally, stride);
                let is_idle = !moved && last.alive + last.lost == sample.len() && reach.class.is_none();
                let least = self.sunk(reach) + self.rest(tally.lost, total) + site.debt * tally.debts.min(1) as f32;
                if !is_idle && least < best {
                    let outlook = self.outlook(reach, tally, total);
                    ranked.push((self.blur(outlook), index, step));
                }
            }
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.into_iter().take(2 * self.width).map(|(_, index, step)| (index, step)).collect()
    }

    fn blur(&mut self, value: f32) -> f32 {
        value + self.noise * self.rng.f32() * value.abs().min(4.0 * self.site.typical)
    }

    /// What a word has cost so far. Inside the suite, it is likely to meet a test that it can continue.
    fn sunk(&self, reach: Reach) -> f32 {
        if reach.class.is_some() { reach.paid.min(0.0) } else { reach.paid }
    }

    /// The cost of hitting the `left` of `total` rivals, if each further word removes the same share.
    fn rest(&self, left: usize, total: usize) -> f32 {
        let logs = self.site.logs;
        let words = match left {
            0 => 0.0,
            _ if left >= total => 1e6,
            _ => (1.0 + logs[left] / (logs[total] - logs[left])).min(left as f32),
        };
        words * self.site.typical
    }

    /// The value of ending a word here, and whether that is with its debts paid.
    fn stop_value(&self, reach: Reach, tally: Tally, total: usize) -> (f32, bool) {
        let left = tally.lost + tally.alive;
        if left >= total {
            return (f32::MAX / 4.0, true);
        }
        let paying = self.site.debt * tally.debts as f32 + self.rest(left, total);
        let leaving = if left + tally.debts < total { self.rest(left + tally.debts, total) } else { f32::INFINITY };
        (self.site.finish(reach) + paying.min(leaving), paying <= leaving)
    }

    /// A guess at the value of the best word that starts so.
    fn outlook(&self, reach: Reach, tally: Tally, total: usize) -> f32 {
        let site = self.site;
        let debts = tally.debts + tally.unknown;
        let rivals =
            (site.debt * debts as f32 + self.rest(tally.lost, total)).min(self.rest(tally.lost + debts, total));
        let ahead = f32::from(tally.far) + 0.7 * site.logs[tally.alive.min(total) + 1];
        let going_on = self.sunk(reach) + site.exits[reach.state.index()] + rivals + ahead;
        going_on.min(self.stop_value(reach, tally, total).0)
    }
}

fn fingerprint(partial: &Partial) -> u64 {
    let mut hasher = FxHasher::default();
    (partial.reach.state, partial.reach.class.is_some(), partial.tally.lost as u32).hash(&mut hasher);
    partial.rivals.iter().for_each(|rival| (rival.state, rival.class.is_some()).hash(&mut hasher));
    hasher.finish()
}

/// The logarithms of `0..=most`, by a series in plain arithmetic, which unlike `ln` is the same on every machine.
pub fn logarithms(most: usize) -> Vec<f32> {
    let mut log = 0.0;
    let next = |n: usize| {
        let z = 1.0 / (2.0 * n as f64 - 1.0);
        log += if n < 2 { 0.0 } else { 2.0 * z + 2.0 * z * z * z / 3.0 };
        log as f32
    };
    (0..=most).map(next).collect()
}
