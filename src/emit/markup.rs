//! Elements of SVG and HTML. Every text and attribute is escaped as it goes in, so a user's name cannot become markup.

use std::fmt::{self, Display, Write};

/// Written as `<name/>`, which HTML allows only for these.
const CHILDLESS: [&str; 6] = ["circle", "input", "meta", "path", "rect", "wbr"];

#[derive(Clone, Debug)]
#[must_use]
pub struct Tag {
    name: &'static str,
    attributes: String,
    content: String,
}

pub fn tag(name: &'static str) -> Tag {
    Tag { name, attributes: String::new(), content: String::new() }
}

impl Tag {
    pub fn attr(mut self, name: &'static str, value: impl Display) -> Self {
        _ = write!(self.attributes, " {name}=\"");
        _ = write!(Escaping(&mut self.attributes), "{value}");
        self.attributes.push('"');
        self
    }

    pub fn attr_if(self, name: &'static str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |tag, value| tag.attr(name, value))
    }

    pub fn class(self, class: impl Display) -> Self {
        self.attr("class", class)
    }

    pub fn text(mut self, text: impl Display) -> Self {
        _ = write!(Escaping(&mut self.content), "{text}");
        self
    }

    pub fn child(mut self, child: Self) -> Self {
        _ = write!(self.content, "{child}");
        self
    }

    pub fn children(self, children: impl IntoIterator<Item = Self>) -> Self {
        children.into_iter().fold(self, Self::child)
    }

    /// Children, each on a line of its own.
    pub fn lines(self, children: impl IntoIterator<Item = Self>) -> Self {
        children.into_iter().fold(self, |tag, child| tag.text('\n').child(child))
    }

    /// A style sheet or a script, which is not escaped, and so must hold nothing of a user's that could end the element.
    pub fn code(mut self, code: &str) -> Self {
        self.content.push_str(code);
        self
    }
}

impl Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, attributes, content } = self;
        if content.is_empty() && CHILDLESS.contains(name) {
            write!(f, "<{name}{attributes}/>")
        } else {
            write!(f, "<{name}{attributes}>{content}</{name}>")
        }
    }
}

struct Escaping<'a>(&'a mut String);

impl Write for Escaping<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for c in text.chars() {
            match c {
                '<' => self.0.push_str("&lt;"),
                '>' => self.0.push_str("&gt;"),
                '&' => self.0.push_str("&amp;"),
                '"' => self.0.push_str("&quot;"),
                // XML has no way to write these.
                '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}' => self.0.push(char::REPLACEMENT_CHARACTER),
                _ => self.0.push(c),
            }
        }
        Ok(())
    }
}

/// A user's text, made to fit one line of a picture.
pub fn one_line(text: &str, most_characters: usize) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    let line: String = characters.by_ref().take(most_characters).collect();
    line + characters.next().map_or("", |_| "...")
}
