//! The census of a net that behaves alike in all the products in question, which needs no graph.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use smol_str::SmolStr;

use super::Census;
use crate::explore::Exploration;
use crate::explore::count::{Limits, Method, Place, Stop, TokenNet, count_markings};
use crate::ir::{Model, PlaceId, RuleId};
use crate::logic::{Condition, Conditions, Configurator, Observer};

/// What else the census of such a net says.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NetCensus {
    /// The products' transitions that no marking enables. It is empty unless the census is complete.
    pub never_enabled: Vec<SmolStr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<Obstacle>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case", tag = "reason", content = "place")]
pub enum Obstacle {
    Memory,
    Effort,
    TooManyTokens(SmolStr),
    Unbounded(SmolStr),
}

/// `None` unless the model is a net that sets no feature, and whose transitions each product has all or none of.
pub fn census_of_markings(
    model: &Model,
    exploration: &Exploration,
    (limits, observer): (Limits, &dyn Observer),
    conditions: &mut Conditions,
) -> Option<Census> {
    let net = model.net().filter(|net| net.dynamic.is_empty())?;
    let rules = common_rules(model, exploration, conditions)?;
    let tokens = TokenNet::of(net, &rules);
    let count = count_markings(&tokens, limits, Method::Both, observer);
    let name = |place: Place| model.places[PlaceId::new(place.index())].name.clone();
    let idle = rules.iter().zip(&count.fires).filter(|&(_, fires)| !fires && count.stop.is_none());
    let stopped_by = count.stop.map(|stop| match stop {
        Stop::Memory => Obstacle::Memory,
        Stop::Work => Obstacle::Effort,
        Stop::Tokens(place) => Obstacle::TooManyTokens(name(place)),
        Stop::Unbounded(place) => Obstacle::Unbounded(name(place)),
    });
    Some(Census {
        model: model.name.clone(),
        complete: stopped_by.is_none(),
        sampled: Vec::new(),
        has_every_step: stopped_by.is_none(),
        bounds: tokens.initial.keys().map(|place| (name(place), count.bounds[place].map(Into::into))).collect(),
        net: Some(NetCensus {
            never_enabled: idle.map(|(&rule, _)| model.rules[rule].name.clone()).collect(),
            stopped_by,
        }),
        states: count.markings.into(),
        edges: count.firings.into(),
        dead_ends: count.dead.into(),
    })
}

/// The rules that the products have, if there is a product and all have the same.
fn common_rules(model: &Model, exploration: &Exploration, conditions: &mut Conditions) -> Option<Vec<RuleId>> {
    let within = conditions.and([exploration.within, model.guard.condition]);
    let mut configurator = Configurator::new(exploration.features, conditions, within);
    let product = configurator.find(conditions, Condition::TRUE).model()?;
    let written = model.rules.values().map(|rule| rule.condition).unique().collect_vec();
    let holds: FxHashMap<Condition, bool> = written.iter().map(|&it| (it, conditions.holds(it, &product))).collect();
    let differs = conditions.or(written.iter().map(|&it| if holds[&it] { !it } else { it }));
    let rules = model.rules.iter().filter(|(_, rule)| holds[&rule.condition]).map(|(id, _)| id);
    configurator.find(conditions, differs).is_unsat().then(|| rules.collect())
}
