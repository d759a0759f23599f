//! Generates the parser from `grammar/`.

#[expect(clippy::disallowed_methods)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=grammar");
    lalrpop::Configuration::new().set_out_dir(std::env::var("OUT_DIR")?).process_dir("grammar")
}
