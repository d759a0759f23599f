//! Minimum-cost circulation with required arcs, kept optimal as arcs are required, released and banned.
//!
//! The primal-dual method: node potentials keep every reduced cost at or above zero. A phase runs Dijkstra from all
//! surplus nodes, raises the potentials, and pushes a blocking flow along the arcs that have become free. Capacities are
//! infinite and costs small, so there are about as many phases as the longest detour has steps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, PrimaryMap};
use fixedbitset::FixedBitSet;

use crate::explore::Lists;
use crate::goals::Side;
use crate::ir::ids;

ids! {
    Vertex,
    ArcId,
}

pub type Cost = i64;

#[derive(Clone, Copy, Debug)]
pub struct Arc {
    pub from: Vertex,
    pub to: Vertex,
    pub cost: Cost,
}

/// Every cycle in it that avoids vertex 0 must cost something.
pub struct Network {
    pub arcs: PrimaryMap<ArcId, Arc>,
    pub vertices: usize,
    /// Each vertex's arcs, with their other ends: first those that leave it, then those that enter.
    touching: Lists<Vertex, (ArcId, Vertex)>,
    out_degree: Vec<u32>,
}

impl Network {
    pub fn new(vertices: usize, arcs: PrimaryMap<ArcId, Arc>) -> Self {
        let leaving = arcs.keys().map(|id| (arcs[id].from, (id, arcs[id].to)));
        let entering = arcs.keys().map(|id| (arcs[id].to, (id, arcs[id].from)));
        let touching = Lists::grouped(vertices, leaving.chain(entering).collect::<Vec<_>>().into_iter());
        let mut out_degree = vec![0; vertices];
        arcs.values().for_each(|arc| out_degree[arc.from.index()] += 1);
        Self { arcs, vertices, touching, out_degree }
    }

    /// For every other vertex the first arc of a way to vertex 0 with the fewest arcs, the nearest vertices first.
    pub fn toward_start(&self) -> Vec<ArcId> {
        let (mut seen, mut arcs) = (FixedBitSet::with_capacity(self.vertices), Vec::new());
        let (mut vertex, mut next) = (Vertex::new(0), 0);
        seen.insert(0);
        loop {
            let entering = &self.touching[vertex][self.leaving(vertex).len()..];
            arcs.extend(entering.iter().filter(|(_, from)| !seen.put(from.index())).map(|&(arc, _)| arc));
            let Some(&arc) = arcs.get(next) else { return arcs };
            (vertex, next) = (self.arcs[arc].from, next + 1);
        }
    }

    pub fn leaving(&self, vertex: Vertex) -> &[(ArcId, Vertex)] {
        &self.touching[vertex][..self.out_degree[vertex.index()] as usize]
    }
}

#[derive(Clone)]
pub struct Flow<'a> {
    network: &'a Network,
    amount: Vec<u32>,
    required: FixedBitSet,
    banned: FixedBitSet,
    potential: Vec<Cost>,
    surplus: Vec<i32>,
    pub cost: Cost,
    /// Arcs looked at, for the caller to collect.
    pub work: usize,
}

impl<'a> Flow<'a> {
    pub fn new(network: &'a Network) -> Self {
        let (arcs, vertices) = (network.arcs.len(), network.vertices);
        let (required, banned) = (FixedBitSet::with_capacity(arcs), FixedBitSet::with_capacity(arcs));
        Self {
            network,
            amount: vec![0; arcs],
            required,
            banned,
            potential: vec![0; vertices],
            surplus: vec![0; vertices],
            cost: 0,
            work: 0,
        }
    }

    pub fn amount(&self, arc: ArcId) -> u32 {
        self.amount[arc.index()]
    }

    pub fn is_required(&self, arc: ArcId) -> bool {
        self.required.contains(arc.index())
    }

    pub fn is_banned(&self, arc: ArcId) -> bool {
        self.banned.contains(arc.index())
    }

    /// The least that requiring the arc can add to the cost.
    pub fn reduced_cost(&self, id: ArcId) -> Cost {
        let arc = &self.network.arcs[id];
        arc.cost + self.potential[arc.from.index()] - self.potential[arc.to.index()]
    }

    pub fn require(&mut self, arc: ArcId) {
        self.required.insert(arc.index());
        if self.amount(arc) == 0 {
            self.push(arc, 1);
        }
    }

    pub fn release(&mut self, arc: ArcId) {
        self.required.remove(arc.index());
        if self.reduced_cost(arc) > 0 {
            self.push(arc, -(self.amount(arc) as i32));
        }
    }

    /// The arc must carry nothing now.
    pub fn ban(&mut self, arc: ArcId) {
        self.banned.insert(arc.index());
    }

    fn push(&mut self, id: ArcId, amount: i32) {
        let arc = self.network.arcs[id];
        self.amount[id.index()] = self.amount(id).wrapping_add_signed(amount);
        self.surplus[arc.from.index()] -= amount;
        self.surplus[arc.to.index()] += amount;
        self.cost += arc.cost * Cost::from(amount);
    }

    /// How much more can go along an arc, or back against it.
    fn room(&self, arc: ArcId, along: bool) -> u32 {
        if along {
            if self.is_banned(arc) { 0 } else { u32::MAX }
        } else {
            self.amount(arc) - u32::from(self.is_required(arc))
        }
    }

    /// Makes the flow a cheapest circulation again. False if there is none.
    pub fn balance(&mut self) -> bool {
        loop {
            let sources: Vec<Vertex> =
                (0..self.network.vertices).filter(|&vertex| self.surplus[vertex] > 0).map(Vertex::new).collect();
            if sources.is_empty() {
                return true;
            }
            let mut sinks = self.surplus.iter().filter(|&&surplus| surplus < 0).count();
            let surplus = std::mem::take(&mut self.surplus);
            let settled = self.shortest(&sources, Side::After, |vertex, _| {
                sinks -= usize::from(surplus[vertex.index()] < 0);
                sinks > 0
            });
            self.surplus = surplus;
            let Some(&(_, furthest)) = settled.last().filter(|_| sinks == 0) else { return false };
            settled.iter().for_each(|&(vertex, distance)| self.potential[vertex.index()] += distance - furthest);
            while self.push_blocking_flow(&sources) {}
        }
    }

    /// Dijkstra over what can still be changed, by reduced cost, until `go_on` says no. Gives the vertices settled.
    pub fn shortest(
        &mut self,
        origins: &[Vertex],
        side: Side,
        mut go_on: impl FnMut(Vertex, Cost) -> bool,
    ) -> Vec<(Vertex, Cost)> {
        let network = self.network;
        let mut distance = vec![Cost::MAX; network.vertices];
        origins.iter().for_each(|origin| distance[origin.index()] = 0);
        // Most reduced costs are zero, and those vertices need no heap.
        let mut level: std::collections::VecDeque<_> = origins.iter().map(|&origin| (0, origin)).collect();
        let (mut heap, mut settled) = (BinaryHeap::new(), Vec::new());
        self.work += network.vertices / 4;
        while let Some((at, vertex)) = level.pop_front().or_else(|| heap.pop().map(|Reverse(entry)| entry)) {
            if at > distance[vertex.index()] {
                continue;
            }
            settled.push((vertex, at));
            if !go_on(vertex, at) {
                break;
            }
            self.work += 4 + network.touching[vertex].len();
            for (index, &(arc, other)) in network.touching[vertex].iter().enumerate() {
                let along = (index < network.out_degree[vertex.index()] as usize) == (side == Side::After);
                if distance[other.index()] > at && self.room(arc, along) > 0 {
                    let further = if along { at + self.reduced_cost(arc) } else { at };
                    if further < distance[other.index()] {
                        distance[other.index()] = further;
                        if further == at { level.push_back((at, other)) } else { heap.push(Reverse((further, other))) }
                    }
                }
            }
        }
        settled
    }

    /// The vertex that the `index`th arc at a vertex leads to, if using it that way is free.
    fn free_step(&self, vertex: Vertex, index: usize) -> Option<Vertex> {
        let ((arc, other), along) =
            (self.network.touching[vertex][index], index < self.network.out_degree[vertex.index()] as usize);
        (self.room(arc, along) > 0 && (!along || self.reduced_cost(arc) == 0)).then_some(other)
    }

    /// One round of Dinic's method on the free arcs. Says whether anything moved.
    fn push_blocking_flow(&mut self, sources: &[Vertex]) -> bool {
        let network = self.network;
        let Some(depth) = self.free_depths(sources) else { return false };
        let mut cursor = vec![0_u32; network.vertices];
        for &source in sources {
            let mut path = vec![source];
            while let Some(&vertex) = path.last().filter(|_| self.surplus[source.index()] > 0) {
                if self.surplus[vertex.index()] < 0 {
                    self.augment(&path, &cursor);
                    path.truncate(1);
                    continue;
                }
                let (from, degree) = (cursor[vertex.index()] as usize, network.touching[vertex].len());
                let deeper =
                    |&index: &usize| depth[network.touching[vertex][index].1.index()] == depth[vertex.index()] + 1;
                let next =
                    (from..degree).filter(deeper).find_map(|index| Some((index, self.free_step(vertex, index)?)));
                cursor[vertex.index()] = next.map_or(degree, |(index, _)| index) as u32;
                self.work += 1 + cursor[vertex.index()] as usize - from;
                if let Some((_, other)) = next {
                    path.push(other);
                } else {
                    path.pop();
                    path.last().into_iter().for_each(|before| cursor[before.index()] += 1);
                }
            }
        }
        true
    }

    /// Each vertex's distance from the sources in free arcs. `None` if that reaches no vertex in deficit.
    fn free_depths(&mut self, sources: &[Vertex]) -> Option<Vec<u32>> {
        let mut queue: Vec<Vertex> =
            sources.iter().copied().filter(|source| self.surplus[source.index()] > 0).collect();
        let sinks = self.surplus.iter().filter(|&&surplus| surplus < 0).count();
        let mut depth = vec![u32::MAX; self.network.vertices];
        queue.iter().for_each(|source| depth[source.index()] = 0);
        let (mut next, mut found) = (0, 0);
        self.work += self.network.vertices / 4;
        while let Some(&vertex) = queue.get(next).filter(|_| found < sinks) {
            next += 1;
            self.work += 1 + self.network.touching[vertex].len();
            for (index, &(_, other)) in self.network.touching[vertex].iter().enumerate() {
                if depth[other.index()] == u32::MAX && self.free_step(vertex, index).is_some() {
                    depth[other.index()] = depth[vertex.index()] + 1;
                    found += usize::from(self.surplus[other.index()] < 0);
                    queue.push(other);
                }
            }
        }
        (found > 0).then_some(depth)
    }

    /// Pushes as much as fits along a path whose arcs are those under the cursors.
    fn augment(&mut self, path: &[Vertex], cursor: &[u32]) {
        let (network, [first, .., last]) = (self.network, path) else { return };
        let arcs = path[..path.len() - 1].iter().map(|&vertex| {
            let index = cursor[vertex.index()];
            (network.touching[vertex][index as usize].0, index < network.out_degree[vertex.index()])
        });
        let wanted = self.surplus[first.index()].min(-self.surplus[last.index()]) as u32;
        let amount = arcs.clone().map(|(arc, along)| self.room(arc, along)).fold(wanted, u32::min) as i32;
        arcs.for_each(|(arc, along)| self.push(arc, if along { amount } else { -amount }));
    }
}
