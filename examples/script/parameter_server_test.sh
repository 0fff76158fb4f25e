#!/bin/bash
# The trainers must find the line that their data lies on.
set -euo pipefail

for workers in 1 3; do
  output=$(tools/weft/weft script examples/script/parameter_server.py --workers "$workers")
  echo "$output"
  [[ $(tail -n 1 <<<"$output") == "y = 2.00 x0 -1.00 x1 +0.50 x2 +3.00" ]]
done
