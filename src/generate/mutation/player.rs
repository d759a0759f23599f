//! A mutant in the place of the system under test. The tester's side is a path in the graph of the right model.
//!
//! A mutant shows only what an adapter would: whether it takes an input, and its outputs. Where it has a choice, it may
//! be in several states at once, and it is killed when none of them can do what the test expects.

use std::cell::Cell;
use std::hash::Hash;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::explore::{Chooser, Edge, EdgeId, Graph, NodeId};
use crate::ir::{Model, Source};
use crate::logic::{Condition, Conditions};
use crate::suite::Steps;

pub trait Player {
    type State: Clone + Eq + Hash;

    /// What one step takes, in the units of a budget.
    const STEP_WORK: usize;

    /// Its state when it is where the right model is.
    fn at(&self, node: NodeId) -> Self::State;

    /// Its answers to the input of an edge. Without one, or for an internal one, what it may do by itself.
    fn react(&self, state: &Self::State, edge: Option<&Edge>, product: &mut impl Chooser) -> Reactions<Self::State>;

    /// Whether it may have a rule here that is not internal.
    fn waits(&self, _: &Self::State) -> bool {
        true
    }

    /// Whether its fault is a statement that is left out.
    fn omits_statement(&self) -> bool {
        false
    }

    /// Whether it may do something here that is seen, and that no refusal in the right model's graph tells of.
    fn may_surprise(&self, _: &Self::State) -> bool {
        true
    }
}

pub type Reactions<S> = SmallVec<[Reaction<S>; 2]>;

pub struct Reaction<S> {
    pub to: S,
    /// Whether its outputs are those of the edge.
    pub is_expected: bool,
    pub is_silent: bool,
}

/// The states that a mutant may be in. There is none once it is killed.
pub type Belief<S> = SmallVec<[S; 1]>;

/// What is known of the right model's graph, for all mutants.
pub struct Stage<'a> {
    pub graph: &'a Graph,
    /// Edges in which a tester does nothing and sees nothing.
    unseen: FixedBitSet,
    /// Those of them that do not wait for a timer.
    internal: FixedBitSet,
    /// The rules on those. What they do wrong shows only on a later edge.
    pub fires_unseen: FixedBitSet,
    /// Edges that wait out a cancelled timer.
    waits: FixedBitSet,
    /// Refusals for which silence is as good.
    pub unspecified: FixedBitSet,
    pub has_internal_steps: bool,
    /// Whether each step is one input and the answer to it.
    pub is_machine: bool,
    /// Whether what a tester has seen can leave open where the right model is.
    pub is_ambiguous: bool,
    /// How many states unseen steps have added to beliefs, since this was last taken.
    pub settled: Cell<usize>,
}

impl<'a> Stage<'a> {
    pub fn new(model: &Model, graph: &'a Graph, conditions: &mut Conditions) -> Self {
        let edges_where = |is: &dyn Fn(&Edge) -> bool| graph.edges.values().positions(is).collect::<FixedBitSet>();
        let is_unseen = |edge: &Edge| match (model.net(), edge.rules.first()) {
            (Some(net), Some(&rule)) => net.firings[rule].commands.is_empty(),
            _ => edge.outputs.is_empty() && edge.stimuli(model).iter().all(|&it| model.sources[it] != Source::Tester),
        };
        let internal = edges_where(&|edge| is_unseen(edge) && (edge.is_internal() || model.net().is_some()));
        let has_choice = |node| {
            let cue = |&edge: &EdgeId| (graph.edges[edge].input, graph.edges[edge].arguments(0));
            let edges = graph.leaving[node].iter().filter(|&&it| !graph.edges[it].is_refusal()).copied();
            let edges = edges.sorted_by_key(cue).collect_vec();
            let mut rivals = edges.chunk_by(|a, b| cue(a) == cue(b)).flat_map(|same| same.iter().array_combinations());
            rivals.any(|both: [_; 2]| conditions.and(both.map(|&it| graph.edges[it].condition)) != Condition::FALSE)
        };
        let has_internal_steps = !internal.is_clear() || model.rules.values().any(|it| it.interaction.input.is_none());
        let (steps, is_machine) = (Steps::new(model, graph), model.net().is_none() && !model.has_dialogues());
        Self {
            graph,
            unseen: edges_where(&is_unseen),
            fires_unseen: internal
                .ones()
                .flat_map(|it| &graph.edges[EdgeId::new(it)].rules)
                .map(|it| it.index())
                .collect(),
            internal,
            waits: edges_where(&|edge| edge.is_wait(model)),
            unspecified: edges_where(&|edge| steps.is_unspecified(edge)),
            has_internal_steps,
            is_machine,
            settled: Cell::new(0),
            is_ambiguous: !is_machine
                || has_internal_steps
                || !model.timers.is_empty()
                || graph.leaving.keys().any(has_choice),
        }
    }

    /// Where a mutant may be after a step of a test, and whether it had a choice in that.
    pub fn advance<P: Player>(
        &self,
        player: &P,
        belief: &[P::State],
        id: EdgeId,
        product: &mut impl Chooser,
    ) -> (Belief<P::State>, bool) {
        let (edge, is_unseen) = (&self.graph.edges[id], self.unseen.contains(id.index()));
        if self.internal.contains(id.index()) {
            let there = player.at(edge.to);
            let gets_there = |state: &P::State| {
                let moves = player.react(state, None, product);
                *state == there || moves.iter().any(|it| it.is_silent && it.to == there)
            };
            let is_in_step = belief.iter().all(gets_there);
            let may_speak = belief.iter().flat_map(|state| player.react(state, None, product)).any(|it| !it.is_silent);
            return (if is_in_step { smallvec![there] } else { belief.into() }, may_speak);
        }
        let settled = if self.has_internal_steps { settle(player, belief, product) } else { belief.into() };
        self.settled.update(|count| count + settled.len().saturating_sub(belief.len()));
        let (mut next, mut can_fail) = (Belief::new(), false);
        let mut offer = |state: P::State, passes: bool| match passes {
            true if next.contains(&state) => {}
            true => next.push(state),
            false => can_fail = true,
        };
        for state in settled {
            let reactions = player.react(&state, Some(edge), product);
            // A tester counts from the right model's start of the timer, and another start may not have run out by then.
            if reactions.is_empty() || (self.waits.contains(id.index()) && !player.omits_statement()) {
                offer(state, edge.is_refusal() || is_unseen);
            }
            for Reaction { to, is_expected, is_silent } in reactions {
                let is_ignored = is_silent && self.unspecified.contains(id.index());
                offer(to, if edge.is_refusal() { is_ignored } else { is_expected });
            }
        }
        let has_choice = next.len() > 1 || (can_fail && !next.is_empty());
        (next, has_choice)
    }

    /// Whether a product that has the mutant is sure to fail a whole test.
    pub fn kills<P: Player>(&self, player: &P, path: &[EdgeId], product: &mut impl Chooser) -> bool {
        let advance =
            |belief: Belief<_>, &edge| Some(self.advance(player, &belief, edge, product).0).filter(|it| !it.is_empty());
        // Nothing holds a system to the internal steps that a test has in mind.
        let mut seen = path.iter().filter(|edge| !self.internal.contains(edge.index()));
        seen.try_fold(smallvec![player.at(Graph::initial())], advance).is_none()
    }
}

/// The states in which it may come to rest, by steps that a tester does not see.
pub fn settle<P: Player>(player: &P, belief: &[P::State], product: &mut impl Chooser) -> Belief<P::State> {
    /// A mutant can go on for ever by itself. It is then taken to stop after so many steps.
    const MOST_STATES: usize = 256;
    let (mut seen, mut resting) = (Belief::from(belief), Belief::new());
    // Most beliefs have no unseen step, and need no set.
    let mut known = FxHashSet::default();
    for index in 0.. {
        let Some(state) = seen.get(index).cloned() else { break };
        let moves = if index < MOST_STATES { player.react(&state, None, product) } else { Reactions::new() };
        if moves.is_empty() || moves.iter().any(|it| !it.is_silent) || player.waits(&state) {
            resting.push(state);
        }
        for Reaction { to, .. } in moves.into_iter().filter(|it| it.is_silent) {
            if known.is_empty() {
                known.extend(seen.iter().cloned());
            }
            seen.extend(known.insert(to.clone()).then_some(to));
        }
    }
    if resting.is_empty() { seen } else { resting }
}
