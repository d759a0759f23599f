//! Text to syntax tree, with recovery, and syntax tree to text.

pub mod ast;
mod name;

pub use name::Quoted;
