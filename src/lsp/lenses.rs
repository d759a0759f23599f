//! A lens on each suite, with the size that building it gives.

use std::time::{Duration, Instant};

use gen_lsp_types::{CodeLens, Command};
use serde::de::IgnoredAny;
use serde_json::json;

use super::index::Kind;
use super::query::{Answer, Query};
use crate::driver::{BuildRequest, Compiler, Project};
use crate::logic::Observer;

/// The suites that are not built after this long are left for the editor to ask about, one by one.
const PATIENCE: Duration = Duration::from_secs(2);

struct Impatient<'a> {
    query: &'a Query,
    deadline: Instant,
}

impl Observer for Impatient<'_> {
    fn interrupted(&self) -> bool {
        self.query.interrupted() || Instant::now() > self.deadline
    }
}

pub fn lenses(query: &Query, _: IgnoredAny) -> Answer<Vec<CodeLens>> {
    query.revision.wait_for_pause();
    query.unless_interrupted(|| {
        let (loaded, file) = (query.loaded(), query.file());
        let suites = loaded.index().symbols.values().filter(|it| it.kind == Kind::Suite && Some(it.span.file) == file);
        let (observer, mut compiled) = (Impatient { query, deadline: Instant::now() + PATIENCE }, None);
        let goes_on = |_: &()| !observer.interrupted();
        let lens = |suite: &super::index::Symbol| {
            let (compiler, project) = compiled.get_or_insert_with(|| query.revision.compile(&observer));
            let command = Some(()).filter(goes_on).map(|()| size(compiler, project.as_mut(), &suite.name));
            let data = json!({ "uri": query.document.uri, "suite": suite.name });
            CodeLens::new(loaded.texts.range(suite.span), command.filter(|_| goes_on(&())), Some(data))
        };
        suites.map(lens).collect()
    })
}

pub fn resolve(query: &Query, lens: CodeLens) -> Answer<CodeLens> {
    if lens.command.is_some() {
        return Ok(lens);
    }
    query.unless_interrupted(|| {
        let (mut compiler, mut project) = query.revision.compile(query);
        let suite = lens.data.as_ref().and_then(|data| data["suite"].as_str()).unwrap_or_default();
        CodeLens { command: Some(size(&mut compiler, project.as_mut(), suite)), ..lens }
    })
}

fn size(compiler: &mut Compiler, project: Option<&mut Project>, suite: &str) -> Command {
    let request = BuildRequest { suites: vec![suite.to_owned()], ..BuildRequest::default() };
    let built = project.and_then(|project| compiler.build(project, &request)?.pop());
    let error = compiler.take_diagnostics().into_iter().find(|diagnostic| diagnostic.is_error());
    let title = match built {
        Some(built) => format!("{}; {}", built.suite.sizes(), built.suite.coverage),
        None => format!("not built: {}", error.map_or("the spec has errors".to_owned(), |error| error.message)),
    };
    Command { title, ..Command::default() }
}
