//! The order in which the search branches: outwards from the middle of a tree decomposition.
//!
//! Once a bag's variables have values, the subtrees around it are independent. Starting from the centroid keeps the
//! components small (Korhonen and Järvisalo, "Integrating Tree Decompositions into Decision Heuristics of
//! Propositional Model Counters", 2021); starting afresh in the middle of each long branch keeps a deep model from
//! costing the square of its size.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;

use super::decompose::{Bag, decompose};
use super::formula::Formula;
use crate::logic::{Budget, Var};

/// A branch of the tree that is deeper than this is entered in its middle.
const DEEPEST: usize = 32;

/// Every variable in use, the counted ones first.
pub(super) fn branching_order(formula: &Formula, budget: &mut Budget) -> Vec<Var> {
    let bags = decompose(formula, budget);
    let mut occurrences: SecondaryMap<Var, u32> = SecondaryMap::new();
    formula.cnf.clauses().flatten().for_each(|lit| occurrences[lit.var()] += 1);
    let mut placed: SecondaryMap<Var, bool> = SecondaryMap::new();
    let mut order = Vec::new();
    for bag in Tree::new(&bags).visiting_order().into_iter().map(|index| &bags[index]) {
        let start = order.len();
        let members = bag.neighbours.iter().copied().chain([bag.var]);
        order.extend(members.filter(|&var| !std::mem::replace(&mut placed[var], true)));
        order[start..].sort_by_key(|&var| Reverse(occurrences[var]));
    }
    order.sort_by_key(|&var| !formula.counted[var]);
    order
}

/// The bags as a forest, by their indices.
struct Tree {
    adjacent: Vec<Vec<usize>>,
    visited: Vec<bool>,
}

/// A bag as a breadth-first walk meets it.
struct Reached {
    bag: usize,
    /// The position in the walk of the bag that it was reached from.
    from: usize,
    depth: usize,
}

impl Tree {
    fn new(bags: &[Bag]) -> Self {
        let mut position: SecondaryMap<Var, usize> = SecondaryMap::new();
        bags.iter().enumerate().for_each(|(index, bag)| position[bag.var] = index);
        let mut adjacent = vec![Vec::new(); bags.len()];
        for (index, bag) in bags.iter().enumerate() {
            if let Some(parent) = bag.neighbours.iter().map(|&var| position[var]).min() {
                adjacent[index].push(parent);
                adjacent[parent].push(index);
            }
        }
        Self { adjacent, visited: vec![false; bags.len()] }
    }

    fn visiting_order(mut self) -> Vec<usize> {
        let mut order = Vec::new();
        for root in (0..self.adjacent.len()).rev() {
            let mut entries = vec![(root, true)];
            while let Some((entry, is_root)) = entries.pop() {
                if self.visited[entry] {
                    continue;
                }
                let walk = self.walk(entry);
                if is_root || walk.last().is_some_and(|last| last.depth > DEEPEST) {
                    let middle = centroid(&walk);
                    self.visited[middle] = true;
                    order.push(middle);
                    entries.extend(self.adjacent[middle].iter().map(|&next| (next, false)));
                } else {
                    walk.iter().for_each(|reached| self.visited[reached.bag] = true);
                    order.extend(walk.iter().map(|reached| reached.bag));
                }
            }
        }
        order
    }

    /// The bags that `entry` reaches without passing a visited one, nearest first.
    fn walk(&self, entry: usize) -> Vec<Reached> {
        let mut walk = vec![Reached { bag: entry, from: 0, depth: 0 }];
        let mut next = 0;
        while let Some(&Reached { bag, from, depth }) = walk.get(next) {
            let back = walk[from].bag;
            let onward = self.adjacent[bag].iter().filter(|&&other| other != back && !self.visited[other]);
            walk.extend(onward.map(|&bag| Reached { bag, from: next, depth: depth + 1 }));
            next += 1;
        }
        walk
    }
}

/// The bag whose removal leaves no piece with more than half of the walk.
fn centroid(walk: &[Reached]) -> usize {
    let mut sizes = vec![1; walk.len()];
    for (index, reached) in walk.iter().enumerate().skip(1).rev() {
        if 2 * sizes[index] > walk.len() {
            return reached.bag;
        }
        sizes[reached.from] += sizes[index];
    }
    walk[0].bag
}
