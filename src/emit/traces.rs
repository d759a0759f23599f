//! One test per line, its actions separated by tabs. Internal steps are left out, and a refused action starts with `!`.

use std::io::{self, Write};

use crate::ir::Model;
use crate::suite::Suite;

pub fn write(suite: &Suite, model: &Model, out: &mut impl Write) -> io::Result<()> {
    // The line has a tab before every action. `ends` has its length after each step, so that tests can share a start.
    let (mut line, mut ends) = (Vec::new(), vec![0]);
    for (shared, steps) in suite.tests.endings() {
        ends.truncate(shared + 1);
        line.truncate(ends[shared]);
        for step in steps {
            let start: &[u8] = if step.refused { b"\t!" } else { b"\t" };
            if let Some(events) = step.events() {
                for event in events.first_run().filter(|event| event.is_stimulus()) {
                    line.extend_from_slice(start);
                    let action = model.interface.action(event).map_or(&event.name, |action| &model.actions[action]);
                    push_escaped(action, &mut line);
                    let args = event.arguments.iter().map(serde_json::to_value).collect::<Result<Vec<_>, _>>()?;
                    write!(line, "{}", crate::suite::Args(&args))?;
                }
            } else if let Some(action) = &step.action {
                line.extend_from_slice(start);
                push_escaped(action, &mut line);
                write!(line, "{}", crate::suite::Args(&step.args))?;
            }
            ends.push(line.len());
        }
        out.write_all(line.get(1..).unwrap_or_default())?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

fn push_escaped(action: &str, line: &mut Vec<u8>) {
    if action.bytes().any(|byte| byte.is_ascii_control()) {
        line.extend(action.replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r").bytes());
    } else {
        line.extend_from_slice(action.as_bytes());
    }
}
