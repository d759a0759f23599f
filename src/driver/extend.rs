//! The tests that a suite builds on: what the names after `extend` stand for.

use itertools::Itertools;

use super::{Compiler, Flag, Project};
use crate::check::{
    MachineId, Product, ProductChoice, Spec, SuiteDeclaration, WrittenTest, configured_products, unknown,
};
use crate::ir::Model;
use crate::source::{Code, Diagnostic, Diagnostics, FileId};
use crate::suite::{read_products, read_tests};
use crate::syntax::Quoted;
use crate::syntax::ast::Name;

/// The settings for a suite that keeps a written test or a file of them, and asks for as little else as any can.
pub(super) fn only_keeping(origin: &str, name: &str) -> Vec<Flag> {
    vec![
        Flag::named("cover", "tags"),
        Flag { origin: origin.to_owned(), setting: format!("extend = {}", Quoted(name)) },
    ]
}

impl Compiler<'_> {
    /// With the products to prefer. `open` are the suites that are being built, this one last.
    pub(super) fn earlier_tests(
        &mut self,
        project: &mut Project,
        declared: &SuiteDeclaration,
        open: &mut Vec<Name>,
    ) -> Option<(Vec<WrittenTest>, Vec<Product>)> {
        let (mut earlier, mut files) = (Vec::new(), Vec::new());
        for name in &declared.settings.extend {
            match self.earlier(&project.spec, &project.models[declared.machine], declared.machine, name)? {
                Earlier::Tests(tests, file) => {
                    earlier.extend(tests);
                    files.extend(file.filter(|_| declared.settings.products == ProductChoice::Fewest));
                }
                Earlier::Suite(base) if open.contains(&base.name) && !self.flags.contains(&name.span.file) => {
                    self.diagnostics.push(extends_itself(name));
                    return None;
                }
                Earlier::Suite(base) => earlier.extend(
                    self.build_one(project, &base, open)?.tests.iter().map(|test| WrittenTest::of(&test, name.span)),
                ),
            }
        }
        Some((earlier, self.preferred_products(&mut project.spec, &files)))
    }

    /// The declared products, and after them those of some saved suites that are still valid, since they are built already.
    fn preferred_products(&self, spec: &mut Spec, files: &[FileId]) -> Vec<Product> {
        let mut all = spec.products.clone();
        // A file of traces has none.
        for listed in files.iter().filter_map(|&file| read_products(file, &self.sources[file].text).ok()) {
            for saved in configured_products(&listed, &spec.features, &mut spec.conditions, &mut Diagnostics::default())
            {
                let is_known = all.iter().any(|it| it.name.text == saved.name.text || it.features == saved.features);
                all.extend((!is_known).then_some(saved));
            }
        }
        all
    }

    fn earlier(&mut self, spec: &Spec, model: &Model, machine: MachineId, name: &Name) -> Option<Earlier> {
        let tests = || spec.tests.iter().filter(|&&(other, _)| other == machine).map(|(_, test)| test);
        let suites = || spec.suites.iter().filter(|suite| suite.machine == machine);
        if let Some(test) = tests().find(|test| test.name.text == name.text) {
            Some(Earlier::Tests(vec![test.clone()], None))
        } else if let Some(suite) = suites().find(|suite| suite.name.text == name.text) {
            Some(Earlier::Suite(Box::new(suite.clone())))
        } else if name.text.contains(['.', '/']) || self.files.read(&self.resolve(name)).is_ok() {
            self.saved_in(name, model)
        } else {
            let known =
                tests().map(|test| &test.name).chain(suites().map(|suite| &suite.name)).map(|name| name.text.as_str());
            self.diagnostics.push(
                unknown("test, suite or file", name, known)
                    .note(format!("only tests and suites for `{}` count", model.name)),
            );
            None
        }
    }

    /// The tests in a saved suite or a file of traces.
    fn saved_in(&mut self, path: &Name, model: &Model) -> Option<Earlier> {
        let file = self.read(&self.resolve(path), Some(path.span))?;
        let tests = self.diagnostics.ok(read_tests(file, &self.sources[file].text, model))?.collect();
        Some(Earlier::Tests(tests, Some(file)))
    }
}

/// What a name after `extend` stands for.
enum Earlier {
    /// With the file that they were saved in.
    Tests(Vec<WrittenTest>, Option<FileId>),
    Suite(Box<SuiteDeclaration>),
}

/// Reports names after `extend` that stand for nothing, or that lead back to the suite.
pub(super) fn check_extend(compiler: &mut Compiler, spec: &Spec, model: &Model, suite: &SuiteDeclaration) {
    for name in &suite.settings.extend {
        if let Some(Earlier::Suite(base)) = compiler.earlier(spec, model, suite.machine, name) {
            let (mut behind, mut next) = (vec![&base.name.text], 0);
            while let Some(&reached) = behind.get(next) {
                let extended = spec
                    .suites
                    .iter()
                    .filter(|other| other.name.text == *reached)
                    .flat_map(|other| &other.settings.extend);
                behind.extend(extended.map(|name| &name.text).filter(|name| !behind.contains(name)).collect_vec());
                next += 1;
            }
            compiler.diagnostics.extend(behind.contains(&&suite.name.text).then(|| extends_itself(name)));
        }
    }
}

fn extends_itself(name: &Name) -> Diagnostic {
    Diagnostic::new(Code::InvalidSetting, "a suite cannot extend itself")
        .label(name.span, "this leads back to the suite that names it")
}
