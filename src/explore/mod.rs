//! The featured graph of a model: every situation that it can be in, and the steps between them.

pub mod activity;
mod arguments;
mod choice;
pub mod count;
mod dialogue;
mod graph;
mod guards;
mod guide;
mod lift;
mod lists;
mod marks;
mod net;
mod plain;
mod progress;
mod step;
mod unfold;

pub use choice::{Chooser, EveryChoice, Forks, InProduct, Script};
pub use dialogue::{Datum, Exchange};
pub use graph::{Edge, EdgeId, Exploration, FaultySpot, Graph, MarkId, Node, NodeId, Purpose, Refusals, Values};
pub use guards::is_safe;
pub use lists::Lists;
pub use net::{Game, Landmark, LandmarkId, Marking, NetFacts, Packed, Pump};
pub use progress::{Progress, Sighting};
pub use step::{Fault, State, Step, Stepper, Stimulus, Window};
