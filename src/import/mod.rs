//! Other tools' files, read into the syntax tree of [`crate::syntax::ast`].
