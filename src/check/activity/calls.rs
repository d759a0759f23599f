//! The calls between activities. Each is written out in its place, so they must not go round or grow without measure.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use itertools::Itertools;

use super::NodeKind;
use crate::check::machine::Signatures;
use crate::check::{Machine, MachineId};
use crate::source::{Code, Diagnostic, Diagnostics, Span};

/// The nodes and flows of one activity with all its calls, and how deep those may nest.
const LARGEST: usize = 200_000;
const DEEPEST: usize = 100;

type Machines = PrimaryMap<MachineId, Machine>;

fn calls(machine: &Machine) -> impl Iterator<Item = (MachineId, Span)> {
    let nodes = machine.activity().into_iter().flat_map(|activity| activity.nodes.values());
    nodes.filter_map(|node| Some((node.call.as_ref()?.0, node.name.span)))
}

/// Checks the calls, and makes each activity that is called a part of its caller.
pub fn link(machines: &mut Machines, diagnostics: &mut Diagnostics) {
    let mut sizes = SecondaryMap::new();
    diagnostics.ok(machines.keys().try_for_each(|id| size(id, machines, &mut Vec::new(), &mut sizes).map(drop)));
    for (callee, _) in machines.values().flat_map(calls).collect_vec() {
        machines[callee].is_part = true;
    }
    // The shallowest first, so that each can take over its callees' names.
    let activities = machines.keys().filter(|&id| machines[id].activity().is_some());
    for id in activities.sorted_by_key(|&id| sizes[id].map(|(_, depth)| depth)) {
        (machines[id].inputs, machines[id].outputs) = signatures(id, machines, diagnostics);
    }
}

/// What a test can give values: the actions and inputs, and the outputs.
fn signatures(id: MachineId, machines: &Machines, diagnostics: &mut Diagnostics) -> (Signatures, Signatures) {
    let (machine, (mut inputs, mut outputs)) = (&machines[id], <(Signatures, Signatures)>::default());
    let Some(activity) = machine.activity() else { return (inputs, outputs) };
    // After an error some types are missing, and comparing the rest would give errors of its own.
    let diagnostics = if diagnostics.errors() == 0 { diagnostics } else { &mut Diagnostics::default() };
    for node in activity.nodes.values().filter(|node| node.kind == NodeKind::Action) {
        let types = node.parameters.iter().map(|(_, of)| of.clone());
        inputs.add(&node.name.text, types.collect(), node.name.span, diagnostics);
        for (name, arguments) in &node.outputs {
            outputs.add(name, arguments.iter().map(|it| it.of.clone()).collect(), node.name.span, diagnostics);
        }
    }
    for callee in calls(machine).map(|(callee, _)| callee).unique().map(|callee| &machines[callee]) {
        let is_input = |name| callee.variables.iter().any(|variable| variable.name == name);
        for (all, own) in [(&mut inputs, &callee.inputs), (&mut outputs, &callee.outputs)] {
            let own = own.0.iter().filter(|(name, _)| !is_input(name.as_str())).sorted_by_key(|(_, (_, span))| *span);
            own.for_each(|(name, (types, span))| all.add(name, types.clone(), *span, diagnostics));
        }
    }
    for input in activity.inputs.iter().map(|&input| &machine.variables[input]) {
        inputs.0.entry(input.name.clone()).or_insert((vec![input.of.clone()], input.span));
    }
    (inputs, outputs)
}

/// An activity's size and the depth of its calls. `open` are the activities that wait for it.
fn size(
    id: MachineId,
    machines: &Machines,
    open: &mut Vec<MachineId>,
    sizes: &mut SecondaryMap<MachineId, Option<(usize, usize)>>,
) -> Result<(usize, usize), Box<Diagnostic>> {
    let (machine, name) = (&machines[id], &machines[id].name);
    let too_large = |what: String| {
        let error = Diagnostic::new(Code::Limit, format!("`{}` is too large", name.text));
        Err(Box::new(error.label(name.span, what)))
    };
    let Some(activity) = machine.activity().filter(|_| sizes[id].is_none()) else {
        return Ok(sizes[id].unwrap_or_default());
    };
    let (mut total, mut depth) = (activity.nodes.len() + activity.flows.len(), 0);
    open.push(id);
    for (callee, span) in calls(machine) {
        if open.contains(&callee) {
            let error = Diagnostic::new(Code::CallCycle, format!("`{}` calls itself", machines[callee].name.text));
            return Err(Box::new(error.label(span, "this leads back to it").help("write the repetition as a loop")));
        }
        let (more, deeper) = if open.len() > DEEPEST { (0, DEEPEST) } else { size(callee, machines, open, sizes)? };
        (total, depth) = (total.saturating_add(more), depth.max(deeper + 1));
    }
    open.pop();
    if depth > DEEPEST {
        return too_large(format!("calls nest more than {DEEPEST} deep here"));
    } else if total > LARGEST {
        return too_large(format!("with its calls it has more than {LARGEST} nodes and flows"));
    }
    Ok(*sizes[id].insert((total, depth)))
}
