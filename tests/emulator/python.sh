#!/usr/bin/env bash
# python.sh <python> <client>: the client's kernels run unchanged, and a finding names the line of the .py file.
source "$(dirname "$0")/expect.sh"
export CUDA_HOME=${NVCC%/bin/nvcc} PATH=${NVCC%/*}:$PATH XDG_CACHE_HOME=$WORK TRITON_HOME=$WORK
cp "$SOURCE/tests/emulator/python/test_$2.py" .
expect 0 " passed" "no findings" -- "$1" -m pytest -k "not race"
expect 123 "1 passed" "test_$2.py:$(grep -n 'The race' "test_$2.py" | cut -d: -f1): a race" -- "$1" -m pytest -k race
