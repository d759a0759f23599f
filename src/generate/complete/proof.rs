//! Sufficient conditions for completeness.
//!
//! *Convergence* (Simão, Petrenko and Yevtushenko, 2012). Let the basis be pairwise apart, let `u` be the class after a
//! transition and `v` its target's, and let there be `k` extra states. Suppose that for every word `w` of `k` inputs,
//! the basis and the classes along `u·w` and `v·w` are apart wherever their states differ. If a defined word told `u`
//! from `v`, the pairs along a shortest one would split those groups `k + 1` more times, which is a state too many. So
//! the transition is proved, and a suite that proves them all is complete. Only defined words enter the argument, so
//! it holds for partial machines whose states are all separable.
//!
//! *State counting* covers the other machines, and the suites of the H method.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use super::counting::Counting;
use super::cover::Cover;
use super::fold::{Class, Fold};
use super::spec::Spec;
use super::table::{Input, Mealy, State, Word};
use super::trie::Tests;

/// A class, named by a way to it that later merges cannot spoil.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub from: State,
    pub path: &'a [Input],
}

impl Place<'_> {
    pub fn class(self, fold: &Fold) -> Option<Class> {
        fold.anchors[self.from.index()].and(fold.find(Class::basis(self.from), self.path))
    }

    pub fn state(self, machine: &Mealy) -> State {
        machine.after(self.from, self.path)
    }
}

/// What convergence asks for. A checker answers whether it holds, and a generator makes it hold.
pub trait Evidence {
    fn fold(&self) -> &Fold<'_>;
    /// The place is in the suite, and apart from the basis of every other state, or of those `among` some.
    fn identified(&mut self, place: Place, among: Option<&FixedBitSet>) -> bool;
    /// Two identified places of different states are apart.
    fn separated(&mut self, a: Place, b: Place) -> bool;
}

impl Evidence for Fold<'_> {
    fn fold(&self) -> &Fold<'_> {
        self
    }

    fn identified(&mut self, place: Place, among: Option<&FixedBitSet>) -> bool {
        let counts = |rival: State| among.is_none_or(|among| among.contains(rival.index()));
        place.class(self).is_some_and(|class| !self.has_rival(class, counts))
    }

    fn separated(&mut self, a: Place, b: Place) -> bool {
        a.class(self).zip(b.class(self)).is_some_and(|(a, b)| self.apart(a, b))
    }
}

/// Whether the evidence proves the transition from `source` on `input`, given a basis that is pairwise apart.
pub fn converges(evidence: &mut impl Evidence, source: State, input: Input, extra_states: usize) -> bool {
    if extra_states == 0 {
        return evidence.identified(Place { from: source, path: &[input] }, None);
    }
    let target = evidence.fold().machine.after(source, &[input]);
    let words = continuations(evidence.fold().machine, input, target, extra_states);
    let sides = |path| both_sides(Place { from: source, path }, target);
    let is_pending = |fold: &Fold, place: Place| !fold.skip_proved(place.from, place.path).1.is_empty();
    for place in words.iter().flat_map(|word| sides(word)) {
        if is_pending(evidence.fold(), place) && !evidence.identified(place, None) {
            return false;
        }
    }
    for word in &words {
        let state = evidence.fold().machine.after(source, word);
        for earlier in (1..word.len()).flat_map(|length| sides(&word[..length])) {
            for place in sides(word) {
                let fold = evidence.fold();
                let matters =
                    earlier.state(fold.machine) != state && is_pending(fold, earlier) && is_pending(fold, place);
                if matters && !evidence.separated(place, earlier) {
                    return false;
                }
            }
        }
    }
    true
}

/// A place beyond a transition, and the same place beyond the transition's target.
fn both_sides(place: Place, target: State) -> [Place; 2] {
    [place, Place { from: target, path: &place.path[1..] }]
}

/// `first` and up to `more` defined inputs after it. The longest come first: they often identify their prefixes too.
pub fn continuations(machine: &Mealy, first: Input, target: State, more: usize) -> Vec<Word> {
    let mut words = vec![(vec![first], target)];
    let mut next = 0;
    while let Some((word, state)) = words.get(next).filter(|(word, _)| word.len() <= more).cloned() {
        words.extend(machine.row(state).map(|(input, reply)| ([&word[..], &[input]].concat(), reply.target)));
        next += 1;
    }
    words.into_iter().rev().map(|(word, _)| word).collect()
}

pub fn basis_is_apart(fold: &mut Fold) -> bool {
    fold.machine.states().all(|from| fold.identified(Place { from, path: &[] }, None))
}

/// Merges every transition that can be proved before the fold's work reaches `limit`, and returns the others. The
/// basis must be pairwise apart.
pub fn settle(fold: &mut Fold, extra_states: usize, limit: u64) -> Vec<(State, Input)> {
    let mut open: Vec<_> = fold.machine.transitions().map(|(state, input, _)| (state, input)).collect();
    open.retain(|&(state, input)| !fold.is_proved(state, input));
    loop {
        let before = open.len();
        open.retain(|&(state, input)| {
            let is_run = fold.child(Class::basis(state), input).is_some();
            let proved = is_run && fold.work < limit && converges(fold, state, input, extra_states);
            if proved {
                fold.merge(state, input);
            }
            !proved
        });
        if open.len() == before {
            return open;
        }
    }
}

/// Whether the suite has every extension that state counting asks for, with the separations that its count rests on.
/// Nothing may have been merged.
pub fn counts_states(evidence: &mut impl Evidence, counting: &Counting, limit: u64) -> bool {
    let mut trusted: Vec<&FixedBitSet> = Vec::new();
    let mut basis_holds = |evidence: &mut _, clique| {
        trusted.contains(&clique) || {
            trusted.push(clique);
            members_are_apart(evidence, clique)
        }
    };
    if let Some(clique) = counting.closing(&counting.start()) {
        return basis_holds(evidence, clique);
    }
    if evidence.fold().anchors.contains(&None) {
        return false;
    }
    counting.machine.states().all(|from| {
        // For each prefix of the extension, the clique within which it was last found distinct.
        let mut settled: Vec<Option<&FixedBitSet>> = Vec::new();
        counting.all(from, |extension| {
            let path: Word = extension.steps.iter().map(|step| step.0).collect();
            let place = |index: usize| Place { from, path: &path[..=index] };
            settled.truncate(path.len() - 1);
            settled.push(None);
            let Some(clique) = counting.closing(extension) else {
                let goes_on = counting.moves(from, extension).next().is_some();
                return goes_on || evidence.identified(place(path.len() - 1), Some(&FixedBitSet::new()));
            };
            let state = |index: usize| extension.steps[index].1;
            let counted = (0..path.len()).filter(|&index| clique.contains(state(index).index()));
            basis_holds(evidence, clique)
                && evidence.fold().work < limit
                && counted.clone().rev().all(|index| {
                    let mut earlier = counted.clone().filter(|&other| other < index && state(other) != state(index));
                    settled[index].replace(clique) == Some(clique)
                        || evidence.identified(place(index), Some(clique))
                            && earlier.all(|other| evidence.separated(place(index), place(other)))
                })
        })
    })
}

fn members_are_apart(evidence: &mut impl Evidence, clique: &FixedBitSet) -> bool {
    clique.ones().all(|member| evidence.identified(Place { from: State::new(member), path: &[] }, Some(clique)))
}

/// Whether one of the two conditions shows `tests` complete over `cover`, and the work that it took to find out.
pub fn proves(spec: &Spec, cover: &Cover, tests: &Tests, extra_states: i32, limit: u64) -> (bool, u64) {
    let mut fold = Fold::new(&spec.machine, cover, tests, usize::MAX);
    let proved = match spec.convergence_depth(extra_states) {
        Some(depth) => basis_is_apart(&mut fold) && settle(&mut fold, depth, limit).is_empty(),
        None => counts_states(&mut fold, &Counting::new(spec, cover, spec.bound(extra_states)), limit),
    };
    (proved, fold.work)
}
