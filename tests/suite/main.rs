//! Tests of splc from the outside, one module per topic.

mod building;
mod command;
mod analysis;
mod complete;
mod counting;
mod importing;
mod sampling;
mod syntax;
