//! The lower bound: valid interactions of which no two fit in one product, so each needs a product of its own.
//!
//! In a sample that meets the bound, each product has one member of such a *clique*, and no other product has it. So
//! each product gets a *seat*, for one of its interactions. First every seat takes the one that fits with the fewest
//! others, which makes them settle on the same few groups of features. Seats are then emptied until no two fit, and
//! swaps make room for more.
//!
//! Two interactions do not fit when propagation refutes them together. Mostly one forces the opposite of a literal of
//! the other, and that is tested for 64 seats at a time.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use itertools::Itertools;

use super::interaction::{Interaction, for_each_stem};
use super::table::Table;
use super::{bits, pick, shuffle};
use crate::logic::{Budget, Lit, Propagator};

/// Over all seats. Interactions of rare literals come first, and are the ones kept.
const MOST_CANDIDATES: usize = 1 << 22;

/// How many literals of members a product recombines, by strength.
const MOST_RECOMBINED: [usize; 3] = [64, 16, 8];

pub(super) struct Seating<'a> {
    table: &'a Table,
    strength: usize,
    given: usize,
    propagator: &'a mut Propagator,
    /// By seat: what its product alone has.
    sole: Vec<Vec<Interaction>>,
    seated: Vec<Option<Interaction>>,
    taken: Vec<u64>,
    /// By literal, as many words as `taken`: the seats whose interaction forces it to be false.
    excluding: Vec<u64>,
    /// The literals that members have had.
    used: Vec<u64>,
    work: usize,
}

impl<'a> Seating<'a> {
    /// An empty seat for each product of the table after the first `given`.
    pub fn new(table: &'a Table, strength: usize, given: usize, propagator: &'a mut Propagator) -> Self {
        let seats = table.rows().len() - given;
        let mut sole = vec![Vec::new(); seats];
        let work = table.for_each_sole(strength, |product, interaction| {
            if let Some(seat) = product.index().checked_sub(given)
                && sole[seat].len() <= MOST_CANDIDATES / seats
            {
                sole[seat].push(interaction);
            }
        });
        let (seated, taken) = (vec![None; seats], vec![0; bits::words_for(seats)]);
        let (excluding, used) = (vec![0; 2 * table.sampled() * taken.len()], bits::set_of(2 * table.sampled(), []));
        Self { table, strength, given, propagator, sole, seated, taken, excluding, used, work }
    }

    /// Starts from nothing.
    pub fn settle(&mut self, budget: &mut Budget, rng: &mut Rng) {
        let mut seats = (0..self.seated.len()).collect_vec();
        shuffle(&mut seats, rng);
        // In the first sweep, the early seats have little to go by.
        for &seat in seats.iter().chain(&seats) {
            let (least, work) = self.least_fitting(&self.sole[seat], rng);
            if let Some(candidate) = least.filter(|_| least != self.seated[seat]) {
                self.vacate(seat);
                self.seat(seat, candidate);
            }
            if !budget.spend(work + self.take_work()) {
                break;
            }
        }
        self.thin_out();
        let literals = self.seated.iter().flatten().flat_map(|member| member.padded().map(Lit::index));
        self.used = bits::set_of(2 * self.table.sampled(), literals);
    }

    /// Starts from a clique that was found before.
    pub fn resume(&mut self, clique: &[Interaction]) {
        for &member in clique {
            self.seat_for(member).into_iter().for_each(|seat| self.seat(seat, member));
        }
    }

    /// Swaps for about this much work, and gives the largest clique that it met.
    pub fn grow(mut self, allowance: u64, budget: &mut Budget, rng: &mut Rng) -> Vec<Interaction> {
        let mut best = self.members();
        let end = budget.left().saturating_sub(allowance + self.work as u64);
        while budget.spend(self.take_work()) && budget.left() > end && best.len() < self.seated.len() {
            // Mostly empty seats are tried, since only they can add a member.
            let seats = (0..self.seated.len()).filter(|&seat| self.seated[seat].is_none() || rng.u32(..8) == 0);
            for seat in seats.collect_vec() {
                self.swap(seat, rng);
                if !budget.spend(self.take_work()) {
                    break;
                }
            }
            if bits::count(&self.taken) > best.len() {
                best = self.members();
            }
        }
        best
    }

    /// `None` if a given product has the interaction.
    fn seat_for(&self, interaction: Interaction) -> Option<usize> {
        self.table.first_holder(interaction)?.index().checked_sub(self.given)
    }

    fn members(&self) -> Vec<Interaction> {
        self.seated.iter().flatten().copied().collect()
    }

    /// Empties seats, the most crowded first, until those left are a clique.
    fn thin_out(&mut self) {
        let mut crowded = bits::ones(&self.taken).map(|seat| (self.company(seat), seat)).collect_vec();
        crowded.sort_unstable();
        self.work += 4 * crowded.len() * self.taken.len();
        for (before, seat) in crowded.into_iter().rev() {
            if before > 1 && self.company(seat) > 1 {
                self.vacate(seat);
            }
        }
    }

    /// How many seats fit with this one, itself included.
    fn company(&self, seat: usize) -> u32 {
        self.seated[seat].map_or(0, |own| self.fitting(own).map(u64::count_ones).sum())
    }

    /// Gives the seat a candidate, at the cost of at most one member, or now and then of two.
    fn swap(&mut self, seat: usize, rng: &mut Rng) {
        let Some(candidate) = self.candidate(seat, rng) else { return };
        let most = if pick(0..self.seated.len(), rng) == 0 { 2 } else { 1 };
        let unrefuted = self.fitting(candidate).collect_vec();
        self.propagator.assume(candidate.literals());
        let held = self.propagator.trail().len();
        let fitting = bits::ones(&unrefuted).filter(|&other| {
            let fits = self.seated[other].is_some_and(|member| self.propagator.assume(member.literals()));
            self.propagator.undo_to(held);
            fits
        });
        let fitting = fitting.take(most + 1).collect_vec();
        self.propagator.undo_to(0);
        if fitting.len() <= most {
            fitting.into_iter().for_each(|other| self.vacate(other));
            self.seat(seat, candidate);
        }
    }

    /// The best of a few or of many. Always taking the best of all would miss those that only propagation favours.
    fn candidate(&mut self, seat: usize, rng: &mut Rng) -> Option<Interaction> {
        let recombined = self.recombined(seat, rng);
        let sources = [&self.sole[seat], &recombined].into_iter().filter(|source| !source.is_empty()).collect_vec();
        let source = sources.get(pick(0..sources.len().max(1), rng))?;
        let draws = source.len().min(1 << rng.u32(..8));
        let drawn = (0..draws).map(|_| source[pick(0..source.len(), rng)]);
        let drawn = drawn.filter(|&candidate| Some(candidate) != self.seated[seat]).collect_vec();
        let (least, work) = self.least_fitting(&drawn, rng);
        self.work += work + 2 * draws;
        least.filter(|&candidate| self.seat_for(candidate).is_some())
    }

    /// Interactions of the seat's product that are made of members' literals. A sample above the bound has some members
    /// of the best clique twice, and this is how they are found.
    fn recombined(&mut self, seat: usize, rng: &mut Rng) -> Vec<Interaction> {
        let row = &self.table.rows()[self.given + seat];
        let shared = self.used.iter().zip(row).map(|(used, row)| used & row).collect_vec();
        let mut literals = bits::ones(&shared).map(Lit::new).collect_vec();
        self.work += 40 + shared.len() + 10 * literals.len();
        literals.sort_by_cached_key(|&lit| u64::from(self.table.frequency(lit)) * rng.u64(64..256));
        literals.truncate(MOST_RECOMBINED[self.strength - 1]);
        let mut recombined = Vec::new();
        for_each_stem(&literals, self.strength, |stem, next| {
            recombined.extend(literals[next..].iter().map(|&last| Interaction::new(stem, last)));
        });
        recombined
    }

    /// A random one of the candidates that fit with the fewest seats, and the work done.
    fn least_fitting(&self, candidates: &[Interaction], rng: &mut Rng) -> (Option<Interaction>, usize) {
        let (mut least, mut most, mut ties, mut work) = (None, usize::MAX, 0, 20);
        for &candidate in candidates {
            let mut count = 0;
            work += 4;
            let within = self.fitting(candidate).inspect(|_| work += 1).filter(|&word| word != 0).all(|word| {
                count += word.count_ones() as usize;
                count <= most
            });
            if within {
                ties = if count < most { 1 } else { ties + 1 };
                most = count;
                if rng.u32(..ties) == 0 {
                    least = Some(candidate);
                }
            }
        }
        (least, work)
    }

    /// The taken seats that are not known to exclude the interaction.
    fn fitting(&self, interaction: Interaction) -> impl Iterator<Item = u64> {
        let stride = self.taken.len();
        let [first, second, third] = interaction.padded().map(|lit| &self.excluding[lit.index() * stride..][..stride]);
        (0..stride).map(move |word| self.taken[word] & !(first[word] | second[word] | third[word]))
    }

    fn seat(&mut self, seat: usize, interaction: Interaction) {
        self.mark(seat, interaction, bits::insert);
        self.seated[seat] = Some(interaction);
        interaction.literals().iter().for_each(|lit| bits::insert(&mut self.used, lit.index()));
    }

    fn vacate(&mut self, seat: usize) {
        if let Some(interaction) = self.seated[seat].take() {
            self.mark(seat, interaction, bits::remove);
        }
    }

    /// The propagator gains no clauses meanwhile, so emptying a seat clears the very bits that taking it set.
    fn mark(&mut self, seat: usize, interaction: Interaction, set: impl Fn(&mut [u64], usize)) {
        let stride = self.taken.len();
        set(&mut self.taken, seat);
        self.propagator.assume(interaction.literals());
        for &lit in self.propagator.trail() {
            if lit.var().index() < self.table.sampled() {
                set(&mut self.excluding[(!lit).index() * stride..], seat);
            }
        }
        self.work += 2 * self.propagator.trail().len();
        self.propagator.undo_to(0);
    }

    fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.work) + self.propagator.take_work()
    }
}
