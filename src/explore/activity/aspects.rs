//! The coverage check on what a step says beside its name: its guards, pins, arguments and outputs.

use itertools::Itertools;
use smol_str::SmolStr;

use super::follow::{Guard, Line, Names};
use super::judge::Judge;
use super::verdict::{AspectKind, Judged, Verdict};
use crate::ir::activity::{Node, NodeKind};
use crate::ir::{PlaceId, RuleId};
use crate::logic::data::{Type, Value};

/// A field of a traces file may say more than a name: `[guard]`, `Node [guard]`, `Node(Pin) / Pin, output`.
pub fn unpacked(line: &Line, names: &Names) -> Line {
    let is_known = |name: &str| names.nodes.contains_key(name) || names.guards.contains_key(name);
    let list = |text: &str| text.split(',').map(|word| SmolStr::from(word.trim())).collect_vec();
    let (mut line, whole) = (line.clone(), line.name.clone().unwrap_or_default());
    let mut name = whole.as_str();
    if let Some((before, guard)) = name.strip_suffix(']').and_then(|it| it.split_once('[')).filter(|_| !is_known(name))
    {
        name = if before.is_empty() { guard } else { before.trim() };
        line.aspects.given.extend((!before.is_empty()).then(|| guard.into()));
    }
    if let Some((before, results)) = name.split_once('/').filter(|_| !is_known(name)) {
        (name, line.results) = (before.trim(), Some(list(results)));
    }
    if let Some((before, inside)) = name.strip_suffix(')').and_then(|it| it.split_once('(')).filter(|_| !is_known(name))
    {
        let words = list(inside).into_iter().map(|word| serde_json::from_str(&word).map_err(|_| word));
        let (values, pins): (Vec<serde_json::Value>, Vec<_>) = words.partition_result();
        (name, line.values, line.aspects.pins.taken) =
            (before.trim(), vec![values.iter().map(Value::from_json).collect()], pins);
    }
    Line { name: line.name.is_some().then(|| name.into()), ..line }
}

impl Judge<'_, '_> {
    /// The guards that a step names, and those that say exactly the same with the flows that a saved suite remembers.
    pub fn guards(&self, line: &Line, judged: &mut Judged) -> (Vec<Guard>, Option<Vec<Guard>>) {
        let (mut named, flows) = (Vec::new(), &self.activity.flows);
        for text in &line.aspects.given {
            named.extend(self.names.guards.get(text).cloned());
            let objection = (!self.names.guards.contains_key(text)).then(|| format!("no flow has the guard `{text}`"));
            judged.aspect(AspectKind::Guard, text, objection);
        }
        let remembered = line.via.iter().chain(&line.aspects.flows).map(|name| self.names.flows.get(&**name).copied());
        let remembered = remembered.collect::<Option<Vec<_>>>();
        let is_among = |Guard(own, holds): &Guard, all: &[RuleId]| {
            own.iter().any(|&flow| {
                if *holds {
                    all.contains(&flow)
                } else {
                    self.activity.siblings(flow).iter().any(|it| all.contains(it))
                }
            })
        };
        // Where flows are taken side by side, those that were entered do not say what was declined.
        let is_choice = |flow: &RuleId| self.activity.siblings(*flow).iter().all(|&it| flows[it].is_alternative);
        let remembered = remembered.filter(|_| named.iter().all(|guard| guard.0.iter().all(is_choice)));
        let exact = remembered.filter(|all| named.iter().all(|guard| is_among(guard, all))).map(|all| {
            let choices = all.into_iter().skip(usize::from(line.via.is_some()));
            let choices = choices.filter(|&flow| flows[flow].is_alternative && self.activity.siblings(flow).len() > 1);
            choices.map(|flow| Guard(vec![flow], true)).collect()
        });
        (named, exact)
    }

    /// Judges the pins into a node, and gives a value or none for each of its parameters.
    pub fn arguments(&self, line: &Line, id: PlaceId, judged: &mut Judged) -> Vec<Option<Value>> {
        let (node, given) = (&self.activity.nodes[id], line.values.first().map_or(&[][..], Vec::as_slice));
        let pins =
            [(AspectKind::In, &line.aspects.pins.taken, "takes"), (AspectKind::Out, &line.aspects.pins.given, "gives")];
        for (kind, name, verb) in
            pins.iter().flat_map(|&(kind, names, verb)| names.iter().map(move |it| (kind, it, verb)))
        {
            judged.aspect(
                kind,
                name,
                (!self.has_pin(node, kind, name)).then(|| format!("`{}` {verb} no `{name}`", node.name)),
            );
        }
        let types = self.activity.asked(id).filter(|_| node.action.is_some()).map(|(_, of)| of).collect_vec();
        if !given.is_empty() && given.len() != types.len() {
            judged.fault(Verdict::CoverageFault, format!("`{}` has {} parameters", node.name, types.len()));
            return vec![None; types.len()];
        }
        let value = |(index, of): (usize, &Type)| {
            let (fits, misfit) =
                given.get(index).cloned().flatten().into_iter().partition::<Vec<_>, _>(|it| of.contains(it));
            misfit.iter().for_each(|value| judged.fault(Verdict::CoverageFault, format!("{value} is no `{of}`")));
            fits.into_iter().next()
        };
        types.into_iter().enumerate().map(value).collect()
    }

    /// An object on a flow into a node, or out of it, is as good as one on a pin.
    fn has_pin(&self, node: &Node, kind: AspectKind, name: &SmolStr) -> bool {
        let flows = &self.activity.flows;
        let is_it = |other: PlaceId| {
            self.activity.nodes[other].kind == NodeKind::Object && self.activity.nodes[other].name == *name
        };
        match kind {
            AspectKind::In => {
                node.pins.taken.contains(name) || node.entries.iter().any(|&flow| is_it(flows[flow].from))
            }
            _ => node.pins.given.contains(name) || node.exits.iter().any(|&flow| is_it(flows[flow].to)),
        }
    }

    /// Judges what follows the slash. Adds the values of the outputs, and gives the guards.
    pub fn results(
        &self,
        line: &Line,
        nodes: &[PlaceId],
        values: &mut Vec<Option<Value>>,
        judged: &mut Judged,
    ) -> Vec<Guard> {
        let (node, mut guards, mut outputs) = (&self.activity.nodes[nodes[0]], Vec::new(), Vec::new());
        let Some(results) = &line.results else { return guards };
        for (name, index) in results.iter().zip(1..) {
            let own = self.names.guards.get(name).map(|Guard(flows, holds)| {
                let is_own = |&flow: &RuleId| node.action.is_some() || nodes.contains(&self.activity.flows[flow].from);
                Guard(flows.iter().copied().filter(is_own).collect(), *holds)
            });
            if node.outputs.iter().any(|(output, _)| output == name) {
                outputs.push((name, line.values.get(index).cloned().unwrap_or_default()));
                judged.aspect(AspectKind::Output, name, None);
            } else if let Some(guard) = own.filter(|guard| !guard.0.is_empty()) {
                guards.push(guard);
                judged.aspect(AspectKind::Guard, name, None);
            } else {
                let objection = format!("`{}` has no output, pin or guard `{name}`", node.name);
                judged.aspect(AspectKind::Out, name, (!self.has_pin(node, AspectKind::Out, name)).then_some(objection));
            }
        }
        if outputs.iter().map(|(name, _)| *name).eq(node.outputs.iter().map(|(name, _)| name)) {
            let shown = outputs.into_iter().zip(&node.outputs);
            values.extend(
                shown.flat_map(|((_, given), &(_, count))| given.into_iter().pad_using(count, |_| None).take(count)),
            );
        } else if results.is_empty() || !outputs.is_empty() {
            let all = node.outputs.iter().map(|(name, _)| format!("`{name}`")).join(", ");
            judged.fault(Verdict::CoverageFault, format!("`{}` gives {all}", node.name));
        }
        guards
    }
}
