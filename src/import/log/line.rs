//! One line of an access log: Apache's common, combined and virtual-host formats, and nginx's default.
//!
//! `CLIENT IDENT USER [TIME] "METHOD TARGET PROTOCOL" STATUS SIZE "REFERRER" "AGENT"`. Whatever follows the status may be
//! missing, and further fields may stand at either end.

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memchr2};

/// Extensions of what a browser fetches by itself, and of downloads.
const STATIC: &[&[u8]] = &[
    b"png",
    b"css",
    b"js",
    b"jpg",
    b"gif",
    b"ico",
    b"svg",
    b"jpeg",
    b"webp",
    b"avif",
    b"bmp",
    b"mjs",
    b"map",
    b"wasm",
    b"woff",
    b"woff2",
    b"ttf",
    b"otf",
    b"eot",
    b"mp3",
    b"mp4",
    b"ogg",
    b"webm",
    b"swf",
    b"txt",
    b"rss",
    b"atom",
    b"pdf",
    b"zip",
    b"gz",
    b"tgz",
    b"bz2",
    b"xz",
    b"tar",
    b"jar",
    b"exe",
    b"dmg",
    b"deb",
    b"rpm",
    b"webmanifest",
];

/// No browser has these in its name. Crawlers and feed readers mostly give an address.
const ROBOTS: [&str; 5] = ["+http", "bot/", "Bot/", "pider", "rawler"];

/// A longer path is cut off there.
const LONGEST_PATH: usize = 1000;

pub struct Line<'a> {
    /// In seconds since 1970.
    pub time: i64,
    before_time: &'a [u8],
    request: &'a [u8],
    status: &'a [u8],
    rest: &'a [u8],
}

pub enum Request<'a> {
    Page {
        method: &'a [u8],
        path: &'a [u8],
    },
    Static,
    Robot,
    /// For a page that does not exist, or for none at all, as `HEAD` and `OPTIONS` are.
    Void,
}

pub struct Robots([Finder<'static>; ROBOTS.len()]);

impl Default for Robots {
    fn default() -> Self {
        Self(ROBOTS.map(Finder::new))
    }
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (open, close, time) = memchr_iter(b'[', line).find_map(|open| {
            let length = memchr(b']', &line[open..line.len().min(open + 40)])?;
            Some((open, open + length, seconds(&line[open + 1..open + length])?))
        })?;
        let quoted = &line[close + memchr(b'"', &line[close..])? + 1..];
        let (request, after) = quoted.split_at(closing_quote(quoted)?);
        let (status, rest) = after[1..].trim_ascii_start().split_at_checked(3)?;
        let is_status = status.iter().all(u8::is_ascii_digit) && rest.first().is_none_or(u8::is_ascii_whitespace);
        is_status.then_some(Self { time, before_time: &line[..open], request, status, rest })
    }

    /// The address, which stands before the first `-`. Of a list that proxies have added to, the first.
    pub fn client(&self) -> &'a [u8] {
        let mut fields = self.before_time.split(|&byte| byte == b' ').filter(|field| !field.is_empty());
        let first = fields.next().unwrap_or_default();
        let mut previous = first;
        for field in fields {
            if let Some(listed) = previous.strip_suffix(b",") {
                return listed;
            } else if field == b"-" {
                return previous;
            }
            previous = field;
        }
        first
    }

    pub fn request(&self, robots: &Robots) -> Request<'a> {
        let Some((method, target)) =
            memchr(b' ', self.request).map(|at| (&self.request[..at], &self.request[at + 1..]))
        else {
            return Request::Void;
        };
        let Some(path) = path_of(target) else { return Request::Void };
        if is_static(path) {
            Request::Static
        } else if !matches!(method, b"GET" | b"POST" | b"PUT" | b"PATCH" | b"DELETE")
            || matches!(self.status, b"400" | b"404")
        {
            Request::Void
        } else if robots.0.iter().any(|word| word.find(self.agent()).is_some()) {
            Request::Robot
        } else {
            Request::Page { method, path: &path[..path.len().min(LONGEST_PATH)] }
        }
    }

    /// What follows the referrer.
    fn agent(&self) -> &'a [u8] {
        memchr_iter(b'"', self.rest).nth(1).map_or(&[], |at| &self.rest[at..])
    }
}

fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr2(b'"', b'\\', text.get(at..)?)?;
        if text[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

/// Without the query and parameters, which hold people's data, and without a host.
fn path_of(target: &[u8]) -> Option<&[u8]> {
    let end = target.iter().position(|byte| matches!(byte, b' ' | b'?' | b'#' | b';')).unwrap_or(target.len());
    let target = &target[..end];
    match target.strip_prefix(b"http://").or_else(|| target.strip_prefix(b"https://")) {
        Some(rest) => Some(memchr(b'/', rest).map_or(&b"/"[..], |at| &rest[at..])),
        None => target.starts_with(b"/").then_some(target),
    }
}

fn is_static(path: &[u8]) -> bool {
    let dot = path.iter().rposition(|byte| matches!(byte, b'.' | b'/')).filter(|&at| path[at] == b'.');
    dot.is_some_and(|dot| STATIC.iter().any(|extension| extension.eq_ignore_ascii_case(&path[dot + 1..])))
}

/// `17/May/2015:10:05:03 +0000`, or `2015-05-17T10:05:03+00:00`. Parts of a second are dropped.
fn seconds(text: &[u8]) -> Option<i64> {
    const MONTHS: [&[u8]; 12] =
        [b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec"];
    let (year, month, day, clock) = match text.get(..19)? {
        [_, _, b'/', ..] => {
            let month = MONTHS.iter().position(|month| month.eq_ignore_ascii_case(&text[3..6]))?;
            (number(&text[7..11])?, month as i64 + 1, number(&text[..2])?, &text[12..])
        }
        [_, _, _, _, b'-', ..] => (number(&text[..4])?, number(&text[5..7])?, number(&text[8..10])?, &text[11..]),
        _ => return None,
    };
    let (clock, zone) = clock.split_at_checked(8)?;
    let (hour, minute, second) = (number(&clock[..2])?, number(&clock[3..5])?, number(&clock[6..])?);
    let ahead = match zone.iter().position(|byte| matches!(byte, b'+' | b'-')).map(|at| &zone[at..]) {
        Some(&([sign, h1, h2, m1, m2] | [sign, h1, h2, b':', m1, m2])) => {
            (number(&[h1, h2])? * 60 + number(&[m1, m2])?) * if sign == b'-' { -1 } else { 1 }
        }
        Some(_) => return None,
        None => 0,
    };
    let is_valid = (1..=12).contains(&month) && (1..=31).contains(&day) && hour < 24 && minute < 60 && second <= 60;
    is_valid.then(|| ((days(year, month, day) * 24 + hour) * 60 + minute - ahead) * 60 + second)
}

fn number(digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(0, |number, digit| digit.is_ascii_digit().then(|| 10 * number + i64::from(digit - b'0')))
}

/// Since 1970. A year is counted from March, which puts its leap day last.
fn days(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469
}
