//! The shop's only test: the cases that splc generates from the spec.
//!
//! `SPLC` names the compiler, `SPEC` the spec, and `FLAGS` adds flags such as `--suite Scenarios`.

#![expect(clippy::disallowed_methods, reason = "this test's job is to start splc")]

use std::env::var;
use std::process::Command;

#[test]
fn the_generated_cases_pass() {
    let mut command = Command::new(var("SPLC").unwrap_or("splc".into()));
    command.args(["run", &var("SPEC").unwrap_or("../checkout.spl".into()), "--no-shrink"]);
    command.args(var("FLAGS").unwrap_or_default().split_whitespace());
    assert!(command.args(["--", env!("CARGO_BIN_EXE_shop")]).status().unwrap().success());
}
