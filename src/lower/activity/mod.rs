//! An activity as a model: a place for each node and a rule for each flow. Each call is written out, with nodes and
//! variables of its own whose names start with the call's.

mod program;
mod sharing;
mod structure;

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use smol_str::{SmolStr, format_smolstr};

use crate::check::activity as checked;
use crate::check::{Machine, MachineId, Marks};
use crate::ir::activity::{Activity, Findings, Flow, Node, NodeKind};
use crate::ir::{
    ActionId, Control, Guard, Interaction, Model, Part, Place, PlaceId, Rule, RuleData, TagId, Variable, VariableId,
};
use crate::logic::{Condition, Conditions};

pub fn lower_activity(id: MachineId, machines: &PrimaryMap<MachineId, Machine>, conditions: &mut Conditions) -> Model {
    let mut model = Model::empty(&machines[id], Control::Parts);
    let (first_place, first_variable, first_timer, invariants) = Default::default();
    model.parts.push(Part {
        owner: id,
        condition: Condition::TRUE,
        first_place,
        first_variable,
        first_timer,
        invariants,
    });
    model.initial.push(Activity::initial());
    let (activity, actions, tags, names) = Default::default();
    let mut lowering = Lowering { model, activity, machines, conditions, actions, tags, names };
    lowering.instance(&machines[id], None);
    let Lowering { mut model, mut activity, .. } = lowering;
    structure::analyse(&mut activity, conditions);
    sharing::analyse(&mut activity, model.variables.len());
    model.control = Control::Activity(Box::new(activity));
    model
}

struct Lowering<'a> {
    model: Model,
    activity: Activity,
    machines: &'a PrimaryMap<MachineId, Machine>,
    conditions: &'a mut Conditions,
    actions: FxHashMap<SmolStr, ActionId>,
    tags: FxHashMap<SmolStr, TagId>,
    /// How many rules have each name.
    names: FxHashMap<SmolStr, u32>,
}

/// The tested activity itself, or one call of another.
#[derive(Clone, Copy)]
struct Instance<'a> {
    machine: &'a Machine,
    first_variable: usize,
}

impl Instance<'_> {
    fn variable(self, index: usize) -> VariableId {
        VariableId::new(self.first_variable + index)
    }
}

/// Where an instance is called from.
#[derive(Clone, Copy)]
struct Site<'a> {
    place: PlaceId,
    node: &'a checked::Node,
    within: Instance<'a>,
}

impl<'a> Lowering<'a> {
    fn instance(&mut self, machine: &'a Machine, site: Option<Site<'a>>) {
        let Some(written) = machine.activity() else { return };
        let prefix = site.map(|site| format!("{}.", self.model.places[site.place].name)).unwrap_or_default();
        let (instance, first) =
            (Instance { machine, first_variable: self.model.variables.len() }, self.model.places.len());
        for variable in &machine.variables {
            self.model
                .variables
                .push(Variable { name: format_smolstr!("{prefix}{}", variable.name), ..variable.clone() });
        }
        let mut degrees = SecondaryMap::<checked::NodeId, [usize; 2]>::new();
        for flow in &written.flows {
            degrees[flow.to][0] += 1;
            degrees[flow.from][1] += 1;
        }
        let mut places = SecondaryMap::with_default(Activity::initial());
        for (id, node) in written.nodes.iter() {
            places[id] = match (node.kind, site) {
                (NodeKind::Initial, Some(site)) => site.place,
                // An object that is only on pins is no place for a token.
                (NodeKind::Object, _) if degrees[id] == [0, 0] => continue,
                _ => self.node(node, &prefix, instance, site),
            };
        }
        let entry = places[checked::NodeId::new(0)];
        self.activity.nodes[entry].program = self.opening(instance, &written.inputs, site);
        let tags = self.tags(&machine.marks);
        self.model.places[entry].tags.extend(tags);
        for flow in &written.flows {
            let is_start = site.is_some() && flow.from.index() == 0;
            let shape = Shape { is_start, siblings: degrees[flow.from][1], onward: degrees[flow.to][1] };
            self.flow(flow, [places[flow.from], places[flow.to]], shape, instance);
        }
        for (id, node) in written.nodes.iter() {
            if let Some((callee, _)) = node.call {
                self.instance(&self.machines[callee], Some(Site { place: places[id], node, within: instance }));
            }
        }
        site.into_iter().for_each(|site| self.activity.nodes[site.place].body = first..self.model.places.len());
    }

    fn tags(&mut self, marks: &Marks) -> Vec<TagId> {
        let id = |name: &SmolStr| *self.tags.entry(name.clone()).or_insert_with(|| self.model.tags.push(name.clone()));
        marks.tags.iter().map(|tag| &tag.text).map(id).collect()
    }

    fn node(&mut self, node: &checked::Node, prefix: &str, instance: Instance, site: Option<Site>) -> PlaceId {
        let mut guard = Guard::of(&node.marks);
        if let Some((callee, _)) = node.call {
            let own = &self.machines[callee].marks;
            guard = Guard {
                condition: self.conditions.and([guard.condition, own.condition]),
                span: guard.span.or(own.condition_span),
            };
        }
        let name = &node.name.text;
        let action = (node.kind == NodeKind::Action)
            .then(|| *self.actions.entry(name.clone()).or_insert_with(|| self.model.actions.push(name.clone())));
        if let Some(action) = action {
            self.model.signatures[action] = node.parameters.iter().map(|(_, of)| of.clone()).collect();
        }
        let (program, (entries, exits, starts)) = (self.program(node, instance), Default::default());
        self.activity.nodes.push(Node {
            kind: node.kind,
            name: name.clone(),
            action,
            lane: node.lane.clone().or_else(|| self.activity.nodes[site?.place].lane.clone()),
            pins: node.pins.clone(),
            outputs: node.outputs.iter().map(|(name, arguments)| (name.clone(), arguments.len())).collect(),
            program,
            entries,
            exits,
            caller: site.map(|site| site.place),
            starts,
            body: 0..0,
            findings: Findings::default(),
        });
        let (name, tags, doc) = (format_smolstr!("{prefix}{name}"), self.tags(&node.marks), node.doc.clone());
        let is_final = node.kind == NodeKind::Final && site.is_none();
        self.model.places.push(Place { name, doc, span: node.name.span, guard, is_final, tags })
    }

    fn flow(&mut self, written: &checked::Flow, [from, to]: [PlaceId; 2], shape: Shape, instance: Instance) {
        // A node that a product lacks takes its branch with it. In the middle of a sequence it is passed over.
        let present = self.model.places[to].guard.condition;
        let (needed, enters_if) = if shape.siblings == 1 && shape.onward <= 1 {
            (Condition::TRUE, present)
        } else {
            (present, Condition::TRUE)
        };
        let guard = written.guard.as_ref().map(|(term, span, text)| (self.term(term, instance), *span, text));
        let mut flow = Flow {
            from,
            to,
            condition: self.conditions.and([written.marks.condition, needed]),
            enters_if,
            awaited: Condition::TRUE,
            risk: guard.as_ref().and_then(|(term, span, _)| self.division(term, *span)),
            guard: guard.as_ref().map(|(term, _, text)| (self.formula(term.clone(), None), (*text).clone())),
            label: written.label.clone(),
            is_else: written.is_else,
            is_alternative: true,
        };
        flow.is_alternative = match self.activity.nodes[from].kind {
            _ if shape.siblings == 1 => true,
            NodeKind::Decision | NodeKind::Object => true,
            NodeKind::Fork => false,
            _ => flow.is_guarded(),
        };
        let (target, places) = (&self.activity.nodes[to], &self.model.places);
        let source = format_smolstr!("{}{}", places[from].name, if shape.is_start { ".initial" } else { "" });
        let name = format_smolstr!("{source} -> {}", places[to].name);
        let count = *self.names.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let when = guard.map(|(term, span, _)| (term, span));
        let rule = Rule {
            name: if count == 1 { name } else { format_smolstr!("{name}[{count}]") },
            label: written.label.clone(),
            doc: written.doc.clone(),
            span: written.span,
            take: smallvec![from],
            give: smallvec![to],
            guard: Guard::of(&written.marks),
            condition: flow.condition,
            interaction: Interaction {
                input: target.action,
                outputs: target.outputs.iter().map(|(name, _)| name.clone()).collect(),
            },
            data: when.is_some().then(|| Arc::new(RuleData { when, ..RuleData::default() })),
            weight: written.marks.weight.unwrap_or(1.0),
            cost: written.marks.cost.unwrap_or(if target.action.is_some() { 1.0 } else { 0.0 }),
            tags: self.tags(&written.marks),
        };
        self.activity.flows.push(flow);
        let (id, source) = (self.model.rules.push(rule), &mut self.activity.nodes[from]);
        if shape.is_start { &mut source.starts } else { &mut source.exits }.push(id);
        self.activity.nodes[to].entries.push(id);
    }
}

/// Where a flow stands among others.
#[derive(Clone, Copy)]
struct Shape {
    /// Whether it leaves the `initial` of a called activity.
    is_start: bool,
    /// How many flows leave its source, and how many its target.
    siblings: usize,
    onward: usize,
}
