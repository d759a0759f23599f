//! Each notation, as the one [`Model`] that the later passes read.

mod activity;
mod entity;
mod machine;
mod net;

use cranelift_entity::PrimaryMap;

use crate::check::{Body, Machine, MachineId};
use crate::ir::Model;
use crate::logic::Conditions;

pub fn lower(id: MachineId, machines: &PrimaryMap<MachineId, Machine>, conditions: &mut Conditions) -> Model {
    match &machines[id].body {
        Body::States => machine::lower_machine(id, machines, conditions),
        Body::Activity(_) => activity::lower_activity(id, machines, conditions),
        Body::Entity(entity) => entity::lower_entity((id, entity), machines, conditions),
        Body::Net(_) => net::lower_net(id, machines, conditions),
    }
}
