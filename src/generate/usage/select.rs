//! From the traces of a chain to tests of the model, each with the products that run it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::chain::{Chain, probabilities};
use super::habits::{Followed, Follower};
use super::{Trace, Usage};
use crate::check::{Criterion, Settings, WrittenStep};
use crate::explore::{EdgeId, Graph, NodeId};
use crate::generate::Job;
use crate::generate::kept::Keeper;
use crate::goals::{Goals, Scope};
use crate::logic::{Condition, Conditions, Configurator};
use crate::source::{Code, Diagnostic};
use crate::suite::{Matcher, Replay};

/// The steps of all traces together, at effort 1.
const MOST_STEPS: usize = 5_000_000;

impl Usage {
    /// `None` if no setting asks about usage.
    pub fn new(job: &Job, graph: &Graph, conditions: &mut Conditions) -> Result<Option<Self>, Box<Diagnostic>> {
        let Job { model, settings, .. } = *job;
        if !settings.goes_by_usage() {
            return Ok(None);
        }
        let (shares, range) = (probabilities(model, graph), settings.probability.clone());
        let own = Chain::new(model, graph, &shares, settings.round_trips);
        let (chain, most_steps) = (job.habits.map_or(&own, |it| &it.chain), MOST_STEPS * settings.effort as usize);
        chain.traces(&range, most_steps, |_, _, _| ()).ok_or_else(|| too_many(chain, most_steps, settings))?;
        let (goals, scope) = (Goals::elements(model, graph), Scope::new(model, settings)?.unrestricted());
        let replay = Replay { goals: &goals, scope: &scope };
        let keeper =
            Keeper::new(&replay, None, Configurator::new(job.features, conditions, Condition::TRUE), conditions);
        let mut tester = Tester { keeper, graph, within: settings.within, known: FxHashMap::default() };
        let mut follower = job.habits.map(|habits| Follower::new(habits, model, graph));
        let (traces, valid) = Default::default();
        let (mut usage, mut lost) = (Self { range, traces, selected: 0, valid, is_partial: false, shares }, None);
        chain.traces(&settings.probability, most_steps, |trace, probability, shared| {
            let test = match follower.as_mut().map_or(Followed::Path(trace), |it| it.follow(trace, shared)) {
                Followed::Path(path) => Some(tester.along(path)),
                Followed::Ambiguous(steps) => tester.matching(&steps, Matcher { model, graph }),
                Followed::Lost => None,
            };
            if test.is_none() && lost.is_none() {
                lost = follower.as_ref().map(|follower| follower.spell(trace));
            }
            usage.add(test, probability);
        });
        usage.is_partial = !graph.is_whole && (job.habits.is_none() || usage.valid.len() < usage.selected);
        usage.traces.sort_by(|_, a, _, b| b.probability.total_cmp(&a.probability));
        if job.habits.is_some() {
            usage.shares = usage.flows(graph);
        }
        usage.objection(settings, lost).map_or(Ok(Some(usage)), |error| Err(Box::new(error)))
    }

    fn add(&mut self, test: Option<(Vec<EdgeId>, Option<Condition>)>, probability: f64) {
        self.selected += 1;
        if let Some((path, condition)) = test.filter(|(path, _)| !path.is_empty()) {
            self.valid.extend(condition.map(|_| probability));
            self.traces.entry(path).or_insert(Trace { probability: 0.0, condition }).probability += probability;
        }
    }

    /// Each edge's share of the traces that leave its node.
    fn flows(&self, graph: &Graph) -> SecondaryMap<EdgeId, f64> {
        let (mut flows, mut totals) = (SecondaryMap::<EdgeId, f64>::new(), SecondaryMap::<NodeId, f64>::new());
        for (path, probability, _) in self.runnable() {
            path.iter().for_each(|&edge| flows[edge] += probability);
        }
        flows.iter().for_each(|(edge, flow)| totals[graph.edges[edge].from] += flow);
        flows.iter_mut().filter(|it| *it.1 > 0.0).for_each(|(edge, flow)| *flow /= totals[graph.edges[edge].from]);
        flows
    }

    fn objection(&self, settings: &Settings, lost: Option<String>) -> Option<Diagnostic> {
        let (least, most) = (self.range.start(), self.range.end());
        let located = |error, label| settings.point_at("usage", settings.point_at("probability", error, label), label);
        let only_orders = !settings.prunes_by_usage() && !settings.cover.contains(&Criterion::Usage);
        if self.is_partial && settings.prunes_by_usage() {
            let error = Diagnostic::new(Code::TooHard, "the model has too many states to tell what users do in it");
            Some(located(error, "this needs all of them").help("a higher `effort` explores more"))
        } else if self.selected == 0 && !(only_orders && settings.usage.is_none()) {
            let error = Diagnostic::new(Code::NoUsage, format!("no trace has a probability in {least:?}..{most:?}"));
            Some(located(error, "nothing is selected").help("widen the range of `probability`"))
        } else if self.traces.is_empty() && self.selected > 0 && !self.is_partial {
            let error = Diagnostic::new(Code::NoUsage, "none of the selected traces is a path of the model");
            Some(
                lost.into_iter().fold(located(error, "all are dropped"), |it, lost| it.note(format!("one is: {lost}"))),
            )
        } else {
            None
        }
    }
}

/// Names the lowest power of ten that would do.
fn too_many(chain: &Chain, most_steps: usize, settings: &Settings) -> Box<Diagnostic> {
    let (least, most) = (settings.probability.start(), *settings.probability.end());
    let bounds = (1..40).filter_map(|power| format!("1e-{power}").parse::<f64>().ok()).filter(|&bound| bound < most);
    let fitting = bounds.take_while(|&bound| chain.traces(&(bound..=most), most_steps, |_, _, _| ()).is_some()).last();
    let message = format!("the traces with a probability of {least:?} or more have over {most_steps} steps");
    let error = settings.point_at("probability", Diagnostic::new(Code::SuiteTooLarge, message), "too many to list");
    let narrower =
        fitting.map(|bound| format!("`probability = {bound:?}..{most:?}` would do, and ")).unwrap_or_default();
    Box::new(error.help(format!("{narrower}a higher `effort` lists more")))
}

/// Makes whole tests of paths, and finds their products.
struct Tester<'a> {
    keeper: Keeper<'a>,
    graph: &'a Graph,
    within: Condition,
    /// By where a path stops and its condition. `None` if no product can run it to an end.
    known: FxHashMap<(NodeId, Condition), Option<Ending>>,
}

/// The way on to an end, and the condition of the whole test.
type Ending = (Vec<EdgeId>, Condition);

impl Tester<'_> {
    fn along(&mut self, path: &[EdgeId]) -> (Vec<EdgeId>, Option<Condition>) {
        let (graph, keeper) = (self.graph, &mut self.keeper);
        let key = (graph.end_of(path), graph.condition_along(path, keeper.conditions));
        let known = self.known.entry(key).or_insert_with(|| {
            let whole = keeper.whole(path.to_vec()).ok()?;
            let condition = graph.condition_of(&whole, keeper.conditions);
            let is_refuted = keeper.configurator.find(keeper.conditions, condition).is_unsat();
            (!is_refuted).then(|| (whole[path.len()..].to_vec(), condition))
        });
        known
            .as_ref()
            .map_or_else(|| (path.to_vec(), None), |(rest, condition)| ([path, rest].concat(), Some(*condition)))
    }

    /// A path that a product of the suite takes, if there is one. The condition is that of every matching path.
    fn matching(&mut self, steps: &[WrittenStep], matcher: Matcher) -> Option<(Vec<EdgeId>, Option<Condition>)> {
        let (likeliest, keeper) = (matcher.path(steps, |_| true)?, &mut self.keeper);
        let Ok(any) = matcher.condition(steps, keeper.conditions, &mut keeper.configurator) else {
            return Some((likeliest, None));
        };
        let taken = matcher.graph.condition_along(&likeliest, keeper.conditions);
        let wishes = [[taken, self.within], [any, self.within], [any, any]].map(|wish| keeper.conditions.and(wish));
        let product = wishes.iter().find_map(|&wish| keeper.configurator.find(keeper.conditions, wish).model());
        let path = product.and_then(|it| matcher.path(steps, |edge| keeper.conditions.holds(edge.condition, &it)));
        let (path, condition) = self.along(&path.unwrap_or(likeliest));
        Some((path, condition.map(|_| any)))
    }
}
