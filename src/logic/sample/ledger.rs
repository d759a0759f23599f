//! What a sample would lose by each change, kept up to date as its products change.
//!
//! Every interaction has a weight, which grows while it is missing. A product's *stake* in a variable is the weight of
//! the interactions with that variable that no other product has. A flip costs two scans of the table for each stem.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::bits;
use super::interaction::Interaction;
use super::table::{Product, Scan, Table};
use crate::logic::{Lit, Var};

/// The first weight of a member of the clique. Each needs a product of its own, so moving one about gains nothing.
const MEMBER_WEIGHT: u64 = 1000;

pub(super) struct Ledger {
    table: Table,
    strength: usize,
    stakes: Stakes,
    /// The valid interactions that no product has, with their weights.
    missing: Vec<(Interaction, u64)>,
    /// Of covered interactions, where it is not 1.
    weights: FxHashMap<Interaction, u64>,
    scan: Scan,
}

struct Stakes {
    /// The products before this one never change, and have no stakes.
    frozen: usize,
    /// By movable product: the weight of all that it alone has.
    totals: Vec<u64>,
    /// By sampled variable, `stride` of them: one for each movable product. They only guide, so they may wrap.
    by_var: Vec<u32>,
    stride: usize,
}

impl Stakes {
    fn add(&mut self, product: Product, interaction: Interaction, weight: i64) {
        if let Some(index) = product.index().checked_sub(self.frozen) {
            self.totals[index] = self.totals[index].wrapping_add_signed(weight);
            for lit in interaction.literals() {
                let stake = &mut self.by_var[lit.var().index() * self.stride + index];
                *stake = stake.wrapping_add(weight as u32);
            }
        }
    }

    fn swap_remove(&mut self, product: Product) {
        let index = product.index() - self.frozen;
        self.totals.swap_remove(index);
        self.by_var.chunks_mut(self.stride).for_each(|stakes| stakes[index] = stakes[self.totals.len()]);
    }
}

impl Ledger {
    /// The table must cover every valid interaction.
    pub fn new(table: Table, strength: usize, frozen: usize, clique: &[Interaction]) -> Self {
        let stride = table.rows().len() - frozen;
        let mut stakes = Stakes { frozen, totals: vec![0; stride], by_var: vec![0; table.sampled() * stride], stride };
        let weights = clique.iter().map(|&member| (member, MEMBER_WEIGHT)).collect();
        let mut scan = Scan::default();
        scan.work += table.for_each_sole(strength, |only, interaction| {
            stakes.add(only, interaction, weight_of(&weights, interaction) as i64);
        });
        Self { table, strength, stakes, missing: Vec::new(), weights, scan }
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn missing(&self) -> &[(Interaction, u64)] {
        &self.missing
    }

    /// The indices of the products that may change.
    pub fn movable(&self) -> std::ops::Range<usize> {
        self.stakes.frozen..self.table.rows().len()
    }

    pub fn least_needed(&self) -> Option<Product> {
        self.stakes.totals.iter().position_min().map(|index| Product::new(self.stakes.frozen + index))
    }

    /// The product must be movable.
    pub fn stake(&self, product: Product, var: Var) -> u32 {
        let Stakes { frozen, by_var, stride, .. } = &self.stakes;
        by_var.get(var.index() * stride + product.index() - frozen).copied().unwrap_or(0)
    }

    pub fn raise_missing(&mut self) {
        self.missing.iter_mut().for_each(|(_, weight)| *weight += 1);
    }

    pub fn remove(&mut self, product: Product) {
        self.release(product, &(0..self.table.sampled()).map(Var::new).collect::<Vec<_>>());
        self.table.swap_remove(product);
        self.stakes.swap_remove(product);
    }

    pub fn flip(&mut self, product: Product, vars: &[Var]) {
        let missed_before = self.missing.len();
        self.release(product, vars);
        vars.iter().for_each(|&var| self.table.flip(product, var));
        let Self { table, strength, stakes, missing, weights, scan } = self;
        table.scan_around(product, vars, *strength, scan, |stem, scan| {
            for (lit, other) in scan.once().filter_map(|lit| Some((lit, table.holder(scan, lit)?))) {
                let interaction = Interaction::new(stem, lit);
                stakes.add(other, interaction, -(weight_of(weights, interaction) as i64));
            }
        });
        scan.work += missed_before;
        missing.retain(|&(interaction, weight)| {
            let covered = interaction.literals().iter().all(|&lit| table.has(product, lit));
            if covered {
                stakes.add(product, interaction, weight as i64);
                if weight > 1 {
                    weights.insert(interaction, weight);
                }
            }
            !covered
        });
    }

    /// Books the loss of the product's interactions with these variables.
    fn release(&mut self, product: Product, vars: &[Var]) {
        let Self { table, strength, stakes, missing, weights, scan } = self;
        table.scan_around(product, vars, *strength, scan, |stem, scan| {
            for lit in bits::ones(&scan.thin).map(Lit::new) {
                let interaction = Interaction::new(stem, lit);
                let weight = weight_of(weights, interaction);
                if let Some(other) = table.holder(scan, lit) {
                    stakes.add(other, interaction, weight as i64);
                } else {
                    stakes.add(product, interaction, -(weight as i64));
                    missing.push((interaction, weight));
                }
            }
        });
    }

    pub fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.scan.work)
    }
}

fn weight_of(weights: &FxHashMap<Interaction, u64>, interaction: Interaction) -> u64 {
    weights.get(&interaction).copied().unwrap_or(1)
}
