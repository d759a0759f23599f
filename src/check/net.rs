//! A net: its places, and its transitions with their arcs, updates and test commands.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::names::{duplicate, unknown};
use super::scope::Binding;
use super::settings::word;
use super::typing::{Typing, ZERO};
use super::{Body, Machine, MachineId, Marks, Otherwise};
use crate::logic::{Condition, Lit, MOST_AUXILIARY, Updates};
use crate::source::{Code, Diagnostic, Diagnostics, Span};
use crate::syntax::ast::{self, ArcKind, ClauseKind, Doc, ExprId, ExprKind, MemberKind, Name, StatementKind};

/// The most tokens on a place at the start, and the greatest weight of an arc.
const MOST_TOKENS: u32 = 1_000_000_000;

#[derive(Debug, Default)]
pub struct Net {
    pub places: IndexMap<SmolStr, NetPlace>,
    pub transitions: Vec<NetTransition>,
}

#[derive(Debug)]
pub struct NetPlace {
    pub name: Name,
    pub doc: Doc,
    /// `None` where it is not said.
    pub tokens: Option<u32>,
}

#[derive(Debug)]
pub struct NetTransition {
    pub name: Name,
    pub doc: Doc,
    pub marks: Marks,
    /// Places by their index in the net, each once, with a weight that is not 0.
    pub takes: Vec<(usize, u32)>,
    pub gives: Vec<(usize, u32)>,
    pub inhibitors: Vec<usize>,
    pub commands: Vec<Command>,
    /// The value that the block leaves each feature with.
    pub update: Vec<Lit>,
    /// The configurations that the update leaves valid.
    pub keeps_valid: Condition,
}

/// A statement in a transition's block.
#[derive(Clone, Debug)]
pub enum Command {
    Set { feature: SmolStr, value: Lit },
    Action(Call),
    Assert(Call, Otherwise),
}

/// A term that only the adapter understands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub name: SmolStr,
    pub arguments: Vec<serde_json::Value>,
}

impl Machine {
    pub(super) fn declare_net(&mut self, id: MachineId, members: &[ast::Member], typing: &mut Typing) {
        self.parts = vec![(id, Condition::TRUE)];
        for member in members {
            if let MemberKind::Definition(definition) = &member.kind {
                self.scope.define(definition, typing);
            }
        }
        let (mut net, typing) = (Net::default(), &mut typing.within(&self.scope));
        for member in members {
            if let MemberKind::Places(places) = &member.kind {
                places.iter().for_each(|place| net.add_place(place, &member.doc, typing));
            }
        }
        let mut updates = None;
        for member in members {
            let MemberKind::NetTransition(written) = &member.kind else { continue };
            if let Some((_, first)) = self.inputs.0.insert(written.name.text.clone(), (Vec::new(), written.name.span)) {
                typing.reader.diagnostics.push(duplicate("transition", &written.name, first));
            }
            let mut transition = net.transition(written, &member.doc, typing);
            if !transition.update.is_empty() {
                let updates = updates.get_or_insert_with(|| Updates::new(typing.features, typing.reader.conditions));
                let valid = updates.keeping_valid(&transition.update, typing.reader.conditions);
                transition.keeps_valid =
                    valid.or_else(|| typing.refuse(too_entangled(&written.name))).unwrap_or(Condition::TRUE);
            }
            net.transitions.push(transition);
        }
        self.body = Body::Net(net);
    }
}

fn too_entangled(transition: &Name) -> Diagnostic {
    let message = format!("these features are tied to more than {MOST_AUXILIARY} auxiliary variables");
    Diagnostic::new(Code::Limit, message)
        .label(transition.span, "splc cannot tell when this leaves a valid configuration")
        .help("use the feature model's tree, in UVL or FeatureIDE XML, in place of its clauses")
}

impl Net {
    fn add_place(&mut self, ast::Attribute { name, value }: &ast::Attribute, doc: &Doc, typing: &mut Typing) {
        let tokens = value.and_then(|value| typing.tokens(value, "a number of tokens"));
        if let Some(first) =
            self.places.insert(name.text.clone(), NetPlace { name: name.clone(), doc: doc.clone(), tokens })
        {
            typing.reader.diagnostics.push(duplicate("place", name, first.name.span));
        }
    }

    fn transition(&self, written: &ast::NetTransition, doc: &Doc, typing: &mut Typing) -> NetTransition {
        for clause in written.clauses.iter().filter(|clause| matches!(clause.kind, ClauseKind::When(_))) {
            let error = Diagnostic::new(Code::WrongType, "a net has no data to guard");
            typing.reader.diagnostics.push(error.label(clause.span, "a condition over features goes after `if`"));
        }
        for arc in written.gives.iter().filter(|arc| matches!(arc.kind, ArcKind::Inhibitor)) {
            let error = Diagnostic::new(Code::WrongType, "an inhibitor goes before the `->`");
            typing.reader.diagnostics.push(error.label(arc.place.span, "a transition cannot empty a place"));
        }
        let (inhibiting, taking): (Vec<_>, Vec<_>) =
            written.takes.iter().partition(|arc| matches!(arc.kind, ArcKind::Inhibitor));
        let commands = written.block.iter().flat_map(|statement| typing.commands(statement)).collect_vec();
        let values = commands.iter().rev().filter_map(Command::value);
        NetTransition {
            name: written.name.clone(),
            doc: doc.clone(),
            marks: typing.marks(&written.clauses),
            takes: self.arcs(taking, typing),
            gives: self.arcs(&written.gives, typing),
            inhibitors: self.arcs(inhibiting, typing).into_iter().map(|(place, _)| place).collect(),
            update: values.unique_by(|value| value.var()).sorted().collect(),
            keeps_valid: Condition::TRUE,
            commands,
        }
    }

    /// Several arcs to one place add up.
    fn arcs<'a>(&self, written: impl IntoIterator<Item = &'a ast::Arc>, typing: &mut Typing) -> Vec<(usize, u32)> {
        let mut weights = IndexMap::<usize, u32>::new();
        for ast::Arc { place, kind } in written {
            let suggest = !typing.reader.diagnostics.is_past_suggestions();
            let known = self.places.keys().map(SmolStr::as_str).take_while(|_| suggest);
            let index = self.places.get_index_of(&place.text).or_else(|| typing.refuse(unknown("place", place, known)));
            let weight =
                if let ArcKind::Weighted(weight) = kind { typing.tokens(*weight, "a weight") } else { Some(1) };
            let Some((index, weight)) = index.zip(weight) else { continue };
            let sum = weights.entry(index).or_default();
            *sum = (*sum + weight).min(MOST_TOKENS + 1);
            typing.reader.diagnostics.extend((*sum > MOST_TOKENS).then(|| out_of_range("a weight", place.span)));
        }
        weights.into_iter().filter(|&(_, weight)| weight > 0).collect()
    }
}

fn out_of_range(what: &str, span: Span) -> Diagnostic {
    Diagnostic::new(Code::InvalidValue, format!("{what} must be from 0 to {MOST_TOKENS}")).label(span, "outside that")
}

impl Command {
    pub fn value(&self) -> Option<Lit> {
        if let Self::Set { value, .. } = self { Some(*value) } else { None }
    }
}

impl Typing<'_, '_> {
    fn tokens(&mut self, id: ExprId, what: &str) -> Option<u32> {
        let tokens = u32::try_from(self.constant(id, &ZERO, what)?.int()).ok().filter(|&tokens| tokens <= MOST_TOKENS);
        tokens.or_else(|| self.refuse(out_of_range(what, self.exprs[id].span)))
    }

    fn commands(&mut self, statement: &ast::Statement) -> Vec<Command> {
        Vec::from_iter(match &statement.kind {
            StatementKind::Enable(names) => return names.iter().filter_map(|name| self.set(name, true)).collect(),
            StatementKind::Disable(names) => return names.iter().filter_map(|name| self.set(name, false)).collect(),
            StatementKind::Action(term) => self.free_term(*term).map(Command::Action),
            StatementKind::Assert { term, verdict } => self.assertion(*term, verdict.as_ref()),
            _ => self.refuse(
                Diagnostic::new(Code::WrongType, "a net's block has `enable`, `disable`, `action` and `assert`")
                    .label(statement.span, "a net has no variables or timers"),
            ),
        })
    }

    fn set(&mut self, feature: &Name, is_on: bool) -> Option<Command> {
        let value = self.reader.feature(self.features, feature)?.is(is_on);
        Some(Command::Set { feature: feature.text.clone(), value })
    }

    fn assertion(&mut self, term: ExprId, verdict: Option<&Name>) -> Option<Command> {
        let verdict = verdict.map(|name| word("verdict", name, Otherwise::WORDS)).transpose();
        let verdict = self.reader.diagnostics.ok(verdict)?.unwrap_or_default();
        Some(Command::Assert(self.free_term(term)?, verdict))
    }

    fn free_term(&mut self, id: ExprId) -> Option<Call> {
        let (name, arguments) = match &self.exprs[id].kind {
            ExprKind::Call(name, arguments) => (name.text.clone(), &arguments[..]),
            ExprKind::Name(name) | ExprKind::Quoted(name) => (name.clone(), &[][..]),
            ExprKind::Path(path) => (path.iter().map(|name| &name.text).join(".").into(), &[][..]),
            ExprKind::Error => return None,
            _ => {
                let error = Diagnostic::new(Code::WrongType, "the adapter needs a name for this");
                return self.refuse(error.label(self.exprs[id].span, "write it as `name(arguments)`"));
            }
        };
        Some(Call {
            name,
            arguments: arguments.iter().map(|&argument| self.free_argument(argument)).collect::<Option<_>>()?,
        })
    }

    /// A literal or a constant is its value, and anything else its text.
    fn free_argument(&mut self, id: ExprId) -> Option<serde_json::Value> {
        let exprs = self.exprs;
        let text = || crate::syntax::print_expr(exprs, id);
        Some(match &exprs[id].kind {
            ExprKind::Name(name) => match self.lookup(name) {
                Some(Binding::Value(typed)) => {
                    let of = typed.of.clone();
                    self.constant(id, &of, "an argument in a net")?.to_json()
                }
                _ => name.as_str().into(),
            },
            ExprKind::Quoted(text) | ExprKind::Bits(text) | ExprKind::Octets(text) => text.as_str().into(),
            _ => serde_json::from_str(&text()).unwrap_or_else(|_| text().into()),
        })
    }
}

/// Reports places that the parts of a net share, and give different numbers of tokens.
pub(super) fn check_shared_places<'a>(parts: impl Iterator<Item = &'a Machine>, diagnostics: &mut Diagnostics) {
    let mut marked = FxHashMap::<&SmolStr, &NetPlace>::default();
    for place in parts.filter_map(Machine::net).flat_map(|net| net.places.values()) {
        let Some(tokens) = place.tokens else { continue };
        let first = *marked.entry(&place.name.text).or_insert(place);
        if let Some(other) = first.tokens.filter(|&other| other != tokens) {
            let error = Diagnostic::new(Code::InvalidValue, format!("`{}` starts in two ways", place.name.text))
                .label(place.name.span, format!("here it has {tokens}"))
                .label(first.name.span, format!("and here {other}"));
            diagnostics.push(error.note("places of the same name are one place"));
        }
    }
}

impl Machine {
    pub fn net(&self) -> Option<&Net> {
        if let Body::Net(net) = &self.body { Some(net) } else { None }
    }
}
