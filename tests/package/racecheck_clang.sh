#!/usr/bin/env bash
# racecheck_clang.sh <doctest's main> <its flag>: race detection's tests, with the manual's flags for clang++.
source "$(dirname "$0")/common.sh"
printf '#include "%s_test.cu"\n' sim/{races,findings,trace} kernel/{algorithms,layer_norm} order/programs >all.cpp
"$CXX" "${strict[@]}" -Wno-unknown-pragmas -g "-I$SOURCE/"{include,include/curail/sim/cuda,tests,examples} "$2" \
  -DDOCTEST_CONFIG_{SUPER_FAST_ASSERTS,USE_STD_HEADERS} -include cuda_runtime.h -DCURAIL_RACECHECK -fsanitize=thread,alignment \
  -mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-read-before-write -c all.cpp
"$CXX" all.o "$1" "${simulator[@]}" -o races
./races
