//! Exact counting and listing of models, projected onto the variables that matter.
//!
//! The formula is made smaller (`simplify`), rid of the variables that are not counted where that is cheap
//! (`project`), given a branching order from a tree decomposition (`order`), and counted by a search that splits it
//! into independent components and remembers their counts (`search`). The cost is exponential in the width of the
//! decomposition at worst, and far less on feature models, where one choice settles many others.

mod cardinality;
mod component;
mod decompose;
mod formula;
mod list;
mod order;
mod project;
mod search;
mod simplify;

use num_bigint::BigUint;

use super::{Budget, Cnf, Condition, Conditions, FeatureModel, Var};
use formula::Formula;
pub use list::{Models, TooHard};

/// The number of assignments to `counted` that extend to a model of `cnf`; none if the budget ran out first.
pub fn count(cnf: &Cnf, counted: &[Var], budget: &mut Budget) -> Option<BigUint> {
    count_formula(Formula::new(cnf.clone(), counted.iter().copied()), budget)
}

/// The number of products that satisfy `condition`; none if the budget ran out first.
pub fn count_products(
    model: &FeatureModel,
    conditions: &Conditions,
    condition: Condition,
    budget: &mut Budget,
) -> Option<BigUint> {
    count_formula(cardinality::formula_of(model, conditions, condition), budget)
}

/// Every product that satisfies `condition`, in the order of [`Models`] over the features as declared.
pub fn list_products(model: &FeatureModel, conditions: &Conditions, condition: Condition) -> Models {
    let visible: Vec<Var> = model.visible().map(|(var, _)| var).collect();
    Models::new(&model.cnf_where(conditions, condition), &visible)
}

fn count_formula(formula: Formula, budget: &mut Budget) -> Option<BigUint> {
    let Some(mut formula) = prepare(formula, budget) else { return Some(BigUint::ZERO) };
    formula.break_long_clauses();
    let order = order::branching_order(&formula, budget);
    search::count(&formula.renumbered(&order), budget)?.to_biguint()
}

/// None if there is no model.
fn prepare(formula: Formula, budget: &mut Budget) -> Option<Formula> {
    let mut formula = simplify::simplify(formula, budget)?;
    if formula.has_hidden() {
        formula = simplify::simplify(project::project(formula, budget), budget)?;
    }
    (!formula.is_void()).then_some(formula)
}
