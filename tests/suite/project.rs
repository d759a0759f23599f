//! The project's own rules: the order of the folders, and files that are made from the code.

use std::fs;
use std::path::{Path, PathBuf};

use crate::command::Folder;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn a_folder_uses_only_those_before_it() {
    let library = fs::read_to_string(root().join("src/lib.rs")).unwrap();
    let order: Vec<&str> =
        library.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    assert!(order.len() > 10);
    for (index, folder) in order.iter().enumerate() {
        for file in files_under(&root().join("src").join(folder)) {
            let text = fs::read_to_string(&file).unwrap();
            let code = || text.lines().filter(|line| !line.trim_start().starts_with("//"));
            for later in &order[index + 1..] {
                assert!(!code().any(|line| line.contains(&format!("crate::{later}::"))), "{file:?} uses `{later}`");
            }
        }
    }
}

/// `UPDATE_SCHEMA=1 cargo test schema` writes the file afresh.
#[test]
fn the_schema_in_the_docs_is_that_of_the_types() {
    let (path, schema) = (root().join("docs/suite.schema.json"), splc::Suite::schema());
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(&path, format!("{schema:#}\n")).unwrap();
    }
    assert_eq!(serde_json::from_str::<serde_json::Value>(&fs::read_to_string(path).unwrap()).unwrap(), schema);
}

#[test]
fn examples_and_library_modules_are_clean() {
    let specs = ["examples", "stdlib"].iter().flat_map(|folder| files_under(&root().join(folder)));
    for spec in specs.filter(|path| path.extension().is_some_and(|extension| extension == "spl")) {
        Folder::new().run(&format!("check --deny-warnings '{}'", spec.display())).ends_with(0);
    }
}

#[test]
fn the_specs_in_the_language_reference_compile() {
    let page = ["docs/language.md", "docs/data.md", "docs/activities.md"]
        .map(|page| fs::read_to_string(root().join(page)).unwrap())
        .concat();
    let whole = page
        .split("```spl\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap())
        .filter(|block| block.starts_with("features"));
    let checked =
        whole.map(|spec| Folder::new().with("page.spl", spec).run("check --deny-warnings page.spl").ends_with(0));
    assert_eq!(checked.count(), 4);
}
