//! What one product of an activity does.
//!
//! It takes parallel actions in any order. Where nothing says which way a decision goes, it keeps every way open until an
//! action does. An input that was given no value has the plainest of its type.

use std::collections::BTreeMap;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use smol_str::SmolStr;

use super::behaviour::{Behaviour, Move, State};
use crate::explore::activity::{Event, Follower, Halt, Position, Snag, Trail};
use crate::ir::ActionId;
use crate::ir::activity::{Activity, Operation};
use crate::logic::data::Value;
use crate::suite::{Step, action};

impl Behaviour<'_> {
    fn follower<'s>(&'s self, activity: &'s Activity) -> Follower<'s> {
        Follower::new(self.subject.model, activity, Some(self.chooser()))
    }

    /// The state at the start with some inputs set, or what is wrong with one of them.
    pub(super) fn with_inputs(
        &self,
        state: &State,
        inputs: &BTreeMap<SmolStr, serde_json::Value>,
    ) -> Result<State, String> {
        let (model, mut state) = (self.subject.model, state.clone());
        for (name, given) in inputs {
            let known = model.activity().into_iter().flat_map(|activity| &activity.inputs);
            let &input = known
                .into_iter()
                .find(|&&it| model.variables[it].name == *name)
                .ok_or(format!("there is no input `{name}`"))?;
            let value = Value::from_json(given).filter(|value| model.variables[input].of.contains(value));
            let value = value.ok_or_else(|| format!("{given} is no `{}`", model.variables[input].of))?;
            *state
                .values
                .get_mut(input.index())
                .filter(|_| state.positions.is_empty())
                .ok_or("the activity has started")? = Some(value);
        }
        Ok(state)
    }

    /// Where the activity may be and, if it has yet to start, its inputs.
    fn trails(&self, activity: &Activity, state: &State) -> (Vec<Trail>, BTreeMap<SmolStr, serde_json::Value>) {
        let (model, mut inputs) = (self.subject.model, BTreeMap::new());
        let first = state.positions.is_empty().then(|| {
            let mut position = Position::initial(model);
            for (name, value) in activity
                .inputs
                .iter()
                .filter_map(|&it| Some((&model.variables[it].name, state.values[it.index()].as_ref()?)))
            {
                self.follower(activity).set_input(&mut position, name, value);
                inputs.insert(name.clone(), value.to_json());
            }
            position
        });
        let positions = state.positions.iter().cloned().chain(first).filter(|_| self.has_model());
        (positions.map(|position| Trail { position, events: Vec::new() }).collect(), inputs)
    }

    /// The ways to take a step, one for each answer, or else the error in the model that it runs into. If it `is_exact`,
    /// the step must name every informal guard that it needs.
    pub(super) fn act(&self, state: &State, step: &Step, is_exact: bool) -> Result<Vec<Move>, String> {
        let (model, names) = (self.subject.model, &self.names);
        let (Some(activity), Some(name)) = (model.activity(), &step.action) else {
            return Ok(vec![Move { step: Arc::new(step.clone()), to: state.clone() }]);
        };
        let Ok(state) = self.with_inputs(state, &step.inputs) else { return Ok(Vec::new()) };
        let values = step.args.iter().map(Value::from_json).collect_vec();
        let fits = |node: &&crate::ir::PlaceId| {
            let types = activity.asked(**node).map(|(_, of)| of).zip_longest(&values);
            let mut pairs = types.map(|pair| pair.both().and_then(|(of, value)| Some(of.contains(value.as_ref()?))));
            activity.nodes[**node].action.is_some() && pairs.all(|fits| fits == Some(true))
        };
        let nodes = names.nodes.get(name.as_str()).into_iter().flatten().filter(fits);
        let entries = nodes.flat_map(|&node| activity.nodes[node].entries.iter().copied()).collect_vec();
        let guard =
            |text: &SmolStr| names.guards.get(text).cloned().ok_or_else(|| format!("no flow has the guard `{text}`"));
        let guards: Vec<_> = step
            .given
            .iter()
            .map(guard)
            .try_collect()
            .or_else(|error| if is_exact { Ok(vec![]) } else { Err(error) })?;
        let ((trails, inputs), mut follower) = (self.trails(activity, &state), self.follower(activity));
        let mut trails = follower.enter(&trails, &entries, &values, &guards);
        let is_informal = |event: &&Event| matches!(event, Event::Took(flow) if activity.flows[*flow].label.is_some());
        trails.retain(|trail| {
            !is_exact || trail.events.iter().filter(is_informal).count() <= guards.iter().filter(|it| it.1).count()
        });
        if trails.is_empty() && follower.halts.iter().any(|halt| matches!(halt, Halt::Snag(Snag::Wrong(_)))) {
            return Err("the model goes wrong with these values; `splc check` says how".to_owned());
        }
        let mut moves: Vec<Move> = Vec::new();
        for Trail { position, events } in trails {
            let Some((at, flow)) = events.iter().enumerate().find_map(|(at, it)| {
                Some((at, it.arrival().filter(|flow| entries.contains(flow) && *it == Event::Entered(*flow))?))
            }) else {
                continue;
            };
            let mut shown = events[at..].iter().filter_map(|event| match event {
                Event::DidWith(operation, value)
                    if !matches!(activity.operations[*operation], Operation::Check(..)) =>
                {
                    Some(value.to_json())
                }
                _ => None,
            });
            let start = Step {
                from: self.describe(&state),
                given: step.given.clone(),
                inputs: inputs.clone(),
                ..Step::default()
            };
            let step = action(model, flow, start, &mut shown);
            match moves.iter_mut().find(|way| way.step.expect == step.expect) {
                Some(way) => way.to.positions.push(position),
                None => {
                    let (tokens, values) = (model.rules[flow].give.clone(), position.values().collect());
                    moves.push(Move {
                        step: Arc::new(step),
                        to: State { tokens, values, positions: vec![position], ..State::default() },
                    });
                }
            }
        }
        Ok(moves)
    }

    pub(super) fn next_actions(&self, activity: &Activity, state: &State) -> Vec<ActionId> {
        let nodes = self.follower(activity).next_actions(&self.trails(activity, state).0);
        nodes.into_iter().filter_map(|node| activity.nodes[node].action).unique().collect()
    }
}
