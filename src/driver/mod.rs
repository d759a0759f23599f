//! The passes in order. This is the library's API; the command line is a thin layer over it.

mod build;
mod compiler;
mod cover;
mod explore;
mod family;
mod load;
mod mutate;
mod pick;
mod plan;
mod products;
mod project;
mod reuse;
mod sample;
mod saved;
mod select;
mod soak;
mod states;
mod text;
mod usage;

pub use build::{BuildRequest, Flag};
pub use compiler::Compiler;
pub use cover::CoverRequest;
pub use load::LIBRARY;
pub use mutate::MutateRequest;
pub use plan::{PlannedSuite, RunRequest};
pub use products::{Cause, FeatureFinding, FindingKind, ProductAnalysis, ProductRequest, Reason, Reasons};
pub use project::{BuiltSuite, Project};
pub use reuse::{Reading, Trees};
pub use sample::{Over, ProductSample, Sampling};

/// The bytes of stack that the passes may need. They recurse as deep as the limits on nesting allow, which is more than
/// some systems give a thread.
pub const STACK: usize = 256 << 20;
