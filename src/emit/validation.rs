//! The verdicts on scenarios, for people to read, and the missing scenarios as `test` items that can be pasted.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::Value;

use super::Plain;
use crate::explore::activity::{AspectKind, Judged, Verdict};
use crate::ir::Model;
use crate::logic::data::{SequenceKind, Type};
use crate::suite::{JudgedScenario, Step, Test, Validation};
use crate::syntax::{Quoted, Text};

/// Of more scenarios, those that are right in every step are left out.
const MOST_SHOWN: usize = 50;

/// With `is_coloured`, verdicts are green, red and brown on a terminal.
pub fn write_validation(
    validation: &Validation,
    model: &Model,
    is_coloured: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let shows_all = validation.scenarios.len() <= MOST_SHOWN;
    for scenario in validation.scenarios.iter().filter(|it| shows_all || !it.is_right() || !it.complete) {
        write_scenario(scenario, is_coloured, out)?;
    }
    let unreached = validation.nodes.iter().filter(|node| !node.reached).map(|node| Quoted(&node.name)).join(", ");
    if !unreached.is_empty() {
        writeln!(out, "{}: {unreached}\n", painted("no scenario reaches", Verdict::CoverageFault, is_coloured))?;
    }
    if !validation.missing.is_empty() {
        writeln!(out, "// These scenarios are missing.")?;
        validation.missing.iter().try_for_each(|test| write_item(test, model, out))?;
        writeln!(out)?;
    }
    Ok(())
}

fn painted(text: &str, verdict: Verdict, is_coloured: bool) -> String {
    let colour = match verdict {
        Verdict::Right => "32",
        Verdict::CoverageFault => "31",
        Verdict::OrderFault => "38;5;130",
        Verdict::Unexamined => "39",
    };
    if is_coloured { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.to_owned() }
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Right => "right",
        Verdict::Unexamined => "not examined",
        Verdict::OrderFault => "order fault",
        Verdict::CoverageFault => "coverage fault",
    }
}

fn write_scenario(scenario: &JudgedScenario, is_coloured: bool, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "scenario {}", Quoted(&scenario.name))?;
    let verdict = |verdict| painted(&format!("{:<14}", word(verdict)), verdict, is_coloured);
    for (Judged { step, verdict: own, reason, aspects, .. }, number) in scenario.steps.iter().zip(1..) {
        let reason = reason.iter().map(|reason| format!(": {}", Plain(reason))).format("");
        writeln!(out, "  {number:>2}. {}  {}{reason}", verdict(*own), Quoted(step))?;
        for aspect in aspects.iter().filter(|it| it.kind != AspectKind::Output) {
            let kind = match aspect.kind {
                AspectKind::In => "in",
                AspectKind::Out | AspectKind::Output => "out",
                AspectKind::Guard => "guard",
            };
            writeln!(out, "      {}    {kind} {}", verdict(aspect.verdict), Quoted(&aspect.name))?;
        }
    }
    if !scenario.complete && scenario.is_right() {
        writeln!(out, "      it stops before the activity ends")?;
    }
    writeln!(out)
}

fn write_item(test: &Test, model: &Model, out: &mut impl Write) -> io::Result<()> {
    let input = |(name, value): (&smol_str::SmolStr, &Value)| {
        let of = model.variables.values().find(|variable| variable.name == *name).map(|variable| &variable.of);
        format!("{}({})", Quoted(name), literal(value, of))
    };
    let inputs = test.steps.iter().flat_map(|step| &step.inputs).map(input);
    let steps =
        inputs.chain(test.steps.iter().map(|step| item_step(step, model))).filter(|it| !it.is_empty()).join(", ");
    writeln!(out, "test {} for {} {{ {steps} }}", Quoted(&test.name), Quoted(&model.name))
}

fn item_step(step: &Step, model: &Model) -> String {
    let guards = step.given.iter().map(|guard| Quoted(guard)).join(", ");
    let Some(action) = &step.action else { return guards };
    let id = model.actions.iter().find(|(_, name)| *name == action).filter(|_| !step.args.is_empty());
    let types = id.map_or(&[][..], |(id, _)| &model.signatures[id]);
    let args = step.args.iter().enumerate().map(|(index, value)| literal(value, types.get(index))).join(", ");
    let call = if args.is_empty() { Quoted(action).to_string() } else { format!("{}({args})", Quoted(action)) };
    match step.given.len() {
        0 => call,
        1 => format!("{call} / {guards}"),
        _ => format!("{call} / ({guards})"),
    }
}

fn literal(value: &Value, of: Option<&Type>) -> String {
    match (value.as_str(), of) {
        (Some(digits), Some(Type::Sequence { kind: SequenceKind::Bits, .. })) => format!("'{digits}'B"),
        (Some(digits), Some(Type::Sequence { kind: SequenceKind::Octets, .. })) => format!("'{digits}'O"),
        (Some(digits), Some(Type::Int { .. })) => digits.to_owned(),
        (Some(text), _) => Text(text).to_string(),
        (None, _) => value.to_string(),
    }
}
