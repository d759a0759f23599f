//! UML 2 activities in XMI, as Eclipse UML2, Papyrus, Enterprise Architect, MagicDraw and Visual Paradigm save them.
//!
//! Each activity, structured node and part of a loop or conditional node is a diagram.

mod activity;
mod model;
mod structured;

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{self, DiagramId, Diagrams, check_level, unsupported};
use super::reader::{Read, Reader, error};
use super::xml::Element;
use crate::source::{Code, Span};
use model::{ItemId, Model};

pub fn read(root: Element, reader: &mut Reader) -> Read<()> {
    if let Some(graph) = root.descendants().find(|element| matches!(element.name(), "ActivityGraph" | "ActivityModel"))
    {
        return Err(unsupported(graph.tag(), "an activity graph of UML 1", "export it as XMI 2.1 or later"));
    }
    if let Some(widget) = root.descendants().find(|element| element.name() == "activitywidget") {
        return Err(unsupported(widget.tag(), "an activity diagram of Umbrello", "it is a drawing, and no UML model"));
    }
    let model = Model::read(root, reader)?;
    let (diagrams, built, called) = Default::default();
    let mut file = File { model: &model, diagrams, built, called, level: 0 };
    let mut roots = Vec::new();
    for activity in model.activities() {
        roots.extend(file.diagram(activity, model[activity].element.tag())?);
    }
    roots.retain(|root| !file.called.contains(root));
    if roots.is_empty() {
        return Err(error(Code::UnknownFormat, root.tag(), "this model has no activity with nodes", "nothing to test"));
    }
    flow::write(file.diagrams, &roots, "Which activity?", reader)
}

struct File<'m> {
    model: &'m Model<'m>,
    diagrams: Diagrams,
    /// `None` while it is being read.
    built: FxHashMap<ItemId, Option<DiagramId>>,
    called: FxHashSet<DiagramId>,
    level: usize,
}

impl File<'_> {
    /// The diagram of an activity or a structured node, which the element at `used_at` runs.
    /// `None` inside that diagram itself, where one step stands for the whole inner run.
    fn diagram(&mut self, owner: ItemId, used_at: Span) -> Read<Option<DiagramId>> {
        if let Some(&known) = self.built.get(&owner) {
            return Ok(known);
        }
        self.built.insert(owner, None);
        self.level += 1;
        check_level(self.level, used_at)?;
        let diagram = structured::read(self, owner)?;
        self.level -= 1;
        let diagram = self.diagrams.push(diagram);
        self.built.insert(owner, Some(diagram));
        Ok(Some(diagram))
    }
}
