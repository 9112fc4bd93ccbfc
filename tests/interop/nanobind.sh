#!/usr/bin/env bash
# nanobind.sh sim|gpu <python> <test class>...: builds the nanobind example, and tests it.
source "$(dirname "$0")/../package/common.sh"
[ "$1" = sim ] && backend=-DSIMULATE=ON || backend=-DCMAKE_CUDA_COMPILER=$NVCC
CUDAARCHS=${ARCH:-} "$CMAKE" -S "$SOURCE/examples/python" -B . "$backend" "-DPython_EXECUTABLE=$2"
"$CMAKE" --build . -j 4
PYTHONPATH=$WORK "$2" "$SOURCE/tests/interop/nanobind_test.py" "${@:3}"
