//! The tests that `extend` names: which still run, and along which path.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Job;
use super::chosen::Chosen;
use crate::check::WrittenTest;
use crate::explore::{Edge, EdgeId};
use crate::logic::{Assignment, Condition, Conditions, Configurator};
use crate::suite::{Dropped, Matcher, Replay};

/// How many of the paths that match one test are looked at.
const MOST_PATHS: usize = 32;

/// One path of a kept test.
pub struct Kept {
    pub name: SmolStr,
    pub doc: Option<Box<str>>,
    /// The test's index among those kept. It has several paths if products differ in data that it does not show.
    pub test: usize,
    pub path: Vec<EdgeId>,
    pub condition: Condition,
}

/// Keeps each earlier test that one of the suite's products can run within its settings.
pub fn keep(
    job: &Job,
    replay: &Replay,
    chosen: Option<&[Chosen]>,
    conditions: &mut Conditions,
) -> (Vec<Kept>, Vec<Dropped>) {
    if job.earlier.is_empty() {
        return (Vec::new(), Vec::new());
    }
    let configurator = Configurator::new(job.features, conditions, job.settings.within);
    let mut keeper = Keeper::new(replay, chosen, configurator, conditions);
    let (mut kept, mut dropped, mut names, mut paths) =
        (Vec::<Kept>::new(), Vec::new(), FxHashSet::default(), FxHashSet::default());
    for test in job.earlier {
        match keeper.path(test) {
            Ok(path) if !paths.insert((test.name.text.clone(), path.clone())) => {}
            Ok(path) => {
                // Of two different tests with one name, the second is named afresh.
                let name = Some(test.name.text.clone()).filter(|name| names.insert(name.clone())).unwrap_or_default();
                let index = kept.last().map_or(0, |last| last.test + 1);
                for path in keeper.paths_like(test, path) {
                    let condition = replay.goals.graph.condition_of(&path, keeper.conditions);
                    kept.push(Kept { name: name.clone(), doc: test.doc.clone(), test: index, path, condition });
                }
            }
            Err(reason) => dropped.push(Dropped { test: test.name.text.clone(), reason }),
        }
    }
    (kept, dropped)
}

pub struct Keeper<'a> {
    replay: &'a Replay<'a>,
    chosen: Option<&'a [Chosen]>,
    pub conditions: &'a mut Conditions,
    pub configurator: Configurator,
}

impl<'a> Keeper<'a> {
    /// For the chosen products or, without any, for the configurator's.
    pub fn new(
        replay: &'a Replay<'a>,
        chosen: Option<&'a [Chosen]>,
        configurator: Configurator,
        conditions: &'a mut Conditions,
    ) -> Self {
        Self { replay, chosen, conditions, configurator }
    }

    /// The likeliest path that matches a test or, if that cannot be kept, one that other products take.
    fn path(&mut self, test: &WrittenTest) -> Result<Vec<EdgeId>, String> {
        let matcher = self.matcher();
        let likeliest = matcher.path(&test.steps, |_| true).filter(|path| self.runner(path).is_some());
        let mut objection = match likeliest.map(|path| self.whole(path)) {
            Some(Ok(path)) => return Ok(path),
            other => other.and_then(Result::err),
        };
        let able = matcher
            .condition(&test.steps, self.conditions, &mut self.configurator)
            .map_err(|mismatch| format!("no product of this suite {}", matcher.explain(&mismatch, &test.steps)))?;
        for path in self.paths_in(test, able) {
            match self.whole(path) {
                Ok(path) => return Ok(path),
                Err(another) => objection = objection.or(Some(another)),
            }
        }
        Err(objection.unwrap_or("no product of this suite can run it").to_owned())
    }

    /// The paths that a test takes in the products that satisfy `untried`.
    fn paths_in(&mut self, test: &WrittenTest, mut untried: Condition) -> Vec<Vec<EdgeId>> {
        let (matcher, mut paths) = (self.matcher(), Vec::new());
        while paths.len() < MOST_PATHS
            && let Some(product) = self.satisfying(untried)
            && let Some(path) = matcher.path(&test.steps, |edge| self.conditions.holds(edge.condition, &product))
        {
            let tried = matcher.graph.condition_of(&path, self.conditions);
            untried = self.conditions.and([untried, !tried]);
            paths.push(path);
        }
        paths
    }

    /// A test's path, and those on which other products take the same rules for it.
    fn paths_like(&mut self, test: &WrittenTest, first: Vec<EdgeId>) -> Vec<Vec<EdgeId>> {
        let (matcher @ Matcher { model, graph }, mut paths) = (self.matcher(), vec![first]);
        let own = graph.condition_of(&paths[0], self.conditions);
        if own != Condition::TRUE && !model.is_plain() {
            let able = matcher.condition(&test.steps, self.conditions, &mut self.configurator);
            let others = self.conditions.and([able.unwrap_or(Condition::FALSE), !own]);
            let rules = |path: &[EdgeId]| path.iter().map(|&edge| &graph.edges[edge].rules).collect_vec();
            for path in self.paths_in(test, others) {
                paths.extend(
                    self.whole(path).ok().filter(|path| rules(path) == rules(&paths[0]) && !paths.contains(path)),
                );
            }
        }
        paths
    }

    fn matcher(&self) -> Matcher<'a> {
        Matcher { model: self.replay.goals.model, graph: self.replay.goals.graph }
    }

    /// The path as a whole test, or why it is none.
    pub fn whole(&mut self, path: Vec<EdgeId>) -> Result<Vec<EdgeId>, &'static str> {
        let path = self.ended(path).ok_or("no final state can be reached after it")?;
        self.replay.objection(&path).map_or(Ok(path), Err)
    }

    fn runner(&mut self, path: &[EdgeId]) -> Option<Assignment> {
        let condition = self.replay.goals.graph.condition_of(path, self.conditions);
        self.satisfying(condition)
    }

    fn satisfying(&mut self, condition: Condition) -> Option<Assignment> {
        match self.chosen {
            Some(chosen) => chosen
                .iter()
                .map(|chosen| &chosen.product)
                .find(|product| self.conditions.holds(condition, product))
                .cloned(),
            None => self.configurator.find(self.conditions, condition).model(),
        }
    }

    /// The path, carried on by a shortest way to where a test may end, if it stops short of that.
    fn ended(&mut self, path: Vec<EdgeId>) -> Option<Vec<EdgeId>> {
        /// How many ways on are tried, each with its own products.
        const MOST_TRIES: usize = 10_000;
        let (graph, scope) = (self.replay.goals.graph, self.replay.scope);
        let mut seen = FxHashMap::<_, Vec<Condition>>::default();
        let mut queue = VecDeque::from([path]);
        for _ in 0..MOST_TRIES {
            let path = queue.pop_front()?;
            if self.replay.may_end(&path) {
                return Some(path);
            }
            let at = graph.end_of(&path);
            let is_open = |edge: &Edge| {
                !edge.is_refusal() && !scope.avoids_edge(edge) && !scope.avoids_node(&graph.nodes[edge.to])
            };
            for &edge in graph.leaving[at].iter().filter(|&&edge| is_open(&graph.edges[edge])) {
                let longer = [&path[..], &[edge]].concat();
                let condition = graph.condition_of(&longer, self.conditions);
                let earlier = seen.entry(graph.edges[edge].to).or_default();
                let needs_less = |&other: &Condition| self.conditions.asks_no_more(other, condition);
                if !earlier.iter().any(needs_less) && self.satisfying(condition).is_some() {
                    earlier.push(condition);
                    queue.push_back(longer);
                }
            }
        }
        None
    }
}
