#!/bin/bash
# The checker must pass a right case, and fail each kind of wrong one.
set -euo pipefail

tensor() { echo "{\"tensor\":{\"dtype\":\"${2:-float32}\",\"shape\":[2],\"data\":[$1]}}"; }
neg="\"op\":\"aten::neg\",\"args\":{\"self\":$(tensor 1,2)}"
right="\"out\":[$(tensor -1,-2)],\"grad_out\":$(tensor 1,3)"
mkdir "$TEST_TMPDIR/ops"
gzip >"$TEST_TMPDIR/ops/cases.jsonl.gz" <<CASES
{"id":"right",$neg,$right,"grads":{"self":$(tensor -1,-3)},"view":false}
{"id":"value",$neg,"out":[$(tensor -1,-2.001)]}
{"id":"dtype",$neg,"out":[$(tensor -1,-2 float64)]}
{"id":"gradient",$neg,$right,"grads":{"self":$(tensor -1,3)}}
{"id":"view",$neg,"out":[null],"view":true}
{"id":"after",$neg,"out":[null],"after":{"self":$(tensor 0,0)}}
{"id":"error",$neg,"error":"range"}
{"id":"unknown","op":"aten::absent","args":{},"error":"range"}
{"id":
CASES

if output=$(tests/oracle/check "$TEST_TMPDIR"); then exit 1; fi
echo "$output"
[[ $(tail -n 1 <<<"$output") == "ops: 1 passed, 8 failed" ]]
tests/oracle/check --only right "$TEST_TMPDIR"
if tests/oracle/check --only right --disputed right "$TEST_TMPDIR"; then exit 1; fi
tests/oracle/check --only "[rv][ia][gl]*" --disputed value "$TEST_TMPDIR"
if tests/oracle/check "$TEST_TMPDIR/ops"; then exit 1; fi

scripts=$TEST_TMPDIR/more/script
mkdir -p "$scripts"
script() {
  echo "def main(): $2" >"$scripts/$1.py"
  echo "$3" >"$scripts/$1.expected"
}
script right 'return {"a": (1, None)}' '{"result":{"dict":[["a",{"tuple":[1,null]}]]}}'
script raises 'raise ValueError("oh")' '{"error":"oh"}'
script tuple 'return (1, 2)' '{"result":[1,2]}'
script none 'return [1]' '{"result":[null]}'
script entry 'return {"a": 1}' '{"result":{"dict":[["a",2]]}}'
script returns 'return 1' '{"error":"oh"}'
script message 'raise ValueError("oh")' '{"error":"raise"}'
script unloaded 'return oh' '{"error":"oh"}'
if output=$(tests/oracle/check "$TEST_TMPDIR/more"); then exit 1; fi
echo "$output"
[[ $(tail -n 1 <<<"$output") == "script: 2 passed, 6 failed" ]]
