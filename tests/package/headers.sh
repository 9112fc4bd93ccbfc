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
  [tile]='core|view|order|tile' [virtual]='memory|virtual' [ipc]='core|runtime|order|copy|memory|ipc'
  [program]='config|core|runtime|view|checked|kernel|launch|program'
  [sim]='switches|sim')
for layer in $(cd "$SOURCE/include/curail" && ls -d */ | tr -d /); do
  if grep -rE '#include <curail/' "$SOURCE/include/curail/$layer" | grep -vE "<curail/(${may_include[$layer]})[/.]"; then
    fail "$layer/ may include only ${may_include[$layer]}"
  fi
done
! grep -rh -B1 '#include <curail/checked/' "$SOURCE/include/curail" --exclude-dir=checked --exclude=checked_launch.hpp |
  grep -vE '^(--|#include <curail/checked/|#if CURAIL_DETAIL_CHECKED)' || fail "only a checked file may read checked/"
! grep -rE '^\s*#\s*include\s*("[^:]*"|.*\.\./)' "$SOURCE/include" || fail "a header is named from the include folder, in brackets"

cd "$SOURCE/tools"
engine='ptx|check|device|report|emulate'
declare -A tool_may_include=(
  [report]='report' [device]='device|report' [check]='check|device|report' [ptx]='ptx' [run]='run|report'
  [simulate]='simulate|check|device|report' [api]='api|device|report' [emulate/front]=$engine
  [emulate/state]=$engine/state [emulate/isa]="$engine/(state|isa)" [emulate/link]="$engine/(state|isa|link)"
  [emulate/execute]="$engine/(state|execute)" [emulate/watch]="$engine/(state|watch)")
ours="\.\.|$(ls -d */ | tr -d '\n' | tr / '|')curail"
for layer in $(ls -d */ emulate/*/ | grep -vx emulate/); do
  allowed=${tool_may_include[${layer%/}]}
  [[ $layer = ptx/ || $layer = device/ ]] || allowed+='|curail/sim'
  ! grep -rE "^\s*#\s*include\s*(\"|<($ours)/|[A-Z])" "$layer" | grep -vE "include [\"<](($allowed)(/\w+)+\.hpp|\w+\.inc)[\">]" ||
    fail "tools/$layer may include only $allowed"
done
! grep -rE '^[^/"]*\b(cuda[A-Z]|fiber)' device check || fail "device/ and check/ know neither the runtime's names nor fibers"
[ "$(find "$SOURCE/include/curail/sim" -type f | xargs -d '\n' cat | wc -l)" -lt 2500 ] || fail "move code from sim/ to tools/"
! grep -E '#include.*(interop|texture|tile|cluster|virtual|ipc|program)' "$SOURCE/include/curail/curail.hpp" || fail "that header is opt-in"

cd "$SOURCE/include"
touch "$WORK/empty.cpp"
compile_each() { xargs -P 2 -I{} "$CXX" "${strict[@]}" -I . "$@" -fsyntax-only -include {} "$WORK/empty.cpp"; }
runtime=(-I curail/sim/cuda)
[ -z "${NVCC:-}" ] || runtime=(-isystem "$CUDA_INCLUDE")
toolkit_only='/(texture|tile|virtual|ipc|program)'
kernels_only='checked/(fault_report|runaway|announce)|(strided|transpose)_kernel|row_mover|strided_launch'
find curail -name '*.hpp' | grep -vE "/sim/|/interop/|/cluster|$toolkit_only|$kernels_only" | compile_each "${runtime[@]}"
{ grep -rL '#include "curail:' curail/sim && find curail | grep -E "$kernels_only"; } |
  compile_each -I curail/sim/cuda -DCURAIL_RACECHECK -fsanitize=thread -Wno-tsan -Wno-unknown-warning-option
if [ -n "${NVCC:-}" ]; then
  find curail -name '*.hpp' | grep -E "$toolkit_only" | grep -vE 'shared_tile|-nvrtc/' | compile_each "${runtime[@]}"
  # The adapters that need more than the toolkit come first in their own tests and examples.
  for header in $(ls curail/interop/* | grep -vE 'dlpack|torch|nanobind|borrowed_array'); do
    echo "#include <$header>" >"$WORK/alone.cu"
    "$NVCC" -std=c++20 -I . -Werror all-warnings -cubin "$WORK/alone.cu" -o "$WORK/alone.cubin"
  done
fi
