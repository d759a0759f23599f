//! An activity, in two passes: first its data, which a call of it must fit, and then its nodes and flows.

mod calls;
mod flows;
mod scenario;

pub(super) use calls::link;
use cranelift_entity::PrimaryMap;
pub(super) use flows::define;
use itertools::Itertools;
pub use scenario::Aspects;
use smol_str::SmolStr;

use super::scope::Binding;
use super::typing::{Typed, Typing, kind_of};
use super::{Body, Effect, Machine, MachineId, Marks};
use crate::logic::Condition;
use crate::logic::data::{Leaf, Term, Type};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, Doc, MemberKind, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u32);
cranelift_entity::entity_impl!(NodeId);

#[derive(Debug, Default)]
pub struct Activity {
    /// The first is `initial`.
    pub nodes: PrimaryMap<NodeId, Node>,
    pub flows: Vec<Flow>,
    /// The variables that get one value for each test, or from a call.
    pub inputs: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Initial,
    /// It ends the activity.
    Final,
    /// It ends one flow.
    End,
    Action,
    Call,
    Object,
    Decision,
    Merge,
    Fork,
    Join,
}

#[derive(Debug)]
pub struct Node {
    pub name: Name,
    pub doc: Doc,
    pub kind: NodeKind,
    pub marks: Marks,
    pub lane: Option<SmolStr>,
    pub pins: Pins,
    /// Each parameter is a variable, which the flows after the action can read.
    pub parameters: Vec<(usize, Type)>,
    pub outputs: Vec<(SmolStr, Vec<Typed>)>,
    pub effects: Vec<Effect>,
    /// The activity that it calls, with the value of each input.
    pub call: Option<(MachineId, Vec<(Typed, Span)>)>,
}

/// The objects that a node takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pins {
    pub taken: Vec<SmolStr>,
    pub given: Vec<SmolStr>,
}

#[derive(Debug)]
pub struct Flow {
    pub from: NodeId,
    pub to: NodeId,
    /// Its target's name.
    pub span: Span,
    pub doc: Doc,
    pub marks: Marks,
    /// With its text.
    pub guard: Option<(Term, Span, SmolStr)>,
    /// An informal guard.
    pub label: Option<SmolStr>,
    pub is_else: bool,
}

impl Machine {
    /// The first pass: definitions, variables, inputs, and the parameters of actions.
    pub(super) fn declare_activity(&mut self, id: MachineId, members: &[ast::Member], typing: &mut Typing) {
        self.parts = vec![(id, Condition::TRUE)];
        for member in members {
            if let MemberKind::Definition(definition) = &member.kind {
                self.scope.define(definition, typing);
            }
        }
        let (definitions, mut inputs) = (self.scope.clone(), Vec::new());
        let (typing, mut parameters) = (&mut typing.within(&definitions), Vec::<&ast::Parameter>::new());
        for member in members {
            match &member.kind {
                MemberKind::Variable { .. } => self.declare_data(id, &member.kind, typing),
                MemberKind::Input(parameter) => {
                    let first = self.variables.len();
                    self.declare_data(
                        id,
                        &MemberKind::Variable { parameter: parameter.clone(), initial: None },
                        typing,
                    );
                    inputs.extend(first..self.variables.len());
                }
                MemberKind::Action { signature, .. } => parameters.extend(&signature.parameters),
                MemberKind::Timer { name, .. } => {
                    let error = Diagnostic::new(Code::WrongType, "an activity has no timers");
                    typing.refuse::<()>(error.label(name.span, "write the wait as an action or an informal guard"));
                }
                _ => {}
            }
        }
        let namesakes = parameters.into_iter().into_group_map_by(|parameter| &parameter.name.text);
        for namesakes in namesakes.into_values().sorted_by_key(|namesakes| namesakes[0].name.span) {
            self.declare_parameter(id, &namesakes, typing);
        }
        self.body = Body::Activity(Box::new(Activity { inputs, ..Activity::default() }));
    }

    /// Parameters of one name are one variable, wide enough for them all.
    fn declare_parameter(&mut self, id: MachineId, namesakes: &[&ast::Parameter], typing: &mut Typing) {
        let name = &namesakes[0].name;
        let variable = typing.variable(namesakes[0], None).and_then(|mut variable| {
            for other in &namesakes[1..] {
                let of = typing.declared_type(other)?;
                variable.of = variable.of.hull(&of).or_else(|| {
                    let message = format!("`{}` must be the same kind of value in every action", name.text);
                    let error = Diagnostic::new(Code::WrongType, message)
                        .label(other.name.span, format!("here it is {}", kind_of(&of)));
                    typing.refuse(error.label(name.span, format!("and here {}", kind_of(&variable.of))))
                })?;
            }
            Some(variable)
        });
        let term = Term::Leaf(Leaf::Variable(id, self.variables.len()));
        let binding = variable.as_ref().map(|variable| Binding::Value(Typed { term, of: variable.of.clone() }));
        self.variables.extend(variable);
        self.scope.bind(name, binding.unwrap_or(Binding::Broken), typing.reader.diagnostics);
    }

    pub fn activity(&self) -> Option<&Activity> {
        if let Body::Activity(activity) = &self.body { Some(activity) } else { None }
    }
}
