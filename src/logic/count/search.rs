//! Counting by branching, with independent components counted apart and each only once.
//!
//! After Thurley, "sharpSAT" (2006), without clause learning, which feature models seldom give a conflict for. The
//! cache holds whole components and not hashes of them, so a count is certain. The stack is on the heap.

use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::component::{Component, Splitter};
use super::formula::Formula;
use crate::logic::{Budget, Lit, Propagator};

/// About the most memory that remembered counts take.
const CACHE_BYTES: usize = 512 << 20;
/// The work of a branch beyond propagating and splitting: allocation, arithmetic and the cache.
const BRANCH_WORK: usize = 50;

/// Branches on variables in the order of their numbers, which must put the counted ones first.
pub(super) fn count(formula: &Formula, budget: &mut Budget) -> Option<BigInt> {
    let mut search = Search {
        formula,
        values: Propagator::new(&formula.cnf),
        splitter: Splitter::new(formula),
        cache: Cache::default(),
        waiting: Vec::new(),
    };
    let mut stack: Vec<Frame> = Vec::new();
    let mut branch = search.branch(&Component::whole(formula.cnf.vars()), &[]);
    loop {
        let w = BRANCH_WORK + search.values.take_work() + search.splitter.take_work();
        if !budget.spend(w) {
            return None;
        }
        if let Some(component) = search.next_unknown(&mut branch) {
            let var = component.vars().next()?;
            let outer = std::mem::replace(&mut branch, search.branch(&component, &[var.on()]));
            stack.push(Frame { component, outer, untried: Some(var.off()), sum: BigInt::ZERO });
            continue;
        }
        let Some(mut frame) = stack.pop() else { return Some(branch.product * &formula.factor) };
        search.values.undo_to(branch.trail);
        frame.sum += branch.product;
        // A component of hidden variables alone counts once if it has any model.
        match frame.untried.take().filter(|lit| search.formula.counted[lit.var()] || frame.sum == BigInt::ZERO) {
            Some(lit) => {
                branch = search.branch(&frame.component, &[lit]);
                stack.push(frame);
            }
            None => {
                branch = frame.outer;
                branch.product *= &frame.sum;
                search.cache.insert(frame.component, frame.sum);
            }
        }
    }
}

/// A component that is being counted.
struct Frame {
    component: Component,
    /// The branch that it is a part of.
    outer: Branch,
    untried: Option<Lit>,
    sum: BigInt,
}

/// One value of a variable, whose count is the product of the counts of the components that it leaves.
struct Branch {
    /// The length of the trail before the choice.
    trail: usize,
    /// Where its components start in [`Search::waiting`].
    parts: usize,
    product: BigInt,
}

struct Search<'a> {
    formula: &'a Formula,
    values: Propagator,
    splitter: Splitter<'a>,
    cache: Cache,
    /// The components that the open branches have yet to count.
    waiting: Vec<Component>,
}

impl Search<'_> {
    fn branch(&mut self, component: &Component, choice: &[Lit]) -> Branch {
        let mut branch = Branch { trail: self.values.trail().len(), parts: self.waiting.len(), product: BigInt::ZERO };
        if self.values.assume(choice) {
            branch.product = self.splitter.split(component, &self.values, &mut self.waiting);
        }
        branch
    }

    /// Multiplies in the branch's components while their counts are known, and returns the first whose count is not.
    fn next_unknown(&mut self, branch: &mut Branch) -> Option<Component> {
        while self.waiting.len() > branch.parts && branch.product != BigInt::ZERO {
            let component = self.waiting.pop()?;
            let Some(count) = self.cache.get(&component) else { return Some(component) };
            branch.product *= count;
        }
        self.waiting.truncate(branch.parts);
        None
    }
}

/// Counts of components. When it is full, the older half is forgotten.
#[derive(Default)]
struct Cache {
    newer: FxHashMap<Component, BigInt>,
    older: FxHashMap<Component, BigInt>,
    newer_bytes: usize,
}

impl Cache {
    const ENTRY_BYTES: usize = 128;

    fn get(&self, component: &Component) -> Option<&BigInt> {
        self.newer.get(component).or_else(|| self.older.get(component))
    }

    fn insert(&mut self, component: Component, count: BigInt) {
        self.newer_bytes += Self::ENTRY_BYTES + component.bytes() + count.bits() as usize / 8;
        self.newer.insert(component, count);
        if self.newer_bytes > CACHE_BYTES / 2 {
            self.older = std::mem::take(&mut self.newer);
            self.newer_bytes = 0;
        }
    }
}
