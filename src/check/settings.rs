//! A suite's settings. Flags are read as settings too, so both mean the same.

use std::fmt;
use std::ops::RangeInclusive;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::condition::ConditionReader;
use super::literal::{amount, flag, invalid};
use super::names::{duplicate, unknown};
use crate::logic::{Condition, FeatureModel};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{ExprId, ExprKind, Exprs, Name, Notation, Setting, Value};

/// Declares an enum whose values are words of the language.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$mark:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name { $($(#[$mark])* #[serde(rename = $word)] $variant,)* }

        impl $name {
            pub(super) const WORDS: &[(&'static str, Self)] = &[$(($word, Self::$variant),)*];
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

/// How often each test does something, as in `visited(again) = 0..2`.
#[derive(Clone, Debug)]
pub struct Count {
    pub what: Counted,
    pub subject: Name,
    pub range: std::ops::RangeInclusive<u32>,
}

impl Counted {
    pub fn word(self) -> &'static str {
        Self::WORDS[self as usize].0
    }
}

impl Count {
    /// A range that ends here, or later, has no upper limit.
    pub const UNLIMITED: u32 = 1_000_000;
}

words! {
    /// How the choices on an activity's parallel branches go together.
    Decisions { Combined = "combined", Paired = "paired", }
}

impl Criterion {
    pub fn is_for(self, notation: Notation) -> bool {
        use Notation::{Activity, Entity, Machine, Net};
        match self {
            Self::States | Self::Transitions | Self::Actions | Self::Tags | Self::Pairs | Self::Paths => true,
            Self::Refusals => notation != Activity,
            Self::Unspecified => matches!(notation, Machine | Entity),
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

pub(super) const SETTINGS: &[&str] = &[
    "cover",
    "products",
    "minimize",
    "where",
    "max_products",
    "max_steps",
    "max_tests",
    "max_visits",
    "round_trips",
    "through",
    "avoid",
    "extend",
    "order",
    "usage",
    "probability",
    "method",
    "extra_states",
    "data",
    "decisions",
    "seed",
    "effort",
    "visited",
    "assigned",
    "used",
    "started",
    "cancelled",
    "expired",
];

/// Which values tests try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataChoice {
    /// Those at the edge of each comparison in a guard, on both sides.
    Boundaries,
    /// So many different ones that work, for each transition.
    Count(u32),
}

/// The products that a suite is for.
#[derive(Clone, Debug, PartialEq)]
pub enum ProductChoice {
    Fewest,
    /// A sample that has every valid combination of so many features.
    Sample {
        strength: u8,
    },
    All,
    Named(Vec<Name>),
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub cover: Vec<Criterion>,
    pub products: ProductChoice,
    pub minimize: Objective,
    /// The `where` setting.
    pub within: Condition,
    pub max_products: Option<u32>,
    pub max_steps: Option<u32>,
    pub max_tests: Option<u32>,
    pub max_visits: Option<u32>,
    pub round_trips: bool,
    pub through: Vec<Name>,
    pub avoid: Vec<Name>,
    pub counts: Vec<Count>,
    pub extend: Vec<Name>,
    pub order: Order,
    /// A file or a machine. Without one, usage is what the model's own weights say.
    pub usage: Option<Name>,
    pub probability: RangeInclusive<f64>,
    pub method: Method,
    pub extra_states: i32,
    pub data: DataChoice,
    pub decisions: Decisions,
    pub seed: u64,
    pub effort: u32,
    notation: Notation,
    written: Vec<(&'static str, Span)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cover: vec![Criterion::Transitions],
            products: ProductChoice::Fewest,
            minimize: Objective::Products,
            within: Condition::TRUE,
            max_products: None,
            max_steps: None,
            max_tests: None,
            max_visits: None,
            round_trips: false,
            through: Vec::new(),
            avoid: Vec::new(),
            counts: Vec::new(),
            extend: Vec::new(),
            order: Order::Coverage,
            usage: None,
            probability: 1e-4..=1.0,
            method: Method::Best,
            extra_states: 0,
            data: DataChoice::Boundaries,
            decisions: Decisions::Combined,
            seed: 0,
            effort: 1,
            notation: Notation::Machine,
            written: Vec::new(),
        }
    }
}

impl Settings {
    /// The defaults for a model in a notation.
    pub fn of(notation: Notation) -> Self {
        let criterion = if notation == Notation::Activity { Criterion::Scenarios } else { Criterion::Transitions };
        Self { cover: vec![criterion], notation, ..Self::default() }
    }

    fn is_given(&self, name: &str) -> bool {
        self.written.iter().any(|&(written, _)| written == name)
    }

    /// Whether any setting needs to know what users do.
    pub fn goes_by_usage(&self) -> bool {
        self.orders_by_usage() || self.prunes_by_usage() || self.cover.contains(&Criterion::Usage)
    }

    pub fn orders_by_usage(&self) -> bool {
        self.order == Order::Usage || (self.cover.contains(&Criterion::Usage) && !self.is_given("order"))
    }

    /// Whether tests keep to the transitions of the selected traces. A usage model that only gives the order rules nothing out.
    pub fn prunes_by_usage(&self) -> bool {
        (self.is_given("probability") || (self.usage.is_some() && self.order != Order::Usage))
            && self.cover != [Criterion::Usage]
    }

    /// Adds a label where the setting called `name` was last given, if it was.
    pub fn point_at(&self, name: &str, diagnostic: Diagnostic, message: &str) -> Diagnostic {
        match self.written.iter().rfind(|&&(written, _)| written == name) {
            Some(&(_, span)) => diagnostic.label(span, message),
            None => diagnostic,
        }
    }

    pub(super) fn apply_all(
        &mut self,
        settings: &[Setting],
        exprs: &Exprs,
        features: &FeatureModel,
        reader: &mut ConditionReader,
    ) {
        for (index, setting) in settings.iter().enumerate() {
            let same = |earlier: &&Setting| {
                earlier.name.text == setting.name.text
                    && subject(earlier).map(|it| it.text) == subject(setting).map(|it| it.text)
            };
            match settings[..index].iter().find(same) {
                Some(first) => reader.diagnostics.push(duplicate("setting", &setting.name, first.name.span)),
                None => self.apply(setting, exprs, features, reader),
            }
        }
    }

    pub(super) fn apply(
        &mut self,
        setting: &Setting,
        exprs: &Exprs,
        features: &FeatureModel,
        reader: &mut ConditionReader,
    ) {
        let Some(&name) = SETTINGS.iter().find(|&&name| name == setting.name.text) else {
            return reader.diagnostics.push(unknown("setting", &setting.name, SETTINGS.iter().copied()));
        };
        self.written.push((name, setting.span));
        let values = Values { setting, exprs };
        let applied = match (name, &setting.subject) {
            _ if let Ok(what) = word("setting", &setting.name, Counted::WORDS) => self.count(what, &values),
            (_, Some(_)) => Err(values.refuse("takes nothing in parentheses")),
            ("where", _) => values.one().map(|id| self.within = reader.read(features, exprs, id)),
            _ => self.set(name, &values),
        };
        reader.diagnostics.ok(applied);
    }

    fn count(&mut self, what: Counted, values: &Values) -> Result<(), Box<Diagnostic>> {
        if what != Counted::Visited && !matches!(self.notation, Notation::Machine | Notation::Entity) {
            return Err(values.refuse("is for machines and entities"));
        }
        let subject = subject(values.setting);
        let subject = subject.ok_or_else(|| values.refuse(&format!("needs a name, as in `{what}(NAME) = 0..2`")))?;
        let range = values.range()?;
        self.counts.retain(|earlier| (earlier.what, &earlier.subject.text) != (what, &subject.text));
        self.counts.push(Count { what, subject, range });
        Ok(())
    }

    fn set(&mut self, name: &str, values: &Values) -> Result<(), Box<Diagnostic>> {
        const MOST: i64 = 1_000_000_000;
        let limit = || values.number(1, MOST).map(|limit| Some(limit as u32));
        match name {
            "cover" => {
                let all = values.names()?.into_iter().map(|name| criterion(&name, self.notation));
                self.cover = all.process_results(|all| all.unique().collect())?
            }
            "products" => self.products = product_choice(values.names()?),
            "minimize" => self.minimize = values.word(Objective::WORDS)?,
            "max_products" => self.max_products = limit()?,
            "max_steps" => self.max_steps = limit()?,
            "max_tests" => self.max_tests = limit()?,
            "max_visits" => self.max_visits = limit()?,
            "round_trips" => self.round_trips = flag(values.exprs, values.one()?, name)?,
            "through" => self.through = values.names()?,
            "avoid" => self.avoid = values.names()?,
            "extend" => self.extend = values.names()?,
            "order" => self.order = values.word(Order::WORDS)?,
            "usage" => self.usage = Some(values.name(values.one()?)?),
            "probability" => self.probability = values.probability()?,
            "method" => self.method = values.word(Method::WORDS)?,
            "extra_states" => self.extra_states = values.number(-1_000_000, 1_000_000)? as i32,
            "data" if matches!(values.exprs[values.one()?].kind, ExprKind::Int(_)) => {
                self.data = DataChoice::Count(values.number(1, 1_000)? as u32)
            }
            "data" => {
                self.data = values.word(&[("boundaries", DataChoice::Boundaries), ("one", DataChoice::Count(1))])?
            }
            "decisions" => self.decisions = values.word(Decisions::WORDS)?,
            "effort" => self.effort = values.number(1, 1_000_000)? as u32,
            _ => self.seed = values.seed()?,
        }
        Ok(())
    }
}

/// What a setting has in parentheses. A dotted path is one name.
fn subject(setting: &Setting) -> Option<Name> {
    let path = setting.subject.as_ref()?;
    Some(Name::new(path.iter().map(|name| &name.text).join("."), path.first()?.span.to(path.last()?.span)))
}

fn criterion(name: &Name, notation: Notation) -> Result<Criterion, Box<Diagnostic>> {
    let criterion = word("criterion", name, Criterion::WORDS)?;
    if criterion.is_for(notation) {
        return Ok(criterion);
    }
    let fitting = Criterion::WORDS.iter().filter(|(_, other)| other.is_for(notation)).map(|(word, _)| word);
    let error = Diagnostic::new(Code::InvalidSetting, format!("`{criterion}` is no criterion for this {notation}"));
    Err(Box::new(
        error.label(name.span, "this is for another notation").note(format!("it has {}", fitting.format(", "))),
    ))
}

pub(super) fn word<T: Copy>(what: &str, name: &Name, words: &[(&'static str, T)]) -> Result<T, Box<Diagnostic>> {
    let known = || words.iter().map(|&(word, _)| word);
    let found = words.iter().find(|&&(word, _)| word == name.text).map(|&(_, value)| value);
    found.ok_or_else(|| Box::new(unknown(what, name, known()).note(format!("the choices are {}", known().join(", ")))))
}

fn product_choice(names: Vec<Name>) -> ProductChoice {
    match names.iter().map(|name| name.text.as_str()).exactly_one() {
        Ok("fewest") => ProductChoice::Fewest,
        Ok("pairwise") => ProductChoice::Sample { strength: 2 },
        Ok("threewise") => ProductChoice::Sample { strength: 3 },
        Ok("all") => ProductChoice::All,
        _ => ProductChoice::Named(names.iter().unique_by(|name| &name.text).cloned().collect()),
    }
}

struct Values<'a> {
    setting: &'a Setting,
    exprs: &'a Exprs,
}

impl Values<'_> {
    fn refuse(&self, why: &str) -> Box<Diagnostic> {
        let error = Diagnostic::new(Code::InvalidSetting, format!("`{}` {why}", self.setting.name.text));
        Box::new(error.label(self.setting.span, "in this setting"))
    }

    fn one(&self) -> Result<ExprId, Box<Diagnostic>> {
        match self.setting.values[..] {
            [Value::One(id)] => Ok(id),
            _ => Err(self.refuse("takes one value")),
        }
    }

    fn number(&self, least: i64, most: i64) -> Result<i64, Box<Diagnostic>> {
        let id = self.one()?;
        let whole =
            |id: ExprId| if let ExprKind::Int(value) = self.exprs[id].kind { i64::try_from(value).ok() } else { None };
        let value = if let ExprKind::Negate(inner) = self.exprs[id].kind {
            whole(inner).map(|value| -value)
        } else {
            whole(id)
        };
        let expected =
            || invalid(self.exprs, id, &self.setting.name.text, &format!("a whole number from {least} to {most}"));
        value.filter(|value| (least..=most).contains(value)).ok_or_else(expected)
    }

    fn range(&self) -> Result<std::ops::RangeInclusive<u32>, Box<Diagnostic>> {
        let end = |id: ExprId| match self.exprs[id].kind {
            ExprKind::Int(value) => Ok(value.min(Count::UNLIMITED.into()) as u32),
            _ => Err(invalid(self.exprs, id, &self.setting.name.text, "a whole number")),
        };
        match self.setting.values[..] {
            [Value::One(only)] => Ok(end(only)?..=end(only)?),
            [Value::Range(least, most)] if end(least)? <= end(most)? => Ok(end(least)?..=end(most)?),
            _ => Err(self.refuse("takes one number, or a range with its smaller end first")),
        }
    }

    fn probability(&self) -> Result<RangeInclusive<f64>, Box<Diagnostic>> {
        let [Value::Range(least, most)] = self.setting.values[..] else {
            return Err(self.refuse("takes a range, such as `1e-4..1`"));
        };
        let bound = |id| {
            let number = amount(self.exprs, id, "probability").ok().filter(|&number| number <= 1.0);
            number.ok_or_else(|| invalid(self.exprs, id, "probability", "from 0 to 1"))
        };
        let range = bound(least)?..=bound(most)?;
        if range.is_empty() { Err(self.refuse("takes the lower bound first")) } else { Ok(range) }
    }

    fn seed(&self) -> Result<u64, Box<Diagnostic>> {
        let id = self.one()?;
        if let ExprKind::Int(seed) = self.exprs[id].kind {
            Ok(seed)
        } else {
            Err(invalid(self.exprs, id, "seed", "a whole number"))
        }
    }

    fn word<T: Copy>(&self, words: &[(&'static str, T)]) -> Result<T, Box<Diagnostic>> {
        word(&format!("value of `{}`", self.setting.name.text), &self.name(self.one()?)?, words)
    }

    fn names(&self) -> Result<Vec<Name>, Box<Diagnostic>> {
        let name = |value: &Value| {
            if let Value::One(id) = value { self.name(*id) } else { Err(self.refuse("takes names, not a range")) }
        };
        self.setting.values.iter().map(name).collect()
    }

    /// A dotted path is one name, as it is in `via`.
    fn name(&self, id: ExprId) -> Result<Name, Box<Diagnostic>> {
        let span = self.exprs[id].span;
        match &self.exprs[id].kind {
            ExprKind::Name(text) | ExprKind::Quoted(text) => Ok(Name::new(text.clone(), span)),
            ExprKind::Path(path) => Ok(Name::new(path.iter().map(|name| &name.text).join("."), span)),
            _ => Err(invalid(self.exprs, id, &self.setting.name.text, "a name")),
        }
    }
}
