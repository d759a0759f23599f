//! Machines with data, timers and parts.

use super::{each, folder, script};

const COFFEE: &str = "
enum Coin { Dime, Quarter }
machine Coffee {
  var credit: int 0..60 = 0;
  timer Forgotten = 200ms..600ms;
  initial final state Idle {
    insert(coin: Coin) / show(credit + 10) when coin == Dime && credit < 20 { credit := credit + 10; }
    order / pour, beep -> Serving when credit >= 20 { credit := 0; start Forgotten; }
  }
  state Serving { timeout Forgotten / alarm -> Rinsing; }
  state Rinsing { _ / rinse -> Idle; }
}
machine Siren { initial state Quiet { beep / howl; } }
machine Station = Coffee || Siren;
";

#[test]
fn values_timers_and_parts_pass_and_their_faults_fail() {
    let cases = [
        ("", "", ""),
        ("show(credit + 10)", "show(credit)", "show(0)"),
        ("200ms..600ms", "1ms..2ms", "alarm"),
        ("200ms..600ms", "60s..70s", "no output in time"),
        ("beep / howl", "beep / hum", "pour, hum"),
    ];
    for (right, wrong, actual) in cases {
        let folder = folder(COFFEE).with("other.spl", COFFEE.replace(right, wrong));
        let line =
            "run spec.spl --model Station --slack 1s --no-shrink --json -- ./splc simulate other.spl --model Station";
        let run = folder.run(line).ends_with(if wrong.is_empty() { 0 } else { 4 });
        assert!(each(&run, "/problem/actual").iter().any(|seen| seen.starts_with(actual)), "{run}");
    }
}

#[test]
fn a_timer_without_outputs_is_waited_out() {
    let spec = "machine M { timer T = 50ms..60ms;
        initial final state A { go -> B { start T; } } state B { timeout T -> C; } state C { back / done -> A; } }";
    let folder = folder(spec).with("slow.spl", spec.replace("50ms..60ms", "50s..60s"));
    folder.run("run spec.spl --slack 500ms -- ./splc simulate spec.spl").ends_with(0);
    folder.run("run spec.spl -- ./splc simulate slow.spl").ends_with(4);
    folder
        .run("run slow.spl --time-scale 0.001 --slack 500ms -- ./splc simulate slow.spl --time-scale 0.001")
        .ends_with(0);
}

#[test]
fn an_unspecified_input_may_be_refused_or_ignored() {
    let folder = folder("machine M { initial state A { a -> B; } state B { b -> A; } }")
        .with("silent.sh", script(""))
        .with("loud.sh", script(r#"*'"action":"b"'*) echo '{"outputs":[{"name":"x"}]}';;"#));
    for (adapter, status) in [("./splc simulate spec.spl", 0), ("sh silent.sh", 0), ("sh loud.sh", 4)] {
        folder.run(&format!("run spec.spl --cover unspecified -- {adapter}")).ends_with(status);
    }
}

#[test]
fn the_prompt_shows_variables_and_timers() {
    let input = "insert(Dime)\ninsert(Quarter)\ninsert(\"Dime\")\ntimeout Forgotten\norder\ntimeout Forgotten\n";
    let run = folder(COFFEE).run_with_input("simulate spec.spl --model Station --prompt --time-scale 1000", input);
    let (before, after) = run.stdout.split_once(" expires in ").unwrap();
    insta::assert_snapshot!(format!("{before}\n{}", after.split_once('\n').unwrap().1));
}
