//! The verdict on each step of a tester's scenario, after Hettab et al. (2022).
//!
//! Coverage comes first, and goes by name: the step, its pins and its guards must be the diagram's. Order is then judged
//! by replaying tokens, which accepts every interleaving of parallel branches. After a fault in order the replay goes on
//! as if the step had been due.

use itertools::Itertools;
use serde::Serialize;
use smol_str::SmolStr;

use super::chart::Chart;
use super::follow::{Follower, Guard, Line, Names, Trail};
use super::position::{Event, Halt, Position, Snag};
use super::walks::to_the_end;
use crate::explore::EdgeId;
use crate::ir::activity::{Activity, Node};
use crate::ir::{PlaceId, RuleId};
use crate::logic::Condition;
use crate::logic::data::Value;
use crate::source::closest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Right,
    /// The activity has too many ways to tell.
    Unexamined,
    /// It is in the diagram, but cannot come here.
    OrderFault,
    /// It is not in the diagram.
    CoverageFault,
}

#[derive(Clone, Debug, Serialize)]
pub struct Judged {
    pub step: SmolStr,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aspects: Vec<Aspect>,
    /// The node that it names.
    #[serde(skip)]
    pub node: Option<PlaceId>,
}

/// Something that a step says beside its name.
#[derive(Clone, Debug, Serialize)]
pub struct Aspect {
    pub kind: AspectKind,
    pub name: SmolStr,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AspectKind {
    In,
    Out,
    Guard,
    Output,
}

#[derive(Clone, Debug)]
pub struct Replayed {
    pub steps: Vec<Judged>,
    /// Whether the activity can be over after its last step.
    pub is_complete: bool,
    /// The paths that it may take, each with its products. There are none if a step is not right.
    pub runs: Vec<(Vec<EdgeId>, Condition)>,
    /// The flows that it takes, apart from those into a step that is out of order.
    pub flows: Vec<RuleId>,
}

impl Judged {
    /// Keeps the first reason for the worst verdict.
    fn fault(&mut self, verdict: Verdict, reason: String) {
        if verdict > self.verdict {
            (self.verdict, self.reason) = (verdict, Some(reason));
        }
    }

    fn aspect(&mut self, kind: AspectKind, name: &SmolStr, objection: Option<String>) {
        let verdict = if objection.is_some() { Verdict::CoverageFault } else { Verdict::Right };
        self.aspects.push(Aspect { kind, name: name.clone(), verdict });
        objection.into_iter().for_each(|reason| self.fault(verdict, reason));
    }
}

pub fn replay(chart: &mut Chart, names: &Names, lines: &[Line]) -> Replayed {
    let (model, activity) = (chart.model, chart.game.activity);
    let trails = vec![Trail { position: Position::initial(model), events: Vec::new() }];
    let mut judge =
        Judge { follower: Follower::new(model, activity, None), activity, chart, names, trails, forced: Vec::new() };
    let steps = lines.iter().map(|line| judge.step(&unpacked(line, names))).collect_vec();
    let ended = judge.follower.finish(&judge.trails);
    let ended = judge.possible(ended);
    let (is_complete, Judge { trails, forced, .. }) = (!ended.is_empty(), judge);
    let trails = if is_complete { ended } else { trails };
    let entered = |event: &Event| if let Event::Entered(flow) = event { Some(*flow) } else { None };
    let mut flows = trails.iter().take(1).flat_map(|trail| &trail.events).filter_map(entered).collect_vec();
    forced.iter().for_each(|flow| _ = flows.iter().position(|other| other == flow).map(|at| flows.remove(at)));
    let is_right = steps.iter().all(|step| step.verdict == Verdict::Right);
    let runs = trails.into_iter().take_while(|_| is_right).map(|trail| draw(chart, trail, is_complete)).collect();
    Replayed { steps, is_complete, runs, flows }
}

/// A trail that stops short is drawn with a way on to the end, for a suite that keeps it.
fn draw(chart: &mut Chart, Trail { position, mut events }: Trail, is_complete: bool) -> (Vec<EdgeId>, Condition) {
    let (own, length) = (chart.condition_of(&events), events.iter().filter_map(Event::arrival).count());
    let condition = chart.conditions.and([own, chart.graph.condition]);
    let wanted = chart.conditions.and([condition, chart.wanted.within]);
    let product = if is_complete { None } else { chart.product(wanted).model() };
    let rest = product.and_then(|product| to_the_end(chart, position, product));
    let is_whole = is_complete || rest.map(|rest| events.extend(rest)).is_some();
    let mut path = chart.draw_run(&events, is_whole);
    path.truncate(length);
    (path, condition)
}

/// A field of a traces file may say more than a name: `[guard]`, `Node [guard]`, `Node(Pin) / Pin, output`.
fn unpacked(line: &Line, names: &Names) -> Line {
    let is_known = |name: &str| names.nodes.contains_key(name) || names.guards.contains_key(name);
    let list = |text: &str| text.split(',').map(|word| SmolStr::from(word.trim())).collect_vec();
    let (mut line, whole) = (line.clone(), line.name.clone().unwrap_or_default());
    let mut name = whole.as_str();
    if let Some((before, guard)) = name.strip_suffix(']').and_then(|it| it.split_once('[')).filter(|_| !is_known(name))
    {
        name = if before.is_empty() { guard } else { before.trim() };
        line.aspects.given.extend((!before.is_empty()).then(|| guard.into()));
    }
    if let Some((before, results)) = name.split_once('/').filter(|_| !is_known(name)) {
        (name, line.results) = (before.trim(), Some(list(results)));
    }
    if let Some((before, inside)) = name.strip_suffix(')').and_then(|it| it.split_once('(')).filter(|_| !is_known(name))
    {
        let words = list(inside).into_iter().map(|word| serde_json::from_str(&word).map_err(|_| word));
        let (values, pins): (Vec<serde_json::Value>, Vec<_>) = words.partition_result();
        (name, line.values, line.aspects.pins.taken) =
            (before.trim(), vec![values.iter().map(Value::from_json).collect()], pins);
    }
    Line { name: line.name.is_some().then(|| name.into()), ..line }
}

struct Judge<'j, 'a> {
    follower: Follower<'a>,
    activity: &'a Activity,
    chart: &'j mut Chart<'a>,
    names: &'j Names<'j>,
    trails: Vec<Trail>,
    /// The flows that were given a token, to go on after a fault.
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
        line.aspects.inputs.iter().for_each(|(input, value)| self.input(input, value, &mut judged));
        let is_input = self.activity.inputs.iter().any(|&input| self.chart.model.variables[input].name == name);
        match (names.nodes.get(&*name), names.guards.get(&name)) {
            _ if line.refused => judged.fault(Verdict::CoverageFault, "an activity has no refusals".to_owned()),
            _ if line.name.is_none() => {
                let guards = self.guards(line, &mut judged).0;
                guards.iter().for_each(|guard| self.guard(guard, &mut judged));
            }
            (Some(nodes), _) => self.node(line, nodes, &mut judged),
            (None, Some(guard)) => self.guard(guard, &mut judged),
            (None, None) if is_input => {
                line.values.iter().flatten().flatten().for_each(|it| self.input(&name, it, &mut judged))
            }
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

    /// The guards that a step names, and those that say exactly the same with the flows that a saved suite remembers.
    fn guards(&self, line: &Line, judged: &mut Judged) -> (Vec<Guard>, Option<Vec<Guard>>) {
        let (mut named, flows) = (Vec::new(), &self.activity.flows);
        for text in &line.aspects.given {
            named.extend(self.names.guards.get(text).cloned());
            let objection = (!self.names.guards.contains_key(text)).then(|| format!("no flow has the guard `{text}`"));
            judged.aspect(AspectKind::Guard, text, objection);
        }
        let remembered = line.via.iter().chain(&line.aspects.flows).map(|name| self.names.flows.get(&**name).copied());
        let remembered = remembered.collect::<Option<Vec<_>>>().filter(|_| !line.aspects.flows.is_empty());
        let is_among = |Guard(own, holds): &Guard, all: &[RuleId]| {
            own.iter().any(|&flow| {
                if *holds {
                    all.contains(&flow)
                } else {
                    self.activity.siblings(flow).iter().any(|it| all.contains(it))
                }
            })
        };
        let exact = remembered.filter(|all| named.iter().all(|guard| is_among(guard, all))).map(|all| {
            let choices = all.into_iter().skip(usize::from(line.via.is_some()));
            let choices = choices.filter(|&flow| flows[flow].is_alternative && self.activity.siblings(flow).len() > 1);
            choices.map(|flow| Guard(vec![flow], true)).collect()
        });
        (named, exact)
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
            let is_first = self.trails.iter().any(|trail| trail.events.is_empty());
            is_first
                .then_some(())
                .unwrap_or_else(|| judged.fault(Verdict::OrderFault, "it can only come first".to_owned()));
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

    /// Judges the pins into a node, and gives a value or none for each of its parameters.
    fn arguments(&self, line: &Line, id: PlaceId, judged: &mut Judged) -> Vec<Option<Value>> {
        let (node, given) = (&self.activity.nodes[id], line.values.first().map_or(&[][..], Vec::as_slice));
        let pins =
            [(AspectKind::In, &line.aspects.pins.taken, "takes"), (AspectKind::Out, &line.aspects.pins.given, "gives")];
        for (kind, name, verb) in
            pins.iter().flat_map(|&(kind, names, verb)| names.iter().map(move |it| (kind, it, verb)))
        {
            judged.aspect(
                kind,
                name,
                (!self.has_pin(node, kind, name)).then(|| format!("`{}` {verb} no `{name}`", node.name)),
            );
        }
        let types = self.activity.asked(id).filter(|_| node.action.is_some()).map(|(_, of)| of).collect_vec();
        if !given.is_empty() && given.len() != types.len() {
            judged.fault(Verdict::CoverageFault, format!("`{}` has {} parameters", node.name, types.len()));
            return vec![None; types.len()];
        }
        let value = |(index, of): (usize, &crate::logic::data::Type)| {
            let (fits, misfit) =
                given.get(index).cloned().flatten().into_iter().partition::<Vec<_>, _>(|it| of.contains(it));
            misfit.iter().for_each(|value| judged.fault(Verdict::CoverageFault, format!("{value} is no `{of}`")));
            fits.into_iter().next()
        };
        types.into_iter().enumerate().map(value).collect()
    }

    /// An object on a flow into a node, or out of it, is as good as one on a pin.
    fn has_pin(&self, node: &Node, kind: AspectKind, name: &SmolStr) -> bool {
        let flows = &self.activity.flows;
        let is_it = |other: PlaceId| {
            self.activity.nodes[other].kind == crate::ir::activity::NodeKind::Object
                && self.activity.nodes[other].name == *name
        };
        match kind {
            AspectKind::In => {
                node.pins.taken.contains(name) || node.entries.iter().any(|&flow| is_it(flows[flow].from))
            }
            _ => node.pins.given.contains(name) || node.exits.iter().any(|&flow| is_it(flows[flow].to)),
        }
    }

    /// Judges what follows the slash. Adds the values of the outputs, and gives the guards.
    fn results(
        &self,
        line: &Line,
        nodes: &[PlaceId],
        values: &mut Vec<Option<Value>>,
        judged: &mut Judged,
    ) -> Vec<Guard> {
        let (node, mut guards, mut outputs) = (&self.activity.nodes[nodes[0]], Vec::new(), Vec::new());
        let Some(results) = &line.results else { return guards };
        for (name, index) in results.iter().zip(1..) {
            let own = self.names.guards.get(name).map(|Guard(flows, holds)| {
                let is_own = |&flow: &RuleId| node.action.is_some() || nodes.contains(&self.activity.flows[flow].from);
                Guard(flows.iter().copied().filter(is_own).collect(), *holds)
            });
            if node.outputs.iter().any(|(output, _)| output == name) {
                outputs.push((name, line.values.get(index).cloned().unwrap_or_default()));
                judged.aspect(AspectKind::Output, name, None);
            } else if let Some(guard) = own.filter(|guard| !guard.0.is_empty()) {
                guards.push(guard);
                judged.aspect(AspectKind::Guard, name, None);
            } else {
                let objection = format!("`{}` has no output, pin or guard `{name}`", node.name);
                judged.aspect(AspectKind::Out, name, (!self.has_pin(node, AspectKind::Out, name)).then_some(objection));
            }
        }
        if outputs.iter().map(|(name, _)| *name).eq(node.outputs.iter().map(|(name, _)| name)) {
            let shown = outputs.into_iter().zip(&node.outputs);
            values.extend(
                shown.flat_map(|((_, given), &(_, count))| given.into_iter().pad_using(count, |_| None).take(count)),
            );
        } else if results.is_empty() || !outputs.is_empty() {
            let all = node.outputs.iter().map(|(name, _)| format!("`{name}`")).join(", ");
            judged.fault(Verdict::CoverageFault, format!("`{}` gives {all}", node.name));
        }
        guards
    }

    /// Says why no token gets to any of some flows.
    fn misplaced(&mut self, judged: &mut Judged, flows: &[RuleId]) {
        const MOST_LISTED: usize = 6;
        if self.follower.game.is_partial {
            return judged.fault(Verdict::Unexamined, "the activity has too many ways to tell".to_owned());
        }
        let (activity, model, halts) = (self.activity, self.chart.model, std::mem::take(&mut self.follower.halts));
        let barred = halts.iter().filter_map(|halt| if let Halt::Barred(flow) = halt { Some(*flow) } else { None });
        let barred = barred
            .sorted_by_key(|flow| !flows.contains(flow))
            .find_map(|flow| Some((flow, activity.flows[flow].guard.as_ref()?)));
        let next = self.follower.next_actions(&self.trails);
        let listed =
            next.iter().take(MOST_LISTED).map(|&node| format!("`{}`", activity.nodes[node].name)).unique().join(" or ");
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
