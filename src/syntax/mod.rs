//! Text to syntax tree, with recovery, and syntax tree to text.

pub mod ast;
mod builder;
mod lexer;
mod messages;
mod name;
mod outline;
mod parser;
mod recovery;
mod token;

pub use name::{Quoted, Text};
pub use parser::{parse, parse_setting};
