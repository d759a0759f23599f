//! Whether the feature model has any product, and what each declared product is.

use itertools::Itertools;
use smol_str::SmolStr;

use super::Program;
use super::condition::ConditionReader;
use crate::import::Selection;
use crate::logic::{
    Answer, Assignment, Blame, Condition, Conditions, Configurator, ConstraintId, FeatureModel, GroupKind, Lit, Origin,
};
use crate::source::{Code, Diagnostic, Diagnostics};
use crate::syntax::ast::{self, Name, ProductBody};

/// A valid product with a name.
#[derive(Clone, Debug)]
pub struct Product {
    pub name: Name,
    pub features: Assignment,
}

pub fn check_not_void(
    features: &FeatureModel,
    conditions: &Conditions,
    configurator: &mut Configurator,
) -> Result<(), Box<Diagnostic>> {
    match configurator.solve(&[]) {
        Answer::Sat(_) => Ok(()),
        Answer::Unknown => Err(Box::new(too_hard("whether the feature model has any product"))),
        Answer::Unsat(_) => {
            let mut clashing =
                Blame::new(features).explain(conditions, &[]).map(|blamed| blamed.constraints).unwrap_or_default();
            // The last one written is the likeliest to be the mistake, and the first label is the error's place.
            clashing.sort_by(|a, b| b.cmp(a));
            let error = Diagnostic::new(Code::VoidModel, "the feature model has no valid product");
            Err(Box::new(
                features
                    .blame(error, &clashing, conditions)
                    .note("these cannot all hold; without any one of them, the rest can"),
            ))
        }
    }
}

fn too_hard(question: &str) -> Diagnostic {
    Diagnostic::new(Code::TooHard, format!("the SAT solver gave up on {question}"))
}

pub(super) fn check_product(
    product: &ast::Product,
    program: &Program,
    features: &FeatureModel,
    configurator: &mut Configurator,
    reader: &mut ConditionReader,
) -> Option<Product> {
    let (selected, deselected): (&[Name], &[Name]) = match &product.body {
        ProductBody::Features(names) => (names, &[]),
        ProductBody::From(path) => {
            program.selections.get(&path.span).map(|file| (&file.selected[..], &file.deselected[..]))?
        }
    };
    resolve(&product.name, [selected, deselected], features, configurator, reader)
}

/// The products that configurations describe. Those that are not valid are reported and left out.
pub fn configured_products(
    configurations: &[(Name, Selection)],
    features: &FeatureModel,
    conditions: &mut Conditions,
    diagnostics: &mut Diagnostics,
) -> Vec<Product> {
    let mut configurator = Configurator::new(features, conditions, Condition::TRUE);
    let mut reader = ConditionReader::new(conditions, diagnostics);
    let product = |(name, selection): &(Name, Selection)| {
        resolve(name, [&selection.selected, &selection.deselected], features, &mut configurator, &mut reader)
    };
    configurations.iter().filter_map(product).collect()
}

/// The name of the first declared product with the same features.
pub fn declared_name(declared: &[Product], features: &FeatureModel, product: &Assignment) -> Option<SmolStr> {
    let is_same = |other: &&Product| features.visible().all(|(var, _)| other.features.is_on(var) == product.is_on(var));
    declared.iter().find(is_same).map(|same| same.name.text.clone())
}

fn resolve(
    name: &Name,
    [selected, deselected]: [&[Name]; 2],
    features: &FeatureModel,
    configurator: &mut Configurator,
    reader: &mut ConditionReader,
) -> Option<Product> {
    let on: Vec<_> = selected.iter().map(|name| Some((reader.feature(features, name)?.on(), name))).collect();
    // A configuration that turns off a feature which the model has since lost still means the same product.
    let off = deselected.iter().filter_map(|name| Some((features.find(&name.text)?.off(), name)));
    let listed: Vec<(Lit, &Name)> = on.into_iter().chain(off.map(Some)).collect::<Option<_>>()?;
    let choices: Vec<Lit> = listed.iter().map(|&(lit, _)| lit).collect();
    let error = match configurator.solve(&choices) {
        Answer::Sat(model) => {
            let closed = with_nothing_else(&choices, &model, features, configurator);
            match configurator.solve(&closed) {
                Answer::Sat(model) => {
                    return Some(Product { name: name.clone(), features: model.truncated(features.features.len()) });
                }
                Answer::Unsat(_) => open_choice(name, &closed, features, reader.conditions),
                Answer::Unknown => too_hard("this product").label(name.span, "not known to be valid"),
            }
        }
        Answer::Unsat(_) => conflict(name, &listed, features, reader.conditions),
        Answer::Unknown => too_hard("this product").label(name.span, "not known to be valid"),
    };
    reader.diagnostics.push(error);
    None
}

/// The choices, and every feature that they do not force turned off. `model` satisfies them.
fn with_nothing_else(
    choices: &[Lit],
    model: &Assignment,
    features: &FeatureModel,
    configurator: &mut Configurator,
) -> Vec<Lit> {
    configurator.propagator.assume(choices);
    let open =
        features.visible().map(|(var, _)| var).filter(|&var| !configurator.propagator.is_true(var.on())).collect_vec();
    let free =
        open.into_iter().filter(|&var| !model.is_on(var) || !configurator.refutes(&[choices, &[var.off()]].concat()));
    choices.iter().copied().chain(free.map(|var| var.off())).collect()
}

fn conflict(name: &Name, listed: &[(Lit, &Name)], features: &FeatureModel, conditions: &Conditions) -> Diagnostic {
    let given = listed.iter().map(|&(lit, _)| conditions.literal(lit)).collect_vec();
    let mut error = Diagnostic::new(Code::InvalidProduct, format!("`{}` is not a valid product", name.text))
        .label(name.span, "its features conflict");
    let Some(blamed) = Blame::new(features).explain(conditions, &given) else { return error };
    for (lit, listed) in blamed.given.iter().map(|&index| listed[index]) {
        error = error
            .label(listed.span, format!("it {} `{}`", if lit.is_positive() { "has" } else { "lacks" }, listed.text));
    }
    features.blame(error, &blamed.constraints, conditions)
}

fn open_choice(name: &Name, closed: &[Lit], features: &FeatureModel, conditions: &Conditions) -> Diagnostic {
    let given = closed.iter().map(|&lit| conditions.literal(lit)).collect_vec();
    let error = Diagnostic::new(Code::InvalidProduct, format!("`{}` leaves a choice open", name.text));
    let Some(blamed) = Blame::new(features).explain(conditions, &given) else {
        return error.label(name.span, "it needs more features");
    };
    let options = blamed.given.iter().map(|&index| closed[index]).filter(|lit| !lit.is_positive());
    let options = options.map(|lit| format!("`{}`", features.features[lit.var()].name)).collect_vec();
    let listed = options.iter().take(8).join(", ") + if options.len() > 8 { ", ..." } else { "" };
    let is_choice = |&id: &ConstraintId| match features.constraints[id].origin {
        Origin::Group(group) => features.groups[group].kind != GroupKind::Mandatory,
        origin => matches!(origin, Origin::Written(_)),
    };
    let error = error.label(name.span, format!("it needs one of {listed}"));
    let choices = blamed.constraints.into_iter().filter(is_choice).collect_vec();
    features
        .blame(error, &choices, conditions)
        .note("a product has the features that it lists, those that they force, and no others")
}
