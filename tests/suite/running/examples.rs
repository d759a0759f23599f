//! The examples against their own simulators.

use std::fs;

use super::{each, folder};

#[test]
fn every_example_passes_on_each_of_its_products_and_fails_on_a_wrong_one() {
    let paths = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap().map(|it| it.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "spl")) {
        let (folder, file) = (folder(""), format!("'{}'", path.display()));
        let saved = folder.run(&format!("build {file} --json")).ends_with(0).stdout;
        folder.write("saved.json", &saved);
        let suites: Vec<serde_json::Value> = saved.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let mut failures = Vec::new();
        for suite in &suites {
            let flags = format!("{file} --tests saved.json --suite {}", suite["suite"].as_str().unwrap());
            let run = |product: &str| {
                let line =
                    format!("run {flags} --json --no-shrink --jobs 4 --slack 1s -- ./splc simulate {flags} {product}");
                folder.run(&line)
            };
            let right = run("");
            let verdicts = each(&right, "/verdict");
            assert!(!verdicts.is_empty() && verdicts.iter().all(|verdict| verdict == "pass"), "{right}");
            if let [first, _, ..] = &suite["products"].as_array().unwrap()[..] {
                let name = first["name"].as_str().unwrap();
                let wrong = run(&format!("--product {name}"));
                let outcomes = each(&wrong, "/product").into_iter().zip(each(&wrong, "/verdict"));
                assert!(outcomes.into_iter().all(|(product, verdict)| product != name || verdict == "pass"), "{wrong}");
                failures.push(wrong.status);
            }
        }
        assert!(failures.iter().all(|&status| status == 4), "{file}: {failures:?}");
    }
}
