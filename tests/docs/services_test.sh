#!/bin/bash
# Usage: services_test.sh PROGRAM...
# Runs the first program of each language's guide as two processes, as the guide says to, and then
# with each as the caller of the next.
set -euo pipefail

# shellcheck disable=SC2016  # The ranks' own shells expand these.
answers() {
  tools/weft/weft run -n 2 bash -c 'programs=("$0" "$1"); exec "${programs[RANK]}"' "$1" "$2" |
    tee /dev/stderr | grep 'the last is 30'
}

previous=${!#}
for program; do
  answers "$program" "$program"
  answers "$previous" "$program"
  previous=$program
done
