#!/bin/bash
# Prints FILE with CORRECT, which must occur in it once, replaced by BROKEN.
set -euo pipefail
text=$(<"$1")
if [[ $(grep -cF -- "$2" "$1") != 1 ]]; then
  echo "$1 does not have this exactly once: $2" >&2
  exit 1
fi
printf '%s\n' "${text/"$2"/"$3"}"
