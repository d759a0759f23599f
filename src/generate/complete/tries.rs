//! Several seeded passes in different styles, of which the smallest is kept.

use fastrand::Rng;

use super::Method;
use super::agenda::{Loops, Order, Pace, States};
use super::build::{Builder, Per, Style};
use super::cover::Cover;
use super::reuse::Stock;
use super::table::Word;
use super::terrain::Terrain;
use super::trie::Tests;
use crate::logic::Budget;

/// About the work that one pass may spend on improving identifiers.
const PLAN_WORK: u64 = 8_000_000;

/// The product of transitions and states up to which a wide beam is cheap.
const WIDE_BELOW: usize = 10_000_000;

/// A complete suite, with what proved it so.
pub struct Candidate {
    pub tests: Tests,
    pub score: u64,
    pub cover: Cover,
    pub style: Style,
}

pub struct Tries<'a> {
    pub terrain: &'a Terrain<'a>,
    pub stock: &'a Stock<'a>,
    pub method: Method,
    pub effort: u64,
    pub rng: Rng,
}

impl Tries<'_> {
    /// The best suite that includes `offered` and the kept tests. The first pass is made whatever the budget.
    pub fn best(&mut self, offered: &[Word], budget: &mut Budget) -> Candidate {
        let machine = &self.terrain.spec.machine;
        let covers = Cover::likely(machine, &self.stock.start(offered).tests);
        let mut best: Option<Candidate> = None;
        for round in 0.. {
            let style = self.style(round, best.as_ref().map(|best| best.style), budget);
            let cover = &covers[round % covers.len()];
            let most = best.as_ref().map_or(u64::MAX, |best| best.score);
            let (tests, work) =
                Builder::new(self.terrain, cover, self.stock.start(offered), style, &mut self.rng).run(most);
            if let Some(tests) = tests {
                let score = self.stock.score(&tests);
                if score < most {
                    best = Some(Candidate { tests, score, cover: cover.clone(), style });
                }
            }
            // The next pass will take about as long as this one.
            if !budget.spend(work as usize) || budget.left() < work / 2 {
                break;
            }
        }
        best.expect("the first pass has no limit to exceed")
    }

    fn style(&mut self, round: usize, best: Option<Style>, budget: &Budget) -> Style {
        let terrain = self.terrain;
        let first = Style {
            words: if self.method == Method::P { Per::Rival } else { Per::State },
            order: Order {
                states: States::Shallow,
                pace: if terrain.extra_states == 0 { Pace::Follow } else { Pace::StateByState },
                loops: if terrain.extra_states == 0 { Loops::LastOfAll } else { Loops::FirstInState },
            },
            width: if terrain.transitions * terrain.spec.states() < WIDE_BELOW { 4 } else { 2 },
            allowance: self.effort.max(1) * (PLAN_WORK / terrain.places.max(1)).clamp(300, 2_000),
            debt: (5.0 / terrain.spec.machine.inputs().len() as f32).min(0.6),
            exit: 0.5,
        };
        let Some(mut style) = best else { return first };
        let search = 30 * terrain.spec.machine.inputs().len() * (8 + terrain.spec.states());
        let is_affordable = terrain.places.saturating_mul(search as u64) < budget.left();
        let may_search = self.method == Method::Best && is_affordable;
        if may_search && round == 1 {
            return Style { words: Per::Class, ..style };
        }
        let rng = &mut self.rng;
        for _ in 0..rng.u32(1..=3) {
            match rng.u32(0..7) {
                0 => style.order.states = pick(rng, &[States::Shallow, States::Deep, States::MostEntered]),
                1 => style.order.pace = pick(rng, &[Pace::Follow, Pace::StateByState]),
                2 => style.order.loops = pick(rng, &[Loops::FirstInState, Loops::LastInState, Loops::LastOfAll]),
                3 => style.debt = pick(rng, &[0.05, 0.15, 0.3, 0.6, 1.0, 2.0]),
                4 => style.exit = pick(rng, &[0.25, 0.5, 0.75]),
                5 => style.width = pick(rng, &[2, 4, 6]),
                _ if may_search => style.words = pick(rng, &[Per::State, Per::Class, Per::Class, Per::Rival]),
                _ => {}
            }
        }
        if self.method == Method::Best && !may_search {
            style.words = Per::State;
        }
        style
    }
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.u32(..items.len() as u32) as usize]
}
