//! `splc run` and `splc simulate`, with the simulator and short shell scripts as adapters.

mod adapters;
mod data;
mod examples;
mod nets;
mod simulating;
mod soaking;
mod verdicts;

use serde_json::Value;

use crate::command::{Folder, Run};

const DOOR: &str = "\
features Door { optional { Lock } }
product Plain { Door }
product Safe { Lock }
machine Door {
  initial final state Shut {
    open / creak -> Open #REQ-1;
    knock / echo;
    lock / click -> Locked if Lock;
  }
  state Open { close / bang -> Shut; }
  state Locked { unlock / click -> Shut; }
}
suite All for Door { cover = transitions; }
";

/// A folder with `spec.spl`, and the simulator as `./splc`.
pub fn folder(spec: &str) -> Folder {
    let folder = Folder::new().with("spec.spl", spec);
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_splc"), folder.path("splc")).unwrap();
    folder
}

/// A script that answers each line by the first of the `case` arms that fits it, or else with `ok`.
pub fn script(arms: &str) -> String {
    format!("while read -r line; do case $line in\n{arms}\n*) echo '{{\"ok\":true}}';;\nesac; done\n")
}

/// One key of every result of `run --json`.
pub fn each(run: &Run, pointer: &str) -> Vec<String> {
    let text = |result: &Value| result.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    run.json()["results"].as_array().unwrap().iter().map(text).collect()
}
