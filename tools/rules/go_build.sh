#!/bin/bash
# Usage: go_build.sh GO LIBWEFT WEFT_H OUTPUT FOLDER COMMAND...
# Runs `go COMMAND -o OUTPUT` in FOLDER as a user would: on plain files, with pkg-config's weft.
set -euo pipefail
go=$1 library=$2 header=$3 output=$PWD/$4 folder=$5
shift 5

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/native" "$work/src"
cp -L "$header" "$work/native"
ln -s "$PWD/$library" "$work/native"
find -L bindings/go "${folder%%/*}" \( -name '*.go' -o -name '*_wrap.c' -o -name go.mod \) |
  sort -u | xargs -d '\n' cp -L --parents -t "$work/src"
# Generated sources are beside the output.
find -L "${output%/*}" -maxdepth 1 -name '*.go' -exec cp -L -t "$work/src/$folder" {} +
cat >"$work/native/weft.pc" <<PC
Name: weft
Description: Tensorweft
Version: 0
Cflags: -I$work/native
Libs: -L$work/native -lweft
PC

export PKG_CONFIG_PATH=$work/native GOCACHE=$work/cache GOPATH=$work/path
export GOPROXY=off GOTOOLCHAIN=local GOFLAGS=-buildvcs=false CGO_ENABLED=1 CC=gcc
cd "$work/src/$folder"
"$go" "$@" -o "$output" .
