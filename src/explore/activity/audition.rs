//! Whether an activity can take scenarios at all. Only a quick and certain answer is of use, so nothing is drawn, no way on to
//! the end is sought, and a search among tokens that breed gives up early.

use itertools::Itertools;

use super::aspects::unpacked;
use super::chart::Chart;
use super::follow::{Line, Names};
use super::judge::hear;
use super::verdict::Verdict;
use crate::explore::Exploration;
use crate::ir::Model;
use crate::ir::activity::Activity;
use crate::logic::{Condition, Conditions};

pub struct Audition<'a> {
    chart: Chart<'a>,
    names: &'a Names<'a>,
}

impl<'a> Audition<'a> {
    pub fn new(
        (model, activity): (&'a Model, &'a Activity),
        names: &'a Names<'a>,
        wanted: &'a Exploration,
        conditions: &'a mut Conditions,
    ) -> Self {
        let mut chart = Chart::new(model, activity, conditions, wanted);
        chart.game.is_hasty = true;
        Self { chart, names }
    }

    pub fn conditions(&mut self) -> &mut Conditions {
        self.chart.conditions
    }

    /// The products of each way in which it takes the steps. `None` if that is not certain.
    pub fn runs(&mut self, lines: &[Line]) -> Option<Vec<Condition>> {
        let (chart, lines) = (&mut self.chart, lines.iter().map(|line| unpacked(line, self.names)).collect_vec());
        let hearing = hear(chart, self.names, &lines, Vec::new());
        hearing.steps.iter().all(|step| step.verdict != Verdict::Unexamined).then_some(())?;
        let trails = if hearing.is_right() { &hearing.trails[..] } else { &[] };
        Some(trails.iter().map(|trail| chart.products_of(&trail.events)).collect())
    }
}
