//! The second pass over an activity: its nodes, and the flows between them.

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Activity, Flow, Node, NodeId, NodeKind, Pins};
use crate::check::names::{duplicate, unknown};
use crate::check::scope::Binding;
use crate::check::typing::{Typed, Typing};
use crate::check::{Body, Effect, Invariant, Machine, MachineId};
use crate::logic::data::{Leaf, Term, Type};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, Argument, ClauseKind, Doc, ExprKind, MemberKind, Name, StatementKind};
use crate::syntax::print_expr;

/// `models` has the name of every model, with the id of those that could be checked.
pub fn define(
    (id, members): (MachineId, &[ast::Member]),
    (machines, models): (&mut PrimaryMap<MachineId, Machine>, &FxHashMap<SmolStr, Option<MachineId>>),
    typing: &mut Typing,
) {
    let machine = &machines[id];
    let activity =
        Activity { inputs: machine.activity().map_or(Vec::new(), |it| it.inputs.clone()), ..Activity::default() };
    // An activity reads no other model.
    typing.scopes.truncate(1);
    let typing = &mut typing.within(&machine.scope);
    let mut checker = Checker { id, machines, models, typing, activity, ids: FxHashMap::default() };
    checker.add(&Name::new("initial", machine.name.span), NodeKind::Initial, &None, &[]);
    members.iter().for_each(|member| checker.nodes(member));
    let mut invariants = Vec::new();
    for member in members {
        match &member.kind {
            MemberKind::Flow { chain, clauses } => checker.chain(chain, clauses, &member.doc),
            MemberKind::Action { clauses, .. } | MemberKind::Call { clauses, .. } => checker.check_pins(clauses),
            &MemberKind::Invariant(expr) => {
                let span = checker.typing.exprs[expr].span;
                invariants.extend(checker.typing.truth(expr, "`invariant`").map(|term| Invariant { term, span }));
            }
            _ => {}
        }
    }
    let activity = checker.activity;
    let is_start =
        |member: &ast::Member| matches!(&member.kind, MemberKind::Flow { chain, .. } if chain[0].text == "initial");
    if !members.iter().any(is_start) {
        let error = Diagnostic::new(Code::InitialState, format!("`{}` has no flow from `initial`", machine.name.text));
        let error = error.label(machine.name.span, "its tests have nowhere to start");
        typing.refuse::<()>(error.help("write `initial -> NODE;`"));
    }
    (machines[id].body, machines[id].invariants) = (Body::Activity(Box::new(activity)), invariants);
}

struct Checker<'a, 't, 'r> {
    id: MachineId,
    machines: &'a PrimaryMap<MachineId, Machine>,
    models: &'a FxHashMap<SmolStr, Option<MachineId>>,
    typing: &'a mut Typing<'t, 'r>,
    activity: Activity,
    ids: FxHashMap<SmolStr, NodeId>,
}

fn predefined(name: &str) -> Option<NodeKind> {
    match name {
        "initial" => Some(NodeKind::Initial),
        "final" => Some(NodeKind::Final),
        "end" => Some(NodeKind::End),
        _ => None,
    }
}

impl Checker<'_, '_, '_> {
    fn add(&mut self, name: &Name, kind: NodeKind, doc: &Doc, clauses: &[ast::Clause]) -> NodeId {
        if predefined(&name.text).is_some_and(|predefined| predefined != kind) {
            let error = Diagnostic::new(Code::Duplicate, format!("every activity has a node `{}` already", name.text));
            self.typing.refuse::<()>(error.label(name.span, "give this one another name"));
        } else if let Some(&first) = self.ids.get(&name.text) {
            self.typing.refuse::<()>(duplicate("node", name, self.activity.nodes[first].name.span));
        }
        let (mut lane, mut pins) = (None, Pins::default());
        for clause in clauses {
            match &clause.kind {
                ClauseKind::By(name) if lane.replace(name.text.clone()).is_some() => {
                    let error = Diagnostic::new(Code::Duplicate, "this node has a swimlane already");
                    self.typing.refuse::<()>(error.label(clause.span, "keep one of the two"));
                }
                ClauseKind::In(names) => pins.taken.extend(names.iter().map(|name| name.text.clone())),
                ClauseKind::Out(names) => pins.given.extend(names.iter().map(|name| name.text.clone())),
                _ => {}
            }
        }
        let (marks, (parameters, outputs, effects, call)) = (self.typing.marks(clauses), Default::default());
        let (name, doc) = (name.clone(), doc.clone());
        self.ids.entry(name.text.clone()).or_insert(self.activity.nodes.next_key());
        self.activity.nodes.push(Node { name, doc, kind, marks, lane, pins, parameters, outputs, effects, call })
    }

    fn nodes(&mut self, member: &ast::Member) {
        match &member.kind {
            MemberKind::Nodes { kind, names, clauses } => {
                let kind = match kind {
                    ast::NodeKind::Object => NodeKind::Object,
                    ast::NodeKind::Decision => NodeKind::Decision,
                    ast::NodeKind::Merge => NodeKind::Merge,
                    ast::NodeKind::Fork => NodeKind::Fork,
                    ast::NodeKind::Join => NodeKind::Join,
                };
                names.iter().for_each(|name| _ = self.add(name, kind, &member.doc, clauses));
            }
            MemberKind::Action { signature, outputs, clauses, block } => {
                let id = self.add(&signature.name, NodeKind::Action, &member.doc, clauses);
                let parameters = self.parameters(&signature.parameters);
                let shown = |output: &ast::Message| {
                    let arguments = output.arguments.iter().filter_map(|argument| self.typing.argument(argument));
                    (output.name.text.clone(), arguments.collect())
                };
                let outputs = outputs.iter().map(shown).collect();
                let effects = block.iter().filter_map(|statement| self.effect(statement)).collect();
                let node = &mut self.activity.nodes[id];
                (node.parameters, node.outputs, node.effects) = (parameters, outputs, effects);
            }
            MemberKind::Call { name, callee, clauses } => {
                let id = self.add(name, NodeKind::Call, &member.doc, clauses);
                self.activity.nodes[id].call = self.call(callee);
            }
            _ => {}
        }
    }

    fn parameters(&mut self, written: &[ast::Parameter]) -> Vec<(usize, Type)> {
        let parameter = |(index, parameter): (usize, &ast::Parameter)| {
            if let Some(first) = written[..index].iter().find(|first| first.name.text == parameter.name.text) {
                return self.typing.refuse(duplicate("parameter", &parameter.name, first.name.span));
            }
            match self.typing.lookup(&parameter.name.text)? {
                &Binding::Value(Typed { term: Term::Leaf(Leaf::Variable(_, variable)), .. }) => {
                    Some((variable, self.typing.declared_type(parameter)?))
                }
                _ => None,
            }
        };
        written.iter().enumerate().filter_map(parameter).collect()
    }

    fn effect(&mut self, statement: &ast::Statement) -> Option<Effect> {
        if !matches!(statement.kind, StatementKind::Assign(..)) {
            let error = Diagnostic::new(Code::WrongType, "an action's block can only assign");
            return self.typing.refuse(error.label(statement.span, "this belongs in another notation"));
        }
        self.typing.effect(statement, self.id, &self.machines[self.id].variables)
    }

    fn call(&mut self, ast::Message { name, arguments }: &ast::Message) -> Option<(MachineId, Vec<(Typed, Span)>)> {
        let machines = self.machines;
        let found = self.models.get(&name.text).map(|id| id.and_then(|id| Some((id, machines[id].activity()?))));
        let Some(Some((id, Activity { inputs, .. }))) = found else {
            let activities = machines.values().filter(|machine| machine.activity().is_some());
            return self.typing.refuse(unknown("activity", name, activities.map(|it| it.name.text.as_str())));
        };
        if arguments.len() != inputs.len() {
            let error = Diagnostic::new(Code::WrongType, format!("`{}` has the wrong number of arguments", name.text))
                .label(name.span, format!("this gives it {}", arguments.len()));
            let declared = format!("and it has {} `input`", inputs.len());
            return self.typing.refuse(error.label(machines[id].name.span, declared));
        }
        let argument = |(argument, &input): (&Argument, &usize)| {
            let input = &machines[id].variables[input];
            let &Argument::Expr(expr) = argument else {
                return self.typing.argument(argument).map(|it| (it, name.span));
            };
            Some((self.typing.value_for(expr, &input.of, &format!("`{}`", input.name))?, self.typing.exprs[expr].span))
        };
        Some((id, arguments.iter().zip(inputs).map(argument).collect::<Option<_>>()?))
    }

    /// A pin names an object or a variable.
    fn check_pins(&mut self, clauses: &[ast::Clause]) {
        let Activity { nodes, .. } = &self.activity;
        for clause in clauses {
            let (ClauseKind::In(names) | ClauseKind::Out(names)) = &clause.kind else { continue };
            for name in names {
                let is_object = self.ids.get(&name.text).is_some_and(|&id| nodes[id].kind == NodeKind::Object);
                if !is_object && !matches!(self.typing.lookup(&name.text), Some(Binding::Value(_) | Binding::Broken)) {
                    let objects = nodes.values().filter(|node| node.kind == NodeKind::Object);
                    self.typing.refuse::<()>(unknown("object", name, objects.map(|node| node.name.text.as_str())));
                }
            }
        }
    }

    fn node(&mut self, name: &Name) -> Option<NodeId> {
        match (self.ids.get(&name.text), predefined(&name.text)) {
            (Some(&id), _) => Some(id),
            (None, Some(kind)) => Some(self.add(name, kind, &None, &[])),
            (None, None) => {
                let suggest = !self.typing.reader.diagnostics.is_past_suggestions();
                let known = self.activity.nodes.values().map(|node| node.name.text.as_str()).chain(["final", "end"]);
                self.typing.refuse(unknown("node", name, known.take_while(|_| suggest)))
            }
        }
    }

    fn chain(&mut self, chain: &[Name], clauses: &[ast::Clause], doc: &Doc) {
        let nodes = chain.iter().map(|name| (name, self.node(name))).collect_vec();
        for (index, (&(source, from), &(target, to))) in nodes.iter().tuple_windows().enumerate() {
            let Some((from, to)) = from.zip(to) else { continue };
            let wrong = match (self.activity.nodes[from].kind, self.activity.nodes[to].kind) {
                (NodeKind::Final | NodeKind::End, _) => Some((source, "leave", "a token that gets here is gone")),
                (_, NodeKind::Initial) => Some((target, "enter", "go back to a `merge` after it instead")),
                _ => None,
            };
            if let Some((name, verb, why)) = wrong {
                let error = Diagnostic::new(Code::WrongFlow, format!("no flow can {verb} `{}`", name.text));
                self.typing.refuse::<()>(error.label(name.span, why));
                continue;
            }
            let (clauses, doc) = if index == 0 { (clauses, doc.clone()) } else { (&[][..], None) };
            let (marks, span) = (self.typing.marks(clauses), target.span);
            let mut flow = Flow { from, to, span, doc, marks, guard: None, label: None, is_else: false };
            clauses.iter().for_each(|clause| self.guard(&clause.kind, &mut flow));
            self.activity.flows.push(flow);
        }
    }

    fn guard(&mut self, clause: &ClauseKind, flow: &mut Flow) {
        flow.is_else |= matches!(clause, ClauseKind::Else);
        let &ClauseKind::When(id) = clause else { return };
        let (exprs, span) = (self.typing.exprs, self.typing.exprs[id].span);
        if let ExprKind::Quoted(label) = &exprs[id].kind {
            flow.label = Some(flow.label.take().iter().chain([label]).join(" and ").into());
        } else if let Some(term) = self.typing.truth(id, "`when`") {
            let text = print_expr(exprs, id);
            flow.guard = Some(match flow.guard.take() {
                None => (term, span, text.into()),
                Some((first, at, said)) => {
                    (Term::All(vec![first, term]), at.to(span), format!("({said}) && ({text})").into())
                }
            });
        }
    }
}
