//! One firing of a net, for the interpreter.

use itertools::Itertools;

use super::{Game, Packed};
use crate::explore::step::Firing;
use crate::explore::{Chooser, Fault, State, Step, Stimulus};
use crate::ir::RuleId;

impl Game<'_> {
    pub fn state(self, marking: Packed) -> State {
        State { tokens: self.tokens(&marking).map(|(place, _)| place).collect(), marking, ..State::default() }
    }

    /// The rules that have their tokens.
    pub fn active(self, state: &State) -> impl Iterator<Item = RuleId> + use<> {
        let marking = self.unpacked(&state.marking);
        self.net.firings.keys().filter(|&rule| self.has_tokens(&marking, rule)).collect_vec().into_iter()
    }

    /// Fires a rule that has the stimulus as its name.
    pub fn step(self, from: &State, stimulus: &Stimulus, chooser: &mut impl Chooser) -> Result<Step, Fault> {
        let action = if let Stimulus::Action(action, _) = stimulus { Some(*action) } else { None };
        let rules = self.active(from).filter(|&rule| self.model.rules[rule].interaction.input == action).collect_vec();
        let settings = self.settings(&from.marking).collect_vec();
        let options =
            rules.iter().map(|&rule| chooser.given(self.model.rules[rule].condition, &settings)).collect_vec();
        let (mut marking, rule) = (self.unpacked(&from.marking), chooser.pick(&options).map(|index| rules[index]));
        rule.iter().try_for_each(|&rule| self.fire(&mut marking, rule)).ok_or(Fault::TooLarge)?;
        let firings = rule.into_iter().map(|rule| Firing { rule, cause: None }).collect();
        Ok(Step { to: self.state(marking.packed()), firings, ..Step::staying(from) })
    }
}
