//! Generates the parser from `grammar/`, if the feature `grammar` asks for that.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=grammar/spl.lalrpop");
    #[cfg(feature = "grammar")]
    lalrpop::Configuration::new().emit_whitespace(false).set_in_dir("grammar").process()?;
    Ok(())
}
