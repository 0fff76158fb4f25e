#!/bin/bash
# weft script, weft serve and weft call, as a user runs them.
set -euo pipefail

# shellcheck source=tests/support/expect.sh
source tests/support/expect.sh

cat >a.py <<'SCRIPT'
def scale(x: Tensor, by: float = 2.0): return x * by
def greet(name: str, n: int): return name * abs(n)
def spin():
    while True: pass
def main():
    print("hello")
    return len(rpc.get_worker_infos()), {"a": [0.5, None]}, torch.tensor([True])
SCRIPT
printf 'def main():\n    return 1 +\n' >bad.py
printf 'def main():\n    while True: pass\n' >endless.py
echo 'def shout(name: str): return greet(name, 2).upper()' >b.py

expect 0 "hello[[:space:]](3, {'a': ?0.5, None?}, tensor(?True?))" script a.py --workers 3
[[ $("$weft" script --json a.py) == '{"result":{"tuple":[1,{"dict":[["a",[{"float":0.5},null]]]},{"tensor":{"dtype":"bool","shape":[1],"data":[true]}}]}}' ]]
expect 1 "bad.py:2:15: expected an expression*" script bad.py
expect 1 '*{"error":"bad.py:2:15*' script bad.py --json
expect 1 "cannot read absent.py*" script absent.py
expect 1 "b.py:1:30: \`greet\` is not defined*" script b.py
expect 1 "*did not answer main within*" script endless.py --timeout 0.05
expect 2 "*name one file*" script
expect 1 "nobody could reach this worker*" serve a.py

mkfifo store.out server.out
"$weft" store --port 0 >store.out &
read -r _ _ address <store.out
"$weft" call --store "$address" --wait server greet early 1 >early.out &
early=$!
"$weft" serve a.py b.py --store "$address" --name server >server.out &
server=$!
read -r greeting <server.out
[[ $greeting == "server serves scale, greet, spin, main, shout" ]]
wait "$early"
[[ $(<early.out) == early ]]

export WEFT_STORE=$address
expect 0 "abab" call server greet ab -2
expect 0 "11" call server greet '"1"' n=2
expect 0 "HOHO" call server shout ho
expect 0 "tensor(?3.0, 6.0?)" call server scale '{"tensor": [1, 2]}' by=3
expect 0 '{"result":"a"}' call server greet a 1 --json
expect 1 '*missing argument "n"*' call server greet a
expect 1 '*unknown function "absent"*' call server absent
expect 1 "cannot read the argument*" call server scale '{"tensor": [1'
expect 1 '*data is flat*' call server scale '{"tensor": [[1], [2]]}'
expect 1 "*nobody*" call nobody greet
expect 1 '*unknown worker "nobody"*' call --wait --timeout 5 nobody greet &
gave_up=$!
# The first life is not there yet when it is called, and the second follows a crash.
for life in first second; do
  "$weft" call --wait late greet "$life" 1 >late.out &
  caller=$!
  "$weft" serve a.py --name late >/dev/null &
  late=$!
  wait "$caller"
  [[ $(<late.out) == "$life" ]]
  kill -KILL "$late"
  wait "$late" || true
done
wait "$gave_up"
kill "$server"
wait "$server"
