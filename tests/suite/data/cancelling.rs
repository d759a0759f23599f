//! `cover = cancellations`.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

use crate::command::{Folder, list};

const OVEN: &str = "machine Oven {
  timer Done = 30ms..40ms;
  initial final state Idle { start -> Baking { start Done; } }
  state Baking { timeout Done / ding -> Idle; stop -> Idle { cancel Done; } }
}";

const LINK: &str = "entity Link {
  gate user;
  message Open, Close, Lost;
  timer Done = 30ms..40ms;
  initial final state Idle { user ?Open -> Up { start Done; } }
  state Up { timeout Done >> user !Lost -> Idle; user ?Close -> Idle { cancel Done; } }
}";

#[test]
fn only_a_test_that_waits_finds_a_timer_that_is_left_running() {
    for (spec, expiry) in [(OVEN, "timeout Done / ding;"), (LINK, "timeout Done >> user !Lost;")] {
        let faulty = spec.replace("{ cancel Done; }", ";").replace("state Idle {", &format!("state Idle {{ {expiry}"));
        let folder = Folder::new().with("right.spl", spec).with("faulty.spl", faulty);
        let run = |criterion: &str, system: &str| {
            let splc = env!("CARGO_BIN_EXE_splc");
            folder.run(&format!("run right.spl --cover {criterion} --settle 0s --time-scale 5 -- '{splc}' simulate {system} --time-scale 5"))
        };
        run("states", "faulty.spl").ends_with(0);
        run("cancellations", "right.spl").ends_with(0);
        let failed = run("cancellations", "faulty.spl").ends_with(4);
        assert!(
            ["since Done is cancelled", "{ cancel Done; }"].iter().all(|it| failed.stdout.contains(it)),
            "{failed}"
        );
    }
}

#[test]
fn saved_waits_are_read_back() {
    for (spec, format) in iproduct!([OVEN, LINK], ["json", "traces"]) {
        let folder = Folder::new().with("a.spl", spec);
        folder.write("saved", folder.run(&format!("build a.spl --cover cancellations --emit {format}")).stdout);
        let measured = folder.run("cover a.spl --tests saved --cover cancellations --json").ends_with(0).json();
        assert_eq!(measured["coverage"]["covered"], 1, "{measured}");
        let extended = folder.run("build a.spl --extend ./saved --emit traces").ends_with(0);
        assert!(extended.stdout.contains("!timeout Done"), "{extended}");
    }
}

#[test]
fn a_test_says_which_race_it_bets_on() {
    let spec = "machine M { timer A = 10ms..30ms; timer B = 20ms..40ms;
      initial state S { go -> T { start A; start B; } } state T { timeout A / a -> U; timeout B / b -> U; } state U; }";
    let suite = Folder::new().with("a.spl", spec).run("build a.spl --json").ends_with(0).json();
    let races = list(&suite["tests"]).iter().map(|test| test["races"].to_string()).sorted().join(" ");
    assert_eq!(races, r#"["A"] ["B"] null"#);
}

#[test]
fn short_waits_add_up_or_leave_the_goal_undecided() {
    let coverage = |session: &str, beat: &str| {
        let spec = format!(
            "machine M {{ timer Session = {session}; timer Beat = {beat};
          initial state New {{ login -> In {{ start Session; start Beat; }} }}
          state In {{ logout -> Out {{ cancel Session; }} timeout Session / bye -> Out; }}
          state Out {{ timeout Beat / ping {{ start Beat; }} }} }}"
        );
        Folder::new().with("a.spl", spec).run("build a.spl --cover cancellations --json").json()["coverage"].clone()
    };
    assert_eq!(coverage("60s", "1s")["covered"], 1);
    assert_eq!(coverage("36000s", "1ms")["undecided"], 1);
}

#[test]
fn a_wait_kills_the_mutant_that_does_not_cancel() {
    let folder = Folder::new().with("a.spl", OVEN.replace("state Idle {", "state Idle { timeout Done / ding;"));
    let fate = |criterion: &str| {
        let score = folder.run(&format!("mutate a.spl --cover {criterion} --json")).ends_with(0).json();
        list(&score["survivors"])
            .iter()
            .find(|it| it["change"] == "does not cancel Done")
            .map(|it| it["test"].is_object())
    };
    assert_eq!([fate("transitions"), fate("cancellations")], [Some(true), None]);
}

const STATES: usize = 3;
const MILLISECONDS: [u32; 2] = [170, 30];

/// An input is `None`, and a timeout its timer. For each timer, the block starts it, cancels it, or leaves it.
struct Rule {
    from: usize,
    to: usize,
    timeout: Option<usize>,
    starts: [Option<bool>; 2],
}

/// By rule and timer. It follows every run, with the time that each timer has left and one cancellation to wait out.
fn possible(rules: &[Rule]) -> BTreeSet<(usize, usize)> {
    let (mut met, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let mut open = vec![(0, [None::<u32>; 2], None::<(usize, usize, u32)>)];
    while let Some(situation @ (state, left, lapse)) = open.pop() {
        if !seen.insert(situation) {
            continue;
        }
        met.extend(lapse.filter(|&(.., rest)| rest == 0 || left == [None; 2]).map(|(rule, timer, _)| (rule, timer)));
        for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.from == state) {
            let Some(passed) = rule.timeout.map_or(Some(0), |timer| left[timer]) else { continue };
            if left.iter().flatten().any(|&other| other < passed) {
                continue;
            }
            let waited = [0, 1].map(|timer| left[timer].filter(|_| rule.timeout != Some(timer)).map(|it| it - passed));
            let after =
                [0, 1].map(|it| rule.starts[it].map_or(waited[it], |starts| starts.then_some(MILLISECONDS[it])));
            let kept = lapse.filter(|&(_, timer, _)| after[timer].is_none());
            let kept = kept.map(|(by, timer, rest)| (by, timer, rest.saturating_sub(passed)));
            open.push((rule.to, after, kept));
            for (timer, rest) in
                [0, 1].into_iter().filter_map(|it| Some((it, waited[it].filter(|_| after[it].is_none())?)))
            {
                open.push((rule.to, after, Some((index, timer, rest.max(1)))));
            }
        }
    }
    met.retain(|&(_, timer)| rules.iter().any(|rule| rule.timeout == Some(timer)));
    met
}

fn spec(rules: &[Rule]) -> String {
    let states = (0..STATES).map(|state| {
        let own = rules.iter().enumerate().filter(|(_, rule)| rule.from == state).map(|(index, rule)| {
            let verb =
                |timer: usize| Some(format!("{} T{timer};", if rule.starts[timer]? { "start" } else { "cancel" }));
            let trigger = rule.timeout.map_or(format!("i{index}"), |timer| format!("timeout T{timer}"));
            format!("r{index}: {trigger} / o{index} -> S{} {{ {} }}", rule.to, (0..2).filter_map(verb).join(" "))
        });
        format!("{} state S{state} {{ {} }}", if state == 0 { "initial" } else { "" }, own.format(" "))
    });
    let [long, short] = MILLISECONDS;
    format!("machine M {{ timer T0 = {long}ms; timer T1 = {short}ms;\n{}\n}}", states.format("\n"))
}

#[test]
fn the_covered_cancellations_are_those_that_brute_force_finds() {
    let (folder, mut covered) = (Folder::new(), 0);
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let rules = iproduct!(0..STATES, [None, None, Some(0), Some(1)]).filter_map(|(from, timeout)| {
            let starts = [(); 2].map(|()| [None, Some(true), Some(false)][rng.usize(..3)]);
            (rng.usize(..4) > 0).then(|| Rule { from, to: rng.usize(..STATES), timeout, starts })
        });
        let rules = rules.collect_vec();
        folder.write("a.spl", spec(&rules));
        let suite = folder.run("build a.spl --cover cancellations --json").ends_with(0).json();
        let goals = list(&suite["goals"]).iter().filter(|goal| goal["outcome"] != "infeasible");
        let name = |(rule, timer): (usize, usize)| format!("S{}.r{rule} cancels T{timer}", rules[rule].from);
        let expected: BTreeSet<String> = possible(&rules).into_iter().map(name).collect();
        assert_eq!(
            goals.map(|it| it["goal"].as_str().unwrap().to_owned()).collect::<BTreeSet<_>>(),
            expected,
            "{}",
            spec(&rules)
        );
        assert_eq!(suite["coverage"]["covered"], expected.len());
        covered += expected.len();
    }
    assert!(covered > 100, "{covered}");
}
