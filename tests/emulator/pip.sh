#!/usr/bin/env bash
# pip.sh <python>: the manual's job for a Python project, which installs curail from a git URL.
source "$(dirname "$0")/expect.sh"
unset CXXFLAGS CUDAFLAGS
snapshot repository
"$1" -m venv --system-site-packages environment
export CURAIL_URL=file://$WORK/repository CUDA_HOME=${NVCC%/bin/nvcc} PATH=$WORK/environment/bin:${1%/*}:${NVCC%/*}:${CMAKE%/*}:$PATH
export PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 # pip reads that 0 as "do not isolate".

mkdir project
cd project
cp "$SOURCE/tests/emulator/python/test_numba.py" .
status=0
run_job python 2 || status=$?
[ $status = 123 ] || fail "the job gave $status for a race"
cp findings.sarif report.json
holds runs 0 results 0 locations 0 physicalLocation artifactLocation uri test_numba.py

[ "$(command -v curail-run)" = "$WORK/environment/bin/curail-run" ] || fail "pip did not install curail-run"
diff -r "$SOURCE/include/curail" "$WORK/environment/include/curail"
"$CMAKE" -S "$here/consumer/simulator" -B consumer # find_package looks beside the PATH's folders.
