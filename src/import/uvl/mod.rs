//! Feature models in the Universal Variability Language.
//!
//! [`outline`] reads a file's sections and grafts the files that it imports into one tree. Constraints wait in
//! [`postfix`] order until that tree is whole, because arithmetic needs every attribute. Then [`constraint`] turns them
//! into conditions, and [`arithmetic`] each comparison of numbers.

mod arithmetic;
mod attributes;
mod constraint;
mod cursor;
mod outline;
mod postfix;

use super::passage::Passage;
use super::reader::{Read, Reader, error};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::ItemKind;

pub fn read(text: &Passage, reader: &mut Reader) -> Read<()> {
    let model = outline::read(text, reader)?;
    let mut translator = constraint::Translator::new(&model.root, reader);
    model.constraints.into_iter().for_each(|constraint| translator.add(constraint));
    translator.finish();
    let span = model.root.name.span;
    reader.item_first(ItemKind::Features(model.root), span);
    Ok(())
}

/// Refuses, by name, valid UVL that splc has no meaning for.
fn unsupported(span: Span, construct: &str, reason: &str) -> Box<Diagnostic> {
    error(Code::Unsupported, span, format!("splc cannot read {construct}"), format!("in splc, {reason}"))
}
