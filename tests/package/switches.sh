#!/usr/bin/env bash
# Each spelling of a public macro means what it says, or stops the build. So does what a build cannot support.
source "$(dirname "$0")/common.sh"
compile() { "$CXX" -std=c++20 -I "$SOURCE/include" "$@"; }
simulate() { compile -I "$SOURCE/include/curail/sim/cuda" "$@" "${simulator[@]}"; }
one_error() { bash "$SOURCE/tests/compile_fail/one_error.sh" "$1" "$CXX" -std=c++20 -I "$SOURCE/include" "${@:2}"; }

for pair in CHECKED:CHECKS TRAP_ON_FAULT:TRAPS RACECHECK:RACECHECK; do
  macro=CURAIL_${pair%:*}
  printf '%s\n' '#define ON 7' '#include <curail/switches.hpp>' 'static_assert(ON == 7);' \
    "#if defined(CURAIL_DETAIL_WANTS_${pair#*:}) != WANTED" '#error wrong' '#endif' >switch.cpp
  for value in '' 1 2 ON TRUE YES true '(1)' '!0'; do compile -fsyntax-only "-D$macro=$value" -DWANTED=1 switch.cpp; done
  for value in 0 OFF off FALSE false No N '(0)'; do compile -fsyntax-only "-D$macro=$value" -DWANTED=0 switch.cpp; done
  for value in on Yes enabled '(on)' '1-1'; do
    one_error "$macro is defined as $value, which is neither" -fsyntax-only "-D$macro=$value" -DWANTED=0 switch.cpp
  done
done

sim=(-I "$SOURCE/include/curail/sim/cuda" -fsyntax-only)
printf '%s\n' '#include <cuda_fp16.h>' '__half value;' >half.cpp
one_error "the simulator has no half types" "${sim[@]}" half.cpp
printf '%s\n' '#include <curail/curail.hpp>' 'curail::stream stream;' >any.cpp
one_error "errors are reported by exceptions" "${sim[@]}" -fno-exceptions any.cpp
one_error "errors are reported by exceptions" "${sim[@]}" -fno-exceptions -include cuda_runtime.h any.cpp
if [ -n "${NVCC:-}" ]; then
  one_error "errors are reported by exceptions" -isystem "$CUDA_INCLUDE" -fsyntax-only -fno-exceptions any.cpp
  one_error "CURAIL_RACECHECK needs the simulator" -isystem "$CUDA_INCLUDE" -fsyntax-only -DCURAIL_RACECHECK any.cpp
  bash "$SOURCE/tests/compile_fail/one_error.sh" "errors are reported by exceptions" \
    "$NVCC" -std=c++20 -I "$SOURCE/include" -Xcompiler -fno-exceptions -x cu -c any.cpp
fi

printf '%s\n' '#include <curail/sim/cuda/host_defines.h>' 'int main() { extern __shared__ int cells[]; return cells[0]; }' >dynamic.cpp
! simulate dynamic.cpp >link.log 2>&1 || fail "extern __shared__ linked"
grep -q 'cannot_simulate_extern_shared_use_dynamic_shared' link.log || fail "$(cat link.log)"
