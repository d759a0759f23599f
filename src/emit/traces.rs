//! One test per line, its actions separated by tabs. Internal steps are left out, and a refused action starts with `!`.

use std::io::{self, Write};

use crate::suite::Suite;

pub fn write(suite: &Suite, out: &mut impl Write) -> io::Result<()> {
    for test in &suite.tests {
        let mut separator: &[u8] = b"";
        for (action, refused) in test.steps.iter().filter_map(|step| Some((step.action.as_deref()?, step.refused))) {
            out.write_all(std::mem::replace(&mut separator, b"\t"))?;
            out.write_all(if refused { b"!" } else { b"" })?;
            if action.bytes().any(|byte| byte.is_ascii_control()) {
                out.write_all(action.replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r").as_bytes())?;
            } else {
                out.write_all(action.as_bytes())?;
            }
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}
