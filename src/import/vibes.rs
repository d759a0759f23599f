//! Featured transition systems in the XML of VIBeS, with or without a namespace or a `states` element.

use rustc_hash::FxHashSet;

use super::guard::{self, Dialect};
use super::machine::{self, Machine};
use super::reader::{Read, Reader, error, malformed};
use super::xml::Element;
use crate::source::{Code, Diagnostic, closest};
use crate::syntax::ast::{ExprKind, ItemKind, Name, Setting, Suite, Value};

/// A usage model has the root element of a plain transition system, and differs only by these.
pub fn has_probabilities(root: Element) -> bool {
    root.descendants().any(|element| element.attribute("proba").or(element.attribute("probability")).is_some())
}

pub fn read(root: Element, reader: &mut Reader) -> Read<()> {
    let mut system = System { reader, machine: Machine::default(), seen: Default::default() };
    let mut start: Option<Name> = None;
    for child in root.children() {
        match child.name() {
            "start" if start.is_some() => {
                return Err(error(Code::InitialState, child.span(), "there is more than one `start`", "the second"));
            }
            "start" => start = Some(child.text_name()?),
            "states" => child.children().try_for_each(|state| system.state(state))?,
            _ => system.state(child)?,
        }
    }
    let mut machine = system.machine;
    let start = start.ok_or_else(|| {
        malformed(root.tag(), "the transition system has no `start`", "needs `<start>...</start>` with a state's id")
    })?;
    if !machine.has_state(&start.text) {
        machine.add_targets();
        check_start(&start, &machine)?;
    }
    machine.state(&start).is_final = true;
    let name = machine.finish(&start, root.tag(), reader);
    add_default_suite(name, reader);
    Ok(())
}

fn check_start(start: &Name, machine: &Machine) -> Read<()> {
    if machine.has_state(&start.text) {
        return Ok(());
    }
    let error = Diagnostic::new(Code::InitialState, format!("there is no state `{}` to start in", start.text))
        .label(start.span, "no state has this id");
    Err(Box::new(match closest(&start.text, machine.state_names()) {
        Some(meant) => error.help(format!("did you mean `{meant}`?")),
        None => error,
    }))
}

/// In VIBeS a test is one round trip from the initial state.
fn add_default_suite(machine: Name, reader: &mut Reader) {
    let span = machine.span;
    let settings = [("cover", ExprKind::Name("transitions".into())), ("round_trips", ExprKind::Bool(true))];
    let settings = settings.map(|(name, value)| {
        let values = vec![Value::One(reader.expr(value, span))];
        Setting { name: Name::new(name, span), subject: None, values, span }
    });
    reader.item(ItemKind::Suite(Suite { name: machine.clone(), model: machine, settings: settings.into() }), span);
}

struct System<'a, 'r, 'c> {
    reader: &'a mut Reader<'r, 'c>,
    machine: Machine,
    /// The source, action, guard and target of each transition so far.
    seen: FxHashSet<[&'a str; 4]>,
}

impl<'a> System<'a, '_, '_> {
    fn state(&mut self, state: Element<'a>) -> Read<()> {
        if state.name() != "state" {
            self.ignore(state);
            return Ok(());
        }
        let id = state.required("id")?;
        let source = id.name(id.text.trim());
        self.machine.state(&source);
        for child in state.children() {
            if child.name() == "transition" {
                let outcome = self.transition(id.text.trim(), &source, child);
                self.reader.recover(outcome);
            } else {
                self.ignore(child);
            }
        }
        Ok(())
    }

    fn ignore(&mut self, element: Element) {
        self.reader.ignore(element.tag(), format!("VIBeS has no element `{}` here", element.name()));
    }

    fn transition(&mut self, id: &'a str, source: &Name, element: Element<'a>) -> Read<()> {
        for (name, span) in element.attribute_names() {
            if !matches!(name, "action" | "fexpression" | "target") {
                self.reader.ignore(span, format!("a VIBeS transition has no attribute `{name}`"));
            }
        }
        let target = element.required("target")?;
        let [action, guard] =
            ["action", "fexpression"].map(|name| element.attribute(name).filter(|value| !value.text.trim().is_empty()));
        let [action_text, guard_text] = [&action, &guard].map(|value| value.as_ref().map_or("", |v| v.text.trim()));
        if !self.seen.insert([id, action_text, guard_text, target.text.trim()]) {
            return Ok(());
        }
        let action = action.map(|action| action.name(action_text));
        let mut transition = machine::transition(action, None, target.name(target.text.trim()), element.span());
        if let Some(guard) = guard {
            transition.clauses =
                machine::only_if(guard::read(&guard, Dialect::Signs, self.reader)?, guard.span(guard_text));
        }
        self.machine.state(source).transitions.push(transition);
        Ok(())
    }
}
