//! The words of a label, without the Creole and HTML that style them.

use smol_str::SmolStr;

use crate::import::flow::one_line;

const TAGS: &str = "b back center code color del em font i img plain s size strike strong sub sup text u w";
/// A tag or a link is not looked for further than this.
const LONGEST: usize = 500;

pub fn plain(written: &str) -> SmolStr {
    let (mut text, mut rest) = (String::new(), written);
    while let Some(first) = rest.chars().next() {
        let (shown, after) = markup(rest).unwrap_or_else(|| (first.into(), &rest[first.len_utf8()..]));
        text.push_str(&shown);
        rest = after;
    }
    for mark in ["**", "\"\"", "__", "//", "~~"] {
        text = without_pairs(&text, mark);
    }
    let text = text.trim();
    let unquoted =
        text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inside| !inside.contains('"'));
    one_line(unquoted.unwrap_or(text))
}

/// What the markup at the start of a text shows, and what follows it.
fn markup(text: &str) -> Option<(String, &str)> {
    let between = |open: &str, close: &str| {
        let inside = text.strip_prefix(open)?;
        let end = inside[..inside.floor_char_boundary(LONGEST)].find(close)?;
        Some((&inside[..end], &inside[end + close.len()..]))
    };
    if let Some(after) = ["\\n", "\\t", "\\l", "\\r", "<br>", "<br/>"].iter().find_map(|gap| text.strip_prefix(gap)) {
        return Some((" ".into(), after));
    }
    if let Some(after) = text.strip_prefix("\\\\") {
        return Some(("\\".into(), after));
    }
    if let Some((link, after)) = between("[[", "]]") {
        let label = link.split_once('}').or(link.split_once(' ')).map_or("", |(_, label)| label);
        return Some((if label.trim().is_empty() { link } else { label }.into(), after));
    }
    let numbered = between("<U+", ">").map(|code| (code, 16)).or(between("&#", ";").map(|code| (code, 10)));
    if let Some(((digits, after), radix)) = numbered {
        return Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?.into(), after));
    }
    let (tag, after) = between("<", ">")?;
    let name = tag.trim_start_matches('/').split([':', ' ', '=']).next()?;
    let is_style = tag.starts_with(['&', '$']) || TAGS.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    is_style.then(|| (String::new(), after))
}

/// Drops a mark where it opens at the start of a word and closes again.
fn without_pairs(text: &str, mark: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(mark) {
        plain.push_str(before);
        let opens = !plain.ends_with(|c: char| c.is_alphanumeric() || c == ':');
        let (shown, after) = after.split_once(mark).filter(|_| opens).unwrap_or((mark, after));
        plain.push_str(shown);
        rest = after;
    }
    plain + rest
}

/// A text without the colours, stereotypes and links at either end of it.
pub fn without_style(text: &str) -> &str {
    let mut text = without_leading_style(text);
    loop {
        let bracketed = |open, close| text.strip_suffix(close)?.rsplit_once(open).map(|(before, _)| before);
        let coloured = || text.rsplit_once('#').filter(|(_, colour)| colour.chars().all(is_colour)).map(|it| it.0);
        match bracketed("<<", ">>").or_else(|| bracketed("[[", "]]")).or_else(coloured) {
            Some(before) => text = before.trim_end(),
            None => return text,
        }
    }
}

pub fn without_leading_style(mut text: &str) -> &str {
    loop {
        text = text.trim();
        let bracketed = |open, close| text.strip_prefix(open)?.split_once(close).map(|(_, after)| after);
        let coloured = || text.strip_prefix('#').map(|colour| colour.trim_start_matches(is_colour));
        match bracketed("<<", ">>").or_else(|| bracketed("[[", "]]")).or_else(coloured) {
            Some(after) => text = after,
            None => return text,
        }
    }
}

fn is_colour(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '/' | '\\' | '|' | '-' | '#')
}
