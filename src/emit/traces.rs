//! One test per line, its actions separated by tabs. Internal steps are left out, and a refused action starts with `!`.

use std::io::{self, Write};

use crate::suite::Suite;

pub fn write(suite: &Suite, out: &mut impl Write) -> io::Result<()> {
    // The line has a tab before every action. `ends` has its length after each step, so that tests can share a start.
    let (mut line, mut ends) = (Vec::new(), vec![0]);
    for (shared, steps) in suite.tests.endings() {
        ends.truncate(shared + 1);
        line.truncate(ends[shared]);
        for step in steps {
            if let Some(action) = &step.action {
                line.extend_from_slice(if step.refused { b"\t!" } else { b"\t" });
                if action.bytes().any(|byte| byte.is_ascii_control()) {
                    line.extend(action.replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r").bytes());
                } else {
                    line.extend_from_slice(action.as_bytes());
                }
                write!(line, "{}", crate::suite::Args(&step.args))?;
            }
            ends.push(line.len());
        }
        out.write_all(line.get(1..).unwrap_or_default())?;
        out.write_all(b"\n")?;
    }
    Ok(())
}
