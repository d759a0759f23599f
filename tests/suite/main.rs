//! Tests of splc from the outside, one module per topic.

mod analysis;
mod bad_input;
mod building;
mod command;
mod complete;
mod counting;
mod diagnostics;
mod families;
mod importing;
mod products;
mod sampling;
mod syntax;
