//! The values that drive tests down their paths: the step of the category-partition method that is usually done by hand.
//!
//! A run's guards go to the solver together. Wishes are then added one at a time, and kept where they fit: that no other
//! way out of a decision is open, each boundary that no test has met, and for the rest a small value that is not 0 or 1.
//! A run is repeated with other values for as long as that meets more boundaries.

use std::hash::Hasher;

use fnv::FnvHasher;
use itertools::Itertools;

use super::algebra::{Algebra, Translation};
use super::boundaries::Boundaries;
use super::position::Event;
use super::trace::{Trace, Tracer};
use crate::check::DataChoice;
use crate::explore::InProduct;
use crate::ir::Model;
use crate::logic::data::{Comparison, Leaf, Symbol, Term, Type, Value};

/// Every value that a run asks for and shows, in order.
pub type Case = Vec<Value>;

pub struct Run<'r> {
    pub events: Vec<&'r Event>,
    /// A product that can take it.
    pub product: InProduct<'r>,
    /// Whether it may be repeated.
    pub is_free: bool,
}

/// The cases of each run, with at most `room` of them beyond the first ones. A run for which none is found has none.
pub fn cases(model: &Model, runs: &[Run], (data, seed): (DataChoice, u64), mut room: usize) -> Vec<Vec<Case>> {
    let Some(activity) = model.activity().filter(|it| !it.operations.is_empty() || !it.formulas.is_empty()) else {
        return vec![vec![Case::new()]; runs.len()];
    };
    let mut picker = Picker { model, algebra: Algebra::new(activity), boundaries: Boundaries::new(model), seed };
    let traces = runs.iter().map(|run| picker.trace(run, &[])).collect_vec();
    for trace in traces.iter().filter(|trace| !trace.unknowns.is_empty()) {
        picker.boundaries.survey(trace, &mut required(&picker.algebra, trace));
    }
    let (mut chosen, mut cases) = (vec![Vec::new(); runs.len()], vec![Vec::new(); runs.len()]);
    let mut open = (0..runs.len()).collect_vec();
    for round in 0.. {
        let needs_boundary = round > 0 && data == DataChoice::Boundaries;
        open.retain(|&index| {
            let (run, trace) = (&runs[index], &traces[index]);
            let is_wanted = match data {
                DataChoice::Boundaries => picker.boundaries.are_open_on(trace),
                DataChoice::Count(count) => round < count && !trace.unknowns.is_empty(),
            };
            if round > 0 && !(is_wanted && run.is_free && room > 0) {
                return false;
            }
            let wishes = [Wishes::All { needs_boundary }].into_iter().chain((round == 0).then_some(Wishes::None));
            let found = wishes.into_iter().find_map(|wishes| {
                let values = picker.values(run, trace, &chosen[index], wishes)?;
                Some((picker.confirm(run, &values)?, values))
            });
            let Some((case, values)) = found else { return false };
            cases[index].push(case);
            chosen[index].push(values);
            room -= usize::from(round > 0);
            true
        });
        if open.is_empty() {
            break;
        }
    }
    cases
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wishes {
    /// With whether the values are of use only if they meet a boundary.
    All {
        needs_boundary: bool,
    },
    None,
}

struct Picker<'a> {
    model: &'a Model,
    algebra: Algebra<'a>,
    boundaries: Boundaries,
    seed: u64,
}

fn required<'t, 'a>(algebra: &'t Algebra<'a>, trace: &Trace) -> Translation<'t, 'a> {
    let mut translation = Translation::new(algebra);
    let all = translation.all(&trace.facts.iter().filter_map(|fact| fact.truth.open()).collect_vec());
    translation.circuit.require(&all);
    translation
}

/// Requires a truth if it can hold.
fn attempt(translation: &mut Translation, wish: &Symbol) -> bool {
    let can_hold = translation.circuit.solve(wish).model().is_some();
    can_hold.then(|| translation.circuit.require(wish)).is_some()
}

fn equals(index: usize, value: &Value) -> Term {
    Term::compare(Comparison::Equal, Term::Leaf(Leaf::Parameter(index)), Term::Constant(value.clone()))
}

impl Picker<'_> {
    fn trace(&mut self, run: &Run, chosen: &[Value]) -> Trace {
        let has = |condition| run.product.conditions.holds(condition, run.product.product);
        Tracer::new(&mut self.algebra, self.model.variables.len(), &has, chosen).run(run.events.iter().copied())
    }

    /// Runs the real terms on the solver's values, so that nothing rests on the circuit being right.
    fn confirm(&mut self, run: &Run, values: &[Value]) -> Option<Case> {
        let trace = self.trace(run, values);
        let holds = trace.facts.iter().all(|fact| fact.truth.known().is_some_and(Value::is_true));
        trace.values.iter().map(|value| value.known().cloned()).collect::<Option<_>>().filter(|_| holds)
    }

    /// Values for the unknowns, other than the `earlier` ones.
    fn values(&mut self, run: &Run, trace: &Trace, earlier: &[Vec<Value>], wishes: Wishes) -> Option<Vec<Value>> {
        if trace.unknowns.is_empty() {
            return Some(Vec::new());
        }
        let (mut rng, mut translation) = (self.generator(run, earlier.len()), required(&self.algebra, trace));
        let unknowns = trace.unknowns.iter().map(|&(.., unknown)| translation.symbol(unknown)).collect_vec();
        let same = |values: &Vec<Value>| Term::All(values.iter().enumerate().map(|(at, it)| equals(at, it)).collect());
        let is_new = translation.over(&Term::Any(earlier.iter().map(same).collect()).negated(), &unknowns);
        translation.circuit.require(&is_new);
        if let Wishes::All { needs_boundary } = wishes {
            for tried in
                trace.tries.iter().filter(|tried| !tried.is_taken && tried.reading.iter().any(|it| it.open().is_some()))
            {
                let closed = self.algebra.activity.formulas[tried.guard].term.clone().negated();
                let closed = translation.term(&closed, tried.guard, &tried.reading);
                attempt(&mut translation, &closed);
            }
            if self.boundaries.meet(trace, &mut translation, attempt) == 0 && needs_boundary {
                return None;
            }
            for ((_, of, _), unknown) in trace.unknowns.iter().zip(&unknowns) {
                _ = plain(of, &mut rng).iter().any(|wish| {
                    let wish = translation.over(wish, std::slice::from_ref(unknown));
                    attempt(&mut translation, &wish)
                });
            }
        }
        let solution = translation.circuit.solve(&is_new).model()?;
        let value = |((_, of, _), unknown): (&(_, Type, _), &Symbol)| translation.circuit.value(unknown, of, &solution);
        Some(trace.unknowns.iter().zip(&unknowns).map(value).collect())
    }

    /// It depends on the run's actions alone, so values survive an unrelated edit of the spec.
    fn generator(&self, run: &Run, round: usize) -> fastrand::Rng {
        let mut hasher = FnvHasher::default();
        for flow in run.events.iter().filter_map(|event| event.arrival()) {
            let action = self.algebra.activity.target(flow).action;
            action.into_iter().for_each(|action| hasher.write(self.model.actions[action].as_bytes()));
        }
        fastrand::Rng::with_seed(hasher.finish() ^ self.seed ^ (round as u64) << 32)
    }
}

/// Wishes for a value that a person can read and that hides no wrong arithmetic, the fondest first.
fn plain(of: &Type, rng: &mut fastrand::Rng) -> Vec<Term> {
    let value = Term::Leaf(Leaf::Parameter(0));
    let mut wishes = vec![equals(0, &of.nth(rng.u32(2..100).into()))];
    match *of {
        Type::Int { min, max } => {
            let (plainest, step) = (of.nth(0).int(), 1 + (max - min).min(1_000_000) / 100);
            wishes.extend((0..3).map(|_| equals(0, &of.nth(u128::from(rng.u32(2..100)) * step as u128))));
            let within = |min, max| value.outside(&Type::Int { min, max }).negated();
            wishes.extend([100, 10_000, 1 << 30].map(|reach| within(plainest + 2, plainest + reach)));
            wishes.extend([100, 10_000, 1 << 30].map(|reach| within(plainest - reach, plainest + reach)));
        }
        Type::Sequence { kind, .. } => {
            wishes.extend([8, 64, 1024].map(|max| value.outside(&Type::Sequence { kind, min: 0, max }).negated()));
        }
        _ => {}
    }
    wishes
}
