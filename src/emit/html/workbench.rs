//! The model beside the tests. The script fills the lists of tests and steps.

use super::blocks::{button, note, viewport};
use crate::emit::markup::{Tag, tag};
use crate::emit::svg::Picture;

pub fn draw(picture: Option<Picture>, is_cut_short: bool) -> Tag {
    let meanings = [
        ("taken", "taken by a test"),
        ("missed", "not taken"),
        ("lit", "chosen test"),
        ("absent", "not in the product"),
    ];
    let key = tag("span").class("key").children(meanings.map(|(class, text)| tag("span").class(class).text(text)));
    let model = match picture {
        Some(picture) => viewport("Model", picture, Some(key)),
        None => note("The model is too large to draw here; splc graph --emit svg draws it."),
    };
    let search = tag("input")
        .attr("type", "search")
        .attr("placeholder", "Find a test, step or requirement")
        .attr("aria-label", "Find a test, step or requirement");
    let count = tag("span").class("count").attr("role", "status");
    let side = tag("div").class("side").children([
        tag("div").class("tools").child(search),
        tag("div").class("tools").child(count).child(button("clear", "Show all").attr("hidden", "")),
        tag("noscript").child(note("The list of tests needs JavaScript.")),
        list("tests", "Tests"),
        tag("div").class("about"),
        list("steps", "Steps of the chosen test"),
    ]);
    let cut = is_cut_short.then(|| note("The page lists only the first tests; the JSON form has them all."));
    tag("div").child(tag("div").class("workbench").child(model).child(side)).children(cut)
}

fn list(class: &str, label: &str) -> Tag {
    tag("ol").class(class).attr("role", "listbox").attr("aria-label", label).attr("tabindex", 0)
}
