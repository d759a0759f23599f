//! The one form that every notation is lowered to: a guarded transition system.
//!
//! Control is tokens on places, and data is variables and timers. A rule takes tokens and gives tokens, in the products
//! that satisfy its condition and when its data guard holds, and shows a tester an interaction. A machine is the case of
//! one token for each of its parts.

pub mod net;

pub mod activity;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use itertools::Itertools;
use smallvec::SmallVec;
use smol_str::SmolStr;

pub use crate::check::{Dialogue, Event, EventKind};
pub use crate::check::{Effect, Invariant, RuleData, Timer, Variable};
use crate::logic::Condition;
use crate::logic::data::{Owner, Term, Type, Value};
use crate::source::Span;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name);
    )*};
}
pub(crate) use ids;

ids! {
    PlaceId,
    RuleId,
    /// Something that starts a step: an input, or the expiry of a timer.
    ActionId,
    /// A requirement.
    TagId,
    VariableId,
    TimerId,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub name: SmolStr,
    pub doc: Option<Box<str>>,
    pub span: Span,
    /// The products that have the model at all.
    pub guard: Guard,
    pub control: Control,
    pub interface: Interface,
    /// Each has one token, in the order of [`Self::initial`].
    pub parts: Vec<Part>,
    pub places: PrimaryMap<PlaceId, Place>,
    pub rules: PrimaryMap<RuleId, Rule>,
    pub actions: PrimaryMap<ActionId, SmolStr>,
    pub sources: SecondaryMap<ActionId, Source>,
    /// The types of each action's parameters, wide enough for all its rules.
    pub signatures: SecondaryMap<ActionId, Vec<Type>>,
    pub tags: PrimaryMap<TagId, SmolStr>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub timers: PrimaryMap<TimerId, Timer>,
    pub initial: Tokens,
}

/// How tokens move.
#[derive(Clone, Debug)]
pub enum Control {
    /// Each part has one, which a rule moves from one place to another.
    Parts,
    /// Along an activity's flows.
    Activity(Box<activity::Activity>),
    Net(net::Net),
}

/// The gates and the declared messages of a model. Only an entity has any.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub gates: Vec<SmolStr>,
    /// Each with the names and types of its fields.
    pub messages: Vec<(SmolStr, Vec<(SmolStr, Type)>)>,
    /// The gate and name of each message that the system may send at any time.
    pub ignored: Vec<(SmolStr, SmolStr)>,
    /// The inputs and timeouts, without arguments, each with the action that it is.
    pub stimuli: indexmap::IndexMap<Event<Value>, ActionId, rustc_hash::FxBuildHasher>,
}

impl Interface {
    pub fn fields(&self, message: &str) -> &[(SmolStr, Type)] {
        self.messages.iter().find(|(name, _)| name == message).map_or(&[], |(_, fields)| fields)
    }

    pub fn action<A>(&self, stimulus: &Event<A>) -> Option<ActionId> {
        self.stimuli.get(&stimulus.bare()).copied()
    }

    pub fn stimulus(&self, action: ActionId) -> Option<&Event<Value>> {
        self.stimuli.iter().find(|&(_, &other)| other == action).map(|(stimulus, _)| stimulus)
    }
}

/// One of the machines that run side by side in a model. Its places, variables and timers are numbered in a row.
#[derive(Clone, Debug)]
pub struct Part {
    pub owner: Owner,
    /// The products of the model that have it.
    pub condition: Condition,
    pub first_place: usize,
    pub first_variable: usize,
    pub first_timer: usize,
    pub invariants: Vec<Invariant>,
}

/// Where an action comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    #[default]
    Tester,
    Timer(TimerId),
    /// It is another part's output.
    Part,
    /// It is all that a tester does in some of an entity's rules, which start with this input or timeout. Only the
    /// interpreter is given such an action; an edge has the input or the timeout.
    Form(Option<ActionId>),
}

/// A place for each token, in order.
pub type Tokens = SmallVec<[PlaceId; 2]>;

/// A condition over features, and where it is written.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub condition: Condition,
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub name: SmolStr,
    pub doc: Option<Box<str>>,
    pub span: Span,
    pub guard: Guard,
    /// Whether a test may end with a token here. Where the source marks no place as final, all are.
    pub is_final: bool,
    pub tags: Vec<TagId>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// Its name in a suite's `via`: `Idle.pay`, and `Idle.pay[2]` for a second of that name.
    pub name: SmolStr,
    pub label: Option<SmolStr>,
    pub doc: Option<Box<str>>,
    /// Its trigger in the source. The rules that one `any` transition stands for share it.
    pub span: Span,
    pub take: Tokens,
    pub give: Tokens,
    /// The guard as written on it.
    pub guard: Guard,
    /// Its guard with those of its places and its part.
    pub condition: Condition,
    pub interaction: Interaction,
    /// `None` if it reads and changes no data.
    pub data: Option<std::sync::Arc<RuleData>>,
    pub weight: f64,
    pub cost: f64,
    pub tags: Vec<TagId>,
}

/// What a tester sees of a rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Interaction {
    /// `None` for an internal step.
    pub input: Option<ActionId>,
    pub outputs: Vec<SmolStr>,
}

impl Model {
    /// A model with a checked one's name and guard, and nothing in it yet.
    pub fn empty(checked: &crate::check::Machine, control: Control) -> Self {
        Self {
            name: checked.name.text.clone(),
            doc: checked.doc.clone(),
            span: checked.name.span,
            guard: Guard::of(&checked.marks),
            control,
            interface: Interface::default(),
            parts: Vec::new(),
            places: PrimaryMap::new(),
            rules: PrimaryMap::new(),
            actions: PrimaryMap::new(),
            sources: SecondaryMap::new(),
            signatures: SecondaryMap::new(),
            tags: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            timers: PrimaryMap::new(),
            initial: Tokens::new(),
        }
    }

    pub fn net(&self) -> Option<&net::Net> {
        if let Control::Net(net) = &self.control { Some(net) } else { None }
    }

    pub fn activity(&self) -> Option<&activity::Activity> {
        if let Control::Activity(activity) = &self.control { Some(activity) } else { None }
    }

    /// What a product needs to have a rule. Features that a net changes do not count, since they may come to be on or off.
    pub fn present_if(&self, rule: RuleId, conditions: &crate::logic::Conditions) -> Condition {
        let Some(net) = self.net() else { return self.rules[rule].condition };
        let tries_if = net.firings[rule].tries_if;
        let is_fixed =
            |&part: &Condition| conditions.features_in(part).iter().all(|feature| !net.dynamic.contains(feature));
        [tries_if].into_iter().chain(conditions.conjuncts(tries_if)).find(is_fixed).unwrap_or(Condition::TRUE)
    }

    /// Whether some places are not final, so that it matters where a test ends.
    pub fn restricts_endings(&self) -> bool {
        self.places.values().any(|place| !place.is_final)
    }

    /// Whether its rules are all there is to it: one part, and no data or timers.
    pub fn is_plain(&self) -> bool {
        matches!(self.control, Control::Parts)
            && self.parts.len() == 1
            && self.parts[0].invariants.is_empty()
            && self.timers.is_empty()
            && self.rules.values().all(|rule| rule.data.is_none())
    }

    /// The arguments that a rule sends to other parts and that may not fit, each with the type that it must have.
    pub fn unsafe_deliveries<'a>(&'a self, rule: &'a Rule) -> impl Iterator<Item = (&'a Term, &'a Type)> {
        let outputs = rule.interaction.outputs.iter().zip(rule.data.iter().flat_map(|data| &data.arguments));
        let delivered = outputs.filter(|(_, arguments)| !arguments.is_empty()).filter_map(|(name, arguments)| {
            let (action, _) =
                self.actions.iter().find(|&(id, other)| self.sources[id] == Source::Part && other == name)?;
            Some(arguments.iter().zip(&self.signatures[action]))
        });
        delivered
            .flatten()
            .filter(|(sent, of)| of.hull(&sent.of).as_ref() != Some(*of))
            .map(|(sent, of)| (&sent.term, of))
            .chain(rule.data.iter().flat_map(|data| data.unsafe_fields()))
    }

    /// Whether its rules have dialogues.
    pub fn has_dialogues(&self) -> bool {
        self.is_form(ActionId::new(0))
    }

    pub fn is_form(&self, action: ActionId) -> bool {
        matches!(self.sources[action], Source::Form(_))
    }

    /// The inputs and timeouts that a rule can start with.
    pub fn openers(&self, rule: &Rule) -> SmallVec<[ActionId; 2]> {
        let among = |dialogue: &Dialogue| dialogue.firsts().filter_map(|event| self.interface.action(event)).collect();
        rule.dialogue().map_or_else(|| rule.interaction.input.into_iter().collect(), among)
    }

    /// All the inputs and timeouts in a rule.
    pub fn stimuli(&self, rule: &Rule) -> SmallVec<[ActionId; 2]> {
        let among = |dialogue: &Dialogue| dialogue.events().filter_map(|event| self.interface.action(event)).collect();
        rule.dialogue().map_or_else(|| rule.interaction.input.into_iter().collect(), among)
    }

    /// The timers that a rule's block cancels, and does not start again.
    pub fn cancelled_by(&self, rule: &Rule) -> impl Iterator<Item = TimerId> {
        let effects = rule.data.as_ref().map_or(&[][..], |data| &data.effects);
        let cancelled = effects.iter().enumerate().filter_map(move |(at, effect)| {
            let &Effect::Cancel(timer) = effect else { return None };
            let is_same = |later: &Effect| matches!(*later, Effect::Start(it) | Effect::Cancel(it) if it == timer);
            (!effects[at + 1..].iter().any(is_same)).then_some(timer)
        });
        cancelled.map(move |timer| self.parts[self.part_of(rule.take[0])].timer(timer))
    }

    pub fn timer_named(&self, name: &str) -> Option<TimerId> {
        self.timers.iter().find(|(_, timer)| timer.name == name).map(|(id, _)| id)
    }

    /// What a step calls the state with these tokens: the names of their places.
    pub fn name_of(&self, tokens: &[PlaceId]) -> SmolStr {
        match *tokens {
            [only] => self.places[only].name.clone(),
            _ => tokens.iter().map(|&place| &self.places[place].name).join(", ").into(),
        }
    }

    /// The index of the part that a place is in.
    pub fn part_of(&self, place: PlaceId) -> usize {
        self.parts.partition_point(|part| part.first_place <= place.index()) - 1
    }

    /// The index of a machine among the parts.
    pub fn part_for(&self, owner: Owner) -> Option<usize> {
        self.parts.iter().position(|part| part.owner == owner)
    }
}

impl Rule {
    pub fn dialogue(&self) -> Option<&Dialogue> {
        self.data.as_ref()?.dialogue.as_ref()
    }

    /// The action for which the interpreter fires it: its input or, in an entity, its form.
    pub fn trigger(&self) -> Option<ActionId> {
        self.dialogue().map(|dialogue| ActionId::new(dialogue.form)).or(self.interaction.input)
    }
}

impl Guard {
    pub fn of(marks: &crate::check::Marks) -> Self {
        Self { condition: marks.condition, span: marks.condition_span }
    }
}

impl Part {
    pub fn variable(&self, index: usize) -> VariableId {
        VariableId::new(self.first_variable + index)
    }

    pub fn timer(&self, index: usize) -> TimerId {
        TimerId::new(self.first_timer + index)
    }
}
