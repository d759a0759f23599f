//! The scenarios of random BPMN processes, against a token game that follows the standard's rules for gateways.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::diagrams::bpmn;
use crate::command::Folder;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Task,
    Exclusive,
    Parallel,
    Inclusive,
}

/// Node 0 starts. Flows go from a lower number to a higher one.
struct Process {
    nodes: Vec<Kind>,
    flows: Vec<(usize, usize)>,
}

type Trace = Vec<usize>;

impl Process {
    /// Splits and joins need not nest, nor be of one kind.
    fn random(random: &mut fastrand::Rng) -> Self {
        let (mut nodes, mut flows, mut open) = (vec![Kind::Task], Vec::new(), vec![0]);
        for turn in 0..random.usize(2..6) {
            let kind = [Kind::Exclusive, Kind::Parallel, Kind::Inclusive, Kind::Inclusive][random.usize(..4)];
            let joins = open.len() > 1 && (turn > 2 || random.bool());
            random.shuffle(&mut open);
            let inputs = if joins { random.usize(2..=open.len()) } else { 1 };
            flows.extend(open.drain(..inputs).map(|from| (from, nodes.len())));
            let gateway = nodes.len();
            nodes.push(if joins && random.bool() { Kind::Inclusive } else { kind });
            for _ in 0..if joins { 1 } else { 2 } {
                flows.push((gateway, nodes.len()));
                open.push(nodes.len());
                nodes.push(Kind::Task);
            }
        }
        Self { nodes, flows }
    }

    fn text(&self) -> String {
        let tags = ["task", "exclusiveGateway", "parallelGateway", "inclusiveGateway"];
        let nodes = self.nodes.iter().enumerate().map(|(at, &kind)| format!("{} n{at}", tags[kind as usize]));
        nodes.chain(self.flows.iter().map(|(from, to)| format!("n{from} > n{to}"))).join("; ")
    }

    fn leads(&self, flow: usize, goal: usize, avoiding: usize) -> bool {
        let node = self.flows[flow].1;
        flow == goal || node != avoiding && self.exits(node).into_iter().any(|next| self.leads(next, goal, avoiding))
    }

    fn exits(&self, node: usize) -> Vec<usize> {
        self.flows.iter().positions(|flow| flow.0 == node).collect()
    }

    /// The tokens that a node takes, if it can fire.
    fn takes(&self, node: usize, tokens: &[usize]) -> Option<Vec<usize>> {
        let (full, empty): (Vec<_>, Vec<_>) =
            self.flows.iter().positions(|flow| flow.1 == node).partition(|flow| tokens.contains(flow));
        let reaches = |token: usize, inputs: &[usize]| inputs.iter().any(|&input| self.leads(token, input, node));
        let waits = match self.nodes[node] {
            Kind::Parallel => !empty.is_empty(),
            Kind::Inclusive => tokens.iter().any(|&token| reaches(token, &empty) && !reaches(token, &full)),
            _ => return full.first().map(|&first| vec![first]),
        };
        (!waits && !full.is_empty()).then_some(full)
    }

    /// Adds every order of tasks that ends with no token left. `None` if a node can fire twice.
    fn play(&self, tokens: &[usize], fired: &mut Trace, seen: &mut BTreeSet<(Trace, Trace)>) -> Option<()> {
        let tasks = fired.iter().copied().filter(|&node| self.nodes[node] == Kind::Task).collect();
        if !seen.insert((tokens.iter().copied().sorted().collect(), tasks)) {
            return Some(());
        }
        for (node, taken) in (0..self.nodes.len()).filter_map(|node| Some((node, self.takes(node, tokens)?))) {
            (!fired.contains(&node) && tokens.iter().all_unique()).then_some(())?;
            let exits = self.exits(node);
            let ways = match self.nodes[node] {
                Kind::Exclusive => exits.into_iter().map(|exit| vec![exit]).collect(),
                Kind::Inclusive => exits.into_iter().powerset().skip(1).collect(),
                _ => vec![exits],
            };
            fired.push(node);
            for given in ways {
                let next = tokens.iter().copied().filter(|token| !taken.contains(token)).chain(given).collect_vec();
                self.play(&next, fired, seen)?;
            }
            fired.pop();
        }
        Some(())
    }

    fn traces(&self) -> Option<BTreeSet<Trace>> {
        let mut seen = BTreeSet::new();
        self.play(&self.exits(0), &mut vec![0], &mut seen)?;
        Some(seen.into_iter().filter(|(tokens, _)| tokens.is_empty()).map(|(_, trace)| trace).collect())
    }
}

#[test]
fn scenarios_are_the_runs_of_the_token_game() {
    let (folder, mut compared) = (Folder::new(), 0);
    for seed in 0..200 {
        let process = Process::random(&mut fastrand::Rng::with_seed(seed));
        let Some(traces) = process.traces().filter(|traces| !traces.is_empty()) else { continue };
        folder.write("random.bpmn", bpmn(&process.text()));
        let run = folder.run("build random.bpmn --json");
        if run.stderr.contains("an inclusive join that") {
            continue;
        }
        let suite = run.ends_with(0).json();
        let number = |step: &serde_json::Value| step["action"].as_str()?.strip_prefix('n')?.parse().ok();
        let trace = |test: &serde_json::Value| test["steps"].as_array().unwrap().iter().filter_map(number).collect();
        let scenarios: BTreeSet<Trace> = suite["tests"].as_array().unwrap().iter().map(trace).collect();
        let tasks = |traces: &BTreeSet<Trace>| -> BTreeSet<BTreeSet<usize>> {
            traces.iter().map(|trace| trace.iter().copied().collect()).collect()
        };
        assert!(scenarios.is_subset(&traces), "{}: {scenarios:?}", process.text());
        assert_eq!(tasks(&scenarios), tasks(&traces), "{}", process.text());
        compared += 1;
    }
    assert!(compared > 100, "{compared}");
}
