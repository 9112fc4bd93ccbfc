#!/usr/bin/env bash
# numba.sh <python>: Numba's kernels run unchanged, and a finding names the lines of the .py file.
source "$(dirname "$0")/expect.sh"
export CUDA_HOME=${NVCC%/bin/nvcc}
kernels=$SOURCE/tests/emulator/python/numba_kernels.py
line() { echo "numba_kernels.py:$(grep -n "$1" "$kernels" | cut -d: -f1)"; }
expect 0 "first 63" -- "$1" "$kernels"
expect 123 "$(line 'The write')" "$(line 'The read')" "__main__::reverse(" -- "$1" "$kernels" race
