//! The API for `build.rs`, and the Rust tests that it writes. `.ci/run` builds `examples/cargo` with cargo itself.

use std::process::Command;

use splc::{BuildScript, Format};

use super::{copy_of, many_inputs, said, succeeds};
use crate::command::Folder;

fn script(folder: &Folder, spec: &str) -> BuildScript {
    BuildScript::new(folder.path(spec)).out_dir(folder.path("out"))
}

#[test]
fn cargo_is_told_of_every_input_and_gets_what_the_command_writes() {
    let folder = many_inputs();
    let told = script(&folder, "main.spl").emit(Format::Json).compile().to_string();
    let inputs = ["main.spl", "lib/a b#c$d.spl", "lib/f.uvl", "lib/p.config", "old.traces", "usage.spl"];
    assert_eq!(told, inputs.map(|it| format!("cargo::rerun-if-changed={}\n", folder.path(it).display())).concat());
    folder.run("build main.spl --suite Smoke --json -o out --check").ends_with(0);
}

#[test]
fn a_warning_is_shown_and_an_error_fails_the_build() {
    let folder = Folder::new()
        .with(
            "dead.spl",
            "features F { optional { G } } machine M { initial final state A { a -> A; b -> A if G && !G; } }",
        )
        .with("wrong.spl", "machine M { initial final state A { a -> B; } }");
    let denied = script(&folder, "dead.spl").emit(Format::Json).deny_warnings().compile();
    let wrong = script(&folder, "wrong.spl").emit(Format::Json).compile();
    let unknown = script(&folder, "dead.spl").emit(Format::Json).set("max_stps = 1").compile();
    for (outcome, code) in [(denied, "[W0"), (wrong, "[E0"), (unknown, "[E0")] {
        assert!(outcome.to_string().contains(&format!("\ncargo::error={code}")), "{outcome}");
        assert!(outcome.to_string().lines().all(|line| line.starts_with("cargo::")) && !folder.path("out").exists());
    }
    let warned = script(&folder, "dead.spl").emit(Format::Json).compile();
    assert!(warned.to_string().contains("\ncargo::warning=[W0"), "{warned}");
    assert_eq!((warned.errors.len(), warned.outputs.len()), (0, 1));
}

/// Names that are keywords, that differ only in what an identifier cannot hold, or that would end a string or a comment.
const ODD: &str = r#"
features F { optional { "\"G" } }
product "self" { "\"G" }
product "Self" {}
machine M { initial final state "*/" { "\"\\ {x} é" / "}\n" -> "*/" if "\"G"; "fn" -> "*/" if !"\"G"; } }
test "fn" for M { "fn" }
test "1" for M { "fn", "fn" }
test "日本" for M { "fn", "fn", "fn" }
test "中国" for M { "fn", "fn", "fn", "fn" }
suite "system" for M { cover = transitions, refusals; extend = "fn", "1", "日本", "中国"; }
suite "std" for M { cover = transitions; }
suite "test" for M { cover = transitions; }
"#;

/// An entity that chooses values and sides, and sends noise.
const ECHO: &str = "
entity E {
  gate g, h;
  message Ask, Offer(n: int 0..9), Take(n: int 0..9), Yes, No, Noise;
  ignore h !Noise;
  initial state A { t: g ?Ask >> g !Offer(let n) >> g ?Take(n) >> (g !Yes [] g !No) -> A; }
}
suite S for E { cover = transitions; }
";

#[test]
fn generated_tests_pass_on_a_right_system_and_fail_on_each_fault() {
    let templates = ["machine", "net", "activity", "entity"].map(|name| format!("templates/{name}.spl"));
    let folder = copy_of(&templates.each_ref().map(String::as_str))
        .with("templates/odd.spl", ODD)
        .with("templates/echo.spl", ECHO)
        .with("systems.rs", include_str!("systems.rs"));
    let waits = "suite Waits for Door { cover = cancellations; }";
    folder.write("templates/machine.spl", folder.read("templates/machine.spl") + waits);
    for (spec, system) in [
        ("machine", "Door"),
        ("net", "App"),
        ("activity", "Order"),
        ("entity", "Sender"),
        ("odd", "Odd"),
        ("echo", "Echo"),
    ] {
        let outcome = script(&folder, &format!("templates/{spec}.spl")).tests_for(format!("crate::{system}")).compile();
        assert!(outcome.errors.is_empty(), "{outcome}");
    }
    let line = ["--test", "--edition=2021", "-Dwarnings", "-Cdebuginfo=0", "systems.rs"];
    succeeds(Command::new("rustc").args(line).current_dir(folder.path("")));
    let tests = || Command::new(folder.path("systems"));
    let passed = succeeds(&mut tests());
    for module in ["machine::smoke::full::", "net::", "activity::", "entity::", "odd::n_std::n_self::", "echo::"] {
        assert!(passed.contains(&format!("test {module}")), "{passed}");
    }
    for (fault, message) in [
        ("any key", "expected beep, but got click"),
        ("no beep", "expected beep, but got no output"),
        ("early", "expected Hold to expire after 200ms to 400ms, but it took 199ms"),
        ("late", "but it took 401ms"),
        ("left running", "expected no output, since Hold is cancelled, but got beep"),
        ("stuck", "close was refused"),
        ("chatty", "expected no more output, but got creak"),
        ("no cache", "fail: expected page(\"Cached\"), but saw Empty"),
        ("last one", "expected charged("),
        ("no reset", "expected Reset at line, but got no output"),
        ("wrong gate", "expected Confirm at user, but got Confirm at line"),
        ("takes all", "expected a refusal"),
        ("both", "expected no more output, but got Yes"),
    ] {
        let output = tests().env("FAULT", fault).env("RUST_BACKTRACE", "0").output().unwrap();
        assert!(!output.status.success() && said(&output).contains(message), "{fault}: {}", said(&output));
    }
}
