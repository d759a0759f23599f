//! A flag for each setting of a suite. The values are read by the language's own parser.

use clap::Args;
use itertools::Itertools;

use crate::driver::Flag;
use crate::syntax::Quoted;

#[derive(Args)]
#[command(next_help_heading = "Suite settings (each wins over the suite's own)")]
pub struct SettingFlags {
    /// What to cover: states, transitions, actions, tags, pairs, paths, refusals, unspecified, cancellations; for machines
    /// complete, usage, random; for nets markings, firings, reconfigurations, traces; for activities scenarios, simple_paths,
    /// basic_paths; for entities interaction_paths, subpaths
    #[arg(long, value_name = "CRITERION,...")]
    cover: Vec<String>,
    /// fewest, pairwise, threewise, all, or names of products
    #[arg(long, value_name = "CHOICE")]
    products: Vec<String>,
    /// What to make smallest first: products, tests, steps or cost
    #[arg(long, value_name = "WHAT")]
    minimize: Option<String>,
    /// Only products that satisfy this
    #[arg(long = "where", value_name = "CONDITION")]
    within: Option<String>,
    /// The best coverage that so many products can give
    #[arg(long, value_name = "N")]
    max_products: Option<String>,
    /// The longest test
    #[arg(long, value_name = "N")]
    max_steps: Option<String>,
    /// The most tests
    #[arg(long, value_name = "N")]
    max_tests: Option<String>,
    /// The most times that one test takes one transition
    #[arg(long, value_name = "N")]
    max_visits: Option<String>,
    /// Whether every return to the initial state ends the test
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true", value_parser = ["true", "false"])]
    round_trips: Option<String>,
    /// States, transitions, inputs or tags that every test passes, in this order
    #[arg(long, value_name = "NAME,...")]
    through: Vec<String>,
    /// States, transitions, inputs or tags that no test touches
    #[arg(long, value_name = "NAME,...")]
    avoid: Vec<String>,
    /// Tests, suites or files of tests to keep and build on
    #[arg(long, value_name = "NAME,...")]
    extend: Vec<String>,
    /// Which tests and products come first: coverage, usage or cost
    #[arg(long, value_name = "WHAT")]
    order: Option<String>,
    /// What users do: a VIBeS usage model, a web server's access log, or a machine with weights
    #[arg(long, value_name = "FILE")]
    usage: Option<String>,
    /// Only what users do with a probability in this range, such as 1e-4..1
    #[arg(long, value_name = "RANGE")]
    probability: Option<String>,
    /// For complete suites: best, w, wp, hsi or p
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// For complete suites: how many more states a faulty machine may have
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    extra_states: Option<String>,
    /// Which values to try: boundaries, one, or so many for each transition
    #[arg(long, value_name = "CHOICE")]
    data: Option<String>,
    /// For an activity's parallel decisions: combined, or paired by the order of their exits
    #[arg(long, value_name = "HOW")]
    decisions: Option<String>,
    /// The same input, seed and effort give the same bytes
    #[arg(long, value_name = "N")]
    seed: Option<String>,
    /// Searches work in proportion to this; the default is 1
    #[arg(long, value_name = "N")]
    effort: Option<String>,
    /// Any setting, as it is written in a suite
    #[arg(long, value_name = "NAME = VALUE")]
    set: Vec<String>,
}

impl SettingFlags {
    pub fn flags(&self) -> Vec<Flag> {
        let lists = [
            ("cover", &self.cover),
            ("products", &self.products),
            ("through", &self.through),
            ("avoid", &self.avoid),
            ("extend", &self.extend),
        ];
        let lists = lists.map(|(name, values)| {
            (name, (!values.is_empty()).then(|| values.iter().map(|value| names(value)).join(", ")))
        });
        let singles = [
            ("minimize", &self.minimize),
            ("where", &self.within),
            ("max_products", &self.max_products),
            ("max_steps", &self.max_steps),
            ("max_tests", &self.max_tests),
            ("max_visits", &self.max_visits),
            ("round_trips", &self.round_trips),
            ("order", &self.order),
            ("usage", &self.usage.as_ref().map(|path| Quoted(path).to_string())),
            ("probability", &self.probability),
            ("method", &self.method),
            ("extra_states", &self.extra_states),
            ("data", &self.data),
            ("decisions", &self.decisions),
            ("seed", &self.seed),
            ("effort", &self.effort),
        ];
        let given = lists.into_iter().chain(singles.map(|(name, value)| (name, value.clone())));
        let flag = |(name, value): (&str, Option<String>)| Some(Flag::named(name, &value?));
        given.filter_map(flag).chain(self.set.iter().map(|setting| setting.as_str().into())).collect()
    }
}

/// Names need no quotes on the command line, unless one has a comma in it.
fn names(list: &str) -> String {
    if list.contains('"') { list.to_owned() } else { list.split(',').map(|name| Quoted(name.trim())).join(", ") }
}
