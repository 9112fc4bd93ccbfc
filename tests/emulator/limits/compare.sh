#!/usr/bin/env bash
# compare.sh [<curail-run>] <limits>: each entry point has a row, and each row runs and gives what it expects.
here=$(dirname "$0")
for name in $(grep -rohP '^cudaError_t \Kcuda\w+' "$here/../../../tools/api" --exclude={old_forms,simulator}.cpp | sort -u); do
  grep -qw "$name" "$here"/*.{inc,cuh} || { echo "No row calls $name." && exit 1; }
done
"$@" 2>/dev/null | diff <(echo "$(cat "$here"/*.inc | grep -c '^ROW(') rows") -
