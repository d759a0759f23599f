//! Choices and parallel behaviours as one loop, which is as long as the behaviour and not as its interleavings are many.
//!
//! The paper's Rule 5 spells out all n! orders. Here each leaf has a flag that says it is done, and each choice a number
//! that says which side was taken. A leaf's qualifier asks that what comes before it is done. Every round sends what
//! can be sent, and then waits for one coordination message.

use itertools::{Itertools, chain};

use super::build::Builder;
use super::step::{Watch, items};
use super::{Expr, Id, Node, Sort};
use crate::suite::{Act, Argument, Message, Step};

/// The outputs that an act can begin with.
pub(super) fn firsts(act: &Act) -> Vec<&Message> {
    match act {
        Act::Expect(message) => vec![message],
        Act::Seq(_) => items(act).first().map_or_else(Vec::new, |first| firsts(first)),
        _ => act.children().iter().flat_map(firsts).collect(),
    }
}

/// Whether one output can match both.
pub(super) fn overlap(one: &Message, other: &Message) -> bool {
    let differ = |pair| matches!(pair, (Argument::Value(one), Argument::Value(other)) if one != other);
    (&one.gate, &one.name, one.args.len()) == (&other.gate, &other.name, other.args.len())
        && !one.args.iter().cloned().zip(other.args.iter().cloned()).any(differ)
}

fn is_open(argument: &Argument) -> bool {
    matches!(argument, Argument::Any { .. } | Argument::Let { .. })
}

/// Whether every output that matches `narrow` matches `wide`.
fn covers(wide: &Message, narrow: &Message) -> bool {
    wide.args.iter().zip(&narrow.args).all(|(wide, narrow)| is_open(wide) || wide == narrow)
}

/// Sides of a choice that begin alike share their beginning, so that the choice is made where they part.
fn factored(act: &Act) -> Act {
    let Act::Alt(sides) = act else {
        let children = || act.children().iter().map(factored).collect();
        return match act {
            Act::Seq(_) => Act::Seq(children()),
            Act::Par(_) => Act::Par(children()),
            _ => act.clone(),
        };
    };
    let sides = sides.iter().flat_map(|side| match factored(side) {
        Act::Alt(inner) => inner,
        side => vec![side],
    });
    let mut groups: indexmap::IndexMap<_, Vec<Act>> = indexmap::IndexMap::new();
    for side in sides.unique() {
        let mut rest = items(&side).into_iter().cloned();
        let (first, rest) = (rest.next(), Act::seq(rest));
        // Only an output can show which side the system has taken.
        let apart = firsts(&rest).is_empty().then_some(groups.len());
        groups.entry((first, apart)).or_default().push(rest);
    }
    let join = |((first, _), rests): ((Option<Act>, _), Vec<Act>)| {
        let rest = rests.into_iter().exactly_one().unwrap_or_else(|rests| factored(&Act::Alt(rests.collect())));
        Act::Seq(first.into_iter().chain([rest]).collect())
    };
    Act::Alt(groups.into_iter().map(join).collect())
}

/// A leaf, or what holds for the leaves with which an act begins.
#[derive(Clone)]
struct Leaf<'a> {
    act: &'a Act,
    qualifier: Expr,
    /// Notes that it is done, and the choices that it makes.
    notes: Vec<Node>,
    /// For each choice or parallel act around it: that act's number, and the side.
    route: Vec<(usize, usize)>,
    /// The timer whose expiry it follows.
    timer: Option<&'a str>,
    is_last: bool,
}

#[derive(Default)]
struct Loom<'a> {
    leaves: Vec<Leaf<'a>>,
    resets: Vec<Node>,
    forks: usize,
}

impl Builder<'_> {
    pub(super) fn weave(&mut self, act: &Act, step: &Step, watch: &Watch) -> Vec<Node> {
        let (act, mut loom) = (factored(act), Loom::default());
        let entry =
            Leaf { act: &act, qualifier: Expr::TRUE, notes: Vec::new(), route: Vec::new(), timer: None, is_last: true };
        let unfinished = self.thread(&act, entry, &mut loom).negated();
        let (mut round, mut outputs) = (Vec::new(), Vec::new());
        for leaf in &loom.leaves {
            let timed = |builder: &mut Self, step| leaf.timer.map(|timer| Node::attach(step, [builder.timer(timer)]));
            let body = match leaf.act {
                Act::Expect(message) => {
                    outputs.push((leaf, message));
                    Vec::from_iter(timed(self, "f_allow"))
                }
                // What follows it waits for the timer, so that other branches go on meanwhile.
                Act::Wait(_) if !leaf.is_last => leaf.notes.clone(),
                Act::Wait(wait) => {
                    [Node::attach("f_sleep", [self.timer(&wait.timer)])].into_iter().chain(leaf.notes.clone()).collect()
                }
                act => chain!(timed(self, "f_sleep"), self.request(act, step), leaf.notes.clone()).collect(),
            };
            round.extend((!body.is_empty()).then(|| Node::If(leaf.qualifier.clone(), body)));
        }
        // The narrowest constraint gets the first pick.
        outputs.sort_by_key(|(_, message)| message.args.iter().filter(|argument| is_open(argument)).count());
        let branch = |&(leaf, message): &(&Leaf, &Message)| {
            let is_guess = outputs.iter().any(|&other| is_ambiguous((leaf, message), other));
            let then = leaf.notes.iter().cloned().chain(is_guess.then(|| Node::attach("f_doubt", [])));
            let mut branch = self.correct(leaf.qualifier.clone(), message, then.collect());
            branch.body.splice(..0, leaf.timer.map(|timer| Node::attach("f_expired", [self.timer(timer)])));
            branch
        };
        let branches = outputs.iter().map(branch).collect_vec();
        if !branches.is_empty() {
            let wait = self.wait(branches, watch, false).to_vec();
            round.extend(if round.is_empty() { wait } else { vec![Node::If(unfinished.clone(), wait)] });
        }
        loom.resets.into_iter().chain([Node::While(unfinished, round)]).collect()
    }

    /// Lists an act's leaves, and gives the qualifier that says it is done.
    fn thread<'a>(&mut self, act: &'a Act, entry: Leaf<'a>, loom: &mut Loom<'a>) -> Expr {
        let sequence = items(act);
        let [only] = sequence[..] else {
            let (last, mut next) = (sequence.len().saturating_sub(1), entry.clone());
            for (index, item) in sequence.into_iter().enumerate() {
                let qualifier = self.thread(item, Leaf { is_last: entry.is_last && index == last, ..next }, loom);
                let timer = if let Act::Wait(wait) = item { Some(wait.timer.as_str()) } else { None };
                next = Leaf { qualifier, notes: Vec::new(), timer, ..entry.clone() };
            }
            return next.qualifier;
        };
        loom.forks += usize::from(!only.children().is_empty());
        let fork = loom.forks;
        let side = |index: usize| Leaf { route: [&entry.route[..], &[(fork, index)]].concat(), ..entry.clone() };
        match only {
            Act::Par(acts) => {
                Expr::all(acts.iter().enumerate().map(|(index, act)| self.thread(act, side(index), loom)).collect_vec())
            }
            Act::Alt(acts) => {
                let choice = self.flag("choice", fork, Expr::Integer(0), loom);
                let is = |number: usize| Expr::Name(choice.clone()).equals(Expr::Integer(number as i128));
                let take = |(index, act)| {
                    let mut entry = side(index);
                    entry.qualifier = Expr::all([entry.qualifier, Expr::Or(vec![is(0), is(index + 1)])]);
                    entry.notes.push(Node::Assign(choice.clone(), Expr::Integer(index as i128 + 1)));
                    self.thread(act, entry, loom)
                };
                Expr::any(acts.iter().enumerate().map(take).collect())
            }
            _ => {
                let done = self.flag("done", loom.leaves.len() + 1, Expr::Boolean(false), loom);
                let notes = chain!(entry.notes, [Node::Assign(done.clone(), Expr::TRUE)]).collect();
                let qualifier = Expr::all([entry.qualifier, Expr::Name(done.clone()).negated()]);
                loom.leaves.push(Leaf { act: only, qualifier, notes, ..entry });
                Expr::Name(done)
            }
        }
    }

    fn flag(&mut self, name: &str, number: usize, initial: Expr, loom: &mut Loom) -> Id {
        let sort = if matches!(initial, Expr::Boolean(_)) { Sort::Boolean } else { Sort::Integer };
        let id = self.variable("v_", &format!("{name}{number}"), sort);
        loom.resets.push(Node::Assign(id.clone(), initial));
        id
    }
}

/// Whether an output might belong to either of two leaves, and it matters which.
fn is_ambiguous((one, message): (&Leaf, &Message), (other, rival): (&Leaf, &Message)) -> bool {
    let parting = one.route.iter().zip(&other.route).find(|(one, other)| one != other);
    let is_harmless = one.is_last && other.is_last && (covers(message, rival) || covers(rival, message));
    parting.is_some_and(|(one, other)| one.0 == other.0) && overlap(message, rival) && !is_harmless
}
