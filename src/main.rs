fn main() -> std::process::ExitCode {
    splc::cli::main()
}
