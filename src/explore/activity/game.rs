//! The one interpreter of an activity: how a token enters a node, and which token moves next.
//!
//! No two nodes compete for a token, so the order of moves changes nothing but the values of variables that parallel
//! branches race for. That is why one order can stand for all. Wherever a move could go several ways it asks a
//! [`Script`], and is played again for each.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::algebra::{Algebra, Datum, Store};
use super::position::{Event, Halt, Past, Position, Snag, Spot, Token};
use crate::explore::{InProduct, Script};
use crate::ir::activity::{Activity, FormulaId, NodeKind, Operation, OperationId};
use crate::ir::{PlaceId, RuleId};
use crate::logic::Condition;
use crate::logic::data::Value;

/// Which orders of parallel moves are played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Orders {
    #[default]
    One,
    /// Every order of the nodes that race for a variable.
    OfRaces,
    OfActions,
}

#[derive(Clone, Copy, Default)]
pub struct Rules<'a> {
    pub orders: Orders,
    /// How often a token may come to one node of a loop. With a bound, a run also goes on past guards that cannot hold.
    pub bound: Option<u32>,
    pub pairs_decisions: bool,
    /// Whether to look for decisions with no way out or with several.
    pub inspects: bool,
    /// The one product to play for.
    pub product: Option<InProduct<'a>>,
}

/// One way in which a play can go.
pub struct Outcome {
    pub position: Position,
    pub events: Vec<Event>,
    pub halt: Option<Halt>,
}

pub struct Game<'a> {
    pub activity: &'a Activity,
    pub algebra: Algebra<'a>,
    /// Whether some way was left out, because there were too many or because it could not be settled.
    pub is_partial: bool,
}

impl<'a> Game<'a> {
    /// One play has at most so many outcomes that are followed.
    const MOST_OUTCOMES: usize = 4096;

    pub fn new(activity: &'a Activity) -> Self {
        Self { activity, algebra: Algebra::new(activity), is_partial: false }
    }

    /// Every way in which `play` can go from a position.
    pub fn all(&mut self, from: &Position, rules: Rules, play: impl Fn(&mut Turn) -> Result<(), Halt>) -> Vec<Outcome> {
        let (mut script, mut outcomes) = (Script::default(), Vec::new());
        for _ in 0..Self::MOST_OUTCOMES + 16 * self.activity.flows.len() {
            let (position, events, values) = (from.clone(), Vec::new(), Default::default());
            let (activity, algebra) = (self.activity, &mut self.algebra);
            let mut turn = Turn { activity, algebra, rules, script: &mut script, position, events, values };
            match play(&mut turn).err() {
                Some(Halt::Impossible) => {}
                Some(Halt::Unsettled) => self.is_partial = true,
                halt => outcomes.push(Outcome { position: turn.position, events: turn.events, halt }),
            }
            if !script.advance() {
                return outcomes;
            }
        }
        self.is_partial = true;
        outcomes
    }
}

/// One play of some moves.
pub struct Turn<'t, 'a> {
    pub activity: &'a Activity,
    algebra: &'t mut Algebra<'a>,
    pub rules: Rules<'t>,
    script: &'t mut Script,
    pub position: Position,
    pub events: Vec<Event>,
    /// The values that the next node asks for and shows, in order, as far as they are given.
    pub values: std::collections::VecDeque<Option<Value>>,
}

impl Turn<'_, '_> {
    /// A number below `count`.
    pub fn choose(&mut self, count: usize) -> usize {
        if count == 1 { 0 } else { self.script.choose(&(0..count).collect_vec()).unwrap_or(0) }
    }

    pub fn has(&mut self, condition: Condition) -> bool {
        let known = self.events.iter().filter_map(Event::condition).chain([Condition::TRUE]);
        if let Some(known) = known.into_iter().find(|&known| known == condition || known == !condition) {
            return known == condition;
        }
        let holds = match self.rules.product {
            Some(InProduct { product, conditions }) => conditions.holds(condition, product),
            None => self.choose(2) == 0,
        };
        self.events.push(Event::Assumed(if holds { condition } else { !condition }));
        holds
    }

    pub fn need(&mut self, condition: Condition) -> Result<(), Halt> {
        self.events.extend((condition != Condition::TRUE).then_some(Event::Needed(condition)));
        let holds = self.rules.product.is_none_or(|it| it.conditions.holds(condition, it.product));
        if holds { Ok(()) } else { Err(Halt::Impossible) }
    }

    pub fn evaluate(&mut self, formula: FormulaId) -> Result<Datum, Halt> {
        let store = std::mem::take(&mut self.position.store);
        let reading = store.read(self.activity, formula, |feature| self.has(feature));
        self.position.store = store;
        match self.position.is_refuted {
            true => Ok(Datum::Forgotten),
            false => self.algebra.apply(formula, reading).map_err(|_| Halt::Unsettled),
        }
    }

    fn can_be(&mut self, datum: &Datum, value: &Value) -> Result<bool, Halt> {
        let Some(id) = datum.open() else { return Ok(datum.known().is_none_or(|known| known == value)) };
        let fact = self.algebra.is(id, value);
        self.algebra.allows(&self.position.store.facts, fact).ok_or(Halt::Unsettled)
    }

    /// Goes on with those values of the unknowns for which a datum has a value. Without any, that is `otherwise`.
    pub fn assume(&mut self, datum: &Datum, value: &Value, otherwise: Halt) -> Result<(), Halt> {
        if !self.can_be(datum, value)? {
            self.rules.bound.ok_or(otherwise)?;
            self.position.store = Store::new(self.position.store.values.len());
            self.position.is_refuted = true;
        } else if let Some(id) = datum.open() {
            // What follows from the other facts would only keep equal positions apart.
            if !matches!(*value, Value::Bool(truth) if self.can_be(datum, &Value::Bool(!truth)) == Ok(false)) {
                self.position.store.add(self.algebra.is(id, value));
            }
        }
        Ok(())
    }

    pub fn perform(&mut self, id: OperationId) -> Result<(), Halt> {
        let operation = &self.activity.operations[id];
        let takes_value = matches!(operation, Operation::Ask(..) | Operation::Show(_));
        let mut given = if takes_value { self.values.pop_front().flatten() } else { None };
        match operation {
            Operation::Ask(..) if self.position.is_refuted => {}
            Operation::Ask(variable, of) => {
                let store = &mut self.position.store;
                store.values[variable.index()] = Datum::Forgotten;
                let fresh = || Datum::Open(self.algebra.fresh(*variable, of, store));
                store.values[variable.index()] = given.clone().map_or_else(fresh, Datum::Known);
            }
            &Operation::Show(formula) => {
                let shown = self.evaluate(formula)?;
                given.iter().try_for_each(|value| self.assume(&shown, value, Halt::Impossible))?;
                given = given.or(shown.known().cloned());
            }
            &Operation::Assign(variable, formula) => {
                self.position.store.values[variable.index()] = self.evaluate(formula)?
            }
            &Operation::Check(formula, ..) => {
                let wrong = self.evaluate(formula)?;
                if wrong != Datum::Forgotten && self.can_be(&wrong, &Value::Bool(true))? {
                    if !self.can_be(&wrong, &Value::Bool(false))? || self.choose(2) == 1 {
                        self.events.push(Event::Failed(id));
                        return Err(Halt::Snag(Snag::Wrong(id)));
                    }
                    self.assume(&wrong, &Value::Bool(false), Halt::Impossible)?;
                }
            }
        }
        self.events.push(given.map_or(Event::Did(id), |value| Event::DidWith(id, Box::new(value))));
        Ok(())
    }

    /// Moves tokens until one has come to a node.
    pub fn step(&mut self) -> Result<(), Halt> {
        loop {
            let Some(index) = self.next_token() else { return Err(self.standstill()) };
            let Spot::On(flow) = self.position.tokens[index].spot else {
                self.leave(index)?;
                continue;
            };
            let (node, is_within_bound) = (self.activity.target(flow), self.count_visit(index, flow));
            let may_stop = node.findings.is_endless && self.position.has_ended(node.caller, self.activity);
            if may_stop && (!is_within_bound || (self.rules.bound.is_none() && self.choose(2) == 0)) {
                self.position.tokens.remove(index);
            } else if is_within_bound {
                return self.enter(index, flow).map(|()| self.forget());
            } else {
                return Err(Halt::Impossible);
            }
        }
    }

    fn next_token(&mut self) -> Option<usize> {
        let (mut ordered, mut idle, mut closed) = (Vec::new(), None, None);
        for index in 0..self.position.tokens.len() {
            let spot = self.position.tokens[index].spot;
            let id = spot.node(self.activity);
            if !spot.is_free() && (closed == Some(id) || !self.is_ripe(spot) || !self.may_leave(spot)) {
                closed = Some(id);
                continue;
            }
            let node = &self.activity.nodes[id];
            match self.rules.orders {
                _ if node.findings.is_endless && !node.findings.leads_to_final => idle = idle.or(Some(index)),
                Orders::OfRaces if node.findings.is_racy => ordered.push(index),
                Orders::OfActions if node.action.is_some() && matches!(spot, Spot::On(_)) => ordered.push(index),
                _ => return Some(index),
            }
        }
        if ordered.is_empty() { idle } else { Some(ordered[self.choose(ordered.len())]) }
    }

    /// Whether no token that one waits for is still under way.
    fn is_ripe(&self, spot: Spot) -> bool {
        let (activity, id, mut others) = (self.activity, spot.node(self.activity), self.position.spots());
        match (spot, &activity.nodes[id].findings.feeders) {
            (Spot::Calling(_), _) => !others.any(|other| other.is_free() && other.is_inside(Some(id), activity)),
            (_, Some(feeders)) => !others.any(|other| feeders.contains(other.node(activity).index())),
            (_, None) => false,
        }
    }

    /// Whether a token has all that it waits for.
    pub fn may_leave(&mut self, spot: Spot) -> bool {
        let (activity, id) = (self.activity, spot.node(self.activity));
        match spot {
            Spot::Calling(_) => self.position.may_end(Some(id), activity),
            Spot::Waiting(_) => {
                let missing = self
                    .position
                    .missing_inputs(id, activity)
                    .into_iter()
                    .map(|flow| activity.flows[flow].awaited)
                    .collect_vec();
                !missing.contains(&Condition::TRUE) && missing.into_iter().all(|awaited| !self.has(awaited))
            }
            _ => spot.is_free(),
        }
    }

    fn standstill(&self) -> Halt {
        let waiting = self.position.spots().find(|spot| matches!(spot, Spot::Waiting(_)));
        match waiting.filter(|_| !self.position.has_ended(None, self.activity)) {
            Some(spot) => Halt::Snag(Snag::Starves(spot.node(self.activity))),
            None => Halt::Over,
        }
    }

    /// Says whether the token may come to the flow's target once more.
    ///
    /// A node with one way in comes no more often than the one before it, so only the others are counted.
    fn count_visit(&mut self, index: usize, flow: RuleId) -> bool {
        let Some(bound) = self.rules.bound else { return true };
        let (nodes, id, token) = (&self.activity.nodes, self.activity.flows[flow].to, &mut self.position.tokens[index]);
        let (mut past, node) = (token.past.as_deref().cloned().unwrap_or_default(), &nodes[id]);
        past.visits.retain(|&visited| nodes[visited].findings.cycle == node.findings.cycle);
        if node.findings.cycle.is_some() && node.entries.len() > 1 && node.kind != NodeKind::Join {
            past.visits.insert(past.visits.partition_point(|&visited| visited < id), id);
        }
        let visits = past.visits.iter().filter(|&&visited| visited == id).count();
        token.past = past.shared();
        visits <= bound as usize
    }

    /// Brings the token on a flow into its target.
    pub fn enter(&mut self, index: usize, flow: RuleId) -> Result<(), Halt> {
        let (activity, id) = (self.activity, self.activity.flows[flow].to);
        let (node, is_there) = (&activity.nodes[id], self.has(activity.flows[flow].enters_if));
        self.position.latest = is_there.then_some(id);
        self.events.push(if is_there { Event::Entered(flow) } else { Event::Skipped(flow) });
        node.program.iter().take_while(|_| is_there).try_for_each(|&operation| self.perform(operation))?;
        let tokens = &mut self.position.tokens;
        match node.kind {
            NodeKind::Final if tokens.iter().all(|token| token.spot != Spot::Ended(id)) => {
                tokens[index] = Token { spot: Spot::Ended(id), past: None };
            }
            NodeKind::Call if is_there => {
                tokens[index].spot = Spot::Calling(flow);
                tokens.insert(index, Token { spot: Spot::Starting(flow), past: None });
            }
            NodeKind::Join if is_there => {
                tokens[index].spot = Spot::Waiting(flow);
                if tokens.len() >= node.entries.len() && self.position.missing_inputs(id, activity).is_empty() {
                    let (index, _) = self.gather(id);
                    self.position.tokens[index].spot = Spot::Joined(id);
                }
            }
            NodeKind::Decision if is_there && node.exits.is_empty() => return Err(Halt::Snag(Snag::NoWayOut(id))),
            _ if node.exits.is_empty() => _ = tokens.remove(index),
            _ => tokens[index].spot = Spot::In(flow),
        }
        Ok(())
    }

    /// Makes one token of the first on each input of a join. Gives its index, and those inputs.
    pub fn gather(&mut self, join: PlaceId) -> (usize, Vec<RuleId>) {
        let input = |(index, spot)| match spot {
            Spot::Waiting(flow) if self.activity.flows[flow].to == join => Some((index, flow)),
            _ => None,
        };
        let (indices, inputs): (Vec<usize>, Vec<RuleId>) =
            self.position.spots().enumerate().filter_map(input).unique_by(|&(_, flow)| flow).unzip();
        let pasts = indices.iter().filter_map(|&index| self.position.tokens[index].past.as_deref().cloned());
        let longest = |a: Past, b: Past| Past {
            visits: a.visits.into_iter().merge_join_by(b.visits, Ord::cmp).map(|both| both.into_left()).collect(),
            decisions: a.decisions.max(b.decisions),
        };
        self.position.tokens[indices[0]].past = pasts.reduce(longest).and_then(Past::shared);
        indices[1..].iter().rev().for_each(|&index| _ = self.position.tokens.remove(index));
        (indices[0], inputs)
    }

    fn forget(&mut self) {
        let mut live = FixedBitSet::new();
        for spot in self.position.spots().take_while(|_| !self.position.store.values.is_empty()) {
            let findings = &self.activity.nodes[spot.node(self.activity)].findings;
            live.union_with(if matches!(spot, Spot::On(_)) { &findings.live_before } else { &findings.live_after });
        }
        self.algebra.forget(&mut self.position.store, |variable| live.contains(variable));
    }
}

impl Past {
    pub fn shared(self) -> Option<Arc<Self>> {
        (self != Self::default()).then(|| Arc::new(self))
    }
}
