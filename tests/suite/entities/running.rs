//! Entities against the simulator, against faulty copies of themselves, and against scripts.

use itertools::Itertools;

use super::{INRES, SENDER, one_state, parallel};
use crate::running::{each, folder, script};

/// The verdicts of a spec's tests against the simulator of another.
fn verdicts(spec: &str, system: &str, flags: &str) -> Vec<String> {
    let folder = folder(spec).with("system.spl", system);
    let line = format!("run spec.spl --json --no-shrink --slack 1s --timeout 3s {flags} -- ./splc simulate system.spl");
    each(&folder.run(&line), "/verdict").into_iter().dedup().collect()
}

#[test]
fn inres_fails_on_each_seeded_fault() {
    let faults = [
        ("number := 1 - number;", ""),
        ("number := 1;", "number := 0;"),
        ("medium !DT(number, held)", "medium !DT(1 - number, held)"),
        ("medium !DT(number, held)", "medium !DT(number, 'FF'O)"),
        ("timeout T >> medium !CR", "timeout T"),
        ("(medium ?AK(1 - number) [] timeout T)", "medium ?AK(1 - number)"),
        ("200ms..400ms", "20ms"),
        ("200ms..400ms", "5s"),
        ("MaxTries = 4", "MaxTries = 3"),
        ("user !ICONconf", "user !ICONconf >> medium !CR"),
        ("user !ICONconf", "medium !ICONconf"),
        ("user !IDISind || medium !DR", "user !IDISind"),
        ("user !IDISind -> Disconnected;", "user !IDISind >> medium !DR -> Disconnected;"),
        (" if Retransmit when tries < MaxTries { tries := tries + 1; start T; }", " { start T; }"),
    ];
    let inres = INRES.split_whitespace().join(" ").replace("feature. features", "feature.\nfeatures");
    std::thread::scope(|scope| {
        for (right, wrong) in faults {
            assert!(inres.contains(right), "{right}");
            let system = inres.replace(right, wrong);
            scope.spawn(move || assert_eq!(verdicts(INRES, &system, "--suite Smoke"), ["fail"], "{right} as {wrong}"));
        }
    });
}

#[test]
fn dialogues_pass_against_their_own_simulator() {
    let specs = [
        SENDER.to_owned(),
        parallel(12),
        one_state("initial state S { a !X >> a ?N(let n) >> b !M(n) -> R; } state R { a ?A -> Q; } final state Q;"),
        one_state("initial state S { a ?A !X >> a ?B !Y; a ?A !X >> a ?C !Z; a ?B >> a !N(let n) >> b ?M(n) !X; }"),
        one_state(
            "timer T = 300ms; initial state S { a ?A -> R { start T; } } state R { a ?B >> timeout T >> a ?C !X -> S; }",
        ),
    ];
    for spec in specs {
        assert_eq!(verdicts(&spec, &spec, "--cover transitions,refusals,unspecified --jobs 4"), ["pass"], "{spec}");
    }
}

#[test]
fn the_entity_may_choose_and_interleave_but_no_more() {
    let entity = |behaviour: &str| one_state(&format!("ignore b !C; initial state S {{ {behaviour} }}"));
    let spec = entity("a ?A >> ((a !X [] a !N(let n)) || (b !Y >> b !Z));");
    let systems = [
        ("b !Y >> a !N(9) >> b !Z", "pass"),
        ("b !C >> b !Y >> b !Z >> b !C >> a !X >> b !C", "pass"),
        ("b !Z >> b !Y >> a !X", "fail"),
        ("a !X >> a !N(1) >> b !Y >> b !Z", "fail"),
        ("a !X >> b !Y >> b !Z >> a !C", "fail"),
    ];
    for (outputs, verdict) in systems {
        assert_eq!(verdicts(&spec, &entity(&format!("a ?A >> {outputs};")), "--settle 500ms"), [verdict], "{outputs}");
    }
    let either = entity("a ?A !X; a ?A !Y;");
    assert_eq!(verdicts(&either, &either, "").into_iter().sorted().collect_vec(), ["inconclusive", "pass"]);
}

#[test]
fn a_value_that_the_entity_chooses_is_echoed_and_must_fit_its_type() {
    let folder = folder(&SENDER.replace("(let id, d)", "(let id, '0001'O)"));
    let run = |id: u32| {
        let arms = format!(
            r#"*'"Request"'*) echo '{{"ok":true}}'; echo '{{"event":"Data","args":[{id},"0001"],"gate":"medium"}}';;
            '{{"action":"Ack","args":[{id}],"gate":"medium"}}') echo '{{"outputs":[{{"name":"Confirm"}}]}}';;"#
        );
        folder.write("adapter.sh", script(&arms));
        folder.run("run spec.spl --product Plain --timeout 3s --no-shrink -- sh adapter.sh")
    };
    run(201).ends_with(0);
    insta::assert_snapshot!(run(256).ends_with(4).stdout);
}

#[test]
fn a_flood_of_ignored_messages_does_not_keep_a_test_waiting() {
    let folder = folder(&one_state("ignore b !C; initial state S { a ?A !X; }"));
    folder.write(
        "adapter.sh",
        script(r#"*action*) echo '{"ok":true}'; while echo '{"event":"C"}'; do sleep 0.01; done;;"#),
    );
    let run = folder.run("run spec.spl --timeout 500ms --no-shrink --json -- sh adapter.sh");
    assert_eq!(each(&run, "/problem/actual"), ["no output in time"]);
}

#[test]
fn saved_tests_run_on_the_products_that_have_them() {
    let folder = folder(SENDER);
    folder.write("saved.json", folder.run("build spec.spl --cover refusals,transitions --json").stdout);
    let ran = |product| {
        let line = format!(
            "run spec.spl --tests saved.json --product {product} --slack 1s --json -- ./splc simulate spec.spl"
        );
        each(&folder.run(&line).ends_with(0), "/test")
    };
    let (plain, patient) = (ran("Plain"), ran("Patient"));
    assert!(plain.iter().all(|test| !patient.contains(test)), "{plain:?} {patient:?}");
}

#[test]
fn a_saved_test_is_stale_only_if_the_entity_has_changed() {
    let spec = one_state("initial state S { a ?A >> (a !M(1) [] (a !Y >> b ?N(let n))); b ?N(let n) !X when n == 7; }");
    let folder = folder(&spec);
    let saved = folder.run("build spec.spl --data one --json").ends_with(0).stdout;
    folder.write("saved.json", saved.replace(r#""name":"N","args":[0]"#, r#""name":"N","args":[5]"#));
    let run = || folder.run("run spec.spl --tests saved.json -- ./splc simulate spec.spl");
    run().ends_with(0);
    folder.write("spec.spl", spec.replace("!M(1)", "!M(2)"));
    assert!(run().ends_with(5).stdout.contains("no longer has this test"));
}

#[test]
fn the_simulator_speaks_the_protocol_and_has_a_prompt() {
    let folder = folder(&one_state("initial state S { a ?A >> a !N(let n) >> b ?M(n) >> (a !X || b !Y); }"));
    let lines = [
        r#"{"action":"A","gate":"b"}"#,
        r#"{"action":"A","gate":"a"}"#,
        r#"{"action":"M","args":[2]}"#,
        r#"{"action":"M","args":[1]}"#,
    ];
    let adapter = folder.run_with_input("simulate spec.spl", &format!("{{\"reset\":{{}}}}\n{}\n", lines.join("\n")));
    insta::assert_snapshot!(format!(
        "{adapter}\n{}",
        folder.run_with_input("simulate spec.spl --prompt", "A\nM(2)\nM(1)\n")
    ));
}

#[test]
fn a_nets_tree_sends_configures_and_asserts_with_its_verdict() {
    for (otherwise, verdict) in [("fail", "fail"), ("inconc", "inconclusive"), ("error", "error")] {
        let net = format!(
            "features App {{ optional {{ Online }} }}
             net N {{ place P = 1, Q; transition T: P -> Q if Online {{ action tap(1); disable Online; assert shown(2) else {otherwise}; }} }}"
        );
        let adapter = script(
            r#"*reset*) echo '{"ok":true}';; *assert*) echo "$line" >&2; echo '{"ok":false,"saw":"3"}';;
            *) echo "$line" >&2; echo '{"ok":true}';;"#,
        );
        let run = folder(&net).with("adapter.sh", adapter).run("run spec.spl --no-shrink --json -- sh adapter.sh");
        assert_eq!(each(&run, "/verdict"), [verdict], "{run}");
        let requests = run.stderr.lines().filter(|line| line.starts_with('{')).sorted().collect_vec();
        let sent =
            [r#"{"action":"tap","args":[1]}"#, r#"{"assert":"shown","args":[2]}"#, r#"{"configure":{"Online":false}}"#];
        assert_eq!(requests, sent, "{run}");
    }
}
