//! A machine's states and transitions, with their names resolved.

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Settings;
use super::condition::ConditionReader;
use super::literal::amount;
use super::names::{duplicate, unknown};
use super::spec::unsupported;
use crate::logic::{Condition, FeatureModel};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, ClauseKind, Doc, Exprs, MemberKind, Name, Trigger};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateId(u32);
cranelift_entity::entity_impl!(StateId);

#[derive(Debug)]
pub struct Machine {
    pub name: Name,
    pub doc: Doc,
    pub marks: Marks,
    pub states: PrimaryMap<StateId, State>,
    pub initial: StateId,
    /// The transitions of `any`.
    pub shared: Vec<Transition>,
    pub inputs: FxHashSet<SmolStr>,
    pub outputs: FxHashSet<SmolStr>,
    /// The settings that its suites start from.
    pub defaults: Settings,
    /// Whether it is in a file that the user named, and not in one that is `use`d.
    pub is_main: bool,
}

#[derive(Debug)]
pub struct State {
    pub name: Name,
    pub doc: Doc,
    pub is_final: bool,
    pub marks: Marks,
    pub transitions: Vec<Transition>,
}

#[derive(Debug)]
pub struct Transition {
    pub label: Option<Name>,
    /// `None` for an internal step.
    pub input: Option<SmolStr>,
    pub outputs: Vec<SmolStr>,
    /// `None` if it stays.
    pub target: Option<StateId>,
    pub marks: Marks,
    pub doc: Doc,
    pub span: Span,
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

/// Checks a machine. Its heading and its members each come with their own file's expressions.
pub fn check_machine(
    (heading, heading_exprs): (&ast::Model, &Exprs),
    (members, exprs): (&[ast::Member], &Exprs),
    features: &FeatureModel,
    reader: &mut ConditionReader,
) -> Option<Machine> {
    let mut checker = Checker { features, reader, exprs: heading_exprs, ids: FxHashMap::default() };
    let marks = checker.marks(&heading.clauses);
    checker.exprs = exprs;
    let (mut states, mut written) = (PrimaryMap::<StateId, State>::new(), Vec::new());
    for member in members {
        let MemberKind::State(state) = &member.kind else { continue };
        let id = *checker.ids.entry(&state.name.text).or_insert(states.next_key());
        if let Some(first) = states.get(id) {
            checker.reader.diagnostics.push(duplicate("state", &state.name, first.name.span));
        } else {
            let (name, doc, marks) = (state.name.clone(), member.doc.clone(), checker.marks(&state.clauses));
            states.push(State { name, doc, is_final: state.is_final, marks, transitions: Vec::new() });
        }
        written.push((id, state));
    }
    for &(id, state) in &written {
        states[id].transitions.extend(checker.transitions(&state.transitions));
    }
    let mut shared = Vec::new();
    for member in members {
        match &member.kind {
            MemberKind::State(_) => {}
            MemberKind::Any(transitions) => shared.extend(checker.transitions(transitions)),
            _ => checker.reader.diagnostics.push(unsupported("data and timers", member.span)),
        }
    }
    let initial = reader.diagnostics.ok(initial_state(&heading.name, &written))?;
    let transitions = || states.values().flat_map(|state| &state.transitions).chain(&shared);
    let inputs = transitions().filter_map(|transition| transition.input.clone()).collect();
    let outputs = transitions().flat_map(|transition| transition.outputs.iter().cloned()).collect();
    let (name, defaults) = (heading.name.clone(), Settings::default());
    Some(Machine { name, doc: None, marks, states, initial, shared, inputs, outputs, defaults, is_main: false })
}

fn initial_state(machine: &Name, states: &[(StateId, &ast::State)]) -> Result<StateId, Box<Diagnostic>> {
    let mut marked = states.iter().filter_map(|&(id, state)| Some((id, state.initial?)));
    let error =
        |count: &str| Diagnostic::new(Code::InitialState, format!("`{}` has {count} initial state", machine.text));
    match (marked.next(), marked.next()) {
        (Some((id, _)), None) => Ok(id),
        (Some((_, first)), Some((_, second))) => {
            Err(Box::new(error("more than one").label(second, "and so is this").label(first, "this one is initial")))
        }
        (None, _) => {
            let help = states.first().map_or("declare one: `initial state Idle;`".to_owned(), |(_, state)| {
                format!("write `initial state {}` if tests start there", crate::syntax::Quoted(&state.name.text))
            });
            Err(Box::new(error("no").label(machine.span, "its tests have nowhere to start").help(help)))
        }
    }
}

struct Checker<'a, 'r> {
    features: &'a FeatureModel,
    reader: &'a mut ConditionReader<'r>,
    exprs: &'a Exprs,
    ids: FxHashMap<&'a str, StateId>,
}

impl Checker<'_, '_> {
    fn transitions(&mut self, written: &[ast::Transition]) -> Vec<Transition> {
        let mut labels = FxHashMap::default();
        for label in written.iter().filter_map(|transition| transition.label.as_ref()) {
            if let Some(first) = labels.insert(&label.text, label.span) {
                self.reader.diagnostics.push(duplicate("label", label, first));
            }
        }
        written.iter().map(|transition| self.transition(transition)).collect()
    }

    fn transition(&mut self, written: &ast::Transition) -> Transition {
        let (input, trigger_span, is_plain) = match &written.trigger {
            Trigger::Input(input) => (Some(input.name.text.clone()), input.name.span, input.parameters.is_empty()),
            Trigger::Internal(span) => (None, *span, true),
            Trigger::Timeout(_) | Trigger::Behaviour(_) => (None, written.span, false),
        };
        if !is_plain || !written.block.is_empty() || written.outputs.iter().any(|output| !output.arguments.is_empty()) {
            self.reader.diagnostics.push(unsupported("data and timers", written.span));
        }
        Transition {
            label: written.label.clone(),
            input,
            outputs: written.outputs.iter().map(|output| output.name.text.clone()).collect(),
            target: written.target.as_ref().and_then(|name| self.state(name)),
            marks: self.marks(&written.clauses),
            doc: written.doc.clone(),
            span: written.span,
            trigger_span,
        }
    }

    fn state(&mut self, name: &Name) -> Option<StateId> {
        /// Past this many errors, looking for near names is wasted.
        const MOST_SUGGESTIONS: usize = 100;
        let found = self.ids.get(name.text.as_str()).copied();
        if found.is_none() {
            let suggest = self.reader.diagnostics.errors() < MOST_SUGGESTIONS;
            self.reader.diagnostics.push(unknown("state", name, self.ids.keys().copied().take_while(|_| suggest)));
        }
        found
    }

    fn marks(&mut self, clauses: &[ast::Clause]) -> Marks {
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
                _ => self.reader.diagnostics.push(unsupported("data and timers", clause.span)),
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
}
