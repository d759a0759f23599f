//! Where a step depends on features, or on a choice among rules. The interpreter only asks; who answers decides whether
//! it runs for one product or for the whole family.

use smallvec::SmallVec;

use crate::logic::{Assignment, Condition, Conditions, Lit, Var};

pub trait Chooser {
    fn has(&mut self, condition: Condition) -> bool;

    /// The index of one of the conditions that holds, or `None` if none does.
    fn pick(&mut self, options: &[Condition]) -> Option<usize>;

    /// What is left to ask of a condition once some features have been set.
    fn given(&mut self, condition: Condition, values: &[Lit]) -> Condition;
}

/// Answers for one product, always with the first rule that it has.
#[derive(Clone, Copy)]
pub struct InProduct<'a> {
    pub product: &'a Assignment,
    pub conditions: &'a Conditions,
}

impl Chooser for InProduct<'_> {
    fn has(&mut self, condition: Condition) -> bool {
        self.conditions.holds(condition, self.product)
    }

    fn pick(&mut self, options: &[Condition]) -> Option<usize> {
        options.iter().position(|&option| self.has(option))
    }

    fn given(&mut self, condition: Condition, values: &[Lit]) -> Condition {
        let is_on = |var: Var| values.contains(&var.on()) || (self.product.is_on(var) && !values.contains(&var.off()));
        if self.conditions.holds_with(condition, &is_on) { Condition::TRUE } else { Condition::FALSE }
    }
}

/// Steers several runs of one computation so that, between them, they take every option of every choice.
#[derive(Default)]
pub struct Script {
    /// For each choice of the current run: the option taken, and how many there were.
    choices: SmallVec<[(usize, usize); 8]>,
    next: usize,
}

impl Script {
    /// The option that this run takes at its next choice.
    pub fn choose(&mut self, open: &[usize]) -> Option<usize> {
        if self.next == self.choices.len() {
            self.choices.push((0, open.len()));
        }
        self.next += 1;
        open.get(self.choices[self.next - 1].0).copied()
    }

    /// Ends a run, and says whether another would go another way.
    pub fn advance(&mut self) -> bool {
        self.next = 0;
        self.choices
            .truncate(self.choices.iter().rposition(|(taken, count)| taken + 1 < *count).map_or(0, |at| at + 1));
        self.choices.last_mut().map(|(taken, _)| *taken += 1).is_some()
    }
}

impl<C: Chooser> Chooser for &mut C {
    fn has(&mut self, condition: Condition) -> bool {
        C::has(self, condition)
    }

    fn pick(&mut self, options: &[Condition]) -> Option<usize> {
        C::pick(self, options)
    }

    fn given(&mut self, condition: Condition, values: &[Lit]) -> Condition {
        C::given(self, condition, values)
    }
}

/// Picks each of a product's rules in turn, over several runs of one step.
pub struct EveryChoice<C> {
    product: C,
    script: Script,
}

impl<C: Chooser> EveryChoice<C> {
    /// Every way in which `run` can go.
    pub fn all<T>(product: C, mut run: impl FnMut(&mut Self) -> T) -> impl Iterator<Item = T> {
        let (mut choice, mut is_open) = (Self { product, script: Script::default() }, true);
        std::iter::from_fn(move || {
            let outcome = is_open.then(|| run(&mut choice))?;
            is_open = choice.script.advance();
            Some(outcome)
        })
    }
}

impl<C: Chooser> Chooser for EveryChoice<C> {
    fn has(&mut self, condition: Condition) -> bool {
        self.product.has(condition)
    }

    fn pick(&mut self, options: &[Condition]) -> Option<usize> {
        let open = (0..options.len()).filter(|&index| self.product.has(options[index]));
        self.script.choose(&open.collect::<SmallVec<[usize; 4]>>())
    }

    fn given(&mut self, condition: Condition, values: &[Lit]) -> Condition {
        self.product.given(condition, values)
    }
}

/// Gives every answer in turn, by running the same question again for each.
pub struct Forks<'a> {
    conditions: &'a mut Conditions,
    product: Option<&'a Assignment>,
    script: Script,
    /// The conjuncts of what is known beforehand, and after them those of the answers so far.
    assumed: SmallVec<[Condition; 16]>,
}

impl<'a> Forks<'a> {
    /// One step has at most so many outcomes that are followed.
    const MOST_RUNS: usize = 4096;

    /// Every way in which `run` can go, each with the products in which it can, and whether those are all the ways. With a
    /// `product`, only its ways.
    pub fn all<T>(
        conditions: &'a mut Conditions,
        product: Option<&'a Assignment>,
        run: impl FnMut(&mut Self) -> T,
    ) -> (Vec<(T, Condition)>, bool) {
        Self { conditions, product, script: Script::default(), assumed: SmallVec::new() }.each(run)
    }

    /// As [`Self::all`], without the ways that a condition plainly rules out.
    pub fn within<T>(
        conditions: &'a mut Conditions,
        known: Condition,
        run: impl FnMut(&mut Self) -> T,
    ) -> (Vec<(T, Condition)>, bool) {
        let assumed = conditions.conjuncts(known).collect();
        Self { conditions, product: None, script: Script::default(), assumed }.each(run)
    }

    fn each<T>(mut self, mut run: impl FnMut(&mut Self) -> T) -> (Vec<(T, Condition)>, bool) {
        let (given, mut outcomes) = (self.assumed.len(), Vec::new());
        while outcomes.len() < Self::MOST_RUNS {
            let outcome = run(&mut self);
            outcomes.push((outcome, self.conditions.and(self.assumed.drain(given..))));
            if !self.script.advance() {
                return (outcomes, true);
            }
        }
        (outcomes, false)
    }

    /// The options must leave no product out.
    fn choose(&mut self, options: &[Condition]) -> usize {
        let is_open = |&index: &usize| match self.product {
            Some(product) => self.conditions.holds(options[index], product),
            None => !self.is_ruled_out(options[index]),
        };
        let chosen = match (0..options.len()).filter(is_open).collect::<SmallVec<[usize; 4]>>()[..] {
            [] => 0,
            [only] => only,
            ref open => self.script.choose(open).unwrap_or(0),
        };
        self.assumed.extend(self.conditions.conjuncts(options[chosen]));
        chosen
    }

    fn is_ruled_out(&self, option: Condition) -> bool {
        self.conditions.conjuncts(option).any(|need| self.assumed.contains(&!need))
            || self.conditions.conjuncts(!option).all(|need| self.assumed.contains(&need))
    }
}

impl Chooser for Forks<'_> {
    fn given(&mut self, condition: Condition, values: &[Lit]) -> Condition {
        self.conditions.given(condition, values)
    }

    fn has(&mut self, condition: Condition) -> bool {
        condition == Condition::TRUE || self.choose(&[condition, !condition]) == 0
    }

    fn pick(&mut self, options: &[Condition]) -> Option<usize> {
        match *options {
            [] => None,
            [only] => self.has(only).then_some(0),
            _ => {
                let none = !self.conditions.or(options.iter().copied());
                Some(self.choose(&[options, &[none]].concat())).filter(|&chosen| chosen < options.len())
            }
        }
    }
}
