//! The shape of a document: its outline, what folds, and its standard layout. Also the search for a symbol.

use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};
use gen_lsp_types::{
    BaseSymbolInformation, DocumentSymbol, FoldingRange, FoldingRangeKind, SymbolInformation, SymbolKind, TextEdit,
};
use itertools::Itertools;
use serde::de::IgnoredAny;

use super::completion::likeness;
use super::index::{Index, Kind, Symbol, SymbolId, covers};
use super::query::Query;
use super::revision::Texts;
use super::workspace::Workspace;
use crate::check::{Program, Unit, UnitRole};
use crate::import::is_foreign;
use crate::source::{Diagnostics, FileId, Sources};
use crate::syntax::{self, Kind as Token};

/// None for what an outline leaves out.
fn symbol_kind(kind: Kind) -> Option<SymbolKind> {
    Some(match kind {
        Kind::Feature => SymbolKind::Boolean,
        Kind::Product => SymbolKind::Package,
        Kind::Model(_) => SymbolKind::Class,
        Kind::Test => SymbolKind::Function,
        Kind::Suite => SymbolKind::Module,
        Kind::Enum => SymbolKind::Enum,
        Kind::Variant => SymbolKind::EnumMember,
        Kind::Constant => SymbolKind::Constant,
        Kind::Variable | Kind::Timer => SymbolKind::Variable,
        Kind::State | Kind::Place | Kind::Node => SymbolKind::Struct,
        Kind::Object => SymbolKind::Object,
        Kind::Transition => SymbolKind::Method,
        Kind::Gate => SymbolKind::Interface,
        Kind::Message => SymbolKind::Event,
        Kind::Parameter | Kind::Edge | Kind::Input | Kind::Output | Kind::Lane | Kind::Tag => return None,
    })
}

pub fn symbols(query: &Query, _: IgnoredAny) -> Option<Vec<DocumentSymbol>> {
    let (texts, index, file) = (&query.loaded().texts, query.loaded().index(), query.file()?);
    let (mut children, mut top) = (SecondaryMap::<SymbolId, Vec<DocumentSymbol>>::new(), Vec::new());
    for (id, symbol) in index.symbols.iter().rev().filter(|(_, symbol)| symbol.span.file == file) {
        let written = || texts.sources.text(symbol.span).split_whitespace().join(" ");
        let name = Some(symbol.name.to_string()).filter(|name| !name.trim().is_empty()).unwrap_or_else(written);
        let Some(kind) = symbol_kind(symbol.kind).filter(|_| !name.is_empty()) else { continue };
        let range = texts.range(if covers(symbol.extent, symbol.span) { symbol.extent } else { symbol.span });
        let own = std::mem::take(&mut children[id]).into_iter().rev().collect_vec();
        let (detail, own) = (Some(symbol.kind.noun()), Some(own).filter(|own| !own.is_empty()));
        let outlined = DocumentSymbol::new(name, detail, kind, None, None, range, texts.range(symbol.span), own);
        match symbol.owner.filter(|&owner| index[owner].span.file == file) {
            Some(owner) => children[owner].push(outlined),
            None => top.push(outlined),
        }
    }
    top.reverse();
    Some(top)
}

/// The symbols of the workspace's specs whose names are like `wanted`, the likest first.
pub fn search(workspace: &Workspace, wanted: &str) -> Vec<SymbolInformation> {
    const MOST: usize = 500;
    let mut found = Vec::new();
    for spec in workspace.specs() {
        let (mut sources, mut program) = (Sources::default(), Program::default());
        let Ok(file) = sources.load(workspace, &spec, None) else { continue };
        let tree = Arc::new(syntax::parse(file, &sources[file].text, &mut Diagnostics::default()));
        program.units.push(Unit { file, role: UnitRole::Main, is_spl: true, tree });
        let (index, texts) = (Index::of_symbols(&program), Texts::new(sources, workspace));
        for symbol in index.mentions.iter().filter_map(|mention| Some(&index[mention.declares?])) {
            let Symbol { name, kind, span, owner, .. } = symbol;
            let Some((likeness, kind)) = likeness(wanted, name).zip(symbol_kind(*kind)) else { continue };
            let base =
                BaseSymbolInformation::new(name.to_string(), kind, None, owner.map(|it| index[it].name.to_string()));
            found.push((likeness, SymbolInformation::new(None, texts.location(*span), base)));
        }
    }
    found.into_iter().sorted_by_key(|&(likeness, _)| likeness).take(MOST).map(|(_, symbol)| symbol).collect()
}

/// Each pair of braces, without the line that closes it, and each comment or run of them.
pub fn folds(query: &Query, _: IgnoredAny) -> Option<Vec<FoldingRange>> {
    let (lexed, line) = (query.lexed()?, |offset| query.document.text.position(offset).line);
    let (mut open, mut folds) = (Vec::new(), Vec::new());
    for token in &lexed.tokens {
        match token.kind {
            Token::OpenBrace => open.push(line(token.start)),
            Token::CloseBrace => {
                folds.extend(open.pop().map(|first| (first, line(token.start).saturating_sub(1), None)))
            }
            _ => {}
        }
    }
    let comments = lexed.comments.iter().map(|it| (line(it.token.start), line(it.token.end), it.before));
    let runs = comments.coalesce(|a, b| if a.2 == b.2 && b.0 <= a.1 + 1 { Ok((a.0, b.1, a.2)) } else { Err((a, b)) });
    folds.extend(runs.map(|(first, last, _)| (first, last, Some(FoldingRangeKind::Comment))));
    folds.retain(|(first, last, _)| first < last);
    folds.sort_by_key(|&(first, last, _)| (first, std::cmp::Reverse(last)));
    let fold = |(start_line, end_line, kind)| FoldingRange { start_line, end_line, kind, ..FoldingRange::default() };
    Some(folds.into_iter().dedup_by(|a, b| a.0 == b.0).map(fold).collect())
}

/// One edit, from the first line that changes to the last. None while there is a syntax error.
pub fn format(query: &Query, _: IgnoredAny) -> Option<Vec<TextEdit>> {
    let text = Some(&query.document.text).filter(|_| !is_foreign(&query.document.path))?;
    let old = text.text.trim_start_matches('\u{feff}');
    let new = syntax::format(FileId::new(0), old, &mut Diagnostics::default())?;
    fn same<'a>(old: impl Iterator<Item = &'a str>, new: impl Iterator<Item = &'a str>) -> usize {
        old.zip(new).take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    }
    let head = same(old.split_inclusive('\n'), new.split_inclusive('\n'));
    let (old, new) = (&old[head..], &new[head..]);
    let tail = same(old.split_inclusive('\n').rev(), new.split_inclusive('\n').rev());
    let range = text.range((text.text.len() - old.len()) as u32, (text.text.len() - tail) as u32);
    Some((old != new).then(|| TextEdit::new(range, new[..new.len() - tail].to_owned())).into_iter().collect())
}
