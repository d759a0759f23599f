//! The behaviour of an entity's transition, as a [`Dialogue`].
//!
//! A `let` is seen by what comes after its message: not by a parallel branch, and after a choice only if every side has it.

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::choices::is_testers;
use super::entity::{Atom, Entity, Form};
use super::names::duplicate;
use super::scope::{Binding, Scope};
use super::typing::{Typed, Typing, ZERO};
use super::{Dialogue, Event, EventKind, Filler, RuleData, Selection, Slot, Turn, TurnId};
use crate::logic::Tree;
use crate::logic::data::{Leaf, Term, Type};
use crate::source::{Code, Diagnostic};
use crate::syntax::Quoted;
use crate::syntax::ast::{Argument, ExprKind, Name};

/// A name that a `let` binds.
#[derive(Clone)]
struct Let {
    name: Name,
    parameter: usize,
    of: Type,
    kind: EventKind,
}

/// Where in a behaviour something stands.
#[derive(Clone, Default)]
struct Position {
    selections: Vec<Selection>,
    /// Whether it is on a side that the entity may not choose.
    is_uncertain: bool,
}

struct Reader<'a, 't, 'r> {
    entity: &'a mut Entity,
    typing: &'a mut Typing<'t, 'r>,
    parameters: Vec<Type>,
    dialogue: Dialogue,
    /// The first `let` of each name. The sides of a choice share its parameter.
    lets: FxHashMap<SmolStr, Let>,
    timers: FxHashMap<SmolStr, usize>,
}

/// The data of a transition as far as its behaviour gives it, and the names that its guard and its block see.
pub(super) fn check_behaviour(
    written: &Tree<Atom>,
    entity: &mut Entity,
    typing: &mut Typing,
) -> Option<(RuleData, Scope)> {
    let dialogue = Dialogue {
        turns: PrimaryMap::new(),
        tree: Tree::DONE,
        timeouts: Tree::DONE,
        chosen: Vec::new(),
        sides: Vec::new(),
        form: 0,
        text: written.spelled(&|atom| spell(atom, typing)).into(),
    };
    let (parameters, lets, timers) = Default::default();
    let (mut reader, mut visible) = (Reader { entity, typing, parameters, dialogue, lets, timers }, Vec::new());
    let tree = reader.tree(written, &mut visible, &Position::default())?;
    let scope = reader.scope(&visible);
    let Reader { parameters, mut dialogue, timers, .. } = reader;
    let timer = |event: &Event<Slot>| timers.get(&event.name).copied().filter(|_| event.kind == EventKind::Timeout);
    dialogue.timeouts = tree.filter_map(|&turn| timer(&dialogue.turns[turn].event));
    dialogue.tree = tree;
    let form = Form { opener: dialogue.opener().cloned(), parameters: parameters.clone() };
    dialogue.form = entity.forms.iter().position(|known| *known == form).unwrap_or(entity.forms.len());
    entity.forms.extend((dialogue.form == entity.forms.len()).then_some(form));
    let timeout = dialogue.opener().and_then(timer);
    Some((RuleData { parameters, timeout, dialogue: Some(dialogue), ..RuleData::default() }, scope))
}

fn spell(atom: &Atom, typing: &Typing) -> String {
    let argument = |argument: &Argument| match argument {
        &Argument::Expr(id) => crate::syntax::print_expr(typing.exprs, id),
        Argument::Let(name) => format!("let {}", Quoted(&name.text)),
    };
    atom.event(atom.arguments.iter().map(argument).collect()).to_string()
}

impl Reader<'_, '_, '_> {
    /// Adds to `visible` the names that are bound after the tree.
    fn tree(&mut self, written: &Tree<Atom>, visible: &mut Vec<Let>, position: &Position) -> Option<Tree<TurnId>> {
        match written {
            Tree::Leaf(atom) => self.turn(atom, visible, position).map(Tree::Leaf),
            Tree::Seq(parts) => {
                parts.iter().map(|part| self.tree(part, visible, position)).collect::<Option<_>>().map(Tree::Seq)
            }
            Tree::Par(branches) => {
                let before = visible.clone();
                let branch = |branch| {
                    let mut own = before.clone();
                    let tree = self.tree(branch, &mut own, position)?;
                    own.drain(before.len()..).try_for_each(|bound| self.show(bound, visible))?;
                    Some(tree)
                };
                branches.iter().map(branch).collect::<Option<_>>().map(Tree::Par)
            }
            Tree::Alt(_) => self.choice(written, visible, position),
        }
    }

    fn choice(&mut self, written: &Tree<Atom>, visible: &mut Vec<Let>, position: &Position) -> Option<Tree<TurnId>> {
        let (sides, before) = (written.children(), visible.clone());
        let selector = is_testers(written).then(|| self.parameter(Type::Int { min: 0, max: sides.len() as i128 - 1 }));
        let mut trees = Vec::new();
        for (side, written) in sides.iter().enumerate() {
            let (mut own, mut position) = (before.clone(), position.clone());
            position.selections.extend(selector.map(|parameter| Selection { parameter, side }));
            position.is_uncertain |= selector.is_none();
            let tree = self.tree(written, &mut own, &position)?;
            let first = tree.leaves().next().filter(|_| !position.is_uncertain);
            self.dialogue.sides.extend(first.map(|&first| (first, position.selections)));
            own.retain(|bound| side == 0 || visible.iter().any(|other| other.parameter == bound.parameter));
            *visible = own;
            trees.push(tree);
        }
        Some(Tree::Alt(trees))
    }

    fn turn(&mut self, atom: &Atom, visible: &mut Vec<Let>, position: &Position) -> Option<TurnId> {
        let mut slots = Vec::new();
        if atom.kind == EventKind::Timeout {
            self.timers.insert(atom.name.text.clone(), self.typing.timer_named(atom.name)?);
        } else {
            let (fields, scope) = (self.entity.fields(atom, self.typing)?.to_vec(), self.scope(visible));
            for (index, (field, of)) in fields.into_iter().enumerate() {
                let (filler, span) = match atom.arguments.get(index) {
                    Some(Argument::Let(name)) => (self.bind(name, &of, atom.kind, visible)?, name.span),
                    Some(&Argument::Expr(id)) if !matches!(self.typing.exprs[id].kind, ExprKind::Wildcard) => {
                        let user = format!("`{field}` of `{}`", atom.name.text);
                        (
                            Filler::Computed(self.typing.within(&scope).value_for(id, &of, &user)?),
                            self.typing.exprs[id].span,
                        )
                    }
                    _ if atom.kind == EventKind::Input => (Filler::Parameter(self.parameter(of.clone())), atom.span),
                    _ => (Filler::Any, atom.span),
                };
                slots.push(Slot { of, filler, span });
            }
        }
        let (turn, turns) =
            (Turn { event: atom.event(slots), selections: position.selections.clone() }, &mut self.dialogue.turns);
        let known = turns.iter().find(|(_, known)| **known == turn).map(|(id, _)| id);
        Some(known.unwrap_or_else(|| turns.push(turn)))
    }

    fn parameter(&mut self, of: Type) -> usize {
        self.parameters.push(of);
        self.parameters.len() - 1
    }

    fn bind(&mut self, name: &Name, of: &Type, kind: EventKind, visible: &mut Vec<Let>) -> Option<Filler> {
        let parameter = match self.lets.get(&name.text) {
            Some(first) if (&first.of, first.kind) != (of, kind) => {
                let error = Diagnostic::new(Code::WrongType, format!("`{}` is bound in two different ways", name.text));
                let error = error.label(name.span, "its type or its direction is another here");
                return self
                    .typing
                    .refuse(error.label(first.name.span, "than here").help("give the two different names"));
            }
            Some(first) => first.parameter,
            None if kind == EventKind::Input => self.parameter(of.clone()),
            None => self.chosen(name, of),
        };
        let bound = Let { name: name.clone(), parameter, of: of.clone(), kind };
        self.lets.entry(name.text.clone()).or_insert_with(|| bound.clone());
        self.show(bound, visible).map(|()| Filler::Parameter(parameter))
    }

    /// A parameter that the entity chooses. The tester has no say in it, so to the search for values it has just one.
    fn chosen(&mut self, name: &Name, of: &Type) -> usize {
        let mut names = std::iter::successors(Some(name.text.clone()), |name| Some(format_smolstr!("{name}_")));
        let free = names.find(|name| self.entity.kept.entry(name.clone()).or_insert_with(|| of.clone()) == of);
        let parameter = self.parameter(ZERO);
        self.dialogue.chosen.push((parameter, free.unwrap_or_default()));
        parameter
    }

    fn show(&mut self, bound: Let, visible: &mut Vec<Let>) -> Option<()> {
        if let Some(first) = visible.iter().find(|other| other.name.text == bound.name.text) {
            return self.typing.refuse(duplicate("name", &bound.name, first.name.span));
        }
        visible.push(bound);
        Some(())
    }

    fn scope(&mut self, visible: &[Let]) -> Scope {
        let mut scope = Scope::default();
        for Let { name, parameter, of, .. } in visible.iter().unique_by(|bound| bound.parameter) {
            let typed = Typed { term: Term::Leaf(Leaf::Parameter(*parameter)), of: of.clone() };
            scope.bind(name, Binding::Value(typed), self.typing.reader.diagnostics);
        }
        scope
    }
}
