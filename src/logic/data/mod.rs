//! Data: types, values and terms, evaluated on concrete values or solved for.

mod circuit;
mod problem;
mod ranges;
mod term;
mod value;

pub use problem::{Part, Problem};
pub use term::{Arithmetic, Comparison, Failure, Leaf, Owner, Term};
pub use value::{SequenceKind, Type, Value};
