#!/bin/bash
# Compares the checked-in generated files with fresh ones, or (--write) replaces them.
set -euo pipefail
cd bindings/go

swig_version() { grep -m1 -o 'Version [0-9.]*' "$1"; }

status=0
for file in internal/raw/raw.go internal/raw/raw_wrap.c ops/ops.go; do
  fresh=generated/${file##*/}
  if [[ ${1:-} == --write ]]; then
    install -m 644 "$fresh" "$BUILD_WORKSPACE_DIRECTORY/bindings/go/$file"
  elif [[ $file == internal/* && $(swig_version "$fresh") != "$(swig_version "$file")" ]]; then
    echo "$file was not compared: it is from SWIG $(swig_version "$file"), and this is another."
  elif ! diff -u "$file" "$fresh"; then
    echo "$file is stale. Run: ./bazelw run //bindings/go:regenerate"
    status=1
  fi
done
exit "$status"
