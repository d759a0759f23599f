//! Whether a suite kills a mutant.
//!
//! A mutant does what the right model does until a test comes to its fault. So it is only played from each such step, until
//! it is killed or is back where the right model is. That makes the cost of a mutant independent of the suite's length.

use itertools::Itertools;
use smallvec::smallvec;

use super::Run;
use super::player::{Belief, Player, Stage};
use crate::explore::{EdgeId, Graph, InProduct, Lists};
use crate::logic::{Assignment, Conditions};

/// The tests, each once for every product that it is run on.
pub struct Runs<'a> {
    products: &'a [Assignment],
    runs: Vec<Run>,
    /// For each edge, the index of each run that takes it and of the step, in order.
    uses: Lists<EdgeId, (usize, usize)>,
}

impl<'a> Runs<'a> {
    pub(super) fn new(graph: &Graph, products: &'a [Assignment], runs: Vec<Run>) -> Self {
        let steps = runs.iter().map(|run| &run.path).enumerate();
        let steps = steps.flat_map(|(run, path)| path.iter().enumerate().map(move |(at, &edge)| (edge, (run, at))));
        Self { products, uses: Lists::grouped(graph.edges.len(), steps), runs }
    }

    pub fn takes(&self, edge: EdgeId) -> bool {
        !self.uses[edge].is_empty()
    }

    /// `edges` are those on which the mutant may first go wrong.
    pub fn kill<P: Player>(
        &self,
        (stage, player): (&Stage, &P),
        edges: impl Iterator<Item = EdgeId>,
        conditions: &Conditions,
    ) -> bool {
        let mut played = (0, 0);
        for &(run, first) in edges.map(|edge| &self.uses[edge]).kmerge() {
            if (run, first) < played {
                continue;
            }
            let (path, product) = (&self.runs[run].path, &self.products[self.runs[run].product]);
            let has = &mut InProduct { product, conditions };
            let mut belief: Belief<_> = smallvec![player.at(stage.graph.edges[path[first]].from)];
            for (at, &edge) in path.iter().enumerate().skip(first) {
                (belief, played) = (stage.advance(player, &belief, edge, has).0, (run, at + 1));
                if belief.is_empty() {
                    // The mutant might have been somewhere else all along, with nothing to show it.
                    if !stage.is_ambiguous || stage.kills(player, path, has) {
                        return true;
                    }
                    played = (run + 1, 0);
                    break;
                } else if belief.len() == 1 && belief[0] == player.at(stage.graph.edges[edge].to) {
                    break;
                }
            }
        }
        false
    }
}
