//! A net standing in for the system. The tester chooses the firings and shows only their commands, so the net follows
//! every sequence of firings that has those commands.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::behaviour::Behaviour;
use super::protocol::{Answer, Request};
use crate::explore::{Chooser, Game, Marking, Packed};
use crate::ir::RuleId;
use crate::logic::Condition;
use crate::suite::{Act, Message, firing};

/// Firings without commands can come anywhere, and are followed to a few states or, if none of those will do, to many.
const MOST_STATES: [usize; 2] = [2_000, 200_000];

/// A marking and, if the firing that led to it has commands left, its rule and how many of them are done.
type Position = (Packed, Option<(RuleId, usize)>);

pub struct Follower<'a> {
    game: Game<'a>,
    /// By rule.
    commands: cranelift_entity::PrimaryMap<RuleId, Vec<Act>>,
    positions: Vec<Position>,
    /// Whether no position has been left out.
    is_whole: bool,
}

impl<'a> Follower<'a> {
    pub fn new(game: Game<'a>) -> Self {
        let commands = |rule| firing(game.model, rule).iter().flat_map(Act::children).cloned().collect();
        Self { game, commands: game.model.rules.keys().map(commands).collect(), positions: Vec::new(), is_whole: true }
    }

    pub fn reset(&mut self, behaviour: &Behaviour) {
        self.is_whole = true;
        self.positions = Vec::from_iter(behaviour.has_model().then(|| (self.game.start().packed(), None)));
    }

    /// What is not the next command of any firing is refused, and changes nothing.
    pub fn answer(&mut self, request: &Request, behaviour: &Behaviour) -> Result<Answer, String> {
        let next = |(_, rule, done): &(Packed, RuleId, usize)| &self.commands[*rule][*done];
        let (mut offers, mut is_whole) = self.offers(behaviour, MOST_STATES[0]);
        if !is_whole && !offers.iter().any(|offer| is_asked(next(offer), request)) {
            (offers, is_whole) = self.offers(behaviour, MOST_STATES[1]);
        }
        let taken = offers.iter().filter(|offer| is_asked(next(offer), request));
        let after = |(marking, rule, done): &(Packed, RuleId, usize)| {
            (marking.clone(), (done + 1 < self.commands[*rule].len()).then_some((*rule, done + 1)))
        };
        let positions = taken.map(after).unique().collect_vec();
        if !positions.is_empty() {
            (self.positions, self.is_whole) = (positions, self.is_whole && is_whole);
            return Ok(Answer::Outputs(Vec::new()));
        } else if !(self.is_whole && is_whole) {
            return Err(
                "transitions without commands lead to too many markings to tell whether this can come next".to_owned()
            );
        }
        let checks = offers.iter().map(next).filter(|act| matches!(act, Act::Assert(_))).unique().take(8).join(" or ");
        Ok(match request {
            Request::Assert { .. } if checks.is_empty() => Answer::NotOk("nothing to check".to_owned()),
            Request::Assert { .. } => Answer::NotOk(checks),
            _ => Answer::Refused,
        })
    }

    /// Every command that can come next, by its rule and its index there, with the marking after the firing. Also
    /// says whether so many more states were enough to find all.
    fn offers(&self, behaviour: &Behaviour, more: usize) -> (Vec<(Packed, RuleId, usize)>, bool) {
        let (game, mut scratch, mut offers) = (self.game, Marking::default(), Vec::new());
        let mut idle = IndexSet::<Packed, FxBuildHasher>::default();
        for (marking, underway) in self.positions.iter().cloned() {
            match underway {
                Some((rule, done)) => offers.push((marking, rule, done)),
                None => _ = idle.insert(marking),
            }
        }
        let mut next = 0;
        while let Some(packed) = idle.get_index(next).filter(|_| next < self.positions.len() + more) {
            let (marking, settings) = (game.unpacked(packed), game.settings(packed).collect_vec());
            for (id, rule) in game.model.rules.iter().filter(|&(id, _)| game.has_tokens(&marking, id)) {
                let is_allowed = behaviour.chooser().given(rule.condition, &settings) == Condition::TRUE;
                match is_allowed.then(|| game.after(&marking, id, &mut scratch)).flatten() {
                    Some(after) if self.commands[id].is_empty() => _ = idle.insert(after),
                    after => offers.extend(after.map(|after| (after, id, 0))),
                }
            }
            next += 1;
        }
        (offers, next == idle.len())
    }
}

fn is_asked(command: &Act, request: &Request) -> bool {
    match (command, request) {
        (Act::Send(message), Request::Action { action, args, .. }) => *message == Message::plain(action, args),
        (Act::Assert(check), Request::Assert { assert, args }) => check.name == *assert && check.args == args[..],
        (Act::Configure(features), Request::Configure { configure }) => features == configure.as_ref(),
        _ => false,
    }
}
