//! Suites and findings for seeded random product lines, against brute force over all their products.
//!
//! The oracle follows the language reference and shares no code with splc: it writes a spec as text, and reads only
//! what a user could read. `SPLC_SEEDS=50` multiplies the number of seeds.

mod course;
mod family;
mod findings;
pub mod formula;
mod mutants;
mod optimum;
mod random;
mod selection;
mod settings;
mod suites;
mod usage;

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;

/// A way in which splc differs from the oracle.
pub struct Fault {
    pub kind: &'static str,
    pub detail: String,
}

macro_rules! ensure {
    ($holds:expr, $kind:literal) => { ensure!($holds, $kind, "") };
    ($holds:expr, $kind:literal, $($detail:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(crate::families::Fault { kind: $kind, detail: format!($($detail)+) });
        }
    };
}
pub(crate) use ensure;

/// Tries a case for each seed. A case gives its spec and its verdict; of each kind of fault the shortest spec is shown.
pub fn for_seeds(count: u64, mut case: impl FnMut(&mut Rng) -> (String, Result<(), Fault>)) {
    let factor = std::env::var("SPLC_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    let mut faults = BTreeMap::<_, Vec<_>>::new();
    for seed in 0..count * factor {
        if let (spec, Err(Fault { kind, detail })) = case(&mut Rng::with_seed(seed)) {
            faults.entry(kind).or_default().push(format!("seed {seed}: {detail}\n{spec}"));
        }
    }
    let shown = faults.iter().map(|(kind, cases)| {
        format!("== {kind} ({} times), as with {}", cases.len(), cases.iter().min_by_key(|case| case.len()).unwrap())
    });
    assert!(faults.is_empty(), "\n{}", shown.format("\n"));
}
