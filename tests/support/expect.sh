# shellcheck shell=bash
# For tests of the weft command. It enters the test's own folder, and ends its jobs at the exit.

weft=$PWD/tools/weft/weft
cd "$TEST_TMPDIR" || exit
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT

# Usage: expect EXIT_CODE PATTERN ARGS...   The pattern is for all the output.
expect() {
  local code=0 output
  output=$("$weft" "${@:3}" 2>&1) || code=$?
  # shellcheck disable=SC2053
  [[ $code == "$1" && $output == $2 ]] && return
  echo "weft ${*:3} gave $code: $output"
  exit 1
}
