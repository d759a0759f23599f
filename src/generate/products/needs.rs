//! A bound on products that holds beyond a graph that is not whole: goals whose needs exclude each other.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use crate::generate::reach::Search;
use crate::goals::{Goal, GoalId, Goals};
use crate::logic::Condition;

/// How many products it takes at least to cover the goals that are `reached`.
pub fn exclusive_needs(search: &mut Search, goals: &Goals, reached: impl Iterator<Item = usize>) -> usize {
    const MOST_COMPARED: usize = 200;
    let need = |goal: usize| match *goals.list.get(GoalId::new(goal))? {
        Goal::Transition(rule) => Some(goals.graph.net.as_ref()?.needs[rule]),
        Goal::Landmark(_, landmark) => Some(goals.graph.landmarks[landmark].needs),
        _ => None,
    };
    let needs = reached.filter_map(need).filter(|&need| need != Condition::TRUE).unique().take(MOST_COMPARED);
    let needs = needs.map(|need| search.configurator.assumptions(search.conditions, need)).collect_vec();
    let propagator = &mut search.configurator.propagator;
    let mut clash = |a: usize, b: usize| {
        propagator.undo_to(0);
        !propagator.assume(&[&needs[a][..], &needs[b]].concat())
    };
    let rivals = (0..needs.len()).map(|a| (0..needs.len()).map(|b| clash(a, b)).collect_vec()).collect_vec();
    let grown = |first: usize| {
        let join = |mut clique: Vec<usize>, next: usize| {
            clique.extend(clique.iter().all(|&member| rivals[member][next]).then_some(next));
            clique
        };
        (0..needs.len()).filter(|&next| next != first).fold(vec![first], join).len()
    };
    (0..needs.len()).map(grown).max().unwrap_or(1)
}
