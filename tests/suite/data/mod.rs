//! Machines with variables, parameters, timers and parts.

mod cancelling;
mod cases;
mod errors;
mod families;
mod interpreter;
mod oracle;
mod random;

use crate::command::list;
