//! XML elements with spans, over roxmltree. Namespaces are ignored, because tools disagree on them.

use roxmltree::{Document, Error, Node, ParsingOptions};

use super::passage::Passage;
use super::reader::{Read, error, malformed};
use crate::source::{Code, Span};
use crate::syntax::ast::Name;

pub fn parse<'a>(text: &Passage<'a>) -> Read<Document<'a>> {
    let plain = Document::parse(text.text);
    let parsed = match (plain, || text.text.find("<!ENTITY")) {
        (Err(Error::DtdDetected), entity) => match entity() {
            Some(at) => {
                let span = text.span(&text.text[at..at + "<!ENTITY".len()]);
                let label = "a few of these can expand to any size; write the text out";
                return Err(error(Code::Unsupported, span, "splc does not expand a file's own XML entities", label));
            }
            None => Document::parse_with_options(text.text, ParsingOptions { allow_dtd: true, ..Default::default() }),
        },
        (plain, _) => plain,
    };
    parsed.map_err(|fault| match fault {
        Error::UnexpectedEndOfStream | Error::UnclosedRootNode => {
            malformed(text.end(), "the file ends in the middle of its XML", "it may have been cut short here")
        }
        Error::NoRootNode => malformed(text.end(), "the file has no XML element", "expected one here"),
        _ => {
            let position = fault.pos();
            let line = text.text.split('\n').nth(position.row as usize - 1).unwrap_or(text.text);
            let column = line.char_indices().nth(position.col as usize - 1).map_or(line.len(), |(at, _)| at);
            let reason = fault.to_string().replace(&format!(" at {position}"), "");
            malformed(text.span(&line[column..column]), "the file is not well-formed XML", reason)
        }
    })
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    node: Node<'a, 'a>,
    file: &'a Passage<'a>,
}

impl<'a> Element<'a> {
    pub fn root(document: &'a Document<'a>, file: &'a Passage<'a>) -> Self {
        Self { node: document.root_element(), file }
    }

    pub fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn span(self) -> Span {
        self.file.span(&self.file.text[self.node.range()])
    }

    /// The name in the opening tag.
    pub fn tag(self) -> Span {
        let tag = &self.file.text[self.node.range().start + 1..];
        self.file.span(tag.split([' ', '\t', '\r', '\n', '/', '>']).next().unwrap_or(tag))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.node.descendants().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    /// The attributes that are in no namespace and not among the known ones, each with its name's span.
    pub fn other_attributes(self, known: &[&str]) -> impl Iterator<Item = (&'a str, Span)> {
        let plain = self.node.attributes().filter(|it| !known.contains(&it.name()) && it.namespace().is_none());
        plain.map(move |attribute| (attribute.name(), self.file.span(&self.file.text[attribute.range_qname()])))
    }

    pub fn attribute(self, name: &str) -> Option<Passage<'a>> {
        let attribute = self.node.attributes().find(|attribute| attribute.name() == name)?;
        Some(self.decoded(attribute.value(), self.file.text.get(attribute.range_value())?))
    }

    /// An attribute in no namespace, for formats to which tools add their own of the same name.
    pub fn plain(self, name: &str) -> Option<&'a str> {
        self.node.attributes().find(|it| it.name() == name && it.namespace().is_none()).map(|it| it.value())
    }

    /// An attribute in any namespace, such as `xmi:type` where there is also a plain `type`.
    pub fn prefixed(self, name: &str) -> Option<&'a str> {
        self.node.attributes().find(|it| it.name() == name && it.namespace().is_some()).map(|it| it.value())
    }

    pub fn children_named(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.children_named(name).next()
    }

    /// The first text directly inside the element that is not blank, without the white space around it.
    pub fn text(self) -> &'a str {
        let texts = self.node.children().filter(Node::is_text).filter_map(|node| node.text());
        texts.map(str::trim).find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// Where the element's `name` is written, or else its tag.
    pub fn name_span(self) -> Span {
        let name = self.node.attributes().find(|it| it.name() == "name" && !it.value().is_empty());
        name.and_then(|name| self.file.text.get(name.range_value())).map_or(self.tag(), |name| self.file.span(name))
    }

    /// An attribute that names something, and so must be there and not be blank.
    pub fn required(self, name: &str) -> Read<Passage<'a>> {
        self.attribute(name).filter(|value| !value.text.trim().is_empty()).ok_or_else(|| {
            malformed(self.tag(), format!("this `{}` has no `{name}`", self.name()), format!("needs `{name}=\"...\"`"))
        })
    }

    /// The runs of text directly inside the element. Comments and child elements divide them.
    pub fn texts(self) -> impl Iterator<Item = Passage<'a>> {
        let texts = self.node.children().filter(Node::is_text);
        texts.map(move |node| self.decoded(node.text().unwrap_or_default(), &self.file.text[node.range().start..]))
    }

    /// The element's text as a name, without the white space around it.
    pub fn text_name(self) -> Read<Name> {
        let text = self.texts().find(|text| !text.text.trim().is_empty());
        text.map(|text| text.name(text.text.trim()))
            .ok_or_else(|| malformed(self.tag(), format!("this `{}` is empty", self.name()), "expected a name in it"))
    }

    /// Lines `text` up with the start of `raw`, from which roxmltree decoded it.
    fn decoded(self, text: &'a str, raw: &'a str) -> Passage<'a> {
        let start = self.file.span(raw);
        let mut passage = Passage::at(text, start);
        if text.as_ptr() == raw.as_ptr() {
            return passage;
        }
        let (mut at, mut rest, mut in_cdata) = (0, raw, false);
        let in_file = |rest: &str| start.start as usize + raw.len() - rest.len();
        let is_special = |byte| matches!(byte, b'&' | b'\r' | b'<' | b']');
        while let Some(plain) = rest.bytes().take(text.len().saturating_sub(at)).position(is_special) {
            (at, rest) = (at + plain, &rest[plain..]);
            let marker = if in_cdata { "]]>" } else { "<![CDATA[" };
            let (written, read) = match rest.as_bytes() {
                [b'&', ..] if !in_cdata => {
                    (rest.find(';').map_or(1, |end| end + 1), text.ceil_char_boundary(at + 1) - at)
                }
                [b'\r', b'\n', ..] => (2, 1),
                _ if rest.starts_with(marker) => {
                    in_cdata = !in_cdata;
                    passage.anchor(at, in_file(rest));
                    (marker.len(), 0)
                }
                _ => (1, 1),
            };
            (at, rest) = (at + read, &rest[written..]);
            passage.anchor(at, in_file(rest));
        }
        passage
    }
}
