//! Points, the size of text, and arcs. Only arithmetic and square roots are used, so every machine gets the same digits.

use std::ops::{Add, Mul, Sub};

use itertools::Itertools;

pub const FONT_SIZE: f64 = 12.0;
pub const BOX_HEIGHT: f64 = 22.0;

/// In typographic points, rightwards and downwards.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub const fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Point {
    pub const DOWN: Self = point(0.0, 1.0);
    pub const RIGHT: Self = point(1.0, 0.0);

    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub fn unit(self) -> Self {
        self * self.length().recip()
    }

    /// The greater of each coordinate.
    pub fn max(self, other: Self) -> Self {
        point(self.x.max(other.x), self.y.max(other.y))
    }

    pub fn min(self, other: Self) -> Self {
        point(self.x.min(other.x), self.y.min(other.y))
    }

    /// [`Self::DOWN`] for [`Self::RIGHT`], and the reverse.
    pub fn transposed(self) -> Self {
        point(self.y, self.x)
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        point(self.x * factor, self.y * factor)
    }
}

/// A coordinate as it is written out.
pub fn tenths(value: f64) -> f64 {
    // Adding zero turns -0 into 0.
    (value * 10.0).round() / 10.0 + 0.0
}

/// About how wide Helvetica sets a text; rather too wide than too narrow.
pub fn text_width(text: &str) -> f64 {
    let ems = text.chars().map(|c| match c {
        'f' | 'i' | 'j' | 'l' | 'r' | 't' | 'I' | ' ' | '.' | ',' | '!' | '|' | '(' | ')' | '[' | ']' | '-' | '/' => {
            0.34
        }
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '\u{2000}'.. => 1.0,
        _ if c.is_uppercase() || c == '&' => 0.75,
        _ => 0.6,
    });
    (ems.sum::<f64>() * FONT_SIZE).ceil()
}

/// The size of a box around a name.
pub fn box_size(name: &str) -> Point {
    point(text_width(name).max(12.0) + 12.0, BOX_HEIGHT)
}

/// Evenly spaced directions from one to another, which must be less than half a turn away. Their number is odd.
pub fn fan(from: Point, to: Point) -> Vec<Point> {
    const HALVINGS: usize = 4;
    (0..HALVINGS).fold(vec![from.unit(), to.unit()], |directions, _| {
        let between = directions.iter().tuple_windows().map(|(&left, &right)| (left + right).unit());
        directions.iter().copied().interleave(between).collect()
    })
}
