//! The passes in order. This is the library's API; the command line is a thin layer over it.

mod build;
mod compiler;
mod load;
mod project;
mod select;

pub use build::{BuildRequest, Flag};
pub use compiler::Compiler;
pub use project::{BuiltSuite, Project};
