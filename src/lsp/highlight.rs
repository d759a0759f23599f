//! Semantic tokens. They cover keywords, comments and literals too, so that an editor needs no grammar of its own.

use gen_lsp_types::{Range, SemanticTokensRangeParams};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::index::{Kind, Role};
use super::query::Query;
use crate::syntax::{Kind as Token, Lexed};

macro_rules! classes {
    ($($class:ident = $name:literal,)*) => {
        #[derive(Clone, Copy)]
        enum Class { $($class,)* }

        pub fn legend() -> Value {
            json!({ "tokenTypes": [$($name,)*], "tokenModifiers": ["declaration", "readonly"] })
        }
    };
}

classes! {
    Keyword = "keyword", Comment = "comment", Text = "string", Number = "number", Feature = "macro",
    Collection = "namespace", Model = "class", Type = "type", Enum = "enum", Variant = "enumMember",
    Variable = "variable", Parameter = "parameter", State = "struct", Transition = "method", Function = "function",
    Message = "event", Gate = "interface", Setting = "property", Tag = "decorator",
}

const DECLARATION: u32 = 1;
const READONLY: u32 = 2;

pub fn all(query: &Query, _: IgnoredAny) -> Option<Value> {
    tokens(query, 0..u32::MAX)
}

pub fn some(query: &Query, params: SemanticTokensRangeParams) -> Option<Value> {
    tokens(query, query.document.text.offsets(params.range))
}

fn tokens(query: &Query, wanted: std::ops::Range<u32>) -> Option<Value> {
    let (Lexed { tokens, comments }, names, text) = (query.lexed()?, names(query)?, &query.document.text);
    let all = tokens.into_iter().merge_by(comments.into_iter().map(|it| it.token), |a, b| a.start < b.start);
    let (mut data, mut line, mut column) = (Vec::new(), 0, 0);
    for token in all.filter(|token| wanted.start < token.end && token.start < wanted.end) {
        let by_kind = class_of_token(token.kind).map(|class| (class, 0));
        let Some((class, modifiers)) = names.get(&token.start).copied().unwrap_or(by_kind) else { continue };
        // Not every editor takes a token of several lines.
        for row in text.position(token.start).line..=text.position(token.end).line {
            let bytes = text.line(row);
            let Range { start, end } = text.range(token.start.max(bytes.start), token.end.min(bytes.end));
            if start < end {
                let across = if row == line { start.character - column } else { start.character };
                data.extend([row - line, across, end.character - start.character, class as u32, modifiers]);
                (line, column) = (row, start.character);
            }
        }
    }
    Some(json!({ "data": data }))
}

/// By where each name starts. One that stands for nothing has no colour, also if it is spelled like a keyword.
fn names(query: &Query) -> Option<FxHashMap<u32, Option<(Class, u32)>>> {
    let (index, file, mut names) = (query.loaded().index(), query.file()?, FxHashMap::default());
    for mention in index.mentions.iter().filter(|mention| mention.name.span.file == file) {
        let (span, name) = (mention.name.span, mention.name.text.as_str());
        let class = match mention.role {
            _ if !query.document.text.slice(span.start..span.end).starts_with(char::is_alphabetic) => continue,
            Role::Keyword => Some(Class::Keyword),
            Role::Node if matches!(name, "initial" | "final" | "end") => Some(Class::Keyword),
            Role::Type => Some(Class::Type),
            Role::Setting => Some(Class::Setting),
            Role::Function => Some(Class::Function),
            _ => None,
        };
        names.insert(span.start, class.map(|class| (class, 0)));
    }
    for it in index.uses().iter().rev().filter(|it| it.span.file == file) {
        let kind = index[it.symbol].kind;
        let declaration = if it.is_declaration && !kind.is_declared_by_use() { DECLARATION } else { 0 };
        let readonly = if kind == Kind::Constant { READONLY } else { 0 };
        names.insert(it.span.start, Some((class_of_symbol(kind), declaration | readonly)));
    }
    Some(names)
}

fn class_of_token(kind: Token) -> Option<Class> {
    Some(match kind {
        Token::LineComment | Token::BlockComment | Token::UnclosedComment => Class::Comment,
        Token::Quoted | Token::UnclosedQuote => Class::Text,
        Token::Int | Token::Decimal | Token::Duration | Token::Bits => Class::Number,
        Token::Tag => Class::Tag,
        _ if Token::KEYWORDS.contains(&kind) => Class::Keyword,
        _ => return None,
    })
}

fn class_of_symbol(kind: Kind) -> Class {
    match kind {
        Kind::Feature => Class::Feature,
        Kind::Product | Kind::Suite | Kind::Lane => Class::Collection,
        Kind::Model(_) => Class::Model,
        Kind::Test => Class::Function,
        Kind::Enum => Class::Enum,
        Kind::Variant => Class::Variant,
        Kind::Constant | Kind::Variable | Kind::Timer | Kind::Object => Class::Variable,
        Kind::Parameter => Class::Parameter,
        Kind::State | Kind::Place | Kind::Node => Class::State,
        Kind::Transition | Kind::Edge => Class::Transition,
        Kind::Message | Kind::Input | Kind::Output => Class::Message,
        Kind::Gate => Class::Gate,
        Kind::Tag => Class::Tag,
    }
}
