//! One process or sub-process: its events and gateways, and the sequence flows between its nodes.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{File, flag, id, name, name_or};
use crate::import::flow::{Diagram, Edge, Gather, Guard, Kind, NodeId, Piece};
use crate::import::reader::{Read, malformed};
use crate::import::xml::Element;
use crate::syntax::ast::Name;

/// What a process may hold that has no bearing on its flow.
const PASSIVE: &str = "association auditing categoryValueRef completionCondition correlationSubscription \
    dataInputAssociation dataObject dataObjectReference dataOutputAssociation dataStore dataStoreReference \
    documentation extensionElements group humanPerformer incoming ioBinding ioSpecification laneSet monitoring \
    multiInstanceLoopCharacteristics outgoing performer potentialOwner property resourceRole sequenceFlow \
    standardLoopCharacteristics supportedInterfaceRef supports textAnnotation";

pub fn is_flow_node(element: Element) -> bool {
    let name = element.name();
    ["Task", "Event", "Gateway", "SubProcess"].iter().any(|ending| name.ends_with(ending))
        || matches!(name, "task" | "subProcess" | "transaction" | "callActivity")
}

pub struct Process<'f, 'a, 'r, 'c> {
    pub file: &'f mut File<'a, 'r, 'c>,
    pub diagram: Diagram,
    /// Who does a step that is in no lane.
    pool: Option<Name>,
    /// The boundary events of each activity.
    pub attached: FxHashMap<&'a str, Vec<Element<'a>>>,
    pub pieces: FxHashMap<&'a str, Piece>,
    /// Whether it has a gateway that can start parallel flows.
    pub forks: bool,
}

pub fn read<'a>(file: &mut File<'a, '_, '_>, element: Element<'a>) -> Read<Diagram> {
    let pool = file.pools.get(id(element)).cloned();
    let unnamed = if element.name() == "process" { "Process" } else { "Sub-process" };
    let diagram = Diagram::new(pool.clone().unwrap_or_else(|| name_or(element, unnamed)));
    let (attached, pieces) = Default::default();
    let forks = element.children().any(|child| matches!(child.name(), "parallelGateway" | "inclusiveGateway"));
    let mut process = Process { file, diagram, pool, attached, pieces, forks };
    let (handlers, nodes): (Vec<_>, Vec<_>) =
        process.flow_nodes(element).into_iter().partition(|&node| flag(node, "triggeredByEvent") == Some(true));
    // An activity needs the nodes of its boundary events.
    let (boundaries, others): (Vec<_>, Vec<_>) = nodes.iter().partition(|node| node.name() == "boundaryEvent");
    for node in boundaries.into_iter().chain(others) {
        let piece = process.node(node)?;
        if process.pieces.insert(id(node), piece).is_some() && !id(node).is_empty() {
            return Err(malformed(node.tag(), format!("two nodes have the id `{}`", id(node)), "the second"));
        }
    }
    process.add_links(&nodes)?;
    let (mut flows, entered) = process.flows(element);
    for &node in &nodes {
        process.leave(node, flows.remove(id(node)).unwrap_or_default())?;
    }
    process.start(&nodes, &entered, flag(element, "triggeredByEvent") == Some(true))?;
    process.diagram.finish()?;
    process.diagram.sort_exits();
    process.event_subprocesses(&handlers)?;
    Ok(process.diagram)
}

impl<'a> Process<'_, 'a, '_, '_> {
    fn flow_nodes(&mut self, process: Element<'a>) -> Vec<Element<'a>> {
        let (nodes, others): (Vec<_>, Vec<_>) = process.children().partition(|&child| is_flow_node(child));
        for other in others.into_iter().filter(|other| !PASSIVE.split(' ').any(|name| name == other.name())) {
            self.file.reader.ignore(other.tag(), format!("a BPMN process has no element `{}`", other.name()));
        }
        nodes
    }

    /// A step, with the lane and the messages of the element that it stands for.
    pub fn step(&mut self, element: Element<'a>, kind: Kind, name: &Name) -> NodeId {
        let (step, id) = (self.diagram.add(kind, &name.text, name.span), id(element));
        self.diagram[step].lane = self.lane(element);
        self.diagram[step].takes = self.file.received.get(id).cloned().unwrap_or_default();
        self.diagram[step].gives = self.file.sent.get(id).cloned().unwrap_or_default();
        step
    }

    pub fn lane(&self, element: Element) -> Option<Name> {
        self.file.lanes.get(id(element)).or(self.pool.as_ref()).cloned()
    }

    fn node(&mut self, node: Element<'a>) -> Read<Piece> {
        let (span, title) = (node.name_span(), name_or(node, "").text);
        let joining = match node.name() {
            "boundaryEvent" => {
                let activity = self.file.referred(node, "attachedToRef");
                self.attached.entry(activity.map_or("", id)).or_default().push(node);
                if activity.is_none() {
                    self.file.reader.sloppy(span, "this boundary event is attached to nothing", "it never happens");
                }
                return Ok(self.diagram.point(span).into());
            }
            event if event.ends_with("Event") => return self.event(node),
            "exclusiveGateway" | "eventBasedGateway" => Kind::Merge,
            "parallelGateway" => Kind::Join,
            "inclusiveGateway" => Kind::Gather(Gather::Inclusive),
            "complexGateway" => Kind::Gather(Gather::Complex),
            _ => return self.activity(node),
        };
        Ok(self.diagram.add(joining, &title, span).into())
    }

    /// A plain event is only a point in the flow, unless a message flow touches it.
    fn event(&mut self, event: Element<'a>) -> Read<Piece> {
        let (trigger, span) = (self.file.trigger(event)?, event.name_span());
        if trigger.of_kind("link").is_some() {
            return Ok(self.diagram.point(span).into());
        }
        let has_messages = self.file.sent.contains_key(id(event)) || self.file.received.contains_key(id(event));
        let is_step = trigger.events.iter().any(|event| event.kind != "terminate")
            || has_messages
            || event.name().starts_with("intermediate") && !trigger.name.text.is_empty();
        let entry = if is_step { self.step(event, Kind::Action, &trigger.name) } else { self.diagram.point(span) };
        let mut exit = entry;
        if matches!(event.name(), "endEvent" | "intermediateThrowEvent") {
            if let Some(escalation) = trigger.of_kind("escalation") {
                let throw = self.diagram.append(exit, Kind::Throw(escalation.clone()), "Escalated", span);
                exit = self.diagram.append(throw, Kind::Merge, "", span);
            }
            let failure = trigger.of_kind("error").or(trigger.of_kind("cancel")).cloned().map(Kind::Throw);
            if let Some(last) = failure.or(trigger.of_kind("terminate").map(|_| Kind::Final)) {
                self.diagram.append(exit, last, "", span);
                exit = self.diagram.point(span);
            }
        }
        Ok(Piece { entry, exit })
    }

    /// Tools pair link events by a reference, by their definitions' names, or by their own.
    fn add_links(&mut self, nodes: &[Element<'a>]) -> Read<()> {
        let links = nodes.iter().filter_map(|&node| Some((node, node.child("linkEventDefinition")?)));
        let (catches, throws): (Vec<_>, Vec<_>) = links.partition(|(node, _)| node.name() == "intermediateCatchEvent");
        let text = |element| name(element).map(|name| name.text);
        let keys =
            |event, link, id: Option<&str>| [id.map(SmolStr::new), text(link), text(event)].into_iter().enumerate();
        let mut by_key = FxHashMap::default();
        for &(event, link) in &catches {
            by_key.extend(keys(event, link, Some(id(link))).filter(|key| key.1.is_some()).map(|key| (key, event)));
        }
        for (event, link) in throws {
            let target = link.child("target").and_then(|target| self.file.with_id(target.text())).map(id);
            let only = || if let [(only, _)] = catches[..] { Some(only) } else { None };
            let catch = keys(event, link, target).find_map(|key| by_key.get(&key).copied()).or_else(only);
            let label = "needs a catching link event of the same name, in the same process";
            let catch = catch.ok_or_else(|| malformed(event.name_span(), "this link event leads nowhere", label))?;
            self.diagram.link(self.pieces[id(event)].exit, self.pieces[id(catch)].entry);
        }
        Ok(())
    }

    /// The sequence flows out of each node, with their targets, and the nodes that have one coming in.
    fn flows(&mut self, process: Element<'a>) -> (FxHashMap<&'a str, Vec<[Element<'a>; 2]>>, FxHashSet<&'a str>) {
        let (mut flows, mut entered) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        for flow in process.children_named("sequenceFlow") {
            let end = |name| self.file.referred(flow, name).filter(|&node| self.pieces.contains_key(id(node)));
            if let (Some(source), Some(target)) = (end("sourceRef"), end("targetRef")) {
                flows.entry(id(source)).or_default().push([flow, target]);
                entered.insert(id(target));
            } else {
                self.file.reader.sloppy(
                    flow.tag(),
                    "this sequence flow does not join two nodes of its process",
                    "left out",
                );
            }
        }
        (flows, entered)
    }

    fn leave(&mut self, node: Element<'a>, flows: Vec<[Element<'a>; 2]>) -> Read<()> {
        let (from, title) = (self.pieces[id(node)].exit, name_or(node, ""));
        let is_parallel = node.name() == "parallelGateway" || node.plain("eventGatewayType") == Some("Parallel");
        let is_exclusive = !is_parallel && matches!(node.name(), "exclusiveGateway" | "eventBasedGateway");
        let mut edges = Vec::new();
        for &[flow, target] in &flows {
            let condition = flow.child("conditionExpression").map_or("", Element::text);
            let is_free = is_parallel || flows.len() == 1 && matches!(condition, "" | "true");
            let guard = if is_free { Guard::None } else { self.guard(node, flow, target)? };
            edges.push(Edge { to: self.pieces[id(target)].entry, guard, span: flow.name_span() });
        }
        let is_gateway = node.name().ends_with("Gateway");
        if is_gateway && edges.len() > 1 {
            // Its name is a question, which belongs to the way out.
            self.diagram[from].name.text = SmolStr::default();
        }
        if is_exclusive || is_parallel {
            let kind = if is_parallel { Kind::Fork } else { Kind::Decision };
            let split = self.diagram.append(from, kind, &title.text, title.span);
            self.diagram[split].exits = edges;
        } else if !edges.is_empty() {
            self.diagram.split(from, edges, &if is_gateway { title } else { Name::new("", title.span) })?;
        }
        Ok(())
    }

    /// The guard of one of several flows. Its name is for people, so it comes before its condition.
    fn guard(&self, source: Element<'a>, flow: Element<'a>, target: Element<'a>) -> Read<Guard> {
        let (named, condition) = (Guard::of(flow.plain("name").unwrap_or_default()), flow.child("conditionExpression"));
        let is_default = self.file.referred(source, "default").is_some_and(|default| id(default) == id(flow));
        let written = named.clone().or(|| Guard::of(condition.map_or("", Element::text)));
        let by_target = || Guard::Label(name(target).map_or(id(flow).into(), |name| name.text));
        Ok(match source.name() {
            "exclusiveGateway" if is_default => named.or(|| Guard::Else),
            "exclusiveGateway" => written,
            "eventBasedGateway" => {
                let trigger = self.file.trigger(target)?;
                written.or(|| Guard::of(&trigger.name.text))
            }
            _ if is_default => Guard::Else,
            "inclusiveGateway" | "complexGateway" => written.or(by_target),
            _ if condition.is_some() => written.or(by_target),
            _ => Guard::None,
        })
    }

    /// Start events are alternatives. With none, every node that no flow enters starts at once.
    fn start(&mut self, nodes: &[Element<'a>], entered: &FxHashSet<&str>, is_handler: bool) -> Read<()> {
        let is_free = |node: &Element| !entered.contains(id(*node)) && node.name() != "boundaryEvent";
        let instantiates = |node: &Element| is_free(node) && flag(*node, "instantiate") == Some(true);
        let mut starts: Vec<_> =
            nodes.iter().filter(|node| node.name() == "startEvent" || instantiates(node)).collect();
        let has_events = !starts.is_empty();
        if !has_events {
            let is_link = |node: &Element| node.child("linkEventDefinition").is_some();
            starts = nodes.iter().filter(|node| is_free(node) && !is_link(node)).collect();
            self.diagram[Diagram::ENTRY].kind = Kind::Fork;
        }
        if starts.is_empty() && !nodes.is_empty() || is_handler && !has_events {
            let span = self.diagram.name.span;
            return Err(malformed(span, "nothing starts this process", "it needs a start event"));
        }
        for &&start in &starts {
            let name = self.file.trigger(start)?.name;
            let guard = if has_events && starts.len() > 1 { Guard::of(&name.text) } else { Guard::None };
            self.diagram.link_when(Diagram::ENTRY, self.pieces[id(start)].entry, guard);
        }
        Ok(())
    }
}
