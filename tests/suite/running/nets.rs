//! A net's commands, against scripts and against the net itself.

use insta::assert_snapshot;

use super::{each, folder, script};

const RADIO: &str = "\
features Phone { optional { Internet } }
product Online { Internet }
net Radio {
  place Live = 1, Shown;
  transition Fetch: Live -> Shown if Internet { action fetch(\"news\", 2); assert page(News) else inconc; }
  transition Drop: Shown -> Live { disable Internet; action airplaneMode(); assert icon(Plane); }
}
suite All for Radio { cover = transitions, refusals; products = Online; }
";

#[test]
fn an_adapter_gets_each_command_in_order() {
    let adapter = "*reset*) n=0; echo '{\"ok\":true}';;
*) echo \"$line\" >> log; case $line in *fetch*) n=$((n+1));; esac
   if [ $n = 2 ]; then echo '{\"refused\":true}'; else echo '{\"ok\":true}'; fi;;";
    let folder = folder(RADIO).with("adapter.sh", script(adapter));
    folder.run("run spec.spl -- sh adapter.sh").ends_with(0);
    assert_snapshot!(folder.read("log"));
}

#[test]
fn an_assertion_gives_its_own_verdict() {
    for (check, verdict, status) in [("page", "inconclusive", 5), ("icon", "fail", 4)] {
        let folder =
            folder(RADIO).with("adapter.sh", script(&format!("*{check}*) echo '{{\"ok\":false,\"saw\":\"no\"}}';;")));
        let run = folder.run("run spec.spl --json -- sh adapter.sh").ends_with(status);
        assert_eq!(each(&run, "/verdict"), [verdict]);
    }
}

#[test]
fn the_simulator_follows_its_features_as_they_change() {
    let folder = folder(RADIO);
    folder.write("saved.json", folder.run("build spec.spl --json").ends_with(0).stdout);
    folder.run("run spec.spl --tests saved.json -- ./splc simulate spec.spl").ends_with(0);
    assert_eq!(folder.run("cover spec.spl --suite All --tests saved.json --json").json()["coverage"]["covered"], 3);
    folder.write("stuck.spl", RADIO.replace("Shown if Internet", "Shown"));
    folder.run("run spec.spl -- ./splc simulate stuck.spl").ends_with(4);
    assert_snapshot!(folder.run_with_input("simulate spec.spl --product Online --prompt", "Fetch\nDrop\nFetch\n"));
}

#[test]
fn the_simulator_follows_a_source_that_no_tester_sees() {
    let net = "net N { place P; transition make: () -> P; transition take: 3 * P -> () { action take; } }";
    folder(net).run("run spec.spl -- ./splc simulate spec.spl").ends_with(0);
}
