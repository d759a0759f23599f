//! Completion. What may come next is read off the tokens before the cursor, so the text need not parse.

mod abridge;
mod site;
mod wanted;

use std::borrow::Cow;
use std::{fs, ops};

use gen_lsp_types::{
    CompletionItem, CompletionItemKind as Icon, CompletionItemTextEdit, CompletionList, Documentation, MarkupContent,
    MarkupKind, TextDocumentPositionParams as Cursor, TextEdit,
};
use itertools::Itertools;

use super::index::{Index, Kind, Role, Symbol, SymbolId};
use super::query::Query;
use super::rename::spell;
use crate::syntax::ast::Notation;
use crate::syntax::{Kind as Token, Quoted, Text};
pub use abridge::Detail;
use site::Site;
use wanted::Wanted;

/// Of more than these, only the likest are sent, and the editor asks again at the next key.
const MOST: usize = 200;

struct Offer<'a> {
    label: Cow<'a, str>,
    icon: Icon,
    symbol: Option<&'a Symbol>,
}

pub fn complete(query: &Query, cursor: Cursor) -> Option<CompletionList> {
    let (text, lexed) = (&query.document.text, query.lexed()?);
    let site = Site::new(&text.text, &lexed, text.offset(cursor.position))?;
    let index_with = |detail| {
        let (mut workspace, abridged) =
            (query.workspace.clone(), abridge::abridge(&text.text, &lexed.tokens, &site, detail));
        workspace.store(query.document.with(super::text::Text::new(abridged.into())));
        query.revision.index_of_abridged(&workspace, detail)
    };
    let is_about_model = matches!(site.item(), Some((Token::Test | Token::Suite, _)));
    let wanted = site.wanted(is_about_model.then(|| notation(&index_with(Detail::Declarations), &site)).flatten());
    let index = index_with(Detail::needed_for(&wanted.roles));
    let (replaced, mut offers) =
        if site.is_path() { paths(query, &site) } else { (site.word.clone(), names(&index, &site, &wanted)) };
    let typed = text.slice(replaced.start..site.cursor).trim_start_matches(['"', '#']);
    let is_incomplete = offers.len() > MOST;
    if is_incomplete {
        let like = offers.into_iter().filter_map(|offer| Some((likeness(typed, &offer.label)?, offer)));
        offers = like.sorted_by_key(|&(likeness, _)| likeness).map(|(_, offer)| offer).take(2 * MOST).collect();
    }
    let (range, is_quoted) = (text.range(replaced.start, replaced.end), text.slice(replaced).starts_with('"'));
    let item = |(rank, Offer { label, icon, symbol }): (usize, Offer)| {
        let spelled = match symbol.map(|symbol| symbol.kind) {
            Some(Kind::Tag) if site.is_tag() => spell(&label, "#"),
            Some(_) => Quoted(&label).to_string(),
            None => label.to_string(),
        };
        let doc = symbol.and_then(|symbol| symbol.doc.as_deref());
        CompletionItem {
            kind: Some(icon),
            detail: symbol.map(|symbol| symbol.kind.noun()),
            documentation: doc
                .map(|doc| Documentation::MarkupContent(MarkupContent::new(MarkupKind::Markdown, doc.into()))),
            sort_text: Some(format!("{rank:03}")),
            filter_text: if is_quoted {
                Some(Text(&label).to_string())
            } else {
                site.is_tag().then(|| spelled.clone())
            },
            text_edit: Some(CompletionItemTextEdit::TextEdit(TextEdit::new(range, spelled))),
            label: label.into_owned(),
            ..CompletionItem::default()
        }
    };
    let items = offers.into_iter().unique_by(|offer| offer.label.clone()).take(MOST).enumerate().map(item).collect();
    Some(CompletionList { is_incomplete, item_defaults: None, apply_kind: None, items })
}

/// How like what was typed a name is; the lower the liker. None unless it has those letters in that order.
pub fn likeness(typed: &str, name: &str) -> Option<u8> {
    let folded = |text| str::chars(text).flat_map(char::to_lowercase);
    let mut letters = folded(name);
    folded(typed).all(|letter| letters.any(|other| other == letter)).then(|| match () {
        () if name == typed => 0,
        () if name.starts_with(typed) => 1,
        () if folded(name).zip(folded(typed)).all(|(a, b)| a == b) => 2,
        () if name.to_lowercase().contains(&typed.to_lowercase()) => 3,
        () => 4,
    })
}

/// The model, test or suite that the site is in.
fn item(index: &Index, site: &Site) -> Option<SymbolId> {
    let (keyword, name) = site.item()?;
    let role = if matches!(keyword, Token::Test | Token::Suite) { Role::Tests } else { Role::Model };
    index.find(&name, role, None).into_iter().find(|&it| (index[it].kind == Kind::Suite) == (keyword == Token::Suite))
}

fn notation(index: &Index, site: &Site) -> Option<Notation> {
    let mut kinds = index.with_parts(item(index, site)?).into_iter().map(|part| index[part].kind);
    kinds.find_map(|kind| if let Kind::Model(notation) = kind { Some(notation) } else { None })
}

fn names<'a>(index: &'a Index, site: &Site<'a>, wanted: &Wanted) -> Vec<Offer<'a>> {
    let locals =
        site.locals().into_iter().filter(|_| wanted.roles.contains(&Role::Value) && site.qualifiers().is_empty());
    let locals = locals.map(|name| Offer { label: name.into(), icon: Icon::Variable, symbol: None });
    let symbols = symbols(index, site, &wanted.roles, item(index, site)).into_iter();
    let symbols = symbols.map(|it| Offer { label: it.name.as_str().into(), icon: icon(it.kind), symbol: Some(it) });
    let words = wanted.words.iter().map(|&word| Offer { label: word.into(), icon: Icon::Keyword, symbol: None });
    let (features, near): (Vec<_>, Vec<_>) = symbols.partition(|offer| offer.icon == icon(Kind::Feature));
    locals.chain(near).chain(words).chain(features).collect()
}

fn symbols<'a>(index: &'a Index, site: &Site, roles: &[Role], within: Option<SymbolId>) -> Vec<&'a Symbol> {
    let (path, is_data) = (site.qualifiers(), roles.contains(&Role::Value));
    let Some((first, rest)) = path.split_first() else {
        // A part takes what the other parts give, and gives what they take.
        let model = within.filter(|&item| matches!(index[item].kind, Kind::Model(_)));
        let fits = |&(role, id): &(Role, SymbolId)| match (role, index[id].kind) {
            (Role::Input, Kind::Output) | (Role::Output, Kind::Input) => {
                model.is_some_and(|it| it != index.outermost(id))
            }
            // Each part declares for itself what it shares with others.
            (Role::Place | Role::Gate | Role::Message, _) => model.is_none_or(|it| it == index.outermost(id)),
            _ => true,
        };
        let visible = roles.iter().flat_map(|&role| index.visible(role, within).map(move |id| (role, id)));
        return visible.filter(fits).map(|(_, id)| &index[id]).collect();
    };
    let first = index.find(first, if is_data { Role::Qualifier } else { Role::Element }, within).into_vec();
    let owners = rest.iter().fold(first, |owners, name| {
        owners.into_iter().flat_map(|owner| index.find(name, Role::Member, Some(owner))).collect()
    });
    let fits = |&(owner, member): &(SymbolId, &Symbol)| match member.kind {
        Kind::Variant => member.owner == Some(owner),
        Kind::Variable | Kind::State => true,
        Kind::Input | Kind::Output | Kind::Message => {
            !is_data && index.symbols.values().any(|it| it.owner == Some(owner) && it.name == member.name)
        }
        _ => !is_data,
    };
    let members = |owner| index.visible(Role::Member, Some(owner)).map(move |member| (owner, &index[member]));
    owners.into_iter().flat_map(members).filter(fits).map(|(_, member)| member).collect()
}

/// What is in the folder that a path has got to, and the part of the path that it replaces.
fn paths<'a>(query: &Query, site: &Site) -> (ops::Range<u32>, Vec<Offer<'a>>) {
    let typed = query.document.text.slice(site.word.start + 1..site.cursor);
    let folder = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
    let entries = fs::read_dir(query.document.path.with_file_name(".").join(folder)).into_iter().flatten().flatten();
    let offer = |entry: fs::DirEntry| {
        let (name, path) = (entry.file_name().into_string().ok()?, entry.path());
        let icon = if path.is_dir() { Icon::Folder } else { Icon::File };
        let is_offered = !name.starts_with('.') && !name.contains(['"', '\\']) && path != query.document.path;
        is_offered.then(|| Offer { label: name.into(), icon, symbol: None })
    };
    let offers = entries.filter_map(offer).sorted_by(|a, b| a.label.cmp(&b.label)).collect();
    (site.word.start + 1 + folder.len() as u32..site.cursor, offers)
}

fn icon(kind: Kind) -> Icon {
    match kind {
        Kind::Feature => Icon::Property,
        Kind::Product | Kind::Suite | Kind::Lane => Icon::Module,
        Kind::Model(_) => Icon::Class,
        Kind::Test => Icon::Function,
        Kind::Enum => Icon::Enum,
        Kind::Variant => Icon::EnumMember,
        Kind::Constant => Icon::Constant,
        Kind::Variable | Kind::Parameter | Kind::Timer | Kind::Object => Icon::Variable,
        Kind::State | Kind::Place | Kind::Node => Icon::Struct,
        Kind::Transition | Kind::Edge => Icon::Method,
        Kind::Message | Kind::Input | Kind::Output => Icon::Event,
        Kind::Gate => Icon::Interface,
        Kind::Tag => Icon::Reference,
    }
}
