//! An entity as a machine of one part whose rules have dialogues.
//!
//! Its first actions are its [forms](crate::check::Form), which are what sets its rules off. After them come its inputs
//! and timeouts, which are what goals and steps speak of.

use cranelift_entity::{EntityRef, PrimaryMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::machine::lower_into;
use crate::check::{Entity, Event, EventKind, Machine, MachineId};
use crate::ir::{ActionId, Control, Interface, Model, Source};
use crate::logic::Conditions;

pub fn lower_entity(
    (id, entity): (MachineId, &Entity),
    machines: &PrimaryMap<MachineId, Machine>,
    conditions: &mut Conditions,
) -> Model {
    let mut model = Model::empty(&machines[id], Control::Parts);
    for form in &entity.forms {
        let name = form.opener.as_ref().map_or("_".to_owned(), |opener| opener.bare().to_string());
        model.actions.push(name.into());
    }
    let mut model = lower_into(model, id, machines, conditions);
    model.interface = Interface {
        gates: entity.gates.keys().cloned().collect(),
        messages: entity
            .messages
            .iter()
            .map(|(name, it)| (name.clone(), it.fields.clone().unwrap_or_default()))
            .collect(),
        ignored: entity.ignored.iter().cloned().collect(),
        stimuli: Default::default(),
    };
    add_stimuli(&mut model, entity);
    for (action, form) in entity.forms.iter().enumerate().map(|(index, form)| (ActionId::new(index), form)) {
        model.sources[action] = Source::Form(form.opener.as_ref().and_then(|opener| model.interface.action(opener)));
        model.signatures[action].clone_from(&form.parameters);
    }
    model
}

/// Gives every input and timeout an action, also those that no transition starts with.
fn add_stimuli(model: &mut Model, entity: &Entity) {
    let named = model.actions.iter().skip(entity.forms.len()).map(|(action, name)| (name.clone(), action));
    let mut actions: FxHashMap<_, _> = named.collect();
    let events = model.rules.values().filter_map(|rule| rule.dialogue()).flat_map(|dialogue| dialogue.events());
    for stimulus in events.filter(|event| event.is_stimulus()).map(Event::bare).unique().collect_vec() {
        let action =
            *actions.entry(entity.action_name(&stimulus)).or_insert_with_key(|name| model.actions.push(name.clone()));
        let timer = model.timer_named(&stimulus.name).filter(|_| stimulus.kind == EventKind::Timeout);
        let fields = model.interface.fields(&stimulus.name).iter().filter(|_| timer.is_none());
        model.signatures[action] = fields.map(|(_, of)| of.clone()).collect();
        model.sources[action] = timer.map_or(Source::Tester, Source::Timer);
        model.interface.stimuli.insert(stimulus, action);
    }
}
