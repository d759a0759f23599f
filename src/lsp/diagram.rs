//! `splc/diagram`: a picture of what the cursor is in.

use gen_lsp_types::{Position, Range};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::index::{Kind, Symbol};
use super::query::{Answer, Query};
use crate::driver::{BuildRequest, Compiler, Project};
use crate::emit::{Paint, Picture, draw_model, feature_picture};

#[derive(Deserialize)]
pub struct Params {
    position: Option<Position>,
}

#[derive(Serialize)]
pub struct Diagram {
    title: SmolStr,
    svg: String,
    /// The item that the cursor is in. Anywhere in it, the picture is the same.
    range: Option<Range>,
}

/// None while the spec has errors.
pub fn draw(query: &Query, params: Params) -> Answer<Option<Diagram>> {
    query.revision.wait_for_pause();
    query.unless_interrupted(|| {
        let (loaded, place) = (query.loaded(), params.position.and_then(|position| query.at(position)));
        let item = place.and_then(|place| loaded.index().around(place).last()).map(|item| &loaded.index()[item]);
        let (mut compiler, project) = query.revision.compile(query);
        let ((title, picture), mut svg) = (picture(item, &mut compiler, &mut project?)?, Vec::new());
        picture.write(&mut svg).ok()?;
        Some(Diagram { title, svg: String::from_utf8(svg).ok()?, range: item.map(|it| loaded.texts.range(it.extent)) })
    })
}

fn picture(item: Option<&Symbol>, compiler: &mut Compiler, project: &mut Project) -> Option<(SmolStr, Picture)> {
    let named = |kind: Kind| item.filter(|item| item.kind == kind).map(|item| &item.name);
    if let Some(suite) = named(Kind::Suite) {
        let request = BuildRequest { suites: vec![suite.to_string()], ..BuildRequest::default() };
        let built = compiler.build(project, &request)?.pop()?;
        let paint = Paint { suite: Some(&built.suite), product: None };
        return Some((suite.clone(), Picture::of(&draw_model(project.subject(built.model), paint))));
    }
    let product = project.spec.products.iter().find(|product| Some(&product.name.text) == named(Kind::Product));
    let (title, product) = (product.map(|it| it.name.text.clone()), product.map(|it| &it.features));
    let own = project.models.iter().find(|(_, model)| item.is_some_and(|item| item.span == model.span));
    let model = own.map(|(id, _)| id).or(project.main_models().first().copied());
    Some(match model.filter(|_| named(Kind::Feature).is_none()) {
        Some(model) => {
            let drawing = draw_model(project.subject(model), Paint { product, suite: None });
            (title.unwrap_or_else(|| project.models[model].name.clone()), Picture::of(&drawing))
        }
        None => {
            let picture = feature_picture(&project.spec.features, &project.spec.conditions, product);
            (title.unwrap_or_else(|| "features".into()), picture)
        }
    })
}
