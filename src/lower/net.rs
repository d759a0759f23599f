//! A net as a model: a place for each name of a place, and a rule for each transition. A transition's name is its
//! action; where two parts have one of the same name, its rule's name starts with the part's.

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use crate::check::{Machine, MachineId, NetPlace};
use crate::ir::net::{Firing, Net};
use crate::ir::{Control, Guard, Interaction, Model, Part, Place, PlaceId, Rule};
use crate::logic::{Condition, Conditions};

pub fn lower_net(id: MachineId, machines: &PrimaryMap<MachineId, Machine>, conditions: &mut Conditions) -> Model {
    let whole = &machines[id];
    let (mut model, mut net) = (Model::empty(whole, Control::Parts), Net::default());
    let parts = whole.parts.iter().filter_map(|&(part, has)| Some((&machines[part], machines[part].net()?, has)));
    let names = parts.clone().flat_map(|(_, net, _)| &net.transitions).map(|transition| &transition.name.text);
    let shared: FxHashSet<&SmolStr> = names.duplicates().collect();
    let (mut places, mut actions, mut tags) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    for (part, written, has_part) in parts {
        let place = |written: &'_ NetPlace| {
            let id = *places.entry(written.name.text.clone()).or_insert_with(|| {
                model.places.push(place(written));
                net.initial.push(0)
            });
            net.initial[id] = written.tokens.unwrap_or(net.initial[id]);
            id
        };
        let ids: Vec<PlaceId> = written.places.values().map(place).collect();
        let arcs = |arcs: &[(usize, u32)]| arcs.iter().map(|&(place, weight)| (ids[place], weight)).collect_vec();
        for transition in &written.transitions {
            let (name, marks) = (&transition.name.text, &transition.marks);
            let firing = Firing {
                takes: arcs(&transition.takes),
                gives: arcs(&transition.gives),
                inhibitors: transition.inhibitors.iter().map(|&place| ids[place]).collect(),
                update: transition.update.clone(),
                tries_if: conditions.and([marks.condition, has_part]),
                commands: transition.commands.clone(),
            };
            let input = *actions.entry(name).or_insert_with(|| model.actions.push(name.clone()));
            // A net's own tags are met by any of its transitions.
            let all_tags = marks.tags.iter().chain(&part.marks.tags).chain(&whole.marks.tags).map(|tag| &tag.text);
            let tag = |tag| *tags.entry(tag).or_insert_with(|| model.tags.push(SmolStr::clone(tag)));
            let tags = all_tags.unique().map(tag).collect();
            model.rules.push(Rule {
                name: if shared.contains(name) { format_smolstr!("{}.{name}", part.name.text) } else { name.clone() },
                label: Some(format_smolstr!("{}.{name}", part.name.text)),
                doc: transition.doc.clone(),
                span: transition.name.span,
                take: firing.takes.iter().map(|&(place, _)| place).collect(),
                give: firing.gives.iter().map(|&(place, _)| place).collect(),
                guard: Guard::of(marks),
                condition: conditions.and([firing.tries_if, transition.keeps_valid]),
                interaction: Interaction { input: Some(input), outputs: Vec::new() },
                data: None,
                weight: marks.weight.unwrap_or(1.0),
                cost: marks.cost.unwrap_or(1.0),
                tags,
            });
            net.firings.push(firing);
        }
    }
    net.set = net.firings.values().flat_map(|firing| &firing.update).copied().sorted().dedup().collect();
    net.dynamic = net.set.iter().map(|value| value.var()).dedup().collect();
    let (condition, invariants) = (Condition::TRUE, Vec::new());
    model.parts.push(Part { owner: id, condition, first_place: 0, first_variable: 0, first_timer: 0, invariants });
    model.initial = net.initial.keys().filter(|&place| net.initial[place] > 0).collect();
    Model { control: Control::Net(net), ..model }
}

fn place(NetPlace { name, doc, .. }: &NetPlace) -> Place {
    let guard = Guard { condition: Condition::TRUE, span: None };
    // Where a test may end depends on the whole marking.
    Place { name: name.text.clone(), doc: doc.clone(), span: name.span, guard, is_final: false, tags: Vec::new() }
}
