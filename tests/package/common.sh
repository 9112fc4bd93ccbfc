# Sourced by each script here. CTest sets SOURCE (the checkout), BUILD (its build), WORK (a scratch folder) and CXX; with a toolkit also
# NVCC, CUDA_INCLUDE, CUDART (the static runtime) and ARCH.
set -euo pipefail
here=$SOURCE/tests/package
rm -rf "$WORK"
mkdir -p "$WORK"
cd "$WORK"
strict=(-std=c++20 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)

simulator=(-L "$BUILD/tools" "-Wl,-rpath,$BUILD/tools" -lcurail_sim)

fail() {
  echo "$*" >&2
  exit 1
}

# snapshot <folder> makes a git repository of the checkout as it is now.
snapshot() {
  mkdir "$1"
  cp -r "$SOURCE"/{CMakeLists.txt,pyproject.toml,*.md,cmake,docs,include,tests,examples,tools} "$1"
  git -C "$1" init -q -b main
  git -C "$1" add .
  git -C "$1" -c user.name=test -c user.email=test@example.invalid commit -qm snapshot
}
