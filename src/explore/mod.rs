//! The featured graph of a model: every situation that it can be in, and the steps between them.

pub mod activity;
mod arguments;
mod attempt;
mod choice;
pub mod count;
mod dialogue;
mod exploration;
mod follow;
mod foresight;
mod graph;
mod guards;
mod guide;
mod itinerary;
mod kinds;
mod lists;
mod marks;
mod net;
mod plain;
mod progress;
mod step;
mod stretch;
mod symbolic;
mod unfold;

pub use arguments::{keeps_wide_values, wide_inputs};
pub use choice::{Chooser, EveryChoice, Forks, InProduct, Script};
pub use dialogue::{Datum, Exchange};
pub use exploration::{Exploration, Purpose, Refusals};
pub use foresight::cancellations;
pub use graph::{Edge, EdgeId, FaultySpot, Graph, MarkId, Node, NodeId, Values};
pub use guards::{always_takes, is_safe};
pub use itinerary::{Extent, Itinerary};
pub use kinds::{KindSet, Kinds};
pub use lists::Lists;
pub use net::{Directions, Firings, Game, Landmark, LandmarkId, Marking, NetFacts, Packed, Pump, firings_by_kind};
pub use progress::{Progress, Sighting};
pub use step::{Fault, State, Step, Stepper, Stimulus, Window, rules_by_place};
