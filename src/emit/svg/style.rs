//! The colours of pictures and pages, and the style sheet of pictures.

/// Each colour's name as a CSS variable, and its value on a light and on a dark ground.
pub const PALETTE: [(&str, &str, &str); 15] = [
    ("paper", "#ffffff", "#161b22"),
    ("wash", "#f5f7fa", "#0d1117"),
    ("rule", "#d8dee6", "#323a45"),
    ("line", "#667180", "#8b96a5"),
    ("soft", "#566170", "#a3adba"),
    ("ink", "#1b2330", "#e6edf3"),
    ("accent", "#2553d6", "#7ca9ff"),
    ("accent-wash", "#e9efff", "#1b2b4a"),
    ("good", "#14753c", "#56d07f"),
    ("good-wash", "#e3f6e9", "#132e1f"),
    ("bad", "#c4232f", "#ff8a84"),
    ("bad-wash", "#ffeceb", "#3c1a1c"),
    ("warn", "#8a5a00", "#e8b94a"),
    ("warn-wash", "#fff4d6", "#352a10"),
    ("feature", "#7a3db8", "#cfa6ff"),
];

pub const SHEET: &str = include_str!("picture.css");

/// The sheet with the light colours written out, since many programs that show SVG know no variables.
pub fn standalone() -> String {
    let sheet = PALETTE
        .iter()
        .fold(SHEET.to_owned(), |sheet, (name, light, _)| sheet.replace(&format!("var(--{name})"), light));
    itertools::join(sheet.split_whitespace(), " ")
}
