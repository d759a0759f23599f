//! A lower bound for pairwise samples of loosely constrained models, where cliques are small.
//!
//! Two variables are *independent* if all four of their combinations are valid. `n` products can cover the pairs of at
//! most C(n − 1, ⌈n/2⌉) mutually independent variables (Katona, 1973; Kleitman and Spencer, 1973).

use cranelift_entity::EntityRef;

use super::bits;
use super::table::{Scan, Table};
use crate::logic::{Budget, Var};

/// The table must cover every valid pair. Nothing is tried where the bound could not be above `known`.
pub(super) fn independent_bound(table: &Table, known: usize, budget: &mut Budget) -> usize {
    if products_for(table.sampled()) <= known {
        return known;
    }
    let mut vars: Vec<Var> = (0..table.sampled()).map(Var::new).collect();
    // Constraints are what make a value rare.
    vars.sort_by_key(|var| table.frequency(var.on()).abs_diff(table.frequency(var.off())));
    let mut left = bits::set_of(2 * table.sampled(), 0..2 * table.sampled());
    let (mut independent, mut scan) = (0, Scan::default());
    for var in vars {
        let both = [var.on(), var.off()];
        if both.iter().all(|&lit| bits::contains(&left, lit.index()) && table.frequency(lit) > 0) {
            independent += 1;
            for lit in both {
                table.scan(&[lit], &left, None, &mut scan);
                scan.never().for_each(|other| bits::remove(&mut left, other.index()));
            }
        }
        if !budget.spend(std::mem::take(&mut scan.work)) {
            break;
        }
    }
    products_for(independent)
}

fn products_for(independent: usize) -> usize {
    let choose = |from: u64, taken: u64| (0..taken).fold(1, |ways, index| ways * (from - index) / (index + 1));
    let mut products = 1;
    while choose(products - 1, products.div_ceil(2)) < independent as u64 {
        products += 1;
    }
    products as usize
}
