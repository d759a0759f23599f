//! What a rule does with variables and timers, and which steps of a path depend on each other by that.

use itertools::Itertools;

use crate::check::Counted;
use crate::ir::{Effect, Model, Rule, TimerId, VariableId};
use crate::logic::data::{Leaf, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Variable(VariableId),
    Timer(TimerId),
}

/// Everything that a rule does with them, in order. A variable is used if its value from before the step is read.
pub fn accesses(model: &Model, rule: &Rule) -> Vec<(Counted, Resource)> {
    let Some(data) = &rule.data else { return Vec::new() };
    let part = &model.parts[model.part_of(rule.take[0])];
    let timer = |index: usize| Resource::Timer(part.timer(index));
    let mut all = match &data.dialogue {
        Some(dialogue) => dialogue.timeouts.leaves().map(|&index| (Counted::Expired, timer(index))).collect_vec(),
        None => Vec::from_iter(data.timeout.map(|index| (Counted::Expired, timer(index)))),
    };
    let read = |term: &Term, all: &mut Vec<(Counted, Resource)>| {
        for leaf in term.leaves() {
            let Leaf::Variable(owner, index) = leaf else { continue };
            let variable = model.part_for(owner).map(|part| Resource::Variable(model.parts[part].variable(index)));
            let first_use = variable.filter(|variable| all.iter().all(|(_, known)| known != variable));
            all.extend(first_use.map(|variable| (Counted::Used, variable)));
        }
    };
    data.when.iter().map(|(term, _)| term).chain(data.shown()).for_each(|term| read(term, &mut all));
    for effect in &data.effects {
        if let Effect::Assign { variable, value, .. } = effect {
            read(value, &mut all);
            all.push((Counted::Assigned, Resource::Variable(part.variable(*variable))));
        } else if let &Effect::Start(index) = effect {
            all.push((Counted::Started, timer(index)));
        } else if let &Effect::Cancel(index) = effect {
            all.push((Counted::Cancelled, timer(index)));
        }
    }
    all
}

/// The earlier steps of a path that its last one depends on, by their indices: the latest to assign a variable that it
/// uses, and the one that started a running timer that it lets expire, cancels or starts again.
pub fn sources<'a>(path: &[&'a [(Counted, Resource)]]) -> Vec<usize> {
    let Some((last, before)) = path.split_last() else { return Vec::new() };
    let source = |&(_, resource): &(Counted, Resource)| {
        let changes =
            |step: &'a [(Counted, Resource)]| step.iter().rfind(|&&(how, it)| it == resource && how != Counted::Used);
        let (index, (how, _)) =
            before.iter().enumerate().rev().find_map(|(index, step)| Some((index, changes(step)?)))?;
        matches!(how, Counted::Assigned | Counted::Started).then_some(index)
    };
    last.iter().filter(|&&(how, _)| how != Counted::Assigned).filter_map(source).sorted_unstable().dedup().collect()
}
