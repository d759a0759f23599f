//! Lets `splc run` test the meter from outside: it starts the command in its arguments afresh for each test, with the
//! product's features after them.

#![expect(clippy::disallowed_methods, reason = "an adapter's job is to start the system")]

use std::error::Error;
use std::io::{BufRead, BufReader, Write, stdin};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let command: Vec<String> = std::env::args().skip(1).collect();
    let (program, arguments) = command.split_first().ok_or("name the meter's command")?;
    let mut meter: Option<Child> = None;
    for line in stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        if let Some(features) = request["reset"]["features"].as_array() {
            // Waiting closes its input, which ends it.
            meter.take().map(|mut old| old.wait()).transpose()?;
            let mut command = Command::new(program);
            command.args(arguments).args(features.iter().filter_map(Value::as_str));
            meter = Some(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
            println!("{}", json!({ "ok": true }));
        } else {
            println!("{}", act(meter.as_mut().ok_or("no test has started")?, &request)?);
        }
    }
    Ok(())
}

fn act(meter: &mut Child, request: &Value) -> Outcome<Value> {
    let (input, output) = meter.stdin.as_mut().zip(meter.stdout.as_mut()).ok_or("the meter has no pipes")?;
    let numbers: Vec<String> = request["args"].as_array().into_iter().flatten().map(Value::to_string).collect();
    writeln!(input, "{} {}", request["action"].as_str().ok_or("not an action")?, numbers.join(" "))?;
    let line = BufReader::new(output).lines().next().ok_or("the meter has ended")??;
    if line == "refused" {
        return Ok(json!({ "refused": true }));
    }
    let mut outputs = Vec::new();
    for (name, number) in line.split("; ").filter_map(|output| output.split_once(' ')) {
        outputs.push(json!({ "name": name, "args": [number.parse::<u32>()?] }));
    }
    Ok(json!({ "outputs": outputs }))
}
