//! The flow of a diagram in PlantUML's present syntax, in which each statement goes on from the one before.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::statement::{self, Bar, Statement};
use super::{Line, Lines};
use crate::import::flow::{Diagram, Guard, Kind, NodeId};
use crate::import::reader::{Read, error};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::Name;

/// Where the next statement goes on from.
#[derive(Clone, Copy, PartialEq)]
enum Tail {
    At(NodeId),
    /// The same, but a `detach` only hides the line to the connector's twin.
    Connector(NodeId),
    /// The flow was ended outright. What comes next outside any block is another flow.
    Stopped,
    /// No flow comes here.
    Unreachable,
}

#[derive(Clone, Copy, PartialEq)]
enum Block {
    If,
    Else,
    Switch,
    While,
    Repeat,
    Parallel(Bar),
}

/// A block that is not yet closed.
struct Open {
    block: Block,
    line: Line,
    /// Its decision or fork, or where a `repeat` goes back to.
    head: NodeId,
    /// The flows that go on after it.
    ends: Vec<NodeId>,
    /// The actions on a loop's way back.
    backward: Vec<NodeId>,
}

struct Flow<'d> {
    diagram: &'d mut Diagram,
    tail: Tail,
    open: Vec<Open>,
    /// The decisions with two answers, of which the first is yes.
    questions: Vec<NodeId>,
    /// The point that the last answer leads to, with its decision: an arrow from there may give the answer.
    answer: Option<(NodeId, NodeId)>,
    /// The swimlane, and each open group's innermost partition.
    lane: Option<Name>,
    partitions: Vec<Option<Name>>,
    lane_titles: FxHashMap<SmolStr, Name>,
    /// Labels and connectors, and whether they have been placed.
    targets: IndexMap<SmolStr, (NodeId, bool)>,
    span: Span,
}

pub fn read(mut lines: Lines, diagram: &mut Diagram) -> Read<()> {
    let (open, questions, answer, lane, partitions, lane_titles, targets) = Default::default();
    let (tail, span) = (Tail::Stopped, diagram.name.span);
    let mut flow = Flow { diagram, tail, open, questions, answer, lane, partitions, lane_titles, targets, span };
    while let Some((statement, line)) = statement::next(&mut lines)? {
        flow.span = line.span;
        flow.statement(statement, line)?;
    }
    flow.finish()
}

impl Flow<'_> {
    fn statement(&mut self, statement: Statement, line: Line) -> Read<()> {
        match statement {
            Statement::Start if self.live().is_none() => self.tail = Tail::At(self.new_flow()),
            Statement::Start => {}
            Statement::Stop => self.stop(Kind::Final),
            Statement::Detach if matches!(self.tail, Tail::Connector(_)) => self.tail = Tail::Stopped,
            Statement::End | Statement::Detach => self.stop(Kind::End),
            Statement::Action(label) => self.action(&label),
            Statement::Arrow(label) => self.label_answer(label),
            Statement::Group(name) => self.partitions.push(name.or_else(|| self.partitions.last().cloned().flatten())),
            Statement::EndGroup => _ = self.partitions.pop().ok_or_else(|| self.stray("group"))?,
            Statement::Lane(name, title) => {
                let first = || Name::new(title.unwrap_or(name.clone()), line.span);
                let title = self.lane_titles.entry(name.clone()).or_insert_with(first);
                self.lane = Some(title.clone()).filter(|title| !title.text.is_empty());
            }
            Statement::Label(name) => self.tail = Tail::At(self.go_to(name, true)),
            Statement::Connector(name) => self.tail = Tail::Connector(self.go_to(format_smolstr!("({name})"), true)),
            Statement::Goto(name) => {
                self.go_to(name, false);
                self.tail = Tail::Unreachable;
            }
            Statement::If(..) | Statement::ElseIf(..) | Statement::Else(_) | Statement::EndIf => {
                self.condition(statement, line)?;
            }
            Statement::Switch(_) | Statement::Case(_) | Statement::EndSwitch => self.switch(statement, line)?,
            Statement::Open(_) | Statement::Again(_) | Statement::Join(_) | Statement::EndMerge => {
                self.parallel(statement, line)?;
            }
            _ => self.repetition(statement, line)?,
        }
        Ok(())
    }

    fn condition(&mut self, statement: Statement, line: Line) -> Read<()> {
        if let Statement::If(question, yes) = statement {
            let head = self.ask(&question, yes);
            self.push(Block::If, head, line);
            return Ok(());
        }
        let may_end = [Block::If, if matches!(statement, Statement::EndIf) { Block::Else } else { Block::If }];
        let mut open = self.pop(&may_end, "`if`")?;
        open.ends.extend(self.live());
        match statement {
            Statement::ElseIf(no, question, yes) => {
                self.branch(open.head, no);
                open.head = self.ask(&question, yes);
            }
            Statement::Else(no) => {
                self.branch(open.head, no);
                open.block = Block::Else;
            }
            _ => {
                open.ends.extend((open.block == Block::If).then(|| self.branch(open.head, Guard::None)));
                self.answer = self.answer.filter(|_| open.ends.len() == 1);
                self.meet(&open.ends, Kind::Merge);
                return Ok(());
            }
        }
        self.open.push(open);
        Ok(())
    }

    fn switch(&mut self, statement: Statement, line: Line) -> Read<()> {
        if let Statement::Switch(question) = statement {
            let head = self.go_on(Kind::Decision, &question);
            self.tail = Tail::Unreachable;
            self.push(Block::Switch, head, line);
            return Ok(());
        }
        let mut open = self.pop(&[Block::Switch], "`switch`")?;
        open.ends.extend(self.live());
        match statement {
            Statement::Case(answer) => {
                self.branch(open.head, answer);
                self.open.push(open);
            }
            _ if self.diagram[open.head].exits.is_empty() => self.tail = Tail::At(open.head),
            _ => self.meet(&open.ends, Kind::Merge),
        }
        Ok(())
    }

    fn parallel(&mut self, statement: Statement, line: Line) -> Read<()> {
        let bar = match statement {
            Statement::Open(bar) => {
                let head = self.go_on(Kind::Fork, "");
                self.branch(head, Guard::None);
                self.push(Block::Parallel(bar), head, line);
                return Ok(());
            }
            Statement::Again(bar) | Statement::Join(bar) => bar,
            _ => Bar::Fork,
        };
        let mut open = self.pop(&[Block::Parallel(bar)], if bar == Bar::Fork { "`fork`" } else { "`split`" })?;
        open.ends.extend(self.live());
        match statement {
            Statement::Again(_) => {
                self.branch(open.head, Guard::None);
                self.open.push(open);
            }
            Statement::Join(_) => self.meet(&open.ends, Kind::Join),
            _ => self.meet(&open.ends, Kind::Merge),
        }
        Ok(())
    }

    fn repetition(&mut self, statement: Statement, line: Line) -> Read<()> {
        match statement {
            Statement::While(question, yes) => {
                let head = self.ask(&question, yes);
                self.push(Block::While, head, line);
            }
            Statement::Repeat(first) => {
                let head = self.go_on(Kind::Merge, "");
                self.push(Block::Repeat, head, line);
                first.into_iter().for_each(|label| self.action(&label));
            }
            Statement::EndWhile(no) => {
                let open = self.pop(&[Block::While], "`while`")?;
                self.close_loop(open.head, open, no);
            }
            Statement::RepeatWhile(question, yes, no) => {
                let open = self.pop(&[Block::Repeat], "`repeat`")?;
                // A flow that has stopped does not start again at the question.
                self.tail = self.live().map_or(Tail::Unreachable, Tail::At);
                let decision = self.ask(if question.is_empty() { "Repeat?" } else { &question }, yes);
                self.close_loop(decision, open, no);
            }
            Statement::Backward(label) => {
                let action = self.step(&label);
                self.innermost_loop()?.backward.push(action);
            }
            _ => {
                let from = self.live();
                let in_loop = self.innermost_loop().is_ok();
                match self.open.iter_mut().rfind(|open| !in_loop && open.block == Block::Switch) {
                    Some(switch) => switch.ends.extend(from),
                    None => self.innermost_loop()?.ends.extend(from),
                }
                self.tail = Tail::Unreachable;
            }
        }
        Ok(())
    }

    fn close_loop(&mut self, decision: NodeId, mut open: Open, no: Guard) {
        if let Some(from) = self.live() {
            let way_back = [from].into_iter().chain(open.backward).chain([open.head]);
            way_back.tuple_windows().for_each(|(from, to)| self.diagram.link(from, to));
        }
        let left = self.branch(decision, no);
        open.ends.push(left);
        self.meet(&open.ends, Kind::Merge);
        self.answer = self.live().map(|tail| (tail, decision));
    }

    fn innermost_loop(&mut self) -> Read<&mut Open> {
        let stray = self.stray("loop");
        self.open.iter_mut().rev().find(|open| matches!(open.block, Block::While | Block::Repeat)).ok_or(stray)
    }

    fn push(&mut self, block: Block, head: NodeId, line: Line) {
        self.open.push(Open { block, line, head, ends: Vec::new(), backward: Vec::new() });
    }

    fn pop(&mut self, blocks: &[Block], name: &str) -> Read<Open> {
        match self.open.pop() {
            Some(open) if blocks.contains(&open.block) => Ok(open),
            Some(open) => Err(Box::new(self.stray(name).label(open.line.span, "this is the block that is open"))),
            None => Err(self.stray(name)),
        }
    }

    fn stray(&self, block: &str) -> Box<Diagnostic> {
        error(Code::Syntax, self.span, format!("no {block} is open here"), "this has nothing to belong to")
    }

    fn live(&self) -> Option<NodeId> {
        if let Tail::At(node) | Tail::Connector(node) = self.tail { Some(node) } else { None }
    }

    fn new_flow(&mut self) -> NodeId {
        self.diagram.append(Diagram::ENTRY, Kind::Merge, "", self.span)
    }

    fn go_on(&mut self, kind: Kind, name: &str) -> NodeId {
        let node = self.diagram.add(kind, name, self.span);
        self.arrive(node);
        node
    }

    fn arrive(&mut self, node: NodeId) {
        let is_new = self.tail == Tail::Stopped && self.open.is_empty();
        if let Some(from) = self.live().or_else(|| is_new.then(|| self.new_flow())) {
            self.diagram.link(from, node);
        }
        self.tail = Tail::At(node);
    }

    fn step(&mut self, label: &str) -> NodeId {
        let step = self.diagram.add(Kind::Action, label, self.span);
        self.diagram[step].lane = self.lane.clone().or_else(|| self.partitions.last().cloned().flatten());
        step
    }

    fn action(&mut self, label: &str) {
        let step = self.step(label);
        self.arrive(step);
    }

    fn stop(&mut self, kind: Kind) {
        if self.live().is_some() {
            self.go_on(kind, "");
        }
        self.tail = Tail::Stopped;
    }

    /// Adds a decision, and goes on by its first answer.
    fn ask(&mut self, question: &str, yes: Guard) -> NodeId {
        let decision = self.go_on(Kind::Decision, question);
        self.questions.push(decision);
        self.branch(decision, yes);
        decision
    }

    fn branch(&mut self, head: NodeId, guard: Guard) -> NodeId {
        let point = self.diagram.point(self.span);
        self.diagram.link_when(head, point, guard);
        (self.tail, self.answer) =
            (Tail::At(point), (self.diagram[head].kind == Kind::Decision).then_some((point, head)));
        point
    }

    fn label_answer(&mut self, label: Guard) {
        let decision = self.answer.filter(|&(point, _)| self.live() == Some(point)).map(|(_, decision)| decision);
        if let Some(edge) = decision.and_then(|decision| self.diagram[decision].exits.last_mut()) {
            edge.guard = edge.guard.clone().or(|| label);
        }
    }

    fn meet(&mut self, ends: &[NodeId], kind: Kind) {
        self.tail = match *ends {
            [] => Tail::Unreachable,
            [only] => Tail::At(only),
            _ => {
                let node = self.diagram.add(kind, "", self.span);
                ends.iter().for_each(|&end| self.diagram.link(end, node));
                Tail::At(node)
            }
        };
    }

    /// Leads the flow, if there is one, to a label or a connector.
    fn go_to(&mut self, name: SmolStr, is_placed: bool) -> NodeId {
        let (from, is_first) = (self.live(), self.diagram[Diagram::ENTRY].exits.is_empty());
        let target = self
            .targets
            .entry(name.clone())
            .or_insert_with(|| (self.diagram.add(Kind::Merge, &name, self.span), false));
        target.1 |= is_placed;
        let target = target.0;
        from.or(is_first.then_some(Diagram::ENTRY)).into_iter().for_each(|from| self.diagram.link(from, target));
        target
    }

    fn finish(mut self) -> Read<()> {
        // PlantUML itself lets an `if`, and a group, run to the end of the diagram.
        while let Some(open) = self.open.last() {
            let closer = match open.block {
                Block::If | Block::Else => {
                    self.condition(Statement::EndIf, open.line.clone())?;
                    continue;
                }
                Block::Switch => "`endswitch`",
                Block::While => "`endwhile`",
                Block::Repeat => "`repeat while`",
                Block::Parallel(Bar::Fork) => "`end fork`",
                Block::Parallel(Bar::Split) => "`end split`",
            };
            return Err(open.line.unclosed(closer));
        }
        if let Some((name, &(target, _))) = self.targets.iter().find(|(_, (_, is_placed))| !is_placed) {
            let span = self.diagram[target].name.span;
            return Err(error(Code::UnknownName, span, format!("there is no `label {name}`"), "this goes there"));
        }
        self.stop(Kind::End);
        for decision in self.questions {
            let [yes, no] = &mut self.diagram[decision].exits[..] else { continue };
            if yes.guard == Guard::None && matches!(no.guard, Guard::None | Guard::Else) {
                (yes.guard, no.guard) = (Guard::of("yes"), Guard::of("no"));
            } else if !no.guard.text().eq_ignore_ascii_case("yes") {
                yes.guard = yes.guard.clone().or(|| Guard::of("yes"));
            }
            [yes, no].into_iter().for_each(|edge| edge.guard = edge.guard.clone().or(|| Guard::Else));
        }
        Ok(())
    }
}
