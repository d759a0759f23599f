//! The dynamic part: test cases and test steps.
//!
//! In TTCN-2 a line's successor is one level deeper, and its alternatives are on its own level. Nothing can follow a set
//! of alternatives as a whole, so each choice and loop is a local tree, which its place in the sequence attaches.

use itertools::{Itertools, chain};

use super::expression::{Code, Literal, applied};
use super::{LIBRARY, Mp};
use crate::emit::tbe::{Branch, Case, Event, Expr, Node, Tbe, Tree, Verdict};

pub struct TestStep {
    pub heading: String,
    objective: String,
    /// The step's own tree, which has no header, and its local ones.
    trees: Vec<(String, Vec<Line>)>,
}

#[derive(Clone, Default)]
struct Line {
    level: usize,
    text: String,
    constraint: String,
    verdict: String,
    label: String,
    comment: String,
}

impl Line {
    fn new(level: usize, text: impl Into<String>) -> Self {
        Self { level, text: text.into(), ..Self::default() }
    }
}

impl TestStep {
    fn plain(heading: &str, objective: &str, lines: impl IntoIterator<Item = Line>) -> Self {
        Self {
            heading: heading.into(),
            objective: objective.into(),
            trees: vec![(String::new(), Vec::from_iter(lines))],
        }
    }
}

pub fn steps(tbe: &Tbe) -> Vec<TestStep> {
    let own = tbe.steps.iter().map(|tree| step(tbe, tree));
    own.chain(for_gates(tbe)).chain(LIBRARY.split("\n\n").map(ready_made)).collect()
}

fn ready_made(text: &str) -> TestStep {
    let mut rows = text.lines().map(|row| row.split('|').map(str::trim).pad_using(5, |_| "").collect_vec());
    let heading = rows.next().unwrap_or_default();
    let line = |row: Vec<&str>| Line {
        constraint: row[2].into(),
        verdict: row[3].into(),
        label: row[4].into(),
        ..Line::new(row[0].parse().unwrap_or_default(), row[1])
    };
    TestStep::plain(heading[0], heading[1], rows.map(line))
}

/// The steps that have a line for each gate.
fn for_gates(tbe: &Tbe) -> [TestStep; 3] {
    let (gates, count) = (|| tbe.gates.keys(), tbe.gates.len());
    let components = gates().map(|gate| format!("PTC_{gate}: f_gate(PCO_{gate}, CP_{gate}, CO_{gate})"));
    let create = Line::new(0, format!("CREATE({})", components.format(", ")));
    let reset = gates().take(1).map(|gate| Line::new(1, format!("+f_reset(CO_{gate}, p_test)")));
    let stop = |(level, gate)| Line { constraint: "cm_stop".into(), ..Line::new(level, format!("CO_{gate} ! Stop")) };
    let done = Line { verdict: "R".into(), ..Line::new(count, "?DONE()") };
    [
        TestStep::plain(
            "f_preamble(p_test: GeneralString)",
            "Creates a PTC for each gate, and brings the system to its start.",
            [create].into_iter().chain(reset),
        ),
        TestStep::plain("f_postamble", "Ends the PTCs and the test case.", gates().enumerate().map(stop).chain([done])),
        TestStep::plain(
            "f_otherwise",
            "Any output at any gate.",
            gates().map(|gate| Line::new(0, format!("CP_{gate} ? OTHERWISE"))),
        ),
    ]
}

fn step(tbe: &Tbe, tree: &Tree) -> TestStep {
    let mut printer = Printer { tbe, trees: vec![Default::default()] };
    printer.sequence(&tree.body, 0, 0);
    if tree.body.is_empty() {
        printer.trees[0].1.push(Line::new(0, "[TRUE]"));
    }
    TestStep { heading: tree.id.to_string(), objective: tree.doc.join("\n"), trees: printer.trees }
}

struct Printer<'a> {
    tbe: &'a Tbe,
    trees: Vec<(String, Vec<Line>)>,
}

impl Printer<'_> {
    /// Adds lines to the tree with this index, which is also the number of its label.
    fn sequence(&mut self, body: &[Node], tree: usize, level: usize) {
        for (node, level) in body.iter().zip(level..) {
            let mut comment = String::new();
            let text = match node {
                Node::Attach(step, args) => format!("+{}", applied(self.tbe, step, args)),
                Node::Assign(variable, value) => format!("({variable} := {})", Code(self.tbe, value)),
                Node::Repeat => format!("-> L{tree}"),
                Node::End(verdict, reason) => {
                    comment.clone_from(reason);
                    if *verdict == Verdict::Fail { "+f_fail" } else { "+f_inconc" }.to_owned()
                }
                Node::If(qualifier, body) => self.local("if", |printer, tree| printer.test(qualifier, body, tree)),
                Node::While(qualifier, body) => self.local("while", |printer, tree| {
                    printer.test(qualifier, &[&body[..], &[Node::Repeat]].concat(), tree);
                }),
                Node::Alt(branches) => {
                    self.local("alt", |printer, tree| branches.iter().for_each(|branch| printer.branch(branch, tree)))
                }
            };
            self.trees[tree].1.push(Line { comment, ..Line::new(level, text) });
        }
    }

    /// Makes a local tree, and gives the line that attaches it.
    fn local(&mut self, kind: &str, fill: impl FnOnce(&mut Self, usize)) -> String {
        let tree = self.trees.len();
        self.trees.push((format!("lt_{kind}_{tree}"), Vec::new()));
        fill(self, tree);
        let (header, lines) = &mut self.trees[tree];
        if lines.iter().any(|line| line.text.starts_with("->")) {
            lines[0].label = format!("L{tree}");
        }
        format!("+{header}")
    }

    fn test(&mut self, qualifier: &Expr, body: &[Node], tree: usize) {
        self.trees[tree].1.push(Line::new(0, format!("[{}]", Code(self.tbe, qualifier))));
        self.sequence(body, tree, 1);
        self.trees[tree].1.push(Line::new(0, "[TRUE]"));
    }

    fn branch(&mut self, branch: &Branch, tree: usize) {
        let qualifier = match &branch.qualifier {
            Expr::Boolean(true) => String::new(),
            qualifier => format!(" [{}]", Code(self.tbe, qualifier)),
        };
        let (text, constraint) = match &branch.event {
            Event::Receive(gate, constraint) => (
                format!("CP_{gate} ? Seen{qualifier} (vc_seen := Seen.content)"),
                format!("cm_seen({})", Code(self.tbe, constraint)),
            ),
            Event::Otherwise => ("+f_otherwise".to_owned(), String::new()),
            Event::Timeout => (format!("?TIMEOUT t_guard{qualifier}"), String::new()),
        };
        self.trees[tree].1.push(Line { constraint, comment: branch.role.word().into(), ..Line::new(0, text) });
        self.sequence(&branch.body, tree, 1);
    }
}

pub fn write(tbe: &Tbe, steps: &[TestStep], mp: &mut Mp) {
    if !tbe.cases.is_empty() {
        mp.part("TestCases", |mp| {
            tbe.cases.iter().for_each(|case| mp.table("TestCase", |mp| write_case(tbe, case, mp)))
        });
    }
    let write_step = |step: &TestStep, mp: &mut Mp| {
        mp.field("TestStepId", &step.heading);
        mp.field("TestStepRef", format_args!("{}/", tbe.id));
        mp.text("Objective", &step.objective);
        mp.field("DefaultsRef", "");
        write_trees(&step.trees, mp);
    };
    mp.part("TestStepLibrary", |mp| steps.iter().for_each(|step| mp.table("TestStep", |mp| write_step(step, mp))));
}

fn write_case(tbe: &Tbe, case: &Case, mp: &mut Mp) {
    mp.field("TestCaseId", &case.id);
    mp.field("TestGroupRef", format_args!("{}/", tbe.id));
    mp.text("TestPurpose", &case.doc.join("\n"));
    mp.field("Configuration", "Gates");
    mp.field("DefaultsRef", "");
    mp.field("SelectExprId", format_args!("S{}", case.id));
    let steps = case.steps.iter().map(|&step| format!("+{}", tbe.steps[step].id));
    let inputs = (!case.inputs.is_empty()).then(|| format!("+{}", applied(tbe, "f_inputs", &case.inputs)));
    let texts = chain!(inputs, [format!("+f_preamble({})", Literal(&case.name))], steps, ["+f_pass".into()]);
    write_trees(&[(String::new(), texts.enumerate().map(|(level, text)| Line::new(level, text)).collect())], mp);
}

fn write_trees(trees: &[(String, Vec<Line>)], mp: &mut Mp) {
    let write_line = |line: &Line, mp: &mut Mp| {
        mp.field("LabelId", &line.label);
        mp.field("Line", format_args!("[{}] {}", line.level, line.text));
        mp.field("Cref", &line.constraint);
        mp.field("VerdictId", &line.verdict);
        if !line.comment.is_empty() {
            mp.text("Comment", &line.comment);
        }
    };
    mp.part("BehaviourDescription", |mp| {
        for (header, lines) in trees {
            if !header.is_empty() {
                mp.field("Header", header);
            }
            lines.iter().for_each(|line| mp.part("BehaviourLine", |mp| write_line(line, mp)));
        }
    });
}
