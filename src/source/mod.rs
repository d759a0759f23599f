//! Files, places in them, and what splc has to say about those places.

mod codes;
mod diagnostic;
mod files;
mod render;
mod span;
mod spelling;

pub use codes::{Code, Severity};
pub use diagnostic::{Diagnostic, Diagnostics, Fix, Label};
pub use files::{Files, MAX_FILE_BYTES, MemoryFiles, SourceFile, Sources};
pub use render::{Located, render};
pub use span::{FileId, Span};
pub use spelling::closest;
