//! The lines that pass between splc and an adapter, for both ends.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use smol_str::SmolStr;

use crate::suite::Output;

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an object with `reset` or `action`")]
pub enum Request<'a> {
    Action {
        action: SmolStr,
        #[serde(default)]
        args: Cow<'a, [Value]>,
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
}

/// A line from an adapter.
#[derive(Debug)]
pub enum Reply {
    Answer(Answer),
    Event(Output),
    Error(String),
}

#[derive(Debug)]
pub enum Answer {
    Outputs(Vec<Output>),
    Refused,
    /// A check of the adapter's own went wrong, with what it saw.
    NotOk(String),
}

/// Every key that a reply can have. Others are the adapter's own business.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a JSON object")]
struct Keys {
    ok: Option<bool>,
    outputs: Option<Vec<Output>>,
    refused: Option<bool>,
    saw: Option<Value>,
    error: Option<Value>,
    event: Option<SmolStr>,
    args: Option<Vec<Value>>,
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
            Keys { event: Some(name), args, .. } => Self::Event(Output { name, args: args.unwrap_or_default() }),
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
            Self::Event(output) => json!({ "event": output.name, "args": output.args }),
            Self::Error(error) => json!({ "error": error }),
        };
        writeln!(out, "{line}")
    }
}
