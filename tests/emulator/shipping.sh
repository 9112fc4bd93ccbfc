#!/usr/bin/env bash
# The emulator as users get it: from a git URL, and installed and then moved.
# package/consumers.sh shows that the archive holds what is installed.
source "$(dirname "$0")/expect.sh"
unset CXXFLAGS CUDAFLAGS
export CUDACXX=$NVCC CUDAARCHS=90-real CUDAToolkit_ROOT=${NVCC%/bin/nvcc}
ctest=${CMAKE%/*}/ctest

build_and_test() {
  cp -r "$SOURCE/tests/emulator/$1" .
  cp "$from/main.cu" "$from/other.cu" "$1"
  "$CMAKE" -S "$1" -B "$1/build" "${@:2}"
  "$CMAKE" --build "$1/build" -j 2
  "$ctest" --test-dir "$1/build" --no-tests=error -R app --output-on-failure
}

snapshot repository
build_and_test fetching "-DCURAIL_URL=file://$WORK/repository" -DCURAIL_INSTALL=ON
"$CMAKE" --install fetching/build --prefix installed >install.log
rm -rf fetching repository
mv installed "moved here"

build_and_test project "-DCMAKE_PREFIX_PATH=$WORK/moved here"
RUN="moved here/bin/curail-run" expect 0 "100% tests passed" -- "$ctest" --test-dir project/build --no-tests=error -R unmodified
