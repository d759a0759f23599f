//! What `check` says about wrong types, and about faults that show only on a run.

use insta::assert_snapshot;

use crate::command::{Folder, Run};

fn check(spec: &str) -> Run {
    Folder::new().with("m.spl", spec).run("check m.spl").ends_with(1)
}

#[test]
fn type_errors() {
    assert_snapshot!(check(
        r#"enum Coin { Dime, Quarter }
const Price = 30;
machine M {
  var credit: int 0..60 = 70;
  var paid: bool = false;
  timer Wait = 30;
  initial state S {
    insert(coin: Coin) when coin == 10;
    refund(coin: Con);
    order when Price;
    name(who: text) when who < "m";
    top { paid := payd; }
    raise { Price := 40; }
    rest { start paid; }
    one / show(1);
    two / show(true);
  }
}"#
    ));
}

#[test]
fn an_overflow_shows_a_product_and_the_shortest_trace() {
    assert_snapshot!(check(
        "features R { optional { Bonus } }
machine M {
  var credit: int 0..60 = 0;
  initial state S {
    dime when credit < 50 { credit := credit + 10; }
    quarter when credit <= 35 { credit := credit + (Bonus ? 35 : 25); }
  }
}"
    ));
}

#[test]
fn a_division_by_zero_shows_a_product_and_the_shortest_trace() {
    assert_snapshot!(check(
        "features R { optional { Leave } }
machine M {
  var guests: int 0..2 = 2;
  initial state S {
    leave if Leave when guests > 0 { guests := guests - 1; }
    split(bill: int 1..100000) / share(bill / guests);
  }
}"
    ));
}

#[test]
fn a_broken_invariant_shows_a_product_and_the_shortest_trace() {
    assert_snapshot!(check(
        "features R { optional { Override } }
machine Door { initial state Shut { open -> Open when !Motor.Running || Override; } state Open { close -> Shut; } }
machine Motor {
  invariant !(Motor.Running && Door.Open);
  initial state Still { go -> Running when Door.Shut; }
  state Running { stop -> Still; }
}
machine Lift = Door || Motor;"
    ));
}

#[test]
fn a_fault_that_only_one_wide_value_causes_is_found() {
    let run = check("machine M { initial state S { put(n: int 0..4294967295) / show(1 / (n - 123456789)); } }");
    assert!(run.stderr.contains("E031") && run.stderr.contains("put(123456789)"), "{run}");
}

#[test]
fn a_wide_value_that_another_part_cannot_take_is_found() {
    let run = check(
        "machine A { initial state S { put(n: int 0..4294967295) / pass(n); } }
        machine B { initial state S { pass(n: int 0..10); } }
        machine Both = A || B;",
    );
    assert!(run.stderr.contains("[E030] Error: `pass` can leave its range"), "{run}");
}

#[test]
fn deliveries_in_a_circle() {
    assert_snapshot!(check(
        "machine A { initial state S { serve / ping; pong / ping; } }
machine B { initial state S { ping / pong; } }
machine Both = A || B;"
    ));
}

#[test]
fn a_guard_that_keeps_the_range_is_proof_enough_in_a_large_model() {
    let spec = |guard: &str| {
        format!(
            "machine M {{ var n: int 0..4000000000 = 0;
               initial state S {{ set(x: int 0..4000000000) {{ n := x; }} up when {guard} {{ n := n + 1; }} }} }}"
        )
    };
    let check = |guard| crate::command::Folder::new().with("m.spl", spec(guard)).run("check --deny-warnings m.spl");
    check("n < 4000000000").ends_with(0);
    let unsafe_ = check("n > 5").ends_with(1);
    assert!(unsafe_.stderr.contains("[E030]") && unsafe_.stderr.contains("after set(4000000000), up"), "{unsafe_}");
}
