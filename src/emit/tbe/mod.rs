//! A suite as test behaviour trees: the TBEs of the CEBE paper. TTCN-3 and C-TTCN are two ways to print them.
//!
//! A tree is what the main test component does. Every wait has *correct* branches, which go on; *nondeterministic* ones,
//! for what the model allows but the test does not follow; and *defensive* ones, for anything else and for silence.
//! Each distinct step is one tree, and a test case is a list of them. A gate's parallel component sends for the main
//! one and reports to it, the same way in every suite, so each language has that part ready-made.

mod build;
mod names;
mod rivals;
mod step;
mod weave;

use indexmap::IndexMap;
use smol_str::SmolStr;

pub(super) use names::Names;

/// An identifier that is valid in both languages, and stands for one thing.
pub type Id = SmolStr;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tbe {
    pub id: Id,
    pub doc: Vec<String>,
    /// Each is a parameter of the suite. The values of these two maps are the model's names.
    pub features: IndexMap<Id, SmolStr>,
    /// A model without gates has one here, whose name is empty.
    pub gates: IndexMap<Id, SmolStr>,
    pub messages: IndexMap<Id, Pdu>,
    pub variables: IndexMap<Id, Sort>,
    pub steps: Vec<Tree>,
    pub cases: Vec<Case>,
}

/// A message with the sorts of its arguments. A name that is used with other sorts too is several of these.
#[derive(Clone, Debug, PartialEq)]
pub struct Pdu {
    pub name: SmolStr,
    pub fields: Vec<(Id, Sort)>,
    pub is_sent: bool,
    pub is_received: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Boolean,
    Integer,
    /// With a fraction, which only a net's free terms can have.
    Number,
    Text,
    /// When a timer of the system may expire.
    Window,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    pub id: Id,
    pub doc: Vec<String>,
    pub body: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub id: Id,
    /// The test's name in the suite.
    pub name: SmolStr,
    pub doc: Vec<String>,
    /// Which products can run it.
    pub condition: Expr,
    /// For an activity with inputs, the arguments of `f_inputs`: their names, and their values as a message.
    pub inputs: Vec<Expr>,
    /// Indices into [`Tbe::steps`]. The verdict after the last is PASS.
    pub steps: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// Another tree, or one of the ready-made steps.
    Attach(Id, Vec<Expr>),
    Assign(Id, Expr),
    If(Expr, Vec<Node>),
    While(Expr, Vec<Node>),
    /// The first branch whose event has happened.
    Alt(Vec<Branch>),
    /// Goes on waiting in the same `Alt`.
    Repeat,
    /// Ends the test case, with the reason.
    End(Verdict, String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    pub role: Role,
    pub qualifier: Expr,
    pub event: Event,
    pub body: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Correct,
    Nondeterministic,
    Defensive,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// This gate reports an output that matches the constraint.
    Receive(Id, Expr),
    /// Any gate reports any output.
    Otherwise,
    /// The guard timer expires.
    Timeout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    Inconc,
    Fail,
    /// The test system is at fault.
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Boolean(bool),
    Integer(i128),
    /// As JSON writes it.
    Number(SmolStr),
    Text(SmolStr),
    Microseconds(u64),
    Verdict(Verdict),
    /// A variable or a parameter.
    Name(Id),
    Gate(Id),
    Texts(Vec<SmolStr>),
    /// A message to send, with its arguments.
    Sent(Id, Vec<Expr>),
    /// A message to receive, with what its arguments must match.
    Received(Id, Vec<Expr>),
    /// Matches any value.
    Any,
    /// Matches a number in a range.
    Between(i128, i128),
    /// Matches text whose length is in a range.
    OfLength(usize, usize),
    /// Matches any of these texts.
    Among(Vec<SmolStr>),
    /// An argument, by its index, of the output just received, which is this message.
    Field(Id, usize),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Equal(Box<Expr>, Box<Expr>),
}

/// The constraint for receiving a message whose identifier, `m_...`, is that for sending it.
pub(super) fn wildcard_name(message: &Id) -> String {
    format!("mw{}", &message[1..])
}

impl Role {
    pub fn word(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::Nondeterministic => "nondeterministic",
            Self::Defensive => "defensive",
        }
    }
}

impl Expr {
    pub const TRUE: Self = Self::Boolean(true);

    fn all(operands: impl IntoIterator<Item = Self>) -> Self {
        let flat = operands.into_iter().flat_map(|each| if let Self::And(inner) = each { inner } else { vec![each] });
        let mut operands: Vec<Self> = flat.filter(|each| *each != Self::TRUE).collect();
        if operands.len() > 1 { Self::And(operands) } else { operands.pop().unwrap_or(Self::TRUE) }
    }

    fn any(mut operands: Vec<Self>) -> Self {
        if operands.len() > 1 { Self::Or(operands) } else { operands.pop().unwrap_or(Self::Boolean(false)) }
    }

    fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// Titan takes no `not` after `==`, not even in parentheses.
    fn equals(self, other: Self) -> Self {
        match other {
            Self::Not(inner) => self.equals(*inner).negated(),
            _ => Self::Equal(Box::new(self), Box::new(other)),
        }
    }

    /// Its code, with the parentheses that it needs within another operator.
    pub(super) fn as_operand(&self, code: impl std::fmt::Display) -> String {
        let is_compound = matches!(self, Self::And(_) | Self::Or(_) | Self::Equal(..) | Self::Not(_));
        if is_compound { format!("({code})") } else { code.to_string() }
    }
}

impl Node {
    fn attach(step: &'static str, args: impl IntoIterator<Item = Expr>) -> Self {
        Self::Attach(Id::new_static(step), args.into_iter().collect())
    }

    fn only_if(qualifier: Expr, node: Self) -> Self {
        if qualifier == Expr::TRUE { node } else { Self::If(qualifier, vec![node]) }
    }
}
