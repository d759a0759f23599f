//! PlantUML activity diagrams, in the present syntax and in the legacy one, as activities.

mod decoration;
mod legacy;
mod macros;
mod markup;
mod preprocess;
mod statement;
mod structured;

use std::collections::VecDeque;

use super::flow::{self, Diagram, Diagrams, unsupported};
use super::passage::Passage;
use super::reader::{Read, Reader, error};
use super::unknown_format;
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::Name;

/// A line after preprocessing, without the white space around it. The span is that of the whole line as written.
#[derive(Clone)]
struct Line {
    text: String,
    span: Span,
}

type Lines = VecDeque<Line>;

impl Line {
    /// Takes in the lines that follow, until the text is complete.
    fn extend_until(&mut self, lines: &mut Lines, mut completes: impl FnMut(&str) -> bool, missing: &str) -> Read<()> {
        let mut is_complete = completes(&self.text);
        while !is_complete {
            let next = lines.pop_front().ok_or_else(|| self.unclosed(missing))?;
            is_complete = completes(&next.text);
            self.text.extend([" ", &next.text]);
        }
        Ok(())
    }

    fn unclosed(&self, missing: &str) -> Box<Diagnostic> {
        error(Code::Syntax, self.span, "this is never closed", format!("needs {missing}"))
    }

    fn check_known(&self) -> Read<()> {
        let construct = "a value that a `!function` or a built-in function computes";
        if self.text.contains(macros::UNKNOWN) {
            Err(unsupported(self.span, construct, "write it out"))
        } else {
            Ok(())
        }
    }

    fn unknown(&self) -> Box<Diagnostic> {
        error(Code::Syntax, self.span, "splc cannot read this line", "it is no statement of an activity diagram")
    }
}

/// For the extensions that other formats have too.
pub fn is_marked(text: &Passage) -> bool {
    text.lines().any(|line| after(line.trim_start(), "@startuml").is_some())
}

pub fn read(text: &Passage, reader: &mut Reader) -> Read<()> {
    let (mut diagrams, mut others) = (Diagrams::new(), Vec::new());
    for (name, lines) in preprocess::diagrams(text, reader)? {
        let mut diagram = Diagram::new(name);
        if lines.iter().any(|line| legacy::is_sign(&line.text)) {
            legacy::read(lines, &mut diagram)?;
        } else if lines.iter().any(|line| statement::is_sign(&line.text)) {
            structured::read(lines, &mut diagram)?;
        } else {
            others.push(diagram.name.span);
            continue;
        }
        diagram.finish()?;
        diagrams.push(diagram);
    }
    if diagrams.is_empty() {
        return Err(unknown_format(text, reader, "PlantUML with no activity diagram"));
    }
    others.into_iter().for_each(|span| reader.sloppy(span, "this is no activity diagram", "left out"));
    let roots: Vec<_> = diagrams.keys().collect();
    flow::write(diagrams, &roots, "Which diagram?", reader)
}

/// What follows the words at the start of a text. As in PlantUML, their case and the spaces between them are free.
fn after<'a>(mut text: &'a str, words: &str) -> Option<&'a str> {
    for word in words.split(' ') {
        text = text.trim_start();
        text = text.get(..word.len()).filter(|start| start.eq_ignore_ascii_case(word)).map(|_| &text[word.len()..])?;
    }
    let goes_on = words.ends_with(is_word_character) && text.starts_with(is_word_character);
    (!goes_on).then(|| text.trim_start())
}

fn after_any<'a>(text: &'a str, choices: &[&str]) -> Option<&'a str> {
    choices.iter().find_map(|words| after(text, words))
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The name in `partition #red "Front desk" <<office>> {`, from what follows the keyword.
fn group_name(head: &str, span: Span) -> Option<Name> {
    let head = markup::without_style(head.trim_end_matches('{'));
    let name = head.strip_prefix('"').and_then(|rest| rest.split('"').next()).unwrap_or(head);
    Some(Name::new(markup::plain(name), span)).filter(|name| !name.text.is_empty())
}
