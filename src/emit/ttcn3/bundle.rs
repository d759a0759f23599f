//! A folder that Eclipse Titan can build and run: the suites, the library, the test port, a configuration file for each
//! product of each suite, and the script that does it all.

use std::fmt::Write as _;
use std::io::{self, Write};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LIBRARY, Library};
use crate::emit::tbe::{Id, Names, Tbe};
use crate::emit::{Plain, Subject};
use crate::suite::{Product, Suite};

const SCRIPT: &str = include_str!("runtime/run-ttcn3.sh");

const READY_MADE: [(&str, &str); 5] = [
    ("Splc.ttcn", LIBRARY),
    ("SplcPort.hh", include_str!("runtime/SplcPort.hh")),
    ("SplcPort.cc", include_str!("runtime/SplcPort.cc")),
    ("SplcHub.hh", include_str!("runtime/SplcHub.hh")),
    ("SplcJson.hh", include_str!("runtime/SplcJson.hh")),
];

/// Each file's name and contents. The names have only ASCII letters, digits, `_`, `-` and `.`.
pub fn files(suites: &[(&Suite, Subject)]) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut files = READY_MADE.map(|(name, text)| (name.to_owned(), text.as_bytes().to_vec())).to_vec();
    let (mut stems, mut modules, mut runs) = (Names::besides(&["Splc"]), String::new(), String::new());
    for ((suite, _), tbe) in suites.iter().zip(Tbe::all(suites)) {
        let (stem, mut text) = (stems.fresh("", &suite.suite), Vec::new());
        super::write(&tbe, Library::Imported, &mut text)?;
        files.push((format!("{stem}.ttcn"), text));
        _ = writeln!(modules, "  \"$1\" {stem}.ttcn {}", tbe.id);
        let listed = suite
            .tests
            .iter()
            .zip(&tbe.cases)
            .flat_map(|(test, case)| test.products.iter().map(|product| (product.clone(), &case.id)).collect_vec());
        let (mut cases, mut names): (FxHashMap<_, Vec<&Id>>, _) = (FxHashMap::default(), Names::besides(&[]));
        listed.for_each(|(product, case)| cases.entry(product).or_default().push(case));
        for product in &suite.products {
            let (file, mut text) = (format!("{stem}.{}.cfg", names.fresh("", &product.name)), Vec::new());
            write_configuration(&tbe, product, cases.get(&product.name).map_or(&[], Vec::as_slice), &mut text)?;
            _ = writeln!(runs, "  \"$1\" {} {} {file}", word(&suite.suite), word(&product.name));
            files.push((file, text));
        }
    }
    let line = |line: &str| match line.trim_start() {
        ": # MODULES\n" if !modules.is_empty() => modules.clone(),
        ": # PRODUCTS\n" if !runs.is_empty() => runs.clone(),
        _ => line.to_owned(),
    };
    files.push(("run-ttcn3.sh".into(), SCRIPT.split_inclusive('\n').map(line).join("").into_bytes()));
    Ok(files)
}

fn write_configuration(tbe: &Tbe, product: &Product, cases: &[&Id], out: &mut impl Write) -> io::Result<()> {
    let on: FxHashSet<_> = product.features.iter().collect();
    writeln!(out, "// The product {}\n\n[MODULE_PARAMETERS]", Plain(&product.name))?;
    for (feature, name) in &tbe.features {
        writeln!(out, "{}.{feature} := {};", tbe.id, on.contains(name))?;
    }
    writeln!(out, "\n[EXECUTE]\n// Every test case that a product can run is in {}.control", tbe.id)?;
    cases.iter().try_for_each(|case| writeln!(out, "{}.{case}", tbe.id))
}

/// A name as one word of the shell.
fn word(name: &str) -> String {
    format!("'{}'", Plain(name).to_string().replace('\'', r"'\''"))
}
