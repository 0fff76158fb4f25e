#!/bin/bash
# Starts WORKERS processes that all call one another and shut down, RUNS times running.
set -euo pipefail
workers=$1
runs=$2
for ((run = 1; run <= runs; run++)); do
  began=$SECONDS
  status=0
  output=$(tools/weft/weft run -n "$workers" tests/scale/member 2>&1) || status=$?
  # Each line is a rank's label and what it printed.
  tally=$(cut -d ']' -f 2- <<<"$output" | uniq -c | tr -d ' ')
  if ((status != 0)) || [[ $tally != "${workers}ok" ]]; then
    echo "run $run exited with $status:"
    echo "$output"
    exit 1
  fi
  echo "run $run: $workers workers in $((SECONDS - began)) s"
done
