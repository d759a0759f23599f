//! How coverage grows as the tests are run in their order.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::View;
use super::blocks::note;
use crate::check::Criterion;
use crate::emit::geometry::{Point, point, tenths};
use crate::emit::markup::{Tag, tag};
use crate::emit::svg::pen;
use crate::suite::{Outcome, counted, percentage};

/// The chart's size, and where its axes meet and end.
const SIZE: Point = point(560.0, 250.0);
const ORIGIN: Point = point(46.0, 212.0);
const END: Point = point(544.0, 14.0);
/// The line has no more corners than about this.
const MOST_POINTS: usize = 500;

pub struct Curve {
    /// The steps run and the things covered: before the first test, and after each.
    progress: Vec<(u64, u64)>,
    whole: u64,
    things: &'static str,
}

impl Curve {
    /// Of the goals. A complete suite meets its goal only as a whole, so there it is of the transitions taken.
    pub fn of(view: View) -> Self {
        let coverage = view.suite.coverage;
        let is_complete = view.suite.criteria.contains(&Criterion::Complete);
        let mut firsts = FxHashMap::<&str, u64>::default();
        for goal in &view.suite.goals {
            if let Outcome::Covered { test } = &goal.outcome {
                *firsts.entry(test).or_default() += 1;
            }
        }
        let (mut progress, mut taken) = (vec![(0, 0)], FxHashSet::default());
        let (mut steps, mut covered) = (0, 0);
        for test in view.tests() {
            steps += test.steps.len() as u64;
            if is_complete {
                taken.extend(test.steps.iter().flat_map(|step| step.via.iter().chain(&step.also)).cloned());
                covered = taken.len() as u64;
            } else {
                covered += firsts.remove(&*test.name).unwrap_or(0);
            }
            progress.push((steps, covered));
        }
        let (whole, things) = match (is_complete, coverage.exhaustive) {
            (true, _) => (view.subject.model.rules.len(), "transitions"),
            (false, true) => (coverage.goals - coverage.infeasible, "goals"),
            (false, false) => (coverage.covered, "goals that the suite covers"),
        };
        Self { progress, whole: whole as u64, things }
    }

    pub fn point_after(&self, tests: usize) -> [f64; 2] {
        let at = self.place(self.progress[tests]);
        [tenths(at.x), tenths(at.y)]
    }

    fn steps(&self) -> u64 {
        self.progress[self.progress.len() - 1].0
    }

    fn place(&self, (steps, covered): (u64, u64)) -> Point {
        let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
        ORIGIN + point((END.x - ORIGIN.x) * share(steps, self.steps()), (END.y - ORIGIN.y) * share(covered, self.whole))
    }

    pub fn draw(&self) -> Tag {
        if self.whole == 0 || self.progress.len() == 1 {
            return note("There is no test, or nothing to cover.");
        }
        let some = self.progress.iter().step_by(self.progress.len().div_ceil(MOST_POINTS)).chain(self.progress.last());
        let points = some.dedup().map(|&progress| self.place(progress)).collect_vec();
        let area = [&points[..], &[point(END.x, ORIGIN.y)]].concat();
        let dots = points.iter().skip(1).filter(|_| points.len() <= 40).map(|&at| pen::circle(at, 3.0).class("dot"));
        let chart = tag("svg")
            .class("curve")
            .attr("role", "img")
            .attr("aria-label", format_args!("The share of the {} covered, by steps run", self.things))
            .attr("viewBox", format_args!("0 0 {} {}", SIZE.x, SIZE.y))
            .children(self.axes())
            .children([pen::polygon(&area).class("area"), pen::line(&points).class("rise")])
            .children(dots)
            .child(pen::circle(ORIGIN, 6.0).class("marker").attr("visibility", "hidden"));
        tag("div").child(chart).child(note(self.in_words()))
    }

    fn axes(&self) -> impl Iterator<Item = Tag> {
        let levels = (0..=4).flat_map(|quarter| {
            let y = ORIGIN.y + (END.y - ORIGIN.y) * f64::from(quarter) / 4.0;
            let label = pen::text(point(ORIGIN.x - 8.0, y)).class("end").text(format_args!("{}%", quarter * 25));
            [pen::line(&[point(ORIGIN.x, y), point(END.x, y)]).class("grid"), label]
        });
        let round = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
        let apart = round.into_iter().find(|apart| self.steps() / apart < 8).unwrap_or(1);
        let ticks = (0..=self.steps() / apart).map(move |tick| tick * apart);
        let ticks = ticks.map(|steps| pen::text(self.place((steps, 0)) + Point::DOWN * 13.0).text(steps));
        levels.chain(ticks).chain([pen::text(point(ORIGIN.x.midpoint(END.x), SIZE.y - 8.0)).text("steps run")])
    }

    fn in_words(&self) -> String {
        let most = self.progress[self.progress.len() - 1].1;
        let first_with = |covered: u64| self.progress.partition_point(|&(_, so_far)| so_far < covered).max(1);
        let milestones =
            [self.whole.div_ceil(2), (self.whole * 9).div_ceil(10), most].map(|covered| first_with(covered.min(most)));
        let milestones = milestones.into_iter().dedup().map(|tests| {
            format!("{} after {}", percentage(self.progress[tests].1, self.whole), counted(tests, "test"))
        });
        format!("Of the {} {}: {}.", self.whole, self.things, milestones.format(", "))
    }
}
