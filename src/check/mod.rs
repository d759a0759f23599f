//! Names and types, checked against the feature model: syntax trees in, a [`Spec`] out.

mod condition;
mod features;
mod literal;
mod machine;
mod names;
mod product;
mod program;
mod settings;
mod spec;
mod written;

pub use features::feature_model;
pub use machine::{Machine, Marks, State, StateId, Transition};
pub use names::unknown;
pub use product::{Product, configured_products, declared_name};
pub use program::{Program, Unit, UnitId, UnitRole};
pub use settings::{Criterion, Method, Objective, Order, ProductChoice, Settings};
pub use spec::{MachineId, Spec, SuiteDeclaration, check};
pub use written::{WrittenStep, WrittenTest};
