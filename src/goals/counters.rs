//! The constraint sets of Bi and Wu's Algorithm 3.2: how often one test may take a transition, or do something with a
//! variable or a timer.

use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::access::{Resource, accesses};
use super::scope::Target;
use crate::check::{Count, Counted, unknown};
use crate::explore::{EdgeId, Graph};
use crate::ir::{Model, RuleId};
use crate::source::{Code, Diagnostic};

/// The most combinations of a node and counts that a search may have to tell apart.
const MOST_SITUATIONS: usize = 1_000_000;

/// A count for each counter.
pub type Tally = SmallVec<[u32; 4]>;

#[derive(Clone, Debug, Default)]
pub struct Counters {
    counts: Vec<Count>,
    /// For each rule, the counters that it adds one to, some of them more than once.
    of_rule: SecondaryMap<RuleId, Vec<usize>>,
}

impl Counters {
    pub fn new(model: &Model, counts: &[Count]) -> Result<Self, Box<Diagnostic>> {
        let mut of_rule = SecondaryMap::<RuleId, Vec<usize>>::new();
        for (index, count) in counts.iter().enumerate() {
            if count.what == Counted::Visited {
                Target::transitions(model, &count.subject)?.for_each(|rule| of_rule[rule].push(index));
                continue;
            }
            let resources = resources(model, count)?;
            for (id, rule) in model.rules.iter() {
                let counted =
                    accesses(model, rule).into_iter().filter(|(how, it)| *how == count.what && resources.contains(it));
                of_rule[id].extend(counted.map(|_| index));
            }
        }
        Ok(Self { counts: counts.to_vec(), of_rule })
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    pub fn start(&self) -> Tally {
        smallvec![0; self.counts.len()]
    }

    /// The counts after a step, unless one is then too high.
    pub fn after(&self, tally: &Tally, rules: &[RuleId]) -> Option<Tally> {
        let mut tally = tally.clone();
        for &index in rules.iter().flat_map(|&rule| &self.of_rule[rule]) {
            let range: &RangeInclusive<u32> = &self.counts[index].range;
            tally[index] = match *range.end() {
                Count::UNLIMITED.. => (tally[index] + 1).min(*range.start()),
                most => Some(tally[index] + 1).filter(|&count| count <= most)?,
            };
        }
        Some(tally)
    }

    /// Whether a test may end with these counts.
    pub fn are_met(&self, tally: &Tally) -> bool {
        self.counts.iter().zip(tally).all(|(count, times)| count.range.contains(times))
    }

    pub fn allow(&self, graph: &Graph, path: &[EdgeId]) -> bool {
        let end = path.iter().try_fold(self.start(), |tally, &edge| self.after(&tally, &graph.edges[edge].rules));
        end.is_some_and(|tally| self.are_met(&tally))
    }

    /// Whether `visited` says how often a rule may be taken.
    pub fn limit_visits(&self, rule: RuleId) -> bool {
        self.of_rule[rule].iter().map(|&index| &self.counts[index]).any(|count| count.what == Counted::Visited)
    }

    /// Refuses ranges that would multiply a graph beyond what can be searched.
    pub fn check_size(&self, graph: &Graph) -> Result<(), Box<Diagnostic>> {
        let Some(widest) = self.counts.iter().max_by_key(|count| count.range.end() % Count::UNLIMITED) else {
            return Ok(());
        };
        let mut seen = IndexSet::<_, FxBuildHasher>::from_iter([(Graph::initial(), self.start())]);
        for next in 0..MOST_SITUATIONS {
            let Some((node, tally)) = seen.get_index(next).cloned() else { return Ok(()) };
            let edges = graph.leaving[node].iter().map(|&edge| &graph.edges[edge]);
            seen.extend(edges.filter_map(|edge| Some((edge.to, self.after(&tally, &edge.rules)?))));
            if seen.len() > MOST_SITUATIONS {
                break;
            }
        }
        let error = Diagnostic::new(Code::SuiteTooLarge, format!("the ranges make more than {MOST_SITUATIONS} states"));
        let help = format!("narrow them, or let one end at {} for no upper limit", Count::UNLIMITED);
        Err(Box::new(error.label(widest.subject.span, "this is the widest").help(help)))
    }
}

/// The variables or timers that a count names. A part's name may be left out.
fn resources(model: &Model, Count { what, subject, .. }: &Count) -> Result<Vec<Resource>, Box<Diagnostic>> {
    let (kind, all): (_, Vec<_>) = match what {
        Counted::Assigned | Counted::Used => {
            ("variable", model.variables.iter().map(|(id, it)| (Resource::Variable(id), it.name.as_str())).collect())
        }
        _ => ("timer", model.timers.iter().map(|(id, it)| (Resource::Timer(id), it.name.as_str())).collect()),
    };
    let named = all.iter().filter(|(_, name)| Target::is_named(model, name, &subject.text));
    let named = Some(named.map(|&(resource, _)| resource).collect::<Vec<_>>()).filter(|named| !named.is_empty());
    named.ok_or_else(|| Box::new(unknown(kind, subject, all.iter().map(|&(_, name)| name))))
}
