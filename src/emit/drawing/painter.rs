//! What every notation's drawing asks of a product and a suite: is this shown, with which condition, in which tone?

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Element, ElementKind, Tone};
use crate::emit::Subject;
use crate::ir::{Model, Rule};
use crate::logic::{Assignment, Condition, show};
use crate::suite::{Step, Suite};

/// What to show beside the model itself.
#[derive(Clone, Copy, Default)]
pub struct Paint<'a> {
    /// Only what this product has.
    pub product: Option<&'a Assignment>,
    /// Green for what this suite's tests take, and dashed red for the rest.
    pub suite: Option<&'a Suite>,
}

pub struct Painter<'a> {
    pub subject: Subject<'a>,
    pub paint: Paint<'a>,
    touched: FxHashSet<(ElementKind, &'a str)>,
}

impl<'a> Painter<'a> {
    pub fn new(subject: Subject<'a>, paint: Paint<'a>) -> Self {
        let footprints = Footprints::new(subject.model);
        let steps = paint.suite.iter().flat_map(|suite| suite.tests.endings()).flat_map(|(_, steps)| steps);
        // Equal steps are shared, and a complete suite has millions of them.
        let mut seen = FxHashSet::default();
        let distinct = steps.filter(|step| seen.insert(std::sync::Arc::as_ptr(step)));
        Self { subject, paint, touched: distinct.flat_map(|step| footprints.of(step)).collect() }
    }

    /// Whether what has this condition is drawn at all.
    pub fn shows(&self, condition: Condition) -> bool {
        self.paint.product.is_none_or(|product| self.subject.conditions.holds(condition, product))
    }

    /// A condition for a label, unless it says nothing.
    pub fn condition(&self, condition: Condition) -> Option<String> {
        let matters = self.paint.product.is_none() && condition != Condition::TRUE;
        matters.then(|| show(self.subject.conditions, condition, self.subject.features))
    }

    pub fn tone(&self, element: &Element) -> Tone {
        match self.paint.suite {
            None => Tone::Plain,
            Some(_) if self.touched.contains(&(element.kind, &*element.name)) => Tone::Taken,
            Some(_) => Tone::Missed,
        }
    }
}

/// Finds the elements that a step touches.
pub struct Footprints<'a> {
    model: &'a Model,
    rules: FxHashMap<&'a str, &'a Rule>,
}

impl<'a> Footprints<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, rules: model.rules.values().map(|rule| (&*rule.name, rule)).collect() }
    }

    /// Some may come twice.
    pub fn of(&self, step: &'a Step) -> impl Iterator<Item = (ElementKind, &'a str)> {
        let transitions = step.via.iter().chain(&step.also).map(|name| name.as_str());
        let rules = transitions.clone().filter_map(|name| self.rules.get(name));
        let around = rules.flat_map(|rule| rule.take.iter().chain(&rule.give)).map(|&at| &*self.model.places[at].name);
        let ends = [&step.from, &step.to].into_iter().flat_map(|name| name.splitn(self.model.parts.len().max(1), ", "));
        let states = ends.chain(around).map(|name| (ElementKind::State, name));
        transitions.map(|name| (ElementKind::Transition, name)).chain(states)
    }
}
