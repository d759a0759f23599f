//! The verdict on each step of a tester's scenario, after Hettab et al. (2022).
//!
//! Coverage comes first, and goes by name: the step, its pins and its guards must be the diagram's. Order is then judged
//! by replaying tokens, which accepts every interleaving of parallel branches. After a fault in order the replay goes on
//! as if the step had been due.

use itertools::Itertools;
use smol_str::SmolStr;

use super::chart::Chart;
use super::follow::{Follower, Guard, Line, Names, Trail};
use super::position::{Event, Halt, Position, Snag, Spot};
use super::verdict::{AspectKind, Judged, Verdict};
use crate::ir::activity::Activity;
use crate::ir::{PlaceId, RuleId};
use crate::logic::data::Value;
use crate::source::closest;

/// What has become of a scenario.
pub struct Hearing {
    pub steps: Vec<Judged>,
    pub is_complete: bool,
    pub trails: Vec<Trail>,
    /// The flows that were given a token, to go on after a fault.
    pub forced: Vec<RuleId>,
    /// Whether there were too many ways to follow.
    pub is_partial: bool,
}

/// Judges steps, in the products that satisfy what is `assumed`.
pub fn hear(chart: &mut Chart, names: &Names, lines: &[Line], assumed: Vec<Event>) -> Hearing {
    let (model, activity) = (chart.model, chart.game.activity);
    let trails = vec![Trail { position: Position::initial(model), events: assumed }];
    let mut judge =
        Judge { follower: Follower::new(model, activity, None), activity, chart, names, trails, forced: Vec::new() };
    // Positions mean something only to the game that made them, and the chart goes on from these.
    std::mem::swap(&mut judge.follower.game, &mut judge.chart.game);
    let is_hasty = judge.follower.game.is_hasty;
    let judged = lines.iter().map(|line| judge.step(line));
    let steps = judged.take_while_inclusive(|step| !is_hasty || step.verdict == Verdict::Right).collect_vec();
    let goes_on = !is_hasty || steps.iter().all(|step| step.verdict == Verdict::Right);
    let ended = if goes_on { judge.follower.finish(&judge.trails) } else { Vec::new() };
    let ended = judge.possible(ended);
    judge.chart.game = judge.follower.game;
    let (is_complete, is_partial) = (!ended.is_empty(), std::mem::take(&mut judge.chart.game.is_partial));
    Hearing {
        steps,
        is_complete,
        trails: if is_complete { ended } else { judge.trails },
        forced: judge.forced,
        is_partial,
    }
}

pub struct Judge<'j, 'a> {
    follower: Follower<'a>,
    pub activity: &'a Activity,
    chart: &'j mut Chart<'a>,
    pub names: &'j Names<'j>,
    trails: Vec<Trail>,
    forced: Vec<RuleId>,
}

impl Judge<'_, '_> {
    fn possible(&mut self, mut trails: Vec<Trail>) -> Vec<Trail> {
        let (chart, before) = (&mut *self.chart, trails.len());
        trails.retain(|trail| {
            let needs = trail.events.iter().filter_map(Event::condition);
            let condition = chart.conditions.and(needs.chain([chart.graph.condition, chart.wanted.within]));
            chart.is_possible(condition)
        });
        self.follower.halts.extend((trails.len() < before).then_some(Halt::Impossible));
        trails
    }

    /// Goes on with those of some trails that a product can follow, if there are any.
    fn go_on(&mut self, trails: Vec<Trail>) -> bool {
        Some(self.possible(trails)).filter(|trails| !trails.is_empty()).map(|trails| self.trails = trails).is_some()
    }

    fn step(&mut self, line: &Line) -> Judged {
        let (name, names) = (line.name.clone().unwrap_or("_".into()), self.names);
        let mut judged =
            Judged { step: name.clone(), verdict: Verdict::Right, reason: None, aspects: Vec::new(), node: None };
        self.follower.halts.clear();
        if self.follower.game.is_hasty {
            self.trails.iter_mut().for_each(Trail::forget);
        }
        line.aspects.inputs.iter().for_each(|(input, value)| self.input(input, value, &mut judged));
        let is_input = self.activity.inputs.iter().any(|&input| self.chart.model.variables[input].name == name);
        match (names.nodes.get(&*name), names.guards.get(&name)) {
            _ if line.refused => judged.fault(Verdict::CoverageFault, "an activity has no refusals".to_owned()),
            _ if line.name.is_none() => {
                let (named, exact) = self.guards(line, &mut judged);
                let guards = exact.filter(|exact| !exact.is_empty()).unwrap_or(named);
                guards.iter().for_each(|guard| self.guard(guard, &mut judged));
            }
            (Some(nodes), _) => self.node(line, nodes, &mut judged),
            // An input that is a truth can be a whole guard too.
            (None, guard) if is_input && (guard.is_none() || line.values.iter().any(|given| !given.is_empty())) => {
                line.values.iter().flatten().flatten().for_each(|it| self.input(&name, it, &mut judged))
            }
            (None, Some(guard)) => self.guard(guard, &mut judged),
            (None, None) => {
                let known = names.nodes.keys().copied().chain(names.guards.keys().map(SmolStr::as_str)).sorted();
                let hint = closest(&name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
                judged.fault(Verdict::CoverageFault, format!("the activity has no such node or guard{hint}"));
                let kinds = [(AspectKind::In, &line.aspects.pins.taken), (AspectKind::Guard, &line.aspects.given)];
                for (kind, names) in kinds.into_iter().chain(line.results.iter().map(|it| (AspectKind::Out, it))) {
                    names.iter().for_each(|name| judged.aspect(kind, name, Some(String::new())));
                }
            }
        }
        judged
    }

    fn input(&mut self, name: &SmolStr, value: &Value, judged: &mut Judged) {
        let mut first = Position::initial(self.chart.model);
        if !self.follower.set_input(&mut first, name, value) {
            judged.fault(Verdict::CoverageFault, format!("the activity has no input `{name}` that can be {value}"));
        } else if !self.trails.iter_mut().all(|trail| self.follower.set_input(&mut trail.position, name, value)) {
            judged.fault(Verdict::OrderFault, "an input gets its value before the first step".to_owned());
        }
    }

    fn guard(&mut self, guard: &Guard, judged: &mut Judged) {
        let trails = self.follower.pass(&self.trails, guard);
        if !self.go_on(trails) {
            self.misplaced(judged, &guard.0);
            guard.1.then(|| Follower::force(&mut self.trails, guard.0[0]));
        }
    }

    fn node(&mut self, line: &Line, nodes: &[PlaceId], judged: &mut Judged) {
        let (activity, node) = (self.activity, &self.activity.nodes[nodes[0]]);
        let entries = nodes.iter().flat_map(|&node| activity.nodes[node].entries.iter().copied()).collect_vec();
        let (mut guards, exact) = self.guards(line, judged);
        let mut values = self.arguments(line, nodes[0], judged);
        let asked = values.len();
        guards.extend(self.results(line, nodes, &mut values, judged));
        judged.node = Some(nodes[0]);
        if nodes[0] == Activity::initial() {
            if self.trails.iter().all(|trail| trail.position.spots().ne([Spot::Outset])) {
                judged.fault(Verdict::OrderFault, "it can only come first".to_owned());
            }
            return guards.iter().for_each(|guard| self.guard(guard, judged));
        }
        let via = line.via.as_ref().and_then(|via| self.names.flows.get(&**via)).filter(|via| entries.contains(via));
        let mut attempt = |flows: &[RuleId], values: &[Option<Value>], guards: &[Guard]| {
            let trails = self.follower.enter(&self.trails, flows, values, guards);
            self.go_on(trails)
        };
        let is_as_saved = via.zip(exact).is_some_and(|(&via, exact)| attempt(&[via], &values, &exact));
        if is_as_saved || attempt(&entries, &values, &guards) {
        } else if values.len() > asked && attempt(&entries, &values[..asked], &guards) {
            judged.fault(Verdict::CoverageFault, format!("`{}` gives other values here", node.name));
        } else if !guards.is_empty() && attempt(&entries, &values[..asked], &[]) {
            judged.fault(Verdict::OrderFault, "its guards cannot hold here".to_owned());
            let named = judged.aspects.iter_mut().filter(|it| it.kind == AspectKind::Guard);
            named.for_each(|it| it.verdict = it.verdict.max(Verdict::OrderFault));
        } else {
            self.misplaced(judged, &entries);
            let Some(&entry) = entries.first() else { return };
            Follower::force(&mut self.trails, entry);
            self.forced.push(entry);
            let trails = self.follower.enter(&self.trails, &[entry], &values[..asked], &[]);
            self.trails = if trails.is_empty() { std::mem::take(&mut self.trails) } else { trails };
            return;
        }
        let entered = self.trails[0].events.iter().rev().filter_map(Event::arrival).find(|it| entries.contains(it));
        judged.node = entered.map(|flow| activity.flows[flow].to);
    }

    /// Says why no token gets to any of some flows.
    fn misplaced(&mut self, judged: &mut Judged, flows: &[RuleId]) {
        const MOST_LISTED: usize = 6;
        if self.follower.game.is_partial {
            return judged.fault(Verdict::Unexamined, "the activity has too many ways to tell".to_owned());
        } else if self.follower.game.is_hasty {
            return judged.fault(Verdict::OrderFault, "it cannot come here".to_owned());
        }
        let (activity, model, halts) = (self.activity, self.chart.model, std::mem::take(&mut self.follower.halts));
        let barred = halts.iter().filter_map(|halt| if let Halt::Barred(flow) = halt { Some(*flow) } else { None });
        let barred = barred
            .sorted_by_key(|flow| !flows.contains(flow))
            .find_map(|flow| Some((flow, activity.flows[flow].guard.as_ref()?)));
        let next = self.follower.next_actions(&self.trails);
        let listed =
            next.iter().take(MOST_LISTED).map(|&node| format!("`{}`", activity.nodes[node].name)).unique().join(" or ");
        let listed = if next.len() > MOST_LISTED { listed + " or another" } else { listed };
        let reason = match barred {
            _ if halts.contains(&Halt::Impossible) => "no product that has the steps before it has this one".to_owned(),
            _ if halts.iter().any(|halt| matches!(halt, Halt::Snag(Snag::Wrong(_)))) => {
                "the model goes wrong with these values".to_owned()
            }
            Some((flow, (_, text))) => {
                let place = &model.places[activity.flows[flow].from].name;
                format!(
                    "`{text}` at `{place}` rules it out for these values, and {} comes next",
                    if next.is_empty() { "nothing" } else { &listed }
                )
            }
            None if next.is_empty() => "no action can come here".to_owned(),
            None => format!("{listed} comes next"),
        };
        judged.fault(Verdict::OrderFault, reason);
    }
}
