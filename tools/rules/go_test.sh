#!/bin/bash
# Usage: go_test.sh PROGRAM FOLDER [FLAG...]
# Runs a compiled Go test in its package's folder, and reports each case in JUnit's format.
set -uo pipefail
program=$PWD/$1 log=$TEST_TMPDIR/log
mkdir -p "$2" && cd "$2" || exit 1
shift 2

# Go's own timeout shows every goroutine, so it should come before Bazel's.
GODEBUG=cgocheck=2 "$program" -test.v -test.timeout="$((TEST_TIMEOUT * 9 / 10))s" \
  -test.run="${TESTBRIDGE_TEST_ONLY:-}" "$@" 2>&1 | tee "$log"
status=$?

awk -v suite="$TEST_TARGET" '
  BEGIN { printf "<testsuites><testsuite name=\"%s\">\n", suite }
  $1 == "---" && $2 ~ /^(PASS|FAIL|SKIP):$/ {
    gsub(/[<>&"]/, "_", $3)
    gsub(/[()s]/, "", $4)
    outcome = $2 == "FAIL:" ? "<failure/>" : $2 == "SKIP:" ? "<skipped/>" : ""
    printf "<testcase name=\"%s\" time=\"%s\">%s</testcase>\n", $3, $4, outcome
  }
  END { print "</testsuite></testsuites>" }' "$log" >"$XML_OUTPUT_FILE"
exit "$status"
