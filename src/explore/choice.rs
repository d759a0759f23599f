//! Where a step depends on features, or on a choice among rules. The interpreter only asks; who answers decides whether
//! it runs for one product or for the whole family.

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
    choices: Vec<(usize, usize)>,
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
        while self.choices.pop_if(|(taken, count)| *taken + 1 >= *count).is_some() {}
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
        self.script.choose(&open.collect::<smallvec::SmallVec<[usize; 4]>>())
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
    assumed: Vec<Condition>,
}

impl<'a> Forks<'a> {
    /// One step has at most so many outcomes that are followed.
    const MOST_RUNS: usize = 4096;

    /// Every way in which `run` can go, each with the products in which it can, and whether those are all the ways. With a
    /// `product`, only its ways.
    pub fn all<T>(
        conditions: &'a mut Conditions,
        product: Option<&'a Assignment>,
        mut run: impl FnMut(&mut Self) -> T,
    ) -> (Vec<(T, Condition)>, bool) {
        let (mut forks, mut outcomes) =
            (Self { conditions, product, script: Script::default(), assumed: Vec::new() }, Vec::new());
        while outcomes.len() < Self::MOST_RUNS {
            let outcome = run(&mut forks);
            outcomes.push((outcome, forks.conditions.and(forks.assumed.drain(..))));
            if !forks.script.advance() {
                return (outcomes, true);
            }
        }
        (outcomes, false)
    }

    /// The options must leave no product out.
    fn choose(&mut self, options: &[Condition]) -> usize {
        let so_far = self.conditions.and(self.assumed.iter().copied());
        let mut is_open = |option: Condition| match self.product {
            Some(product) => self.conditions.holds(option, product),
            None => !self.is_ruled_out(option, so_far),
        };
        let open: smallvec::SmallVec<[usize; 4]> =
            (0..options.len()).filter(|&index| is_open(options[index])).collect();
        let chosen = self.script.choose(&open).unwrap_or(0);
        self.assumed.push(options[chosen]);
        chosen
    }

    fn is_ruled_out(&mut self, option: Condition, so_far: Condition) -> bool {
        self.conditions.and([so_far, option]) == Condition::FALSE || self.conditions.and([so_far, !option]) == so_far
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
        match options {
            [] => None,
            [Condition::TRUE] => Some(0),
            _ => {
                let none = !self.conditions.or(options.iter().copied());
                Some(self.choose(&[options, &[none]].concat())).filter(|&chosen| chosen < options.len())
            }
        }
    }
}
