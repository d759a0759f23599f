#!/bin/sh
# Builds the TTCN-3 suites in this folder with Eclipse Titan, and runs them against an adapter.
set -eu

usage() {
  cat >&2 <<'END'
usage: sh run-ttcn3.sh [OPTION]... -- ADAPTER [ARGUMENT]...
       sh run-ttcn3.sh --build

  --suite NAME      only this suite
  --product NAME    only this product
  --config FILE     a configuration file of your own, in place of the products'
  --test TC_NAME    only this test case
  --timeout TIME    how long to wait for an answer or an output (10s)
  --slack TIME      how late a timer may be seen to expire (100ms)
  --settle TIME     how long to listen at the end of an entity's test (100ms)
  --time-scale N    what the model's timers are multiplied by (1)
  --logs DIR        keep Titan's logs there

status: 0 all passed; 1 the build failed; 2 wrong usage; 4 the system failed a test;
        5 none failed, but one was inconclusive, something broke, or no test ran
END
  exit 2
}

# Calls a function with each suite's file and module.
each_module() {
  : # MODULES
}

# Calls a function with each suite, product and configuration file.
each_product() {
  : # PRODUCTS
}

# A number, or a time in seconds, as TTCN-3 writes a float.
float() {
  LC_ALL=C awk 'BEGIN {
    if (ARGV[1] !~ /^[0-9]*\.?[0-9]+(ms|s|min)?$/) exit 1
    printf "%.9f", (ARGV[1] + 0) * (ARGV[1] ~ /ms$/ ? 0.001 : ARGV[1] ~ /min$/ ? 60 : 1)
  }' "$1"
}

set_parameter() {
  value=$(float "$2") || usage
  parameters="$parameters$1 := $value; "
}

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
build=$here/ttcn3-build
suite='' product='' config='' test='' logs='' parameters='' only_build=''
while [ $# -gt 0 ]; do
  case $1 in
  --) shift && break ;;
  --build) only_build=yes && shift && continue ;;
  esac
  [ $# -ge 2 ] || usage
  case $1 in
  --suite) suite=$2 ;;
  --product) product=$2 ;;
  --config) config=$2 && [ -f "$config" ] || usage ;;
  --test) test=$2 ;;
  --logs) logs=$2 ;;
  --timeout) set_parameter PX_TIMEOUT "$2" ;;
  --slack) set_parameter PX_SLACK "$2" ;;
  --settle) set_parameter PX_SETTLE "$2" ;;
  --time-scale) set_parameter PX_TIME_SCALE "$2" ;;
  *) usage ;;
  esac
  shift 2
done
[ $# -gt 0 ] || [ -n "$only_build" ] || usage

# Titan is where TTCN3_DIR says, or else where Debian puts it.
if [ -f "${TTCN3_DIR:-}/include/TTCN3.hh" ]; then
  PATH=$TTCN3_DIR/bin:$PATH include=$TTCN3_DIR/include library=$TTCN3_DIR/lib titan=$TTCN3_DIR
else
  unset TTCN3_DIR
  include=/usr/include/titan library=/usr/lib/titan titan=/usr/share/titan
fi
if ! command -v ttcn3_start >/dev/null; then
  echo "error: Eclipse Titan is not installed (on Debian: apt install eclipse-titan g++)" >&2
  exit 1
fi

add_module() {
  sources="$sources ../$1" objects="$objects $2.o"
}

# Titan leaves C++ files alone that would not change, so make only compiles what has.
# shellcheck disable=SC2016,SC2086
compile() {
  sources=../Splc.ttcn objects='Splc.o SplcPort.o'
  each_module add_module
  mkdir -p "$build" && cd "$build" && TTCN3_DIR=$titan compiler -q $sources &&
    printf '%s\n' 'suites: $(OBJECTS); $(CXX) -o $@ $^ -L"$(LIBRARY)" -lttcn3-parallel -lcrypto -lxml2' \
      '%.o: %.cc Splc.hh ../SplcPort.hh ../SplcHub.hh ../SplcJson.hh; $(CXX) -c -DLINUX -I. -I.. -isystem "$(INCLUDE)" $(CXXFLAGS) $<' \
      'vpath SplcPort.cc ..' 'SplcPort.o: CXXFLAGS += $(PORT_CXXFLAGS)' |
    make -f - -j "$(getconf _NPROCESSORS_ONLN)" OBJECTS="$objects" INCLUDE="$include" LIBRARY="$library"
}

work=$(mktemp -d) controller=''
# shellcheck disable=SC2317,SC2329
tidy() {
  [ -z "$controller" ] || kill "$controller" 2>/dev/null || :
  [ ! -f "$work/adapter.pid" ] || kill -s KILL -- "-$(cat "$work/adapter.pid")" 2>/dev/null || :
  rm -rf "$work"
}
trap tidy EXIT
trap 'exit 5' INT TERM HUP

if ! (compile) >"$work/build.txt" 2>&1; then
  cat "$work/build.txt" >&2
  exit 1
fi
[ -z "$only_build" ] || exit 0

ln -s "$build/suites" "$work/suites"
printf '%s\0' "$PWD" "$@" >"$work/adapter.args"
passed=0 failed=0 unclear=0 runs=0

# The configuration, with this run's options. Titan listens on the loopback address only.
configure() {
  TEST=$test awk '/^[ \t]*\[/ { inside = /\[EXECUTE\]/; print; next }
    !inside || ENVIRON["TEST"] == "" || substr($1, index($1, ".") + 1) == ENVIRON["TEST"]' "$1"
  printf '\n[MODULE_PARAMETERS]\n%s\n[MAIN_CONTROLLER]\nLocalAddress := 127.0.0.1\n' "$parameters"
  printf '[LOGGING]\nLogFile := "%%r.log"\nmtc.FileMask := LOG_ALL\nConsoleMask := LOG_NOTHING\n'
}

# ttcn3_start ends with status 0 whatever the verdicts are, so they are read from the MTC's log.
run() {
  [ "${suite:-$1}" = "$1" ] && [ "${product:-$2}" = "$2" ] || return 0
  runs=$((runs + 1))
  case $3 in /*) configure "$3" ;; *) configure "$here/$3" ;; esac >"$work/run.cfg"
  sed -n '/\[EXECUTE\]/,/^\[/p' "$work/run.cfg" | grep -q '^[[:space:]]*[A-Za-z]' || return 0
  printf '%s\n' "$1${2:+ on $2}"
  is_whole=yes
  (cd "$work" && exec ttcn3_start -ip 127.0.0.1 suites run.cfg) </dev/null >"$work/console.txt" 2>&1 &
  controller=$!
  wait "$controller" || is_whole=''
  controller=''
  touch "$work/mtc.log"
  sed -n 's/^[0-9:.]* Test case \([A-Za-z0-9_]*\) finished\. Verdict: \([a-z]*\)\( reason\)\{0,1\}/  \2 \1/p' \
    "$work/mtc.log" | tr -d '"' | tee "$work/verdicts.txt"
  [ ! -s "$work/adapter.txt" ] || cat "$work/adapter.txt" >&2
  passed=$((passed + $(grep -c '^  pass ' "$work/verdicts.txt" || :)))
  failed=$((failed + $(grep -c '^  fail ' "$work/verdicts.txt" || :)))
  unclear=$((unclear + $(grep -c -v -e '^  pass ' -e '^  fail ' "$work/verdicts.txt" || :)))
  grep -q '^[0-9:.]* Test execution summary: ' "$work/mtc.log" || is_whole=''
  ! grep -q '^[0-9:.]* Number of errors outside test cases' "$work/mtc.log" || is_whole=''
  if [ -z "$is_whole" ]; then
    unclear=$((unclear + 1))
    echo "error: Titan did not finish the run" >&2
    grep -h -i error "$work/console.txt" "$work/mtc.log" >&2 || tail "$work/console.txt" >&2
  fi
  if [ -n "$logs" ]; then
    mkdir -p "$logs/$(basename "$3" .cfg)" && cp "$work"/*.log "$work/console.txt" "$logs/$(basename "$3" .cfg)"
  fi
  rm -f "$work"/*.log "$work/adapter.txt"
}

case $config in
'') each_product run ;;
/*) suite='' product='' && run "$config" '' "$config" ;;
*) suite='' product='' && run "$config" '' "$PWD/$config" ;;
esac
if [ $runs = 0 ] && [ -n "$suite$product" ]; then
  echo "error: there is no such suite or product; there are:" >&2
  # shellcheck disable=SC2317,SC2329
  name() { printf '  %s on %s\n' "$1" "$2" >&2; }
  each_product name
  exit 2
fi
if [ $((passed + failed + unclear)) = 0 ] && [ -n "$test" ]; then
  echo "error: no product that was to run has the test case $test" >&2
fi
echo "$passed passed, $failed failed, $unclear inconclusive or broken"
[ $failed = 0 ] || exit 4
[ $unclear = 0 ] && [ $passed -gt 0 ] || exit 5
