#!/usr/bin/env bash
# instructions.sh <curail-run> <instructions>: every form gives what an H100 gave, whatever vectors the host has.
# h100.txt is the output of <instructions> on that card, built by nvcc 13.0.
set -euo pipefail
for vectors in widest avx2 none; do
  CURAIL_DETAIL_VECTORS=$vectors "$1" "$2" | diff "$(dirname "$0")/h100.txt" -
done
"$1" --races --uninitialized "$2" | diff "$(dirname "$0")/h100.txt" - # The detector makes each store itself.
