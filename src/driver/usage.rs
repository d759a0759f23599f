//! The usage model that a suite's `usage` setting names.

use std::sync::Arc;

use super::{Compiler, Project};
use crate::check::{MachineId, Settings};
use crate::explore::{Exploration, Graph, Refusals};
use crate::generate::Habits;
use crate::source::{Code, Diagnostic};
use crate::syntax::ast::Name;

impl Compiler<'_> {
    /// A machine of the project or, by itself and only once, a file. The inner `None` is for a suite that names neither.
    pub(super) fn habits(&mut self, project: &mut Project, settings: &Settings) -> Option<Option<Arc<Habits>>> {
        let Some(name) = &settings.usage else { return Some(None) };
        if let Some(own) = project.models.keys().find(|&id| project.models[id].name == name.text) {
            return self.habits_of(project, own, name).map(Some);
        }
        let path = self.resolve(name);
        if !self.usage_files.contains_key(&path) {
            let mut loaded = self.load(&path, None)?;
            let [only] = loaded.main_models()[..] else {
                let error = Diagnostic::new(Code::WrongType, format!("`{}` is no usage model", name.text));
                self.diagnostics.push(error.label(name.span, "this file must have exactly one machine"));
                return None;
            };
            let habits = self.habits_of(&mut loaded, only, name)?;
            self.usage_files.insert(path.clone(), habits);
        }
        Some(self.usage_files.get(&path).cloned())
    }

    fn habits_of(&mut self, project: &mut Project, machine: MachineId, name: &Name) -> Option<Arc<Habits>> {
        let (model, features) = (&project.models[machine], &project.spec.features);
        let graph = Graph::new(model, &mut project.spec.conditions, &Exploration::new(features, Refusals::Omitted));
        let error = Diagnostic::new(Code::TooHard, format!("`{}` has too many states for a usage model", name.text));
        self.diagnostics.extend((!graph.is_whole).then(|| error.label(name.span, "named here")));
        graph.is_whole.then(|| Arc::new(Habits::new(model, &graph)))
    }

    /// Reports a name after `usage` that stands for nothing. A file is not read for that, since it may be a long log.
    pub(super) fn check_usage(&mut self, settings: &Settings, is_model: impl Fn(&str) -> bool) {
        for name in settings.usage.iter().filter(|name| !is_model(&name.text)) {
            if let Err(why) = self.files.open(&self.resolve(name)) {
                let error = Diagnostic::new(Code::Unreadable, format!("cannot read `{}`: {why}", name.text));
                self.diagnostics.push(error.label(name.span, "and no machine has this name"));
            }
        }
    }
}
