#!/usr/bin/env bash
# Each header compiles alone, and includes only the layers that it may.
source "$(dirname "$0")/common.sh"

declare -A may_include=(
  [core]='config|core' [view]='config|core|view' [runtime]='config|core|runtime' [kernel]='config|core|view|kernel'
  [memory]='config|core|view|runtime|memory' [launch]='config|core|view|runtime|kernel|launch'
  [interop]='config|core|view|runtime|kernel|memory|launch' [sim]='sim')
for folder in "$SOURCE"/include/curail/*/; do
  layer=$(basename "$folder")
  if grep -rE '#include ("|<curail/)' "$folder" | grep -vE "<curail/(${may_include[$layer]})[/.]"; then
    fail "$layer/ may include only ${may_include[$layer]}"
  fi
done
! grep interop "$SOURCE/include/curail/curail.hpp" | grep '#include' || fail "interop/ is opt-in"

cd "$SOURCE/include"
touch "$WORK/empty.cpp"
compile_each() { xargs -P 2 -I{} "$CXX" "${strict[@]}" -I . "$@" -fsyntax-only -include {} "$WORK/empty.cpp"; }
runtime=(-I curail/sim/cuda)
[ -z "${NVCC:-}" ] || runtime=(-isystem "$CUDA_INCLUDE")
find curail -name '*.hpp' -not -path '*/sim/*' -not -path '*/interop/*' | compile_each "${runtime[@]}"
find curail/sim -type f | compile_each -I curail/sim/cuda -DCURAIL_RACECHECK -fsanitize=thread -Wno-tsan -Wno-unknown-warning-option
if [ -n "${NVCC:-}" ]; then
  for header in curail/interop/*; do
    echo "#include <$header>" >"$WORK/alone.cu"
    "$NVCC" -std=c++20 -I . -Werror all-warnings -cubin "$WORK/alone.cu" -o "$WORK/alone.cubin"
  done
fi
