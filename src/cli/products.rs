//! `splc products`

use std::io::{self, Write};

use clap::{Args, Subcommand};
use serde_json::json;

use super::progress::Progress;
use super::{Input, Outcome, Status, console};
use crate::driver::{
    Compiler, Disk, FeatureFinding, FindingKind, Flag, Over, ProductRequest, Project, Reasons, Sampling,
};
use crate::emit::{Plain, write_product};
use crate::logic::TooHard;
use crate::suite::{Product, counted, measure};
use crate::syntax::Quoted;

#[derive(Subcommand)]
pub enum Question {
    /// Print the exact number of products
    Count(Count),
    /// Print every product
    List(List),
    /// Find the core, dead and false-optional features, and the constraints to blame
    #[command(alias = "analyse")]
    Analyze(Analyze),
    /// Choose few products that have every valid pair, or triple, of feature values
    Sample(Sample),
}

#[derive(Args)]
struct Products {
    #[command(flatten)]
    input: Input,
    /// Only products that satisfy this
    #[arg(long = "where", value_name = "CONDITION")]
    within: Option<String>,
    /// Only this product: a declared name, or a configuration file
    #[arg(long, value_name = "NAME")]
    product: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Count {
    #[command(flatten)]
    products: Products,
    /// Give up after work in proportion to this; the default, 1, is a few seconds
    #[arg(long, value_name = "N")]
    effort: Option<String>,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    products: Products,
    /// Stop after so many products
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Args)]
pub struct Analyze {
    #[command(flatten)]
    products: Products,
    /// Only name the features, without the constraints to blame
    #[arg(long)]
    no_reasons: bool,
}

#[derive(Args)]
pub struct Sample {
    #[command(flatten)]
    products: Products,
    /// How many features an interaction has: 1, 2 or 3
    #[arg(long, value_name = "T", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=3))]
    strength: u8,
    /// The features whose interactions to cover
    #[arg(long, value_enum, value_name = "FEATURES", ignore_case = true, default_value = "all")]
    over: Over,
    /// Products to keep and build on: declared names, configuration files, or saved samples or suites (.json)
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    from: Vec<String>,
    /// The same input, seed and effort give the same bytes
    #[arg(long, value_name = "N")]
    seed: Option<String>,
    /// The search for a smaller sample works in proportion to this; the default is 1
    #[arg(long, value_name = "N")]
    effort: Option<String>,
}

pub fn run(question: &Question) -> Outcome {
    match question {
        Question::Count(arguments) => count(arguments),
        Question::List(arguments) => list(arguments),
        Question::Analyze(arguments) => analyze(arguments),
        Question::Sample(arguments) => sample(arguments),
    }
}

impl Products {
    /// The process ends after one answer, and freeing a large model piece by piece would only hold that up.
    fn load(&self, compiler: &mut Compiler) -> Result<&'static mut Project, Status> {
        self.input.load(compiler).map(|project| Box::leak(Box::new(project)))
    }

    fn request(&self, settings: &[(&str, &Option<String>)]) -> ProductRequest {
        let given = [("where", &self.within)].into_iter().chain(settings.iter().copied());
        let flags = given.filter_map(|(name, value)| Some(Flag::named(name, value.as_ref()?)));
        ProductRequest { product: self.product.clone(), flags: flags.collect() }
    }
}

fn count(Count { products, effort }: &Count) -> Outcome {
    let progress = Progress::start();
    let mut compiler = Compiler::new(&Disk).observed_by(&progress);
    let project = products.load(&mut compiler)?;
    let count = compiler.count_products(project, &products.request(&[("effort", effort)]));
    progress.clear();
    let count = console::finish(&mut compiler, count)?.ok().map(|count| count.to_string());
    if products.json {
        console::print_json_lines([json!({ "products": count })])?;
    } else if let Some(count) = &count {
        console::print(|out| writeln!(out, "{count}"))?;
    }
    count.map(|_| Status::Done).ok_or_else(|| {
        give_up("counting, so the number of products is unknown; raise `--effort`, or narrow them with `--where`")
    })
}

fn list(List { products, limit }: &List) -> Outcome {
    let mut compiler = Compiler::new(&Disk);
    let project = products.load(&mut compiler)?;
    let all = compiler.list_products(project, &products.request(&[]));
    let mut all = console::finish(&mut compiler, all)?.peekable();
    let (mut written, mut is_open) = (0_u64, false);
    console::print(|out| {
        let known = std::iter::from_fn(|| all.next_if(Result::is_ok)?.ok());
        let shown = known.take(limit.unwrap_or(usize::MAX)).inspect(|_| written += 1);
        write_products(shown, products.json, out)?;
        if products.json {
            writeln!(out, r#"],"complete":{}}}"#, all.peek().is_none())?;
        }
        out.flush().map(|()| is_open = true)
    })?;
    match all.next() {
        _ if !is_open => {}
        None => console::say(counted(written, "product")),
        Some(Ok(_)) => console::say(format_args!("{}, and there are more", counted(written, "product"))),
        Some(Err(TooHard)) => return Err(give_up("listing: the constraints are too hard for the SAT solver")),
    }
    Ok(Status::Done)
}

/// One product on each line. As JSON, the list and the object around it are left open.
fn write_products(products: impl Iterator<Item = Product>, json: bool, out: &mut impl Write) -> io::Result<()> {
    let mut products = products.enumerate();
    if !json {
        return products.try_for_each(|(_, product)| write_product(&product, out));
    }
    write!(out, r#"{{"products":["#)?;
    products.try_for_each(|(place, product)| {
        out.write_all(if place == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *out, &product).map_err(io::Error::from)
    })?;
    writeln!(out)
}

fn analyze(Analyze { products, no_reasons }: &Analyze) -> Outcome {
    let mut compiler = Compiler::new(&Disk);
    let project = products.load(&mut compiler)?;
    let reasons = if *no_reasons { Reasons::Omitted } else { Reasons::Given };
    let analysis = compiler.analyze_products(project, &products.request(&[]), reasons);
    let analysis = console::finish(&mut compiler, analysis)?
        .map_err(|TooHard| give_up("the analysis: the constraints are too hard for the SAT solver"))?;
    if products.json {
        console::print_json_lines([&analysis])?;
    } else {
        console::print(|out| analysis.findings.iter().try_for_each(|finding| write_finding(finding, out)))?;
    }
    console::say(format_args!(
        "{}: {} core, {} dead, {} false-optional",
        counted(analysis.features, "feature"),
        analysis.core.len(),
        analysis.dead.len(),
        analysis.false_optional.len()
    ));
    if reasons == Reasons::Given && analysis.findings.iter().any(|finding| finding.reason.is_none()) {
        return Err(give_up("the reasons for some findings: the constraints are too hard for the SAT solver"));
    }
    Ok(Status::Done)
}

fn write_finding(finding: &FeatureFinding, out: &mut impl Write) -> io::Result<()> {
    let kind = match finding.kind {
        FindingKind::Core => "core",
        FindingKind::Dead => "dead",
        FindingKind::FalseOptional => "false-optional",
    };
    writeln!(out, "{kind} {}", Quoted(&finding.feature))?;
    let Some(reason) = &finding.reason else { return Ok(()) };
    for cause in &reason.constraints {
        writeln!(out, "  {}:{}: {}", Plain(&cause.file), cause.line, Plain(&cause.says))?;
    }
    if reason.narrowing { writeln!(out, "  what `--where` or `--product` asks for") } else { Ok(()) }
}

fn sample(Sample { products, strength, over, from, seed, effort }: &Sample) -> Outcome {
    let progress = Progress::start();
    let mut compiler = Compiler::new(&Disk).observed_by(&progress);
    let project = products.load(&mut compiler)?;
    let sampling = Sampling { strength: usize::from(*strength), over: *over, from: from.clone() };
    let sample = compiler.packed_sample(project, &products.request(&[("seed", seed), ("effort", effort)]), &sampling);
    progress.clear();
    let sample = console::finish(&mut compiler, sample)?;
    if products.json {
        console::print_json_lines([&sample])?;
    } else {
        console::print(|out| sample.products.iter().try_for_each(|product| write_product(&product, out)))?;
    }
    let covered = counted(sample.interactions, &format!("valid {strength}-wise interaction"));
    let covered = format!("{covered} of {}", counted(sample.features, "feature"));
    let given = if sample.given > 0 { format!(", {} of them given", sample.given) } else { String::new() };
    if !sample.complete {
        console::say(format_args!("{}{given}: {covered}", counted(sample.products.iter().len(), "product")));
        return Err(give_up("sampling before every interaction was covered"));
    }
    let size = measure(sample.products.iter().len() as u64, "product", Some(sample.lower_bound as u64));
    console::say(format_args!("{size}{given}: all {covered}"));
    Ok(Status::Done)
}

fn give_up(what: &str) -> Status {
    console::say(format_args!("gave up on {what}"));
    Status::Undecided
}
