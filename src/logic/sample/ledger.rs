//! What a sample would lose by each change, kept up to date as its products change.
//!
//! Every interaction has a weight, which grows while it is missing. A product's *stake* in a variable is the weight of
//! the interactions with that variable that no other product has. A flip costs two scans of the table for each stem.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::bits;
use super::interaction::Interaction;
use super::table::{Product, Scan, Table};
use crate::logic::{Lit, Var};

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
    by_product: Vec<Vec<u64>>,
}

impl Stakes {
    fn add(&mut self, product: Product, interaction: Interaction, weight: i64) {
        if let Some(index) = product.index().checked_sub(self.frozen) {
            let stakes = &mut self.by_product[index];
            for lit in interaction.literals() {
                stakes[lit.var().index()] = stakes[lit.var().index()].wrapping_add_signed(weight);
            }
        }
    }
}

impl Ledger {
    /// The table must cover every valid interaction.
    pub fn new(table: Table, strength: usize, frozen: usize) -> Self {
        let mut stakes = Stakes { frozen, by_product: vec![vec![0; table.sampled()]; table.rows().len() - frozen] };
        table.census(strength, |stem, _, scan| {
            for lit in scan.once() {
                table.holder(scan, lit).into_iter().for_each(|only| stakes.add(only, Interaction::new(stem, lit), 1));
            }
        });
        Self { table, strength, stakes, missing: Vec::new(), weights: FxHashMap::default(), scan: Scan::default() }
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

    /// By sampled variable, for a movable product.
    pub fn stakes(&self, product: Product) -> &[u64] {
        &self.stakes.by_product[product.index() - self.stakes.frozen]
    }

    pub fn stake(&self, product: Product, var: Var) -> u64 {
        self.stakes(product).get(var.index()).copied().unwrap_or(0)
    }

    pub fn raise_missing(&mut self) {
        self.missing.iter_mut().for_each(|(_, weight)| *weight += 1);
    }

    pub fn remove(&mut self, product: Product) {
        self.release(product, &(0..self.table.sampled()).map(Var::new).collect::<Vec<_>>());
        self.table.swap_remove(product);
        self.stakes.by_product.swap_remove(product.index() - self.stakes.frozen);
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

    /// The interactions with this variable that the product alone has, and their weights.
    pub fn sole(&mut self, product: Product, var: Var) -> Vec<(Interaction, u64)> {
        let mut sole = Vec::new();
        self.table.scan_around(product, &[var], self.strength, &mut self.scan, |stem, scan| {
            let interactions = scan.never().map(|lit| Interaction::new(stem, lit));
            sole.extend(interactions.map(|interaction| (interaction, weight_of(&self.weights, interaction))));
        });
        sole
    }

    pub fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.scan.work)
    }
}

fn weight_of(weights: &FxHashMap<Interaction, u64>, interaction: Interaction) -> u64 {
    weights.get(&interaction).copied().unwrap_or(1)
}
