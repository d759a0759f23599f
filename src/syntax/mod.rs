//! Text to syntax tree, with recovery, and syntax tree to text.

pub mod ast;
mod builder;
mod format;
mod lexer;
mod lookalikes;
mod messages;
mod name;
mod outline;
mod parser;
mod print;
mod recovery;
mod token;

pub use format::format;
pub(crate) use name::unquote;
pub use name::{Quoted, Text};
pub use parser::{parse, parse_setting};
pub use print::{print, print_expr};
// An editor also works on the tokens of text that does not parse.
#[cfg(feature = "cli")]
pub(crate) use {
    builder::GROUP_KINDS,
    lexer::{Lexed, lex},
    outline::{Holds, Outline},
    token::{Kind, Token},
};
