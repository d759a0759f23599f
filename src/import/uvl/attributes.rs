//! The braces after a UVL feature. A list or a record stays as the text that the file has.

use super::outline::Parser;
use crate::import::reader::{Read, too_deep};
use crate::import::tree;
use crate::syntax::ast::{ExprId, ExprKind, Feature, MAX_NESTING};

impl Parser<'_, '_, '_> {
    pub fn attributes(&mut self, feature: &mut Feature) -> Read<()> {
        self.separated("{", "}", |parser| {
            if parser.cursor.eat_word("constraint") {
                return parser.constraint();
            }
            if parser.cursor.eat_word("constraints") {
                return parser.separated("[", "]", Self::constraint);
            }
            let name = parser.cursor.key()?;
            let value = parser.optional_value(0)?;
            tree::add_attribute(feature, name, value, parser.reader);
            Ok(())
        })
    }

    fn separated(&mut self, open: &str, close: &str, mut each: impl FnMut(&mut Self) -> Read<()>) -> Read<()> {
        self.cursor.expect(open)?;
        while !self.cursor.eat(close) {
            each(self)?;
            if !self.cursor.eat(",") && !self.cursor.rest().starts_with(close) {
                return Err(self.cursor.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(())
    }

    fn optional_value(&mut self, depth: u32) -> Read<Option<ExprId>> {
        if self.cursor.rest().starts_with([',', '}']) { Ok(None) } else { self.value(depth).map(Some) }
    }

    fn value(&mut self, depth: u32) -> Read<ExprId> {
        let (start, rest) = (self.cursor.mark(), self.cursor.rest());
        if depth >= MAX_NESTING {
            return Err(too_deep(self.cursor.here()));
        }
        let kind = if rest.starts_with(['\'', '"']) {
            ExprKind::Quoted(self.cursor.quoted()?.into())
        } else if rest.starts_with(['[', '{']) {
            self.compound(depth)?;
            let length = if depth == 0 { self.cursor.since(start).range().len() } else { 0 };
            ExprKind::Quoted(rest[..length].into())
        } else if let Some(value) = self.cursor.boolean() {
            ExprKind::Bool(value)
        } else {
            let sign = if self.cursor.eat("-") { "-" } else { "" };
            let number = self.cursor.number().map(|digits| format!("{sign}{digits}"));
            let number = number.and_then(|number| tree::number(&number, self.cursor.since(start), self.reader));
            return number.ok_or_else(|| self.cursor.unexpected("a number, 'text', `true`, `false`, `[` or `{`"));
        };
        Ok(self.reader.expr(kind, self.cursor.since(start)))
    }

    fn compound(&mut self, depth: u32) -> Read<()> {
        if self.cursor.rest().starts_with('[') {
            return self.separated("[", "]", |parser| parser.value(depth + 1).map(drop));
        }
        self.separated("{", "}", |parser| {
            if matches!(parser.cursor.word(), "constraint" | "constraints") {
                let (span, reason) = (parser.cursor.here(), "a constraint belongs directly to a feature");
                return Err(super::unsupported(span, "a constraint inside a nested attribute", reason));
            }
            parser.cursor.key()?;
            parser.optional_value(depth + 1).map(drop)
        })
    }
}
