//! Names and types, checked against the feature model: syntax trees in, a [`Spec`] out.

mod condition;
mod features;
mod literal;
mod names;

pub use features::feature_model;
