#!/usr/bin/env bash
# instructions.sh <curail-run> <instructions>: every form runs, and gives the same whatever vectors the host has.
set -euo pipefail
widest=$("$1" "$2")
[ "$(wc -l <<<"$widest")" -gt 500 ]
for vectors in avx2 none; do
  diff <(echo "$widest") <(CURAIL_DETAIL_VECTORS=$vectors "$1" "$2")
done
