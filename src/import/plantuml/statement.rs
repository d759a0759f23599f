//! The statements of PlantUML's present activity syntax, one at a time.

use smol_str::SmolStr;

use super::decoration::next_statement;
use super::markup::{plain, without_leading_style, without_style};
use super::{Line, Lines, after, after_any, group_name};
use crate::import::flow::{Guard, unsupported};
use crate::import::reader::Read;
use crate::syntax::ast::Name;

/// What older versions end an action with, to give it another shape.
const SHAPES: [char; 6] = ['|', '<', '>', '/', ']', '}'];
/// The words that can stand between the brackets of one statement.
const LINKS: [&str; 6] = ["then", "is", "equals", "not", "when", "else"];

#[derive(Clone, Copy, PartialEq)]
pub enum Bar {
    Fork,
    Split,
}

pub enum Statement {
    Start,
    Stop,
    End,
    Detach,
    Break,
    Action(SmolStr),
    Backward(SmolStr),
    Arrow(Guard),
    /// A question, and the answer that leads in.
    If(SmolStr, Guard),
    /// The same, after the other answer to the question before.
    ElseIf(Guard, SmolStr, Guard),
    Else(Guard),
    EndIf,
    Switch(SmolStr),
    Case(Guard),
    EndSwitch,
    While(SmolStr, Guard),
    EndWhile(Guard),
    Repeat(Option<SmolStr>),
    /// A question, the answer that repeats, and the one that leaves.
    RepeatWhile(SmolStr, Guard, Guard),
    Open(Bar),
    Again(Bar),
    Join(Bar),
    EndMerge,
    /// With a name if it is a partition.
    Group(Option<Name>),
    EndGroup,
    /// What it is called in the text, and the title if it is given one.
    Lane(SmolStr, Option<SmolStr>),
    Label(SmolStr),
    Goto(SmolStr),
    Connector(SmolStr),
}

/// Whether a line shows that its diagram is an activity diagram. In a use case diagram, `:name:` is an actor.
pub fn is_sign(text: &str) -> bool {
    let action = without_leading_style(text).strip_prefix(':');
    matches!(keyword(text), Some(Statement::Start | Statement::Stop))
        || action.is_some_and(|label| without_style(label).ends_with(';') || !label.contains(':'))
}

pub fn next(lines: &mut Lines) -> Read<Option<(Statement, Line)>> {
    let Some(mut line) = next_statement(lines)? else { return Ok(None) };
    let whole = line.text.clone();
    let text = without_leading_style(&whole);
    // A colour is followed by a colon, whatever it is the colour of.
    let coloured = text.strip_prefix(':').filter(|_| whole.starts_with('#')).map(str::trim_start);
    let is_statement = |rest: &&str| !rest.ends_with(';') && (connector(rest).is_some() || has_brackets(rest));
    let text = coloured.filter(is_statement).unwrap_or(text);
    let unlabelled = text.strip_prefix('(').and_then(|text| text.split_once(')')).map_or(text, |(_, rest)| rest);
    let statement = if let Some(label) = text.strip_prefix(':') {
        Statement::Action(label_of(label, &line, lines)?)
    } else if let Some(label) = labelled(text, "repeat") {
        Statement::Repeat(Some(label_of(label, &line, lines)?))
    } else if let Some(label) = labelled(unlabelled, "backward") {
        let label =
            label.rsplit_once(';').filter(|(_, rest)| rest.trim().starts_with('(')).map(|it| format!("{};", it.0));
        Statement::Backward(label_of(
            label.as_deref().or(labelled(unlabelled, "backward")).unwrap_or(""),
            &line,
            lines,
        )?)
    } else if let Some(label) = arrow(text) {
        Statement::Arrow(Guard::of(&if label.is_empty() { "".into() } else { arrow_label(label, lines) }))
    } else if has_brackets(text) {
        line.text = text.into();
        bracketed_lines(&mut line, lines)?
    } else {
        simple(text, &line)?
    };
    Ok(Some((statement, line)))
}

/// What follows the colon in `repeat :label;`.
fn labelled<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    without_leading_style(after(text, word)?).strip_prefix(':')
}

/// Whether a line starts a statement, and so is hardly the next line of a label.
fn starts_statement(text: &str) -> bool {
    let text = without_leading_style(text);
    text.starts_with(':')
        || keyword(text).is_some()
        || has_brackets(text)
        || arrow(text).is_some()
        || lane(text).is_some_and(|_| text.matches('|').count() < 4 && text.ends_with('|') && !text.contains("| "))
        || after_any(text, &["note", "floating note", "partition", "group", "repeat", "backward"]).is_some()
}

/// The label of an action, which may go on over the next lines.
fn label_of(first: &str, line: &Line, lines: &mut Lines) -> Read<SmolStr> {
    let (mut label, mut last) = (String::new(), first.to_owned());
    loop {
        let is_last = lines.front().is_none_or(|next| starts_statement(&next.text) && next.text != "};");
        let styled = without_style_after(&last).strip_suffix(';');
        if let Some(end) = styled.or(last.strip_suffix(SHAPES).filter(|_| is_last)) {
            return Ok(plain(&(label + end)));
        }
        label.extend([&last, " "]);
        let next = lines.pop_front().ok_or_else(|| line.unclosed("`;` at the end of a line"))?;
        next.check_known()?;
        last = next.text;
    }
}

/// A line without the stereotypes and the colour after its last `;`.
fn without_style_after(text: &str) -> &str {
    text.rfind(';').filter(|&at| without_leading_style(&text[at + 1..]).is_empty()).map_or(text, |at| &text[..=at])
}

/// What follows `->` or `-[#red]->`.
fn arrow(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('-')?;
    let rest = rest.strip_prefix('[').and_then(|style| style.split_once(']')).map_or(rest, |(_, rest)| rest);
    rest.trim_start_matches('-').strip_prefix('>').map(str::trim)
}

fn arrow_label(first: &str, lines: &mut Lines) -> SmolStr {
    let mut label = first.to_owned();
    while !label.ends_with(';')
        && let Some(next) = lines.pop_front_if(|next| !starts_statement(&next.text))
    {
        label.extend([" ", &next.text]);
    }
    plain(label.trim_end_matches(';'))
}

fn keyword(text: &str) -> Option<Statement> {
    let is = |choices: &[&str]| {
        choices
            .iter()
            .filter_map(|words| after(text, words))
            .any(|rest| without_style(rest.trim_end_matches(';')).is_empty())
    };
    let words: [(&[&str], Statement); 19] = [
        (&["start"], Statement::Start),
        (&["stop"], Statement::Stop),
        (&["end"], Statement::End),
        (&["detach", "kill"], Statement::Detach),
        (&["break"], Statement::Break),
        (&["else"], Statement::Else(Guard::None)),
        (&["end if"], Statement::EndIf),
        (&["end switch"], Statement::EndSwitch),
        (&["end while", "while end"], Statement::EndWhile(Guard::None)),
        (&["repeat"], Statement::Repeat(None)),
        (&["repeat while"], Statement::RepeatWhile("".into(), Guard::None, Guard::None)),
        (&["fork"], Statement::Open(Bar::Fork)),
        (&["fork again"], Statement::Again(Bar::Fork)),
        (&["end fork", "fork end", "end fork { and }"], Statement::Join(Bar::Fork)),
        (&["end merge"], Statement::EndMerge),
        (&["split"], Statement::Open(Bar::Split)),
        (&["split again"], Statement::Again(Bar::Split)),
        (&["end split", "split end"], Statement::Join(Bar::Split)),
        (&["}", "end group", "group end"], Statement::EndGroup),
    ];
    words.into_iter().find(|(choices, _)| is(choices)).map(|(_, statement)| statement)
}

fn simple(text: &str, line: &Line) -> Read<Statement> {
    let target = |word| after(text, word).map(|name| SmolStr::new(name.trim_end_matches(';').trim()));
    let item =
        || text.strip_prefix(['-', '*']).map(|item| item.trim_start_matches('*')).filter(|it| it.starts_with(' '));
    let statement = keyword(text)
        .or_else(|| lane(text))
        .or_else(|| connector(text))
        .or_else(|| after(text, "partition").map(|head| Statement::Group(group_name(head, line.span))))
        .or_else(|| after_any(text, &["group", "package", "rectangle", "card"]).map(|_| Statement::Group(None)))
        .or_else(|| target("label").map(Statement::Label))
        .or_else(|| target("goto").map(Statement::Goto))
        .or_else(|| item().map(|label| Statement::Action(plain(label))));
    match (statement, after(text, "end fork")) {
        (None, Some(rest)) if rest.starts_with('{') => {
            Err(unsupported(line.span, &format!("the join specification `{rest}`"), "a join waits for all its flows"))
        }
        (statement, _) => statement.ok_or_else(|| line.unknown()),
    }
}

/// `|Name|`, `|#pink|Name|` or `|alias| Title`.
fn lane(text: &str) -> Option<Statement> {
    let inside = text.strip_prefix('|')?;
    let inside = if inside.starts_with('#') { inside.split_once('|')?.1 } else { inside };
    let (name, title) = inside.split_once('|')?;
    Some(Statement::Lane(plain(name), Some(plain(title)).filter(|title| !title.is_empty())))
}

fn connector(text: &str) -> Option<Statement> {
    let name = without_style(text.trim_end_matches(';')).strip_prefix('(')?.strip_suffix(')')?;
    (!name.contains(['(', ')'])).then(|| Statement::Connector(name.into()))
}

const OPENERS: [&str; 9] =
    ["if", "else if", "else", "switch", "case", "while", "end while", "while end", "repeat while"];

/// Whether a line starts a statement that has labels in brackets.
fn has_brackets(text: &str) -> bool {
    let incoming = text.strip_prefix('(').and_then(|text| text.split_once(')'));
    incoming.is_some_and(|(_, rest)| after_any(rest, &["else", "elseif"]).is_some())
        || after(text, "else when").is_some()
        || OPENERS.iter().filter_map(|words| after(text, words)).any(|rest| rest.starts_with('('))
}

/// A label in brackets may go on over the next lines.
fn bracketed_lines(line: &mut Line, lines: &mut Lines) -> Read<Statement> {
    let mut open = 0;
    let mut closes = |text: &str| {
        open += text.matches('(').count() as i64 - text.matches(')').count() as i64;
        open <= 0
    };
    let is_closed =
        line.text.trim_end_matches(';').ends_with(')') && lines.front().is_none_or(|it| starts_statement(&it.text));
    if !is_closed {
        line.extend_until(lines, &mut closes, "`)`")?;
    }
    bracketed(&line.text).ok_or_else(|| line.unknown())
}

fn bracketed(text: &str) -> Option<Statement> {
    let (incoming, text) = if text.starts_with('(') { group(text)? } else { ("", text) };
    let (opener, mut rest) = OPENERS.iter().find_map(|&words| Some((words, after(text, words)?)))?;
    let mut labels = Vec::new();
    while !is_finished(rest) {
        let link = LINKS.iter().find_map(|&word| Some((word, after(rest, word)?)));
        let (word, next) = link.unwrap_or(("", rest));
        let bare = if word == "when" { (next, "") } else { ("", next) };
        let (label, next) = if next.starts_with('(') { group(next)? } else { link.map(|_| bare)? };
        labels.push((word, plain(label)));
        rest = next;
    }
    let label = |words: &[&str]| labels.iter().find(|(word, label)| words.contains(word) && !label.is_empty());
    let answer = |words: &[&str]| Guard::of(label(words).map_or("", |(_, label)| label));
    let (question, yes) =
        (label(&[""]).map(|it| it.1.clone()).unwrap_or_default(), answer(&["is", "equals", "then", "when"]));
    let incoming = Guard::of(&plain(incoming));
    Some(match opener {
        "if" => Statement::If(question, yes),
        "else if" => Statement::ElseIf(incoming, question, yes),
        "else" => Statement::Else(answer(&["", "when"]).or(|| incoming)),
        "switch" => Statement::Switch(question),
        "case" => Statement::Case(answer(&[""])),
        "while" => Statement::While(question, yes),
        "repeat while" => Statement::RepeatWhile(question, yes, answer(&["not"])),
        _ => Statement::EndWhile(answer(&[""])),
    })
}

fn is_finished(rest: &str) -> bool {
    without_leading_style(rest).trim_start_matches(';').is_empty() || arrow(rest).is_some()
}

/// The text in the brackets at the start, and what follows. Brackets inside need not match.
fn group(text: &str) -> Option<(&str, &str)> {
    let (mut depth, mut first) = (0, None);
    for (at, bracket) in text.match_indices(['(', ')']) {
        depth += if bracket == "(" { 1 } else { -1 };
        let rest = text[at + 1..].trim_start();
        let fits = is_finished(rest) || after_any(rest, &LINKS).or(after(rest, "elseif")).is_some();
        if bracket == ")" && fits {
            if depth <= 0 {
                return Some((&text[1..at], rest));
            }
            first.get_or_insert((&text[1..at], rest));
        }
    }
    first
}
