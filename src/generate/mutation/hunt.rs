//! A test that kills a survivor, or a proof that no test of any product can.
//!
//! From each edge on which the mutant may first go wrong, a breadth-first search follows the right model and the mutant
//! together, for all products at once, until the mutant is killed or back in step. A test that it finds is played from
//! its start before it counts. The mutant is equivalent only if every search ends with nothing left in doubt.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::player::{Belief, Player, Stage};
use super::report::{Fate, Killer};
use super::ways::{Way, Ways, Witness};
use crate::explore::{Chooser, EdgeId, Forks, InProduct, NodeId};
use crate::logic::{Budget, Condition, Lit};

/// Where the search has got to, in the products that satisfy `condition`.
struct Lead<S> {
    node: NodeId,
    belief: Belief<S>,
    condition: Condition,
    /// The edge that led here, and the index of the lead before it.
    via: Option<(EdgeId, usize)>,
}

/// The conditions of the leads so far.
type Seen<S> = FxHashMap<(NodeId, Belief<S>), Vec<Condition>>;

/// Answers for a product of which one condition is known, and notes if that was not enough.
struct Knowing {
    known: Condition,
    was_asked_more: bool,
}

impl Chooser for Knowing {
    fn has(&mut self, condition: Condition) -> bool {
        let holds = condition == Condition::TRUE || condition == self.known;
        self.was_asked_more |= !holds && !condition != self.known;
        holds
    }

    fn pick(&mut self, options: &[Condition]) -> Option<usize> {
        options.iter().position(|&option| self.has(option))
    }

    fn given(&mut self, condition: Condition, values: &[Lit]) -> Condition {
        self.was_asked_more |= !values.is_empty();
        condition
    }
}

pub struct Hunt<'h, 'a, P> {
    pub stage: &'h Stage<'a>,
    pub player: &'h P,
    pub ways: &'h mut Ways<'a>,
    pub budget: &'h mut Budget<'a>,
    /// Whether the fault makes a rule take another input.
    pub is_relabelled: bool,
    pub is_in_doubt: bool,
}

impl<P: Player> Hunt<'_, '_, P> {
    /// For one mutant, beyond the first step from each edge.
    const MOST_STEPS: usize = 20_000;

    /// The mutant goes wrong first on one of `edges`, in a product that satisfies `trigger`.
    pub fn run(mut self, edges: impl Iterator<Item = EdgeId>, trigger: Condition) -> Fate {
        let (mut room, mut seen, mut source) = (Self::MOST_STEPS, Seen::default(), None);
        self.stage.settled.take();
        for edge in edges {
            // Other products get to another node, and must be followed too.
            let from = Some(self.stage.graph.edges[edge].from);
            if std::mem::replace(&mut source, from) != from {
                seen.clear();
            }
            if let Some(found) = self.search(edge, trigger, &mut seen, &mut room) {
                return found;
            }
        }
        if self.is_in_doubt { Fate::Undecided } else { Fate::Equivalent }
    }

    fn search(
        &mut self,
        first: EdgeId,
        trigger: Condition,
        seen: &mut Seen<P::State>,
        room: &mut usize,
    ) -> Option<Fate> {
        let (stage, player, graph) = (self.stage, self.player, self.stage.graph);
        let node = graph.edges[first].from;
        let mut leads = vec![Lead { node, belief: smallvec![player.at(node)], condition: trigger, via: None }];
        for index in 0.. {
            let edges = if index == 0 { &[first] } else { &graph.leaving[leads.get(index)?.node] };
            for &edge in edges {
                if self.is_plainly_back(&leads[index], edge) && self.budget.spend(P::STEP_WORK / 6) {
                    continue;
                }
                let work = leads[index].belief.len() + stage.settled.take();
                *room = room.saturating_sub(if index == 0 { 0 } else { work });
                if *room == 0 || !self.budget.spend(P::STEP_WORK * work) {
                    return Some(Fate::Undecided);
                }
                for (belief, is_doubtful, condition) in self.steps(&leads[index], edge) {
                    let lead = Lead { node: graph.edges[edge].to, belief, condition, via: Some((edge, index)) };
                    let is_in_step = lead.belief.len() == 1 && lead.belief[0] == player.at(lead.node);
                    if is_doubtful && !self.is_in_doubt && self.witness(node, condition).is_some() {
                        self.is_in_doubt = true;
                    }
                    if is_in_step || self.is_known(&lead, seen) {
                        continue;
                    }
                    let Some(witness) = self.witness(node, condition) else { continue };
                    self.is_in_doubt |= lead.belief.is_empty() || lead.belief.iter().any(|it| player.may_surprise(it));
                    if lead.belief.is_empty() {
                        let steps = std::iter::successors(lead.via, |&(_, before)| leads[before].via).collect_vec();
                        let path = self.ways.test(&witness, &steps.iter().rev().map(|it| it.0).collect_vec());
                        let conditions = &*self.ways.search.conditions;
                        if stage.kills(player, &path, &mut InProduct { product: &witness.product, conditions }) {
                            return Some(Fate::Killable(witness.product.clone(), Killer::Path(path)));
                        }
                    } else {
                        leads.push(lead);
                    }
                }
            }
        }
        None
    }

    /// Whether an edge brings the mutant back in step, whatever the product. Most do, and this needs no new condition.
    fn is_plainly_back(&self, lead: &Lead<P::State>, id: EdgeId) -> bool {
        let edge = &self.stage.graph.edges[id];
        let mut product = Knowing { known: edge.condition, was_asked_more: false };
        edge.values.is_none() && {
            let (belief, has_choice) = self.stage.advance(self.player, &lead.belief, id, &mut product);
            !product.was_asked_more && !has_choice && belief[..] == [self.player.at(edge.to)]
        }
    }

    /// Each way in which the mutant answers an edge, whether that leaves something untried, and the products in which it does.
    fn steps(&mut self, lead: &Lead<P::State>, id: EdgeId) -> Vec<(Belief<P::State>, bool, Condition)> {
        let (stage, edge) = (self.stage, &self.stage.graph.edges[id]);
        let so_far = self.ways.search.conditions.and([lead.condition, edge.condition]);
        if !self.ways.is_hopeful(so_far) {
            return Vec::new();
        }
        // An input that a state never takes is tried with one list of arguments.
        let may_take = lead.via.is_some() || self.is_relabelled;
        let is_sample = if stage.unspecified.contains(id.index()) { may_take } else { stage.graph.is_sampled };
        let has_other_values = is_sample && !edge.arguments(0).is_empty();
        let conditions = &mut *self.ways.search.conditions;
        let (answers, is_every_answer) =
            Forks::all(conditions, None, |forks| stage.advance(self.player, &lead.belief, id, forks));
        self.is_in_doubt |= !is_every_answer;
        let step =
            |((belief, has_choice), more)| (belief, has_choice || has_other_values, conditions.and([so_far, more]));
        answers.into_iter().map(step).collect()
    }

    /// Whether the search was here before in all these products.
    fn is_known(&self, lead: &Lead<P::State>, seen: &mut Seen<P::State>) -> bool {
        if lead.belief.is_empty() {
            return false;
        }
        let conditions = &*self.ways.search.conditions;
        let earlier = seen.entry((lead.node, lead.belief.clone())).or_default();
        let needs_less = |&other: &Condition| conditions.asks_no_more(other, lead.condition);
        let is_known = earlier.iter().any(needs_less);
        earlier.extend((!is_known).then_some(lead.condition));
        is_known
    }

    fn witness(&mut self, node: NodeId, condition: Condition) -> Option<Rc<Witness>> {
        match self.ways.to(node, condition, self.budget) {
            Way::Found(witness) => return Some(witness),
            Way::Unknown => self.is_in_doubt = true,
            Way::Impossible => {}
        }
        None
    }
}
