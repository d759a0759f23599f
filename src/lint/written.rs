//! Whether some product can run a written test, and if not, the first step that none can.

use itertools::Itertools;

use crate::check::WrittenTest;
use crate::explore::{Edge, Sighting};
use crate::generate::reach::brief;
use crate::ir::Event;
use crate::logic::{Condition, Conditions, Configurator, FeatureModel};
use crate::source::{Code, Diagnostic};
use crate::suite::Matcher;

pub fn lint_test(
    test: &WrittenTest,
    matcher: Matcher,
    features: &FeatureModel,
    (conditions, configurator): (&mut Conditions, &mut Configurator),
) -> Option<Diagnostic> {
    const MOST_LISTED: usize = 8;
    if let Some(replayed) = matcher.replayed(&test.steps) {
        return super::activity::lint_scenario(test, replayed);
    }
    let mismatch = matcher.condition(&test.steps, conditions, configurator).err()?;
    let Matcher { model, graph } = matcher;
    let error = Diagnostic::new(Code::TestCannotRun, format!("no product can run `{}`", test.name.text));
    let Some(step) = test.steps.get(mismatch.step) else {
        return Some(error.label(test.name.span, format!("no product has `{}`", model.name)));
    };
    let places = mismatch
        .places
        .iter()
        .filter(|&&(_, condition)| !configurator.find(conditions, condition).is_unsat())
        .map(|&(node, _)| node)
        .collect_vec();
    let edges = places.iter().flat_map(|&node| &graph.leaving[node]).map(|&edge| &graph.edges[edge]).collect_vec();
    let (input, here) = (
        step.input.as_deref().unwrap_or("_"),
        places.iter().map(|&node| format!("`{}`", graph.nodes[node].name)).unique().take(MOST_LISTED).join(" or "),
    );
    let span = |edge: &Edge| {
        edge.rules.first().map_or(step.span, |&rule| model.rules[rule].guard.span.unwrap_or(model.rules[rule].span))
    };
    let matching = edges.iter().filter(|edge| matcher.matches(edge, step)).take(MOST_LISTED).collect_vec();
    Some(if !matching.is_empty() {
        let error = error.label(step.span, format!("no product that gets this far can take `{input}` in {here}"));
        let error = matching.iter().fold(error, |error, edge| {
            error.label(span(edge), format!("it needs `{}`", brief(conditions, edge.condition, features)))
        });
        match mismatch.before {
            Condition::TRUE => error,
            before => error.note(format!("the steps before it need `{}`", brief(conditions, before, features))),
        }
    } else if let Some(edge) = edges.iter().find(|edge| matcher.has_input(edge, step)) {
        let answer = match edge.exchange() {
            _ if edge.outputs.is_empty() => "nothing".to_owned(),
            Some(exchange) => {
                let outputs = exchange.tree.filter_map(|event| (!event.is_stimulus()).then_some(event));
                format!("`{}`", outputs.spelled(&ToString::to_string))
            }
            None => format!("`{}`", edge.outputs.join(", ")),
        };
        error
            .label(step.span, format!("the model answers `{input}` otherwise in {here}"))
            .label(span(edge), format!("this answers {answer}"))
    } else {
        let offered = edges
            .iter()
            .filter_map(|edge| match edge.exchange() {
                Some(exchange) => Some(listed(exchange.stimuli().map(Event::bare))).filter(|it| !it.is_empty()),
                None => Some(model.actions[edge.input?].to_string()),
            })
            .unique()
            .take(MOST_LISTED)
            .map(|input| format!("`{input}`"))
            .join(", ");
        let stimuli = step.events.iter().flatten().filter(|event| event.is_stimulus());
        let spelled = |event: &Sighting| {
            event.with(
                event.arguments.iter().map(|it| it.as_ref().map_or("_".to_owned(), ToString::to_string)).collect(),
            )
        };
        let input = Some(listed(stimuli.map(spelled))).filter(|it| !it.is_empty()).unwrap_or_else(|| input.to_owned());
        let error = error.label(step.span, format!("there is no `{input}` in {here}"));
        if offered.is_empty() { error } else { error.help(format!("in {here} the model takes {offered}")) }
    })
}

fn listed<A: std::fmt::Display>(events: impl Iterator<Item = Event<A>>) -> String {
    events.format(", ").to_string()
}
