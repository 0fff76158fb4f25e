# shellcheck shell=bash
# Shared by run and long, which source it: running tests, and the count that ends the output.
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

passed=0
failed=0
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT

# Runs `./bazelw test` with these targets and flags, and adds its test cases to the count.
run_tests() {
  local events=$scratch/events.json status=0 now_passed now_failed
  echo "== ./bazelw test $*"
  : >"$events"
  ./bazelw test "$@" --keep_going --cache_test_results=no --show_progress_rate_limit=30 \
    --build_event_json_file="$events" || status=$?
  read -r now_passed now_failed < <(python3 .ci/count_tests.py "$events") || now_failed=1
  ((status == 0 || now_failed > 0)) || now_failed=1
  passed=$((passed + now_passed))
  failed=$((failed + now_failed))
}

# The same for the tests that have one of these comma-separated tags, if there are any.
run_tagged_tests() {
  local tags=$1 found
  shift
  if found=$(./bazelw query "attr(tags, '\\b(${tags//,/|})\\b', tests(//...))") && [[ -z $found ]]; then
    echo "== no tests are tagged $tags"
    return
  fi
  # This replaces the filter that a sanitizer's config sets, so it must come later and repeat it.
  [[ $* != *--config=?san* ]] || tags+=,-nosan
  run_tests //... "$@" --build_tests_only --test_tag_filters="$tags"
}

# Runs a command whose lines "N passed, N failed" count its cases, and adds those to the count.
run_counted() {
  local status=0 now_passed now_failed
  echo "== $*"
  "$@" | tee "$scratch/counted" || status=$?
  read -r now_passed now_failed < <(awk '/(^|: )[0-9]+ passed, [0-9]+ failed$/ {
    passed += $(NF - 3); failed += $(NF - 1) } END { print passed + 0, failed + 0 }' "$scratch/counted")
  ((status == 0 || now_failed > 0)) || now_failed=1
  passed=$((passed + now_passed))
  failed=$((failed + now_failed))
}

finish() {
  echo "$passed passed, $failed failed"
  exit $((failed > 0))
}
