//! One transition: its trigger, clauses, outputs and effects.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::behaviour::check_behaviour;
use super::choices::variants;
use super::entity::atoms;
use super::literal::amount;
use super::names::{duplicate, unknown};
use super::scope::{Binding, Scope, Variable};
use super::typing::{Typed, Typing};
use super::{Dialogue, Entity, StateId};
use crate::logic::Condition;
use crate::logic::data::{Leaf, Owner, Term, Type};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, Argument, ClauseKind, Doc, Name, StatementKind, Trigger};

#[derive(Debug)]
pub struct Transition {
    pub label: Option<Name>,
    /// `None` for an internal step, and `timeout T` for a timer's.
    pub input: Option<SmolStr>,
    pub outputs: Vec<SmolStr>,
    /// `None` if it stays.
    pub target: Option<StateId>,
    pub marks: Marks,
    /// `None` if it reads and changes no data.
    pub data: Option<Arc<RuleData>>,
    pub doc: Doc,
    /// The input's name, or the `_`.
    pub trigger_span: Span,
}

/// What the clauses after a name say.
#[derive(Debug)]
pub struct Marks {
    pub condition: Condition,
    pub condition_span: Option<Span>,
    pub tags: Vec<Name>,
    pub weight: Option<f64>,
    pub cost: Option<f64>,
}

/// What a transition does with data. Variables and timers are numbered within its machine.
#[derive(Clone, Debug, Default)]
pub struct RuleData {
    /// It is taken only with arguments of these types.
    pub parameters: Vec<Type>,
    pub timeout: Option<usize>,
    pub when: Option<(Term, Span)>,
    /// For each output, its arguments.
    pub arguments: Vec<Vec<Typed>>,
    pub effects: Vec<Effect>,
    /// Only an entity's has one. Its outputs are in there, and not in `arguments`.
    pub dialogue: Option<Dialogue>,
}

impl RuleData {
    /// Its guard, the arguments of its outputs, and the values that it assigns.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let assigned = self
            .effects
            .iter()
            .filter_map(|effect| if let Effect::Assign { value, .. } = effect { Some(value) } else { None });
        self.when.iter().map(|(term, _)| term).chain(self.shown()).chain(assigned)
    }

    /// The arguments that it works out for its messages.
    pub fn shown(&self) -> impl Iterator<Item = &Term> {
        let in_dialogue = self.dialogue.iter().flat_map(Dialogue::computed).map(|(typed, _)| typed);
        self.arguments.iter().flatten().chain(in_dialogue).map(|typed| &typed.term)
    }

    /// The arguments in its dialogue that may not fit, each with the type that it must have.
    pub fn unsafe_fields(&self) -> impl Iterator<Item = (&Term, &Type)> {
        let computed = self.dialogue.iter().flat_map(Dialogue::computed);
        let is_unsafe =
            |(typed, of): &(&Typed, &Type)| **of != Type::UNRANGED && of.hull(&typed.of).as_ref() != Some(of);
        computed.map(|(typed, slot)| (typed, &slot.of)).filter(is_unsafe).map(|(typed, of)| (&typed.term, of))
    }
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// `is_safe` if the types alone keep the value in the variable's range.
    Assign {
        variable: usize,
        value: Term,
        is_safe: bool,
        span: Span,
    },
    Start(usize),
    Cancel(usize),
}

/// The name of the action that is a timer's expiry.
pub fn timeout_of(timer: &str) -> SmolStr {
    format_smolstr!("timeout {timer}")
}

/// Checks the transitions of one machine.
pub struct Transitions<'a, 't, 'r> {
    pub typing: &'a mut Typing<'t, 'r>,
    pub owner: Owner,
    pub variables: &'a [Variable],
    pub states: &'a FxHashMap<SmolStr, StateId>,
    pub entity: Option<&'a mut Entity>,
}

impl Transitions<'_, '_, '_> {
    pub fn all(&mut self, written: &[ast::Transition]) -> Vec<Transition> {
        let mut labels = FxHashMap::default();
        for label in written.iter().filter_map(|transition| transition.label.as_ref()) {
            if let Some(first) = labels.insert(&label.text, label.span) {
                self.typing.reader.diagnostics.push(duplicate("label", label, first));
            }
        }
        let mut all = Vec::with_capacity(written.len());
        for transition in written {
            match &transition.trigger {
                Trigger::Behaviour(behaviour) => self.sides(transition, behaviour, &mut all),
                _ => all.push(self.one(transition)),
            }
        }
        all
    }

    /// Adds the transitions that an entity's stands for. They share most of their text, and so their errors.
    fn sides(&mut self, written: &ast::Transition, behaviour: &ast::Behaviour, all: &mut Vec<Transition>) {
        let errors = self.typing.reader.diagnostics.errors();
        for variant in self.typing.reader.diagnostics.ok(variants(&atoms(behaviour), behaviour.span)).iter().flatten() {
            let Some(entity) = self.entity.as_deref_mut().filter(|_| self.typing.reader.diagnostics.errors() == errors)
            else {
                return;
            };
            let Some((data, scope)) = check_behaviour(variant, entity, self.typing) else { return };
            let input = data.dialogue.as_ref().and_then(Dialogue::opener).map(|opener| entity.action_name(opener));
            all.push(Transition {
                label: written.label.clone(),
                input,
                outputs: Vec::new(),
                target: written.target.as_ref().and_then(|name| self.state(name)),
                marks: self.typing.marks(&written.clauses),
                data: Some(Arc::new(self.with_clauses(data, written, &scope))),
                doc: written.doc.clone(),
                trigger_span: variant.leaves().next().map_or(behaviour.span, |first| first.span),
            });
        }
    }

    fn one(&mut self, written: &ast::Transition) -> Transition {
        let (input, trigger_span, is_bare) = match &written.trigger {
            Trigger::Input(input) => (Some(input.name.text.clone()), input.name.span, input.parameters.is_empty()),
            Trigger::Timeout(timer) => (Some(timeout_of(&timer.text)), timer.span, false),
            Trigger::Internal(span) | Trigger::Behaviour(ast::Behaviour { span, .. }) => (None, *span, true),
        };
        let has_guard = written.clauses.iter().any(|clause| matches!(clause.kind, ClauseKind::When(_)));
        let is_plain = is_bare
            && !has_guard
            && written.block.is_empty()
            && written.outputs.iter().all(|output| output.arguments.is_empty());
        Transition {
            label: written.label.clone(),
            input,
            outputs: written.outputs.iter().map(|output| output.name.text.clone()).collect(),
            target: written.target.as_ref().and_then(|name| self.state(name)),
            marks: self.typing.marks(&written.clauses),
            data: (!is_plain).then(|| Arc::new(self.data(written))),
            doc: written.doc.clone(),
            trigger_span,
        }
    }

    pub fn state(&mut self, name: &Name) -> Option<StateId> {
        let suggest = !self.typing.reader.diagnostics.is_past_suggestions();
        let known = self.states.keys().map(SmolStr::as_str).take_while(|_| suggest);
        self.states.get(&name.text).copied().or_else(|| self.typing.refuse(unknown("state", name, known)))
    }

    fn data(&mut self, written: &ast::Transition) -> RuleData {
        let (mut data, mut scope) = (RuleData::default(), Scope::default());
        match &written.trigger {
            Trigger::Timeout(timer) => data.timeout = self.typing.timer_named(timer),
            Trigger::Input(input) => {
                for (index, parameter) in input.parameters.iter().enumerate() {
                    let of = self.typing.declared_type(parameter);
                    let binding = of.clone().map_or(Binding::Broken, |of| {
                        Binding::Value(Typed { term: Term::Leaf(Leaf::Parameter(index)), of })
                    });
                    scope.bind(&parameter.name, binding, self.typing.reader.diagnostics);
                    data.parameters.extend(of);
                }
            }
            Trigger::Internal(_) | Trigger::Behaviour(_) => {}
        }
        self.with_clauses(data, written, &scope)
    }

    /// Adds what follows the trigger, which sees the names in `scope`.
    fn with_clauses(&mut self, mut data: RuleData, written: &ast::Transition, scope: &Scope) -> RuleData {
        let typing = &mut self.typing.within(scope);
        for clause in &written.clauses {
            if let ClauseKind::When(id) = clause.kind
                && let Some(term) = typing.truth(id, "`when`")
            {
                let span = typing.exprs[id].span;
                data.when = Some(
                    data.when
                        .take()
                        .map_or((term.clone(), span), |(first, at)| (Term::All(vec![first, term]), at.to(span))),
                );
            }
        }
        data.arguments = written
            .outputs
            .iter()
            .map(|output| output.arguments.iter().filter_map(|argument| typing.argument(argument)).collect())
            .collect();
        data.effects =
            written.block.iter().filter_map(|statement| typing.effect(statement, self.owner, self.variables)).collect();
        data
    }
}

impl Typing<'_, '_> {
    /// Every clause but `when`.
    pub fn marks(&mut self, clauses: &[ast::Clause]) -> Marks {
        let mut marks =
            Marks { condition: Condition::TRUE, condition_span: None, tags: Vec::new(), weight: None, cost: None };
        for clause in clauses {
            match &clause.kind {
                ClauseKind::If(expr) => {
                    let (condition, span) =
                        (self.reader.read(self.features, self.exprs, *expr), self.exprs[*expr].span);
                    marks.condition = self.reader.conditions.and([marks.condition, condition]);
                    marks.condition_span = Some(marks.condition_span.map_or(span, |first| first.to(span)));
                }
                ClauseKind::Tag(tag) => marks.tags.push(tag.clone()),
                ClauseKind::Weight(expr) => self.set_once(&mut marks.weight, "weight", *expr),
                ClauseKind::Cost(expr) => self.set_once(&mut marks.cost, "cost", *expr),
                _ => {}
            }
        }
        marks
    }

    fn set_once(&mut self, slot: &mut Option<f64>, what: &str, expr: ast::ExprId) {
        if slot.is_some() {
            let error = Diagnostic::new(Code::Duplicate, format!("this transition has a `{what}` already"));
            self.reader.diagnostics.push(error.label(self.exprs[expr].span, "keep one of the two"));
        }
        *slot = self.reader.diagnostics.ok(amount(self.exprs, expr, what));
    }

    pub(super) fn argument(&mut self, argument: &Argument) -> Option<Typed> {
        match argument {
            Argument::Expr(id) => self.infer(*id, None),
            Argument::Let(name) => self.refuse(
                Diagnostic::new(Code::WrongType, "a machine's output needs a value")
                    .label(name.span, "`let` belongs in an entity"),
            ),
        }
    }

    pub(super) fn timer_named(&mut self, name: &Name) -> Option<usize> {
        match self.lookup(&name.text) {
            Some(&Binding::Timer(timer)) => Some(timer),
            Some(Binding::Broken) => None,
            _ => {
                let timers = self
                    .scopes
                    .iter()
                    .flat_map(|scope| scope.names().filter(|name| matches!(scope.get(name), Some(Binding::Timer(_)))))
                    .collect_vec();
                self.refuse(unknown("timer", name, timers))
            }
        }
    }

    pub(super) fn effect(
        &mut self,
        statement: &ast::Statement,
        owner: Owner,
        variables: &[Variable],
    ) -> Option<Effect> {
        let (name, value) = match &statement.kind {
            StatementKind::Assign(name, value) => (name, *value),
            StatementKind::Start(timer) => return self.timer_named(timer).map(Effect::Start),
            StatementKind::Cancel(timer) => return self.timer_named(timer).map(Effect::Cancel),
            _ => {
                return self.refuse(
                    Diagnostic::new(Code::WrongType, "a machine's block can assign, `start` and `cancel`")
                        .label(statement.span, "this belongs in a net"),
                );
            }
        };
        let variable = match self.lookup(&name.text) {
            Some(&Binding::Value(Typed { term: Term::Leaf(Leaf::Variable(of, variable)), .. })) if of == owner => {
                variable
            }
            Some(Binding::Broken) => return None,
            Some(_) => {
                return self.refuse(
                    Diagnostic::new(Code::WrongType, format!("`{}` cannot be assigned", name.text))
                        .label(name.span, "only this machine's own variables can"),
                );
            }
            None => {
                return self.refuse(unknown("variable", name, variables.iter().map(|variable| variable.name.as_str())));
            }
        };
        let of = &variables[variable].of;
        let typed = self.value_for(value, of, &format!("`{}`", name.text))?;
        let is_safe = *of == Type::UNRANGED || of.hull(&typed.of).as_ref() == Some(of);
        Some(Effect::Assign { variable, value: typed.term, is_safe, span: statement.span })
    }
}
