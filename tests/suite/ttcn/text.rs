//! What is written, as text.

use std::fs;

use super::fixture;
use crate::command::Folder;

#[test]
fn a_folder_has_a_module_for_each_suite_and_a_configuration_for_each_product() {
    let folder = Folder::new().with("spec.spl", fixture("choices.spl"));
    folder.run("build spec.spl --emit ttcn3,cttcn -o out").ends_with(0);
    let names = fs::read_dir(folder.path("out")).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.collect();
    names.sort();
    let [module, configuration] = ["out/Rolls.ttcn", "out/Rolls.Fair.cfg"].map(|name| folder.read(name));
    insta::assert_snapshot!(format!("{}\n\n{configuration}\n{module}", names.join("\n")));
}

/// An entity with so many parallel behaviours, on as many gates or on one.
fn parallel(count: usize, gates: usize) -> String {
    let list =
        |each: &dyn Fn(usize) -> String, count, separator| (0..count).map(each).collect::<Vec<_>>().join(separator);
    format!(
        "entity Wide {{ gate {}; message {}; initial state Idle {{ {}; }} }}",
        list(&|gate| format!("g{gate}"), gates, ", "),
        list(&|index| format!("Ask{index}, Tell{index}"), count, ", "),
        list(
            &|index| format!("(g{} ?Ask{index} >> g{} !Tell{index})", index % gates, (index + 1) % gates),
            count,
            " || "
        ),
    )
}

#[test]
fn parallel_behaviours_give_code_of_linear_size() {
    for (format, has_own_gates) in [("ttcn3", true), ("ttcn3", false), ("cttcn", true), ("cttcn", false)] {
        let [few, twelve, many] = [6, 12, 18].map(|count| {
            let folder = Folder::new().with("spec.spl", parallel(count, if has_own_gates { count } else { 1 }));
            folder.run(&format!("build spec.spl --emit {format}")).ends_with(0).stdout.lines().count()
        });
        assert!(twelve > few && twelve - few == many - twelve, "{format}: {few}, {twelve} and {many} lines");
    }
}
