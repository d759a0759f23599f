//! The lines that pass between splc and an adapter, for both ends.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use smol_str::SmolStr;

use crate::suite::{Message, Output};

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an object with `reset`, `action`, `assert` or `configure`")]
pub enum Request<'a> {
    Action {
        action: SmolStr,
        #[serde(default)]
        args: Cow<'a, [Value]>,
        /// An entity's.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        gate: Option<SmolStr>,
        /// An activity's informal guards.
        #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
        given: Cow<'a, [SmolStr]>,
    },
    Assert {
        assert: SmolStr,
        #[serde(default)]
        args: Cow<'a, [Value]>,
    },
    Configure {
        configure: Cow<'a, BTreeMap<SmolStr, bool>>,
    },
    Reset {
        reset: Reset<'a>,
    },
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reset<'a> {
    pub test: SmolStr,
    pub features: Cow<'a, [SmolStr]>,
    pub worker: usize,
    /// An activity's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<SmolStr, Value>,
}

/// An output, and the gate that it came through if the adapter says so.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Emission {
    #[serde(flatten)]
    pub output: Output,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "gate")]
    pub gate: Option<SmolStr>,
}

/// An adapter for a model without gates may use the key for anything.
fn gate<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<SmolStr>, D::Error> {
    Ok(Value::deserialize(from)?.as_str().map(Into::into))
}

impl From<Output> for Emission {
    fn from(output: Output) -> Self {
        Self { output, gate: None }
    }
}

impl fmt::Display for Emission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Message { gate: self.gate.clone(), ..Message::plain(&self.output.name, &self.output.args) }.fmt(f)
    }
}

/// A line from an adapter.
#[derive(Debug)]
pub enum Reply {
    Answer(Answer),
    Event(Emission),
    Error(String),
}

#[derive(Debug)]
pub enum Answer {
    Outputs(Vec<Emission>),
    Refused,
    /// A check of the adapter's own went wrong, with what it saw.
    NotOk(String),
}

/// Every key that a reply can have. Others are the adapter's own business.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a JSON object")]
struct Keys {
    ok: Option<bool>,
    outputs: Option<Vec<Emission>>,
    refused: Option<bool>,
    saw: Option<Value>,
    error: Option<Value>,
    event: Option<SmolStr>,
    args: Option<Vec<Value>>,
    gate: Option<Value>,
}

impl Reply {
    /// An error says what the line is instead.
    pub fn parse(line: &str) -> Result<Self, String> {
        let keys = serde_json::from_str(line).map_err(|error| match error.is_data() {
            true => format!("is no answer ({error})"),
            false => "is not JSON".to_owned(),
        });
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Ok(match keys? {
            _ if !line.starts_with('{') => return Err("is not a JSON object".to_owned()),
            Keys { error: Some(error), .. } => Self::Error(text(error)),
            Keys { event: Some(name), args, gate, .. } => {
                let gate = gate.as_ref().and_then(Value::as_str).map(Into::into);
                Self::Event(Emission { output: Output { name, args: args.unwrap_or_default() }, gate })
            }
            Keys { refused: Some(true), .. } => Self::Answer(Answer::Refused),
            Keys { ok: Some(false), saw, .. } => Self::Answer(Answer::NotOk(saw.map(text).unwrap_or_default())),
            Keys { outputs: Some(outputs), .. } => Self::Answer(Answer::Outputs(outputs)),
            Keys { ok: Some(true), .. } | Keys { refused: Some(false), .. } => {
                Self::Answer(Answer::Outputs(Vec::new()))
            }
            _ => return Err("has none of `ok`, `outputs`, `refused`, `event` and `error`".to_owned()),
        })
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let line = match self {
            Self::Answer(Answer::Outputs(outputs)) if outputs.is_empty() => return writeln!(out, r#"{{"ok":true}}"#),
            Self::Answer(Answer::Outputs(outputs)) => json!({ "outputs": outputs }),
            Self::Answer(Answer::Refused) => json!({ "refused": true }),
            Self::Answer(Answer::NotOk(saw)) => json!({ "ok": false, "saw": saw }),
            Self::Event(Emission { output, gate: None }) => json!({ "event": output.name, "args": output.args }),
            Self::Event(Emission { output, gate }) => {
                json!({ "event": output.name, "args": output.args, "gate": gate })
            }
            Self::Error(error) => json!({ "error": error }),
        };
        writeln!(out, "{line}")
    }
}
