//! A feature model in the usual notation: the tree, then a legend and the cross-tree constraints.

mod canvas;
mod dot;
mod layout;
mod notation;
mod svg;

use std::collections::BTreeSet;
use std::io::{self, Write};

use cranelift_entity::SecondaryMap;
use itertools::Itertools;

use super::geometry::{BOX_HEIGHT, Point, box_size, point};
use super::svg::Picture;
use crate::logic::{Analysis, Assignment, Conditions, FeatureModel, Group, GroupKind, Origin, Var, analyze, summarize};
use canvas::{Canvas, Look, Node, Port};
use layout::{Forest, Layout, PAGE_WIDTH};
use notation::{Sign, draw_legend};

/// The space between the parts of the picture.
const MARGIN: f64 = 36.0;

/// Draws the feature model for Graphviz. With a `product`, its features are green and the others grey.
pub fn write_feature_diagram(
    features: &FeatureModel,
    conditions: &Conditions,
    product: Option<&Assignment>,
    out: &mut impl Write,
) -> io::Result<()> {
    dot::write(&draw(features, conditions, product), out)
}

/// The same, for SVG.
pub fn feature_picture(features: &FeatureModel, conditions: &Conditions, product: Option<&Assignment>) -> Picture {
    svg::picture(&draw(features, conditions, product))
}

fn draw(features: &FeatureModel, conditions: &Conditions, product: Option<&Assignment>) -> Canvas {
    let mut diagram =
        Diagram { features, product, analysis: analyze(features), canvas: Canvas::default(), signs: BTreeSet::new() };
    let (forest, loose) = arrange(features);
    diagram.draw_trees(&forest);
    diagram.draw_loose(&loose);
    diagram.draw_remark();
    let top = diagram.canvas.bottom() + MARGIN;
    if !diagram.signs.is_empty() {
        draw_legend(&mut diagram.canvas, &diagram.signs, point(0.0, top));
    }
    diagram.list_constraints(conditions, point(220.0, top));
    diagram.canvas
}

/// The trees, and the features that have none: those of a formula, which are optional leaves of an auxiliary root.
fn arrange(model: &FeatureModel) -> (Forest, Vec<Var>) {
    let mut forest = Forest::default();
    let mut has_tree = SecondaryMap::<Var, bool>::new();
    for group in model.groups.values() {
        forest.children[group.parent].extend(&group.members);
        has_tree[group.parent] |=
            group.kind != GroupKind::Optional || group.members.iter().any(|&member| !model.features[member].is_leaf);
    }
    let is_formula = |var: Var| model.features[var].is_auxiliary && model.parent(var).is_none() && !has_tree[var];
    let mut loose = Vec::new();
    for (var, feature) in &model.features {
        if is_formula(model.parent(var).unwrap_or(var)) {
            loose.extend((!feature.is_auxiliary).then_some(var));
        } else {
            forest.roots.extend(feature.group.is_none().then_some(var));
            forest.features.push(var);
            forest.sizes[var] = box_size(&one_line(&feature.name));
        }
    }
    (forest, loose)
}

fn one_line(text: &str) -> String {
    super::markup::one_line(text, 160)
}

struct Diagram<'a> {
    features: &'a FeatureModel,
    product: Option<&'a Assignment>,
    analysis: Analysis,
    canvas: Canvas,
    /// Those drawn so far, for the legend.
    signs: BTreeSet<Sign>,
}

impl Diagram<'_> {
    fn draw_trees(&mut self, forest: &Forest) {
        let Layout { growth, centres } = Layout::new(forest);
        let mut nodes = SecondaryMap::<Var, Node>::new();
        forest.features.iter().for_each(|&var| nodes[var] = self.draw_feature(var, centres[var], None));
        let port = |var: Var, side: f64| Port {
            node: nodes[var],
            at: centres[var] + growth * (side * forest.sizes[var].dot(growth) / 2.0),
        };
        let is_drawn = |group: &&Group| forest.features.binary_search(&group.parent).is_ok();
        for group in self.features.groups.values().filter(is_drawn) {
            let members = group.members.iter().map(|&member| port(member, -1.0)).collect_vec();
            self.draw_group(group.kind, port(group.parent, 1.0), &members, growth);
        }
    }

    fn draw_group(&mut self, kind: GroupKind, parent: Port, members: &[Port], growth: Point) {
        let (Some(first), Some(last)) = (members.first(), members.last()) else { return };
        let sign = match kind {
            GroupKind::Mandatory => Sign::Mandatory,
            GroupKind::Optional => Sign::Optional,
            GroupKind::Or => Sign::Or,
            GroupKind::Alternative => Sign::Alternative,
            GroupKind::Range { .. } => Sign::Range,
        };
        self.signs.insert(sign);
        members.iter().for_each(|&member| self.canvas.edge(parent, member, growth, sign.circle()));
        let Some(fill) = sign.arc() else { return };

        // An arc across one edge still needs a width, and a narrow one is easier to see further out.
        let overhang = growth.transposed() * if members.len() == 1 { 10.0 } else { 0.0 };
        let ends = [first.at - overhang, last.at + overhang];
        let [from, to] = ends.map(|end| end - parent.at);
        let furthest = 0.6 * from.length().min(to.length());
        let radius = (20.0 / (from.unit() - to.unit()).length()).max(22.0).min(furthest);
        self.canvas.arc(parent.at, ends, radius, fill);
        if let GroupKind::Range { min, max } = kind {
            let middle = parent.at + (from.unit() + to.unit()).unit() * radius;
            self.canvas.tag(&format!("[{min}..{max}]"), middle, growth);
        }
    }

    /// In rows, as words are. With no tree to show it, core features are marked.
    fn draw_loose(&mut self, loose: &[Var]) {
        const SPACE: f64 = 8.0;
        let mut next = point(0.0, self.canvas.bottom() + MARGIN);
        for &var in loose {
            let width = box_size(&one_line(&self.features.features[var].name)).x;
            if next.x > 0.0 && next.x + width > PAGE_WIDTH {
                next = point(0.0, next.y + BOX_HEIGHT + SPACE);
            }
            let is_core = matches!(&self.analysis, Analysis::Decided(found) if found.core.binary_search(&var).is_ok());
            self.draw_feature(var, next + point(width / 2.0, 0.0), is_core.then_some(Sign::Core));
            next.x += width + SPACE;
        }
    }

    fn draw_feature(&mut self, var: Var, centre: Point, mark: Option<Sign>) -> Node {
        let feature = &self.features.features[var];
        let is_abstract = feature.is_abstract || feature.is_auxiliary;
        let is_dead = matches!(&self.analysis, Analysis::Decided(found) if found.dead.binary_search(&var).is_ok());
        let paint = match self.product {
            Some(product) => Some(if product.is_on(var) { Sign::Chosen } else { Sign::LeftOut }),
            None => (!is_abstract).then_some(Sign::Concrete),
        };
        let signs = [paint, is_abstract.then_some(Sign::Abstract), mark, is_dead.then_some(Sign::Dead)];
        let signs = signs.into_iter().flatten().collect_vec();
        self.signs.extend(&signs);
        self.canvas.named_box(&one_line(&feature.name), centre, signs, Some(var))
    }

    fn draw_remark(&mut self) {
        let remark = match self.analysis {
            Analysis::Void => "No product satisfies this model.",
            Analysis::Undecided => "The solver gave up on this model, so dead features are not marked.",
            Analysis::Decided(_) if self.features.features.is_empty() => "There are no features.",
            Analysis::Decided(_) => return,
        };
        self.canvas.text(remark, point(0.0, self.canvas.bottom() + MARGIN), Look::Heading);
    }

    fn list_constraints(&mut self, conditions: &Conditions, top: Point) {
        const MOST_LISTED: usize = 100;
        const ROOM: usize = 100;
        const LINE: f64 = 17.0;
        let mut written = self.features.constraints.values().filter_map(|constraint| match constraint.origin {
            Origin::Written(condition) => Some(condition),
            _ => None,
        });
        let text = |condition| one_line(&summarize(conditions, condition, self.features, ROOM));
        let mut lines = written.by_ref().take(MOST_LISTED).map(text).collect_vec();
        lines.extend(Some(written.count()).filter(|&more| more > 0).map(|more| format!("... and {more} more")));
        if !lines.is_empty() {
            self.canvas.text("Constraints", top, Look::Heading);
        }
        for (row, line) in (0..).zip(&lines) {
            self.canvas.text(line, top + point(0.0, 28.0 + LINE * f64::from(row)), Look::Text);
        }
    }
}
