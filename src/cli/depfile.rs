//! Which files a build read, as the Make rule that C compilers write and that Ninja and CMake read too.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::driver::Artefact;

pub fn artefact(path: &Path, targets: Vec<PathBuf>, inputs: Vec<PathBuf>) -> Artefact<'static> {
    Artefact::new(path.to_owned(), move |out| {
        let words = |paths: &[PathBuf]| paths.iter().map(|path| word(path)).try_collect::<_, Vec<_>, _>();
        let (targets, inputs) = (words(&targets)?, words(&inputs)?);
        out.write_all(&targets.join(&b' '))?;
        out.write_all(b":")?;
        inputs.iter().try_for_each(|input| out.write_all(&[b" \\\n  ", &input[..]].concat()))?;
        out.write_all(b"\n")?;
        // With a rule of its own, an input that has gone makes Make build again, and not stop.
        inputs.iter().try_for_each(|input| out.write_all(&[b"\n", &input[..], b":\n"].concat()))
    })
}

fn word(path: &Path) -> io::Result<Vec<u8>> {
    let mut word = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' | b'\t' => {
                return Err(io::Error::other(format!("a depfile cannot name {path:?}, with its line break or tab")));
            }
            b' ' => {
                let backslashes = word.iter().rev().take_while(|&&byte| byte == b'\\').count();
                word.extend(std::iter::repeat_n(b'\\', backslashes + 1));
            }
            b'#' => word.push(b'\\'),
            b':' if !cfg!(windows) => word.push(b'\\'),
            b'$' => word.push(b'$'),
            _ => {}
        }
        word.push(byte);
    }
    Ok(word)
}
