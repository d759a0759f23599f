//! A compiler from software product line models to small test suites.

pub mod source;

pub mod syntax;

pub mod import;

pub mod logic;

pub mod check;

pub mod generate;
