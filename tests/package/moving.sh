#!/usr/bin/env bash
# Builds each step of docs/moving.md against the installed package. The gpu.package.* tests run those that need a GPU.
source "$(dirname "$0")/common.sh"
unset CXXFLAGS CUDAFLAGS
"$CMAKE" --install "$BUILD" --prefix installed >install.log

build() {
  local step=$1
  shift
  "$CMAKE" -S "$SOURCE/examples/moving/$step" -B "$step" "-DCMAKE_PREFIX_PATH=$WORK/installed" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"
  "$CMAKE" --build "$step" -j 2
}

build 3_tested
3_tested/heat
[ -n "${NVCC:-}" ] || exit 0

export CUDACXX=$NVCC CUDAARCHS=$ARCH CUDAToolkit_ROOT=${NVCC%/bin/nvcc}
build 0_plain
build 1_launch
build 2_memory -DCURAIL_CHECKED=ON
grep '"command".*diffuse.cu' 2_memory/compile_commands.json | grep -q CURAIL_CHECKED=1 || fail "CURAIL_CHECKED=ON was ignored"
! grep '"command".*main.cpp' 1_launch/compile_commands.json | grep '++20' || fail "C++20 reached the project's other file"

# The <<<>>> line, ported word for word, gets all three of its errors at once.
sed 's/cr::narrow<int>(n), nullptr, 0.25F/n, NULL/; s|"../diffuse.hpp"|<diffuse.hpp>|' \
  "$SOURCE/examples/moving/1_launch/diffuse.cu" >hasty.cu
! "$NVCC" -std=c++20 -I "$SOURCE/include" -I "$SOURCE/examples/moving" -c hasty.cu >errors.log 2>&1 || fail "it compiled"
for cure in 'narrow<T>(n)' 'nullptr in place of NULL' 'one that has a default'; do
  [ "$(grep 'error:' errors.log | grep -cF "$cure")" = 1 ] || fail "no single error says $cure: $(cat errors.log)"
done
