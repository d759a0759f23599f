//! `splc explore`

use std::io::{self, Write};

use clap::Args;
use itertools::Itertools;

use super::progress::Progress;
use super::{Input, Outcome, Status, console};
use crate::driver::{Compiler, Disk};
use crate::generate::{Census, Obstacle, Total};
use crate::syntax::Quoted;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The model to explore
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only for this product: a declared name, or a configuration file
    #[arg(long, value_name = "NAME")]
    product: Option<String>,
    /// Stop after 200,000 states for each unit of this, or about a minute of counting markings
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    effort: u32,
    /// The most memory for counting a net's markings, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..))]
    memory: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let progress = Progress::start();
    let mut compiler = Compiler::new(&Disk).observed_by(&progress);
    let mut project = arguments.input.load(&mut compiler)?;
    let (model, product) = (arguments.model.as_deref(), arguments.product.as_deref());
    let memory = (arguments.memory as usize).saturating_mul(1 << 20);
    let census = compiler.explore(&mut project, model, product, arguments.effort, memory);
    progress.clear();
    let census = console::finish(&mut compiler, census)?;
    if arguments.json {
        console::print_json_lines([&census])?;
    } else {
        console::print(|out| write_text(&census, out))?;
    }
    if !census.complete {
        console::say(format!("this is not all: {}", shortfall(&census, arguments.memory)));
    }
    Ok(if census.complete { Status::Done } else { Status::Undecided })
}

fn write_text(census: &Census, out: &mut dyn Write) -> io::Result<()> {
    /// More places than this with the same range are counted, and not named.
    const MOST_NAMED: usize = 12;
    let counted = |count: &Total, noun| format!("{} {noun}{}", count.0, if *count == 1_u8.into() { "" } else { "s" });
    let (states, edges) = (counted(&census.states, "state"), counted(&census.edges, "edge"));
    writeln!(out, "{}: {states}, {edges}, {}", Quoted(&census.model), counted(&census.dead_ends, "dead end"))?;
    let mut alike = census.bounds.values().filter(|_| census.net.is_some()).counts();
    alike.retain(|_, &mut places| places > MOST_NAMED);
    for (name, [least, greatest]) in census.bounds.iter().filter(|(_, range)| !alike.contains_key(range)) {
        writeln!(out, "  {} is in {least}..{greatest}", name.escape_debug())?;
    }
    for ([least, greatest], places) in census.bounds.values().unique().filter_map(|it| Some((it, alike.get(it)?))) {
        writeln!(out, "  {places} places are in {least}..{greatest}")?;
    }
    match census.net.as_ref().map(|net| &net.never_enabled[..]) {
        Some(names @ [_, ..]) => {
            writeln!(out, "  never enabled: {}", names.iter().map(|name| Quoted(name)).format(", "))
        }
        _ => Ok(()),
    }
}

fn shortfall(census: &Census, memory: u32) -> String {
    match census.net.as_ref().and_then(|net| net.stopped_by.as_ref()) {
        None => {
            let inputs = census.sampled.iter().map(|name| Quoted(name)).join(", ");
            let values = (!inputs.is_empty()).then(|| format!("a few values stand for all those of {inputs}"));
            let states =
                "there are more states than `--effort` allows, so only those on a way to each transition count";
            values.into_iter().chain((!census.has_every_step).then(|| states.to_owned())).join("; ")
        }
        Some(Obstacle::Effort) => "counting the rest takes more than `--effort` allows, or was interrupted".into(),
        Some(Obstacle::Memory) => format!("the rest does not fit in {memory} MiB; `--memory` raises that"),
        Some(Obstacle::TooManyTokens(place)) => format!("{} gets more than {} tokens", Quoted(place), u32::MAX),
        Some(Obstacle::Unbounded(place)) => {
            format!("the net is unbounded: {} can get any number of tokens", Quoted(place))
        }
    }
}
