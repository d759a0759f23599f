//! Names and types alone, which is what an editor checks on every keystroke.
//!
//! Nothing here is encoded or solved, so a void feature model or an invalid product is left to [`check`](super::check).

use std::sync::Arc;

use super::condition::ConditionReader;
use super::features::feature_trees;
use super::spec::check_items;
use super::{Program, Unit};
use crate::logic::{Conditions, FeatureModel};
use crate::source::{Diagnostic, Diagnostics};
use crate::syntax::ast::{self, ItemKind, Name, ProductBody};

/// Checks one version of a program after another, and keeps its features while the files that declare them stay.
#[derive(Default)]
pub struct QuickCheck(Option<Declared>);

struct Declared {
    trees: Vec<Arc<ast::File>>,
    features: FeatureModel,
    /// What is wrong with the features and the constraints in those files.
    found: Diagnostics,
}

impl QuickCheck {
    /// Adds to what reading the program has `found`, and leaves out what its files `allow`.
    pub fn run(&mut self, program: &Program, mut found: Diagnostics) -> Vec<Diagnostic> {
        let declares = |unit: &&Unit| unit.tree.items.iter().any(|item| matches!(item.kind, ItemKind::Features(_)));
        let (declaring, others): (Vec<_>, Vec<_>) = program.units.values().partition(declares);
        let same_trees = |kept: &Declared| {
            kept.trees.iter().map(Arc::as_ptr).eq(declaring.iter().map(|unit| Arc::as_ptr(&unit.tree)))
        };
        let kept = self.0.take().filter(same_trees).unwrap_or_else(|| Declared::new(&declaring));
        let Declared { features, found: in_features, .. } = self.0.insert(kept);
        found.extend(in_features.clone());
        let mut conditions = Conditions::new(features.features.len());
        let mut reader = ConditionReader::new(&mut conditions, &mut found);
        read_constraints(&others, features, &mut reader);
        listed_features(program).for_each(|name| _ = reader.feature(features, name));
        let allowed = check_items(program, features, &mut conditions, &mut found).allowed;
        found.into_iter().filter(|finding| !finding.is_among(&allowed)).collect()
    }
}

impl Declared {
    fn new(units: &[&Unit]) -> Self {
        let mut found = Diagnostics::default();
        let (features, mut conditions) =
            feature_trees(&units.iter().map(|unit| &*unit.tree).collect::<Vec<_>>(), &mut found);
        read_constraints(units, &features, &mut ConditionReader::new(&mut conditions, &mut found));
        Self { trees: units.iter().map(|unit| unit.tree.clone()).collect(), features, found }
    }
}

fn read_constraints(units: &[&Unit], features: &FeatureModel, reader: &mut ConditionReader) {
    for (unit, item) in units.iter().flat_map(|unit| unit.tree.items.iter().map(move |item| (unit, item))) {
        if let ItemKind::Constraint(expr) = item.kind {
            reader.read(features, &unit.tree.exprs, expr);
        }
    }
}

/// The features that declared products have.
fn listed_features(program: &Program) -> impl Iterator<Item = &Name> {
    program.items().flat_map(|(_, item)| match &item.kind {
        ItemKind::Product(ast::Product { body: ProductBody::Features(names), .. }) => &names[..],
        ItemKind::Product(ast::Product { body: ProductBody::From(path), .. }) => {
            program.selections.get(&path.span).map_or(&[][..], |file| &file.selected)
        }
        _ => &[],
    })
}
