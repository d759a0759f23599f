//! Many tests over several adapters. Workers take tests from one queue, and results come out in the queue's order.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use itertools::Itertools;

use super::adapter::Adapter;
use super::behaviour::Behaviour;
use super::execute::{Execution, Judgement};
use super::protocol::Reset;
use super::results::{Location, Problem, Results, Summary, TestResult, Verdict};
use super::shrink::Shrinker;
use super::timing::Timing;
use crate::source::Sources;
use crate::suite::{Product, Step, Suite, Test, edition};

/// A system that fails more often than this has a fault that is easy to see.
const MOST_SHRUNK: usize = 10;

/// Tests of one suite on one product.
pub struct Batch<'a> {
    pub suite: &'a Suite,
    pub product: Product,
    pub behaviour: Behaviour<'a>,
    /// For each test of the suite, whether to run it.
    pub chosen: Vec<bool>,
    /// Whether the suite comes from a file, so that the model may have changed since.
    pub is_saved: bool,
}

/// One of several equal parts of a run.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Deals the chosen tests out in turn, and keeps this shard's.
    pub fn narrow(self, batches: &mut [Batch]) {
        let chosen = batches.iter_mut().flat_map(|batch| &mut batch.chosen).filter(|chosen| **chosen);
        chosen.enumerate().for_each(|(index, chosen)| *chosen = index % self.count == self.index);
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(part, count)| part.parse().ok().zip(count.parse().ok()));
        let (part, count): (usize, usize) =
            numbers.filter(|&(part, count)| (1..=count).contains(&part)).ok_or("expected K/N, with K from 1 to N")?;
        Ok(Self { index: part - 1, count })
    }
}

pub struct Campaign<'a> {
    pub batches: &'a [Batch<'a>],
    pub sources: &'a Sources,
    /// The adapter: a program and its arguments.
    pub command: &'a [OsString],
    pub timing: Timing,
    pub jobs: usize,
    pub shrinks: bool,
    pub is_interrupted: &'a (dyn Fn() -> bool + Sync),
}

impl Campaign<'_> {
    pub fn count_tests(&self) -> usize {
        self.batches.iter().flat_map(|batch| &batch.chosen).filter(|&&chosen| chosen).count()
    }

    /// Runs the tests, and tells `on_result` of each as soon as those before it are through.
    pub fn run(&self, on_result: impl FnMut(&TestResult) + Send) -> Results {
        let tests = self.batches.iter().flat_map(|batch| {
            batch
                .suite
                .tests
                .iter()
                .zip(&batch.chosen)
                .filter(|&(_, &chosen)| chosen)
                .map(move |(test, _)| (batch, test))
        });
        self.work_through(tests, Some(self.count_tests()), on_result)
    }

    /// `planned` is how many tests there are, if that is known.
    pub(super) fn work_through<'t>(
        &self,
        tests: impl Iterator<Item = (&'t Batch<'t>, Cow<'t, Test>)> + Send,
        planned: Option<usize>,
        mut on_result: impl FnMut(&TestResult) + Send,
    ) -> Results {
        let (started, queue) = (Instant::now(), Mutex::new(tests.enumerate()));
        let finished = Mutex::new((Vec::new(), BTreeMap::new(), &mut on_result));
        let (failures, cannot_start) = (&AtomicUsize::new(0), &AtomicBool::new(false));
        let next = || {
            let is_over = (self.is_interrupted)() || cannot_start.load(Ordering::Relaxed);
            if is_over { None } else { queue.lock().unwrap_or_else(PoisonError::into_inner).next() }
        };
        let work = |number| {
            let mut worker = Worker { campaign: self, number, adapter: None, failures, cannot_start };
            while let Some((index, result)) =
                next().and_then(|(at, (batch, test))| Some((at, worker.test(batch, test)?)))
            {
                let (results, waiting, on_result) = &mut *finished.lock().unwrap_or_else(PoisonError::into_inner);
                waiting.insert(index, result);
                while let Some(result) = waiting.remove(&results.len()) {
                    on_result(&result);
                    results.push(result);
                }
            }
            worker.adapter.into_iter().for_each(Adapter::dismiss);
        };
        std::thread::scope(|scope| {
            for number in 1..self.jobs.min(planned.unwrap_or(usize::MAX)) {
                // If the system has no more threads, the other workers do this one's share.
                _ = std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, move || work(number));
            }
            work(0);
        });
        let (mut results, waiting, on_result) = finished.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.extend(waiting.into_values().inspect(on_result));
        let products = self.batches.iter().map(|batch| &batch.product).unique_by(|product| &product.name);
        // A soak test that is interrupted has not run for its time.
        let planned = planned.unwrap_or(results.len() + usize::from((self.is_interrupted)()));
        let summary = Summary::of(&results, planned, started.elapsed().as_secs_f64());
        let models = self.batches.iter().map(|batch| batch.behaviour.subject.model).unique_by(|model| &model.name);
        let models = models.map(|model| (model.name.clone(), edition(model, self.sources))).collect();
        Results { summary, products: products.cloned().collect(), results, models }
    }
}

struct Worker<'a> {
    campaign: &'a Campaign<'a>,
    number: usize,
    adapter: Option<Adapter<'a>>,
    failures: &'a AtomicUsize,
    cannot_start: &'a AtomicBool,
}

impl Worker<'_> {
    /// Gives nothing if the run was interrupted.
    fn test(&mut self, batch: &Batch, test: Cow<Test>) -> Option<TestResult> {
        let (campaign, started) = (self.campaign, Instant::now());
        let Judgement { verdict, problem } = if batch.is_saved && !batch.behaviour.can_run(&test.steps) {
            without_steps(Verdict::Inconclusive, "the model no longer has this test for this product".to_owned())
        } else {
            self.execute(batch, &test, &test.steps)?
        };
        let seconds = started.elapsed().as_secs_f64();
        let shrinks = verdict == Verdict::Fail && campaign.shrinks;
        let failure =
            problem.as_ref().filter(|_| shrinks && self.failures.fetch_add(1, Ordering::Relaxed) < MOST_SHRUNK);
        let shorter = failure.and_then(|failure| {
            let fails = |steps: &[Arc<Step>]| {
                self.execute(batch, &test, steps).filter(|judged| judged.verdict == Verdict::Fail)?.problem
            };
            let until = Instant::now() + campaign.timing.timeout;
            Shrinker::new(&batch.behaviour, failure, until, campaign.is_interrupted, fails).shrink()
        });
        let locate = |problem: Problem| {
            let span = batch.behaviour.span_of(&problem.steps);
            Box::new(Problem { location: span.map(|span| locate(span, campaign.sources)), ..problem })
        };
        Some(TestResult {
            suite: batch.suite.suite.clone(),
            model: batch.suite.model.clone(),
            product: batch.product.name.clone(),
            test: test.name.clone(),
            tags: test.tags.clone(),
            verdict,
            steps: problem.as_ref().map_or(test.steps.len(), |problem| problem.steps.len()),
            seconds,
            problem: problem.map(locate),
            shorter: shorter.map(locate),
        })
    }

    /// An adapter that breaks is ended, and the next test gets a new one.
    fn execute(&mut self, batch: &Batch, test: &Test, steps: &[Arc<Step>]) -> Option<Judgement> {
        let Campaign { command, timing, is_interrupted, .. } = *self.campaign;
        let mut adapter = match self.adapter.take().map_or_else(|| Adapter::start(command, is_interrupted), Ok) {
            Ok(adapter) => adapter,
            Err(error) => {
                self.cannot_start.store(true, Ordering::Relaxed);
                let program = command.first().map(|program| program.to_string_lossy()).unwrap_or_default();
                let hint = if program.contains(' ') { "; no shell is used, so give each word by itself" } else { "" };
                return Some(without_steps(
                    Verdict::Error,
                    format!("cannot start the adapter {program:?}: {error}{hint}"),
                ));
            }
        };
        let (features, inputs) =
            (Cow::Borrowed(&batch.product.features[..]), steps.first().map(|it| it.inputs.clone()));
        let reset =
            Reset { test: test.name.clone(), features, worker: self.number, inputs: inputs.unwrap_or_default() };
        let judgement = Execution::new(&mut adapter, &batch.behaviour, timing).run(reset, steps)?;
        self.adapter = Some(adapter).filter(|_| judgement.verdict != Verdict::Error);
        Some(judgement)
    }
}

fn without_steps(verdict: Verdict, message: String) -> Judgement {
    Judgement { verdict, problem: Some(Problem { message, ..Problem::default() }) }
}

fn locate(span: crate::source::Span, sources: &Sources) -> Location {
    let file = &sources[span.file];
    let (line, column) = file.position(span.start);
    let before = file.text.get(..span.start as usize).unwrap_or_default();
    // A label or a keyword may stand before the place. Another tool's file may have no such end for miles.
    let start = before.rfind(['\n', '{', '}', ';']).map(|end| end + 1).filter(|start| before.len() - start < 60);
    let rest = &file.text[start.unwrap_or(before.len())..];
    let source = super::adapter::excerpt(rest.lines().next().unwrap_or_default().trim());
    Location { file: file.path.display().to_string(), line, column, source }
}
