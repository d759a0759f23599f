//! One product, as FeatureIDE saves it: a list of the selected features, or XML that also has those left out.

use super::passage::Passage;
use super::reader::{Read, error, malformed};
use super::xml::{self, Element};
use crate::source::Code;
use crate::syntax::ast::Name;

/// What a configuration file decides.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub selected: Vec<Name>,
    pub deselected: Vec<Name>,
}

pub fn read(text: &Passage) -> Read<Selection> {
    if text.text.trim_start().starts_with('<') {
        return read_xml(Element::root(&xml::parse(text)?, text));
    }
    let mut selection = Selection::default();
    for mut line in text.lines().map(str::trim_start) {
        while !line.is_empty() && !line.starts_with('#') {
            let (name, rest) = match line.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').ok_or_else(|| {
                    error(Code::InvalidToken, text.span(line), "this quote is not closed", "its line ends first")
                })?,
                None => line.split_once(char::is_whitespace).unwrap_or((line, "")),
            };
            selection.selected.push(text.name(name));
            line = rest.trim_start();
        }
    }
    Ok(selection)
}

fn read_xml(root: Element) -> Read<Selection> {
    if !matches!(root.name(), "configuration" | "extendedConfiguration") {
        let message = format!("XML with the root element `{}` is no configuration", root.name());
        return Err(error(Code::UnknownFormat, root.tag(), message, "expected `configuration`"));
    }
    let mut selection = Selection::default();
    for feature in root.descendants().filter(|element| element.name() == "feature") {
        let name = feature.required("name")?;
        // What the model forces overrides what the user chose, as in FeatureIDE.
        let mut decisions = ["automatic", "manual"].into_iter().filter_map(|by| feature.attribute(by));
        let Some(decision) = decisions.find(|decision| decision.text != "undefined") else { continue };
        let list = match decision.text {
            "selected" => &mut selection.selected,
            "unselected" => &mut selection.deselected,
            other => {
                let label = "expected `selected`, `unselected` or `undefined`";
                return Err(malformed(decision.span(other), format!("a feature cannot be `{other}`"), label));
            }
        };
        list.push(name.name(name.text.trim()));
    }
    Ok(selection)
}
