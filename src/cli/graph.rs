//! `splc graph`

use std::io::Write;

use clap::{Args, ValueEnum};

use super::disk::Disk;
use super::{Input, Outcome, Status, report};
use crate::driver::{BuildRequest, Compiler, Project};
use crate::emit::{Paint, Picture, draw_model, feature_picture, write_dot, write_feature_diagram};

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
    /// `dot` is for Graphviz; `svg` is the picture itself
    #[arg(long, value_name = "FORMAT", value_parser = ["dot", "svg"], ignore_case = true, default_value = "dot")]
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
            serde_json::json!({ "format": arguments.emit.to_lowercase(), "graph": String::from_utf8_lossy(&drawn) }),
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
    let is_svg = arguments.emit.eq_ignore_ascii_case("svg");
    let is_about_behaviour = !project.models.is_empty() || arguments.model.is_some() || arguments.suite.is_some();
    if arguments.show.map_or(!is_about_behaviour, |show| show == Show::Features) {
        let (features, conditions) = (&project.spec.features, &project.spec.conditions);
        let written = if is_svg {
            feature_picture(features, conditions, product).write(&mut drawn)
        } else {
            write_feature_diagram(features, conditions, product, &mut drawn)
        };
        return written.ok().map(|()| drawn);
    }
    let drawing = if let Some(suite) = &arguments.suite {
        let request = BuildRequest {
            suites: vec![suite.clone()],
            model: arguments.model.clone(),
            product: arguments.product.clone(),
            flags: Vec::new(),
        };
        let built = compiler.build(project, &request)?.pop()?;
        draw_model(project.subject(built.model), Paint { product, suite: Some(&built.suite) })
    } else {
        let model = compiler.model(project, arguments.model.as_deref())?;
        draw_model(project.subject(model), Paint { product, suite: None })
    };
    if is_svg { Picture::of(&drawing).write(&mut drawn) } else { write_dot(&drawing, &mut drawn) }.ok()?;
    Some(drawn)
}
