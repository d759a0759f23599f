//! Machines with features, data or parts.

use serde_json::json;

use super::{lines, repeat, rng};

const FEATURES: usize = 200;

/// About what a state of a `ring` takes.
pub const BYTES_OF_A_STATE: usize = 160;

pub fn roles(state: usize) -> &'static str {
    if state == 0 { "initial final " } else { "" }
}

/// A ring of states, each with three short cuts that need one feature and exclude another.
pub fn ring(states: usize) -> String {
    let mut rng = rng();
    let body = lines(states, |state| {
        let jumps = lines(3, |input| {
            let (target, on, off) = (rng.usize(..states), rng.usize(..FEATURES / 2), rng.usize(FEATURES / 2..FEATURES));
            format!("    jump{input} / ok -> S{target} if F{on} && !F{off};")
        });
        format!("  {}state S{state} {{\n    next -> S{};\n{jumps}\n  }}", roles(state), (state + 1) % states)
    });
    format!("features Root {{ optional {{ {} }} }}\nmachine Ring {{\n{body}\n}}\n", repeat(FEATURES, "F#", ", "))
}

/// A binary tree whose leaves lead back to the root, so that it has as many paths as leaves. Each has a requirement.
pub fn tree(leaves: usize) -> String {
    let body = lines(2 * leaves - 1, |state| {
        let steps = if state < leaves - 1 {
            format!("left / ok -> S{}; right / ok -> S{};", 2 * state + 1, 2 * state + 2)
        } else {
            format!("back / done -> S0 #REQ-{state};")
        };
        format!("  {}state S{state} {{ {steps} }}", roles(state))
    });
    format!("features Root {{ optional {{ Extra }} }}\nproduct Plain {{}}\nmachine Tree {{\n{body}\n}}\n")
}

pub fn counter(top: usize) -> String {
    format!(
        "machine Counter {{ var n: int 0..{top} = 0;
        initial state Counting {{ up when n < {top} {{ n := n + 1; }} stop -> Done when n == {top}; }} state Done; }}"
    )
}

/// A ring in which each step needs an argument of its own.
pub fn guarded(states: usize) -> String {
    let body = lines(states, |state| {
        let (roles, next) = (roles(state), (state + 1) % states);
        format!("  {roles}state S{state} {{ go(x: int 0..1000000) / ok(x) -> S{next} when x * 3 > {state}; }}")
    });
    format!("machine Guarded {{\n{body}\n}}\n")
}

/// A ring of requests, each of which is answered in time or not.
pub fn timed(requests: usize) -> String {
    let body = lines(requests, |at| {
        let (roles, next) = (roles(at), (at + 1) % requests);
        format!(
            "  {roles}state S{at} {{ ask -> W{at} {{ start T; }} skip -> S{next}; }}
  state W{at} {{ answer -> S{next} {{ cancel T; }} timeout T / late -> S{at}; }}"
        )
    });
    format!("machine Timed {{\n  timer T = 1s..2s;\n{body}\n}}\n")
}

/// Rings of ten states, with short cuts that need two other rings to be in given states.
pub fn parts(count: usize) -> String {
    let machines = lines(count, |part| {
        let states = lines(10, |state| {
            let guard = format!("P{}.S{state} && P{}.S{}", (part + 1) % count, (part + 2) % count, (state + 4) % 10);
            let (roles, next, far) = (roles(state), (state + 1) % 10, (3 * state + 1) % 10);
            format!("  {roles}state S{state} {{ next{part} -> S{next}; jump{part} -> S{far} when {guard}; }}")
        });
        format!("machine P{part} {{\n{states}\n}}")
    });
    format!("{machines}\nmachine All = {};\n", repeat(count, "P#", " || "))
}

/// It has a thousand paths of three steps.
pub fn lock() -> String {
    let states =
        lines(3, |at| format!("state S{at} {{ {} }}", repeat(10, &format!("d# / ok(#) -> S{};", at + 1), " ")));
    format!("machine Lock {{ initial {states} final state S3; }}")
}

/// The source, input and target of each transition of a ring with three short cuts from each state.
fn arcs(states: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let mut rng = rng();
    let target = move |(state, input)| match input {
        0 => (state, input, (state + 1) % states),
        _ => (state, input, rng.usize(..states)),
    };
    itertools::iproduct!(0..states, 0..4).map(target)
}

fn vibes_with(root: &str, attribute: &str, states: usize) -> String {
    let mut arcs = arcs(states);
    let body = lines(states, |state| {
        let transition = |(_, input, to)| format!("<transition action='a{input}' target='s{to}' {attribute}/>\n");
        format!("<state id='s{state}'>\n{}</state>", arcs.by_ref().take(4).map(transition).collect::<String>())
    });
    format!("<{root}><start>s0</start><states>\n{body}\n</states></{root}>\n")
}

pub fn vibes(states: usize) -> String {
    vibes_with("fts", "fexpression='A &amp;&amp; !B'", states)
}

pub fn vibes_usage(states: usize) -> String {
    vibes_with("usageModel", "proba='0.25'", states)
}

pub fn graphwalker(states: usize) -> String {
    let vertex = |state| json!({ "id": format!("n{state}"), "name": format!("v_{state}") });
    let edge = |(from, input, to)| {
        let [id, name, from, to] =
            [format!("e{from}_{input}"), format!("e_{input}"), format!("n{from}"), format!("n{to}")];
        json!({
            "id": id, "name": name, "sourceVertexId": from, "targetVertexId": to,
            "guard": "!shut", "actions": ["shut = false;"],
        })
    };
    let (vertices, edges): (Vec<_>, Vec<_>) = ((0..states).map(vertex).collect(), arcs(states).map(edge).collect());
    json!({ "models": [{ "name": "Ring", "startElementId": "n0", "vertices": vertices, "edges": edges }] }).to_string()
}
