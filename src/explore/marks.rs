//! The `data` setting, as sets of edges of which a suite takes one each.
//!
//! For `boundaries`, every comparison in a guard is measured on every edge that tries its rule. A side of the comparison
//! is marked on the edges that come closest to it, preferring those where it alone decides the guard.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::arguments::variable;
use super::step::Firing;
use super::{Chooser, EdgeId, Lists, MarkId, State, Stepper, Stimulus};
use crate::check::DataChoice;
use crate::ir::{Effect, Model, Rule, RuleId};
use crate::logic::data::{Arithmetic, Comparison, Term, Value};
use crate::source::Span;

/// A comparison in a guard.
#[derive(Clone)]
pub struct Probe {
    pub comparison: Comparison,
    pub sides: [Term; 2],
    /// True when the guard would change with it.
    pub is_decisive: Term,
    pub is_numeric: bool,
}

pub fn probes(rule: &Rule) -> Vec<Probe> {
    let Some((data, (guard, _))) = rule.data.as_ref().and_then(|data| Some((data, data.when.as_ref()?))) else {
        return Vec::new();
    };
    let is_number = |term: &Term| match term {
        Term::Leaf(crate::logic::data::Leaf::Parameter(index)) => {
            matches!(data.parameters[*index], crate::logic::data::Type::Int { .. })
        }
        _ => matches!(term, Term::Constant(Value::Int(_)) | Term::Compute(..) | Term::Length(..)),
    };
    let probe = |part: &Term| {
        let Term::Compare(comparison, sides) = part else { return None };
        let [on, off] = [true, false].map(|value| guard.replacing(part, &Term::Constant(Value::Bool(value))));
        let is_numeric = *comparison != Comparison::Equal || sides.iter().any(is_number);
        Some(Probe {
            comparison: *comparison,
            sides: (**sides).clone(),
            is_decisive: Term::compare(Comparison::Equal, on, off).negated(),
            is_numeric,
        })
    };
    guard.parts().filter_map(probe).collect()
}

/// For each comparison that reads a variable which holds an argument, terms that are true just on either side of it.
pub(super) fn kept_boundaries(model: &Model) -> Vec<(RuleId, Term)> {
    let assignments = model.rules.values().flat_map(|rule| {
        let part = &model.parts[model.part_of(rule.take[0])];
        rule.data.iter().flat_map(|data| &data.effects).filter_map(|effect| match effect {
            Effect::Assign { variable, value, .. } => Some((part.variable(*variable), value)),
            _ => None,
        })
    });
    let (mut others, mut holding) = (assignments.collect::<Vec<_>>(), FxHashSet::default());
    let reads = |term: &Term, holding: &FxHashSet<_>| {
        term.leaves().filter_map(|leaf| variable(model, leaf)).any(|it| holding.contains(&it))
    };
    while let Some(next) = others.iter().position(|(_, value)| value.has_parameter() || reads(value, &holding)) {
        holding.insert(others.swap_remove(next).0);
    }
    let edges = |(id, rule): (RuleId, &Rule)| {
        let span = rule.span;
        let probes = probes(rule).into_iter().filter(|probe| probe.sides.iter().any(|side| reads(side, &holding)));
        probes.flat_map(move |probe| {
            probe.edges(span).into_iter().map(move |edge| (id, Term::All(vec![probe.is_decisive.clone(), edge])))
        })
    };
    model.rules.iter().flat_map(edges).collect()
}

impl Probe {
    /// Terms that are true just on either side of it.
    pub fn edges(&self, span: Span) -> Vec<Term> {
        let [left, right] = &self.sides;
        let apart = |gap: i128| {
            Term::compare(
                Comparison::Equal,
                left.clone(),
                Term::Compute(Arithmetic::Add, Box::new([right.clone(), Term::int(gap)]), span),
            )
        };
        let equal = Term::compare(Comparison::Equal, left.clone(), right.clone());
        match self.comparison {
            Comparison::Equal if !self.is_numeric => vec![equal.clone(), equal.negated()],
            Comparison::Equal => vec![apart(-1), equal, apart(1)],
            Comparison::Less => vec![apart(-1), equal],
            Comparison::LessOrEqual => vec![equal, apart(1)],
        }
    }
}

/// A rule, one of its probes or values, and a side.
type Key = (RuleId, usize, Ordering);

/// How near an edge comes: whether something else decides the guard, and the gap between the two sides.
type Rank = (bool, u128);

pub type Measures = Vec<(Key, Rank)>;

/// In a graph that is not whole, a wider gap only tells how far a search went. It is not worth a longer test.
const WIDEST_IF_PARTIAL: u128 = 1_000;

pub struct Marker {
    data: DataChoice,
    widest: u128,
    probes: SecondaryMap<RuleId, Vec<Probe>>,
    values: SecondaryMap<RuleId, Vec<Vec<Value>>>,
    best: BTreeMap<Key, (Rank, Vec<EdgeId>)>,
}

impl Marker {
    pub fn new(model: &Model, data: DataChoice, is_partial: bool) -> Self {
        let widest = if is_partial { WIDEST_IF_PARTIAL } else { u128::MAX };
        let mut marker =
            Self { data, widest, probes: SecondaryMap::new(), values: SecondaryMap::new(), best: BTreeMap::new() };
        model
            .rules
            .iter()
            .filter(|_| data == DataChoice::Boundaries)
            .for_each(|(id, rule)| marker.probes[id] = probes(rule));
        marker
    }

    /// Where a stimulus stands on each comparison of the rules that it tries.
    pub fn measure(
        &self,
        stepper: &Stepper,
        state: &State,
        stimulus: &Stimulus,
        chooser: &mut impl Chooser,
    ) -> Measures {
        let (action, arguments) = if let Stimulus::Action(action, arguments) = stimulus {
            (Some(*action), &arguments[..])
        } else {
            (None, &[][..])
        };
        let mut measured = Vec::new();
        for rule in stepper
            .active(state)
            .filter(|&rule| !self.probes[rule].is_empty() && stepper.model.rules[rule].trigger() == action)
        {
            for (index, probe) in self.probes[rule].iter().enumerate() {
                if !chooser.has(stepper.model.rules[rule].condition) {
                    break;
                }
                let mut value = |term: &Term| stepper.evaluate(term, state, arguments, chooser).ok();
                let (Some(left), Some(right)) = (value(&probe.sides[0]), value(&probe.sides[1])) else { continue };
                let side = match probe.comparison.holds(&left, &right) {
                    true => Ordering::Equal,
                    false if probe.is_numeric => left.cmp(&right).then(Ordering::Greater),
                    false => Ordering::Greater,
                };
                let is_decisive = value(&probe.is_decisive).is_some_and(|value| value.is_true());
                measured.push(((rule, index, side), (!is_decisive, left.int().abs_diff(right.int()).min(self.widest))));
            }
        }
        measured
    }

    pub fn record(&mut self, edge: EdgeId, mut measured: Measures, stimulus: &Stimulus, firings: &[Firing]) {
        if let (DataChoice::Count(count @ 2..), Stimulus::Action(_, arguments)) = (self.data, stimulus) {
            for rule in firings
                .iter()
                .filter(|firing| firing.cause.is_none() && !arguments.is_empty())
                .map(|firing| firing.rule)
            {
                let known = &mut self.values[rule];
                known.extend((known.len() < count as usize && !known.contains(arguments)).then(|| arguments.clone()));
                measured.extend(
                    known
                        .iter()
                        .position(|known| known == arguments)
                        .map(|index| ((rule, index, Ordering::Equal), (false, 0))),
                );
            }
        }
        for (key, rank) in measured {
            let (best, edges) = self.best.entry(key).or_insert((rank, Vec::new()));
            if rank < *best {
                (*best, *edges) = (rank, Vec::new());
            }
            edges.extend((rank == *best && !edges.ends_with(&[edge])).then_some(edge));
        }
    }

    pub fn finish(self) -> Lists<MarkId, EdgeId> {
        let mut marks = Lists::default();
        self.best.into_values().for_each(|(_, edges)| _ = marks.push(edges));
        marks
    }
}
