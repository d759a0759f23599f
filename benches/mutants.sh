#!/usr/bin/env bash
# Counts the faults in examples/shop that the cases generated from examples/checkout.spl find, and lists the others.
# It needs cargo-mutants. Its arguments go to `splc run`, and SPLC may name a compiler that is already built.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${SPLC:-}" ]; then
  cargo build --release --quiet
  SPLC="$PWD/target/release/splc"
fi
export SPLC SPEC="$PWD/examples/checkout.spl" FLAGS="$*"

mkdir -p target
status=0
cargo mutants --dir examples/shop --file src/checkout.rs --output target --no-shuffle || status=$?
# Status 2 only says that some mutants survived.
[ "$status" = 0 ] || [ "$status" = 2 ]
