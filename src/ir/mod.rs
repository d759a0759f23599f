//! The one form that every notation is lowered to: a guarded transition system.
//!
//! Control is tokens on places. A rule takes tokens and gives tokens, in the products that satisfy its condition, and
//! shows a tester an interaction. A machine is the case of one token.

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::logic::Condition;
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
    /// Something that a tester does.
    ActionId,
    /// A requirement.
    TagId,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub name: SmolStr,
    pub doc: Option<Box<str>>,
    pub span: Span,
    /// The products that have the model at all.
    pub guard: Guard,
    pub places: PrimaryMap<PlaceId, Place>,
    pub rules: PrimaryMap<RuleId, Rule>,
    pub actions: PrimaryMap<ActionId, SmolStr>,
    pub tags: PrimaryMap<TagId, SmolStr>,
    pub initial: Tokens,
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
    /// Its guard with those of its places.
    pub condition: Condition,
    pub interaction: Interaction,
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
    /// Whether some places are not final, so that it matters where a test ends.
    pub fn restricts_endings(&self) -> bool {
        self.places.values().any(|place| !place.is_final)
    }
}
