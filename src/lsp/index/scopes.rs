//! The scoping rules: where a name is looked up, by the role that it has where it is written.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

use super::{Index, Kind, Mention, SymbolId};

pub type Matches = SmallVec<[SymbolId; 2]>;
pub type Table = IndexMap<SmolStr, Matches, FxBuildHasher>;
type Path = SmallVec<[(Scope, Space); 6]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Global,
    Within(SymbolId),
    /// What models that are composed have in common. The number tells one such set from another.
    Shared(usize),
}

/// Names in different spaces never clash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Features,
    Products,
    Models,
    Tests,
    Data,
    Control,
    Labels,
    Messages,
    Gates,
    Lanes,
    Tags,
}

/// What a name must be where it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It declares something that no other declaration shares.
    Declaration,
    Feature,
    Product,
    Model,
    /// A test or a suite.
    Tests,
    Value,
    /// Quoted in a data expression: text, unless it is an enum's value or, in a test, an object.
    Variant,
    Variable,
    Timer,
    Type,
    /// The first name of a path in a data expression.
    Qualifier,
    /// After a dot, in what the mention before stands for.
    Member,
    State,
    Place,
    Node,
    /// After `in` or `out`.
    Pin,
    /// What a step of a written test starts with.
    Step,
    Input,
    Output,
    Message,
    Gate,
    Lane,
    Tag,
    /// Anything of the model that a suite's setting can name.
    Element,
    // The rest are words, and stand for no symbol.
    Keyword,
    Setting,
    Function,
    Free,
}

impl Role {
    fn admits(self, kind: Kind) -> bool {
        match self {
            Self::Value | Self::Pin => !matches!(kind, Kind::Enum | Kind::Timer | Kind::State | Kind::Node),
            Self::Variant => matches!(kind, Kind::Variant | Kind::Object),
            Self::Variable => matches!(kind, Kind::Variable | Kind::Parameter),
            Self::Timer => kind == Kind::Timer,
            Self::Type => kind == Kind::Enum,
            Self::Qualifier => matches!(kind, Kind::Enum | Kind::Model(_)),
            Self::Step => matches!(kind, Kind::Input | Kind::Transition | Kind::Node | Kind::Object | Kind::Parameter),
            Self::Element | Self::Member => !matches!(kind, Kind::Constant | Kind::Enum),
            _ => true,
        }
    }
}

impl Index {
    /// Makes a symbol known by its name.
    pub(super) fn bind(&mut self, id: SymbolId) {
        let (kind, owner) = (self[id].kind, self[id].owner);
        let model = owner.map(|owner| self.outermost(owner));
        let (near, shared) = (owner.map_or(Scope::Global, Scope::Within), self.shared_by(model));
        let own = model.map_or(Scope::Global, Scope::Within);
        let beside_owner = self.lineage(owner).nth(1).map_or(Scope::Global, Scope::Within);
        let places: &[_] = match kind {
            Kind::Feature => &[(Scope::Global, Space::Features)],
            Kind::Product => &[(near, Space::Products)],
            Kind::Model(_) => &[(near, Space::Models)],
            Kind::Test | Kind::Suite => &[(near, Space::Tests)],
            Kind::Enum | Kind::Constant | Kind::Variable | Kind::Timer => &[(near, Space::Data)],
            Kind::Variant => &[(near, Space::Data), (beside_owner, Space::Data)],
            // An action's parameter is a variable of its whole activity.
            Kind::Parameter if owner.is_some_and(|owner| self[owner].kind == Kind::Node) => &[(own, Space::Data)],
            Kind::Parameter => &[(near, Space::Data)],
            Kind::State | Kind::Node | Kind::Object => &[(near, Space::Control)],
            Kind::Place => &[(shared, Space::Control)],
            Kind::Transition if near == own => &[(own, Space::Labels)],
            Kind::Transition => &[(near, Space::Labels), (own, Space::Labels)],
            Kind::Gate => &[(shared, Space::Gates)],
            Kind::Message | Kind::Input | Kind::Output => &[(shared, Space::Messages)],
            Kind::Lane => &[(own, Space::Lanes)],
            Kind::Tag => &[(Scope::Global, Space::Tags)],
            Kind::Edge => &[],
        };
        for &place in places {
            self.tables.entry(place).or_default().entry(self.symbols[id].name.clone()).or_default().push(id);
        }
    }

    fn shared_by(&self, model: Option<SymbolId>) -> Scope {
        model.and_then(|model| self.shared.get(&model).copied()).unwrap_or(Scope::Global)
    }

    /// An item and the models that it is for, is made of or calls, however indirectly.
    pub fn with_parts(&self, item: SymbolId) -> Matches {
        let (mut found, mut next): (Matches, _) = (smallvec![item], 0);
        while let Some(whole) = found.get(next) {
            for name in self.parts.get(whole).into_iter().flatten() {
                let part = self.entry((Scope::Global, Space::Models), name).first();
                found.extend(part.copied().filter(|part| !found.contains(part)));
            }
            next += 1;
        }
        found
    }

    /// The tables that a role looks in, the innermost first.
    fn path(&self, role: Role, within: Option<SymbolId>) -> Path {
        let global = |space| smallvec![(Scope::Global, space)];
        let item = within.map(|within| self.outermost(within));
        // A model sees only itself. A test or a suite sees all that it is for.
        let seen_from = |item| if self.shared.contains_key(&item) { smallvec![item] } else { self.with_parts(item) };
        let items = || item.map(seen_from).unwrap_or_default();
        let own = |space| items().into_iter().map(move |item| (Scope::Within(item), space));
        let shared = |space| items().into_iter().filter_map(move |it| Some((*self.shared.get(&it)?, space))).dedup();
        let data = || {
            let inner = self.lineage(within).map(|symbol| (Scope::Within(symbol), Space::Data));
            let objects = own(Space::Control).skip(1);
            inner.chain(own(Space::Data).skip(1)).chain(objects).chain([(Scope::Global, Space::Data)])
        };
        match role {
            Role::Feature => global(Space::Features),
            Role::Product => global(Space::Products),
            Role::Model => global(Space::Models),
            Role::Tests => global(Space::Tests),
            Role::Tag => global(Space::Tags),
            Role::Value => data().chain(global(Space::Features)).collect(),
            Role::Variant | Role::Variable | Role::Timer | Role::Type => data().collect(),
            Role::Qualifier => data().chain(global(Space::Models)).collect(),
            Role::State | Role::Node => own(Space::Control).collect(),
            Role::Pin => own(Space::Control).chain(data()).collect(),
            Role::Step => shared(Space::Messages)
                .chain([Space::Labels, Space::Control, Space::Data].into_iter().flat_map(own))
                .collect(),
            Role::Place => shared(Space::Control).collect(),
            Role::Input | Role::Output | Role::Message => shared(Space::Messages).collect(),
            Role::Gate => shared(Space::Gates).collect(),
            Role::Lane => own(Space::Lanes).collect(),
            Role::Element => {
                let of_models = [Space::Control, Space::Labels, Space::Data].into_iter().flat_map(own);
                let of_all = [Space::Control, Space::Messages].into_iter().flat_map(shared);
                of_models.chain(of_all).chain(global(Space::Tags)).chain(global(Space::Models)).collect()
            }
            Role::Member => within.map(|owner| self.members(owner)).unwrap_or_default(),
            Role::Declaration | Role::Keyword | Role::Setting | Role::Function | Role::Free => Path::new(),
        }
    }

    fn members(&self, owner: SymbolId) -> Path {
        let (near, shared) = (Scope::Within(owner), self.shared_by(Some(self.outermost(owner))));
        match self[owner].kind {
            Kind::Enum => smallvec![(near, Space::Data)],
            Kind::Model(_) => {
                smallvec![(near, Space::Data), (near, Space::Control), (shared, Space::Control), (near, Space::Labels)]
            }
            Kind::State => smallvec![(near, Space::Labels), (shared, Space::Messages)],
            Kind::Node => {
                let callee = self.with_parts(owner).into_iter().skip(1).take(1);
                callee
                    .flat_map(|callee| [Space::Control, Space::Data].map(|space| (Scope::Within(callee), space)))
                    .collect()
            }
            _ => Path::new(),
        }
    }

    fn entry(&self, place: (Scope, Space), name: &str) -> &[SymbolId] {
        self.tables.get(&place).and_then(|table| table.get(name)).map_or(&[], |matches| matches)
    }

    /// What a name stands for. For [`Role::Member`], `within` is what comes before the dot.
    pub fn find(&self, name: &str, role: Role, within: Option<SymbolId>) -> Matches {
        /// A name that is declared over and over must not make each of its uses as many.
        const MOST: usize = 64;
        let admitted = |place| self.entry(place, name).iter().copied().filter(|&id| role.admits(self[id].kind));
        let mut found =
            self.path(role, within).into_iter().map(|place| admitted(place).take(MOST).collect::<Matches>());
        if role == Role::Element {
            found.flatten().collect()
        } else {
            found.find(|it| !it.is_empty()).unwrap_or_default()
        }
    }

    /// `previous` is what the mention before stands for.
    pub(super) fn resolve(&self, mention: &Mention, previous: &[SymbolId]) -> Matches {
        let name = &mention.name.text;
        match mention.role {
            Role::Declaration => mention.declares.into_iter().collect(),
            Role::Member => previous.iter().flat_map(|&owner| self.find(name, Role::Member, Some(owner))).collect(),
            role => self.find(name, role, mention.within),
        }
    }

    /// Every symbol that a name with this role could stand for, the innermost first.
    pub fn visible(&self, role: Role, within: Option<SymbolId>) -> impl Iterator<Item = SymbolId> {
        let tables = self.path(role, within).into_iter().filter_map(|place| self.tables.get(&place));
        tables.flat_map(IndexMap::values).flatten().copied().filter(move |&id| role.admits(self[id].kind))
    }
}
