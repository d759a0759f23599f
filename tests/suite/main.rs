//! Tests of splc from the outside, one module per topic.

mod counting;
mod importing;
