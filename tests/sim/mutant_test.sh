#!/bin/bash
# Passes if SOAK fails, and a seed reports SYMPTOM and fails again by itself.
set -uo pipefail
output=$("$1" --seeds 2000 --stop-after 10) && exit 1
echo "$output"
finding=$(grep -E "^seed [0-9]+: .*($2)" <<<"$output" | head -n 1)
[[ $finding =~ ^seed\ ([0-9]+) ]] || exit 1
replay=$("$1" --seeds 1 --first "${BASH_REMATCH[1]}") && exit 1
grep -qF "$finding" <<<"$replay"
