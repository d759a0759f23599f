//! Real nets, and a net over a real feature model.

use itertools::Itertools;

use crate::command::Folder;
use crate::corpus::{number, shared, table};

#[test]
#[ignore = "needs the corpus"]
fn every_transition_that_can_fire_is_covered() {
    for row in table("corpus/nets/facts.tsv") {
        let file = shared(&format!("corpus/nets/{}", row["file"]));
        let suite = Folder::new().run(&format!("build '{file}' --emit json")).ends_with(0).json();
        let never = number(&row, "never_enabled_transitions");
        assert_eq!(suite["coverage"]["infeasible"], never, "{row:?}");
        assert_eq!(suite["coverage"]["covered"], number(&row, "transitions") - never, "{row:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn twenty_features_of_ecos_are_reconfigured() {
    let (model, folder) = (shared("corpus/features/ecos-i386pc.dimacs"), Folder::new());
    let text = std::fs::read_to_string(&model).unwrap();
    let names = text.lines().filter_map(|line| line.strip_prefix("c ")?.split_whitespace().nth(1)).step_by(61).take(20);
    let toggles = names.enumerate().map(|(n, name)| {
        format!(
            "transition on{n}: Run -> Run if !{name} {{ enable {name}; }} transition off{n}: Run -> Run if {name} {{ disable {name}; }}"
        )
    });
    folder.write("n.spl", format!("features from \"{model}\"; net N {{ place Run = 1; {} }}", toggles.format("\n")));
    let suite = folder.run("build n.spl --emit json").ends_with(0).json();
    assert_eq!(suite["coverage"]["goals"], 40);
    assert!(suite["coverage"]["covered"].as_u64().unwrap() >= 10, "{}", suite["coverage"]);
}
