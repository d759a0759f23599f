//! INRES, built once by Titan, against the simulator of its spec and of specs with one fault each.

use std::fs;

use super::ROOT;
use super::titan::{Bundle, has_titan};

/// Each with a piece of the spec, and what takes its place.
const FAULTS: [(&str, &str, &str); 14] = [
    ("a wrong sequence bit", "medium !DT(number, d)", "medium !DT(1 - number, d)"),
    ("a wrong sequence bit when sending again", "!DT(number, held)", "!DT(1 - number, held)"),
    ("the bit never alternates", "number := 1 - number;", ""),
    ("other data when sending again", "held := d;", "held := '7F'O;"),
    ("a missing retransmission", "timeout T >> medium !CR", "timeout T"),
    ("no retransmission on a wrong acknowledgement", "(medium ?AK(1 - number) [] timeout T)", "timeout T"),
    ("it gives up too soon", "MaxTries = 4", "MaxTries = 3"),
    ("an early timer", "200ms..400ms", "50ms..60ms"),
    ("a late timer", "200ms..400ms", "20s..30s"),
    ("a stray output", "user !ICONconf ->", "user !ICONconf >> medium !CR ->"),
    ("a stray output at the end", "(user !IDISind || medium !DR)", "(user !IDISind || medium !DR) >> user !ICONconf"),
    ("one of two parallel outputs is missing", "(user !IDISind || medium !DR)", "user !IDISind"),
    ("an output at the wrong gate", "user !ICONconf", "medium !ICONconf"),
    ("a wrong output", "refused: medium ?DR >> user !IDISind", "refused: medium ?DR >> user !ICONconf"),
];

#[test]
fn it_passes_against_the_simulator_and_fails_on_each_seeded_fault() {
    if !has_titan() {
        return;
    }
    let spec = fs::read_to_string(format!("{ROOT}/examples/inres.spl")).unwrap();
    let bundle = &Bundle::build(&spec);
    let run = |spec: &str| bundle.run(&format!("--suite Smoke --slack 1s --timeout 5s -- ./splc simulate {spec}"));
    run("spec.spl").ends_with(0);
    // Mostly they wait, so they can run side by side.
    std::thread::scope(|scope| {
        for (index, (fault, right, wrong)) in FAULTS.into_iter().enumerate() {
            assert!(spec.contains(right), "{fault}");
            bundle.0.write(&format!("{index}.spl"), spec.replacen(right, wrong, 1));
            scope.spawn(move || {
                let run = run(&format!("{index}.spl"));
                println!("{fault}: {run}");
                assert_eq!(run.status, 4, "{fault}");
            });
            std::thread::sleep(std::time::Duration::from_millis(300));
        }
    });
}
