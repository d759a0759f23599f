//! The settings that say which paths may be tests, with their names resolved against a model.

use rustc_hash::FxHashSet;

use super::Counters;
use crate::check::{Settings, unknown};
use crate::explore::{Edge, Node};
use crate::ir::{ActionId, Event, Model, PlaceId, Rule, RuleId, TagId};
use crate::logic::data::Value;
use crate::source::Diagnostic;
use crate::syntax::ast::Name;

/// How long a test may be, and how often it may take one transition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub steps: Option<u32>,
    pub visits: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub round_trips: bool,
    /// Lets a test end in any node, as a question about reachability alone needs.
    pub ends_anywhere: bool,
    pub limits: Limits,
    pub counters: Counters,
    through: Vec<Target>,
    avoid: Target,
}

/// Everything that a name in `through` or `avoid` stands for.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Target {
    places: FxHashSet<PlaceId>,
    rules: FxHashSet<RuleId>,
    actions: FxHashSet<ActionId>,
    /// An entity's inputs and timeouts. A step has one or not by the sides that it takes.
    stimuli: Vec<Event<Value>>,
}

impl Scope {
    pub fn new(model: &Model, settings: &Settings) -> Result<Self, Box<Diagnostic>> {
        let through = settings.through.iter().map(|name| Target::default().with(model, name));
        Ok(Self {
            round_trips: settings.round_trips,
            ends_anywhere: false,
            limits: Limits { steps: settings.max_steps, visits: settings.max_visits },
            counters: Counters::new(model, &settings.counts)?,
            through: through.collect::<Result<_, _>>()?,
            avoid: settings.avoid.iter().try_fold(Target::default(), |all, name| all.with(model, name))?,
        })
    }

    /// Every path from the initial node, wherever it ends.
    pub fn anywhere() -> Self {
        Self { ends_anywhere: true, ..Self::default() }
    }

    /// The same idea of what a test is, with nothing ruled out.
    #[must_use]
    pub fn unrestricted(&self) -> Self {
        Self { round_trips: self.round_trips, ends_anywhere: self.ends_anywhere, ..Self::default() }
    }

    /// Every path that touches nothing that `avoid` names.
    #[must_use]
    pub fn avoiding_only(&self) -> Self {
        Self { avoid: self.avoid.clone(), ..Self::anywhere() }
    }

    /// The same, without the paths that take one of these rules.
    #[must_use]
    pub fn without(mut self, rules: impl Iterator<Item = RuleId>) -> Self {
        self.avoid.rules.extend(rules);
        self
    }

    pub fn has_waypoints(&self) -> bool {
        !self.through.is_empty()
    }

    pub fn avoids_anything(&self) -> bool {
        self.avoid != Target::default()
    }

    pub fn avoids_node(&self, node: &Node) -> bool {
        self.avoid.has_place(&node.tokens)
    }

    pub fn avoids_edge(&self, edge: &Edge) -> bool {
        self.avoid.has_edge(edge) || edge.input.is_some_and(|input| self.avoid.actions.contains(&input))
    }

    /// Whether it avoids every step that takes a rule.
    pub fn avoids_rule(&self, id: RuleId, model: &Model) -> bool {
        let rule = &model.rules[id];
        self.avoid.rules.contains(&id)
            || self.avoid.has_place(&rule.give)
            || rule.interaction.input.is_some_and(|input| self.avoid.actions.contains(&input))
    }

    /// Whether a test that it allows is allowed with any other values too, and needs no steps beyond those that it is for.
    pub fn goes_by_rules(&self) -> bool {
        self.through.is_empty() && self.avoid.stimuli.is_empty()
    }

    /// How many names of `through` a test has passed once it takes `edge` (none at its start) and is in `node`.
    pub fn passed(&self, before: u32, edge: Option<&Edge>, node: &Node) -> u32 {
        if edge.is_some_and(Edge::is_refusal) {
            return before;
        }
        self.passing(before, |target| edge.is_some_and(|edge| target.has_edge(edge)), &node.tokens)
    }

    /// As [`Self::passed`], going by a rule and the places that it gives a token to.
    pub fn passed_by_rule(&self, before: u32, rule: Option<RuleId>, model: &Model) -> u32 {
        let places = rule.map_or(&model.initial, |rule| &model.rules[rule].give);
        self.passing(before, |target| rule.is_some_and(|rule| target.rules.contains(&rule)), places)
    }

    fn passing(&self, before: u32, has_step: impl Fn(&Target) -> bool, places: &[PlaceId]) -> u32 {
        let next = |passed: u32| self.through.get(passed as usize);
        let by_edge = before + u32::from(next(before).is_some_and(has_step));
        // One step is one visit, also to a name that is both an action and the state that it leads to.
        let repeated = by_edge > before && next(by_edge) == next(before);
        by_edge + u32::from(!repeated && next(by_edge).is_some_and(|target| target.has_place(places)))
    }

    pub fn has_passed_all(&self, passed: u32) -> bool {
        passed as usize == self.through.len()
    }
}

impl Target {
    /// The rules that a name stands for, if there are any.
    pub fn transitions(model: &Model, name: &Name) -> Result<impl Iterator<Item = RuleId>, Box<Diagnostic>> {
        let target = Self::default().with(model, name)?;
        let may_have =
            |rule: &Rule| rule.dialogue().is_some_and(|it| it.events().any(|event| target.has_stimulus(event)));
        let rules = model.rules.iter().filter(|(id, rule)| target.rules.contains(id) || may_have(rule));
        let rules = Some(rules.map(|(id, _)| id).collect::<Vec<_>>()).filter(|rules| !rules.is_empty());
        let known = model.rules.values().map(|rule| rule.name.as_str());
        Ok(rules.ok_or_else(|| unknown("transition", name, known))?.into_iter())
    }

    /// A part's name may be left out.
    pub fn is_named(model: &Model, full: &str, text: &str) -> bool {
        full == text || (model.parts.len() > 1 && full.split_once('.').is_some_and(|(_, short)| short == text))
    }

    fn with(mut self, model: &Model, name: &Name) -> Result<Self, Box<Diagnostic>> {
        let text = &name.text;
        let action = model.actions.iter().find(|&(id, action)| action == text && !model.is_form(id)).map(|(id, _)| id);
        let tag = model.tags.iter().find(|&(_, tag)| tag == text.trim_start_matches('#')).map(|(id, _)| id);
        let tagged = |tags: &[TagId]| tag.is_some_and(|tag| tags.contains(&tag));
        let is_named = |full: &str| Self::is_named(model, full, text);
        let stimuli = model.interface.stimuli.iter().filter(|&(event, &it)| event.name == *text || Some(it) == action);
        let own = Self { stimuli: stimuli.map(|(event, _)| event.clone()).collect(), ..Self::default() };
        let places: Vec<_> =
            model.places.iter().filter(|(_, place)| is_named(&place.name) || tagged(&place.tags)).collect();
        let rules = model.rules.iter().filter(|(_, rule)| {
            let numbered = rule
                .name
                .strip_prefix(text.as_str())
                .is_some_and(|rest| rest.is_empty() || (text.contains('.') && rest.starts_with('[')));
            let by_input = rule.interaction.input.is_some_and(|input| {
                let state = text.strip_suffix(model.actions[input].as_str()).and_then(|rest| rest.strip_suffix('.'));
                (Some(input) == action && rule.dialogue().is_none())
                    || state.zip(rule.take.first()).is_some_and(|(state, &from)| model.places[from].name == state)
            });
            let mut turns = rule.dialogue().into_iter().flat_map(|dialogue| dialogue.turns.values());
            let in_dialogue = turns.any(|turn| turn.selections.is_empty() && own.has_stimulus(&turn.event));
            numbered
                || by_input
                || in_dialogue
                || is_named(&rule.name)
                || rule.label.as_ref() == Some(text)
                || tagged(&rule.tags)
        });
        let mut rules: Vec<_> = rules.collect();
        // `Idle.pay` is the transition with that label, where there is one, and only otherwise those with that input.
        if rules.iter().any(|(_, rule)| rule.label.is_some() && rule.name == *text) {
            let is_side = |name: &str| name.strip_prefix(text.as_str()).is_some_and(|rest| rest.starts_with('['));
            rules.retain(|(_, rule)| rule.name == *text || (rule.dialogue().is_some() && is_side(&rule.name)));
        }
        if places.is_empty() && rules.is_empty() && own.stimuli.is_empty() {
            let states = model.places.values().map(|place| &place.name);
            let transitions = model.rules.values().flat_map(|rule| rule.label.iter().chain([&rule.name]));
            let known = states.chain(model.actions.values()).chain(model.tags.values()).chain(transitions);
            return Err(Box::new(unknown("state, transition, input or tag", name, known.map(|name| name.as_str()))));
        }
        self.places.extend(places.iter().map(|&(id, _)| id));
        self.rules.extend(rules.iter().map(|&(id, _)| id));
        self.actions.extend(action);
        self.stimuli.extend(own.stimuli);
        Ok(self)
    }

    fn has_place(&self, places: &[PlaceId]) -> bool {
        places.iter().any(|place| self.places.contains(place))
    }

    fn has_edge(&self, edge: &Edge) -> bool {
        let mut stimuli = edge.exchange().filter(|_| !edge.is_refusal()).into_iter().flat_map(|it| it.stimuli());
        edge.rules.iter().any(|rule| self.rules.contains(rule)) || stimuli.any(|event| self.has_stimulus(event))
    }

    fn has_stimulus<A>(&self, event: &Event<A>) -> bool {
        self.stimuli.iter().any(|named| named.is_like(event))
    }
}
