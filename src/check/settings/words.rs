//! The settings' values that are words of the language.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::syntax::ast::Notation;

/// Declares an enum whose values are words of the language.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$mark:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name { $($(#[$mark])* #[serde(rename = $word)] $variant,)* }

        impl $name {
            pub(in crate::check) const WORDS: &[(&'static str, Self)] = &[$(($word, Self::$variant),)*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $word,)* })
            }
        }
    };
}

words! {
    /// What a suite must cover.
    Criterion {
        States = "states",
        Transitions = "transitions",
        Actions = "actions",
        Tags = "tags",
        Pairs = "pairs",
        Paths = "paths",
        Refusals = "refusals",
        Unspecified = "unspecified",
        Cancellations = "cancellations",
        Complete = "complete",
        Usage = "usage",
        Random = "random",
        Markings = "markings",
        Firings = "firings",
        Reconfigurations = "reconfigurations",
        Traces = "traces",
        Scenarios = "scenarios",
        BasicPaths = "basic_paths",
        SimplePaths = "simple_paths",
        InteractionPaths = "interaction_paths",
        Subpaths = "subpaths",
    }
}

words! {
    /// What to make smallest first.
    Objective { Products = "products", Tests = "tests", Steps = "steps", Cost = "cost", }
}

words! {
    /// Which tests and products come first.
    Order { Coverage = "coverage", Usage = "usage", Cost = "cost", }
}

words! {
    /// How a complete suite is made.
    Method { Best = "best", W = "w", Wp = "wp", Hsi = "hsi", P = "p", }
}

words! {
    /// What a test does with a transition, a variable or a timer.
    Counted {
        Visited = "visited",
        Assigned = "assigned",
        Used = "used",
        Started = "started",
        Cancelled = "cancelled",
        Expired = "expired",
    }
}

impl Counted {
    pub fn word(self) -> &'static str {
        Self::WORDS[self as usize].0
    }
}

words! {
    /// How the choices on an activity's parallel branches go together.
    Decisions { Combined = "combined", Paired = "paired", }
}

impl Criterion {
    pub(crate) fn is_for(self, notation: Notation) -> bool {
        use Notation::{Activity, Entity, Machine, Net};
        match self {
            Self::States | Self::Transitions | Self::Actions | Self::Tags | Self::Pairs | Self::Paths => true,
            Self::Refusals => notation != Activity,
            Self::Unspecified | Self::Cancellations => matches!(notation, Machine | Entity),
            Self::Complete | Self::Usage | Self::Random => notation == Machine,
            Self::Markings | Self::Firings | Self::Reconfigurations | Self::Traces => notation == Net,
            Self::Scenarios | Self::BasicPaths | Self::SimplePaths => notation == Activity,
            Self::InteractionPaths | Self::Subpaths => notation == Entity,
        }
    }
}

words! {
    /// A test's verdict when an `assert` does not hold.
    #[derive(Default)]
    Otherwise { #[default] Fail = "fail", Inconc = "inconc", Error = "error", }
}
