# cmake -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.20)
project(turnstile NONE)

find_program(SPLC splc REQUIRED)
get_filename_component(SPEC ../turnstile/turnstile.spl ABSOLUTE)
set(ADAPTER "${SPLC};simulate;${SPEC}" CACHE STRING "The adapter's command. The simulator stands in for it")

# splc leaves a file untouched if it would not change, so it is a stamp that says when the suites were built.
add_custom_command(
  OUTPUT suites.stamp
  BYPRODUCTS suites/Smoke.json
  COMMAND "${SPLC}" build "${SPEC}" --emit json -o suites --depfile suites.d --depfile-target suites.stamp
  COMMAND "${CMAKE_COMMAND}" -E touch suites.stamp
  DEPENDS "${SPEC}"
  DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/suites.d"
  VERBATIM)
add_custom_target(suites ALL DEPENDS suites.stamp)

enable_testing()
add_test(NAME smoke COMMAND "${SPLC}" run "${SPEC}" --tests suites/Smoke.json -- ${ADAPTER})
