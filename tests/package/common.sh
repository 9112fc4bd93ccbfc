# Sourced by each script here. CTest sets SOURCE (the checkout), WORK (a scratch folder) and CXX; with a toolkit also
# NVCC, CUDA_INCLUDE, CUDART (the static runtime) and ARCH.
set -euo pipefail
here=$SOURCE/tests/package
rm -rf "$WORK"
mkdir -p "$WORK"
cd "$WORK"
strict=(-std=c++20 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)

fail() {
  echo "$*" >&2
  exit 1
}
