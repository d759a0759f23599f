//! A text with the protocol's positions: lines that end in LF, CRLF or CR, and columns in UTF-16 code units.

use std::ops;
use std::sync::Arc;

use gen_lsp_types::{Position, Range};

/// Converts either way by binary search, however long a line is.
pub struct Text {
    pub text: Arc<str>,
    line_starts: Vec<u32>,
    /// Where each character beyond ASCII ends, in bytes and in code units from the start of the text.
    wide: Vec<(u32, u32)>,
}

impl Text {
    pub fn new(text: Arc<str>) -> Self {
        let (mut line_starts, mut wide, mut excess) = (vec![0], Vec::new(), 0);
        let bytes = text.as_bytes();
        for (at, &byte) in bytes.iter().enumerate() {
            match byte {
                b'\r' if bytes.get(at + 1) == Some(&b'\n') => {}
                b'\n' | b'\r' => line_starts.push(at as u32 + 1),
                0xC0.. => {
                    let length = byte.leading_ones();
                    excess += length - if length == 4 { 2 } else { 1 };
                    wide.push((at as u32 + length, at as u32 + length - excess));
                }
                _ => {}
            }
        }
        Self { text, line_starts, wide }
    }

    pub fn position(&self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize) as u32;
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, self.units(offset) - self.units(self.line_starts[line]))
    }

    pub fn range(&self, start: u32, end: u32) -> Range {
        Range::new(self.position(start), self.position(end))
    }

    /// A column past the end of its line means that end, and a line past the last means the end of the text.
    pub fn offset(&self, position: Position) -> u32 {
        let line = self.line(position.line);
        let units = self.units(line.start).saturating_add(position.character);
        let (bytes, before) = self.wide[..self.wide.partition_point(|it| it.1 <= units)].last().unwrap_or(&(0, 0));
        self.text.floor_char_boundary(bytes.saturating_add(units - before).min(line.end) as usize) as u32
    }

    pub fn offsets(&self, range: Range) -> ops::Range<u32> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    /// The bytes of a line, without its end.
    pub fn line(&self, line: u32) -> ops::Range<u32> {
        let start_of = |line: usize| self.line_starts.get(line).copied().unwrap_or(self.text.len() as u32);
        let start = start_of(line as usize);
        start..start + self.slice(start..start_of(line as usize + 1)).trim_end_matches(['\r', '\n']).len() as u32
    }

    pub fn slice(&self, bytes: ops::Range<u32>) -> &str {
        self.text.get(bytes.start as usize..bytes.end as usize).unwrap_or_default()
    }

    /// How the first line ends.
    pub fn line_end(&self) -> &str {
        self.line_starts.get(1).map_or("\n", |&second| self.slice(self.line(0).end..second))
    }

    #[must_use]
    pub fn replaced(&self, range: Range, with: &str) -> Self {
        let ops::Range { start, end } = self.offsets(range);
        Self::new([&self.text[..start as usize], with, &self.text[end as usize..]].concat().into())
    }

    fn units(&self, offset: u32) -> u32 {
        let (bytes, units) = self.wide[..self.wide.partition_point(|it| it.0 <= offset)].last().unwrap_or(&(0, 0));
        units + (offset - bytes)
    }
}
