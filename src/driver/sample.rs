//! A t-wise sample of the products, and the given products that it starts from.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use smol_str::SmolStr;

use super::{Compiler, ProductRequest, Project};
use crate::check::{Product, Settings, Spec, configured_products, declared_name};
use crate::logic::{self, Assignment, Feature, FeatureModel, SampleError, SampleRequest};
use crate::source::{Code, Diagnostic};
use crate::suite::{self, ProductNames, read_products};

/// What a sample is to cover.
#[derive(Clone, Debug)]
pub struct Sampling {
    /// How many features an interaction has: 1 to 3.
    pub strength: usize,
    /// Which features count.
    pub over: Over,
    /// Products to keep: declared names, configuration files, and saved samples, lists or suites (`.json`).
    pub from: Vec<String>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { strength: 2, over: Over::All, from: Vec::new() }
    }
}

/// The features whose interactions a sample covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Over {
    /// Every feature
    All,
    /// Those that are not abstract
    Concrete,
    /// Those without children
    Leaves,
}

impl Over {
    fn includes(self, feature: &Feature) -> bool {
        match self {
            Self::All => true,
            Self::Concrete => !feature.is_abstract,
            Self::Leaves => feature.is_leaf,
        }
    }
}

/// Few products that between them have every valid interaction.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ProductSample<P = Vec<suite::Product>> {
    /// How many features an interaction has.
    pub strength: usize,
    /// Which features count.
    pub over: Over,
    /// How many features that is.
    pub features: usize,
    /// How many interactions the products cover: every valid one, if the sample is complete.
    pub interactions: u64,
    /// False only after an interruption that came before everything was covered.
    pub complete: bool,
    /// No complete sample that keeps the given products is smaller.
    pub lower_bound: usize,
    /// How many of the products were given. They come first.
    pub given: usize,
    /// The sample itself.
    pub products: P,
}

/// Products that take a bit for each feature until they are read. With their names, a large sample takes gigabytes.
pub(crate) struct Packed<'a> {
    features: &'a FeatureModel,
    products: Vec<(SmolStr, Assignment)>,
}

impl Packed<'_> {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = suite::Product> {
        self.products.iter().map(|(name, product)| suite::Product::of(name.clone(), product, self.features))
    }
}

impl Serialize for Packed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl Compiler<'_> {
    /// Few products that between them have every valid interaction. It is an error if the request leaves no product.
    pub fn sample_products(
        &mut self,
        project: &mut Project,
        request: &ProductRequest,
        sampling: &Sampling,
    ) -> Option<ProductSample> {
        let ProductSample { strength, over, features, interactions, complete, lower_bound, given, products } =
            self.packed_sample(project, request, sampling)?;
        let products = products.iter().collect();
        Some(ProductSample { strength, over, features, interactions, complete, lower_bound, given, products })
    }

    pub(crate) fn packed_sample<'p>(
        &mut self,
        project: &'p mut Project,
        request: &ProductRequest,
        sampling: &Sampling,
    ) -> Option<ProductSample<Packed<'p>>> {
        let settings = self.settings_with_products(project, request)?;
        let given = self.unless_it_fails(|compiler| compiler.given_products(project, &sampling.from, &settings))?;
        let Spec { features, conditions, products: declared, .. } = &project.spec;
        let Sampling { strength, over, .. } = *sampling;
        let wanted = SampleRequest {
            given: given.iter().map(|product| product.features.clone()).collect(),
            seed: settings.seed,
            effort: settings.effort,
            ..SampleRequest::new(
                features.visible().filter(|(_, feature)| over.includes(feature)).map(|(var, _)| var).collect(),
                strength,
            )
        };
        let sample = logic::sample(&features.cnf_where(conditions, settings.within), &wanted, self.observer);
        let sample = self.diagnostics.ok(sample.map_err(refusal))?;
        // Two files can give one name to different products. The first keeps it.
        let mut taken = FxHashSet::<SmolStr>::default();
        let named = sample.products.iter().enumerate().map(|(place, product)| {
            let name = given.get(place).map(|given| given.name.text.clone()).filter(|name| !name.is_empty());
            let name = name.or_else(|| declared_name(declared, features, product));
            (name.filter(|name| taken.insert(name.clone())), product)
        });
        let names = ProductNames::new(features).names(&named.collect_vec());
        Some(ProductSample {
            strength,
            over,
            features: wanted.over.len(),
            interactions: sample.interactions,
            complete: sample.complete,
            lower_bound: sample.lower_bound,
            given: given.len(),
            products: Packed { features, products: names.into_iter().zip(sample.products).collect() },
        })
    }

    /// The products that `from` stands for, each once.
    fn given_products(&mut self, project: &mut Project, from: &[String], settings: &Settings) -> Vec<Product> {
        let found = from.iter().filter_map(|name| self.products_in(project, name)).flatten().collect_vec();
        let Spec { features, conditions, .. } = &project.spec;
        for outside in found.iter().filter(|product| !conditions.holds(settings.within, &product.features)) {
            let message = format!("the given product `{}` is not among those to sample", outside.name.text);
            let error = Diagnostic::new(Code::InvalidProduct, message).label(outside.name.span, "given here");
            self.diagnostics.push(settings.point_at("where", error, "this rules it out"));
        }
        found.into_iter().unique_by(|product| features.names_in(&product.features).cloned().collect_vec()).collect()
    }

    fn products_in(&mut self, project: &mut Project, name: &str) -> Option<Vec<Product>> {
        let path = self.flag("--from", name);
        let is_declared = project.spec.products.iter().any(|product| product.name.text == name);
        if is_declared || !name.to_ascii_lowercase().ends_with(".json") {
            return Some(vec![self.product_named(project, path)?]);
        }
        let file = self.read(&self.resolve(&path), Some(path.span))?;
        let saved = self.diagnostics.ok(read_products(file, &self.sources[file].text))?;
        Some(configured_products(&saved, &project.spec.features, &mut project.spec.conditions, &mut self.diagnostics))
    }
}

fn refusal(error: SampleError) -> Box<Diagnostic> {
    let refuse = |code: Code| Diagnostic::new(code, error.to_string());
    Box::new(match error {
        SampleError::Void => refuse(Code::NoProducts),
        SampleError::Strength(_) => refuse(Code::InvalidSetting),
        SampleError::TooLarge { .. } | SampleError::TooManyProducts(_) => {
            refuse(Code::Limit).help("lower `--strength`, sample `--over leaves`, or fix features with `--where`")
        }
        SampleError::GaveUp => refuse(Code::TooHard),
    })
}
