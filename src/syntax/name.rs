//! How a name is written in a `.spl` file.

use std::fmt;

/// Displays a name as source text: bare where that is an identifier, otherwise in double quotes.
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut characters = self.0.chars();
        let identifier = characters.next().is_some_and(|c| c == '_' || c.is_alphabetic())
            && characters.all(|c| c == '_' || c.is_alphanumeric());
        if identifier && !matches!(self.0, "_" | "if" | "when" | "true" | "false") {
            f.write_str(self.0)
        } else {
            write!(f, "{:?}", self.0)
        }
    }
}
