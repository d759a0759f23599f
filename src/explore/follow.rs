//! Keeping the states that given tests pass, so that a graph has those tests whatever else it lacks.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::choice::Forks;
use super::unfold::Space;
use super::{Itinerary, Sighting, State, Stimulus};
use crate::check::WrittenTest;
use crate::ir::ActionId;
use crate::logic::Condition;
use crate::logic::data::Value;

impl Space<'_> {
    /// Keeps the states of an itinerary, and says whether the interpreter takes it in all the products that it is for.
    pub(super) fn travel(&mut self, itinerary: &Itinerary) -> bool {
        let stepper = self.stepper;
        let (mut at, mut is_taken) = (vec![(stepper.initial(), itinerary.condition)], true);
        for (stimulus, firings) in &itinerary.links {
            for (state, known) in std::mem::take(&mut at) {
                let (ways, _) = Forks::within(self.conditions, known, |forks| stepper.step(&state, stimulus, forks));
                let before = at.len();
                for (step, more) in ways.into_iter().filter_map(|(step, more)| Some((step.ok()?, more))) {
                    let condition = self.conditions.and([known, more]);
                    if condition != Condition::FALSE && step.rules().eq(firings.iter().map(|firing| firing.rule)) {
                        self.keep(&state, stimulus, &step.to);
                        at.push((step.to, condition));
                    }
                }
                is_taken &= at.len() > before;
            }
        }
        is_taken
    }

    /// Keeps every state that a written test can be in.
    pub(super) fn follow(&mut self, script: &WrittenTest) {
        /// A test that leaves its arguments open could otherwise fan out without end.
        const MOST_AT_ONCE: usize = 200;
        let model = self.stepper.model;
        let mut at: IndexSet<State, FxBuildHasher> = IndexSet::from_iter([self.stepper.initial()]);
        for written in &script.steps {
            let mut next = 0;
            while let Some(state) = at.get_index(next).filter(|_| next < MOST_AT_ONCE).cloned() {
                let by_itself = match model.has_dialogues() {
                    true => self.stimuli_for(&state, &[]),
                    false => (0..model.parts.len()).map(Stimulus::Internal).collect(),
                };
                at.extend(self.take(&state, by_itself));
                next += 1;
            }
            if let Some(events) = written.events.as_ref().filter(|_| !written.refused) {
                for state in std::mem::take(&mut at).into_iter().take(MOST_AT_ONCE) {
                    let stimuli = self.stimuli_for(&state, events);
                    at.extend(self.take(&state, stimuli));
                }
                continue;
            }
            let is_named = |&action: &ActionId| Some(&model.actions[action]) == written.input.as_ref();
            let Some(action) = model.actions.keys().rfind(is_named) else { continue };
            let pattern = written.values.first().cloned().unwrap_or_default();
            for state in std::mem::take(&mut at).into_iter().take(MOST_AT_ONCE) {
                let stimuli = self.completions(&state, action, &pattern);
                let reached = self.take(&state, stimuli);
                at.extend(if written.refused { vec![state] } else { reached });
            }
        }
    }

    /// An action with the arguments that a pattern gives, and the usual ones for those that it leaves open.
    fn completions(&mut self, state: &State, action: ActionId, pattern: &[Option<Value>]) -> Vec<Stimulus> {
        let types = &self.stepper.model.signatures[action];
        let usual = self.arguments.stimuli(state, self.conditions).into_iter().filter_map(|stimulus| match stimulus {
            Stimulus::Action(other, arguments) if other == action => Some(arguments),
            _ => None,
        });
        let filled = |open: Vec<Value>| {
            let given = |(index, any): (usize, Value)| pattern.get(index).cloned().flatten().unwrap_or(any);
            open.into_iter().enumerate().map(given).collect_vec()
        };
        let lists = usual.chain([types.iter().map(|of| of.nth(0)).collect()]).map(filled).unique();
        let lists = lists.filter(|arguments| arguments.iter().zip(types).all(|(value, of)| of.contains(value)));
        lists.map(|arguments| Stimulus::Action(action, arguments)).collect()
    }

    /// What sets off the steps of an entity that have the inputs and timeouts among these events.
    fn stimuli_for(&mut self, state: &State, events: &[Sighting]) -> Vec<Stimulus> {
        let stepper = self.stepper;
        let (forms, _) = Forks::all(self.conditions, None, |forks| stepper.forms_for(state, events, forks));
        let forms = forms.into_iter().flat_map(|(forms, _)| forms).unique().collect_vec();
        forms.iter().flat_map(|(form, pattern)| self.completions(state, *form, pattern)).collect()
    }

    fn take(&mut self, from: &State, stimuli: Vec<Stimulus>) -> Vec<State> {
        let mut reached = Vec::new();
        for stimulus in stimuli {
            self.keep(from, &stimulus, from);
            reached.extend(self.steps(from, &stimulus, None).into_iter().map(|step| step.to));
        }
        self.states.extend(reached.iter().cloned());
        reached
    }
}
