//! Under `minimize = cost`: doing without dear features, at the price of longer tests or more products.
//!
//! The tours know what a step costs but not what a feature does. So each feature that the best draft pays for is banned
//! in turn, products are grown under the ban for every goal that allows it, and the ban stays if the suite gets cheaper.

use itertools::Itertools;

use super::Contest;
use crate::generate::products::Reducer;
use crate::generate::reach::{Candidate, Regions, Search, Survey};
use crate::logic::{Condition, Var};

impl Contest<'_, '_> {
    pub(super) fn without_dear_features(&mut self, regions: &Regions) {
        /// How many features are tried, at effort 1.
        const MOST_BANS: usize = 12;
        let (job, mut tried) = (self.planner.job, Vec::new());
        let mut allowed = job.settings.within;
        while tried.len() < MOST_BANS * job.settings.effort as usize && !job.observer.interrupted() {
            let Some(feature) = self.dearest(&tried) else { return };
            tried.push(feature);
            let conditions = &mut *self.planner.search.conditions;
            let narrower = conditions.and([allowed, conditions.literal(feature.off())]);
            let products = self.products_within(narrower, regions);
            if !products.is_empty() && self.enter(&products.iter().collect_vec()) {
                allowed = narrower;
            }
        }
    }

    fn dearest(&self, tried: &[Var]) -> Option<Var> {
        let features = &self.planner.job.features.features;
        let paid = self.best.iter().flat_map(|best| &best.products).flat_map(|chosen| chosen.product.on());
        paid.filter(|var| features[*var].cost > 0.0 && !tried.contains(var))
            .max_by(|&a, &b| features[a].cost.total_cmp(&features[b].cost))
    }

    /// Few products that satisfy `allowed`, and for the goals that none such reaches, some of those in use.
    fn products_within(&mut self, allowed: Condition, regions: &Regions) -> Vec<Candidate> {
        let (job, outer) = (self.planner.job, &mut self.planner.search);
        let (effort, legs) = (job.effort(), outer.course.legs.len());
        let mut search =
            Search::new((outer.course, outer.graph, outer.limits), job.features, outer.conditions, allowed);
        let mut survey = Survey::new(
            &mut search,
            regions,
            |goal| self.wanted.contains(goal.as_u32() as usize),
            &mut effort.for_survey(legs),
        );
        let mut reducer = Reducer::new(&mut search, regions, &survey.candidates, job.settings.seed);
        let mut products =
            reducer.fewest(survey.candidates, 1, || effort.budget("dropping products", 50_000 + 300 * legs));
        for candidate in self.options.members(&self.options.sets[0]) {
            if !products.is_empty() && !candidate.goals.is_subset(&survey.reached) {
                survey.reached.union_with(&candidate.goals);
                products.push(candidate.clone());
            }
        }
        products
    }
}
