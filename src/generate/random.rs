//! Seeded walks that real products can run, and the goals of `random`: such walks, far apart from each other.
//!
//! A walk is on the course, so it keeps to the suite's settings, and on one product's legs. It takes each next step by its
//! weight, among those after which it can still end in time. Each new test is the one of several fresh walks whose
//! transitions differ most, by Jaccard distance, from those of the nearest earlier test. That is adaptive random testing
//! (Chen, Leung and Mak, 2004).

use cranelift_entity::{EntityRef, SecondaryMap};
use fastrand::Rng;
use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Job;
use super::reach::{Distances, Router, Visits};
use super::usage::{Usage, probabilities};
use crate::check::{Criterion, DataChoice};
use crate::explore::activity::{Run, cases};
use crate::explore::{EdgeId, Exploration, Graph, InProduct};
use crate::goals::{Course, Goals, LegId, Limits, Listing, Move, Scope, Side};
use crate::ir::{Model, RuleId};
use crate::logic::{Assignment, Conditions, Configurator, Lit};
use crate::source::{Code, Diagnostic};
use crate::suite::{Scenarios, Steps, Test};

/// Unless `max_tests` and `max_steps` say otherwise.
const TESTS: u32 = 100;
const STEPS: u32 = 50;

/// A model's graph, ready for walks.
pub struct Walker {
    graph: Graph,
    course: Course,
    limits: Limits,
    shares: SecondaryMap<EdgeId, f64>,
    pub seed: u64,
}

/// The legs that one product has, and its shortest ways to an end.
pub struct Ground {
    open: FixedBitSet,
    to_end: Distances,
    can_start: bool,
}

impl Ground {
    pub fn has_tests(&self) -> bool {
        self.can_start
    }
}

impl Walker {
    /// For walks that go on past the initial state, and that leave races between timers alone.
    pub fn endless(job: &Job, conditions: &mut Conditions) -> Result<Self, Box<Diagnostic>> {
        let model = job.model;
        // An activity's graph has only the runs that its criteria list.
        let mut every_flow = job.settings.clone();
        every_flow.cover = vec![Criterion::Transitions];
        let settings = Some(if model.activity().is_some() { &every_flow } else { job.settings });
        let graph =
            Graph::new(model, conditions, &Exploration { data: job.settings.data, settings, ..job.exploration(&[]) });
        let usage = Usage::new(job, &graph, conditions)?;
        let mut scope = job.pruned(Scope::new(model, job.settings)?, usage.as_ref(), &graph);
        scope.round_trips = false;
        Ok(Self::new(job, graph.without_races(model).unwrap_or(graph), &scope))
    }

    fn new(job: &Job, graph: Graph, scope: &Scope) -> Self {
        let (model, seed) = (job.model, job.settings.seed);
        let course = Course::new(&Goals::elements(model, &graph), scope, &[]);
        Self { shares: probabilities(model, &graph), graph, course, limits: scope.limits, seed }
    }

    pub fn ground(&self, product: &Assignment, conditions: &Conditions) -> Ground {
        let (holds, legs) = (conditions.evaluate(std::slice::from_ref(product)), &self.course.legs);
        let mut open = FixedBitSet::with_capacity(legs.len());
        open.extend(legs.keys().filter(|&leg| holds(legs[leg].condition) != 0).map(LegId::index));
        let is_step = |leg: LegId| matches!(legs[leg].kind, Move::Step(edge) if self.shares[edge] > 0.0);
        let router = Router::new(&self.course, &self.graph, self.limits, &open);
        let can_start = legs.keys().any(|leg| is_step(leg) && router.is_near(leg));
        Ground { to_end: router.to_end, open, can_start }
    }

    /// A walk as a test without a name. An activity's gets its values here, and is `None` if none are found.
    pub fn test(&self, model: &Model, path: &[EdgeId], product: InProduct, seed: u64) -> Option<Test> {
        let mut spelling = Steps::new(model, &self.graph);
        let steps = match Scenarios::new(model).zip(self.graph.runs.as_ref()) {
            None => path.iter().map(|&edge| spelling.step(edge)).collect(),
            Some((mut scenarios, runs)) => {
                let run = Run { events: runs.along(path).collect(), product, is_free: true };
                let case = cases(model, &[run], (DataChoice::Count(1), seed), 0).pop()?.all.pop()?;
                scenarios.steps(runs.along(path), &case)
            }
        };
        Some(Test { tags: spelling.tags(path), steps, ..Test::default() })
    }

    /// A test that wanders for `length` steps, if it can, and then takes a shortest way to an end.
    pub fn walk(&self, ground: &Ground, length: u32, rng: &mut Rng) -> Option<Vec<EdgeId>> {
        let (course, most) = (&self.course, self.limits.steps.unwrap_or(u32::MAX));
        let (mut spot, mut path, mut visits) =
            (Course::start(), Vec::new(), Visits::new(course, &self.graph, self.limits));
        while path.len() < length as usize {
            let options = course.beside(spot, Side::After).iter().filter_map(|&id| {
                let leg = &course.legs[id];
                let fits = path.len() as u32 + leg.steps + ground.to_end.get(leg.to)? <= most;
                let weight = match leg.kind {
                    Move::Step(edge) => self.shares[edge],
                    kind => f64::from(u8::from(kind != Move::End)),
                };
                (weight > 0.0 && fits && ground.open.contains(id.index()) && visits.allows(id)).then_some((id, weight))
            });
            let Some(leg) = draw(&options.collect_vec(), rng) else { break };
            visits.take(leg);
            path.extend(course.edges(&[leg]));
            spot = course.legs[leg].to;
        }
        let rest = ground.to_end.walk(course, spot);
        path.extend(course.edges(&rest));
        (!path.is_empty() && rest.iter().all(|&leg| visits.take(leg))).then_some(path)
    }
}

fn draw(options: &[(LegId, f64)], rng: &mut Rng) -> Option<LegId> {
    let mut left = rng.f64() * options.iter().map(|&(_, weight)| weight).sum::<f64>();
    let is_drawn = |&&(_, weight): &&(LegId, f64)| {
        left -= weight;
        left < 0.0
    };
    options.iter().find_or_last(is_drawn).map(|&(leg, _)| leg)
}

/// Walks on the given products or, without any, on random ones. A small model may have fewer than are asked for.
pub fn listing(
    job: &Job,
    (graph, scope): (&Graph, &Scope),
    products: &[Assignment],
    conditions: &Conditions,
) -> Result<Listing, Box<Diagnostic>> {
    const PRODUCTS: usize = 64;
    const CANDIDATES: usize = 8;
    /// A walk is compared with so many of the latest tests.
    const NEIGHBOURS: usize = 100;
    /// So many rounds in a row without a new walk end the search.
    const PATIENCE: usize = 200;
    let (settings, mut rng) = (job.settings, Rng::with_seed(job.settings.seed));
    let (count, longest) = size(job)?;
    let products = match products {
        [] => {
            let mut configurator = Configurator::new(job.features, conditions, settings.within);
            (0..PRODUCTS).filter_map(|_| random_product(job, &mut configurator, &mut rng)).unique().collect()
        }
        given => given.to_vec(),
    };
    let walker = Walker::new(job, graph.clone(), scope);
    let grounds = products.iter().map(|product| walker.ground(product, conditions)).collect_vec();
    let (mut tests, mut idle) = (IndexMap::<Vec<EdgeId>, Vec<RuleId>, FxBuildHasher>::default(), 0);
    while tests.len() < count && idle < PATIENCE && !grounds.is_empty() && !job.observer.interrupted() {
        let fresh = (0..CANDIDATES).filter_map(|_| {
            let ground = &grounds[rng.u32(..grounds.len() as u32) as usize];
            let path = walker.walk(ground, rng.u32(1..=longest), &mut rng).filter(|path| !tests.contains_key(path))?;
            let rules = path.iter().flat_map(|&edge| graph.edges[edge].rules.iter().copied());
            let rules = rules.sorted_unstable().dedup().collect_vec();
            let apart = tests.values().rev().take(NEIGHBOURS).map(|other| distance(&rules, other)).fold(1.0, f64::min);
            Some((apart, path, rules))
        });
        let farthest = fresh.max_by(|a, b| a.0.total_cmp(&b.0).then(a.2.len().cmp(&b.2.len())));
        idle = if farthest.is_some() { 0 } else { idle + 1 };
        tests.extend(farthest.map(|(_, path, rules)| (path, rules)));
    }
    Ok(Listing { criterion: Criterion::Random, paths: tests.into_keys().collect(), shortfall: None })
}

/// How many walks to make, and how long they may wander.
fn size(job: &Job) -> Result<(usize, u32), Box<Diagnostic>> {
    const MOST_STEPS: u64 = 10_000_000;
    let settings = job.settings;
    let (count, longest) = (settings.max_tests.unwrap_or(TESTS), settings.max_steps.unwrap_or(STEPS));
    if u64::from(count) * u64::from(longest) <= MOST_STEPS * u64::from(settings.effort) {
        return Ok((count as usize, longest));
    }
    let error = Diagnostic::new(Code::SuiteTooLarge, format!("{count} walks of up to {longest} steps are too many"));
    let error = settings.point_at("cover", error, &format!("the limit is {MOST_STEPS} steps, times `effort`"));
    Err(Box::new(error.help("lower `max_tests` or `max_steps`; `splc run --soak` walks without end")))
}

/// Features are decided in a random order, each at random where propagation leaves a choice.
fn random_product(job: &Job, configurator: &mut Configurator, rng: &mut Rng) -> Option<Assignment> {
    let mut wishes: Vec<Lit> = job.features.visible().map(|(var, _)| var.is(rng.bool())).collect();
    rng.shuffle(&mut wishes);
    configurator.propagator.undo_to(0);
    wishes.retain(|&wish| configurator.propagator.assume(&[wish]));
    // Propagation can miss a conflict, and then fewer wishes have to do.
    let lengths = std::iter::successors(Some(wishes.len()), |&length| (length > 0).then_some(length / 2));
    let model = lengths.into_iter().find_map(|length| configurator.solve(&wishes[..length]).model())?;
    Some(model.truncated(job.features.features.len()))
}

/// Of two sorted sets, the share of their union that is in only one.
fn distance(one: &[RuleId], other: &[RuleId]) -> f64 {
    let union = one.iter().merge(other).dedup().count();
    (2 * union - one.len() - other.len()) as f64 / union as f64
}
