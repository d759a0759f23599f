//! Mutants of machines: from a table of rules where there is no data, and otherwise through the interpreter.
//!
//! Where a fault makes its rule take an input that it should not, that rule wins over the right one, as it would in code.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::change::has_fewer_statements;
use super::player::{Player, Reaction, Reactions};
use crate::explore::{Chooser, Edge, EveryChoice, Fault, Graph, NodeId, State, Step, Stepper, Stimulus};
use crate::ir::{ActionId, Model, PlaceId, Rule, RuleId};

/// The rules of a plain model, by their source and input.
pub struct Table<'a> {
    model: &'a Model,
    graph: &'a Graph,
    rules: FxHashMap<(PlaceId, Option<ActionId>), SmallVec<[RuleId; 2]>>,
    waiting: Vec<bool>,
    speaks_unasked: bool,
}

impl<'a> Table<'a> {
    pub fn new(model: &'a Model, graph: &'a Graph) -> Self {
        let (mut rules, mut waiting) = (FxHashMap::<_, SmallVec<_>>::default(), vec![false; model.places.len()]);
        for (id, rule) in model.rules.iter() {
            rules.entry((rule.take[0], rule.interaction.input)).or_default().push(id);
            waiting[rule.take[0].index()] |= rule.interaction.input.is_some();
        }
        Self { model, graph, rules, waiting, speaks_unasked: model.rules.values().any(speaks_unasked) }
    }
}

/// A table with one rule replaced.
pub struct Patched<'a> {
    pub table: &'a Table<'a>,
    pub id: RuleId,
    pub rule: &'a Rule,
}

impl Player for Patched<'_> {
    type State = PlaceId;
    const STEP_WORK: usize = 30;

    fn at(&self, node: NodeId) -> PlaceId {
        self.table.graph.nodes[node].tokens[0]
    }

    fn react(&self, &place: &PlaceId, edge: Option<&Edge>, product: &mut impl Chooser) -> Reactions<PlaceId> {
        let (rules, input) = (&self.table.model.rules, edge.and_then(|edge| edge.input));
        let reaction = |rule: &Rule| Reaction {
            to: rule.give[0],
            is_expected: edge.is_some_and(|edge| edge.outputs == rule.interaction.outputs),
            is_silent: rule.interaction.outputs.is_empty(),
        };
        let mut takes = |rule: &Rule| rule.interaction.input == input && product.has(rule.condition);
        let mut reactions = Reactions::new();
        if self.rule.take[0] == place && takes(self.rule) {
            reactions.push(reaction(self.rule));
            if !takes(&rules[self.id]) {
                return reactions;
            }
        }
        let others = self.table.rules.get(&(place, input)).into_iter().flatten().filter(|&&id| id != self.id);
        reactions.extend(others.map(|&id| &rules[id]).filter(|rule| takes(rule)).map(reaction));
        reactions
    }

    fn waits(&self, place: &PlaceId) -> bool {
        self.table.waiting[place.index()]
    }

    fn may_surprise(&self, &place: &PlaceId) -> bool {
        self.table.rules.contains_key(&(place, None)) && (self.table.speaks_unasked || speaks_unasked(self.rule))
    }
}

pub struct Interpreted<'a> {
    pub graph: &'a Graph,
    pub right: &'a Stepper<'a>,
    pub wrong: Stepper<'a>,
    pub id: RuleId,
}

impl Interpreted<'_> {
    fn outcomes(&self, state: &State, stimulus: &Stimulus, product: &mut impl Chooser) -> Vec<Result<Step, Fault>> {
        let mut outcomes = |stepper: &Stepper| {
            let all = EveryChoice::all(&mut *product, |choice| stepper.step(state, stimulus, choice));
            all.filter(|step| step.as_ref().map_or(true, |step| !step.firings.is_empty())).collect_vec()
        };
        let fires = |step: &Result<Step, Fault>| step.as_ref().is_ok_and(|step| step.rules().contains(&self.id));
        let mut steps = outcomes(&self.wrong);
        if !steps.iter().map(fires).all_equal() && !outcomes(self.right).iter().any(fires) {
            steps.retain(fires);
        }
        steps
    }
}

impl Player for Interpreted<'_> {
    type State = State;
    const STEP_WORK: usize = 200;

    fn at(&self, node: NodeId) -> State {
        self.graph.states[node.index()].clone()
    }

    fn react(&self, state: &State, edge: Option<&Edge>, product: &mut impl Chooser) -> Reactions<State> {
        let stimuli = match edge.and_then(|edge| Some((edge.input?, edge.arguments(0)))) {
            Some((input, arguments)) => vec![Stimulus::Action(input, arguments.to_vec())],
            None => {
                let (model, active) = (self.wrong.model, self.wrong.active(state));
                let internal = active.map(|id| &model.rules[id]).filter(|rule| rule.interaction.input.is_none());
                internal.map(|rule| Stimulus::Internal(model.part_of(rule.take[0]))).dedup().collect()
            }
        };
        let shows = |step: &Step, edge: &Edge| {
            let expected = edge.outputs.iter().zip(1..).map(|(name, message)| (name, edge.arguments(message)));
            step.outputs.iter().map(|(name, values)| (name, &values[..])).eq(expected)
        };
        // A value out of range, or a broken invariant, counts as a crash.
        let reaction = |outcome: Result<Step, Fault>| match outcome {
            Ok(step) => Reaction {
                is_expected: edge.is_some_and(|edge| shows(&step, edge)),
                is_silent: step.outputs.is_empty(),
                to: step.to,
            },
            Err(_) => Reaction { to: state.clone(), is_expected: false, is_silent: false },
        };
        stimuli.iter().flat_map(|stimulus| self.outcomes(state, stimulus, product)).map(reaction).collect()
    }

    fn omits_statement(&self) -> bool {
        has_fewer_statements(self.id, self.wrong.model, self.right.model)
    }

    fn waits(&self, state: &State) -> bool {
        self.wrong.active(state).any(|rule| self.wrong.model.rules[rule].interaction.input.is_some())
    }

    fn may_surprise(&self, state: &State) -> bool {
        let rules = &self.wrong.model.rules;
        let is_internal = |rule: RuleId| rules[rule].interaction.input.is_none();
        let may_start_timer = |rule: &Rule| rule.interaction.input.is_none() && rule.data.is_some();
        state.timers.iter().any(Option::is_some)
            || (self.wrong.active(state).any(is_internal)
                && rules.values().any(|rule| speaks_unasked(rule) || may_start_timer(rule)))
    }
}

fn speaks_unasked(rule: &Rule) -> bool {
    rule.interaction.input.is_none() && !rule.interaction.outputs.is_empty()
}
