//! What a BPMN event catches or throws, and what it is called in a test.

use smol_str::{SmolStr, format_smolstr};

use super::{File, flag, id, name};
use crate::import::flow::{Event, one_line, unsupported};
use crate::import::reader::Read;
use crate::import::xml::Element;
use crate::syntax::ast::Name;

const REFERENCES: [&str; 4] = ["errorRef", "escalationRef", "messageRef", "signalRef"];

pub struct Trigger {
    /// Its own name, or else one made from its definition.
    pub name: Name,
    /// None for a plain event.
    pub events: Vec<Event>,
    /// For a boundary event, or the start of an event sub-process.
    pub interrupts: bool,
}

impl Trigger {
    pub fn of_kind(&self, kind: &str) -> Option<&Event> {
        self.events.iter().find(|event| event.kind == kind)
    }

    /// How well it fits an event that is thrown: not at all, as one that catches any of that kind, or by its code.
    pub fn fit(&self, thrown: &Event) -> Option<bool> {
        let fitting = self.events.iter().filter(|event| event.kind == thrown.kind);
        let fitting =
            fitting.filter(|event| event.code.is_none() || thrown.code.is_none() || event.code == thrown.code);
        fitting.map(|event| event.code == thrown.code).max()
    }
}

impl<'a> File<'a, '_, '_> {
    pub(super) fn trigger(&self, event: Element<'a>) -> Read<Trigger> {
        let definitions = event.children().filter_map(|child| match child.name() {
            "eventDefinitionRef" => self.with_id(child.text()),
            _ => Some(child),
        });
        let (mut events, mut described) = (Vec::new(), None);
        for definition in definitions {
            let Some(kind) = definition.name().strip_suffix("EventDefinition") else { continue };
            if kind == "compensate" {
                let reason = "what it undoes depends on what has been done";
                return Err(unsupported(definition.tag(), "a compensation event", reason));
            }
            let subject = REFERENCES.iter().find_map(|reference| self.referred(definition, reference));
            events.push(Event { kind: kind.into(), code: subject.map(code) });
            let detail = subject.and_then(name).map(|name| name.text).unwrap_or_else(|| detail(definition));
            described.get_or_insert_with(|| one_line(&format_smolstr!("{kind} {detail}")));
        }
        let name = name(event).unwrap_or_else(|| Name::new(described.unwrap_or_default(), event.tag()));
        let says = flag(event, "cancelActivity").or(flag(event, "isInterrupting"));
        let must = events.iter().any(|event| matches!(event.kind.as_str(), "error" | "cancel"));
        Ok(Trigger { name, events, interrupts: must || says.unwrap_or(true) })
    }
}

fn code(subject: Element) -> SmolStr {
    let code = subject.plain("errorCode").or(subject.plain("escalationCode")).filter(|code| !code.is_empty());
    code.unwrap_or(id(subject)).into()
}

/// A timer's time, or a conditional event's condition.
fn detail(definition: Element) -> SmolStr {
    let child = ["timeDuration", "timeDate", "timeCycle", "condition"].iter().find_map(|name| definition.child(name));
    child.map_or("", Element::text).into()
}
