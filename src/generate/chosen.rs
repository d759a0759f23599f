//! The products that a suite's `products` setting asks for by itself.

use itertools::Itertools;
use smol_str::SmolStr;

use super::Job;
use crate::check::{Product, ProductChoice, Settings, declared_name, unknown};
use crate::logic::{
    Assignment, Blame, Condition, Conditions, Configurator, FeatureModel, SampleRequest, list_products, sample,
};
use crate::source::{Code, Diagnostic};
use crate::syntax::ast::Name;

/// The most products that `products = all` stands for.
const MOST_PRODUCTS: usize = 10_000;

/// A valid product, and its name if the spec declares it.
#[derive(Clone, Debug)]
pub struct Chosen {
    pub name: Option<SmolStr>,
    pub product: Assignment,
}

impl From<&Product> for Chosen {
    fn from(declared: &Product) -> Self {
        Self { name: Some(declared.name.text.clone()), product: declared.features.clone() }
    }
}

/// `None` for `products = fewest`, where the goals choose.
pub fn chosen_products(job: &Job, conditions: &Conditions) -> Result<Option<Vec<Chosen>>, Box<Diagnostic>> {
    let Job { features, settings, .. } = *job;
    let refuse = |code: Code, setting: &str, message: &str, label: &str| {
        Box::new(settings.point_at(setting, Diagnostic::new(code, message), label))
    };
    let named = check_products(features, conditions, job.declared, settings)?;
    let too_hard =
        || refuse(Code::TooHard, "products", "the SAT solver gave up on choosing the products", "asked for here");
    let products = match &settings.products {
        ProductChoice::Fewest => return Ok(None),
        ProductChoice::Named(_) => return Ok(Some(named)),
        ProductChoice::All => {
            let all: Vec<Assignment> = list_products(features, conditions, settings.within)
                .take(MOST_PRODUCTS + 1)
                .try_collect()
                .map_err(|_| too_hard())?;
            if all.len() > MOST_PRODUCTS {
                let error = refuse(
                    Code::SuiteTooLarge,
                    "products",
                    &format!("there are more than {MOST_PRODUCTS} products"),
                    "this asks for each of them",
                );
                return Err(Box::new(error.help("narrow them with `where`, or use `products = pairwise`")));
            }
            all
        }
        &ProductChoice::Sample { strength } => {
            let over = features.visible().map(|(var, _)| var).collect();
            let request = SampleRequest {
                over,
                strength: strength.into(),
                given: Vec::new(),
                seed: settings.seed,
                effort: settings.effort,
            };
            let sampled = sample(&features.cnf_where(conditions, settings.within), &request, job.observer);
            sampled
                .map_err(|error| refuse(Code::SuiteTooLarge, "products", &error.to_string(), "asked for here"))?
                .products
        }
    };
    let with_name = |product: Assignment| Chosen {
        name: declared_name(job.declared, features, &product),
        product: product.truncated(features.features.len()),
    };
    Ok(Some(products.into_iter().map(with_name).collect()))
}

/// The condition that the products of a suite satisfy, and no others.
pub fn products_condition(job: &Job, conditions: &mut Conditions) -> Result<Condition, Box<Diagnostic>> {
    if !matches!(job.settings.products, ProductChoice::Named(_) | ProductChoice::Sample { .. }) {
        return Ok(job.settings.within);
    }
    let chosen = chosen_products(job, conditions)?.unwrap_or_default();
    let each = chosen.iter().map(|chosen| job.features.condition_of(&chosen.product, conditions)).collect_vec();
    Ok(conditions.or(each))
}

/// Checks that `where` and `products` leave some product. Gives the declared ones that they name.
pub fn check_products(
    features: &FeatureModel,
    conditions: &Conditions,
    declared: &[Product],
    settings: &Settings,
) -> Result<Vec<Chosen>, Box<Diagnostic>> {
    if settings.within != Condition::TRUE
        && Configurator::new(features, conditions, settings.within).solve(&[]).is_unsat()
    {
        let error = settings.point_at(
            "where",
            Diagnostic::new(Code::NoProducts, "no valid product satisfies `where`"),
            "this rules out every product",
        );
        let blamed = Blame::new(features).explain(conditions, &[settings.within]).map(|blamed| blamed.constraints);
        return Err(Box::new(features.blame(error, &blamed.unwrap_or_default(), conditions)));
    }
    let ProductChoice::Named(names) = &settings.products else { return Ok(Vec::new()) };
    let find = |name: &Name| {
        let known =
            declared.iter().map(|product| product.name.text.as_str()).chain(["fewest", "pairwise", "threewise", "all"]);
        declared
            .iter()
            .find(|product| product.name.text == name.text)
            .ok_or_else(|| Box::new(unknown("product", name, known)))
    };
    let products: Vec<_> = names.iter().map(find).try_collect()?;
    let allowed = products.into_iter().filter(|product| conditions.holds(settings.within, &product.features));
    let chosen = allowed.map(Chosen::from).collect_vec();
    if chosen.is_empty() {
        let error = Diagnostic::new(Code::NoProducts, "none of the named products satisfies `where`");
        return Err(Box::new(settings.point_at(
            "products",
            settings.point_at("where", error, "this rules them out"),
            "named here",
        )));
    }
    Ok(chosen)
}
