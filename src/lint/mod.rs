//! Findings that need reasoning about products or the graph. Each comes with a witness product or with what is to blame.

mod activity;
mod determinism;
mod endings;
mod faults;
mod features;
mod net;
mod reachability;
mod written;

use itertools::Itertools;

pub use features::lint_features;
pub use written::lint_test;

use crate::check::Product;
use crate::explore::{Exploration, Graph, Refusals};
use crate::generate::Effort;
use crate::generate::reach::{Regions, Search, Survey};
use crate::goals::{Course, Goal, Goals, LegId, Limits, Scope};
use crate::ir::{Model, PlaceId};
use crate::logic::{Assignment, Condition, Conditions, FeatureModel, Observer};
use crate::source::{Code, Diagnostic};

/// The product line that findings are about.
#[derive(Clone, Copy)]
pub struct Family<'a> {
    pub features: &'a FeatureModel,
    pub declared: &'a [Product],
    /// The products to consider.
    pub within: Condition,
    pub observer: &'a dyn Observer,
}

impl Family<'_> {
    /// A product for a message: by its name, or by its features without those that their children imply.
    fn witness(&self, product: &Assignment) -> String {
        const MOST_SHOWN: usize = 16;
        let visible = || self.features.visible();
        if let Some(declared) = self
            .declared
            .iter()
            .find(|declared| visible().all(|(var, _)| declared.features.is_on(var) == product.is_on(var)))
        {
            return format!("the product `{}`", declared.name.text);
        }
        let chosen = || visible().filter(|&(var, _)| product.is_on(var));
        let parents: rustc_hash::FxHashSet<_> = chosen().filter_map(|(var, _)| self.features.parent(var)).collect();
        let leaves = chosen()
            .filter(|&(var, feature)| !parents.contains(&var) && (feature.is_leaf || feature.group.is_some()))
            .map(|(_, feature)| crate::syntax::Quoted(&feature.name))
            .collect_vec();
        match leaves.len() {
            0 if self.features.features.is_empty() => "the only product".to_owned(),
            0 => "the product with no optional feature".to_owned(),
            1..=MOST_SHOWN => format!("the product {{ {} }}", leaves.iter().format(", ")),
            count => format!(
                "a product with {} and {} more features",
                leaves[..MOST_SHOWN].iter().format(", "),
                count - MOST_SHOWN
            ),
        }
    }
}

/// Which findings to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Only those that are errors, which is all that must be known before a build.
    Errors,
    All,
}

/// A model, with what is known of which products reach its states and transitions.
struct Inspection<'a> {
    family: Family<'a>,
    goals: &'a Goals<'a>,
    search: Search<'a>,
    survey: Survey,
    found: Vec<Diagnostic>,
}

pub fn lint_model(family: Family, model: &Model, conditions: &mut Conditions, depth: Depth) -> Vec<Diagnostic> {
    if let Some(activity) = model.activity() {
        return activity::lint(family, (model, activity), conditions, depth);
    }
    if depth == Depth::Errors && model.tags.is_empty() && !faults::can_go_wrong(model, conditions) {
        return Vec::new();
    }
    if let Some(game) = crate::explore::Game::of(model) {
        return net::lint_net(family, game, conditions, depth);
    }
    let graph = Graph::new(
        model,
        conditions,
        &Exploration { within: family.within, ..Exploration::new(family.features, Refusals::Omitted) },
    );
    let (mut found, missed) = inspect(family, (model, &graph), conditions, |inspection| {
        inspection.faults();
        // What lies behind a fault is not known until that is mended.
        let is_sound = !inspection.found.iter().any(Diagnostic::is_error);
        if graph.is_whole && is_sound {
            inspection.unreachable_elements();
        }
        if depth == Depth::All {
            inspection.nondeterminism();
        }
        if depth == Depth::All && graph.is_whole && is_sound {
            inspection.states_with_no_way_out();
        }
        if is_sound { inspection.survey.reached.count_zeroes(..) } else { 0 }
    });
    if !graph.is_whole && missed > 0 {
        let (dead, ()) = inspect(family, (model, &Graph::skeleton(model, conditions)), conditions, |inspection| {
            inspection.unreachable_elements();
            inspection
                .unfinished(missed.saturating_sub(inspection.survey.refuted.len()), "whether any product gets there");
        });
        found.extend(dead);
    }
    found.retain(|finding| depth == Depth::All || finding.is_error());
    found.sort_by_key(Diagnostic::span);
    // With data, one state is many nodes, and each would have the same finding.
    found.dedup_by(|a, b| a.code == Code::NoWayToFinal && (a.code, a.span()) == (b.code, b.span()));
    found
}

fn inspect<T>(
    family: Family,
    (model, graph): (&Model, &Graph),
    conditions: &mut Conditions,
    look: impl FnOnce(&mut Inspection) -> T,
) -> (Vec<Diagnostic>, T) {
    let goals = Goals::elements(model, graph);
    let course = Course::new(&goals, &Scope::anywhere(), &[]);
    let mut search = Search::new((&course, graph, Limits::default()), family.features, conditions, family.within);
    let mut budget = Effort::new(1, family.observer).for_survey(course.legs.len());
    let survey = Survey::new(&mut search, &Regions::new(&course), |_| true, &mut budget);
    let mut inspection = Inspection { family, goals: &goals, search, survey, found: Vec::new() };
    let result = look(&mut inspection);
    (inspection.found, result)
}

impl Inspection<'_> {
    /// The leg that every visit to a state takes, if any path leads there.
    fn state_leg(&self, place: PlaceId) -> Option<LegId> {
        self.search.course.legs_of[self.goals.id(Goal::State(place))?].first().copied()
    }

    fn unfinished(&mut self, count: usize, question: &str) {
        if count > 0 {
            let model = self.goals.model;
            let warning =
                Diagnostic::new(Code::CheckUnfinished, format!("`{}` was not checked to the end", model.name));
            self.found.push(
                warning.label(
                    model.span,
                    format!("in {} it is not known {question}", crate::suite::counted(count, "place")),
                ),
            );
        }
    }
}
