//! `machine Station = Coffee || Siren;`: which parts it has, and whether they fit together.

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use smol_str::SmolStr;

use super::machine::Signatures;
use super::{Body, Machine, MachineId};
use crate::logic::data::{Leaf, Term};
use crate::logic::{Condition, Conditions};
use crate::source::{Code, Diagnostic, Diagnostics};
use crate::syntax::ast::{Name, Notation};

type Machines = PrimaryMap<MachineId, Machine>;

/// Makes `whole` of the named machines, each of which has its own parts already.
pub fn compose(
    whole: MachineId,
    named: &[(MachineId, &Name)],
    machines: &mut Machines,
    conditions: &mut Conditions,
    diagnostics: &mut Diagnostics,
) {
    let mut parts: Vec<(MachineId, Condition)> = Vec::new();
    for &(id, name) in named {
        if [whole, id].iter().any(|&it| machines[it].notation == crate::syntax::ast::Notation::Entity) {
            let error = Diagnostic::new(Code::WrongType, "an entity has no parts, and is no part");
            diagnostics.push(error.label(name.span, "write what happens side by side in one entity, with `||`"));
            return;
        }
        let (wanted, found) = (machines[whole].notation, machines[id].notation);
        if found != wanted {
            let error = Diagnostic::new(Code::WrongType, format!("`{}` is no {wanted}", name.text));
            diagnostics.push(error.label(name.span, format!("this is declared with `{found}`")));
            continue;
        }
        if wanted == crate::syntax::ast::Notation::Activity {
            let error = Diagnostic::new(Code::WrongType, "an activity has no parts");
            return diagnostics.push(error.label(name.span, "run this with `call`, on one branch of a `fork`"));
        }
        for &(part, condition) in &machines[id].parts {
            if parts.iter().any(|&(known, _)| known == part) {
                let error = Diagnostic::new(Code::Duplicate, format!("`{}` is a part twice", machines[part].name.text));
                diagnostics.push(error.label(name.span, "a machine can be in a whole only once"));
            } else {
                parts.push((part, conditions.and([condition, machines[id].marks.condition])));
            }
        }
    }
    let (mut inputs, mut outputs) = (Signatures::default(), Signatures::default());
    for machine in parts.iter().map(|&(part, _)| &machines[part]) {
        for (all, own) in [(&mut inputs, &machine.inputs), (&mut outputs, &machine.outputs)] {
            own.0
                .iter()
                .sorted_by_key(|(_, (_, span))| *span)
                .for_each(|(name, (types, span))| all.add(name, types.clone(), *span, diagnostics));
        }
    }
    super::net::check_shared_places(parts.iter().map(|&(part, _)| &machines[part]), diagnostics);
    if machines[whole].notation == Notation::Net {
        machines[whole].body = Body::Net(Default::default());
    }
    machines[whole].parts = parts;
    for name in delivered(whole, machines) {
        let (Some((types, span)), Some(taken)) = (outputs.0.remove(&name), inputs.0.remove(&name)) else { continue };
        Signatures([(name.clone(), taken)].into_iter().collect()).add(&name, types, span, diagnostics);
    }
    diagnostics.extend(delivery_cycle(whole, machines));
    (machines[whole].inputs, machines[whole].outputs) = (inputs, outputs);
}

/// The outputs of a machine's parts that are inputs of others.
pub fn delivered(whole: MachineId, machines: &Machines) -> Vec<SmolStr> {
    let parts = machines[whole].parts.iter().map(|&(part, _)| part).collect_vec();
    let is_taken = |sender: MachineId, name: &SmolStr| {
        parts.iter().any(|&other| other != sender && machines[other].inputs.0.contains_key(name))
    };
    let sent = parts
        .iter()
        .filter(|_| parts.len() > 1)
        .flat_map(|&sender| machines[sender].outputs.0.keys().filter(move |name| is_taken(sender, name)));
    sent.cloned().sorted().dedup().collect()
}

fn delivery_cycle(whole: MachineId, machines: &Machines) -> Option<Diagnostic> {
    let (delivered, parts) = (delivered(whole, machines), &machines[whole].parts);
    // A delivery is a message with its sender, since no part hears its own.
    let mut causes = DiGraphMap::<(MachineId, &str), _, rustc_hash::FxBuildHasher>::default();
    for &(part, _) in parts {
        for transition in machines[part].transitions() {
            let Some(input) = transition.input.as_ref().filter(|input| delivered.contains(input)) else { continue };
            let senders = parts
                .iter()
                .map(|&(sender, _)| sender)
                .filter(|&sender| sender != part && machines[sender].outputs.0.contains_key(input));
            for (sender, output) in
                senders.cartesian_product(transition.outputs.iter().filter(|output| delivered.contains(output)))
            {
                causes.add_edge((sender, input.as_str()), (part, output.as_str()), transition.trigger_span);
            }
        }
    }
    let circle = petgraph::algo::kosaraju_scc(&causes).into_iter().find(|component| component.len() > 1)?;
    let error = Diagnostic::new(
        Code::DeliveryCycle,
        format!("the parts of `{}` could answer each other for ever", machines[whole].name.text),
    );
    let links = causes.all_edges().filter(|(from, to, _)| circle.contains(from) && circle.contains(to)).take(8);
    Some(links.fold(
        error.label(machines[whole].name.span, "one step of this would not end"),
        |error, ((_, input), (_, output), &span)| error.label(span, format!("`{input}` gives `{output}`")),
    ))
}

/// The error if a machine reads the state or a variable of one that is not among its parts.
pub fn missing_part(whole: MachineId, machines: &Machines) -> Option<Diagnostic> {
    let parts = &machines[whole].parts;
    let outsider = |term: &Term| {
        let owners = term.leaves().filter_map(|leaf| {
            if let Leaf::Variable(owner, _) | Leaf::InState(owner, _) = leaf { Some(owner) } else { None }
        });
        owners.into_iter().find(|owner| parts.iter().all(|(part, _)| part != owner))
    };
    let (other, span) = parts.iter().map(|&(part, _)| &machines[part]).find_map(|machine| {
        let in_transitions = machine.transitions().find_map(|transition| {
            Some((transition.data.as_ref()?.terms().find_map(outsider)?, transition.trigger_span))
        });
        in_transitions.or_else(|| {
            machine.invariants.iter().find_map(|invariant| Some((outsider(&invariant.term)?, invariant.span)))
        })
    })?;
    let (name, other) = (&machines[whole].name.text, &machines[other].name.text);
    let error = Diagnostic::new(Code::UnknownName, format!("`{other}` is no part of `{name}`"))
        .label(span, format!("this reads `{other}`"));
    Some(error.help(format!("run them side by side, and test the whole: `machine Both = {name} || {other};`")))
}
