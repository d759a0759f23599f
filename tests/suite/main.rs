//! Tests of splc from the outside, one module per topic.

mod analysis;
mod building;
mod command;
mod complete;
mod counting;
mod importing;
mod products;
mod sampling;
mod syntax;
