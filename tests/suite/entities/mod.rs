//! Entities: what they compile to, their criteria against brute force, and their tests against adapters.

mod checking;
mod dataflow;
mod oracle;
mod printing;
#[cfg(unix)]
mod running;
mod suites;

use serde_json::Value;

use crate::command::{Folder, list};

const INRES: &str = include_str!("../../../examples/inres.spl");

const SENDER: &str = "\
features Link { optional { Retries } }
product Patient { Retries }
product Plain { Link }
entity Sender {
  gate user, medium;
  message Request(data: octets 2), Confirm, Data(id: int 0..255, data: octets 2), Ack(id: int 0..255), Nak, Ping;
  ignore medium !Ping;
  var sent: int 0..255 = 0;
  var held: octets 2 = '0000'O;
  timer Wait = 200ms..400ms;
  initial state Ready {
    send: user ?Request(let d) >> medium !Data(let id, d) -> Sent { sent := id; held := d; start Wait; }
  }
  state Sent {
    done: medium ?Ack(sent) >> user !Confirm -> Ready { cancel Wait; }
    again: (medium ?Nak [] timeout Wait) >> medium !Data(_, held) if Retries { start Wait; }
  }
}
";

/// An entity of one state, with gates `a` and `b` and a few messages.
fn one_state(members: &str) -> String {
    format!("entity E {{\n  gate a, b;\n  message A, B, C, X, Y, Z, N(n: int 0..9), M(n: int 0..9);\n  {members}\n}}\n")
}

/// So many branches side by side, each with a choice of the tester's and one of the entity's.
fn parallel(branches: usize) -> String {
    let each = |text: &str, between: &str| {
        (0..branches).map(|index| text.replace('#', &index.to_string())).collect::<Vec<_>>().join(between)
    };
    let (gates, behaviour) = (each("g#", ", "), each("((g# ?A(let x#) [] g# ?B) >> (g# !C(let y#) [] g# !D))", " || "));
    format!(
        "entity P {{ gate {gates}; message A(x: int 0..255), B, C(y: int 0..255), D; initial state S {{ go: {behaviour}; }} }}"
    )
}

fn build(spec: &str, flags: &str) -> Value {
    Folder::new().with("spec.spl", spec).run(&format!("build spec.spl --json {flags}")).ends_with(0).json()
}

/// The names of a suite's goals that ended one way.
fn goals<'a>(suite: &'a Value, outcome: &str) -> Vec<&'a str> {
    let ended = list(&suite["goals"]).iter().filter(|goal| goal["outcome"] == outcome);
    ended.map(|goal| goal["goal"].as_str().unwrap()).collect()
}

/// The transitions that a test takes.
fn vias(test: &Value) -> Vec<&str> {
    list(&test["steps"]).iter().filter_map(|step| step["via"].as_str()).collect()
}
