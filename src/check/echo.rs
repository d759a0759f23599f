//! Values that an entity chooses are known only when a test runs. They may be stored and echoed, and nothing else.
//!
//! They are followed through assignments to a fixed point, whatever the order of the transitions.

use rustc_hash::FxHashMap;

use super::{Dialogue, Effect, EventKind, Filler, Machine, RuleData};
use crate::logic::data::{Leaf, Term, Type};
use crate::source::{Code, Diagnostic, Span};

/// A type that is wide enough for the entity's values that get somewhere, and a `let` that they come from.
type Origin = (Type, Span);

#[derive(Default)]
struct Flow {
    /// By the variable's number.
    variables: FxHashMap<usize, Origin>,
}

pub(super) fn check_echoes(entity: &Machine) -> Vec<Diagnostic> {
    let rules =
        || entity.transitions().filter_map(|it| Some((it.data.as_deref()?, it.data.as_ref()?.dialogue.as_ref()?)));
    let mut flow = Flow::default();
    while rules().filter(|(data, dialogue)| flow.spread(data, dialogue)).count() > 0 {}
    let mut found = Vec::from_iter(entity.invariants.iter().filter_map(|it| flow.in_guard(&it.term, it.span, None)));
    for (data, dialogue) in rules() {
        found.extend(data.when.iter().filter_map(|(term, span)| flow.in_guard(term, *span, Some(dialogue))));
        let assigned = assignments(data).map(|(variable, term, span)| (term, &entity.variables[variable].of, span));
        let sent = dialogue.computed().map(|(typed, slot)| (&typed.term, &slot.of, slot.span));
        found.extend(assigned.chain(sent).filter_map(|(term, of, span)| flow.in_value(term, of, span, dialogue)));
    }
    // The sides of one choice have the same guard and block.
    found.sort_by_key(Diagnostic::span);
    found.dedup_by_key(|error| error.span());
    found
}

fn assignments(data: &RuleData) -> impl Iterator<Item = (usize, &Term, Span)> {
    data.effects.iter().filter_map(|effect| match effect {
        Effect::Assign { variable, value, span, .. } => Some((*variable, value, *span)),
        _ => None,
    })
}

impl Flow {
    fn origins<'a>(&'a self, term: &'a Term, dialogue: Option<&'a Dialogue>) -> impl Iterator<Item = Origin> {
        term.leaves().filter_map(move |leaf| match leaf {
            Leaf::Variable(_, variable) => self.variables.get(&variable).cloned(),
            Leaf::Parameter(index) => {
                let outputs = dialogue?.events().filter(|event| event.kind == EventKind::Output);
                let mut slots = outputs.flat_map(|event| &event.arguments);
                let slot = slots.find(|slot| matches!(slot.filler, Filler::Parameter(other) if other == index))?;
                Some((slot.of.clone(), slot.span))
            }
            _ => None,
        })
    }

    /// Follows a block's assignments, and says whether that added anything.
    fn spread(&mut self, data: &RuleData, dialogue: &Dialogue) -> bool {
        let mut has_grown = false;
        for (variable, term, _) in assignments(data) {
            for (of, span) in self.origins(term, Some(dialogue)).collect::<Vec<_>>() {
                let known = self.variables.get(&variable);
                let wider = known.map_or(Some((of.clone(), span)), |(known, span)| Some((known.hull(&of)?, *span)));
                if let Some(wider) = wider.filter(|wider| known != Some(wider)) {
                    self.variables.insert(variable, wider);
                    has_grown = true;
                }
            }
        }
        has_grown
    }

    fn in_guard(&self, term: &Term, span: Span, dialogue: Option<&Dialogue>) -> Option<Diagnostic> {
        let (_, origin) = self.origins(term, dialogue).next()?;
        let error = Diagnostic::new(Code::GuardOnChosenValue, "this depends on a value that the entity chooses");
        let error =
            error.label(span, "a test could not know whether this holds").label(origin, "the entity chooses it here");
        Some(error.help("to have the value sent back, write it as the argument of an input, as in `?Ack(sent)`"))
    }

    fn in_value(&self, term: &Term, of: &Type, span: Span, dialogue: &Dialogue) -> Option<Diagnostic> {
        let (chosen, origin) = self.origins(term, Some(dialogue)).next()?;
        let flaw = match term {
            Term::Leaf(_) if of.hull(&chosen).as_ref() == Some(of) => return None,
            Term::Leaf(_) => format!("it may be any `{chosen}`, and this takes only `{of}`"),
            Term::Choose(parts) if self.origins(&parts[0], Some(dialogue)).next().is_none() => {
                return parts[1..].iter().find_map(|branch| self.in_value(branch, of, span, dialogue));
            }
            _ => "this computes with it".to_owned(),
        };
        let error =
            Diagnostic::new(Code::ChosenValueChanged, "a value that the entity chooses must be passed on as it is");
        Some(error.label(span, flaw).label(origin, "the entity chooses it here"))
    }
}
