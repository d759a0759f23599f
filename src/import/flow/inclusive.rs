//! Inclusive splits and joins, in terms of decisions, forks, joins and merges.
//!
//! A split becomes a decision with an exit for each set of flows that can be taken together.
//!
//! A join waits for the flows that can still come. Inputs that never come together go to a merge. The others go to an
//! ordinary join, and a decision that turns away from one of them sends it a token at once, in place of the flow that
//! will not come: dead-path elimination, as in WS-BPEL. That is exact unless the join could get only such tokens, which
//! is refused. A join costs its inputs times the part between it and its dominator, and the size of the whole
//! diagram if a flow can leave that part.

use std::cell::LazyCell;

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::concurrency::Dominators;
use super::{Diagram, Edge, Gather, Guard, Kind, NodeId, Sources, unsupported};
use crate::import::reader::{Read, error};
use crate::source::Code;
use crate::syntax::ast::Name;

/// How many conditional flows may leave one inclusive split.
const MOST_CONDITIONS: usize = 10;

/// The part of a diagram between some inputs of a join and the last node that all of them pass.
struct Region {
    top: NodeId,
    join: NodeId,
    inputs: Vec<NodeId>,
    /// The inputs that each node leads to.
    owes: FxHashMap<NodeId, FixedBitSet>,
}

impl Region {
    /// The inputs that an edge to this node leads to.
    fn owed_at(&self, node: NodeId) -> FixedBitSet {
        let inside = self.owes.get(&node).filter(|_| node != self.top);
        inside.cloned().unwrap_or_else(|| FixedBitSet::with_capacity(self.inputs.len()))
    }
}

impl Diagram {
    /// Leaves `from` by every edge without a guard, and by each with a label that holds, or else by the `Else` edge.
    pub fn split(&mut self, from: NodeId, edges: Vec<Edge>, name: &Name) -> Read<()> {
        let (always, guarded): (Vec<_>, Vec<_>) = edges.into_iter().partition(|edge| edge.guard == Guard::None);
        let (otherwise, mut labelled): (Vec<_>, Vec<_>) = guarded.into_iter().partition(|it| it.guard == Guard::Else);
        if labelled.len() > MOST_CONDITIONS {
            let message = format!("more than {MOST_CONDITIONS} conditional flows can leave this together");
            return Err(error(Code::Limit, name.span, message, "each set of them is a way on"));
        }
        labelled.sort_by(|one, other| one.guard.cmp(&other.guard));
        let mut ways: Vec<(Guard, Vec<&Edge>)> = Vec::new();
        let is_yes_or_no = matches!(&labelled[..], [one, other] if are_opposite(one.guard.text(), other.guard.text()));
        for taken in labelled.iter().powerset().skip(1).filter(|taken| !is_yes_or_no || taken.len() == 1) {
            let texts = taken.iter().map(|edge| edge.guard.text());
            let only = if taken.len() < labelled.len() && !is_yes_or_no { "only " } else { "" };
            ways.push((Guard::Label(format!("{only}{}", texts.format(" and ")).into()), taken));
        }
        if !(always.is_empty() && otherwise.is_empty()) {
            ways.push((Guard::Else, otherwise.iter().collect()));
        }
        let decision = self.append(from, Kind::Decision, &name.text, name.span);
        for (guard, taken) in ways {
            let fork = self.add(Kind::Fork, "", taken.first().map_or(name.span, |edge| edge.span));
            self.link_when(decision, fork, guard);
            self[fork].exits = always.iter().chain(taken).map(|edge| Edge { guard: Guard::None, ..*edge }).collect();
        }
        Ok(())
    }

    pub(super) fn resolve_gathers(&mut self) -> Read<()> {
        // Each input gets a node of its own, to which a token can be sent in its place.
        let mut inputs = SecondaryMap::<NodeId, Vec<NodeId>>::new();
        for node in self.nodes.keys() {
            for exit in 0..self[node].exits.len() {
                let Edge { to: join, span, .. } = self[node].exits[exit];
                if matches!(self[join].kind, Kind::Gather(_)) {
                    let input = self.point(span);
                    self.link(input, join);
                    self[node].exits[exit].to = input;
                    inputs[join].push(input);
                }
            }
        }
        let order = self.order();
        let dominators = self.dominators(&order);
        let mut sources = self.sources();
        // In this order, a join inside another's branch is an ordinary one by the time of the outer one.
        for join in order {
            let Kind::Gather(reason) = self[join].kind else { continue };
            self[join].kind = Kind::Merge;
            inputs[join].retain(|&input| dominators.reaches(input));
            let mut open = vec![std::mem::take(&mut inputs[join])];
            while let Some(inputs) = open.pop() {
                let Some(region) = region(join, inputs, &dominators, &sources) else { continue };
                let groups = self.groups(&region);
                if groups.len() > 1 {
                    open.extend(groups);
                } else {
                    self.join_region(&region, reason, &mut sources)?;
                }
            }
        }
        Ok(())
    }

    /// Divides the inputs so that no fork leads to two groups by different branches.
    fn groups(&self, region: &Region) -> Vec<Vec<NodeId>> {
        let mut together = UnionFind::new(region.inputs.len());
        for &fork in region.owes.keys().filter(|&&node| self[node].kind == Kind::Fork) {
            if self.targets(fork).filter(|&to| to != region.top && region.owes.contains_key(&to)).count() > 1 {
                region.owes[&fork].ones().tuple_windows().for_each(|(one, next)| _ = together.union(one, next));
            }
        }
        let groups = region.inputs.iter().enumerate().map(|(at, &input)| (together.find(at), input)).into_group_map();
        groups.into_values().sorted().collect()
    }

    fn join_region(&mut self, region: &Region, reason: Gather, sources: &mut Sources) -> Read<()> {
        let name = self[region.join].name.clone();
        let leaves = |&node: &NodeId| self.targets(node).any(|to| to != region.join && region.owed_at(to).is_clear());
        let is_closed = !region.owes.keys().any(leaves);
        match (reason, !is_closed && self.can_be_bypassed(region, sources)) {
            (Gather::Complex, _) => {
                let reason = "its own condition says how many to wait for";
                return Err(unsupported(name.span, "a complex gateway that joins parallel flows", reason));
            }
            (_, false) => self.send_stand_ins(region, sources),
            (Gather::Implicit, true) => {}
            (Gather::Inclusive | Gather::Completion, true) => {
                let construct = "an inclusive join that every one of its parallel flows can turn away from";
                return Err(unsupported(name.span, construct, "lead those flows here, or to a terminate event"));
            }
        }
        let join = self.add(Kind::Join, if reason == Gather::Inclusive { &name.text } else { "" }, name.span);
        region.inputs.iter().for_each(|&input| self[input].exits[0].to = join);
        self.link(join, region.join);
        sources[join] = region.inputs.clone();
        sources[region.join].retain(|&input| self[input].exits[0].to != join);
        sources[region.join].push(join);
        Ok(())
    }

    /// Whether, once the inputs are divided among flows, all of those can turn away.
    fn can_be_bypassed(&self, region: &Region, sources: &Sources) -> bool {
        let misses = self.can_miss(&region.inputs, &[region.top, region.join], sources);
        region.owes.iter().filter(|(_, owed)| owed.is_full()).any(|(&node, _)| {
            let mut partial = self.targets(node).filter(|&to| {
                let owed = region.owed_at(to);
                !owed.is_clear() && !owed.is_full()
            });
            match self[node].kind {
                Kind::Fork => partial.next().is_some() && self.targets(node).all(|to| misses[to]),
                _ => partial.any(|to| misses[to]),
            }
        })
    }

    fn send_stand_ins(&mut self, region: &Region, sources: &mut Sources) {
        let (misses, mut turns) =
            (LazyCell::new(|| self.can_miss(&[], &[region.top, region.join], sources)), Vec::new());
        let decisions = region.owes.keys().copied().filter(|&node| self[node].kind == Kind::Decision).sorted();
        for decision in decisions {
            let owed = &region.owes[&decision];
            for (exit, to) in self.targets(decision).enumerate() {
                let kept = region.owed_at(to);
                // Nothing waits for a flow that leaves before the inputs are divided, or that ends everything.
                if kept != *owed && !(kept.is_clear() && (owed.is_full() || !misses[to])) {
                    turns.push((decision, exit, owed.difference(&kept).map(|at| region.inputs[at]).collect_vec()));
                }
            }
        }
        for (decision, exit, left) in turns {
            let Edge { to, span, .. } = self[decision].exits[exit];
            let fork = self.add(Kind::Fork, "", span);
            self[decision].exits[exit].to = fork;
            sources[fork].push(decision);
            let place = sources[to].iter().position(|&source| source == decision);
            place.into_iter().for_each(|place| _ = sources[to].swap_remove(place));
            for target in [to].into_iter().chain(left) {
                self.link(fork, target);
                sources[target].push(fork);
            }
        }
    }
}

fn are_opposite(first: &str, second: &str) -> bool {
    let (first, second) = (first.to_lowercase(), second.to_lowercase());
    let denies = |one: &str, other: &str| {
        matches!((one, other), ("no", "yes") | ("false", "true")) || one.strip_prefix("not ") == Some(other)
    };
    denies(&first, &second) || denies(&second, &first)
}

/// `None` for fewer than two inputs.
fn region(join: NodeId, inputs: Vec<NodeId>, dominators: &Dominators, sources: &Sources) -> Option<Region> {
    let top = inputs.iter().copied().reduce(|one, other| dominators.common(one, other)).filter(|_| inputs.len() > 1)?;
    let mut owes = FxHashMap::<NodeId, FixedBitSet>::default();
    for (at, &input) in inputs.iter().enumerate() {
        let mut open = vec![input];
        while let Some(node) = open.pop() {
            let is_new = !owes.entry(node).or_insert_with(|| FixedBitSet::with_capacity(inputs.len())).put(at);
            if is_new && node != top {
                open.extend(sources[node].iter().filter(|&&source| source != join));
            }
        }
    }
    Some(Region { top, join, inputs, owes })
}
