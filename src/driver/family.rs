//! Several machine files as one family: each is a product, and they share a complete suite.

use std::sync::Arc;

use itertools::Itertools;

use super::{BuildRequest, BuiltSuite, Compiler, Project};
use crate::check::{Criterion, MachineId, ProductChoice, Program, SuiteDeclaration, UnitRole, unknown};
use crate::logic::Condition;
use crate::source::{Code, Diagnostic, Sources};
use crate::syntax::ast::{ItemKind, Name};

/// An imported machine is named after its file. Where two files of a family share a name, their paths tell them apart.
pub(super) fn name_members(program: &mut Program, sources: &Sources) {
    let units = program.units.values_mut().filter(|unit| unit.role == UnitRole::Main && !unit.is_spl);
    let named = units.flat_map(|unit| {
        let path = &sources[unit.file].path;
        Arc::make_mut(&mut unit.tree).items.iter_mut().filter_map(move |item| match &mut item.kind {
            ItemKind::Model(model) => Some((&mut model.name, path)),
            ItemKind::Suite(suite) => Some((&mut suite.model, path)),
            _ => None,
        })
    });
    let named = named.collect_vec();
    let repeated = named
        .iter()
        .map(|(name, path)| (name.text.clone(), path))
        .unique()
        .map(|(name, _)| name)
        .duplicates()
        .collect_vec();
    for (name, path) in named.into_iter().filter(|(name, _)| repeated.contains(&name.text)) {
        name.text = path.to_string_lossy().into();
    }
}

impl Compiler<'_> {
    /// The one suite of a family. `--model` and `--product` both narrow it to a member.
    pub(super) fn build_family(&mut self, project: &mut Project, request: &BuildRequest) -> Option<BuiltSuite> {
        if let Some(name) = request.model.as_deref().or(request.product.as_deref()) {
            project.family = vec![self.model(project, Some(name))?];
        }
        let first = &project.models[*project.family.first()?];
        let (name, model) = (Name::new("family", first.span), Some(first.name.to_string()));
        let flags = [&["cover = complete".into()], &request.flags[..]].concat();
        let request = BuildRequest { suites: request.suites.clone(), model, product: None, flags };
        let declared = SuiteDeclaration { name, ..self.requested_suites(project, &request)?.pop()? };
        project.family = self.diagnostics.ok(members(project, &declared))?;
        let suite = self.build_one(project, &declared, &mut Vec::new())?;
        Some(BuiltSuite { suite, model: declared.machine })
    }
}

/// The machines that the settings ask for, in order.
fn members(project: &Project, declared: &SuiteDeclaration) -> Result<Vec<MachineId>, Box<Diagnostic>> {
    let settings = &declared.settings;
    let refuse = |setting, message: &str| {
        Box::new(settings.point_at(setting, Diagnostic::new(Code::InvalidSetting, message), "given here"))
    };
    if !settings.cover.contains(&Criterion::Complete) {
        return Err(refuse("cover", "several files are a family, which takes only `cover = complete`"));
    }
    if settings.within != Condition::TRUE {
        return Err(refuse("where", "the files of a family have no features for `where` to choose by"));
    }
    let models = || project.family.iter().map(|&id| (id, &project.models[id]));
    if let Some(rule) =
        models().flat_map(|(_, model)| model.rules.values()).find(|rule| rule.condition != Condition::TRUE)
    {
        let error =
            Diagnostic::new(Code::WrongType, "each file of a family is one product, so it cannot have conditions");
        return Err(Box::new(
            error.label(rule.span, "only some products have this").help("build a featured machine by itself"),
        ));
    }
    let ProductChoice::Named(names) = &settings.products else { return Ok(project.family.clone()) };
    let find = |name: &Name| {
        let found = models().find(|(_, model)| model.name == name.text).map(|(id, _)| id);
        found.ok_or_else(|| Box::new(unknown("product", name, models().map(|(_, model)| model.name.as_str()))))
    };
    names.iter().map(find).collect()
}
