#!/bin/bash
# Usage: api_check_test.sh API_CHECK
set -euo pipefail
program=$PWD/$1
cd "$TEST_TMPDIR"
export BUILD_WORKSPACE_DIRECTORY=$PWD

# Usage: check LINES [--write]
check() { "$program" api.txt printf "$@" 2>&1; }

# Usage: refused TEXT LINES [--write]
refused() {
  local said before
  before=$(<api.txt)
  if said=$(check "${@:2}") || [[ $said != *"$1"* || $(<api.txt) != "$before" ]]; then
    echo "FAILED: ${*:2} was not refused with \"$1\": $said"
    exit 1
  fi
}

touch api.txt
check 'b()\na(int)\n' --write
check 'a(int)\nb()\n'
refused 'b()' 'a(int)\n'
refused 'b()' 'a(int)\nc()\n' --write
refused 'a(int)' 'a(long)\nb()\n'
refused 'api_test -- --write' 'a(int)\nb()\nc()\n'
check 'a(int)\nb()\nc()\n' --write
check 'a(int)\nb()\nc()\n'
