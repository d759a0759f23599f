//! One step's tree. These are Rules 2 to 6 of the paper's Algorithm 3.3, with verdicts.

use super::build::Builder;
use super::rivals::{Rival, Rivals};
use super::weave::{firsts, overlap};
use super::{Branch, Event, Expr, Node, Role, Sort, Verdict};
use crate::check::Otherwise;
use crate::emit::Plain;
use crate::suite::{Act, Assertion, Message, Step};

/// What the model allows at one point of a test, besides what the test has next.
#[derive(Default)]
pub(super) struct Leeway {
    outputs: Vec<(Expr, Message)>,
    /// The qualifiers under which it may stay silent.
    silence: Vec<Expr>,
}

/// A wait: the step that starts its guard timer, and what to say if it goes wrong.
pub(super) struct Watch<'a> {
    pub(super) guard: Node,
    pub(super) expected: String,
    pub(super) leeway: &'a Leeway,
}

/// Limits a wait to what a parameter says, or without one to what has come already.
fn guard(parameter: Option<&'static str>) -> Node {
    Node::attach("f_guard", [parameter.map_or(Expr::Microseconds(0), |name| Expr::Name(name.into()))])
}

/// An act as a sequence.
pub(super) fn items(act: &Act) -> Vec<&Act> {
    match act {
        Act::Seq(acts) => acts.iter().flat_map(items).collect(),
        Act::Alt(acts) | Act::Par(acts) if acts.len() < 2 => acts.iter().flat_map(items).collect(),
        _ => vec![act],
    }
}

impl Builder<'_> {
    pub(super) fn step(&mut self, step: &Step, name: &str, rivals: &Rivals) -> Vec<Node> {
        let act = step.behaviour();
        let (items, mut body) = (items(&act), Vec::new());
        // A message that may come at any time does not show that a timer has expired.
        let is_ignored = |message: &Message| self.suite.ignore.iter().any(|it| overlap(&self.widened(it), message));
        let is_unsure = |act: &Act| matches!(act, Act::Expect(message) if is_ignored(message));
        if act.leaves().skip_while(|act| !matches!(act, Act::Wait(_))).any(is_unsure) {
            body.push(Node::attach("f_doubt", []));
        }
        // Without gates, an input's outputs come with its answer.
        let is_prompt = !self.subject.model.has_dialogues() && matches!(items.first(), Some(Act::Send(_)));
        for (index, &item) in items.iter().enumerate() {
            let leeway = &self.leeway(index, rivals, &mut body);
            let guard = match items[..index].last() {
                Some(Act::Wait(_)) => Node::attach("f_guardTimed", []),
                _ => guard(Some("PX_TIMEOUT").filter(|_| !is_prompt)),
            };
            let watch = Watch { guard, expected: format!("{}: {}", Plain(name), brief(item)), leeway };
            if item.tree().firsts().all(|act| !matches!(act, Act::Expect(_) | Act::Wait(_))) {
                body.push(self.silence());
            }
            match item {
                Act::Expect(_) => body.extend(self.one_of(std::slice::from_ref(item), &watch)),
                Act::Alt(acts) if acts.iter().all(|act| matches!(act, Act::Expect(_))) => {
                    body.extend(self.one_of(acts, &watch));
                }
                Act::Seq(_) | Act::Alt(_) | Act::Par(_) => body.extend(self.weave(item, step, &watch)),
                _ => body.extend(self.request(item, step)),
            }
        }
        for timer in
            step.starts.iter().filter_map(|name| self.subject.model.timers.values().find(|it| it.name == *name))
        {
            let range = [timer.min, timer.max].map(Expr::Microseconds);
            body.push(Node::attach("f_start", [self.timer(&timer.name)].into_iter().chain(range)));
        }
        body
    }

    /// What the rivals allow at the item with this index. Those that may not show there are noted in `body`.
    fn leeway(&mut self, index: usize, rivals: &Rivals, body: &mut Vec<Node>) -> Leeway {
        let mut leeway = Leeway::default();
        for (rival, condition) in rivals {
            let qualifier = self.qualifier(*condition);
            match rival {
                Rival::Output(at, message) if *at == index => leeway.outputs.push((qualifier, message.clone())),
                Rival::Silence(at) if *at == index => leeway.silence.push(qualifier),
                Rival::Race(at, timer) if *at == index => {
                    body.push(Node::only_if(qualifier, Node::attach("f_race", [self.timer(timer)])));
                }
                Rival::Hidden if index == 0 => body.push(Node::only_if(qualifier, Node::attach("f_doubt", []))),
                _ => {}
            }
        }
        leeway
    }

    pub(super) fn timer(&mut self, name: &str) -> Expr {
        Expr::Name(self.variable("vt_", name, Sort::Window))
    }

    /// What the tester does by itself.
    pub(super) fn request(&mut self, act: &Act, step: &Step) -> Option<Node> {
        let mut with = |name, message: &Message, more: Option<Expr>| {
            let args = [Expr::Gate(self.gate(message.gate.as_ref())), self.sent(message)];
            Node::attach(name, args.into_iter().chain(more))
        };
        Some(match act {
            Act::Send(message) if step.given.is_empty() => with("f_send", message, None),
            Act::Send(message) => with("f_sendGiven", message, Some(Expr::Texts(step.given.clone()))),
            Act::Refuse(message) => with(if step.unspecified { "f_offer" } else { "f_refuse" }, message, None),
            Act::Assert(Assertion { name, args, otherwise }) => {
                let verdict = match otherwise {
                    Otherwise::Fail => Verdict::Fail,
                    Otherwise::Inconc => Verdict::Inconc,
                    Otherwise::Error => Verdict::Error,
                };
                with("f_assert", &Message::plain(name, args), Some(Expr::Verdict(verdict)))
            }
            Act::Configure(features) => {
                let turned = |on| Expr::Texts(features.keys().filter(|name| features[*name] == on).cloned().collect());
                Node::attach("f_configure", [Expr::Gate(self.gate(None)), turned(true), turned(false)])
            }
            Act::Wait(wait) => Node::attach("f_wait", [self.timer(&wait.timer)]),
            Act::Seq(_) | Act::Alt(_) | Act::Par(_) | Act::Expect(_) => return None,
        })
    }

    /// Before the tester acts, nothing may have come.
    fn silence(&mut self) -> Node {
        let expected = "a stray output came before the next input".into();
        let body = self.wait(Vec::new(), &Watch { guard: guard(None), expected, leeway: &Leeway::default() }, true);
        let doc = || vec!["Nothing may have come since the step before.".into()];
        let tree = self.share("silence".into(), body.to_vec(), doc);
        self.attach(tree)
    }

    /// The system need not stop where the test does, so what it may do by itself is no stray output.
    pub(super) fn end(&mut self, rivals: &Rivals) -> Vec<Node> {
        let mut body = Vec::new();
        let outputs = self.leeway(0, rivals, &mut body).outputs.into_iter();
        let branches = outputs.map(|(qualifier, it)| self.branch(Role::Correct, qualifier, &it, Vec::new())).collect();
        let guard = guard(Some("PX_SETTLE").filter(|_| self.subject.model.has_dialogues()));
        let watch = Watch { guard, expected: "a stray output came at the end".into(), leeway: &Leeway::default() };
        body.extend(self.wait(branches, &watch, true));
        body
    }

    fn one_of(&mut self, acts: &[Act], watch: &Watch) -> [Node; 2] {
        let messages = acts.iter().flat_map(firsts);
        let branches = messages.map(|message| self.correct(Expr::TRUE, message, Vec::new())).collect();
        self.wait(branches, watch, false)
    }

    pub(super) fn correct(&mut self, qualifier: Expr, message: &Message, then: Vec<Node>) -> Branch {
        let (constraint, kept) = self.received(message);
        let body = kept.into_iter().chain([Node::attach("f_seen", [])]).chain(then).collect();
        let event = Event::Receive(self.gate(message.gate.as_ref()), constraint);
        Branch { role: Role::Correct, qualifier, event, body }
    }

    fn branch(&mut self, role: Role, qualifier: Expr, message: &Message, body: Vec<Node>) -> Branch {
        let event = Event::Receive(self.gate(message.gate.as_ref()), self.received(message).0);
        Branch { role, qualifier, event, body }
    }

    /// Starts the guard timer, and adds to the correct branches those that every wait has.
    pub(super) fn wait(&mut self, mut branches: Vec<Branch>, watch: &Watch, is_silence_correct: bool) -> [Node; 2] {
        let aside = || Node::End(Verdict::Inconc, format!("{}, as the model allows", watch.expected));
        for message in &self.suite.ignore {
            branches.push(self.branch(Role::Correct, Expr::TRUE, &self.widened(message), vec![Node::Repeat]));
        }
        for (qualifier, message) in &watch.leeway.outputs {
            branches.push(self.branch(Role::Nondeterministic, qualifier.clone(), message, vec![aside()]));
        }
        let mut add = |role, qualifier, event, body| branches.push(Branch { role, qualifier, event, body });
        add(Role::Defensive, Expr::TRUE, Event::Otherwise, vec![Node::End(Verdict::Fail, watch.expected.clone())]);
        for qualifier in &watch.leeway.silence {
            add(Role::Nondeterministic, qualifier.clone(), Event::Timeout, vec![aside()]);
        }
        if is_silence_correct {
            add(Role::Correct, Expr::TRUE, Event::Timeout, Vec::new());
        } else if !watch.leeway.silence.contains(&Expr::TRUE) {
            let reason = format!("{}; nothing came in time", watch.expected);
            add(Role::Defensive, Expr::TRUE, Event::Timeout, vec![Node::End(Verdict::Fail, reason)]);
        }
        [watch.guard.clone(), Node::Alt(branches)]
    }
}

/// An act in words, for a verdict's reason.
fn brief(act: &Act) -> String {
    const LONGEST: usize = 200;
    let text = Plain(&act.to_string()).to_string();
    if text.len() > LONGEST { format!("{}...", &text[..text.floor_char_boundary(LONGEST)]) } else { text }
}
