//! Where an activity's tokens are, and the record of how they got there.

use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::algebra::Store;
use crate::ir::activity::{Activity, OperationId};
use crate::ir::{Model, PlaceId, RuleId};
use crate::logic::Condition;
use crate::logic::data::Value;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// A token's successors take its place, so the first that can move goes on until its branch is done.
    pub tokens: Vec<Token>,
    pub store: Store,
    /// The node that the latest token has entered, unless it passed over that.
    pub latest: Option<PlaceId>,
    /// Set once the guards on the way here contradict each other. Data then decides nothing more.
    pub is_refuted: bool,
    /// What the first, second and later decisions of parallel branches have taken, where they are paired.
    /// `None` outside a fork.
    pub pairings: Option<Vec<Pairing>>,
}

/// The number of an exit. If it is `or_later`, that was the last one of each decision so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pairing {
    pub exit: usize,
    pub or_later: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub spot: Spot,
    pub past: Option<Arc<Past>>,
    /// Whether it has let an action go first that may end the activity. If that does, this token is gone.
    pub is_held: bool,
}

/// What a token and those that it comes from have done, as far as a list of paths asks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Past {
    /// The nodes of its present loop where ways meet, each once for every visit.
    pub visits: Vec<PlaceId>,
    /// The paired decisions on its branch.
    pub decisions: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spot {
    /// At `initial`.
    Outset,
    On(RuleId),
    /// In the node that this flow leads to, and free to leave.
    In(RuleId),
    /// At a join, until its other inputs have tokens.
    Waiting(RuleId),
    /// In a join, for all its inputs.
    Joined(PlaceId),
    /// At the `initial` of the activity that this flow's target calls.
    Starting(RuleId),
    /// At a call, until that activity is over.
    Calling(RuleId),
    /// At a `final`.
    Ended(PlaceId),
}

impl Token {
    pub fn at(spot: Spot) -> Self {
        Self { spot, past: None, is_held: false }
    }
}

/// A wide fork has hundreds in each position, so most take one word.
impl Hash for Token {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (kind, id) = match self.spot {
            Spot::On(flow) => (0, flow.as_u32()),
            Spot::In(flow) | Spot::Waiting(flow) | Spot::Starting(flow) | Spot::Calling(flow) => (1, flow.as_u32()),
            Spot::Joined(node) | Spot::Ended(node) => (2, node.as_u32()),
            Spot::Outset => (3, 0),
        };
        state.write_u64(u64::from(id) << 3 | kind << 1 | u64::from(self.is_held));
        self.past.iter().for_each(|past| past.hash(state));
    }
}

impl Past {
    pub fn shared(self) -> Option<Arc<Self>> {
        (self != Self::default()).then(|| Arc::new(self))
    }
}

impl Spot {
    /// The node that it is at, or on its way into.
    pub fn node(self, activity: &Activity) -> PlaceId {
        match self {
            Self::Outset => Activity::initial(),
            Self::Joined(node) | Self::Ended(node) => node,
            Self::On(flow) | Self::In(flow) | Self::Waiting(flow) | Self::Starting(flow) | Self::Calling(flow) => {
                activity.flows[flow].to
            }
        }
    }

    /// Whether it waits for no other token.
    pub fn is_free(self) -> bool {
        !matches!(self, Self::Waiting(_) | Self::Calling(_) | Self::Ended(_))
    }

    /// Whether it is part of a call. Everything is part of the tested activity, which is `None`.
    pub fn is_inside(self, call: Option<PlaceId>, activity: &Activity) -> bool {
        let node = self.node(activity);
        call.is_none_or(|call| {
            activity.nodes[call].body.contains(&node.index()) || (node == call && matches!(self, Self::Starting(_)))
        })
    }
}

impl Position {
    pub fn initial(model: &Model) -> Self {
        Self {
            tokens: vec![Token::at(Spot::Outset)],
            store: Store::new(model.variables.len()),
            latest: Some(Activity::initial()),
            is_refuted: false,
            pairings: None,
        }
    }

    /// By variable, where it is known.
    pub fn values(&self) -> impl Iterator<Item = Option<Value>> {
        self.store.values.iter().map(|datum| datum.known().cloned())
    }

    pub fn spots(&self) -> impl Iterator<Item = Spot> {
        self.tokens.iter().map(|token| token.spot)
    }

    /// Whether a token has got to the `final` of a call, or of the tested activity.
    pub fn has_ended(&self, call: Option<PlaceId>, activity: &Activity) -> bool {
        self.spots().any(|spot| matches!(spot, Spot::Ended(node) if activity.nodes[node].caller == call))
    }

    /// Whether a call, or the tested activity, may be over.
    pub fn may_end(&self, call: Option<PlaceId>, activity: &Activity) -> bool {
        self.has_ended(call, activity) || !self.spots().any(|spot| spot.is_inside(call, activity))
    }

    /// The inputs of a join that have no token.
    pub fn missing_inputs(&self, join: PlaceId, activity: &Activity) -> Vec<RuleId> {
        let waiting = self.spots().filter_map(|spot| if let Spot::Waiting(flow) = spot { Some(flow) } else { None });
        let waiting = waiting.sorted_unstable().collect_vec();
        activity.nodes[join].entries.iter().copied().filter(|flow| waiting.binary_search(flow).is_err()).collect()
    }

    /// The same without what only a list of paths needs.
    #[must_use]
    pub fn bare(self: &Rc<Self>) -> Rc<Self> {
        if self.pairings.is_none() && self.tokens.iter().all(|token| token.past.is_none()) {
            return Rc::clone(self);
        }
        let tokens = self.tokens.iter().map(|token| Token { past: None, ..*token }).collect();
        Rc::new(Self { tokens, pairings: None, store: self.store.clone(), ..**self })
    }
}

/// One thing that happens in a run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// A token is about to take some of the flows that this one is the first of.
    Leaving(RuleId),
    /// A token takes a flow, whose guards hold.
    Took(RuleId),
    /// A flow is not taken, because its informal guard does not hold or, if it has none, its `if` and `when`.
    Declined(RuleId),
    /// A token that came by the first flow goes on by the second.
    Pair(RuleId, RuleId),
    Entered(RuleId),
    /// The product lacks the node that the flow leads to.
    Skipped(RuleId),
    Did(OperationId),
    /// It asks for or shows a value, and that is this one.
    DidWith(OperationId, Box<Value>),
    /// A check fails.
    Failed(OperationId),
    /// The run goes this way in these products, and another in the rest.
    Assumed(Condition),
    /// The same, where the other products differ only in data. With some values they may go this way too.
    Read(Condition),
    /// Only these products can make the choice that the run makes.
    Needed(Condition),
}

impl Event {
    pub fn condition(&self) -> Option<Condition> {
        if let Self::Assumed(it) | Self::Read(it) | Self::Needed(it) = self { Some(*it) } else { None }
    }

    pub fn taken(&self) -> Option<RuleId> {
        if let Self::Took(flow) = self { Some(*flow) } else { None }
    }

    pub fn entered(&self) -> Option<RuleId> {
        if let Self::Entered(flow) = self { Some(*flow) } else { None }
    }

    /// The flow by which a token comes to a node.
    pub fn arrival(&self) -> Option<RuleId> {
        if let Self::Entered(flow) | Self::Skipped(flow) = self { Some(*flow) } else { None }
    }
}

/// A fault of the model that a run comes upon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Snag {
    /// No flow can take a token on from a node.
    NoWayOut(PlaceId),
    /// Nothing can move, and a token waits at a join.
    Starves(PlaceId),
    /// The guards of two alternatives both hold.
    Overlap(RuleId, RuleId),
    /// A token takes a flow that leads to this join, before an earlier one on that flow has passed the join.
    PilesUp(RuleId, PlaceId),
    Wrong(OperationId),
}

/// Why a token does not move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The activity has come to its end.
    Over,
    Snag(Snag),
    /// The guard of this flow rules out the way that was chosen.
    Barred(RuleId),
    /// Something else does.
    Impossible,
    /// A number is too large for splc, or a question too hard for the solver.
    Unsettled,
}

/// The choices of a run, by node, and then its actions.
pub type Signature = Vec<(PlaceId, u32)>;

/// What two runs share if they differ only in values and products and, unless it `is_ordered`, in the order of actions.
pub fn signature<'e>(activity: &Activity, is_ordered: bool, events: impl Iterator<Item = &'e Event>) -> Signature {
    const SKIPPED: u32 = u32::MAX;
    const DONE: u32 = u32::MAX - 1;
    let (mut choices, mut actions, flows) = (Vec::new(), Vec::new(), &activity.flows);
    for event in events {
        match *event {
            Event::Took(flow) if activity.siblings(flow).len() > 1 => choices.push((flows[flow].from, flow.as_u32())),
            Event::Skipped(flow) => choices.push((flows[flow].to, SKIPPED)),
            Event::Entered(flow) if activity.target(flow).action.is_some() => actions.push((flows[flow].to, DONE)),
            _ => {}
        }
    }
    choices.sort_by_key(|&(node, _)| node);
    if !is_ordered {
        actions.sort_unstable();
    }
    choices.append(&mut actions);
    choices
}
