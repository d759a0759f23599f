//! Solving for the arguments of a whole path, where a guard depends on wide values that were given earlier.
//!
//! The rules of a path that the search has seen are run once more on unknowns, with the wanted rule after them. A solution
//! is then tried on the interpreter, so nothing rests on the circuit being right.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::arguments::{entry_guard, variable};
use super::guide::Guide;
use super::step::Firing;
use super::{InProduct, State, Stimulus};
use crate::ir::{Effect, RuleId, Source};
use crate::logic::data::{Circuit, Leaf, Symbol, Term, Value};

/// How many different paths are solved for one rule, and how long one may be.
const MOST_PATHS: usize = 24;
const LONGEST: usize = 200;

/// One step of a path: where it starts, what causes it, and what fires.
type Link = (State, Stimulus, Vec<Firing>);

impl Guide<'_, '_> {
    /// A visit at which `rule` has fired, by other arguments along the way to one of the visits there are.
    pub(super) fn lift(&mut self, rule: RuleId) -> Option<usize> {
        if self.space.arguments.is_exact {
            return None;
        }
        let source = self.space.stepper.model.rules[rule].take[0];
        let ends = self.visits.iter().positions(|visit| visit.state.tokens.contains(&source)).take(100 * MOST_PATHS);
        let paths = ends.filter_map(|end| Some((end, self.links_to(end)?)));
        let paths =
            paths.unique_by(|(_, links)| links.iter().flat_map(|link| &link.2).map(|firing| firing.rule).collect_vec());
        paths.sorted_by_key(|(_, links)| links.len()).take(MOST_PATHS).find_map(|(end, links)| {
            self.last_links(end, rule).into_iter().find_map(|last| {
                let links = [&links[..], &[last]].concat();
                let stimuli = self.solve(&links)?;
                self.replay(&links, stimuli)
            })
        })
    }

    fn links_to(&self, mut end: usize) -> Option<Vec<Link>> {
        let mut links = Vec::new();
        while let Some((from, stimulus, firings)) = self.visits[end].came.clone().filter(|_| links.len() <= LONGEST) {
            links.push((self.visits[from].state.clone(), stimulus, firings));
            end = from;
        }
        links.reverse();
        (links.len() <= LONGEST).then_some(links)
    }

    /// Steps from a visit that would fire the rule, if only its guard held.
    fn last_links(&mut self, at: usize, id: RuleId) -> Vec<Link> {
        let (model, state) = (self.space.stepper.model, self.visits[at].state.clone());
        let (rule, direct) = (&model.rules[id], vec![Firing { rule: id, cause: None }]);
        let action = match rule.interaction.input {
            None => return vec![(state, Stimulus::Internal(model.part_of(rule.take[0])), direct)],
            Some(action) if model.sources[action] != Source::Part => {
                return vec![(state, Stimulus::Action(action, Vec::new()), direct)];
            }
            Some(action) => action,
        };
        let sending = self.successors(&state).into_iter().filter_map(|(stimulus, step)| {
            let sends = |(index, firing): (usize, &Firing)| {
                Some((
                    index,
                    model.rules[firing.rule]
                        .interaction
                        .outputs
                        .iter()
                        .position(|name| *name == model.actions[action])?,
                ))
            };
            let cause = step.firings.iter().enumerate().find_map(sends)?;
            Some((
                state.clone(),
                stimulus,
                [&step.firings[..=cause.0], &[Firing { rule: id, cause: Some(cause) }]].concat(),
            ))
        });
        sending.unique_by(|link| link.2.iter().map(|firing| firing.rule).collect_vec()).collect()
    }

    fn solve(&self, links: &[Link]) -> Option<Vec<Stimulus>> {
        let (stepper, model) = (self.space.stepper, self.space.stepper.model);
        let (mut circuit, mut chooser) =
            (Circuit::default(), InProduct { product: self.product, conditions: self.space.conditions });
        let initial = model
            .variables
            .keys()
            .map(|id| Some(circuit.constant(&stepper.value(&links[0].0, id, &mut chooser).ok()?)));
        let (mut values, mut unknowns): (Vec<Symbol>, _) = (initial.collect::<Option<_>>()?, Vec::new());
        for (state, stimulus, firings) in links {
            let types = if let Stimulus::Action(action, _) = stimulus { &model.signatures[*action][..] } else { &[] };
            let given = types.iter().map(|of| circuit.unknown(of)).collect_vec();
            let (mut sent, mut state) = (Vec::<Vec<Vec<Symbol>>>::new(), state.clone());
            for firing in firings {
                let rule = &model.rules[firing.rule];
                let arguments = firing.cause.map_or(&given, |(firing, output)| &sent[firing][output]).clone();
                let mut symbol = |circuit: &mut Circuit, term: &Term, values: &[Symbol]| {
                    circuit.term(term, &mut |circuit, leaf| match (leaf, variable(model, leaf)) {
                        (Leaf::Parameter(index), _) => arguments[index].clone(),
                        (_, Some(variable)) => values[variable.index()].clone(),
                        _ => circuit
                            .constant(&stepper.read(leaf, &state, &[], &mut chooser).unwrap_or(Value::Bool(false))),
                    })
                };
                let guard = symbol(&mut circuit, &entry_guard(rule), &values);
                circuit.require(&guard);
                let outputs = (0..rule.interaction.outputs.len())
                    .map(|index| rule.data.iter().flat_map(move |data| &data.arguments[index]));
                sent.push(
                    outputs
                        .map(|terms| terms.map(|argument| symbol(&mut circuit, &argument.term, &values)).collect())
                        .collect(),
                );
                let part = model.part_of(rule.take[0]);
                for effect in rule.data.iter().flat_map(|data| &data.effects) {
                    if let Effect::Assign { variable, value, .. } = effect {
                        let (id, value) = (model.parts[part].variable(*variable), symbol(&mut circuit, value, &values));
                        values[id.index()] = circuit.narrowed(&value, &model.variables[id].of);
                    }
                }
                state.tokens[part] = rule.give[0];
            }
            unknowns.push((given, types));
        }
        let anything = circuit.constant(&Value::Bool(true));
        let solution = circuit.solve(&anything).model()?;
        let solved = links.iter().zip(unknowns).map(|((_, stimulus, _), (given, types))| match stimulus {
            Stimulus::Action(action, _) => Stimulus::Action(
                *action,
                given.iter().zip(types).map(|(unknown, of)| circuit.value(unknown, of, &solution)).collect(),
            ),
            Stimulus::Internal(_) => stimulus.clone(),
        });
        Some(solved.collect())
    }

    fn replay(&mut self, links: &[Link], stimuli: Vec<Stimulus>) -> Option<usize> {
        links.iter().zip(stimuli).try_fold(0, |at, ((_, _, firings), stimulus)| {
            let steps = self.space.steps(&self.visits[at].state, &stimulus, Some(self.product));
            let step =
                steps.into_iter().find(|step| firings.iter().all(|firing| step.rules().contains(&firing.rule)))?;
            Some(self.visit(at, stimulus, step))
        })
    }
}
