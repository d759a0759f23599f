//! Behaviour trees as TTCN-3, with ETSI's naming conventions.

mod behaviour;
mod bundle;

use std::io::{self, Write};

use itertools::Itertools;

pub use bundle::files;

use self::behaviour::{Code, Literal};
use super::tbe::{Branch, Case, Event, Expr, Id, Node, Pdu, Sort, Tbe, wildcard_name};

/// The module that every suite builds on.
pub(super) const LIBRARY: &str = include_str!("runtime/Splc.ttcn");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    Imported,
    /// The module stands alone.
    Included,
}

pub fn write(tbe: &Tbe, library: Library, out: &mut impl Write) -> io::Result<()> {
    comment(&tbe.doc, "", out)?;
    writeln!(out, "module {} {{", tbe.id)?;
    match library {
        Library::Imported => writeln!(out, "  import from Splc all;")?,
        Library::Included => {
            let inside = LIBRARY.lines().skip_while(|line| !line.starts_with("module ")).skip(1);
            inside.take_while(|&line| line != "}").try_for_each(|line| writeln!(out, "{line}"))?;
        }
    }
    writeln!(out)?;
    tbe.features.keys().try_for_each(|feature| writeln!(out, "  modulepar boolean {feature} := false;"))?;
    write_components(tbe, out)?;
    tbe.messages.iter().try_for_each(|(id, pdu)| write_templates(id, pdu, out))?;
    write_preamble(tbe, out)?;
    for tree in &tbe.steps {
        writeln!(out)?;
        comment(&tree.doc, "  ", out)?;
        writeln!(out, "  function {}() runs on Tester {{", tree.id)?;
        behaviour::write(tbe, &tree.body, 2, out)?;
        writeln!(out, "  }}")?;
    }
    tbe.cases.iter().try_for_each(|case| write_case(tbe, case, out))?;
    writeln!(out, "\n  control {{")?;
    for case in &tbe.cases {
        match &case.condition {
            &Expr::Boolean(true) => writeln!(out, "    execute({}());", case.id)?,
            condition => writeln!(out, "    if ({}) {{ execute({}()); }}", Code(tbe, condition), case.id)?,
        }
    }
    writeln!(out, "  }}\n}}")
}

fn comment(lines: &[String], indent: &str, out: &mut impl Write) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(out, "{indent}// {line}"))
}

fn write_components(tbe: &Tbe, out: &mut impl Write) -> io::Result<()> {
    let ports = tbe.gates.keys().format_with("", |gate, write| write(&format_args!(", pco_{gate}")));
    writeln!(out, "\n  type component Sut {{ port SplcPort adapter{ports}; }}")?;
    writeln!(out, "\n  type component Tester extends Mtc {{")?;
    tbe.gates.keys().try_for_each(|gate| writeln!(out, "    var Ptc {gate};"))?;
    for (variable, &sort) in &tbe.variables {
        let initial = match sort {
            Sort::Boolean => "false",
            Sort::Integer => "0",
            Sort::Number | Sort::Text => "\"\"",
            Sort::Window => "{ 0.0, 0.0 }",
        };
        writeln!(out, "    var {} {variable} := {initial};", type_of(sort))?;
    }
    writeln!(out, "  }}\n")
}

fn type_of(sort: Sort) -> &'static str {
    match sort {
        Sort::Boolean => "boolean",
        Sort::Integer => "integer",
        Sort::Number | Sort::Text => "Text",
        Sort::Window => "Window",
    }
}

/// The alternative of the library's `Value` for a sort.
fn alternative(sort: Sort) -> &'static str {
    match sort {
        Sort::Boolean => "truth",
        Sort::Integer => "number",
        Sort::Text => "text",
        Sort::Number | Sort::Window => "other",
    }
}

fn write_templates(id: &Id, pdu: &Pdu, out: &mut impl Write) -> io::Result<()> {
    let args = pdu.fields.iter().map(|(field, sort)| format!(" {{ {} := {field} }}", alternative(*sort))).join(",");
    let body = format!("{{ {}, {{{args}{}}} }}", Literal(&pdu.name), if args.is_empty() { "" } else { " " });
    let parameters = |kind: &str| {
        let each = pdu.fields.iter().map(|(field, sort)| format!("{kind}{} {field}", type_of(*sort))).join(", ");
        if each.is_empty() { each } else { format!("({each})") }
    };
    if pdu.is_sent {
        writeln!(out, "  template (value) Message {id}{} := {body};", parameters(""))?;
    }
    if pdu.is_received {
        writeln!(out, "  template Message {}{} := {body};", wildcard_name(id), parameters("template (present) "))?;
    }
    Ok(())
}

fn write_preamble(tbe: &Tbe, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\n  // Creates a PTC for each gate, and brings the system to its start.")?;
    writeln!(out, "  function f_preamble(Text p_test, boolean p_isSelected) runs on Tester system Sut {{")?;
    writeln!(out, "    var Names v_features := {{}};")?;
    writeln!(out, "    if (not p_isSelected) {{ f_end(inconc, \"this product cannot run the test\"); }}")?;
    for (feature, name) in &tbe.features {
        writeln!(out, "    f_note(v_features, {}, {feature});", Literal(name))?;
    }
    writeln!(out, "    map(self:adapter, system:adapter);")?;
    for (gate, name) in &tbe.gates {
        writeln!(out, "    {gate} := Ptc.create(\"{gate}\");\n    map({gate}:pco, system:pco_{gate});")?;
        let outputs = tbe.steps.iter().flat_map(|tree| received_at(gate, &tree.body)).filter(|_| tbe.gates.len() > 1);
        let outputs = Expr::Texts(outputs.unique().map(|message| tbe.messages[message].name.clone()).collect());
        writeln!(out, "    f_open({gate}, {}, {});", Literal(name), Code(tbe, &outputs))?;
    }
    tbe.gates.keys().take(1).try_for_each(|gate| writeln!(out, "    f_reset({gate}, p_test, v_features);\n  }}"))
}

/// The messages that a tree can receive at a gate.
fn received_at<'a>(gate: &Id, body: &'a [Node]) -> Vec<&'a Id> {
    let of_branch = |branch: &'a Branch| match &branch.event {
        Event::Receive(at, Expr::Received(message, _)) if at == gate => Some(message),
        _ => None,
    };
    let of_node = |node: &'a Node| match node {
        Node::If(_, body) | Node::While(_, body) => received_at(gate, body),
        Node::Alt(branches) => branches.iter().filter_map(of_branch).collect(),
        _ => Vec::new(),
    };
    body.iter().flat_map(of_node).collect()
}

fn write_case(tbe: &Tbe, case: &Case, out: &mut impl Write) -> io::Result<()> {
    writeln!(out)?;
    comment(&case.doc, "  ", out)?;
    writeln!(out, "  testcase {}() runs on Tester system Sut {{", case.id)?;
    if let [names, values] = &case.inputs[..] {
        writeln!(out, "    f_inputs({}, {});", Code(tbe, names), Code(tbe, values))?;
    }
    writeln!(out, "    f_preamble({}, {});", Literal(&case.name), Code(tbe, &case.condition))?;
    case.steps.iter().try_for_each(|&step| writeln!(out, "    {}();", tbe.steps[step].id))?;
    writeln!(out, "    f_pass();\n  }}")
}
