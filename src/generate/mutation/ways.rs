//! A product that satisfies a condition and gets to a node, or a proof that there is none.
//!
//! Products that are already known are tried first, so killing tests need few new ones. Then propagation rules out most
//! of what cannot be, for all nodes at once, and the rest goes to the oracle.

use std::rc::Rc;

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::explore::{EdgeId, NodeId};
use crate::generate::reach::{Distances, Search, Verdict};
use crate::goals::{Course, LegId, Move, Side};
use crate::logic::{Assignment, Budget, Condition};

/// A product's shortest ways from the start, and on to where a test may end.
pub struct Witness {
    pub product: Assignment,
    from_start: Distances,
    to_end: Distances,
}

#[derive(Clone)]
pub enum Way {
    Found(Rc<Witness>),
    Impossible,
    Unknown,
}

pub struct Ways<'a> {
    /// On a course of the graph itself, where a test may end anywhere.
    pub search: Search<'a>,
    /// The leg that ends a test in each node.
    ends: SecondaryMap<NodeId, Option<LegId>>,
    witnesses: Vec<Rc<Witness>>,
    /// For each condition, the spots that propagation does not rule out. `None` if no product satisfies it.
    hopes: FxHashMap<Condition, Option<FixedBitSet>>,
    satisfiable: FxHashMap<Condition, bool>,
    failed: FxHashMap<(NodeId, Condition), Way>,
}

impl<'a> Ways<'a> {
    /// So many products are kept, and so many conditions' spots.
    const MOST_KEPT: usize = 256;

    pub fn new(search: Search<'a>, products: &[Assignment]) -> Self {
        let mut ends = SecondaryMap::new();
        for (id, leg) in search.course.legs.iter().filter(|(_, leg)| leg.kind == Move::End) {
            ends[search.course.nodes[leg.from]] = Some(id);
        }
        let (witnesses, hopes, satisfiable, failed) = Default::default();
        let mut ways = Self { search, ends, witnesses, hopes, satisfiable, failed };
        let allowed = products.iter().filter(|product| ways.search.conditions.holds(ways.search.within, product));
        ways.witnesses = allowed.take(Self::MOST_KEPT).map(|product| ways.witness(product.clone())).collect();
        ways
    }

    fn witness(&self, product: Assignment) -> Rc<Witness> {
        let (Search { course, graph, .. }, start) = (&self.search, Course::start());
        let (conditions, is_open) =
            (&*self.search.conditions, self.search.guards.held_by(&product, self.search.conditions));
        let may_end =
            |node: NodeId| graph.nodes[node].is_final && conditions.holds(graph.nodes[node].ends_if, &product);
        let leads_on = |id: LegId| {
            is_open(id) && (course.legs[id].kind != Move::End || may_end(course.nodes[course.legs[id].from]))
        };
        let from_start = Distances::new(course, start, Side::After, &is_open);
        let to_end = Distances::new(course, start, Side::Before, leads_on);
        Rc::new(Witness { product, from_start, to_end })
    }

    /// Unless it is proved that no product satisfies the condition.
    pub fn is_possible(&mut self, condition: Condition) -> bool {
        let Search { configurator, conditions, .. } = &mut self.search;
        *self.satisfiable.entry(condition).or_insert_with(|| {
            self.witnesses.iter().any(|it| conditions.holds(condition, &it.product))
                || !configurator.find(conditions, condition).is_unsat()
        })
    }

    /// Unless propagation shows that none does. A search asks this of each condition along its way.
    pub fn is_hopeful(&mut self, condition: Condition) -> bool {
        let Search { configurator, conditions, .. } = &mut self.search;
        let given = configurator.assumptions(conditions, condition);
        configurator.propagator.undo_to(0);
        configurator.propagator.assume(&given)
    }

    pub fn to(&mut self, node: NodeId, condition: Condition, budget: &mut Budget) -> Way {
        let Some(end) = self.ends[node] else { return Way::Impossible };
        let (spot, conditions) = (self.search.course.legs[end].from, &*self.search.conditions);
        let gets_there =
            |it: &&Rc<Witness>| it.from_start.get(spot).is_some() && conditions.holds(condition, &it.product);
        if let Some(witness) = self.witnesses.iter().find(gets_there) {
            return Way::Found(Rc::clone(witness));
        } else if let Some(known) = self.failed.get(&(node, condition)) {
            return known.clone();
        } else if !budget.spend(self.witnesses.len()) {
            return Way::Unknown;
        } else if !self.hope(condition, budget).is_some_and(|spots| spots.contains(spot.index())) {
            return Way::Impossible;
        }
        let given = self.search.configurator.assumptions(self.search.conditions, condition);
        budget.spend(6 * self.search.course.legs.len());
        let failure = match self.search.decide_leg(end, &given, budget) {
            Verdict::Witness(model, _) => {
                let witness = self.witness(model.truncated(self.search.features.features.len()));
                self.witnesses.truncate(Self::MOST_KEPT - 1);
                self.witnesses.push(Rc::clone(&witness));
                return Way::Found(witness);
            }
            Verdict::Refuted(_) => Way::Impossible,
            Verdict::Unknown => Way::Unknown,
        };
        self.failed.entry((node, condition)).or_insert(failure).clone()
    }

    fn hope(&mut self, condition: Condition, budget: &mut Budget) -> Option<&FixedBitSet> {
        if self.hopes.len() > 16 * Self::MOST_KEPT {
            self.hopes.clear();
        }
        let search = &mut self.search;
        let spots = self.hopes.entry(condition).or_insert_with(|| {
            let given = search.configurator.assumptions(search.conditions, condition);
            search.configurator.propagator.undo_to(0);
            search.configurator.propagator.assume(&given).then_some(())?;
            budget.spend(2 * search.course.legs.len());
            let near = Distances::new(search.course, Course::start(), Side::After, |leg| !search.is_blocked(leg));
            Some(search.course.nodes.keys().filter(|&spot| near.get(spot).is_some()).map(|it| it.index()).collect())
        });
        spots.as_ref()
    }

    /// A whole test around some steps. It stops short of a final state only if the product cannot get to one.
    pub fn test(&self, witness: &Witness, steps: &[EdgeId]) -> Vec<EdgeId> {
        let (course, edges) = (self.search.course, &self.search.graph.edges);
        let way = |distances: &Distances, node: Option<NodeId>| {
            let spot = node.and_then(|node| self.ends[node]).map(|end| course.legs[end].from);
            spot.map_or(Vec::new(), |spot| course.edges(&distances.walk(course, spot)).collect())
        };
        let before = way(&witness.from_start, steps.first().map(|&edge| edges[edge].from));
        [before, steps.to_vec(), way(&witness.to_end, steps.last().map(|&edge| edges[edge].to))].concat()
    }
}
