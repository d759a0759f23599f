//! Pages for a browser: one for suites, and one for the verdicts of runs. Each is a single file that loads nothing.
//!
//! All but the list of tests is plain markup. The script, in `script/`, adds what answers to the reader.

mod blocks;
mod curve;
mod data;
mod lacks;
mod report;
mod summary;
mod tables;
mod workbench;

use std::borrow::Cow;
use std::io::{self, Write};

use itertools::Itertools;

pub use report::write_report;

use super::drawing::{Paint, draw_model};
use super::markup::Tag;
use super::svg::{Elements, Picture};
use super::{Subject, feature_picture};
use crate::suite::{Product, Suite, Test, counted};
use blocks::{Section, note, picker, viewport};
use curve::Curve;

/// What a browser still opens at once. The page says so where it leaves something out.
const MOST_EDGES: usize = 20_000;
const MOST_FEATURES: usize = 3000;
const MOST_PRODUCTS: usize = 500;

/// A suite, as one view of the page shows it.
#[derive(Clone, Copy)]
struct View<'a> {
    suite: &'a Suite,
    subject: Subject<'a>,
    /// In a family, each machine has a view of its own, with the tests of the product that it is.
    member: Option<&'a Product>,
}

pub fn write(suites: &[(&Suite, Subject)], out: &mut impl Write) -> io::Result<()> {
    let is_family = suites.len() > 1 && suites.iter().map(|(suite, _)| &suite.suite).all_equal();
    let views = suites.iter().map(|&(suite, subject)| {
        let member = suite.products.iter().find(|product| is_family && product.name == subject.model.name);
        View { suite, subject, member }
    });
    let views = views.collect_vec();
    let names =
        views.iter().map(|view| view.member.map_or(&view.suite.suite, |member| &member.name).as_str()).collect_vec();
    let articles = views.iter().enumerate().map(|(index, view)| view.article(index, &names));
    blocks::write_page(&views.iter().map(|view| &view.suite.suite).unique().join(", "), articles, out)
}

impl<'a> View<'a> {
    fn tests(self) -> impl Iterator<Item = Cow<'a, Test>> {
        self.suite
            .tests
            .iter()
            .filter(move |test| self.member.is_none_or(|member| test.products.contains(&member.name)))
    }

    /// Those that the reader can pick.
    fn products(self) -> &'a [Product] {
        self.member.map_or(&self.suite.products[..self.suite.products.len().min(MOST_PRODUCTS)], std::slice::from_ref)
    }

    fn article(self, index: usize, names: &[&str]) -> Tag {
        let drawing = draw_model(self.subject, Paint { product: None, suite: Some(self.suite) });
        let elements = Elements::of(&drawing);
        let picture = (drawing.edges.len() <= MOST_EDGES).then(|| Picture::numbered(&drawing, &elements));
        let curve = Curve::of(self);
        let data = data::Data::new(self, picture.is_some().then_some(&drawing), &elements, &curve);
        let tally = tables::Tally::of(self);
        let sections = [
            Some(Section::new("Model", workbench::draw(picture, data.is_cut_short()))),
            Some(Section::new("Coverage", curve.draw()).half()),
            Some(Section::new("Uncovered goals", tables::uncovered(self.suite)).half()),
            tables::requirements(self, &tally).map(|matrix| Section::new("Requirements", matrix)),
            self.features().map(|diagram| Section::new("Features", diagram)),
            Some(Section::new("Products", tables::products(self, &tally))),
        ];
        let kind = if self.member.is_some() { "Machine" } else { "Suite" };
        let views = (names.len() > 1).then(|| picker(kind, "view", names.iter().copied()));
        let products = self.products().iter().map(|product| product.name.as_str());
        let products = picker("Product", "product", ["All products"].into_iter().chain(products));
        let controls = views.into_iter().chain(self.member.is_none().then_some(products));
        let article =
            blocks::article(index, controls, summary::draw(self.suite), sections.into_iter().flatten().collect());
        article.attr_if("hidden", (index > 0).then_some("")).child(data.into_tag())
    }

    fn features(self) -> Option<Tag> {
        let Subject { features, conditions, .. } = self.subject;
        match features.visible().count() {
            0 => None,
            1..=MOST_FEATURES => Some(viewport("Feature diagram", feature_picture(features, conditions, None), None)),
            many => Some(note(format_args!(
                "{} are too many to draw here; splc graph --show features --emit svg draws them.",
                counted(many, "feature")
            ))),
        }
    }
}
