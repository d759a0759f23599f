//! A tree decomposition of the graph that joins the variables of each clause, by the minimum-fill heuristic.
//!
//! The variable whose neighbours lack the fewest edges among them is removed, and they are joined. Each variable's
//! count of triangles is kept up to date, so an edge costs the smaller degree of its ends and nothing is recounted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::formula::Formula;
use crate::logic::{Budget, Var};

/// A variable and the neighbours that it had when it was removed. They separate it from all that was removed later.
pub(super) struct Bag {
    pub var: Var,
    pub neighbours: Vec<Var>,
}

/// A bag for every variable in use, in the order of removal. Hidden variables come first.
pub(super) fn decompose(formula: &Formula, budget: &mut Budget) -> Vec<Bag> {
    let mut graph = Graph { most_work: 30_000_000 + 100 * formula.cnf.size(), ..Graph::default() };
    for clause in formula.cnf.clauses() {
        graph.join_all(&clause.iter().map(|lit| lit.var()).collect_vec());
    }
    let priority = |graph: &Graph, var: Var| Reverse((formula.counted[var], graph.fill(var), graph.degree(var), var));
    let mut waiting = formula.used();
    let mut heap: BinaryHeap<_> = formula.vars().filter(|&var| waiting[var]).map(|var| priority(&graph, var)).collect();
    graph.take_changed();
    let mut bags = Vec::new();
    while let Some(entry @ Reverse((.., var))) = heap.pop() {
        if waiting[var] && entry == priority(&graph, var) {
            waiting[var] = false;
            bags.push(Bag { var, neighbours: graph.remove(var) });
            heap.extend(graph.take_changed().into_iter().map(|changed| priority(&graph, changed)));
        }
    }
    budget.spend(graph.work);
    bags
}

#[derive(Default)]
struct Graph {
    neighbours: SecondaryMap<Var, FxHashSet<Var>>,
    triangles: SecondaryMap<Var, usize>,
    changed: Vec<Var>,
    is_changed: SecondaryMap<Var, bool>,
    work: usize,
    /// No edge is added past this: the graph is too dense for the rest of its decomposition to matter.
    most_work: usize,
}

impl Graph {
    fn degree(&self, var: Var) -> usize {
        self.neighbours[var].len()
    }

    /// How many pairs of its neighbours are not joined.
    fn fill(&self, var: Var) -> usize {
        (self.degree(var) * self.degree(var).saturating_sub(1) / 2).saturating_sub(self.triangles[var])
    }

    fn join_all(&mut self, vars: &[Var]) {
        for (index, &first) in vars.iter().enumerate() {
            if self.work < self.most_work {
                vars[..index].iter().for_each(|&second| self.join(first, second));
            }
        }
    }

    fn join(&mut self, a: Var, b: Var) {
        self.work += 1;
        if !self.neighbours[a].insert(b) {
            return;
        }
        self.neighbours[b].insert(a);
        let (small, large) = if self.degree(a) < self.degree(b) { (a, b) } else { (b, a) };
        self.work += self.degree(small);
        let large = &self.neighbours[large];
        let mut common = 0;
        for &third in self.neighbours[small].iter().filter(|third| large.contains(third)) {
            common += 1;
            self.triangles[third] += 1;
            if !std::mem::replace(&mut self.is_changed[third], true) {
                self.changed.push(third);
            }
        }
        self.triangles[a] += common;
        self.triangles[b] += common;
    }

    /// Joins the variable's neighbours, removes it, and returns them.
    fn remove(&mut self, var: Var) -> Vec<Var> {
        let neighbours = self.neighbours[var].iter().copied().sorted_unstable().collect_vec();
        if self.fill(var) > 0 {
            self.join_all(&neighbours);
        }
        for &neighbour in &neighbours {
            self.neighbours[neighbour].remove(&var);
            self.triangles[neighbour] = self.triangles[neighbour].saturating_sub(neighbours.len() - 1);
            if !std::mem::replace(&mut self.is_changed[neighbour], true) {
                self.changed.push(neighbour);
            }
        }
        neighbours
    }

    /// The variables whose fill has changed since this was last asked.
    fn take_changed(&mut self) -> Vec<Var> {
        self.changed.iter().for_each(|&var| self.is_changed[var] = false);
        std::mem::take(&mut self.changed)
    }
}
