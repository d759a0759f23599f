//! Is anyone's suite complete? Sufficient conditions first, then a search for a survivor, then SAT if it is small.

use super::Options;
use super::counting::Counting;
use super::cover::Cover;
use super::exact::decide;
use super::fold::Fold;
use super::mutants::Mutants;
use super::proof::{basis_is_apart, counts_states, settle};
use super::spec::Spec;
use super::table::{Input, Mealy, State, Word};
use super::trie::Tests;
use crate::logic::{Budget, Observer};

/// The work for one attempt at a proof, and for the search for a survivor, at effort 1.
const PROOF_WORK: u64 = 10_000_000_000;
const SURVIVOR_WORK: u64 = 400_000_000;

/// A survivor is looked for behind at most this many copies of states.
const MOST_COPIES: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Complete(Proof),
    /// A machine within the bound that passes every test, and a shortest test that it would fail.
    Survivor {
        machine: Mealy,
        witness: Word,
    },
    NotProved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Convergence,
    StateCounting,
    /// No machine within the bound survives, by SAT.
    Exhaustion,
}

/// Judges `tests`, each of which must be defined in the specification. Of the options, the method and seed do not matter.
pub fn check(spec: &Spec, tests: &Tests, options: Options, observer: &dyn Observer) -> Verdict {
    let (machine, bound, effort) = (&spec.machine, spec.bound(options.extra_states), u64::from(options.effort));
    let mut suspects: Vec<(State, Input)> = machine.transitions().map(|(state, input, _)| (state, input)).collect();
    for cover in Cover::likely(machine, tests) {
        let fold = || Fold::new(machine, &cover, tests, usize::MAX);
        if let Some(depth) =
            spec.convergence_depth(options.extra_states).filter(|&depth| could_reach(machine, tests, depth))
        {
            let mut fold = fold();
            if basis_is_apart(&mut fold) {
                let open = settle(&mut fold, depth, PROOF_WORK * effort);
                if open.is_empty() {
                    return Verdict::Complete(Proof::Convergence);
                }
                if open.len() < suspects.len() {
                    suspects = open;
                }
            }
        }
        if bound < spec.states() + tests.nodes()
            && counts_states(&mut fold(), &Counting::new(spec, &cover, bound), PROOF_WORK * effort)
        {
            return Verdict::Complete(Proof::StateCounting);
        }
    }
    let mut budget = Budget::new("looking for a faulty machine", SURVIVOR_WORK * effort, observer);
    let extra_states = bound.checked_sub(spec.states());
    let mutants = extra_states.map(|extra_states| Mutants::new(machine, tests, extra_states.min(MOST_COPIES)));
    let survivor = mutants.and_then(|mutants| mutants.survivor(suspects, &mut budget));
    match survivor.and_then(|survivor| Some((machine.difference(&survivor)?, survivor))) {
        Some((witness, machine)) => Verdict::Survivor { machine, witness },
        None => decide(spec, tests, options.extra_states),
    }
}

/// Whether the suite is large enough to hold every word of `depth` inputs after any one state. If not, listing those
/// words could take all memory, and for nothing.
fn could_reach(machine: &Mealy, tests: &Tests, depth: usize) -> bool {
    let mut words = vec![1usize; machine.states().len()];
    depth < tests.nodes()
        && (0..depth).all(|_| {
            let below =
                |state| machine.row(state).map(|(_, reply)| words[reply.target.as_u32() as usize]).sum::<usize>();
            words = machine.states().map(|state| 1 + below(state)).collect();
            words.iter().all(|&count| count <= tests.nodes() * (depth + 1))
        })
}
