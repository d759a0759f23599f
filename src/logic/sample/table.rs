//! Products as a matrix of bits, by product and by literal, which tells quickly what few of them cover.
//!
//! No count is stored for each interaction. For one stem, the rows of the products that have it are combined a word at
//! a time until few literals are still in doubt, and those are settled from their columns.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::bits;
use super::interaction::{Interaction, for_each_stem, literals};
use crate::logic::{Lit, Var};

/// What a visitor spends on each interaction that it is shown.
const BOOKING_WORK: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Product(u32);
cranelift_entity::entity_impl!(Product);

impl Product {
    /// A *block* is the 64 products that share a word of each column.
    pub fn in_block(block: usize, lane: usize) -> Self {
        Self::new(64 * block + lane)
    }
}

/// The literals that a product has. Those of sampled variables come first.
pub(super) type Row = Vec<u64>;

pub(super) fn row_of(vars: usize, is_on: impl Fn(Var) -> bool) -> Row {
    let word = |first: usize| {
        let vars = (first..vars.min(first + 32)).map(Var::new);
        vars.fold(0, |word, var| word | 1 << (var.is(is_on(var)).index() % 64))
    };
    (0..vars).step_by(32).map(word).collect()
}

pub(super) fn flip(row: &mut Row, var: Var) {
    row[var.index() / 32] ^= 0b11 << (var.on().index() % 64);
}

pub(super) struct Table {
    sampled: usize,
    rows: Vec<Row>,
    /// By literal, `stride` words: the products that have it.
    columns: Vec<u64>,
    stride: usize,
    /// By literal: how many products have it.
    frequencies: Vec<u32>,
}

/// The answer of [`Table::scan`].
#[derive(Default)]
pub(super) struct Scan {
    /// The literals that at most one product has with the stem.
    pub thin: Vec<u64>,
    /// Among the thin ones, those that some product has with the stem.
    seen: Vec<u64>,
    /// The products that have the stem.
    holders: Vec<u64>,
    /// The blocks before this one have none of them.
    first_block: usize,
    pub work: usize,
}

impl Scan {
    pub fn never(&self) -> impl Iterator<Item = Lit> {
        self.thin_where(|seen| !seen)
    }

    pub fn once(&self) -> impl Iterator<Item = Lit> {
        self.thin_where(|seen| seen)
    }

    fn thin_where(&self, mask: impl Fn(u64) -> u64) -> impl Iterator<Item = Lit> {
        let words = self.thin.iter().zip(&self.seen).map(move |(thin, &seen)| thin & mask(seen));
        words.enumerate().flat_map(|(index, word)| bits::ones_of(word).map(move |bit| Lit::new(64 * index + bit)))
    }
}

impl Table {
    pub fn new(vars: usize, sampled: usize, rows: Vec<Row>) -> Self {
        let stride = bits::words_for(rows.len());
        let mut columns = vec![0; 2 * vars * stride];
        for (block, rows) in rows.chunks(64).enumerate() {
            for word in 0..bits::words_for(2 * vars) {
                let square = transposed(std::array::from_fn(|lane| rows.get(lane).map_or(0, |row| row[word])));
                (64 * word..2 * vars).zip(square).for_each(|(lit, holders)| columns[lit * stride + block] = holders);
            }
        }
        let frequencies = (0..2 * vars).map(|lit| bits::count(&columns[lit * stride..][..stride]) as u32).collect();
        Self { sampled, rows, columns, stride, frequencies }
    }

    pub fn sampled(&self) -> usize {
        self.sampled
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn has(&self, product: Product, lit: Lit) -> bool {
        bits::contains(&self.rows[product.index()], lit.index())
    }

    pub fn frequency(&self, lit: Lit) -> u32 {
        self.frequencies[lit.index()]
    }

    pub fn first_holder(&self, interaction: Interaction) -> Option<Product> {
        first_product(0..self.stride, |block| interaction.holders(|lit| self.having(lit, block)))
    }

    pub fn having(&self, lit: Lit, block: usize) -> u64 {
        self.columns[lit.index() * self.stride + block]
    }

    fn column(&self, lit: Lit) -> &[u64] {
        &self.columns[lit.index() * self.stride..][..bits::words_for(self.rows.len())]
    }

    /// The product's literals of sampled variables.
    fn sampled_literals(&self, product: Product) -> Vec<u64> {
        let mut words = self.rows[product.index()][..bits::words_for(2 * self.sampled)].to_vec();
        let spare = 64 * words.len() - 2 * self.sampled;
        words.last_mut().into_iter().for_each(|last| *last &= u64::MAX >> spare);
        words
    }

    pub fn flip(&mut self, product: Product, var: Var) {
        for lit in [var.on(), var.off()] {
            let change = if self.has(product, lit) { -1 } else { 1 };
            self.frequencies[lit.index()] = self.frequencies[lit.index()].wrapping_add_signed(change);
            self.columns[lit.index() * self.stride + product.index() / 64] ^= 1 << (product.index() % 64);
        }
        flip(&mut self.rows[product.index()], var);
    }

    /// The last product takes the place of this one.
    pub fn swap_remove(&mut self, product: Product) {
        bits::ones(&self.rows.swap_remove(product.index())).for_each(|lit| self.frequencies[lit] -= 1);
        for column in self.columns.chunks_mut(self.stride) {
            bits::remove(column, product.index());
            if bits::contains(column, self.rows.len()) {
                bits::remove(column, self.rows.len());
                bits::insert(column, product.index());
            }
        }
    }

    /// Finds the literals `among` these that at most one product, apart from `except`, has together with `stem`.
    pub fn scan(&self, stem: &[Lit], among: &[u64], except: Option<Product>, scan: &mut Scan) {
        const ROWS_BETWEEN_LOOKS: usize = 12;
        self.find_holders(stem, except, &mut scan.holders);
        let Scan { thin, seen, holders, first_block, work } = scan;
        *first_block = holders.iter().take_while(|&&lanes| lanes == 0).count();
        among.clone_into(thin);
        seen.clear();
        seen.resize(thin.len(), 0);
        let total = bits::count(holders);
        *work += 16 + holders.len() + thin.len();
        for (done, product) in bits::ones(holders).enumerate() {
            if done % ROWS_BETWEEN_LOOKS == ROWS_BETWEEN_LOOKS - 1 {
                let by_columns = bits::count(thin) * (holders.len() + 4);
                if by_columns < (total - done).min(4 * done) * thin.len() {
                    *work += thin.len() + self.settle_by_columns(holders, thin, seen);
                    return;
                }
            }
            for ((thin, seen), &row) in thin.iter_mut().zip(seen.iter_mut()).zip(&self.rows[product]) {
                *thin &= !(*seen & row);
                *seen |= row;
            }
            *work += 2 + thin.len() / 3;
        }
    }

    fn find_holders(&self, stem: &[Lit], except: Option<Product>, holders: &mut Vec<u64>) {
        // Every product has one literal or the other of the first variable.
        let (first, second) = (self.column(Lit::new(0)), self.column(Lit::new(1)));
        holders.clear();
        holders.extend(first.iter().zip(second).map(|(on, off)| on | off));
        for &lit in stem {
            holders.iter_mut().zip(self.column(lit)).for_each(|(holders, column)| *holders &= column);
        }
        except.into_iter().for_each(|product| bits::remove(holders, product.index()));
    }

    /// Returns the work done.
    fn settle_by_columns(&self, holders: &[u64], thin: &mut [u64], seen: &mut [u64]) -> usize {
        let mut work = 0;
        for word in 0..thin.len() {
            for lit in bits::ones_of(thin[word]).map(|bit| 64 * word + bit) {
                let mut found = 0;
                for (holders, column) in holders.iter().zip(self.column(Lit::new(lit))) {
                    let both = holders & column;
                    found += u32::from(both != 0) + u32::from(both & both.wrapping_sub(1) != 0);
                    work += 1;
                    if found > 1 {
                        bits::remove(thin, lit);
                        break;
                    }
                }
                seen[word] |= u64::from(found > 0) << (lit % 64);
                work += 4;
            }
        }
        work
    }

    /// The first product that has `lit` and the stem of the scan.
    pub fn holder(&self, scan: &Scan, lit: Lit) -> Option<Product> {
        let column = self.column(lit);
        first_product(scan.first_block..column.len(), |block| scan.holders[block] & column[block])
    }

    /// Scans, once each and in the other products, the product's interactions that have one of `vars`.
    pub fn scan_around(
        &self,
        product: Product,
        vars: &[Var],
        strength: usize,
        scan: &mut Scan,
        mut visit: impl FnMut(&[Lit], &Scan),
    ) {
        let mut look = |stem: &[Lit], partners: &[u64]| {
            self.scan(stem, partners, Some(product), scan);
            scan.work += BOOKING_WORK * bits::count(&scan.thin);
            visit(stem, scan);
        };
        let mut partners = self.sampled_literals(product);
        let sampled = vars.iter().filter(|var| var.index() < self.sampled);
        let mut own: Vec<Lit> = sampled.map(|&var| var.is(self.has(product, var.on()))).collect();
        own.sort_by_key(|lit| self.frequencies[lit.index()]);
        for lit in own {
            bits::remove(&mut partners, lit.index());
            match strength {
                1 => look(&[], &bits::set_of(2 * self.sampled, [lit.index()])),
                2 => look(&[lit], &partners),
                _ => {
                    let mut thirds = partners.clone();
                    for second in bits::ones(&partners) {
                        bits::remove(&mut thirds, second);
                        look(&[lit, Lit::new(second)], &thirds);
                    }
                }
            }
        }
    }

    /// Scans every interaction once, under its rarest literals, since few rows have those. `visit` also gets the number
    /// of literals that were looked at.
    fn census(&self, strength: usize, mut visit: impl FnMut(&[Lit], usize, &Scan)) -> usize {
        let mut order: Vec<Lit> = literals(self.sampled).filter(|&lit| self.frequencies[lit.index()] > 0).collect();
        order.sort_by_key(|lit| self.frequencies[lit.index()]);
        let (mut later, mut start) = (vec![0; bits::words_for(2 * self.sampled)], order.len());
        let mut scan = Scan::default();
        for_each_stem(&order, strength, |stem, next| {
            order[next.min(start)..start].iter().for_each(|lit| bits::insert(&mut later, lit.index()));
            order[start..next.max(start)].iter().for_each(|lit| bits::remove(&mut later, lit.index()));
            start = next;
            self.scan(stem, &later, None, &mut scan);
            visit(stem, order.len() - next, &scan);
        });
        scan.work
    }

    /// Visits each interaction that just one product has. Returns the work done.
    pub fn for_each_sole(&self, strength: usize, mut visit: impl FnMut(Product, Interaction)) -> usize {
        let mut visits = 0;
        let work = self.census(strength, |stem, _, scan| {
            for (lit, only) in scan.once().filter_map(|lit| Some((lit, self.holder(scan, lit)?))) {
                visit(only, Interaction::new(stem, lit));
                visits += 1;
            }
        });
        work + visits * BOOKING_WORK
    }

    /// The number of interactions that some product has.
    pub fn covered(&self, strength: usize) -> u64 {
        let mut covered = 0;
        self.census(strength, |_, asked, scan| {
            let missing = scan.thin.iter().zip(&scan.seen).map(|(thin, seen)| (thin & !seen).count_ones());
            covered += asked as u64 - u64::from(missing.sum::<u32>());
        });
        covered
    }
}

fn first_product(blocks: Range<usize>, lanes_of: impl Fn(usize) -> u64) -> Option<Product> {
    let (block, lanes) = blocks.map(|block| (block, lanes_of(block))).find(|&(_, lanes)| lanes != 0)?;
    Some(Product::in_block(block, lanes.trailing_zeros() as usize))
}

/// Mirrors a square of bits in its diagonal, by swapping ever smaller quarters.
fn transposed(mut square: [u64; 64]) -> [u64; 64] {
    let mut low_halves = u64::MAX;
    for width in [32, 16, 8, 4, 2, 1] {
        low_halves ^= low_halves << width;
        for row in (0..64).filter(|row| row & width == 0) {
            let differing = (square[row] >> width ^ square[row + width]) & low_halves;
            square[row] ^= differing << width;
            square[row + width] ^= differing;
        }
    }
    square
}
