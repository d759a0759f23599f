//! `splc graph`

use std::io::Write;

use clap::{Args, ValueEnum};

use super::disk::Disk;
use super::{Input, Outcome, Status, report};
use crate::driver::{BuildRequest, Compiler, Project};
use crate::emit::{Paint, write_feature_diagram, write_model};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// What to draw; the default is the model if there is one
    #[arg(long, value_enum, value_name = "WHAT")]
    show: Option<Show>,
    /// The model to draw
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only what this product has: a declared name, or a configuration file
    #[arg(long, value_name = "NAME")]
    product: Option<String>,
    /// Paint what this suite's tests take
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    #[arg(long, value_name = "FORMAT", value_parser = ["dot"], default_value = "dot")]
    emit: String,
    /// Print an object with the keys `format` and `graph`
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Show {
    Model,
    Features,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut compiler = Compiler::new(&Disk);
    let project = compiler.load(&arguments.input.file, arguments.input.features.as_deref());
    let drawn = project.and_then(|mut project| draw(arguments, &mut compiler, &mut project));
    let drawn = report::finish(&mut compiler, drawn)?;
    if arguments.json {
        report::print_json_lines([
            serde_json::json!({ "format": arguments.emit, "graph": String::from_utf8_lossy(&drawn) }),
        ])?;
    } else {
        report::print(|out| out.write_all(&drawn))?;
    }
    Ok(Status::Done)
}

fn draw(arguments: &Arguments, compiler: &mut Compiler, project: &mut Project) -> Option<Vec<u8>> {
    let product =
        arguments.product.as_deref().map(|name| compiler.product(project, name).ok_or(())).transpose().ok()?;
    let (product, mut drawn) = (product.as_ref().map(|product| &product.features), Vec::new());
    let is_about_behaviour = !project.models.is_empty() || arguments.model.is_some() || arguments.suite.is_some();
    if arguments.show.map_or(!is_about_behaviour, |show| show == Show::Features) {
        write_feature_diagram(&project.spec.features, &project.spec.conditions, product, &mut drawn).ok()?;
    } else if let Some(suite) = &arguments.suite {
        let request = BuildRequest {
            suites: vec![suite.clone()],
            model: arguments.model.clone(),
            product: arguments.product.clone(),
            flags: Vec::new(),
        };
        let built = compiler.build(project, &request)?.pop()?;
        write_model(project.subject(built.model), Paint { product, suite: Some(&built.suite) }, &mut drawn).ok()?;
    } else {
        let model = compiler.model(project, arguments.model.as_deref())?;
        write_model(project.subject(model), Paint { product, suite: None }, &mut drawn).ok()?;
    }
    Some(drawn)
}
