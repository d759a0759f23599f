//! The code of every diagnostic. Each has a section in `docs/diagnostics.md`, which `splc explain` prints.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It stops a build.
    Error,
    /// It does not, and `allow` silences it.
    Warning,
}

macro_rules! codes {
    ($($name:ident = $code:literal,)*) => {
        /// What kind of thing a diagnostic is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $(#[doc = $code] $name,)* }

        impl Code {
            /// Errors first, each kind by number.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// As it is printed, such as `W012`.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$name => $code,)* }
            }
        }
    };
}

codes! {
    Unreadable = "E001",
    NotText = "E002",
    UnknownFormat = "E003",
    InvalidToken = "E004",
    Syntax = "E005",
    Limit = "E006",
    Malformed = "E007",
    Unsupported = "E008",
    UseCycle = "E009",
    UnknownName = "E010",
    Duplicate = "E011",
    WrongType = "E012",
    InvalidValue = "E013",
    InitialState = "E014",
    DeliveryCycle = "E015",
    VoidModel = "E020",
    InvalidProduct = "E021",
    UnreachableRequirement = "E022",
    TestCannotRun = "E023",
    InvalidSetting = "E024",
    NoProducts = "E025",
    NondeterministicMealy = "E026",
    SuiteTooLarge = "E027",
    TooHard = "E028",
    Ambiguous = "E029",
    OutOfRange = "E030",
    DivisionByZero = "E031",
    BrokenInvariant = "E032",
    WrongFlow = "E045",
    CallCycle = "E046",
    GuardOnChosenValue = "E050",
    ChosenValueChanged = "E051",
    InvalidBehaviour = "E052",
    NoUsage = "E060",
    Internal = "E099",
    Sloppy = "W001",
    DeadFeature = "W002",
    FalseOptional = "W003",
    MixedOperators = "W004",
    ImpossibleGuard = "W010",
    UnreachableState = "W011",
    DeadTransition = "W012",
    NoWayToFinal = "W013",
    Nondeterminism = "W014",
    DroppedTest = "W015",
    CheckUnfinished = "W016",
    InvalidReconfiguration = "W020",
    Unbounded = "W021",
    StarvingJoin = "W025",
    NoWayOut = "W026",
    OverlappingGuards = "W027",
    TokensPileUp = "W028",
    MalformedLog = "W035",
    CrowdedLog = "W036",
    StaleResults = "W037",
}

impl Code {
    /// The code spelled `text`, in either letter case.
    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.as_str().eq_ignore_ascii_case(text))
    }

    /// An error's code starts with `E`, and a warning's with `W`.
    pub fn severity(self) -> Severity {
        if self.as_str().starts_with('E') { Severity::Error } else { Severity::Warning }
    }

    /// The code's section of the manual, in Markdown.
    pub fn explanation(self) -> &'static str {
        let sections = include_str!("../../docs/diagnostics.md").split("\n## ");
        sections.into_iter().find(|section| section.starts_with(self.as_str())).unwrap_or_default().trim_end()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
