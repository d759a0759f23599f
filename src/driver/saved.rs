//! Comparing saved suites, and gathering the saved results of runs.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Compiler, Project};
use crate::check::unknown;
use crate::emit::Spelled;
use crate::source::{Code, Diagnostic, Span};
use crate::suite::results::Results;
use crate::suite::{Diff, Report, Requirements, Suite, edition, read_results, read_suites};
use crate::syntax::ast::Name;

impl Compiler<'_> {
    /// What changed from the suites in one JSON file to those in another.
    pub(crate) fn diff(&mut self, old: &Path, new: &Path, product: Option<&str>) -> Option<Vec<Diff>> {
        let [old, new] = [old, new].map(|path| self.suites_to_compare(path));
        let (mut old, mut new) = (old?, new?);
        if let Some(name) = product {
            let listed = || new.iter().chain(&old).flat_map(|suite| &suite.products);
            let Some(product) = listed().find(|product| product.name == name).cloned() else {
                let error = unknown("product", &self.flag("--product", name), listed().map(|it| it.name.as_str()));
                self.diagnostics.push(error.note("only the products of these suites count"));
                return None;
            };
            old.iter_mut().chain(&mut new).for_each(|suite| suite.narrow_to(&product));
        }
        Some(Diff::all(&old, &new, |step| Spelled(step).to_string()))
    }

    fn suites_to_compare(&mut self, path: &Path) -> Option<Vec<Suite>> {
        let file = self.read(path, None)?;
        let suites = self.diagnostics.ok(read_suites(file, &self.sources[file].text))?;
        if suites.is_empty() {
            let error = Diagnostic::new(Code::Malformed, "this file is not a suite")
                .label(Span::new(file, 0..0), "it is empty");
            self.diagnostics.push(error);
            return None;
        }
        Some(suites)
    }

    /// The results in these files of `splc run --json`, against the requirements of the models that they are for.
    pub(crate) fn report(&mut self, project: &Project, files: &[PathBuf], product: Option<&str>) -> Option<Report> {
        let runs = files.iter().unique().map(|path| self.saved_results(project, path)).collect_vec();
        let mut runs = runs.into_iter().collect::<Option<Vec<_>>>()?.concat();
        if let Some(name) = product {
            let tested = || runs.iter().flat_map(|(_, run)| &run.products).map(|product| product.name.as_str());
            if !tested().contains(name) {
                let error = unknown("product", &self.flag("--product", name), tested());
                self.diagnostics.push(error.note("only the products of these runs count"));
                return None;
            }
            runs = runs.into_iter().filter_map(|(file, run)| Some((file, run.on_product(name)?))).collect();
        }
        let mut report = Report::of(runs);
        // A model that no run tested still has requirements, and they are untested.
        let main = project.main_models();
        let models =
            project.models.iter().filter(|(id, model)| main.contains(id) || report.models.contains(&model.name));
        let models = models.map(|(_, model)| model).collect_vec();
        report.models = models.iter().map(|model| model.name.clone()).collect();
        report.judge(&Requirements::of(models), &project.spec.features, &project.spec.conditions);
        Some(report)
    }

    fn saved_results(&mut self, project: &Project, path: &Path) -> Option<Vec<(String, Results)>> {
        let file = self.read(path, None)?;
        let text = &self.sources[file].text;
        let runs = self.diagnostics.ok(read_results(file, text))?;
        let known = || project.models.values().map(|model| model.name.as_str());
        let mut tested = runs.iter().flat_map(|run| &run.results).map(|result| &result.model).dedup();
        if let Some(other) = tested.find(|model| !known().contains(model.as_str())) {
            let at = text.find("\"model\"").and_then(|key| Some(key + text[key..].find(other.as_str())?));
            let name = Name::new(other.clone(), Span::new(file, at.map_or(0..0, |at| at..at + other.len())));
            self.diagnostics.push(unknown("model", &name, known()).note("these results come from another spec"));
            return None;
        }
        for model in project.models.values() {
            let mut editions = runs.iter().filter_map(|run| run.models.get(&model.name)).unique();
            if editions.any(|tested| *tested != edition(model, &self.sources)) {
                let message = format!("`{}` has changed since the run in `{}`", model.name, path.display());
                let warning =
                    Diagnostic::new(Code::StaleResults, message).label(model.span, "another version was tested");
                self.diagnostics.push(warning.help("run the tests again"));
            }
        }
        Some(runs.into_iter().map(|run| (path.display().to_string(), run)).collect())
    }
}
