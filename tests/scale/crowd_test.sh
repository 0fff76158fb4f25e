#!/bin/bash
# Starts WORKERS processes that all call one another and shut down, RUNS times running.
set -euo pipefail
workers=$1
runs=$2
for ((run = 1; run <= runs; run++)); do
  began=$SECONDS
  status=0
  output=$(tools/weft/weft run -n "$workers" tests/scale/member 2>&1) || status=$?
  if ((status != 0)) || [[ $(sed 's/^\[[ 0-9]*\] //' <<<"$output" | uniq -c | xargs) != "$workers ok" ]]; then
    echo "run $run exited with $status:"
    echo "$output"
    exit 1
  fi
  echo "run $run: $workers workers in $((SECONDS - began)) s"
done
