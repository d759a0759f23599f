//! `splc run --soak`

use super::{DOOR, each, folder, script};

#[test]
fn walks_go_on_for_the_time_given() {
    let run =
        folder(DOOR).run("run spec.spl --product Safe --soak 500ms --json -- ./splc simulate spec.spl --product Safe");
    let summary = run.ends_with(0).json()["summary"].clone();
    assert!(summary["seconds"].as_f64().unwrap() >= 0.5 && summary["steps"].as_u64().unwrap() >= 8, "{summary}");
}

#[test]
fn a_fault_that_shows_only_after_many_steps_ends_the_soak() {
    let spec = "machine Tap { initial state On { drip; flood; } } suite Gentle for Tap { avoid = flood; }";
    let arms = r#"*reset*) count=0; echo '{"ok":true}';;
*flood*) exit;;
*drip*) count=$((count + 1)); if [ $count -gt 40 ]; then echo '{"refused":true}'; else echo '{"ok":true}'; fi;;"#;
    let folder = folder(spec).with("tap.sh", script(arms));
    folder.run("run spec.spl -- sh tap.sh").ends_with(0);
    let run = folder.run("run spec.spl --soak 1h --no-shrink --json -- sh tap.sh").ends_with(4);
    assert_eq!(each(&run, "/verdict").last().unwrap(), "fail");
    assert_eq!(run.json()["results"].as_array().unwrap().last().unwrap()["steps"], 41);
}

#[test]
fn walks_through_an_activity_have_values_that_take_them() {
    let spec = "activity Count { var n: int 0..9 = 0; action Add(x: int 0..99) / sum(n + x) { n := n + 1; } action Stop; decision D;
      initial -> Add -> D; D -> Add when x > 50 && n < 5; D -> Stop else; Stop -> final; }";
    let folder = folder(spec).with("wrong.spl", spec.replace("n < 5", "n < 3"));
    let run = folder.run("run spec.spl --soak 300ms --json -- ./splc simulate spec.spl").ends_with(0);
    assert!(each(&run, "/verdict").len() > 1);
    folder.run("run spec.spl --soak 1h --no-shrink -- ./splc simulate wrong.spl").ends_with(4);
}
