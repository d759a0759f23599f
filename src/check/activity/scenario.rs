//! `test` items for an activity. A name that the activity lacks is no error yet: `splc cover` has a verdict for it.

use smol_str::SmolStr;

use super::Pins;
use crate::check::typing::Typing;
use crate::check::{Machine, Pattern, WrittenStep};
use crate::logic::data::Value;
use crate::source::{Code, Diagnostic};
use crate::syntax::ast::{self, Argument, ExprKind, Message, StepKind};

/// What a step of a scenario says beside its name, arguments and results.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Aspects {
    /// Informal guards.
    pub given: Vec<SmolStr>,
    pub pins: Pins,
    pub inputs: Vec<(SmolStr, Value)>,
    /// The other flows that a saved suite remembers the step to take.
    pub flows: Vec<SmolStr>,
}

impl Typing<'_, '_> {
    pub(in crate::check) fn scenario_step(&mut self, step: &ast::Step, machine: &Machine) -> Option<WrittenStep> {
        let StepKind::Input { input, expected } = &step.kind else {
            let error = Diagnostic::new(Code::WrongType, "an activity has no gates or timers");
            return self.refuse(error.label(step.span, "write the name of a node"));
        };
        // Names in parentheses that are not the action's values are objects.
        let types = machine.inputs.0.get(&input.name.text).map_or(&[][..], |(types, _)| types);
        let (mut arguments, mut aspects) = (Vec::new(), Aspects::default());
        for argument in &input.arguments {
            match argument {
                &Argument::Expr(id)
                    if arguments.len() >= types.len()
                        && let ExprKind::Name(name) | ExprKind::Quoted(name) = &self.exprs[id].kind =>
                {
                    aspects.pins.taken.push(name.clone());
                }
                _ => arguments.push(argument.clone()),
            }
        }
        let mut values = vec![self.known_pattern(&Message { name: input.name.clone(), arguments }, &machine.inputs)];
        values.extend(expected.iter().flatten().map(|output| self.known_pattern(output, &machine.outputs)));
        Some(WrittenStep {
            input: Some(input.name.text.clone()),
            outputs: expected.as_ref().map(|outputs| outputs.iter().map(|output| output.name.text.clone()).collect()),
            values: values.into_iter().collect::<Option<_>>()?,
            aspects: Some(Box::new(aspects)),
            ..WrittenStep::at(step.span)
        })
    }

    fn known_pattern(&mut self, message: &Message, known: &crate::check::machine::Signatures) -> Option<Pattern> {
        if known.0.contains_key(&message.name.text) { self.pattern(message, "action", known) } else { Some(Vec::new()) }
    }
}
