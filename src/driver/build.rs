//! Which suites a build makes, and with which settings.

use itertools::Itertools;

use super::select::no_model;
use super::{BuiltSuite, Compiler, Project};
use crate::check::{MachineId, ProductChoice, Settings, Spec, SuiteDeclaration, missing_part, unknown};
use crate::generate::{Job, generate};
use crate::lint::Depth;
use crate::logic::{Condition, Conditions};
use crate::source::{Code, Diagnostic};
use crate::suite::Suite;
use crate::syntax::ast::{Exprs, Name, Setting};
use crate::syntax::parse_setting;

/// What to build. The default is every suite of the file, as it is written.
#[derive(Clone, Debug, Default)]
pub struct BuildRequest {
    /// Only the suites of these names.
    pub suites: Vec<String>,
    /// Only suites for the model of this name.
    pub model: Option<String>,
    /// Only for this declared product, or for the one in this configuration file.
    pub product: Option<String>,
    /// Settings that win over the suites' own. With `cover` among them and no suite named, they alone make one suite.
    pub flags: Vec<Flag>,
}

/// A setting from outside the files.
#[derive(Clone, Debug)]
pub struct Flag {
    /// What diagnostics call it, such as `--max-steps`.
    pub origin: String,
    /// As in a suite, such as `max_steps = 40`.
    pub setting: String,
}

impl Flag {
    /// The flag that stands for a setting, such as `--max-steps` for `max_steps`.
    pub(crate) fn named(setting: &str, value: &str) -> Self {
        Self { origin: format!("--{}", setting.replace('_', "-")), setting: format!("{setting} = {value}") }
    }
}

impl From<&str> for Flag {
    fn from(setting: &str) -> Self {
        Self { origin: "--set".to_owned(), setting: setting.to_owned() }
    }
}

impl Compiler<'_> {
    /// Generates suites.
    pub fn build(&mut self, project: &mut Project, request: &BuildRequest) -> Option<Vec<BuiltSuite>> {
        if !project.family.is_empty() {
            return Some(vec![self.build_family(project, request)?]);
        }
        let suites = self.requested_suites(project, request)?;
        self.unless_it_fails(|compiler| compiler.findings(project, Condition::TRUE, Depth::Errors))?;
        let built = suites.iter().map(|declared| {
            Some(BuiltSuite { suite: self.build_one(project, declared, &mut Vec::new())?, model: declared.machine })
        });
        built.collect_vec().into_iter().collect()
    }

    /// The suites that a request stands for, with its flags applied.
    pub(crate) fn requested_suites(
        &mut self,
        project: &mut Project,
        request: &BuildRequest,
    ) -> Option<Vec<SuiteDeclaration>> {
        let flags = self.parse_flags(&request.flags)?;
        let mut suites =
            self.select_suites(project, request, flags.iter().any(|(setting, _)| setting.name.text == "cover"))?;
        let product = request.product.as_deref().map(|name| self.product(project, name).ok_or(())).transpose().ok()?;
        if let Some(product) = &product {
            project.spec.products.retain(|declared| declared.name.text != product.name.text);
            project.spec.products.push(product.clone());
        }
        for suite in &mut suites {
            self.apply_flags(&mut project.spec, &mut suite.settings, &flags)?;
            product
                .iter()
                .for_each(|product| suite.settings.products = ProductChoice::Named(vec![product.name.clone()]));
        }
        Some(suites)
    }

    pub(super) fn parse_flags(&mut self, flags: &[Flag]) -> Option<Vec<(Setting, Exprs)>> {
        let parse = |flag: &Flag| {
            let file = self.flag(&flag.origin, &flag.setting).span.file;
            parse_setting(file, &flag.setting, &mut self.diagnostics)
        };
        flags.iter().map(parse).collect_vec().into_iter().collect()
    }

    pub(super) fn apply_flags(
        &mut self,
        spec: &mut Spec,
        settings: &mut Settings,
        flags: &[(Setting, Exprs)],
    ) -> Option<()> {
        self.unless_it_fails(|compiler| {
            flags.iter().for_each(|(setting, exprs)| spec.apply(settings, setting, exprs, &mut compiler.diagnostics));
        })
    }

    fn select_suites(
        &mut self,
        project: &Project,
        request: &BuildRequest,
        from_flags: bool,
    ) -> Option<Vec<SuiteDeclaration>> {
        let spec = &project.spec;
        let model = request.model.as_deref().map(|name| self.model(project, Some(name)).ok_or(())).transpose().ok()?;
        let for_model = || spec.suites.iter().filter(|suite| model.is_none_or(|model| suite.machine == model));
        if !request.suites.is_empty() {
            let find = |name: &String| {
                let found = for_model().find(|suite| suite.name.text == *name).cloned();
                let error = found.is_none().then(|| {
                    unknown("suite", &self.flag("--suite", name), for_model().map(|suite| suite.name.text.as_str()))
                });
                self.diagnostics.extend(error);
                found
            };
            return request.suites.iter().unique().map(find).collect();
        }
        let written = for_model().filter(|suite| suite.is_main || model.is_some()).cloned().collect_vec();
        let models = match model {
            _ if !from_flags && !written.is_empty() => return Some(written),
            Some(model) => vec![model],
            None if from_flags => vec![self.model(project, None)?],
            None => project.main_models(),
        };
        self.diagnostics.extend(models.is_empty().then(no_model));
        Some(models.into_iter().map(|model| default_suite(spec, model)).collect_vec())
            .filter(|suites| !suites.is_empty())
    }

    /// `open` are the suites that are waiting for this one, because they extend it.
    pub(super) fn build_one(
        &mut self,
        project: &mut Project,
        declared: &SuiteDeclaration,
        open: &mut Vec<Name>,
    ) -> Option<Suite> {
        self.unless_it_fails(|it| it.diagnostics.extend(missing_part(declared.machine, &project.spec.machines)))?;
        open.push(declared.name.clone());
        let (earlier, products) = self.earlier_tests(project, declared, open)?;
        open.pop();
        let suite = self.with_job(project, declared, |job, conditions| {
            generate(&Job { earlier: &earlier, declared: &products, ..job }, conditions)
        })?;
        for dropped in &suite.dropped {
            let warning = Diagnostic::new(
                Code::DroppedTest,
                format!("`{}` cannot keep the test `{}`", suite.suite, dropped.test),
            );
            // A flag's value is no place to draw again for each test.
            self.diagnostics.push(match declared.settings.extend.iter().all(|it| self.flags.contains(&it.span.file)) {
                true => warning.note(&dropped.reason),
                false => declared.settings.point_at("extend", warning, &dropped.reason),
            });
        }
        Some(suite)
    }

    /// Gives a pass of `generate` the job for a suite, with no earlier tests, and the conditions that it works on.
    pub(super) fn with_job<T>(
        &mut self,
        project: &mut Project,
        declared: &SuiteDeclaration,
        pass: impl FnOnce(Job, &mut Conditions) -> Result<T, Box<Diagnostic>>,
    ) -> Option<T> {
        let habits = self.habits(project, &declared.settings)?;
        let Spec { features, conditions, products, .. } = &mut project.spec;
        let job = Job {
            name: declared.name.text.clone(),
            doc: declared.doc.clone(),
            model: &project.models[declared.machine],
            family: &project.family.iter().map(|&id| &project.models[id]).collect_vec(),
            features,
            declared: products,
            settings: &declared.settings,
            earlier: &[],
            habits: habits.as_deref(),
            observer: self.observer,
        };
        self.diagnostics.ok(pass(job, conditions))
    }
}

fn default_suite(spec: &Spec, machine: MachineId) -> SuiteDeclaration {
    let (name, settings) = (spec.machines[machine].name.clone(), spec.machines[machine].defaults.clone());
    SuiteDeclaration { name, doc: None, machine, settings, is_main: true }
}
