//! From tests on grown products to a draft of the suite: the tests cut and regrouped, and each product either a
//! declared one or one with only the features that its tests need.

use itertools::Itertools;

use super::Contest;
use crate::check::Objective;
use crate::generate::assemble::{cost_of_path, cost_of_product, path_of};
use crate::generate::chosen::Chosen;
use crate::generate::reach::Candidate;
use crate::generate::tours::Walk;
use crate::logic::{Answer, Assignment, Lit};

#[derive(Default)]
pub struct Draft {
    pub products: Vec<Chosen>,
    pub walks: Vec<Walk>,
    /// How many goals that some product reaches are left out.
    pub missing: usize,
    /// Lower is better.
    score: [u64; 5],
}

/// Tests, and a product that runs them all.
struct Group {
    walks: Vec<Walk>,
    product: Assignment,
}

impl Contest<'_, '_> {
    /// Keeps tests on the given products if they are the best so far, and says whether they were.
    pub(super) fn consider(&mut self, walks: Vec<Walk>, products: &[&Candidate]) -> bool {
        let covered = self.planner.goals_of(&walks);
        let walks = self.planner.cut(walks, &covered, self.planner.most_tests());
        let by_product = walks.into_iter().sorted_by_key(|walk| walk.product).chunk_by(|walk| walk.product);
        let groups = by_product
            .into_iter()
            .map(|(index, walks)| Group { walks: walks.collect(), product: products[index].product.clone() })
            .collect_vec();
        let merged = (groups.len() > self.options.bound)
            .then(|| self.regroup(&groups))
            .flatten()
            .filter(|merged| merged.len() < groups.len());
        let missing = self.wanted.difference_count(&covered);
        let most = self.planner.job.settings.max_products.map_or(usize::MAX, |most| most as usize);
        let drafts = [Some(groups), merged]
            .into_iter()
            .flatten()
            .filter(|groups| groups.len() <= most)
            .map(|groups| self.draft(groups, missing));
        let better = drafts
            .collect_vec()
            .into_iter()
            .min_by_key(|draft| draft.score)
            .filter(|draft| self.best.as_ref().is_none_or(|best| draft.score < best.score));
        better.map(|draft| self.best = Some(draft)).is_some()
    }

    fn guards(&self, walks: &[Walk]) -> Vec<Lit> {
        let legs = walks.iter().flat_map(|walk| &walk.legs);
        legs.flat_map(|&leg| self.planner.search.guards.of(leg)).copied().sorted_unstable().dedup().collect()
    }

    /// The same tests on as few products as first fit finds.
    fn regroup(&mut self, groups: &[Group]) -> Option<Vec<Group>> {
        let tests = groups
            .iter()
            .flat_map(|group| &group.walks)
            .map(|walk| (self.guards(std::slice::from_ref(walk)), walk.clone()));
        let mut left = tests.sorted_by_key(|(guards, _)| std::cmp::Reverse(guards.len())).collect_vec();
        let mut merged = Vec::new();
        while !left.is_empty() && merged.len() < groups.len() {
            let propagator = &mut self.planner.search.configurator.propagator;
            propagator.undo_to(0);
            let walks =
                left.extract_if(.., |(guards, _)| propagator.assume(guards)).map(|(_, walk)| walk).collect_vec();
            let guards = self.guards(&walks);
            merged.push(Group { walks, product: self.planner.search.configurator.solve(&guards).model()? });
        }
        left.is_empty().then_some(merged)
    }

    fn draft(&mut self, groups: Vec<Group>, missing: usize) -> Draft {
        let mut draft = Draft { missing, ..Draft::default() };
        for group in groups {
            let chosen = self.product_for(&group);
            let same = draft.products.iter().position(|other| other.product == chosen.product);
            let product = same.unwrap_or(draft.products.len());
            draft.products.extend(same.is_none().then_some(chosen));
            draft.walks.extend(group.walks.into_iter().map(|walk| Walk { product, ..walk }));
        }
        let (planner, job) = (&*self.planner, self.planner.job);
        let (products, value) = (draft.products.len() as u64, planner.tours.value(&draft.walks));
        let generated = draft.products.iter().filter(|chosen| chosen.name.is_none()).count() as u64;
        let cost = || {
            let paths = draft.walks.iter().map(|walk| path_of(planner.search.course, &walk.legs, planner.kept));
            let of_tests: u64 = paths.map(|path| cost_of_path(job.model, planner.search.graph, &path)).sum();
            of_tests + draft.products.iter().map(|chosen| cost_of_product(job.features, &chosen.product)).sum::<u64>()
        };
        draft.score = match job.settings.minimize {
            Objective::Products => [missing as u64, products, value, generated, 0],
            Objective::Tests | Objective::Steps => [missing as u64, value, products, generated, 0],
            Objective::Cost => [
                missing as u64,
                cost(),
                draft.walks.iter().map(|walk| planner.search.course.steps(&walk.legs)).sum(),
                products,
                generated,
            ],
        };
        draft
    }

    fn product_for(&mut self, group: &Group) -> Chosen {
        let (job, guards) = (self.planner.job, self.guards(&group.walks));
        let lean = match self.planner.search.configurator.solve(&guards) {
            Answer::Sat(model) => self.planner.search.configurator.leanest(&guards, model),
            _ => group.product.clone(),
        };
        let price = |product: &Assignment| {
            if job.settings.minimize == Objective::Cost { cost_of_product(job.features, product) } else { 0 }
        };
        let runs_all = |candidate: &Candidate| group.walks.iter().all(|walk| candidate.runs(walk));
        let able = self
            .options
            .declared
            .iter()
            .zip(&self.options.pool)
            .filter(|(_, candidate)| runs_all(candidate))
            .map(|(&index, _)| &job.declared[index]);
        match able
            .min_by_key(|declared| price(&declared.features))
            .filter(|declared| price(&declared.features) <= price(&lean))
        {
            Some(declared) => declared.into(),
            None => Chosen { name: None, product: lean.truncated(job.features.features.len()) },
        }
    }
}
