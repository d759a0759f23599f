//! What a tester does when a net's transition fires.

use super::{Act, Assertion, Message};
use crate::ir::net::Command;
use crate::ir::{ActionId, Model, RuleId};

/// A rule's commands, in order, if the model is a net. Features that are set in a row are set at once.
pub fn firing(model: &Model, rule: RuleId) -> Option<Act> {
    let acts = model.net()?.firings[rule].commands.iter().map(|command| match command {
        Command::Set { feature, value } => Act::Configure([(feature.clone(), value.is_positive())].into()),
        Command::Action(call) => Act::Send(Message::plain(&call.name, &call.arguments)),
        Command::Assert(call, otherwise) => {
            Act::Assert(Assertion { name: call.name.clone(), args: call.arguments.clone(), otherwise: *otherwise })
        }
    });
    let mut merged = Vec::new();
    for act in acts {
        match (merged.last_mut(), act) {
            (Some(Act::Configure(features)), Act::Configure(more)) => features.extend(more),
            (_, act) => merged.push(act),
        }
    }
    Some(Act::Seq(merged))
}

/// Trying the first action of a transition that cannot fire.
pub(super) fn refusal(model: &Model, input: ActionId) -> Option<Act> {
    let mut named = model.net()?.firings.iter().filter(|&(rule, _)| model.rules[rule].interaction.input == Some(input));
    let call = named.find_map(|(_, firing)| firing.opening())?;
    Some(Act::Refuse(Message::plain(&call.name, &call.arguments)))
}
