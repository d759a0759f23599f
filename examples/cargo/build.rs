fn main() {
    splc::BuildScript::new("../turnstile/turnstile.spl").tests_for("turnstile::Turnstile").run();
}
