//! What a tester does in one step, as a tree. Directions are the tester's: it sends, and it expects.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Step, Wait};
use crate::syntax::Quoted;

/// A step's `do`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Act {
    /// One after the other.
    Seq(Vec<Act>),
    /// Whichever the system chooses. Each starts with something to expect.
    Alt(Vec<Act>),
    /// All of them, in any interleaving.
    Par(Vec<Act>),
    /// The system must accept it.
    Send(Message),
    /// The system must send it.
    Expect(Message),
    /// The tester sends it, and the system must refuse it.
    Refuse(Message),
    /// A check that the adapter makes.
    Assert(Assertion),
    /// Features to turn on or off in the running system.
    Configure(BTreeMap<SmolStr, bool>),
    /// A timer of the system expires. What is expected next comes in that window.
    Wait(Wait),
}

/// An input or an output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    /// Only an entity has gates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<SmolStr>,
    /// As the model spells it.
    pub name: SmolStr,
    /// In the model's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Argument>,
}

/// A message's argument: a value, or what stands for one that the system chooses.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Argument {
    /// `{"any": true}`: whatever the system sends.
    Any {
        /// Always true.
        any: bool,
    },
    /// `{"let": "x"}`: whatever the system sends, which the test keeps under that name until it is bound again.
    Let {
        /// The name.
        r#let: SmolStr,
    },
    /// `{"var": "x"}`: the value that the test keeps under that name.
    Var {
        /// The name.
        var: SmolStr,
    },
    /// As in a step's `args`.
    Value(serde_json::Value),
}

/// A check that the adapter makes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Assertion {
    /// As the model spells it.
    pub name: SmolStr,
    /// As in a step's `args`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<serde_json::Value>,
    /// The test's verdict if the check does not hold.
    #[serde(default, rename = "else")]
    pub otherwise: crate::check::Otherwise,
}

impl Act {
    /// A sequence, or the act itself if there is only one.
    pub(crate) fn seq(acts: impl IntoIterator<Item = Self>) -> Self {
        acts.into_iter().exactly_one().unwrap_or_else(|acts| Self::Seq(acts.collect()))
    }

    pub(crate) fn children(&self) -> &[Self] {
        if let Self::Seq(acts) | Self::Alt(acts) | Self::Par(acts) = self { acts } else { &[] }
    }

    /// The acts that have no others in them, in the order written.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = &Self> {
        let mut open = vec![self];
        let all = std::iter::from_fn(move || open.pop().inspect(|act| open.extend(act.children().iter().rev())));
        all.filter(|act| !matches!(act, Self::Seq(_) | Self::Alt(_) | Self::Par(_)))
    }
}

impl Message {
    pub(crate) fn plain(name: &SmolStr, args: &[serde_json::Value]) -> Self {
        Self { gate: None, name: name.clone(), args: args.iter().cloned().map(Argument::Value).collect() }
    }
}

impl Step {
    /// The cancelled timer whose time it lets pass in silence.
    pub fn waited_out(&self) -> Option<&Wait> {
        self.wait.as_ref().filter(|_| self.refused)
    }

    /// Its `do` or, if it has none, its action and outputs as such a tree.
    pub fn behaviour(&self) -> Act {
        if let Some(act) = &self.act {
            return act.clone();
        }
        let send = if self.refused { Act::Refuse } else { Act::Send };
        let input = || self.action.as_ref().map(|action| send(Message::plain(action, &self.args)));
        let outputs = self.expect.iter().map(|output| Act::Expect(Message::plain(&output.name, &output.args)));
        Act::seq(self.wait.clone().map(Act::Wait).or_else(input).into_iter().chain(outputs))
    }
}

impl fmt::Display for Act {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |f: &mut fmt::Formatter<'_>, separator: &str| {
            let each = self.children().iter().format_with(separator, |act, write| match act.children() {
                [] | [_] => write(act),
                _ => write(&format_args!("({act})")),
            });
            write!(f, "{each}")
        };
        match self {
            Self::Seq(acts) if acts.is_empty() => write!(f, "nothing"),
            Self::Seq(_) => joined(f, ", then "),
            Self::Alt(_) => joined(f, " or "),
            Self::Par(_) => joined(f, " and "),
            Self::Send(message) => write!(f, "send {message}"),
            Self::Expect(message) => write!(f, "expect {message}"),
            Self::Refuse(message) => write!(f, "have {message} refused"),
            Self::Assert(Assertion { name, args, otherwise }) => {
                write!(f, "assert {}{}", Quoted(name), super::Args(args))?;
                if *otherwise == Default::default() { Ok(()) } else { write!(f, " else {otherwise}") }
            }
            Self::Configure(features) => {
                let each = features.iter().format_with(" and ", |(name, &on), write| {
                    write(&format_args!("{} {}", if on { "enable" } else { "disable" }, Quoted(name)))
                });
                write!(f, "{each}")
            }
            Self::Wait(Wait { timer, min_ms, max_ms }) => {
                write!(f, "wait for {} ({min_ms}ms..{max_ms}ms)", Quoted(timer))
            }
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Quoted(&self.name))?;
        if !self.args.is_empty() {
            write!(f, "({})", self.args.iter().format(", "))?;
        }
        self.gate.iter().try_for_each(|gate| write!(f, " at {}", Quoted(gate)))
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any { .. } => write!(f, "_"),
            Self::Let { r#let: name } => write!(f, "let {}", Quoted(name)),
            Self::Var { var } => write!(f, "{}", Quoted(var)),
            Self::Value(value) => write!(f, "{value}"),
        }
    }
}
