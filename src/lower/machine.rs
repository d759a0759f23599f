//! A machine as a model with one token: a place for each state, and a rule for each transition from each state.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use smol_str::{SmolStr, format_smolstr};

use crate::check::{Machine, Marks, StateId, Transition};
use crate::ir::{ActionId, Guard, Interaction, Model, Place, PlaceId, Rule, TagId};
use crate::logic::Conditions;

pub fn lower_machine(machine: &Machine, conditions: &mut Conditions) -> Model {
    let mut lowering = Lowering {
        machine,
        conditions,
        actions: Interner::default(),
        tags: Interner::default(),
        names: FxHashMap::default(),
    };
    let has_finals = machine.states.values().any(|state| state.is_final);
    let mut places = PrimaryMap::new();
    for (id, state) in machine.states.iter() {
        // A machine's own tags are met by starting it.
        let own = if id == machine.initial { &machine.marks.tags[..] } else { &[] };
        places.push(Place {
            name: state.name.text.clone(),
            doc: state.doc.clone(),
            span: state.name.span,
            guard: guard(&state.marks),
            is_final: state.is_final || !has_finals,
            tags: own.iter().chain(&state.marks.tags).map(|tag| lowering.tags.id(&tag.text)).collect(),
        });
    }
    let mut rules = PrimaryMap::with_capacity(machine.states.values().map(|state| state.transitions.len()).sum());
    for (id, state) in machine.states.iter() {
        lowering.names.clear();
        let own: FxHashSet<_> =
            state.transitions.iter().take_while(|_| !machine.shared.is_empty()).map(|own| &own.input).collect();
        let shared = machine.shared.iter().filter(|shared| !own.contains(&shared.input));
        for transition in state.transitions.iter().chain(shared) {
            rules.push(lowering.rule(id, transition));
        }
    }
    Model {
        name: machine.name.text.clone(),
        doc: machine.doc.clone(),
        span: machine.name.span,
        guard: guard(&machine.marks),
        places,
        rules,
        actions: lowering.actions.names,
        tags: lowering.tags.names,
        initial: smallvec![place(machine.initial)],
    }
}

fn place(state: StateId) -> PlaceId {
    PlaceId::new(state.index())
}

fn guard(marks: &Marks) -> Guard {
    Guard { condition: marks.condition, span: marks.condition_span }
}

struct Lowering<'a> {
    machine: &'a Machine,
    conditions: &'a mut Conditions,
    actions: Interner<ActionId>,
    tags: Interner<TagId>,
    /// How many rules of the current state have had each name.
    names: FxHashMap<SmolStr, u32>,
}

impl Lowering<'_> {
    fn rule(&mut self, source: StateId, transition: &Transition) -> Rule {
        let target = transition.target.unwrap_or(source);
        let (from, to) = (&self.machine.states[source], &self.machine.states[target]);
        let label = transition.label.as_ref().map(|label| label.text.clone());
        let name =
            format_smolstr!("{}.{}", from.name.text, label.as_deref().or(transition.input.as_deref()).unwrap_or("_"));
        let count = *self.names.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        Rule {
            name: if count == 1 { name } else { format_smolstr!("{name}[{count}]") },
            label,
            doc: transition.doc.clone(),
            span: transition.trigger_span,
            take: smallvec![place(source)],
            give: smallvec![place(target)],
            guard: guard(&transition.marks),
            condition: self.conditions.and([transition.marks.condition, from.marks.condition, to.marks.condition]),
            interaction: Interaction {
                input: transition.input.as_ref().map(|input| self.actions.id(input)),
                outputs: transition.outputs.clone(),
            },
            weight: transition.marks.weight.unwrap_or(1.0),
            cost: transition.marks.cost.unwrap_or(1.0),
            tags: transition.marks.tags.iter().map(|tag| self.tags.id(&tag.text)).collect(),
        }
    }
}

struct Interner<Id: EntityRef> {
    names: PrimaryMap<Id, SmolStr>,
    ids: FxHashMap<SmolStr, Id>,
}

impl<Id: EntityRef> Default for Interner<Id> {
    fn default() -> Self {
        Self { names: PrimaryMap::new(), ids: FxHashMap::default() }
    }
}

impl<Id: EntityRef> Interner<Id> {
    fn id(&mut self, name: &SmolStr) -> Id {
        *self.ids.entry(name.clone()).or_insert_with(|| self.names.push(name.clone()))
    }
}
