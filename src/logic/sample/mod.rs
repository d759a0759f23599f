//! T-wise sampling: few valid products that between them have every valid combination of `t` feature values.
//!
//! The formula is simplified ([`reduce`]) and a first sample is built greedily ([`greedy`]). Then [`search`] lowers its
//! size ([`shrink`]) and raises a lower bound ([`clique`], [`independent`]), until the two meet or the effort is spent.

mod bits;
mod clique;
mod complete;
mod greedy;
mod independent;
mod interaction;
mod ledger;
mod packing;
mod pending;
mod reduce;
mod repair;
mod search;
mod shrink;
mod table;

use std::ops::Range;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use itertools::Itertools;

use self::complete::Completer;
use self::greedy::Greedy;
use self::reduce::Reduced;
use self::search::Search;
use self::table::{Table, row_of};
use super::{Answer, Assignment, Cnf, Observer, Propagator, Solver, Var};

/// By strength: the most variables that are sampled, not counting those that unit propagation fixes. At these, one bit
/// for each interaction comes to about a gigabyte.
const MOST_VARIABLES: [usize; 3] = [1_000_000, 60_000, 1_800];

#[derive(Clone, Debug)]
pub struct SampleRequest {
    /// The variables whose combinations are to be covered.
    pub over: Vec<Var>,
    /// How many variables an interaction has: 1 to 3.
    pub strength: usize,
    /// Valid products to keep. Only their values of `over` are read.
    pub given: Vec<Assignment>,
    pub seed: u64,
    /// The search for a smaller sample works in proportion to this. 0 gives the first sample that is found.
    pub effort: u32,
}

impl SampleRequest {
    pub fn new(over: Vec<Var>, strength: usize) -> Self {
        Self { over, strength, given: Vec::new(), seed: 0, effort: 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The given products as they were, then the new ones, which have a value for every variable of the formula.
    pub products: Vec<Assignment>,
    /// The interactions that the products cover, in all polarities: every valid one, if the sample is complete.
    pub interactions: u64,
    /// No complete sample that keeps the given products is smaller.
    pub lower_bound: usize,
    /// False only after an interruption that came before everything was covered.
    pub complete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SampleError {
    /// The formula has no product.
    Void,
    /// The strength is not 1, 2 or 3.
    Strength(usize),
    /// The interactions of so many variables would not fit in memory.
    TooLarge { variables: usize, strength: usize, limit: usize },
    /// The first sample had this many products and was still not complete. More would not fit in memory.
    TooManyProducts(usize),
    /// The solver reached its limit on whether some interaction is valid.
    GaveUp,
}

impl std::fmt::Display for SampleError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Void => write!(f, "there is no valid product to sample"),
            Self::Strength(strength) => write!(f, "a sample's strength is 1, 2 or 3, not {strength}"),
            Self::TooLarge { variables, strength, limit } => write!(
                f,
                "{variables} features that can vary are too many to sample at strength {strength}; the limit is {limit}"
            ),
            Self::TooManyProducts(limit) => {
                write!(f, "the sample has grown past {limit} products, the limit for a model of this size")
            }
            Self::GaveUp => write!(f, "the constraints are too hard: the solver gave up on a combination of features"),
        }
    }
}

impl std::error::Error for SampleError {}

/// With fewer variables than the strength, the sample has all their valid combinations.
pub fn sample(cnf: &Cnf, request: &SampleRequest, observer: &dyn Observer) -> Result<Sample, SampleError> {
    let over: Vec<Var> = request.over.iter().copied().unique().collect();
    let (reduced, some_product) = prepare(cnf, &over, request.strength, observer)?;
    let mut products = request.given.clone();
    let (mut lower_bound, mut complete) = (0, true);
    if reduced.sampled > 0 {
        let strength = request.strength.min(reduced.sampled);
        let (completer, rng) = (&mut Completer::new(&reduced.cnf), &mut Rng::with_seed(request.seed));
        let given = products.iter().map(|product| reduced.project(product)).collect();
        let draft = Greedy::new(&reduced, completer, rng).extend(given, strength, observer)?;
        complete = draft.complete;
        let rows;
        (rows, lower_bound) = match complete {
            true => Search::new(&reduced, draft, request.effort, observer).run(completer, rng),
            false => (draft.rows, 0),
        };
        products.extend(rows.into_iter().skip(request.given.len()).map(|row| reduced.expand(&row)));
    }
    if products.is_empty() {
        products.push(some_product);
    }
    let interactions = covered_interactions(&products, &over, request.strength);
    Ok(Sample { products, interactions, lower_bound: lower_bound.max(request.given.len()).max(1), complete })
}

/// How many interactions of this strength (1 to 3) over these variables some product has.
pub fn covered_interactions(products: &[Assignment], over: &[Var], strength: usize) -> u64 {
    let over: Vec<Var> = over.iter().copied().unique().collect();
    if over.is_empty() {
        return 0;
    }
    let rows = products.iter().map(|product| row_of(over.len(), |var| product.is_on(over[var.index()]))).collect();
    Table::new(over.len(), over.len(), rows).covered(strength.clamp(1, over.len().min(3)))
}

/// How many interactions of this strength over these variables are valid. `None` if interrupted.
pub fn valid_interactions(
    cnf: &Cnf,
    over: &[Var],
    strength: usize,
    observer: &dyn Observer,
) -> Result<Option<u64>, SampleError> {
    match sample(cnf, &SampleRequest { effort: 0, ..SampleRequest::new(over.to_vec(), strength) }, observer) {
        Ok(sample) => Ok(sample.complete.then_some(sample.interactions)),
        Err(SampleError::Void) => Ok(Some(0)),
        Err(error) => Err(error),
    }
}

/// Checks that there is something to sample, and not too much. Also gives one product.
fn prepare(
    cnf: &Cnf,
    over: &[Var],
    strength: usize,
    observer: &dyn Observer,
) -> Result<(Reduced, Assignment), SampleError> {
    let limit = *MOST_VARIABLES.get(strength.wrapping_sub(1)).ok_or(SampleError::Strength(strength))?;
    let propagator = Propagator::new(cnf);
    let variables = over.iter().filter(|&&var| propagator.is_open(var)).count();
    if variables > limit {
        return Err(SampleError::TooLarge { variables, strength, limit });
    }
    match Solver::new(cnf).solve(&[]) {
        Answer::Sat(product) => Ok((Reduced::new(cnf, propagator, over, observer), product)),
        Answer::Unsat(_) => Err(SampleError::Void),
        Answer::Unknown => Err(SampleError::GaveUp),
    }
}

/// Draws the same on every machine, as a draw of a `usize` would not.
fn pick(range: Range<usize>, rng: &mut Rng) -> usize {
    rng.u32(range.start as u32..range.end as u32) as usize
}

fn shuffle<T>(items: &mut [T], rng: &mut Rng) {
    (1..items.len()).for_each(|index| items.swap(index, pick(0..index + 1, rng)));
}
