//! `splc build` at the command line.

use serde_json::json;

use crate::command::Folder;

#[test]
fn the_vending_machine_needs_two_products_and_fourteen_steps() {
    let folder = Folder::with_example("vending.spl");
    let suite = folder.run("build vending.spl --suite Smoke --json").ends_with(0).json();
    assert_eq!(suite["size"], json!({ "products": 2, "tests": 3, "steps": 14 }));
    assert_eq!(suite["lower_bound"], json!({ "products": 2, "steps": 14 }));
}

#[test]
fn a_file_holds_what_standard_output_would() {
    let folder = Folder::with_example("vending.spl");
    folder.run("build vending.spl --suite Smoke -o out").ends_with(0);
    assert_eq!(folder.read("out/Smoke.txt"), folder.run("build vending.spl --suite Smoke").stdout);
}
