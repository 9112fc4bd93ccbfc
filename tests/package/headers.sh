#!/usr/bin/env bash
# Each header compiles alone, and includes only the layers that it may.
source "$(dirname "$0")/common.sh"

declare -A may_include=(
  [core]='config|core' [runtime]='config|core|runtime' [order]='config|core|runtime|order'
  [view]='config|core|order|view|checked/fault_report' [graph]='config|core|runtime|order|graph'
  [checked]='config|core|runtime|order|checked' [kernel]='config|core|view|kernel'
  [copy]='config|core|view|runtime|order|checked|copy' [memory]='config|core|view|runtime|order|copy|memory'
  [launch]='config|core|view|runtime|order|checked|kernel|launch' [texture]='config|core|view|runtime|copy|memory|texture'
  [interop]='config|core|view|runtime|kernel|copy|memory|launch|interop'
  [sim]='switches|sim' [sim/model]='sim/model' [sim/runtime]='sim/(model|runtime)' [sim/detect]='sim/detect'
  [sim/symbols]='sim/(model|detect|symbols)' [sim/inspect]='sim/(model|detect|symbols|inspect)'
  [sim/tracing]='sim/(model|runtime|detect|tracing)' [sim/execution]='switches|sim/(model|runtime|detect|symbols|execution)'
  [sim/language]='sim/(model|runtime|execution|language)'
  [sim/racecheck]='sim/(detect|inspect|tracing|execution|racecheck)'
  [sim/cuda]='switches|sim/(control|runtime|language|racecheck)')
for layer in $(cd "$SOURCE/include/curail" && find * -maxdepth 1 -type d); do
  if grep -rE '#include <curail/' "$SOURCE/include/curail/$layer" | grep -vE "<curail/(${may_include[$layer]})[/.]"; then
    fail "$layer/ may include only ${may_include[$layer]}"
  fi
done
! grep -rh -B1 '#include <curail/checked/' "$SOURCE/include/curail" --exclude-dir=checked --exclude=checked_launch.hpp |
  grep -vE '^(--|#include <curail/checked/|#if CURAIL_DETAIL_CHECKED)' || fail "only a checked file may read checked/"
! grep -rE '^[^/]*\b(cuda[A-Z]|dim3|fiber)' "$SOURCE/include/curail/sim/"{model,detect} || fail "sim/model and sim/detect know neither CUDA nor fibers"
declare -A tool_may_include=(
  [common]='common' [ptx]='ptx' [state]='state' [isa]='ptx|state|isa' [link]='report|ptx|state|isa|link'
  [execute]='state|execute' [report]='common|report' [watch]='state|report|watch'
  [cudart]='common|state|link|execute|report|watch|cudart' [run]='common|report|run')
for layer in $(cd "$SOURCE/tools" && ls -d */ | tr -d /); do
  if grep -rE '#include ".*/' "$SOURCE/tools/$layer" | grep -vE "\"(${tool_may_include[$layer]})/"; then
    fail "tools/$layer/ may include only ${tool_may_include[$layer]}"
  fi
done
! grep -E '#include.*(interop|texture)' "$SOURCE/include/curail/curail.hpp" || fail "interop/ and texture/ are opt-in"

cd "$SOURCE/include"
touch "$WORK/empty.cpp"
compile_each() { xargs -P 2 -I{} "$CXX" "${strict[@]}" -I . "$@" -fsyntax-only -include {} "$WORK/empty.cpp"; }
runtime=(-I curail/sim/cuda)
[ -z "${NVCC:-}" ] || runtime=(-isystem "$CUDA_INCLUDE")
kernels_only='checked/(fault_report|runaway)|_kernels|strided_launch'
find curail -name '*.hpp' | grep -vE "/sim/|/interop/|/texture|$kernels_only" | compile_each "${runtime[@]}"
{ grep -rL '#include "curail:' curail/sim && find curail | grep -E "$kernels_only"; } |
  compile_each -I curail/sim/cuda -DCURAIL_RACECHECK -fsanitize=thread -Wno-tsan -Wno-unknown-warning-option
if [ -n "${NVCC:-}" ]; then
  "$CXX" "${strict[@]}" -I . -isystem "$CUDA_INCLUDE" -fsyntax-only "$SOURCE/tests/sim/toolkit_signatures.cpp"
  find curail/texture* -name '*.hpp' | compile_each "${runtime[@]}"
  # The adapters that need more than the toolkit come first in their own tests and examples.
  for header in $(ls curail/interop/* | grep -vE 'dlpack|torch|nanobind|borrowed_array'); do
    echo "#include <$header>" >"$WORK/alone.cu"
    "$NVCC" -std=c++20 -I . -Werror all-warnings -cubin "$WORK/alone.cu" -o "$WORK/alone.cubin"
  done
fi
