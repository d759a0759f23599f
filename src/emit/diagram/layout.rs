//! Where the boxes of a feature tree go. Each subtree has a band of its own, so nothing can overlap; the cost is linear.

use cranelift_entity::SecondaryMap;

use crate::emit::geometry::{Point, point};
use crate::logic::Var;

/// A tree that would be wider than this grows to the right, where a leaf takes one line and not a name's width.
pub const PAGE_WIDTH: f64 = 1200.0;

/// The trees to draw.
#[derive(Default)]
pub struct Forest {
    pub roots: Vec<Var>,
    /// Parents come before their children.
    pub features: Vec<Var>,
    pub children: SecondaryMap<Var, Vec<Var>>,
    pub sizes: SecondaryMap<Var, Point>,
}

pub struct Layout {
    /// The way from a parent to its children.
    pub growth: Point,
    pub centres: SecondaryMap<Var, Point>,
}

impl Layout {
    pub fn new(forest: &Forest) -> Self {
        let downward = bands(forest, Point::RIGHT);
        if forest.roots.iter().map(|&root| downward[root]).sum::<f64>() <= PAGE_WIDTH {
            Self::growing(forest, Point::DOWN, &downward)
        } else {
            Self::growing(forest, Point::RIGHT, &bands(forest, Point::DOWN))
        }
    }

    fn growing(forest: &Forest, growth: Point, bands: &SecondaryMap<Var, f64>) -> Self {
        let across = growth.transposed();
        let middles = middles(forest, across, bands);
        let mut fronts = SecondaryMap::<Var, f64>::new();
        let mut centres = SecondaryMap::new();
        for &var in &forest.features {
            let depth = forest.sizes[var].dot(growth);
            centres[var] = growth * (fronts[var] + depth / 2.0) + across * middles[var];
            // A wide fan of edges needs more room, or they would run into each other.
            let reach = forest.children[var].iter().map(|&child| (middles[child] - middles[var]).abs());
            let gap = (reach.fold(0.0, f64::max) * 0.4).clamp(56.0, 320.0);
            let front = fronts[var] + depth + gap;
            forest.children[var].iter().for_each(|&child| fronts[child] = front);
        }
        Self { growth, centres }
    }
}

/// The room that a box takes across its band, with the space to its neighbour.
fn breadth(forest: &Forest, var: Var, across: Point) -> f64 {
    (forest.sizes[var] + point(10.0, 6.0)).dot(across)
}

/// The breadth of each subtree.
fn bands(forest: &Forest, across: Point) -> SecondaryMap<Var, f64> {
    let mut bands = SecondaryMap::<Var, f64>::new();
    for &var in forest.features.iter().rev() {
        bands[var] = breadth(forest, var, across).max(forest.children[var].iter().map(|&child| bands[child]).sum());
    }
    bands
}

/// Where each box is across the tree: midway between its outer children, as far as its band allows.
fn middles(forest: &Forest, across: Point, bands: &SecondaryMap<Var, f64>) -> SecondaryMap<Var, f64> {
    let mut starts = SecondaryMap::<Var, f64>::new();
    let line_up = |starts: &mut SecondaryMap<Var, f64>, siblings: &[Var], mut next: f64| {
        for &var in siblings {
            starts[var] = next;
            next += bands[var];
        }
    };
    line_up(&mut starts, &forest.roots, 0.0);
    for &var in &forest.features {
        let spare = bands[var] - forest.children[var].iter().map(|&child| bands[child]).sum::<f64>();
        let first = starts[var] + spare / 2.0;
        line_up(&mut starts, &forest.children[var], first);
    }
    let mut middles = SecondaryMap::<Var, f64>::new();
    for &var in forest.features.iter().rev() {
        let (children, half) = (&forest.children[var], breadth(forest, var, across) / 2.0);
        let wanted = children.first().zip(children.last()).map_or(0.0, |(&a, &b)| middles[a].midpoint(middles[b]));
        middles[var] = wanted.max(starts[var] + half).min(starts[var] + bands[var] - half);
    }
    middles
}
