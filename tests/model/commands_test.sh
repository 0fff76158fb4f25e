#!/bin/bash
# weft inspect, weft infer and weft serve on models, as a user runs them.
set -euo pipefail

models=$PWD/tests/oracle/models
archives=$PWD/tests/model/archives
# shellcheck source=tests/support/expect.sh
source tests/support/expect.sh

expect 0 "forward, *0   ids  int64?s23, s27?*0   result  float32?s23, s27, 50?*2 <= s27 <= 16*tok.weight *float32?50, 16?*lacks none" \
  inspect "$models/gpt.pt2"
expect 0 '*2   parts?"rest"??0?*mode *always "fast"*4   scale*result?0??"rows"? *int*' inspect "$archives/nested.pt2"
expect 1 "*lacks these:*special_airy_ai*special_bessel_j0" inspect "$archives/exotic.pt2"
expect 1 "*torchscript.pt: not a .pt2 archive: it is TorchScript*" inspect "$archives/torchscript.pt"
expect 2 "*name one model*" inspect

expect 0 "" infer "$models/mlp.pt2" --inputs "$models/mlp.inputs.safetensors" --outputs out.safetensors
header() { tail -c +9 "$1" | grep -aoE '"0": ?\{[^}]*\}' | grep -oE '"shape":[^]]*'; }
[[ $(header out.safetensors) == "$(header "$models/mlp.outputs.safetensors")" ]]
expect 0 "" infer "$models/mlp.pt2" --inputs "$models/mlp.inputs.safetensors" --outputs other.safetensors \
  --weights "$models/mlp.grads.safetensors"
cmp -s out.safetensors other.safetensors && exit 1
expect 1 '*holds "0", but the model takes "0" (dense, *"2" (offsets, *' \
  infer "$models/dlrm.pt2" --inputs "$models/mlp.inputs.safetensors" --outputs none.safetensors
expect 1 "*but export fixed it as*dynamic_shapes*" \
  infer "$models/mlp_static_core.pt2" --inputs "$models/mlp.inputs.safetensors" --outputs none.safetensors
expect 2 "*--method must be one of decode, encode*" \
  infer "$archives/methods.pt2" --inputs out.safetensors --outputs none.safetensors
[[ ! -e none.safetensors ]]

export WEFT_EMULATED_DEVICES=1 CUDA_VISIBLE_DEVICES=-1
expect 0 "" infer "$models/mlp.pt2" --inputs "$models/mlp.inputs.safetensors" --outputs device.safetensors \
  --device cuda:0
[[ $(header device.safetensors) == "$(header out.safetensors)" ]]
expect 1 "*cuda:1*" infer "$models/mlp.pt2" --inputs "$models/mlp.inputs.safetensors" --outputs none.safetensors \
  --device cuda:1

mkfifo store.out server.out
"$weft" store --port 0 >store.out &
read -r _ _ address <store.out
cp "$archives/counter.pt2" my-model.pt2
"$weft" serve my-model.pt2 --store "$address" --name server --device cuda:0 --host-models >server.out 2>&1 &
server=$!
exec {output}<server.out
read -r -u "$output" line
[[ $line == "server serves "*"my_model.forward"* ]]

export WEFT_STORE=$address
ones='{"tensor": {"dtype": "float32", "shape": [2, 2], "data": [1, 1, 1, 1]}}'
expect 0 "tensor(??12.0, 13.0?, ?12.0, 13.0??)" call server my_model.forward "$ones" seen="$ones"
expect 1 "*not a .pt2 archive*" call server Model.load '{"tensor": {"dtype": "uint8", "shape": [1], "data": [7]}}'
for version in exotic counter_core; do
  cp -f "$archives/$version.pt2" my-model.pt2
  kill -HUP "$server"
  until read -r -u "$output" line && [[ $line == *my-model.pt2* ]]; do [[ -n $line ]]; done
  [[ $version == exotic && $line == *"keeping the old"* || $version != exotic && $line == reloaded* ]]
  expect 0 "tensor(??12.0, 13.0?, ?12.0, 13.0??)" call server my_model.forward "$ones" "$ones"
done
kill "$server"
wait "$server"
