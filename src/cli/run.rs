//! `splc run`

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::progress::Progress;
use super::scope::Scope;
use super::{Input, Outcome, Status, console};
use crate::driver::{Compiler, Disk, PlannedSuite, Project, RunRequest};
use crate::generate::Walker;
use crate::logic::Observer;
use crate::run::{Batch, Behaviour, Campaign, Results, Shard, Timing, parse_duration, write_junit, write_result};
use crate::source::closest;
use crate::suite::results::TestResult;
use crate::suite::{Product, Test, counted};
use crate::syntax::Quoted;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The adapter: a program and its arguments. No shell is used
    #[arg(last = true, required = true, value_name = "ADAPTER")]
    adapter: Vec<OsString>,
    /// Only this test; may be given several times
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// How long to wait for each answer
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = parse_duration)]
    timeout: Duration,
    /// How long to wait for an adapter's first answer, if that is longer
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = parse_duration)]
    start_timeout: Duration,
    /// How much later than the model says a timer may be seen to expire
    #[arg(long, value_name = "TIME", default_value = "100ms", value_parser = parse_duration)]
    slack: Duration,
    /// How long to listen for a stray output at the end of a test; the default is 100ms for an entity, 10ms for a machine
    /// with outputs that come by themselves, and else no time
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    settle: Option<Duration>,
    /// Run so many adapters at once
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Run only the Kth of N equal parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// In place of the suites' tests, take random walks on their products for so long
    #[arg(long, value_name = "TIME", value_parser = parse_duration, conflicts_with_all = ["test", "tests", "shard"])]
    soak: Option<Duration>,
    /// Do not look for a shorter test after a failure
    #[arg(long)]
    no_shrink: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

impl Arguments {
    /// Whether the product gets every saved test that it can run, whichever products those were saved for.
    fn takes_any(&self) -> bool {
        self.target.tests.is_some() && self.target.scope.product.is_some()
    }
}

/// What `run` and `simulate` must agree on.
#[derive(Args)]
#[command(mut_arg("product", |product| {
    product.help("The product: a declared name, a configuration file, or the name of one of the suite's products")
}))]
pub struct Target {
    /// Take the tests from this file of saved suites or of traces
    #[arg(long, value_name = "FILE", conflicts_with = "SettingFlags")]
    tests: Option<String>,
    /// Only this suite; may be given several times
    #[arg(long, value_name = "NAME")]
    suite: Vec<String>,
    /// Multiply the model's timers by this
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = factor)]
    pub time_scale: f64,
    #[command(flatten)]
    scope: Scope,
}

impl Target {
    pub fn request(&self) -> RunRequest {
        RunRequest { suites: self.scope.request(&self.suite), saved: self.tests.clone() }
    }
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|factor: &f64| factor.is_finite() && *factor > 0.0).ok_or("expected a number above 0")
}

pub fn run(arguments: &Arguments) -> Outcome {
    let progress = Progress::start();
    let mut compiler = Compiler::new(&Disk).observed_by(&progress);
    let mut project = arguments.input.load(&mut compiler)?;
    let plan = compiler.plan(&mut project, &arguments.target.request());
    let walkers = match arguments.soak.filter(|_| plan.is_some()) {
        Some(_) => compiler.walkers(&mut project, &arguments.target.request().suites),
        None => Some(Vec::new()),
    };
    progress.clear();
    let (plan, walkers) = console::finish(&mut compiler, plan.zip(walkers))?;
    check_test_names(&plan, &arguments.test)?;
    if arguments.target.tests.is_none() && arguments.soak.is_none() {
        plan.iter().for_each(|planned| console::say(planned.built.suite.summary()));
    }
    let mut batches: Vec<_> = plan.iter().flat_map(|planned| batches(&project, planned, arguments)).collect();
    batches.iter().filter(|_| arguments.takes_any() && arguments.test.is_empty()).for_each(say_left_out);
    arguments.shard.iter().for_each(|shard| shard.narrow(&mut batches));
    // Adapters have process groups of their own, so a signal that ends splc would not reach them.
    let signalled = Arc::new(AtomicBool::new(progress.interrupted()));
    for signal in [SIGINT, SIGTERM] {
        _ = signal_hook::flag::register(signal, Arc::clone(&signalled));
    }
    let campaign = Campaign {
        batches: &batches,
        sources: compiler.sources(),
        command: &arguments.adapter,
        timing: Timing {
            timeout: arguments.timeout,
            start: arguments.start_timeout,
            slack: arguments.slack,
            settle: arguments.settle,
            scale: arguments.target.time_scale,
        },
        jobs: arguments.jobs.get(),
        shrinks: !arguments.no_shrink,
        is_interrupted: &|| signalled.load(Ordering::Relaxed),
    };
    let walkers: Vec<_> = plan.iter().zip(&walkers).flat_map(|(it, walker)| vec![walker; it.products.len()]).collect();
    let results = watch(&campaign, arguments.soak.map(|time| (&walkers[..], time)), arguments.json);
    conclude(&results, arguments, &compiler.inputs())
}

fn check_test_names(plan: &[PlannedSuite], names: &[String]) -> Result<(), Status> {
    let known = || plan.iter().flat_map(|planned| planned.built.suite.tests.iter()).map(|test| test.name.clone());
    let Some(name) = names.iter().find(|&name| known().all(|known| known != name)) else { return Ok(()) };
    let known: Vec<_> = known().collect();
    let hint = closest(name, known.iter().map(|name| name.as_str())).map(|near| format!("; did you mean `{near}`?"));
    let hint = hint.unwrap_or_else(|| "; a suite's tests depend on `--product` and on its settings".to_owned());
    Err(console::fail(Status::WrongUsage, format_args!("there is no test `{name}`{hint}")))
}

fn batches<'a>(project: &'a Project, planned: &'a PlannedSuite, arguments: &Arguments) -> Vec<Batch<'a>> {
    let (suite, is_saved) = (&planned.built.suite, arguments.target.tests.is_some());
    let batch = |product: &crate::check::Product| {
        let behaviour = Behaviour::new(project.subject(planned.built.model), &product.features);
        let is_chosen = |test: &Test| {
            (arguments.test.is_empty() || arguments.test.iter().any(|name| test.name == name))
                && (test.products.contains(&product.name.text)
                    || (arguments.takes_any() && behaviour.can_run(&test.steps)))
        };
        let chosen = suite.tests.iter().map(|test| is_chosen(&test)).collect();
        let product = Product::of(product.name.text.clone(), &product.features, &project.spec.features);
        Batch { suite, product, behaviour, chosen, is_saved }
    };
    planned.products.iter().map(batch).collect()
}

fn say_left_out(Batch { suite, product, chosen, .. }: &Batch) {
    let left_out = chosen.iter().filter(|&&chosen| !chosen).count();
    if left_out > 0 {
        let (suite, product, all) = (Quoted(&suite.suite), Quoted(&product.name), counted(chosen.len(), "saved test"));
        console::say(format_args!("{suite}: left out {left_out} of {all}, which {product} cannot run"));
    }
}

/// Runs the tests, and shows each result as it comes. A reader that goes away does not stop them.
fn watch(campaign: &Campaign, soak: Option<(&[&Walker], Duration)>, is_quiet: bool) -> Results {
    let (progress, total, mut done) = (Progress::start(), campaign.count_tests() as u64, 0);
    let (shares_terminal, started) = (io::stdout().is_terminal(), Instant::now());
    let on_result = |result: &TestResult| {
        let mut text = Vec::new();
        let mut show = || write_result(result, &mut text).and_then(|()| io::stdout().write_all(&text));
        if !is_quiet {
            _ = if shares_terminal { progress.aside(show) } else { show() };
        }
        done += 1;
        match soak {
            Some((_, time)) => progress.progress("seconds of walking", started.elapsed().as_secs(), time.as_secs()),
            None => progress.progress("running tests", done, total),
        }
    };
    let results = match soak {
        Some((walkers, time)) => campaign.soak(walkers, time, on_result),
        None => campaign.run(on_result),
    };
    progress.clear();
    results
}

fn conclude(results: &Results, arguments: &Arguments, inputs: &[PathBuf]) -> Outcome {
    let written =
        arguments.junit.iter().try_for_each(|path| console::save(path, inputs, |out| write_junit(results, out)));
    if arguments.json {
        console::print_json_lines([results])?;
    }
    console::say(results.summary);
    match results.summary {
        summary if summary.fail > 0 => Ok(Status::TestFailed),
        summary if summary.is_success() => written.map(|()| Status::Done),
        _ => Ok(Status::Inconclusive),
    }
}
