#!/usr/bin/env bash
# compare.sh [<curail-run>] <limits>: each row gives what it gave on an H100 with driver 580, whose output is h100.txt.
here=$(dirname "$0")
for name in $(grep -rohP 'row\(\Kcuda\w+' "$here/../../../"{include/curail/sim/runtime,tools} --exclude=cuda_12.hpp | sort -u); do
  grep -qw "$name" "$here"/*.{inc,cuh} || { echo "No row calls $name." && exit 1; }
done
"$@" 2>/dev/null | diff "$here/h100.txt" -
