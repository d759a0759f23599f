//! Each notation, as the one [`Model`](crate::ir::Model) that the later passes read.

mod machine;

pub use machine::lower_machine;
