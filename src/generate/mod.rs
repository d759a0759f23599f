//! From goals to products and tests.

pub mod complete;
