//! Orders blocks so that each transition spans few of them, which tends to keep a decision diagram small.
//!
//! From several starts, FORCE (Aloul, Markov and Sakallah, 2003) pulls each block to the middle of its transitions.
//! Sifting then moves one block at a time to where the sum of the spans is least.

use itertools::Itertools;

use super::net::Incidence;
use super::partition::{Partition, positions};

const MOST_STARTS: usize = 8;
const FORCE_ROUNDS: usize = 30;
const SIFTING_ROUNDS: usize = 4;
/// How far a block moves in one go.
const REACH: usize = 24;
/// After this much work no further start is tried.
const ENOUGH_WORK: usize = 2 << 20;

/// The blocks from the top level down. Saturation does best when most transitions lie wholly in the lower levels.
pub(super) fn arrange(partition: &Partition, net: &Incidence) -> Partition {
    let graph = Hypergraph::new(partition, net);
    let mut random = fastrand::Rng::with_seed(0);
    let work = graph.edges.iter().map(Vec::len).sum::<usize>() * REACH.min(partition.len()) * 8;
    let lines = (0..(ENOUGH_WORK / work.max(1)).clamp(2, MOST_STARTS)).map(|start| {
        let order = if start == 0 { (0..partition.len()).collect() } else { graph.breadth_first(&mut random) };
        let mut line = graph.force(Line::new(&graph, order));
        line.sift();
        line
    });
    let Some(Line { mut order, ends, .. }) = lines.min_by_key(|line| line.spans) else { return Vec::new() };
    if ends.iter().map(|&(first, last)| first + last + 1).sum::<usize>() < ends.len() * order.len() {
        order.reverse();
    }
    order.into_iter().map(|block| partition[block].clone()).collect()
}

struct Hypergraph {
    /// The different sets of blocks that transitions touch.
    edges: Vec<Vec<usize>>,
    edges_of: Vec<Vec<usize>>,
}

impl Hypergraph {
    fn new(partition: &Partition, net: &Incidence) -> Self {
        let positions = positions(partition);
        let touched = net.transitions.iter().map(|touches| {
            touches.iter().map(|&(place, _)| positions[place].0).sorted_unstable().dedup().collect_vec()
        });
        let edges = touched.filter(|blocks| blocks.len() > 1).sorted_unstable().dedup().collect_vec();
        let mut edges_of = vec![Vec::new(); partition.len()];
        for (edge, blocks) in edges.iter().enumerate() {
            blocks.iter().for_each(|&block| edges_of[block].push(edge));
        }
        Self { edges, edges_of }
    }

    /// Each connected part in turn, outwards from a random block.
    fn breadth_first(&self, random: &mut fastrand::Rng) -> Vec<usize> {
        let mut roots = (0..self.edges_of.len()).collect_vec();
        random.shuffle(&mut roots);
        let (mut is_placed, mut is_followed) = (vec![false; roots.len()], vec![false; self.edges.len()]);
        let (mut order, mut done) = (Vec::new(), 0);
        for root in roots {
            order.extend((!std::mem::replace(&mut is_placed[root], true)).then_some(root));
            while let Some(&block) = order.get(done) {
                done += 1;
                let edges =
                    self.edges_of[block].iter().filter(|&&edge| !std::mem::replace(&mut is_followed[edge], true));
                let neighbours = edges.flat_map(|&edge| &self.edges[edge]).copied();
                order.extend(neighbours.filter(|&next| !std::mem::replace(&mut is_placed[next], true)));
            }
        }
        order
    }

    fn force<'g>(&'g self, start: Line<'g>) -> Line<'g> {
        let lines = std::iter::successors(Some(start), |line| {
            let middle = |edge: &Vec<usize>| edge.iter().map(|&it| line.position[it] << 10).sum::<usize>() / edge.len();
            let middles = self.edges.iter().map(middle).collect_vec();
            let pull = |&block: &usize| {
                let edges = &self.edges_of[block];
                edges.iter().map(|&edge| middles[edge]).sum::<usize>().checked_div(edges.len())
            };
            let order = line.order.iter().copied().sorted_by_cached_key(pull).collect_vec();
            (order != line.order).then(|| Line::new(self, order))
        });
        lines.take(FORCE_ROUNDS).min_by_key(|line| line.spans).expect("there is the start")
    }
}

struct Line<'g> {
    graph: &'g Hypergraph,
    order: Vec<usize>,
    position: Vec<usize>,
    /// Each edge's first and last position.
    ends: Vec<(usize, usize)>,
    spans: usize,
}

impl<'g> Line<'g> {
    fn new(graph: &'g Hypergraph, order: Vec<usize>) -> Self {
        let mut position = vec![0; order.len()];
        order.iter().enumerate().for_each(|(at, &block)| position[block] = at);
        let ends = graph.edges.iter().flat_map(|edge| edge.iter().map(|&it| position[it]).minmax().into_option());
        let ends = ends.collect_vec();
        Self { graph, spans: ends.iter().map(|(first, last)| last - first).sum(), order, position, ends }
    }

    fn sift(&mut self) {
        for _ in 0..SIFTING_ROUNDS {
            let before = self.spans;
            for block in 0..self.order.len() {
                let start = self.position[block];
                let (low, high) = (start.saturating_sub(REACH), (start + REACH).min(self.order.len() - 1));
                let mut best = (self.spans, start);
                self.shift(block, low);
                for at in low..=high {
                    self.shift(block, at);
                    best = if self.spans < best.0 { (self.spans, at) } else { best };
                }
                self.shift(block, best.1);
            }
            if self.spans == before {
                break;
            }
        }
    }

    fn shift(&mut self, block: usize, to: usize) {
        while self.position[block] != to {
            self.swap(self.position[block] - usize::from(self.position[block] > to));
        }
    }

    /// Swaps the blocks at a position and the next. An edge that has both keeps its ends.
    fn swap(&mut self, at: usize) {
        let (upper, lower) = (self.order[at], self.order[at + 1]);
        for (moved, other, from, to) in [(upper, lower, at, at + 1), (lower, upper, at + 1, at)] {
            for &edge in &self.graph.edges_of[moved] {
                let (first, last) = self.ends[edge];
                if (first == from || last == from) && self.graph.edges[edge].binary_search(&other).is_err() {
                    let ends = if first == from { (to, last) } else { (first, to) };
                    self.spans = self.spans + (ends.1 - ends.0) - (last - first);
                    self.ends[edge] = ends;
                }
            }
            (self.order[to], self.position[moved]) = (moved, to);
        }
    }
}
